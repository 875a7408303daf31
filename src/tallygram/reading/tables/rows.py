"""A table's rows as documents: choosing the text column, and naming each row."""

import re

import polars as pl

from tallygram.core.errors import InputError, listing
from tallygram.core.progress import notice
from tallygram.reading.metadata.fields import free_name, match_name
from tallygram.reading.tables.layouts import with_numbers

USUAL_TEXT_COLUMNS = (
    "text", "content", "body", "message", "tweet", "sentence", "review", "comment", "speech", "transcript",
    "full_text",
)  # fmt: skip
_NAME_COLUMNS = ("document", "doc_id", "id")


def text_column(table: pl.DataFrame, wanted: str | None, name: str) -> str:
    if found := match_name(wanted or "text", table.columns):
        return found
    if wanted is not None:
        raise InputError(f"{name} has no column {wanted!r}; choose --text from {listing(table.columns)}.")
    spelled = [column.name for column in with_numbers(table) if not column.dtype.is_numeric()]
    usual = [column for column in spelled if column.rpartition(".")[2].casefold() in USUAL_TEXT_COLUMNS]
    candidates = usual or [column for column in spelled if table.schema[column] == pl.String]
    if len(candidates) != 1:
        choices = listing(candidates or table.columns)
        raise InputError(f"It is not clear which column of {name} holds the text; choose --text from {choices}.")
    (found,) = candidates
    if not usual and not re.fullmatch(r"column_\d+", found):
        if len(found.split()) > 2 or any(column.isdigit() for column in table.columns if column != found):
            raise InputError(f"The first row of {name} may be a header or data; give --text {found!r}, or --no-header.")
        notice(f"Taking the column {found!r} of {name} for the text; --text names another.")
    return found


def _plain(column: pl.Series) -> pl.Series:
    """Metadata must be fit to group by and to write to CSV."""
    if column.dtype == pl.List(pl.String):
        return column.list.join(", ")
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(column.name, [None if v is None else str(v) for v in column.to_list()], pl.String)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column


def split_table(
    table: pl.DataFrame, text: str | None, name: str, source: str, *, typed: bool, rows_before: int = 0
) -> tuple[pl.Series, pl.DataFrame]:
    """Part a table into its texts and its metadata. Unless ``typed``, numbers are still spelled out."""
    table = table.clone()
    table.columns = [
        column if free_name(column, ()) == column else free_name(column, table.columns) for column in table.columns
    ]
    column = text_column(table, text, name)
    if table[column].dtype.is_nested():
        raise InputError(f"The column {column!r} of {name} holds lists or records; choose --text from the others.")
    fields = pl.DataFrame([_plain(other) for other in table if other.name != column])
    numbers = (pl.int_range(table.height, eager=True) + rows_before + 1).cast(pl.String)
    names = (f"{name}:" + numbers) if name != source else numbers
    if naming := next((found for usual in _NAME_COLUMNS if (found := match_name(usual, fields.columns))), None):
        names = fields[naming].cast(pl.String).str.strip_chars().replace("", None).fill_null(names)
    fields = fields if typed else with_numbers(fields)
    meta = pl.DataFrame({"document": names}).with_columns(source=pl.lit(source))
    for other in fields:
        if other.name.casefold() == "source":
            meta = meta.with_columns(source=other.cast(pl.String))
        elif other.name.casefold() != "document":
            meta = meta.with_columns(other.alias(free_name(other.name, meta.columns)))
    return table[column].cast(pl.String), meta
