"""The counts behind the contingency tables of phrases and of windows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ids, Ints
from tallygram.core.kernels import bytes_between, kernel, prefetch, trailing_zeros
from tallygram.core.threads import slices, thread_count, thread_map
from tallygram.counts.ngrams.counting import NgramCounts
from tallygram.counts.ngrams.lookup import NgramFinder, Stretch
from tallygram.tokens.scanner import SENTENCE
from tallygram.tokens.tokens import Tokens

SLICE_TOKENS = 1 << 16
FEW_MATCHES = 1 << 14


@dataclass(eq=False)
class Margins:
    """What scoring needs besides the n-grams' own counts. Those of parts of a corpus add up."""

    frequencies: Ints
    """Of each type."""
    matching: dict[int, Ints]
    """For a set of positions, as bits: how many n-grams of the text equal each row in those positions."""


def phrase_margins(tokens: Tokens, phrases: NgramCounts, subsets: Sequence[int]) -> Margins:
    """Count in ``tokens`` these margins of n-grams over the same vocabulary."""

    def count(subset: int) -> Ints:
        places = [place for place in range(phrases.n) if subset >> place & 1]
        finder = NgramFinder(phrases.grams, len(tokens.vocabulary), places=places)
        counts = np.zeros(len(phrases) + 1, np.int64)
        for part in slices(len(tokens) if len(phrases) else 0, SLICE_TOKENS):
            _tally(finder.find(Stretch(tokens.ids, tokens.breaks, part.start, part.stop, phrases.n)), counts)
        return counts[finder.found_as]

    return Margins(tokens.frequencies, dict(zip(subsets, thread_map(count, subsets), strict=True)))


def count_around(tokens: Tokens, starts: Ints, length: int, left: int, right: int) -> Ints:
    """How often each type stands left of, right of and inside these matches: three rows.

    A token counts once, however many windows hold it: on the right of the earlier match, if it can.
    """

    def count(part: slice) -> Array:
        counts = np.zeros((3, len(tokens.vocabulary)), np.uint32 if len(tokens) < 1 << 32 else np.int64)
        _count_around(tokens.ids, tokens.breaks, starts, part.start, part.stop, length, left, right, counts)
        return counts

    parts = slices(len(starts), max(FEW_MATCHES, -(-len(starts) // thread_count())))
    return sum(thread_map(count, parts), np.zeros((3, len(tokens.vocabulary)), np.int64))


@kernel
def _tally(numbers: Ids, counts: Ints) -> None:
    # The last count takes ABSENT.
    last = np.uint32(len(counts) - 1)
    for index in range(len(numbers)):
        counts[min(numbers[index], last)] += 1


@kernel
def _count_around(
    ids: Ids, breaks: Bytes, starts: Ints, first: int, last: int, length: int, left: int, right: int, counts: Array
) -> None:
    # Starting one match early finds how far the part before this one has counted.
    counted = 0
    for index in range(max(first - 1, 0), last):
        ahead = starts[np.uint64(min(index + 12, last - 1))]
        prefetch(ids, ahead - left)
        prefetch(ids, ahead + right)
        prefetch(breaks, ahead)
        start = starts[index]
        end = start + length
        stop = max(min(end + right, starts[index + 1] if index + 1 < len(starts) else len(ids)), end)
        if end + 64 <= len(ids) and right <= 64:
            stop = min(stop, end + trailing_zeros(bytes_between(breaks, end, np.uint8(SENTENCE), np.uint8(SENTENCE))))
        else:
            limit, stop = stop, end
            while stop < limit and breaks[stop] != SENTENCE:
                stop += 1
        if index >= first:
            at, limit = start, max(start - left, counted)
            while at > limit and breaks[np.uint64(at)] != SENTENCE:
                at -= 1
                counts[0, ids[np.uint64(at)]] += 1
            for at in range(end, stop):
                counts[1, ids[np.uint64(at)]] += 1
            for at in range(max(start, counted), end):
                counts[2, ids[np.uint64(at)]] += 1
        counted = stop
