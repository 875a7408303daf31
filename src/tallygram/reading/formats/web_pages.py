"""HTML: the text that a browser would show."""

import re
from collections.abc import Set

from tallygram.reading.files.protocol import Fields, InputFile, Parsed
from tallygram.reading.formats.flow import BLOCK_END, LINE_END, Role, text_of
from tallygram.reading.formats.selectors import documents_in
from tallygram.reading.formats.trees import Element, first_text, html_tree, local_name, markup_as_utf8

_BLOCKS = """
    address article aside blockquote body button caption center dd details dialog div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol p pre section summary table td th tr ul
""".split()
_HIDDEN = """
    annotation audio canvas datalist del iframe noembed noframes noscript object rp rt script select style svg
    template title video xml
""".split()
_ROLES: dict[str, Role | str] = (
    dict.fromkeys(_BLOCKS, Role.BLOCK) | dict.fromkeys(_HIDDEN, Role.HIDDEN) | {"br": LINE_END}
)
_NOT_SHOWN = re.compile(r"(?i)display\s*:\s*none|mso-list\s*:\s*ignore")
_NOTE_MARK = re.compile(r"\[?\d{1,3}\]?")
# How books mark the printed page's number, and the links to a note and back.
_APPARATUS = re.compile(r"\b(?:pagebreak|pagenum|pageno|noteref|backlink)\b")
_LONGEST_MARK = 12
_META_NAMES = {
    "title": ("og:title", "dc.title", "citation_title"),
    "author": ("author", "dc.creator", "citation_author", "article:author"),
    "date": ("date", "article:published_time", "dc.date", "dcterms.date", "citation_publication_date"),
}


def read_html(file: InputFile) -> Parsed:
    root = html_tree(markup_as_utf8(file.data, file.name, file.options.encoding), file.name)
    return documents_in(root, file.name, file.options, html_role, _describe, lambda record: [record])


def page_text(utf8: bytes, name: str, hidden_classes: Set[str] = frozenset()) -> str:
    """The text of HTML that another format holds."""
    root = html_tree(utf8, name)
    classed = root.iterfind(".//*[@class]") if hidden_classes else ()
    return text_of(root, html_role, {part for part in classed if hidden_classes & set(part.get("class", "").split())})


def html_role(element: Element) -> Role | str:
    name = local_name(element.tag)
    for key, value in element.items():
        if (key == "hidden" and value != "until-found") or (key == "style" and _NOT_SHOWN.search(str(value))):
            return Role.HIDDEN
        if str(key).endswith(("type", "role", "class")) and _APPARATUS.search(str(value)) and _is_short(element):
            return BLOCK_END if name in _BLOCKS else Role.HIDDEN
    if name == "img":
        # A drop cap may be a picture of the word's first letter.
        letter = element.get("alt", "")
        return letter if len(letter) == 1 and letter.isupper() else " "
    if name == "a" and _is_note_mark(element):
        return Role.HIDDEN
    if name == "pre":
        return BLOCK_END + "".join(map(str, element.itertext())).replace("\n", LINE_END) + BLOCK_END
    return _ROLES.get(name, Role.INLINE)


def _is_short(element: Element) -> bool:
    """A mark that was never closed holds the text that follows it."""
    return len("".join(map(str, element.itertext())).strip()) <= _LONGEST_MARK


def _is_note_mark(link: Element) -> bool:
    """A raised or bracketed number that leads to a note would join the word before it."""
    if "#" not in link.get("href", "") or not (mark := _NOTE_MARK.fullmatch("".join(map(str, link.itertext())))):
        return False
    is_raised = any(near is not None and local_name(near.tag) == "sup" for near in (link.getparent(), *link))
    kinds = " ".join(str(value) for element in link.iter() for value in element.values())
    return is_raised or mark[0].startswith("[") or bool(re.search("(?i)note|ftn|#f[0-9]", kinds))


def _describe(element: Element) -> Fields:
    if element.getparent() is not None:
        return {"date": next((time.get("datetime") for time in element.iter("time")), None)}
    metas = {(meta.get("name") or meta.get("property") or "").lower(): meta for meta in element.iter("{*}meta")}
    fields: Fields = {
        field: next((metas[name].get("content") for name in names if name in metas), None)
        for field, names in _META_NAMES.items()
    }
    return fields | {"title": first_text(element, "{*}head/{*}title") or fields["title"]}
