"""Design matrices: training documents as rows of TF-IDF values (the linear method) or z-scores (the style method)."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tallygram.classify.learning.packed_rows import PackedRows
from tallygram.classify.learning.svm import Trainer
from tallygram.classify.scoring.label_counts import sparse_by_label
from tallygram.classify.scoring.ngram_features import FeatureCounts, NgramFeatures, Numbered
from tallygram.classify.scoring.probabilities import RateScorer, Scorer, TfidfScorer, dense, to_rates, to_tfidf
from tallygram.core.arrays import Array, Floats, Ints
from tallygram.core.errors import InputError
from tallygram.core.options import spell
from tallygram.core.running.threads import thread_map
from tallygram.counts.ranking import best_rows
from tallygram.counts.rows import RowCounts
from tallygram.tokens.rules.settings import TokenSettings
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
    rows: PackedRows
    by_label: RowCounts
    """Each label's counts of the features."""
    scorer: Callable[[Array, Floats], Scorer]
    """Makes the model's scorer from the weights and biases that were fitted to ``rows``."""
    trainers: tuple[Trainer, ...]
    """The solver settings that cross-validation chooses among."""


def linear_design(tokens: Tokens, orders: Sequence[int], patterns: Ints, label_of: Ints, min_count: int) -> Design:
    """TF-IDF of n-grams, and of the pieces of words."""
    most = MOST_WEIGHTS // (int(label_of.max()) + 1)
    [(features, batches)] = _commonest(tokens, orders, patterns, min_count, [most], tokens.settings.unit == "word")
    by_label, spread = _by_label(features, batches, label_of)
    idf = (np.log((1 + len(label_of)) / (1 + spread)) + 1).astype(np.float32)
    first_piece, rarest = features.first_piece, math.log((1 + len(label_of)) / 2) + 1

    def weighed(batch: Numbered) -> FeatureCounts:
        to_tfidf(counts := features.counted(batch), idf, first_piece, rarest)
        return counts

    rows = PackedRows.of(thread_map(weighed, batches), len(label_of), int(spread.sum()), idf)
    scorer = partial(TfidfScorer, idf=idf, first_piece=first_piece, rarest=rarest)
    return Design("linear", tokens.settings, features, rows, by_label, scorer, _LINEAR_TRAINERS)


def style_designs(
    tokens: Tokens, orders: Sequence[int], patterns: Ints, label_of: Ints, min_count: int
) -> list[Design]:
    """The z-scores of the commonest words' shares of each document, for each number of `STYLE_WORDS`."""
    counted = _commonest(tokens, orders, patterns, min_count, STYLE_WORDS, False)
    return [_standardised(tokens.settings, features, batches, label_of) for features, batches in counted]


def _standardised(settings: TokenSettings, features: NgramFeatures, batches: list[Numbered], label_of: Ints) -> Design:
    by_label, height, width = _by_label(features, batches, label_of)[0], len(label_of), len(features)
    parts = [features.counted(batch) for batch in batches]
    lengths = np.concatenate([to_rates(part, features.patterns) for part in parts])
    means = np.sum([np.bincount(part.columns, part.counts, width) for part in parts], axis=0) / height
    deviations = np.sqrt(np.sum([np.square(dense(part) - means).sum(axis=0) for part in parts], axis=0) / height)
    # Rows get a length of about 1, as the solver's costs assume. A share that never varies gets no weight.
    factors = 1 / np.where(deviations > 1e-9, deviations * math.sqrt(width), np.inf)

    def z_scores(part: FeatureCounts) -> RowCounts:
        values = ((dense(part) - means) * factors).astype(np.float32).ravel()
        columns = np.tile(np.arange(width, dtype=np.int32), len(part))
        return RowCounts(np.arange(len(part) + 1) * width, columns, values, width)

    rows = PackedRows.of(map(z_scores, parts), height, height * width, np.ones(width, np.float32))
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
) -> Iterator[tuple[NgramFeatures, list[Numbered]]]:
    """For each size, at most that many features, and the documents in their terms."""
    found, batches = NgramFeatures.found_in(tokens, orders, patterns, with_pieces=with_pieces)
    for size in sizes:
        features, kept = found, batches
        if min_count > 1 or len(found) > size:
            totals = found.totals(batches, np.zeros(len(patterns), np.int64))[0][:, 0].astype(np.float64)
            totals[: found.patterns] = np.inf
            best = best_rows(totals, size + found.patterns)
            features, kept = found.keeping(best[totals[best] >= min_count], batches)
        if not len(features.ngrams):
            raise no_ngrams(min_count)
        yield features, kept
        if features is found:
            return


def _by_label(features: NgramFeatures, batches: list[Numbered], label_of: Ints) -> tuple[RowCounts, Ints]:
    """Each label's counts of the features, and how many documents each feature occurs in."""
    totals, spread = features.totals(batches, label_of)
    return sparse_by_label(totals), spread
