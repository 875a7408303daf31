"""Table files as people save them, to data frames: CSV, TSV, xlsx, JSON, JSON Lines and Parquet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import polars as pl

from tallygram.core.errors import InputError, first_line, listing, require
from tallygram.core.progress import notice
from tallygram.reading.files.contents import Content, malformed
from tallygram.reading.metadata.fields import free_name
from tallygram.reading.tables.json_records import read_json

_SAMPLE_BYTES = 1 << 16
_SAMPLE_ROWS = 50
_TITLE_ROWS = 8
_MIDNIGHT = r"^(\d{4}-\d\d-\d\d) 00:00:00$"
_WHOLE_NUMBER = r"^(0|-?[1-9][0-9]{0,17})(\.0)?$"
_DECIMAL_NUMBER = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,15})?$"

# What makes a spreadsheet run a cell. Apostrophes count too, so that adding one can be undone.
FORMULA_START = r"'*(?:[\t\r]|\s*[=+\-@])"

Rows = Sequence[Sequence[str | None]]


def read_table(content: Content, expected: Sequence[str] = (), *, header: bool = True) -> pl.DataFrame:
    """Read a table. In CSV, TSV and xlsx every cell is a string or null, so "NA" stays a word.

    A row that holds one of the ``expected`` column names is taken for the header, whatever is above it.
    Without ``header``, every row is data.
    """
    try:
        if content.format == "parquet":
            return pl.read_parquet(content.data)
        if content.data.startswith(b"```"):
            content = content._replace(data=re.sub(rb"\A```\w*|```\s*\Z", b"", content.data))
        if content.format in {"json", "jsonl"}:
            return read_json(content)
        cells = _read_sheet(content, expected) if content.format == "xlsx" else _read_delimited(content, expected)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, RecursionError) as error:
        raise malformed(content, first_line(error)) from error
    if cells.width:
        cells = cells.filter(pl.any_horizontal(pl.all().str.contains(r"\S")))
    return _promote_header(cells, expected) if header and cells.height else cells


def with_numbers(frame: pl.DataFrame) -> pl.DataFrame:
    """Trim the cells of text columns, and make numbers of those that hold nothing else ("007" is text)."""
    columns = []
    for column in frame:
        if column.dtype == pl.String:
            column = column.str.strip_chars().replace("", None)
            for pattern, dtype in ((_WHOLE_NUMBER, pl.Int64), (_DECIMAL_NUMBER, pl.Float64)):
                if column.null_count() < len(column) and column.str.contains(pattern).all():
                    numbers = column.str.strip_suffix(".0").cast(dtype)
                    # Versions or verses 1.1 and 1.10 must not become one.
                    if dtype == pl.Int64 or numbers.n_unique() == column.str.strip_suffix(".0").n_unique():
                        column = numbers
                    break
        columns.append(column)
    return pl.DataFrame(columns)


def _filled(row: Sequence[str | None]) -> list[str]:
    return [cell.strip() for cell in row if cell and cell.strip()]


def _named_row(rows: Rows, expected: Sequence[str]) -> int | None:
    """The first row that names an expected column."""
    wanted = {name.strip().casefold() for name in expected}
    return next((at for at, row in enumerate(rows) if wanted & {cell.casefold() for cell in _filled(row)}), None)


def _header_row(rows: Rows, expected: Sequence[str]) -> int:
    """Titles and notes above a header fill fewer cells than the table has columns."""
    # pandas leaves the cell above its index empty.
    widths = [len(_filled(row)) + (len(_filled(row)) == len(row) - 1 and not row[0]) for row in rows]
    usual = Counter(widths[len(widths) // 2 :]).most_common(1)[0][0]
    wide = next(at for at, width in enumerate(widths) if width >= min(usual, 2) and 2 * width >= usual)
    named = _named_row(rows[: wide + 8], expected if usual > 1 else expected[:1])
    if named is None or named <= wide:
        return named if named is not None and 2 * widths[named] >= usual else wide

    def has_number(at: int) -> bool:
        return any(re.match(_DECIMAL_NUMBER, cell) for cell in _filled(rows[at]))

    # Below a row that could be the header, a name such as "text" or "comment" is only a cell.
    is_title = usual == 1 or has_number(wide) or widths[wide] < widths[named] or len(rows[wide]) != len(rows[named])
    return named if is_title and not has_number(named) else wide


def _promote_header(cells: pl.DataFrame, expected: Sequence[str]) -> pl.DataFrame:
    at = _header_row(cells.head(_SAMPLE_ROWS).rows(), expected)
    columns: dict[str, pl.Series] = {}
    for number, (name, column) in enumerate(zip(cells.row(at), cells.slice(at + 1), strict=True), 1):
        if name or column.null_count() < len(column):
            columns[free_name((name or "").strip() or f"column_{number}", columns)] = column
    return pl.DataFrame(columns)


def _rows(text: str, separator: str, *, quoted: bool = True, strict: bool = False) -> Iterator[list[str]]:
    quote = '"' if quoted else None
    return csv.reader(io.StringIO(text), delimiter=separator, quotechar=quote, skipinitialspace=True, strict=strict)


def _sample_rows(sample: str, separator: str) -> list[list[str]]:
    return list(islice(filter(_filled, _rows(sample, separator)), _SAMPLE_ROWS))


def _separator(sample: str, default: str, expected: Sequence[str]) -> str:
    """The separator that isolates an expected name, or else cuts most rows into equally many cells."""

    def fit(separator: str) -> tuple[bool, bool, float, bool]:
        rows = _sample_rows(sample, separator) or [[""]]
        named = _named_row(rows[:10], expected)
        width = len(rows[named]) if named is not None else Counter(map(len, rows)).most_common(1)[0][0]
        share = sum(len(row) == width for row in rows) / len(rows)
        return named is not None, width > 1, share, separator == default

    return max(",\t;|", key=fit)


def layout(content: Content, expected: Sequence[str]) -> tuple[str, list[str]]:
    """The separator and the header's cells of a CSV or TSV file."""
    sample = content.data[:_SAMPLE_BYTES].decode(errors="ignore").replace("\0", " ")
    sample = re.sub(r"\Asep=.\n", "", sample)
    separator = _separator(sample, "\t" if content.format == "tsv" else ",", expected)
    rows = _sample_rows(sample, separator)
    return separator, rows[_header_row(rows, expected)] if rows else []


