"""Fit the network that reranks suggestions: ``python -m scripts.reranking_weights``, with TALLYGRAM_DATA set.

Models of several sizes, some pruned, watch text being typed: other books than they were trained on, or held-out
paragraphs of the same ones. No text is among those that the benchmarks report on.
"""

import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import tallygram as tg
from benchmarks import inputs
from benchmarks.prediction import books_apart
from tallygram.lm.prediction import reranking
from tallygram.lm.prediction.evaluation import cases
from tallygram.lm.prediction.ranking import Ranker
from tallygram.tokens.spellings import forms

# The number of books, the order, the minimum count, and whether other books are typed.
MODELS = (
    *((3, 4, 1, True), (35, 4, 1, True), (45, 4, 2, True)),
    *((2, 4, 1, False), (10, 5, 1, False), (35, 4, 1, False), (45, 4, 2, False), (110, 4, 1, False)),
)
WORDS_TYPED = 30_000
HIDDEN, EPOCHS, BATCH, RATE = 48, 10, 256, 0.01


def examples(model: tg.LanguageModel, held_out: tg.Corpus, rng: random.Random):
    """For each key before a word is the first suggestion: the pool's features and scores, and the word's place."""
    ranker = Ranker(model, None, None, bonuses=True)
    for before, word in cases(held_out, model.settings, WORDS_TYPED)[1]:
        # Messages give less to go on than books do.
        text = before if rng.random() < 0.4 else before[-rng.randrange(20, 300) :].partition(" ")[2]
        wanted = model.words.index.get(forms.fold(word, model.settings), -1)
        for typed in range(min(3, len(word))):
            ids, scores, features = ranker.pool(ranker.ask(model.typing.read(text + word[:typed])))
            if len(ids) < reranking.POOL:
                break
            if wanted in ids:
                yield features, np.log(scores, dtype=np.float32), ids.tolist().index(wanted)
            if wanted == ids[0]:
                break


def within(source: Path | list[Path], order: int = 4, min_count: int = 1) -> tuple[tg.LanguageModel, tg.Corpus]:
    """A model of all but every tenth paragraph, and those paragraphs."""
    texts = tg.read(source, docs="paragraph").texts.str.replace_all("\n", " ").to_list()
    kept = tg.Corpus.from_texts([text for at, text in enumerate(texts) if at % 10])
    return tg.LanguageModel.train(kept, order, min_count=min_count), tg.Corpus.from_texts(texts[::10])


def trials(rng: random.Random) -> Iterator[tuple[tg.LanguageModel, tg.Corpus]]:
    books = books_apart()[1]
    for size, order, min_count, types_others in MODELS:
        rng.shuffle(books)
        if types_others:
            yield tg.LanguageModel.train(books[:size], order, min_count=min_count), tg.read(books[-50:])
        else:
            yield within(books[:size], order, min_count)
    yield within(inputs.prose("de"))


def fitted(features: np.ndarray, logs: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Maximise the wanted word's share of its pool, by Adam with a falling rate."""
    rng = np.random.default_rng(0)
    mean, spread = features.mean((0, 1), np.float64), features.std((0, 1), np.float64)
    features = (features - mean.astype(np.float32)) / spread.astype(np.float32)
    weights = np.zeros((len(mean) + 2, HIDDEN), np.float32)
    weights[:-2] = rng.normal(size=(len(mean), HIDDEN)) / len(mean) ** 0.5
    first, second = np.zeros((2, *weights.shape))
    batches = [rows for _ in range(EPOCHS) for rows in np.array_split(rng.permutation(len(logs)), len(logs) // BATCH)]
    for step, rows in enumerate(batches):
        given = features[rows].reshape(-1, len(mean))
        hidden = np.maximum(given @ weights[:-2] + weights[-2], 0)
        outputs = (hidden @ weights[-1]).reshape(len(rows), -1) + logs[rows]
        errors = np.exp(outputs - outputs.max(1, keepdims=True))
        errors /= errors.sum(1, keepdims=True)
        errors[np.arange(len(rows)), places[rows]] -= 1
        passed = errors.reshape(-1, 1) * weights[-1] * (hidden > 0)
        gradient = np.vstack([given.T @ passed, passed.sum(0), errors.ravel() @ hidden])
        first += 0.1 * (gradient - first)
        second += 0.01 * (gradient**2 - second)
        weights -= RATE * (1 - step / len(batches)) * first / (np.sqrt(second) + 1e-6)
    weights[:-2] /= spread[:, None]
    weights[-2] -= mean @ weights[:-2]
    return weights


def main() -> None:
    rng = random.Random(0)
    rows = [row for model, held_out in trials(rng) for row in examples(model, held_out, rng)]
    weights = fitted(*map(np.array, zip(*rows, strict=True)))
    np.savetxt(Path(reranking.__file__).with_name(reranking.WEIGHTS_FILE), weights, "%.5g")


if __name__ == "__main__":
    main()
