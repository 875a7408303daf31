"""XML: TEI by its guidelines, news feeds, and any other vocabulary by how its elements are nested."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from functools import lru_cache

from tallygram.core.options import spell
from tallygram.reading.files.protocol import Fields, InputFile, Parsed, one_document
from tallygram.reading.formats.alto import alto_text
from tallygram.reading.formats.flow import BLOCK_END, LINE_END, PRINTED_LINE, PRINTED_PAGE, RUN_ON, Role
from tallygram.reading.formats.selectors import documents_in
from tallygram.reading.formats.trees import Element, first_text, local_name, parse_xml
from tallygram.reading.formats.web_pages import page_text
from tallygram.reading.options import ReadOptions

_RUNNING_TEXT = set("p para l head ab s seg u".split())
_BLOCKS = """
    ab argument body byline caption castitem cell closer dateline div div1 div2 div3 div4 epigraph head item l lg li
    list opener p para postscript row salute signed sp speaker stage table td th trailer u
""".split()
_INLINE = "a add b c corr em emph ex expan g hi i italic bold reg s sc seg span strong sub sup supplied unclear".split()
_HIDDEN = """
    am binary binaryobject del facsimile figdesc fw metamark rt script standoff style surplus teiheader witdetail
""".split()
# These stand where there are no words, and hold at most an editor's description.
_WORDLESS = "gap incident kinesic pause space vocal".split()
_ROLES: dict[str, Role | str] = {
    **dict.fromkeys(_BLOCKS, Role.BLOCK),
    **dict.fromkeys(_INLINE, Role.INLINE),
    **dict.fromkeys(_HIDDEN, Role.HIDDEN),
    **dict.fromkeys(_WORDLESS, " "),
    "br": LINE_END,
    "figure": Role.NOTE,
}
# Where an edition gives two readings, the one to count.
_PREFERRED = {"choice": ("corr", "reg", "expan"), "app": ("lem",), "rdggrp": ("lem",), "subst": ("add",)}
_RECORDS = {"teicorpus": "//TEI", "rss": "//item", "feed": "/feed/entry", "ppsresponse": "//article"}
_TEXT_CHILDREN = ("text", "encoded", "content", "body", "description", "summary")
_BYTES_PER_CHARACTER = 30
_ESCAPED_HTML = re.compile(r"</(?:p|a|b|i|em|strong|div|span|li)>|<(?:br|p|img)[\s/>]")


def read_xml(file: InputFile) -> Parsed:
    root = parse_xml(file.data, file.name, file.options.encoding)
    if local_name(root.tag) == "alto" and not (file.options.select or file.options.each):
        return one_document(alto_text(root), {})
    if any(word.get("lemma") or word.get("pos") or word.get("ana") for word in root.iter("{*}w")):
        from tallygram.reading.formats.tei_words import read_tagged_words

        return read_tagged_words(root, lambda numbered: _read_tree(numbered, file.name, file.options))
    parsed = _read_tree(root, file.name, file.options)
    if file.options.select or parsed.numbered or len(parsed.texts[0]) > len(file.data) // _BYTES_PER_CHARACTER:
        return parsed
    way_out = f"if it is in attributes, give {spell('select', '//@NAME')}"
    return parsed._replace(notices=(f"{file.name} has hardly any text between its tags; {way_out}.",))


def _read_tree(root: Element, name: str, options: ReadOptions) -> Parsed:
    is_table = len(root) > 1 and all(row.tag == root[0].tag and row.find("{*}text") is not None for row in root)
    usual = _RECORDS.get(local_name(root.tag), "/*/*" if is_table else None)
    if usual and not (options.each or options.select) and root.find(f".//{{*}}{usual.rpartition('/')[2]}") is not None:
        options = replace(options, each=usual)

    readings = dict(_readings(root))
    # In a record of speech, the notes are the transcriber's.
    if root.find(".//{*}u[@who]") is not None and not options.select:
        readings |= dict.fromkeys(root.iter("{*}note"), Role.HIDDEN)

    # This looks at all of an element's children, and each of them asks it. Uncached, that takes quadratic time.
    @lru_cache(maxsize=256)
    def is_running_text(element: Element) -> bool:
        name = local_name(element.tag)
        if name in _RUNNING_TEXT or name in _PREFERRED or _ROLES.get(name) is Role.INLINE:
            return True
        return any(text and not text.isspace() for text in (element.text, *(child.tail for child in element)))

    def role(element: Element) -> Role | str:
        text = element.text
        if text and "<" in text and not len(element) and _ESCAPED_HTML.search(text):
            return BLOCK_END + page_text(text.encode(), name).replace("\n", BLOCK_END) + BLOCK_END
        if element in readings:
            return readings[element]
        if fixed := _ROLES.get(tag := local_name(element.tag)):
            return fixed
        if tag in {"lb", "pb", "cb"}:
            return {"no": RUN_ON, "yes": " "}.get(
                element.get("break", ""), PRINTED_LINE if tag == "lb" else PRINTED_PAGE
            )
        if tag == "xref" and element.get("ref-type") in {"fn", "bibr"}:
            return Role.HIDDEN
        if tag == "w" and not len(element):
            return f" {text or ''}"
        if (parent := element.getparent()) is not None and is_running_text(parent):
            return Role.NOTE if tag in {"note", "footnote", "fn"} else Role.INLINE
        return Role.INLINE if tag == "pc" else Role.BLOCK

    return documents_in(root, name, options, role, _describe, _usual_text)


def _readings(root: Element) -> Iterator[tuple[Element, Role]]:
    """The roles of an edition's alternative readings. The spaces between them go."""
    for choice in root.iter("{*}choice", "{*}app", "{*}rdgGrp", "{*}subst"):
        if len(choice):
            preferred = _PREFERRED[local_name(choice.tag)]
            # Where readings are grouped, the group that holds the preferred one is chosen.
            liked = (child for child in choice if any(local_name(part.tag) in preferred for part in (child, *child)))
            chosen = next(liked, choice[0])
            choice.text = None
            for child in choice:
                child.tail = None
                yield child, Role.INLINE if child is chosen or local_name(child.tag) == "add" else Role.HIDDEN


