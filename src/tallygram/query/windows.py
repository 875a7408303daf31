"""The tokens around matches. A window passes over gaps, and stops at the sentence's ends."""

from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Bools, Bytes, Ids, Ints, ranges
from tallygram.core.compiling.kernels import bytes_between, count_ones, inline, kernel, prefetch, trailing_zeros
from tallygram.core.errors import LimitError, OptionError, check_at_least
from tallygram.query.forms.text_forms import as_counted
from tallygram.query.matches import Matches
from tallygram.tokens.scanning.scanner import SENTENCE

WIDEST_WINDOW = 1000
Span = int | tuple[int, int]


class Windows(NamedTuple):
    """Consecutive bounds for each match. A token lies in one window only: on the right of the earlier match."""

    left: Ints
    starts: Ints
    ends: Ints
    right: Ints


def check_window(window: int, least: int = 0) -> None:
    check_at_least("window", window, least)
    if window > WIDEST_WINDOW:
        raise LimitError(f"A window of {window:,} tokens is too wide; give at most {WIDEST_WINDOW:,}.")


def sides_of(span: Span) -> tuple[int, int]:
    sides = tuple(span) if isinstance(span, tuple | list) else (span, span)
    if len(sides) != 2 or not all(isinstance(side, int | np.integer) for side in sides):
        raise OptionError(f"{span!r} is not a window; give a number such as 5, or left and right such as (0, 3).")
    for side in sides:
        check_window(side)
    check_at_least("window", max(sides), 1)
    return int(sides[0]), int(sides[1])


def reach(matches: Matches, sides: tuple[int, int]) -> tuple[Ints, Ints]:
    """Where each match's own window starts and ends."""
    starts, ends = matches.starts, matches.ends
    if not matches.are_counted:
        # A match of punctuation may lie between the counted tokens of two sentences.
        # Only the searched text, which has the punctuation, tells which sentence it belongs to.
        sentences = matches.sentences()
        return np.maximum(starts - sides[0], sentences.starts), np.minimum(ends + sides[1], sentences.ends)
    low, high = np.empty((2, len(matches)), np.int64)
    _reach(matches.tokens.breaks, starts, ends, sides[0], sides[1], low, high)
    return low, high


def windows(matches: Matches, sides: tuple[int, int]) -> Windows:
    starts, ends, (left, right) = matches.starts, matches.ends, reach(matches, sides)
    np.minimum(right[:-1], starts[1:], out=right[:-1])
    np.maximum(right, ends, out=right)
    np.maximum(left[1:], right[:-1], out=left[1:])
    return Windows(left, np.maximum(starts, left), np.maximum(ends, left), right)


def is_near(matches: Matches, others: Matches, sides: tuple[int, int]) -> Bools:
    """Which matches have one of the others beside them, reaching into their window."""
    # The two queries may have run on different forms of the text, so their matches are compared by byte offset.
    mine, theirs, bounds = matches.byte_spans(), others.byte_spans(), matches.sentences().byte_spans()
    if not len(others):
        return np.zeros(len(matches), np.bool_)
    before, after = np.searchsorted(theirs[1], mine[0], "right") - 1, np.searchsorted(theirs[0], mine[1])
    is_before = (before >= 0) & (theirs[1][before] > bounds[0]) & (matches.starts - others.ends[before] < sides[0])
    is_after, after = after < len(others), np.minimum(after, len(others) - 1)
    is_after &= (theirs[0][after] < bounds[1]) & (others.starts[after] - matches.ends < sides[1])
    return np.asarray(is_before | is_after)


def with_collocate(nodes: Matches, ids: Ids, wanted: int | None, sides: tuple[int, int], side: str | None) -> Matches:
    """A stretch from the node to the ``wanted`` of these ids, for each time that `collocations` counts it."""
    tokens, (left, starts, ends, right) = nodes.tokens, windows(nodes, sides)
    lows, highs = np.column_stack([left, ends]), np.column_stack([starts, right])
    sizes = ((highs - lows) * [side != "right", side != "left"]).ravel()
    places = ranges(lows.ravel(), sizes)
    found = np.flatnonzero(ids[places] == (-1 if wanted is None else wanted))
    own, places = np.searchsorted(np.cumsum(sizes), found, "right") // 2, places[found]
    firsts, lasts = np.minimum(nodes.starts[own], places), np.maximum(nodes.ends[own], places + 1)
    order = np.argsort(firsts, kind="stable")
    return Matches(tokens, as_counted(tokens), firsts[order], (lasts - firsts)[order])


@inline
def _openings(breaks: Bytes, start: int, size: int) -> np.uint64:
    # A bit for each of up to 63 tokens that opens a sentence.
    found = bytes_between(breaks, start, np.uint8(SENTENCE), np.uint8(SENTENCE))
    return np.uint64(found & (np.uint64(1) << np.uint64(size)) - np.uint64(1))


@kernel
def _reach(breaks: Bytes, starts: Ints, ends: Ints, left: int, right: int, lows: Ints, highs: Ints) -> None:
    for index in range(len(starts)):
        prefetch(breaks, starts[np.uint64(min(index + 24, len(starts) - 1))] + 32)
        low, high = starts[index], ends[index]
        if max(left, right) < 64 and low >= left and high + 64 <= len(breaks):
            # A loop that stops at a sentence end mispredicts its branch, so the usual case counts bits instead.
            # The shifts set every bit below the last sentence start; those are the tokens that the window loses.
            before = _openings(breaks, low - left + 1, left)
            for shift in range(6):
                before |= before >> np.uint64(1 << shift)
            low += count_ones(before) - left
            high += min(trailing_zeros(_openings(breaks, high, right)), right)
        else:
            while low > starts[index] - left and breaks[np.uint64(low)] != SENTENCE:
                low -= 1
            while high < min(ends[index] + right, len(breaks)) and breaks[np.uint64(high)] != SENTENCE:
                high += 1
        lows[index], highs[index] = low, high
