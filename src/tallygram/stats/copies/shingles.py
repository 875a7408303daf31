"""Shingles: the n-grams that copies are found by. They span punctuation and sentence ends, which copying changes."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from tallygram.core.arrays import Ids, Ints
from tallygram.core.interning import ABSENT
from tallygram.counts.ngrams.counting import number_rows
from tallygram.counts.ngrams.sorting import map_blocks
from tallygram.tokens.positions.sorting import Block
from tallygram.tokens.scanning.scanner import SENTENCE
from tallygram.tokens.stream import frequencies

R = TypeVar("R")


def map_shingles(ids: Ids, documents: Ints, n: int, work: Callable[[Block], R]) -> Iterator[R]:
    """`map_blocks` over the n-grams that lie within a document."""
    breaks = np.zeros(len(ids), np.uint8)
    breaks[documents[documents < len(ids)]] = SENTENCE
    return map_blocks(ids, breaks, frequencies(ids, int(ids.max(initial=0)) + 1), n, work)


def number_repeated(ids: Ids, documents: Ints, n: int, least: int = 2) -> tuple[Ids, Ints]:
    """For each position, the number of the n-gram that starts there if that is repeated, or else `ABSENT`.

    Also each number's count. The numbers follow the n-grams' order.
    """

    def repeated(block: Block) -> tuple[Block, Ints, Ints]:
        counts = np.diff(block.runs)
        rows = np.flatnonzero(counts >= least)
        return block, rows, counts[rows]

    numbers, found, first = np.full(len(ids), ABSENT, np.uint32), [np.empty(0, np.int64)], 0
    for block, rows, counts in map_shingles(ids, documents, n, repeated):
        number_rows(block.positions, block.runs, rows, first, numbers)
        found.append(counts)
        first += len(counts)
    return numbers, np.concatenate(found)
