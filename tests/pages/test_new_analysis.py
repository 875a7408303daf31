"""An analysis added as the manual says is a function, a command and a view."""

import re
import sys
from pathlib import Path
from typing import Annotated

import polars as pl
import pytest

import tallygram as tg
import tallygram.analyses
from tallygram.analyses import declaration
from tallygram.cli import registry
from tallygram.core.options import Option, Takes

MANUAL = Path(__file__).parents[2] / "docs" / "extending.md"


@pytest.fixture
def declare(monkeypatch):
    """A bare declaration. It, and any other that the test makes, is forgotten afterwards."""
    monkeypatch.setattr(declaration, "_DECLARED", dict(declaration.analyses()))
    yield declaration.Analysis(
        command="new", title="New", purpose="Study words", summary="Try it.", example="books/", columns={}
    )
    for command in ("new", "long-words"):
        registry.MAKERS.pop(command, None)


@pytest.fixture
def long_words(declare, tmp_path, monkeypatch):
    recipe = MANUAL.read_text("utf-8").partition("## Adding an analysis")[2].partition("\n## ")[0]
    module, stub_line = re.findall(r"(?ms)^```py\n(.*?)^```", recipe)
    (tmp_path / "long_words.py").write_text(module, "utf-8")
    monkeypatch.setattr(tallygram.analyses, "__path__", [*tallygram.analyses.__path__, str(tmp_path)])
    exec(stub_line, public := {"__package__": "tallygram"})
    yield public["long_words"]
    del sys.modules["tallygram.analyses.long_words"]


def test_the_recipe_gives_a_function_and_a_command(long_words, cli, sample):
    assert long_words(["A marvellous, marvellous tea party."]).rows() == [("marvellous", 2, 0.4)]
    assert "tallygram long-words books/ --min-letters 10" in cli("--help")[1]
    assert re.search(r"--min-letters \w+ +The fewest letters", cli("long-words", "--help")[1])
    printed = cli("long-words", sample, "--min-letters", 10, "--format", "csv")[1]
    assert pl.read_csv(printed.encode())["ngram"].equals(long_words(sample, min_letters=10)["ngram"])


def test_the_recipe_gives_a_view_with_a_control_and_links(long_words, serving, notes, parse):
    with serving(notes) as app:
        assert 'href="/long-words">Long words<' in app.get("overview").text
        tree = parse(app.get("long-words?min_letters=10").text)
        control = tree.one("form").one("label")
        assert (control.text.strip(), control.one("input").attributes["value"]) == ("Min letters", "10")
        word, count, share = long_words(notes, min_letters=10).row(0)
        assert tree.rows()[0] == [word, str(count), f"{share:.3%}"]
        assert f"<strong>{count} rows" in app.get(tree.one("tbody").one("a").attributes["href"]).text
        assert tree.one(style="command").one("code").text.endswith("--min-letters 10")
        assert "“Min letters” must be at least 2" in app.get("long-words?min_letters=1").text


def test_a_declaration_needs_no_table_and_no_other_annotations(declare, cli, serving, notes, parse):
    @declare
    def new(source, *, pairs: Annotated[bool, Option("Count pairs.")] = False, **options):
        return tg.ngrams(source, 1 + pairs, top=1, **options)

    assert cli("--help")[0] == 0
    commonest = tg.ngrams(notes, 2)["ngram"][0]
    assert commonest in cli("new", notes, "--pairs")[1]
    with serving(notes) as app:
        assert parse(app.get("new?pairs=1").text).rows()[0][0] == commonest


def test_an_analysis_that_needs_a_second_corpus_has_no_view(declare, serving, notes):
    @declare
    def new(source, *, against: Annotated[str, Option("Other text.", Takes.INPUT)], **options):
        return tg.ngrams(against)

    with serving(notes) as app:
        assert app.get("new", params={"against": str(notes)}).status_code == 404


def _bare_option(source, window: int = 5, **options): ...
def _no_shared_options(source): ...
def _free_text(source, notes: Annotated[str, Option("A file of notes.")] = "", **options): ...


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (_bare_option, "window as Annotated"),
        (_no_shared_options, "options last"),
        (_free_text, "notes could be a path"),
    ],
)
def test_a_declaration_is_told_what_it_lacks(declare, function, message):
    with pytest.raises(TypeError, match=message):
        declare(function)
