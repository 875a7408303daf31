"""`sketch`: what does a word do, and what is done to it?"""

from typing import Annotated, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import Column, Link, TableCell, lines
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import Hide, MinCount
from tallygram.core.options import Option
from tallygram.core.table import Table
from tallygram.sources.options import Source, SourceOptions


def _relation_lines(cell: TableCell, **collocate: str) -> Link:
    return lines(cell.given["word"], None, "wildcard", relation=cell.row["relation"], **collocate)


def _pair_lines(cell: TableCell) -> Link:
    return _relation_lines(cell, collocate=cell.row["word"])


@Analysis(
    command="sketch",
    title="Word sketch",
    purpose="Study words",
    summary="List a word's typical subjects, objects, modifiers and other partners, in tagged text.",
    method="The collocates in each grammatical relation were ranked by logDice (Rychlý 2008).",
    example="water treebank.conllu",
    columns={
        "relation": Column(
            "Relation", "How the two words are joined; ~ stands for the word of the sketch.", opens=_relation_lines
        ),
        "word": Column("Word", "The other word.", opens=_pair_lines),
        "count": Column("Count", "How often they stand in that relation.", opens=_pair_lines),
        "score": Column("Score", "How typical that is, as logDice: 14 at most, and one less is half as typical."),
    },
    chart=lambda rows, _: charts.rankings_by(rows, "relation", "word", "score", "logDice"),
    screen_top=5,
    view=View(
        beside="collocations",
        prompt="Give a word of a tagged text, such as run or run_VERB.",
        starts={"top": 10},
        needs_tags=True,
    ),
)
def sketch(
    source: Source,
    word: Annotated[
        str, Option("A lemma, with a tag if you like: run_VERB.", metavar="WORD", label="Word", positional=True)
    ],
    *,
    min_count: MinCount = 2,
    top: Annotated[int | None, Option("Keep only the first rows of each relation.", label="For each", least=0)] = None,
    hide: Hide = None,
    **options: Unpack[SourceOptions],
) -> Table:
    """A word's collocates by grammatical relation: ``relation word count score``.

    The relations come from the text's dependencies, or else from patterns of its tags. The commonest comes first.
    ``score = 14 + log2(2 * count / (a + b))`` is logDice, where ``a`` counts the word's pairs in that relation, and
    ``b`` the collocate's pairs in it with any word.

    Examples
    --------
    >>> rows = {"doc_id": [1] * 4, "token": "strong tea strong coffee".split(), "pos": ["ADJ", "NOUN"] * 2}
    >>> sketch(rows, "tea", min_count=1).select("relation", "word", "count").rows()
    [('modifier', 'strong', 1)]
    """
    from tallygram.query.search import check_query
    from tallygram.sources.opening import tokenize
    from tallygram.stats.collocation.tables import sketch_table

    check_query(word, "exact")
    return sketch_table(tokenize(source, **options), word, min_count, top, hide)
