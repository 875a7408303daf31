"""A tree's text as a reader would see it: blocks apart, inline elements run together, and notes at the end."""

import re
from collections.abc import Callable, Container, Iterator
from enum import Enum

from tallygram.reading.formats.line_ends import BROKEN, mend_words
from tallygram.reading.formats.trees import Element

# Marks for the ends of blocks and lines. XML forbids these two characters, so they cannot be confused with text.
BLOCK_END, LINE_END = "\0", "\1"
# Marks for where a printed line or page ended, and for such an end that is known to be inside a word.
# They start alike, since a search for one character is the fastest.
PRINTED_LINE, PRINTED_PAGE, RUN_ON = "\2\3", "\2\4", "\2\5"
_PRINTED_ENDS = re.compile(r"(\x02[\x02-\x05\s]*)")
_HYPHENS = ("-", "\u2010", "¬", "\xad", "⸗")
# Two or more spaces. Starting with two literal ones lets the search skip ahead faster than "  +" does.
_SPACES = re.compile(rb"   *")
_TO_SPACES = bytes.maketrans(bytes(range(2, 32)), b" " * 30)


class Role(Enum):
    INLINE = 0
    BLOCK = 1
    HIDDEN = 2
    NOTE = 3
    """Read after the rest, so that it cuts no sentence in two."""


Rule = Callable[[Element], Role | str]
"""Gives an element's role, or the text that stands for it and all that it holds."""


def text_of(root: Element, rule: Rule, left_out: Container[Element] = ()) -> str:
    inline, block, note = Role.INLINE, Role.BLOCK, Role.NOTE
    pieces: list[str] = []
    tops = [root]
    for top in tops:
        whole = rule(top)
        if isinstance(whole, str):
            pieces += [BLOCK_END, whole]
            continue
        pieces += [BLOCK_END, top.text or ""]
        # Each open element's remaining children, and what follows its end. Pages nest too deep for recursion.
        stack = [(iter(top), "")]
        while stack:
            for element in stack[-1][0]:
                role = Role.HIDDEN if element in left_out else rule(element)
                tail = element.tail or ""
                if role is inline or role is block:
                    edge = BLOCK_END if role is block else ""
                    if len(element):
                        pieces += [edge, element.text or ""]
                        stack.append((iter(element), edge + tail))
                        break
                    pieces += [edge, element.text or "", edge]
                elif role is note:
                    tops.append(element)
                elif isinstance(role, str):
                    pieces.append(role)
                pieces.append(tail)
            else:
                pieces.append(stack.pop()[1])
    return tidy("".join(pieces))


def tidy(marked: str) -> str:
    """From text with the marks above to text with single spaces, and a blank line between blocks."""
    if "\2" in marked:
        marked = "".join(_across_printed_ends(marked))
    plain = marked.replace("\xad", "").replace("\xa0", " ").encode(errors="replace").translate(_TO_SPACES)
    text = "\n\n".join(filter(None, map(str.strip, _SPACES.sub(b" ", plain).decode().split(BLOCK_END))))
    if LINE_END in text:
        text = "\n".join(line.strip(" ") for line in text.split(LINE_END)).strip("\n")
    return mend_words(text)


def _across_printed_ends(marked: str) -> Iterator[str]:
    """Where a word runs on across a line or page, take away the hyphen and the spaces around the mark."""
    *pieces, last = _PRINTED_ENDS.split(marked)
    for before, ends in zip(pieces[::2], pieces[1::2], strict=True):
        stem = before.rstrip()
        if stem.endswith(_HYPHENS) and stem[-2:-1].isalpha():
            yield stem[:-1] + ("" if RUN_ON in ends else BROKEN)
        elif RUN_ON in ends:
            yield stem
        else:
            yield before + ends.replace(PRINTED_PAGE, "").replace(PRINTED_LINE, " ")
    yield last
