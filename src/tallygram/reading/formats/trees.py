"""Parsing XML and HTML into trees. Nothing outside the file is ever loaded."""

import codecs
import re
from contextlib import suppress
from functools import lru_cache
from html.entities import html5

from lxml import etree

from tallygram.core.errors import InputError, LimitError, first_line
from tallygram.core.options import spell
from tallygram.reading.files.decoding import to_utf8

Element = etree._Element

_DECLARED = re.compile(rb"""(?i)<(?:\?xml[^>]*?encoding|meta[^>]*?charset)\s*=\s*["']?([\w.:-]+)""")
_DECLARATION_BYTES = 4096
# Browsers read each of these as the wider encoding, and pages count on it.
_WIDER = {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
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
    return to_utf8(data, name, encoding or _legacy_encoding(data))


def _legacy_encoding(data: bytes) -> str | None:
    """The encoding other than Unicode that the file declares, unless its bytes are valid UTF-8 beyond ASCII.

    An editor that saves a file as UTF-8 leaves the old declaration in it.
    """
    declared = _DECLARED.search(data, 0, _DECLARATION_BYTES)
    with suppress(LookupError):
        codec = codecs.lookup(declared[1].decode()).name if declared else "utf"
        if not codec.startswith("utf") and (data.isascii() or len(data.decode(errors="ignore").encode()) < len(data)):
            "".encode(codec)
            return _WIDER.get(codec, codec)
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
        raise InputError(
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
