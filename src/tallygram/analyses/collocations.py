"""`collocations`: which words keep company?"""

import re
from typing import TYPE_CHECKING, Annotated, Literal, Unpack

import tallygram as tg
from tallygram import charts
from tallygram.analyses.app_view import Given, Link, Row, View, lines
from tallygram.analyses.declaration import Analysis, Column
from tallygram.analyses.shared import NGRAM, ORDER, Hide, MinCount, N, Syntax, Top
from tallygram.core.errors import OptionError
from tallygram.core.files import PathLike
from tallygram.core.options import Option, spell
from tallygram.core.progress import notice
from tallygram.core.table import Table
from tallygram.counts.orders import orders_of
from tallygram.sources.options import ScalableOptions, Source

if TYPE_CHECKING:
    pass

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
_WINDOW = 5


def _parse_window(text: str) -> int | tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})(?:,(\d{1,9}))?", text.replace(" ", ""))
    if not match:
        raise OptionError(f"{text!r} is not a window; give a number such as 5, or left and right such as 0,3.")
    return (int(match[1]), int(match[2])) if match[2] else int(match[1])


def _opens(row: Row, column: str, given: Given) -> Link | None:
    is_every_line = column in {"ngram", "frequency" if given["node"] else "count"}
    return lines(row["ngram"]) if is_every_line else None


@Analysis(
    command="collocations",
    title="Collocations",
    purpose="Study words",
    summary="Rank the phrases whose words keep company, or the words found near one word.",
    example="books/ --node water",
    columns={
        "ngram": NGRAM,
        "n": ORDER,
        "count": Column("Count", "How often the phrase occurs, or the word stands near the node."),
        "score": Column("Score", "How strongly they go together, by the chosen measure."),
        "z": Column("z", "Lambda over its standard error."),
        "left": Column("Before", "How often it stands before the node."),
        "right": Column("After", "How often it stands after it."),
        "frequency": Column("In all", "How often it occurs in the whole text."),
    },
    chart=lambda rows, given: charts.ranking(rows, "ngram", "score", "Collocations", given["measure"]),
    view=View(
        starts={"hide": True},
        applies={
            "n": lambda given: not given["node"],
            **dict.fromkeys(("window", "syntax"), lambda given: given["node"]),
        },
        opens=_opens,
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
    node: Annotated[str | None, Option("Rank the words near this one instead.", "QUERY", "Near the word")] = None,
    window: Annotated[
        int | tuple[int, int], Option("How many tokens around the node.", "N|LEFT,RIGHT", "Within", parse=_parse_window)
    ] = _WINDOW,
    syntax: Syntax = "wildcard",
    hide: Hide = None,
    merge: Annotated[PathLike | None, Option("Save an index in which each phrase found is one token.", "FILE")] = None,
    **options: Unpack[ScalableOptions],
) -> Table:
    """Rank phrases of ``n`` adjacent tokens, or the collocates of ``node``: ``ngram count score``.

    ``pmi = log2((c(x, y) / M) / (c(x) / N * c(y) / N))`` in bits, for N tokens and M pairs, with one more
    factor for each further token. The other measures take a 2 x 2 table with its margins from the phrases
    themselves; a longer phrase scores as its weakest cut into two. `tallygram.stats.association` has their formulas.

    The default, ``salience = pmi * ln(count + 1)``, favours what is both exclusive and frequent. Several orders,
    as in ``(2, 4)``, share one ranking.

    ``node`` is a query, as in `kwic`. The table then holds the tokens in its windows, each counted once, against
    the rest of the text. ``window`` may be ``(left, right)``, and stops at the sentence's ends.

    Examples
    --------
    >>> pairs = collocations(["new york is in new york state"], measure="pmi")
    >>> pairs["ngram"][0], round(pairs["score"][0], 2)
    ('new york', 2.03)
    """
    from tallygram.sources.shards import tokens_or_shards
    from tallygram.stats.collocation.tables import CollocationQuery, collocation_table
    from tallygram.stats.hiding import hiding

    if node is None and window != _WINDOW:
        raise OptionError(f"A window lies around a node; give the word as {spell('node')}, or leave out the window.")
    sides = (window[0], window[1]) if isinstance(window, tuple | list) else (window, window)
    query = CollocationQuery(orders_of(n), measure, min_count, None if hide else top, node, sides, syntax)
    if merge is None:
        opened = tokens_or_shards(source, query.bytes_per_token, **options)
        return Table.over(opened, lambda text: hiding(hide, text, top, lambda _: collocation_table(text, query)))
    if node is not None:
        raise OptionError(f"Only adjacent words can be merged; leave out {spell('node')}.")
    tokens = tg.tokenize(source, **options)  # type: ignore[misc]
    phrases = hiding(hide, tokens, top, lambda _: collocation_table(tokens, query)).collect()
    tg.merge_phrases(tokens, phrases).save(merge)
    notice(f"Saved the text to {merge}, with {phrases.height:,} phrases as single tokens.")
    return Table.whole(phrases)
