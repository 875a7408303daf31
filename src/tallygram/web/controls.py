"""A declared option as a field of a form and a parameter of an address."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tallygram.core.errors import LimitError, OptionError, check_choice
from tallygram.core.options import Parameter, Takes, parameters, spell
from tallygram.counts.orders import orders_of
from tallygram.sources.options import TextOptions
from tallygram.web.serving import limits

TEXT_OPTIONS = {parameter.name: parameter for parameter in parameters(TextOptions)}
"""The reading and token options, which the Open page and the views share."""
# A comma that parts two queries: not one between digits, as in 1,000, nor one inside brackets or quotation marks.
_COMMA = re.compile(r"""(?:(?<!\d),|,(?!\d)|[，、،])(?![^\[({]*[\])}])(?=(?:[^"]*"[^"]*")*[^"]*$)""")
_MOST_DIGITS = 12


@dataclass(frozen=True)
class Control:
    parameter: Parameter
    start: Any
    """Its value where the address gives none."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """From each value, as an address spells it, to its name in the list. The empty string stands for ``None``."""
    is_closed: bool = True
    """Whether an address may give only one of the choices."""
    hint: str = ""
    resets: str | None = None
    """The names of the controls to clear when this one changes, as their choices depend on it."""
    is_prominent: bool = False
    """Whether it stays in sight however many controls come before it."""

    @classmethod
    def of(cls, parameter: Parameter, start: Any) -> "Control":
        names = {value: parameter.option.names.get(value, value.capitalize()) for value in parameter.choices}
        return cls(parameter, start, ({"": "None"} if names and parameter.default is None else {}) | names)

    def offering(self, choices: Mapping[str, str], **changes: Any) -> "Control":
        return replace(self, choices=choices, **changes)

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def label(self) -> str | None:
        return self.parameter.option.label

    @property
    def kind(self) -> str:
        takes = self.parameter.option.takes
        if takes is Takes.FILE:
            return "file"
        if self.choices:
            return "choice"
        if self.parameter.kind is not str:
            return "switch" if self.parameter.kind is bool else "number"
        return "number" if takes in {Takes.ORDERS, Takes.WINDOW} else "text"

    def text_of(self, value: Any) -> str:
        """A value as an address has it."""
        if isinstance(value, list | tuple):
            return (", " if self.parameter.option.repeated else ",").join(map(str, value))
        return "" if value is None else str(int(value) if isinstance(value, bool) else value)

    def parse(self, given: str | None) -> Any:
        """The value of what an address gives. An empty field means ``start``, unless it is one of the choices."""
        if given is None or not (given or given in self.choices):
            return self.start
        if not given:
            return None
        option, kind = self.parameter.option, self.parameter.kind
        if self.choices and self.is_closed and not self.parameter.choices:
            check_choice(f"choice for {spell(self.name)},", given, filter(None, self.choices))
        if kind is bool:
            return given not in {"0", "false"}
        if option.repeated and option.takes is Takes.QUERY:
            return _queries(given)
        typed: Any = self._number(given) if kind in (int, float) else option.parse(given) if option.parse else given
        value = self.parameter.check(typed)
        if option.takes is Takes.ORDERS and max(orders_of(value)) > limits.NGRAM_ORDER:
            raise LimitError(f"{spell(self.name)} must be from 1 to {limits.NGRAM_ORDER} here.")
        return value

    def _number(self, given: str) -> float:
        is_whole = self.parameter.kind is int
        try:
            return int(given.replace(",", "")) if is_whole else float(given.replace(",", "."))
        except ValueError:
            raise OptionError(
                f"{spell(self.name)} must be a {'whole ' * is_whole}number, not {given[:40]!r}."
            ) from None


def text_option(name: str, **changes: Any) -> Parameter:
    """One of `TEXT_OPTIONS`, with changes to its `Option`, such as a label."""
    return replace(TEXT_OPTIONS[name], option=replace(TEXT_OPTIONS[name].option, **changes))


def whole_number(given: Mapping[str, str], name: str, least: int = 0) -> int:
    """A part of an address that is no option, such as the page. If it is not there, it is ``least``."""
    text = given.get(name) or str(least)
    if not (text.isdecimal() and len(text) <= _MOST_DIGITS and int(text) >= least):
        raise OptionError(f"The {name} must be a whole number from {least}, not {text!r}.")
    return int(text)


def _queries(given: str) -> list[str] | None:
    queries = list(dict.fromkeys(filter(None, map(str.strip, _COMMA.split(given)))))
    if len(queries) > limits.QUERIES:
        raise LimitError(f"That is {len(queries):,} words; give at most {limits.QUERIES} at once.")
    return queries or None
