"""The one file format of indexes and models: named arrays, a kind, a version and settings.

The layout is that of safetensors, so other tools can read it. That library copies arrays
as it loads them; we map them instead, and write arrays that may not fit in memory.
"""

from __future__ import annotations

import json
import math
import mmap
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import xxhash
from numpy.typing import DTypeLike

from tallygram.core import old_formats
from tallygram.core.arrays import Array, are_offsets, byte_blocks, raw_bytes, read_only
from tallygram.core.errors import StorageError, first_line
from tallygram.core.files import OPENING, PathLike, check_saved_name, replacing, starts_container
from tallygram.core.paging import PAGE_BYTES, Paged
from tallygram.core.strings import Strings

T = TypeVar("T")

_CHECKSUM_DIGITS = 16
_TYPE_CODES = {np.dtype(f"<{kind}{size}"): f"{kind.upper()}{8 * size}" for kind in "ui" for size in (1, 2, 4, 8)}
_TYPE_CODES |= {np.dtype(f"<f{size}"): f"F{8 * size}" for size in (2, 4, 8)}


class Streamed(NamedTuple):
    """An array that `save` gets in consecutive parts, so that it is never in memory whole."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    parts: Iterable[Array]


def array_parts(array: Array | Streamed) -> Iterable[Array]:
    return array.parts if isinstance(array, Streamed) else [array]


def flattened(arrays: Mapping[str, T | Strings]) -> dict[str, T | Array]:
    """Each `Strings` as its two arrays."""
    flat: dict[str, T | Array] = {}
    for name, item in arrays.items():
        if isinstance(item, Strings):
            flat |= {f"{name}.data": item.data, f"{name}.offsets": item.offsets}
        else:
            flat[name] = item
    return flat


def save(
    path: PathLike,
    kind: str,
    version: int,
    settings: Mapping[str, Any],
    arrays: Mapping[str, Array | Strings | Streamed],
    paged: Collection[str] = (),
) -> None:
    """Write a container. ``settings`` is anything that JSON holds; ``kind`` is a noun such as "index".

    The arrays that ``paged`` names get a checksum for each page too.
    """
    check_saved_name(path)
    flat: dict[str, Array | Streamed] = flattened(arrays)
    page_sums = {name: np.zeros(-(-_size(flat[name]) // PAGE_BYTES), np.uint64) for name in flat if name in paged}
    flat |= {f"{name}.pages": sums for name, sums in page_sums.items()}
    # The format allows no padding, so putting the widest types first is what aligns every array.
    ordered = sorted(flat.items(), key=lambda entry: -entry[1].dtype.itemsize)
    entries: dict[str, Any] = {}
    end = 0
    for name, array in ordered:
        span = [end, end := end + _size(array)]
        entries[name] = {"dtype": _TYPE_CODES[array.dtype], "shape": list(map(int, array.shape)), "data_offsets": span}
    checksums = dict.fromkeys(entries, "0" * _CHECKSUM_DIGITS)

    def header() -> bytes:
        """Written before the arrays to make room, and again after them, when their checksums are known."""
        metadata = {
            "kind": kind,
            "version": str(version),
            "settings": json.dumps(settings),
            "checksums": json.dumps(checksums),
        }
        text = json.dumps({"__metadata__": {"tallygram": "", **metadata}, **entries}, separators=(",", ":")).encode()
        # The header's own checksum covers what follows it, which is padded so that the arrays start at a cache line.
        checked = text[len(OPENING) :] + b" " * (-(len(text) + _CHECKSUM_DIGITS + 8) % 64)
        whole = OPENING + xxhash.xxh3_64_hexdigest(checked).encode() + checked
        return len(whole).to_bytes(8, "little") + whole

    with replacing(path) as file:
        start = file.write(header())
        # Pages' checksums were added last, so they are known by the time that they are written.
        for name, array in flat.items():
            checksum, (offset, stop) = xxhash.xxh3_64(), entries[name]["data_offsets"]
            blocks: Iterator[memoryview] = chain.from_iterable(map(byte_blocks, array_parts(array)))
            file.seek(start + offset)
            for block in _summing_pages(blocks, page_sums[name]) if name in page_sums else blocks:
                checksum.update(block)
                offset += file.write(block)
            if offset != stop:
                raise ValueError("the parts of an array do not add up to its shape")
            checksums[name] = checksum.hexdigest()
        file.seek(0)
        file.write(header())


def _size(array: Array | Streamed) -> int:
    return int(math.prod(array.shape)) * array.dtype.itemsize


def _summing_pages(blocks: Iterable[memoryview], sums: Array) -> Iterator[memoryview]:
    """Pass the blocks on, and fill in the checksum of each page."""
    checksum, done = xxhash.xxh3_64(), 0
    for block in blocks:
        yield block
        rest = block
        while len(rest):
            page, filled = divmod(done, PAGE_BYTES)
            if not filled:
                checksum.reset()
            piece, rest = rest[: PAGE_BYTES - filled], rest[PAGE_BYTES - filled :]
            checksum.update(piece)
            sums[page], done = checksum.intdigest(), done + len(piece)


def is_container(path: PathLike) -> bool:
    """Whether ``path`` names a file of ours, of any kind, whole or not."""
    try:
        if not (file_path := Path(path).expanduser()).is_file():
            return False
        with file_path.open("rb") as file:
            return starts_container(file.read(8 + len(OPENING)))
    except (OSError, ValueError, RuntimeError):
        return False


def kind_of(path: PathLike) -> str | None:
    """The kind of container at ``path``, or ``None`` if it is anything else."""
    return Container(path).kind if is_container(path) else None


def load(path: PathLike, kind: str, version: int) -> Container:
    """Open a container that must be of this kind. One of an earlier format version is converted to this one."""
    container = Container(path)
    if container.kind != kind:
        raise StorageError(f"{path} is a saved {container.kind}; give a saved {kind} here.")
    if container.version > version:
        raise StorageError(
            f"{path} has {kind} format {container.version}, and this Tallygram reads up to {version}; upgrade it."
        )
    with container.parsing():
        container.converted = old_formats.convert(kind, container.version, container.settings, container.array)
    return container


class Container:
    """An open container. Checksums catch only accidents, so callers still `check` what kernels rely on."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        self.converted: dict[str, Array] = {}
        try:
            with Path(path).expanduser().open("rb") as file:
                head = file.read(8 + len(OPENING))
                if not starts_container(head):
                    raise StorageError(f"{path} is not a file that Tallygram saved; give an index or a model.")
                size = os.fstat(file.fileno()).st_size
                # Copy-on-write arrays count as writable, so they share compiled kernels with fresh ones.
                self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        except OSError as error:
            raise StorageError(f"Cannot open {path}: {first_line(error)}; check the name.") from error
        self._data_start = 8 + int.from_bytes(head[:8], "little")
        self._check_size(size, self._data_start)
        checked_from = len(head) + _CHECKSUM_DIGITS
        checksum = xxhash.xxh3_64_hexdigest(memoryview(self._map)[checked_from : self._data_start])
        self.check(checksum.encode() == self._map[len(head) : checked_from], "its header has changed")
        with self.parsing():
            self._entries = json.loads(self._map[8 : self._data_start])
            metadata = self._entries.pop("__metadata__")
            self.kind = str(metadata["kind"])
            self.version = int(metadata["version"])
            self.settings: dict[str, Any] = dict(json.loads(metadata["settings"]))
            self._checksums = json.loads(metadata["checksums"])
            data_size = max((entry["data_offsets"][1] for entry in self._entries.values()), default=0)
            self._check_size(size, self._data_start + data_size)

    def __contains__(self, name: str) -> bool:
        return name in self._entries or f"{name}.data" in self._entries

    def _check_size(self, size: int, needed: int) -> None:
        if size < needed:
            raise StorageError(f"{self.path} is cut short at {size:,} bytes; copy or make it again.")

    def damaged(self, cause: str) -> StorageError:
        return StorageError(f"{self.path} is damaged: {cause}; copy or make it again.")

    def check(self, sound: object, cause: str) -> None:
        """Refuse the file as damaged, for this cause, unless ``sound``."""
        if not sound:
            raise self.damaged(cause)

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Refuse the file as damaged if the block trips over a missing or ill-typed setting."""
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
            raise self.damaged("its contents make no sense") from error

    def array(self, name: str, dtype: DTypeLike, ndim: int = 1) -> Array:
        """Map an array, after checking its type, its number of dimensions and its checksum."""
        if name in self.converted:
            return self.converted[name]
        array = self._mapped(name, dtype, ndim)
        with self.parsing():
            self.check(xxhash.xxh3_64_hexdigest(raw_bytes(array)) == self._checksums[name], f"{name} has changed")
        return array

    def paged(
        self,
        name: str,
        dtype: DTypeLike,
        ndim: int = 1,
        is_sound: Callable[[int, Array], object] = lambda first, page: True,
        *,
        is_text: bool = False,
    ) -> Paged:
        """Map an array whose pages are checked as they are read. ``is_sound`` takes a page's first row and the page."""
        if f"{name}.pages" not in self:
            array = self.array(name, dtype, ndim)
            self.check(not len(array) or is_sound(0, array), f"{name} is out of range")
            return Paged(read_only(array) if is_text else array)
        array, sums = self._mapped(name, dtype, ndim), self.array(f"{name}.pages", np.uint64)
        self.check(len(sums) == -(-array.nbytes // PAGE_BYTES), f"{name} is misplaced")

        def check_page(first: int, page: Array) -> None:
            checksum = sums[first * array.strides[0] // PAGE_BYTES]
            self.check(xxhash.xxh3_64_intdigest(page.data) == checksum, f"{name} has changed")
            self.check(is_sound(first, page), f"{name} is out of range")

        return Paged(read_only(array) if is_text else array, check_page, self._map)

    def _mapped(self, name: str, dtype: DTypeLike, ndim: int) -> Array:
        with self.parsing():
            entry = self._entries[name]
            shape = tuple(entry["shape"])
            start, end = entry["data_offsets"]
            self.check(entry["dtype"] == _TYPE_CODES[np.dtype(dtype)] and len(shape) == ndim, f"{name} is ill-typed")
            size = math.prod(shape)
            self.check(0 <= start <= end == start + size * np.dtype(dtype).itemsize, f"{name} is misplaced")
            array = np.frombuffer(self._map, dtype, size, self._data_start + start).reshape(shape)
            self.check(array.flags.aligned, f"{name} is misplaced")
        return array

    def offsets(self, name: str, total: int) -> Array:
        """Map an array of ascending bounds from 0 to ``total``."""
        offsets = self.array(name, np.int64)
        self.check(are_offsets(offsets, total), f"{name} is out of order")
        return offsets

    def strings(self, name: str) -> Strings:
        data = self.array(f"{name}.data", np.uint8)
        return Strings(data, self.offsets(f"{name}.offsets", len(data)))
