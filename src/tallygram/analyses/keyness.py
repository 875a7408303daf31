"""`keyness`: which words set one group of texts apart from another?"""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import NGRAM, Column, Given, Link, Picker, TableCell, lines
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import By, Hide, MinCount, Top
from tallygram.core.errors import OptionError, listing
from tallygram.core.files import input_paths
from tallygram.core.options import Option, Takes, spell
from tallygram.core.table import Table
from tallygram.counts.orders import orders_of
from tallygram.sources.options import ScalableOptions, Source

if TYPE_CHECKING:
    import polars as pl

    from tallygram.core.arrays import Bools
    from tallygram.sources.shards import Shards
    from tallygram.tokens.tokens import Tokens

_CORRECTION_NAMES = {"holm": "Holm", "bonferroni": "Bonferroni", "fdr": "False discovery rate", "none": "None"}
_RANK_NAMES = {"evidence": "Strength of evidence", "log-ratio": "Size of the difference", "g2": "Textbook G²"}
_TEST_NAMES = {"documents": "Documents", "tokens": "Tokens (textbook)"}


def side_names(given: Given) -> tuple[str | None, str | None]:
    """What a call's arguments call the target and the reference, where they are groups."""
    target, against = (
        None if side is None else listing(side if isinstance(side, list | tuple) else [side])
        for side in (given["target"], given["against"])
    )
    return target, against or (None if given["reference"] else "the others")


@lru_cache(maxsize=4)
def _side(column: str, target: str, against: str | None) -> Picker:
    """Picks the groups that are counted in the column ``target`` or ``reference``."""

    def pick(values: "pl.Series") -> "Bools":
        from tallygram.metadata.fields import matches

        is_target = matches(values, target)
        if column == "target":
            return is_target
        return values.is_not_null().to_numpy() & ~is_target if against is None else matches(values, against)

    return pick


def _side_lines(cell: TableCell) -> Link:
    return lines(cell.row["ngram"], _side(cell.column, cell.given["target"], cell.given["against"]))


