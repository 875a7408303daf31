"""What the linear method and the style method make of the training documents: rows of numbers for a solver."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tallygram.classify.learning.svm import Trainer
from tallygram.classify.ngram_features import FeatureCounts, NgramFeatures
from tallygram.classify.scoring import RateScorer, Scorer, TfidfScorer, dense, to_rates, weigh
from tallygram.classify.token_line import Spelled
from tallygram.core.arrays import Array, Floats, Ints
from tallygram.core.errors import InputError
from tallygram.core.options import spell
from tallygram.counts.ranking import best_rows
from tallygram.counts.rows import RowCounts
from tallygram.tokens.settings import TokenSettings
from tallygram.tokens.tokens import Tokens

MOST_WEIGHTS = 1 << 26
STYLE_WORDS = (100, 500)
# Chosen by cross-validation on training sets. The first suits many tidy labels, the second a few noisy ones.
_LINEAR_TRAINERS = Trainer(cost=0.7, tolerance=0.01), Trainer(cost=0.1, tolerance=0.01, is_guided=True)
_STYLE_TRAINERS = (Trainer(cost=0.1, tolerance=1e-4),)


@dataclass(eq=False)
class Design:
    method: str
    settings: TokenSettings
    features: NgramFeatures
    rows: RowCounts
    by_label: RowCounts
    """Each label's counts of the features."""
    scorer: Callable[[Array, Floats], Scorer]
    """From the weights and biases that were fitted to ``rows``."""
    trainers: tuple[Trainer, ...]
    """Those to try."""


def linear_design(tokens: Tokens, orders: Sequence[int], patterns: Ints, label_of: Ints, min_count: int) -> Design:
    """TF-IDF of n-grams, and of the pieces of words."""
    most = MOST_WEIGHTS // (int(label_of.max()) + 1)
    [(features, counts)] = _commonest(tokens, orders, patterns, min_count, [most], tokens.settings.unit == "word")
    by_label = _by_label(counts, label_of)
    idf = (np.log((1 + len(counts)) / (1 + counts.spread())) + 1).astype(np.float32)
    first_piece, rarest = features.first_piece, math.log((1 + len(counts)) / 2) + 1
    weigh(counts, idf, first_piece, rarest)
    scorer = partial(TfidfScorer, idf=idf, first_piece=first_piece, rarest=rarest)
    return Design("linear", tokens.settings, features, counts, by_label, scorer, _LINEAR_TRAINERS)


def style_designs(
    tokens: Tokens, orders: Sequence[int], patterns: Ints, label_of: Ints, min_count: int
) -> list[Design]:
    """The z-scores of the commonest words' shares of each document, for each number of `STYLE_WORDS`."""
    counted = _commonest(tokens, orders, patterns, min_count, STYLE_WORDS, False)
    return [_standardised(tokens.settings, features, counts, label_of) for features, counts in counted]


def _standardised(settings: TokenSettings, features: NgramFeatures, counts: FeatureCounts, label_of: Ints) -> Design:
    by_label, height, width = _by_label(counts, label_of), len(counts), len(features)
    lengths = to_rates(counts, features.patterns)
    rates = dense(counts)
    means, deviations = rates.mean(axis=0), rates.std(axis=0)
    # Rows get a length of about 1, as the solver's costs assume. A share that never varies gets no weight.
    factors = 1 / np.where(deviations > 1e-9, deviations * math.sqrt(width), np.inf)
    values = ((rates - means) * factors).astype(np.float32)
    rows = RowCounts(
        np.arange(height + 1) * width, np.tile(np.arange(width, dtype=np.int32), height), values.ravel(), width
    )
    usual_length = max(float(np.quantile(lengths, 0.25)), 1)

    def scorer(weights: Array, bias: Floats) -> Scorer:
        scaled = (weights * factors[:, None]).astype(np.float32)
        return RateScorer(scaled, bias - means @ scaled, means, deviations, usual_length, features.patterns)

    return Design("style", settings, features, rows, by_label, scorer, _STYLE_TRAINERS)


def no_ngrams(min_count: int) -> InputError:
    if min_count == 1:
        return InputError(f"The documents have no n-grams to learn from; check {spell('text')}, or lower {spell('n')}.")
    return InputError(f"No n-gram occurs {min_count} or more times; lower {spell('n')} or {spell('min_count')}.")


def _commonest(
    tokens: Tokens, orders: Sequence[int], patterns: Ints, min_count: int, sizes: Sequence[int], with_pieces: bool
) -> Iterator[tuple[NgramFeatures, FeatureCounts]]:
    """For each size, at most that many features, and their counts."""
    text = Spelled.of(tokens)
    found, counts = NgramFeatures.found_in(text, orders, tokens.settings.separator, patterns, with_pieces=with_pieces)
    for size in sizes:
        features = found
        if min_count > 1 or len(found) > size:
            totals = np.bincount(counts.columns, counts.counts, len(found))
            totals[: found.patterns] = np.inf
            best = best_rows(totals, size + found.patterns)
            features = found.keeping(best[totals[best] >= min_count])
        if not len(features.ngrams):
            raise no_ngrams(min_count)
        yield features, counts if features is found else features.count(text, patterns)
        if features is found:
            return


def _by_label(counts: RowCounts, label_of: Ints) -> RowCounts:
    return counts.summed(label_of.astype(np.uint32), int(label_of.max()) + 1)