def _read_delimited(content: Content, expected: Sequence[str]) -> pl.DataFrame:
    data = re.sub(rb"\Asep=.\n", b"", content.data) if content.data.startswith(b"sep=") else content.data
    separator, header = layout(content, expected)
    if not header:
        return pl.DataFrame()
    quoting = _quoting(data, separator)
    if quoting != "loose":
        # Polars is much the faster, but it cannot skip a title that is wider than the table, or name a bad row.
        with suppress(pl.exceptions.PolarsError):
            return pl.read_csv(
                data,
                has_header=False,
                separator=separator,
                schema=_text_schema(len(header)),
                quote_char='"' if quoting == "strict" else None,
                truncate_ragged_lines=False,
                missing_columns="insert",
            )
    return _read_row_by_row(content, data, separator, header, quoted=quoting != "none")


def _text_schema(width: int) -> dict[str, Any]:
    return {f"column_{number}": pl.String for number in range(1, width + 1)}


def _row(separator: str) -> str:
    """The pattern of a row whose quotation marks stand only around whole cells."""
    mark = f"\\x{ord(separator):02x}"
    cell = f'(?:"(?:[^"]|"")*"|[^"{mark}\\n]*)'
    return f"{cell}(?:{mark}{cell})*"


def whole_rows(data: bytes, separator: str) -> int:
    """How many bytes, from the start of some lines, are sure to be whole rows."""
    if b'"' not in data:
        return len(data)
    rows = pl.Series([data]).cast(pl.String).str.extract(f"\\A(?:{_row(separator)}\n)*", 0).str.len_bytes().item()
    # Only the last row can have been cut short, so an early stop means that quotation marks are used freely.
    return len(data) if separator == "\t" and 2 * rows < len(data) else int(rows)


