"""Reading each kind of source into batches of documents."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools
from tallygram.core.budget import working_memory
from tallygram.core.errors import InputError, listing
from tallygram.core.files import PathLike
from tallygram.core.progress import notice, track
from tallygram.core.strings import Strings
from tallygram.core.threads import ordered_map, thread_count, thread_map
from tallygram.reading.documents import STRINGS_SOURCE, Documents
from tallygram.reading.files.contents import Content, ignore_interrupts, open_all, open_files
from tallygram.reading.files.kinds import split_name
from tallygram.reading.files.parts import after_blank_line, recut
from tallygram.reading.files.paths import File, find_files
from tallygram.reading.line_shape import is_wrapped
from tallygram.reading.options import ReadOptions
from tallygram.reading.shaping import shape
from tallygram.reading.tables.layouts import header_line, layout, read_large_parquet, read_table, whole_rows
from tallygram.reading.tables.rows import USUAL_TEXT_COLUMNS, split_table, text_column

BATCH_BYTES = 1 << 21
_BATCH_FILES = 500
_BATCH_STRINGS = 1 << 16
_FEW_STRINGS = 500
# How much of an archive a thread unpacks before the consumer has asked for it.
_READ_AHEAD_BYTES = 1 << 25
# Opening and decoding a small file holds Python's lock, so this many are worth starting processes for.
_MANY_FILES = 4000


def from_strings(texts: Iterable[object], options: ReadOptions) -> Iterator[Documents]:
    """``None`` and NaN, which pandas puts in empty cells, are empty documents."""
    remaining, first, step = iter(texts), 1, 32
    while some := list(islice(remaining, step)):
        strings, missing = _encoded(some, first)
        batch = shape(strings, range(first, first + len(some)), options, missing=missing)
        yield from (
            map(batch.part, batch.texts.parts(2 * BATCH_BYTES)) if len(strings.data) > 2 * BATCH_BYTES else [batch]
        )
        first += len(some)
        # The next batch is sized by this one, since measuring each text would cost as much as the rest.
        step = min(64 * step, _BATCH_STRINGS, 1 + len(some) * BATCH_BYTES // (len(strings.data) + 1))


def _encoded(texts: list[object], first: int) -> tuple[Strings, Bools | None]:
    """The texts, and which are null."""
    if len(texts) > _FEW_STRINGS and isinstance(texts[0], str):
        # Polars is the faster on many, but refuses NaN and half an emoji.
        with suppress(TypeError, UnicodeError):
            return _from_series(pl.Series(texts, dtype=pl.String))
    missing = [not isinstance(text, str) for text in texts]
    encoded = Strings.from_bytes([_encode(text, number) for number, text in enumerate(texts, first)])
    return encoded, np.array(missing) if any(missing) else None


def _from_series(texts: pl.Series) -> tuple[Strings, Bools | None]:
    return Strings.from_series(texts), texts.is_null().to_numpy() if texts.has_nulls() else None


def _encode(text: object, number: int) -> bytes:
    if isinstance(text, str):
        return text.encode(errors="replace")
    if text is None or (isinstance(text, float) and math.isnan(text)):
        return b""
    raise InputError(f"Document {number} is of type {type(text).__name__}; give strings.")


def from_table(
    table: pl.DataFrame,
    options: ReadOptions,
    name: str = STRINGS_SOURCE,
    source: str = STRINGS_SOURCE,
    *,
    typed: bool = True,
    rows_before: int = 0,
) -> Iterator[Documents]:
    if not table.height:
        return
    texts, meta = split_table(table, options.text, name, source, typed=typed, rows_before=rows_before)
    batch_numbers = texts.str.len_bytes().fill_null(0).cast(pl.Int64).cum_sum() // BATCH_BYTES
    start = 0
    for length in batch_numbers.rle().struct.field("len"):
        cells, missing = _from_series(texts.slice(start, length))
        batch = shape(cells, meta.slice(start, length), options, missing=missing)
        is_by_row = options.docs == "file" and not options.labels
        yield replace(batch, rows=table.slice(start, length)) if is_by_row else batch
        start += length


def from_files(files: Sequence[File], hidden: Sequence[str], options: ReadOptions) -> Iterator[Documents]:
    """Read files on all cores, keeping their order."""
    groups = list(groups_of(files, BATCH_BYTES, _BATCH_FILES))
    skipped = list(hidden)
    ahead = min(_READ_AHEAD_BYTES, working_memory() // (16 * thread_count())) if len(groups) > 1 else 0

    def read_ahead(contents: Iterable[Content]) -> Iterator[Documents]:
        batches = _from_contents(contents, options, skipped)
        ready, size = [], 0
        while size < ahead and (batch := next(batches, None)) is not None:
            ready.append(batch)
            size += len(batch.texts.data)
        return chain(iter(ready), batches)

    with track("Reading", sum(file.size for file in files) or None) as advance:
        for group, batches in zip(groups, thread_map(read_ahead, _opened(groups, options)), strict=True):
            yield from batches
            advance(sum(file.size for file in group))
    if skipped:
        notice(f"Skipped as hidden or not text: {listing(sorted(skipped))}.")


def groups_of(files: Sequence[File], most_bytes: int, most_files: int) -> Iterator[list[File]]:
    group: list[File] = []
    size = 0
    for file in files:
        if group and (size + file.size > most_bytes or len(group) == most_files):
            yield group
            group, size = [], 0
        group.append(file)
        size += file.size
    if group:
        yield group


def _opened(groups: Sequence[Sequence[File]], options: ReadOptions) -> Iterator[Iterable[Content]]:
    def is_crowd(group: Sequence[File]) -> bool:
        # Another process cannot read our standard input or our pipes, which have no size.
        return len(group) > _BATCH_FILES // 4 and all(file.size or not file.listed for file in group)

    crowds = [group for group in groups if is_crowd(group)]
    count = thread_count()
    if count == 1 or sum(map(len, crowds)) < _MANY_FILES:
        yield from (open_files(group, options) for group in groups)
        return
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(count, initializer=ignore_interrupts)
    try:
        opened = ordered_map(pool, partial(open_all, options=options), crowds, 2 * count)
        yield from (next(opened) if is_crowd(group) else open_files(group, options) for group in groups)
    finally:
        pool.shutdown()


def _from_contents(contents: Iterable[Content], options: ReadOptions, skipped: list[str]) -> Iterator[Documents]:
    plain: list[Content] = []
    size = 0
    following = iter(contents)
    for content in following:
        if content.format is None:
            skipped.append(content.name)
            continue
        is_plain = content.format == "txt" and not content.unfinished
        if plain and (not is_plain or size + len(content.data) > BATCH_BYTES):
            yield _from_plain(plain, options)
            plain, size = [], 0
        if is_plain:
            plain.append(content)
            size += len(content.data)
        elif (found := content.parsed) is not None:
            texts = found.texts if isinstance(found.texts, Strings) else Strings.from_texts(found.texts)
            names = [content.name] if not found.numbered else [f"{content.name}:{n + 1}" for n in range(len(texts))]
            fields = {"document": names, "source": [split_name(content.name)[0]] * len(texts), **found.fields}
            for message in found.notices:
                notice(message)
            yield shape(texts, pl.DataFrame(fields), options, annotation=getattr(found, "annotation", None))
        elif content.format == "txt":
            yield from _from_large_text(content, following, options)
        else:
            yield from _from_table_file(content, following, options)
    if plain:
        yield _from_plain(plain, options)


def _from_large_text(first: Content, following: Iterator[Content], options: ReadOptions) -> Iterator[Documents]:
    """Its lines are judged by the first part, and each part ends where a sentence must."""
    wrapped = is_wrapped(Strings.from_bytes([first.data])) if options.line_breaks == "auto" else None
    wraps = options.line_breaks == "wrap" if wrapped is None else wrapped[0]
    by_line = options.docs == "line" or options.labels
    any_line = not options.dehyphenate and (by_line or (options.docs == "file" and not wraps))
    before = 0
    for number, content in enumerate(recut(first, following, len if any_line else after_blank_line)):
        part = _from_plain([content], options, wrapped, before)
        if by_line or options.docs == "paragraph":
            before += content.data.count(b"\n") if by_line else len(part)
            yield from map(part.part, part.texts.parts(BATCH_BYTES))
        else:
            yield replace(part, continued=number > 0, unfinished=content.unfinished)


def _from_table_file(first: Content, following: Iterator[Content], options: ReadOptions) -> Iterator[Documents]:
    rows_before = 0
    for table in _tables(
        first, following, [options.text] if options.text else USUAL_TEXT_COLUMNS, header=options.header
    ):
        if table.height:
            options = replace(options, text=text_column(table, options.text, first.name))
        typed = first.format in {"parquet", "json", "jsonl"}
        yield from from_table(
            table, options, first.name, split_name(first.name)[0], typed=typed, rows_before=rows_before
        )
        rows_before += table.height


def read_table_file(path: PathLike, expected: Sequence[str]) -> tuple[pl.DataFrame, str]:
    """A whole table as `read_table` gives it, and its format. Plain text is taken for TSV."""
    contents = open_files(find_files([Path(path)], []), ReadOptions())
    first = next(contents, None)
    if first is not None and first.format is not None:
        format = "tsv" if first.format == "txt" else first.format
        table = pl.concat(
            _tables(first._replace(format=format), (c._replace(format=format) for c in contents), expected),
            how="diagonal_relaxed",
        )
        if next(contents, None) is None:
            return table, format
    raise InputError(f"{path} is not a single table; name one file.")


def _tables(
    first: Content, following: Iterator[Content], expected: Sequence[str], *, header: bool = True
) -> Iterator[pl.DataFrame]:
    if first.path is not None:
        yield from read_large_parquet(first)
        return
    safe_cut: Callable[[bytes], int] = len
    heading = b""
    if first.unfinished and first.format != "jsonl":
        separator, names = layout(first, expected)
        safe_cut, heading = partial(whole_rows, separator=separator), header_line(separator, names) * header
    lines_before = 0
    for part in recut(first, following, safe_cut):
        # The name keeps a row number in a message true.
        later = part._replace(name=f"{part.name}, after line {lines_before:,},", data=heading + part.data)
        yield read_table(later if lines_before else part, expected, header=header)
        lines_before += part.data.count(b"\n") if part.unfinished else 0


def _from_plain(
    contents: Sequence[Content], options: ReadOptions, wrapped: Bools | None = None, before: int = 0
) -> Documents:
    names = [content.name for content in contents]
    fields = {"document": names, "source": [split_name(name)[0] for name in names]}
    folders = [name.rpartition("/")[0] or None for name in names]
    meta = pl.DataFrame(fields | ({"folder": folders} if any(folders) else {}))
    return shape(Strings.from_bytes([content.data for content in contents]), meta, options, wrapped, before)
