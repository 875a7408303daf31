import json

import pytest

import tallygram as tg

ENGLISH, DUTCH = "Where does the morning train leave from?", "Waar vertrekt de trein naar het strand?"


@pytest.fixture
def lines(tmp_path):
    path = tmp_path / "lines.txt"
    path.write_text(f'{ENGLISH}\n\n{DUTCH}\n12345\n- "{DUTCH}"\t!\n', "utf-8")
    return path


@pytest.fixture
def rows(cli):
    def detect(*arguments):
        status, out, error = cli("lang", "detect", *arguments, "--format", "json")
        assert status == 0, error
        return json.loads(out)

    return detect


def test_lines_are_answered_in_order_as_the_library_answers(rows, lines, tiny_chunks):
    lines.write_text(lines.read_text("utf-8") * 50, "utf-8")
    found = rows(lines, "--docs", "line")
    assert [row["language"] for row in found] == ["en", "und", "nl", "und", "nl"] * 50
    assert found == tg.detect_languages(lines, docs="line").to_dicts()


def test_keep_writes_lines_as_they_came(cli, lines, tmp_path):
    expected = f'{DUTCH}\n- "{DUTCH}"\t!\n'
    assert cli("lang", "detect", lines, "--keep", "nl", "-q")[:2] == (0, expected)
    assert cli("lang", "detect", lines, "--keep", "Dutch", "--docs", "line", "-o", tmp_path / "nl.txt")[0] == 0
    assert (tmp_path / "nl.txt").read_text("utf-8") == expected


def test_keep_writes_rows_as_they_came(cli, tmp_path):
    table = tmp_path / "posts.csv"
    table.write_text(f"price,body,zip\n1.50,{ENGLISH},007\n2.50,{DUTCH},008\n3.50,,009\n", "utf-8")
    assert cli("lang", "detect", table, "--keep", "nl", "--format", "csv")[1] == f"price,body,zip\n2.50,{DUTCH},008\n"


def test_keep_leaves_labels_on_their_lines(cli, tmp_path):
    (tmp_path / "labelled.txt").write_text(f"E1: {ENGLISH}\nD2: {DUTCH}\n", "utf-8")
    assert cli("lang", "detect", tmp_path / "labelled.txt", "--labels", "--keep", "nl")[1] == f"D2: {DUTCH}\n"


def test_candidates_spans_and_names(rows, lines, tmp_path):
    ranked = rows(lines, "--docs", "line", "--candidates", 2, "--languages", "en,nl,de")
    assert [(row["document"][-1], row["rank"]) for row in ranked[:4]] == [("1", 1), ("1", 2), ("2", 1), ("3", 1)]
    assert [row["name"] for row in rows(lines, "--spans", "--names")] == ["English", "Dutch"]


def test_doubtful_answers_become_und(rows, lines):
    lines.write_text(f"hotel\n{ENGLISH}\n", "utf-8")
    assert [row["language"] for row in rows(lines, "--docs", "line", "--min-confidence", 0.9)] == ["und", "en"]


def test_a_model_of_ones_own(cli, rows, lines, tmp_path):
    tg.LanguageIdentifier.train({"label": ["E", "D"], "text": [ENGLISH, DUTCH]}).save(tmp_path / "own.model")
    assert rows(lines, "--docs", "line", "--model", tmp_path / "own.model")[2]["language"] == "D"
    assert cli("lang", "list", "--model", tmp_path / "own.model")[1] == "language\tname\nD\tD\nE\tE\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--languages", "en,xx"], "'xx'"),
        (["--keep", "xx"], "'xx'"),
        (["--keep", "nl", "--languages", "en,de"], "would keep nothing"),
        (["--keep", "nl", "--spans"], "only one"),
        (["--min-confidence", "90"], "from 0 to 1"),
        (["--candidates", "0"], "at least 1"),
    ],
)
def test_a_bad_option_is_named(cli, lines, options, message):
    status, out, error = cli("lang", "detect", lines, *options)
    assert (status, out) == (1, "")
    assert message in error
