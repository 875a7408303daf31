"""The size and shape of a corpus: what both the report and the app's overview open with."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from markupsafe import Markup

from tallygram.counts.ngrams.counting import count_ngrams
from tallygram.counts.ranking import ranked_rows
from tallygram.stats.description import distributions
from tallygram.tokens.languages import stop_list_codes
from tallygram.tokens.stream import no_spans
from tallygram.tokens.tokens import Tokens
from tallygram.tokens.word_lists import stop_list_of
from tallygram.views import charts
from tallygram.views.charts import Point, Series, WordLink
from tallygram.views.markup import counted, number, part, percent
from tallygram.views.tables import Row

_BARS = 10
_CURVE_POINTS = 160
_LONGEST_WORD = 20
_LINE_BINS = 30
_LINE_GROUPS = 4
_FEWEST_TYPES_FOR_CURVES = 10


class Panel(NamedTuple):
    title: object
    body: Markup
    note: str = ""


class Section(NamedTuple):
    name: str
    title: str
    guide: str
    """How to read it."""
    body: Markup


def panels(items: list[Panel], *, narrow: bool = False) -> Markup:
    return part("panels", items, narrow)


def unit_of(tokens: Tokens) -> str:
    return "word" if tokens.settings.unit == "word" else "character"


def tiles(totals: Row, unit: str, links: Mapping[str, str] | None = None) -> Markup:
    """The main figures of a one-row `summary`."""
    names = {
        "documents": "document" if totals["documents"] == 1 else "documents",
        "sentences": "sentence" if totals["sentences"] == 1 else "sentences",
        "tokens": f"{unit}s",
        "types": f"different {unit}s",
        "hapaxes": "used only once",
    }
    return part("tiles", [(name, number(totals[column]), (links or {}).get(column)) for column, name in names.items()])


def content_words(tokens: Tokens, language: str | None) -> Tokens | None:
    """The tokens without the language's function words, if we have a list of them and any word is left."""
    if language not in stop_list_codes() or tokens.settings.stopwords or tokens.settings.unit != "word":
        return None
    is_listed = stop_list_of(tokens.settings.changed(stopwords=language)).holds(tokens.vocabulary.strings)
    return without_text(tokens).without(is_listed) if 0 < is_listed.sum() < len(is_listed) else None


def without_text(tokens: Tokens) -> Tokens:
    """Spares the copying of text and spans when tokens are removed."""
    return replace(tokens, stream=replace(tokens.stream, spans=no_spans()), original=None)


def commonest(tokens: Tokens, content: Tokens | None, link: WordLink | None = None) -> Section | None:
    unit = unit_of(tokens)
    lists = [(f"{unit.capitalize()}s", tokens, 1), ("Without function words", content, 1)]
    lists += [("Pairs (2-grams)", tokens, 2), ("Triples (3-grams)", tokens, 3)]
    shown = []
    for title, source, n in lists:
        if source is not None and len(found := count_ngrams(source, n, top=_BARS)):
            rows = ranked_rows(found.counts, _BARS)
            ranking = zip(found.strings(rows), found.counts[rows].tolist(), strict=True)
            shown.append(Panel(title, charts.bars(ranking, link, colour=int(source is content))))
    guide = f"The {unit}s, and the runs of two and three, that occur most often. No run crosses the end of a sentence."
    return Section("commonest", f"Commonest {unit}s and phrases", guide, panels(shown)) if shown else None


def lengths(tokens: Tokens, totals: Row, by: str) -> Section | None:
    shown = []
    if len(tokens) and tokens.settings.unit == "word":
        shown.append(_word_lengths(distributions.word_lengths(tokens), totals))
    if tokens.original is not None and totals["lines"] > 1 and totals["mean_line_length"]:
        whole = tokens.meta[by].n_unique() > _LINE_GROUPS
        shown.append(_line_lengths(distributions.line_lengths(tokens, by=by), whole=whole))
    guide = "Taller means commoner. Short words do most of the work; line lengths show how the text was written down."
    return Section("lengths", "Word and line lengths", guide, panels(shown)) if shown else None


