"""Character n-grams that are counted from the words, against those of the spelled-out characters."""

from collections import Counter

import plain
import pytest

import tallygram as tg
from tallygram.counts.ngrams import from_words
from tallygram.tokens.characters import Spelling
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.tokenizer import find_words


def spelling(texts, **options):
    return Spelling(find_words(tg.read(texts).batches(), TokenSettings(unit="char", **options), keep_text=False))


@pytest.mark.parametrize("options", [{}, {"punctuation": True}, {"within_words": True}, {"spaces": False}])
def test_counts_equal_plain_ones_whatever_the_slices(options, monkeypatch):
    monkeypatch.setattr(from_words, "SLICE_TOKENS", 7)
    texts = plain.random_texts(5)
    tokens = tg.tokenize(texts, unit="char", **options)
    with tg.threads(3):
        counted = from_words.count_from_words(spelling(texts, **options), [1, 3, 5], 2)
    for n, found in zip([1, 3, 5], counted, strict=True):
        expected = sum(plain.ngrams_by_document(tokens, n), Counter())
        assert list(zip(found.strings(), found.counts, strict=True)) == sorted(i for i in expected.items() if i[1] > 1)
        assert found.total == expected.total()


def test_varied_text_is_left_to_sorting(monkeypatch):
    monkeypatch.setattr(from_words, "MOST_SLOTS", 64)
    texts = plain.random_texts(5)
    assert from_words.count_from_words(spelling(texts), [3], 1) == []
    assert tg.ngrams(texts, 3, unit="char").equals(tg.ngrams(tg.tokenize(texts, unit="char"), 3))
