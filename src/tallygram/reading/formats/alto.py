"""ALTO, in which libraries keep the text of scanned pages: each word is an attribute."""

from itertools import pairwise

from tallygram.reading.formats.flow import PRINTED_LINE, RUN_ON, Role, text_of
from tallygram.reading.formats.trees import Element, local_name

# The margins above and below hold running heads and page numbers.
_ROLES: dict[str, Role | str] = {
    **dict.fromkeys(["description", "tags", "topmargin", "bottommargin"], Role.HIDDEN),
    "textblock": Role.BLOCK,
}


def alto_text(root: Element) -> str:
    # Some programs spell out a broken word on its first half only.
    for first, second in pairwise(root.iter("{*}String")):
        whole = _whole_word(first) if first.get("SUBS_TYPE") == "HypPart1" else None
        if whole and whole.endswith(second.get("CONTENT", "")):
            second.attrib.update({"SUBS_TYPE": "HypPart2", "SUBS_CONTENT": whole})
    return text_of(root, _role)


def _role(element: Element) -> Role | str:
    name = local_name(element.tag)
    if name not in {"string", "hyp"}:
        return _ROLES.get(name, Role.INLINE)
    before = next(element.itersiblings("{*}String", preceding=True), None)
    if name == "hyp":
        return "" if before is not None and _whole_word(before) else RUN_ON
    if element.get("SUBS_TYPE") == "HypPart2" and _whole_word(element):
        return ""
    return (PRINTED_LINE if before is None else " ") + (_whole_word(element) or element.get("CONTENT", ""))


def _whole_word(half: Element) -> str | None:
    """Each half of a broken word may spell out all of it."""
    return half.get("SUBS_CONTENT") if half.get("SUBS_TYPE", "").startswith("HypPart") else None
