"""No input is overwritten, nothing hangs, and nothing is left behind."""

import os
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

FORKING = """
import multiprocessing, sys, tallygram as tg
from concurrent.futures import ProcessPoolExecutor
TEXTS = ["tea and milk and tea", "milk and rum", "rum and tea"] * 9
MODEL, WORDS = tg.LanguageModel.train(TEXTS), tg.tokenize(TEXTS)
CALLS = [
    lambda: tg.ngrams(TEXTS), lambda: tg.kwic(WORDS, "tea"), lambda: tg.read(TEXTS, docs="line").meta,
    lambda: tg.summary(WORDS), lambda: MODEL.score(TEXTS), lambda: tg.detect_languages(TEXTS),
    lambda: tg.duplicates(WORDS), lambda: MODEL.predict("tea a"), lambda: tg.detect_language("tea and milk"),
    lambda: tg.merge_counts(COUNTS, COUNTS), lambda: tg.filter(TEXTS, dedupe=True),
]
COUNTS = tg.ngrams(WORDS)

def outcome(call):
    try:
        call()
    except tg.ClusterError as error:
        return "cure" if "spawn" in str(error) else str(error)
    return "works"

def numbered(number):
    return outcome(CALLS[number])

fork = multiprocessing.get_context("fork")
with fork.Pool(1) as pool:
    print(*(pool.apply_async(numbered, [number]).get(100) for number in range(len(CALLS))))
with ProcessPoolExecutor(1, fork) as executor:
    print(outcome(lambda: tg.ngrams(TEXTS, executor=executor)))
"""


@pytest.mark.parametrize(
    "command",
    [
        "ngrams c -o c/a.csv",
        "ngrams c/*.csv -o c/../c/a.csv",
        "stats c -o link.csv",
        "keyness other.txt --reference c -o c/a.csv",
        "ngrams other.txt --stopwords c/a.csv -o c/a.csv",
        "lm train c -o c/a.csv",
        "filter c --min-words 1 -o c/a.csv",
    ],
)
def test_an_input_is_never_overwritten(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c").mkdir()
    (tmp_path / "c/a.csv").write_text("text\ntea and milk\n")
    (tmp_path / "other.txt").write_text("tea and rum")
    # On Windows only an administrator may make a symbolic link.
    (os.link if sys.platform == "win32" else os.symlink)("c/a.csv", "link.csv")
    status, _, error = cli(*command.split())
    assert status == 1
    assert "is an input too" in error
    assert (tmp_path / "c/a.csv").read_text() == "text\ntea and milk\n"


@pytest.mark.parametrize(
    "command",
    [
        "ngrams - -o d.csv < d.csv",
        "filter - --input-format csv --min-words 9 -o d.csv < d.csv",
        "filter - --input-format csv --min-words 9 --rejected d.csv < d.csv",
        "lm train - -o d.csv < d.csv",
        "filter d.csv --min-words 1 >> d.csv",
        pytest.param(
            "ngrams - < d.csv >> d.csv", marks=pytest.mark.skipif(sys.platform == "win32", reason="cmd refuses it")
        ),
    ],
)
def test_nor_is_one_that_the_shell_opened(tmp_path, command):
    (tmp_path / "d.csv").write_text("text\ntea and milk\n")
    line = f'"{sys.executable}" -m tallygram {command}'
    done = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "is an input too" in done.stderr) == (1, True)
    assert (tmp_path / "d.csv").read_text() == "text\ntea and milk\n"


def test_two_outputs_cannot_share_a_file(cli, tmp_path):
    (tmp_path / "a.txt").write_text("tea and milk")
    status, _, error = cli("collocations", tmp_path / "a.txt", "-o", tmp_path / "b.csv", "--merge", tmp_path / "b.csv")
    assert (status, "two outputs" in error) == (1, True)


@pytest.mark.parametrize("command", ["ngrams", "stats", "lang detect", "filter --min-words 1", "ngrams --memory 1G"])
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "has no files"),
        ({".hidden": b"tea", "a.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"}, "(.hidden, a.png)"),
        ({"a.doc": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)}, "save it as .docx"),
    ],
)
def test_a_folder_in_which_nothing_can_be_read_is_an_error(cli, tmp_path, command, files, cause):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    status, output, error = cli(*command.split(), tmp_path)
    assert (status, output) == (1, "")
    assert cause in error
    (tmp_path / "empty.csv").write_text("text\n")
    assert cli(*command.split(), tmp_path)[0] == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_forked_process_works_or_names_the_cure():
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(done.stdout.split()) == 12
    assert set(done.stdout.split()) <= {"works", "cure"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", ["SIGHUP", "SIGTERM"])
def test_being_told_to_stop_leaves_no_scratch_files(tmp_path, stop):
    line = ["ngrams", "-", "--docs", "line", "--memory", "512M", "--scratch", tmp_path]
    # Under nohup the command would inherit an ignored SIGHUP, and rightly go on.
    heeding = partial(signal.signal, signal.Signals[stop], signal.SIG_DFL)
    command = [sys.executable, "-m", "tallygram", *line]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, preexec_fn=heeding) as process:
        while not os.listdir(tmp_path):  # noqa: PTH208
            process.stdin.write(b"tea and milk\n" * 100_000)
        time.sleep(0.1)
        process.send_signal(signal.Signals[stop])
        assert process.wait() == 130
    assert not list(tmp_path.iterdir())


def test_a_huge_top_is_all_rows(cli, tmp_path):
    (tmp_path / "a.txt").write_text("tea and milk")
    for command in ("ngrams", "tfidf", "diversity"):
        assert cli(command, tmp_path / "a.txt", "--top", "9" * 20)[:2] == cli(command, tmp_path / "a.txt")[:2]


def test_a_budget_that_can_have_no_effect_says_so(cli, tmp_path):
    (tmp_path / "a.txt").write_text("tea and milk")
    assert "--memory has no effect" in cli("diversity", tmp_path / "a.txt", "--memory", "1G")[2]
    assert "no effect" not in cli("ngrams", tmp_path / "a.txt", "--memory", "1G")[2]
