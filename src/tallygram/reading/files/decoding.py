"""Bytes to UTF-8 text with LF line ends. Every reader of text goes through here."""

import re
from pathlib import Path

import chardet

from tallygram.core.errors import InputError, first_line
from tallygram.core.files import PathLike

_ERAS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO | chardet.EncodingEra.LEGACY_MAC
# Hardly anyone has these, and on short Western text they win by chance.
_UNLIKELY = ("mac-turkish", "mac-iceland", "mac-latin2", "mac-greek", "utf-7")
_CUT_CHARACTER = re.compile(rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})\Z")


class NotTextError(InputError):
    """A file holds something other than text."""


def to_utf8(data: bytes, name: str, encoding: str | None = None) -> bytes:
    """Recode the content of the file ``name``, dropping a byte-order mark and making each line end an LF."""
    found = (
        encoding
        or chardet.detect(
            data,
            max_bytes=len(data) or 1,
            encoding_era=_ERAS,
            exclude_encodings=_UNLIKELY,
            prefer_superset=True,
        )["encoding"]
    )
    if found is None:
        raise NotTextError(f"{name} is not a text file; save it as plain text, or name its --encoding.")
    if not encoding and (found == "utf-8" or (data.isascii() and found == "Windows-1252")):
        # Already what we want, unless something like `head -c` cut its last character in two.
        cut = _CUT_CHARACTER.search(data, max(len(data) - 3, 0))
        data = data[: cut.start()] if cut else data
    else:
        if not encoding:
            _refuse_damaged_utf8(data, name)
        try:
            data = data.decode(found).removeprefix("\ufeff").encode(errors="replace")
        except UnicodeError as error:
            raise InputError(f"{name} is not valid {found} ({first_line(error)}); name its --encoding.") from error
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _refuse_damaged_utf8(data: bytes, name: str) -> None:
    """Taking such a file for a legacy encoding would garble all of it, for the sake of a few bytes."""
    text = data.decode(errors="replace")
    bad = text.count("\ufffd")
    if bad and len(text) - len(text.encode("ascii", "ignore")) - bad > 4 * bad:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise InputError(f"{name} is UTF-8 but for a stray byte in line {line}; mend it, or name its --encoding.")


def unreadable(name: object, error: BaseException) -> InputError:
    return InputError(f"Cannot read {name}: {first_line(error)}; check the file and its permissions.")


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """The text of a small file, such as a stop list, however its editor saved it."""
    try:
        data = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error
    return to_utf8(data, str(path), encoding).decode()
