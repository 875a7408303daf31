"""Labelled documents, however they come: a table, labelled lines, a folder or a file for each label."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Ints
from tallygram.core.errors import InputError, listing
from tallygram.core.progress import notice
from tallygram.reading.documents import Documents
from tallygram.reading.metadata.fields import field, match_name
from tallygram.reading.options import ReadOptions
from tallygram.reading.shaping import LABELLED_LINE, shape
from tallygram.sources.opening import as_corpus

_USUAL_FIELDS = ("label", "language", "lang", "class", "category")
_PLAIN_FIELDS = {"document", "source", "folder", "line", "paragraph"}
_SAMPLE_DOCUMENTS, _SAMPLE_BYTES = 200, 20_000


def labelled(source: Any, label: str | None = None) -> Documents:
    """The documents, with their labels as text in the field ``label``.

    Unless ``label`` names a field, it is the first of these that exists: a field with a usual name,
    the labels of lines such as ``D12: text``, each file's folder, each file's name. A file that stands
    for a label is cut into its lines, or its paragraphs if it is hard-wrapped.
    """
    documents = as_corpus(source).documents
    if not len(documents):
        raise InputError("There are no documents; give text with labels.")
    if label is None and isinstance(source, dict) and all(isinstance(text, str) for text in source.values()):
        documents, label = _cut_up(_with_labels(documents, "document")), "label"
    if label is None:
        documents, label = _find_labels(documents)
    documents = _with_labels(documents, label)
    missing = documents.meta["label"].is_null().to_numpy()
    if missing.all():
        raise InputError(f"The field {label!r} is empty; choose another --label.")
    if missing.any():
        notice(f"Left out for having no label: {listing(documents.meta['document'].filter(missing))}.")
        return documents.take(np.flatnonzero(~missing))
    return documents


def training_set(source: Any, label: str | None = None) -> tuple[Documents, list[str], Ints]:
    """Labelled documents, the labels in code-point order, and each document's place among them."""
    documents = labelled(source, label)
    column = documents.meta["label"]
    labels = column.unique().sort().to_list()
    check_labels(labels, listing(documents.meta["source"].unique(maintain_order=True)))
    return documents, labels, column.cast(pl.Enum(labels)).to_physical().to_numpy().astype(np.int64)


def check_labels(labels: list[str], where: object) -> None:
    if len(labels) < 2:
        found = f"only the label {labels[0]!r}" if labels else "no labels"
        raise InputError(f"There is {found} in {where}; a model needs two or more to choose between.")


def _with_labels(documents: Documents, name: str) -> Documents:
    labels = field(documents.meta, name).cast(pl.String)
    written = labels.unique()
    tidy = written.str.strip_chars().str.normalize("NFC").replace("", None)
    labels = labels if tidy.equals(written) else labels.replace(written, tidy)
    return replace(documents, fields=documents.meta.with_columns(label=labels))


def _find_labels(documents: Documents) -> tuple[Documents, str]:
    meta = documents.meta
    if usual := next(filter(None, (match_name(name, meta.columns) for name in _USUAL_FIELDS)), None):
        return documents, usual
    if set(meta.columns) - _PLAIN_FIELDS:
        raise InputError(f"It is not clear which field holds the labels; choose --label from {listing(meta.columns)}.")
    if _has_labelled_lines(documents):
        return shape(documents.texts, meta, ReadOptions(labels=True), documents.wrapped), "label"
    if "folder" in meta.columns and meta["folder"].n_unique() > 1:
        return documents, "folder"
    is_whole = not {"line", "paragraph"} & set(meta.columns)
    return _cut_up(documents) if is_whole else _filled(documents), "source"


def _has_labelled_lines(documents: Documents) -> bool:
    """Most lines are enough, so that a mistyped one is reported instead of changing how the file is read."""
    starts = documents.texts.offsets[: _SAMPLE_DOCUMENTS + 1].tolist()
    openings = (documents.texts.decode(a, min(b, a + _SAMPLE_BYTES)) for a, b in pairwise(starts))
    lines = pl.Series([line for text in openings for line in text.split("\n") if line.strip()], dtype=pl.String)
    return 2 * lines.str.contains(LABELLED_LINE).sum() > len(lines)


def _cut_up(documents: Documents) -> Documents:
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
