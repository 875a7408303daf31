"""Which words occur together: within a window, a sentence or a document."""

import numpy as np

from tallygram.core.arrays import Array, Bytes, Floats, Ids, Ints, Keys, offsets_from
from tallygram.core.compiling.kernels import inline, kernel, prefetch, trailing_zeros
from tallygram.counts.ngrams.sorting import map_blocks
from tallygram.counts.rows import RowCounts
from tallygram.tokens.positions.sorting import Block
from tallygram.tokens.scanning.scanner import SENTENCE
from tallygram.tokens.tokens import Tokens

_LOOK_AHEAD = 12
# Far above rounding error, so that no pair is counted with next to no weight.
_NO_ROOM = 1e-6


def window_counts(tokens: Tokens, window: int, presence: Floats, *, sided: bool = False) -> RowCounts:
    """A row and a column for each type. Each pair of tokens in a sentence counts both ways.

    A pair counts ``presence[a] * presence[b] * (1 - between / window)`` if that is positive, where ``between``
    sums the presence, above 0 and at most 1, of the tokens that part them. What was removed takes no place.
    If ``sided``, each type has two columns: first come all those for the left, then those for the right.
    """
    types = len(tokens.vocabulary)
    width, presence = types * (1 + sided), np.tile(presence, 1 + sided)
    reach = int(window / presence.min()) + 1

    def count_block(block: Block) -> tuple[Ints, Array, Array]:
        room = int(np.minimum(np.diff(block.runs) * 2 * reach, width).sum())
        sizes, columns, counts = np.empty(len(block.runs) - 1, np.int64), np.empty(room, np.int32), np.empty(room, "f4")
        marks = np.zeros(width // 64 + 1, np.uint64)
        found = _count_windows(
            tokens.ids, tokens.breaks, *block, float(window), presence, width - types,
            np.zeros(width), marks, np.zeros(width // 4096 + 1, np.uint64), sizes, columns, counts,
        )  # fmt: skip
        return sizes, columns[:found].copy(), counts[:found].copy()

    return _stacked(list(map_blocks(tokens.ids, tokens.breaks, tokens.frequencies, 1, count_block)), width)


def stretch_counts(tokens: Tokens, stretch_of: Array, width: int) -> RowCounts:
    """A row for each type and a column for each stretch of text. ``stretch_of`` each token never descends."""

    def count_block(block: Block) -> tuple[Ints, Array, Array]:
        columns = stretch_of[block.positions]
        is_new = np.append(True, columns[1:] != columns[:-1])
        is_new[block.runs[:-1]] = True
        starts = np.flatnonzero(is_new)
        sizes = np.diff(np.searchsorted(starts, block.runs))
        return sizes, columns[starts].astype(np.int32), np.diff(starts, append=len(columns)).astype(np.float32)

    return _stacked(list(map_blocks(tokens.ids, tokens.breaks, tokens.frequencies, 1, count_block)), width)


def _stacked(blocks: list[tuple[Ints, Array, Array]], width: int) -> RowCounts:
    sizes, columns, counts = map(np.concatenate, zip(*blocks, strict=True))
    return RowCounts(offsets_from(sizes), columns, counts, width)


@inline
def _mark(marks: Keys, coarse_marks: Keys, column: np.uint64) -> None:
    one, six, low = np.uint64(1), np.uint64(6), np.uint64(63)
    marks[column >> six] |= one << (column & low)
    coarse_marks[column >> six >> six] |= one << (column >> six & low)


@kernel
def _count_windows(
    ids: Ids, breaks: Bytes, positions: Ids, runs: Ints, window: float, presence: Floats, right_shift: int,
    sums: Array, marks: Keys, coarse_marks: Keys, sizes: Ints, columns: Array, counts: Array,
) -> int:  # fmt: skip
    # A sparse accumulator: each type's row is summed in a dense array, while a bitmap marks the columns touched and a
    # coarser one marks that bitmap's words. Reading the bits back gives the columns in order, with no sort.
    one, found = np.uint64(1), 0
    for row in range(len(sizes)):
        # A common type's row is so full that looking at every column is quicker than marking.
        is_rare = runs[row + 1] - runs[row] < len(sums) // 2
        for index in range(runs[row], runs[row + 1]):
            ahead = positions[min(index + _LOOK_AHEAD, len(positions) - 1)]
            prefetch(ids, ahead - 4)
            prefetch(ids, ahead + 4)
            prefetch(breaks, ahead)
            for step in (-1, 1):
                at, left, shift = np.int64(positions[index]), window, np.uint64(right_shift * (step > 0))
                while left > _NO_ROOM:
                    border = at + int(step > 0)
                    if border == len(ids) or breaks[np.uint64(border)] == SENTENCE:
                        break
                    at += step
                    column = np.uint64(ids[np.uint64(at)]) + shift
                    sums[column] += left
                    left -= presence[column]
                    if is_rare:
                        _mark(marks, coarse_marks, column)
        if not is_rare:
            for filled in range(len(sums)):
                if sums[filled]:
                    _mark(marks, coarse_marks, np.uint64(filled))
        first, scale = found, presence[ids[positions[runs[row]]]] / window
        for coarse in range(len(coarse_marks)):
            while coarse_marks[coarse]:
                fine = coarse * 64 + trailing_zeros(coarse_marks[coarse])
                coarse_marks[coarse] &= coarse_marks[coarse] - one
                while marks[fine]:
                    marked = fine * 64 + trailing_zeros(marks[fine])
                    marks[fine] &= marks[fine] - one
                    columns[found], counts[found] = marked, sums[marked] * presence[marked] * scale
                    sums[marked] = 0
                    found += 1
        sizes[row] = found - first
    return found
