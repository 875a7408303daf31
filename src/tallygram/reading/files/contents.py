"""Opening a file: undoing compression, walking archives, and decoding what is text.

Worker processes import this module, so it stays clear of the heavy libraries.
"""

import bz2
import gzip
import io
import lzma
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, NamedTuple

from tallygram.core.errors import InputError, LimitError
from tallygram.core.files import PathLike, starts_container
from tallygram.core.options import spell
from tallygram.core.progress import Collector, notice, reporting
from tallygram.core.running.threads import working_memory
from tallygram.reading.files.archives import DAMAGE, check_growth, is_tar, is_zip, tar_members, zip_members
from tallygram.reading.files.catalogue import HEAD_BYTES, formats
from tallygram.reading.files.decoding import Decoder, NotTextError, unreadable
from tallygram.reading.files.kinds import format_of, split_name
from tallygram.reading.files.paths import STANDARD_INPUT, File, is_hidden, printable
from tallygram.reading.files.protocol import InputFile, Parsed, damaged
from tallygram.reading.files.readers import read_as, recognise
from tallygram.reading.files.unknown_structure import structure_notices
from tallygram.reading.options import ReadOptions

_MOST_NESTING = 4
_EMPTY = Parsed([""], {})
_BLOCK_BYTES = 1 << 22
# A larger file is read in parts of about this size.
PART_BYTES = 1 << 23
_HELD_BYTES = 1 << 25


def _open_zstandard(stream: IO[bytes]) -> Any:
    from tallygram.core import zstandard

    return zstandard.Reader(stream)


# By the bytes that such a file starts with. "BZh" alone could be text, so bzip2's level and first block mark count too.
_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[IO[bytes]], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d%s" % (level, mark) for level in range(1, 10) for mark in (b"1AY&SY", b"\x17rE8P")): bz2.open,
    (b"\xfd7zXZ\0",): lzma.open,
    # The second is the frame that pzstd puts before each block.
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): _open_zstandard,
}


class Content(NamedTuple):
    """One file, or one member of an archive."""

    name: str
    format: str | None
    """``None`` if it was skipped as hidden, binary or a link."""
    data: bytes
    """UTF-8, except in Parquet and xlsx."""
    unfinished: bool = False
    """Whether this is whole lines of a large file, and the next content has more of them."""
    path: str | None = None
    """In place of ``data``, for a large Parquet file."""
    parsed: Parsed | None = None
    """In place of ``data``, for a format with a reader of its own."""
    documents_before: int = 0
    """How many documents of the same file came in earlier batches."""
    encoding: str | None = None
    notices: Sequence[str] = ()
    """What was said while it was read, with a ``{}`` for the file's name; or why the file was skipped."""
    raw: bytes | None = None
    """The file's own bytes for ``data``, if they were asked for."""


def malformed(content: Content, cause: str, way_out: str | None = None) -> InputError:
    way_out = way_out or f"give its {spell('input_format')}"
    return InputError(f"{content.name} is not valid {content.format}: {cause}; mend it, or {way_out}.")


class _Counted(io.RawIOBase):
    """A stream that reports how much is read from it."""

    has_failed = False

    def __init__(self, stream: IO[bytes], report: Callable[[int], None]) -> None:
        self._stream, self._report = stream, report

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read(len(buffer))
        except DAMAGE:
            self.has_failed = True
            raise
        buffer[: len(data)] = data
        self._report(len(data))
        return len(data)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(_BLOCK_BYTES), b""))


