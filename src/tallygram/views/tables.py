"""A data frame as an HTML table, under the plain names that its analysis declares."""

from collections.abc import Callable, Container, Mapping
from typing import Any, NamedTuple

import polars as pl
from markupsafe import Markup

from tallygram.analyses.declaration import Column
from tallygram.charts.wording import label, number, percent, short_names
from tallygram.metadata.fields import group_names
from tallygram.views.markup import part

Row = Mapping[str, Any]
CellLink = Callable[[Row, str], str | None]
"""From a row and a column's name to the address that the cell opens."""

ROW_NUMBER = "\x1fnumber"
"""The column, never shown, that keeps a document's number with its row through sorting."""
_SHARES = ("probability", "confidence", "share")
_NAMES = {"document", "a", "b"}
_LONGEST_NAME = 44


def no_link(row: Row, column: str) -> None:
    return None


class Heading(NamedTuple):
    name: str
    text: str
    meaning: str | None
    style: str
    href: str | None = None
    order: str | None = None
    """``ascending`` or ``descending``, if the rows are sorted by this column."""


class _Entry(NamedTuple):
    text: str
    href: str | None
    bar: float | None
    """A percentage of the column's largest value."""


def headings(frame: pl.DataFrame, columns: Mapping[str, Column], fields: Container[str] | None = None) -> list[Heading]:
    """The ``fields``, by default all that is not declared, are users' metadata, and are shown as they are."""

    def heading(name: str, kind: pl.DataType) -> Heading:
        text, meaning = columns[name][:2] if name in columns else (name, None)
        is_name = name in _NAMES or (name not in columns if fields is None else name in fields)
        return Heading(name, text, meaning, "name" if is_name else "number" if kind.is_numeric() else "words")

    return [heading(name, kind) for name, kind in frame.schema.items() if name != ROW_NUMBER]


def _texts(column: pl.Series, style: str) -> list[str]:
    if style == "name":
        return short_names(column.to_list() if column.dtype.is_nested() else group_names(column), _LONGEST_NAME)
    spell: Callable[[Any], str] = label if style == "words" else number
    if column.dtype.is_float():
        # A column's large numbers share their decimals, so that they line up.
        largest = max(column.drop_nulls().abs(), default=0)
        if column.name.endswith(_SHARES) and largest <= 1:
            spell = percent
        elif largest > 1:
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
    texts = {head.name: _texts(frame[head.name], head.style) for head in heads}

    def entry(at: int, row: Row, name: str) -> _Entry:
        bar = 100 * max(row[name] or 0, 0) / longest if name == measured and longest > 0 else None
        return _Entry(texts[name][at], link(row, name), bar)

    rows = [[entry(at, row, head.name) for head in heads] for at, row in enumerate(frame.iter_rows(named=True))]
    return part("record", heads, *rows) if as_record else part("table", heads, rows, measured)
