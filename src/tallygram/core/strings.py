"""Many strings in one UTF-8 buffer: the form in which kernels see documents and words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ints, offsets_from, read_only, row_chunks
from tallygram.core.compiling.kernels import bytes_between, count_ones, kernel, load_u64, prefetch, store_u64
from tallygram.core.errors import InputError
from tallygram.core.paging import PartlyRead

if TYPE_CHECKING:
    import polars as pl

# Polars addresses one binary value with 32 bits.
_SERIES_BYTES = 1 << 30
_REWRITE_BYTES = 1 << 19


@dataclass(eq=False)
class Strings(PartlyRead):
    """String ``i`` is ``data[offsets[i]:offsets[i + 1]]``; the offsets run from 0 to ``len(data)``."""

    data: Bytes
    offsets: Ints

    def __post_init__(self) -> None:
        self.data = read_only(self.data)

    @classmethod
    def from_bytes(cls, items: Sequence[bytes]) -> Strings:
        lengths = np.fromiter(map(len, items), np.int64, len(items))
        return cls(np.frombuffer(b"".join(items), np.uint8), offsets_from(lengths))

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> Strings:
        """A lone surrogate, which UTF-8 cannot hold, becomes a question mark."""
        return cls.from_bytes([text.encode(errors="replace") for text in texts])

    @classmethod
    def from_series(cls, series: pl.Series) -> Strings:
        """A null becomes an empty string."""
        import polars as pl

        lengths = series.str.len_bytes().fill_null(0).to_numpy()
        return cls(np.frombuffer(series.str.join("").cast(pl.Binary).item(), np.uint8), offsets_from(lengths))

    @classmethod
    def concat(cls, parts: Sequence[Strings]) -> Strings:
        if len(parts) <= 1:
            return parts[0] if parts else cls.from_bytes([])
        lengths = np.concatenate([part.sizes for part in parts])
        return cls(np.concatenate([part.data for part in parts]), offsets_from(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        return self.decode(self.offsets[index], self.offsets[index + 1])

    def decode(self, start: int, end: int) -> str:
        """The text between two byte positions of ``data``."""
        return self.partly("data")[start:end].tobytes().decode(errors="replace")

    @property
    def sizes(self) -> Ints:
        """Each string's length in bytes."""
        return self.offsets[1:] - self.offsets[:-1]

    def lengths(self) -> Ints:
        """Each string's length in characters."""
        return self.sizes - self.count_bytes(0x80, 0xBF)

    def count_bytes(self, low: int, high: int) -> Ints:
        """How many bytes of each string lie from ``low`` to ``high``."""
        counts = np.empty(len(self), np.int64)
        _count_bytes(self.data, self.offsets, low, high, counts)
        return counts

    def part(self, start: int, stop: int) -> Strings:
        """Strings ``start`` to ``stop``, sharing this buffer."""
        offsets = self.offsets[start : stop + 1]
        return Strings(self.partly("data")[offsets[0] : offsets[-1]], offsets - offsets[0])

    def excerpts(self, count: int, size: int) -> Strings:
        """Evenly spaced stretches of ``size`` bytes, cut where strings end too; or everything, if that is no more."""
        if self.offsets[-1] <= count * size:
            return self
        excerpts = []
        for start in np.linspace(0, self.offsets[-1] - size, count, dtype=np.int64).tolist():
            inside = self.offsets[slice(*np.searchsorted(self.offsets, (start + 1, start + size)))]
            excerpts.append(Strings(self.partly("data")[start : start + size], np.r_[0, inside - start, size]))
        return Strings.concat(excerpts)

    def parts(self, size: int) -> list[slice]:
        """Cut into runs of whole strings, each of about ``size`` bytes."""
        return row_chunks(self.offsets, size)

    def take(self, indices: Array) -> Strings:
        return self.join_rows(np.asarray(indices).reshape(-1, 1))

    def lines(self) -> Strings:
        """The same bytes, cut on both sides of each line break too."""
        breaks = np.flatnonzero(self.data == 10)
        return Strings(self.data, np.sort(np.concatenate([self.offsets, breaks, breaks + 1]), kind="stable"))

    def split_lines(self) -> tuple[Strings, Ints]:
        """The lines without their LF or CRLF, and the string that each is from. An empty string has none."""
        bounds = np.sort(np.concatenate([self.offsets, np.flatnonzero(self.data == 10) + 1]), kind="stable")
        is_filled = bounds[1:] > bounds[:-1]
        starts, ends = bounds[:-1][is_filled], bounds[1:][is_filled]
        has_break = self.data[ends - 1] == 10
        ends -= has_break
        ends -= has_break & (ends > starts) & (self.data[ends - 1] == 13)
        return substrings(self.data, starts, ends), np.searchsorted(self.offsets, starts, "right") - 1

    def join_rows(self, rows: Array, separator: str = "", *, end: str = "") -> Strings:
        """One string for each row of indices: its strings with ``separator`` between and ``end`` after.

        Both are a single ASCII character or nothing.
        """
        if rows.size and not 0 <= rows.min() <= rows.max() < len(self):
            raise IndexError("string index out of range")
        rows = np.ascontiguousarray(rows, np.uint32)
        between, after = (ord(mark) if mark else -1 for mark in (separator, end))
        offsets = np.zeros(len(rows) + 1, np.int64)
        _measure_rows(self.offsets, rows, (rows.shape[1] - 1) * len(separator) + len(end), offsets)
        data = np.empty(offsets[-1] + 16, np.uint8)
        _join_rows(self.data, self.offsets, rows, between, after, data)
        return Strings(data[: offsets[-1]], offsets)

    def rewrite(self, change: Callable[[str], str]) -> Strings:
        """Apply ``change`` to many strings at once, each followed by a NUL. No string may hold a NUL itself.

        A NUL that ``change`` adds cuts a string in two.
        """
        parts = []
        for rows in self.parts(_REWRITE_BYTES):
            joined = self.join_rows(np.arange(rows.start, rows.stop).reshape(-1, 1), end="\0")
            changed = change(joined.decode(0, len(joined.data))).encode()
            ends = np.flatnonzero(np.frombuffer(changed, np.uint8) == 0)
            offsets = np.concatenate([[0], ends - np.arange(len(ends))])
            parts.append(Strings(np.frombuffer(changed.translate(None, b"\0"), np.uint8), offsets))
        return Strings.concat(parts)

    def to_list(self) -> list[str]:
        data = self.data.tobytes()
        return [data[start:end].decode(errors="replace") for start, end in pairwise(self.offsets.tolist())]

    def to_series(self, name: str = "") -> pl.Series:
        import polars as pl

        series = pl.Series(name, [], pl.String)
        for rows in self.parts(_SERIES_BYTES):
            part = self.part(rows.start, rows.stop)
            # A literal of plain bytes takes several times as long.
            cut = pl.lit(pl.Series([part.data.tobytes()])).bin.slice(
                pl.Series(part.offsets[:-1]), pl.Series(part.sizes)
            )
            try:
                series.append(pl.select(cut.cast(pl.String)).to_series())
            except pl.exceptions.ComputeError as error:
                raise InputError("The stored text is damaged, as it is not UTF-8; make the file again.") from error
        return series


