"""Word and OpenDocument text: the body, then its notes, with tracked changes accepted and comments left out."""

import posixpath
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import partial
from itertools import takewhile

from lxml import etree

from tallygram.reading.files.protocol import InputFile, Parsed, damaged, one_document
from tallygram.reading.formats.flow import BLOCK_END, LINE_END, Role, text_of, tidy
from tallygram.reading.formats.packages import Package
from tallygram.reading.formats.trees import Element, local_name

_WORD_MARKS = {"p": BLOCK_END, "br": LINE_END, "cr": LINE_END, "tab": " ", "ptab": " ", "noBreakHyphen": "-"}
_OFF = {"0", "false", "off"}
# A drawing is stored twice, the second time for older programs; "rt" is the reading above a Japanese word.
_WORD_UNSEEN = ("{*}Fallback", "{*}moveFrom", "{*}del", "{*}rt")
_ODT_UNSEEN = """
    annotation binary-data forms hidden-text index-title-template note-citation number ruby-text tracked-changes
"""
_ODT_TEXT, _ODT_STYLE, _ODT_DRAWING = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("text", "style", "drawing")
)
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
    unseen = _hidden_word_styles(package, posixpath.join(posixpath.dirname(main), "styles.xml"))
    text = tidy("".join(piece for part in parts for piece in _word_pieces(part, unseen)))
    return one_document(text, package.properties("docProps/core.xml"))


def _hidden_word_styles(package: Package, path: str) -> set[str]:
    if path not in package or b":vanish" not in package.read(path):
        return set()
    styles = package.tree(path)
    word = _namespace(styles)
    parents, hides = {}, {}
    for style in styles.iter(f"{word}style"):
        name = style.get(f"{word}styleId", "")
        parents[name] = next((parent.get(f"{word}val") for parent in style.iter(f"{word}basedOn")), None)
        for vanish in style.iter(f"{word}vanish"):
            hides[name] = vanish.get(f"{word}val") not in _OFF
    return _inheriting(hides, parents)


def _inheriting(hides: Mapping[str, bool], parents: Mapping[str, str | None]) -> set[str]:
    """The styles that hide text: by their own setting, or else by their parent's."""
    children = defaultdict(list)
    for name in parents.keys() - hides.keys():
        children[parents[name]].append(name)
    hidden = [name for name in hides if hides[name]]
    for name in hidden:
        hidden += children[name]
    return set(hidden)


def _namespace(root: Element) -> str:
    return root.tag[: root.tag.find("}") + 1]


def _word_pieces(root: Element, hidden_styles: Container[str]) -> Iterator[str]:
    """Word wraps each few letters in several elements, so only those that hold text are visited."""
    word = _namespace(root)
    for setting in list(
        root.iter(*(word + tag for tag in ("vanish", "del", "moveFrom", "framePr", "rStyle", "pStyle")))
    ):
        _apply(setting, word, hidden_styles)
    for emoji in root.iter("{*}symEx"):
        emoji.tag, emoji.text = f"{word}t", chr(int(emoji.get(f"{_namespace(emoji)}char", "20"), 16))
    etree.strip_elements(root, *_WORD_UNSEEN)
    # A text box is anchored in the middle of some sentence.
    root.extend(list(root.iter(f"{word}txbxContent")))
    marks = {word + tag: mark for tag, mark in _WORD_MARKS.items()}
    visited = root.iter(f"{word}t", *marks)
    return (marks.get(element.tag) or element.text or "" for element in visited if element.get("joined") is None)


def _apply(setting: Element, word: str, hidden_styles: Container[str]) -> None:
    """Empty a hidden run. A paragraph whose end is hidden or deleted, or that is only a drop cap, joins the next."""
    name, value = local_name(setting.tag), setting.get(f"{word}val", "")
    if name.endswith("style"):
        applies = value in hidden_styles
    else:
        applies = setting.get(f"{word}dropCap", "none") != "none" if name == "framepr" else value not in _OFF
    # A tracked change keeps the settings that it replaced.
    around = takewhile(lambda outer: not outer.tag.endswith("Change"), setting.iterancestors())
    owner = next((outer for outer in around if not outer.tag.endswith("Pr")), None) if applies else None
    if owner is None or (name in {"del", "movefrom"} and setting.getparent() is owner):
        return
    if owner.tag == f"{word}r" or name == "pstyle":
        owner.clear()
    elif (
        owner.tag == f"{word}p" and (following := next(owner.itersiblings(f"{word}p", f"{word}tbl"), None)) is not None
    ):
        following.set("joined", "")


def read_odt(file: InputFile) -> Parsed:
    package = Package(file, "an OpenDocument text")
    manifest = "META-INF/manifest.xml"
    if manifest in package and b"encryption-data" in package.read(manifest):
        raise package.locked()
    content = package.tree("content.xml")
    body = content.find("{*}body")
    if body is None:
        raise damaged(file.name, "an OpenDocument text", "it has no body")
    role = partial(_odt_role, hidden_styles=_hidden_odt_styles(package, content))
    return one_document(text_of(body, role), package.properties("meta.xml"))


def _hidden_odt_styles(package: Package, content: Element) -> set[str]:
    may_hide = "styles.xml" in package and b'text:display="none"' in package.read("styles.xml")
    parents, hides = {}, {}
    for part in [content, package.tree("styles.xml")] if may_hide else [content]:
        for style in part.iter(f"{_ODT_STYLE}style"):
            name = style.get(f"{_ODT_STYLE}name", "")
            parents[name] = style.get(f"{_ODT_STYLE}parent-style-name")
            for setting in style.iterfind(f"*[@{_ODT_TEXT}display]"):
                hides[name] = setting.get(f"{_ODT_TEXT}display") == "none"
    return _inheriting(hides, parents)


def _odt_role(element: Element, hidden_styles: Container[str | None]) -> Role | str:
    name = local_name(element.tag)
    if element.get(f"{_ODT_TEXT}style-name") in hidden_styles or (
        name == "section" and element.get(f"{_ODT_TEXT}display") == "none"
    ):
        return Role.HIDDEN
    # A picture's title and description are not shown, unlike the field that repeats the document's title.
    if name in {"title", "desc"} and not element.tag.startswith(_ODT_TEXT):
        return Role.HIDDEN
    if element.tag.startswith(_ODT_DRAWING) and element.get(f"{_ODT_TEXT}anchor-type"):
        return Role.NOTE
    return _ODT_ROLES.get(name, Role.INLINE)
