"""Applying the reading options to texts: cleaning them, cutting them up and filtering them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Ints
from tallygram.core.errors import InputError, OptionError
from tallygram.core.notes import Notes
from tallygram.core.options import spell
from tallygram.core.strings import Strings
from tallygram.reading.cleaning.gutenberg import without_licence
from tallygram.reading.cleaning.line_shape import is_wrapped
from tallygram.reading.cleaning.markup import without_markup
from tallygram.reading.documents import Annotation, Documents
from tallygram.reading.options import ReadOptions

# The line break moves to the end of the word, so that lines keep their number and shape.
_BROKEN_WORD = r"(\p{L}\p{M}*)[-\u2010\u00ad][ \t]*\r?\n[ \t]*(\p{Ll}\S*)(?:[ \t]*\r?\n|[ \t]+)?"
# A cell or a string that is shorter is not searched for a licence unasked, since there may be millions.
_SHORTEST_BOOK = 4096
LABELLED_LINE = r"(?s)^\s*(?<document>(?<label>\p{L}[\p{L}\p{M}_-]*)\d*)\s*:[ \t]?(?<text>.*)$"


def shape(
    texts: Strings,
    fields: pl.DataFrame | range,
    options: ReadOptions,
    wrapped: Bools | None = None,
    before: int = 0,
    missing: Bools | None = None,
    annotation: Annotation | None = None,
) -> Documents:
    """Make documents of whole files, cells or strings.

    ``wrapped`` is an earlier judgement of their lines. ``before`` is how many lines or paragraphs of
    the same file were read earlier.
    """
    if annotation is not None:
        for name in ("docs", "labels", "dehyphenate", "remove"):
            if getattr(options, name) != getattr(ReadOptions, name):
                raise OptionError(f"Tagged text comes cut into documents and tokens, so leave out {spell(name)}.")
        return Documents(
            texts, np.zeros(len(texts), np.bool_) if wrapped is None else wrapped, fields, annotation=annotation
        )
    remarks = []
    if options.gutenberg is not False:
        texts, books = _unlicensed(texts, options, 0 if options.gutenberg else _SHORTEST_BOOK)
        remarks += [_licence_notice().replace("{}", "the text")] if books else []
    if options.line_breaks != "auto":
        wrapped = np.full(len(texts), options.line_breaks == "wrap")
    documents = Documents(texts, is_wrapped(texts) if wrapped is None else wrapped, fields, missing)
    if options.dehyphenate:
        documents.texts = Strings.from_series(texts.to_series().str.replace_all(_BROKEN_WORD, "${1}${2}\n"))
    if options.labels:
        documents = _take_labels(_split(documents, "line", before))
    elif options.docs != "file":
        documents = _split(documents, options.docs, before)
    if options.remove is not None:
        documents.texts = Strings.from_series(documents.texts.to_series().str.replace_all(options.remove, ""))
    if not options.keep_markup and options.input_format != "txt":
        documents.texts, had_tags = without_markup(documents.texts)
        remarks += [f"Left out HTML tags in the text ({spell('keep_markup', True)} keeps them)."] if had_tags else []
    documents.remarks = remarks
    return documents


def _unlicensed(texts: Strings, options: ReadOptions, shortest: int) -> tuple[Strings, list[int]]:
    keep_lines = options.docs != "file" or options.labels
    return without_licence(texts, shortest, always=bool(options.gutenberg), keep_lines=keep_lines)


def _licence_notice() -> str:
    return f"Dropped Project Gutenberg's header and licence ({spell('gutenberg', False)} keeps them) from {{}}."


def unlicensed(texts: Strings, names: Sequence[str], options: ReadOptions, notes: Notes) -> Strings:
    """The texts of these files, less Project Gutenberg's licence."""
    if options.gutenberg is False:
        return texts
    texts, books = _unlicensed(texts, options, 0)
    notes.add(_licence_notice(), *(names[row] for row in books))
    return texts


def _split(documents: Documents, unit: str, before: int) -> Documents:
    """Blank lines are documents too, so that results line up with the input."""
    texts, rows = documents.texts.split_lines() if unit == "line" else _paragraphs(documents.texts)
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    numbers = pl.Series(before + 1 + np.arange(len(rows)) - np.repeat(starts, np.diff(starts, append=len(rows))))
    meta = documents.frame[rows].with_columns(
        document=pl.col("document") + ":" + numbers.cast(pl.String), **{unit: numbers}
    )
    return Documents(texts, documents.wrapped[rows], meta)


def _paragraphs(texts: Strings) -> tuple[Strings, Ints]:
    found = texts.to_series().str.extract_all(r"[^\n]*\S[^\n]*(?:\n[^\n]*\S[^\n]*)*")
    counts = found.list.len()
    return Strings.from_series(found.filter(counts > 0).explode()), np.repeat(np.arange(len(texts)), counts.to_numpy())


def _take_labels(lines: Documents) -> Documents:
    texts = lines.texts.to_series()
    filled = texts.str.contains(r"\S")
    parts = texts.filter(filled).str.extract_groups(LABELLED_LINE).struct.unnest()
    meta = lines.frame.filter(filled)
    if parts["label"].has_nulls():
        name, _, line = meta["document"][parts["label"].is_null().arg_true()[0]].rpartition(":")
        raise InputError(f"Line {line} of {name} does not start with a label such as 'E27: '; add one.")
    meta = meta.with_columns(parts["document"], parts["label"])
    return Documents(Strings.from_series(parts["text"]), lines.wrapped[filled.to_numpy()], meta)
