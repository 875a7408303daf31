"""Declaring an option once, for the library, the command and the app, and naming it as each of them does.

An option is a parameter, or a key of a `TypedDict`, whose type is ``Annotated`` with an `Option`.
A `TypedDict` is a group of options that many functions take as ``**options``.
"""

import inspect
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, make_dataclass
from enum import Enum, auto
from numbers import Integral
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, is_typeddict

from tallygram.core.errors import OptionError, check_choice, listing

_LARGEST_NUMBER = 10**18


class Takes(Enum):
    """What an option's value stands for, where its Python type does not tell."""

    FIELD = auto()
    """The name of a metadata field."""
    VALUE = auto()
    """One value of the field that the documents are grouped by."""
    CONDITION = auto()
    """A test of metadata, such as ``year>=1890``."""
    QUERY = auto()
    LAYER = auto()
    LANGUAGE = auto()
    REGEX = auto()
    NAMES = auto()
    """Several names, with commas between them."""
    ORDERS = auto()
    """An n-gram order, or a range of them."""
    WINDOW = auto()
    """A number of tokens on both sides, or one for each side."""
    COUNT = auto()
    """How often, or in how many documents."""
    SHARE = auto()
    """A number from 0 to 1."""
    FILE = auto()
    """A file that is read."""
    INPUT = auto()
    """Text that is read, which may be named by a folder or a glob."""
    OUTPUT = auto()
    """A file that is written."""

    @property
    def placeholder(self) -> str:
        """What stands for such a value in the command's help."""
        return _PLACEHOLDERS.get(self, self.name)


_PLACEHOLDERS = {
    Takes.LANGUAGE: "CODE",
    Takes.NAMES: "A,B",
    Takes.ORDERS: "N",
    Takes.WINDOW: "N|LEFT,RIGHT",
    Takes.COUNT: "K",
    Takes.SHARE: "P",
    Takes.OUTPUT: "FILE",
}


@dataclass(frozen=True)
class Option:
    help: str
    takes: Takes | None = None
    label: str | None = None
    """Its name in the app, which offers only the options that have one."""
    flags: tuple[str, ...] = ()
    """In place of the flag that its name gives. A flag ``--no-x`` switches it off."""
    default: Any = None
    """For a member of a group, since the keys of a `TypedDict` can have none of their own."""
    least: float | None = None
    most: float | None = None
    parse: Callable[[Any], Any] | None = None
    """From what was typed to the value, where that is not just a number or text."""
    repeated: bool = False
    """Whether the command takes it several times, and gives a list."""
    or_folder: bool = False
    """Whether an output may be a folder."""
    positional: bool = False
    """Whether the command takes it before its inputs."""
    names: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Plain names for its choices."""
    synonyms: Mapping[str, str] = field(default_factory=dict, hash=False)
    metavar: str | None = None
    """In place of the usual `Parameter.placeholder`. It is only ever shown."""


@dataclass(frozen=True)
class Parameter:
    """An option, with what its signature says of it."""

    name: str
    option: Option
    kind: type
    """``bool``, ``int``, ``float`` or ``str``: what a user types."""
    choices: tuple[str, ...]
    default: Any
    is_required: bool
    is_text: bool = False
    """Whether the library too takes only a string, and no list, path or object in its place."""

    @property
    def flags(self) -> tuple[str, ...]:
        return self.option.flags or (plain_flag(f"no_{self.name}" if self.option.default is True else self.name),)

    @property
    def placeholder(self) -> str:
        """What stands for the value in the command's help."""
        takes = self.option.takes
        usual = takes.placeholder if takes else {int: "N", float: "X"}.get(self.kind, "NAME")
        return self.option.metavar or "|".join(self.choices) or usual

    @property
    def switched_value(self) -> bool:
        """What giving the flag of a switch means."""
        return not self.flags[0].startswith("--no-")

    def check(self, value: Any) -> Any:
        """Refuse a bad value, and give a good one in its own spelling. ``None`` is an option that was left out."""
        if value is None:
            return None
        if self.choices:
            typed = str(value).lower().replace("_", "-")
            value = value if value in self.choices else self.option.synonyms.get(typed, typed)
            check_choice(self.name.replace("_", " "), value, self.choices)
            return str(value)
        if self.kind is bool:
            if isinstance(value, Iterable) or value not in (True, False):
                raise OptionError(f"{spell(self.name)} must be True or False, not {value!r}.")
            return bool(value)
        if self.kind in (int, float):
            return self._number(value)
        if self.is_text:
            is_plain_pattern = isinstance(value, re.Pattern) and value.flags == re.UNICODE
            return texts_of(self.name, [value.pattern if is_plain_pattern else value])[0]
        return value

    def _number(self, value: Any) -> Any:
        least, most = self.option.least, self.option.most
        if self.kind is int and (isinstance(value, bool) or not isinstance(value, Integral)):
            raise OptionError(f"{spell(self.name)} must be a whole number, not {value!r}.")
        if least is not None and not value >= least:
            raise OptionError(f"{spell(self.name)} must be at least {least:,}, not {value}.")
        if not value <= (most := _LARGEST_NUMBER if most is None else most):
            raise OptionError(f"{spell(self.name)} must be at most {most:,}, not {value}.")
        return int(value) if self.kind is int else value


