"""Shards, parts and merges must give exactly what one small run in memory gives."""

import errno
import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import plain
import polars as pl
import pytest

import tallygram as tg
from tallygram.core.running import budget, workspace
from tallygram.core.running.threads import thread_count
from tallygram.sources.sharding import tokens_or_shards
from tallygram.sources.shards import Shards

QUERIES = [
    {"n": 1},
    {"n": 3},
    {"n": 2, "top": 30, "sort": "rarest", "min_count": 2},
    {"n": (1, 3), "log_probability": True},
    {"n": (1, 2), "sort": "ngram", "top": 200},
    {"n": 2, "by": "source", "document_frequency": True, "min_count": 2},
    {"n": (1, 2), "by": "source", "long": True, "document_frequency": True, "top": 400},
    {"n": 1, "by": "year", "long": True, "log_probability": True},
    {"n": 3, "unit": "char"},
    {"n": (1, 2), "hide": "en", "top": 90, "by": "source"},
    {"n": 2, "min_word_count": 30, "stopwords": "en", "gaps": False},
    {"n": 4, "unit": "char", "min_word_count": 3},
    {"n": 2, "pattern": r"\S+"},
    {"n": 2, "min_count": 10**6, "by": "source"},
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    clean = [text.translate(dict.fromkeys([0, 13])) for seed in range(3) for text in plain.random_texts(seed)]
    (folder / "long.txt").write_text("\n".join(clean[:12]))
    (folder / "empty.txt").touch()
    rows = pl.DataFrame({"text": clean[12:], "year": range(12)})
    rows[:6].write_csv(folder / "rows.csv")
    rows[6:].write_ndjson(folder / "rows2.jsonl")
    rows[::2].write_parquet(folder / "rows3.parquet")
    return folder


@pytest.fixture
def squeeze(monkeypatch, tmp_path):
    """From the call on, every job needs many shards and partitions."""

    def start():
        monkeypatch.setattr("tallygram.sources.sharding.working_memory", lambda: 30_000)
        monkeypatch.setattr("tallygram.counts.spilling.merged_counts.PARTITION_ROWS", 300)
        monkeypatch.setattr("tallygram.sources.sharding.TASK_BYTES", 3000)
        monkeypatch.setattr("tallygram.reading.files.contents.PART_BYTES", 900)
        monkeypatch.setattr("tallygram.reading.batching.plain_text.JUDGED_BYTES", 900)
        monkeypatch.setattr("tallygram.reading.tables.layouts.SAMPLE_BYTES", 450)
        for module in ("batching.batches", "corpus", "batching.plain_text", "strings", "tables.rows"):
            monkeypatch.setattr(f"tallygram.reading.{module}.BATCH_BYTES", 900)
        monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))

    (tmp_path / "scratch").mkdir()
    yield start
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize("line_breaks", ["wrap", "end"])
def test_ngrams_from_shards_equal_those_in_memory(folder, query, line_breaks, squeeze):
    corpus = tg.read(folder, line_breaks=line_breaks)
    expected = tg.ngrams(corpus, **query)
    squeeze()
    assert tg.ngrams(corpus, **query).equals(expected)


@pytest.mark.parametrize(
    "query",
    [
        {},
        {"n": 3, "measure": "lambda", "min_count": 1},
        {"n": (2, 3), "measure": "log-likelihood", "top": 40},
        {"node": "the ca*", "measure": "t-score"},
        {"node": "absent"},
        {"node": "the", "min_count": 1},
        {"n": (2, 3), "min_count": 10**6},
    ],
)
def test_collocations_from_shards_equal_those_in_memory(folder, query, squeeze):
    corpus = tg.read(folder, line_breaks="wrap")
    expected = tg.collocations(corpus, **query)
    squeeze()
    assert tg.collocations(corpus, **query).equals(expected)


def test_a_small_budget_does_make_shards(folder, squeeze):
    squeeze()
    with tg.threads(1), tokens_or_shards(folder, 100) as found:
        assert isinstance(found, Shards)
        assert any(shard.continued for shard in found.shards)


@pytest.mark.parametrize("by", [None, "year", "document"])
@pytest.mark.parametrize("pool", [False, True])
def test_summaries_from_shards_equal_those_in_memory(folder, by, pool, squeeze):
    corpus = tg.read(folder, line_breaks="wrap")
    tokens = tg.tokenize(corpus)
    expected = tg.summary(tokens, by=by)
    squeeze()
    with ThreadPoolExecutor(2) as executor, tg.resources(executor=executor if pool else None):
        assert tg.summary(corpus, by=by).equals(expected)
        assert tg.summary(tokens, by=by).equals(expected)


@pytest.mark.parametrize("options", [{}, {"docs": "line"}, {"docs": "paragraph"}, {"line_breaks": "wrap"}])
def test_large_files_read_in_parts_give_the_same_documents(folder, options, squeeze):
    expected = tg.read(folder, **options).documents
    squeeze()
    corpus = tg.read(folder, **options)
    assert corpus.texts.to_list() == expected.texts.to_list()
    assert corpus.meta.equals(expected.meta)


