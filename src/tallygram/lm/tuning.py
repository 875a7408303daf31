"""Choosing an order and a cut-off by how many keystrokes they save on held-out text."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl

from tallygram.core.errors import InputError, LimitError, OptionError
from tallygram.core.progress import Collector, reporting, tracked
from tallygram.core.running.budget import parse_size
from tallygram.core.strings import Strings
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.options import Recipe
from tallygram.lm.prediction.evaluation import cases, simulate
from tallygram.lm.prediction.predictor import Predictor
from tallygram.lm.training.from_text import model_settings
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.sources.opening import apply_reading, tokenize
from tallygram.tokens.tokens import Tokens

HELD_OUT_SHARE = 20
_PASSAGE_SENTENCES = 5
_BITS = 8
Model = TypeVar("Model", bound=NgramModel)


class Tuning(NamedTuple, Generic[Model]):
    table: pl.DataFrame
    """A row for each model tried."""
    model: Model
    """The chosen one, trained on all the text."""


class _Choice(NamedTuple):
    order: int
    min_count: int
    vocabulary_size: int | None = None


def tune(
    train: Callable[..., Model],
    source: Any,
    orders: Iterable[int],
    min_counts: Iterable[int],
    max_size: str | int | None,
    sample: int,
    options: Mapping[str, Any],
) -> Tuning[Model]:
    # A megabyte is taken as 1,000,000 bytes, the smaller of its two meanings, so the file fits under either.
    limit = np.inf if max_size is None else parse_size(max_size, thousand=1000)
    grid = product(sorted(set(orders)), sorted(set(min_counts)))
    choices = [_Choice(order, least) for order, least in grid]
    if not choices:
        raise OptionError("There is nothing to try; give at least one order and one minimum count.")
    for choice in choices:
        Recipe(choice.order, min_count=choice.min_count)  # Refuses a bad choice before any text is read.
    source, options = apply_reading(source, options)
    settings, _, least = model_settings(source, options)
    shared = {"settings": settings, "punctuation": settings.punctuation, "min_word_count": least}
    everything = tokenize(source, settings)
    kept, held_out = _split(everything)
    total, words = cases(held_out, settings, sample)
    typed, training = list(words), tokenize(kept, settings, keep_text=False)

    def trained(text: Tokens, choice: _Choice) -> Model:
        model = train(text, **(choice._asdict() | shared))
        # The tables of a quantised model outweigh what it saves if there are few n-grams.
        return model if max_size is None else min(model, model.quantized(_BITS), key=lambda version: version.size)

    def tried(choice: _Choice) -> pl.DataFrame:
        with reporting(Collector()):
            model = trained(training, choice)
            bits = _BITS if model.trie.bits == _BITS else None
            predictor = Predictor(model)
            facts = choice._asdict() | {"bits": bits, "ngrams": sum(model.ngram_counts), "size": model.size}
            measures = simulate(predictor.predict, total, typed, settings).drop("words")
        return pl.DataFrame(facts).cast(pl.Int64).hstack(measures)

    rows = [tried(choice) for choice in tracked("Tuning", choices, len(choices))]
    # Take the best model that still fits when trained on all the text. Until one does, try ever smaller ones:
    # each has half as high a cut-off again, and two thirds of the words.
    smaller = _Choice(min(3, max(choices).order), max(choices).min_count, len(training.vocabulary))
    while True:
        table = pl.concat(rows)
        fitting = table.with_row_index().filter(pl.col("size") <= limit)
        for row in fitting.sort("keystroke_savings", "size", descending=[True, False]).iter_rows(named=True):
            model = trained(everything, choices[row["index"]])
            if model.size <= limit:
                return Tuning(table.with_columns(chosen=pl.int_range(pl.len()) == row["index"]), model)
        if smaller.vocabulary_size == 1:
            raise LimitError(
                f"No model fits in {max_size}, as the smallest takes {table['size'].min()!s} bytes; allow more."
            )
        words_left = max((smaller.vocabulary_size or 1) * 2 // 3, 1)
        smaller = smaller._replace(min_count=-(-3 * smaller.min_count // 2), vocabulary_size=words_left)
        choices.append(smaller)
        rows.append(tried(smaller))


def _split(tokens: Tokens) -> tuple[Corpus, Corpus]:
    """Cut the text into passages of a few sentences, and hold out every twentieth."""
    sentences = tokens.sentences[:-1]
    if len(sentences) < 2:
        raise InputError("Tuning needs text to hold out; give at least two sentences, and better thousands.")
    step = _PASSAGE_SENTENCES if len(sentences) >= 100 * HELD_OUT_SHARE else 1
    firsts = np.union1d(sentences[::step], tokens.documents[tokens.documents < len(tokens)])
    texts, wrapped = tokens.text.texts, tokens.text.wrapped[tokens.document_of(firsts)]
    bounds = np.concatenate([[0], tokens.byte_spans(firsts)[0][1:], [len(texts.data)]])
    passages = Documents(Strings(texts.data, bounds), wrapped, range(1, len(firsts) + 1))
    every = min(HELD_OUT_SHARE, len(firsts))
    is_held = np.arange(len(firsts)) % every == every - 1
    kept, held = (Corpus.from_documents(passages.take(np.flatnonzero(rows))) for rows in (~is_held, is_held))
    return kept, held
