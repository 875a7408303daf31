"""The views about words: the concordance, collocations, keyness and trends."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import polars as pl
from markupsafe import Markup

from tallygram.analyses.declaration import analyses
from tallygram.analyses.keyness import keyness
from tallygram.analyses.trends import trends
from tallygram.core.errors import LimitError, check_choice
from tallygram.export.tables import Tables
from tallygram.query import concordance
from tallygram.views import charts
from tallygram.views.charts import Point, Series
from tallygram.views.markup import counted, environment, label, number, part
from tallygram.views.shape import Panel, panels
from tallygram.views.tables import Row, RowLink
from tallygram.web import limits
from tallygram.web.activity import listening
from tallygram.web.document import document_address
from tallygram.web.screens.controls import Control, choice, min_count
from tallygram.web.screens.screen import PAGE_ROWS, Found, Screen, whole

_MEASURES = {
    "log-likelihood": "Log-likelihood",
    "pmi": "PMI",
    "npmi": "Normalised PMI",
    "t-score": "t-score",
    "logdice": "logDice",
    "chi-squared": "Chi-squared",
    "lambda": "Lambda",
}
_SYNTAXES = {"wildcard": "Words, * and ?", "regex": "Regular expression", "exact": "Exact tokens"}
_KEY_BARS = 12
# Differences that luck would give more often than this get no bar.
_CHANCE = 0.05
_STRIP_PARTS = 120
_MOST_PLOTTED_GROUPS = 1000
_MOST_COLUMN_GROUPS = 8
# One between digits is part of a number.
_COMMA = re.compile(r"(?<!\d),|,(?!\d)|[，、،]")
NEEDS_GROUPS = "This compares documents, and only one is open. Open several, or make each line or paragraph a document."


class Concordance(Screen):
    name, title, command_name = "concordance", "Concordance", "kwic"
    guide = "Each place where a word or phrase occurs. Click a line to read its document, or a heading to sort."
    prompt = "Search for a word or a phrase. A * stands for any letters, as in walk*."
    hides_stop_words, needs_text = False, True
    own_sorts: ClassVar = {(name, False): name for name in concordance.SORTS}

    def own_controls(self) -> list[Control]:
        return [
            Control("query", "Search for", "text", hint="a word or phrase"),
            choice("syntax", "As", _SYNTAXES),
            Control("window", "Context", "number", 8, most=limits.CONTEXT_TOKENS),
            Control("within_sentence", "Same sentence only", "switch", False),
        ]

    def is_ready(self) -> bool:
        return self.settings["query"] is not None

    def arguments(self) -> list[str]:
        return [self.settings["query"]]

    def options(self) -> dict[str, Any]:
        syntax = self.settings["syntax"]
        return super().options() | {"query": None, "syntax": None if syntax == "wildcard" else syntax}

    def _matches(self) -> tuple[concordance.Concordance, list[str]]:
        def search() -> tuple[concordance.Concordance, list[str]]:
            if self.is_resorted:
                check_choice("sort order", f"{self.sort}{', descending' * self.descending}", concordance.SORTS)
            with listening() as notices:
                return concordance.Concordance(self.tokens, **self.settings, sort=self.sort or "position"), notices

        # It keeps its tokens alive, so those of a filtered corpus count too.
        own_tokens = 20 * len(self.tokens) * (self.tokens is not self.corpus.tokens)
        key = self.key((self.sort, self.descending))
        return self.corpus.results.get(key, search, lambda found: 4096 + found[0].starts.nbytes + own_tokens)

    def shown(self) -> Found:
        matches, notices = self._matches()
        return Found(matches.page(min((self.page - 1) * PAGE_ROWS, len(matches)), PAGE_ROWS), len(matches), notices)

    def exported(self) -> Tables:
        return self._matches()[0].parts()

    def figure(self) -> Markup | None:
        starts = self._matches()[0].starts
        if not len(starts):
            return None
        counts = np.bincount(starts * _STRIP_PARTS // len(self.tokens), minlength=_STRIP_PARTS)
        documents = np.count_nonzero(np.diff(np.searchsorted(starts, self.tokens.documents)))
        note = (
            f"In {documents:,} of {counted(self.tokens.document_count, 'document')}. The strip runs through the text."
        )
        return charts.strip(counts.tolist(), note)

    def table(self, rows: pl.DataFrame) -> Markup:
        numbers = self.corpus.rows(self.where)[rows["row"].to_numpy()].tolist()
        lines = [
            (row, document_address(number, row["start"], row["end"]))
            for row, number in zip(rows.iter_rows(named=True), numbers, strict=True)
        ]
        return Markup(environment("tallygram.web").get_template("lines.html").render(screen=self, lines=lines))


class Collocations(Screen):
    name, title, command_name = "collocations", "Collocations", "collocations"
    guide = "Words that keep company more often than chance would have it. Name a word to rank those found near it."
    measured_column, ranked_by, hides_stop_words_at_first = "score", "score", True

    def own_controls(self) -> list[Control]:
        size = (
            Control("window", "Within", "number", 5, most=limits.CONTEXT_TOKENS)
            if self.given.get("node", "").strip()
            else Control("n", "Length", "number", 2, least=2, most=limits.NGRAM_ORDER)
        )
        node = Control("node", "Near the word", "text", hint="any")
        return [node, size, choice("measure", "Measure", _MEASURES), min_count(2)]

    def find(self, top: int | None) -> Found:
        table = analyses()["collocations"].run(self.tokens, **self.analysis_settings, top=top)
        return Found(table.collect(), table.total)

    def links(self) -> Mapping[str, RowLink]:
        counts = "frequency" if self.settings["node"] else "count"
        return dict.fromkeys(("ngram", counts), lambda row: self.concordance(row["ngram"]))


class Keyness(Screen):
    name, title, command_name = "keyness", "Keyness", "keyness"
    guide = "The words that one group of documents uses more, or less, than the others do."
    prompt, ranked_by = NEEDS_GROUPS, "g2"

    def own_controls(self) -> list[Control]:
        if not (fields := self.corpus.group_fields):
            return []
        by = choice(
            "by", "Group by", fields, min(fields, key=self.corpus.value_counts.__getitem__), resets="target against"
        )
        name = self.given["by"] if self.given.get("by") in fields else by.default
        if name in self.corpus.listed_fields and (values := self.corpus.values_of(name, self.valid_filters)):
            sides = [
                choice("target", "Describe", values),
                choice("against", "Against", {"": "all the others"} | {value: value for value in values}),
            ]
        else:
            first = self.corpus.meta[name].drop_nulls().cast(pl.String)[0]
            sides = [
                Control("target", "Describe", "text", first),
                Control("against", "Against", "text", hint="all the others"),
            ]
        return [by, *sides, Control("n", "Length", "number", 1, most=limits.NGRAM_ORDER), min_count(2)]

    def is_ready(self) -> bool:
        return bool(self.corpus.group_fields)

    def find(self, top: int | None) -> Found:
        return whole(keyness(self.tokens, **self.analysis_settings))

    def _in_target(self, phrase: str) -> str:
        return self.concordance(phrase, f"{self.settings['by']}={self.settings['target']}")

    def links(self) -> Mapping[str, RowLink]:
        links: dict[str, RowLink] = {
            "ngram": lambda row: self.concordance(row["ngram"]),
            "target": lambda row: self._in_target(row["ngram"]) if row["target"] else None,
        }
        if against := self.settings["against"]:
            links["reference"] = lambda row: self.concordance(row["ngram"], f"{self.settings['by']}={against}")
        return links

    def figure(self) -> Markup:
        scores, target = (
            self.found().table.filter(pl.col("p_uncorrected") < _CHANCE).select("ngram", "g2"),
            label(self.settings["target"], 50),
        )
        more = scores.head(_KEY_BARS).filter(pl.col("g2") > 0).rows()
        less = scores.tail(_KEY_BARS).reverse().filter(pl.col("g2") < 0).rows()
        longest = max((abs(score) for _, score in more + less), default=None)
        sides = [
            (f"More in {target}", charts.bars(more, self._in_target, longest=longest)),
            (f"Less in {target}", charts.bars(less, self.concordance, longest=longest, colour=1)),
        ]
        return panels([Panel(*side) for side, rows in zip(sides, (more, less), strict=True) if rows])


class Trends(Screen):
    name, title, command_name = "trends", "Trends", "trends"
    guide = "How often chosen words occur from one year, source or other group to the next, per million words."
    prompt = "Name a few words or phrases, with commas between them."
    hides_stop_words = False
    measured_column = "per_million"

    def own_controls(self) -> list[Control]:
        fields, schema = self.corpus.group_fields or ["document"], self.corpus.meta.schema

        def fitness(name: str) -> tuple[bool, ...]:
            is_time = name.casefold() in {"year", "date", "month", "decade"} or schema[name].is_temporal()
            return self.corpus.value_counts[name] <= _MOST_PLOTTED_GROUPS, is_time, schema[name].is_numeric()

        words = Control("words", "Words", "text", hint="such as war, peace, free*")
        return [words, choice("by", "By", fields, max(fields, key=fitness))]

    @property
    def queries(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, _COMMA.split(self.settings["words"] or "")))))

    def is_ready(self) -> bool:
        return bool(self.queries)

    def options(self) -> dict[str, Any]:
        return {"word": self.queries, "by": self.settings["by"]}

    def find(self, top: int | None) -> Found:
        if len(self.queries) > limits.TREND_WORDS:
            raise LimitError(f"That is {len(self.queries):,} words; follow at most {limits.TREND_WORDS} at once.")
        return whole(trends(self.tokens, self.queries, by=self.settings["by"]))

    def fields(self) -> list[str]:
        return self.found().table.columns[:1]

    def _matches(self, row: Row) -> str | None:
        own = self.filter_for(self.settings["by"], row[self.fields()[0]])
        return self.address_of("concordance", *own, query=row["ngram"]) if own and row["count"] else None

    def links(self) -> Mapping[str, RowLink]:
        return {"ngram": lambda row: self.address_of("concordance", query=row["ngram"]), "count": self._matches}

    def figure(self) -> Markup | None:
        field = self.fields()[0]
        parts = self.found().table.drop_nulls(field).partition_by("ngram")[: charts.MOST_SERIES]
        if not parts or parts[0].height > _MOST_PLOTTED_GROUPS:
            return part("notices", [f"There is no plot of more than {_MOST_PLOTTED_GROUPS:,} groups."] * bool(parts))
        values, style = parts[0][field], "line"
        if values.dtype.is_numeric() and len(values) > 1 and values.is_finite().all():
            places = values.to_list()
            x = charts.linear(field, places[0], places[-1], "{:.10g}", whole=values.dtype.is_integer())
        else:
            places, x = list(range(len(values))), charts.named(field, values.cast(pl.String).to_list())
            style = "columns" if len(values) <= _MOST_COLUMN_GROUPS else "line"

        def points(rows: pl.DataFrame) -> list[Point]:
            return [
                Point(place, rate, f"{row[field]}: {row['ngram']}, {number(rate)} per million", self._matches(row))
                for place, row in zip(places, rows.iter_rows(named=True), strict=True)
                if (rate := row["per_million"]) is not None
            ]

        series = [Series(rows["ngram"][0], points(rows), style) for rows in parts]
        highest = max((point.y for one in series for point in one.points), default=0)
        plot = charts.plot(
            "Frequency by group", x, charts.linear("Per million", 0, highest, padded=True), series, tall=True
        )
        note = f"The plot shows the first {len(parts)} words." * (len(self.queries) > len(parts))
        return panels([Panel(None, plot, note)])
