"""Conditions on fields, as typed or as a mapping, brought to one form. Nothing heavy is imported here."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from tallygram.core.errors import OptionError, listing

Where = Mapping[str, object] | str | Iterable[str]
"""Conditions such as ``"year>=1890"``, or a mapping from each field to its wanted value or values."""

_OPERATOR = re.compile(r"[=!<>]=|[=<>]")


class Condition(NamedTuple):
    name: str
    operator: str
    """``=`` takes ranges and other spellings of a value; ``==`` only the very text."""
    value: str


def parse_conditions(typed: Iterable[str]) -> list[str]:
    """Check conditions as far as can be done without the fields."""
    for condition in (conditions := list(typed)):
        if not isinstance(condition, str) or not _OPERATOR.search(condition):
            raise OptionError(f"The condition {condition!r} has no value; write it like party=Green or year>=1890.")
    return conditions


def conditions_of(where: Where, is_field: Callable[[str], object]) -> list[Condition]:
    """A field's name may hold an operator itself, so the longest name that ``is_field`` knows is taken."""
    if isinstance(where, Mapping):
        # With no value to have, a field rules out every document.
        return [
            condition
            for name, wanted in where.items()
            for condition in [Condition(name, "=", value) for value in spellings(wanted)] or [Condition(name, "", "")]
        ]
    conditions = []
    for typed in parse_conditions([where] if isinstance(where, str) else where):
        cuts = list(_OPERATOR.finditer(typed))
        cut = next((cut for cut in reversed(cuts) if is_field(typed[: cut.start()])), cuts[0])
        value = typed[cut.end() :]
        conditions.append(Condition(typed[: cut.start()], cut[0], value if cut[0] == "==" else value.strip()))
    return conditions


def spellings(wanted: object) -> list[str]:
    """A value, or each of several, as text."""
    values = wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
    return ["" if value is None else str(value) for value in values]


def described(where: Where) -> str:
    if isinstance(where, Mapping):
        where = [f"{name}={listing(spellings(wanted))}" for name, wanted in where.items()]
    return where if isinstance(where, str) else " and ".join(where)
