"""The formats that have a reader: how each is recognised, and the one call that reads any of them."""

import re
from functools import cache
from importlib import import_module
from typing import NamedTuple

from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.reading.files.parsed import Parsed
from tallygram.reading.files.whatsapp_stamps import STAMP
from tallygram.reading.options import ReadOptions

HEAD_BYTES = 4096
MOST_BYTES = 1 << 30
# A treebank spends some fifty bytes on each word.
MOST_TAGGED_BYTES = 8 << 30


class Format(NamedTuple):
    reader: str
    """``module:function`` below `tallygram.reading`, imported on first use. It takes bytes, a name and options."""
    suffixes: tuple[str, ...] = ()
    start: str | None = None
    """A pattern for the start of such a file. A byte that is not UTF-8, such as 0x89, is U+DC89 there."""
    disguises: tuple[str, ...] = ("", "txt")
    """The suffixes of plain text and tables under which ``start`` is looked for."""


_ZIP = r"PK\x03\x04"
_XML_PROLOGUE = r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--(?:(?!-->).)*-->\s*)*"
# A program's log has the same layout, with a level where the sender is.
_WHATSAPP = (
    rf"(?={STAMP})(?:[^\n]*\n){{0,30}}?{STAMP}"
    r"(?![^:\n]*\b(?:INFO|DEBUG|WARN|WARNING|ERROR|TRACE|FATAL|CRITICAL)\b)[^:\n]{1,80}:\s"
)
_TELEGRAM = (
    r'\s*\{\s*(?:"about":\s*"[^"]*Telegram|(?:"(?:name|type|id)":[^\n]{1,300}?,\s*){2,3}'
    r'"messages":\s*\[\s*\{\s*"id":\s*-?\d+,\s*"type":\s*"(?:message|service)"'
    r'|(?=.*"(?:messages|chats)":)(?=.*"(?:from_id|actor_id|text_entities)":)(?=.*"type":\s*"(?:message|service)"))'
)
_MESSENGER = (
    r'\s*\{(?=.*"participants":)'
    r'(?=.*"(?:sender_name|senderName)":|\s*"participants":\s*\[(?:\s*\{\s*"name":[^{}]*\},){20})'
)

_CONLLU = r"(?:[ \t]*\r?\n|#[^\n]*\n)*1(?:-\d+)?(?:\t[^\t\n]+){5}\t(?:\d+|_)(?:\t[^\t\n]+){3}"
_VERTICAL = r"\s*(?:<[^\n]*>\s*\n)+(?:[^\s<]{1,80}\t[^\n]+\n(?:<[^\n]*>\s*\n)*){2}"
_TAG = r"(?:[A-Z][A-Z\d$+*-]{0,11}|[^\w\s]{1,3}|-[LR]RB-)"
_WORD_TAG = (
    r"(?=\s*(?:<[^<>\n]*>\s*)*\S{1,80}[_/])"
    r"(?=.*?[a-z\x80-\uffff][_/](?:N[NP]\w{0,3}|NOUN|V[BV]\w{0,2}|VERB|DT|DET|AT0?|JJ|ADJ|IN|PRP)[\s_/])"
    rf"\s*(?:<[^<>\n]*>\s*|[^\s<]\S{{0,80}}[_/]{_TAG}(?:[_/]\S{{1,80}})?(?:\s+|\Z)){{3,}}+\S*\Z"
)
_TOKEN_TABLE = "".join(
    rf'(?=(?:sep=.\s*\n)?(?:[^\n]*[,;\t])? *"? *(?i:{names})_? *"? *[,;\t\r\n])'
    for names in ("doc[ _]id|sent(?:ence)?[ _]id", "token|form|word", "lemma|[ux]?pos")
)

