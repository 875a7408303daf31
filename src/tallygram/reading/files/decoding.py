"""Bytes to UTF-8 text with LF line ends. Every reader of text goes through here."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tallygram.core.errors import InputError, first_line
from tallygram.core.files import PathLike
from tallygram.core.options import spell
from tallygram.core.progress import notice

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_WESTERN = (*_UNICODE, "ascii", "cp1252", "mac-roman", "iso2022_jp", "iso2022_kr")
# Rarer ones win by chance.
_CANDIDATES = (
    *_WESTERN, "cp874", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258", "iso8859-2",
    "iso8859-5", "iso8859-6", "iso8859-7", "koi8-r", "koi8-u", "mac-cyrillic", "cp932", "euc-jp", "cp949", "gb18030",
    "big5",
)  # fmt: skip
# The evidence is taken from this much of a file, starting at the first byte that encodings differ on.
EVIDENCE_BYTES = 1 << 22
_SAMPLE_BYTES = 1 << 14
_STRETCH_BYTES = 256
_FEW_LETTERS = 3
_FREE_STRAY_BYTES, _BYTES_PER_STRAY = 20, 100_000
_ASCII = bytes(range(128))
_COLOUR_CODE = re.compile(rb"\x1b\[[0-9;]*[A-Za-z]")
_TO_SPACE = re.compile(rb"[^ \n]{0,4096}")


class NotTextError(InputError):
    """A file holds something other than text."""


def _first_telling(data: bytes) -> int:
    """Where the first byte is that not every encoding reads alike, or -1."""
    places = [data.find(b"\0"), data.find(b"\x1b$") if b"\x1b" in data else -1]
    try:
        codecs.ascii_decode(b"" if data.isascii() else data[: 1 << 12])
        codecs.ascii_decode(b"" if data.isascii() else data)
    except UnicodeDecodeError as error:
        places.append(error.start)
    return min((at for at in places if at >= 0), default=-1)


def _sample(evidence: bytes) -> bytes:
    """chardet weighs only 16 kB, so it is handed the words around telling bytes from all over the evidence."""
    if (
        len(evidence) <= _SAMPLE_BYTES // 4
        or b"\0" in evidence[:_STRETCH_BYTES]
        or b"\x1b$" in evidence[:_SAMPLE_BYTES]
    ):
        return evidence[: _word_end(evidence, _SAMPLE_BYTES)]
    pieces, done = [], 0
    step = max(len(evidence) * _STRETCH_BYTES // _SAMPLE_BYTES, _SAMPLE_BYTES // 8)
    while done < len(evidence):
        stop = _word_end(evidence, done + step)
        if (at := _first_telling(stripe := evidence[done:stop])) >= 0:
            pieces.append(stripe[stripe.rfind(b" ", 0, max(at - 32, 0)) + 1 : _word_end(stripe, at + _STRETCH_BYTES)])
        done = stop
    return b" ".join(pieces)


def _word_end(data: bytes, at: int) -> int:
    return found.end() if at < len(data) and (found := _TO_SPACE.match(data, at)) else len(data)


def _detected(evidence: bytes) -> str | None:
    import chardet

    sample = _COLOUR_CODE.sub(b"", _sample(evidence))
    high, sound = sample.translate(None, _ASCII), sample.decode(errors="ignore").encode()
    # One damaged byte would outvote any number of sound UTF-8 characters, so a few are left out.
    if b"\0" not in sample and 6 * (len(sample) - len(sound)) <= len(high):
        sample, high = sound + b"\n", b""
    # With so few letters to go by, any code page may win; most such files are Western.
    is_thin = len(set(high)) <= _FEW_LETTERS and not re.search(rb"[\xc0-\xff][\x80-\xff]", sample if high else b"")
    found = chardet.detect(sample, include_encodings=_WESTERN if is_thin else _CANDIDATES, compat_names=False)
    return found["encoding"] and codecs.lookup(found["encoding"]).name.replace("ascii", "utf-8")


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
        held, before = [], b""
        for block in (following := iter(blocks)):
            if self.encoding is None and (at := _first_telling(block)) >= 0:
                held, size = [block], len(block) - at
                while size < EVIDENCE_BYTES and (more := next(following, None)) is not None:
                    held.append(more)
                    size += len(more)
                lead = (before + block[:at])[-64:] if at < 64 else block[at - 64 : at]
                evidence = b"".join([lead, block[at : at + EVIDENCE_BYTES], *held[1:]])[: len(lead) + EVIDENCE_BYTES]
                self.encoding, self.is_guess = _detected(evidence), True
                if self.encoding is None:
                    raise NotTextError(
                        f"{self.name} is not a text file; save it as plain text, or give its {spell('encoding')}."
                    )
                while held:
                    yield held.pop(0)
            else:
                before = (before + block[-64:])[-64:]
                yield block

    def recode(self, block: bytes) -> bytes:
        """UTF-8, with no byte-order mark or terminal colours, and an LF for each line end."""
        self.size += len(block)
        if self.encoding is not None:
            try:
                text = block.decode(self.encoding)
                is_ready = self.encoding == "utf-8" and not text.startswith("\ufeff")
            except UnicodeError as error:
                text, is_ready = self._mended(block, self.encoding, error), False
            block = block if is_ready else text.removeprefix("\ufeff").encode(errors="replace")
        if b"\x1b" in block:
            block = _COLOUR_CODE.sub(b"", block)
        return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block

    def _mended(self, block: bytes, encoding: str, error: UnicodeError) -> str:
        if not self.is_guess:
            raise InputError(
                f"{self.name} is not valid {encoding} ({first_line(error)}); give another {spell('encoding')}."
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
