"""`keyness`: which words set one group of texts apart from another?"""

import re
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import (
    NGRAM,
    ROW,
    Column,
    Given,
    Link,
    Picker,
    TableCell,
    documents_holding,
    group,
    lines,
    named_documents,
    nth,
)
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import SPAN, By, Hide, MinCount, N, Span, Syntax, Top
from tallygram.core.errors import OptionError, listing
from tallygram.core.files import input_paths
from tallygram.core.options import Option, Takes, spell
from tallygram.core.running.budget import current, notice_unused_resources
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
    if target is None and given["by"]:
        target = "the group"
    if language := given["reference_language"]:
        return target, f"a billion words ({language})"
    return target, against or (None if given["reference"] else "the others")


@lru_cache(maxsize=256)
def _side(column: str, target: Any, against: str | None, *, is_exact: bool) -> Picker:
    """Picks the groups that are counted in the column ``target`` or ``reference``."""

    def pick(values: "pl.Series") -> "Bools":
        from tallygram.metadata.fields import matches

        is_target = group(target)(values) if is_exact else matches(values, target)
        if column == "target":
            return is_target
        return values.is_not_null().to_numpy() & ~is_target if against is None else matches(values, against)

    return pick


def _counted_lines(cell: TableCell) -> Link | None:
    """The lines that a count is of. The n-gram opens those of its group, or else all."""
    given, ngram, among = cell.given, cell.row["ngram"], cell.among
    if cell.column == "reference" and given["reference_language"]:
        return None
    if cell.row_column:
        among = among if cell.column != "reference" else lambda values: ~nth(cell.row["row"])(values)
    elif cell.column != "ngram":
        target = cell.row.get("group", given["target"])
        among = _side(cell.column, target, given["against"], is_exact="group" in cell.row)
    if given["near"]:
        return lines(given["near"], among, given["syntax"], collocate=ngram, span=given["span"])
    return lines(ngram, among)


def _counted_documents(cell: TableCell) -> Link | None:
    """No view lists the documents in which a word is near a query."""
    counted = _counted_lines(cell._replace(column=cell.column.removesuffix("_documents")))
    return documents_holding(cell.row["ngram"], counted.among) if counted and not cell.given["near"] else None


def _language_named(reference: Any) -> str | None:
    """The reference if it is a language's code, and no file or folder."""
    is_code = isinstance(reference, str | Path) and re.fullmatch(
        r"(?:[a-z]{2}|fil)(?:[-_][A-Z]\w{1,3})?", str(reference)
    )
    return str(reference) if is_code and not Path(reference).exists() else None


def _method(given: Given) -> str:
    ranking = {
        "evidence": "G², after any adjustment",
        "g2": "the unadjusted G²",
        "log-ratio": "the end of the log ratio's 95% interval that is nearer to zero",
    }[given["sort"]]
    correction = {
        "holm": "corrected by Holm's method (Holm 1979)",
        "bonferroni": "corrected by Bonferroni's method",
        "fdr": "corrected for the false discovery rate (Benjamini and Hochberg 1995)",
        "none": "not corrected for multiple tests",
    }[given["correction"]]
    test = {
        "documents": (
            "Where both sides had enough documents, G² was adjusted for variation between them (Rao and Scott 1992) "
            "and tested; otherwise no test was made."
        ),
        "tokens": "The test took tokens to be independent.",
    }[given["test"]]
    return (
        "Keyness was measured by the log-likelihood ratio G² (Dunning 1993), and its size by the log ratio "
        f"(Hardie 2014). {test} Any p-values were {correction}. The ranking is by {ranking}."
    )


