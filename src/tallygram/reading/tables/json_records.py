"""JSON and JSON Lines, in the shapes that programs export, to tables whose cells are strings."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.errors import first_line
from tallygram.core.strings import Strings
from tallygram.metadata.fields import free_name
from tallygram.reading.files.contents import Content, malformed
from tallygram.reading.records import Records, marked
from tallygram.reading.tables.json_paths import Record, flat, records_along
from tallygram.reading.tables.layouts import ParsedRows

_DECODE = json.JSONDecoder(strict=False).raw_decode
_BLANK = re.compile(r"(?:[\s\ufeff]|```\w*|window\.YTD\.[\w.]+ =)*")
# Where a field is a record on some lines and a string on others, Polars turns the records into text like this.
_SPELLED_JSON = r'^(?:\{["}]|\[(?:\]|(?:["\[{]|(?:[-\d][\d.e+-]*|true|false|null)(?:,|\]$))))'
_FIRST_LINES = re.compile(rb"\s*(?:```\w*\s*)?(.*)\s*(.*)")


def is_by_line(content: Content) -> bool:
    """Whether each line is a record, whatever the file is called. The first line may be a broken one."""
    first, second = _FIRST_LINES.match(content.data).groups()  # type: ignore[union-attr]
    if not second or second == b"```":
        return False
    is_lines = content.format == "jsonl" and not first.startswith(b"[")
    for line in (first, second) if is_lines and len(first.strip()) > 1 else (first,):
        with suppress(ValueError):
            return bool(_values(line.decode()))
    return False


def _spans(text: str, at: int = 0, *, in_list: bool = False) -> Iterator[tuple[Any, int, int]]:
    """Each value from ``at`` on, with its start and end."""
    while (at := _BLANK.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        if in_list and text[at] in ",]":
            if text[at] == "]":
                return
            at += 1
        else:
            value, end = _DECODE(text, at)
            yield value, at, end
            at = end


def _values(text: str) -> list[Any]:
    return [value for value, _, _ in _spans(text)]


def whole_values(content: Content) -> list[Any]:
    """The records of a file that is one value, or several of many lines each."""
    try:
        values = _values(content.data.decode())
    except json.JSONDecodeError as error:
        raise malformed(content, f"line {error.lineno}: {error.msg}") from error
    except ValueError as error:
        raise malformed(content, first_line(error)) from error
    return _records_in(values[0]) if len(values) == 1 else values


def _records_in(value: Any) -> list[Any]:
    """The records of a lone JSON value: a list, an object of columns or of records, or one record."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    is_split = all(isinstance(value.get(name), list) for name in ("columns", "data"))
    if is_split and all(isinstance(row, list) for row in value["data"]):
        return [dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"]]
    columns = list(value.values())
    if columns and all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        if all(key.isdigit() for key in columns[0]):
            columns = [list(column.values()) for column in columns]
        elif len(columns) > 1 or list not in map(type, columns[0].values()):
            return [{"document": name, **record} for name, record in value.items()]
    lists = [column for column in columns if isinstance(column, list) and dict not in map(type, column)]
    if len(lists) == len(columns) and len(set(map(len, lists))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
    return [value]


def line_values(data: bytes) -> tuple[list[Any], list[int], list[tuple[int, str]]]:
    """The values on some lines, the line of each, and the broken lines."""
    values, numbers, broken = [], [], []
    for number, line in enumerate(data.decode().split("\n")):
        try:
            found = _values(line)
        except ValueError as error:
            cause = getattr(error, "msg", "a number is too long").removesuffix(" starting at").lower()
            broken.append((number, f"is cut short or broken ({cause})"))
        else:
            values += found
            numbers += [number] * len(found)
    return values, numbers, broken


def read_lines(data: bytes, path: str | None, *, with_lines: bool) -> ParsedRows:
    """``path`` is that of the text, where it crosses a list."""
    if path is None and (table := _at_once(data)) is not None:
        if not with_lines:
            return ParsedRows(table)
        lines = pl.Series([data]).cast(pl.String).str.split("\n").explode()
        firsts = lines.str.contains(r"\S").arg_true().to_numpy().astype(np.int64)
        if len(firsts) == table.height:
            return ParsedRows(table, (firsts, firsts + 1))
    values, numbers, broken = line_values(data)
    firsts = np.array(numbers, np.int64)
    is_one_each = path is None and bool(np.diff(firsts).all())
    return ParsedRows(table_of(values, path), (firsts, firsts + 1) if is_one_each else None, broken)


def _at_once(data: bytes) -> pl.DataFrame | None:
    """The lines as Polars reads them, which is much faster; or ``None`` where that would differ from `table_of`.

    It differs on lone surrogates, which it turns into NUL, and on records that stand in lists or among strings.
    """
    text = pl.Series([data]).cast(pl.String)
    # A line that is no record, or two records on a line. Two searches that each start with a fixed byte are many
    # times as fast as one for either.
    odd_lines = (text.str.contains(odd).item() for odd in (r"\n[ \t]*[^{\s]", r"\}[ \t]*\{"))
    if not re.match(rb"\s*\{", data) or any(odd_lines):
        return None
    with suppress(pl.exceptions.PolarsError, _UnevenError):
        fields = pl.scan_ndjson(data, infer_schema_length=None).collect_schema()
        table = pl.read_ndjson(data, schema={name: _as_strings(kind) for name, kind in fields.items()})
        columns = [leaf for column in table for leaf in _leaves(column, column.name, text)]
        cells = [column.explode() if column.dtype == pl.List else column for column in columns]
        is_spoilt = any(column.str.contains("\0", literal=True).any() for column in cells)
        if any(column.str.contains(_SPELLED_JSON).any() for column in cells):
            is_spoilt |= text.str.contains(r'"\s*:\s*[\[{]').item()
        if columns and not is_spoilt and all(column.name == free_name(column.name, ()) for column in columns):
            return pl.DataFrame(columns)
    return None


class _UnevenError(Exception):
    """Some records need to be read one by one."""


def _as_strings(kind: Any) -> pl.DataType:
    if isinstance(kind, pl.Struct) and kind.fields:
        return pl.Struct({field.name: _as_strings(field.dtype) for field in kind.fields})
    if isinstance(kind, pl.List) and not kind.inner.is_nested():
        return pl.List(pl.String)
    if kind.is_nested():
        raise _UnevenError
    return pl.String()


def _leaves(column: pl.Series, name: str, text: pl.Series) -> Iterator[pl.Series]:
    """A column of records as a column for each field, named like "user.name", as `flat` does."""
    if column.dtype != pl.Struct:
        yield column.alias(name)
        return
    # A null in place of an inner record is a field of its own.
    if column.has_nulls() and text.str.contains(rf'"{pl.escape_regex(column.name)}"\s*:\s*null').item():
        raise _UnevenError
    for inner in column.struct.unnest():
        yield from _leaves(inner, f"{name}.{inner.name}", text)


def table_of(values: Sequence[Any], path: str | None) -> pl.DataFrame:
    records: list[Record]
    if path is None:
        records = [flat(value) if isinstance(value, dict) else {"text": value} for value in values]
    else:
        records = [record for value in values for record in records_along(value, path, path)]
    columns: dict[str, list[Any]] = {} if any(records) or not records else {"text": [None] * len(records)}
    for row, record in enumerate(records):
        for name, value in record.items():
            if (column := columns.get(name)) is None:
                column = columns[name] = [None] * len(records)
            column[row] = value
    return pl.DataFrame([_column(_cell(name) or "", values) for name, values in columns.items()])


def _column(name: str, values: list[Any]) -> pl.Series:
    kinds = set(map(type, values)) - {type(None)}
    # Half an emoji, or a huge number, takes the slower way below.
    with suppress(UnicodeError, OverflowError, TypeError):
        if kinds in ({str}, {int}, {bool}):
            return pl.Series(name, values).cast(pl.String)
    if list in kinds:
        lists = [value if value is None or isinstance(value, list) else [value] for value in values]
        return pl.Series(name, [items and list(map(_cell, items)) for items in lists], pl.List(pl.String))
    return pl.Series(name, list(map(_cell, values)), pl.String)


def _cell(value: Any) -> str | None:
    """A value as Polars spells it."""
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f").removesuffix(".0")
    text = value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text and text.encode(errors="replace").decode()


def list_items(raw: bytes, encoding: str | None, path: str | None) -> Records | None:
    """The file's own bytes for the items of its list: the one that it is, or the one that ``path`` starts with."""
    mark, plain = marked(raw, encoding)
    errors = "surrogatepass" if plain.startswith(("utf-16", "utf-32")) else "surrogateescape"
    text = raw[len(mark) :].decode(plain, errors)
    key = re.escape(json.dumps(path.partition(".")[0], ensure_ascii=False)) if path else None
    opening = re.search(rf"{key}\s*:\s*\[", text) if key else re.match(r"\s*\[", text)
    if opening is None or not (spans := [span[1:] for span in _spans(text, opening.end(), in_list=True)]):
        return None
    between = text[spans[0][1] : spans[1][0]] if len(spans) > 1 else ","
    head, between_bytes, tail = (s.encode(plain, errors) for s in (text[: spans[0][0]], between, text[spans[-1][1] :]))
    items = Strings.from_bytes([text[start:end].encode(plain, errors) for start, end in spans])
    return Records("json", plain, items, mark + head, between_bytes, tail)
