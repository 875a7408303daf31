"""A result's files say how it was made, and nothing that is private."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import fastexcel
import polars as pl
import pypdfium2
import pytest
import xxhash
from PIL import Image

import tallygram as tg
from tallygram.analyses.declaration import analyses

SAMPLE = Path(__file__).parents[2] / "examples/sample"


@pytest.fixture
def books(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copytree(SAMPLE, tmp_path / "alice/books"))


def record_of(path="out.parquet"):
    return json.loads(pl.read_parquet_metadata(path)["tallygram"])


def written(table):
    tg.write_table(table, "out.parquet")
    return record_of()


def plain_fingerprint(files):
    digests = sorted(xxhash.xxh3_128_digest(file.read_bytes()) for file in files)
    return "xxh3:" + xxhash.xxh3_128_hexdigest(b"".join(digests))


@pytest.fixture
def made(cli):
    def make(*words):
        status, _, error = cli(*words, "-o", "out.parquet")
        assert status == 0, error
        return record_of()

    return make


def test_the_fingerprint_is_of_the_texts_bytes_wherever_they_lie_and_in_any_order(books, made):
    expected = {"inputs": plain_fingerprint(SAMPLE.iterdir())}
    (books / "interview.mp3").write_bytes(bytes(100))
    assert made("ngrams", books)["fingerprints"] == expected
    assert made("ngrams", *sorted(SAMPLE.iterdir(), reverse=True))["fingerprints"] == expected
    (books / "soup.txt").write_text("Other words.")
    assert made("ngrams", books)["fingerprints"] != expected


@pytest.mark.parametrize(
    "line",
    [
        "collocations books -n 2-3 --measure logdice --stopwords en --no-gaps --top 7",
        "kwic 'the (soup|bread)' books --where source=soup.txt",
        "keyness books/soup.txt --reference books/bread.txt",
        "compare books --measure overlap",
        "trends books --word soup --word bread",
        "similar bread books",
    ],
)
def test_the_recorded_command_gives_the_same_table(books, made, line):
    record = made(*shlex.split(line.replace("books", shlex.quote(str(books)))))
    first = pl.read_parquet("out.parquet")
    os.chdir(books if "books/" in line else books.parent)
    assert made(*shlex.split(record["command"])[1:]) == record
    assert pl.read_parquet("out.parquet").equals(first)


def test_every_kind_of_file_has_the_record_and_nothing_private(books, made, cli):
    (stop := books.parent / "patients.txt").write_text("Brontë\n", "utf-8")
    words = ["ngrams", books, "--stopwords", stop, "--remove", "Eyre", "--scratch", books.parent]
    records = [made(*words)]
    assert records[0]["version"] == tg.__version__
    assert {"n": 1, "docs": "file", "remove": "WITHHELD"}.items() <= records[0]["settings"].items()
    for format in ("png", "svg", "pdf"):
        _, paragraph, _ = cli(*words, "--plot", books.parent / f"plot.{format}", "-o", "out.xlsx", "--methods")
    with Image.open("alice/plot.png") as image:
        records.append(json.loads(image.text["Description"]))
    records.append(json.loads(ElementTree.parse("alice/plot.svg").findtext(".//{*}description")))
    records.append(json.loads(pypdfium2.PdfDocument(Path("alice/plot.pdf").read_bytes()).get_metadata_value("Subject")))
    with zipfile.ZipFile("out.xlsx") as book:
        cells = b"".join(map(book.read, book.namelist())).decode()
    for text in (paragraph, cells, *map(json.dumps, records)):
        assert plain_fingerprint(SAMPLE.iterdir()) in text
        assert "tallygram ngrams books -n 1" in text
        assert not [word for word in ("alice", "patients", "Bront", "Eyre") if word in text]


def test_the_home_folder_is_not_named(books, made, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(books))
    assert made("stats", books)["settings"]["inputs"] == "~"


def test_our_readers_take_the_table_and_not_the_record(books):
    table = tg.kwic(books, "the")
    for name in ("out.xlsx", "out.parquet"):
        tg.write_table(table, name)
        assert tg.read(name, text="match").meta.height == table.height
    assert fastexcel.read_excel("out.xlsx").sheet_names[1] == "Made with Tallygram"
    tg.write_table(tg.ngrams(books), "out.xlsx")
    assert tg.keyness(books, reference=Path("out.xlsx"))["g2"].abs().max() < 1e-6


def test_a_pipe_is_not_read_again(books):
    command = [sys.executable, "-m", "tallygram", "ngrams", "-", "--methods"]
    done = subprocess.run(command, input="tea tea", capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[1:] == ["tea\t2\t1.0"]
    assert "has no fingerprint" in done.stderr


def test_an_index_gives_its_own_token_settings(books, made, cli):
    cli("index", books, "--keep-case", "-o", "books.index")
    record = made("ngrams", "books.index")
    assert record["settings"]["keep_case"] is True
    assert "docs" not in record["settings"]
    cli("index", books / "soup.txt", "--keep-case", "-o", "books.index")
    assert made("ngrams", "books.index")["fingerprints"] != record["fingerprints"]


def test_the_library_never_writes_a_stale_record(books):
    table, late = tg.ngrams("alice/books", n=(1, 2), scratch=str(books.parent)), tg.ngrams(books)
    expected = plain_fingerprint(SAMPLE.iterdir())
    (books / "new.txt").write_text("A file that was not read.")
    os.chdir(books.parent)
    record = written(table)
    assert record["command"].startswith("tg.ngrams(source='books', n=(1, 2), ")
    assert record["fingerprints"] == {"source": expected}
    assert "alice" not in json.dumps(record)
    (books / "soup.txt").write_text("Other words.")
    assert written(late)["fingerprints"] == {"source": None}
    assert written(table.head(3)) == {"version": tg.__version__}
    table[0, "count"] = 0
    assert written(table) == {"version": tg.__version__}


def test_text_that_is_given_in_memory_stays_out(books):
    for source in ("Jane was here.", ["Jane"], tg.tokenize(["Jane was here."], stopwords=["Jane"])):
        assert "jane" not in json.dumps(written(tg.ngrams(source))).lower()


@pytest.mark.parametrize(("name", "option"), [("collocations", "measure"), ("compare", "measure"), ("tfidf", "scheme")])
def test_each_measure_has_its_own_sentence(name, option):
    analysis = analyses()[name]
    (choices,) = (one.choices for one in analysis.parameters if one.name == option)
    assert len({analysis.method({option: choice}) for choice in choices}) == len(choices)


@pytest.mark.parametrize(
    "url",
    ["https://ann:SECRET@example.org/a", "https://SECRET@example.org", "s3://key:SECRET/SECRET@example.org/a",
     "https://example.org/a?page=2&token=SECRET", "https://example.org/#access_token=SECRET"],
)  # fmt: skip
def test_the_secrets_of_a_url_reach_no_file(url, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    # Windows has no file of the name that wget would give.
    name = "a.csv" if os.name == "nt" else "a.csv?token=SECRET"
    Path(name).write_text(f"url,text\n{url},tea\n", "utf-8")
    words = "ngrams", name, "--input-format", "csv", "--where", f"url={url}", "--scratch", "memory://a:SECRET@b"
    assert cli(*words, "-o", "out.parquet")[0] == 0
    _, paragraph, _ = cli(*words, "-o", "out.xlsx", "--plot", "out.svg", "--methods")
    with zipfile.ZipFile("out.xlsx") as book:
        cells = b"".join(map(book.read, book.namelist())).decode()
    records = record_of(), written(tg.kwic(["tea"], url))
    for text in (paragraph, cells, Path("out.svg").read_text("utf-8"), *map(json.dumps, records)):
        assert "example.org" in text
        assert "SECRET" not in text
