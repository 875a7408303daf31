"""`reuse` and `repeats`: which passages do texts share, and which phrases come back?"""

import re
from typing import TYPE_CHECKING, Annotated, Unpack

from tallygram.analyses.app_view import View
from tallygram.analyses.columns import (
    CONCORDANCE,
    COUNT,
    DOCUMENTS,
    PAIR_ROWS,
    Column,
    Link,
    Numbered,
    TableCell,
    pair_passage,
    row_passage,
    side_by_side,
)
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import Top
from tallygram.core.errors import OptionError
from tallygram.core.files import input_paths
from tallygram.core.options import Option, Takes
from tallygram.core.table import Table
from tallygram.counts.orders import HIGHEST_ORDER
from tallygram.sources.options import Source, SourceOptions

if TYPE_CHECKING:
    import polars as pl

_SCREEN_CHARACTERS = 60
_USUAL_RUN, _USUAL_WORDS = 5, 20


def on_screen(rows: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    text = pl.col("^(a_)?text$").str.slice(0, 10 * _SCREEN_CHARACTERS).str.replace_all(r"\s+", " ")
    cut = text.str.replace(rf"^(.{{{_SCREEN_CHARACTERS}}}).+", "${1}…")
    return rows.with_columns(cut).drop("b_text", "a_row", "b_row", "row", "a_end", "b_end", "end", strict=False)


def _their_passages(cell: TableCell) -> Link:
    return Link("reuse", among=Numbered((cell.row["a_row"], cell.row["b_row"])), keeps=("n", "min_words", "gap"))


def _places(cell: TableCell) -> Link:
    places = cell.given["source"].places
    row = int(places.rows[cell.row["row"]]) if places else cell.row["row"]
    return Link("repeats", {"at": (row, cell.row["start"])}, keeps=("min_words", "min_count"))


def _parse_place(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"(\d{1,12}), ?(\d{1,12})", text)):
        raise OptionError(f"{text!r} is not a place; give a phrase's row and start, such as 0,120.")
    return int(found[1]), int(found[2])


@Analysis(
    command="reuse",
    title="Reused passages",
    purpose="Compare texts",
    summary="Find the passages that two documents share, even with small changes.",
    method="Shared passages were found by chaining the runs of n words that occur in both texts.",
    example="notes.txt --against books/",
    columns={
        "a": Column("Document", "The earlier of the pair: by date, or else in the input.", "name", opens=pair_passage),
        "a_start": Column("Start", "Where the passage starts in it, in characters.", "detail"),
        "a_end": Column("End", "Where it ends.", "detail"),
        "b": Column("Other document", "The later one.", "name", opens=pair_passage),
        "b_start": Column("Start there", "Where the passage starts in that.", "detail"),
        "b_end": Column("End there", "Where it ends.", "detail"),
        "words": Column("Words", "How many words of the first document the passage, or all of them, take up."),
        "similarity": Column(
            "Similarity", "The share of the two passages' words that match: 1 is word for word.", opens=side_by_side
        ),
        "a_text": Column("Passage", "As the first document has it."),
        "b_text": Column("Passage there", "As the other has it."),
        **PAIR_ROWS,
        "passages": Column("Passages", "How many the two documents share.", opens=_their_passages),
        "a_share": Column("Share", "How much of the first document they take up.", "share"),
        "b_share": Column("Share there", "How much of the other.", "share"),
    },
    on_screen=on_screen,
    view=View(without_control=("max_documents",), layout=lambda given: "table" if given["summary"] else "passages"),
)
def reuse(
    source: Source,
    n: Annotated[
        int,
        Option(
            "How many equal words in a row start a passage.", Takes.ORDERS, "Shortest run", least=2, most=HIGHEST_ORDER
        ),
    ] = _USUAL_RUN,
    *,
    against: Annotated[
        Source | None,
        Option("Compare with this only, and not within INPUT.", Takes.INPUT, parse=input_paths, repeated=True),
    ] = None,
    min_words: Annotated[
        int | None,
        Option(
            "The fewest matching words in a passage: 20, or one run if runs are over 5.", label="Least words", least=1
        ),
    ] = None,
    gap: Annotated[int, Option("How many words may differ in a row.", label="Widest gap", least=0, most=200)] = 25,
    max_documents: Annotated[
        int | None,
        Option(
            "Set aside wording that more hold. Within one corpus: 90%, from 30 to 100.",
            Takes.COUNT,
            least=2,
            most=10**6,
        ),
    ] = None,
    within: Annotated[bool, Option("Compare each document with itself too.", label="Within a document too")] = False,
    summary: Annotated[bool, Option("A row for each pair of documents.", label="Sum up by pair")] = False,
    top: Top = None,
    **options: Unpack[SourceOptions],
) -> Table:
    """Passages that two documents share, the longest first: ``a a_start a_end b b_start b_end words``, and more.

    Equal runs of ``n`` words are chained where at most ``gap`` words lie between them in both documents, so
    edits, omissions and slips of OCR do not cut a passage. A lone document is compared with itself. Boilerplate
    is set aside within one corpus, with a notice, but not ``against`` another.

    Examples
    --------
    >>> texts = ["So the quick brown fox jumps over the lazy dog.", "A quick brown fox jumps over one lazy dog!"]
    >>> reuse(texts, min_words=6).select("a_start", "b_start", "words", "b_text").row(0)
    (7, 2, 8, 'quick brown fox jumps over one lazy dog')
    """
    from tallygram.sources.opening import second_source, tokenize
    from tallygram.stats.copies.passage_tables import find_reuse, pair_summary, passage_table

    tokens = tokenize(source, keep_text=not summary, **options)
    other = None
    if against is not None:
        other = tokenize(second_source(against, options), tokens.settings, keep_text=not summary)
    # If the user sets only one of ``n`` and ``min_words``, the other's default must not hide passages of that length.
    if min_words is None:
        min_words = n if n > _USUAL_RUN else _USUAL_WORDS
    elif n == _USUAL_RUN:
        n = max(min(n, min_words), 2)
    found = find_reuse(tokens, other, n, gap, min_words, max_documents, within)
    return (pair_summary if summary else passage_table)(found, top)