def _quoting(data: bytes, separator: str) -> str:
    """How a file uses quotation marks.

    "strict": only around whole cells. "none": as ordinary characters, as most TSV does.
    "loose": both ways, as typed by hand.
    """
    if b'"' not in data:
        return "none"
    text = pl.Series([data]).cast(pl.String)
    if separator == "\t":
        lines = text.str.split("\n").explode()
        tabs = (
            lines.filter(lines != "").str.count_matches("\t", literal=True).tail(-1 - _TITLE_ROWS * (len(lines) > 99))
        )
        if tabs.n_unique() == 1 and tabs[0]:
            # Every line is a whole row, so no quotation mark can open a cell of several lines.
            return "strict" if lines.str.contains(f"^{_row(separator)}$").all() else "none"
    if text.str.contains(f"\\A(?:{_row(separator)}\n)*{_row(separator)}\\z").item():
        return "strict"
    is_free = separator == "\t" and not text.str.contains('(?:^|[\t\n])"[^"\t\n]*\n[^"\t]*"(?:[\t\n]|$)').item()
    return "none" if is_free else "loose"


def _read_row_by_row(content: Content, data: bytes, separator: str, header: list[str], *, quoted: bool) -> pl.DataFrame:
    csv.field_size_limit(max(csv.field_size_limit(), min(len(data), 2**31 - 1)))
    width, in_table = len(header), False
    rows: list[list[str | None]] = []
    try:
        for row in _rows(data.decode(), separator, quoted=quoted, strict=True):
            in_table |= _filled(row) == _filled(header)
            if len(row) > width and _filled(row[width:]):
                if in_table:
                    cause = f"row {len(rows) + 1} has more than the header's {width} cells (quote any {separator!r})"
                    raise malformed(content, cause)
                row = []
            rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
    except csv.Error as error:
        raise malformed(content, f"row {len(rows) + 1} has a quotation mark out of place") from error
    return pl.DataFrame(rows, _text_schema(width), orient="row")


def header_line(separator: str, header: Sequence[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, delimiter=separator, lineterminator="\n").writerow(header)
    return line.getvalue().encode()


def read_large_parquet(content: Content) -> Iterator[pl.DataFrame]:
    try:
        yield from pl.scan_parquet(str(content.path), glob=False).collect_batches()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise malformed(content, first_line(error)) from error


def _read_sheet(content: Content, expected: Sequence[str]) -> pl.DataFrame:
    fastexcel = require("fastexcel", "excel")
    try:
        book = fastexcel.read_excel(content.data)
        loaded = (book.load_sheet(name, header_row=None, dtypes="string") for name in book.sheet_names)
        sheets: dict[str, pl.DataFrame] = {
            sheet.name: sheet.to_polars() for sheet in loaded if sheet.height and sheet.visible == "visible"
        }
    except fastexcel.FastExcelError as error:
        raise malformed(content, first_line(error)) from error
    # A sheet of notes names no expected column, or has only one.
    named = [name for name, cells in sheets.items() if _named_row(cells.head(_TITLE_ROWS).rows(), expected) is not None]
    tables = named or [name for name, cells in sheets.items() if cells.width > 1] or list(sheets)
    if len(tables) > 1:
        raise InputError(
            f"{content.name} has data in several sheets ({listing(tables)}); save one as a file of its own."
        )
    if len(sheets) > 1:
        notice(f"Reading only the sheet {tables[0]!r} of {content.name}.")
    cells = sheets[tables[0]] if tables else pl.DataFrame()
    return cells.select(pl.all().str.replace_all(r"_x000D_\n?|\r\n?", "\n").str.replace(_MIDNIGHT, "${1}"))
