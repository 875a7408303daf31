"""A reader from another package, made from the manual's own text and found by a real entry point."""

import gzip
import io
import re
import sys
import tomllib
import zipfile
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

import tallygram as tg
from tallygram.core.running.workers import Worker
from tallygram.reading.files import catalogue, kinds
from tallygram.reading.files.contents import open_all
from tallygram.reading.files.paths import find_files
from tallygram.reading.options import ReadOptions

RECIPE = (Path(__file__).parents[2] / "docs/extending.md").read_text("utf-8").partition("## Adding a reader")[2]
CODE, PROJECT = re.findall(r"(?ms)^```\w+\n(.*?)^```", RECIPE)[:2]
DIARY = "== 1911-03-04\nRain all day.\n== 1911-03-05\nThe boat came.\n"
ENTRIES = ["Rain all day.", "The boat came."]


def forget_readers():
    sys.modules.pop("diary_reader", None)
    for cached in (catalogue.formats, catalogue.start_tests, kinds._by_suffix, kinds.split_name):
        cached.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out the manual's package as pip would, with these lines added to its module, and go to an empty folder."""

    def installed(more=""):
        (record := tmp_path / "site/diary_reader-1.0.dist-info").mkdir(parents=True)
        ((group, points),) = tomllib.loads(PROJECT)["project"]["entry-points"].items()
        (record / "METADATA").write_text("Name: diary-reader\nVersion: 1.0\n")
        (record / "entry_points.txt").write_text(f"[{group}]\ndiary = {points['diary']}\n")
        (record.parent / "diary_reader.py").write_text(CODE + more)
        monkeypatch.syspath_prepend(record.parent)
        forget_readers()
        (folder := tmp_path / "files").mkdir()
        monkeypatch.chdir(folder)
        return folder

    yield installed
    forget_readers()


def zipped(name, text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return buffer.getvalue()


def in_word(text):
    body = "".join(f"<p><t>{line}</t></p>" for line in text.splitlines())
    return zipped("word/document.xml", f'<document xmlns="urn:word">{body}</document>')


@pytest.mark.parametrize(
    ("name", "data", "options"),
    [
        ("a.diary", f"\n{DIARY}".encode(), {}),
        ("a.txt", DIARY.encode(), {}),
        ("a.txt", DIARY.replace("\n", "\r\n").encode("utf-16"), {}),
        ("a.txt", f"\n{DIARY}".encode(), {"input_format": "diary"}),
        ("a.diary.gz", gzip.compress(f"\n{DIARY}".encode(), mtime=0), {}),
        ("a.zip", zipped("b.txt", DIARY), {}),
        ("a.docx", in_word(DIARY), {}),
    ],
    ids=["suffix", "start", "windows", "option", "compressed", "archive", "word"],
)
def test_the_manuals_reader_reads_its_files(install, name, data, options):
    ((folder := install()) / name).write_bytes(data)
    corpus = tg.read(folder, **options)
    assert corpus.texts.to_list() == ENTRIES
    assert corpus.meta["date"].to_list() == [date(1911, 3, 4), date(1911, 3, 5)]


def test_worker_processes_find_it_too(install):
    folder = install("import os\nDIARY = DIARY._replace(read=lambda file: [(file.text(), {'pid': os.getpid()})])")
    for number in range(3):
        (folder / f"{number}.diary").write_text(DIARY)
    with closing(Worker()) as worker:
        contents = worker.call(open_all, find_files([folder], []), ReadOptions(), None)
        assert [content.parsed.fields["pid"] for content in contents] == [[str(worker.process.pid)]] * 3


def test_a_declined_file_is_read_as_it_would_have_been(install):
    folder = install("DIARY = DIARY._replace(start=lambda start: 'Rain' in start)")
    (folder / "a.diary").write_text("Rain &amp; wind")
    (folder / "b.docx").write_bytes(in_word("Rain again"))
    assert tg.read(folder).texts.to_list() == ["Rain & wind", "Rain again"]


def test_a_suffix_alone_outweighs_a_start_like_xml(install):
    folder = install("DIARY = tg.FileFormat(lambda file: [('mine', {})], ('.Diary',))")
    (folder / "a.diary").write_text('<?xml version="1.0"?><a>theirs</a>')
    assert tg.read(folder).texts.to_list() == ["mine"]


def test_a_stream_is_read_a_batch_at_a_time_and_numbered_throughout(install, monkeypatch):
    monkeypatch.setattr("tallygram.reading.files.readers._BATCH_DOCUMENTS", 2)
    lines = "lambda file: ((seen.append(line) or line.decode(), {}) for line in file.stream)"
    (install(f"seen = []\nDIARY = DIARY._replace(read={lines})") / "a.diary").write_text("a\n" * 7)
    next(tg.read("a.diary").batches())
    assert len(sys.modules["diary_reader"].seen) == 3
    assert tg.read("a.diary").meta["document"].to_list() == [f"a.diary:{number}" for number in range(1, 8)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("read=lambda file: {}['x']", "KeyError"),
        ("read=lambda file: [(b'x', {})]", "bytes for a text"),
        ("read=lambda file: ['only a text']", "ValueError"),
        ("read='no_such_module:read'", "no_such_module"),
        ("read=lambda file: file.stream.read(5) and None", "using up its stream"),
        ("start=lambda start: 1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_reader_that_fails_gives_one_sentence(install, cli, change, cause):
    (install(f"DIARY = DIARY._replace({change})") / "a.diary").write_text(DIARY)
    status, output, error = cli("ngrams", "a.diary")
    assert (status, output, error.count("\n")) == (1, "", 1)
    assert all(part in error for part in ("The reader 'diary'", "a.diary", cause))


@pytest.mark.parametrize("more", ["import no_such_module", "DIARY = read_diary", "DIARY = DIARY._replace(start='(')"])
def test_a_reader_that_cannot_be_loaded_is_left_out_with_a_notice(install, notices, more):
    (install(more) / "a.txt").write_text(DIARY)
    assert tg.read("a.txt").texts.to_list() == [DIARY]
    assert notices().count("The reader 'diary' (diary_reader:DIARY) is left out") == 1
