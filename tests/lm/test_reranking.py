import random
from collections import Counter

import numpy as np
import pytest
from plain_lm import as_text, random_sentences

from tallygram import LanguageModel, Predictor
from tallygram.lm.prediction.ranking import Ranker
from tallygram.lm.prediction.reranking import POOL, Reranker


@pytest.fixture(autouse=True)
def small_models_have_classes(monkeypatch):
    monkeypatch.setattr("tallygram.lm.prediction.word_classes.LEAST_TRIGRAMS", 1000)


def ngrams_of(sentences):
    marked = [["<s>", *sentence, "</s>"] for sentence in sentences]
    return {tuple(words[at : at + 4]) for words in marked for at in range(len(words) - 3)}


def test_a_sample_is_the_ngrams_or_evenly_spaced_ones(monkeypatch):
    sentences = random_sentences(1, 300)
    model = LanguageModel.train(as_text(sentences), 5, pretokenized=True)
    every, spellings = model.trie.sample(4), model.words.spellings.to_list()
    assert sorted(tuple(spellings[at] for at in row) for row in every) == sorted(ngrams_of(sentences))
    monkeypatch.setattr("tallygram.lm.storage.trie._MOST_SAMPLED", len(every) // 3 + 1)
    assert model.trie.sample(4).tolist() == every[::3][: len(every) // 3].tolist()


def test_skipped_counts_and_new_scores_are_those_of_a_plain_calculation():
    sentences = [words for words in random_sentences(2, 3000, 60) if len(words) > 3]
    model = LanguageModel.train(as_text(sentences), pretokenized=True)
    ranker, weights = Ranker(model, None, None, bonuses=True), model.derived(Reranker.of).weights
    patterns, ngrams = [(1, 3), (0, 3), (0, 1, 3), (0, 2, 3)], ngrams_of(sentences)
    counts = [Counter(tuple(ngram[at] for at in kept) for ngram in ngrams) for kept in patterns]
    right = []
    for words in sentences[:40]:
        question = ranker.ask(model.typing.read(" ".join([*words[:3], ""])))
        ids, scores, features = ranker.pool(question)
        for at, row in zip(ids, features, strict=True):
            ngram = [*words[:3], model.words.texts[at]]
            true = [found[tuple(ngram[at] for at in kept)] for kept, found in zip(patterns, counts, strict=True)]
            right += list(np.rint(np.expm1(row[18::2])) == true)
        moved = scores * np.exp(np.maximum(features @ weights[:-2] + weights[-2], 0) @ weights[-1])
        above = np.maximum(moved / moved.sum() * scores.sum() - scores[-1], 0)
        expected = scores[-1] + above / above.sum() * (scores - scores[-1]).sum()
        rows = ranker.best(question, POOL)
        assert [model.words.index[row.word] for row in rows] == ids[np.argsort(-moved)].tolist()
        assert [-row.negated / question.scale for row in rows] == pytest.approx(sorted(expected)[::-1], rel=1e-3)
    # Keys of the hash tables may collide.
    assert np.mean(right) > 0.98


def test_a_word_is_foreseen_across_one_that_is_new():
    rng = random.Random(1)
    frames = {"turned": "off", "picked": "up", "threw": "away", "wrote": "down"}
    texts = [f"{' '.join(words)} {verb} the n{rng.randrange(999)} {frames[verb]}"
             for words in random_sentences(3, 2000, 500) for verb in [rng.choice(list(frames))]]  # fmt: skip
    model = LanguageModel.train([text.replace(" n", " thing") for text in texts], pretokenized=True)
    for plain, expected in ((True, 1), (False, 4)):
        predictor = Predictor(model, plain=plain)
        ranked = {verb: [word for word, _ in predictor.predict(f"{verb} the zorb ", 999)] for verb in frames}
        assert sum(min(frames.values(), key=ranked[verb].index) == frames[verb] for verb in frames) == expected


@pytest.mark.parametrize("options", [{"min_count": 2}, {"min_count": [1, 1, 1, 999]}, {"quantize": 2}], ids=str)
def test_reranking_leaves_probabilities_in_any_model(options):
    sentences = random_sentences(4, 4000, 40)
    model = LanguageModel.train(as_text(sentences), **options)
    assert model.derived(Reranker.of) is not None
    for text in ("", "new ", "new words here too ", *(" ".join(words) for words in sentences[:20] if words[-1] != "7")):
        found = [probability for _, probability in model.predict(text, 20)]
        assert found == sorted(found, reverse=True)
        assert all(0 < probability < 1 for probability in found)
