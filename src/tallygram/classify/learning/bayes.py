"""Multinomial naive Bayes."""

import math

import numpy as np

from tallygram.classify.scoring.fitted import Fitted, Patterns
from tallygram.classify.scoring.label_counts import LabelCounts, sparse_by_label
from tallygram.classify.scoring.ngram_features import NgramFeatures
from tallygram.classify.scoring.probabilities import Scorer
from tallygram.core.arrays import Ints
from tallygram.core.errors import OptionError
from tallygram.core.options import spell
from tallygram.core.strings import Strings
from tallygram.tokens.rules.settings import TokenSettings


def naive_bayes(
    ngrams: LabelCounts,
    orders: list[int],
    settings: TokenSettings,
    patterns: Patterns,
    pattern_counts: Ints,
    sizes: Ints,
    smoothing: float,
) -> Fitted:
    """From each label's counts of the n-grams and the patterns, and its number of documents."""
    if not 0 < smoothing < math.inf:
        raise OptionError(f"{spell('smoothing')} must be above 0, not {smoothing}.")
    counts = np.concatenate([pattern_counts, ngrams.counts])
    weights = counts + smoothing
    weights /= weights.sum(axis=0)
    scorer = Scorer(np.log2(weights, out=weights), np.log2(sizes / sizes.sum()))
    no_pieces = Strings.from_texts([])
    features = NgramFeatures(orders, settings.separator, len(pattern_counts), ngrams.ngrams.strings, no_pieces)
    return Fitted("bayes", settings, features, patterns, sparse_by_label(counts), scorer, smoothing)
