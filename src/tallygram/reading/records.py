"""Documents as they stand in their file, so that some of them can be written out unchanged."""

from __future__ import annotations

import codecs
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Ints
from tallygram.core.strings import Strings, substrings

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


@dataclass(frozen=True, eq=False)
class Records:
    """``head``, any of the ``items`` with ``between`` between them, and ``tail`` make a file of the same kind."""

    format: str
    """``csv``, ``tsv``, ``jsonl``, ``json``, ``line`` or ``paragraph``."""
    encoding: str
    """One that writes no byte-order mark."""
    items: Strings
    """The file's own bytes for each document, line end included. A last line that had none is given one."""
    head: bytes = b""
    """A byte-order mark, titles and the header, or the JSON before the first record."""
    between: bytes = b""
    tail: bytes = b""
    separator: str = ""
    """What parts the cells of CSV or TSV."""

    def take(self, rows: Array | slice) -> Records:
        return replace(self, items=self.items.take(np.arange(len(self.items))[rows]))


def marked(raw: bytes, encoding: str | None) -> tuple[bytes, str]:
    """A file's byte-order mark, if any, and an encoding that neither reads nor writes one."""
    name = codecs.lookup(encoding or "utf-8").name.removesuffix("-sig")
    for mark, plain in _MARKS.items():
        if raw.startswith(mark) and plain.startswith(name):
            return mark, plain
    return b"", f"{name}-le" if name in {"utf-16", "utf-32"} else name


def line_starts(raw: bytes, encoding: str | None) -> Ints:
    """Where each line starts in a file's own bytes, and where the last one ends."""
    mark, plain = marked(raw, encoding)
    width = {"utf-16": 2, "utf-32": 4}.get(plain[:6], 1)
    units = np.frombuffer(raw, f"{'>' if plain.endswith('be') else '<'}u{width}", len(raw) // width)
    is_end = units == 10
    if b"\r" in raw:
        is_end |= (units == 13) & ~np.append(is_end[1:], False)
    starts = np.concatenate([[len(mark)], (np.flatnonzero(is_end) + 1) * width])
    return starts if starts[-1] == len(raw) else np.append(starts, len(raw))


class Opening(NamedTuple):
    """What the records of a file have in common, as its start shows it."""

    head: bytes = b""
    line_end: bytes = b"\n"

    @classmethod
    def of(cls, raw: bytes, encoding: str | None, head_lines: int = 0) -> Opening:
        starts, plain = line_starts(raw, encoding), marked(raw, encoding)[1]
        ends = _line_ends(plain)
        line_end = next((end for end in ends if raw[: starts[min(1, len(starts) - 1)]].endswith(end)), ends[1])
        return cls(raw[: starts[min(head_lines, len(starts) - 1)]], line_end)

    def records(self, format: str, raw: bytes, encoding: str | None, firsts: Array, stops: Array) -> Records:
        """Those that are the lines of ``raw`` from each of ``firsts`` to before its stop."""
        starts, plain = line_starts(raw, encoding), marked(raw, encoding)[1]
        if len(starts) > 1 and not raw.endswith(_line_ends(plain)):
            raw += self.line_end
            starts[-1] = len(raw)
        firsts, stops = (starts[np.minimum(lines, len(starts) - 1)] for lines in (firsts, stops))
        items = substrings(np.frombuffer(raw, np.uint8), firsts, stops)
        return Records(format, plain, items, self.head, self.line_end if format == "paragraph" else b"")


def _line_ends(encoding: str) -> tuple[bytes, ...]:
    return tuple(end.encode(encoding if encoding.startswith("utf") else "ascii") for end in ("\r\n", "\n", "\r"))
