"""`diversity`: how varied is each text's vocabulary?"""

from typing import Annotated, Unpack

from tallygram.analyses.app_view import View
from tallygram.analyses.columns import TOKENS, TYPES, Column, field_first
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import GROUPING
from tallygram.core.options import Option
from tallygram.core.table import Table
from tallygram.sources.options import Source, SourceOptions


@Analysis(
    command="diversity",
    title="Variety",
    purpose="Describe a corpus",
    summary="Measure how varied each document's vocabulary is.",
    method=(
        "Lexical diversity was measured by the type-token ratio, its moving average (MATTR; Covington and McFall "
        "2010), MTLD (McCarthy and Jarvis 2010) and Yule's K (Yule 1944)."
    ),
    example="books/ --window 50",
    columns={
        "tokens": TOKENS,
        "types": TYPES,
        "ttr": Column("Type-token ratio", "Different words over all words. It falls as a text grows."),
        "mattr": Column("Moving ratio", "That ratio's mean over every window, which suits texts of any length."),
        "mtld": Column("MTLD", "How many words pass, on average, before the ratio falls to 0.72."),
        "yule_k": Column("Yule's K", "Higher where the same words come back more often."),
    },
    users_columns=field_first,
    view=View(beside="stats", grouping="texts", bars="mattr"),
)
def diversity(
    source: Source,
    *,
    by: Annotated[str, GROUPING] = "document",
    window: Annotated[int, Option("The number of tokens in MATTR's window.", label="Window", least=1)] = 100,
    **options: Unpack[SourceOptions],
) -> Table:
    """A row for each document, or each value of ``by``: ``tokens types ttr mattr mtld yule_k``.

    With N tokens and V types, ``ttr = V / N``. ``mattr`` is the mean TTR of every run of ``window`` tokens, and
    null for a shorter text. ``mtld`` is N over the number of stretches in which the TTR falls to 0.72, counting
    the last in part, averaged over both directions; it is null if no word repeats.
    ``yule_k = 1e4 * (sum(count²) - N) / N²``. A group's documents are joined in their order.

    Examples
    --------
    >>> diversity(["a b a b c c", "x y"], window=4)["mattr"].round(4).to_list()
    [0.6667, None]
    """
    from tallygram.sources.opening import as_tokens
    from tallygram.stats.description.diversity import diversity_table

    return Table.whole(diversity_table(as_tokens(source, **options), by, window))
