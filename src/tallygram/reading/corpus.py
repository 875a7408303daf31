"""`Corpus`, and telling the kinds of source apart."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.errors import InputError, check_choice, listing
from tallygram.core.forking import refuse_if_forked
from tallygram.core.options import spell
from tallygram.core.strings import Strings
from tallygram.reading.batches import SKIPPED, Files, groups_of, stretches_of
from tallygram.reading.documents import BATCH_BYTES, Documents
from tallygram.reading.files.kinds import (
    FORMAT_NAMES,
    TABLES,
    format_by_name,
    format_of,
    has_known_suffix,
    is_archive_name,
    may_hold_table,
)
from tallygram.reading.files.paths import STANDARD_INPUT, File, find_files
from tallygram.reading.metadata import sheets
from tallygram.reading.metadata.cells import in_date_order
from tallygram.reading.metadata.filtering import Values, filtered
from tallygram.reading.metadata.filtering import notice_none_kept as notice_none_kept
from tallygram.reading.notes import Decision, Notes
from tallygram.reading.options import ReadOptions
from tallygram.reading.patterns import check_pattern
from tallygram.reading.plain_text import fields_of
from tallygram.reading.shaping import shape
from tallygram.reading.strings import from_strings, in_our_terms
from tallygram.reading.tables.rows import from_frame
from tallygram.reading.tagged.objects import from_token_frame

Reader = Callable[[Notes, bool], Iterable[Documents]]
"""Takes the notes to add to, and whether to find each document's own bytes."""
_SHARE_FILES = 20_000


class Corpus:
    """Documents with their original text and metadata. Files are read when the documents are asked for."""

    def __init__(
        self,
        readers: Sequence[Reader],
        options: ReadOptions,
        *,
        sheet: sheets.Sheet | None = None,
        whole: Corpus | None = None,
        token_settings: Mapping[str, Any] | None = None,
    ) -> None:
        self._readers, self._sheet, self._whole = readers, sheet, whole
        self._values: Values = {}
        self._has_told = self._is_loaded = False
        self.options = options
        self.token_settings = token_settings or {}
        """Those of the indexes and tokens among its sources, by name. It goes on using them."""
        self.files = [file for reader in readers for file in getattr(reader, "files", ())]
        """The files that it reads, pipes and any sheet of metadata among them."""
        self.decisions: list[Decision] = []
        """What was settled about its files, such as their text column and encoding, once they have been read."""

    def __repr__(self) -> str:
        if not self._is_loaded:
            return f"<Corpus of {listing(file.name for file in self.files[:5]) or 'texts'}, read when it is used>"
        return f"<Corpus of {len(self):,} document{'s' * (len(self) != 1)}>"

    @classmethod
    def from_texts(cls, texts: Iterable[str | None], **options: Any) -> Corpus:
        """A corpus of these very strings: none is ever taken for a file name, or cleaned unasked."""
        chosen = replace(_AS_GIVEN, **options) if options else _AS_GIVEN
        return cls([_strings_reader(texts, chosen)], chosen, sheet=_given_sheet(chosen))

    @classmethod
    def from_documents(cls, documents: Documents, token_settings: Mapping[str, Any] | None = None) -> Corpus:
        return cls([partial(_in_batches, documents)], _NO_OPTIONS, token_settings=token_settings)

    def batches(self, *, parts: bool = False, records: bool = False) -> Iterator[Documents]:
        """Yield the documents in order, a few megabytes at a time.

        With ``parts``, a very large document comes in several batches, each ending at a sentence end.
        With ``records``, rows, lines and paragraphs of files come with their own bytes.
        """
        if self._is_loaded and not (records and self._readers):
            return _in_batches(self.documents)
        found = self._telling(records)
        return found if parts else _rejoined(found)

    def _telling(self, records: bool) -> Iterator[Documents]:
        refuse_if_forked()
        notes = Notes()
        found = self._unfiltered(notes, records)
        if self.options.where:
            whole = self if self._whole is None else self._whole
            is_stream = any(isinstance(reader, _Once) for reader in self._readers)
            again = None if is_stream else partial(whole._unfiltered, Notes(), False)
            found = filtered(found, self.options.where, again, whole._values, explain=self._whole is None)
        yield from found
        self._tell(notes)

    def _tell(self, notes: Notes) -> None:
        if not self._has_told:
            self._has_told, self.decisions = True, notes.decisions
            notes.tell()

    def _unfiltered(self, notes: Notes, records: bool) -> Iterator[Documents]:
        options, joiner = self.options, self._sheet and sheets.Joiner(self._sheet)
        for batch in chain.from_iterable(reader(notes, records) for reader in self._readers):
            notes.remark(batch.remarks)
            if options.name_fields is not None:
                batch = replace(batch, fields=sheets.with_name_fields(batch.frame, options.name_fields, notes))
            if joiner:
                batch = replace(batch, fields=joiner.joined(batch.frame))
            if options.date_order is not None:
                batch = replace(batch, fields=in_date_order(batch.frame, options.date_order))
            yield batch
        if joiner and self._whole is None:
            joiner.finish(notes, is_unasked=options.meta is None)

    def shares(self, size: int, *, parts: bool = False) -> list[Corpus]:
        """Consecutive corpora of about ``size`` bytes that other processes can read; none unless this is just files.

        A large file of plain text, CSV or JSON Lines is read through here, to find where it can be cut. Only with
        ``parts`` is one document dealt to several shares, which must then be asked for ``parts`` too.
        """
        readers = [reader for reader in self._readers if isinstance(reader, Files)]
        if len(readers) < len(self._readers) or self._is_loaded:
            return []
        notes = Notes()
        found: list[Reader] = []
        for reader in readers:
            notes.add(SKIPPED, *reader.hidden)
            for group in groups_of(reader.files, size, _SHARE_FILES):
                is_large = group[0].size > size and group[0].name != reader.passed_over
                cut = stretches_of(group[0], size, self.options, notes, parts=parts) if is_large else []
                found.extend(cut or [replace(reader, files=group, hidden=())])
        if self._sheet:
            # No worker sees all the documents, so the sheet is checked here, as far as the files' names allow.
            names = [file.name for reader in readers for file in reader.files if file.name != reader.passed_over]
            joiner = sheets.Joiner(self._sheet)
            if not any(format_by_name(name) in TABLES or is_archive_name(name) for name in names):
                joiner.joined(fields_of(names))
            joiner.finish(notes, is_unasked=self.options.meta is None)
        self._tell(notes)
        # Only a condition may need a look at the whole. Taken here, that look is not taken by every worker.
        if self.options.where:
            again = partial(self._unfiltered, Notes(), False)
            list(filtered(islice(again(), 1), self.options.where, again, self._values, explain=False))
        whole = self if self.options.where else Corpus([], self.options)
        return [Corpus([reader], self.options, sheet=self._sheet, whole=whole) for reader in found]

    @cached_property
    def documents(self) -> Documents:
        """All the documents at once, kept in memory from then on."""
        documents = Documents.concat(list(self.batches()))
        self._is_loaded = True
        # Files can be read again for their records; anything else is let go.
        self._readers = self._readers if all(isinstance(reader, Files) for reader in self._readers) else []
        return documents

    @property
    def meta(self) -> pl.DataFrame:
        """A row for each document: ``document`` (its name), ``source`` and any other fields."""
        return self.documents.meta

    @property
    def texts(self) -> pl.Series:
        return self.documents.texts.to_series("text")

    def __len__(self) -> int:
        return len(self.documents)