FORMATS = {
    "conllu": Format("tagged.conllu:read_conllu", ("conllu", "conll"), _CONLLU, ("", "txt", "tsv")),
    "vertical": Format("tagged.vertical:read_vertical", ("vrt", "vert"), _VERTICAL, ("", "txt", "tsv")),
    "word_tag": Format("tagged.word_tag:read_word_tag", (), _WORD_TAG),
    "token_table": Format("tagged.token_rows:read_token_table", (), _TOKEN_TABLE, ("csv", "tsv")),
    "pdf": Format("formats.pdf:read_pdf", ("pdf",), r"%PDF-\d"),
    "rtf": Format("formats.rtf:read_rtf", ("rtf",), r"\{\\rtf\d"),
    "odt": Format(
        "formats.office:read_odt",
        ("odt", "ott"),
        _ZIP + r".{15,30}mimetypeapplication/vnd\.oasis\.opendocument\.text",
    ),
    "epub": Format("formats.epub:read_epub", ("epub",), _ZIP + r".{15,30}mimetypeapplication/epub"),
    "docx": Format(
        "formats.office:read_docx",
        ("docx", "docm", "dotx"),
        _ZIP + r".{15,30}(?=\[Content_Types]|_rels/|word/).*word/(?:_rels/)?document",
    ),
    # The insides of these would pass for text.
    "package": Format(
        "formats.refusals:refuse_package",
        ("pptx", "odp", "pages", "jar", "whl", "fodt", "fods", "mht", "mhtml", "ipynb", "ass", "ssa", "sbv"),
        _XML_PROLOGUE + r"<(?:office:document\s|\?mso-application)",
    ),
    "html": Format(
        "formats.web_pages:read_html",
        ("html", "htm", "xhtml", "shtml"),
        _XML_PROLOGUE + r"(?i:<!doctype\s+html|<html[\s>])",
    ),
    "xml": Format("formats.xml_files:read_xml", ("xml", "tei", "rss", "atom"), r"\s*<(?:\?xml\s|TEI[\s>.])"),
    "vtt": Format("formats.subtitles:read_vtt", ("vtt",), r"WEBVTT\s"),
    "srt": Format("formats.subtitles:read_srt", ("srt",), r"\s*\d+\s+\d+:\d\d:\d\d[,.]\d+ *--> *\d"),
    "whatsapp": Format("formats.whatsapp:read_whatsapp", (), _WHATSAPP),
    "telegram": Format("formats.chats:read_telegram", (), _TELEGRAM, ("json",)),
    "messenger": Format("formats.chats:read_messenger", (), _MESSENGER, ("json",)),
    "doc": Format("formats.refusals:refuse_old_word", ("doc",), "\udcd0\udccf\x11"),
    "image": Format(
        "formats.refusals:refuse_image",
        ("jpg", "jpeg", "png", "gif", "tif", "tiff", "bmp", "webp", "heic", "svg"),
        "\udc89PNG|\udcff\udcd8\udcff|GIF8[79]a|II\\*\0|MM\0\\*",
    ),
}
SUFFIXES = {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}


def recognise(suffix: str, head: bytes) -> str | None:
    """The format of a file that starts with ``head``, or ``None`` if it is plain text, a table or an archive.

    ``suffix`` is in lower case, and empty if it is none that we know. Content counts for more than the name.
    """
    is_wide = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    start = head.decode("utf-16", "ignore") if is_wide else head.decode(errors="surrogateescape")
    found = None if suffix == "svg" else _starts(suffix).match(start if "\n" in start else start.replace("\r", "\n"))
    return found.lastgroup if found else SUFFIXES.get(suffix)


@cache
def _starts(suffix: str) -> re.Pattern[str]:
    starts = [
        f"(?P<{name}>{format.start})"
        for name, format in FORMATS.items()
        if format.start and (suffix in format.disguises or suffix in SUFFIXES)
    ]
    return re.compile(f"\ufeff?(?:{'|'.join(starts) or '(?!)'})", re.DOTALL)


def parse(format: str, data: bytes, name: str, options: ReadOptions) -> Parsed:
    """Read the whole file ``name``. One that holds no text to read raises `NotTextError`, which says what it is."""
    most = MOST_TAGGED_BYTES if FORMATS[format].reader.startswith("tagged.") else MOST_BYTES
    if len(data) > most:
        raise LimitError(
            f"{name} is over {most >> 30} GB, the most that we read as {format}; "
            f"split it, or give {spell('input_format', 'txt')} if it is plain text."
        )
    if not data:
        return Parsed([""], {})
    module, _, function = FORMATS[format].reader.partition(":")
    parsed: Parsed = getattr(import_module(f"tallygram.reading.{module}"), function)(data, name, options)
    return parsed
