"""A visit's table and charts as HTML."""

from typing import Any

import polars as pl
from markupsafe import Markup

from tallygram.analyses.columns import Columns, lines
from tallygram.analyses.stats import summary
from tallygram.charts.description import Bars, Chart, HeatMap, Panels
from tallygram.charts.wording import label, short_names
from tallygram.core.errors import LimitError, TallygramError
from tallygram.views import shape, tables
from tallygram.views.choices import MOST_IN_HEAT_MAP
from tallygram.views.figures import panels
from tallygram.views.markup import environment, part
from tallygram.views.passages import side_by_side
from tallygram.web.pages import rows
from tallygram.web.pages.leads import leads
from tallygram.web.pages.links import Links
from tallygram.web.pages.visit import Visit

CHART_NAMES = {"tree": "Tree", "clusters": "Clustered heat map", "map": "Map"}
_MOST_COLUMNS = 100
# A lone row of this many columns is shown as a list of facts.
_WIDE_RECORD = 9


def columns_of(visit: Visit, table: pl.DataFrame) -> Columns:
    """The table's columns, with the names of any groups that are compared in their headings."""
    given = visit.arguments()
    sides = {f"the {side}": label(name, 40) for side, name in visit.view.sides(given).items() if name is not None}

    def named(text: str) -> str:
        for phrase, name in sides.items():
            text = text.replace(phrase, name)
        return text

    return {
        name: column._replace(label=named(column.label), meaning=named(column.meaning))
        for name, column in visit.analysis.columns_of(table.columns, given).items()
    }


def _headings(visit: Visit, table: pl.DataFrame, columns: Columns, *, can_descend: bool) -> list[tables.Heading]:
    """A click on one sorts by its column: through the analysis's own option ``sort``, where that has the order."""
    sorts, heads = visit.view.sorts, []
    own = next((order for order, sort in sorts.items() if sort == visit.settings.get("sort")), None)
    current = rows.order_of(visit) or own
    for head in tables.headings(table, columns):
        state = {head.name: "ascending", f"-{head.name}": "descending"}.get(current or "")
        descends = can_descend and (state == "ascending" if state else table.schema[head.name].is_numeric())
        order = f"-{head.name}" if descends else head.name
        href = visit.address(sort=sorts[order], order=None) if order in sorts else visit.address(order=order)
        heads.append(head._replace(href=None if table.schema[head.name].is_nested() else href, order=state))
    return heads


def table_of(visit: Visit, table: pl.DataFrame, columns: Columns, link: Links) -> Markup:
    layout = visit.view.layout(visit.arguments())
    if layout == "passages":
        return side_by_side(table, link)
    width, table = table.width, table[:, :_MOST_COLUMNS]
    heads = _headings(visit, table, columns, can_descend=layout == "table")
    if layout == "lines":
        named = zip(table.iter_rows(named=True), short_names(table["document"], 24), strict=True)
        linked = [(row, name, link(row, "match")) for row, name in named]
        template = environment("tallygram.web").get_template("lines.html")
        return Markup(template.render(lines=linked, heads={head.name: head for head in heads}))
    cut = [f"These are the first {_MOST_COLUMNS} of {width:,} columns; an export has them all."]
    is_record = table.height == 1 and len(heads) >= _WIDE_RECORD and visit.settings.get("by", "") is None
    measured = visit.view.bars if visit.view.bars in table.columns else None
    body = tables.table(table, heads, link, measured=measured, as_record=is_record)
    return part("notices", cut * (width > _MOST_COLUMNS)) + body + part("meanings", heads)


def chart_of(visit: Visit) -> Chart | None:
    if (make := visit.analysis.chart_of(visit.given.get("chart") or None)) is None:
        return None
    if (table := rows.for_chart(visit)) is None:
        raise LimitError("There are too many texts for a chart; group or filter them to get one.")
    chart = make(table, visit.arguments())
    if isinstance(chart, HeatMap) and len(chart.rows) > MOST_IN_HEAT_MAP:
        raise LimitError(f"A heat map holds up to {MOST_IN_HEAT_MAP} texts; choose the tree, or group them.")
    return chart


def figure_of(visit: Visit, link: Links) -> dict[str, Any]:
    """A chart that cannot be drawn says why, and the table still shows."""
    try:
        chart = chart_of(visit)
    except TallygramError as error:
        return {"figure": part("notices", [str(error)])}
    is_in_table = visit.view.bars and isinstance(chart, Bars | Panels)
    return {"figure": "" if is_in_table else panels([chart], link), "has_chart": shows_anything(chart)}


def shows_anything(chart: Chart | None) -> bool:
    """A ranking in which nothing is beyond chance has only its note."""
    return bool(chart.bars if isinstance(chart, Bars) else chart.charts if isinstance(chart, Panels) else chart)


def overview_of(visit: Visit, link: Links) -> dict[str, Any]:
    """The totals and the sections that the overview has in place of a chart."""
    corpus, tokens, by = visit.corpus, visit.selection.tokens, visit.settings["by"]
    totals = corpus.remember(("totals", visit.selection.key), lambda: summary(tokens).row(0, named=True))

    def sections() -> list[shape.Section]:
        content = shape.content_words(tokens, visit.selection.language)
        commonest = shape.commonest(tokens, content, lambda row, column: link.address(lines(row[column])))
        made = [commonest, shape.vocabulary(tokens, totals), shape.lengths(tokens, totals, by or "source")]
        return [section for section in made if section]

    tiles = shape.tiles(totals, shape.unit_of(tokens), link)
    made = corpus.remember(("sections", visit.selection.key, by), sections)
    return {"figure": tiles, "sections": made, "leads": leads(visit)}
