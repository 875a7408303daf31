"""A data frame as an HTML table."""

from collections.abc import Callable, Container, Mapping
from typing import Any, NamedTuple

import polars as pl
from markupsafe import Markup

from tallygram.views.markup import label, number, part, percent

Row = dict[str, Any]
RowLink = Callable[[Row], str | None]

_SHARES = {"probability", "confidence", "share", "hapax_share", "top_word_share", "top_character_share"}
_CORPUS_TEXT = {"ngram", "word", "top_word", "top_character"}
_MEANINGS = {
    "ngram": "A word, or a run of words",
    "n": "How many words the n-gram has",
    "count": "How often it occurs",
    "probability": "Its share of all n-grams of that length",
    "tokens": "Words, counting every repeat",
    "types": "Different words",
    "tokens_per_type": "How often a word occurs, on average",
    "hapaxes": "Words that occur only once",
    "hapax_share": "The share of different words that occur only once",
    "entropy": "How varied the words are, in bits",
    "character_entropy": "How varied the characters are, in bits",
    "mean_line_length": "In characters",
    "mean_sentence_length": "In words",
    "mean_token_length": "In characters, counting every repeat",
    "mean_type_length": "In characters, counting each word once",
    "zipf_exponent": "How fast frequency falls with rank",
    "zipf_r2": "How well Zipf's line fits, from 0 to 1",
    "coverage_50": "The fewest words that make up half of the text",
    "coverage_90": "The fewest words that make up nine tenths of the text",
    "target": "How often it occurs in the chosen group",
    "reference": "How often it occurs in the other documents",
    "g2": "Log-likelihood: the evidence for a difference; negative if rarer in the group",
    "log_ratio": "The size of the difference: each step of 1 doubles it",
    "p": "The chance of so large a difference by luck alone",
    "similarity": "1 is the same; 0 is nothing in common",
}


class Heading(NamedTuple):
    name: str
    text: str
    meaning: str | None
    style: str
    href: str | None
    order: str | None
    """``ascending`` or ``descending``, if the rows are sorted by this column."""


class Cell(NamedTuple):
    text: str
    style: str
    href: str | None
    bar: float | None
    """A percentage of the column's largest value."""


def headings(
    frame: pl.DataFrame,
    fields: Container[str] = (),
    sort_link: Callable[[str], str] | None = None,
    order: Mapping[str, str] | None = None,
) -> list[Heading]:
    """Columns named in ``fields`` are users' metadata, and are shown as they are."""
    return [
        Heading(
            name,
            name if name in fields else name.replace("_", " "),
            None if name in fields else _MEANINGS.get(name),
            "number" if kind.is_numeric() and name not in fields else "words" if name in _CORPUS_TEXT else "name",
            sort_link(name) if sort_link else None,
            (order or {}).get(name),
        )
        for name, kind in frame.schema.items()
    ]


def _spelling(column: pl.Series) -> Callable[[float], str]:
    """A column's large numbers share their decimals, so that they line up."""
    if column.name in _SHARES:
        return percent
    largest = max(column.drop_nulls().abs(), default=0)
    if not column.dtype.is_float() or largest <= 1:
        return number
    return lambda value: f"{value:,.{1 if largest >= 1000 else 2}f}"


def table(
    frame: pl.DataFrame,
    *,
    links: Mapping[str, RowLink] | None = None,
    heads: list[Heading] | None = None,
    measured: str | None = None,
    as_record: bool = False,
) -> Markup:
    """Every row of ``frame``.

    The cells of the column ``measured`` get bars. A single wide row reads better ``as_record``.
    """
    heads, links = heads or headings(frame), links or {}
    longest = max(frame[measured].drop_nulls(), default=0) if measured else 0

    spellings = {head.name: _spelling(frame[head.name]) for head in heads if head.style == "number"}

    def cell(row: Row, name: str, style: str) -> Cell:
        value = row[name]
        text = number(None) if value is None else spellings.get(name, label)(value)
        href = links[name](row) if name in links and value is not None else None
        bar = 100 * max(value or 0, 0) / longest if name == measured and longest > 0 else None
        return Cell(text, style, href, bar)

    rows = [[cell(row, head.name, head.style) for head in heads] for row in frame.iter_rows(named=True)]
    return part("record", heads, *rows) if as_record else part("table", heads, rows, measured)
