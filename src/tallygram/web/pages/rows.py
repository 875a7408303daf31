"""The rows of a visit's table: a page of them, all of them, and in the order of a heading."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from tallygram.core.errors import LimitError
from tallygram.core.table import MoreThan
from tallygram.metadata.fields import free_name, groups
from tallygram.web.pages.visit import Visit
from tallygram.web.serving import limits
from tallygram.web.serving.activity import listening

PAGE_ROWS = 50
# Rows are fetched in blocks, through the analysis's option ``top``. Most visits never leave the first block,
# which is far cheaper to find than a table of millions of rows.
_BLOCK_ROWS = 1000


class Found(NamedTuple):
    table: pl.DataFrame
    total: int
    """How many rows the whole table has."""
    notices: Sequence[str] = ()


def _remembered(visit: Visit, variant: Hashable, find: Callable[[], Found]) -> Found:
    """Rows are kept with the notices that finding them gave, so that every page of them shows those."""

    def compute() -> Found:
        with listening() as notices:
            found = find()
        return found._replace(notices=[*found.notices, *notices])

    return visit.corpus.results.get(
        (visit.key, variant), compute, lambda found: 4096 + int(found.table.estimated_size())
    )


def _block(visit: Visit, number: int) -> Found:
    """The rows of one block, counted from 0."""
    first = number * _BLOCK_ROWS
    if not visit.is_paged_by_top or (visit.analysis.chart and visit.analysis.chart_needs == "all rows"):
        found = whole(visit)
        return found._replace(table=found.table.slice(first, _BLOCK_ROWS))

    def find() -> Found:
        kept, passed = [], 0
        with visit.run(first + _BLOCK_ROWS) as table:
            for part in table:
                wanted = part[max(first - passed, 0) : max(first + _BLOCK_ROWS - passed, 0)]
                # Even an empty slice would keep its part in memory.
                kept.append(wanted if wanted.height else pl.DataFrame(schema=part.schema))
                passed += part.height
        return Found(pl.concat(kept), table.total)

    if number and first >= (start := _block(visit, 0)).total:
        return start._replace(table=start.table.clear())
    return _remembered(visit, number, find)


def whole(visit: Visit) -> Found:
    """Every row, in the library's order."""
    first: Found | None = visit.corpus.results.peek((visit.key, 0))
    if first and first.total == first.table.height:
        return first

    def find() -> Found:
        table = visit.run().collect()
        return Found(table, table.height)

    return _remembered(visit, "whole", find)


def for_chart(visit: Visit) -> pl.DataFrame | None:
    """``None`` if the table is too long to be charted."""
    first, most = _block(visit, 0), visit.view.charted_rows
    if most and first.total > most:
        return None
    is_whole = most or visit.analysis.chart_needs == "all rows" or not visit.is_paged_by_top
    return whole(visit).table if is_whole else first.table


def order_of(visit: Visit) -> str | None:
    """The column by which the app itself sorts, with a minus if descending. One that the table lacks is ignored."""
    order = visit.given.get("order")
    columns = _block(visit, 0).table.columns if order else []
    return order if order and (order in columns or order.removeprefix("-") in columns) else None


def _sorted(visit: Visit, order: str) -> Found:
    """Ties keep the library's order."""

    def sort() -> Found:
        if isinstance(total := _block(visit, 0).total, MoreThan):
            raise LimitError(f"The app cannot sort {total:,} rows, which are too many to count; filter them.")
        if total > limits.SORTED_ROWS:
            raise LimitError(
                f"{total:,} rows are more than the {limits.SORTED_ROWS:,} that the app sorts; filter them."
            )
        found = whole(visit)
        is_descending = order not in found.table.columns
        column = found.table.get_column(order[is_descending:])
        if column.dtype == pl.String and column.name in set(visit.corpus.group_fields) - {"document"}:
            # A field has the order of its groups, which puts 3 May 2023 before 12 April 2024.
            column = pl.Series(groups(column.to_frame(), column.name)[1]).set(column.is_null(), None)
        return found._replace(
            table=found.table.sort(column, descending=is_descending, nulls_last=True, maintain_order=True)
        )

    return _remembered(visit, ("sorted", order), sort)


def shown(visit: Visit) -> Found:
    """The rows of this page."""
    first = (visit.page - 1) * PAGE_ROWS
    if order := order_of(visit):
        found = _sorted(visit, order)
    else:
        found, first = _block(visit, first // _BLOCK_ROWS), first % _BLOCK_ROWS
    return found._replace(table=found.table.slice(first, PAGE_ROWS))


def exported(visit: Visit) -> Iterator[pl.DataFrame]:
    """Every row in the order on the screen, with the names of any groups that are compared."""
    sides = visit.view.sides(visit.arguments())

    def finished(part: pl.DataFrame) -> pl.DataFrame:
        names = {free_name(f"{side}_group", part.columns): pl.lit(name, pl.String) for side, name in sides.items()}
        return part.with_columns(**names)

    order = order_of(visit)
    if held := _sorted(visit, order) if order else visit.corpus.results.peek((visit.key, "whole")):
        yield finished(held.table)
    else:
        with visit.run() as table:
            yield from map(finished, table)
