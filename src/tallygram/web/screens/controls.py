"""The settings of a view: each is a field of its form, a parameter of its address and a flag of its command."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tallygram.core.errors import OptionError, check_choice

_MOST_COUNT = 1_000_000_000


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    kind: str
    """``text``, ``number``, ``choice`` or ``switch``."""
    default: Any = None
    choices: Mapping[str, str] = field(default_factory=dict)
    """Each value, with its label."""
    least: int = 1
    most: int = _MOST_COUNT
    hint: str = ""
    resets: str | None = None
    """Other controls, whose choices depend on this one."""

    def parse(self, given: str) -> Any:
        if not given.strip():
            return self.default
        if self.kind == "number":
            digits = given.strip().replace(",", "")
            if not (digits.isdecimal() and len(digits) <= 10 and self.least <= int(digits) <= self.most):
                raise OptionError(
                    f"{self.label} must be a whole number from {self.least} to {self.most:,}, not {given!r}."
                )
            return int(digits)
        if self.kind == "choice":
            check_choice("choice", given, filter(None, self.choices))
        return given not in {"0", "false"} if self.kind == "switch" else given


def choice(
    name: str, label: str, choices: Mapping[str, str] | Iterable[str], default: str | None = None, **more: Any
) -> Control:
    """The first choice is the default, unless one is named. An empty one stands for ``None``."""
    labelled = dict(choices) if isinstance(choices, Mapping) else {value: value for value in choices}
    return Control(name, label, "choice", default or next(iter(labelled), None) or None, labelled, **more)


def min_count(default: int) -> Control:
    return Control("min_count", "Least count", "number", default)