def texts_of(name: str, given: Any) -> tuple[str, ...]:
    """The items of an option's value as plain strings, which must be valid Unicode."""
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise OptionError(f"{spell(name)} cannot be {given!r}; give a list of words.")
    items = tuple(given)
    try:
        "".join(items).encode()
    except (TypeError, UnicodeError):
        odd = next((repr(item) for item in items if not isinstance(item, str)), "a broken character")
        raise OptionError(f"{spell(name)} takes text, not {odd}.") from None
    return tuple(map(str, items))


def parameters(declared: Any) -> list[Parameter]:
    """The options that a function or a `TypedDict` declares."""
    if is_typeddict(declared):
        typed = {name: (hint, None) for name, hint in declared.__annotations__.items()}
    else:
        own = inspect.signature(declared).parameters.values()
        typed = {p.name: (p.annotation, p.default) for p in own}
    return [
        _parameter(name, hint.__origin__, hint.__metadata__[-1], default)
        for name, (hint, default) in typed.items()
        if isinstance(getattr(hint, "__metadata__", [None])[-1], Option)
    ]


def _parameter(name: str, hint: Any, option: Option, default: Any) -> Parameter:
    members = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    first, *others = [member for member in members if member is not NoneType]
    choices = get_args(first) if get_origin(first) is Literal and not others else ()
    is_plain = first in (bool, int, float) and not others and option.parse is None
    is_required = default is inspect.Parameter.empty
    # What is positional is a query or the like, whose own check can say more.
    is_text = first is str and not others and option.parse is None and not option.positional
    kind = first if is_plain else str
    return Parameter(name, option, kind, choices, None if is_required else default, is_required, is_text)


def fields_of(group: Any) -> type:
    """A base for a frozen dataclass, with a field for each option of a group.

    Its ``__post_init__`` checks each value, and takes ``None`` for the default. Type checkers cannot run this,
    so they read a stub that ``scripts/option_stubs.py`` makes from the same group.
    """
    hints = group.__annotations__
    members = [
        (one.name, bool(one.option.default) if hints[one.name].__origin__ is bool else one.option.default, one.check)
        for one in parameters(group)
    ]

    def check_values(self: Any) -> None:
        values = vars(self)
        for name, default, check in members:
            if (value := values[name]) is not default:
                values[name] = default if value is None else check(value)

    fields = [(name, Any, default) for name, default, _ in members]
    methods = {"__post_init__": check_values}
    return make_dataclass("Fields", fields, namespace=methods, frozen=True, init=False, repr=False, eq=False)


def check_names(what: str, given: Iterable[str], known: Collection[str], others: Iterable[str] = ()) -> None:
    """Refuse an option that is not ``known``, and offer the nearest name among those, ``others`` and the caller's."""
    for name in given:
        if name not in known:
            from difflib import get_close_matches

            offered = {*known, *others, *_callers_keywords(name)} - {name}
            if nearest := get_close_matches(name, offered, n=1, cutoff=0.7):
                raise OptionError(f"There is no option {name!r}; did you mean {nearest[0]!r}?")
            raise OptionError(f"There is no {what} {name!r}; choose from {listing(known)}.")


def _callers_keywords(name: str) -> Iterator[str]:
    """The parameters of the public functions of ours that are running, and that took ``name`` in their ``**options``.

    Each hands on what it does not know, so a misspelling of its own parameters is noticed only several calls down.
    Looking up the stack then costs nothing to the calls that are spelt right.
    """
    frame = inspect.currentframe()
    while frame is not None:
        function = frame.f_code.co_name
        is_ours = frame.f_globals.get("__name__", "").startswith("tallygram.")
        if is_ours and (function == "__init__" or not function.startswith("_")):
            names, _, rest, values = inspect.getargvalues(frame)
            if rest and name in values[rest]:
                yield from names
        frame = frame.f_back


Speller = Callable[[str, object], str]


def as_keyword(name: str, value: object) -> str:
    return f"{name}=" if value is None else f"{name}={value!r}"


def as_flag(name: str, value: object) -> str:
    if value is False:
        return plain_flag(f"no_{name}")
    flag = plain_flag({"executor": "scheduler", "words": "word"}.get(name, name))
    return flag if value is None or value is True else f"{flag} {value}"


def plain_flag(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


speller: ContextVar[Speller] = ContextVar("speller", default=as_keyword)


def spell(name: str, value: object = None) -> str:
    """An option for a message, as the interface in use has it: ``docs='line'``, ``--docs line`` or the app's label."""
    return speller.get()(name, value)


@contextmanager
def spelling(chosen: Speller) -> Iterator[None]:
    """Have the messages of the work inside the block name options in this way."""
    token = speller.set(chosen)
    try:
        yield
    finally:
        speller.reset(token)
