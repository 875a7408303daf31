"""Numbering distinct byte strings, exactly, in a hash table with open addressing and linear probing.

A slot is three 64-bit words: two of key, then a tag with the string's length and its id plus one, so that an empty
slot's tag is zero. A string of up to 16 bytes is its own key, and is found without reading any other memory. A longer
one's key is its first eight bytes and a hash of the rest, so a match is confirmed against the stored bytes.
"""

from typing import Any

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ids, Ints, Keys, returnable
from tallygram.core.compiling.kernels import inline, kernel, load_u64, prefetch
from tallygram.core.errors import LimitError
from tallygram.core.strings import Strings

ABSENT = np.uint32(0xFFFFFFFF)
_INLINE_BYTES = 16
_LOOK_AHEAD = 12
# For each length, which bytes of two machine words belong to the string. A table costs no branch.
_MASKS = (np.tri(_INLINE_BYTES + 1, _INLINE_BYTES, -1, np.uint8) * 255).view(np.uint64)


class Interner:
    """Gives each distinct string the next number. Adding is for one thread; finding is for any."""

    def __init__(self, expected: int = 0) -> None:
        self._reset(1 << max(2 * expected, 1024).bit_length(), max(8 * expected, 8192))

    def _reset(self, slots: int, room: int) -> None:
        # Half the slots stay empty. Malloc reuses a small table's memory, which is quicker than mapping it afresh.
        zeros = np.zeros if slots <= 1 << 17 else returnable
        self._slots = zeros(3 * slots, np.uint64)
        self._offsets = zeros(slots // 2 + 1, np.int64)
        self._data = zeros(room, np.uint8)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    @property
    def strings(self) -> Strings:
        """The distinct strings so far, by number."""
        offsets = self._offsets[: self._size + 1]
        return Strings(self._data[: offsets[-1]], offsets)

    @property
    def arrays(self) -> tuple[Keys, Bytes, Ints]:
        """The ``slots``, ``data`` and ``offsets`` of `intern_spans`, until more is added."""
        return self._slots, self._data, self._offsets

    def add_spans(self, text: Bytes, starts: Ids, ends: Ids, ids: Ids | None = None) -> Ids:
        """Number each ``text[start:end]``, into ``ids``. The caller has checked the positions."""
        ids = np.empty(len(starts), np.uint32) if ids is None else ids
        done = 0
        while True:
            advanced, self._size = intern_spans(
                text, starts[done:], ends[done:], *self.arrays, self._size, True, ids[done:]
            )
            done += advanced
            if done == len(ids):
                return ids
            self._grow(int(ends[done] - starts[done]))

    def add(self, strings: Strings) -> Ids:
        return self.add_spans(strings.data, *_spans(strings))

    def find(self, strings: Strings) -> Ids:
        """The number of each string, or `ABSENT`."""
        return self.find_spans(strings.data, *_spans(strings))

    def find_spans(self, text: Bytes, starts: Ids, ends: Ids) -> Ids:
        """`find` for each ``text[start:end]``. The caller has checked the positions."""
        ids = np.empty(len(starts), np.uint32)
        intern_spans(text, starts, ends, *self.arrays, self._size, False, ids)
        return ids

    def _grow(self, needed: int) -> None:
        known = self.strings
        if self._size == len(self._offsets) - 1:
            self._reset(len(self._slots) // 3 * (4 if self._size < 1 << 16 else 2), 2 * len(self._data))
            self.add(known)
        else:
            self._data = np.empty(2 * len(self._data) + needed, np.uint8)
            self._data[: len(known.data)] = known.data


def distinct(strings: Strings) -> tuple[Strings, Ids]:
    """The distinct strings in order of first appearance, and each string's place among them."""
    interner = Interner(len(strings) // 2)
    places = interner.add(strings)
    return interner.strings, places


def _spans(strings: Strings) -> tuple[Array, Array]:
    if len(strings.data) >= ABSENT:
        raise LimitError("The distinct words take more than 4 GB; check that the input is text.")
    offsets = strings.offsets.astype(np.uint32)
    return offsets[:-1], offsets[1:]


@inline
def _word(text: Bytes, at: Any, size: Any) -> np.uint64:
    # The first `size` bytes from `at`, at most eight, as one number.
    word = np.uint64(0)
    for byte in range(min(size, 8)):
        word |= np.uint64(text[at + byte]) << np.uint64(8 * byte)
    return word


@inline
def _long_word(text: Bytes, at: Any, size: Any) -> np.uint64:
    # Eight bytes from `at` of a long string that has `size` left; if fewer are left, its last eight.
    return load_u64(text, at + min(size - 8, 0))  # type: ignore[no-any-return]


@inline
def _key(text: Bytes, start: Any, size: Any) -> tuple[np.uint64, np.uint64]:
    if size > _INLINE_BYTES:
        second, at = np.uint64(0), 8
        while at < size:
            second = _mix(second, _long_word(text, start + at, size - at))
            at += 8
        return load_u64(text, start), second
    if start + _INLINE_BYTES > len(text):
        return _word(text, start, size), _word(text, start + 8, size - 8)
    return load_u64(text, start) & _MASKS[np.uint64(size), 0], load_u64(text, start + 8) & _MASKS[np.uint64(size), 1]


@inline
def _mix(state: np.uint64, word: np.uint64) -> np.uint64:
    state *= np.uint64(0x9E3779B97F4A7C15)
    return (state ^ state >> np.uint64(32) ^ word) * np.uint64(0xD6E8FEB86659FD93)


@kernel
def intern_spans(
    text: Bytes,
    starts: Ids,
    ends: Ids,
    slots: Keys,
    data: Bytes,
    offsets: Ints,
    count: int,
    adding: bool,
    ids: Ids,
) -> tuple[int, int]:
    # Stops early when the table is full. Returns how many spans are done and how many strings are known.
    one, shift = np.uint64(1), np.uint64(32)
    mask = np.uint64(len(slots) // 3 - 1)
    for index in range(len(starts)):
        ahead = np.uint64(min(index + _LOOK_AHEAD, len(starts) - 1))
        start = np.int64(starts[ahead])
        first, second = _key(text, start, np.int64(ends[ahead]) - start)
        prefetch(slots, np.int64(_mix(first, second) >> shift & mask) * 3 + 1)
        start = np.int64(starts[index])
        size = np.int64(ends[index]) - start
        first, second = _key(text, start, size)
        place = _mix(first, second) >> shift
        while True:
            slot = (place & mask) * np.uint64(3)
            tag = slots[slot + np.uint64(2)]
            if (slots[slot] ^ first) | (slots[slot + one] ^ second) | (tag >> shift ^ np.uint64(size)) == 0 and tag:
                found = np.uint32(tag - one)
                differences = np.uint64(0)
                # A long string's second word is only a hash, so its bytes must be compared.
                if size > _INLINE_BYTES:
                    for at in range(8, size, 8):
                        differences |= _long_word(text, start + at, size - at) ^ _long_word(
                            data, offsets[found] + at, size - at
                        )
                if not differences:
                    ids[index] = found
                    break
            elif not tag:
                ids[index] = count if adding else ABSENT
                if adding:
                    used = offsets[count]
                    if count == len(offsets) - 1 or used + size > len(data):
                        return index, count
                    for at in range(size):
                        data[used + at] = text[start + at]
                    count += 1
                    offsets[count] = used + size
                    slots[slot], slots[slot + one] = first, second
                    slots[slot + np.uint64(2)] = np.uint64(size) << shift | np.uint64(count)
                break
            place += one
    return len(starts), count
