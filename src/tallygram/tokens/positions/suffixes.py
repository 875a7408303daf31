"""Sorting a text's positions by all that follows them in their documents, which makes a suffix array.

The n-gram sorter puts them in order by their first few tokens, and that settles most of an ordinary text. Those that
still tie are sorted by prefix doubling (Larsson and Sadakane 2007): if ranks are known to a depth of h tokens, the
rank at p and the rank at p + h give the order to a depth of 2h. A repeat of any length thus takes few rounds.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tallygram.core.arrays import Bools, Ids, Ints, offsets_from
from tallygram.core.compiling.kernels import kernel, prefetch
from tallygram.core.progress import tracked
from tallygram.core.running.threads import slices, thread_count, thread_each, thread_map
from tallygram.tokens.positions.sorting import BLOCK_TOKENS, Block, deal, sort_block
from tallygram.tokens.stream import frequencies

# The first sort goes as deep as this many bits of ids reach.
_FIRST_BITS = 84
# A token's id, rank and position, and its place and mark while it ties; and what more it takes in a block being sorted.
_BYTES_PER_TOKEN = 21
_BYTES_IN_BLOCK = 48


def sorting_bytes(counts: Ints) -> int:
    """The most memory that sorting takes, for a text whose types have these counts. A common type is one block."""
    return int(_BYTES_PER_TOKEN * counts.sum() + _BYTES_IN_BLOCK * np.sort(counts)[-thread_count() :].sum())


@dataclass(eq=False)
class _Ties:
    """A block of the suffix array, and which of its suffixes are not yet told from a neighbour."""

    first_rank: int
    suffixes: Ids
    places: Ids | None = None
    """Where in the block the tied ones stand; ``None`` before any is ranked."""
    opens: Bools | None = None
    """Which of those begin a group."""

    def take(self, ordered: Block) -> None:
        self.suffixes[slice(None) if self.places is None else self.places] = ordered.positions
        self.opens = np.zeros(len(ordered.positions) + 1, np.bool_)
        self.opens[ordered.runs] = True

    def rank(self, ranks: Ids) -> None:
        """Note the latest order in ``ranks``, and forget the suffixes that it has settled."""
        assert self.opens is not None
        places = np.arange(len(self.suffixes), dtype=np.uint32) if self.places is None else self.places
        tied = _rank(self.suffixes, self.first_rank, places, self.opens, ranks)
        self.places, self.opens = places[:tied].copy(), self.opens[:tied].copy()

    def deepen(self, ranks: Ids, depth: int) -> None:
        """Sort each group by the ranks ``depth`` tokens further on."""
        assert self.places is not None
        assert self.opens is not None
        own, pairs = self.suffixes[self.places], np.empty(2 * len(self.places), np.uint32)
        groups = _pair(own, self.opens, ranks, depth, pairs)
        starts = np.arange(0, len(pairs), 2, dtype=np.uint32)
        ordered = sort_block(pairs, range(groups), starts, 2, len(ranks).bit_length())
        self.take(Block(own[ordered.positions >> 1], ordered.runs))


def suffix_order(ids: Ids, documents: Ints, types: int) -> tuple[Ids, Ids]:
    """The positions of a text in suffix order, and where each type's begin. A document's end comes before any token.

    The text has fewer than `MOST_TOKENS` ids.
    """
    size, bits = len(ids), (2 * types).bit_length()
    depth = max(_FIRST_BITS // max(bits, 1), 2)
    # Each type has two symbols, the lower for the last token of a document. Zero stands for what is past the text.
    symbols = np.zeros(size + depth, np.uint32)
    text = symbols[:size]
    thread_each(lambda part: np.multiply(ids[part] + 1, 2, out=text[part]), slices(size, BLOCK_TOKENS))
    text[documents[documents > 0] - 1] -= 1
    counts = frequencies(text, 2 * types + 1)
    dealt = deal(text, np.zeros(size, np.uint8), counts, 1)
    first_ranks = offsets_from(np.array([len(positions) for _, positions in dealt], np.int64)) + 1
    blocks = [_Ties(int(first), positions) for first, (_, positions) in zip(first_ranks, dealt, strict=False)]

    def sort_first(number: int) -> None:
        blocks[number].take(sort_block(symbols, *dealt[number], depth, bits))

    list(tracked("Sorting positions", thread_map(sort_first, range(len(blocks))), len(blocks)))
    # Ranks take the place of the symbols. No thread writes them while another reads them.
    tied = blocks
    while tied:
        thread_each(partial(_Ties.rank, ranks=symbols), tied)
        tied = [block for block in tied if block.places is not None and len(block.places)]
        thread_each(partial(_Ties.deepen, ranks=symbols, depth=depth), tied)
        depth *= 2
    np.concatenate([text[:0], *(block.suffixes for block in blocks)], out=text)
    return text, offsets_from(counts)[1::2].astype(np.uint32)


@kernel
def _rank(suffixes: Ids, first_rank: int, places: Ids, opens: Bools, ranks: Ids) -> int:
    # A group's rank is the place of its first suffix. Moves the tied ones to the front, and returns their number.
    tied, rank = np.uint64(0), 0
    for index in range(len(places)):
        prefetch(ranks, suffixes[places[min(index + 24, len(places) - 1)]])
        place, is_first = places[index], opens[index]
        rank = max(rank, (first_rank + place) * is_first)
        ranks[suffixes[place]] = rank
        places[tied], opens[tied] = place, is_first
        tied += np.uint64(not (is_first & opens[index + 1]))
    return int(np.int64(tied))


@kernel
def _pair(positions: Ids, opens: Bools, ranks: Ids, depth: int, pairs: Ids) -> int:
    # Suffixes that tie have `depth` tokens each, so none reads further than one past the text. Returns the groups.
    groups = 0
    for index in range(len(positions)):
        prefetch(ranks, positions[min(index + 24, len(positions) - 1)] + depth)
        groups += opens[index]
        pairs[2 * index], pairs[2 * index + 1] = groups - 1, ranks[np.uint64(positions[index] + depth)]
    return groups
