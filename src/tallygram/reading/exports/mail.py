"""Mailboxes and single messages: what each sender wrote, without what they quoted or attached."""

import codecs
import email.policy
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email.message import Message
from email.utils import parseaddr, parsedate_to_datetime
from typing import cast

from lxml import etree

from tallygram.core.progress import notice
from tallygram.reading.files.decoding import to_utf8
from tallygram.reading.files.protocol import Document, InputFile
from tallygram.reading.files.starts import MBOX_SEPARATOR
from tallygram.reading.formats.trees import html_tree
from tallygram.reading.formats.web_pages import page_text

_SEPARATOR = re.compile(MBOX_SEPARATOR.encode())
# Nothing below any of these is the sender's: a signature, a list's footer, or an earlier message quoted whole.
_END = re.compile(
    r"(?m)^(?:-- $|-+ next part -+$|_{30,}\n.* mailing list"
    r"|[ \t]*-{2,} ?(?i:original message|forwarded (?:message|by)|ursprüngliche nachricht|message d'origine"
    r"|mensaje original)"
    r"|\*?(?:From|Von|De|Van|Da) ?:.*\n+\*?(?:Sent|Date|Gesendet|Envoyé|Enviado(?: el)?|Verzonden|Inviato) ?:)"
)
# The line that introduces a quotation has a time or an address, or ends in "wrote"; it may be wrapped once.
_ATTRIBUTION = re.compile(
    r"(?m)^(?:(?:On|Am|Le|El|Il|Op|Em|In article) (?=.*\d).*\n(?=.{0,60}$))?"
    r"(?=.*(?:\d:\d\d|\w@\w|\b(?:wrote|writes|schrieb|écrit|escribió|scritto|schreef|escreveu)\b)).*:\s*\n(?=>)"
)
_QUOTED = re.compile(r"(?m)^>.*\n?")


def read_mail(file: InputFile) -> Iterator[Document]:
    # Each message names its own encoding, unless an editor saved the file as UTF-16 or with an old Mac's line ends.
    head = file.stream.peek()
    lines = file.utf8().splitlines(keepends=True) if b"\0" in head[:4] or b"\n" not in head else file.stream
    is_trimmed = False
    for message in map(email.message_from_bytes, _messages(lines)):
        texts = [text.strip() for text in _texts(message, file)]
        own = list(map(_own_words, texts))
        if own != texts and not is_trimmed:
            is_trimmed = True
            notice(f"Left out quoted messages and signatures in {file.name}.")
        yield "\n\n".join(filter(None, own)), _fields(message)


def _messages(lines: Iterable[bytes]) -> Iterator[bytes]:
    """The module `mailbox` needs a path, and cuts a message at any line that starts with "From"."""
    held: list[bytes] = []
    for line in lines:
        if not held and not (line := line.removeprefix(codecs.BOM_UTF8).lstrip()):
            continue
        if held and line.startswith(b"From ") and _SEPARATOR.match(line):
            yield b"".join(held)
            held = []
        if line.rstrip().endswith(b"="):
            # Spaces after quoted-printable's soft line break are padding.
            line = line.rstrip() + b"\n"
        held.append(line[1:] if line.startswith(b">From ") else line)
    if held:
        yield b"".join(held)


def _texts(part: Message, file: InputFile) -> list[str]:
    kind = part.get_content_type()
    if part.get_content_disposition() == "attachment":
        return []
    if kind.startswith("multipart/"):
        if not part.is_multipart():
            notice(f"Left out the text of a message whose parts are damaged in {file.name}.")
            return []
        found = (_texts(inner, file) for inner in cast(list[Message], part.get_payload()))
        if kind == "multipart/alternative":
            return next((texts for texts in found if "".join(texts).strip()), [])
        return [text for texts in found for text in texts]
    if kind == "text/html":
        root = html_tree(_decoded(part, file).encode(errors="replace"), file.name)
        for quotation in root.findall(".//blockquote[@type='cite']") + root.findall(".//blockquote[@class]"):
            del quotation[:]
            quotation.text = ">"
        return [page_text(etree.tostring(root, method="html", encoding="utf-8"), file.name)]
    return [_decoded(part, file)] if kind == "text/plain" else []


def _decoded(part: Message, file: InputFile) -> str:
    """Many messages name no encoding, or a wrong one. Latin-1 nearly always stands for its Windows superset."""
    # The library leaves a text undecoded if a space follows the name of its transfer encoding.
    if transfer := part["Content-Transfer-Encoding"]:
        part.replace_header("Content-Transfer-Encoding", str(transfer).strip())
    data, charset = cast(bytes, part.get_payload(decode=True)), part.get_content_charset("utf-8")
    with suppress(LookupError, ValueError):
        return data.decode("cp1252" if charset == "iso-8859-1" else charset).replace("\r\n", "\n")
    return to_utf8(data, file.name, file.options.encoding).decode()


def _own_words(text: str) -> str:
    text = _END.split(text, maxsplit=1)[0]
    return (_QUOTED.sub("\n", _ATTRIBUTION.sub("", text)) if "\n>" in f"\n{text}" else text).strip()


def _fields(message: Message) -> dict[str, object]:
    raw = {name.lower(): " ".join(value.split()) for name, value in message.raw_items()}
    # Mailman's archives write "name at host" for an address.
    name, address = parseaddr(re.sub(r"^(\S+) at (?=\S+\.)", r"\1@", raw.get("from", "")))
    fields = {"sender": name or address or raw.get("from"), "address": address, "subject": raw.get("subject")}
    date = None
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(raw.get("date", "")).replace(tzinfo=None)
    return {field: value and _header_text(value) for field, value in fields.items()} | {"date": date}


def _header_text(value: str) -> str:
    """The full parser of headers is slow, so it is given only those that are encoded."""
    return (
        value if value.isascii() and "=?" not in value else str(email.policy.default.header_factory("subject", value))
    )
