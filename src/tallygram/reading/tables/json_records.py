"""JSON and JSON Lines, in the shapes that programs export, to data frames."""

import json
import re
from contextlib import suppress
from typing import Any

import polars as pl

from tallygram.core.errors import first_line
from tallygram.reading.files.contents import Content, malformed


def read_json(content: Content) -> pl.DataFrame:
    """Read one value or many in a row; each is a record, a string, or a list of those."""
    if content.format == "jsonl" and content.data.count(b"\n") > 1:
        # Polars is much the faster on regular records; anything else, or an error's line, takes the way below.
        with suppress(pl.exceptions.PolarsError):
            table = pl.read_ndjson(content.data, infer_schema_length=None)
            if not any(dtype.is_nested() for dtype in table.dtypes):
                return table
    text = content.data.decode()
    decode, blank = json.JSONDecoder(strict=False).raw_decode, re.compile(r"[\s\ufeff]*").match
    values = []
    at = 0
    try:
        while (at := blank(text, at).end()) < len(text):  # type: ignore[union-attr]
            value, at = decode(text, at)
            values.append(value)
    except json.JSONDecodeError as error:
        raise malformed(content, f"line {error.lineno}: {error.msg}") from error
    except ValueError as error:
        raise malformed(content, first_line(error)) from error
    if len(values) == 1:
        values = _records_in(values[0])
    records = [_flat(value) if isinstance(value, dict) else {"text": value} for value in values]
    names = dict.fromkeys(name for record in records for name in record)
    return pl.DataFrame([_json_column(name, [record.get(name) for record in records]) for name in names])


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Inner records' fields get names such as "user.name"."""
    if dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for name, value in record.items():
        inner = _flat(value) if isinstance(value, dict) else None
        flat |= {name: value} if inner is None else {f"{name}.{key}": item for key, item in inner.items()}
    return flat


def _records_in(value: Any) -> list[Any]:
    """The records of a lone JSON value: a list, an object around a list, an object of columns, or one record."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    columns = list(value.values())
    if columns and all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        if not all(key.isdigit() for key in columns[0]):
            return [{"document": name, **record} for name, record in value.items()]
        columns = [list(column.values()) for column in columns]
    lists = [column for column in columns if isinstance(column, list)]
    nested = [column for column in lists if column and isinstance(column[0], dict)]
    if len(nested) == 1 and not any(name.casefold() == "text" for name in value):
        return nested[0]
    if len(lists) == len(columns) and len(set(map(len, lists))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
    return [value]


def _json_column(name: str, values: list[Any]) -> pl.Series:
    """A column of one type; mixed values, and the items of lists, become their JSON text."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds <= {str} or kinds in ({int}, {bool}, {float}, {int, float}):
            return pl.Series(name, values, pl.Float64 if float in kinds else None)
    except (UnicodeError, OverflowError, TypeError):
        pass  # Half an emoji, or a huge number: the slower way below copes.
    if list in kinds:
        lists = [value if value is None or isinstance(value, list) else [value] for value in values]
        return pl.Series(name, [items and list(map(_json_text, items)) for items in lists], pl.List(pl.String))
    return pl.Series(name, list(map(_json_text, values)), pl.String)


def _json_text(value: Any) -> str | None:
    text = value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text and text.encode(errors="replace").decode()
