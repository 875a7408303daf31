"""Reading files into batches of documents, on all cores and in order."""

import multiprocessing
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import polars as pl

from tallygram.core.errors import InputError, listing
from tallygram.core.notes import Notes
from tallygram.core.options import spell
from tallygram.core.progress import track
from tallygram.core.running.threads import thread_count, thread_map, working_memory
from tallygram.core.running.workers import helping_map
from tallygram.core.strings import Strings
from tallygram.reading.batching import plain_text
from tallygram.reading.batching.plain_text import TextReader, from_small_files, with_fields
from tallygram.reading.cleaning.shaping import shape, unlicensed
from tallygram.reading.documents import BATCH_BYTES, Documents
from tallygram.reading.files.catalogue import formats
from tallygram.reading.files.contents import Content, open_all, open_files
from tallygram.reading.files.kinds import format_by_name
from tallygram.reading.files.parts import recut
from tallygram.reading.files.paths import File
from tallygram.reading.files.protocol import Parsed
from tallygram.reading.options import ReadOptions
from tallygram.reading.tables.reader import TableReader

# Opening files holds the interpreter's lock, so threads do not help. Worker processes are started for this much
# work, counted in small text files.
_MANY_FILES = 4000
_BATCH_FILES = 500
# How much of an archive a thread unpacks before the consumer has asked for it.
_READ_AHEAD_BYTES = 1 << 25
_WITH_ELEMENTS = {"select": ("html", "xml"), "each": ("html", "xml", "conllu", "vertical")}
SKIPPED = "Skipped as hidden, links or not text: {}."