def substrings(data: Bytes, starts: Array, ends: Array) -> Strings:
    """Copy ``data[start:end]`` for each pair. The caller has checked the positions."""
    bounds = np.column_stack([starts, ends]).astype(np.int64).ravel()
    return Strings(data, bounds).take(np.arange(0, len(bounds), 2))


@kernel
def _count_bytes(data: Bytes, offsets: Ints, low: int, high: int, counts: Ints) -> None:
    for index in range(len(counts)):
        at, end, count = offsets[index], offsets[index + 1], 0
        while at < end and at + 64 <= len(data):
            found = bytes_between(data, at, np.uint8(low), np.uint8(high))
            count += count_ones(found << np.uint64(max(at + 64 - end, 0)))
            at += 64
        for rest in range(at, end):
            count += int(low <= data[rest] <= high)
        counts[index] = count


@kernel
def _measure_rows(offsets: Ints, rows: Array, extra: int, bounds: Ints) -> None:
    total = 0
    for row in range(rows.shape[0]):
        total += extra
        for column in range(rows.shape[1]):
            total += offsets[rows[row, column] + 1] - offsets[rows[row, column]]
        bounds[row + 1] = total


@kernel
def _join_rows(data: Bytes, offsets: Ints, rows: Array, between: int, after: int, out: Bytes) -> None:
    # `out` has 16 spare bytes, so a short string is copied as two words, whatever its length.
    at = 0
    height, width = rows.shape
    for row in range(height):
        ahead = min(row + 8, height - 1)
        for column in range(width):
            prefetch(data, offsets[rows[ahead, column]])
            start = offsets[rows[row, column]]
            size = offsets[rows[row, column] + 1] - start
            if size <= 16 and start + 16 <= len(data):
                store_u64(out, at, load_u64(data, start))
                store_u64(out, at + 8, load_u64(data, start + 8))
            else:
                source, target = data[start : start + size], out[at : at + size]
                for byte in range(size):
                    target[byte] = source[byte]
            at += size
            mark = between if column + 1 < width else after
            if mark >= 0:
                out[at] = mark
                at += 1
