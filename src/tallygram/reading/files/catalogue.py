"""The formats that have a reader, ours and those of other packages, and how each is recognised."""

import re
from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from itertools import groupby
from typing import Any, NoReturn

from tallygram.core.errors import first_line
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.reading.files import starts
from tallygram.reading.files.decoding import NotTextError
from tallygram.reading.files.protocol import FileFormat, InputFile
from tallygram.reading.files.turn_labels import starts_transcript

HEAD_BYTES = 4096
StartTests = list[tuple[str, Callable[[str], Any]]]


def _refuse_old_word(file: InputFile) -> NoReturn:
    if "EncryptedPackage".encode("utf-16-le") in file.data:
        raise NotTextError(f"{file.name} is an Office file that is locked with a password; save a copy without one.")
    raise NotTextError(f"{file.name} is in the old format of Word (.doc) or another Office program; save it as .docx.")


def _refusal(cause: str) -> Callable[[InputFile], NoReturn]:
    def refuse(file: InputFile) -> NoReturn:
        raise NotTextError(f"{file.name} {cause}.")

    return refuse


def _refuse_vectors(file: InputFile) -> NoReturn:
    raise NotTextError(
        f"{file.name} holds word vectors; give it alone where a word space is wanted, "
        f"or give {spell('input_format', 'txt')} if it is text."
    )


# The first whose start matches is taken.
_OUR_FORMATS = {
    "warc": FileFormat(".exports.crawls:read_warc", ("wet", "warc"), r"WARC/\d\.\d+\n"),
    "mail": FileFormat(".exports.mail:read_mail", ("mbox", "eml"), starts.MAIL),
    "references": FileFormat(".exports.references:read_references", ("ris", "nbib", "ciw"), starts.REFERENCES),
    "nexis": FileFormat(".exports.news:read_nexis", (), starts.is_nexis, ("txt", "docx", "rtf")),
    "factiva": FileFormat(".exports.news:read_factiva", (), starts.FACTIVA, ("txt", "html", "docx", "rtf")),
    "latex": FileFormat(
        ".exports.latex:read_latex", ("tex",), r"(?:\s*%[^\n]*\n)*+\s*\\document(?:class|style)\s*[\[{]"
    ),
    "fasttext": FileFormat(".exports.fasttext:read_fasttext", (), r"\s*__label__\S"),
    "vectors": FileFormat(_refuse_vectors, (), starts.VECTORS),
    "conllu": FileFormat(
        ".tagged.conllu:read_conllu",
        ("conllu", "conll", "conllup", "cupt"),
        starts.CONLLU,
        ("txt", "tsv"),
        is_tagged=True,
    ),
    "vertical": FileFormat(
        ".tagged.vertical:read_vertical", ("vrt", "vert"), starts.VERTICAL, ("txt", "tsv"), is_tagged=True
    ),
    "spacy": FileFormat(".tagged.spacy_docs:read_doc_bin", ("spacy",), is_tagged=True),
    "word_tag": FileFormat(".tagged.word_tag:read_word_tag", (), starts.WORD_TAG, is_tagged=True),
    "token_table": FileFormat(
        ".tagged.token_rows:read_token_table", (), starts.TOKEN_TABLE, ("csv", "tsv"), is_tagged=True
    ),
    "pdf": FileFormat(".formats.pdf:read_pdf", ("pdf",), r"%PDF-\d"),
    "rtf": FileFormat(".formats.rtf:read_rtf", ("rtf",), r"\{\\rtf\d"),
    "odt": FileFormat(
        ".formats.office:read_odt",
        ("odt", "ott"),
        starts.ZIP + r".{15,30}mimetypeapplication/vnd\.oasis\.opendocument\.text",
    ),
    "epub": FileFormat(".formats.epub:read_epub", ("epub",), starts.ZIP + r".{15,30}mimetypeapplication/epub"),
    "docx": FileFormat(
        ".formats.office:read_docx",
        ("docx", "docm", "dotx"),
        starts.ZIP + r".{15,30}(?=\[Content_Types]|_rels/|word/).*word/(?:_rels/)?document",
    ),
    # These are refused by name, since their markup or members would otherwise be counted as text.
    "package": FileFormat(
        _refusal("is in a program's own format; save it as PDF, CSV, SRT or plain text"),
        ("pptx", "odp", "pages", "jar", "whl", "fodt", "fods", "mht", "mhtml", "ipynb", "ass", "ssa", "sbv"),
        starts.XML_PROLOGUE + r"<(?:office:document\s|\?mso-application)",
    ),
    "telegram_html": FileFormat(".speech.chats:read_telegram_page", (), r"\s*<.{0,200}<title>Exported Data</title>"),
    "html": FileFormat(
        ".formats.web_pages:read_html",
        ("html", "htm", "xhtml", "shtml"),
        starts.XML_PROLOGUE + r"(?i:<!doctype\s+html|<html[\s>])",
    ),
    "elan": FileFormat(".speech.elan:read_elan", ("eaf",), starts.XML_PROLOGUE + r"<ANNOTATION_DOCUMENT\s"),
    "xml": FileFormat(".formats.xml_files:read_xml", ("xml", "tei", "rss", "atom"), r"\s*<(?:\?xml\s|TEI[\s>.])"),
    "vtt": FileFormat(".speech.subtitles:read_vtt", ("vtt",), r"WEBVTT\s"),
    "srt": FileFormat(".speech.subtitles:read_srt", ("srt",), r"\s*\d+\s+\d+:\d\d:\d\d[,.]\d+ *--> *\d"),
    "cha": FileFormat(".speech.talkbank:read_chat", ("cha",), r"(?:@[^\n]*\n){0,8}@Begin\s"),
    "whatsapp": FileFormat(".speech.whatsapp:read_whatsapp", (), starts.WHATSAPP),
    "zoom": FileFormat(".speech.chats:read_zoom", (), starts.ZOOM),
    "telegram": FileFormat(".speech.chats:read_telegram", (), starts.TELEGRAM, ("json",)),
    "messenger": FileFormat(".speech.chats:read_messenger", (), starts.MESSENGER, ("json",)),
    "doc": FileFormat(_refuse_old_word, ("doc",), "\udcd0\udccf\x11"),
    "image": FileFormat(
        _refusal("is an image; if it shows text, run it through an OCR program first"),
        ("jpg", "jpeg", "png", "gif", "tif", "tiff", "bmp", "webp", "heic", "svg"),
        "\udc89PNG|\udcff\udcd8\udcff|GIF8[79]a|II\\*\0|MM\0\\*",
    ),
    # Last, since the lines of other formats may look like turns.
    "transcript": FileFormat(
        ".speech.transcripts:read_transcript", (), starts_transcript, ("txt", "docx", "odt", "rtf", "pdf")
    ),
}


