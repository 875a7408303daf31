"""From a document's counts to each label's probability."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tallygram.classify.scoring.ngram_features import PIECES, WORDS, FeatureCounts
from tallygram.core.arrays import Array, Floats, Ints, owners
from tallygram.core.compiling.kernels import kernel


class Evidence(NamedTuple):
    """Cell by cell: a document, a feature, its count there, and the value that its weights are multiplied by."""

    rows: Array
    columns: Array
    counts: Array
    values: Array


@dataclass(eq=False)
class Scorer:
    """A label's score is ``bias + values @ weights``, in bits. The values are the counts themselves."""

    weights: Array
    """Features by labels."""
    bias: Floats

    def scores(self, counts: FeatureCounts) -> Floats:
        """The counts are overwritten. A document with nothing to judge by has NaN."""
        return product(counts, self.weights, self.bias)

    def evidence(self, counts: FeatureCounts) -> Evidence:
        """What `scores` adds up. The counts are overwritten."""
        seen = counts.counts.copy()
        self.scores(counts)
        return Evidence(owners(counts.offsets), counts.columns, seen, counts.counts)


@dataclass(eq=False)
class TfidfScorer(Scorer):
    """The values are ``(1 + ln count) * idf``. The n-grams and the pieces of words are each scaled to unit length."""

    idf: Array
    first_piece: int
    rarest: float
    """The idf given to features that training never saw. They have no weight, but count toward those lengths."""

    def scores(self, counts: FeatureCounts) -> Floats:
        to_tfidf(counts, self.idf, self.first_piece, self.rarest)
        return product(counts, self.weights, self.bias, empty=math.nan)


@dataclass(eq=False)
class RateScorer(Scorer):
    """The values are relative frequencies. The scores of a text below the usual ``length`` shrink in proportion."""

    means: Floats
    deviations: Floats
    """The mean and standard deviation of each relative frequency, among the training documents."""
    length: float
    patterns: int

    def scores(self, counts: FeatureCounts) -> Floats:
        lengths = to_rates(counts, self.patterns)
        scores = product(counts, self.weights, self.bias, empty=math.nan)
        return np.asarray(scores * self._shrinkage(lengths))

    def evidence(self, counts: FeatureCounts) -> Evidence:
        """A frequency counts by its distance from the mean, so the absence of a word is evidence too."""
        seen, lengths = dense(counts), to_rates(counts, self.patterns)
        values = (dense(counts) - self.means) * self._shrinkage(lengths)
        rows, columns = np.indices(seen.shape).reshape(2, -1)
        return Evidence(rows, columns, seen.ravel(), values.ravel())

    def _shrinkage(self, lengths: Floats) -> Floats:
        return np.minimum(lengths / self.length, 1)[:, None]


def product(rows: FeatureCounts, weights: Array, bias: Floats, *, empty: float = 0.0) -> Floats:
    """``bias + rows @ weights``; ``empty`` is added for a row with no cell."""
    scores = np.empty((len(rows), len(bias)))
    _product(rows.offsets, rows.columns, rows.counts, weights, bias, empty, scores)
    return scores


def dense(rows: FeatureCounts) -> Floats:
    table = np.zeros((len(rows), rows.width))
    table[owners(rows.offsets), rows.columns] = rows.counts
    return table


def to_tfidf(counts: FeatureCounts, idf: Array, first_piece: int, rarest: float) -> None:
    """Turn counts, in place, into the values of `TfidfScorer`."""
    _to_tfidf(counts.offsets, counts.columns, counts.counts, counts.unknown, idf, first_piece, rarest)


def to_rates(counts: FeatureCounts, patterns: int) -> Floats:
    """Divide each row by its number of n-grams, known or not, and return those numbers."""
    lengths = np.empty(len(counts))
    _to_rates(counts.offsets, counts.columns, counts.counts, counts.unknown, patterns, lengths)
    return lengths


def softmax(bits: Floats) -> Floats:
    """Turn each row of log2 likelihoods into probabilities that sum to 1, in place."""
    _softmax(bits)
    return bits


@kernel
def _product(
    offsets: Ints, columns: Array, values: Array, weights: Array, bias: Floats, empty: float, scores: Floats
) -> None:
    for row in range(len(scores)):
        sums = scores[row]
        for label in range(len(sums)):
            sums[label] = bias[label] + (empty if offsets[row] == offsets[row + 1] else 0.0)
        for at in range(offsets[row], offsets[row + 1]):
            feature, value = weights[np.uint64(columns[np.uint64(at)])], np.float64(values[np.uint64(at)])
            for label in range(len(sums)):
                sums[label] += value * feature[label]


@kernel
def _to_tfidf(
    offsets: Ints, columns: Array, values: Array, unknown: Ints, idf: Array, first_piece: int, rarest: float
) -> None:
    for row in range(len(unknown)):
        cells = range(np.uint64(offsets[row]), np.uint64(offsets[row + 1]))
        words, pieces = unknown[row, WORDS] * rarest**2, unknown[row, PIECES] * rarest**2
        for at in cells:
            value = idf[np.uint64(columns[at])] * (1.0 if values[at] == 1 else 1 + math.log(values[at]))
            values[at] = value
            is_piece = columns[at] >= first_piece
            words += 0.0 if is_piece else value * value
            pieces += value * value if is_piece else 0.0
        words, pieces = 1 / math.sqrt(words), 1 / math.sqrt(pieces)
        for at in cells:
            values[at] *= pieces if columns[at] >= first_piece else words


@kernel
def _to_rates(offsets: Ints, columns: Array, values: Array, unknown: Ints, patterns: int, lengths: Floats) -> None:
    for row in range(len(unknown)):
        length = float(unknown[row, WORDS])
        for at in range(offsets[row], offsets[row + 1]):
            length += values[at] if columns[at] >= patterns else 0.0
        lengths[row] = length
        for at in range(offsets[row], offsets[row + 1]):
            values[at] /= max(length, 1.0)


@kernel
def _softmax(bits: Floats) -> None:
    for row in range(len(bits)):
        best, total = -math.inf, 0.0
        for label in range(bits.shape[1]):
            best = max(best, bits[row, label])
        for label in range(bits.shape[1]):
            bits[row, label] = math.exp((bits[row, label] - best) * math.log(2))
            total += bits[row, label]
        for label in range(bits.shape[1]):
            bits[row, label] /= total
