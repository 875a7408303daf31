"""What is in a text but is not its words: Project Gutenberg's licence, and the HTML left in tweets and reviews."""

import re
from collections.abc import Callable
from html import unescape

import numpy as np

from tallygram.core.arrays import Ints
from tallygram.core.strings import Strings

# The header, and the licence at the end, are shorter than this.
_BOILERPLATE_BYTES = 1 << 15
_START = rb"\*{3} ?START OF (?:THE|THIS) PROJECT GUTENBERG[^*]{0,400}\*{3}|\*END\*? ?THE SMALL PRINT[^\n]*"
_END = rb"END OF (?:THE |THIS )?PROJECT GUTENBERG"
_MARKER = re.compile(rb"(?im)^[ *]*?(?:(?P<start>" + _START + rb")\s*|" + _END + rb"[^\n]*)")
_LICENCE_END = re.compile(rb"hear\s+about\s+new\s+eBooks\.\s*")
_NAMES = "amp|lt|gt|quot|apos|nbsp|[lr][sd]quo|[mn]dash|hellip|szlig|[a-zA-Z](?:acute|grave|uml|circ|tilde|cedil)"
_ENTITY = rf"&(?:amp;)*(?:{_NAMES}|#[0-9]{{2,6}}|#[xX][0-9a-fA-F]{{2,5}});"
_ATTRIBUTES = r"""(?: +[a-z:-]+=(?:"[^"<>\n]*"|'[^'<>\n]*'|[^ <>"'\n]+))* */?>"""
_BLOCK_TAG = rf"(?i)</?(?:p|div|li|ul|ol|h[1-6]|hr|blockquote|pre|table|tr|td|th){_ATTRIBUTES}"
_BREAK_TAG = rf"(?i)</?br{_ATTRIBUTES}"
_INLINE_TAG = rf"(?i)</?(?:a|b|i|u|em|strong|span|font|sub|sup|code|img){_ATTRIBUTES}"
_ANY_TAG = "|".join(tag.removeprefix("(?i)") for tag in (_BLOCK_TAG, _BREAK_TAG, _INLINE_TAG))
_ENTITY_BYTES, _TAG_BYTES = re.compile(_ENTITY.encode()), re.compile(rb"</?[A-Za-z][A-Za-z1-6]{0,9}[ />]")
_BLOCK_BYTES, _REACH = 1 << 16, 16


def starts_book(data: bytes) -> bool:
    """Every header names the project early, which spares most texts the search."""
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
    return _replaced(texts, list(bodies), Strings.from_bytes(list(bodies.values()))), list(bodies)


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
    # The pattern is slow, so it is tried only on lines with a telling word.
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


def without_markup(texts: Strings) -> tuple[Strings, bool]:
    """The texts less HTML's commoner tags and with its entities decoded, and whether they had tags."""
    if (span := _span_of_markup(texts)) is None:
        return texts, False
    rows = np.flatnonzero(texts.count_bytes(ord("&"), ord("&")) + texts.count_bytes(ord("<"), ord("<")))
    if len(rows) < len(texts):
        # Among many texts, few have any.
        cleaned, has_tag = without_markup(some := texts.take(rows))
        return texts if cleaned is some else _replaced(texts, rows, cleaned), has_tag
    # Only that span is rewritten, since a long text mostly has no more than a stray tag.
    start, stop = span
    first, last = np.searchsorted(texts.offsets, [start + 1, stop])
    bounds = np.concatenate([[start], texts.offsets[first:last], [stop]]) - start
    series = Strings(texts.data[start:stop], bounds).to_series()
    if has_tag := series.str.contains(f"(?i){_ANY_TAG}").any():
        for tag, gap in ((_BLOCK_TAG, "\n\n"), (_BREAK_TAG, "\n"), (_INLINE_TAG, "")):
            series = series.str.replace_all(tag, gap)
    if found := series.str.extract_all(_ENTITY).explode().drop_nulls().unique().to_list():
        # Of two that start at one place, the first listed is replaced.
        characters = {entity: _character(entity) for entity in sorted(found, key=len, reverse=True)}
        series = series.str.replace_many(characters, leftmost=True)
    elif not has_tag:
        return texts, False
    clean = Strings.from_series(series)
    later = texts.offsets[last:] + len(clean.data) - (stop - start)
    offsets = np.concatenate([texts.offsets[:first], start + clean.offsets[1:-1], later])
    return Strings(np.concatenate([texts.data[:start], clean.data, texts.data[stop:]]), offsets), has_tag


def _character(entity: str) -> str:
    """Text that was escaped twice has "&amp;lt;". No entity becomes a line break."""
    return re.sub(r"[\r\n]", " ", unescape(re.sub(r"(?<=&)(?:amp;)+(?=.)", "", entity)))


def _span_of_markup(texts: Strings) -> tuple[int, int] | None:
    """Some whole lines that hold whatever may be an entity or a tag."""
    data, hits = texts.data, []
    # In blocks that fit the cache, finding one byte costs next to nothing, and most blocks have none.
    for at in range(0, len(data), _BLOCK_BYTES):
        block = data[at : at + _BLOCK_BYTES + _REACH].tobytes()
        if _has(block, b"&", _ENTITY_BYTES) or _has(block, b"<", _TAG_BYTES):
            hits.append(at)
    if not hits:
        return None
    before, after = max(hits[0] - _BLOCK_BYTES, 0), hits[-1] + _BLOCK_BYTES
    start = data[before : hits[0]].tobytes().rfind(b"\n")
    stop = data[after : after + _BLOCK_BYTES].tobytes().find(b"\n")
    return 0 if start < 0 else before + start, len(data) if stop < 0 else after + stop


def _has(block: bytes, mark: bytes, pattern: re.Pattern[bytes]) -> bool:
    first = block.find(mark)
    return first >= 0 and bool(pattern.search(block, first, block.rfind(mark) + _REACH))


def _replaced(texts: Strings, rows: Ints | list[int], others: Strings) -> Strings:
    if not len(others):
        return texts
    if len(others) == len(texts):
        return others
    order = np.arange(len(texts))
    order[rows] = len(texts) + np.arange(len(others))
    return Strings.concat([texts, others]).take(order)
