"""The formats that have a reader, ours and those of other packages, and how each is recognised."""

import re
from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from typing import NoReturn

from tallygram.core.errors import first_line
from tallygram.core.progress import notice
from tallygram.reading.files.decoding import NotTextError
from tallygram.reading.files.export_signatures import EXPORTS
from tallygram.reading.files.protocol import FileFormat, InputFile
from tallygram.reading.files.stamps import STAMP
from tallygram.reading.files.turn_labels import starts_transcript

HEAD_BYTES = 4096
StartTests = list[tuple[str, Callable[[str], object]]]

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

# Any comments, then the columns' names, or token 1 with the ten columns of CoNLL-U or the head of CoNLL-2009.
_CONLLU = (
    r"(?:[ \t]*\n|#[^\n]*\n)*(?:# *global\.columns *=|"
    r"1(?:-\d+)?(?:\t[^\t\n]+){5}(?:(?:\t[^\t\n]+){2}(?=\t\d))?\t(?:\d+|_)(?:\t[^\t\n]+){3})"
)
_TAG = r"(?:[A-Z][A-Z\d$+*-]{0,11}|[^\w\s]{1,3}|-[LR]RB-)"
_COMMON_TAG = r"(?:N[NP]\w{0,3}|NOUN|V[BV]\w{0,2}|VERB|DT|DET|AT0?|JJ|ADJ|IN|PRP)"
_CELL = r"[^\t\n]{1,60}"
_VERTICAL = (
    # Lines that are XML tags, then two lines of a word and its columns.
    r"\s*(?:<[^\n]*>\s*\n)+(?:[^\s<]{1,80}\t[^\n]+\n(?:<[^\n]*>\s*\n)*){2}|"
    # Or every line is a word with its tag and perhaps its lemma, as TreeTagger writes. A table may look like that, so
    # there must be no header, and one word must be a full stop or a comma, or have a common tag and be its own lemma.
    r"(?![^\n]*\t(?i:lemma|[ux]?pos|tag)\s)"
    rf"(?=\s*+(?:(?:\d+\t)?{_CELL}\t(?:{_CELL}\t)?(?:[A-Z][\w:$+*./|-]{{0,30}}|[^\w\s]{{1,3}}|-[LR]RB-)"
    rf"(?:\t{_CELL}){{0,2}}(?:\t*\n\s*|\Z)|<[^\n]*>\s*){{3,}}+[^\n]*\Z)"
    rf".*?\n(?:\d+\t)?(?:[.,?!。]\t(?!\d)|([^\W\d]+)\t{_COMMON_TAG}\t\1\n)"
)
# Every word has a tag. Some word in lower case has a common one, such as NN or VERB; or, where the tags are in lower
# case as in the Brown corpus, there are a noun and an article or a verb.
_WORD_TAG = "|".join(
    r"(?=\s*(?:<[^<>\n]*>\s*)*\S{1,80}[_/])"
    rf"{evidence}\s*(?:<[^<>\n]*>\s*|[^\s<]\S{{0,80}}{tag}(?:\s+|\Z)){{3,}}+\S*\Z"
    for evidence, tag in (
        (rf"(?=.*?(?:[a-z]|[^\0-\x7f])[_/]{_COMMON_TAG}[\s_/])", rf"[_/]{_TAG}(?:[_/]\S{{1,80}})?"),
        (r"(?=.*?\w/n(?:[np]s?)?[\s-])(?=.*?\w/(?:at|v|vb[dgnz]?)\s)", r"/[^\s/]{1,24}"),
    )
)
# A header that names a document or sentence, a token, and a lemma or part of speech, in any order.
_TOKEN_TABLE = "".join(
    rf'(?=(?:sep=.\s*\n)?(?:[^\n]*[,;\t])? *"? *(?i:{names})_? *"? *[,;\t\n])'
    for names in ("doc[ _]id|sent(?:ence)?[ _]id", "token|form|word", "lemma|[ux]?pos")
)


def _refuse_old_word(file: InputFile) -> NoReturn:
    if "EncryptedPackage".encode("utf-16-le") in file.data:
        raise NotTextError(f"{file.name} is an Office file that is locked with a password; save a copy without one.")
    raise NotTextError(f"{file.name} is in the old format of Word (.doc) or another Office program; save it as .docx.")


def _refuse_image(file: InputFile) -> NoReturn:
    raise NotTextError(f"{file.name} is an image; if it shows text, run it through an OCR program first.")


def _refuse_package(file: InputFile) -> NoReturn:
    raise NotTextError(f"{file.name} is in a program's own format; save it as PDF, CSV, SRT or plain text.")


