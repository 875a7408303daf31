"""The syntax tree that every kind of query is parsed into: a regular expression whose letters are tokens.

A `Condition` tests one token, and a `Pattern` puts such tokens in sequence. What stands between two tokens is a
*break*: nothing, a space, a gap where something was removed, a sentence end or a document end.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from tallygram.core.arrays import Bools
from tallygram.tokens.scanning.scanner import GAP, SENTENCE, SPACE, TOUCH

DOCUMENT = SENTENCE + 1
"""Beside the breaks of a `Stream`, what stands at either end of a document."""
# Sets of breaks, as bit masks. Each allows one more kind than the set before it.
TOUCHING = 1 << TOUCH
ADJACENT = TOUCHING | 1 << SPACE
IN_SENTENCE = ADJACENT | 1 << GAP
IN_DOCUMENT = IN_SENTENCE | 1 << SENTENCE
ANYWHERE = IN_DOCUMENT | 1 << DOCUMENT
FIRST, LAST = "match", "matchend"
"""The labels that a match's outermost tokens always have."""


@dataclass(frozen=True)
class Attribute:
    layer: str
    label: str | None = None
    """The label of the token that is meant, as ``a`` in ``a.lemma``; ``None`` for the token being tested."""


@dataclass(frozen=True)
class Spelled:
    """The whole value fits a regular expression. ``flags`` has ``c`` to ignore case and ``d`` to ignore accents."""

    attribute: Attribute
    pattern: str
    flags: str = ""


@dataclass(frozen=True)
class Same:
    """Two attributes have the same value."""

    one: Attribute
    other: Attribute
    flags: str = ""


@dataclass(frozen=True)
class Field:
    """A condition on the document's metadata. With ``=``, the value may be a regular expression."""

    name: str
    operator: str
    value: str
    flags: str = ""


@dataclass(frozen=True)
class Bound:
    """The match has a token with this label."""

    label: str


@dataclass(frozen=True, eq=False)
class Among:
    """A condition that is already worked out, as true or false for each entry of the searched text."""

    entries: Bools


@dataclass(frozen=True)
class Not:
    part: Condition


@dataclass(frozen=True)
class AllOf:
    parts: tuple[Condition, ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple[Condition, ...]


Condition: TypeAlias = Spelled | Same | Field | Bound | Among | Not | AllOf | AnyOf
ALWAYS = AllOf(())


@dataclass(frozen=True)
class Slot:
    """One token."""

    condition: Condition = ALWAYS
    joins: int = IN_DOCUMENT
    """The breaks that may part it from the match's previous token."""
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Boundary:
    """No token, but one of these breaks."""

    breaks: int


@dataclass(frozen=True)
class Series:
    parts: tuple[Pattern, ...]


@dataclass(frozen=True)
class Choice:
    parts: tuple[Pattern, ...]


@dataclass(frozen=True)
class Repeat:
    part: Pattern
    least: int
    most: int | None


@dataclass(frozen=True)
class InSentence:
    """At least one token, and no sentence end among them."""

    part: Pattern


Pattern: TypeAlias = Slot | Boundary | Series | Choice | Repeat | InSentence


@dataclass(frozen=True)
class Query:
    pattern: Pattern
    within_sentence: bool
    constraint: Condition = ALWAYS
    """On the labelled tokens and the document."""


def series(parts: list[Pattern]) -> Pattern:
    return parts[0] if len(parts) == 1 else Series(tuple(parts))


def choice(parts: list[Pattern]) -> Pattern:
    """A choice of single tokens is one slot, from which a search can start."""
    slots = [part for part in parts if isinstance(part, Slot) and not part.labels]
    if len(parts) > 1 and len(slots) == len(parts) and len({slot.joins for slot in slots}) == 1:
        return Slot(AnyOf(tuple(slot.condition for slot in slots)), slots[0].joins)
    return parts[0] if len(parts) == 1 else Choice(tuple(parts))


def leaves(condition: Condition) -> Iterator[Condition]:
    if isinstance(condition, Not):
        yield from leaves(condition.part)
    elif isinstance(condition, AllOf | AnyOf):
        for part in condition.parts:
            yield from leaves(part)
    else:
        yield condition


def labels_in(condition: Condition) -> set[str]:
    found: set[str | None] = set()
    for leaf in leaves(condition):
        if isinstance(leaf, Spelled):
            found.add(leaf.attribute.label)
        elif isinstance(leaf, Same):
            found |= {leaf.one.label, leaf.other.label}
        elif isinstance(leaf, Bound):
            found.add(leaf.label)
    return {label for label in found if label is not None}
