"""The views of whole texts: their languages, their distinctive words, and how alike they are."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import polars as pl
from markupsafe import Markup

from tallygram.analyses.compare import compare
from tallygram.analyses.tfidf import tfidf
from tallygram.core.errors import LimitError
from tallygram.langid.detection import detect_languages
from tallygram.langid.names import language_name
from tallygram.reading.corpus import Corpus
from tallygram.reading.metadata.fields import groups
from tallygram.stats.keywords.weighting import SCHEMES
from tallygram.views import charts
from tallygram.views.groups import MOST_IN_HEAT_MAP, SIMILARITY_SCHEME, similarity_map, usual_field
from tallygram.views.shape import Panel, panels
from tallygram.views.tables import Row, RowLink
from tallygram.web import limits
from tallygram.web.document import document_address
from tallygram.web.screens.controls import Control, choice
from tallygram.web.screens.screen import Found, Screen, whole
from tallygram.web.screens.words import NEEDS_GROUPS

_MOST_FOR_ALL_PAIRS = 1000
_NEAREST = 5
_LANGUAGE_BARS = 10


class _ByGroup(Screen):
    prompt = NEEDS_GROUPS

    def own_controls(self) -> list[Control]:
        if not (fields := self.corpus.group_fields):
            return []
        by = choice("by", "Group by", fields, usual_field(self.corpus.meta))
        return [by, Control("n", "Length", "number", 1, most=limits.NGRAM_ORDER), *self.more_controls()]

    def more_controls(self) -> list[Control]:
        raise NotImplementedError

    def is_ready(self) -> bool:
        return bool(self.corpus.group_fields)

    def group_link(self, column: str) -> RowLink:
        def link(row: Row) -> str | None:
            own = self.filter_for(self.settings["by"], row[column])
            return self.address_of("documents", *own) if own else None

        return link


class Distinctive(_ByGroup):
    name, title, command_name = "distinctive", "Distinctive words", "tfidf"
    guide = "For each document or group, the words that it uses often and few others use at all (TF-IDF)."
    measured_column = "score"

    def more_controls(self) -> list[Control]:
        return [Control("top", "For each", "number", 10, most=1000), choice("scheme", "Scheme", SCHEMES.keys())]

    def find(self, top: int | None) -> Found:
        return whole(tfidf(self.tokens, **self.analysis_settings))

    def fields(self) -> list[str]:
        return ["document"]

    def links(self) -> Mapping[str, RowLink]:
        def in_group(row: Row) -> str:
            return self.concordance(row["ngram"], *self.filter_for(self.settings["by"], row["document"]) or ())

        return {"document": self.group_link("document"), "ngram": in_group, "count": in_group}


class Similarity(_ByGroup):
    name, title, command_name = "similarity", "Similar texts", "compare"
    guide = "How much vocabulary each pair of texts shares, from 0 for none to 1 for all, in the same proportions."
    measured_column = "similarity"

    def more_controls(self) -> list[Control]:
        return [choice("scheme", "Weights", ["counts", *SCHEMES], SIMILARITY_SCHEME)]

    @property
    def names(self) -> pl.Series:
        return groups(self.tokens.meta, self.settings["by"])[0]

    def options(self) -> dict[str, Any]:
        scheme = None if self.settings["scheme"] == "counts" else self.settings["scheme"]
        nearest = _NEAREST if len(self.names) > _MOST_FOR_ALL_PAIRS else None
        return self.analysis_settings | {"scheme": scheme, "nearest": nearest}

    def find(self, top: int | None) -> Found:
        if len(self.names) > limits.COMPARED_TEXTS:
            raise LimitError(
                f"{len(self.names):,} texts are more than the {limits.COMPARED_TEXTS:,} that the app compares; "
                "group or filter them, or run tallygram compare with --nearest."
            )
        return whole(compare(self.tokens, **self.options()))

    def fields(self) -> list[str]:
        return ["a", "b"]

    def links(self) -> Mapping[str, RowLink]:
        return {column: self.group_link(column) for column in ("a", "b")}

    def figure(self) -> Markup | None:
        if not 2 < len(names := self.names) <= MOST_IN_HEAT_MAP or names.is_duplicated().any():
            return None
        return panels([Panel(None, similarity_map(self.found().table, names.to_list()))])


class Languages(Screen):
    name, title, command_name = "languages", "Languages", "lang detect"
    guide = "The language of each document, judged as a whole. The code und stands for none, or one that is not known."
    hides_stop_words, needs_text, hidden_columns = False, True, ("_number",)

    @property
    def command(self) -> str:
        return replace(self.corpus.origin, tokenizing={}).command(self.command_name, [], {}, self.where)

    def find(self, top: int | None) -> Found:
        found = detect_languages(Corpus.from_documents(self.tokens.text))
        return whole(found.with_columns(_number=self.corpus.rows(self.where)))

    def links(self) -> Mapping[str, RowLink]:
        return {"document": lambda row: document_address(row["_number"])}

    def figure(self) -> Markup:
        counts = self.found().table["language"].drop_nulls().value_counts()
        commonest = counts.sort("count", "language", descending=[True, False]).head(_LANGUAGE_BARS)
        named = [(f"{language_name(code)} ({code})", count) for code, count in commonest.rows()]
        return panels([Panel("Documents in each language", charts.bars(named, names=True))])
