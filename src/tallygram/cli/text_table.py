"""A table as aligned text, for people to read."""

from collections.abc import Iterable

import polars as pl
from rich.cells import cell_len

from tallygram.cli.reporter import printable

# A single row with more columns than this reads better downwards.
_WIDEST_ROW = 8
_PLAIN_NUMBER_COLUMNS = {"id", "line", "start", "end", "a_start", "b_start", "row", "a_row", "b_row"}
# Smaller numbers are easy to read, and may be years.
_MARKS_FROM = 10_000


def as_text(parts: Iterable[pl.DataFrame], most_rows: int | None, total: int | None) -> str:
    kept, seen = [], 0
    for part in parts:
        kept.append(part if most_rows is None else part.head(max(most_rows - seen, 0)))
        seen += part.height
    table = pl.concat(kept)
    columns = [[printable(column.name), *_cells(column)] for column in table]
    # Text to the left of a concordance's match lines up against it.
    right = [column.dtype.is_numeric() or column.name == "left" for column in table]
    if table.width > _WIDEST_ROW and 0 < table.height <= 4:
        columns, right = [list(row) for row in zip(*columns, strict=True)], [False] + [True] * table.height
    lines = ["  ".join(row).rstrip() for row in zip(*map(_aligned, columns, right), strict=True)]
    if (rows := seen if total is None else total) > table.height:
        lines.append(f"First {table.height} of {rows:,} rows; give --top N or -o FILE for more.")
    return "\n".join(lines) + "\n"


def _cells(column: pl.Series) -> list[str]:
    is_count = column.dtype.is_integer() and column.name.lower() not in _PLAIN_NUMBER_COLUMNS
    marked = is_count and bool((column >= _MARKS_FROM).any())
    return [_cell(value, marked) for value in column]


def _cell(value: object, marked: bool) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}" if abs(value) >= 1000 else f"{value:.5g}"
    if marked and value is not None:
        return f"{value:,}"
    return "" if value is None else printable(str(value).replace("\n", " "))


def _aligned(cells: list[str], right: bool) -> list[str]:
    widths = [cell_len(cell) for cell in cells]
    widest = max(widths)
    return [
        " " * (widest - width) + cell if right else cell + " " * (widest - width)
        for cell, width in zip(cells, widths, strict=True)
    ]
