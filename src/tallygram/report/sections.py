"""The sections of the report. Each shows a bounded number of rows, so the page stays small whatever the corpus."""

from functools import cached_property
from typing import cast

import numpy as np
import polars as pl
from markupsafe import Markup

from tallygram.analyses.collocations import Measure, collocations
from tallygram.analyses.compare import compare
from tallygram.analyses.ngrams import ngrams
from tallygram.analyses.stats import summary
from tallygram.analyses.tfidf import tfidf
from tallygram.core.arrays import Ints
from tallygram.core.errors import InputError
from tallygram.core.progress import Reporter, reporting
from tallygram.langid.names import language_name
from tallygram.lm.prediction.predictor import Predictor
from tallygram.reading.metadata.fields import field, group_names, groups
from tallygram.semantics.space import WordSpace
from tallygram.tokens.tokens import Tokens
from tallygram.views import charts, languages, shape, tables
from tallygram.views.groups import MOST_IN_HEAT_MAP, SIMILARITY_SCHEME, similarity_map, usual_field
from tallygram.views.markup import counted, label, part
from tallygram.views.prediction import next_word_model
from tallygram.views.shape import Panel, Section, panels
from tallygram.views.word_map import MAP_GUIDE, MAP_POWER, MAP_SPACE, MAP_WORDS, word_map

_MOST_LISTED, _LONGEST_LISTED = 500, 100
_LONGEST_IN_HEAT_MAP = 24
_MOST_PANELS = 12
_MOST_BESIDE_PAIRS = 8
_DISTINCTIVE_WORDS = 8
_BARS = 15
_PAIRS = 12
_FEWEST_MAPPED_WORDS = 12
_FEWEST_TOKENS_TO_PREDICT = 200
_PROMPTS = 6
_SUMMARY_COLUMNS = {
    "documents": "documents",
    "lines": "lines",
    "sentences": "sentences",
    "tokens": "{unit}s",
    "types": "different {unit}s",
    "hapaxes": "used once",
    "mean_sentence_length": "sentence length",
    "entropy": "variety in bits",
}


class _Silence(Reporter):
    """Where an analysis finds nothing, its section is left out; its advice on options would not apply."""

    def notice(self, message: str) -> None:
        pass


