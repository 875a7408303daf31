"""`Corpus`, and telling the kinds of source apart."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.errors import InputError, check_choice, listing
from tallygram.core.progress import notice
from tallygram.core.strings import Strings
from tallygram.reading import batches
from tallygram.reading.documents import Documents
from tallygram.reading.files.kinds import FORMAT_NAMES, has_known_suffix, may_hold_table
from tallygram.reading.files.paths import STANDARD_INPUT, File, find_files
from tallygram.reading.metadata.fields import match_name, rows_where
from tallygram.reading.options import ReadOptions, Where
from tallygram.reading.patterns import check_pattern
from tallygram.reading.shaping import shape
from tallygram.reading.tagged.objects import from_token_frame

Reader = Callable[[], Iterable[Documents]]
_SHARE_FILES = 20_000


@dataclass
class _Files:
    files: Sequence[File]
    hidden: Sequence[str]
    options: ReadOptions

    def __call__(self) -> Iterator[Documents]:
        return batches.from_files(self.files, self.hidden, self.options)


class Corpus:
    """Documents with their original text and metadata. Files are read when the documents are asked for."""

    def __init__(
        self,
        readers: Sequence[Reader],
        options: ReadOptions,
        *,
        is_share: bool = False,
        token_settings: Mapping[str, Any] | None = None,
    ) -> None:
        self._readers, self._is_share = readers, is_share
        self.options = options
        self.token_settings = token_settings or {}
        """Those of the indexes and tokens among its sources, by name. It goes on using them."""

    @classmethod
    def from_texts(cls, texts: Iterable[str | None], **options: Any) -> Corpus:
        """A corpus of these very strings: none is ever taken for a file name."""
        chosen = ReadOptions(**options)
        return cls([_strings_reader(texts, chosen)], chosen)

    @classmethod
    def from_documents(cls, documents: Documents, token_settings: Mapping[str, Any] | None = None) -> Corpus:
        return cls([partial(_in_batches, documents)], ReadOptions(), token_settings=token_settings)

    def batches(self, *, parts: bool = False, records: bool = False) -> Iterator[Documents]:
        """Yield the documents in order, a few megabytes at a time.

        With ``parts``, a very large document comes in several batches, each ending at a sentence end.
        """
        found: Iterator[Documents] = chain.from_iterable(read_batches() for read_batches in self._readers)
        if self.options.where:
            found = _filtered(found, self.options.where, explain=not self._is_share)
        return found if parts else _rejoined(found)

    def shares(self, size: int) -> list[Corpus]:
        """Consecutive corpora of about ``size`` bytes that other processes can read; none unless this is just files."""
        readers = [reader for reader in self._readers if isinstance(reader, _Files)]
        if len(readers) < len(self._readers):
            return []
        return [
            Corpus([_Files(group, () if number else reader.hidden, self.options)], self.options, is_share=True)
            for reader in readers
            for number, group in enumerate(batches.groups_of(reader.files, size, _SHARE_FILES))
        ]

    @cached_property
    def documents(self) -> Documents:
        """All the documents at once, kept in memory from then on."""
        documents = Documents.concat(list(self.batches()))
        self._readers = [partial(_in_batches, documents)]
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


def corpus_of(sources: Iterable[Any], chosen: ReadOptions) -> Corpus:
    """The corpus of these sources, each of which has been through `spread`."""
    check_choice("input format", chosen.input_format or "txt", FORMAT_NAMES)
    if chosen.remove is not None:
        check_pattern(chosen.remove)
    readers: list[Reader] = []
    token_settings: dict[str, Any] = {}
    needs_table = chosen.text is not None and chosen.input_format is None
    for kind, run in groupby(sources, _kind):
        if kind == "path":
            hidden: list[str] = []
            found = find_files(list(run), hidden)
            reader: Reader = _Files(found, hidden, chosen)
            needs_table &= not any(may_hold_table(file.name) for file in found)
            is_stream = any(
                file.path == STANDARD_INPUT or (file.listed and not Path(file.path).is_file()) for file in found
            )
            readers.append(_once(reader) if is_stream else reader)
        elif kind == "text":
            readers.append(_strings_reader(list(run), chosen))
        else:
            for source in run:
                readers.append(_reader(source, chosen))
                token_settings |= source.token_settings if isinstance(source, Corpus) else {}
            needs_table = False
    if needs_table:
        raise InputError("--text names a column, but the input is plain text; if it is a table, give --input-format.")
    return Corpus(readers, chosen, token_settings=token_settings)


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
    if isinstance(source, Corpus):
        return partial(_reshaped, source.batches, options)
    if isinstance(source, Documents):
        return partial(_reshaped, partial(_in_batches, source), options)
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if type(source).__module__.partition(".")[0] == "pandas":
        source = _from_pandas(source)
    if isinstance(source, pl.Series):
        source = source.to_frame(options.text or "text")
    if isinstance(source, dict):
        if all(isinstance(text, str) for text in source.values()):
            source = {"document": list(map(str, source)), "text": list(source.values())}
        source = pl.DataFrame(source, strict=False)
    if isinstance(source, pl.DataFrame):
        if options.text is None and (tagged := from_token_frame(source)) is not None:
            return _reader(tagged, options)
        return partial(batches.from_table, source, options)
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return _strings_reader(source, options)
    raise InputError(f"Cannot read a {type(source).__name__}; give paths, strings or a data frame.")


def _from_pandas(source: Any) -> pl.Series | pl.DataFrame:
    """Goes through lists, since Polars' own conversion needs PyArrow."""
    if source.ndim == 1:
        return pl.Series(source.astype(object).where(source.notna(), None).tolist(), strict=False)
    return pl.DataFrame({str(name): _from_pandas(column) for name, column in source.items()})


def _strings_reader(texts: Iterable[Any], options: ReadOptions) -> Reader:
    reader = partial(batches.from_strings, texts, options)
    return _once(reader) if isinstance(texts, Iterator) else reader


def _once(reader: Reader) -> Reader:
    """A second pass over a stream would quietly find nothing, so it is refused."""
    unused = [reader]

    def read_once() -> Iterable[Documents]:
        if not unused:
            raise InputError("A generator or a pipe can be read only once; tokenize it, and use the tokens again.")
        return unused.pop()()

    return read_once


def _in_batches(documents: Documents) -> Iterator[Documents]:
    return map(documents.part, documents.texts.parts(batches.BATCH_BYTES))


def _reshaped(reader: Reader, options: ReadOptions) -> Iterator[Documents]:
    for batch in reader():
        yield shape(
            batch.texts, batch.fields, options, batch.wrapped, missing=batch.missing, annotation=batch.annotation
        )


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


def _filtered(unfiltered: Iterable[Documents], where: Where, *, explain: bool) -> Iterator[Documents]:
    """A field need not be in every source, only in one."""
    seen: dict[str, None] = {}
    kept = 0
    for batch in unfiltered:
        meta = batch.meta
        seen |= dict.fromkeys(meta.columns)
        if all(match_name(name, meta.columns) for name in where):
            rows = np.flatnonzero(rows_where(meta, where))
            kept += len(rows)
            if len(rows):
                yield batch.take(rows)
    if explain and seen and not kept:
        rows_where(pl.DataFrame(schema=dict.fromkeys(seen, pl.String)), where)
        notice_none_kept(where)


def notice_none_kept(where: Where) -> None:
    wanted = (
        f"{name}={listing(value) if isinstance(value, list | tuple | set) else value}" for name, value in where.items()
    )
    notice(f"No document has {' and '.join(wanted)}; stats --by FIELD lists the values.")
