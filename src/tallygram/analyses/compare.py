"""`compare`: how alike are texts?"""

from typing import TYPE_CHECKING, Annotated, Literal, Unpack

from tallygram import charts
from tallygram.analyses.declaration import Analysis, Column
from tallygram.analyses.shared import ORDER, SCHEME_NAMES, By, N, Scheme
from tallygram.core.errors import OptionError
from tallygram.core.files import input_paths
from tallygram.core.options import Option
from tallygram.core.table import Table
from tallygram.counts.orders import orders_of
from tallygram.sources.options import Source, SourceOptions

if TYPE_CHECKING:
    pass

_PROFILE = 1000


@Analysis(
    command="compare",
    title="Similar texts",
    purpose="Compare texts",
    summary="Measure how alike texts are, in their words or in their style.",
    example="books/ --nearest 2",
    columns={
        "a": Column("Text", "One text of the pair."),
        "b": Column("Other text", "The other."),
        "n": ORDER,
        "similarity": Column("Similarity", "Higher is more alike; 1 is the same words in the same proportions."),
    },
    chart=lambda rows, _: charts.similarity(rows),
    other_charts={
        "tree": lambda rows, _: charts.dendrogram(rows),
        "clusters": lambda rows, _: charts.similarity(rows, clustered=True),
        "map": lambda rows, _: charts.text_map(rows),
    },
)
def compare(
    source: Source,
    n: N = 1,
    *,
    measure: Annotated[Literal["cosine", "overlap"], Option("How to measure likeness.", label="Measure")] = "cosine",
    scheme: Annotated[
        Scheme | None, Option("Cosine: weigh the counts by TF-IDF.", label="Weights", names=SCHEME_NAMES)
    ] = None,
    profile: Annotated[int, Option("Overlap: how many n-grams describe a text.", "N", least=1)] = _PROFILE,
    rarest: Annotated[bool, Option("Overlap: take the rarest, not the commonest.")] = False,
    mystery: Annotated[
        Source | None, Option("Compare this with each text.", "INPUT", parse=input_paths, repeated=True)
    ] = None,
    nearest: Annotated[int | None, Option("Give each text only its nearest.", "K", least=1)] = None,
    top: Annotated[int | None, Option("Keep only the first rows of each order.", "N", least=0)] = None,
    by: By = None,
    **options: Unpack[SourceOptions],
) -> Table:
    """Compare every pair of documents, or of the groups in ``by``: ``a b similarity``, the most alike first.

    Ties keep the documents' order. The similarity of a text with no n-grams is null.

    Parameters
    ----------
    n
        The n-gram order. With several, as in ``(1, 5)``, each is compared on its own, in rows marked ``n``.
    measure
        ``"cosine"``: ``a · b / (|a| |b|)``, on the counts or on their weights under a TF-IDF ``scheme``.
        ``"overlap"``: the n-grams that two profiles share, over the size of the larger. A profile is a text's
        ``profile`` commonest (or ``rarest``) n-grams, ties by code point.
    mystery
        Other texts. Each is ``a`` and is compared with all of ``source``, which alone gives the IDF.
    nearest
        Give each ``a`` only this many ``b``.
    top
        Keep this many rows of each order: 1 is the closest pair. Neither this nor ``nearest`` holds all pairs.

    Examples
    --------
    >>> compare(["tea milk", "", "tea"]).to_series(2).round(4).to_list()
    [0.7071, None, None]
    """
    from tallygram.sources.opening import as_tokens, second_source
    from tallygram.stats.likeness.comparison import ComparisonQuery, comparison_table

    if scheme is not None and measure != "cosine":
        raise OptionError("A scheme weighs the counts for the cosine; leave it out for the overlap.")
    if measure != "overlap" and (rarest or profile != _PROFILE):
        raise OptionError("Profiles belong to the measure overlap; choose it, or leave out their options.")
    query = ComparisonQuery(orders_of(n), measure, scheme, profile, rarest, nearest, top, by)
    tokens = as_tokens(source, **options)
    unknown = None if mystery is None else as_tokens(second_source(mystery, options), settings=tokens.settings)
    return comparison_table(tokens, query, unknown)
