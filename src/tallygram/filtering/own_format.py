"""Writing records in the format that they came in, byte for byte."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import BinaryIO

import polars as pl

from tallygram.core.errors import InputError, listing
from tallygram.core.strings import Strings
from tallygram.export.cells import as_cells
from tallygram.filtering.judged import Judged
from tallygram.reading.records import Records

Scores = Callable[[Judged], pl.DataFrame]

_QUOTED = re.compile(r'"[^"]*"')
_JSON_STRING = r'"(?:[^"\\]++|\\.)*+"'
_JSON_MEMBER = re.compile(rf"(?:({_JSON_STRING})\s*:\s*)?({_JSON_STRING})")
_LINE_BREAK = re.compile(r"[\r\n]\s*")
_WAY_OUT = "filter each alone, or write another format, such as .parquet"


def write_records(first: Judged, parts: Iterable[Judged], file: BinaryIO, scores: Scores | None) -> None:
    """The file is laid out like that of ``first``, which is among the ``parts`` too."""
    layout = _records_of(first)
    file.write(layout.head if scores is None else _head_with(scores(first).columns, layout, first.rows.columns[-1]))
    is_opening = True
    for part in parts:
        records = _laid_out_like(first, part)
        if not len(records.items):
            continue
        if scores is not None:
            records = _with_scores(records, scores(part), first.rows.width)
        if layout.between:
            file.write(layout.between * (not is_opening) + layout.between.join(_each(records.items)))
        else:
            file.write(records.items.data.data)
        is_opening = False
    file.write(layout.tail)


def as_json(part: Judged, format: str) -> Judged:
    """Between JSON Lines and a JSON array, only what stands between the records need change."""
    records = part.records
    if records is None or {records.format, format} != {"json", "jsonl"}:
        return part
    # JSON has line breaks only where a space would do.
    texts = (item.decode(records.encoding, "surrogateescape") for item in _each(records.items))
    end = "\n" * (format == "jsonl")
    items = Strings.from_bytes(
        [(_LINE_BREAK.sub(" ", s.strip()) + end).encode(errors="surrogateescape") for s in texts]
    )
    around = (b"[", b",\n", b"]\n") if format == "json" else (b"", b"", b"")
    return replace(part, records=Records(format, "utf-8", items, *around))


def own_texts(records: Records) -> pl.Series:
    """Lines or paragraphs, without their last line end."""
    texts = [item.decode(records.encoding, "replace") for item in _each(records.items)]
    return pl.Series(texts, dtype=pl.String).str.strip_chars_end("\r\n")


def with_texts(
    records: Records, places: pl.Series, old: pl.Series, new: pl.Series, rows: pl.DataFrame | None, column: str
) -> Records:
    """The records at these places get new texts. ``rows`` is their table, if they have one, with those in it."""
    items = list(_each(records.items))
    bodies = _delimited(rows[places], records.separator) if rows is not None and records.separator else new
    for place, before, body in zip(places, old, bodies, strict=True):
        item = items[place].decode(records.encoding, "surrogateescape")
        if records.format in {"json", "jsonl"}:
            item = _with_string(item, column, before, body)
        else:
            item = body + item[len(item.rstrip("\r\n")) :]
        items[place] = item.encode(records.encoding, "surrogateescape")
    return replace(records, items=Strings.from_bytes(items))


def _with_string(item: str, path: str, old: str, new: str) -> str:
    """JSON with another string in place of ``old``, which is at ``path``. All else stays as it was written."""

    def likeness(found: re.Match[str]) -> tuple[bool, bool, int]:
        value, key = json.loads(found[2], strict=False), json.loads(found[1] or '""', strict=False)
        # Reading mends broken characters, so the text may have no exact match.
        return value == old, f".{path}".endswith(f".{key}"), -abs(len(value) - len(old))

    found = max(_JSON_MEMBER.finditer(item), key=likeness)
    return item[: found.start(2)] + json.dumps(new, ensure_ascii=found[2].isascii()) + item[found.end(2) :]


def _records_of(part: Judged) -> Records:
    if part.records is None:
        raise InputError(f"The inputs are of different kinds; {_WAY_OUT}.")
    return part.records


def _laid_out_like(first: Judged, part: Judged) -> Records:
    """A later file may have another encoding, separator or order of columns, and one file cannot have two."""
    layout, records, columns = _records_of(first), _records_of(part), first.rows.columns
    if records.format != layout.format and not (records.separator and layout.separator):
        raise InputError(f"The inputs are of different kinds ({layout.format}, {records.format}); {_WAY_OUT}.")
    if layout.separator and (part.rows.columns, records.separator) != (columns, layout.separator):
        if set(part.rows.columns) != set(columns):
            found = f"{listing(columns)}; {listing(part.rows.columns)}"
            raise InputError(f"The inputs have different columns ({found}); {_WAY_OUT}.")
        end = "\r\n" if "\r\n".encode(layout.encoding) in layout.head else "\n"
        lines = _delimited(part.rows[columns], layout.separator) + end
        records = replace(layout, items=Strings.from_series(lines), encoding="utf-8")
    if records.encoding == layout.encoding:
        return records
    try:
        items = [item.decode(records.encoding).encode(layout.encoding) for item in _each(records.items)]
    except UnicodeError as error:
        found = f"{layout.encoding}, {records.encoding}"
        raise InputError(f"The inputs have different encodings ({found}); {_WAY_OUT}.") from error
    return replace(layout, items=Strings.from_bytes(items))


def _delimited(rows: pl.DataFrame, separator: str) -> pl.Series:
    text = pl.all().cast(pl.String).fill_null("")
    quoted = '"' + text.str.replace_all('"', '""', literal=True) + '"'
    cells = pl.when(text.str.contains_any([separator, '"', "\n", "\r"])).then(quoted).otherwise(text)
    return rows.select(pl.concat_str(cells, separator=separator)).to_series()


def _each(items: Strings) -> Iterator[bytes]:
    data = items.data.tobytes()
    return (data[start:end] for start, end in pairwise(items.offsets.tolist()))


def _head_with(names: list[str], layout: Records, last_column: str) -> bytes:
    """The header with the scores' names after the last heading. In a survey's export, more header lines follow it."""
    head, separator = layout.head.decode(layout.encoding, "surrogateescape"), layout.separator
    if separator and head.strip("\ufeff\r\n"):
        heading = re.search(rf'(?m)(?:^|[\ufeff{separator}]) *"?{re.escape(last_column)}"? *(?=\r|$)', head)
        end = heading.end() if heading else len(head.rstrip("\r\n"))
        head = separator.join([head[:end], *names]) + head[end:]
    return head.encode(layout.encoding, "surrogateescape")


def _with_scores(records: Records, scores: pl.DataFrame, width: int) -> Records:
    """The scores go at the end of each record, and all that was there stays as it was."""
    texts = (item.decode(records.encoding, "surrogateescape") for item in _each(records.items))
    scored: Iterator[str]
    if separator := records.separator:
        cells = _delimited(as_cells(scores), separator)
        # A row with too few cells is filled up first.
        scored = (
            _before_line_end(text, separator * max(width - _QUOTED.sub("", text).count(separator), 1) + added)
            for text, added in zip(texts, cells, strict=True)
        )
    else:
        scored = map(_in_object, texts, scores.write_ndjson().split("\n"))
    return replace(records, items=Strings.from_bytes([s.encode(records.encoding, "surrogateescape") for s in scored]))


def _before_line_end(text: str, added: str) -> str:
    end = len(text.rstrip("\r\n"))
    return text[:end] + added + text[end:]


def _in_object(text: str, scores: str) -> str:
    body = text.rstrip()
    if not body.endswith("}"):
        return f'{{"text":{body},{scores[1:]}{text[len(body) :]}'
    members = body[:-1].rstrip()
    return f"{members}{',' * (members[-1] != '{')}{scores[1:-1]}{text[len(members) :]}"