_NO_OPTIONS, _AS_GIVEN = ReadOptions(), ReadOptions(gutenberg=False, keep_markup=True)


def _given_sheet(options: ReadOptions) -> sheets.Sheet | None:
    return None if options.meta is None or options.meta is False else sheets.read_sheet(options.meta, options.sheet)


def corpus_of(sources: Iterable[Any], chosen: ReadOptions) -> Corpus:
    """The corpus of these sources, each of which has been through `spread`."""
    readers: list[Reader] = []
    token_settings: dict[str, Any] = {}
    has_table = False
    for kind, run in groupby(sources, _kind):
        if kind == "path":
            hidden: list[str] = []
            readers.append(Files(find_files(list(run), hidden), hidden, chosen))
        elif kind == "text":
            readers.append(_strings_reader(list(run), chosen))
        else:
            for source in run:
                readers.append(_reader(source, chosen))
                token_settings |= source.token_settings if isinstance(source, Corpus) else {}
            has_table = True
    return _checked(readers, chosen, token_settings, has_table=has_table)


def corpus_of_files(files: Sequence[File], hidden: Sequence[str], options: ReadOptions) -> Corpus:
    """The corpus of files whose names need not be those that they have on the disk."""
    return _checked([Files(files, hidden, options)], options, {}, has_table=False)


def _checked(readers: list[Reader], options: ReadOptions, token_settings: dict[str, Any], *, has_table: bool) -> Corpus:
    check_choice("input format", options.input_format or "txt", FORMAT_NAMES)
    for pattern in filter(None, (options.remove, options.name_fields)):
        check_pattern(pattern)
    if options.name_fields is not None:
        sheets.check_name_fields(options.name_fields)
    of_files = [reader for reader in readers if isinstance(reader, Files)]
    files = [file for reader in of_files for file in reader.files]
    if options.text is not None and options.input_format is None and not has_table and not _has_table(files):
        raise InputError(
            f"{spell('text')} names a column, but the input is plain text; "
            f"if it is a table, give {spell('input_format')}."
        )
    sheet, passed_over = _given_sheet(options), None
    if isinstance(options.meta, str | os.PathLike):
        path = os.path.realpath(os.path.expanduser(options.meta))  # noqa: PTH111
        alike = (file for file in files if Path(file.path).name == Path(options.meta).name)
        passed_over = next((file.name for file in alike if os.path.realpath(file.path) == path), None)
    elif options.meta is None and options.text is None and options.input_format is None and files:
        sheet = sheets.find_sheet(files)
        passed_over = sheet.name if sheet else None
    for reader in of_files:
        reader.passed_over = passed_over
    readers = [_Once(r) if isinstance(r, Files) and any(map(_is_stream, r.files)) else r for r in readers]
    return Corpus(readers, options, sheet=sheet, token_settings=token_settings)


