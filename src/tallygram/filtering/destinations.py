"""Where records go, and in which format: their own, unless another is asked for."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl

from tallygram.core.errors import OptionError, check_choice
from tallygram.core.files import PathLike, check_export_name, exporting
from tallygram.core.options import spell
from tallygram.core.running.workspace import workspace
from tallygram.export.tables import FORMATS, format_of, named_format, write_to
from tallygram.filtering.judged import Judged, loaded_frame, stored_frame
from tallygram.filtering.own_format import Scores, as_json, own_texts, write_records

STANDARD_OUTPUT = "-"
_PLAIN_TEXT = ("line", "paragraph")


@dataclass(frozen=True)
class Destination:
    path: PathLike
    format: str | None
    """The format of table that was asked for, outright or by the extension."""

    @classmethod
    def of(cls, path: PathLike, format: str | None) -> "Destination":
        """Refuses a bad name or format before any work."""
        if format is not None:
            check_choice("format", format, FORMATS)
        if os.fspath(path) == STANDARD_OUTPUT:
            if format in {"parquet", "xlsx"}:
                raise OptionError(f"The format {format} needs a file; give one as {spell('output')}.")
            return cls(path, format)
        if format := format or named_format(path):
            return cls(path, format_of(path, format))
        check_export_name(path, "txt")
        return cls(path, None)

    @property
    def file(self) -> Path | None:
        return None if os.fspath(self.path) == STANDARD_OUTPUT else Path(self.path).expanduser()

    def write(self, parts: Iterator[Judged], scores: Scores | None) -> None:
        """``parts`` has at least one."""
        parts = (as_json(part, self.format or "") for part in parts)
        first = next(parts)
        parts = chain([first], parts)
        own = first.records and first.records.format
        if own and self.format in {None, own} and not (scores and own in _PLAIN_TEXT):
            with self._opened(own) as file:
                write_records(first, parts, file, scores)
                file.flush()
            return
        tables = as_tables(parts, scores)
        if first.is_blank and self.format not in {"parquet", "xlsx", "json"}:
            with self._opened("txt"):
                return
        format = self.format or (format_of(self.path) if self.file else "tsv")
        with self._opened(format) as file:
            write_to(_aligned(tables) if format in {"csv", "tsv"} else tables, file, format)
            file.flush()

    def _opened(self, format: str) -> AbstractContextManager[BinaryIO]:
        return exporting(self.file, format) if self.file else nullcontext(sys.stdout.buffer)


def as_tables(parts: Iterable[Judged], scores: Scores | None) -> Iterator[pl.DataFrame]:
    for part in parts:
        rows = part.rows
        if part.records and part.records.format in _PLAIN_TEXT and "label" not in rows.columns:
            # The text as it came, and not as it was cleaned for judging.
            rows = rows.with_columns(own_texts(part.records).alias(rows.columns[-1]))
        yield rows.hstack(scores(part)) if scores else rows


def _aligned(tables: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """A header must name every column, and the last record may bring a new one."""
    columns: dict[str, None] = {}
    with workspace() as space:
        waiting = []
        for table in tables:
            columns |= dict.fromkeys(table.columns)
            waiting.append(stored_frame(table, space))
        for table in map(loaded_frame, waiting):
            blank = pl.Series(dtype=pl.String).extend_constant(None, table.height)
            yield pl.DataFrame([table.get_column(name, default=blank.alias(name)) for name in columns])
