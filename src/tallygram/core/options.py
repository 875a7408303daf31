"""Declaring an option once, for the library, the command and the app, and naming it as each of them does.

An option is a parameter, or a key of a `TypedDict`, whose type is ``Annotated`` with an `Option`.
"""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import Enum, auto
from numbers import Integral
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, is_typeddict

from tallygram.core.errors import OptionError, check_choice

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
    takes: Takes | str | None = None
    label: str | None = None
    """Its name in the app, which offers only the options that have one."""
    flags: tuple[str, ...] = ()
    """In place of the flag that its name gives. A flag ``--no-x`` switches it off."""
    least: float | None = None
    most: float | None = None
    parse: Callable[[Any], Any] | None = None
    """From what was typed to the value, where that is not just a number or text."""
    repeated: bool = False
    """Whether the command takes it several times, and gives a list."""
    positional: bool = False
    """Whether the command takes it before its inputs."""
    names: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Plain names for its choices."""
    synonyms: Mapping[str, str] = field(default_factory=dict, hash=False)
    metavar: str | None = None
    """In place of the usual `Parameter.placeholder`. It is only ever shown."""

    def __post_init__(self) -> None:
        # Until every declaration names a `Takes`.
        if isinstance(self.takes, str):
            vars(self).update(metavar=self.takes, takes=Takes.__members__.get(self.takes))
        elif self.takes and not self.metavar:
            vars(self).update(metavar=self.takes.placeholder)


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

    @property
    def flags(self) -> tuple[str, ...]:
        return self.option.flags or (plain_flag(self.name),)

    @property
    def placeholder(self) -> str:
        """What stands for the value in the command's help."""
        takes = self.option.takes
        usual = takes.placeholder if isinstance(takes, Takes) else {int: "N", float: "X"}.get(self.kind, "NAME")
        return self.option.metavar or "|".join(self.choices) or usual

    @property
    def switched_value(self) -> bool:
        """What giving the flag of a switch means."""
        return not self.flags[0].startswith("--no-")

    def check(self, value: Any) -> Any:
        """Refuse a bad value, and give a good one in its own spelling. ``None`` is an option that was left out."""
        if value is None:
            return None
        least, most = self.option.least, self.option.most
        if self.choices:
            typed = str(value).lower().replace("_", "-")
            value = value if value in self.choices else self.option.synonyms.get(typed, typed)
            check_choice(self.name.replace("_", " "), value, self.choices)
        elif self.kind is int and not isinstance(value, Integral):
            raise OptionError(f"{spell(self.name)} must be a whole number, not {value!r}.")
        elif self.kind in (int, float):
            if least is not None and not value >= least:
                raise OptionError(f"{spell(self.name)} must be at least {least:,}, not {value}.")
            if not value <= (most := _LARGEST_NUMBER if most is None else most):
                raise OptionError(f"{spell(self.name)} must be at most {most:,}, not {value}.")
        return value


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
    return Parameter(name, option, first if is_plain else str, choices, None if is_required else default, is_required)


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