def _word_lengths(table: pl.DataFrame, totals: Row) -> Panel:
    shares = table.group_by(pl.col("length").clip(upper_bound=_LONGEST_WORD)).sum().sort("length")
    shares = shares.with_columns(pl.col("tokens", "types") / pl.col("tokens", "types").sum())

    def series(name: str, column: str) -> Series:
        points = [
            Point(length, share, f"{length}{'+' * (length == _LONGEST_WORD)} characters: {percent(share)}")
            for length, share in shares.select("length", column).rows()
        ]
        return Series(name, points, "columns")

    x = charts.linear("Characters in a word", 0.4, shares["length"][-1] + 0.6, whole=True)
    y = charts.shares("Share", max(*shares["tokens"], *shares["types"]))
    drawn = [series("All words", "tokens"), series("Different words", "types")]
    note = f"The average word has {totals['mean_token_length']:.1f} characters."
    return Panel("Word lengths", charts.plot("Word lengths", x, y, drawn), note)


def _line_lengths(table: pl.DataFrame, *, whole: bool) -> Panel:
    """The longest line in a hundred is off the chart, so that one outlier does not squeeze the rest."""
    longest = int(np.quantile(table["length"], 0.99, weights=table["lines"], method="inverted_cdf"))
    step = longest // _LINE_BINS + 1
    edges = np.arange(0, longest + step + 1, step)
    groups = [table] if whole else table.partition_by("group")
    drawn = []
    for group in groups:
        shares = np.histogram(group["length"], edges - 0.5, weights=group["lines"])[0] / group["lines"].sum()
        points = [
            Point(start + step / 2, share, f"{start} to {start + step - 1} characters: {percent(share)}")
            for start, share in zip(edges.tolist(), shares.tolist(), strict=False)
        ]
        drawn.append(Series(str(group["group"][0]), points) if len(groups) > 1 else Series("", points, "columns"))
    x = charts.linear("Characters in a line", 0, int(edges[-1]), whole=True)
    y = charts.shares("Share of lines", max(point.y for series in drawn for point in series.points))
    mean = (table["length"] * table["lines"]).sum() / table["lines"].sum()  # type: ignore[operator]
    note = f"The average line has {mean:,.0f} characters. Empty lines are left out."
    return Panel("Line lengths", charts.plot("Line lengths", x, y, drawn, step=step), note)


def vocabulary(tokens: Tokens, totals: Row) -> Section | None:
    if totals["types"] < _FEWEST_TYPES_FOR_CURVES:
        return None
    unit, ranks = unit_of(tokens), distributions.rank_frequency(tokens)
    shown = ranks[np.unique(np.geomspace(1, ranks.height, _CURVE_POINTS).round().astype(int)) - 1]

    def curve(rows: pl.DataFrame, column: str) -> list[Point]:
        return [Point(*pair) for pair in rows.select("rank", column).rows()]

    fitted = curve(shown.filter(pl.col("zipf") >= 1), "zipf")
    zipf = charts.plot(
        "Frequency against rank",
        charts.logarithmic("Rank, from the commonest", ranks.height),
        charts.logarithmic("Occurrences", max(ranks["count"][0], ranks["zipf"][0])),
        [Series("Counted", curve(shown, "count")), Series("Zipf's law", fitted, "dashed")],
    )
    coverage = charts.plot(
        "Vocabulary coverage",
        charts.logarithmic(f"Commonest {unit}s", ranks.height),
        charts.shares("Share of the text", 1),
        [Series("", curve(shown, "coverage"), "area")],
    )
    half, most = counted(totals["coverage_50"], unit), number(totals["coverage_90"])
    shown_panels = [
        Panel("Zipf's plot", zipf, f"The fitted slope is {totals['zipf_exponent']:.2f}; ordinary prose is close to 1."),
        Panel("Vocabulary coverage", coverage, f"Half of the text takes {half}, and nine tenths takes {most}."),
    ]
    guide = (
        f"A few {unit}s are very common and most are rare. Zipf's plot is nearly straight for natural text, "
        "and coverage shows how much of the text you could read with only the commonest."
    )
    return Section("vocabulary", "Vocabulary", guide, panels(shown_panels))
