import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import pandas as pd
import plain
import polars as pl
import pytest

import tallygram as tg

PROSE = "The café’s naïve owner paid £5 for crème brûlée,\nand said “déjà vu” to the fiancée. She left.\n"


def texts(*sources, **options):
    return tg.read(*sources, **options).texts.to_list()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252", "mac-roman"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(tmp_path, encoding, line_end):
    (tmp_path / "a.txt").write_bytes(PROSE.replace("\n", line_end).encode(encoding))
    assert texts(tmp_path / "a.txt") == [PROSE]


def test_a_named_encoding_is_obeyed_or_refused(tmp_path):
    (tmp_path / "a.txt").write_bytes("да".encode("cp866"))
    assert texts(tmp_path, encoding="cp866") == ["да"]
    with pytest.raises(tg.TallygramError, match=r"a\.txt is not valid utf-8"):
        texts(tmp_path, encoding="utf-8")


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed_files(tmp_path, pack):
    (tmp_path / "a.csv.gz").write_bytes(pack(b"text\ntea\n"))
    (tmp_path / "b").write_bytes(pack(b"milk")[:-6])
    assert texts(tmp_path / "a.csv.gz") == ["tea"]
    with pytest.raises(tg.TallygramError, match="Cannot read b"):
        texts(tmp_path / "b")


def test_archives_are_folders(tmp_path, notices):
    members = {"x/a.txt": b"tea", "__MACOSX/x/._a.txt": b"junk", "b.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"}
    with zipfile.ZipFile(tmp_path / "one.zip", "w") as zipped, tarfile.open(tmp_path / "two.tar.xz", "w:xz") as tarred:
        for name, content in members.items():
            zipped.writestr(name, content)
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tarred.addfile(member, io.BytesIO(content))
    assert tg.read(tmp_path).meta.rows() == [("one/x/a.txt", "one/x/a", "one/x"), ("two/x/a.txt", "two/x/a", "two/x")]
    assert "one/b.png" in notices()


def test_an_archive_that_expands_without_bound_is_refused(tmp_path):
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(gzip.compress(b"a " * 5_000_000) * 1000))
    with pytest.raises(tg.TallygramError, match="expands more than"):
        texts(tmp_path)


def test_folders_and_globs(tmp_path, notices):
    for name in ("10.txt", "2.txt", ".hidden", "a[1].md"):
        (tmp_path / name).write_text(name)
    tg.tokenize(["x"]).save(tmp_path / "saved.index")
    (tmp_path / "loop").symlink_to(tmp_path)
    assert texts(tmp_path) == ["2.txt", "10.txt", "a[1].md"]
    assert ".hidden, saved.index" in notices()
    assert texts(str(tmp_path / "*.txt"), tmp_path / "2.txt", tmp_path / "a[1].md") == ["2.txt", "10.txt", "a[1].md"]


def test_many_files_are_read_by_worker_processes_in_order(tmp_path, monkeypatch):
    monkeypatch.setattr("tallygram.reading.batches._MANY_FILES", 100)
    for number in range(700):
        (tmp_path / f"{number}.txt").write_text(f"w{number}")
    with tg.threads(2):
        assert texts(tmp_path) == [f"w{number}" for number in range(700)]


@pytest.mark.parametrize(
    "source",
    [
        lambda: ["tea", None, "NA"],
        lambda: iter(["tea", "", "NA"]),
        lambda: pl.Series(["tea", None, "NA"]),
        lambda: pd.Series(["tea", None, "NA"]),
        lambda: pd.DataFrame({"n": [1, 2, 3], "words": ["tea", None, "NA"]}),
        lambda: pl.LazyFrame({"Text": ["tea", None, "NA"], "other": list("abc")}),
        lambda: tg.tokenize(["tea", "", "NA"]),
        lambda: {"a": "tea", "b": "", "c": "NA"},
    ],
)
def test_python_objects(source):
    assert texts(source()) == ["tea", "", "NA"]


@pytest.mark.parametrize(("odd", "text", "null"), [(None, "", True), (float("nan"), "", True), ("\ud83d", "?", False)])
def test_odd_items_among_many_strings(odd, text, null):
    documents = tg.read(["tea"] * 1000 + [odd]).documents
    assert documents.texts.to_list() == ["tea"] * 1000 + [text]
    assert (documents.missing is not None and documents.missing[-1]) == null
    with pytest.raises(tg.TallygramError, match="Document 1001 is of type int"):
        texts(["tea"] * 1000 + [3])


def test_a_lone_string_is_one_document_unless_it_looks_like_a_path():
    assert texts("Dogs bark. Cats sleep.") == ["Dogs bark. Cats sleep."]
    for name in ("my notes.txt", "books", "some/folder"):
        with pytest.raises(tg.TallygramError, match="No file or folder"):
            tg.read(name)


def test_a_list_of_file_names_is_not_counted_as_text(tmp_path):
    (tmp_path / "a.txt").write_text("tea")
    with pytest.raises(tg.TallygramError, match="name files"):
        tg.read([str(tmp_path / "a.txt")])


def test_a_generator_is_not_silently_read_twice():
    corpus = tg.read(text for text in ["tea"])
    assert plain.counts(tg.ngrams(corpus)) == {"tea": 1}
    with pytest.raises(tg.TallygramError, match="only once"):
        tg.ngrams(corpus)


def test_lines_and_paragraphs_as_documents():
    assert texts(["a\nb\n \nc\n"], docs="line") == ["a", "b", " ", "c"]
    assert texts(["a\nb\n \nc\n", ""], docs="paragraph") == ["a\nb", "c"]


def test_labels():
    corpus = tg.read(["E27: tea: hot\n\nzh-Hant: 茶"], labels=True)
    assert corpus.meta.select("document", "label", "line").rows() == [("E27", "E", 1), ("zh-Hant", "zh-Hant", 3)]
    assert corpus.texts.to_list() == ["tea: hot", "茶"]
    with pytest.raises(tg.TallygramError, match="Line 2 of"):
        texts(["E1: tea\nmilk"], labels=True)


def test_cleaning_options():
    book = "Title\n*** START OF THIS PROJECT GUTENBERG EBOOK X ***\n\nTea.\n\nEnd of Project Gutenberg's X\nLicence"
    assert texts([book, "plain"], gutenberg=True) == ["Tea.\n", "plain"]
    assert texts(["an exam-\nple of Anglo-\nSaxon"], dehyphenate=True) == ["an example\nof Anglo-\nSaxon"]
    assert texts(["<b>tea</b>"], remove="<[^>]*>") == ["tea"]


def test_where(notices):
    frame = pl.DataFrame({"text": list("abc"), "Year": [1, 2, 3]})
    assert texts(frame, where={"year": ["1", 3]}) == ["a", "c"]
    assert texts(frame, where={"year": 9}) == []
    assert "year=9" in notices()
    with pytest.raises(tg.TallygramError, match="document, source, Year"):
        texts(frame, where={"month": 1})
