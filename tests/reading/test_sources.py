import bz2
import gzip
import io
import lzma
import pickle
import random
import tarfile
import zipfile

import numpy as np
import pandas as pd
import plain
import polars as pl
import pytest

import tallygram as tg
from tallygram.core.zstandard import zstd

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


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zstd.compress])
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
    monkeypatch.setattr("tallygram.reading.batching.batches._MANY_FILES", 100)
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


BOOK = (
    "The Project Gutenberg eBook of Tea\n\n*** START OF THE PROJECT GUTENBERG EBOOK TEA ***\n\nTea.\n\n"
    "*** END OF THE PROJECT GUTENBERG EBOOK TEA ***\nLicence: hear about new eBooks.\n"
)


def test_a_licence_is_dropped_unasked_from_each_of_some_joined_books(tmp_path, notices):
    (tmp_path / "a.txt").write_text(BOOK * 2)
    (tmp_path / "b.txt").write_text("I read it on Project Gutenberg.\nEnd of Project Gutenberg's part.")
    assert [text.split() for text in texts(tmp_path)] == [["Tea."] * 2, (tmp_path / "b.txt").read_text().split()]
    assert "(gutenberg=False keeps them) from a.txt." in notices()
    assert texts(tmp_path / "a.txt", docs="line")[4] == "Tea."
    assert texts(tg.tokenize(tmp_path / "a.txt", gutenberg=False)) == [BOOK * 2]


def test_html_left_in_text_is_not_counted(notices):
    review = 'Fish &amp; chips<br />at the caf&eacute; &amp;lt;3, <a href="x y">go</a>! If a<b and c>d, R&D; <s>'
    assert texts([review]) == ["Fish & chips\vat the café <3, go! If a<b and c>d, R&D; <s>"]
    assert "HTML tags" in notices()
    assert texts([review], keep_markup=True) == tg.Corpus.from_texts([review]).texts.to_list() == [review]
    assert texts(["a &lt;b&gt; <i>c</i>"], remove="<i>.*</i>") == ["a <b> "]


@pytest.mark.parametrize("docs", ["file", "line", "paragraph"])
def test_markup_ends_sentences_but_adds_no_lines(tmp_path, docs):
    (path := tmp_path / "a.txt").write_text("good tea<br>good milk\n<p>hot jam</p>cold ham&#10;wet bun\n\nthe end\n")
    cleaned, kept = (tg.tokenize(path, docs=docs, keep_markup=keep) for keep in (False, True))
    assert tg.summary(cleaned).select("documents", "lines").equals(tg.summary(kept).select("documents", "lines"))
    assert [len(sentence) for sentence in cleaned.to_lists("sentence")] == [2] * 6
    assert len(tg.tokenize(cleaned, pretokenized=True)) == 12


def test_ordinary_text_is_not_taken_for_markup():
    given = ["a <b and c> d", "I <3 you >_<", "teh <sic> end", "x <i", "> y &", "amp; AT&T; <a@b.org>"]
    assert texts(given) == given


def test_a_sentence_with_a_slash_is_text_to_a_model(tmp_path):
    model = tg.LanguageModel.train(["a sentence ending in a slash"], order=2)
    for text in ("a sentence ending in a slash/", "/me waves at you", "~ tea or not.so"):
        assert model.perplexity(text) == model.perplexity([text])
    (folder := tmp_path / "my old books").mkdir()
    (folder / "a.txt").write_text("a slash")
    assert model.perplexity(f"{folder}/") == model.perplexity(f"{folder}/*") == model.perplexity(["a slash"])


def test_markup_is_found_wherever_it_stands_among_long_texts(monkeypatch):
    monkeypatch.setattr("tallygram.reading.cleaning.markup._BLOCK_BYTES", 16)
    rng = random.Random(0)
    for _ in range(60):
        pieces = ["é tea\n", "milk ", "&amp;", '<a href="a long address">']
        given = ["".join(rng.choices(pieces, [20, 20, 1, 1], k=rng.choice([0, 1, 9]))) for _ in range(6)]
        assert texts(given) == [text.replace("&amp;", "&").replace(pieces[3], "") for text in given]


class ArrowColumn:
    def __arrow_c_stream__(self, requested_schema=None):
        return pl.Series(["tea", None]).__arrow_c_stream__(requested_schema)


class ArrowTable:
    def __arrow_c_stream__(self, requested_schema=None):
        return pl.DataFrame({"n": [1, 2], "text": ["tea", None]}).__arrow_c_stream__(requested_schema)


@pytest.mark.parametrize(
    "source",
    [
        np.array(["tea", ""]),
        np.array([["tea"], [np.nan]], object),
        np.array(["tea", None], np.dtypes.StringDType(na_object=None)),
        ["tea", pd.NA],
        pd.array(["tea", pd.NA], "string"),
        pd.Series(["tea", pd.NA], dtype="category"),
        pd.DataFrame({"n": pd.array([1, pd.NA]), "when": pd.to_datetime(["2024-01-01", None]), "text": ["tea", pd.NA]}),
        ArrowColumn(),
        ArrowTable(),
    ],
)
def test_arrays_of_other_libraries(source):
    assert texts(source) == ["tea", ""]


def test_a_corpus_pickles_before_and_after_it_is_read(tmp_path):
    (tmp_path / "a.csv").write_text("year,text\n1,tea\n2,rum\n")
    corpus = tg.read(tmp_path, where="year>1")
    for _ in range(2):
        assert pickle.loads(pickle.dumps(corpus)).texts.to_list() == corpus.texts.to_list() == ["rum"]
    assert repr(corpus) == "<Corpus of 1 document>"


def test_one_notice_names_all_documents_with_a_guessed_encoding(tmp_path, notices):
    for name in "abc":
        (tmp_path / f"{name}.srt").write_bytes("1\n00:00:01,000 --> 00:00:02,000\nIt’s a naïve café\n".encode("cp1252"))
    assert tg.read(tmp_path).texts.to_list() == ["It’s a naïve café"] * 3
    assert notices().count("cp1252") == 1
    assert "a.srt, b.srt, c.srt" in notices()


def test_zstandard_may_have_a_long_window_and_several_frames_but_no_damage(tmp_path):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    packed = packer.compress(b'{"text": "first post"}\n') + packer.flush() + zstd.compress(b'{"text": "second"}\n')
    (path := tmp_path / "posts.jsonl.zst").write_bytes(packed)
    assert tg.read(path).texts.to_list() == ["first post", "second"]
    for damaged in (packed[:-3], packed[:4] + b"\xff" * 40):
        path.write_bytes(damaged)
        with pytest.raises(tg.InputError, match=r"Cannot read .*posts"):
            tg.ngrams(path)
