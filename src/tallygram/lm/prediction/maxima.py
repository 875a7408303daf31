"""Taking the nodes of any run of the trie in order of probability, without looking at them all.

This is top-k by range maximum queries. `Maxima` is a tree of block maxima, with the best of every 16 nodes, of every
256, and so on, so the best of any run is found by scanning a few entries at each tier. A heap holds runs under their
best nodes. Popping one yields that node, and pushes back the two runs on either side of it.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from tallygram.core.arrays import Ints, Keys, offsets_from
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.core.running.threads import thread_each
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.storage.recurrence import PackedModel
from tallygram.lm.storage.trie import SIZE, VALUE, code_at

_FAN_BITS = 4
_FAN = 1 << _FAN_BITS
_TIERS = 8
_LOW_HALF = 0xFFFFFFFF


class Maxima(NamedTuple):
    """For each level and tier, the best node of every ``16 ** tier`` in a row, as a `_key`."""

    starts: Ints
    keys: Keys

    @classmethod
    def of(cls, model: NgramModel) -> Maxima:
        sizes = [[size >> _FAN_BITS * tier if tier else 0 for tier in range(_TIERS)] for size in model.trie.sizes]
        bounds = offsets_from(np.ravel(sizes))
        maxima = cls(bounds[:-1].reshape(-1, _TIERS), np.empty(bounds[-1], np.uint64))
        thread_each(lambda level: _fill(model.packed, maxima, level), range(model.order)[::-1])
        return maxima


class Heaps(NamedTuple):
    """For each level, a heap of runs of nodes: the key of a run's best, and its bounds."""

    runs: Keys
    sizes: Ints

    @classmethod
    def of(cls, order: int, room: int) -> Heaps:
        return cls(np.empty((order, room, 2), np.uint64), np.zeros(order, np.int64))


@inline
def _key(model: PackedModel, level: Any, node: Any) -> np.uint64:
    # The value is in the high half, and the node, inverted, in the low. So of equal values the first word is highest.
    value = np.uint64(code_at(model.data, model.layout, level, node, VALUE))
    return value << np.uint64(32) | np.uint64(_LOW_HALF - node)


@inline
def node_of(key: Any) -> int:
    return int(_LOW_HALF - np.int64(key & np.uint64(_LOW_HALF)))


@inline
def _scan(model: PackedModel, maxima: Maxima, level: Any, tier: Any, low: Any, high: Any) -> np.uint64:
    best = np.uint64(0)
    if tier == 0:
        for node in range(low, high):
            best = max(best, _key(model, level, node))
    else:
        for index in range(maxima.starts[level, tier] + low, maxima.starts[level, tier] + high):
            best = max(best, maxima.keys[np.uint64(index)])
    return best


@kernel
def _fill(model: PackedModel, maxima: Maxima, level: int) -> None:
    for tier in range(1, _TIERS):
        for index in range(model.layout[level, SIZE] >> _FAN_BITS * tier):
            low = index * _FAN
            maxima.keys[maxima.starts[level, tier] + index] = _scan(model, maxima, level, tier - 1, low, low + _FAN)


@kernel
def push_run(model: PackedModel, maxima: Maxima, level: int, low: Any, high: Any, heaps: Heaps) -> None:
    # Adds a run of nodes to the level's heap, under the key of its best.
    if low >= high:
        return
    run = np.uint64(low) << np.uint64(32) | np.uint64(high)
    key, tier = np.uint64(0), 0
    while high - low > 2 * _FAN:
        inner_low, inner_high = (low + _FAN - 1) >> _FAN_BITS, high >> _FAN_BITS
        key = max(key, _scan(model, maxima, level, tier, low, inner_low * _FAN))
        key = max(key, _scan(model, maxima, level, tier, inner_high * _FAN, high))
        low, high, tier = inner_low, inner_high, tier + 1
    key = max(key, _scan(model, maxima, level, tier, low, high))
    heap, at = heaps.runs[level], heaps.sizes[level]
    heaps.sizes[level] += 1
    while at and heap[(at - 1) >> 1, 0] < key:
        heap[at, 0], heap[at, 1] = heap[(at - 1) >> 1, 0], heap[(at - 1) >> 1, 1]
        at = (at - 1) >> 1
    heap[at, 0], heap[at, 1] = key, run


@inline
def _drop_first(heap: Keys, size: Any) -> None:
    # Removes the top of a binary heap by sifting its last entry down. `size` already leaves that entry out.
    key, run, at = heap[size, 0], heap[size, 1], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += int(child + 1 < size and heap[child + 1, 0] > heap[child, 0])
        if heap[child, 0] < key:
            break
        heap[at, 0], heap[at, 1], at = heap[child, 0], heap[child, 1], child
    heap[at, 0], heap[at, 1] = key, run


@inline
def pop_node(model: PackedModel, maxima: Maxima, level: Any, heaps: Heaps) -> int:
    """Take the best node out of the level's heap, which may grow by one run."""
    node, run = node_of(heaps.runs[level, 0, 0]), heaps.runs[level, 0, 1]
    heaps.sizes[level] -= 1
    _drop_first(heaps.runs[level], heaps.sizes[level])
    push_run(model, maxima, level, np.int64(run >> np.uint64(32)), node, heaps)
    push_run(model, maxima, level, node + 1, np.int64(run & np.uint64(_LOW_HALF)), heaps)
    return node
