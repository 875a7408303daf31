"""Tagged text that comes as Python objects: a data frame with a row for each token, or spaCy's documents."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.notes import Notes
from tallygram.core.strings import Strings
from tallygram.reading.documents import STRINGS_SOURCE, Documents
from tallygram.reading.files.protocol import Parsed
from tallygram.reading.options import ReadOptions
from tallygram.reading.strings import in_our_terms, is_empty_cell
from tallygram.reading.tables.rows import from_frame
from tallygram.reading.tagged.spacy_docs import docs_in, from_docs, is_spacy
from tallygram.reading.tagged.token_rows import read_frame, token_columns


def from_token_frame(table: pl.DataFrame) -> Documents | None:
    """The documents of a frame, if it has a row for each token."""
    roles = token_columns(table) if table.height else None
    return None if roles is None else _documents(read_frame(table, roles))


def with_spacy_read(source: Any, text: str | None) -> Any:
    """The documents of a spaCy ``Doc``, of several, or of a frame's column of them; any other source as it is."""
    if "spacy" not in sys.modules:
        return source
    if is_spacy(source):
        return _documents(from_docs(docs_in(source)))
    if isinstance(source, Iterator):
        first = next(source, ...)
        source = iter(()) if first is ... else chain([first], source)
        return _documents(from_docs(source)) if is_spacy(first) else source
    if isinstance(source, pl.DataFrame) or (hasattr(source, "iloc") and source.ndim == 2):
        names = [name for name in source.columns if _holds_docs(source[name])]
        chosen = next((name for name in names if text in (None, name)), None)
        return source if chosen is None else _from_column(source, chosen, names)
    return _documents(from_docs(source)) if _holds_docs(source) else source


def _holds_docs(column: Any) -> bool:
    is_column = isinstance(column, list | tuple) or str(getattr(column, "dtype", "")).lower() == "object"
    return is_column and is_spacy(next((cell for cell in column if not is_empty_cell(cell)), None))


def _from_column(frame: Any, name: str, of_docs: list[str]) -> Documents:
    """The columns that hold no documents give the fields, as those of any frame do."""
    found = _documents(from_docs(frame[name]))
    others = in_our_terms(frame[[other for other in frame.columns if other not in of_docs]])
    table = pl.DataFrame([*others, found.texts.to_series(str(name))])
    options = ReadOptions(text=str(name), gutenberg=False, keep_markup=True)
    return replace(found, fields=Documents.concat(list(from_frame(table, options, Notes(), False))).fields)


def _documents(parsed: Parsed) -> Documents:
    texts = parsed.texts if isinstance(parsed.texts, Strings) else Strings.from_texts(parsed.texts)
    names = {"document": [str(n + 1) for n in range(len(texts))], "source": [STRINGS_SOURCE] * len(texts)}
    fields = pl.DataFrame(names | dict(parsed.fields), strict=False)
    return Documents(texts, np.zeros(len(texts), np.bool_), fields, annotation=parsed.annotation)
