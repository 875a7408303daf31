"""The rows of CSV and TSV files, once their layout is known."""

import re
from contextlib import suppress

import numpy as np
import polars as pl

from tallygram.reading.tables.layouts import NUMBER, Layout, ParsedRows, filled, headed, numbered_rows, regular_quotes


def whole_rows(data: bytes, layout: Layout) -> int:
    """How many bytes, from the start of some rows, are sure to be whole rows."""
    if not layout.quoted or b'"' not in data:
        return len(data)
    if not layout.is_by_hand and not layout.is_from_r and (marks := regular_quotes(data, layout.separator)) is not None:
        # A line ends a row if an even number of marks stand before its end.
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        return int(ends[np.searchsorted(marks, ends) % 2 == 0].max(initial=-1)) + 1
    mark, indent = f"\\x{ord(layout.separator):02x}", " *" if layout.is_by_hand else ""
    # As the csv module has it, a quotation mark opens only at a cell's start.
    cell = f'{indent}(?:"(?:[^"]|"")*"|(?:[^"{mark}\\n{indent[:1]}][^{mark}\\n]*)?)'
    # A row with text after a closing mark is given up at the end of that line.
    last = f'(?:{cell}|{indent}"(?:[^"]|"")*"[^"{mark}\\n][^\\n]*)'
    text = pl.Series([_unescaped(data, layout)]).cast(pl.String)
    return int(text.str.extract(f"\\A(?:(?:{cell}{mark})*{last}\n)*", 0).str.len_bytes().item())


def _unescaped(data: bytes, layout: Layout) -> bytes:
    return data.replace(b'\\"', b'""') if layout.is_from_r else data


def read_rows(data: bytes, layout: Layout, text_at: int | None, *, with_lines: bool) -> ParsedRows:
    """Read whole rows of data. Every cell is a string or null, so "NA" stays a word. Blank rows are left out.

    A row is broken if it has too many cells, or too few to reach the column ``text_at``.
    """
    data = _unescaped(data, layout)
    if data[-16:].rstrip().endswith(b"\n```"):
        data = data.rstrip()[:-3]
    schema = {f"column_{number}": pl.String() for number in range(1, len(layout.heading.names) + 1)}
    if not schema or not data:
        return ParsedRows(headed(pl.DataFrame(schema=schema), layout.heading), (np.empty(0, np.int64),) * 2)
    found = _at_once(data, layout, schema, text_at, with_lines) or _row_by_row(data, layout, schema, text_at)
    blank = ["", "NA"] if layout.is_from_r else [""]
    cells = found.table.select(pl.all().replace(blank, None)) if layout.is_from_r or b'""' in data else found.table
    is_filled = filled_rows(cells)
    if not is_filled.all():
        cells, kept = cells.filter(is_filled), is_filled.to_numpy()
        found = found._replace(lines=found.lines and (found.lines[0][kept], found.lines[1][kept]))
    return found._replace(table=headed(cells, layout.heading))


def filled_rows(cells: pl.DataFrame) -> pl.Series:
    """Which rows have more than blanks. Mostly the first column settles that."""
    is_filled = pl.repeat(False, cells.height, eager=True)
    for column in cells:
        if (is_filled := is_filled | column.str.contains(r"\S").fill_null(False)).all():
            break
    return is_filled


def _at_once(
    data: bytes, layout: Layout, schema: dict[str, pl.String], text_at: int | None, with_lines: bool
) -> ParsedRows | None:
    """Polars is much the faster, but takes only regular rows, and cannot name a bad one."""
    is_quoted = layout.quoted and b'"' in data
    if layout.is_by_hand or (is_quoted and regular_quotes(data, layout.separator, may_be_cut=False) is None):
        return None
    with suppress(pl.exceptions.PolarsError):
        cells = pl.read_csv(
            data,
            has_header=False,
            separator=layout.separator,
            schema=schema,
            quote_char='"' if is_quoted else None,
            truncate_ragged_lines=False,
            missing_columns="insert",
        )
        if text_at and cells.to_series(text_at).has_nulls() and _may_have_short_rows(data, cells, layout.separator):
            return None
        if not with_lines:
            return ParsedRows(cells)
        breaks = pl.all().str.count_matches("\n", literal=True)
        sizes = 1 + cells.select(pl.sum_horizontal(breaks)).to_series().to_numpy().astype(np.int64)
        stops = np.cumsum(sizes)
        if sizes.sum() == data.count(b"\n") + (not data.endswith(b"\n")):
            return ParsedRows(cells, (stops - sizes, stops))
    return None


def _may_have_short_rows(data: bytes, cells: pl.DataFrame, separator: str) -> bool:
    inside = sum(cells.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0)) if b'"' in data else 0
    return bool(data.count(separator.encode()) - inside != (cells.width - 1) * cells.height)


def _row_by_row(data: bytes, layout: Layout, schema: dict[str, pl.String], text_at: int | None) -> ParsedRows:
    width, first = len(schema), 0
    rows: list[list[str | None]] = []
    lines, broken = [], []
    quoted, is_by_hand = bool(layout.quoted), layout.is_by_hand
    for row, stop in numbered_rows(data.decode(), layout.separator, quoted=quoted, is_by_hand=is_by_hand, strict=True):
        if row is None:
            broken.append((first, "has a quotation mark out of place"))
        elif len(row) > width and filled(row[width:]):
            broken.append((first, f"has more than the header's {width} cells (quote any {layout.separator!r})"))
        elif text_at and len(row) <= text_at and not all(re.fullmatch(NUMBER, cell) for cell in filled(row)):
            broken.append((first, f"has only {len(row)} of the header's {width} cells, and none for the text"))
        else:
            rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
            lines.append((first, stop))
        first = stop
    firsts, stops = np.array(lines, np.int64).reshape(-1, 2).T
    columns = zip(schema, zip(*rows, strict=True), strict=False)
    cells = pl.DataFrame([pl.Series(name, values, pl.String) for name, values in columns] or None, schema)
    return ParsedRows(cells, (firsts, stops), broken)
