import json
import shlex
import sys

import pytest

import tallygram as tg

SPEECHES = """doc_id,year,period,text
a,1900,pre,"Hot tea and hot milk. Hot tea, please $x$!"
b,1950,post,Cold rum and hot tea. Cold rum again.
c,2000,post,
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"s.csv": SPEECHES, "m.txt": "Rum, cold rum.", "list.txt": "tea 1\nrum 9\n", "0.txt": ""}.items():
        (tmp_path / name).write_text(text)


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("kwic 'hot t*' s.csv --sort left --window 2", lambda: tg.kwic("s.csv", "hot t*", sort="left", window=2)),
        ("collocations s.csv --measure lambda", lambda: tg.collocations("s.csv", measure="lambda")),
        ("collocations s.csv --node tea --window 1,0", lambda: tg.collocations("s.csv", node="tea", window=(1, 0))),
        ("keyness s.csv --by year --target 1950", lambda: tg.keyness("s.csv", by="year", target=1950)),
        ("keyness s.csv --reference m.txt --top 2", lambda: tg.keyness("s.csv", reference="m.txt", top=2)),
        ("keyness s.csv --reference list.txt", lambda: tg.keyness("s.csv", reference={"tea": 1, "rum": 9})),
        ("trends s.csv -w tea -w rum --by year", lambda: tg.trends("s.csv", ["tea", "rum"], by="year")),
        ("dispersion s.csv -w 'hot tea'", lambda: tg.dispersion("s.csv", "hot tea")),
        ("diversity s.csv --window 3", lambda: tg.diversity("s.csv", window=3)),
        ("tfidf s.csv -n 1-2 --top 2 --max-documents 50%", lambda: tg.tfidf("s.csv", (1, 2), top=2, max_documents=1)),
        ("compare s.csv -n 1-2 --top 1", lambda: tg.compare("s.csv", (1, 2), top=1)),
        ("compare s.csv --mystery m.txt --nearest 1", lambda: tg.compare("s.csv", mystery="m.txt", nearest=1)),
    ],
)
def test_a_command_gives_the_librarys_table_from_text_or_an_index(cli, line, call):
    tg.tokenize("s.csv").save("saved")
    expected = call().to_dicts()
    assert expected
    for source in ("s.csv", "saved"):
        status, output, _ = cli(*shlex.split(line.replace("s.csv", source)), "--format", "json")
        assert (status, json.loads(output)) == (0, expected)


@pytest.mark.parametrize(
    "line",
    [
        "kwic tea s.csv", "collocations s.csv", "keyness s.csv --by period --target pre", "dispersion s.csv",
        "trends s.csv -w tea --by year", "trends s.csv -w '$x$'", "tfidf s.csv", "compare s.csv",
        "compare s.csv --mystery m.txt", "compare s.csv -n 1-2", "compare s.csv --by year --nearest 1",
        "kwic tea 0.txt", "collocations 0.txt", "tfidf 0.txt", "compare 0.txt",
    ],
)  # fmt: skip
def test_plots_are_drawn(cli, tmp_path, line):
    assert cli(*shlex.split(line), "--plot", "a.svg")[0] == 0
    assert "<svg" in (tmp_path / "a.svg").read_text()


def test_the_heat_map_holds_each_pair_twice():
    image = tg.plots.similarity(tg.compare(["a b", "a b", "c"])).axes[0].images[0]
    assert image.get_array().filled(-1).tolist() == [[-1, 1, 0], [1, -1, 0], [0, 0, -1]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("collocations s.csv --measure best", "pmi, npmi"),
        ("collocations s.csv -n 1", "two tokens"),
        ("collocations s.csv --window 3", "--node"),
        ("keyness s.csv --by era --target x", "year, period"),
        ("keyness s.csv --by period --target mid", "post, pre"),
        ("keyness s.csv --by period --against pre", "--target"),
        ("keyness s.csv --by year --target 2000", "target has no"),
        ("keyness s.csv", "--reference"),
        ("tfidf s.csv --scheme best", "textbook"),
        ("compare s.csv --measure best", "cosine, overlap"),
        ("compare s.csv --rarest", "overlap"),
        ("kwic '(' s.csv --syntax regex", "not a regular expression"),
        ("kwic tea s.csv --window 5000", "at most 1,000"),
        ("trends s.csv -w ''", "give a word"),
        ("ngrams s.csv --min-count 99999999999999999999", "--min-count must be at most"),
    ],
)
def test_a_mistake_gets_one_sentence(cli, line, cause):
    status, output, error = cli(*shlex.split(line))
    assert (status, output, error.count("\n")) == (1, "", 1)
    assert cause in error


@pytest.mark.parametrize(
    "line", ["kwic owl s.csv", "collocations s.csv --min-count 9", "collocations s.csv --node owl"]
)
def test_finding_nothing_gives_an_empty_table_and_a_notice(cli, line):
    status, output, error = cli(*shlex.split(line), "--format", "json")
    assert (status, json.loads(output)) == (0, [])
    assert "No" in error


@pytest.mark.parametrize(
    ("line", "rows"),
    [
        ("kwic w* m.txt", 60),
        ("collocations m.txt --line-breaks end", 25),
        ("tfidf m.txt", 30),
        ("compare m.txt --docs line", 45),
    ],
)
def test_a_terminal_is_told_how_many_rows_there_are(cli, tmp_path, monkeypatch, line, rows):
    (tmp_path / "m.txt").write_text(("".join(f"w{number} " + "\n" * (number % 6 == 5) for number in range(30))) * 2)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert f"First {5 if 'tfidf' in line else 20} of {rows} rows" in cli(*line.split())[1]


def test_merged_phrases_serve_later_commands(cli):
    assert cli("collocations", "s.csv", "--min-count", 3, "--merge", "merged")[0] == 0
    assert tg.ngrams("merged", top=1).row(0)[:2] == ("hot_tea", 3)
