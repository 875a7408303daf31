"""`readability`: how hard is each text to read?"""

from typing import Annotated, Unpack

import tallygram as tg
from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import ROW, TOKENS, Column, field_first
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import GROUPING
from tallygram.core.options import Option, Takes
from tallygram.core.table import Table
from tallygram.reading.options import ReadingOptions
from tallygram.sources.options import Source


@Analysis(
    command="readability",
    title="Readability",
    purpose="Describe a corpus",
    summary="Score how hard each document is to read, by the lengths of its sentences and words.",
    method=(
        "Readability was scored by Flesch's reading ease (Flesch 1948) or its adaptation to the text's language, the "
        "Flesch-Kincaid grade for English (Kincaid and others 1975) and LIX (Björnsson 1968). Syllables were "
        "estimated from the spelling."
    ),
    example="speeches.csv --by party",
    columns={
        "language": Column("Language", "The one that was given or detected, which decides the formula."),
        "words": TOKENS,
        "sentences": Column("Sentences", "How many sentences the text has."),
        "flesch": Column("Reading ease", "Flesch's score: plain prose has 60 to 70, and under 30 is very hard."),
        "flesch_kincaid": Column("Grade", "Flesch-Kincaid: the years of American schooling that English text needs."),
        "lix": Column("LIX", "Sentence length plus the percentage of long words: 30 is easy, and 60 very hard."),
        "row": ROW,
    },
    users_columns=field_first,
    chart=lambda rows, given: charts.ranking(
        rows.sort("lix", descending=True), rows.columns[0], "lix", "The hardest to read", "LIX"
    ),
    chart_needs="every part",
    view=View(beside="stats", grouping="texts", bars="lix", without_control=("language",)),
)
def readability(
    source: Source,
    *,
    by: Annotated[str, GROUPING] = "document",
    language: Annotated[str | None, Option("That of all the text, in place of the detected.", Takes.LANGUAGE)] = None,
    **options: Unpack[ReadingOptions],
) -> Table:
    """A row for each document, or each value of ``by``: ``language words sentences flesch flesch_kincaid lix``.

    With S words a sentence and W syllables a word, English has ``flesch = 206.835 - 1.015 S - 84.6 W`` and
    ``flesch_kincaid = 0.39 S + 11.8 W - 15.59``. German, Spanish, Dutch and Russian have their own published weights
    for ``flesch``. ``lix = S + the percentage of words of seven letters or more``, for the Latin, Cyrillic and Greek
    alphabets. Everything else is null.

    Examples
    --------
    >>> readability(["The cat sat on the mat."], language="en")["flesch"].round(1).item()
    116.1
    """
    import polars as pl

    from tallygram.sources.opening import as_corpus
    from tallygram.stats.description.readability import readability_table
    from tallygram.tokens.rules.settings import TokenSettings

    # The formulas count every word as it was written, whatever an index has stemmed or removed.
    corpus, settings = as_corpus(source, **options), TokenSettings(language=language)
    tokens = tg.tokenize(corpus, settings, keep_text=language is None)
    if language is None:
        languages = tg.detect_languages(tokens.corpus)["language"].replace("und", None)
    else:
        languages = pl.repeat(settings.primary_language, tokens.document_count, eager=True)
    return Table.whole(readability_table(tokens, languages, by))
