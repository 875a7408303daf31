"""`summary`: how much text is there, and how varied is it?"""

from typing import Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import TOKENS, TYPES, Column, Link, Opener, TableCell, field_first, lines
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import By
from tallygram.core.table import Table
from tallygram.sources.options import ScalableOptions, Source


def _documents(cell: TableCell) -> Link:
    return Link("documents", among=cell.among)


def _word_list(sort: str) -> Opener:
    return lambda cell: Link("ngrams", {"sort": sort}, cell.among)


@Analysis(
    command="stats",
    title="Overview",
    purpose="Describe a corpus",
    summary="Describe a corpus: its size, vocabulary, lengths and entropy.",
    method=(
        "Entropy is in bits (Shannon 1948). Zipf's exponent was fitted to the logarithms of counts and ranks by "
        "least squares, with each type weighted by the inverse of its rank."
    ),
    example="books/ --by source",
    columns={
        "documents": Column("Documents", "How many documents there are.", opens=_documents),
        "lines": Column("Lines", "How many lines they have."),
        "sentences": Column("Sentences", "How many sentences they have.", opens=_documents),
        "tokens": TOKENS.opening(_word_list("commonest")),
        "types": TYPES.opening(_word_list("ngram")),
        "tokens_per_type": Column("Uses of a word", "How often a word occurs, on average."),
        "hapaxes": Column("Used once", "How many words occur only once.", opens=_word_list("rarest")),
        "hapax_share": Column("Share used once", "Their share of the different words.", "share"),
        "entropy": Column("Variety in bits", "One more bit is like having twice as many words in use."),
        "character_entropy": Column("Variety of letters", "The same for the words' characters."),
        "mean_line_length": Column("Line length", "On average, in characters."),
        "mean_sentence_length": Column("Sentence length", "On average, in tokens."),
        "mean_token_length": Column("Word length", "On average over the text, in characters."),
        "mean_type_length": Column("Length of different words", "On average over the vocabulary, in characters."),
        "top_word": Column(
            "Commonest word",
            "Of several that tie, the first by code point.",
            opens=lambda cell: lines(cell.value, cell.among),
        ),
        "top_word_share": Column("Its share", "The commonest word's share of all tokens.", "share"),
        "top_character": Column("Commonest letter", "Among the characters of the tokens."),
        "top_character_share": Column("Its share of letters", "The commonest character's share of them all.", "share"),
        "zipf_exponent": Column("Zipf's exponent", "How steeply frequency falls with rank; about 1 in prose."),
        "zipf_r2": Column("Fit to Zipf's law", "From 0 for none to 1 for a perfect fit."),
        "coverage_50": Column("Words for half", "The fewest different words that make up half of the text."),
        "coverage_90": Column("Words for nine tenths", "The fewest that make up nine tenths of it."),
    },
    users_columns=field_first,
    chart=lambda _, given: charts.overview(given["source"], given["by"]),
    chart_needs="tokens",
    view=View(address="overview"),
)
def summary(source: Source, *, by: By = None, **options: Unpack[ScalableOptions]) -> Table:
    """Describe a corpus in one row, or in a row for each value of the field ``by``.

    Lengths are in characters, but ``mean_sentence_length`` is in tokens. ``hapaxes`` are the types seen
    once. ``entropy = -sum(p * log2(p))`` over the types' relative frequencies, and ``character_entropy``
    is the same over the characters of the tokens. ``zipf_exponent`` is ``s`` in the least-squares fit of
    ``log(count) = c - s * log(rank)`` over all types, weighted by ``1 / rank`` so that the long tail does not
    decide it. ``coverage_50`` and ``coverage_90`` are the fewest types that
    make up those percentages of the tokens.

    Examples
    --------
    >>> summary(["To be, or not to be."]).select("tokens", "types", "hapaxes", "top_word").row(0)
    (6, 4, 2, 'be')
    """
    from tallygram.sources.sharding import tokens_or_shards
    from tallygram.stats.description.summary import GROUPED_BYTES_PER_TOKEN, summary_table

    with tokens_or_shards(source, 0 if by is None else GROUPED_BYTES_PER_TOKEN, **options) as text:
        return Table.whole(summary_table(text, by))
