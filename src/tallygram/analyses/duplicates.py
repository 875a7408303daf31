"""`duplicates`: which documents are the same, or nearly?"""

from typing import Annotated, Unpack

from tallygram.analyses.app_view import View
from tallygram.analyses.columns import CONCORDANCE, PAIR_ROWS, ROW, Column, pair_passage, side_by_side
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import Top
from tallygram.core.options import Option, Takes
from tallygram.core.table import Table
from tallygram.counts.orders import HIGHEST_ORDER
from tallygram.sources.options import Source, SourceOptions


@Analysis(
    command="duplicates",
    title="Duplicates",
    purpose="Compare texts",
    summary="Find the documents that are the same, or nearly so.",
    method="Documents were compared by the exact Jaccard similarity of their sets of n-grams (Broder 1997).",
    example="books/ --docs paragraph --threshold 0.8",
    columns={
        "a": Column("Document", "The earlier of the pair: by date, or else in the input.", "name", opens=pair_passage),
        "b": Column("Its duplicate", "The later one.", "name", opens=pair_passage),
        "similarity": Column(
            "Similarity",
            "The share of their runs of words that both have: 1 is all. Click it for the differences.",
            opens=side_by_side,
        ),
        **PAIR_ROWS,
        "group": Column("Group", "The group's number, the largest first."),
        "document": CONCORDANCE["document"],
        "survivor": Column("Kept", "True for the first document of each group, which is the one to keep."),
        "size": Column("Copies", "How many documents the group has."),
        "row": ROW,
    },
    view=View(beside="reuse", bars="similarity"),
)
def duplicates(
    source: Source,
    n: Annotated[int, Option("How many words make a run.", Takes.ORDERS, "Length", least=1, most=HIGHEST_ORDER)] = 3,
    *,
    threshold: Annotated[
        float, Option("The least similarity, up to 1.", Takes.SHARE, "Least similarity", least=0.01, most=1)
    ] = 0.8,
    groups: Annotated[
        bool, Option("List groups with one survivor each, in place of pairs.", label="As groups")
    ] = False,
    top: Top = None,
    **options: Unpack[SourceOptions],
) -> Table:
    """Every pair of documents whose similarity reaches ``threshold``, exactly: ``a b similarity a_row b_row``.

    The similarity is Jaccard's, ``|A ∩ B| / |A ∪ B|``, over the documents' sets of n-grams. Here those span
    punctuation and sentence ends. A text too short for an n-gram is compared whole, and one with no words is
    nobody's duplicate. A group is the documents that a chain of such pairs links.

    Examples
    --------
    >>> duplicates(["Tea is hot today.", "Rum!", "tea is hot, today", "rum"]).select("a", "b", "similarity").rows()
    [('1', '3', 1.0), ('2', '4', 1.0)]
    """
    from tallygram.sources.opening import as_tokens
    from tallygram.stats.copies.duplicates import group_table, pair_table

    return (group_table if groups else pair_table)(as_tokens(source, **options), float(threshold), n, top)
