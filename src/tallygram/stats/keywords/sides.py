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
from tallygram.core.strings import Strings
from tallygram.counts.grouping import Grouping, GroupSums, StoredSums, group_sums, groups_in, stored_sums, sums_by_group
from tallygram.counts.matrices.document_term import count_matrix
from tallygram.metadata.fields import group_names, matches
from tallygram.reading.corpus import Corpus
from tallygram.sources.opening import tokenize
from tallygram.sources.shards import Shards
from tallygram.stats.keywords.clusters import counted_order, tested_grouping
from tallygram.stats.keywords.overdispersion import Lengths
from tallygram.stats.keywords.terms import counts_by_document
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings import forms
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.stream import Stream, no_spans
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


class Reference(NamedTuple):
    """The side that comes from another text or from a list."""

    counts: pl.DataFrame
    lengths: Lengths
    is_whole: bool = True
    """Whether an n-gram that it lacks has a count of 0. If not, such n-grams are left out."""


def between_groups(
    text: Tokens | Shards, orders: list[int], by: str, target: object, against: object, min_count: int
) -> Sides:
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
    return _between(text, orders, [is_target, is_reference], min_count)


def terms_between_texts(text: Tokens, other: Tokens, orders: list[int], members: Bools, min_count: int) -> Sides:
    """What is a whole term is settled over both texts, so they are counted as one."""
    words = Vocabulary(
        Strings.from_series(pl.concat([text.vocabulary.series, other.vocabulary.series]).unique().sort())
    )
    ids = np.concatenate([words.ids_of(one.vocabulary.strings)[one.ids] for one in (text, other)])
    documents = np.append(text.documents, other.documents[1:] + len(text))
    stream = Stream(ids, np.append(text.breaks, other.breaks), documents, no_spans())
    is_target = np.append(members, np.zeros(other.document_count, np.bool_))
    is_reference = np.arange(len(is_target)) >= len(members)
    both = replace(text, stream=stream, vocabulary=words, fields=[*text.fields, *other.fields])
    return _between(both, orders, [is_target, is_reference], min_count)


def _between(text: Tokens | Shards, orders: list[int], members: list[Bools], min_count: int) -> Sides:
    grouping, sizes = _sides(text, orders, members)
    n = counted_order(orders)
    if isinstance(text, Shards):
        return _checked(stored_sums(text, n, grouping, min_count), sizes[0], sizes[1], n)
    return _checked(side_table(*named_sums(text, orders, grouping, min_count)), sizes[0], sizes[1], n)


def named_sums(
    text: Tokens | Shards, orders: list[int], grouping: Grouping, min_count: int
) -> tuple[pl.Series, GroupSums]:
    """The n-grams of one order or the terms of several, and their sums in each group."""
    if len(orders) == 1:
        found, sums = sums_by_group(text, orders[0], grouping, min_count)
        return found.strings(), sums
    assert isinstance(text, Tokens)
    names, counts = counts_by_document(text, orders, min_count)
    by_owner = counts.by_column(grouping.owner_of, int(grouping.bounds[-1]))
    return names, group_sums(by_owner, grouping.bounds, grouping.owner_lengths)


def members_of(text: Tokens | Shards, by: str | None = None, wanted: object = None) -> Bools:
    """The documents of the groups that are ``wanted``; with no field, all of them."""
    if by is None:
        return np.ones(text.document_count, np.bool_)
    values, group_of = groups_in(text, by)
    return _chosen(values, wanted)[group_of]


def one_side(text: Tokens | Shards, n: int, name: str, members: Bools) -> Side:
    grouping, sizes = _sides(text, [n], [members])
    return side_table(*named_sums(text, [n], grouping, 1), names=[name]), sizes[0]


def against_reference(target: Side, reference: Reference, n: int) -> Sides:
    own, lengths = target
    how: Literal["full", "right"] = "full" if reference.is_whole else "right"
    counts = own.join(reference.counts, on="ngram", how=how, coalesce=True)
    return _checked(with_zeros(counts, reference).sort("ngram"), lengths, reference.lengths, n)


def with_zeros(joined: pl.DataFrame, reference: Reference) -> pl.DataFrame:
    """Give the n-grams that a side lacks counts of 0. The columns that a list has no figures for are null."""
    unknown = ["reference" + ending for ending in ENDINGS if "reference" + ending not in reference.counts]
    return joined.fill_null(0).with_columns(pl.lit(None, pl.Int64).alias(name) for name in unknown)


def listed_reference(listed: pl.DataFrame, size: int | None, n: int, settings: TokenSettings) -> Reference:
    """If the list's ``size`` is known, it holds only the commoner words, and the others are left out."""
    other = counts_in_list(listed, n, settings).rename({"count": "reference"})
    check_at_least(spell("reference_size"), size, total := int(other["reference"].sum()))
    if size is None and (least := other["reference"].min()) not in {None, 1}:
        way_out = spell("reference_size")
        notice(f"The list stops at a count of {least!s}, so the words it lacks count as 0; give {way_out}.")
    return list_reference(other, size or total, is_whole=size is None)


def list_reference(counts: pl.DataFrame, size: int, *, is_whole: bool) -> Reference:
    """A list says nothing of its documents, so it stands as a single one."""
    return Reference(counts, Lengths(size, float(size**2)), is_whole)


def _checked(counts: pl.DataFrame | list[StoredSums], target: Lengths, reference: Lengths, n: int) -> Sides:
    check_has_text("target", target, n)
    check_has_text("reference", reference, n)
    return Sides(counts, target, reference)


def check_has_text(name: str, lengths: Lengths, n: int) -> None:
    if not lengths.total:
        raise InputError(f"The {name} has no {n}-grams, so there is nothing to compare; give it some text.")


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


def _sides(text: Tokens | Shards, orders: list[int], members: list[Bools]) -> tuple[Grouping, list[Lengths]]:
    """A group for each side and one for the other documents, and the lengths of each."""
    side_of = np.select(members, list(range(len(members))), len(members)).astype(np.uint32)
    grouping = tested_grouping(text, orders, side_of, np.arange(len(members) + 1) < len(members))
    return grouping, side_lengths(grouping)


def side_lengths(grouping: Grouping) -> list[Lengths]:
    group_of, lengths = owners(grouping.bounds), grouping.owner_lengths
    totals, squares = (np.bincount(group_of, lengths**power, grouping.size).tolist() for power in (1, 2))
    return list(map(Lengths, map(int, totals), squares))


def sum_columns(sums: GroupSums) -> list[Array]:
    return [sums.counts.counts, sums.documents, *sums.moments.T]


def side_table(found: pl.Series, sums: GroupSums, names: Sequence[str] = ("target", "reference")) -> pl.DataFrame:
    """``ngram``, in code-point order; then each side's `sum_columns`, under its name with the `ENDINGS`."""
    places = sums.counts.columns.astype(np.int64) * len(found) + owners(sums.counts.offsets)
    columns: dict[str, Array] = {}
    for ending, values in zip(ENDINGS, sum_columns(sums), strict=True):
        cells = np.zeros((len(names) + 1, len(found)), values.dtype)
        cells.ravel()[places] = values
        columns |= {name + ending: cells[side] for side, name in enumerate(names)}
    return pl.DataFrame({"ngram": found, **columns})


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
