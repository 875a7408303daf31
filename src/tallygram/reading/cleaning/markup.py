"""The HTML that is left in tweets, reviews and other plain text."""

import re
from functools import lru_cache
from html import unescape

import numpy as np

from tallygram.core.strings import Strings

_NAMES = "amp|lt|gt|quot|apos|nbsp|[lr][sd]quo|[mn]dash|hellip|szlig|[a-zA-Z](?:acute|grave|uml|circ|tilde|cedil)"
_ENTITY = rf"&(?:amp;)*(?:{_NAMES}|#[0-9]{{2,6}}|#[xX][0-9a-fA-F]{{2,5}});"
# Tags such as <s>, <time> and <source> are left, since plain text uses them for other things.
_BLOCKS = (
    "p|div|li|[dou]l|d[dt]|h[1-6]|hr|blockquote|pre|center|table|caption|col(?:group)?|t(?:[rdh]|head|body|foot)"
    "|figure|figcaption|picture|iframe|noscript|article|section|aside|nav|header|footer|html|body"
)
_INLINE = "a|b|i|u|em|strong|span|font|sub|sup|code|img|abbr|cite|mark|small|big|strike|del|ins|tt|kbd|wbr"
_VALUE = r"""(?:"[^"<>\n]*"|'[^'<>\n]*'|[^ <>"'\n]+)"""
_ATTRIBUTES = rf"(?: +(?:[a-z][\w:-]*={_VALUE}|allowfullscreen|async|defer|itemscope|nowrap))* */?>"
_CODE = rf"<(?:script|style){_ATTRIBUTES}[^<\n]*</(?:script|style)>"
_TAG = rf"</?(?:(?P<block>{_BLOCKS})|(?P<line>br)|{_INLINE}){_ATTRIBUTES}"
_MARKUP = re.compile(rf"{_ENTITY}|(?i:{_TAG}|{_CODE})".encode())
# A vertical tab ends a sentence as a line break does, but adds no line.
_GAPS = {"block": b"\v\v", "line": b"\v", None: b""}
_BLOCK_BYTES = 1 << 16


def without_markup(texts: Strings) -> tuple[Strings, bool]:
    """The texts less HTML's commoner tags and with its entities decoded, and whether they had tags."""
    if not (marks := _marks(data := texts.data.data)):
        return texts, False
    pieces: list[bytes | memoryview] = []
    starts, shrunk, done, has_tag = [], [0], 0, False
    for at, end in zip(marks, texts.offsets[np.searchsorted(texts.offsets, marks, "right")].tolist(), strict=True):
        if at >= done and (found := _MARKUP.match(data, at, end)):
            is_tag = data[at] == ord("<")
            new = _GAPS[found.lastgroup] if is_tag else _character(found[0])
            pieces += data[done:at], new
            done, has_tag = found.end(), has_tag or is_tag
            starts.append(at)
            shrunk.append(shrunk[-1] + done - at - len(new))
    if not starts:
        return texts, False
    offsets = texts.offsets - np.repeat(
        shrunk, np.diff([0, *np.searchsorted(texts.offsets, starts, "right"), len(texts) + 1])
    )
    return Strings(np.frombuffer(b"".join([*pieces, data[done:]]), np.uint8), offsets), has_tag


def _marks(data: memoryview) -> list[int]:
    """Where each & and < is. In blocks that fit the cache, finding one byte costs next to nothing."""
    marks = []
    for start in range(0, len(data), _BLOCK_BYTES):
        block = data[start : start + _BLOCK_BYTES].tobytes()
        for mark in b"&<":
            at = -1
            while (at := block.find(mark, at + 1)) >= 0:
                marks.append(start + at)
    return sorted(marks)


@lru_cache(maxsize=1024)
def _character(entity: bytes) -> bytes:
    """Text that was escaped twice has "&amp;lt;". No entity becomes a line break."""
    return re.sub(r"[\r\n]", "\v", unescape(re.sub(r"(?<=&)(?:amp;)+(?=.)", "", entity.decode()))).encode()