class _Opener:
    """Walks one file, and stops at a decompression bomb by counting the bytes that go in and come out."""

    def __init__(self, file: File, options: ReadOptions, keep_raw: bool, wanted: Callable[[str], bool] | None) -> None:
        self._file, self._options, self._keep_raw, self._wanted = file, options, keep_raw, wanted
        self._packed, self._unpacked = file.size, 0

    def contents(self) -> Iterator[Content]:
        file = self._file
        try:
            is_piped = file.path == STANDARD_INPUT
            # Given a buffer's size, Python does not ask the system whether each file is a terminal.
            with nullcontext(sys.stdin.buffer) if is_piped else open(file.path, "rb", 2 * HEAD_BYTES) as raw:  # noqa: PTH123
                stream: Any = raw if file.size else io.BufferedReader(_Counted(raw, self._count_packed))
                if file.listed:
                    yield from self._open(stream, file.name, 0, skippable=False)
                else:
                    yield from self._open_or_skip(stream, file.name, 0)
        except DAMAGE as error:
            raise unreadable(file.name, error) from error

    def _count_packed(self, size: int) -> None:
        self._packed += size

    def _count_unpacked(self, size: int) -> None:
        self._unpacked += size
        check_growth(self._file.name, self._packed, self._unpacked)

    def _unpacking(self, stream: IO[bytes]) -> Any:
        return io.BufferedReader(_Counted(stream, self._count_unpacked))

    def _open_or_skip(self, stream: io.BufferedReader, name: str, depth: int) -> Iterator[Content]:
        """A damaged archive is skipped whole. Its damage may show only at its end, so its contents are held back."""
        contents, head = self._open(stream, name, depth, skippable=True), stream.peek(HEAD_BYTES)
        if _decompressor(head) or is_zip(head) or is_tar(head):
            held, most = [], self._unpacked + _HELD_BYTES
            try:
                # Past the limit some of it is counted, and so damage stops the run.
                while self._unpacked < most and (content := next(contents, None)):
                    held.append(content)
            except DAMAGE as error:
                if getattr(stream.raw, "has_failed", False):
                    # It is the archive around this one that is damaged.
                    raise
                held = [Content(name, None, b"", notices=[str(damaged(name, "an archive", error))])]
            yield from held
            del held
        yield from contents

    def _open(
        self, stream: io.BufferedReader, name: str, depth: int, *, skippable: bool, declined: tuple[str, ...] = ()
    ) -> Iterator[Content]:
        """``declined`` are the formats whose readers have found that this file is not theirs."""
        if depth > _MOST_NESTING:
            raise LimitError(f"{name} is packed more than {_MOST_NESTING} levels deep; unpack it first.")
        head = stream.peek(HEAD_BYTES)[:HEAD_BYTES]
        kind = (not declined and self._options.input_format) or recognise(name, head, declined)
        # Lines or paragraphs that are asked for are no turns, and can then be read a block at a time.
        is_cut = kind == "transcript" and self._options.cuts_files and not self._options.input_format
        # Naming a text column says that each row is a document, not a token.
        if is_cut or (kind == "token_table" and self._options.text):
            kind = format_of(name, head)
        if decompress := _decompressor(head):
            yield from self._open(self._unpacking(decompress(stream)), name, depth + 1, skippable=skippable)
            return
        try:
            if starts_container(head):
                raise NotTextError(f"{name} is a saved index or model; give it as a file of its own.")
            if kind in formats():
                file, content = InputFile(name, stream, self._options), None
                for content in _read_documents(kind, file) if head else [Content(name, kind, b"", parsed=_EMPTY)]:
                    yield content
                if content is None:
                    if not file.data.startswith(head):
                        raise InputError(f"The reader {kind!r} declined {name} after using up its stream; mend it.")
                    again: Any = io.BufferedReader(io.BytesIO(file.data))
                    yield from self._open(again, name, depth, skippable=skippable, declined=(*declined, kind))
            elif kind == "parquet" and not depth and self._file.size > PART_BYTES:
                yield Content(name, kind, b"", path=self._file.path)
            elif kind in {"parquet", "xlsx"}:
                yield Content(name, kind, stream.read())
            elif is_zip(head) or is_tar(head):
                for parts, inner in zip_members(stream) if is_zip(head) else tar_members(stream):
                    inner_name = printable("/".join([split_name(name)[0], *parts]))
                    if inner is None or any(map(is_hidden, parts)):
                        yield Content(inner_name, None, b"")
                    elif self._wanted is None or self._wanted(inner_name):
                        yield from self._open_or_skip(self._unpacking(inner), inner_name, depth + 1)
            else:
                yield from self._read_text(stream, name, kind, whole=not depth and 0 < self._file.size <= PART_BYTES)
        except NotTextError as error:
            if not skippable:
                raise
            is_document = kind in formats() and kind != "image"
            yield Content(name, None, b"", notices=[str(error)] if is_document else ())

    def _read_text(self, stream: io.BufferedReader, name: str, kind: str, *, whole: bool) -> Iterator[Content]:
        """Plain text or a table's text as UTF-8: ``whole``, or in blocks of whole lines."""
        decoder = Decoder(name, self._options.encoding)
        blocks = decoder.settled([stream.read()] if whole else _decodable_blocks(stream, name))

        options = self._options
        is_unexplained = kind == "txt" and not (options.input_format or options.labels or options.remove)

        def content(block: bytes, *, unfinished: bool) -> Content:
            text, raw = decoder.recode(block), block if self._keep_raw else None
            notices = () if unfinished else [*decoder.notices(), *(structure_notices(text) if is_unexplained else ())]
            return Content(name, kind, text, unfinished, encoding=decoder.encoding, notices=notices, raw=raw)

        block = next(blocks, b"")
        try:
            for following in blocks:
                yield content(block, unfinished=True)
                block = following
        except NotTextError as error:
            raise InputError(f"{name} starts as text and goes on as something else; mend it.") from error
        yield content(block, unfinished=False)


