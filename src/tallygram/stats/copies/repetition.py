"""Gopher's measures of how much a document repeats itself (Rae et al. 2021, table A1).

A document's n-grams are numbered an order at a time: two are equal if they start with equal shorter ones and end in the
same word. Only those that came twice are looked at again, so in ordinary text the higher orders cost little.
"""

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bytes, Floats, Ids, Ints, run_starts
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.reading.documents import Documents
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.tokenizer import tokenize_batches

_FIRST_REPEATED, _HIGHEST = 5, 10
_SHORTEST_PAGE = 50
_NGRAM_LIMITS = {f"top_{n}gram": (24 - 2 * n) / 100 for n in range(2, _FIRST_REPEATED)} | {
    f"repeated_{n}grams": (20 - n) / 100 for n in range(_FIRST_REPEATED, _HIGHEST + 1)
}
LIMITS = {
    "repeated_lines": 0.3,
    "repeated_line_characters": 0.2,
    "repeated_paragraphs": 0.3,
    "repeated_paragraph_characters": 0.2,
    **_NGRAM_LIMITS,
}
"""A document is repetitive if any measure is above its limit."""
_AS_WRITTEN = TokenSettings(keep_case=True, punctuation=True)


def lines_of(texts: pl.Series) -> pl.DataFrame:
    """``row line bare``: each line with its line end, and without the white space around it."""
    lines = pl.DataFrame({"line": texts.str.split("\n", inclusive=True)}).with_row_index("row")
    return lines.explode("line").drop_nulls().with_columns(bare=pl.col("line").str.strip_chars())


def repetition(documents: Documents) -> pl.DataFrame:
    """A column for each of the `LIMITS`. All are shares of the characters, or else of the lines or paragraphs."""
    characters = np.maximum(documents.texts.lengths(), 1)
    is_blank = pl.col("bare") == ""
    lines = lines_of(documents.texts.to_series()).with_columns(paragraph=is_blank.cum_sum()).filter(~is_blank)
    rows, keys = lines["row"].to_numpy(), lines["bare"].hash().to_numpy()
    lengths, firsts = lines["bare"].str.len_chars().to_numpy(), run_starts(rows, lines["paragraph"].to_numpy())
    # A paragraph's key is the sum of its lines' keys, each multiplied by a hash of its place.
    places = np.arange(len(rows)) - np.repeat(firsts, np.diff(firsts, append=len(rows)))
    sums = (np.add.reduceat(values, firsts) for values in (keys * (pl.Series(places).hash().to_numpy() | 1), lengths))
    pieces = [*_repeated(characters, rows, keys, lengths), *_repeated(characters, rows[firsts], *sums)]
    tokens = tokenize_batches([documents], _AS_WRITTEN)
    sizes = tokens.vocabulary.strings.lengths().astype(np.uint32)[tokens.ids]
    found = np.zeros((len(documents), len(_NGRAM_LIMITS)))
    room = np.empty((3, np.diff(tokens.documents).max(initial=0)), np.uint32)
    table = np.empty((4 * room.shape[1] + 2, 2), np.int64)
    _repeated_ngrams(tokens.ids, sizes, tokens.breaks, tokens.documents, room, table, found)
    # The limits were set for pages of 50 words or more, and a sentence passes them by saying two words twice.
    shares = found.T / characters * np.minimum(np.diff(tokens.documents) / _SHORTEST_PAGE, 1)
    return pl.DataFrame(dict(zip(LIMITS, [*pieces, *shares.clip(0, 1)], strict=True)))


def _repeated(characters: Ints, rows: Array, keys: Array, lengths: Array) -> tuple[Floats, Floats]:
    """For each document, the share of its lines or paragraphs that came before in it, and of its characters."""
    is_later = ~pl.Series(keys + rows).is_first_distinct().to_numpy()
    total, count, length = (
        np.bincount(rows, weights, len(characters)) for weights in (None, is_later, is_later * lengths)
    )
    return count / np.maximum(total, 1), length / characters


@kernel
def _repeated_ngrams(
    all_ids: Ids, all_sizes: Ids, all_breaks: Bytes, documents: Ints, room: Ids, table: Ints, found: Floats
) -> None:
    # An n-gram's number is the place where it first starts. `places` are those whose n-grams are still repeated.
    for row in range(len(found)):
        own = slice(documents[row], documents[row + 1])
        ids, sizes, breaks = all_ids[own], all_sizes[own], all_breaks[own]
        numbers, places, counts, left = room[0], room[1], room[2], len(ids)
        for at in range(left):
            numbers[at], places[at] = ids[at], at
        for n in range(2, _HIGHEST + 1):
            left -= int(left > 0 and places[left - 1] + n > len(ids))
            _number(ids[n - 1 :], places[:left], numbers, counts, table)
            active, left, most, covered_to = places[:left], 0, 1, 0
            for at in active:
                if n < _FIRST_REPEATED and counts[at] > most:
                    most, spaces = counts[at], 0
                    for gap in breaks[at + 1 : at + n]:
                        spaces += int(gap > 0)
                    found[row, n - 2] = most * (sizes[at : at + n].sum() + spaces)
                elif n >= _FIRST_REPEATED and numbers[at] < at and covered_to <= at:
                    found[row, n - 2] += sizes[at : at + n].sum()
                    covered_to = at + n
                places[left] = at
                left += int(counts[numbers[at]] > 1)


@inline
def _number(last_words: Ids, places: Ints, numbers: Ids, counts: Ids, table: Ints) -> None:
    # Turns the numbers at these places into those of the next order, and counts each n-gram at its first place.
    room = 2
    while room < 2 * len(places):
        room *= 2
    keys, firsts = table[:room, 0], table[:room, 1]
    firsts[:] = -1
    for at in places:
        key = np.int64(numbers[at]) << 32 | np.int64(last_words[at])
        slot = np.int64(np.uint64(key ^ key >> 23) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & room - 1
        while firsts[slot] >= 0 and keys[slot] != key:
            slot = slot + 1 & room - 1
        if firsts[slot] < 0:
            keys[slot], firsts[slot] = key, at
        numbers[at], counts[at] = firsts[slot], 0
        counts[firsts[slot]] += 1