def test_indexes_built_in_shards_or_apart_are_the_same(folder, tmp_path, squeeze, cli):
    files = sorted(folder.iterdir())
    corpus, first, second = (tg.read(some, line_breaks="end") for some in (files, files[:2], files[2:]))
    expected = tg.tokenize(corpus, punctuation=True)
    tg.build_index(first, tmp_path / "a", punctuation=True)
    tg.build_index(second, tmp_path / "b", punctuation=True)
    squeeze()
    tg.build_index(corpus, tmp_path / "sharded", punctuation=True)
    assert cli("merge", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "a")[0] == 0
    for name in ("sharded", "a"):
        tokens = tg.tokenize(tmp_path / name)
        assert tokens.locate().equals(expected.locate())
        assert tokens.meta.equals(expected.meta)
        assert tokens.breaks.tolist() == expected.breaks.tolist()
        assert len(tokens.postings.starts) > 1
        pairs = Counter(pair for words in expected.to_lists() for pair in pairwise(words))
        phrases = {" ".join(pair): count for pair, count in pairs.items() if re.fullmatch("[a-z]+", "".join(pair))}
        assert phrases
        assert tg.PhraseIndex(tokens).counts(phrases).tolist() == list(phrases.values())
    tg.build_index(folder, tmp_path / "c")
    assert "other token options" in cli("merge", tmp_path / "a", tmp_path / "c", "-o", tmp_path / "d")[2]


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl", "parquet"])
def test_count_tables_made_apart_add_up(tmp_path, extension, cli):
    texts = ["null = NA - ' - 007", "- ' - \" NA null, 007"]
    options = {"n": (1, 2), "punctuation": True, "document_frequency": True}
    paths = [tmp_path / f"{number}.{extension}" for number in (0, 1)]
    for text, path in zip(texts, paths, strict=True):
        tg.write_table(tg.ngrams([text], **options), path)
    assert cli("merge", *paths, "-o", tmp_path / "sum.json")[0] == 0
    assert json.loads((tmp_path / "sum.json").read_text()) == tg.ngrams(texts, **options).to_dicts()


def test_a_table_that_was_cut_short_is_not_added():
    with pytest.raises(tg.TallygramError, match="lacks some of its rows; count again without top= or min_count="):
        tg.merge_counts(tg.ngrams(["a a b"], top=1), tg.ngrams(["b"]))


def test_tables_of_different_orders_are_not_added():
    with pytest.raises(tg.TallygramError, match="different orders"):
        tg.merge_counts(tg.ngrams(["a bb ccc"]), tg.ngrams(["a bb ccc"], 2))


def test_a_full_disk_leaves_nothing_behind(folder, tmp_path, squeeze, cli, monkeypatch):
    calls = iter(range(60))

    def blocks(array):
        if next(calls, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(array)

    real = workspace.byte_blocks
    monkeypatch.setattr(workspace, "byte_blocks", blocks)
    squeeze()
    (tmp_path / "out.csv").write_text("earlier")
    status, _, error = cli("ngrams", folder, "-n", 2, "-o", tmp_path / "out.csv")
    assert (status, (tmp_path / "out.csv").read_text()) == (1, "earlier")
    assert "No space left on device; free space or give --scratch" in error


@pytest.mark.parametrize(("size", "cause"), [("10M", "too small"), ("lots", "not a size")])
def test_an_unusable_budget_is_refused(folder, cli, size, cause):
    assert cause in cli("stats", folder, "--memory", size)[2]


def test_the_default_budget_heeds_a_container(tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text(f"{3 << 20}\n")
    (tmp_path / "memory.stat").write_text(f"anon {1 << 20}\nfile 5\n")
    monkeypatch.setattr(budget, "_CONTROL_GROUPS", tmp_path)
    assert budget.available_memory() == 2 << 20


@pytest.mark.parametrize(
    ("analysis", "query"),
    [
        (tg.keyness, {"by": "year", "target": [0, 2, 7]}),
        (tg.keyness, {"n": 2, "by": "year", "target": 2, "against": [3, 4], "min_count": 2}),
        (tg.keyness, {"reference": ["the cat sat on a mat. " * 500] * 3}),
        (tg.keyness, {"reference": {"the": 9, "cat": 1}, "by": "year", "target": 2}),
        (tg.keyness, {"n": 2, "by": "year", "target": 2, "sort": "log-ratio", "correction": "fdr", "top": 50}),
        (tg.keyness, {"by": "year", "target": 2, "min_count": 10**6}),
        (tg.keyness, {"by": "year", "target": 2, "top": 0}),
        (tg.tfidf, {"n": (1, 2), "scheme": "bm25", "top": 7, "min_documents": 2, "max_documents": 0.5}),
        (tg.tfidf, {"top": 0}),
        (tg.tfidf, {"by": "source"}),
        (tg.tfidf, {"n": (1, 2), "by": "year", "scheme": "sklearn", "top": 9}),
        (tg.tfidf, {"scheme": "bm25", "min_documents": 2, "max_terms": 30}),
        (tg.tfidf, {"max_terms": 30}),
        (tg.tfidf, {"n": 40}),
    ],
)
def test_keyness_and_tfidf_from_shards_equal_those_in_memory(folder, analysis, query, squeeze):
    expected = analysis(folder, line_breaks="wrap", **query)
    squeeze()
    assert analysis(folder, line_breaks="wrap", **query).equals(expected)


def test_threads_are_fitted_to_the_budget():
    with tg.threads(64):
        counts = []
        for memory in ("512M", "1G", "64G"):
            with tg.resources(memory=memory):
                counts.append(thread_count())
    assert counts == [2, 7, 64]
