"""In the views of change and of key terms, every count opens its lines."""

import pytest

import tallygram as tg
from tallygram import charts
from tallygram.views.figures import panels

VISITS = [
    "trends?by=year&min_count=2", "trends?by=year&n=1-3&min_count=2", "trends?words=the&by=topic,year",
    "keyness?by=topic&n=1-3", "keyness?by=topic,year", "keyness?by=topic&near=the&span=2&min_count=1",
    "keyness?by=year&target=2001..2002&near=and", "keyness?by=topic&reference_language=en",
]  # fmt: skip


@pytest.mark.parametrize("visit", VISITS)
def test_a_count_opens_that_many_lines(app, parse, visit):
    cells = parse(app.get(visit).raise_for_status().text).one("tbody").all("td", "number")
    links = [link for cell in cells for link in cell.all("a") if link.attributes["href"].startswith("/concordance")]
    assert links
    for link in links[:: len(links) // 5 + 1]:
        lines = parse(app.get(link.attributes["href"]).text).one(style="toolbar").one("strong")
        assert lines.text.split()[0] == link.text


def test_trends_asks_for_words_where_the_groups_have_no_order(app):
    assert "Name a few words" in app.get("trends?by=topic").raise_for_status().text


def test_a_trend_has_upright_intervals_or_else_a_band_in_both_renderers(parse):
    for years, lines, bands in (3, 3, 0), (30, 0, 1):
        table = tg.trends(
            {"text": ["tea for two", "tea", "rum"] * years, "year": sorted([*range(years)] * 3)}, "tea", by="year"
        )
        page = parse(panels([charts.trends(table)]))
        assert (len([*page.all("line", "interval")]), len([*page.all("polygon")])) == (lines, bands)
        assert len(tg.plots.trends(table).axes[0].collections) == 1
