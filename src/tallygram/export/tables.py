"""Tables to CSV, TSV, JSON, JSON Lines, Parquet and xlsx. Text never becomes a spreadsheet formula."""

import io
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import polars as pl
import polars.selectors as cs

from tallygram.core.errors import LimitError, OptionError, check_choice, listing, require
from tallygram.core.files import PathLike, replacing
from tallygram.core.threads import thread_map
from tallygram.reading.tables.layouts import FORMULA_START

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")
_OTHER_EXTENSIONS = {"ndjson": "jsonl", "txt": "tsv", "tab": "tsv"}
_ROWS_AT_ONCE = 1 << 17
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767

Tables = pl.DataFrame | Iterable[pl.DataFrame]
"""A table, or its consecutive parts, of which there is at least one."""


def format_of(path: PathLike, chosen: str | None = None) -> str:
    """The format to write ``path`` in. Call it before long work, so that a bad name fails early."""
    extension = Path(path).suffix.lower().removeprefix(".")
    format = chosen or _OTHER_EXTENSIONS.get(extension, extension)
    if format not in FORMATS:
        raise OptionError(f"Cannot tell what format {path} should have; end its name in one of {listing(FORMATS)}.")
    if format == "xlsx":
        require("xlsxwriter", "excel")
    return format


def write_table(table: Tables, path: PathLike, format: str | None = None) -> None:
    """Write a table in the format that the file's extension names. A failure leaves any earlier file whole.

    In CSV and TSV, text that a spreadsheet would run as a formula gets an apostrophe in front.
    """
    chosen = format_of(path, format)
    with replacing(path) as file:
        write_to(table, file, chosen)


def write_to(table: Tables, file: BinaryIO, format: str) -> None:
    """Write a table to an open file, a part at a time."""
    check_choice("format", format, FORMATS)
    if format == "parquet":
        _write_parquet(table, file)
    elif format == "xlsx":
        _write_sheet(table, file)
    else:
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
            _as_text(header).write_csv(buffer, include_header=False, separator=separator)
        _as_text(part).write_csv(buffer, include_header=False, separator=separator)
    return buffer.getbuffer()


def _as_text(part: pl.DataFrame) -> pl.DataFrame:
    columns = []
    for column in part.cast({cs.categorical() | cs.enum(): pl.String}):
        if column.dtype == pl.String and (risky := column.str.contains(f"^{FORMULA_START}")).any():
            rows = risky.arg_true()
            column = column.scatter(rows, "'" + column.gather(rows))
        columns.append(column)
    return pl.DataFrame(columns)


def _write_parquet(table: Tables, file: BinaryIO) -> None:
    if isinstance(table, pl.DataFrame):
        table.write_parquet(file)
        return
    # Polars cannot append to a Parquet file, so the parts wait on disk and not in memory.
    with tempfile.TemporaryDirectory(prefix="tallygram-") as folder:
        paths = []
        for number, part in enumerate(_parts(table)):
            paths.append(Path(folder, f"{number}.parquet"))
            part.write_parquet(paths[-1], compression="lz4")
        pl.scan_parquet(paths, glob=False).sink_parquet(file)


def _write_sheet(table: Tables, file: BinaryIO) -> None:
    xlsxwriter = require("xlsxwriter", "excel")
    parts, rows = [], 0
    for part in _parts(table):
        parts.append(part)
        rows += part.height
        longest = part.select(cs.string().str.len_chars().max())
        if (
            rows > _SHEET_ROWS
            or part.width > _SHEET_COLUMNS
            or any((size[0] or 0) > _CELL_CHARACTERS for size in longest)
        ):
            raise LimitError("The table has more rows, or longer text, than a sheet holds; give --top, or write CSV.")
    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        # Left alone, the library would guess formulas and links from the text.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, parts[0].columns, book.add_format({"bold": True}))
        for number, row in enumerate(pl.concat(parts).cast({cs.temporal(): pl.String}).iter_rows(), 1):
            sheet.write_row(number, 0, row)
