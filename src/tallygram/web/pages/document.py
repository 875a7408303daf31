"""One document as it was written, a stretch at a time, with a match marked."""

from collections.abc import Mapping
from typing import Any

from tallygram.core.errors import OptionError
from tallygram.web.controls import whole_number
from tallygram.web.opening.corpus import OpenCorpus
from tallygram.web.pages.visit import address

SHOWN_CHARACTERS = 20_000
# A stretch ends at a line break if there is one this close.
_SLACK = 500


def _line_start(text: str, at: int) -> int:
    """A place at or shortly before ``at``, at the start of a line if possible."""
    if not 0 < at < len(text):
        return min(max(at, 0), len(text))
    return text.rfind("\n", max(at - _SLACK, 0), at) + 1 or at


def document_context(corpus: OpenCorpus, given: Mapping[str, str]) -> dict[str, Any]:
    """What ``document.html`` shows. Documents go by number, as a table can repeat their names."""
    if given.get("text", corpus.mark) != corpus.mark:
        raise OptionError("That link was made for other text than is open now; search again, or open that text again.")
    tokens, number = corpus.tokens, whole_number(given, "number", least=1) - 1
    if not 0 <= number < tokens.document_count:
        raise OptionError(f"There is no document {number + 1}; choose from 1 to {tokens.document_count:,}.")
    text, fields = tokens.text.texts[number], corpus.meta.row(number, named=True)
    start, end = whole_number(given, "start"), whole_number(given, "end")
    around = start - SHOWN_CHARACTERS // 2 if len(text) > SHOWN_CHARACTERS else 0
    first = _line_start(text, whole_number(given, "from") if given.get("from") else around)
    last = _line_start(text, first + SHOWN_CHARACTERS)
    start, end = (min(max(place, first), last) for place in (start, max(start, end)))
    here = address("document", {**given, "number": number + 1, "from": None})
    return {
        "title": fields.pop("document"),
        "facts": [(name, value) for name, value in fields.items() if value not in (None, "")],
        "before": text[first:start],
        "match": text[start:end],
        "after": text[end:last],
        "first": first,
        "last": last,
        "length": len(text),
        "earlier": f"{here}&from={max(first - SHOWN_CHARACTERS + 2 * _SLACK, 0)}" if first else None,
        "later": f"{here}&from={last}" if last < len(text) else None,
    }
