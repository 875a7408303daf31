"""Working on a text's n-grams in code-point order, one sorted block at a time."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from tallygram.core.arrays import Bytes, Ids, Ints
from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.core.progress import tracked
from tallygram.core.running.threads import thread_map
from tallygram.counts.orders import check_order
from tallygram.tokens.positions.sorting import Block, deal, sort_block
from tallygram.tokens.stream import MOST_TOKENS

R = TypeVar("R")


def map_blocks(ids: Ids, breaks: Bytes, frequencies: Ints, n: int, work: Callable[[Block], R]) -> Iterator[R]:
    """Yield ``work(block)`` for the blocks of n-grams that span no gap, in code-point order, using all cores."""
    check_order(n)
    if len(ids) >= MOST_TOKENS:
        raise LimitError(f"{len(ids):,} tokens are too many to count at once; give a smaller {spell('memory')}.")
    bits = (len(frequencies) - 1).bit_length()
    dealt = deal(ids, breaks, frequencies, n)

    def sort_and_work(block: tuple[range, Ids]) -> R:
        return work(sort_block(ids, *block, n, bits))

    return tracked(f"Counting {n}-grams", thread_map(sort_and_work, dealt), len(dealt))