@cache
def formats() -> dict[str, FileFormat]:
    """By name. Those of other packages come first, so that one may claim a special kind of XML, or replace ours."""
    found = {}
    for point in sorted(entry_points(group="tallygram.readers"), key=lambda point: point.name):
        try:
            found[point.name] = _checked(point.load())
        except Exception as error:
            notice(f"The reader {point.name!r} ({point.value}) is left out: {first_line(error)}; mend or uninstall it.")
    return found | {name: format for name, format in _OUR_FORMATS.items() if name not in found}


def _checked(format: object) -> FileFormat:
    if not isinstance(format, FileFormat) or isinstance(format.suffixes, str):
        raise TypeError("it is not a FileFormat with a tuple of suffixes")
    _as_test(format.start or "")
    return format._replace(suffixes=tuple(suffix.lstrip(".").lower() for suffix in format.suffixes))


@cache
def start_tests(kind: str, declined: tuple[str, ...] = (), *, misnamed: bool = False) -> StartTests:
    """The name and test of each format that is looked for inside the format ``kind``.

    With ``misnamed``, those of all the others: what a file might really be, though its suffix says ``kind``.
    One pattern is quicker than twenty, so ours are joined. Such a test has no name; the group that matches gives it.
    """
    chosen = {
        name: format.start
        for name, format in formats().items()
        if format.start and name not in declined and (kind in format.inside) != misnamed
    }
    ours = {
        name for name, format in _OUR_FORMATS.items() if isinstance(format.start, str) and formats()[name] is format
    }
    tests: StartTests = []
    for is_ours, names in groupby(chosen, ours.__contains__):
        if is_ours:
            tests.append(("", _as_test("|".join(f"(?P<{name}>{chosen[name]})" for name in names))))
        else:
            tests += [(name, _as_test(chosen[name])) for name in names]
    return tests


def _as_test(start: str | Callable[[str], Any]) -> Callable[[str], Any]:
    return re.compile(start, re.DOTALL).match if isinstance(start, str) else start