@dataclass
class Files:
    """Some files as a source of batches. Groups of them are opened apart, and come out in order."""

    files: Sequence[File]
    hidden: Sequence[str]
    options: ReadOptions
    passed_over: tuple[str, ...] = ()
    """The names of the files, or of archives' members, that are the others' metadata."""

    def __call__(self, notes: Notes, records: bool) -> Iterator[Documents]:
        notes.add(SKIPPED, *self.hidden)
        files = [file for file in self.files if file.name not in self.passed_over]
        # Each group of files costs this process a few data frames. So groups are made larger, as long as that leaves
        # sixteen of them for every core.
        most_work = min(max(sum(map(_work, files)) // (16 * thread_count()), _BATCH_FILES), 6 * _BATCH_FILES)
        groups = list(groups_of(files, BATCH_BYTES, most_work))
        ahead = min(_READ_AHEAD_BYTES, working_memory() // (16 * thread_count())) if len(groups) > 1 else 0

        def read_ahead(contents: Iterable[Content]) -> Iterator[Documents]:
            batches = _from_contents(contents, self.options, notes)
            ready, size = [], 0
            while size < ahead and (batch := next(batches, None)) is not None:
                ready.append(batch)
                size += len(batch.texts.data)
            return chain(iter(ready), batches)

        with track("Reading", sum(file.size for file in files) or None) as advance:
            for group, batches in zip(groups, thread_map(read_ahead, self._opened(groups, records)), strict=True):
                yield from batches
                advance(sum(file.size for file in group))

    def _opened(self, groups: Sequence[Sequence[File]], records: bool) -> Iterator[Iterable[Content]]:
        """Each group's contents, opened by worker processes where there is enough work to repay starting them."""

        def is_heavy(group: Sequence[File]) -> bool:
            # Another process cannot read our standard input or our pipes, which have no size.
            return sum(map(_work, group)) > _BATCH_FILES // 4 and all(file.size or not file.listed for file in group)

        wanted = partial(_is_not_among, self.passed_over) if self.passed_over else None
        open_here = partial(open_files, options=self.options, keep_raw=records, wanted=wanted)
        count = thread_count()
        # A process that is itself one of a pool starts no workers, since its siblings use the other cores.
        is_alone = count == 1 or records or multiprocessing.parent_process() is not None
        heavy = [] if is_alone else [group for group in groups if is_heavy(group)]
        if len(heavy) < 2 or sum(_work(file) for group in heavy for file in group) < _MANY_FILES:
            yield from map(open_here, groups)
            return
        work = partial(open_all, options=replace(self.options, meta=None, where=None), wanted=wanted)
        with closing(helping_map(work, heavy, min(count - 1, len(heavy)))) as opened:
            for group in groups:
                try:
                    found = next(opened) if is_heavy(group) else None
                except ChildProcessError as error:
                    raise InputError(
                        f"The process that was reading {group[0].name} to {group[-1].name} was killed or crashed; "
                        f"free some memory or give {spell('threads', 1)}, or look for a damaged file among those."
                    ) from error
                yield open_here(group) if found is None else found


def _is_not_among(names: Sequence[str], name: str) -> bool:
    return name not in names


def refuse_if_unreadable(readers: Sequence[Files]) -> None:
    """Reads only as far as the first file that holds text."""
    skipped: list[str] = []
    reasons: list[str] = []
    for reader in readers:
        skipped += reader.hidden
        for content in open_files(
            [file for file in reader.files if file.name not in reader.passed_over], reader.options
        ):
            if content.format is not None:
                return
            skipped.append(content.name)
            reasons += content.notices
    if reasons:
        raise InputError(f"None of the files could be read: {reasons[0]}")
    cause = (
        f"has only hidden files, links or files that are not text ({listing(skipped)})" if skipped else "has no files"
    )
    raise InputError(f"There is nothing to read, as the input {cause}; check its name.")


def _work(file: File) -> int:
    """What a file costs under the interpreter's lock, in small text files. Readers of documents hold it throughout."""
    format = formats().get(format_by_name(file.name))
    return 40 + file.size // 1000 if format and not format.is_tagged else 1


def groups_of(files: Sequence[File], most_bytes: int, most_work: int) -> Iterator[list[File]]:
    group: list[File] = []
    size = work = 0
    for file in files:
        if group and (size + file.size > most_bytes or work >= most_work):
            yield group
            group, size, work = [], 0, 0
        group.append(file)
        size, work = size + file.size, work + _work(file)
    if group:
        yield group


def noted(contents: Iterable[Content], notes: Notes) -> Iterator[Content]:
    """Pass the contents on, adding their notices and encodings to ``notes``."""
    for content in contents:
        for message in content.notices if content.format else ():
            if "{}" in message:
                notes.add(message, content.name)
            else:
                notes.remark([message])
        if content.parsed is not None and not content.documents_before and _is_blank(content.parsed):
            notes.add("Found no text in {}.", content.name)
        if not content.unfinished and content.format not in {None, "xlsx", "parquet"} and content.parsed is None:
            notes.decide("encoding", content.encoding or "utf-8", content.name)
        yield content


def _is_blank(parsed: Parsed) -> bool:
    return isinstance(parsed.texts, list) and not any(parsed.texts)


def reader_for(content: Content, options: ReadOptions) -> TextReader | TableReader:
    return TextReader(options) if content.format == "txt" else TableReader.of_documents(options)


def _from_contents(contents: Iterable[Content], options: ReadOptions, notes: Notes) -> Iterator[Documents]:
    """Small files of one kind go into one batch, since each batch costs as much as many of them."""
    alike: list[Content] = []
    size = 0
    following = noted(contents, notes)
    for content in following:
        if content.format is None:
            if content.notices:
                notes.skip(content.notices)
            else:
                notes.add(SKIPPED, content.name)
            continue
        _note_idle_selectors(content, options, notes)
        is_small = _is_small(content, options)
        is_alike = is_small and alike and (content.parsed is None) == (alike[0].parsed is None)
        if alike and (not is_alike or size + _size(content) > BATCH_BYTES):
            yield _together(alike, options, notes)
            alike, size = [], 0
        if is_small:
            alike.append(content)
            size += _size(content)
        elif content.parsed is not None:
            yield _from_parsed(content, content.parsed, options, notes)
        else:
            reader = reader_for(content, options)
            for part in recut(content, following, reader.safe_cut):
                yield from reader.read(part, notes)
    if alike:
        yield _together(alike, options, notes)


def _note_idle_selectors(content: Content, options: ReadOptions, notes: Notes) -> None:
    for name, kinds in _WITH_ELEMENTS.items():
        if getattr(options, name) and content.format not in kinds:
            notes.add(f"{spell(name)} is for HTML and XML, so it has no effect on {{}}.", content.name)
    if options.sheet is not None and options.meta is None and content.format != "xlsx":
        notes.add(f"{spell('sheet')} is for workbooks, so it has no effect on {{}}.", content.name)


def _is_small(content: Content, options: ReadOptions) -> bool:
    """Whether this is one whole text that can share a batch with others."""
    if (parsed := content.parsed) is not None:
        return not parsed.numbered and parsed.annotation is None and isinstance(parsed.texts, list)
    has_records = content.raw is not None and options.cuts_files
    is_long = content.unfinished or len(content.data) > plain_text.JUDGED_BYTES
    return content.format == "txt" and not is_long and not has_records


def _size(content: Content) -> int:
    return len(content.data) if content.parsed is None else len(content.parsed.texts[0])


def _together(contents: Sequence[Content], options: ReadOptions, notes: Notes) -> Documents:
    found = [content.parsed for content in contents if content.parsed is not None]
    if not found:
        return from_small_files(contents, options, notes)
    notes.remark(message for parsed in found for message in parsed.notices)
    names = dict.fromkeys(name for parsed in found for name in parsed.fields)
    fields = {name: [parsed.fields.get(name, [None])[0] for parsed in found] for name in names}
    files = [content.name for content in contents]
    texts = unlicensed(Strings.from_texts(parsed.texts[0] for parsed in found), files, options, notes)
    return shape(
        texts, with_fields(plain_text.fields_of(files), fields), replace(options, gutenberg=False, keep_markup=True)
    )


def _from_parsed(content: Content, parsed: Parsed, options: ReadOptions, notes: Notes) -> Documents:
    notes.remark(parsed.notices)
    name, first = content.name, content.documents_before + 1
    texts = parsed.texts if isinstance(parsed.texts, Strings) else Strings.from_texts(parsed.texts)
    names = [f"{name}:{number}" for number in range(first, first + len(texts))] if parsed.numbered else [name]
    of_file = plain_text.fields_of([name]).drop("document")
    own = pl.DataFrame({"document": names}, {"document": pl.String}).join(of_file, how="cross", maintain_order="left")
    plain = replace(options, gutenberg=options.gutenberg or False, keep_markup=True)
    return shape(texts, with_fields(own, dict(parsed.fields)), plain, annotation=parsed.annotation)
