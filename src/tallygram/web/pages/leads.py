"""What stands out: the questions that the overview asks of a corpus, each leading to the view that answers it."""

from collections.abc import Iterator
from typing import NamedTuple

from tallygram.charts.wording import label
from tallygram.metadata.fields import field
from tallygram.web.opening import fields
from tallygram.web.pages.visit import Visit, address

# In a larger corpus, answers that nobody asked for would hold up the views that the user does ask for.
_MOST_TOKENS_UNASKED = 20_000_000
_MOST_SIDES = 30
_FEWEST_TIMES = 5
_FEWEST_TOKENS_FOR_TOPICS = 20_000


class Lead(NamedTuple):
    question: str
    href: str
    is_answered: bool
    """Whether the overview fetches the view's chart, once the rest of the page is showing."""


def leads(visit: Visit) -> list[Lead]:
    kept = {name: visit.given.get(name) for name in ("layer", "tags")} | {"where": visit.filters}
    is_small = len(visit.selection.tokens) <= _MOST_TOKENS_UNASKED
    return [
        Lead(question, address(view, {**settings, **kept}), has_chart and is_small)
        for question, view, settings, has_chart in _questions(visit)
    ]


def _questions(visit: Visit) -> Iterator[tuple[str, str, dict[str, str], bool]]:
    selection = visit.selection
    counts, documents = fields.group_counts(selection), len(selection.rows)
    sides = visit.settings["by"] or fields.first_grouping(selection, "sides")
    if 1 < counts.get(sides, 0) <= min(_MOST_SIDES, documents // 2):
        yield f"What sets each “{label(sides, 40)}” apart?", "keyness", {"by": sides}, True
    elif documents > 1:
        yield "What sets each document apart?", "distinctive", {}, documents <= _MOST_SIDES
    time = fields.first_grouping(selection, "time")
    kind = field(selection.meta, time).dtype
    if counts.get(time, 0) >= _FEWEST_TIMES and (kind.is_temporal() or kind.is_numeric()):
        yield f"What rose and fell with “{label(time, 40)}”?", "trends", {"by": time}, True
    yield "Which words go together?", "collocations", {}, True
    if len(selection.tokens) >= _FEWEST_TOKENS_FOR_TOPICS:
        yield "What are its topics?", "topics", {}, False
    if documents > 1:
        yield "Which texts are alike?", "similarity", {}, False
        yield "Was anything copied?", "reuse", {}, False
    yield "How is a word used?", "concordance", {}, False
