"""`compare`: how alike are texts?"""

from typing import TYPE_CHECKING, Annotated, Any, Final, Literal, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import (
    NGRAM,
    ORDER,
    PAIR_ROWS,
    Column,
    Given,
    Link,
    TableCell,
    named_documents,
    pair_passage,
)
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import SCHEME_NAMES, By, N, Scheme
from tallygram.core.errors import OptionError
from tallygram.core.files import input_paths
from tallygram.core.options import Option, Takes, spell
from tallygram.core.table import Table
from tallygram.counts.orders import orders_of
from tallygram.sources.options import Source, SourceOptions

if TYPE_CHECKING:
    import polars as pl

SIMILARITY_SCHEME: Final = "sklearn-sublinear"
"""What the app and the report weigh by: under plain counts, function words make all texts look alike."""
_PROFILE = 1000
_MEASURE_NAMES = {
    "cosine": "Vocabulary (cosine)",
    "overlap": "Commonest words shared",
    "delta": "Style (Cosine Delta)",
    "burrows": "Style (Burrows's Delta)",
}
_CITED = {
    "cosine": "the cosine similarity of their n-gram vectors (Salton, Wong and Yang 1975)",
    "overlap": "the share of n-grams that their profiles have in common",
    "delta": "Cosine Delta (Smith and Aldridge 2011)",
    "burrows": "Burrows's Delta (Burrows 2002), given as the similarity 1 / (1 + Delta)",
}


def _text(cell: TableCell) -> Link:
    return named_documents(cell) if cell.row.get(f"{cell.column}_row") is None else pair_passage(cell)


def _chart(rows: "pl.DataFrame", given: Given) -> Any:
    if given["explain"]:
        rows = rows.drop_nulls("pull")
        first_pair = rows.join(rows.head(1), on=["a", "b"], how="semi", maintain_order="left")
        return charts.ranking(first_pair, "ngram", "pull", "What draws them together", "Pull")
    is_every_pair = given["top"] is None and given["nearest"] is None and given["mystery"] is None
    suits_tree = "distance" in rows.columns or given["label_by"] or given["colour_by"]
    is_tree = suits_tree and "n" not in rows.columns and is_every_pair
    return charts.dendrogram(rows) if is_tree else charts.similarity(rows)


