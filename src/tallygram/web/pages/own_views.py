"""The views whose commands are no declared analyses: the documents, their languages, and the word space."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Unpack

import polars as pl

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import (
    COUNT,
    DOCUMENT,
    ROW,
    TOKENS,
    TYPES,
    Column,
    Columns,
    Given,
    Link,
    Numbered,
    TableCell,
    lines,
    row_passage,
)
from tallygram.analyses.declaration import Analysis, analyses
from tallygram.analyses.ngrams import ngrams
from tallygram.analyses.shared import MinCount
from tallygram.analyses.stats import summary
from tallygram.charts.description import Chart
from tallygram.core.options import Option, Takes
from tallygram.metadata.fields import free_name
from tallygram.metadata.row_labels import with_rows
from tallygram.models.space import WordSpace
from tallygram.reading.options import ReadingOptions
from tallygram.semantics.word_lookup import parts_of
from tallygram.sources.opening import tokenize
from tallygram.tokens.lists.word_lists import PHRASE_JOINER
from tallygram.views import shape
from tallygram.views.choices import MAP_GUIDE, MAP_POWER, MAP_SPACE, MAP_WORDS
from tallygram.views.tag_meanings import meanings
from tallygram.web.opening.corpus import Selection
from tallygram.web.serving import limits

_MAPPED_NEIGHBOURS = 30
_LANGUAGE_BARS = 12
_TAG_EXAMPLES = 5


@dataclass(frozen=True, kw_only=True)
class OwnView(Analysis):
    """Its function takes a `Selection`, so that what is slow to make can be kept with the corpus."""

    example: str = ""
    typed_as: str | None = None
    """The command that gives the same table, if that is not ``command``."""
    flags: Callable[[Given], Given | None] = lambda given: {}
    """The options that the command needs to give the same table; ``None`` if none would do."""
    difference: str = ""
    """How the command's table still differs, for the line above the command."""


def _documents(source: Selection, **options: Any) -> pl.DataFrame:
    table, meta = summary(source.tokens, by="document"), source.meta
    for name in reversed(source.corpus.telling_fields):
        table = table.insert_column(1, meta[name].alias(free_name(name, table.columns)))
    return table


def _its_words(cell: TableCell) -> Link:
    return Link("ngrams", among=Numbered((cell.row["row"],)))


_DOCUMENT = {"document": DOCUMENT._replace(kind="name", opens=row_passage), "row": ROW}
_STATS = analyses()["stats"].columns
_DOCUMENT_STATS = {name: column._replace(kind="detail") for name, column in _STATS.items()} | {
    "sentences": _STATS["sentences"].opening(row_passage),
    "tokens": TOKENS.opening(_its_words),
    "types": TYPES.opening(_its_words),
    "mean_sentence_length": _STATS["mean_sentence_length"],
}


def _metadata_columns(names: Sequence[str], given: Given) -> Columns:
    return {name: Column(name, kind="name") for name in names[names.index("document") + 1 : names.index("documents")]}


def _languages(source: Selection, **options: Unpack[ReadingOptions]) -> pl.DataFrame:
    return with_rows(source.corpus.languages[source.rows].drop("row"), source.places)


def _in_language(cell: TableCell) -> Link:
    return Link("documents", {"where": [f"{cell.given['source'].corpus.language_field}={cell.row['language']}"]})


def _language_chart(rows: pl.DataFrame, given: Given) -> Chart:
    counts = rows.drop_nulls("language").group_by("language", "name").len()
    counts = counts.sort("len", "language", descending=[True, False])
    note = f"The commonest {_LANGUAGE_BARS} of {counts.height} languages; the table has them all."
    title = "Documents in each language"
    return charts.ranking(
        counts, "name", "len", title, most=_LANGUAGE_BARS, note=note * (counts.height > _LANGUAGE_BARS)
    )


def _phrases(source: Selection, *words: str) -> tuple[str, ...]:
    """Those of the words that the text has as several tokens, which a word space must learn as one."""
    tokens = source.tokens
    parted = {word: parts_of(word, tokens.settings) for word in words if word not in tokens.vocabulary}
    return tuple(
        word
        for word, parts in parted.items()
        if len(parts) > 1 and tokens.settings.unit == "word" and all(part in tokens.vocabulary for part in parts)
    )


def _space(source: Selection, min_count: int, *words: str) -> WordSpace:
    phrases = _phrases(source, *words)

    def train() -> WordSpace:
        tokens, settings = source.tokens, source.tokens.settings
        if phrases:
            tokens = tokenize(tokens, replace(settings, phrases=(*settings.phrases, phrases)))
        return WordSpace.train(tokens, min_count=min_count)

    return source.space((min_count, phrases), train)


def _space_flags(given: Given) -> Given | None:
    """The command takes phrases only from a file."""
    return None if _phrases(given["source"], *(given[name] for name in ("word", "a", "b") if name in given)) else {}


def _similar(
    source: Selection,
    word: Annotated[str, Option("", Takes.QUERY, "Like the word", positional=True)],
    top: Annotated[int, Option("", label="How many", least=1)] = 50,
    min_count: MinCount = 5,
    **options: Any,
) -> pl.DataFrame:
    return _space(source, min_count, word).similar(word, top)


def _word_lines(cell: TableCell) -> Link:
    word = cell.row.get("context") or cell.row["word"]
    is_joined_here = word not in cell.given["source"].tokens.vocabulary
    return lines(word.replace(PHRASE_JOINER, " ") if is_joined_here else word)


def _reasons(cell: TableCell) -> Link:
    return Link("space why", {"a": cell.given["word"], "b": cell.row["word"], "min_count": cell.given["min_count"]})


