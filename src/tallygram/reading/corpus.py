"""`Corpus`: documents that are read when they are asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.errors import InputError, listing
from tallygram.core.notes import Decision, Notes
from tallygram.core.options import check_names
from tallygram.core.running.threads import refuse_if_forked
from tallygram.core.strings import Strings
from tallygram.metadata.cells import in_date_order
from tallygram.metadata.row_labels import Places
from tallygram.reading import sheets
from tallygram.reading.batching.batches import SKIPPED, Files, groups_of, refuse_if_unreadable
from tallygram.reading.batching.plain_text import fields_of
from tallygram.reading.batching.stretches import stretches_of
from tallygram.reading.documents import BATCH_BYTES, Documents
from tallygram.reading.files.kinds import TABLES, format_by_name, is_archive_name
from tallygram.reading.options import ReadingOptions, ReadOptions
from tallygram.reading.selection import Values, filtered
from tallygram.reading.strings import from_strings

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
        self._notes: Notes | None = None
        self._has_told = self._is_loaded = False
        self.options = options
        self.places = Places() if options.where else None
        """Where the documents read so far stand in the input; ``None`` if none can have been left out."""
        self.given: Mapping[str, Any] = {}
        """The reading options as `read` was given them."""
        self.remake: Callable[[ReadOptions], Corpus] | None = None
        """Makes a corpus of the same sources with other options, until these have been read."""
        self.token_settings = token_settings or {}
        """The token options of any indexes or tokens among the sources. They still apply when this is tokenised."""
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
        check_names("reading option", options, ReadingOptions.__annotations__)
        chosen = replace(_AS_GIVEN, **options) if options else _AS_GIVEN
        return cls([strings_reader(texts, chosen)], chosen, sheet=given_sheet(chosen))

    @classmethod
    def from_documents(
        cls, documents: Documents, token_settings: Mapping[str, Any] | None = None, places: Places | None = None
    ) -> Corpus:
        corpus = cls([partial(_in_batches, documents)], _NO_OPTIONS, token_settings=token_settings)
        corpus.places = places
        return corpus

    def as_written(self) -> Corpus:
        """This corpus with no cleaning but what was asked for, if it is still to be read."""
        if self.remake is None:
            return self
        options = replace(self.options, keep_markup=True, gutenberg=self.options.gutenberg or False)
        if options == self.options:
            return self
        remade = self.remake(options)
        remade.places = self.places
        return remade

    def batches(self, *, parts: bool = False, records: bool = False) -> Iterator[Documents]:
        """Yield the documents in order, a few megabytes at a time.

        With ``parts``, a very large document comes in several batches, each ending at a sentence end.
        With ``records``, rows, lines and paragraphs of files come with their own bytes.
        """
        if self._is_loaded and not (records and self._readers):
            return _in_batches(self.documents)
        found = self._telling(records)
        if self.options.tagger is not None:
            from tallygram.reading.tagged.tagging import with_tags

            return with_tags(_rejoined(found), self.options.tagger)
        return found if parts else _rejoined(found)

    def _telling(self, records: bool) -> Iterator[Documents]:
        """One pass over the sources, less what ``where`` rules out. Its notices are given at the end."""
        refuse_if_forked()
        notes = self._notes or Notes()
        found = self._unfiltered(notes, records)
        if self.options.where and self.places:
            whole = self if self._whole is None else self._whole
            is_stream = any(isinstance(reader, Once) for reader in self._readers)
            again = None if is_stream else partial(whole._unfiltered, Notes(), False)
            found = filtered(
                found, self.options.where, again, whole._values, notes, self.places, explain=self._whole is None
            )
        yield from found
        self._tell(notes)

    def _tell(self, notes: Notes) -> None:
        if not self._has_told:
            self._has_told, self.decisions = True, notes.decisions
            notes.tell()

    def _unfiltered(self, notes: Notes, records: bool) -> Iterator[Documents]:
        options, joiner = self.options, self._sheet and sheets.Joiner(self._sheet)
        batch = None
        for batch in chain.from_iterable(reader(notes, records) for reader in self._readers):
            notes.remark(batch.remarks)
            if options.name_fields is not None:
                batch = replace(batch, fields=sheets.with_name_fields(batch.frame, options.name_fields, notes))
            if joiner:
                batch = replace(batch, fields=joiner.joined(batch.frame))
            if options.date_order is not None:
                batch = replace(batch, fields=in_date_order(batch.frame, options.date_order))
            yield batch
        if batch is None and self._whole is None:
            self._refuse_if_unreadable()
        if joiner and self._whole is None:
            joiner.finish(notes, is_unasked=options.meta is None)

    def _refuse_if_unreadable(self) -> None:
        """An empty table is an answer about no documents; a folder of scans or photographs is a mistake."""
        readers = [reader for reader in self._readers if isinstance(reader, Files)]
        if readers and len(readers) == len(self._readers):
            refuse_if_unreadable(readers)

    def shares(self, size: int, *, parts: bool = False) -> list[Corpus]:
        """Consecutive corpora of about ``size`` bytes that other processes can read; none unless this is just files.

        A large file of plain text, CSV or JSON Lines is read through here, to find where it can be cut. Only with
        ``parts`` is one document dealt to several shares, which must then be asked for ``parts`` too.
        """
        readers = [reader for reader in self._readers if isinstance(reader, Files)]
        if len(readers) < len(self._readers) or self._is_loaded:
            return []
        if self._whole is None:
            self._refuse_if_unreadable()
        notes = self._notes or Notes()
        parts &= self.options.tagger is None
        found: list[Reader] = []
        for reader in readers:
            notes.add(SKIPPED, *reader.hidden)
            for group in groups_of(reader.files, size, _SHARE_FILES):
                is_large = group[0].size > size and group[0].name not in reader.passed_over
                cut = stretches_of(group[0], size, self.options, notes, parts=parts) if is_large else []
                found.extend(cut or [replace(reader, files=group, hidden=())])
        if self._sheet:
            # No worker sees all the documents, so the sheet is checked here, as far as the files' names allow.
            names = [file.name for reader in readers for file in reader.files if file.name not in reader.passed_over]
            joiner = sheets.Joiner(self._sheet)
            if not any(format_by_name(name) in TABLES or is_archive_name(name) for name in names):
                joiner.joined(fields_of(names))
            joiner.finish(notes, is_unasked=self.options.meta is None)
        self._tell(notes)
        # A condition on a date such as 1/2/2024 needs that whole column. Filtering one batch here reads the column
        # into `_values`, which saves every worker from reading it again.
        if self.options.where:
            again = partial(self._unfiltered, Notes(), False)
            list(
                filtered(islice(again(), 1), self.options.where, again, self._values, Notes(), Places(), explain=False)
            )
        whole = self if self.options.where else Corpus([], self.options)
        return [Corpus([reader], self.options, sheet=self._sheet, whole=whole) for reader in found]

    def each_file(self, notes: Notes) -> list[Corpus]:
        """A corpus for each file of text, if this is just files. They add to ``notes``, for the caller to tell once."""
        readers = [reader for reader in self._readers if isinstance(reader, Files)]
        if len(readers) < len(self._readers):
            return []
        self._refuse_if_unreadable()
        whole = self if self.options.where else Corpus([], self.options)
        corpora = []
        for reader in readers:
            notes.add(SKIPPED, *reader.hidden)
            for file in (file for file in reader.files if file.name not in reader.passed_over):
                one = Corpus([replace(reader, files=[file], hidden=())], self.options, sheet=self._sheet, whole=whole)
                one._notes, one._has_told = notes, True
                corpora.append(one)
        return corpora

    @cached_property
    def documents(self) -> Documents:
        """All the documents at once, kept in memory from then on."""
        documents = Documents.concat(list(self.batches()))
        self._is_loaded, self.remake = True, None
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


def given_sheet(options: ReadOptions) -> sheets.Sheet | None:
    return None if options.meta is None or options.meta is False else sheets.read_sheet(options.meta, options.sheet)


def strings_reader(texts: Iterable[Any], options: ReadOptions) -> Reader:
    reader = partial(from_strings, texts, options)
    return Once(reader) if isinstance(texts, Iterator) else reader


class Once:
    """A second pass over a stream would quietly find nothing, so it is refused."""

    def __init__(self, reader: Reader) -> None:
        self._unused, self.files = [reader], getattr(reader, "files", ())

    def __call__(self, notes: Notes, records: bool) -> Iterable[Documents]:
        if not self._unused:
            raise InputError("A generator or a pipe can be read only once; tokenize it, and use the tokens again.")
        return self._unused.pop()(notes, records)


def _in_batches(documents: Documents, *_: object) -> Iterator[Documents]:
    return map(documents.part, documents.texts.parts(BATCH_BYTES))


def _rejoined(found: Iterable[Documents]) -> Iterator[Documents]:
    """Put together again each large document that was read in parts."""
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
