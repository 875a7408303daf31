"""The command that a page shows repeats its table."""

import pytest

from tallygram.web.opening.origin import Origin
from tests.pages.views import VISITS


@pytest.mark.parametrize("visit", VISITS)
def test_the_command_on_the_page_gives_the_table_that_it_exports(app, agrees, visit):
    agrees(app, visit)


@pytest.mark.parametrize("options", [{"gaps": False, "stopwords": "en"}, {"gaps": False}, {"min_word_count": 5}])
def test_the_command_agrees_whatever_the_app_was_started_with(serving, notes, agrees, options):
    with serving(notes, **options) as app:
        for visit in ("ngrams?n=2&hide=en", "ngrams?where=topic=sky", "collocations?where=year<2004&min_count=1"):
            agrees(app, visit)


def test_a_filter_narrows_what_the_command_was_started_with():
    origin = Origin(["-a b.csv"], {"docs": "line", "where": ["party=x", "party=y"]})
    assert origin.command("kwic", ["$(ls)"], {}, ["year=1"], {}) == (
        "tallygram kwic --docs line --where party=x --where party=y --where year=1 -- '$(ls)' '-a b.csv'"
    )
    assert origin.command("ngrams", [], {}, ["party=x"], {}).splitlines() == [
        "tallygram index --docs line --where party=x --where party=y -o text.index -- '-a b.csv'",
        "tallygram ngrams text.index --where party=x",
    ]
