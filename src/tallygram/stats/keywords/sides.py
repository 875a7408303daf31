"""The two sides of a keyness comparison: which documents they are, and their counts."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, owners
from tallygram.core.errors import InputError, OptionError, check_at_least, listing
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.counts.grouping import (
    Grouping,
    GroupSums,
    StoredSums,
    groups_in,
    lengths_by_group,
    stored_sums,
    sums_by_group,
)
from tallygram.counts.ngrams.counting import NgramCounts
from tallygram.reading.metadata.fields import group_names, matches
from tallygram.sources.shards import Shards
from tallygram.stats.keywords.frequency_lists import counts_in_list
from tallygram.tokens.settings import TokenSettings
from tallygram.tokens.tokens import Tokens

Side = tuple[pl.DataFrame, int]
"""Its columns of `Sides.counts`, and its size."""
_ENDINGS = (0, ""), (1, "_documents")


class Sides(NamedTuple):
    counts: pl.DataFrame | list[StoredSums]
    """A `side_table`, or the parts to make it of."""
    target_size: int
    reference_size: int


def between_groups(text: Tokens | Shards, n: int, by: str, target: object, against: object, min_count: int) -> Sides:
    values, group_of = groups_in(text, by)
    is_target = _chosen(values, target)[group_of]
    if against is None:
        is_blank = values.is_null().to_numpy()[group_of] & ~is_target
        if is_blank.any():
            notice(f"Left out {int(is_blank.sum()):,} of {len(is_blank):,} documents for having no {values.name}.")
        is_reference = ~is_target & ~is_blank
    else:
        is_reference = _chosen(values, against)[group_of] & ~is_target
    if not is_reference.any():
        raise OptionError("Both sides are the same documents, so there is nothing to compare; choose two groups.")
    grouping, sizes = _sides(text, n, [is_target, is_reference])
    if isinstance(text, Shards):
        return _checked(stored_sums(text, n, grouping, min_count), sizes[0], sizes[1], n)
    return _checked(side_table(*sums_by_group(text, n, grouping, min_count)), sizes[0], sizes[1], n)


def one_side(text: Tokens | Shards, n: int, name: str, by: str | None = None, wanted: object = None) -> Side:
    """The counts of the groups that are ``wanted``; with no field, of all documents."""
    members = np.ones(text.document_count, np.bool_)
    if by is not None:
        values, group_of = groups_in(text, by)
        members = _chosen(values, wanted)[group_of]
    grouping, sizes = _sides(text, n, [members])
    return side_table(*sums_by_group(text, n, grouping, 1), names=[name]), sizes[0]


def between_texts(target: Side, reference: Side, n: int) -> Sides:
    return _checked(_joined(target[0], reference[0], "full"), target[1], reference[1], n)


def against_list(target: Side, listed: pl.DataFrame, size: int | None, n: int, settings: TokenSettings) -> Sides:
    """If the list's ``size`` is known, it holds only the commoner words, and the others are left out."""
    own, own_size = target
    other = counts_in_list(listed, n, settings).rename({"count": "reference"})
    check_at_least(spell("reference_size"), size, total := int(other["reference"].sum()))
    if size is None and (least := other["reference"].min()) not in {None, 1}:
        way_out = spell("reference_size")
        notice(f"The list stops at a count of {least!s}, so the words it lacks count as 0; give {way_out}.")
    counts = _joined(own, other, "full" if size is None else "right")
    return _checked(counts.with_columns(reference_documents=pl.lit(None, pl.Int64)), own_size, size or total, n)


def _joined(own: pl.DataFrame, other: pl.DataFrame, how: Literal["full", "right"]) -> pl.DataFrame:
    return own.join(other, on="ngram", how=how, coalesce=True).fill_null(0).sort("ngram")


def _checked(counts: pl.DataFrame | list[StoredSums], target_size: int, reference_size: int, n: int) -> Sides:
    for name, size in (("target", target_size), ("reference", reference_size)):
        if not size:
            raise InputError(f"The {name} has no {n}-grams, so there is nothing to compare; give it some text.")
    return Sides(counts, target_size, reference_size)


def _chosen(values: pl.Series, wanted: object) -> Bools:
    if values.is_empty():
        raise InputError("There are no documents, so there is nothing to compare; give some text.")
    chosen = np.zeros(len(values), np.bool_)
    for value in wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]:
        if value is None or not (found := matches(values, value)).any():
            cause = "The target is not named" if value is None else f"No document has {values.name}={value}"
            raise OptionError(f"{cause}; choose from {listing(group_names(values))}.")
        chosen |= found
    return chosen


def _sides(text: Tokens | Shards, n: int, members: list[Bools]) -> tuple[Grouping, list[int]]:
    """A group for each side and one for the other documents, and how many n-grams each has."""
    side_of = np.select(members, list(range(len(members))), len(members)).astype(np.uint32)
    sizes = lengths_by_group(text, n, side_of, len(members) + 1).tolist()
    return Grouping(side_of, len(sizes), by_document=True), sizes


def side_table(found: NgramCounts, sums: GroupSums, names: Sequence[str] = ("target", "reference")) -> pl.DataFrame:
    """``ngram``, in code-point order; then each side's count under its name, and also with ``_documents``."""
    cells = np.zeros((2, len(names) + 1, len(found)), np.int64)
    cells[:, sums.counts.columns, owners(sums.counts.offsets)] = sums.counts.counts, sums.documents
    columns = {name + ending: cells[kind, side] for side, name in enumerate(names) for kind, ending in _ENDINGS}
    return pl.DataFrame({"ngram": found.strings(), **columns})
