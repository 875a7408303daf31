"""Reading each kind of source into batches of documents."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

import polars as pl

from tallygram.core.container import starts_container
from tallygram.core.errors import InputError, listing
from tallygram.core.progress import notice, track
from tallygram.core.strings import Strings
from tallygram.core.threads import ordered_map, thread_count, thread_map
from tallygram.reading.contents import Content, ignore_interrupts, open_all, open_files, split_name
from tallygram.reading.documents import STRINGS_SOURCE, Documents
from tallygram.reading.files import File
from tallygram.reading.options import ReadOptions
from tallygram.reading.rows import USUAL_TEXT_COLUMNS, split_table
from tallygram.reading.shaping import shape
from tallygram.reading.tables import read_table

BATCH_BYTES = 1 << 21
_BATCH_FILES = 500
_BATCH_STRINGS = 1 << 16
# How much of an archive a thread unpacks before the consumer has asked for it.
_READ_AHEAD_BYTES = 1 << 25
# Opening and decoding a small file holds Python's lock, so this many are worth starting processes for.
_MANY_FILES = 4000


def from_strings(texts: Iterable[object], options: ReadOptions) -> Iterator[Documents]:
    """``None`` and NaN, which pandas puts in empty cells, are empty documents."""
    batch: list[bytes] = []
    size, first = 0, 1
    for text in texts:
        if isinstance(text, str):
            batch.append(text.encode(errors="replace"))
        elif text is None or text != text:
            batch.append(b"")
        else:
            raise InputError(f"Document {first + len(batch)} is of type {type(text).__name__}; give strings.")
        size += len(batch[-1])
        if size >= BATCH_BYTES or len(batch) >= _BATCH_STRINGS:
            yield shape(Strings.from_bytes(batch), range(first, first + len(batch)), options)
            batch, size, first = [], 0, first + len(batch)
    if batch:
        yield shape(Strings.from_bytes(batch), range(first, first + len(batch)), options)


def from_table(
    table: pl.DataFrame,
    options: ReadOptions,
    name: str = STRINGS_SOURCE,
    source: str = STRINGS_SOURCE,
    *,
    typed: bool = True,
) -> Iterator[Documents]:
    if not table.height:
        return
    texts, meta = split_table(table, options.text, name, source, typed=typed)
    batch_numbers = texts.str.len_bytes().fill_null(0).cast(pl.Int64).cum_sum() // BATCH_BYTES
    start = 0
    for length in batch_numbers.rle().struct.field("len"):
        yield shape(Strings.from_series(texts.slice(start, length)), meta.slice(start, length), options)
        start += length


def from_files(files: Sequence[File], hidden: Sequence[str], options: ReadOptions) -> Iterator[Documents]:
    """Read files on all cores, keeping their order."""
    groups = list(_groups(files))
    skipped = list(hidden)

    def read_ahead(contents: Iterable[Content]) -> Iterator[Documents]:
        batches = _from_contents(contents, options, skipped)
        ready, size = [], 0
        while size < _READ_AHEAD_BYTES and (batch := next(batches, None)) is not None:
            ready.append(batch)
            size += len(batch.texts.data)
        return chain(iter(ready), batches)

    with track("Reading", sum(file.size for file in files) or None) as advance:
        for group, batches in zip(groups, thread_map(read_ahead, _opened(groups, options)), strict=True):
            yield from batches
            advance(sum(file.size for file in group))
    if skipped:
        notice(f"Skipped as hidden or not text: {listing(sorted(skipped))}.")


def _groups(files: Sequence[File]) -> Iterator[list[File]]:
    group: list[File] = []
    size = 0
    for file in files:
        if group and (size + file.size > BATCH_BYTES or len(group) == _BATCH_FILES):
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
    for content in contents:
        if content.format is None or starts_container(content.data[:64]):
            skipped.append(content.name)
            continue
        if plain and (content.format != "txt" or size + len(content.data) > BATCH_BYTES):
            yield _from_plain(plain, options)
            plain, size = [], 0
        if content.format == "txt":
            plain.append(content)
            size += len(content.data)
        else:
            table = read_table(content, [options.text] if options.text else USUAL_TEXT_COLUMNS)
            typed = content.format in {"parquet", "json", "jsonl"}
            yield from from_table(table, options, content.name, split_name(content.name)[0], typed=typed)
    if plain:
        yield _from_plain(plain, options)


def _from_plain(contents: Sequence[Content], options: ReadOptions) -> Documents:
    names = [content.name for content in contents]
    fields = {"document": names, "source": [split_name(name)[0] for name in names]}
    folders = [name.rpartition("/")[0] or None for name in names]
    meta = pl.DataFrame(fields | ({"folder": folders} if any(folders) else {}))
    return shape(Strings.from_bytes([content.data for content in contents]), meta, options)
