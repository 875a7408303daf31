"""`collocations`: which words keep company?"""

from typing import Annotated, Literal, Unpack

import tallygram as tg
from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import NGRAM, ORDER, Column, Link, TableCell, field_first, lines, ngram_lines
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import SPAN, By, Hide, MinCount, N, Syntax, Top, parse_window
from tallygram.core.errors import OptionError
from tallygram.core.files import PathLike
from tallygram.core.options import Option, Takes, spell
from tallygram.core.progress import notice
from tallygram.core.running.budget import current, notice_unused_resources
from tallygram.core.table import Table
from tallygram.counts.orders import orders_of
from tallygram.sources.options import ScalableOptions, Source

_MEASURE_NAMES = {
    "salience": "Salience: strong and frequent",
    "logdice": "logDice: typical",
    "log-likelihood": "Log-likelihood: surely no chance",
    "pmi": "PMI: seldom apart",
    "npmi": "Normalised PMI",
    "t-score": "t-score: frequent",
    "chi-squared": "Chi-squared",
    "lambda": "Lambda, as in quanteda",
}
_SYNONYMS = {"g2": "log-likelihood", "llr": "log-likelihood", "chi2": "chi-squared", "log-dice": "logdice"}
Measure = Literal["salience", "logdice", "log-likelihood", "pmi", "npmi", "t-score", "chi-squared", "lambda"]
_CITED = {
    "salience": (
        "salience, which is pointwise mutual information times the logarithm of the count plus one "
        "(after Kilgarriff and Tugwell 2001), lowered for phrases that few documents hold"
    ),
    "logdice": "logDice (Rychlý 2008)",
    "log-likelihood": "the log-likelihood ratio G² (Dunning 1993)",
    "pmi": "pointwise mutual information in bits (Church and Hanks 1990)",
    "npmi": "normalised pointwise mutual information (Bouma 2009)",
    "t-score": "the t-score (Church, Gale, Hanks and Hindle 1991)",
    "chi-squared": "chi-squared with no continuity correction (Pearson 1900)",
    "lambda": "lambda, the highest interaction of a log-linear model (Blaheta and Johnson 2001)",
}


def _counted_lines(cell: TableCell) -> Link:
    """The lines of a phrase; or those of the node that have this collocate, on the side that the column counts."""
    given = cell.given
    if not given["node"]:
        return ngram_lines(cell)
    side = {"side": cell.column} if cell.column in {"left", "right"} else {}
    return lines(given["node"], cell.among, given["syntax"], collocate=cell.row["ngram"], span=given["window"], **side)


@Analysis(
    command="collocations",
    title="Collocations",
    purpose="Study words",
    summary="Rank the phrases whose words keep company, or the words found near one word.",
    method=lambda given: f"Collocations were ranked by {_CITED[given['measure']]}.",
    example="books/ --node water",
    columns={
        "ngram": NGRAM.opening(_counted_lines),
        "n": ORDER,
        "count": Column(
            "Count", "How often the phrase occurs, or the word stands near the node.", opens=_counted_lines
        ),
        "score": Column("Score", "How strongly they go together, by the chosen measure."),
        "z": Column("z", "Lambda over its standard error."),
        "left": Column("Before", "How often it stands before the node.", opens=_counted_lines),
        "right": Column("After", "How often it stands after it.", opens=_counted_lines),
        "frequency": Column("In all", "How often it occurs in the whole text.", opens=ngram_lines),
    },
    users_columns=field_first,
    chart=lambda rows, given: (
        charts.rankings_by(rows, rows.columns[0], "ngram", "score", given["measure"])
        if given["by"]
        else charts.ranking(rows, "ngram", "score", "Collocations", given["measure"])
    ),
    view=View(
        starts={"hide": True},
        applies={
            "n": lambda given: not given["node"],
            **dict.fromkeys(("window", "syntax"), lambda given: given["node"]),
        },
        bars="score",
    ),
)
def collocations(
    source: Source,
    n: N = 2,
    *,
    measure: Annotated[
        Measure, Option("How to score them.", label="Measure", names=_MEASURE_NAMES, synonyms=_SYNONYMS)
    ] = "salience",
    min_count: MinCount = 2,
    top: Top = None,
    node: Annotated[str | None, Option("Rank the words near this one instead.", Takes.QUERY, "Near the word")] = None,
    window: Annotated[
        int | tuple[int, int], Option("How many tokens around the node.", Takes.WINDOW, "Within", parse=parse_window)
    ] = SPAN,
    syntax: Syntax = "wildcard",
    by: By = None,
    hide: Hide = None,
    merge: Annotated[
        PathLike | None, Option("Save an index in which each phrase found is one token.", Takes.OUTPUT)
    ] = None,
    **options: Unpack[ScalableOptions],
) -> Table:
    """Rank phrases of ``n`` adjacent tokens, or the collocates of ``node``: ``ngram count score``.

    ``pmi = log2((c(x, y) / M) / (c(x) / N * c(y) / N))`` in bits, for N tokens and M pairs, with one more
    factor for each further token. The other measures take a 2 x 2 table with its margins from the phrases
    themselves; a longer phrase scores as its weakest cut into two. `tallygram.stats.association` has their formulas.

    The default, ``salience = pmi * ln(count + 1)``, favours what is both exclusive and frequent. There a
    count is scaled by ``d / min(count, D)``, where d of the D documents hold it. Several orders, as in
    ``(2, 4)``, share one ranking.

    ``node`` is a query, as in `kwic`. The table then holds the tokens in its windows, each counted once, against
    the rest of the text. ``window`` may be ``(left, right)``, and stops at the sentence's ends. ``tags`` and
    ``stopwords`` choose the collocates, and never remove the node.

    With ``by``, the field comes first, and each group is ranked as a corpus of its own.

    Examples
    --------
    >>> pairs = collocations(["new york is in new york state"], measure="pmi")
    >>> pairs["ngram"][0], round(pairs["score"][0], 2)
    ('new york', 2.03)
    """
    from tallygram.query.search import needs_text, tokens_for
    from tallygram.query.windows import sides_of
    from tallygram.sources.sharding import tokens_or_shards
    from tallygram.sources.shards import Shards
    from tallygram.stats.collocation.tables import CollocationQuery, by_group, collocation_table
    from tallygram.stats.hiding import hiding

    if node is None and window != SPAN:
        raise OptionError(f"A window lies around a node; give the word as {spell('node')}, or leave out the window.")
    if merge is not None and (node is not None or by is not None):
        raise OptionError(f"Only a corpus's own phrases can be merged; leave out {spell('node')} and {spell('by')}.")
    query = CollocationQuery(orders_of(n), measure, min_count, None if hide else top, node, sides_of(window), syntax)
    queries = [] if node is None else [node]

    def ranked(text: "tg.Tokens | Shards") -> Table:
        return hiding(hide, text, top, lambda _: collocation_table(text, query))

    if merge is None and by is None and not needs_text(source, queries, syntax, options):
        return Table.over(tokens_or_shards(source, query.bytes_per_token, **options), ranked)
    job = "merging" if merge is not None else "a ranking by group" if by is not None else "this node"
    notice_unused_resources({"memory": current().memory, "executor": current().executor}, job)
    tokens = tokens_for(source, queries, syntax, options, keep_text=merge is not None)
    if merge is None:
        return ranked(tokens) if by is None else by_group(tokens, by, ranked)
    phrases = ranked(tokens).collect()
    tg.merge_phrases(tokens, phrases).save(merge)
    notice(f"Saved the text to {merge}, with {phrases.height:,} phrases as single tokens.")
    return Table.whole(phrases)
