"""Array type names, and small operations on offset arrays."""

import mmap
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
Ids = NDArray[np.uint32]
Ints = NDArray[np.int64]
Keys = NDArray[np.uint64]
Floats = NDArray[np.float64]

A = TypeVar("A", bound=Array)


def offsets_from(lengths: Array) -> Ints:
    """Turn n lengths into the n + 1 bounds of consecutive pieces."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners(offsets: Ints) -> Ids:
    """For each element, the number of the piece that holds it."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.uint32), np.diff(offsets))


def ranges(starts: Array, lengths: Array) -> Ints:
    """Concatenate ``arange(start, start + length)`` for each pair."""
    offsets = offsets_from(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def run_starts(*keys: Array) -> Ints:
    """Where each run of consecutive rows starts that agree in all the keys."""
    is_new = np.zeros(len(keys[0]), np.bool_)
    is_new[:1] = True
    for key in keys:
        is_new[1:] |= key[1:] != key[:-1]
    return is_new.nonzero()[0]


def look_up(keys: Array, values: Array, wanted: Array, default: float) -> Array:
    """The value for each wanted key, or ``default``. The ``keys`` ascend."""
    if not len(keys):
        return np.full(len(wanted), default)
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], default)


def row_chunks(offsets: Ints, size: int) -> list[slice]:
    """Runs of whole rows with about ``size`` elements each; none if there are no rows."""
    cuts = np.searchsorted(offsets, np.arange(size, offsets[-1], size)).tolist() if offsets[-1] > size else []
    return [slice(*pair) for pair in pairwise(sorted({0, *cuts, len(offsets) - 1}))]


def are_offsets(offsets: Array, total: int) -> bool:
    """Whether these are ascending bounds from 0 to ``total``: the check before a kernel trusts them."""
    if offsets.ndim != 1 or not len(offsets):
        return False
    return bool(offsets[0] == 0 and offsets[-1] == total and (offsets[1:] >= offsets[:-1]).all())


def returnable(size: int, dtype: DTypeLike) -> Array:
    """Zeros whose memory goes back to the system when they are dropped, which malloc does not promise."""
    nbytes = size * np.dtype(dtype).itemsize
    if nbytes < 1 << 16 or sys.platform != "linux":
        return np.zeros(size, dtype)
    is_huge = nbytes >= 1 << 22
    memory = mmap.mmap(-1, nbytes, mmap.MAP_PRIVATE | (0 if is_huge else mmap.MAP_POPULATE))
    if is_huge:
        with suppress(OSError):
            memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, dtype)


def aligned_zeros(size: int) -> Array:
    """Zeroed 32-bit floats that start on a cache line."""
    room = np.zeros(size + 16, np.float32)
    return room[-room.ctypes.data % 64 // 4 :][:size]


def raw_bytes(array: Array) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def byte_blocks(array: Array) -> Iterator[memoryview]:
    """An array's bytes in blocks small enough that writing one does not hold up Ctrl-C.

    A mapped file's pages are let go as they are passed, so that they do not pile up in memory.
    """
    raw = raw_bytes(array)
    mapped = getattr(array, "_mmap", None) if getattr(array, "mode", "c") != "c" else None
    for start in range(0, len(raw), 1 << 22):
        yield raw[start : start + (1 << 22)]
        if mapped is not None and hasattr(mmap, "MADV_DONTNEED"):
            mapped.madvise(mmap.MADV_DONTNEED)


def read_only(array: A) -> A:
    """A read-only view. Numba compiles a kernel again for each mix of read-only and writable arguments."""
    view = array.view()
    view.flags.writeable = False
    return view
