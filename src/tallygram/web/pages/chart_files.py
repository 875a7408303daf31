"""A view's chart on its own: as a file for a paper, or as a glimpse on the overview."""

import io
from dataclasses import replace

from tallygram.charts.description import Bars, Panels
from tallygram.charts.rankings import UNPROVEN
from tallygram.core.errors import OptionError, check_choice
from tallygram.views.figures import panels
from tallygram.web.pages import results
from tallygram.web.pages.links import Links
from tallygram.web.pages.visit import Visit

FORMATS = {"png": "PNG", "svg": "SVG", "pdf": "PDF"}
WIDTHS = {"16cm": "A page, 16 cm", "8.5cm": "A column, 8.5 cm", "25cm": "A slide, 25 cm"}
_PRINT_DPI = 300
_GLIMPSED_BARS, _GLIMPSED_PANELS = 6, 4


def glimpse(visit: Visit, link: Links) -> bytes:
    """The start of the chart, as HTML, without the groups that are too small to test."""
    chart = results.chart_of(visit)
    if isinstance(chart, Panels):
        sure = [panel for panel in chart.charts if not panel.title.endswith(UNPROVEN)]
        note = "The view has more." * (len(sure) > _GLIMPSED_PANELS)
        chart = replace(chart, charts=sure[:_GLIMPSED_PANELS], note=note)
    elif isinstance(chart, Bars):
        rising, falling = [bar for bar in chart.bars if bar.value > 0], [bar for bar in chart.bars if bar.value < 0]
        chart = replace(chart, title="", bars=rising[:_GLIMPSED_BARS] + falling[-_GLIMPSED_BARS:])
    if not results.shows_anything(chart):
        return b'<p class="note">Nothing here is beyond chance.</p>'
    return panels([chart], link).encode(errors="replace")


def chart_file(visit: Visit, link: Links, format: str) -> bytes:
    """The address says how to draw it, under the names of the command's options."""
    # Matplotlib is slow to import, and most visits save no chart.
    from tallygram.plots.drawing import draw
    from tallygram.plots.saving import write

    given = visit.given
    check_choice("format", format, FORMATS)
    check_choice("width", width := given.get("plot_size", "16cm"), WIDTHS)
    if visit.analysis.command == "stats":
        sections = results.overview_of(visit, link)["sections"]
        charts = {chart.title: chart for section in sections for chart in section.charts}
        check_choice("chart", title := given.get("plot_kind", ""), charts)
        chart = charts[title]
    elif (made := results.chart_of(visit)) is None:
        raise OptionError("This view has no chart to save.")
    else:
        chart = made
    figure = draw(chart, title="" if given.get("untitled") else None, size=width, greyscale="greyscale" in given)
    write(figure, file := io.BytesIO(), format, _PRINT_DPI)
    return file.getvalue()
