"""The counts behind the contingency tables of phrases and of windows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tallygram.core.arrays import Array, Ids, Ints
from tallygram.core.compiling.kernels import inline, kernel, prefetch
from tallygram.core.running.threads import slices, thread_count, thread_map
from tallygram.counts.ngrams.counting import NgramCounts
from tallygram.counts.ngrams.lookup import NgramFinder, Stretch
from tallygram.query.matches import Matches
from tallygram.query.windows import windows
from tallygram.tokens.tokens import Tokens

SLICE_TOKENS = 1 << 16
# The columns of `count_around`: a word's three counts, the documents that hold it, and the first and last of those.
LEFT, RIGHT, INSIDE, HOLDERS, _FIRST, _LAST, AROUND_COLUMNS = range(7)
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


def count_around(matches: Matches, ids: Ids, types: int, sides: tuple[int, int], first_document: int = 0) -> Ints:
    """A row for each type: how often it stands left of, right of and inside these matches, and in which documents."""
    tokens = matches.tokens

    def count(part: slice) -> Array:
        counts = np.zeros((types, AROUND_COLUMNS), np.uint32 if len(tokens) < 1 << 32 else np.int64)
        for first in range(part.start, part.stop, FEW_MATCHES):
            # A window depends on the match on either side.
            size, before = min(FEW_MATCHES, part.stop - first), min(first, 1)
            bounds = windows(matches[first - before : first + size + 1], sides)
            left, starts, ends, right = (bound[before : before + size] for bound in bounds)
            document = int(np.searchsorted(tokens.documents[:-1], left[0], "right"))
            _count_around(ids, tokens.documents, document, first_document, left, starts, ends, right, counts)
        return counts

    parts = slices(len(matches), max(FEW_MATCHES, -(-len(matches) // thread_count())))
    sums = np.zeros((types, AROUND_COLUMNS), np.int64)
    for later in thread_map(count, parts):
        add_around(sums, later)
    return sums


@kernel
def add_around(sums: Ints, later: Array) -> None:
    """Add in what `count_around` found in the text that follows. A document that both have counts once."""
    for word in range(len(sums)):
        for column in range(_FIRST):
            sums[word, column] += later[word, column]
        if later[word, _FIRST]:
            sums[word, HOLDERS] -= sums[word, _LAST] == later[word, _FIRST]
            sums[word, _LAST] = later[word, _LAST]
            if not sums[word, _FIRST]:
                sums[word, _FIRST] = later[word, _FIRST]


@kernel
def _tally(numbers: Ids, counts: Ints) -> None:
    # The last count takes ABSENT.
    last = np.uint32(len(counts) - 1)
    for index in range(len(numbers)):
        counts[min(numbers[index], last)] += 1


@inline
def _note(counts: Array, word: int, side: int, document: int) -> None:
    counts[word, side] += 1
    if counts[word, _LAST] != document:
        counts[word, HOLDERS] += 1
        counts[word, _FIRST] = counts[word, _FIRST] or document
        counts[word, _LAST] = document


@kernel
def _count_around(
    ids: Ids,
    documents: Ints,
    document: int,
    earlier: int,
    left: Ints,
    starts: Ints,
    ends: Ints,
    right: Ints,
    counts: Array,
) -> None:
    # Documents are numbered from 1 here, so that 0 is none; `earlier` came before this text.
    for index in range(len(starts)):
        ahead = np.uint64(min(index + 12, len(starts) - 1))
        prefetch(ids, left[ahead])
        prefetch(ids, right[ahead])
        # A match of punctuation alone can stand after the last token.
        while document < len(documents) - 1 and documents[document] <= left[index]:
            document += 1
        for at in range(left[index], starts[index]):
            _note(counts, ids[np.uint64(at)], LEFT, earlier + document)
        for at in range(ends[index], right[index]):
            _note(counts, ids[np.uint64(at)], RIGHT, earlier + document)
        for at in range(starts[index], ends[index]):
            counts[ids[np.uint64(at)], INSIDE] += 1
