"""Finding the passages that texts share, by seeding, chaining and extending, as in sequence alignment.

1. A *seed* is an n-gram that occurs more than once and is not boilerplate. Each two of its occurrences are a pair:
   ``a`` the earlier position, ``b`` the later.
2. The pairs are swept in order of ``b``. Each joins the open *chain* that ends within ``gap`` words on both sides and
   is nearest to its diagonal, or opens a new one. The words between count by their longest common subsequence.
3. A chain that the sweep has left behind is extended at both ends, over matches too short to be seeds. It is a passage
   if it then has ``min_words`` matching words and lies inside no other.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Ids, Ints, Keys, offsets_from, row_chunks
from tallygram.core.compiling.kernels import first_above, inline, kernel, prefetch
from tallygram.core.errors import LimitError
from tallygram.core.interning import ABSENT
from tallygram.core.options import spell
from tallygram.core.progress import tracked
from tallygram.core.running.threads import thread_map
from tallygram.stats.copies.shingles import map_shingles
from tallygram.tokens.positions.sorting import Block

TASK_TOKENS = 1 << 16
# Seeds are chained a few documents at a time, since each is tried on every open chain.
CHAINED_AT_ONCE = 1 << 13
MOST_SEED_PAIRS = 1 << 28
# A chain of fewer words is chance, and not worth extending.
_PROMISING = 8
# How many words may differ between two agreeing ones at a passage's ends.
_END_GAP = 4
# The columns of a passage. An open chain has two more: where each side must end, or -1 until that is needed.
A_START, A_END, B_START, B_END, MATCHED, _A_LIMIT, _B_LIMIT = range(7)


class Alignment(NamedTuple):
    """What counts as a shared passage, and which documents are compared."""

    n: int
    gap: int
    min_words: int
    most_documents: int
    """An n-gram that more hold is boilerplate, as is one with more than ``most_count`` occurrences."""
    most_count: int
    keeps_common: bool
    """Whether boilerplate is compared across the ``border`` all the same, as far as `_across` allows."""
    within: bool
    """Whether a document is compared with itself."""
    border: int
    """If not 0, only the documents before this one are compared, and only with the others."""


def shared_passages(ids: Ids, documents: Ints, alignment: Alignment) -> tuple[Ints, int]:
    """A row of token positions and matching words for each passage, and how many n-grams were set aside."""
    seeds, seed_at, set_aside = _seeds(ids, documents, alignment)

    def search(rows: slice) -> Ints:
        own = documents[rows.start : rows.stop + 1]
        after = documents[alignment.border] if alignment.border else -1
        sizes = np.zeros(len(own) - 1, np.int64)
        _pair_up(seeds, seed_at, own, after, alignment.within, sizes, np.empty(0, np.uint64))
        if sizes.max() > MOST_SEED_PAIRS:
            raise LimitError(
                f"A document has too many matches to align; cut it up with {spell('docs', 'paragraph')}, "
                f"or set common wording aside with {spell('max_documents')}."
            )
        found = []
        for part in row_chunks(offsets_from(sizes), CHAINED_AT_ONCE):
            pairs = np.empty(size := sizes[part].sum(), np.uint64)
            _pair_up(seeds, seed_at, own[part.start : part.stop + 1], after, alignment.within, sizes[part], pairs)
            pairs.sort()
            # Pages that are never written cost nothing.
            chains, passages = np.empty((size, 7), np.int64), np.empty((size, 5), np.int64)
            count = _chain(ids, documents, pairs, alignment, chains, np.empty(alignment.gap + 1, np.int64), passages)
            found.append(passages[:count].copy())
        return _outermost(np.concatenate(found), documents)

    tasks = row_chunks(documents[: alignment.border + 1] if alignment.border else documents, TASK_TOKENS)
    found = tracked("Aligning passages", thread_map(search, tasks), len(tasks))
    return np.concatenate([np.empty((0, 5), np.int64), *found]), set_aside


def _seeds(ids: Ids, documents: Ints, alignment: Alignment) -> tuple[Ids, Ids, int]:
    """The positions of each repeated n-gram, ascending and then `ABSENT`; and each position's place among those."""

    def choose(block: Block) -> tuple[Ids, int]:
        kept = np.empty(len(block.positions) * 3 // 2 + 1, np.uint32)
        size, set_aside = _choose(block.positions, block.runs, documents, alignment, kept)
        return kept[:size].copy(), set_aside

    chosen = list(map_shingles(ids, documents, alignment.n, choose))
    seeds = np.concatenate([np.array([ABSENT, ABSENT], np.uint32), *(kept for kept, _ in chosen)])
    seed_at = np.zeros(len(ids), np.uint32)
    _place(seeds, documents[alignment.border], seed_at)
    return seeds, seed_at, sum(set_aside for _, set_aside in chosen)


def _outermost(found: Ints, documents: Ints) -> Ints:
    """Drop passages that lie inside another on both sides, as when a refrain matches its own repeats there."""
    b_documents = np.searchsorted(documents, found[:, B_START], "right")
    found = found[np.lexsort((-found[:, A_END], found[:, A_START], b_documents))]
    return found[: _drop_nested(found)]


@inline
def _document_of(documents: Ints, position: int) -> int:
    return first_above(documents, 1, len(documents) - 1, position) - 1


@inline
def _across(places: Ids, documents: Ints, alignment: Alignment, kept: Ids, size: int) -> tuple[int, int]:
    # Adds one n-gram's places to `kept`, and returns its new size and how many were left out. Each document before
    # the border keeps its first `most_count`. Those after it are cut down only if the n-gram is common before it.
    near = first_above(places, 0, len(places), documents[alignment.border] - 1)
    if not 0 < near < len(places):
        return size, 0
    start, end, repeats = size, 0, 0
    for at in range(near):
        if places[at] >= end:
            end, repeats = documents[_document_of(documents, places[at]) + 1], 0
        repeats += 1
        if repeats <= alignment.most_count:
            kept[size] = places[at]
            size += 1
    for at in range(
        near, min(near + alignment.most_documents, len(places)) if near > alignment.most_count else len(places)
    ):
        kept[size] = places[at]
        size += 1
    kept[size] = ABSENT
    return size + 1, len(places) - (size - start)


@kernel
def _choose(positions: Ids, runs: Ints, documents: Ints, alignment: Alignment, kept: Ids) -> tuple[int, int]:
    size = set_aside = 0
    for run in range(len(runs) - 1):
        first, last = runs[run], runs[run + 1]
        if last - first < 2:
            continue
        if alignment.keeps_common:
            size, left_out = _across(positions[first:last], documents, alignment, kept, size)
            set_aside += left_out
            continue
        holders = end = 0
        if alignment.most_documents < last - first <= alignment.most_count:
            for at in range(first, last):
                if positions[at] >= end:
                    holders, end = holders + 1, documents[_document_of(documents, positions[at]) + 1]
        if holders > alignment.most_documents or last - first > alignment.most_count:
            set_aside += last - first
            continue
        for at in range(first, last):
            kept[size + at - first] = positions[at]
        size += last - first + 1
        kept[size - 1] = ABSENT
    return size, set_aside


@kernel
def _place(seeds: Ids, after: int, seed_at: Ids) -> None:
    # Positions before `after` are never paired with each other, so all point at the last of them.
    last = 0
    for index in range(len(seeds) - 2, -1, -1):
        if seeds[index + 1] >= after:
            last = index
        if seeds[index] != ABSENT:
            seed_at[seeds[index]] = last


@kernel
def _pair_up(seeds: Ids, seed_at: Ids, documents: Ints, after: int, within: bool, sizes: Ints, pairs: Keys) -> None:
    # With no room in `pairs` this only counts each document's, into `sizes`.
    # A pair is a later position, then the earlier one in these documents.
    size = 0
    for document in range(len(documents) - 1):
        end, before = documents[document + 1], size
        least = after if after >= 0 else 0 if within else end
        for at in range(documents[document], end):
            prefetch(seeds, seed_at[min(at + 32, end - 1)])
            entry = seed_at[at] + 1
            while seeds[entry] != ABSENT:
                if seeds[entry] >= least:
                    if len(pairs):
                        pairs[size] = np.uint64(seeds[entry]) << np.uint64(32) | np.uint64(at)
                    size += 1
                entry += 1
        sizes[document] = size - before


@inline
def _common_words(ids: Ids, a: int, a_end: int, b: int, b_end: int, row: Ints) -> int:
    # The length of the longest common subsequence of the two sides of a gap.
    for column in range(b_end - b + 1):
        row[column] = 0
    for at in range(a, a_end):
        diagonal = 0
        for column in range(1, b_end - b + 1):
            best = diagonal + 1 if ids[at] == ids[b + column - 1] else max(row[column], row[column - 1])
            diagonal, row[column] = row[column], best
    return int(row[b_end - b])


@inline
def _extension(ids: Ids, a: int, b: int, a_room: int, b_room: int, step: int, n: int) -> tuple[int, int, int]:
    # How far each side goes on from `a` and `b` in runs too short to be seeds, and how many words those have.
    a_done = b_done = matched = skip = 0
    while skip < (_END_GAP + 1) ** 2:
        i, j, run = a_done + skip // (_END_GAP + 1), b_done + skip % (_END_GAP + 1), 0
        while (
            run < n and i + run < a_room and j + run < b_room and ids[a + (i + run) * step] == ids[b + (j + run) * step]
        ):
            run += 1
        if run == n:  # A whole n-gram that was no seed is boilerplate.
            break
        skip += 1
        if run >= 2:
            a_done, b_done, matched, skip = i + run, j + run, matched + run, 0
    return a_done, b_done, matched


@inline
def _finish(ids: Ids, documents: Ints, chain: Array, alignment: Alignment, passage: Array) -> bool:
    a, a_end, b, b_end, matched = chain[A_START], chain[A_END], chain[B_START], chain[B_END], chain[MATCHED]
    if matched < min(_PROMISING, alignment.min_words // 2):
        return False
    a_document, b_document = _document_of(documents, a), _document_of(documents, b)
    a_limit = min(documents[a_document + 1], b)
    more_a, more_b, more = _extension(
        ids, a_end, b_end, a_limit - a_end, documents[b_document + 1] - b_end, 1, alignment.n
    )
    a_end, b_end, matched = a_end + more_a, b_end + more_b, matched + more
    b_room = b - max(documents[b_document], a_end)
    more_a, more_b, more = _extension(ids, a - 1, b - 1, a - documents[a_document], b_room, -1, alignment.n)
    passage[0], passage[1], passage[2], passage[3], passage[4] = a - more_a, a_end, b - more_b, b_end, matched + more
    return bool(matched + more >= alignment.min_words)


@kernel
def _chain(ids: Ids, documents: Ints, pairs: Keys, alignment: Alignment, chains: Ints, row: Ints, found: Ints) -> int:
    # Steps 2 and 3. One extra pair, past the end, closes the chains that are still open. Returns the passages found.
    n, opened, count = alignment.n, 0, 0
    for index in range(len(pairs) + 1):
        is_last = index == len(pairs)
        b = len(ids) + alignment.gap + 1 if is_last else int(np.int64(pairs[index] >> np.uint64(32)))
        a = 0 if is_last else int(np.int64(pairs[index] & np.uint64(0xFFFFFFFF)))
        best, lowest, place = -1, 1 << 62, 0
        while place < opened:
            chain = chains[place]
            a_gap, b_gap = a - chain[A_END], b - chain[B_END]
            if b_gap > alignment.gap:
                count += _finish(ids, documents, chain, alignment, found[min(count, len(found) - 1)])
                opened -= 1
                for column in range(7):
                    chain[column] = chains[opened, column]
                continue
            if -n < a_gap <= alignment.gap and -n < b_gap:
                if chain[_A_LIMIT] < 0:
                    chain[_A_LIMIT] = min(documents[_document_of(documents, chain[A_START]) + 1], chain[B_START])
                    chain[_B_LIMIT] = documents[_document_of(documents, chain[B_START]) + 1]
                # The nearest chain wins, and of those the longest.
                cost = (abs(a_gap - b_gap) * 4 + max(a_gap, b_gap) + n << 32) - chain[MATCHED]
                if a + n <= chain[_A_LIMIT] and b < chain[_B_LIMIT] and cost < lowest:
                    best, lowest = place, cost
            place += 1
        if best >= 0:
            chain = chains[best]
            nearer = min(a - chain[A_END], b - chain[B_END])
            between = _common_words(ids, chain[A_END], a, chain[B_END], b, row) if nearer > 0 else nearer
            chain[A_END], chain[B_END], chain[MATCHED] = a + n, b + n, chain[MATCHED] + n + between
        elif not is_last and a + n <= b:
            chain = chains[opened]
            chain[A_START], chain[A_END], chain[B_START], chain[B_END] = a, a + n, b, b + n
            chain[MATCHED], chain[_A_LIMIT] = n, -1
            opened += 1
    return count


@kernel
def _drop_nested(found: Ints) -> int:
    # Moves the passages that are kept to the front, and returns their number. `outer` reaches furthest on side a.
    size = outer = 0
    for index in range(len(found)):
        passage, around = found[index], found[outer]
        is_inside = size > 0 and around[A_START] <= passage[A_START] and passage[A_END] <= around[A_END]
        if is_inside and around[B_START] <= passage[B_START] and passage[B_END] <= around[B_END]:
            continue
        if not is_inside:
            outer = size
        for column in range(5):
            found[size, column] = passage[column]
        size += 1
    return size
