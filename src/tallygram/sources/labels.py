"""Labelled documents, however they come: a table, labelled lines, a folder or a file for each label."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeAlias, Unpack

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools
from tallygram.core.errors import InputError, listing
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.metadata.fields import field, match_name
from tallygram.reading.cleaning.shaping import LABELLED_LINE, shape
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.reading.options import ReadingOptions, ReadOptions
from tallygram.reading.strings import in_our_terms, is_empty_cell
from tallygram.sources.opening import as_corpus
from tallygram.sources.options import Source

_USUAL_FIELDS = ("label", "language", "lang", "class", "category")
_PLAIN_FIELDS = {"document", "source", "folder", "line", "paragraph"}
_SAMPLE_DOCUMENTS, _SAMPLE_BYTES = 200, 20_000


Labels: TypeAlias = str | Iterable[Any] | None
"""The name of the field that holds the labels, or a label for each document: a list, an array or a column."""


def labelled_corpus(source: Source, label: Labels = None, **options: Unpack[ReadingOptions]) -> Corpus:
    """The documents, with their labels in the field ``label``: numbers and truth values as such, the rest as text.

    Unless ``label`` is given, it is the first of these that exists: a field with a usual name,
    the labels of lines such as ``D12: text``, each file's folder, each file's name. A file that stands
    for a label is cut into its lines, or its paragraphs if it is hard-wrapped.
    """
    corpus = as_corpus(source, **options)
    documents = corpus.documents
    if not len(documents):
        raise InputError("There are no documents; give text with labels.")
    if label is None and isinstance(source, dict) and all(isinstance(text, str) for text in source.values()):
        keys = _column(source) if len(source) == len(documents) else documents.meta["document"]
        documents, label = _cut_up(_with_labels(documents, keys)), "label"
    if label is None:
        documents, label = _find_labels(documents)
    values = field(documents.meta, label) if isinstance(label, str) else _column(label)
    if len(values) != len(documents):
        raise InputError(f"There are {len(values):,} labels for {len(documents):,} documents; give one for each.")
    documents = _with_labels(documents, values)
    missing = documents.meta["label"].is_null().to_numpy()
    if missing.all():
        what = f"The field {label!r} is" if isinstance(label, str) else "The labels are all"
        raise InputError(f"{what} empty; choose another {spell('label')}.")
    if missing.any():
        notice(f"Left out for having no label: {listing(documents.meta['document'].filter(missing))}.")
        documents = documents.take(np.flatnonzero(~missing))
    return Corpus.from_documents(documents, corpus.token_settings)


def check_labels(labels: list[str], where: object) -> None:
    if len(labels) < 2:
        found = f"only the label {labels[0]!r}" if labels else "no labels"
        raise InputError(f"There is {found} in {where}; a model needs two or more to choose between.")


def _column(labels: Any) -> pl.Series:
    if getattr(labels, "ndim", 1) == 1:
        labels = in_our_terms(labels)
    if isinstance(labels, pl.Series):
        return labels
    if not isinstance(labels, Iterable) or getattr(labels, "ndim", 1) != 1 or isinstance(labels, pl.DataFrame):
        raise InputError(f"{spell('label')} takes a field's name, or a list or column with a label for each document.")
    plain = [value.item() if isinstance(value, np.generic) else value for value in labels]
    return pl.Series([None if is_empty_cell(value) else value for value in plain], strict=False)


def _with_labels(documents: Documents, values: pl.Series) -> Documents:
    return replace(documents, fields=documents.meta.with_columns(label=_tidied(values)))


def _tidied(values: pl.Series) -> pl.Series:
    if values.dtype.is_nested() or values.dtype == pl.Object:
        raise InputError("A label must be one piece of text or one number; give a single label for each document.")
    if values.dtype.is_float():
        # One missing label turns a column of integers into floats.
        values = values.cast(pl.Float64).fill_nan(None)
        return values.cast(pl.Int64) if ((values % 1 == 0) & (values.abs() < 2**53)).all() else values
    if values.dtype == pl.Boolean:
        return values
    if values.dtype.is_integer() and (small := values.cast(pl.Int64, strict=False)).count() == values.count():
        return small
    labels = values.cast(pl.String)
    written = labels.unique()
    tidy = written.str.strip_chars().str.normalize("NFC").replace("", None)
    return labels if tidy.equals(written) else labels.replace(written, tidy)


def _find_labels(documents: Documents) -> tuple[Documents, str]:
    meta = documents.meta
    if usual := next(filter(None, (match_name(name, meta.columns) for name in _USUAL_FIELDS)), None):
        return documents, usual
    if set(meta.columns) - _PLAIN_FIELDS == {"speaker", "turn"}:
        return documents, "folder" if "folder" in meta.columns and meta["folder"].n_unique() > 1 else "speaker"
    if set(meta.columns) - _PLAIN_FIELDS:
        way_out = f"choose {spell('label')} from {listing(meta.columns)}"
        raise InputError(f"It is not clear which field holds the labels; {way_out}.")
    if _has_labelled_lines(documents):
        return shape(documents.texts, meta, ReadOptions(labels=True), documents.wrapped), "label"
    if "folder" in meta.columns and meta["folder"].n_unique() > 1:
        return documents, "folder"
    is_whole = not {"line", "paragraph"} & set(meta.columns)
    return _cut_up(documents) if is_whole else _filled(documents), "source"


def _has_labelled_lines(documents: Documents) -> bool:
    """Whether most lines open with a label. Asking for all would let one typo change how the file is read."""
    starts = documents.texts.offsets[: _SAMPLE_DOCUMENTS + 1].tolist()
    openings = (documents.texts.decode(a, min(b, a + _SAMPLE_BYTES)) for a, b in pairwise(starts))
    lines = pl.Series([line for text in openings for line in text.split("\n") if line.strip()], dtype=pl.String)
    return 2 * lines.str.contains(LABELLED_LINE).sum() > len(lines)


def _cut_up(documents: Documents) -> Documents:
    """Cut files that each stand for a label into examples: paragraphs if they are hard-wrapped, or else lines."""
    if blank := documents.meta["document"].filter(~_has_text(documents)).to_list():
        raise InputError(f"{blank[0]} is empty, so it cannot stand for a label; fill it or leave it out.")
    parts = []
    for unit, rows in (("paragraph", documents.wrapped), ("line", ~documents.wrapped)):
        if rows.any():
            whole = documents.take(np.flatnonzero(rows))
            parts.append(shape(whole.texts, whole.meta, ReadOptions(docs=unit), whole.wrapped))
    return _filled(Documents.concat(parts))


def _filled(documents: Documents) -> Documents:
    return documents.take(np.flatnonzero(_has_text(documents)))


def _has_text(documents: Documents) -> Bools:
    return documents.texts.to_series().str.contains(r"\S").to_numpy()
