"""Keyness: the words that set one body of text apart from another."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools, Floats, Ints
from tallygram.core.errors import InputError, OptionError, check_at_least, check_choice, listing
from tallygram.core.kernels import kernel
from tallygram.core.progress import notice
from tallygram.counts.matrices.document_term import DocumentTermMatrix, Trimming, count_matrix
from tallygram.counts.ngrams.sorting import check_order
from tallygram.reading.metadata.fields import MISSING_GROUP, field, group_names, matches
from tallygram.sources.opening import as_tokens, tokenize
from tallygram.stats import association
from tallygram.stats.keywords.frequency_lists import counts_in_list, frequency_list
from tallygram.stats.row_ranking import ranked_by_score
from tallygram.tokens.tokens import Tokens

CORRECTIONS = ("holm", "bonferroni", "fdr", "none")
_COUNTS = ("target", "reference", "target_documents", "reference_documents")


def keyness(
    source: Any,
    n: int = 1,
    *,
    by: str | None = None,
    target: object = None,
    against: object = None,
    reference: Any = None,
    reference_size: int | None = None,
    min_count: int = 1,
    top: int | None = None,
    correction: str = "holm",
    **token_options: Any,
) -> pl.DataFrame:
    """Rank n-grams by how much more the target uses them than the reference does. The most avoided come last.

    ``target`` and ``reference`` are the counts. ``g2`` and ``chi2`` use all four cells with no correction, and are
    negative where the target has less than its share. ``log_ratio`` is ``log2`` of the ratio of the relative
    frequencies, with a count of zero as 0.5, and ``log_ratio_low`` and ``log_ratio_high`` are its 95% interval.
    ``p`` is that of ``g2``, corrected for testing every row that passes ``min_count``; ``p_uncorrected`` is not.
    ``target_documents`` and ``reference_documents`` are how many documents hold the n-gram.

    Parameters
    ----------
    by, target
        A field, and the value or values that make the target. Without them, all of ``source`` is the target.
    against
        The value or values that make the reference, in place of all the other documents.
    reference
        Another corpus, or a frequency list: a file, a table of words and counts, or a mapping.
    reference_size
        The number of tokens behind a list that holds only the commoner words. Words it lacks are then left out.
    min_count
        Leave out n-grams that occur less often in both together.
    correction
        ``"holm"``, ``"bonferroni"``, ``"fdr"`` (Benjamini and Hochberg) or ``"none"``.

    Examples
    --------
    >>> keyness(["tea tea tea milk"], reference={"tea": 1, "milk": 9}).select("ngram", "target", "reference").rows()
    [('tea', 3, 1), ('milk', 1, 9)]
    """
    check_order(n)
    check_at_least("min_count", min_count, 1)
    check_at_least("top", top, 0)
    check_choice("correction", correction, CORRECTIONS)
    if by is None and (reference is None or target is not None):
        raise OptionError("Keyness compares two texts; give --by FIELD with --target VALUE, or a --reference.")
    if against is not None and reference is not None:
        raise OptionError("The reference is either a group or another text; give only one of against and reference.")
    listed = None if reference is None else frequency_list(reference, n)
    if reference_size is not None and listed is None:
        raise OptionError("A reference size belongs to a frequency list; give one, or leave the size out.")
    tokens = as_tokens(source, **token_options)
    is_target = np.ones(tokens.document_count, np.bool_) if by is None else _members(tokens, by, target)
    if reference is None:
        is_reference = ~is_target if against is None else _members(tokens, str(by), against) & ~is_target
        matrix = count_matrix(tokens, [n], trimming=Trimming(min_count))
        sides = [_side(matrix, is_target), _side(matrix, is_reference)]
        counts = dict(zip(_COUNTS, (side[column] for column in (0, 1) for side in sides), strict=True))
        table = pl.DataFrame({"ngram": matrix.terms} | counts)
        sizes = sides[0][2], sides[1][2]
    else:
        table, sizes = _against_other(tokens, is_target, n, reference, listed, reference_size)
    for name, size in zip(("target", "reference"), sizes, strict=True):
        if not size:
            raise InputError(f"The {name} has no {n}-grams, so there is nothing to compare; give it some text.")
    table = table.filter(pl.col("target") + pl.col("reference") >= min_count)
    if not table.height:
        notice(f"No n-gram occurs {min_count} or more times; lower the minimum count.")
    return _scored(table, *sizes, correction, top)


def _members(tokens: Tokens, by: str, wanted: object) -> Bools:
    column = field(tokens.meta, by)
    members = np.zeros(len(column), np.bool_)
    for value in wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]:
        found = matches(column, value) | (column.is_null().to_numpy() & (value == MISSING_GROUP))
        if value is None or not found.any():
            cause = "The target is not named" if value is None else f"No document has {column.name}={value}"
            raise OptionError(f"{cause}; choose from {listing(group_names(column.unique().sort(nulls_last=True)))}.")
        members |= found
    return members


def _side(matrix: DocumentTermMatrix, members: Bools) -> tuple[Ints, Ints, int]:
    """In these rows: each column's count, how many hold it, and the number of all n-grams."""
    cells, sums = matrix.cells, np.zeros((matrix.shape[1], 2), np.int64)
    _add_rows(cells.offsets, cells.columns, cells.counts, np.flatnonzero(members), sums)
    return sums[:, 0], sums[:, 1], int(matrix.lengths[members].sum())