def _usual_text(record: Element) -> list[Element]:
    if record.find(".//{*}teiHeader") is not None or record.find("HEADER") is not None:
        return [*record.iter("{*}text", "TEXT", "{*}sourceDoc")] or [record]
    # Factiva's articles hold codes and subjects too.
    if record.find("{*}leadParagraph") is not None:
        return list(record.iter("{*}paragraph"))
    if record.getparent() is not None:
        children = [(local_name(child.tag), child) for child in record]
        for usual in _TEXT_CHILDREN:
            if found := [child for tag, child in children if tag == usual and (child.text or len(child))]:
                return found
    return [record]


def _describe(element: Element) -> Fields:
    header = element.find(".//{*}teiHeader")
    if header is None:
        return {
            "title": first_text(element, "{*}title", "{*}headline"),
            "author": first_text(element, "{*}author/{*}name", "{*}author", "{*}creator"),
            "date": first_text(element, "{*}date", "{*}published", "{*}updated", "{*}publicationDate")
            or _feed_date(element),
        }
    # When the work was written or first printed matters more than when this edition was made.
    places = ("correspAction", "creation", "bibl[@type='firstEdition']", "sourceDesc", "publicationStmt")
    dates = (date for place in places for date in header.iterfind(f".//{{*}}{place}//{{*}}date"))
    return {
        "title": first_text(header, ".//{*}titleStmt/{*}title"),
        "author": first_text(element, ".//{*}titleStmt/{*}author", ".//{*}sourceDesc//{*}author"),
        "date": next(filter(None, (date.get("when") or first_text(date, ".") for date in dates)), None),
    }


def _feed_date(item: Element) -> str | None:
    with suppress(ValueError):
        return f"{parsedate_to_datetime(item.findtext('pubDate') or ''):%Y-%m-%d %H:%M:%S}"
    return None
