"""Rich Text Format: the body, then its notes and text boxes, with tracked changes accepted."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass

from striprtf.striprtf import charset_map, destinations, specialchars

from tallygram.reading.files.decoding import to_utf8
from tallygram.reading.files.protocol import InputFile, Parsed, damaged, one_document
from tallygram.reading.formats.flow import BLOCK_END, LINE_END, tidy
from tallygram.reading.formats.line_ends import joined_surrogates

# Only striprtf's tables are used: its converter keeps deleted and hidden text, and drops notes and text boxes.
_TOKEN = re.compile(r"(\\\*\s*)?\\([a-zA-Z]+)(-?\d+)? ?|\\'([0-9a-fA-F]{2})|\\(.)|([{}])|([^\\{}\n]+)", re.DOTALL)
_BINARY = re.compile(rb"\\bin(?<!\\\\bin)(\d+) ?")
_CHARACTERS = (
    specialchars
    | dict.fromkeys(["par", "\n", "sect", "cell", "nestcell", "row"], BLOCK_END)
    | dict.fromkeys(["line", "page", "column"], LINE_END)
    | {"_": "-", "zwnj": "\u200c", "zwj": "\u200d"}
)
_ASIDES = {"footnote", "shptxt", "dptxbxtext"}
_FIELDS = ("title", "author")
# Groups that have no text of their own, but may hold some of those above.
_HOLDERS = {"info", "upr", "ud", "shp", "shpinst", "shpgrp", "do", "fldrslt"}
_UNSEEN = destinations | {"listtext"}
# Most of a file is pictures and styles, which one search passes over faster than the reader would.
_BULK = re.compile(
    r"\{\s*(?:\\\*\s*)?\\(?:pict|stylesheet|list(?:override)?table|latentstyles|rsidtbl|pnseclvl\d|pgdsctbl)\b"
    r"(?:[^{}\\]++|\\.|\{(?:[^{}\\]++|\\.|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}",
    re.DOTALL,
)
# Lettering that is drawn as a shape has its text among the shape's properties.
_LETTERING = re.compile(r"\{\\sp\s*\{\\sn gtextUNICODE\}\s*\{\\sv ")
_CREATED = re.compile(r"\\creatim\s*\\yr(\d{4})\s*\\mo(\d\d?)\s*\\dy(\d\d?)")


def read_rtf(file: InputFile) -> Parsed:
    source = to_utf8(_without_binary(file.data), file.name, file.options.encoding).decode()
    if not source.lstrip().startswith("{\\rtf"):
        raise damaged(file.name, "RTF", "it does not start with {\\rtf")
    reader = _Reader()
    if not reader.read(_LETTERING.sub(r"{{\\shptxt ", _BULK.sub("{}", source))):
        raise damaged(file.name, "RTF", "it is cut short")
    fields = {name: _plain(pieces) for name, pieces in reader.fields.items()}
    if created := _CREATED.search(source):
        fields["date"] = "{}-{:0>2}-{:0>2}".format(*created.groups())
    return one_document(_plain([piece for flow in reader.flows for piece in (*flow, BLOCK_END)]), fields)


def _without_binary(data: bytes) -> bytes:
    """A picture may be embedded as raw bytes, braces among them."""
    pieces, done = [], 0
    while found := _BINARY.search(data, done):
        pieces.append(data[done : found.start()])
        done = found.end() + int(found[1])
    return b"".join([*pieces, data[done:]])


def _plain(pieces: list[str]) -> str:
    # RTF spells an emoji as its two halves in UTF-16.
    return tidy(joined_surrogates("".join(pieces)))


@dataclass
class _Group:
    """What holds until the closing brace."""

    flow: list[str] | None
    """Where its text goes, if anywhere."""
    font: int | None = None
    is_hidden: bool = False
    is_deleted: bool = False
    is_drop_cap: bool = False
    stand_ins: int = 1
    """How many characters follow each Unicode one, for programs that know no Unicode."""


class _Reader:
    def __init__(self) -> None:
        self.flows: list[list[str]] = [[]]
        self.fields: dict[str, list[str]] = {}
        self._group = _Group(self.flows[0])
        # By font. In Chinese and Japanese a letter's second byte may come later, as an ordinary character.
        self._decoders: dict[int | None, codecs.IncrementalDecoder] = {}
        self._default_font: int | None = None
        self._to_skip = 0
        self._set_encoding(None, "cp1252")

    def read(self, source: str) -> bool:
        """Whether the document's last brace was reached."""
        outer = []
        for star, word, number, byte, symbol, brace, text in (found.groups() for found in _TOKEN.finditer(source)):
            if word:
                self._obey(word, int(number or 1), is_optional=bool(star))
            elif brace == "{":
                outer.append(self._group)
                self._group = _Group(**vars(self._group))
            elif brace:
                self._group, self._to_skip = outer.pop(), 0
                if not outer:
                    return True
            elif self._group.flow is not None:
                self._spell(byte, text or _CHARACTERS.get(symbol, ""))
        return False

    def _spell(self, byte: str | None, text: str) -> None:
        """Write a byte that is given in hexadecimal, or some text."""
        skipped = min(self._to_skip, len(text) if byte is None else 1)
        self._to_skip -= skipped
        decoder = self._decoders.get(self._group.font, self._decoders[None])
        if byte is not None:
            text = "" if skipped else decoder.decode(bytes.fromhex(byte))
        elif decoder.getstate()[0]:
            text = decoder.decode(text[:1].encode()) + text[1:]
        self._write(text[skipped:])

    def _write(self, text: str) -> None:
        group = self._group
        if group.flow is not None and not (group.is_hidden or group.is_deleted):
            group.flow.append(text)

    def _set_encoding(self, font: int | None, encoding: str) -> None:
        with suppress(LookupError):
            self._decoders[font] = codecs.getincrementaldecoder(encoding)("replace")

    def _obey(self, word: str, number: int, *, is_optional: bool) -> None:
        group = self._group
        if is_optional or word in _UNSEEN:
            self._redirect(word)
        elif word in _CHARACTERS:
            # Word sets a drop cap in a paragraph of its own.
            self._write("" if word == "par" and group.is_drop_cap else _CHARACTERS[word])
        match word:
            case "u":
                self._write(chr(number % 0x10000))
                self._to_skip = group.stand_ins
            case "uc":
                group.stand_ins = number
            case "f":
                group.font = number
            case "deff":
                group.font = self._default_font = number
            case "ansicpg":
                self._set_encoding(None, f"cp{number}")
            case "fcharset" if number in charset_map:
                self._set_encoding(group.font, charset_map[number])
            case "v":
                group.is_hidden = bool(number)
            case "deleted":
                group.is_deleted = bool(number)
            case "dropcapt" | "pard":
                group.is_drop_cap = word == "dropcapt" and bool(number)
            case "plain":
                group.font, group.is_hidden, group.is_deleted = self._default_font, False, False

    def _redirect(self, destination: str) -> None:
        group = self._group
        if group.flow is None or destination in _HOLDERS:
            return
        if destination in _FIELDS:
            group.flow = self.fields[destination] = []
        elif destination in _ASIDES and not (group.is_hidden or group.is_deleted):
            group.flow = []
            self.flows.append(group.flow)
        else:
            group.flow = None
