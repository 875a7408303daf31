"""Finding where given n-grams occur in a stream of ids, exactly and for any order.

An n-gram's ids are packed into a 64-bit key, which is looked up in a hash table with linear probing. One that is too
long for a key takes several rounds, each with its own table, and each later key starts with the last round's result.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ids, Keys, returnable
from tallygram.core.compiling.kernels import inline, kernel, load_u64, prefetch, store_u64
from tallygram.core.interning import ABSENT
from tallygram.tokens.scanning.scanner import GAP

_LOOK_AHEAD = 16
_MANY_ROWS = 1 << 21


class Stretch:
    """The positions from ``start`` to ``stop`` of a stream, as starts of n-grams of up to ``longest`` tokens."""

    def __init__(self, ids: Ids, breaks: Bytes, start: int, stop: int, longest: int) -> None:
        self.size = stop - start
        self.ids = ids[start : stop + longest - 1]
        self.reach = np.empty(len(self.ids), np.uint16)
        """The highest order, up to ``longest``, of the n-grams that start at each position."""
        _measure_reach(breaks[start : stop + longest - 1], longest, self.reach)


class NgramFinder:
    """Looks up the rows of ``grams``. No id is above ``types``."""

    def __init__(self, grams: Ids, types: int, numbers: Ids | None = None, places: Sequence[int] | None = None) -> None:
        """Row ``i`` is found as ``numbers[i]``, or ``i``. Only the tokens at ``places`` must match, or all."""
        self._order, self._bits = int(grams.shape[1]), max(types.bit_length(), 1)
        rows = np.arange(len(grams), dtype=np.uint32)
        numbers = rows if numbers is None else numbers
        left = list(range(self._order) if places is None else places)
        self._rounds: list[tuple[list[int], Ids]] = []
        self._is_direct = len(left) == 1
        if self._is_direct:
            table = np.full(types + 1, ABSENT, np.uint32)
            table[grams[:, left[0]]] = numbers
            self._rounds.append((left, table))
            self.found_as: Ids = table[grams[:, left[0]]]
            """For each row, its number, or that of another row which is the same at ``places``."""
            return
        self.found_as = np.zeros(len(grams), np.uint32)
        while left:
            fitting = (32 if self._rounds else 64) // self._bits
            now, left = left[:fitting], left[fitting:]
            keys = self.found_as.astype(np.uint64)
            for place in now:
                _append(keys, np.ascontiguousarray(grams[:, place]), self._bits)
            # A slot is a key and its number plus one. Small tables can afford to be emptier.
            spare = len(grams) if len(grams) < _MANY_ROWS else len(grams) // 2
            slots = returnable(3 * (len(grams) + spare + 1), np.uint32)
            _insert(slots, keys, rows if left else numbers, self.found_as)
            self._rounds.append((now, slots))

    def find(self, stretch: Stretch, out: Ids | None = None, column: int = 0) -> Ids:
        """The number of the n-gram that starts at each position, or `ABSENT`, in a column of ``out``."""
        out = np.empty((stretch.size, 1), np.uint32) if out is None else out
        whole = max(min(stretch.size, len(stretch.ids) - self._order + 1), 0)
        out[whole:, column] = ABSENT
        if self._is_direct:
            (place,), table = self._rounds[0]
            _translate(table, stretch.ids[place : place + whole], stretch.reach, self._order, out, column)
            return out[:, column]
        keys = np.zeros(whole, np.uint64)
        for done, (places, slots) in enumerate(self._rounds):
            if done:
                keys[:] = out[:whole, column]
            for place in places:
                _append(keys, stretch.ids[place : place + whole], self._bits)
            _look_up(slots, keys, stretch.reach, self._order, out, column)
        return out[:, column]


@kernel
def _measure_reach(breaks: Bytes, longest: int, reach: Array) -> None:
    run = 0
    for back in range(len(breaks)):
        at = np.uint64(len(breaks) - 1 - back)
        run += 1
        reach[at] = min(run, longest)
        run &= -int(breaks[at] < GAP)


@kernel
def _append(keys: Keys, ids: Ids, bits: int) -> None:
    for index in range(len(keys)):
        keys[index] = keys[index] << np.uint64(bits) | np.uint64(ids[index])


@kernel
def _translate(table: Ids, ids: Ids, reach: Array, order: int, out: Ids, column: int) -> None:
    for index in range(len(ids)):
        out[index, np.uint64(column)] = table[ids[index]] | np.uint32(-int(reach[index] < order))


@inline
def _home(slots: Ids, key: Any) -> Any:
    mixed = key * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return np.int64((mixed >> np.uint64(32)) * np.uint64(len(slots) // 3) >> np.uint64(32)) * 3


@inline
def _slot(slots: Ids, key: Any) -> Any:
    # The slot that holds the key, or the empty one where it belongs.
    slot = _home(slots, key)
    while load_u64(slots, slot) != key and slots[np.uint64(slot + 2)]:
        slot = slot + 3 if slot + 3 < len(slots) else 0
    return slot


@kernel
def _insert(slots: Ids, keys: Keys, numbers: Ids, found_as: Ids) -> None:
    for index in range(len(keys)):
        prefetch(slots, _home(slots, keys[min(index + _LOOK_AHEAD, len(keys) - 1)]))
        slot = _slot(slots, keys[index])
        if not slots[slot + 2]:
            store_u64(slots, slot, keys[index])
            slots[slot + 2] = numbers[index] + 1
        found_as[index] = slots[slot + 2] - 1


@kernel
def _look_up(slots: Ids, keys: Keys, reach: Array, order: int, out: Ids, column: int) -> None:
    # An empty slot holds zero, and one less than that is ABSENT.
    for index in range(len(keys)):
        prefetch(slots, _home(slots, keys[np.uint64(min(index + _LOOK_AHEAD, len(keys) - 1))]) + 1)
        number = slots[np.uint64(_slot(slots, keys[index]) + 2)] if reach[index] >= order else np.uint32(0)
        out[index, np.uint64(column)] = np.uint32(number - 1)
