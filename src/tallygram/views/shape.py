"""The size and shape of a corpus: what both the report and the app's overview open with."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl
from markupsafe import Markup

from tallygram import charts
from tallygram.analyses.columns import Row
from tallygram.charts.description import Chart
from tallygram.charts.wording import counted, number
from tallygram.counts.ngrams.counting import count_ngrams
from tallygram.counts.ranking import ranked_rows
from tallygram.stats.description import distributions
from tallygram.stats.hiding import function_words
from tallygram.tokens.rules.languages import stop_list_codes
from tallygram.tokens.stream import no_spans
from tallygram.tokens.tokens import Tokens
from tallygram.views.figures import panels
from tallygram.views.markup import part
from tallygram.views.tables import CellLink, no_link

_BARS = 10
_FEWEST_TYPES_FOR_CURVES = 10


class Section(NamedTuple):
    name: str
    title: str
    guide: str
    """How to read it."""
    body: Markup
    method: str = ""
    """How it was made, for the report's settings."""
    charts: Sequence[Chart] = ()
    """Those in its body, for the app to save."""


def _of_charts(name: str, title: str, guide: str, shown: Sequence[Chart], link: CellLink = no_link) -> Section:
    return Section(name, title, guide, panels(shown, link), charts=shown)


def unit_of(tokens: Tokens) -> str:
    return "word" if tokens.settings.unit == "word" else "character"


def tiles(totals: Row, unit: str, link: CellLink = no_link) -> Markup:
    """The main figures of a one-row `summary`."""
    names = {
        "documents": "document" if totals["documents"] == 1 else "documents",
        "sentences": "sentence" if totals["sentences"] == 1 else "sentences",
        "tokens": f"{unit}s",
        "types": f"different {unit}s",
        "hapaxes": "used only once",
    }
    return part("tiles", [(name, number(totals[column]), link(totals, column)) for column, name in names.items()])


def content_words(tokens: Tokens, language: str | None) -> Tokens | None:
    """The tokens without the language's function words, if we have a list of them and any word is left."""
    settings = tokens.settings
    if language not in stop_list_codes() or settings.stopwords or settings.unit != "word":
        return None
    is_listed = function_words(settings, tokens.vocabulary, str(language))
    return without_text(tokens).without(is_listed) if 0 < is_listed.sum() < len(is_listed) else None


def without_text(tokens: Tokens) -> Tokens:
    """The tokens without their original text and offsets, which removing tokens would otherwise copy."""
    return replace(tokens, stream=replace(tokens.stream, spans=no_spans()), original=None)


def commonest(tokens: Tokens, content: Tokens | None, link: CellLink = no_link) -> Section | None:
    unit = unit_of(tokens)
    lists = [(f"{unit.capitalize()}s", tokens, 1), ("Without function words", content, 1)]
    lists += [("Pairs (2-grams)", tokens, 2), ("Triples (3-grams)", tokens, 3)]
    shown = []
    for title, source, n in lists:
        if source is not None and len(found := count_ngrams(source, n, top=_BARS)):
            rows = ranked_rows(found.counts, _BARS)
            table = pl.DataFrame({"ngram": found.strings(rows), "count": found.counts[rows]})
            shown.append(charts.ranking(table, "ngram", "count", title, "Occurrences"))
    guide = f"The {unit}s, and the runs of two and three, that occur most often. No run crosses the end of a sentence."
    return _of_charts("commonest", f"Commonest {unit}s and phrases", guide, shown, link) if shown else None


def lengths(tokens: Tokens, totals: Row, by: str) -> Section | None:
    shown = []
    if len(tokens) and tokens.settings.unit == "word":
        note = f"The average word has {totals['mean_token_length']:.1f} characters."
        shown.append(replace(charts.word_lengths(distributions.word_lengths(tokens)), note=note))
    if tokens.original is not None and totals["lines"] > 1 and totals["mean_line_length"]:
        table = distributions.line_lengths(tokens, by=by)
        mean = table.select(pl.col("length").dot("lines") / pl.sum("lines")).item()
        note = f"The average line has {mean:,.0f} characters. Empty lines are left out."
        shown.append(replace(charts.line_lengths(table), note=note))
    guide = "Taller means commoner. Short words do most of the work; line lengths show how the text was written down."
    return _of_charts("lengths", "Word and line lengths", guide, shown) if shown else None


def vocabulary(tokens: Tokens, totals: Row) -> Section | None:
    if totals["types"] < _FEWEST_TYPES_FOR_CURVES:
        return None
    unit, ranks = unit_of(tokens), distributions.rank_frequency(tokens)
    half, most = counted(totals["coverage_50"], unit), number(totals["coverage_90"])
    slope = f"The fitted slope is {totals['zipf_exponent']:.2f}; ordinary prose is close to 1."
    shown = [
        replace(charts.zipf(ranks), note=slope),
        replace(charts.coverage(ranks), note=f"Half of the text takes {half}, and nine tenths takes {most}."),
    ]
    guide = (
        f"A few {unit}s are very common and most are rare. Zipf's plot is nearly straight for natural text, "
        "and coverage shows how much of the text you could read with only the commonest."
    )
    return _of_charts("vocabulary", "Vocabulary", guide, shown)
