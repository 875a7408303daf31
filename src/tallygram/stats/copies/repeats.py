"""A corpus's longest repeated phrases, from a suffix array of only the stretches that repeat.

Each position of a repeated ``min_words``-gram becomes one symbol, and all other text is left out. The suffixes are
sorted by prefix doubling (Manber and Myers 1993), and ``shared`` is their LCP array (Kasai et al. 2001). A phrase
occurs k times where k - 1 neighbouring LCP values reach its length, so a sliding minimum finds the longest repeats.
"""

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints
from tallygram.core.compiling.kernels import kernel
from tallygram.core.errors import OptionError
from tallygram.core.interning import ABSENT
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.table import Table
from tallygram.metadata.row_labels import places_of
from tallygram.query.concordance import Concordance
from tallygram.query.forms.text_forms import as_counted
from tallygram.query.matches import Matches
from tallygram.stats.copies.shingles import number_repeated
from tallygram.tokens.quotations import quotations
from tallygram.tokens.tokens import Tokens

_CONTEXT = 8


def repeat_table(tokens: Tokens, min_words: int, min_count: int, top: int | None, at: tuple[int, int] | None) -> Table:
    positions, symbols = _repeated_stretches(tokens, min_words, min_count)
    suffixes, places = _suffix_array(symbols)
    shared = np.zeros(len(symbols) + 1, np.int64)
    _measure_prefixes(symbols, suffixes, places, shared)
    longest = _longest_repeats(shared, min_count)[places]
    # Where the repeat from the word before reaches as far, this one is only its tail.
    starts = np.flatnonzero((longest > 0) & (longest >= np.append(0, longest[:-1])))
    lows, highs = _intervals(shared, places[starts], longest[starts])
    found = pl.DataFrame(
        {"low": lows, "count": highs - lows, "words": longest[starts] + min_words - 1, "at": positions[starts]}
    )
    phrases = found.unique(["low", "words"], keep="first").sort("words", "count", "at", descending=[True, True, False])
    if not phrases.height:
        notice(f"No phrase of {min_words} words occurs {min_count} or more times; lower {spell('min_words')}.")
    if at is not None:
        low, count, words = _listed_at(tokens, phrases, *at)
        uses = np.sort(positions[suffixes[low : low + count]])
        matches = Matches(tokens, as_counted(tokens), uses, np.full(count, words))
        return Table(Concordance.of_matches(matches, "repeat", _CONTEXT).parts(top), count)
    shown = phrases[:top]
    owners = tokens.document_of(positions[suffixes])
    spread = [len(np.unique(owners[low : low + count])) for low, count in shown.select("low", "count").rows()]
    written = quotations(tokens, shown["at"].to_numpy(), (shown["at"] + shown["words"]).to_numpy())
    table = shown.select("words", "count", documents=pl.Series(spread, dtype=pl.Int64)).hstack(written)
    return Table.whole(table, phrases.height)


def _listed_at(tokens: Tokens, phrases: pl.DataFrame, row: int, start: int) -> tuple[int, ...]:
    """The phrase's first suffix, its count and its length."""
    own = phrases.filter(places_of(tokens.places, tokens.document_of(phrases["at"].to_numpy())) == row)
    own = own.filter(tokens.locate(own["at"].to_numpy())["start"] == start)
    if own.is_empty():
        raise OptionError(
            f"No phrase is listed at row {row}, start {start}; leave out {spell('at')} to see those that are."
        )
    return own.select("low", "count", "words").row(0)


def _repeated_stretches(tokens: Tokens, n: int, min_count: int) -> tuple[Ints, Ints]:
    """The positions and numbers of the repeated n-grams, with a number of its own after each stretch of them."""
    numbers, counts = number_repeated(tokens.ids, tokens.documents, n, min_count)
    is_kept = numbers != ABSENT
    is_kept[1:] |= is_kept[:-1].copy()
    positions = np.flatnonzero(is_kept)
    symbols = numbers[positions].astype(np.int64)
    ends = np.flatnonzero(symbols == ABSENT)
    symbols[ends] = len(counts) + np.arange(len(ends))
    return positions, symbols


def _suffix_array(symbols: Ints) -> tuple[Ints, Ints]:
    """The suffixes in order, and each one's place, by prefix doubling. The last symbol occurs only once."""
    size = len(symbols)
    suffixes, ranks = np.arange(size), np.zeros(size, np.int64)
    unsettled, keys, reach = np.arange(size), symbols, 1
    while len(unsettled):
        order = np.argsort(keys)
        own, keys = suffixes[unsettled][order], keys[order]
        opens = np.concatenate([[True], keys[1:] != keys[:-1], [True]])
        suffixes[unsettled], ranks[own] = own, np.maximum.accumulate(unsettled * opens[:-1])
        is_tied = ~(opens[:-1] & opens[1:])
        unsettled, own = unsettled[is_tied], own[is_tied]
        keys, reach = ranks[own] * size + ranks[own + reach], 2 * reach
    return suffixes, ranks


def _longest_repeats(shared: Ints, min_count: int) -> Ints:
    """For each suffix in order, the longest start of it that ``min_count`` suffixes have."""
    if len(shared) <= min_count:
        return np.zeros(len(shared) - 1, np.int64)
    windows = pl.Series(np.append(shared[1:], np.zeros(min_count, np.int64))).rolling_min(min_count - 1)
    return windows[min_count - 2 :].rolling_max(min_count, min_samples=1).to_numpy()[: len(shared) - 1]


def _intervals(shared: Ints, places: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """The runs of suffixes that begin like those at ``places``, for ``lengths`` symbols."""
    lows, highs, lower = places.copy(), len(shared) - 2 - places, np.empty(len(shared), np.int64)
    _widen(shared, lengths, lower, lows)
    _widen(shared[::-1].copy(), lengths, lower, highs)
    return lows, len(shared) - 1 - highs


@kernel
def _measure_prefixes(symbols: Ints, suffixes: Ints, places: Ints, shared: Ints) -> None:
    # Kasai's algorithm: how many symbols each suffix shares with the one before it in order.
    length = 0
    for start in range(len(symbols)):
        if places[start] == 0:
            length = 0
            continue
        before = suffixes[places[start] - 1]
        while symbols[start + length] == symbols[before + length]:
            length += 1
        shared[places[start]] = length
        length = max(length - 1, 0)


@kernel
def _widen(shared: Ints, lengths: Ints, lower: Ints, places: Ints) -> None:
    # `lower` gets the nearest earlier place that shares less, so that a long run is crossed in one step.
    for place in range(len(shared)):
        earlier = place - 1
        while earlier > 0 and shared[earlier] >= shared[place]:
            earlier = lower[earlier]
        lower[place] = earlier
    for index in range(len(places)):
        while shared[places[index]] >= lengths[index]:
            places[index] = lower[places[index]]
