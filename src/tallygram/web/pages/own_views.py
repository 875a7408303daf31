"""The views whose commands are no declared analyses: the documents, their languages, and the word space."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Unpack

import numpy as np
import polars as pl

from tallygram import charts
from tallygram.analyses.app_view import Given, Link, Row, View, lines, passage
from tallygram.analyses.declaration import Analysis, Column, analyses
from tallygram.analyses.shared import COUNT, DOCUMENT, MinCount
from tallygram.analyses.stats import summary
from tallygram.charts.description import Chart
from tallygram.core.options import Option
from tallygram.core.table import Table
from tallygram.metadata.fields import free_name
from tallygram.reading.options import ReadingOptions
from tallygram.semantics.space import WordSpace
from tallygram.sources.options import SourceOptions
from tallygram.views import shape
from tallygram.views.choices import MAP_GUIDE, MAP_POWER, MAP_SPACE, MAP_WORDS
from tallygram.views.tables import ROW_NUMBER
from tallygram.web.opening.corpus import Selection
from tallygram.web.serving import limits

_MAPPED_NEIGHBOURS = 30
_LANGUAGE_BARS = 12
_STATS = analyses()["stats"].columns
_SHOWN_STATS = ("sentences", "tokens", "types", "mean_sentence_length")


@dataclass(frozen=True, kw_only=True)
class OwnView(Analysis):
    """Its function takes a `Selection`, so that what is slow to make can be kept with the corpus."""

    example: str = ""
    typed_as: str | None = None
    """The command's name, if it differs."""
    flags: Callable[[Given], Given] = lambda given: {}
    """The command's further options."""
    difference: str = ""
    """How the command's table differs."""


def _documents(source: Selection, **options: Unpack[SourceOptions]) -> Table:
    table, meta = summary(source.tokens, by="document"), source.meta
    for name in reversed(source.corpus.telling_fields):
        table = table.insert_column(1, meta[name].alias(free_name(name, table.columns)))
    return Table.whole(table.with_row_index(ROW_NUMBER))


def _document_opens(row: Row, column: str, given: Given) -> Link | None:
    def alone(names: pl.Series) -> Any:
        return np.arange(len(names)) == row[ROW_NUMBER]

    if column in {"tokens", "types"}:
        return Link("ngrams", among=alone)
    return passage(row[ROW_NUMBER]) if column in {"document", "sentences"} else None


def _languages(source: Selection, **options: Unpack[ReadingOptions]) -> Table:
    return Table.whole(source.corpus.languages[source.rows].with_row_index(ROW_NUMBER))


def _language_opens(row: Row, column: str, given: Given) -> Link | None:
    if column == "name":
        return Link("documents", {"where": [f"{given['source'].corpus.language_field}={row['language']}"]})
    return passage(row[ROW_NUMBER]) if column == "document" else None


def _language_chart(rows: pl.DataFrame, given: Given) -> Chart:
    counts = rows.drop_nulls("language").group_by("language", "name").len()
    counts = counts.sort("len", "language", descending=[True, False])
    note = f"The commonest {_LANGUAGE_BARS} of {counts.height} languages; the table has them all."
    title = "Documents in each language"
    return charts.ranking(
        counts, "name", "len", title, most=_LANGUAGE_BARS, note=note * (counts.height > _LANGUAGE_BARS)
    )


def _space(source: Selection, min_count: int) -> WordSpace:
    return source.space(min_count, lambda: WordSpace.train(source.tokens, min_count=min_count))


def _similar(
    source: Selection,
    word: Annotated[str, Option("", "QUERY", "Like the word", positional=True)],
    top: Annotated[int, Option("", "N", "How many", least=1)] = 50,
    min_count: MinCount = 5,
    **options: Unpack[SourceOptions],
) -> Table:
    return Table.whole(_space(source, min_count).similar(word, top))


def _similar_opens(row: Row, column: str, given: Given) -> Link:
    if column == "similarity":
        return Link("space why", {"a": given["word"], "b": row["word"], "min_count": given["min_count"]})
    return lines(row["word"])


