"""`network`: which words are linked by the company that they keep?"""

from typing import Annotated, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import Column, Link, TableCell, lines
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import SPAN, MinCount, Span, Syntax
from tallygram.core.options import Option, Takes
from tallygram.core.table import Table
from tallygram.sources.options import Source, SourceOptions


def _lines(cell: TableCell) -> Link:
    """The lines of the source word: all of them from its own cell, and else those in which the target is near."""
    source, given = cell.row["source"], cell.given
    near = {} if cell.column == "source" else {"collocate": cell.row["target"], "span": given["window"]}
    return lines(source, syntax=given["syntax"] if source == given["node"] else "exact", **near)


@Analysis(
    command="network",
    title="Network",
    purpose="Study words",
    summary="Link a word to its collocates and to theirs, or link the strongest pairs of the text.",
    method=(
        "Links were weighted by salience, which is pointwise mutual information times the logarithm of the count "
        "plus one (after Kilgarriff and Tugwell 2001), lowered for pairs that few documents hold."
    ),
    example="books/ --node water --plot water.png -o water.gexf",
    columns={
        "source": Column("Word", "One end of the link.", opens=_lines),
        "target": Column("Collocate", "A word that stands near it.", opens=_lines),
        "weight": Column("Strength", "The collocate's salience, as in Collocations."),
        "count": Column("Count", "How often it stands near the word.", opens=_lines),
    },
    chart=lambda rows, given: charts.network(rows, given["node"]),
    view=View(beside="collocations", applies={"syntax": lambda given: given["node"]}, exports={"gexf": "Gephi"}),
)
def network(
    source: Source,
    *,
    node: Annotated[str | None, Option("Start from this word or query.", Takes.QUERY, "Around the word")] = None,
    edges: Annotated[int, Option("The most links.", label="Links", least=1, most=500)] = 60,
    window: Span = SPAN,
    min_count: MinCount = 3,
    syntax: Syntax = "wildcard",
    function_words: Annotated[bool, Option("Link function words too.", label="With function words")] = False,
    **options: Unpack[SourceOptions],
) -> Table:
    """A row for each link between two words: ``source target weight count``. ``write_table`` saves it as ``.gexf``.

    ``weight`` and ``count`` are the score and the count that `collocations` gives ``target`` with ``source`` as its
    node. With ``node``, a quarter of the links go to its strongest collocates, and each of those gets three of its
    own. Without it, the links are the strongest of the 120 commonest words, at most four from each.

    Examples
    --------
    >>> network(["Strong tea. Fresh bread. We like the garden."] * 3, node="tea").select("source", "target").rows()
    [('tea', 'strong')]
    """
    import numpy as np

    from tallygram.query.search import tokens_for
    from tallygram.query.windows import sides_of
    from tallygram.stats.collocation.networks import network_table
    from tallygram.stats.collocation.tables import CollocationQuery
    from tallygram.stats.hiding import likely_function_words

    query = CollocationQuery([2], "salience", min_count, None, node, sides_of(window), syntax)
    tokens = tokens_for(source, [] if node is None else [node], syntax, options, keep_text=False)
    hidden = np.zeros(len(tokens.vocabulary), np.bool_) if function_words else likely_function_words(tokens)
    return Table.whole(network_table(tokens, query, hidden, edges))
