"""The views of plain counts: the overview, the documents and the n-grams."""

from collections.abc import Mapping
from typing import Any, ClassVar

from markupsafe import Markup

from tallygram.analyses.declaration import analyses
from tallygram.analyses.stats import summary
from tallygram.views import shape
from tallygram.views.tables import Row, RowLink
from tallygram.web import limits
from tallygram.web.document import document_address
from tallygram.web.screens.controls import Control, choice, min_count
from tallygram.web.screens.screen import Found, Screen, whole


class Overview(Screen):
    name, title, command_name, template = "overview", "Overview", "stats", "overview.html"
    guide = "How much text there is, and how varied it is. Click a word or a number to see what is behind it."
    hides_stop_words, needs_text = False, True

    def own_controls(self) -> list[Control]:
        fields = self.corpus.group_fields
        few_sources = 1 < self.corpus.value_counts["source"] <= 12
        choices = {"all": "the whole text"} | {name: name for name in fields if name != "all"}
        return [choice("by", "A row for", choices, "source" if few_sources else None)] if fields else []

    @property
    def by(self) -> str | None:
        return None if (by := self.settings.get("by")) == "all" else by

    def options(self) -> dict[str, Any]:
        return {"by": self.by}

    def find(self, top: int | None) -> Found:
        return whole(summary(self.tokens, by=self.by))

    def is_one_record(self) -> bool:
        return self.by is None

    def fields(self) -> list[str]:
        return self.found().table.columns[: self.by is not None]

    def links(self) -> Mapping[str, RowLink]:
        def group(row: Row) -> list[str] | None:
            return self.filter_for(self.by, row[self.fields()[0]]) if self.by else []

        def to(name: str, **parameters: object) -> RowLink:
            return lambda row: None if (own := group(row)) is None else self.address_of(name, *own, **parameters)

        return {
            **dict.fromkeys(self.fields(), to("overview", by="all")),
            "documents": to("documents"),
            "tokens": to("ngrams"),
            "types": to("ngrams", sort="ngram"),
            "hapaxes": to("ngrams", sort="count"),
            "top_word": lambda row: None if (own := group(row)) is None else self.concordance(row["top_word"], *own),
        }

    @property
    def totals(self) -> Row:
        return self.corpus.remember(("totals", *self.filters), lambda: summary(self.tokens).row(0, named=True))

    def figure(self) -> Markup:
        links = {
            "documents": self.address_of("documents"),
            "sentences": self.address_of("documents", sort="sentences", order="descending"),
            "tokens": self.address_of("ngrams"),
            "types": self.address_of("ngrams", sort="ngram"),
            "hapaxes": self.address_of("ngrams", sort="count"),
        }
        return shape.tiles(self.totals, shape.unit_of(self.tokens), links)

    def sections(self) -> list[shape.Section]:
        def make() -> list[shape.Section]:
            tokens, totals = self.tokens, self.totals
            commonest = shape.commonest(tokens, shape.content_words(tokens, self.corpus.language), self.concordance)
            made = [commonest, shape.vocabulary(tokens, totals), shape.lengths(tokens, totals, self.by or "source")]
            return [section for section in made if section]

        return self.corpus.remember(("sections", self.by, *self.filters), make)


class Documents(Screen):
    name, title, command_name = "documents", "Documents", "stats"
    guide = "Every document with its size and variety. Click a name to read it."
    hides_stop_words, hidden_columns = False, ("_number",)

    def options(self) -> dict[str, Any]:
        return {"by": "document"}

    def find(self, top: int | None) -> Found:
        # The number goes with each row through sorting, and is taken off before anything is shown.
        return whole(summary(self.tokens, by="document").with_columns(_number=self.corpus.rows(self.where)))

    def links(self) -> Mapping[str, RowLink]:
        def own(row: Row) -> str:
            return f"document={row['document']}"

        return {
            "document": lambda row: document_address(row["_number"]),
            "tokens": lambda row: self.address_of("ngrams", own(row)),
            "top_word": lambda row: self.concordance(row["top_word"], own(row)),
        }


class Ngrams(Screen):
    name, title, command_name = "ngrams", "N-grams", "ngrams"
    guide = "Words and runs of words, by how often they occur. Click one to see it in the text."
    measured_column = ranked_by = "count"
    own_sorts: ClassVar = {("count", False): "rarest", ("ngram", False): "ngram"}

    def own_controls(self) -> list[Control]:
        return [Control("n", "Length", "number", 1, most=limits.NGRAM_ORDER), min_count(1)]

    def find(self, top: int | None) -> Found:
        options = self.analysis_settings | {"top": top, "sort": self.own_sort or "commonest"}
        table = analyses()["ngrams"].run(self.tokens, **options)
        return Found(table.collect(), table.total)

    def links(self) -> Mapping[str, RowLink]:
        return dict.fromkeys(("ngram", "count"), lambda row: self.concordance(row["ngram"]))
