"""Writing out some of the input as it came: the rows of tables, or the lines of plain text."""

import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import chain

import polars as pl

from tallygram.cli.output import Output, head
from tallygram.core.errors import InputError, listing
from tallygram.core.files import replacing
from tallygram.core.progress import notice
from tallygram.core.strings import Strings
from tallygram.langid.detection import in_order
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.reading.options import ReadOptions
from tallygram.reading.shaping import shape


def write_kept(corpus: Corpus, is_kept: Callable[[Documents], pl.Series], output: Output) -> None:
    """Plain text is judged by the line, unless it was read by the paragraph."""
    options = corpus.options
    seen = written = 0

    def choose(documents: Documents) -> tuple[bool, int, pl.DataFrame]:
        rows = documents.rows
        if rows is None:
            if options.docs == "file" and not options.labels:
                documents = shape(documents.texts, documents.fields, ReadOptions(docs="line"), documents.wrapped)
            texts = documents.texts.to_series("text")
            rows = (documents.meta["document"] + ": " + texts if options.labels else texts).to_frame("text")
        return documents.rows is None, len(rows), rows.filter(is_kept(documents))

    def alike(parts: Iterator[tuple[bool, int, pl.DataFrame]]) -> Iterator[pl.DataFrame]:
        nonlocal seen, written
        for is_text, count, part in parts:
            if is_text != is_plain or set(part.columns) != set(first.columns):
                found, expected = listing(part.columns), listing(first.columns)
                raise InputError(f"The inputs differ in kind or columns ({expected}; {found}); keep from each alone.")
            seen, written = seen + count, written + part.height
            yield part.select(first.columns)

    chosen = in_order(choose, corpus.batches(parts=True))
    is_plain, _, first = opening = next(chosen)
    parts = alike(chain([opening], chosen))
    if is_plain and output.format in {"table", "tsv"} and not (output.output and output.output.suffix == ".tsv"):
        _write_lines(parts, "\n\n" if options.docs == "paragraph" else "\n", output)
    else:
        output.write(parts)
    if output.top is None:
        notice(f"Kept {written:,} of {seen:,}.")


def _write_lines(parts: Iterator[pl.DataFrame], end: str, output: Output) -> None:
    with replacing(output.output) if output.output else nullcontext(sys.stdout.buffer) as file:
        for part in parts if output.top is None else head(parts, output.top):
            file.write(Strings.from_series(part["text"] + end).data.data)
        file.flush()
