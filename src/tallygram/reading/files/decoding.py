"""Bytes to UTF-8 text with LF line ends. Every reader of text goes through here."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tallygram.core.errors import InputError, first_line
from tallygram.core.files import PathLike
from tallygram.core.options import spell
from tallygram.core.progress import notice

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_WESTERN = (*_UNICODE, "ascii", "cp1252", "mac-roman", "iso2022_jp", "iso2022_kr")
# Detection chooses among these only. Given rarer encodings too, it picks one of them by chance on short texts.
_CANDIDATES = (
    *_WESTERN, "cp874", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "iso8859-2",
    "iso8859-5", "iso8859-6", "iso8859-7", "koi8-r", "koi8-u", "mac-cyrillic", "cp932", "euc-jp", "cp949", "gb18030",
    "big5",
)  # fmt: skip
# The evidence is taken from this much of a file, starting at the first byte that encodings differ on.
EVIDENCE_BYTES = 1 << 22
# Polars addresses one binary value with 32 bits.
_MOST_POLARS_BYTES = 1 << 31
_SAMPLE_BYTES, _STRETCH_BYTES, _LEAD_BYTES = 1 << 14, 1 << 10, 32
_FEW_LETTERS = 3
_FREE_STRAY_BYTES, _BYTES_PER_STRAY = 20, 100_000
_ASCII = bytes(range(128))
# `in` finds a byte several times as fast by its number.
_NUL, _RETURN, _ESCAPE = b"\0\r\x1b"
_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")
_SPACE, _NON_ASCII = re.compile(rb"[ \n]"), re.compile(rb"[\0\x80-\xff]|\x1b\$")


class NotTextError(InputError):
    """A file holds something other than text."""


def _first_non_ascii(data: bytes, start: int = 0) -> int:
    """Where the first byte is that encodings differ on, or -1: a high one, UTF-16's NUL, or ISO-2022's escape."""
    for at in range(start, len(data), _SAMPLE_BYTES):
        piece = data[at : at + _SAMPLE_BYTES + 1]
        if (not piece.isascii() or _NUL in piece or _ESCAPE in piece) and (found := _NON_ASCII.search(piece)):
            return at + found.start()
    return -1


def _sample(evidence: bytes) -> bytes:
    """chardet weighs only 16 kB, so long runs of ASCII are left out. No encoding has a space inside a character."""
    if b"\0" in evidence[:_STRETCH_BYTES]:
        return evidence[:_SAMPLE_BYTES]
    sample, done = b"", 0
    while len(sample) < _SAMPLE_BYTES and (at := _first_non_ascii(evidence, done)) >= 0:
        start = max(at - _LEAD_BYTES, evidence.rfind(b"\n", done, at) + 1, done)
        done = space.end() if (space := _SPACE.search(evidence, at + _STRETCH_BYTES)) else len(evidence)
        sample += evidence[start:done]
    return sample[:_SAMPLE_BYTES]


def _detected(evidence: bytes) -> str | None:
    sample = _COLOUR_CODE.sub(b"", _sample(evidence))
    high = sample.translate(None, _ASCII)
    damaged = len(sample) - len(sample.decode(errors="ignore").encode())
    # To chardet, one damaged byte rules out UTF-8, however much of it is sound.
    if high and 6 * damaged <= len(high) and b"\0" not in sample:
        return "utf-8"
    import chardet

    # With so few letters to go by, any code page may win; most such files are Western.
    is_thin = len(set(high)) <= _FEW_LETTERS and not re.search(rb"[\xc0-\xff][\x80-\xff]", sample)
    found = chardet.detect(sample, include_encodings=_WESTERN if is_thin else _CANDIDATES, compat_names=False)
    return found["encoding"] and codecs.lookup(found["encoding"]).name.replace("ascii", "utf-8").removesuffix("-sig")


def _is_short_utf8(data: bytes) -> bool:
    """Checking all of a short file is quicker than taking a sample of it."""
    if len(data) > _SAMPLE_BYTES or data.isascii() or _NUL in data:
        return False
    return "\ufffd" not in data.decode(errors="replace")


def _check_utf8(data: bytes) -> None:
    """Polars checks a long text many times as fast as Python decodes it, but does not say what is wrong."""
    if _SAMPLE_BYTES < len(data) < _MOST_POLARS_BYTES:
        import polars as pl

        with suppress(pl.exceptions.ComputeError):
            pl.Series([data]).cast(pl.String)
            return
    data.decode()


@dataclass
class Decoder:
    """Recodes the blocks of one file, all in one encoding. Each block is whole lines."""

    name: str
    encoding: str | None = None
    is_guess: bool = False
    stray_bytes: int = 0
    size: int = 0

    def settled(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Pass the blocks on, each once enough has been seen to `recode` it."""
        for block in (following := iter(blocks)):
            held = [block]
            if self.encoding is None and _is_short_utf8(block):
                self.encoding = "utf-8"
            elif self.encoding is None and (at := _first_non_ascii(block)) >= 0:
                while sum(map(len, held)) < at + EVIDENCE_BYTES and (more := next(following, None)) is not None:
                    held.append(more)
                self.encoding, self.is_guess = _detected(b"".join(held)[: at + EVIDENCE_BYTES]), True
                if self.encoding is None:
                    raise NotTextError(
                        f"{self.name} is not a text file; save it as plain text, or give its {spell('encoding')}."
                    )
            yield from held

    def recode(self, block: bytes) -> bytes:
        """UTF-8, with no byte-order mark or terminal colours, and an LF for each line end."""
        self.size += len(block)
        try:
            if self.encoding == "utf-8":
                _check_utf8(block)
            elif self.encoding is not None:
                block = block.decode(self.encoding).encode(errors="replace")
        except UnicodeError as error:
            block = self._mended(block, str(self.encoding), error).encode(errors="replace")
        block = block.removeprefix(codecs.BOM_UTF8)
        if _ESCAPE in block:
            block = _COLOUR_CODE.sub(b"", block)
        return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if _RETURN in block else block

    def _mended(self, block: bytes, encoding: str, error: UnicodeError) -> str:
        if not self.is_guess:
            cause = getattr(error, "reason", error)
            raise InputError(
                f"{self.name} is not valid {encoding} ({cause}); give another {spell('encoding')}."
            ) from error
        text = block.decode(encoding, "replace")
        self.stray_bytes += len(text) - len(block.decode(encoding, "ignore"))
        return text

    def notices(self) -> list[str]:
        """What to tell once the file is read, with a ``{}`` for its name. Much damage is refused."""
        if self.stray_bytes > _FREE_STRAY_BYTES + self.size // _BYTES_PER_STRAY:
            raise InputError(
                f"{self.name} looks like {self.encoding}, but {self.stray_bytes:,} of its bytes are not; "
                f"save all of it in one encoding, or give its {spell('encoding')}."
            )
        told = ["Read a few stray bytes as \ufffd in {}."] if self.stray_bytes else []
        if self.is_guess and not str(self.encoding).startswith("utf"):
            told.append(f"Guessed the encoding {self.encoding} ({spell('encoding')} names another) for {{}}.")
        return told


def to_utf8(data: bytes, name: str, encoding: str | None = None) -> bytes:
    """`Decoder.recode` for the whole file ``name``."""
    decoder = Decoder(name, encoding)
    (text,) = map(decoder.recode, decoder.settled([data]))
    for message in decoder.notices():
        notice(message.replace("{}", name))
    return text


def unreadable(name: object, error: BaseException) -> InputError:
    return InputError(f"Cannot read {name}: {first_line(error)}; check the file and its permissions.")


def read_text(path: PathLike, encoding: str | None = None) -> str:
    """The text of a small file, such as a stop list, however its editor saved it."""
    try:
        data = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error
    return to_utf8(data, str(path), encoding).decode()
