"""Labels are text inside a model, and come back in the type that they were given in."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias

from tallygram.core.errors import OptionError, listing
from tallygram.core.options import spell

UNDETERMINED = "und"

LabelType: TypeAlias = Literal["text", "integer", "float", "boolean"]
Candidates: TypeAlias = str | Iterable[Any] | None
"""Some of a model's labels: a collection, or one string with commas between them."""

_READERS: dict[str, Callable[[str], Any]] = {
    "text": str,
    "integer": int,
    "float": float,
    "boolean": ("false", "true").index,
}


def typed_labels(names: Iterable[str], label_type: str) -> list[Any]:
    """Raises `KeyError` or `ValueError` for a type, or a name, that no model was trained with."""
    values = list(map(_READERS[label_type], names))
    if label_type == "integer" and any(abs(value) >= 2**63 for value in values):
        raise ValueError("a label is too large")
    return list(map(bool, values)) if label_type == "boolean" else values


def labels_spelled(name: str, names: Sequence[str]) -> list[str]:
    """The label that is spelled so, or else those that differ only in case."""
    key = name.strip().casefold()
    return [name] if name in names else [other for other in names if other.casefold() == key]


def resolve(
    wanted: str | Iterable[Any],
    names: Sequence[str],
    meant_by: Callable[[str, Sequence[str]], Iterable[str]] = labels_spelled,
) -> frozenset[str]:
    """Those of ``names`` that a user means. A string may list several with commas."""
    if isinstance(wanted, str):
        wanted = [wanted] if wanted in names else filter(str.strip, wanted.split(","))
    found: set[str] = set()
    for name in wanted:
        meant = list(meant_by(str(name), names))
        if not meant:
            raise OptionError(f"The model has no label {name!r}; choose from {listing(names)}.")
        found.update(meant)
    if not found:
        raise OptionError(f"{spell('languages')} is empty; name at least one, or leave it out.")
    return frozenset(found)