@Analysis(
    command="keyness",
    title="Keyness",
    purpose="Compare texts",
    summary="Find the words that one group of texts uses more, or less, than another does.",
    example="speeches.csv --by period --target post",
    columns={
        "ngram": NGRAM,
        "target": Column("Count in the target", "How often it occurs in the texts described.", opens=_side_lines),
        "reference": Column(
            "Count in the reference", "How often it occurs in those that they are compared with.", opens=_side_lines
        ),
        "g2": Column(
            "G²", "The textbook log-likelihood, which takes every token for a separate observation.", "detail"
        ),
        "chi2": Column("Chi-squared", "Another measure that does so.", "detail"),
        "log_ratio": Column("Difference", "1 is twice as frequent in the target, 2 four times, and -1 half."),
        "log_ratio_low": Column("At least", "The low end of the difference's 95% interval."),
        "log_ratio_high": Column("At most", "Its high end."),
        "p": Column("Chance", "How likely luck alone is to give this, allowing for the many words tested."),
        "p_uncorrected": Column("Chance alone", "The same, had only this word been tested.", "detail"),
        "target_documents": Column("Documents of the target", "How many of them hold it."),
        "reference_documents": Column("Documents of the reference", "The same for the other side."),
        "g2_adjusted": Column(
            "Evidence",
            "G², allowing for how documents vary: the farther from 0, the surer. Negative where the target has less.",
        ),
    },
    chart=lambda rows, given: charts.keyness(rows, *side_names(given)),
    chart_needs="all rows",
    on_screen=lambda rows: rows.drop("chi2", "log_ratio_low", "log_ratio_high", "p_uncorrected", "g2"),
    view=View(
        starts={"min_count": 2},
        grouping="sides",
        sides=lambda given: dict(zip(("target", "reference"), side_names(given), strict=True)),
        without_control=("reference_size", "correction"),
    ),
)
def keyness(
    source: Source,
    n: Annotated[int, Option("The n-gram order.", Takes.ORDERS, "Length", least=1)] = 1,
    *,
    by: By = None,
    target: Annotated[
        object,
        Option(
            "The group to describe: a value, or a range such as 1890..1899.", Takes.VALUE, "Describe", repeated=True
        ),
    ] = None,
    against: Annotated[
        object, Option("The group to compare with, in place of all others.", Takes.VALUE, "Against", repeated=True)
    ] = None,
    reference: Annotated[
        Source | None, Option("Other text, or a frequency list.", Takes.INPUT, parse=input_paths, repeated=True)
    ] = None,
    reference_size: Annotated[
        int | None, Option("The tokens behind a list of only the commoner words.", least=1)
    ] = None,
    min_count: MinCount = 1,
    min_documents: Annotated[
        int,
        Option(
            "Leave out what fewer documents hold on the side that favours it.", Takes.COUNT, "Least documents", least=1
        ),
    ] = 1,
    sort: Annotated[
        Literal["evidence", "log-ratio", "g2"],
        Option("Rank by evidence, by effect size, or by the textbook G².", label="Rank by", names=_RANK_NAMES),
    ] = "evidence",
    hide: Hide = None,
    top: Top = None,
    correction: Annotated[
        Literal["holm", "bonferroni", "fdr", "none"],
        Option("How to correct p for the many tests.", names=_CORRECTION_NAMES),
    ] = "holm",
    test: Annotated[
        Literal["documents", "tokens"],
        Option("What the test takes to be independent.", label="Test over", names=_TEST_NAMES),
    ] = "documents",
    **options: Unpack[ScalableOptions],
) -> Table:
    """Rank n-grams by how much more the target uses them than the reference does. The most avoided come last.

    The target is the documents whose field ``by`` has the value ``target``, or else all of ``source``. The
    reference is the others that have a value there, those of ``against``, or ``reference``: another corpus, or a
    frequency list as a file, a table or a mapping.

    ``g2`` and ``chi2`` use all four cells with no correction. ``log_ratio`` is ``log2`` of the ratio of the relative
    frequencies, with a count of zero as 0.5. Sorting by it goes by the end of its 95% interval that is nearer to
    zero, so that a word seen twice does not lead.

    ``g2_adjusted`` is ``g2`` divided by the n-gram's overdispersion between documents, which also widens the
    interval. It ranks the rows, and ``p`` is its chance, corrected for testing every row. A list, or a side with too
    few documents, gives no ``p`` and no interval. With ``test="tokens"``, the overdispersion is taken to be 1.

    Examples
    --------
    >>> keyness(["tea tea tea milk"], reference={"tea": 1, "milk": 9}).select("ngram", "target", "reference").rows()
    [('tea', 3, 1), ('milk', 1, 9)]
    """
    from tallygram.counts.grouping import bytes_per_token
    from tallygram.reading.tables.count_lists import frequency_list
    from tallygram.sources.opening import second_source
    from tallygram.sources.sharding import tokens_or_shards
    from tallygram.stats.hiding import hiding
    from tallygram.stats.keywords import sides
    from tallygram.stats.keywords.keyness import KeynessQuery, keyness_table

    orders_of(n)
    if by is None and (reference is None or target is not None):
        ways = f"{spell('by')} with {spell('target')}, or {spell('reference')}"
        raise OptionError(f"Keyness compares two texts; give {ways}.")
    if against is not None and reference is not None:
        raise OptionError(f"The reference is a group or another text; give {spell('against')} or {spell('reference')}.")
    is_one_file = isinstance(reference, list) and len(reference) == 1 and isinstance(reference[0], Path)
    listed = None if reference is None else frequency_list(reference[0] if is_one_file else reference, n)  # type: ignore[index]
    if reference_size is not None and listed is None:
        raise OptionError("A reference size belongs to a frequency list; give one, or leave the size out.")
    cost = bytes_per_token([n])
    query = KeynessQuery(min_count, min_documents, sort, correction, None if hide else top, test)

    def counted(text: "Tokens | Shards") -> sides.Sides:
        if reference is None:
            return sides.between_groups(text, n, str(by), target, against, min_count)
        own = sides.one_side(text, n, "target", by, target)
        if listed is not None:
            return sides.against_list(own, listed, reference_size, n, text.settings)
        with tokens_or_shards(second_source(reference, options), cost, lean=True, settings=text.settings) as other:
            return sides.between_texts(own, sides.one_side(other, n, "reference"), n)

    def ranked(text: "Tokens | Shards") -> Table:
        both = counted(text)
        foreign = None if reference is None or isinstance(both.counts, list) else both.counts["ngram"]
        return hiding(hide, text, top, lambda _: keyness_table(text, both, query), foreign)

    return Table.over(tokens_or_shards(source, cost, lean=True, **options), ranked)
