"""A batch of documents: the unit in which a corpus is read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools
from tallygram.core.strings import Strings
from tallygram.metadata.cells import stack, typed
from tallygram.reading.records import Records

STRINGS_SOURCE = "text"
BATCH_BYTES = 1 << 21


class Annotation(Protocol):
    """What came with some documents besides their text and fields: given tokens and their layers."""

    def take(self, rows: Array) -> Self:
        """That of these documents, in this order."""

    @classmethod
    def concat(cls, batches: Sequence[Documents]) -> Self:
        """That of consecutive batches, some of which may have none."""


@dataclass(eq=False)
class Documents:
    texts: Strings
    wrapped: Bools
    """For each document, whether a single line break is only a wrap."""
    fields: pl.DataFrame | range
    """The metadata, or just the numbers of plain strings, since a frame costs more than ten short texts do."""
    missing: Bools | None = None
    """Which documents were null, and not just empty; ``None`` if none was."""
    rows: pl.DataFrame | None = None
    """The rows of a table as they were read, if the documents are those."""
    continued: bool = False
    """Whether this is a later part of one large document. Only `Corpus.batches` with ``parts`` gives those."""
    unfinished: bool = False
    """Whether another part of that document follows."""
    annotation: Annotation | None = None
    records: Records | None = None
    """The documents' own bytes, where `Corpus.batches` was asked for them and the file's format has such."""
    remarks: Sequence[str] = ()
    """What was taken out of the texts unasked."""
    text_column: str = ""
    """Which column of the ``rows`` holds the texts."""

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def meta(self) -> pl.DataFrame:
        """A row for each document: ``document`` (its name), ``source`` and any other fields."""
        return as_frame([self.fields])

    @property
    def frame(self) -> pl.DataFrame:
        """The fields before their cells are typed: what to keep, if other batches will be joined to this one."""
        return untyped_frame([self.fields])

    def take(self, rows: Array) -> Documents:
        return self._subset(self.texts.take(rows), self.frame[rows], rows)

    def part(self, rows: slice) -> Documents:
        return self._subset(self.texts.part(rows.start, rows.stop), self.fields[rows], rows)

    def _subset(self, texts: Strings, fields: pl.DataFrame | range, rows: Array | slice) -> Documents:
        missing = None if self.missing is None else self.missing[rows]
        table = None if self.rows is None else self.rows[rows]
        chosen = replace(self, texts=texts, wrapped=self.wrapped[rows], fields=fields, missing=missing, rows=table)
        if self.annotation is not None:
            chosen.annotation = self.annotation.take(
                np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
            )
        if self.records is not None:
            chosen.records = self.records.take(rows)
        return chosen

    @classmethod
    def concat(cls, batches: Sequence[Documents]) -> Documents:
        wrapped = np.concatenate([np.empty(0, np.bool_), *(batch.wrapped for batch in batches)])
        missing = None
        if any(batch.missing is not None for batch in batches):
            missing = np.concatenate([np.zeros(len(b), np.bool_) if b.missing is None else b.missing for b in batches])
        fields = untyped_frame([batch.fields for batch in batches])
        kind = next((type(batch.annotation) for batch in batches if batch.annotation is not None), None)
        texts = Strings.concat([batch.texts for batch in batches])
        return cls(texts, wrapped, fields, missing, annotation=kind.concat(batches) if kind else None)


def as_frame(parts: Sequence[pl.DataFrame | range]) -> pl.DataFrame:
    """The metadata of consecutive batches as one frame, in which each field has one type."""
    return typed(untyped_frame(parts))


def untyped_frame(parts: Sequence[pl.DataFrame | range]) -> pl.DataFrame:
    """`as_frame`, but with cells left as they are."""
    return stack([_numbered(part) if isinstance(part, range) else part for part in parts])


def _numbered(numbers: range) -> pl.DataFrame:
    names = pl.int_range(numbers.start, numbers.stop).cast(pl.String)
    return pl.select(document=names).with_columns(source=pl.lit(STRINGS_SOURCE))
