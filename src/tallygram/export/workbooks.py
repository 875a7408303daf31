"""Writing xlsx, within what Excel's cells can hold and with nothing lost."""

import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import zip_longest
from typing import Any, BinaryIO

import polars as pl

from tallygram.core.errors import LimitError, listing, require
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.running.workspace import blaming, local_scratch
from tallygram.export.cells import flat, spelled_time
from tallygram.reading.tables.workbooks import RECORD_SHEET

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384
# Excel measures a cell in UTF-16 code units, of which an emoji takes two.
_CELL_UNITS = 32_767
_EXACT_DIGITS = 15
# Excel has no earlier dates, and takes 1900 for a leap year.
_FIRST_YEAR, _LAST_YEAR = 1901, 9999
_TIME_FORMATS = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}


def write_workbook(parts: Iterable[pl.DataFrame], file: BinaryIO, record: Mapping[str, Any]) -> None:
    xlsxwriter = require("xlsxwriter", "excel")
    columns = [_storable(flat(column)) for column in _gathered(parts)]
    pieces = [_within_cells(column) for column in columns]
    if long := [first.name for first, *rest in pieces if rest]:
        notice(f"Text that is too long for one cell goes on in further columns, at the right: {listing(long)}.")
    columns = [first for first, *_ in pieces] + [piece for _, *rest in pieces for piece in rest]
    if len(columns) > _SHEET_COLUMNS:
        raise LimitError(f"The table has more than the {_SHEET_COLUMNS:,} columns of a sheet; write CSV or Parquet.")
    packed = io.BytesIO()
    with local_scratch() as folder, blaming(folder.parent):
        settings = {"constant_memory": True, "nan_inf_to_errors": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(packed, settings)
        _fill(book, columns)
        book.set_properties({"comments": f"Written by Tallygram {record['version']}"})
        if "command" in record:
            _fill_record(book, record)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    file.write(packed.getbuffer())


def _gathered(parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    held, rows = [], 0
    for part in parts:
        held.append(part)
        if (rows := rows + part.height) > _SHEET_ROWS:
            raise LimitError(
                f"The table has more than the {_SHEET_ROWS:,} rows of a sheet; give {spell('top')}, or write CSV."
            )
    return pl.concat(held, how="diagonal_relaxed")


def _storable(column: pl.Series) -> pl.Series:
    """A column with a value that Excel would change is text throughout, so that it still sorts."""
    if column.dtype.is_integer() or column.dtype.is_decimal():
        digits = column.cast(pl.String).str.count_matches(r"\d")
        return column.cast(pl.String) if (digits > _EXACT_DIGITS).any() else column
    if column.dtype in (pl.Date, pl.Datetime) and not column.dt.year().is_between(_FIRST_YEAR, _LAST_YEAR).all():
        return column.cast(pl.String) if column.dtype == pl.Date else spelled_time(column)
    return column.dt.replace_time_zone(None) if column.dtype == pl.Datetime else column


def _within_cells(column: pl.Series) -> list[pl.Series]:
    """The column, and as many more as its longest text needs."""
    if column.dtype != pl.String or not (is_long := column.str.len_bytes() > _CELL_UNITS).any():
        return [column]
    rows = is_long.arg_true()
    first, *rest = zip_longest(*map(_cell_texts, column.gather(rows)))
    blank = column.clear(len(column))
    further = (blank.clone().scatter(rows, texts).alias(f"{column.name} ({n})") for n, texts in enumerate(rest, 2))
    return [column.clone().scatter(rows, first), *further]


def _cell_texts(text: str) -> Iterator[str]:
    at = 0
    while at < len(text):
        piece = text[at : at + _CELL_UNITS].encode("utf-16-le")[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore")
        at += len(piece)
        yield piece


def _fill(book: Any, columns: list[pl.Series]) -> None:
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    bold = book.add_format({"bold": True})
    writers: list[Callable[[int, int, Any], int]] = []
    for place, column in enumerate(columns):
        _check(_write_text(sheet, 0, place, column.name, bold), 0, column)
        if shown := _TIME_FORMATS.get(column.dtype.base_type()):
            # A date that is wider than its column shows as ####.
            sheet.set_column(place, place, len(shown) + 1)
            writers.append(partial(sheet.write_datetime, cell_format=book.add_format({"num_format": shown})))
        elif column.dtype == pl.Boolean:
            writers.append(sheet.write_boolean)
        else:
            writers.append(sheet.write_number if column.dtype.is_numeric() else partial(_write_text, sheet))
    table = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
    for number, row in enumerate(table.iter_rows(), 1):
        for place, value in enumerate(row):
            if value is not None and (status := writers[place](number, place, value)):
                _check(status, number, columns[place])


def _fill_record(book: Any, record: Mapping[str, Any]) -> None:
    sheet = book.add_worksheet(RECORD_SHEET)
    sheet.set_column(0, 0, 24)
    sheet.set_column(1, 1, 100, book.add_format({"text_wrap": True}))
    rows = [(name.capitalize(), record[name]) for name in ("version", "command", "method") if record[name]]
    rows += [(f"Fingerprint of {name}", value or "unknown") for name, value in record["fingerprints"].items()]
    for number, (name, value) in enumerate([*rows, *record["settings"].items()]):
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for place, piece in enumerate([name, *_cell_texts("" if value is None else text)]):
            _write_text(sheet, number, place, piece)


def _write_text(sheet: Any, row: int, place: int, text: str, *style: Any) -> int:
    # The library would write text between <r> and </r> into the file as markup.
    if text.startswith("<r>") and text.endswith("</r>"):
        return int(sheet.write_rich_string(row, place, text[0], text[1], text[2:], *style))
    return int(sheet.write_string(row, place, text, *style))


def _check(status: int, row: int, column: pl.Series) -> None:
    if status:
        raise LimitError(f"Row {row + 1:,} of the column {column.name[:40]!r} does not fit a sheet; write CSV.")
