"""One document as it was written, a stretch at a time, with a match marked; or two, side by side."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from tallygram.core.errors import OptionError
from tallygram.views.markup import direction
from tallygram.views.passages import marked
from tallygram.web.controls import whole_number
from tallygram.web.opening.corpus import OpenCorpus
from tallygram.web.pages.visit import address

SHOWN_CHARACTERS = 20_000
# A stretch ends at a line break if there is one this close.
_SLACK = 500
# Finding the differences takes time that grows with the square of this.
_COMPARED_CHARACTERS = 6000


def _line_start(text: str, at: int) -> int:
    """A place at or shortly before ``at``, at the start of a line if possible."""
    if not 0 < at < len(text):
        return min(max(at, 0), len(text))
    return text.rfind("\n", max(at - _SLACK, 0), at) + 1 or at


def _blocks(text: str, start: int, end: int) -> Iterator[tuple[str, str, str, str]]:
    """Each run of lines that are written in one direction: that, and its text before, in and after the match."""
    for flow, lines in groupby(re.findall(r"\s*[^\n]+\n*|\n+", text), direction):
        block = "".join(lines)
        low, high = max(start, 0), max(end, 0)
        yield flow, block[:low], block[low:high], block[high:]
        start, end = start - len(block), end - len(block)


def _row(corpus: OpenCorpus, given: Mapping[str, str], name: str) -> int:
    """Documents go by number, as a table can repeat their names."""
    corpus.check_mark(given)
    if (number := whole_number(given, name, least=1)) > corpus.meta.height:
        raise OptionError(f"There is no document {number}; choose from 1 to {corpus.meta.height:,}.")
    return number - 1


def pair_context(corpus: OpenCorpus, given: Mapping[str, str]) -> dict[str, Any]:
    """What ``document.html`` shows of two documents, or of a passage in each."""
    rows = [_row(corpus, given, name) for name in ("number", "other")]
    texts = []
    for row, side in zip(rows, ("", "other_"), strict=True):
        start, end = whole_number(given, f"{side}start"), whole_number(given, f"{side}end")
        texts.append(corpus.tokens.text.texts[row][start : end or None])
    sides, onward = [], {}
    for row, side, pieces in zip(rows, ("", "other_"), marked(texts[0], texts[1], _COMPARED_CHARACTERS), strict=True):
        own = {name: given.get(side + name) for name in ("start", "end")}
        href = address("document", {"number": row + 1, **own, "text": corpus.mark, "back": given.get("back")})
        sides.append((corpus.meta["document"][row], href, pieces))
        onward[f"{side}start"] = whole_number(given, f"{side}start") + sum(len(text) for text, _ in pieces)
    rest = address("document", {**given, **onward}) if max(map(len, texts)) > _COMPARED_CHARACTERS else None
    return {"title": "Side by side", "sides": sides, "rest": rest}


def document_context(corpus: OpenCorpus, given: Mapping[str, str]) -> dict[str, Any]:
    """What ``document.html`` shows of one."""
    number = _row(corpus, given, "number")
    text, fields = corpus.tokens.text.texts[number], corpus.meta.row(number, named=True)
    start, end = whole_number(given, "start"), whole_number(given, "end")
    around = start - SHOWN_CHARACTERS // 2 if len(text) > SHOWN_CHARACTERS else 0
    first = _line_start(text, whole_number(given, "from") if given.get("from") else around)
    last = _line_start(text, first + SHOWN_CHARACTERS)
    start, end = (min(max(place, first), last) for place in (start, max(start, end)))
    here = address("document", {**given, "number": number + 1, "from": None})
    return {
        "title": fields.pop("document"),
        "facts": [(name, value) for name, value in fields.items() if value not in (None, "")],
        "blocks": list(_blocks(text[first:last], start - first, end - first)),
        "first": first,
        "last": last,
        "length": len(text),
        "earlier": f"{here}&from={max(first - SHOWN_CHARACTERS + 2 * _SLACK, 0)}" if first else None,
        "later": f"{here}&from={last}" if last < len(text) else None,
    }
