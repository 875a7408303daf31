"""The two sides of a keyness comparison: which documents they are, and their counts."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools, owners
from tallygram.core.errors import InputError, OptionError, check_at_least, listing
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.counts.grouping import (
    Grouping,
    GroupSums,
    StoredSums,
    groups_in,
    lengths_by_document,
    stored_sums,
    sums_by_group,
)
from tallygram.counts.matrices.document_term import count_matrix
from tallygram.counts.ngrams.counting import NgramCounts
from tallygram.metadata.fields import group_names, matches
from tallygram.reading.corpus import Corpus
from tallygram.sources.opening import tokenize
from tallygram.sources.shards import Shards
from tallygram.stats.keywords.clusters import clusters
from tallygram.stats.keywords.overdispersion import Lengths
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings import forms
from tallygram.tokens.tokens import Tokens

Side = tuple[pl.DataFrame, Lengths]
"""Its columns of `Sides.counts`, and its documents' lengths."""
ENDINGS = "", "_documents", "_squares", "_products"
"""What follows a side's name in the heading of each of its `sum_columns`."""


class Sides(NamedTuple):
    counts: pl.DataFrame | list[StoredSums]
    """A `side_table`, or the parts to make it of."""
    target: Lengths
    reference: Lengths


def between_groups(text: Tokens | Shards, n: int, by: str, target: object, against: object, min_count: int) -> Sides:
    values, group_of = groups_in(text, by)
    targets = _chosen(values, target)
    is_target = targets[group_of]
    if against is None:
        is_blank = values.is_null().to_numpy()[group_of] & ~is_target
        if is_blank.any():
            notice(f"Left out {int(is_blank.sum()):,} of {len(is_blank):,} documents for having no {values.name}.")
        is_reference = ~is_target & ~is_blank
    else:
        references = _chosen(values, against)
        if (shared := targets & references).any():
            named = listing(group_names(values.filter(shared)))
            raise OptionError(f"Both sides have {values.name}={named}; choose two groups that do not overlap.")
        is_reference = references[group_of]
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
    own, lengths = target
    other = counts_in_list(listed, n, settings).rename({"count": "reference"})
    check_at_least(spell("reference_size"), size, total := int(other["reference"].sum()))
    if size is None and (least := other["reference"].min()) not in {None, 1}:
        way_out = spell("reference_size")
        notice(f"The list stops at a count of {least!s}, so the words it lacks count as 0; give {way_out}.")
    counts = _joined(own, other, "full" if size is None else "right")
    # A list says nothing of its documents, so it stands as a single one.
    counts = counts.with_columns(pl.lit(None, pl.Int64).alias("reference" + ending) for ending in ENDINGS[1:])
    return _checked(counts, lengths, Lengths(size or total, float((size or total) ** 2)), n)


def _joined(own: pl.DataFrame, other: pl.DataFrame, how: Literal["full", "right"]) -> pl.DataFrame:
    return own.join(other, on="ngram", how=how, coalesce=True).fill_null(0).sort("ngram")


def _checked(counts: pl.DataFrame | list[StoredSums], target: Lengths, reference: Lengths, n: int) -> Sides:
    for name, lengths in (("target", target), ("reference", reference)):
        if not lengths.total:
            raise InputError(f"The {name} has no {n}-grams, so there is nothing to compare; give it some text.")
    return Sides(counts, target, reference)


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


def _sides(text: Tokens | Shards, n: int, members: list[Bools]) -> tuple[Grouping, list[Lengths]]:
    """A group for each side and one for the other documents, and the lengths of each."""
    side_of = np.select(members, list(range(len(members))), len(members)).astype(np.uint32)
    grouping = Grouping(side_of, len(members) + 1, True, lengths_by_document(text, n), clusters(text))
    return grouping, side_lengths(grouping)


def side_lengths(grouping: Grouping) -> list[Lengths]:
    group_of, lengths = owners(grouping.bounds), grouping.owner_lengths
    totals, squares = (np.bincount(group_of, lengths**power, grouping.size).tolist() for power in (1, 2))
    return list(map(Lengths, map(int, totals), squares))


def sum_columns(sums: GroupSums) -> list[Array]:
    return [sums.counts.counts, sums.documents, *sums.moments.T]


def side_table(found: NgramCounts, sums: GroupSums, names: Sequence[str] = ("target", "reference")) -> pl.DataFrame:
    """``ngram``, in code-point order; then each side's `sum_columns`, under its name with the `ENDINGS`."""
    places = sums.counts.columns.astype(np.int64) * len(found) + owners(sums.counts.offsets)
    columns: dict[str, Array] = {}
    for ending, values in zip(ENDINGS, sum_columns(sums), strict=True):
        cells = np.zeros((len(names) + 1, len(found)), values.dtype)
        cells.ravel()[places] = values
        columns |= {name + ending: cells[side] for side, name in enumerate(names)}
    return pl.DataFrame({"ngram": found.strings(), **columns})


def counts_in_list(entries: pl.DataFrame, n: int, settings: TokenSettings) -> pl.DataFrame:
    """The ``ngram count`` of a list under our rules, so that "The" joins "the" and punctuation goes."""
    if settings.unit == "char":
        spelled = pl.Series([forms.fold(entry, settings) for entry in entries["ngram"]], dtype=pl.String)
        lengths = spelled.str.len_chars()
        table = entries.with_columns(ngram=spelled).filter(lengths == n).group_by("ngram").agg(pl.sum("count"))
    else:
        lengths = entries["ngram"].str.count_matches(r"\S+")
        entries = entries.filter(lengths <= n)
        corpus = Corpus.from_texts(entries["ngram"].to_list())
        tokens = tokenize(corpus, replace(settings, min_word_count=1, sentence_pattern=None), keep_text=False)
        matrix = count_matrix(tokens, [n])
        table = pl.DataFrame({"ngram": matrix.terms, "count": entries["count"].to_numpy() @ matrix.counts})
    if len(lengths) and not (lengths == n).any():
        raise InputError(f"The frequency list holds {lengths.mode().min()!s}-grams, not {n}-grams; give that order.")
    if others := (lengths != n).sum():
        notice(f"Left out {others:,} of the frequency list's entries, which are not {n}-grams.")
    return table.filter(pl.col("count") > 0)