@Analysis(
    command="compare",
    title="Similar texts",
    purpose="Compare texts",
    summary="Measure how alike texts are, in their words or in their style.",
    method=lambda given: f"Texts were compared by {_CITED[given['measure']]}.",
    example="books/ --nearest 2",
    columns={
        "a": Column("Text", "One text of the pair.", "name", opens=_text),
        "b": Column("Other text", "The other.", "name", opens=_text),
        "n": ORDER,
        "similarity": Column("Similarity", "Higher is more alike; 1 is the same words in the same proportions."),
        "distance": Column("Distance", "Delta itself: 0 for the same style."),
        "ngram": NGRAM,
        "pull": Column("Pull", "How much this word does to draw the two together."),
        "a_z": Column("Use in the text", "How much more than usual it uses the word, in standard deviations."),
        "b_z": Column("Use in the other", "The same for the other text."),
        **PAIR_ROWS,
        **{
            f"{side}_{kind}": Column(kind.capitalize(), "Its value of the field, for a tree or a map.", "detail")
            for side in "ab"
            for kind in ("label", "colour")
        },
    },
    chart=_chart,
    on_screen=lambda rows: rows.drop("a_row", "b_row", strict=False),
    other_charts={
        "tree": lambda rows, _: charts.dendrogram(rows),
        "clusters": lambda rows, _: charts.similarity(rows, clustered=True),
        "map": lambda rows, _: charts.text_map(rows),
    },
    view=View(
        address="similarity",
        variants={"Style": {"measure": "delta"}},
        starts={"scheme": SIMILARITY_SCHEME},
        grouping="texts",
        applies={
            "scheme": lambda given: given["measure"] == "cosine",
            "profile": lambda given: given["measure"] != "cosine",
        },
        without_control=("rarest", "culling", "explain", "nearest"),
        charted_rows=45_000,
        most_texts=200_000,
    ),
)
def compare(
    source: Source,
    n: N = 1,
    *,
    measure: Annotated[
        Literal["cosine", "overlap", "delta", "burrows"],
        Option("How to measure likeness; delta is for authorship.", label="Measure", names=_MEASURE_NAMES),
    ] = "cosine",
    scheme: Annotated[
        Scheme | None, Option("Cosine: weigh the counts by TF-IDF.", label="Weights", names=SCHEME_NAMES)
    ] = None,
    profile: Annotated[
        int, Option("Overlap, Delta: how many of the commonest n-grams count.", label="Commonest words", least=1)
    ] = _PROFILE,
    rarest: Annotated[bool, Option("Overlap: take the rarest, not the commonest.")] = False,
    culling: Annotated[
        float,
        Option("Delta: only n-grams that this share of the texts hold, from 0 to 1.", Takes.SHARE, least=0, most=1),
    ] = 0.0,
    explain: Annotated[bool, Option("Delta: the ten words that do most to draw each pair together.")] = False,
    mystery: Annotated[
        Source | None, Option("Compare this with each text.", Takes.INPUT, parse=input_paths, repeated=True)
    ] = None,
    nearest: Annotated[int | None, Option("Give each text only its nearest.", Takes.COUNT, least=1)] = None,
    top: Annotated[int | None, Option("Keep only the first rows of each order.", least=0)] = None,
    by: By = None,
    label_by: Annotated[str | None, Option("Tree, map: name the texts by this field.", Takes.FIELD)] = None,
    colour_by: Annotated[str | None, Option("Tree, map: colour the texts by this field.", Takes.FIELD)] = None,
    **options: Unpack[SourceOptions],
) -> Table:
    """Compare every pair of documents, or of the groups in ``by``: ``a b similarity``, the most alike first.

    Documents' numbers follow, as ``a_row b_row``. Ties keep the documents' order. The similarity of a text with no
    n-grams is null; so is the Delta of one of under 100 words, or of a ``mystery`` of under 500.

    Parameters
    ----------
    n
        The n-gram order. With several, as in ``(1, 5)``, each is compared on its own, in rows marked ``n``.
    measure
        ``"cosine"``: ``a · b / (|a| |b|)``, on the counts or on their weights under a TF-IDF ``scheme``.
        ``"overlap"``: the n-grams that two profiles share, over the size of the larger. A profile is a text's
        ``profile`` commonest (or ``rarest``) n-grams, ties by code point.
        ``"delta"``: Cosine Delta, the cosine of the z-scores of the corpus's ``profile`` commonest n-grams.
        ``"burrows"``: ``1 / (1 + delta)``, where Burrows's Delta is the mean of ``|z(a) - z(b)|``.
    mystery
        Other texts. Each is ``a`` and is compared with all of ``source``, which alone gives the IDF and the z-scores.
    nearest
        Give each ``a`` only this many ``b``.
    top
        Keep this many rows of each order: 1 is the closest pair. Neither this nor ``nearest`` holds all pairs.
    label_by, colour_by
        Fields to add as ``a_label b_label`` and ``a_colour b_colour``, which trees and maps then show.

    Examples
    --------
    >>> compare(["tea milk", "", "tea"]).to_series(2).round(4).to_list()
    [0.7071, None, None]
    """
    from tallygram.sources.opening import as_tokens, second_source
    from tallygram.stats.likeness.comparison import ComparisonQuery, comparison_table
    from tallygram.stats.likeness.text_labels import with_labels

    query = ComparisonQuery(orders_of(n), measure, scheme, profile, rarest, nearest, top, by, culling, explain)
    for name, is_given, measures in (
        ("scheme", scheme is not None, ["cosine"]),
        ("rarest", rarest, ["overlap"]),
        ("profile", profile != _PROFILE, ["overlap", "delta", "burrows"]),
        ("culling", culling, ["delta", "burrows"]),
        ("explain", explain, ["delta", "burrows"]),
    ):
        if is_given and measure not in measures:
            raise OptionError(f"{spell(name)} has no effect on {measure}; choose the measure {' or '.join(measures)}.")
    fields = {kind: name for kind, name in (("label", label_by), ("colour", colour_by)) if name is not None}
    if fields and mystery is not None:
        raise OptionError(f"A tree or a map cannot show {spell('mystery')}; give those texts with the others.")
    tokens = as_tokens(source, **options)
    unknown = None if mystery is None else as_tokens(second_source(mystery, options), settings=tokens.settings)
    table = comparison_table(tokens, query, unknown)
    return Table.whole(with_labels(table.collect(), tokens.meta, by, fields), table.total) if fields else table
