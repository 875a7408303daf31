"""The formats that have a reader: how each is recognised, and the one call that reads any of them."""

import re
from importlib import import_module
from typing import NamedTuple

from tallygram.reading.formats.parsed import Parsed
from tallygram.reading.options import ReadOptions

HEAD_BYTES = 4096


class Format(NamedTuple):
    reader: str
    """``module:function`` below `tallygram.reading`, imported on first use. It takes bytes, a name and options."""
    suffixes: tuple[str, ...] = ()
    start: bytes | None = None
    """A pattern for the start of such a file."""
    disguises: tuple[str, ...] = ("", "txt")
    """The suffixes of other formats under which ``start`` is looked for."""


FORMATS = {
    "rtf": Format("formats.rtf:read_rtf", ("rtf",), rb"\{\\rtf\d"),
}
SUFFIXES = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}


def recognise(suffix: str, head: bytes) -> str | None:
    """The format of a file that starts with ``head``, or ``None`` if it is plain text, a table or an archive.

    ``suffix`` is in lower case, and empty if it is none that we know. Content counts for more than the name.
    """
    for name, format in FORMATS.items():
        if format.start and (suffix in format.disguises or suffix in SUFFIXES) and re.match(format.start, head):
            return name
    return SUFFIXES.get(suffix)


def parse(format: str, data: bytes, name: str, options: ReadOptions) -> Parsed:
    """Read the whole file ``name``. One that holds no text to read raises `NotTextError`, which says what it is."""
    module, _, function = FORMATS[format].reader.partition(":")
    parsed: Parsed = getattr(import_module(f"tallygram.reading.{module}"), function)(data, name, options)
    return parsed
