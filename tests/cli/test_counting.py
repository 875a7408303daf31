import json
import os
import signal
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "tallygram"]


@pytest.fixture
def text(tmp_path):
    (tmp_path / "a.txt").write_text("Tea $x$ for two. Two for tea. 我们\n")
    return tmp_path / "a.txt"


def test_ngrams_from_text_and_from_an_index(cli, text, tmp_path):
    assert cli("index", text, "-o", tmp_path / "saved")[0] == 0
    for source in (text, tmp_path / "saved"):
        status, output, _ = cli("ngrams", source, "-n", "1-2", "--top", 1, "--format", "json")
        assert (status, json.loads(output)) == (0, [{"ngram": "for", "n": 1, "count": 2, "probability": 0.25}])


@pytest.mark.parametrize(
    ("command", "flag", "names"),
    [
        ("stats", "--by", ["party", "year"]),
        ("ngrams", "--by", ["year", "party"]),
        ("filter", "--language", ["en", "de"]),
        ("lang detect", "--languages", ["en", "de"]),
    ],
)
def test_a_field_or_a_name_given_twice_means_both(cli, tmp_path, command, flag, names):
    table = tmp_path / "a.csv"
    table.write_text("party,year,text\nx,1900,Where is the station?\ny,1900,Wo ist der Bahnhof?\ny,1901,Where is it?\n")
    twice, joined, last = (
        cli(*command.split(), table, *given)[:2]
        for given in ([flag, names[0], flag, names[1]], [flag, ",".join(names)], [flag, names[1]])
    )
    assert twice == joined != last
    assert twice[0] == 0


@pytest.mark.parametrize("content", [None, ""])
@pytest.mark.parametrize("name", ["stats", "ngrams"])
def test_plots_are_drawn(cli, text, tmp_path, name, content):
    if content is not None:
        text.write_text(content)
    assert cli(name, text, "--punctuation", "--plot", tmp_path / "a.png", "-o", tmp_path / "a.csv")[0] == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_terminal_gets_the_first_rows_and_their_number(cli, text, monkeypatch):
    text.write_text(" ".join(f"w{number}" for number in range(120)))
    assert len(cli("ngrams", text)[1].splitlines()) == 121
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert cli("ngrams", text)[1].splitlines()[-1].startswith("First 20 of 120 rows")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.txt"], "missing.txt"),
        (["-n", "0"], "order"),
        (["-n", "3-1"], "lower order first"),
        (["-n", "many"], "'many'"),
        (["--top", "-1"], "--top"),
        (["--top", "x"], "--top"),
        (["--threads", "0"], "threads"),
        (["--by", "year"], "document, source"),
        (["--where", "year"], "party=Green"),
        (["--pattern", "["], "pattern"),
        (["--encoding", "klingon"], "klingon"),
        (["-o", "a.doc"], "csv"),
        (["-o", "no/folder/a.csv"], "no folder"),
        (["--plot", "a.gif"], "png"),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(cli, text, arguments, cause):
    status, output, error = cli("ngrams", text, "--quiet", *arguments)
    assert (bool(status), output, error.count("\n")) == (True, "", 1)
    assert cause in error


def test_an_input_is_never_written_over(cli, text):
    before = text.read_text()
    for name in ("ngrams", "index"):
        assert "would be lost" in cli(name, text, "-o", text)[2]
    assert text.read_text() == before


def test_an_index_keeps_its_token_options_with_reading_options(cli, text, tmp_path):
    cli("index", text, "--stopwords", "en", "-o", tmp_path / "saved")
    assert cli("ngrams", tmp_path / "saved", "--docs", "line")[1] == cli("ngrams", text, "--stopwords", "en")[1]


def test_help_loads_nothing_heavy():
    code = "import sys, tallygram.cli.main as m; m.run(['--help']); print(sorted(sys.modules), file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stderr
    assert not [name for name in ("numba", "numpy", "polars", "scipy", "matplotlib") if f"'{name}'" in loaded]


def test_standard_input_and_a_closed_pipe():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "ngrams", "-", "--quiet"], **pipes) as process:
        process.stdin.write(" ".join(f"w{number}" for number in range(50_000)).encode())
        process.stdin.close()
        assert process.stdout.readline() == b"ngram\tcount\tprobability\n"
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_ends_quietly(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    process = subprocess.Popen([*COMMAND, "stats", tmp_path / "pipe"], stderr=subprocess.PIPE)
    with (tmp_path / "pipe").open("w"):
        process.send_signal(signal.SIGINT)
    assert (process.communicate()[1], process.returncode) == (b"", 130)
