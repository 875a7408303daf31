"""Counting all orders at once, as a trie in which an n-gram's children are its continuations.

The occurrences come sorted, as in a suffix array cut off at the highest order. With the length of the prefix that each
shares with the one before, an n-gram of any order is a run of them, so one pass gives a whole level. The same pass
counts each n-gram's distinct predecessors, which Kneser-Ney smoothing needs: an occurrence adds one if the last
occurrence that had the same token before it lies outside the run.
"""

from dataclasses import dataclass

import numpy as np

from tallygram.core.arrays import Array, Ids
from tallygram.core.compiling.kernels import kernel, prefetch


@dataclass(eq=False)
class Level:
    """The n-grams of one order, sorted."""

    words: Ids
    """The last token of each."""
    counts: Array
    predecessors: Array
    """How many different tokens come before each. For one that opens a sentence, its count."""
    degrees: Ids
    """How many continuations each has in the next level; empty in the last level."""


def grow_branch(ids: Ids, positions: Ids, order: int, types: int, start: int, end: int) -> list[Level]:
    """The levels of the n-grams that begin at ``positions``, which are those of a sorted `Block`.

    Sentences run from the id ``start`` to the id ``end``, and ``order`` ids can be read at every position.
    """
    size = len(positions)
    columns = np.empty((order, size), np.uint32)
    shared, lengths = np.empty(size, np.uint8), np.empty(size, np.uint8)
    before, earlier = np.empty(size, np.uint32), np.empty(size, np.int32)
    _compare(ids, positions, end, columns, shared, lengths, before)
    _link(before, columns[0], start, np.empty(types, np.uint32), earlier)
    words, counts, predecessors, degrees = np.empty((4, size + 1), np.uint32)
    levels: list[Level] = []
    for depth in range(order):
        found = _tally(depth, columns[depth], shared, lengths, earlier, words, counts, predecessors, degrees)
        if levels:
            levels[-1].degrees = degrees[: len(levels[-1].words)].copy()
        levels.append(Level(words[:found].copy(), counts[:found].copy(), predecessors[:found].copy(), words[:0].copy()))
    return levels


@kernel
def _compare(ids: Ids, positions: Ids, end: int, columns: Ids, shared: Array, lengths: Array, before: Ids) -> None:
    # For each occurrence: its tokens, how many it shares with the one above, and how many lie in its sentence.
    one = np.uint64(1)
    last = np.uint64(positions[0])
    for index in range(len(positions)):
        ahead = np.int64(positions[min(index + 16, len(positions) - 1)])
        prefetch(ids, ahead - 1)
        prefetch(ids, ahead + len(columns) - 1)
        at = np.uint64(positions[index])
        before[index] = ids[max(at, one) - one]
        same, inside, common, length = int(index > 0), 1, 0, 0
        for depth in range(len(columns)):
            word = ids[at + np.uint64(depth)]
            columns[depth, index] = word
            same &= int(word == ids[last + np.uint64(depth)])
            common += same
            length += inside
            inside &= int(word != end)
        shared[index], lengths[index], last = common, length, at


@kernel
def _link(before: Ids, firsts: Ids, start: int, latest: Ids, earlier: Array) -> None:
    # Finds the last earlier occurrence with the same token before it. `latest` starts as garbage,
    # which spares clearing it: an entry counts only if the occurrence it names bears it out.
    for index in range(len(before)):
        word = before[index]
        other = min(int(np.int64(latest[word])), index)
        valid = int(other < index) & int(before[np.uint64(other)] == word) & int(firsts[index] != start)
        earlier[index] = (other + 1) * valid - 1
        latest[word] = index


@kernel
def _tally(
    depth: int, column: Ids, shared: Array, lengths: Array, earlier: Array,
    words: Ids, counts: Ids, predecessors: Ids, degrees: Ids,
) -> int:  # fmt: skip
    # Every occurrence rewrites its n-gram's row, so there is no branch to mispredict. One that
    # is too short for this level writes to the next free row. `degrees` are those of the level above.
    found, parents, opened, kinds, degree = 0, 0, 0, 0, 0
    for index in range(len(column)):
        inside, parent_inside = int(lengths[index] > depth), int(lengths[index] >= depth)
        new, new_parent = int(shared[index] <= depth), int(shared[index] < depth)
        found += new & inside
        parents += new_parent & parent_inside
        opened = max(opened, index * new)
        kinds = kinds * (1 - new) + int(earlier[index] < opened)
        degree = degree * (1 - new_parent) + (new & inside)
        row = np.uint64(found - inside)
        words[row], counts[row], predecessors[row] = column[index], index - opened + 1, kinds
        degrees[np.uint64(max(parents - parent_inside, 0))] = degree
    return found