# The first whose start matches is taken.
_OUR_FORMATS = {
    **EXPORTS,
    "conllu": FileFormat(
        ".tagged.conllu:read_conllu", ("conllu", "conll", "conllup", "cupt"), _CONLLU, ("txt", "tsv"), is_tagged=True
    ),
    "vertical": FileFormat(
        ".tagged.vertical:read_vertical", ("vrt", "vert"), _VERTICAL, ("txt", "tsv"), is_tagged=True
    ),
    "spacy": FileFormat(".tagged.spacy_docs:read_doc_bin", ("spacy",), is_tagged=True),
    "word_tag": FileFormat(".tagged.word_tag:read_word_tag", (), _WORD_TAG, is_tagged=True),
    "token_table": FileFormat(".tagged.token_rows:read_token_table", (), _TOKEN_TABLE, ("csv", "tsv"), is_tagged=True),
    "pdf": FileFormat(".formats.pdf:read_pdf", ("pdf",), r"%PDF-\d"),
    "rtf": FileFormat(".formats.rtf:read_rtf", ("rtf",), r"\{\\rtf\d"),
    "odt": FileFormat(
        ".formats.office:read_odt",
        ("odt", "ott"),
        _ZIP + r".{15,30}mimetypeapplication/vnd\.oasis\.opendocument\.text",
    ),
    "epub": FileFormat(".formats.epub:read_epub", ("epub",), _ZIP + r".{15,30}mimetypeapplication/epub"),
    "docx": FileFormat(
        ".formats.office:read_docx",
        ("docx", "docm", "dotx"),
        _ZIP + r".{15,30}(?=\[Content_Types]|_rels/|word/).*word/(?:_rels/)?document",
    ),
    # These are refused by name, since their markup or members would otherwise be counted as text.
    "package": FileFormat(
        _refuse_package,
        ("pptx", "odp", "pages", "jar", "whl", "fodt", "fods", "mht", "mhtml", "ipynb", "ass", "ssa", "sbv"),
        _XML_PROLOGUE + r"<(?:office:document\s|\?mso-application)",
    ),
    "html": FileFormat(
        ".formats.web_pages:read_html",
        ("html", "htm", "xhtml", "shtml"),
        _XML_PROLOGUE + r"(?i:<!doctype\s+html|<html[\s>])",
    ),
    "elan": FileFormat(".speech.elan:read_elan", ("eaf",), _XML_PROLOGUE + r"<ANNOTATION_DOCUMENT\s"),
    "xml": FileFormat(".formats.xml_files:read_xml", ("xml", "tei", "rss", "atom"), r"\s*<(?:\?xml\s|TEI[\s>.])"),
    "vtt": FileFormat(".speech.subtitles:read_vtt", ("vtt",), r"WEBVTT\s"),
    "srt": FileFormat(".speech.subtitles:read_srt", ("srt",), r"\s*\d+\s+\d+:\d\d:\d\d[,.]\d+ *--> *\d"),
    "cha": FileFormat(".speech.talkbank:read_chat", ("cha",), r"(?:@[^\n]*\n){0,8}@Begin\s"),
    "whatsapp": FileFormat(".formats.whatsapp:read_whatsapp", (), _WHATSAPP),
    "telegram": FileFormat(".formats.chats:read_telegram", (), _TELEGRAM, ("json",)),
    "messenger": FileFormat(".formats.chats:read_messenger", (), _MESSENGER, ("json",)),
    "doc": FileFormat(_refuse_old_word, ("doc",), "\udcd0\udccf\x11"),
    "image": FileFormat(
        _refuse_image,
        ("jpg", "jpeg", "png", "gif", "tif", "tiff", "bmp", "webp", "heic", "svg"),
        "\udc89PNG|\udcff\udcd8\udcff|GIF8[79]a|II\\*\0|MM\0\\*",
    ),
    # Last, since the lines of other formats may look like turns.
    "transcript": FileFormat(
        ".speech.transcripts:read_transcript", (), starts_transcript, ("txt", "docx", "odt", "rtf")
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
    _start_test(format)
    return format._replace(suffixes=tuple(suffix.lstrip(".").lower() for suffix in format.suffixes))


def _start_test(format: FileFormat) -> Callable[[str], object] | None:
    return re.compile(format.start, re.DOTALL).match if isinstance(format.start, str) else format.start


@cache
def start_tests(kind: str, *, misnamed: bool = False) -> StartTests:
    """The name and test of each format that is looked for inside the format ``kind``.

    With ``misnamed``, those of all the others: what a file might really be, though its suffix says ``kind``.
    """
    chosen = {name: format for name, format in formats().items() if (kind in format.inside) != misnamed}
    return [(name, test) for name, format in chosen.items() if (test := _start_test(format))]
