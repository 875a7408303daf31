"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest

import tallygram as tg

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"(?ms)^```(python|sh)\n(.*?)^```(?:\n\n```text\n(.*?)^```)?")


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """The files that the examples name."""
    shutil.copytree(ROOT / "examples/sample", tmp_path / "books")
    texts = tg.read(tmp_path / "books").texts
    years = pl.int_range(len(texts), eager=True) * 12 + 1909
    speeches = pl.DataFrame({"year": years, "text": texts}).with_columns(
        doc_id=pl.format("speech-{}", "year"),
        party=pl.when(pl.col("year") % 24 == 13).then(pl.lit("Red")).otherwise(pl.lit("Blue")),
        period=pl.when(pl.col("year") >= 1945).then(pl.lit("post")).otherwise(pl.lit("pre")),
    )
    speeches.write_csv(tmp_path / "speeches.csv")
    (tmp_path / "notes.txt").write_text(texts[0], "utf-8")
    shutil.copy(ROOT / "examples/letters.conllu", tmp_path)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_the_examples_run_and_print_what_is_shown(page, desk, cli, capfd):
    names = {"tg": tg}
    for language, code, shown in EXAMPLE.findall(page.read_text("utf-8")):
        printed = ""
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            printed = capfd.readouterr().out
        for line in code.replace("\\\n", " ").splitlines() if language == "sh" else ():
            if line.startswith("tallygram "):
                words = shlex.split(line, comments=True)[1:]
                as_on_a_terminal = ["--format", "table"] if shown and not {"-o", "--format"} & set(words) else []
                status, out, error = cli(*words, *as_on_a_terminal)
                assert status == 0, f"{line}: {error}"
                printed += out + error
        lines = [line.split() for line in printed.splitlines()]
        assert all(line.split() in [*lines, ["..."]] for line in shown.splitlines()), f"{code}\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", EXAMPLE.sub("", page.read_text("utf-8"))):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_references_are_current():
    for page, text in runpy.run_path(str(ROOT / "scripts/reference.py"))["PAGES"].items():
        assert (ROOT / "docs" / page).read_text("utf-8") == text(), "run scripts/reference.py"
