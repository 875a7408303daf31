"""The syntax of ARPA files: finding the sections, and parsing their lines into numbers and words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tallygram.core.arrays import Bytes, Floats, Ids, Ints
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.core.errors import InputError
from tallygram.core.files import PathLike
from tallygram.core.strings import Strings
from tallygram.lm.options import HIGHEST_ORDER
from tallygram.reading.files.contents import open_files
from tallygram.reading.files.decoding import NotTextError, unreadable
from tallygram.reading.files.paths import find_files
from tallygram.reading.options import ReadOptions
from tallygram.tokens.scanning.scanner import SENTENCE
from tallygram.tokens.scanning.spaced import scan_spaced

SETTINGS_COMMENT = b"# tallygram "
"""Starts a line, above the header, that says how the model tokenises text."""
PIECE_BYTES = 1 << 21
_PREAMBLE, _HEADER = -1, 0
_OTHER_FORMATS = {
    b"mmap lm ": "a KenLM binary file",
    b"blmt": "an IRSTLM binary file",
    b"Qblmt": "an IRSTLM binary file",
    b"iARPA": "in IRSTLM's iARPA format",
    b"qARPA": "in IRSTLM's qARPA format",
}
_HEADING = re.compile(rb"(?i)\\(?:(data|end)\\|(\d{1,9})-grams:)[ \t]*(?:\n|\Z)")
_COUNT = re.compile(rb"(?i)ngram\s+(\d{1,9})\s*=\s*(\d{1,18})")
_FEW_FIELDS, _MANY_FIELDS, _BAD_PROBABILITY, _BAD_BACKOFF = range(1, 5)
_LARGEST_LOG = 300.0
_TENS = np.array([float(f"1e{power}") for power in range(-308, 309)])
_NEWLINE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E, _I, _N, _F = b"\n+-.09einf"
_LOWER = 0x20
"""The bit that makes an ASCII letter small."""
# White space would cut a word in two, and a word spelled like a marker would be taken for one.
_UNSAFE = re.compile(r"[ \t\n\r]|<(?=U\+)|(?<![^\0])<(?=(?:/?s|unk|UNK)>\0)")
_ESCAPE = re.compile(r"<U\+00(20|09|0A|0D|3C)>")


def escaped(words: Strings) -> Strings:
    return words.rewrite(lambda text: _UNSAFE.sub(lambda match: f"<U+{ord(match[0]):04X}>", text))


def unescaped(words: Strings) -> Strings:
    return words.rewrite(lambda text: _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text))


class Piece(NamedTuple):
    """Whole lines of one section."""

    order: int
    text: Bytes
    first_line: int


class _Fields(NamedTuple):
    text: Bytes
    starts: Ids
    ends: Ids
    breaks: Bytes


class _Parsed(NamedTuple):
    logs: Floats
    lines: Ints
    data: Bytes
    offsets: Ints


class Entries(NamedTuple):
    words: Strings
    """Those of all the n-grams in a row."""
    logs: Floats
    """A row for each n-gram: the logarithms of its probability and its backoff."""
    lines: Ints


class ArpaFile:
    """Reads a file once, from top to bottom. `declared` and `comment` are known once the first piece has come."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        self.declared: list[int] = []
        self.header_line = 1
        self.comment: bytes | None = None

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"Line {line} of {self.path} is not valid ARPA: {cause}; mend it, or export the model again.")

    def pieces(self) -> Iterator[Piece]:
        section, line = _PREAMBLE, 1
        for block in self._blocks():
            for start, stop, heading in _stretches(block):
                if section > _HEADER:
                    while start < stop:
                        cut = block.find(b"\n", start + PIECE_BYTES, stop) + 1 or stop
                        text = np.frombuffer(block, np.uint8, cut - start, start)
                        yield Piece(section, text, line)
                        line, start = line + int(np.count_nonzero(text == _NEWLINE)), cut
                else:
                    (self._read_header if section == _HEADER else self._read_preamble)(block[start:stop], line)
                    line += block.count(b"\n", start, stop)
                if heading is not None:
                    name = (heading[1] or b"").lower()
                    if section == _PREAMBLE:
                        section, self.header_line = _HEADER if name == b"data" else _PREAMBLE, line
                    elif name == b"end" and section > _HEADER:
                        return
                    elif section < int(heading[2] or 0) <= len(self.declared):
                        section = int(heading[2])
                    else:
                        found = heading[0].decode().strip()
                        raise self.error(line, f"{found} is out of place, with {len(self.declared)} orders declared")
                    line += 1
        if section == _PREAMBLE:
            raise InputError(f"{self.path} is not a saved model, nor ARPA as it has no line \\data\\; give a model.")
        raise self.error(line, "the file stops with no \\end\\, so it may be cut short")

    def _blocks(self) -> Iterator[bytes]:
        path = Path(self.path).expanduser()
        try:
            if path.is_file() or path.is_dir() or not path.exists():
                with path.open("rb") as file:
                    self._refuse_other_formats(file.read(64))
        except OSError as error:
            raise unreadable(self.path, error) from error
        try:
            for content in open_files(find_files([path], []), ReadOptions(input_format="txt")):
                yield content.data
        except NotTextError as error:
            raise InputError(f"{self.path} is neither a saved model nor ARPA text; give a model.") from error

    def _refuse_other_formats(self, head: bytes) -> None:
        for opening, kind in _OTHER_FORMATS.items():
            if head[:64].lstrip().startswith(opening):
                raise InputError(f"{self.path} is {kind}, which we do not read; give the model as an ARPA file.")

    def _read_preamble(self, text: bytes, line: int) -> None:
        if line == 1:
            self._refuse_other_formats(text)
        if found := re.search(b"(?m)^" + re.escape(SETTINGS_COMMENT) + rb"(\{.*)", text):
            self.comment = found[1]

    def _read_header(self, text: bytes, line: int) -> None:
        for number, entry in enumerate(map(bytes.strip, text.split(b"\n")), line):
            if not entry:
                continue
            found, order = _COUNT.fullmatch(entry), len(self.declared) + 1
            if not found or int(found[1]) != order:
                raise self.error(number, f"expected 'ngram {order}=COUNT' or \\1-grams:, not {_shown(entry)}")
            if order > HIGHEST_ORDER:
                raise self.error(number, f"the highest order that we read is {HIGHEST_ORDER}")
            self.declared.append(int(found[2]))

    def parse(self, piece: Piece) -> Entries:
        text, size = piece.text, len(piece.text)
        starts, ends = np.empty((2, size // 2 + 1), np.uint32)
        breaks = np.empty(size // 2 + 1, np.uint8)
        fields, _ = scan_spaced(text, np.array([0, size]), 0, size, ord(" "), starts, ends, breaks)
        room = fields // (piece.order + 1) + 1
        logs, lines = np.empty((room, 2)), np.empty(room, np.int64)
        data, offsets = np.empty(size, np.uint8), np.zeros(room * piece.order + 1, np.int64)
        is_last = piece.order == len(self.declared)
        spans, found = _Fields(text, starts[:fields], ends, breaks), _Parsed(logs, lines, data, offsets)
        count, fault, at = _parse(spans, piece.order, is_last, _TENS, found)
        if fault:
            field, words = _shown(text[starts[at] : ends[at]].tobytes()), f"{piece.order} word{'s' * (piece.order > 1)}"
            cause = {
                _FEW_FIELDS: f"it has too few fields for a probability and {words}",
                _MANY_FIELDS: f"it has more than a probability{' and ' if is_last else ', a backoff and '}{words}",
                _BAD_PROBABILITY: f"{field} is not the logarithm of a probability",
                _BAD_BACKOFF: f"{field}, after {words}, is not the logarithm of a backoff",
            }[fault]
            raise self.error(piece.first_line + int(lines[count]), cause)
        offsets = offsets[: count * piece.order + 1]
        return Entries(Strings(data[: offsets[-1]], offsets), logs[:count], lines[:count] + piece.first_line)


def _shown(text: bytes) -> str:
    return repr(text[:40].decode(errors="replace"))


def _stretches(block: bytes) -> Iterator[tuple[int, int, re.Match[bytes] | None]]:
    """The bounds of the text before each heading, with the heading; then those of the rest."""
    start = at = 0
    while (at := block.find(b"\\", at)) >= 0:
        line = block.rfind(b"\n", 0, at) + 1
        heading = _HEADING.match(block, at)
        if heading and not block[line:at].strip():
            yield start, line, heading
            start = heading.end()
        at = block.find(b"\n", at) + 1 or len(block)
    yield start, len(block), None


@inline
def _number(text: Bytes, at: Any, end: Any, tens: Floats) -> float:
    # Parses a decimal number, "inf" or "infinity", and gives NaN for anything else. The first 18 digits gather in
    # `whole`, which is then scaled by a power of ten. A digit's low four bits are its value.
    sign = -1.0 if text[at] == _MINUS else 1.0
    at += int(text[at] == _MINUS or text[at] == _PLUS)
    fits_inf = end - at == 3 or end - at == 8
    if fits_inf and (text[at] | _LOWER, text[at + 1] | _LOWER, text[at + 2] | _LOWER) == (_I, _N, _F):
        return sign * np.inf
    whole, power, digits, in_fraction = 0, 0, 0, 0
    while at < end and (_ZERO <= text[at] <= _NINE or (text[at] == _POINT and not in_fraction)):
        if text[at] == _POINT:
            in_fraction = 1
        elif whole < 10**17:
            whole, power, digits = 10 * whole + int(text[at] & 15), power - in_fraction, 1
        else:
            power += 1 - in_fraction
        at += 1
    if at + 1 < end and text[at] | _LOWER == _E:
        direction, exponent = -1 if text[at + 1] == _MINUS else 1, 0
        at += 1 + int(at + 2 < end and (text[at + 1] == _MINUS or text[at + 1] == _PLUS))
        while at < end and _ZERO <= text[at] <= _NINE:
            exponent, at = min(10 * exponent + int(text[at] & 15), 9999), at + 1
        power += direction * exponent
    return float(sign * whole * tens[min(max(power, -308), 308) + 308]) if digits and at == end else np.nan


@kernel
def _parse(fields: _Fields, order: int, is_last: bool, tens: Floats, found: _Parsed) -> tuple[int, int, int]:
    # A line is a log probability, `order` words and perhaps a log backoff; a SENTENCE break marks its first field.
    # Returns how many lines were sound, then the kind of fault (0 for none) and the field that has it.
    (text, starts, ends, breaks), (logs, lines, data, offsets) = fields, found
    count, first, line, size = 0, 0, 0, np.uint64(0)
    while first < len(starts):
        for at in range(np.int64(ends[first - 1]) if first else 0, np.int64(starts[first])):
            line += int(text[at] == _NEWLINE)
        stop = first + 1
        while stop < len(starts) and breaks[stop] != SENTENCE:
            stop += 1
        lines[count] = line
        if not order < stop - first <= order + 2:
            return count, _FEW_FIELDS if stop - first <= order else _MANY_FIELDS, first
        probability, backoff = _number(text, np.int64(starts[first]), np.int64(ends[first]), tens), 0.0
        if not probability <= _LARGEST_LOG:
            return count, _BAD_PROBABILITY, first
        if stop - first == order + 2:
            backoff = _number(text, np.int64(starts[stop - 1]), np.int64(ends[stop - 1]), tens)
            if not backoff <= _LARGEST_LOG or (is_last and backoff):
                return count, _MANY_FIELDS if is_last else _BAD_BACKOFF, stop - 1
        logs[count, 0], logs[count, 1] = probability, backoff
        for word in range(order):
            for at in range(starts[first + 1 + word], ends[first + 1 + word]):
                data[size] = text[at]
                size += np.uint64(1)
            offsets[count * order + word + 1] = size
        count, first = count + 1, stop
    return count, 0, 0
