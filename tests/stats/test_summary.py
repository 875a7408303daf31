import math
from collections import Counter
from itertools import accumulate

import numpy as np
import plain
import polars as pl
import pytest

import tallygram as tg


def entropy(counts):
    return -sum(count / counts.total() * math.log2(count / counts.total()) for count in counts.values())


def described(words):
    counts, characters = Counter(words), Counter("".join(words))
    ranked = sorted(counts.values(), reverse=True)
    ranks = np.arange(1, len(ranked) + 1)
    return {
        "tokens": len(words),
        "types": len(counts),
        "hapaxes": ranked.count(1),
        "entropy": entropy(counts),
        "character_entropy": entropy(characters),
        "mean_token_length": np.mean([len(word) for word in words]),
        "mean_type_length": np.mean([len(word) for word in counts]),
        "top_word": min(counts, key=lambda word: (-counts[word], word)),
        "top_character": min(characters, key=lambda letter: (-characters[letter], letter)),
        "zipf_exponent": -np.polyfit(np.log(ranks), np.log(ranked), 1, w=ranks**-0.5)[0],
        "coverage_50": 1 + sum(running * 2 < len(words) for running in accumulate(ranked)),
        "coverage_90": 1 + sum(running * 10 < len(words) * 9 for running in accumulate(ranked)),
    }


@pytest.mark.parametrize(("by", "members"), [(None, [[0, 1, 2]]), ("g", [[1], [0, 2]]), ("document", [[0], [1], [2]])])
def test_summary_equals_the_plain_formulas(by, members):
    texts = [plain.random_text(seed) + " tea milk" for seed in (5, 6, 7)]
    tokens = tg.tokenize(pl.DataFrame({"text": texts, "g": ["b", "a", "b"]}))
    for row, documents in zip(tg.summary(tokens, by=by).rows(named=True), members, strict=True):
        expected = described([word for document in documents for word in tokens.to_lists()[document]])
        assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_empty_documents_keep_their_rows_with_nulls():
    table = tg.summary(["tea milk", "", "tea"], by="document")
    assert table["tokens"].to_list() == [2, 0, 1]
    assert table.select("entropy", "top_word", "coverage_50", "zipf_exponent").rows()[1:] == [
        (None,) * 4,
        (0, "tea", 1, None),
    ]
    assert tg.summary([]).select("documents", "tokens", "entropy").rows() == [(0, 0, None)]


def test_line_lengths_and_ranks():
    assert tg.line_lengths(["ab\n\nçd\n", "", "xyz"]).rows() == [("text", 2, 2), ("text", 3, 1)]
    ranks = tg.rank_frequency(["a " * 6 + "b " * 3 + "c " * 2])
    assert ranks["zipf"].to_list() == pytest.approx([6, 3, 2])
    assert ranks["coverage"].to_list() == pytest.approx([6 / 11, 9 / 11, 1])


AUSTEN = {
    "sentences": 32411, "tokens": 852361, "types": 15786, "tokens_per_type": 53.99, "mean_sentence_length": 26.30,
    "mean_token_length": 3.88, "mean_type_length": 7.90, "entropy": 8.88, "character_entropy": 4.39,
}  # fmt: skip


def test_study_001_austen_from_the_token_file(data):
    row = tg.summary(data / "studies/austen/austen.tokens.txt.xz", pretokenized=True).row(0, named=True)
    assert {name: round(row[name], 2) for name in AUSTEN} == AUSTEN
    assert [round(row[f"{name}_share"], 4) for name in ("hapax", "top_word", "top_character")] == [
        0.3662,
        0.0664,
        0.1205,
    ]
    assert (row["top_word"], row["top_character"]) == (",", "e")


def test_study_001_austen_from_raw_text_is_near(data):
    row = tg.summary(data / "studies/austen/austen.txt.xz", punctuation=True, split_clitics=True).row(0, named=True)
    for name, value in AUSTEN.items():
        # Treebank tokens keep "mr." and "_word_" whole, which makes more types.
        assert row[name] == pytest.approx(value, rel=0.1 if "type" in name else 0.02), name


def test_study_003_rates_per_source(data):
    files = [data / f"studies/swiftkey/{name}.txt.xz" for name in ("blogs", "news", "twitter")]
    table = tg.summary(files, by="source", pretokenized=True)
    assert table["lines"].to_list() == [32261, 37134, 107211]
    assert (table["tokens"] / table["lines"]).round(1).to_list() == [41.5, 33.9, 12.9]
    # The study's lengths are bytes, with two for each line end.
    assert (table["mean_line_length"] + 2).to_list() == pytest.approx([233.5, 203.0, 71.0], rel=0.01)
