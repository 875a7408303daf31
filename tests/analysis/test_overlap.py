import random

import polars as pl
import pytest

import tallygram as tg
from tallygram.sources.token_groups import token_groups
from tallygram.stats.copies.overlap import HeldText


def random_texts(rng, letters, count):
    return [" ".join(rng.choices(letters, k=rng.choice([0, 1, 2, 5, 8, 9, 12, 40]))) for _ in range(count)]


def first_holder(run, corpus):
    return next((row for row, text in enumerate(corpus) if f" {' '.join(run)} " in f" {text} "), None)


def plain_overlap(text, corpus, n):
    """``share longest source_row``, by searching the strings."""
    words = text.split()
    if 0 < len(words) < min(n, 8):
        return (1, len(words), corpus.index(text)) if text in corpus else (0, 0, None)
    covered, best = set(), (0, None)
    for start in range(len(words)):
        for stop in range(start + min(n, len(words)), len(words) + 1):
            if (row := first_holder(words[start:stop], corpus)) is None:
                break
            covered.update(range(start, stop))
            best = max(best, (stop - start, row), key=lambda found: found[0])
    return len(covered) / len(words) if words else None, *best


@pytest.mark.parametrize("seed", range(40))
def test_every_row_is_that_of_a_plain_search(seed, tmp_path):
    rng = random.Random(seed)
    letters, n = rng.choice(["a", "ab", "aab", "abcdef"]), rng.choice([1, 2, 3, 7, 8, 10, 13])
    texts, corpus = random_texts(rng, letters, 15), random_texts(rng, letters + "z" * (seed % 2), 25)
    corpus.insert(9, f"{texts[0]} {texts[1]}".strip())
    found = tg.overlap(texts, n, against=corpus)
    assert found.select("share", "longest", "source_row").rows() == [plain_overlap(text, corpus, n) for text in texts]
    tg.tokenize(corpus).save(tmp_path / "a.tally")
    assert tg.overlap(texts, n, against=tmp_path / "a.tally").equals(found)


@pytest.mark.parametrize("seed", range(10))
def test_the_curve_of_novelty_is_that_of_a_plain_search(seed):
    rng = random.Random(seed)
    texts, corpus = random_texts(rng, "abc", 10), random_texts(rng, "abcd", 30)
    for n, ngrams, shared, novelty in tg.overlap(texts, (1 + seed % 3, 10), against=corpus).rows():
        runs = [words[at : at + n] for words in map(str.split, texts) for at in range(len(words) - n + 1)]
        assert (ngrams, shared) == (len(runs), sum(first_holder(run, corpus) is not None for run in runs))
        assert novelty == (pytest.approx(1 - shared / ngrams) if ngrams else None)


@pytest.mark.parametrize("seed", range(10))
def test_a_run_is_found_wherever_the_corpus_is_cut(seed):
    rng = random.Random(seed)
    texts, words = random_texts(rng, "ab", 12), rng.choices("ab", k=300)
    words[100:100] = texts[3].split()
    held = HeldText(tg.tokenize(texts), 3)
    whole = held.found_in(token_groups(tg.tokenize(["b", " ".join(words), "a b"]), held.tokens.settings))
    parts = [[" ".join(words[at : at + 7])] for at in range(0, len(words), 7)]
    parts[0], parts[-1] = ["b", *parts[0]], [*parts[-1], "a b"]
    cut = held.found_in((tg.tokenize(part), part is not parts[-1]) for part in parts)
    counted = (whole.lengths >= 3).nonzero()[0]
    assert (cut.lengths[counted] == whole.lengths[counted]).all()
    assert cut.sources(counted)["source_row"].equals(whole.sources(counted)["source_row"])


def test_an_index_gives_what_its_text_gives_under_its_own_options(tmp_path):
    corpus, texts = ["Rum!", "We like hot teas with milk."], ["Hot tea, with lemon", "rum", ""]
    tg.tokenize(corpus, stem=True).save(tmp_path / "a.tally")
    found = tg.overlap(texts, 3, against=tmp_path / "a.tally")
    assert found.equals(tg.overlap(texts, 3, against=corpus, stem=True))
    assert found.select("share", "source", "text").rows() == [
        (0.75, "2", "Hot tea, with"),
        (1, "1", "rum"),
        (None,) * 3,
    ]


def test_one_group_is_looked_for_in_the_others_and_keeps_its_rows(caplog):
    table = pl.DataFrame(
        {"text": ["x y z", "a b c d", "e f g", "b c d e"], "split": ["train", "train", "test", "test"]}
    )
    found = tg.overlap(table, 3, by="split", target="test", sort="share")
    assert found.select("row", "share", "source_row").rows() == [(3, 0.75, 1), (2, 0, None)]
    assert "1 of 2 documents (50.0%) and 3 of 7 words (42.9%)" in caplog.text
    assert tg.overlap(table, 3, by="split")["source_row"].to_list() == [None, 3, None, 1]
    assert tg.overlap(table, (3, 4), by="split").rows() == [(3, 6, 2, 1 - 2 / 6), (4, 2, 0, 1)]
    with pytest.raises(tg.OptionError, match="no documents"):
        tg.overlap(table, by="split", target="dev")


def test_shuffled_words_share_nothing():
    words = [f"w{number % 200}" for number in range(5000)]
    shuffled = random.Random(0).sample(words, len(words))
    assert tg.overlap([" ".join(shuffled)], against=[" ".join(words)])["share"].to_list() == [0]


def test_neither_a_taggers_cuts_nor_rare_words_hide_a_copy(tmp_path):
    text = "I don't know who's there"
    words = ["I", "do", "n't", "know", "who", "'s", "there"]
    tagged = pl.DataFrame({"word": words, "pos": "X", "doc_id": 1, "sent_id": 1})
    tg.build_index(tagged, tmp_path / "tagged")
    tg.build_index([text], tmp_path / "common", min_word_count=2)
    for other in (tagged, tmp_path / "tagged", tmp_path / "common"):
        assert tg.overlap([text], 3, against=other).select("words", "share").rows() == [(5, 1.0)]
        assert tg.overlap(other, 3, against=[text]).select("words", "share").rows() == [(5, 1.0)]
        assert tg.filter([text, "No"], against=other)["text"].to_list() == ["No"]