@Analysis(
    command="repeats",
    title="Repeated phrases",
    purpose="Describe a corpus",
    summary="Find the longest phrases that come back word for word.",
    example="books/ --min-words 4",
    columns={
        "words": Column("Words", "How long the phrase is."),
        "count": COUNT.opening(_places),
        "documents": DOCUMENTS,
        "document": Column(
            "Found in", "The first document in which it is no part of a longer repeat.", "name", opens=row_passage
        ),
        "start": Column("Start", "Where it starts there, in characters.", "detail"),
        "end": Column("End", "Where it ends.", "detail"),
        "text": Column("Phrase", "As it is written there.", opens=row_passage),
        "row": Column("Row", "That document's place in the input, from 0.", "detail"),
    },
    on_screen=on_screen,
    users_columns=lambda names, given: CONCORDANCE if given["at"] else {},
    view=View(
        beside="ngrams",
        applies={"at": lambda given: given["at"]},
        layout=lambda given: "lines" if given["at"] else "table",
    ),
)
def repeats(
    source: Source,
    *,
    min_words: Annotated[
        int, Option("The fewest words in a phrase.", label="Least words", least=2, most=HIGHEST_ORDER)
    ] = 8,
    min_count: Annotated[int, Option("How often it must occur.", Takes.COUNT, "Least count", least=2)] = 2,
    at: Annotated[
        tuple[int, int] | None,
        Option(
            "Show each use of the phrase that is listed at this place.",
            Takes.WINDOW,
            "Uses of the phrase at",
            metavar="ROW,START",
            parse=_parse_place,
        ),
    ] = None,
    top: Top = None,
    **options: Unpack[SourceOptions],
) -> Table:
    """The phrases that occur at least ``min_count`` times, the longest first. They may span punctuation.

    A phrase that only ever occurs inside longer ones of the list is left out. With ``at``, a phrase's ``row`` and
    ``start``, the table is that of `kwic`, with a line for each time that it is counted.

    Examples
    --------
    >>> repeats(["to be or not to be", "To be, or not. To see"], min_words=2).select("text", "count").rows()
    [('to be or not to', 2), ('to be', 3)]
    """
    from tallygram.sources.opening import tokenize
    from tallygram.stats.copies.repeats import repeat_table

    return repeat_table(tokenize(source, **options), min_words, min_count, top, at)
