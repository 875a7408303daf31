"""The two sides of a keyness comparison: which documents they are, and their counts."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools, Ints
from tallygram.core.errors import InputError, OptionError, check_at_least, listing
from tallygram.core.kernels import kernel
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.counts.matrices.document_term import DocumentTermMatrix, Trimming, count_matrix
from tallygram.reading.metadata.fields import group_names, groups, matches
from tallygram.stats.keywords.frequency_lists import counts_in_list
from tallygram.tokens.tokens import Tokens


class Sides(NamedTuple):
    counts: pl.DataFrame
    """``ngram``, in code-point order; then ``target`` and ``reference``, each also with ``_documents``."""
    target_size: int
    reference_size: int


def between_groups(tokens: Tokens, n: int, by: str, target: object, against: object, min_count: int) -> Sides:
    is_target = _members(tokens, by, target)
    if against is None:
        values, group_of = groups(tokens.meta, by)
        is_blank = values.is_null().to_numpy()[group_of] & ~is_target
        if is_blank.any():
            notice(f"Left out {int(is_blank.sum()):,} of {len(is_blank):,} documents for having no {values.name}.")
        is_reference = ~is_target & ~is_blank
    else:
        is_reference = _members(tokens, by, against) & ~is_target
    if not is_reference.any():
        raise OptionError("Both sides are the same documents, so there is nothing to compare; choose two groups.")
    matrix = count_matrix(tokens, [n], trimming=Trimming(min_count))
    (own, own_size), (other, other_size) = _side(matrix, is_target, "target"), _side(matrix, is_reference, "reference")
    return _checked(own.hstack(other.drop("ngram")), own_size, other_size, n)


def between_texts(tokens: Tokens, reference: Tokens, n: int, by: str | None, target: object) -> Sides:
    own, own_size = _side(count_matrix(tokens, [n]), _members(tokens, by, target), "target")
    other, other_size = _side(count_matrix(reference, [n]), _members(reference), "reference")
    return _checked(_joined(own, other, "full"), own_size, other_size, n)


def against_list(
    tokens: Tokens, listed: pl.DataFrame, size: int | None, n: int, by: str | None, target: object
) -> Sides:
    """If the list's ``size`` is known, it holds only the commoner words, and the others are left out."""
    own, own_size = _side(count_matrix(tokens, [n]), _members(tokens, by, target), "target")
    other = counts_in_list(listed, n, tokens.settings).rename({"count": "reference"})
    check_at_least(spell("reference_size"), size, total := int(other["reference"].sum()))
    if size is None and (least := other["reference"].min()) not in {None, 1}:
        way_out = spell("reference_size")
        notice(f"The list stops at a count of {least!s}, so the words it lacks count as 0; give {way_out}.")
    counts = _joined(own, other, "full" if size is None else "right")
    return _checked(counts.with_columns(reference_documents=pl.lit(None, pl.Int64)), own_size, size or total, n)


def _joined(own: pl.DataFrame, other: pl.DataFrame, how: Literal["full", "right"]) -> pl.DataFrame:
    return own.join(other, on="ngram", how=how, coalesce=True).fill_null(0).sort("ngram")


def _checked(counts: pl.DataFrame, target_size: int, reference_size: int, n: int) -> Sides:
    for name, size in (("target", target_size), ("reference", reference_size)):
        if not size:
            raise InputError(f"The {name} has no {n}-grams, so there is nothing to compare; give it some text.")
    return Sides(counts, target_size, reference_size)


def _members(tokens: Tokens, by: str | None = None, wanted: object = None) -> Bools:
    """The documents of these groups; with no field, all."""
    if by is None:
        return np.ones(tokens.document_count, np.bool_)
    values, group_of = groups(tokens.meta, by)
    chosen = np.zeros(len(values), np.bool_)
    for value in wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]:
        if value is None or not (found := matches(values, value)).any():
            cause = "The target is not named" if value is None else f"No document has {values.name}={value}"
            raise OptionError(f"{cause}; choose from {listing(group_names(values))}.")
        chosen |= found
    return np.asarray(chosen[group_of])


def _side(matrix: DocumentTermMatrix, members: Bools, name: str) -> tuple[pl.DataFrame, int]:
    """In these rows: each column's count and how many hold it, and the number of all n-grams."""
    cells, sums = matrix.cells, np.zeros((matrix.shape[1], 2), np.int64)
    _add_rows(cells.offsets, cells.columns, cells.counts, np.flatnonzero(members), sums)
    table = pl.DataFrame({"ngram": matrix.terms, name: sums[:, 0], f"{name}_documents": sums[:, 1]})
    return table, int(matrix.lengths[members].sum())


@kernel
def _add_rows(offsets: Ints, columns: Array, counts: Array, rows: Ints, sums: Ints) -> None:
    for index in range(len(rows)):
        for at in range(offsets[rows[index]], offsets[rows[index] + 1]):
            sums[columns[at], 0] += counts[at]
            sums[columns[at], 1] += 1