def _neighbourhood(rows: pl.DataFrame, given: Given) -> Chart | None:
    if len(near := rows.drop_nulls()["word"].head(_MAPPED_NEIGHBOURS)) < 3:
        return None
    places = _space(given["source"], given["min_count"], given["word"]).map([given["word"], *near])
    note = "Its nearest words, with those that are like each other close together."
    return replace(charts.word_map(places, chosen=1), title="", note=note)


def _why(
    source: Selection,
    a: Annotated[str, Option("", Takes.QUERY, "One word", positional=True)],
    b: Annotated[str, Option("", Takes.QUERY, "The other", positional=True)],
    top: Annotated[int, Option("", label="How many", least=1)] = 50,
    min_count: MinCount = 5,
    **options: Any,
) -> pl.DataFrame:
    return _space(source, min_count, a, b).why(a, b, top)


def _map(
    source: Selection,
    top: Annotated[int, Option("", label="How many words", least=3, most=limits.MAP_WORDS)] = MAP_WORDS,
    min_count: MinCount = 5,
    content: Annotated[bool, Option("", label="Without function words")] = True,
    **options: Any,
) -> pl.DataFrame:
    def train() -> WordSpace:
        kept = shape.content_words(source.tokens, source.language) if content else None
        return WordSpace.train(kept or source.tokens, min_count=min_count, **MAP_SPACE)

    return source.space(("map", min_count, content), train).map(top, power=MAP_POWER)


def _map_flags(given: Given) -> Given:
    removed = given["source"].function_words if given["content"] else None
    return {**MAP_SPACE, "power": MAP_POWER, "stopwords": removed, "content": None}


def _tags(source: Selection, **options: Unpack[ReadingOptions]) -> pl.DataFrame:
    """A row for each tag of the universal set, and then for each of the language's own."""
    tables = []
    for layer in ("pos", "tag"):
        pairs = ngrams(source.tokens, layer=f"word+{layer}", stem=False)
        pairs = pairs.with_columns(pl.col("ngram").str.extract_groups("(?<word>.*)_(?<tag>.+)")).unnest("ngram")
        table = pairs.group_by("tag").agg(pl.sum("count"), examples=pl.col("word").head(_TAG_EXAMPLES).str.join(", "))
        known = meanings(dict(table.select("tag", "count").rows()))
        table = table.insert_column(1, pl.Series("meaning", map(known.get, table["tag"]), pl.String))
        tables.append(table.sort("count", "tag", descending=[True, False]))
    return pl.concat(tables).unique(maintain_order=True)


def _tag_lines(cell: TableCell) -> Link:
    return lines(f"_{cell.row['tag']}", syntax="wildcard")


_WORD = Column("Word", "Click it for its lines.", opens=_word_lines)
_COORDINATE = Column("Place on the map", kind="detail")
OWN_VIEWS = [
    OwnView(
        command="documents",
        title="Documents",
        purpose="Describe a corpus",
        summary="Every document, with its metadata and its size. Click a name to read it.",
        columns=_DOCUMENT | _DOCUMENT_STATS,
        users_columns=_metadata_columns,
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
            **_DOCUMENT,
            "language": Column("Code", "The code und stands for no language, or for one that is not known."),
            "name": Column("Language", "Its English name.", opens=_in_language),
            "confidence": Column("Confidence", "The chance that it is right; lower for mixed text.", "share"),
        },
        chart=_language_chart,
        view=View(address="languages", beside="stats"),
        flags=lambda given: {"names": True},
    ).of(_languages),
    OwnView(
        command="tags",
        title="Tags",
        purpose="Study words",
        summary="The parts of speech that this text has. In a query, write one after an underscore, as in _NOUN.",
        columns={
            "tag": Column("Tag", "Click it for its lines.", "name", _tag_lines),
            "meaning": Column("Meaning", "Given for the universal tags and those of the Penn Treebank."),
            "count": COUNT.opening(_tag_lines),
            "examples": Column("Commonest words", "The words that most often have it."),
        },
        view=View(beside="kwic", needs_tags=True),
        typed_as="ngrams",
        flags=lambda given: {"layer": "pos"},
        difference="with only the counts of the first set of tags",
    ).of(_tags),
    OwnView(
        command="similar",
        title="Similar words",
        purpose="Study words",
        summary="The words that occur in the same surroundings as yours: often its synonyms, or its opposites.",
        columns={
            "word": _WORD,
            "similarity": Column("Similarity", "1 is the same surroundings. Click it to see why.", opens=_reasons),
        },
        chart=_neighbourhood,
        view=View(
            prompt="Name a word. The first search learns from the whole text, which takes a while if it is long.",
            bars="similarity",
        ),
        flags=_space_flags,
    ).of(_similar),
    OwnView(
        command="space why",
        title="Why alike",
        purpose="Study words",
        summary="The neighbouring words that two words share, and that do most to make them similar.",
        columns={
            "context": Column("Shared neighbour", "A word that stands near both.", opens=_word_lines),
            "weight_a": Column("With the one", "How much more often than by chance it stands near it, in bits."),
            "weight_b": Column("With the other", "The same for the other word."),
            "contribution": Column("Contribution", "How much it adds to their similarity."),
        },
        view=View(
            address="why",
            beside="similar",
            prompt="Name two words, or click a score under Similar words.",
            bars="contribution",
        ),
        flags=_space_flags,
    ).of(_why),
    OwnView(
        command="space map",
        title="Word map",
        purpose="Study words",
        summary=MAP_GUIDE,
        columns={"word": _WORD, "count": COUNT.opening(_word_lines), "x": _COORDINATE, "y": _COORDINATE},
        chart=lambda rows, _: replace(charts.word_map(rows), title=""),
        view=View(address="map", beside="similar"),
        flags=_map_flags,
    ).of(_map),
]
