"""Project Gutenberg's header and licence, which are in a book's file but are not its words."""

import re
from collections.abc import Callable

import numpy as np

from tallygram.core.strings import Strings

# The header, and the licence at the end, are shorter than this.
_BOILERPLATE_BYTES = 1 << 15
_START = rb"\*{3} ?START OF (?:THE|THIS) PROJECT GUTENBERG[^*]{0,400}\*{3}|\*END\*? ?THE SMALL PRINT[^\n]*"
_END = rb"END OF (?:THE |THIS )?PROJECT GUTENBERG"
_MARKER = re.compile(rb"(?im)^[ *]*?(?:(?P<start>" + _START + rb")\s*|" + _END + rb"[^\n]*)")
_LICENCE_END = re.compile(rb"hear\s+about\s+new\s+eBooks\.\s*")


def starts_book(data: bytes) -> bool:
    """Whether this starts with the header. That names the project in its first 2 kB, so few texts need a search."""
    head = data[:_BOILERPLATE_BYTES]
    return (b"Gutenberg" in head[:2048] or b"GUTENBERG" in head[:2048]) and any(m["start"] for m in _markers(head))


def without_licence(texts: Strings, shortest: int, *, always: bool, keep_lines: bool) -> tuple[Strings, list[int]]:
    """The texts less Project Gutenberg's headers and licences, and which of them had any.

    Unless ``always``, only texts that start with a header are searched. With ``keep_lines``, dropped lines stay as
    blank ones.
    """
    if len(texts.data) <= shortest:
        return texts, []
    bounds, bodies = texts.offsets, {}
    for row in np.flatnonzero(texts.sizes > shortest).tolist():
        text = texts.data[bounds[row] : bounds[row + 1]]
        if always or starts_book(text[:_BOILERPLATE_BYTES].tobytes()):
            body = _body(text.tobytes(), keep_lines)
            if len(body) < len(text):
                bodies[row] = body
    if not bodies:
        return texts, []
    cleaned, order = Strings.from_bytes(list(bodies.values())), np.arange(len(texts))
    order[list(bodies)] = len(texts) + np.arange(len(bodies))
    return cleaned if len(bodies) == len(texts) else Strings.concat([texts, cleaned]).take(order), list(bodies)


def _body(text: bytes, keep_lines: bool) -> bytes:
    """Books may have been joined into one file, so only what stands near a marker is dropped."""
    spans: list[tuple[int, int]] = []
    markers = _markers(text)
    for number, marker in enumerate(markers):
        done = spans[-1][1] if spans else 0
        if marker["start"]:
            spans.append((done if marker.start() - done < _BOILERPLATE_BYTES else marker.start(), marker.end()))
        elif marker.start() >= done:
            limit = next((later.start() for later in markers[number:] if later["start"]), len(text))
            closing = _LICENCE_END.search(text, marker.end(), min(limit, marker.end() + _BOILERPLATE_BYTES))
            end = limit if limit - marker.end() < _BOILERPLATE_BYTES else marker.end()
            blank = len(before := text[max(done, marker.start() - 99) : marker.start()]) - len(before.rstrip())
            spans.append((marker.start() - max(blank - 1, 0), closing.end() if closing else end))
    pieces, done = [], 0
    for start, end in spans:
        pieces += [text[done:start], b"\n" * text.count(b"\n", start, end) if keep_lines else b""]
        done = end
    return b"".join([*pieces, text[done:]])


def _markers(text: bytes) -> list[re.Match[bytes]]:
    # The pattern is slow, so it is tried only on lines that hold one of these words.
    lines = set()
    for word in (b"GUTENBERG", b"Gutenberg", b"SMALL PRINT"):
        at = -1
        while (at := text.find(word, at + 1)) >= 0:
            lines.add(text.rfind(b"\n", max(at - 200, 0), at) + 1)
    return [found for start in sorted(lines) if (found := _MARKER.match(text, start))]


def clear_of_licence(safe_cut: Callable[[bytes], int], data: bytes) -> int:
    """A ``safe_cut`` that does not part a marker from the boilerplate around it."""
    cut = len(data)
    while cut := safe_cut(data[: data.rfind(b"\n", 0, max(cut - _BOILERPLATE_BYTES, 0)) + 1]):
        if not _markers(data[max(cut - _BOILERPLATE_BYTES, 0) : cut + _BOILERPLATE_BYTES]):
            break
    return cut
