"""A visit's table and charts as HTML."""

from typing import Any

import polars as pl
from markupsafe import Markup

from tallygram.analyses.app_view import Link, Row, lines
from tallygram.analyses.declaration import Column
from tallygram.analyses.stats import summary
from tallygram.charts.description import Bars, HeatMap, Panels
from tallygram.charts.wording import label, short_names
from tallygram.core.errors import TallygramError
from tallygram.views import shape, tables
from tallygram.views.choices import MOST_IN_HEAT_MAP
from tallygram.views.figures import panels
from tallygram.views.markup import environment, part
from tallygram.views.passages import side_by_side
from tallygram.web.pages import rows
from tallygram.web.pages.links import Links
from tallygram.web.pages.visit import Visit

CHART_NAMES = {"tree": "Tree", "clusters": "Clustered heat map", "map": "Map"}
_MOST_COLUMNS = 100
_WIDE_RECORD = 9
# The links stand for these.
_PLACES = [f"{side}{name}" for side in ("", "a_", "b_") for name in ("row", "start", "end")]


def _are_lines(table: pl.DataFrame) -> bool:
    return table.columns[:7] == ["document", "start", "end", "left", "match", "right", "row"]


def _columns(visit: Visit) -> dict[str, Column]:
    """With the groups' own names."""
    columns = dict(visit.analysis.columns)
    for side, name in visit.view.sides(visit.arguments()).items():
        if name is not None:
            columns = {
                key: Column(*(text.replace(f"the {side}", label(name, 40)) for text in column))
                for key, column in columns.items()
            }
    return columns


def _headings(visit: Visit, table: pl.DataFrame) -> list[tables.Heading]:
    """Each leads to its order: by the analysis's own option ``sort`` where that can give it."""
    view, columns = visit.view, _columns(visit)
    own = next((order for order, sort in view.sorts.items() if sort == visit.settings.get("sort")), None)
    current, unshown = rows.order_of(visit) or own, {*view.unshown, *(name for name in _PLACES if name in columns)}
    heads = []
    for head in tables.headings(
        table, columns, {*visit.corpus.meta.columns, visit.settings.get("by") or ""} - columns.keys()
    ):
        state = {head.name: "ascending", f"-{head.name}": "descending"}.get(current or "")
        descends = state == "ascending" if state else table.schema[head.name].is_numeric()
        order = head.name if _are_lines(table) else "-" * descends + head.name
        href = visit.address(sort=view.sorts[order], order=None) if order in view.sorts else visit.address(order=order)
        if head.name not in unshown:
            heads.append(head._replace(href=None if table.schema[head.name].is_nested() else href, order=state))
    return heads


def table_of(visit: Visit, table: pl.DataFrame, link: Links) -> Markup:
    width, table = table.width, table[:, :_MOST_COLUMNS]
    heads = _headings(visit, table)
    if _are_lines(table):
        found = zip(table.iter_rows(named=True), short_names(table["document"], 24), strict=True)
        context = {
            "lines": [(row, name, link(row, "match")) for row, name in found],
            "heads": {h.name: h for h in heads},
        }
        return Markup(environment("tallygram.web").get_template("lines.html").render(context))
    if {"a_text", "b_text", "a_row", "b_row"} <= {*table.columns}:
        return side_by_side(table, link)
    cut = [f"These are the first {_MOST_COLUMNS} of {width:,} columns; an export has them all."]
    is_record = table.height == 1 and len(heads) >= _WIDE_RECORD and visit.settings.get("by", "") is None
    measured = visit.view.bars if visit.view.bars in table.columns else None
    body = tables.table(table, heads, link, measured=measured, as_record=is_record)
    return part("notices", cut * (width > _MOST_COLUMNS)) + body + part("meanings", heads)


def figure_of(visit: Visit, link: Links) -> Markup:
    """A chart that cannot be drawn says why, and the table still shows."""
    analysis = visit.analysis
    if (make := analysis.chart_of(visit.given.get("chart") or None)) is None:
        return Markup()
    if (table := rows.for_chart(visit)) is None:
        return part("notices", ["There are too many texts for a chart; group or filter them to get one."])
    try:
        chart = make(table, visit.arguments())
    except TallygramError as error:
        return part("notices", [str(error)])
    if isinstance(chart, HeatMap) and len(chart.rows) > MOST_IN_HEAT_MAP:
        return part("notices", [f"A heat map holds up to {MOST_IN_HEAT_MAP} texts; choose the tree, or group them."])
    return Markup() if visit.view.bars and isinstance(chart, Bars | Panels) else panels([chart], link)


def overview_of(visit: Visit, link: Links) -> dict[str, Any]:
    """What the first view has in place of a chart."""
    corpus, tokens, by = visit.corpus, visit.selection.tokens, visit.settings["by"]
    totals = corpus.remember(("totals", visit.selection.key), lambda: summary(tokens).row(0, named=True))

    def of_whole(row: Row, column: str) -> str | None:
        opened: Link | None = visit.view.opens(row, column, {"by": None})
        return opened and link.address(opened)

    def sections() -> list[shape.Section]:
        content = shape.content_words(tokens, corpus.language)
        commonest = shape.commonest(tokens, content, lambda row, column: link.address(lines(row[column])))
        made = [commonest, shape.vocabulary(tokens, totals), shape.lengths(tokens, totals, by or "source")]
        return [section for section in made if section]

    tiles = shape.tiles(totals, shape.unit_of(tokens), of_whole)
    return {"figure": tiles, "sections": corpus.remember(("sections", visit.selection.key, by), sections)}