def _against_other(
    tokens: Tokens, is_target: Bools, n: int, reference: Any, listed: pl.DataFrame | None, listed_size: int | None
) -> tuple[pl.DataFrame, tuple[int, int]]:
    def counted(text: Tokens, members: Bools, name: str) -> tuple[pl.DataFrame, int]:
        matrix = count_matrix(text, [n])
        counts, documents, size = _side(matrix, members)
        return pl.DataFrame({"ngram": matrix.terms, name: counts, f"{name}_documents": documents}), size

    own, own_size = counted(tokens, is_target, "target")
    if listed is None:
        other_tokens = tokenize(reference, tokens.settings, keep_text=False)
        other, other_size = counted(other_tokens, np.ones(other_tokens.document_count, np.bool_), "reference")
    else:
        other = counts_in_list(listed, n, tokens.settings).rename({"count": "reference"})
        other_size = int(other["reference"].sum())
        if listed_size is not None:
            check_at_least("reference_size", listed_size, other_size)
            other_size = listed_size
    table = own.join(other, on="ngram", how="full" if listed_size is None else "right", coalesce=True).fill_null(0)
    if listed is not None:
        table = table.with_columns(reference_documents=pl.lit(None, pl.Int64))
        if listed_size is None and (least := other["reference"].min()) not in {None, 1}:
            notice(f"The list stops at a count of {least!s}, so the words it lacks count as 0; give --reference-size.")
    return table.sort("ngram"), (own_size, other_size)


def _scored(table: pl.DataFrame, size: int, other_size: int, correction: str, top: int | None) -> pl.DataFrame:
    """``table`` holds the counts, in code-point order."""
    inside, both = table["target"].to_numpy(), (table["target"] + table["reference"]).to_numpy()
    g2 = association.log_likelihood(inside, both, size, size + other_size)
    p = association.p_value(g2)
    rows = ranked_by_score(g2, top)
    cells = inside[rows], both[rows], size, size + other_size
    ratios = dict(zip(("log_ratio", "log_ratio_low", "log_ratio_high"), association.log_ratio(*cells), strict=True))
    scores = {"g2": g2[rows], "chi2": association.chi_squared(*cells), **ratios}
    scores |= {"p": _corrected(p, correction)[rows], "p_uncorrected": p[rows]}
    chosen = table[rows].hstack(pl.DataFrame(scores, nan_to_null=True))
    return chosen.select("ngram", *_COUNTS[:2], *scores, *_COUNTS[2:])


def _corrected(p: Floats, correction: str) -> Floats:
    if correction in {"none", "bonferroni"}:
        return p if correction == "none" else np.minimum(p * len(p), 1)
    order, ranks = np.argsort(p), np.arange(1, len(p) + 1)
    corrected = np.empty(len(p))
    if correction == "holm":
        corrected[order] = np.maximum.accumulate(p[order] * ranks[::-1])
    else:
        corrected[order] = np.fmin.accumulate((p[order] * len(p) / ranks)[::-1])[::-1]
    return np.minimum(corrected, 1)


@kernel
def _add_rows(offsets: Ints, columns: Array, counts: Array, rows: Ints, sums: Ints) -> None:
    for index in range(len(rows)):
        for at in range(offsets[rows[index]], offsets[rows[index] + 1]):
            sums[columns[at], 0] += counts[at]
            sums[columns[at], 1] += 1
