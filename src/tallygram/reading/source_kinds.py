"""Telling the kinds of source apart, and making one corpus of them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import polars as pl

from tallygram.core.errors import InputError, check_choice
from tallygram.core.notes import Notes
from tallygram.core.options import spell
from tallygram.core.patterns import check_pattern
from tallygram.metadata.row_labels import Places
from tallygram.reading import sheets
from tallygram.reading.batching.batches import Files
from tallygram.reading.cleaning.shaping import shape
from tallygram.reading.corpus import Corpus, Once, Reader, given_sheet, strings_reader
from tallygram.reading.documents import Documents
from tallygram.reading.files.kinds import format_names, format_of, has_known_suffix, may_hold_table
from tallygram.reading.files.paths import STANDARD_INPUT, File, find_files
from tallygram.reading.options import ReadOptions
from tallygram.reading.strings import in_our_terms
from tallygram.reading.tables.rows import from_frame
from tallygram.reading.tagged.objects import from_token_frame


def corpus_of(sources: Sequence[Any], chosen: ReadOptions) -> Corpus:
    """The corpus of these sources, each of which has been through `spread`."""
    readers: list[Reader] = []
    token_settings: dict[str, Any] = {}
    has_table = False
    for kind, run in groupby(sources, _kind):
        if kind == "path":
            hidden: list[str] = []
            readers.append(Files(find_files(list(run), hidden), hidden, chosen))
        elif kind == "text":
            readers.append(strings_reader(list(run), chosen))
        else:
            for source in run:
                readers.append(_reader(source, chosen))
                token_settings |= source.token_settings if isinstance(source, Corpus) else {}
            has_table = True
    corpus = _checked(readers, chosen, token_settings, has_table=has_table)
    # Several sources, or documents that are cut again, make a new input, which is numbered afresh.
    is_same = len(sources) == 1 and chosen.docs == "file" and not chosen.labels
    if is_same and isinstance(sources[0], Corpus) and (earlier := sources[0].places):
        corpus.places = Places(earlier) if chosen.where else earlier
    corpus.remake = partial(corpus_of, sources)
    return corpus


def corpus_of_files(files: Sequence[File], hidden: Sequence[str], options: ReadOptions) -> Corpus:
    """The corpus of files whose names need not be those that they have on the disk."""
    return _checked([Files(files, hidden, options)], options, {}, has_table=False)


def _checked(readers: list[Reader], options: ReadOptions, token_settings: dict[str, Any], *, has_table: bool) -> Corpus:
    check_choice("input format", options.input_format or "txt", format_names())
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
    sheet, passed_over = given_sheet(options), tuple[str, ...]()
    if isinstance(options.meta, str | os.PathLike):
        path = os.path.realpath(os.path.expanduser(options.meta))  # noqa: PTH111
        alike = (file for file in files if Path(file.path).name == Path(options.meta).name)
        passed_over = tuple(file.name for file in alike if os.path.realpath(file.path) == path)
    elif options.meta is None and options.input_format is None and files:
        sheet = sheets.find_sheet(files, options.text)
        passed_over = sheet.found_in if sheet else ()
    for reader in of_files:
        reader.passed_over = passed_over
    readers = [Once(r) if isinstance(r, Files) and any(map(_is_stream, r.files)) else r for r in readers]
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
        return partial(from_frame, source, options)
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return strings_reader(source, options)
    raise InputError(f"Cannot read a {type(source).__name__}; give paths, strings or a data frame.")


def _reshaped(corpus: Corpus, options: ReadOptions, _notes: Notes, records: bool) -> Iterator[Documents]:
    """The text has been cleaned as its first reader wished, so only what is asked for again is done."""
    options = replace(options, gutenberg=options.gutenberg or False, keep_markup=True)
    for batch in corpus.batches(records=records):
        again = shape(batch.texts, batch.fields, options, batch.wrapped, 0, batch.missing, batch.annotation)
        yield replace(again, rows=batch.rows, records=batch.records) if again.fields is batch.fields else again