def _neighbourhood(rows: pl.DataFrame, given: Given) -> Chart | None:
    if len(near := rows.drop_nulls()["word"].head(_MAPPED_NEIGHBOURS)) < 3:
        return None
    places = _space(given["source"], given["min_count"]).map([given["word"], *near])
    note = "Its nearest words, with those that are like each other close together."
    return replace(charts.word_map(places, chosen=1), title="", note=note)


def _why(
    source: Selection,
    a: Annotated[str, Option("", "QUERY", "One word", positional=True)],
    b: Annotated[str, Option("", "QUERY", "The other", positional=True)],
    top: Annotated[int, Option("", "N", "How many", least=1)] = 50,
    min_count: MinCount = 5,
    **options: Unpack[SourceOptions],
) -> Table:
    return Table.whole(_space(source, min_count).why(a, b, top))


def _map(
    source: Selection,
    top: Annotated[int, Option("", "N", "How many words", least=3, most=limits.MAP_WORDS)] = MAP_WORDS,
    min_count: MinCount = 5,
    content: Annotated[bool, Option("", label="Without function words")] = True,
    **options: Unpack[SourceOptions],
) -> Table:
    def train() -> WordSpace:
        kept = shape.content_words(source.tokens, source.corpus.language) if content else None
        return WordSpace.train(kept or source.tokens, min_count=min_count, **MAP_SPACE)

    return Table.whole(source.space(("map", min_count, content), train).map(top, power=MAP_POWER))


def _map_flags(given: Given) -> Given:
    corpus = given["source"].corpus
    removed = corpus.language if given["content"] and corpus.has_function_words else None
    return {**MAP_SPACE, "power": MAP_POWER, "stopwords": removed, "content": None}


_WORD = Column("Word", "Click it for its lines.")
OWN_VIEWS = [
    OwnView(
        command="documents",
        title="Documents",
        purpose="Describe a corpus",
        summary="Every document, with its metadata and its size. Click a name to read it.",
        columns={"document": DOCUMENT, **_STATS},
        view=View(opens=_document_opens, unshown=tuple(_STATS.keys() - _SHOWN_STATS)),
        typed_as="stats",
        flags=lambda given: {"by": "document"},
        difference="without the metadata",
    ).of(_documents),
    OwnView(
        command="lang detect",
        title="Languages",
        purpose="Describe a corpus",
        summary="The language of each document, judged as a whole. Click a language to keep only its documents.",
        columns={
            "document": DOCUMENT,
            "language": Column("Code", "The code und stands for no language, or for one that is not known."),
            "name": Column("Language", "Its English name."),
            "confidence": Column("Confidence", "The chance that it is right; lower for mixed text."),
        },
        chart=_language_chart,
        view=View(address="languages", beside="stats", opens=_language_opens),
        flags=lambda given: {"names": True},
    ).of(_languages),
    OwnView(
        command="similar",
        title="Similar words",
        purpose="Study words",
        summary="The words that occur in the same surroundings as yours: often its synonyms, or its opposites.",
        columns={"word": _WORD, "similarity": Column("Similarity", "1 is the same surroundings. Click it to see why.")},
        chart=_neighbourhood,
        view=View(
            prompt="Name a word. The first search learns from the whole text, which takes a while if it is long.",
            opens=_similar_opens,
            bars="similarity",
        ),
    ).of(_similar),
    OwnView(
        command="space why",
        title="Why alike",
        purpose="Study words",
        summary="The neighbouring words that two words share, and that do most to make them similar.",
        columns={
            "context": Column("Shared neighbour", "A word that stands near both."),
            "weight_a": Column("With the one", "How much more often than by chance it stands near it, in bits."),
            "weight_b": Column("With the other", "The same for the other word."),
            "contribution": Column("Contribution", "How much it adds to their similarity."),
        },
        view=View(
            address="why",
            beside="similar",
            prompt="Name two words, or click a score under Similar words.",
            opens=lambda row, column, _: lines(row[column]) if column == "context" else None,
            bars="contribution",
        ),
    ).of(_why),
    OwnView(
        command="space map",
        title="Word map",
        purpose="Study words",
        summary=MAP_GUIDE,
        columns={"word": _WORD, "count": COUNT},
        chart=lambda rows, _: replace(charts.word_map(rows), title=""),
        view=View(address="map", beside="similar", opens=lambda row, *_: lines(row["word"]), unshown=("x", "y")),
        flags=_map_flags,
    ).of(_map),
]
