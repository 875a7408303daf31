"""Opening a source for filtering, which takes deciding what a record of plain text is."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.reading.files.catalogue import formats
from tallygram.reading.files.contents import open_files
from tallygram.reading.files.kinds import TABLES, format_by_name
from tallygram.reading.source_kinds import spread
from tallygram.sources.opening import as_corpus


def corpus_of_records(source: Any, reading: Mapping[str, Any], *, into_table: bool) -> Corpus:
    """Plain text is judged by the line. But where several files go into a table, each is a row."""
    # A generator of paths would not last until it is opened again.
    if isinstance(source, Iterator):
        given = spread(source)
        source = given if isinstance(given[0], os.PathLike) else given[0]
    corpus = as_corpus(source, **reading)
    if isinstance(source, Corpus) or "docs" in reading or not is_plain_text(corpus):
        return corpus
    if into_table and len(corpus.files) > 1:
        notice(f"Judging each file as a whole; {spell('docs', 'line')} judges their lines.")
        return corpus
    notice(f"Judging each line; {spell('docs', 'paragraph')} judges paragraphs.")
    return as_corpus(source, **{**reading, "docs": "line"})


def is_plain_text(corpus: Corpus) -> bool:
    """Whether it is unlabelled text files, going by the first that can be read. No table may be cut into lines."""
    files, options = corpus.files, corpus.options
    if not files or options.labels or options.input_format is not None:
        return bool(files) and not options.labels and options.input_format == "txt"
    if any(format_by_name(file.name) in TABLES for file in files):
        return False
    # A pipe cannot be looked into without using it up.
    if not Path(files[0].path).is_file():
        return True
    return next((content.format for content in open_files(files, options) if content.format), "txt") == "txt"


def batches_of(corpus: Corpus) -> Iterator[Documents]:
    """Documents have no records to pass through, and are read on more cores if none are asked for."""
    named = {corpus.options.input_format or format_by_name(file.name) for file in corpus.files}
    return corpus.batches(records=not named or not named <= formats().keys())
