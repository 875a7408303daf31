"""The one sheet of a workbook that holds its table."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from tallygram.core.errors import asking, first_line, listing, require
from tallygram.core.options import spell
from tallygram.metadata.fields import match_name
from tallygram.reading.files.archives import DAMAGE, check_growth, is_zip
from tallygram.reading.files.contents import Content, malformed
from tallygram.reading.tables.delimited import filled_rows
from tallygram.reading.tables.layouts import TITLE_ROWS, named_row

RECORD_SHEET = "Made with Tallygram"
"""In a workbook that we write, the sheet that says how its table was made."""
_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"


class Sheet(NamedTuple):
    name: str
    cells: pl.DataFrame
    """Strings or nulls, less blank rows."""
    others: list[str]


def read_sheet(content: Content, expected: Sequence[str], wanted: str | None) -> Sheet:
    fastexcel = require("fastexcel", "excel")
    try:
        _check_sums(content)
        book = fastexcel.read_excel(content.data)
        names = [name for name in book.sheet_names if wanted or name != RECORD_SHEET]
        loaded = (
            book.load_sheet(name, header_row=None, dtypes="string")
            for name in (names if wanted is None else [_named(content, wanted, names)])
        )
        sheets = {s.name: s.to_polars() for s in loaded if s.height and (wanted or s.visible == "visible")}
        if not sheets:
            return Sheet(names[0] if names else "", pl.DataFrame(), [])
        name = _table_among(content, sheets, expected)
        cells = _with_early_dates(_with_all_decimals(sheets[name], book, name), book, name)
    except (fastexcel.FastExcelError, *DAMAGE) as error:
        raise malformed(content, first_line(error)) from error
    cells = cells.select(pl.all().str.replace_all(r"_x000D_\n?|\r\n?", "\n").str.replace(_MIDNIGHT, "${1}"))
    others = [other for other in (names if wanted else sheets) if other != name]
    return Sheet(name, cells.filter(filled_rows(cells)), others)


def _check_sums(content: Content) -> None:
    """Check the zip file's checksums and its expansion, since fastexcel checks neither."""
    if is_zip(content.data):
        with zipfile.ZipFile(io.BytesIO(content.data)) as archive:
            check_growth(content.name, len(content.data), sum(member.file_size for member in archive.infolist()))
            if damaged := archive.testzip():
                raise malformed(content, f"its part {damaged} is damaged", "download it again")


def _named(content: Content, wanted: str, names: list[str]) -> str:
    if found := match_name(wanted, names):
        return found
    message = f"{content.name} has no sheet {wanted!r}; choose {spell('sheet')} from {listing(names)}."
    raise asking(message, sheet=names)


def _table_among(content: Content, sheets: dict[str, pl.DataFrame], expected: Sequence[str]) -> str:
    """The sheet that names an expected column, or else has several columns. The others are taken for notes."""
    named = [name for name, cells in sheets.items() if named_row(cells.head(TITLE_ROWS).rows(), expected) is not None]
    tables = named or [name for name, cells in sheets.items() if cells.width > 1] or list(sheets)
    if len(tables) > 1:
        message = f"{content.name} has data in several sheets; choose {spell('sheet')} from {listing(tables)}."
        raise asking(message, sheet=tables)
    return tables[0]


def _with_all_decimals(cells: pl.DataFrame, book: Any, name: str) -> pl.DataFrame:
    """As strings, fastexcel rounds numbers to nine decimals, where a spreadsheet shows fifteen digits."""
    rounded = cells.select(pl.all().cast(pl.Float64, strict=False))
    if not any(column.count() for column in rounded):
        return cells
    exact = book.load_sheet(name, header_row=None, dtypes="float").to_polars()
    mended = []
    for column, shown, value in zip(cells, rounded, exact, strict=True):
        if len(rows := ((shown != value) & value.is_finite()).arg_true()):
            mended.append(column.clone().scatter(rows, [f"{number:.15g}" for number in value.gather(rows)]))
    return cells.with_columns(mended)


def _with_early_dates(cells: pl.DataFrame, book: Any, name: str) -> pl.DataFrame:
    """Mend dates before 1900, which only LibreOffice writes.

    Excel counts a 29 February 1900 that never was. fastexcel allows for it, which puts such dates a day out.
    """
    if not any(column.str.contains(r"^1[0-8]\d\d-\d\d-\d\d [\d:.]+$").any() for column in cells):
        return cells
    since = book.load_sheet(name, header_row=None, dtypes="duration").to_polars()
    dates = (pl.when(days.dt.total_days() < 0).then(pl.datetime(1899, 12, 30) + days) for days in since)
    return cells.select(
        pl.coalesce(d.dt.to_string("%F %T"), c).alias(c.name) for d, c in zip(dates, cells, strict=True)
    )
