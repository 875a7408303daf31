"""A declared option as a field of a form and a parameter of an address."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from tallygram.core.errors import LimitError, OptionError, check_choice
from tallygram.core.options import Parameter, spell
from tallygram.counts.orders import orders_of
from tallygram.web.serving import limits

# One between digits is part of a number, and one in brackets or quotation marks is part of a query.
_COMMA = re.compile(r"""(?:(?<!\d),|,(?!\d)|[，、،])(?![^\[({]*[\])}])(?=(?:[^"]*"[^"]*")*[^"]*$)""")


@dataclass(frozen=True)
class Control:
    parameter: Parameter
    start: Any
    """Its value where the address gives none."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """Each value as an address has it, with its name. The empty one is ``None``."""
    is_closed: bool = True
    """Whether no other value will do."""
    hint: str = ""
    resets: str | None = None
    """Other controls, whose choices depend on this one."""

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
        metavar = self.parameter.option.metavar or ""
        if metavar == "FILE":
            return "file"
        if self.choices:
            return "choice"
        if self.parameter.kind is not str:
            return "switch" if self.parameter.kind is bool else "number"
        return "number" if re.match(r"[NK]\b", metavar) else "text"

    def text_of(self, value: Any) -> str:
        """A value as an address has it."""
        if isinstance(value, list | tuple):
            return (", " if self.parameter.option.repeated else ",").join(map(str, value))
        return "" if value is None else str(int(value) if isinstance(value, bool) else value)

    def parse(self, given: str | None) -> Any:
        """An empty field is the start again, unless it is one of the choices."""
        if given is None or not (given or given in self.choices):
            return self.start
        if not given:
            return None
        option, kind = self.parameter.option, self.parameter.kind
        if self.choices and self.is_closed and not self.parameter.choices:
            check_choice(f"choice for {spell(self.name)},", given, filter(None, self.choices))
        if kind is bool:
            return given not in {"0", "false"}
        if option.repeated and option.metavar == "QUERY":
            return _queries(given)
        typed: Any = self._number(given) if kind in (int, float) else option.parse(given) if option.parse else given
        value = self.parameter.check(typed)
        if self.name == "n" and max(orders_of(value)) > limits.NGRAM_ORDER:
            raise LimitError(f"{spell('n')} must be from 1 to {limits.NGRAM_ORDER} here.")
        return value

    def _number(self, given: str) -> float:
        is_whole = self.parameter.kind is int
        try:
            return int(given.replace(",", "")) if is_whole else float(given.replace(",", "."))
        except ValueError:
            raise OptionError(
                f"{spell(self.name)} must be a {'whole ' * is_whole}number, not {given[:40]!r}."
            ) from None


def _queries(given: str) -> list[str] | None:
    queries = list(dict.fromkeys(filter(None, map(str.strip, _COMMA.split(given)))))
    if len(queries) > limits.QUERIES:
        raise LimitError(f"That is {len(queries):,} words; give at most {limits.QUERIES} at once.")
    return queries or None
