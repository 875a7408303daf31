"""The counts behind the contingency tables of phrases and of windows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tallygram.core.arrays import Array, Ids, Ints
from tallygram.core.kernels import kernel, prefetch
from tallygram.core.threads import slices, thread_count, thread_map
from tallygram.counts.ngrams.counting import NgramCounts
from tallygram.counts.ngrams.lookup import NgramFinder, Stretch
from tallygram.query.search import Matches
from tallygram.query.windows import windows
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


def count_around(matches: Matches, sides: tuple[int, int]) -> Ints:
    """How often each type stands left of, right of and inside these matches: three rows."""
    tokens = matches.tokens

    def count(part: slice) -> Array:
        counts = np.zeros((3, len(tokens.vocabulary)), np.uint32 if len(tokens) < 1 << 32 else np.int64)
        for first in range(part.start, part.stop, FEW_MATCHES):
            # A window depends on the match on either side.
            size, before = min(FEW_MATCHES, part.stop - first), min(first, 1)
            bounds = windows(matches[first - before : first + size + 1], sides)
            left, starts, ends, right = (bound[before : before + size] for bound in bounds)
            _count_around(tokens.ids, left, starts, ends, right, counts)
        return counts

    parts = slices(len(matches), max(FEW_MATCHES, -(-len(matches) // thread_count())))
    return sum(thread_map(count, parts), np.zeros((3, len(tokens.vocabulary)), np.int64))


@kernel
def _tally(numbers: Ids, counts: Ints) -> None:
    # The last count takes ABSENT.
    last = np.uint32(len(counts) - 1)
    for index in range(len(numbers)):
        counts[min(numbers[index], last)] += 1


@kernel
def _count_around(ids: Ids, left: Ints, starts: Ints, ends: Ints, right: Ints, counts: Array) -> None:
    for index in range(len(starts)):
        ahead = np.uint64(min(index + 12, len(starts) - 1))
        prefetch(ids, left[ahead])
        prefetch(ids, right[ahead])
        for at in range(left[index], starts[index]):
            counts[0, ids[np.uint64(at)]] += 1
        for at in range(ends[index], right[index]):
            counts[1, ids[np.uint64(at)]] += 1
        for at in range(starts[index], ends[index]):
            counts[2, ids[np.uint64(at)]] += 1
