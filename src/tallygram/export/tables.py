"""Tables to CSV, TSV, JSON, JSON Lines, Parquet, xlsx and GEXF. Text never becomes a spreadsheet formula."""

import codecs
import io
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import polars as pl

from tallygram.core.errors import OptionError, check_choice, listing, require
from tallygram.core.files import PathLike, check_export_name, exporting, extension_of
from tallygram.core.running.threads import thread_map
from tallygram.export.cells import as_cells
from tallygram.export.networks import write_gexf
from tallygram.export.parquet import write_parquet
from tallygram.export.provenance import current_record
from tallygram.export.workbooks import write_workbook

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "gexf")
_OTHER_EXTENSIONS = {"ndjson": "jsonl", "txt": "tsv", "tab": "tsv"}
_ROWS_AT_ONCE = 1 << 17

Tables = pl.DataFrame | Iterable[pl.DataFrame]
"""A table, or its consecutive parts, of which there is at least one."""


def named_format(path: PathLike) -> str | None:
    """The format of table that the extension names. ``.txt`` names none, though a table may be written there."""
    extension = extension_of(path)
    return extension if extension in FORMATS else None if extension == "txt" else _OTHER_EXTENSIONS.get(extension)


def format_of(path: PathLike, chosen: str | None = None) -> str:
    """The format to write ``path`` in. Call it before long work, so that a bad name fails early."""
    extension = extension_of(path)
    format = chosen or _OTHER_EXTENSIONS.get(extension, extension)
    if format not in FORMATS:
        raise OptionError(f"Cannot tell what format {path} should have; end its name in one of {listing(FORMATS)}.")
    check_export_name(path, format)
    if format == "xlsx":
        require("xlsxwriter", "excel")
    return format


def write_table(table: Tables, path: PathLike, format: str | None = None, *, for_excel: bool = False) -> None:
    """Write a table in the format that the file's extension names. A failure leaves any earlier file whole.

    A further ``.gz``, ``.bz2``, ``.xz`` or ``.zst`` compresses it. In CSV and TSV, text that a spreadsheet would run
    as a formula gets an apostrophe in front, and ``for_excel`` adds the mark without which Excel garbles accents.
    A workbook or a Parquet file of an analysis's unchanged result also says how it was made.
    """
    chosen = format_of(path, format)
    with exporting(path, chosen) as file:
        write_to(table, file, chosen, for_excel=for_excel)


def write_to(table: Tables, file: BinaryIO, format: str, *, for_excel: bool = False) -> None:
    """Write a table to an open file, a part at a time."""
    check_choice("format", format, FORMATS)
    if format == "parquet":
        write_parquet(table if isinstance(table, pl.DataFrame) else _parts(table), file, current_record(table))
    elif format == "xlsx":
        write_workbook(_parts(table), file, current_record(table))
    elif format == "gexf":
        write_gexf(pl.concat(_parts(table)), file)
    else:
        if for_excel and format in {"csv", "tsv"}:
            file.write(codecs.BOM_UTF8)
        for data in thread_map(lambda part: _encode(*part, format), enumerate(_parts(table))):
            file.write(data)
        if format == "json":
            file.write(b"]\n")


def _parts(table: Tables) -> Iterator[pl.DataFrame]:
    """Bounded slices, none empty unless the whole table is."""
    frames = [table] if isinstance(table, pl.DataFrame) else table
    frame, filled = pl.DataFrame(), False
    for frame in frames:
        filled |= frame.height > 0
        yield from frame.iter_slices(_ROWS_AT_ONCE)
    if not filled:
        yield frame


def _encode(number: int, part: pl.DataFrame, format: str) -> memoryview:
    buffer = io.BytesIO()
    if format == "jsonl":
        part.write_ndjson(buffer)
    elif format == "json":
        part.write_json(buffer)
        buffer.getbuffer()[0] = ord("," if number else "[")
        return buffer.getbuffer()[:-1]
    else:
        separator = "," if format == "csv" else "\t"
        if not number:
            header = pl.DataFrame([part.columns], [str(index) for index in range(part.width)], orient="row")
            as_cells(header).write_csv(buffer, include_header=False, separator=separator)
        as_cells(part).write_csv(buffer, include_header=False, separator=separator)
    return buffer.getbuffer()