class Sections:
    def __init__(self, tokens: Tokens, by: str | None) -> None:
        self.tokens, self.unit = tokens, shape.unit_of(tokens)
        self.by = usual_field(tokens.meta) if by is None else field(tokens.meta, by).name
        self._is_usual = by is None
        self.totals = summary(tokens).row(0, named=True)
        self.settings: list[tuple[str, str]] = []
        """How each section was made, filled in as it is."""
        self.makers = [
            self.languages,
            self.sizes,
            lambda: shape.lengths(tokens, self.totals, self.by),
            lambda: shape.vocabulary(tokens, self.totals),
            lambda: shape.commonest(tokens, self.content),
            self.collocations,
            self.distinctive,
            self.similarity,
            self.word_map,
            self.predictions,
        ]
        self.values, self.group_of = groups(tokens.meta, self.by)
        self._sizes = np.bincount(self.group_of, np.diff(tokens.documents), len(self.values))
        self.shown = self._longest(_MOST_LISTED, _LONGEST_LISTED)
        """The groups that are listed and compared."""

    def _longest(self, most: int, count: int) -> Ints:
        """All the groups, in their order; or, if there are more than ``most``, the ``count`` longest."""
        return np.sort(np.argsort(-self._sizes, kind="stable")[: count if len(self._sizes) > most else None])

    @cached_property
    def language_shares(self) -> dict[str, float]:
        return languages.shares(self.tokens)

    @property
    def language(self) -> str | None:
        return self.tokens.settings.primary_language or languages.main_language(self.language_shares)

    @cached_property
    def content(self) -> Tokens | None:
        content = shape.content_words(self.tokens, self.language)
        if content is not None:
            name = language_name(str(self.language))
            self.settings.append(("Function words", f"The built-in {name} list; left out of collocations and the map."))
        return content

    @cached_property
    def shown_tokens(self) -> Tokens:
        if len(self.shown) == len(self.values):
            return self.tokens
        return shape.without_text(self.tokens).select(np.isin(self.group_of, self.shown))

    @property
    def group_noun(self) -> str:
        return self.by if self.by in {"source", "document"} else "group"

    @property
    def which_shown(self) -> str:
        is_cut = len(self.shown) < len(self.values)
        return f" These are the {len(self.shown)} longest of {counted(len(self.values), self.group_noun)}." * is_cut

    def languages(self) -> Section | None:
        if not (shares := self.language_shares):
            return None
        method = f"Judged on up to {languages.MOST_PASSAGES:,} passages, spread evenly through the text."
        self.settings.append(("Languages", method))
        guide = "The share of the text that is in each language."
        return Section("languages", "Languages", guide, panels([Panel(None, languages.share_bars(shares))]))

    def sizes(self) -> Section:
        # Of very many documents from one source, a few would say less than their total.
        is_lone_source = self._is_usual and self.by == "document" and bool(self.which_shown)
        by, tokens = ("source", self.tokens) if is_lone_source else (self.by, self.shown_tokens)
        table = summary(tokens, by=by)
        columns = {name: heading.format(unit=self.unit) for name, heading in _SUMMARY_COLUMNS.items()}
        if (table["documents"] == 1).all():
            del columns["documents"]
        names = pl.Series("name", group_names(table.to_series()))
        table = table.select(names, *columns)
        heads = [head._replace(text=columns.get(head.name, by)) for head in tables.headings(table)]
        self.settings.append(("Groups", f"By {label(self.by)}."))
        guide = "How long each is, and how varied: one more bit of variety is like having twice as many words in use."
        body = tables.table(table, heads=heads)
        return Section("sizes", f"Summary by {label(by, 40)}", guide + self.which_shown * (not is_lone_source), body)

    def collocations(self) -> Section | None:
        if self.unit != "word":
            return None
        tokens, shown = self.content or self.tokens, list[Panel]()
        least = int(np.clip(len(self.tokens) ** 0.5 / 40, 3, 100))
        with reporting(_Silence()):
            for title, measure, note in (
                ("Most established", "log-likelihood", "Frequent, and far more so than by chance (log-likelihood)."),
                ("Most exclusive", "pmi", "Seldom seen apart (pointwise mutual information, in bits)."),
            ):
                found = collocations(tokens, measure=cast(Measure, measure), min_count=least, top=_BARS).filter(
                    pl.col("score") > 0
                )
                if found.height:
                    shown.append(
                        Panel(title, charts.bars(found.select("ngram", "score").rows(), colour=len(shown)), note)
                    )
        if not shown:
            return None
        self.settings.append(("Collocations", f"Adjacent pairs that occur at least {least} times."))
        guide = "Pairs of words that belong together: they meet far more often than their own frequencies explain."
        return Section("collocations", "Collocations", guide, panels(shown))

    def distinctive(self) -> Section | None:
        if len(self.values) < 2:
            return None
        with reporting(_Silence()):
            table = tfidf(self.tokens, by=self.by, top=_DISTINCTIVE_WORDS)
        names = self.values.gather(self.shown).implode()
        table = table.filter(pl.col("score") > 0, pl.col("document").is_in(names, nulls_equal=True))
        found = [(rows["document"][0], rows.head(_DISTINCTIVE_WORDS)) for rows in table.partition_by("document")]
        if not found:
            return None
        if len(found) > _MOST_PANELS:
            body = part("word_lists", [(name, rows["ngram"]) for name, rows in found])
        else:
            bars = [charts.bars(rows.select("ngram", "score").rows(), spell=lambda _: "") for _, rows in found]
            body = panels([Panel(label(name), bar) for (name, _), bar in zip(found, bars, strict=True)], narrow=True)
        self.settings.append(("Distinctive words", f"TF-IDF, scheme textbook, over all {self.group_noun}s."))
        guide = f"The {self.unit}s that each {self.group_noun} uses often and the others seldom do, most telling first."
        return Section("distinctive", f"Distinctive {self.unit}s", guide + self.which_shown, body)

    def similarity(self) -> Section | None:
        if len(self.shown) < 2:
            return None
        pairs = compare(self.shown_tokens, by=self.by, scheme=SIMILARITY_SCHEME).drop_nulls("similarity")
        if not pairs.height:
            return None
        closest = [(f"{label(a, 28)} and {label(b, 28)}", value) for a, b, value in pairs.head(_PAIRS).rows()]
        shown = [Panel("Most alike", charts.bars(closest, spell="{:.2f}".format, names=True))]
        names = self.values.gather(self._longest(MOST_IN_HEAT_MAP, _LONGEST_IN_HEAT_MAP))
        if len(names) > 2 and not self.values.gather(self.shown).is_duplicated().any():
            title = "Every pair" if len(names) == len(self.shown) else f"Every pair of the {len(names)} longest"
            shown.insert(0, Panel(title, similarity_map(pairs, names.to_list())))
        self.settings.append(("Similarity", f"Cosine of TF-IDF, scheme {SIMILARITY_SCHEME}, among those listed."))
        guide = "How much vocabulary two texts share, from 0 for none to 1 for all; a stronger colour is more alike."
        body = panels(shown) if len(names) <= _MOST_BESIDE_PAIRS else Markup().join(panels([one]) for one in shown)
        return Section("similarity", "Similarity between texts", guide + self.which_shown, body)

    def word_map(self) -> Section | None:
        if self.unit != "word":
            return None
        try:
            places = WordSpace.train(self.content or self.tokens, **MAP_SPACE).map(MAP_WORDS, power=MAP_POWER)
        except InputError:
            return None
        if (places := places.drop_nulls()).height < _FEWEST_MAPPED_WORDS:
            return None
        method = f"The {places.height} commonest words, by classical scaling of the cosines of their PPMI contexts."
        self.settings.append(("Word map", method))
        return Section("map", "Word map", MAP_GUIDE, panels([Panel(None, word_map(places))]))

    def predictions(self) -> Section | None:
        if self.unit != "word" or len(self.tokens) < _FEWEST_TOKENS_TO_PREDICT:
            return None
        with reporting(_Silence()):
            openings = ngrams(self.tokens, 3, top=200)["ngram"].str.split(" ").list.head(2).to_list()
            # Openings have two words, so a higher order would add nothing.
            predictor = Predictor(next_word_model(self.tokens, 3), plain=True)
        prompts, used = list[str](), set[str]()
        for words in openings:
            if len(prompts) < _PROMPTS and used.isdisjoint(words):
                prompts.append(" ".join(words))
                used.update(words)
        if not (rows := [(prompt, predictor.predict(prompt + " ", 5)) for prompt in prompts]):
            return None
        self.settings.append(("Predictions", "A Kneser-Ney model of order 3, trained on this text."))
        guide = "After each opening, the words that this text makes likeliest, each with its chance."
        return Section("predictions", "What comes next?", guide, panels([Panel(None, part("predictions", rows))]))
