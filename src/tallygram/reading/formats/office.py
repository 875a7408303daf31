"""Word and OpenDocument text: the body, then its notes, with tracked changes accepted and comments left out."""

import posixpath
from collections.abc import Iterator

from lxml import etree

from tallygram.reading.files.protocol import InputFile, Parsed, damaged, one_document
from tallygram.reading.formats.flow import BLOCK_END, LINE_END, Role, text_of, tidy
from tallygram.reading.formats.packages import Package
from tallygram.reading.formats.trees import Element, local_name

_WORD_MARKS = {"p": BLOCK_END, "br": LINE_END, "cr": LINE_END, "tab": " ", "ptab": " ", "noBreakHyphen": "-"}
# A drawing is stored twice, the second time for older programs; "rt" is the reading above a Japanese word.
_WORD_UNSEEN = ("{*}Fallback", "{*}moveFrom", "{*}del", "{*}rt")
_ODT_UNSEEN = "annotation tracked-changes note-citation ruby-text title desc binary-data forms index-title-template"
_ODT_ROLES: dict[str, Role | str] = {
    **dict.fromkeys(_ODT_UNSEEN.split(), Role.HIDDEN),
    "p": Role.BLOCK,
    "h": Role.BLOCK,
    "s": " ",
    "tab": " ",
    "line-break": LINE_END,
    "note": Role.NOTE,
    "frame": Role.NOTE,
}


def read_docx(file: InputFile) -> Parsed:
    package = Package(file, "a Word document")
    main = "word/document.xml"
    if main not in package and "_rels/.rels" in package:
        links = package.tree("_rels/.rels")
        targets = (link.get("Target", "") for link in links if link.get("Type", "").endswith("/officeDocument"))
        main = next(targets, main).lstrip("/")
    body = package.tree(main)
    if local_name(body.tag) != "document":
        raise damaged(file.name, "a Word document", f"it holds a {local_name(body.tag)}")
    notes = [posixpath.join(posixpath.dirname(main), part) for part in ("footnotes.xml", "endnotes.xml")]
    parts = [body, *(package.tree(path) for path in notes if path in package)]
    text = tidy("".join(piece for part in parts for piece in _word_pieces(part)))
    return one_document(text, package.properties("docProps/core.xml"))


def _word_pieces(root: Element) -> Iterator[str]:
    """Word wraps each few letters in several elements, so only those that hold text are visited."""
    word = root.tag[: root.tag.find("}") + 1]
    etree.strip_elements(root, *_WORD_UNSEEN)
    for hidden in list(root.iter(f"{word}vanish")):
        run = next(hidden.iterancestors(f"{word}r", f"{word}p"), None)
        if run is not None and run.tag == f"{word}r" and hidden.get(f"{word}val") not in {"0", "false", "off"}:
            run.clear()
    # A text box is anchored in the middle of some sentence.
    root.extend(list(root.iter(f"{word}txbxContent")))
    marks = {word + tag: mark for tag, mark in _WORD_MARKS.items()}
    return (marks.get(element.tag) or element.text or "" for element in root.iter(f"{word}t", *marks))


def read_odt(file: InputFile) -> Parsed:
    package = Package(file, "an OpenDocument text")
    manifest = "META-INF/manifest.xml"
    if manifest in package and b"encryption-data" in package.read(manifest):
        raise package.locked()
    body = package.tree("content.xml").find("{*}body")
    if body is None:
        raise damaged(file.name, "an OpenDocument text", "it has no body")
    return one_document(text_of(body, _odt_role), package.properties("meta.xml"))


def _odt_role(element: Element) -> Role | str:
    return _ODT_ROLES.get(local_name(element.tag), Role.INLINE)