def _read_documents(kind: str, file: InputFile) -> Iterator[Content]:
    """A content for each batch that the format's reader gives, with the notices that it gave meanwhile."""
    batches, before = read_as(kind, file), 0
    while True:
        with reporting(said := Collector()):
            try:
                parsed = next(batches, None)
            except NotTextError as error:
                # Once some of its documents are counted, a damaged file can no longer be skipped.
                raise (InputError if before else NotTextError)(str(error)) from error
        if parsed is None:
            return
        # Without the file's name, a notice can stand for all the files that it concerns.
        shared = ["{}".join(message.rsplit(file.name, 1)) for message in said.notices]
        yield Content(file.name, kind, b"", parsed=parsed, documents_before=before, notices=shared)
        before += len(parsed.texts)


def text_lines(file: InputFile) -> Iterator[str]:
    """The lines of a file of any size, decoded as plain text is, for a reader that streams."""
    decoder = Decoder(file.name, file.options.encoding)
    for block in decoder.settled(_decodable_blocks(file.stream, file.name)):
        yield from decoder.recode(block).decode().removesuffix("\n").split("\n")
    for message in decoder.notices():
        notice(message.replace("{}", file.name))


@contextmanager
def unpacked(path: PathLike) -> Iterator[Any]:
    """A file's bytes as a buffered stream, with any compression undone."""
    with Path(path).expanduser().open("rb") as raw:
        decompress = _decompressor(raw.peek())
        yield raw if decompress is None else io.BufferedReader(_Counted(decompress(raw), lambda size: None))


def _decompressor(head: bytes) -> Callable[[IO[bytes]], Any] | None:
    return next((decompress for marks, decompress in _DECOMPRESSORS.items() if head.startswith(marks)), None)


def _decodable_blocks(stream: io.BufferedReader, name: str) -> Iterator[bytes]:
    """Blocks of whole lines, or the whole file if its encoding cannot be cut at a line's end."""
    # In UTF-16 and UTF-32 (NUL bytes, or a byte-order mark) an LF byte may be part of another character, and in
    # ISO-2022 (ESC $) a shift of character set holds across lines.
    head = stream.peek(1024)[:1024]
    if b"\0" in head or b"\x1b$" in head or head.startswith((b"\xff\xfe", b"\xfe\xff")):
        yield stream.read()
        return
    while True:
        pieces, size = [], 0
        while size < PART_BYTES and (piece := stream.read(min(_BLOCK_BYTES, PART_BYTES))):
            pieces.append(piece)
            size += len(piece)
        if size >= PART_BYTES:
            longest = max(working_memory() // 3, _BLOCK_BYTES)
            pieces.append(stream.readline(longest))
            if len(pieces[-1]) == longest:
                raise LimitError(
                    f"{name} has a line of more than {longest >> 20:,} MB; give a larger {spell('memory')}."
                )
        if not size:
            return
        yield b"".join(pieces)


def open_files(
    files: Sequence[File], options: ReadOptions, *, keep_raw: bool = False, wanted: Callable[[str], bool] | None = None
) -> Iterator[Content]:
    """Yield everything that these files hold, in order. ``wanted`` picks members of archives by name."""
    for file in files:
        yield from _Opener(file, options, keep_raw, wanted).contents()


def open_all(files: Sequence[File], options: ReadOptions, wanted: Callable[[str], bool] | None) -> list[Content] | None:
    """`open_files` for a worker process. ``None`` leaves the files to the caller: to word an error, or to stream."""
    contents = []
    try:
        for content in open_files(files, options, wanted=wanted):
            if content.documents_before:
                return None
            contents.append(content)
    except Exception:
        return None
    return contents