def _is_stream(file: File) -> bool:
    return file.path == STANDARD_INPUT or (file.listed and not Path(file.path).is_file())


def _has_table(files: Sequence[File]) -> bool:
    if any(may_hold_table(file.name) for file in files):
        return True
    if not files or _is_stream(files[0]) or not os.access(files[0].path, os.R_OK):
        return False
    with Path(files[0].path).open("rb") as opened:
        return format_of(files[0].name, opened.read(1 << 12)) != "txt"


def spread(source: Any) -> Sequence[Any]:
    """A collection of paths stands for its paths."""
    if isinstance(source, Iterator):
        first = next(source, ...)
        if isinstance(first, os.PathLike):
            return [first, *source]
        return [[] if first is ... else chain([first], source)]
    if isinstance(source, list | tuple | set) and source:
        if all(isinstance(item, os.PathLike) for item in source):
            return sorted(source) if isinstance(source, set) else source
        if all(isinstance(item, str) and has_known_suffix(item) and os.path.lexists(item) for item in source):
            raise InputError("A list of strings is a list of documents, but these name files; use read(*names).")
    return [source]


def _kind(source: Any) -> str:
    if isinstance(source, str) and not _looks_like_path(source):
        return "text"
    if isinstance(source, str | os.PathLike):
        return "path"
    return "object"


def _looks_like_path(string: str) -> bool:
    if "\n" in string or "\0" in string or len(string) > 4096:
        return False
    if os.path.lexists(string) or has_known_suffix(string):
        return True
    return bool(re.fullmatch(r"[\w~-]+(\.\w+)*|\S*[/\\*]\S*|(\.{0,2}/|~|[A-Z]:\\).*|.*[/\\]", string, re.ASCII))


def _reader(source: Any, options: ReadOptions) -> Reader:
    if isinstance(source, Documents):
        source = Corpus.from_documents(source)
    if isinstance(source, Corpus):
        return partial(_reshaped, source, options)
    source = in_our_terms(source)
    if isinstance(source, pl.Series):
        source = source.to_frame(options.text or "text")
    if isinstance(source, dict):
        if all(isinstance(text, str) for text in source.values()):
            source = {"document": list(map(str, source)), "text": list(source.values())}
        source = pl.DataFrame(source, strict=False)
    if isinstance(source, pl.DataFrame):
        if options.text is None and (tagged := from_token_frame(source)) is not None:
            return _reader(tagged, options)
        return partial(_from_frame, source, options)
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return _strings_reader(source, options)
    raise InputError(f"Cannot read a {type(source).__name__}; give paths, strings or a data frame.")


def _from_frame(table: pl.DataFrame, options: ReadOptions, notes: Notes, _records: bool) -> Iterator[Documents]:
    return from_frame(table, options, notes)


def _from_strings(texts: Iterable[Any], options: ReadOptions, *_: object) -> Iterator[Documents]:
    return from_strings(texts, options)


def _strings_reader(texts: Iterable[Any], options: ReadOptions) -> Reader:
    reader = partial(_from_strings, texts, options)
    return _Once(reader) if isinstance(texts, Iterator) else reader


class _Once:
    """A second pass over a stream would quietly find nothing, so it is refused."""

    def __init__(self, reader: Reader) -> None:
        self._unused, self.files = [reader], getattr(reader, "files", ())

    def __call__(self, notes: Notes, records: bool) -> Iterable[Documents]:
        if not self._unused:
            raise InputError("A generator or a pipe can be read only once; tokenize it, and use the tokens again.")
        return self._unused.pop()(notes, records)


def _in_batches(documents: Documents, *_: object) -> Iterator[Documents]:
    return map(documents.part, documents.texts.parts(BATCH_BYTES))


def _reshaped(corpus: Corpus, options: ReadOptions, _notes: Notes, records: bool) -> Iterator[Documents]:
    """The text has been cleaned as its first reader wished, so only what is asked for again is done."""
    options = replace(options, gutenberg=options.gutenberg or False, keep_markup=True)
    for batch in corpus.batches(records=records):
        again = shape(batch.texts, batch.fields, options, batch.wrapped, 0, batch.missing, batch.annotation)
        yield replace(again, rows=batch.rows, records=batch.records) if again.fields is batch.fields else again


def _rejoined(found: Iterable[Documents]) -> Iterator[Documents]:
    parts: list[Strings] = []
    for batch in found:
        parts.append(batch.texts)
        if batch.unfinished:
            continue
        if batch.continued:
            data = Strings.concat(parts).data
            batch = Documents(Strings(data, np.array([0, len(data)])), batch.wrapped, batch.fields)
        parts.clear()
        yield batch
