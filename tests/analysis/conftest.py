import random

import polars as pl
import pytest

import tallygram as tg


@pytest.fixture(autouse=True)
def tiny_analysis_chunks(request, monkeypatch):
    """Tests that ask for `tiny_chunks` get the analyses' units of work shrunk too."""
    if "tiny_chunks" in request.fixturenames:
        for name, size in {
            "counts.matrices.terms.CHUNK_NGRAMS": 60,
            "counts.matrices.terms.LONGEST_ROW": 70,
            "stats.row_ranking.CHUNK_ENTRIES": 7,
            "stats.keywords.weighting.PART_ENTRIES": 7,
            "query.matching.matcher.SLICE_TOKENS": 150,
            "query.concordance.LINES_AT_ONCE": 9,
            "stats.collocation.margins.SLICE_TOKENS": 33,
            "stats.collocation.margins.FEW_MATCHES": 2,
            "tokens.lists.phrase_search.SLICE_TOKENS": 31,
            "stats.description.diversity.FEW_TOKENS": 20,
            "stats.likeness.similarity.BLOCK_CELLS": 40,
        }.items():
            monkeypatch.setattr(f"tallygram.{name}", size)


@pytest.fixture(params=range(2))
def prose(request):
    """Seeded documents of few words, so that phrases repeat, with an empty one and a field to group by."""
    rng = random.Random(request.param)
    words = ["tea", "Tea", "milk", "and", "café", "rum", "teas", "gin", "ale", "sip", *(f"w{n}" for n in range(30))]
    weights = [1 / rank for rank in range(1, len(words) + 1)]

    def text(size):
        marks = rng.choices([" ", ", ", ". ", "\n\n"], [20, 2, 2, 0.3], k=size)
        return "".join(word + mark for word, mark in zip(rng.choices(words, weights, k=size), marks, strict=True))

    texts = [text(size) for size in (90, 0, 1, 200, 40, 3, 130, 12, 60, 25, 8, 75)]
    return tg.tokenize(pl.DataFrame({"text": texts, "side": rng.choices("xyz", k=9) + list("xyz")}))


@pytest.fixture(scope="session")
def quanteda(data):
    """A function that reads one of quanteda's result tables."""
    return lambda name: pl.read_csv(data / f"inaugural/quanteda_{name}.csv", infer_schema_length=None)


@pytest.fixture(scope="session")
def inaugural(data, quanteda):
    """quanteda's own words, with their gaps and the addresses' metadata."""
    table = pl.read_csv(data / "inaugural/inaugural.csv").select(document="doc_id", period="period")
    table = table.with_columns(text=quanteda("tokens")["tokens"])
    return tg.tokenize(table, pretokenized=True, stopwords=["|"])
