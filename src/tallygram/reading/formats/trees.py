"""Parsing XML and HTML into trees. Nothing outside the file is ever loaded."""

import codecs
import re
from contextlib import suppress
from functools import lru_cache
from html.entities import html5

import webencodings
from lxml import etree

from tallygram.core.errors import InputError, LimitError, first_line
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.reading.files.decoding import NotTextError, to_utf8

Element = etree._Element

_DECLARED = re.compile(rb"""(?i)<(?:\?xml[^>]*?encoding|meta[^>]*?charset)\s*=\s*["']?([\w.:-]+)""")
_DECLARATION_BYTES = 4096
_COMMENT = re.compile(rb"(?s)<!--.*?-->")
# Where a browser's decoder is not the one that webencodings names.
_AS_BROWSERS = {"gbk": "gb18030", "x-user-defined": "cp1252"}
_ENTITY = re.compile(rb"&(\w+;)")
# On Windows, lxml refuses a declared encoding that it does not know, even when told that the bytes are UTF-8.
_XML_ENCODING = re.compile(rb"""\A(<\?xml\s[^>]*?)encoding\s*=\s*["'][^"'>]*["']""")
# The HTML parser would drop whatever follows these.
_PAGE_END = re.compile(rb"</(?:body|html|BODY|HTML)\s*>")


class _NothingOutside(etree.Resolver):
    """Answers every request for a DTD with a blank. With ``collect_ids=False``, libxml2 would load it regardless."""

    def resolve(self, address: str, public_id: str, context: object) -> object:  # type: ignore[override]
        return self.resolve_string(" ", context, base_url=None)


def markup_as_utf8(data: bytes, name: str, encoding: str | None) -> bytes:
    """Like a browser, this refuses no byte of an encoding that the file declares."""
    if encoding is None and (declared := _legacy_encoding(data)):
        text = data.decode(declared, "replace")
        if "\ufffd" in text:
            notice(f"Read a few stray bytes as \ufffd in {name}.")
        data, encoding = text.encode(errors="replace"), "utf-8"
    try:
        return to_utf8(data, name, encoding)
    except InputError as error:
        # In a folder, a page in a mixture of encodings is skipped and named like any damaged document.
        raise NotTextError(str(error)) from error


def _legacy_encoding(data: bytes) -> str | None:
    """The encoding other than Unicode that the file declares, unless its bytes are valid UTF-8 beyond ASCII.

    An editor that saves a file as UTF-8 leaves the old declaration in it. Browsers take many a label for a wider
    encoding, and pages count on it.
    """
    declared = _DECLARED.search(_COMMENT.sub(b"", data[:_DECLARATION_BYTES]))
    label = declared[1].decode() if declared else "utf-8"
    if (known := webencodings.lookup(label)) and known.name != "replacement":
        label = _AS_BROWSERS.get(known.name, known.codec_info.name)
    with suppress(LookupError):
        codec = codecs.lookup(label).name
        if not codec.startswith("utf") and (data.isascii() or len(data.decode(errors="ignore").encode()) < len(data)):
            "".encode(codec)
            return codec
    return None


def parse_xml(data: bytes, name: str, encoding: str | None = None) -> Element:
    """The root of an XML file. Entities that it defines itself, and HTML's, are decoded."""
    return xml_tree(markup_as_utf8(data, name, encoding), name)


def xml_tree(utf8: bytes, name: str) -> Element:
    # Even with `huge_tree`, which lifts the limit of 10 MB on one text, libxml2 limits the growth of entities.
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities="internal",  # type: ignore[arg-type]
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    parser.resolvers.add(_NothingOutside())
    with suppress(etree.XMLSyntaxError):
        return etree.fromstring(utf8, parser)
    mended = _XML_ENCODING.sub(rb"\1", _ENTITY.sub(_numbered_entity, utf8).lstrip())
    try:
        return etree.fromstring(mended, parser)
    except etree.XMLSyntaxError as error:
        raise NotTextError(
            f"{name} is not XML that stands alone and is well formed ({first_line(error).split(' (<')[0]}); "
            f"mend it, or read it loosely with {spell('input_format', 'html')}."
        ) from error


def _numbered_entity(entity: re.Match[bytes]) -> bytes:
    """Files that name a DTD, which we never load, mostly take from it the entities that HTML has too."""
    return b"".join(b"&#%d;" % ord(character) for character in html5.get(entity[1].decode(), "")) or entity[0]


def html_tree(utf8: bytes, name: str) -> Element:
    if b"/xhtml" in utf8[:_DECLARATION_BYTES]:
        # The HTML parser would take all that follows <title/> or <script/> for its content.
        with suppress(InputError):
            return xml_tree(utf8, name)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(_PAGE_END.sub(b"", utf8) or b" ", parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise LimitError(f"{name} has elements more than 2,048 deep; close its tags, or save it from a browser.")
    return etree.Element("html") if root is None else root


@lru_cache(maxsize=4096)
def local_name(tag: str) -> str:
    """An element's or attribute's name in lower case, without its namespace."""
    return tag.rpartition("}")[2].lower()


def first_text(root: Element, *paths: str) -> str | None:
    """The text at the first of these paths that has any."""
    texts = (" ".join("".join(map(str, found.itertext())).split()) for path in paths for found in root.iterfind(path))
    return next(filter(None, texts), None)
