"""Opening a file: undoing compression, walking archives, and decoding what is text.

Worker processes import this module, so it stays clear of the heavy libraries.
"""

import bz2
import gzip
import io
import lzma
import signal
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from tallygram.core.budget import working_memory
from tallygram.core.errors import InputError, LimitError
from tallygram.core.signature import starts_container
from tallygram.reading.files.decoding import NotTextError, to_utf8, unreadable
from tallygram.reading.files.growth import check_growth
from tallygram.reading.files.kinds import format_by_name, split_name
from tallygram.reading.files.paths import STANDARD_INPUT, File, is_hidden, natural_order, printable
from tallygram.reading.formats.catalogue import FORMATS, HEAD_BYTES, parse, recognise
from tallygram.reading.formats.parsed import Parsed
from tallygram.reading.options import ReadOptions

_MOST_NESTING = 4
_BLOCK_BYTES = 1 << 22
# A larger file is read in parts of about this size.
PART_BYTES = 1 << 23

_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d%s" % (level, mark) for level in range(1, 10) for mark in (b"1AY&SY", b"\x17rE8P")): bz2.open,
    (b"\xfd7zXZ\0",): lzma.open,
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, RuntimeError)


class Content(NamedTuple):
    """One file, or one member of an archive."""

    name: str
    format: str | None
    """``None`` if it was skipped as hidden or binary."""
    data: bytes
    """UTF-8, except in Parquet and xlsx."""
    unfinished: bool = False
    """Whether this is whole lines of a large file, and the next content has more of them."""
    path: str | None = None
    """In place of ``data``, for a large Parquet file."""
    parsed: Parsed | None = None
    """In place of ``data``, for a format with a reader of its own."""


def malformed(content: Content, cause: str) -> InputError:
    return InputError(f"{content.name} is not valid {content.format}: {cause}; mend it, or name its --input-format.")


class _Counted(io.RawIOBase):
    """A stream that reports how much is read from it."""

    def __init__(self, stream: IO[bytes], report: Callable[[int], None]) -> None:
        self._stream, self._report = stream, report

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        buffer[: len(data)] = data
        self._report(len(data))
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(_BLOCK_BYTES), b""))


class _Opener:
    """Walks one file, and refuses it once it has expanded past all reason."""

    def __init__(self, file: File, options: ReadOptions) -> None:
        self._file, self._options = file, options
        self._packed, self._unpacked = file.size, 0

    def contents(self) -> Iterator[Content]:
        file = self._file
        try:
            with nullcontext(sys.stdin.buffer) if file.path == STANDARD_INPUT else Path(file.path).open("rb") as raw:
                stream: Any = raw if file.size else io.BufferedReader(_Counted(raw, self._count_packed))
                yield from self._open(stream, file.name, 0, skippable=not file.listed)
        except _DAMAGE as error:
            raise unreadable(file.name, error) from error

    def _count_packed(self, size: int) -> None:
        self._packed += size

    def _count_unpacked(self, size: int) -> None:
        self._unpacked += size
        check_growth(self._file.name, self._packed, self._unpacked)

    def _unpacking(self, stream: IO[bytes]) -> Any:
        return io.BufferedReader(_Counted(stream, self._count_unpacked))

    def _open(self, stream: io.BufferedReader, name: str, depth: int, *, skippable: bool) -> Iterator[Content]:
        if depth > _MOST_NESTING:
            raise LimitError(f"{name} is packed more than {_MOST_NESTING} levels deep; unpack it first.")
        head = stream.peek(HEAD_BYTES)[:HEAD_BYTES]
        kind = self._options.input_format or recognise(split_name(name)[1], head) or format_by_name(name)
        for marks, decompress in _DECOMPRESSORS.items():
            if head.startswith(marks):
                yield from self._open(self._unpacking(decompress(stream)), name, depth + 1, skippable=skippable)
                return
        try:
            if starts_container(head):
                raise NotTextError(f"{name} is a saved index or model; give it as a file of its own.")
            if kind in FORMATS:
                yield Content(name, kind, b"", parsed=parse(kind, stream.read(), name, self._options))
            elif kind == "parquet" and not depth and self._file.size > PART_BYTES:
                yield Content(name, kind, b"", path=self._file.path)
            elif kind in {"parquet", "xlsx"}:
                yield Content(name, kind, stream.read())
            elif head.startswith((b"PK\3\4", b"PK\5\6")) or head[257:263] in {b"ustar\0", b"ustar "}:
                for member, inner in _zip_members(stream) if head[:3] in b"PK\3PK\5" else _tar_members(stream):
                    parts = [part for part in PurePosixPath(member).parts if part not in {"/", ".."}]
                    inner_name = printable("/".join([split_name(name)[0], *parts]))
                    if any(map(is_hidden, parts)):
                        yield Content(inner_name, None, b"")
                    else:
                        yield from self._open(self._unpacking(inner), inner_name, depth + 1, skippable=True)
            else:
                yield from self._read_text(stream, name, kind, whole=not depth and 0 < self._file.size <= PART_BYTES)
        except NotTextError:
            if not skippable:
                raise
            yield Content(name, None, b"")

    def _read_text(self, stream: io.BufferedReader, name: str, kind: str, *, whole: bool) -> Iterator[Content]:
        # UTF-16 and UTF-32, which show themselves by their NULs, cannot be cut at an LF byte.
        whole = whole or kind == "json" or self._options.gutenberg or b"\0" in stream.peek(1024)
        blocks = iter([stream.read()]) if whole else _lines_in_blocks(stream, name)
        block = next(blocks, b"")
        text = to_utf8(block, name, self._options.encoding)
        for block in blocks:
            yield Content(name, kind, text, unfinished=True)
            try:
                text = to_utf8(block, name, self._options.encoding)
            except NotTextError as error:
                raise InputError(
                    f"{name} starts as text and goes on as something else; name its --encoding."
                ) from error
        yield Content(name, kind, text)


def _lines_in_blocks(stream: io.BufferedReader, name: str) -> Iterator[bytes]:
    while True:
        pieces, size = [], 0
        while size < PART_BYTES and (piece := stream.read(min(_BLOCK_BYTES, PART_BYTES))):
            pieces.append(piece)
            size += len(piece)
        if size >= PART_BYTES:
            longest = max(working_memory() // 3, _BLOCK_BYTES)
            pieces.append(stream.readline(longest))
            if len(pieces[-1]) == longest:
                raise LimitError(f"{name} has a line of more than {longest >> 20:,} MB; give a larger --memory.")
        if not size:
            return
        yield b"".join(pieces)


def _zip_members(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(stream if stream.seekable() else io.BytesIO(stream.read())) as archive:
        for member in sorted(archive.infolist(), key=lambda member: natural_order(member.filename)):
            if member.flag_bits & 1:
                raise InputError(f"{member.filename} is locked with a password; unpack its zip file first.")
            if not member.is_dir():
                with archive.open(member) as inner:
                    yield member.filename, inner


def _tar_members(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 18) as archive:
        for member in archive:
            if member.isfile() and (inner := archive.extractfile(member)):
                yield member.name, inner


def open_files(files: Sequence[File], options: ReadOptions) -> Iterator[Content]:
    """Yield everything that these files hold, in order."""
    for file in files:
        yield from _Opener(file, options).contents()


def open_all(files: Sequence[File], options: ReadOptions) -> list[Content]:
    """`open_files` for a worker process, which cannot return a generator."""
    return list(open_files(files, options))


def ignore_interrupts() -> None:
    """Leave Ctrl-C to the main process, so that no worker prints a traceback."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