@Analysis(
    command="keyness",
    title="Keyness",
    purpose="Compare texts",
    summary="Find the words that one group of texts uses more, or less, than another does.",
    method=_method,
    example="speeches.csv --by period --target post",
    columns={
        "group": Column("Group", "The texts described.", "group", named_documents),
        "row": ROW,
        "ngram": NGRAM.opening(_counted_lines),
        "target": Column("Count in the target", "How often it occurs in the texts described.", opens=_counted_lines),
        "reference": Column(
            "Count in the reference", "How often it occurs in those that they are compared with.", opens=_counted_lines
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
        "target_documents": Column("Documents of the target", "How many of them hold it.", opens=_counted_documents),
        "reference_documents": Column(
            "Documents of the reference", "The same for the other side.", opens=_counted_documents
        ),
        "g2_adjusted": Column(
            "Evidence",
            "G², allowing for how documents vary: the farther from 0, the surer. Negative where the target has less.",
        ),
    },
    chart=lambda rows, given: charts.keyness(rows, *side_names(given)),
    chart_needs="all rows",
    on_screen=lambda rows: rows.drop("chi2", "log_ratio_low", "log_ratio_high", "p_uncorrected", "g2"),
    view=View(
        starts={"min_count": 2, "per_group": 10},
        grouping="sides",
        sides=lambda given: dict(zip(("target", "reference"), side_names(given), strict=True)),
        applies={
            "against": lambda given: given["target"] or given["against"],
            "per_group": lambda given: given["target"] is None,
            **dict.fromkeys(("span", "syntax"), itemgetter("near")),
        },
        without_control=("reference_size", "correction"),
    ),
)
def keyness(
    source: Source,
    n: N = 1,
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
        Source | None,
        Option("Other text, a frequency list, or a language's code.", Takes.INPUT, parse=input_paths, repeated=True),
    ] = None,
    reference_language: Annotated[
        str | None,
        Option(
            "Compare with this language at large, whatever files there are.", Takes.LANGUAGE, "Against the language"
        ),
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
    per_group: Annotated[
        int | None,
        Option("With no target, keep this many rows of each group.", Takes.COUNT, "For each group", least=0),
    ] = None,
    near: Annotated[str | None, Option("Count only the words around this query.", Takes.QUERY, "Near")] = None,
    span: Span = SPAN,
    syntax: Syntax = "wildcard",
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
    frequency list as a file, a table or a mapping. A language's code, such as ``"en"``, stands for wordfreq's
    frequencies, as counts in a billion words. With ``by`` and no ``target``, each ``group`` is the target in turn,
    and has its ``top`` rows for what it uses more.

    A range of orders, such as ``(1, 4)``, gives whole terms. With ``near``, the texts are only the tokens within
    ``span`` of that query, as `collocations` counts them.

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
    from tallygram.sources.opening import as_tokens, second_source
    from tallygram.sources.sharding import tokens_or_shards
    from tallygram.stats.hiding import hiding
    from tallygram.stats.keywords import sides
    from tallygram.stats.keywords.each_group import each_group_table
    from tallygram.stats.keywords.general_frequencies import general_reference
    from tallygram.stats.keywords.keyness import KeynessQuery, keyness_table

    is_one_file = isinstance(reference, list) and len(reference) == 1 and isinstance(reference[0], Path)
    given = reference[0] if is_one_file else reference  # type: ignore[index]
    orders, language = orders_of(n), reference_language or _language_named(given)
    references = [one for one in (against, reference, reference_language) if one is not None]
    is_outside, is_each = reference is not None or language is not None, by is not None and target is None
    if by is None and (not is_outside or target is not None):
        raise OptionError(f"Keyness compares two texts; give {spell('by')} with a field, or {spell('reference')}.")
    if len(references) > 1:
        raise OptionError(f"The reference is a group or another text; give {spell('against')} or {spell('reference')}.")
    if is_each and against is not None:
        raise OptionError(f"The target is not named; give {spell('target')}, or leave out {spell('against')}.")
    listed = None if reference is None or language else frequency_list(given, orders[0])
    if reference_size is not None and listed is None:
        raise OptionError("A reference size belongs to a frequency list; give one, or leave the size out.")
    if orders != [1] and (language or near):
        raise OptionError(f"{'Collocates' if near else 'General frequencies'} are single words; leave out the order.")
    if len(orders) > 1 and (listed is not None or (is_each and is_outside)):
        raise OptionError(
            "Terms of mixed length take groups of one text, or one target and other text; give one order."
        )
    if language and test == "tokens":
        raise OptionError(f"General frequencies are no sample that could be tested; leave out {spell('test')}.")
    if near is None and span != SPAN:
        raise OptionError(f"A span lies around a query; give {spell('near')}, or leave out {spell('span')}.")
    query = KeynessQuery(min_count, min_documents, sort, correction, top, test)
    in_memory = near is not None or len(orders) > 1
    if in_memory:
        job = "terms of mixed length" if near is None else "the words near a query"
        notice_unused_resources({"memory": current().memory, "executor": current().executor}, job)

    def opened(text: Any, chosen: Any) -> "AbstractContextManager[Any]":
        if near is not None:
            from tallygram.stats.keywords.surroundings import surroundings

            return nullcontext(surroundings(text, near, syntax, span, chosen))
        if in_memory:
            return nullcontext(as_tokens(text, **chosen))
        return tokens_or_shards(text, bytes_per_token(orders), lean=True, **chosen)

    def other_text(text: "Tokens | Shards") -> "AbstractContextManager[Any]":
        return opened(second_source(reference, options), {"settings": text.settings})  # type: ignore[arg-type]

    def outside(text: "Tokens | Shards") -> sides.Reference:
        if language:
            return general_reference(language, text.vocabulary.series, text.settings)
        if listed is not None:
            return sides.listed_reference(listed, reference_size, orders[0], text.settings)
        with other_text(text) as other:
            return sides.Reference(*sides.one_side(other, orders[0], "reference", sides.members_of(other)))

    def counted(text: Any) -> sides.Sides:
        if not is_outside:
            return sides.between_groups(text, orders, str(by), target, against, min_count)
        members = sides.members_of(text, by, target)
        if len(orders) == 1:
            return sides.against_reference(sides.one_side(text, orders[0], "target", members), outside(text), orders[0])
        with other_text(text) as other:
            return sides.terms_between_texts(text, other, orders, members, min_count)

    def ranked(text: "Tokens | Shards") -> Table:
        if is_each:
            each = query._replace(top=min((most for most in (top, per_group) if most is not None), default=None))
            return each_group_table(text, orders, str(by), each, hide, outside(text) if is_outside else None)
        both = counted(text)
        foreign = None if reference is None or isinstance(both.counts, list) else both.counts["ngram"]
        return hiding(hide, text, top, lambda most: keyness_table(text, both, query._replace(top=most)), foreign)

    return Table.over(opened(source, options), ranked)
