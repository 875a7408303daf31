"""A data frame as an HTML table, under the plain names that its analysis declares."""

from collections.abc import Callable
from typing import Any, NamedTuple

import polars as pl
from markupsafe import Markup

from tallygram.analyses.columns import Columns, Row
from tallygram.charts.wording import label, number, percent, short_names
from tallygram.metadata.fields import group_names
from tallygram.views.markup import part

CellLink = Callable[[Row, str], str | None]
"""From a row and a column's name to the address that the cell opens."""

_LONGEST_NAME = 44


def no_link(row: Row, column: str) -> None:
    return None


class Heading(NamedTuple):
    name: str
    text: str
    meaning: str | None
    style: str
    """The CSS class of its cells: ``name``, ``number`` or ``words``."""
    is_share: bool
    href: str | None = None
    order: str | None = None
    """``ascending`` or ``descending``, if the rows are sorted by this column."""


class _Entry(NamedTuple):
    text: str
    href: str | None
    bar: float | None
    """A percentage of the column's largest value."""


def headings(frame: pl.DataFrame, columns: Columns) -> list[Heading]:
    """Those of the columns that are shown."""

    def heading(name: str, dtype: pl.DataType) -> Heading:
        text, meaning, kind, _ = columns[name]
        style = "name" if kind in {"name", "group"} else "number" if dtype.is_numeric() else "words"
        return Heading(name, text, meaning or None, style, kind == "share")

    return [heading(name, dtype) for name, dtype in frame.schema.items() if columns[name].kind != "detail"]


def _texts(column: pl.Series, head: Heading) -> list[str]:
    if head.style == "name":
        return short_names(column.to_list() if column.dtype.is_nested() else group_names(column), _LONGEST_NAME)
    spell: Callable[[Any], str] = label if head.style == "words" else number
    if head.is_share:
        spell = percent
    elif column.dtype.is_float() and (largest := max(column.drop_nulls().abs(), default=0)) > 1:
        # A column's large numbers share their decimals, so that they line up.
        spell = f"{{:,.{1 if largest >= 1000 else 2}f}}".format
    return [number(None) if value is None else spell(value) for value in column.to_list()]


def table(
    frame: pl.DataFrame,
    heads: list[Heading],
    link: CellLink = no_link,
    *,
    measured: str | None = None,
    as_record: bool = False,
) -> Markup:
    """Every row of ``frame``. The cells of ``measured`` get bars. A single wide row reads better ``as_record``."""
    longest = max(frame[measured].drop_nulls(), default=0) if measured else 0
    texts = {head.name: _texts(frame[head.name], head) for head in heads}

    def entry(at: int, row: Row, name: str) -> _Entry:
        bar = 100 * max(row[name] or 0, 0) / longest if name == measured and longest > 0 else None
        return _Entry(texts[name][at], link(row, name), bar)

    rows = [[entry(at, row, head.name) for head in heads] for at, row in enumerate(frame.iter_rows(named=True))]
    return part("record", heads, *rows) if as_record else part("table", heads, rows, measured)
