"""Ranking each topic's words, and judging how well the best of them go together."""

import numpy as np

from tallygram.core.arrays import Array, Floats, Ints, owners
from tallygram.counts.ranking import ranked_rows
from tallygram.counts.rows import RowCounts
from tallygram.semantics.topics.allocation import word_probabilities
from tallygram.stats.association import npmi

_JUDGED, _CANDIDATES = 10, 30


def best_words(weights: Array, top: int) -> Ints:
    """A row for each topic, in rank order."""
    size = min(top, weights.shape[1])
    return np.array([ranked_rows(row, size) for row in weights], np.int64).reshape(len(weights), size)


def weights_and_coherence(word_counts: Array, passages: RowCounts) -> tuple[Array, Floats]:
    """Topics by words, and each topic's mean NPMI over the pairs of its ten best words (Lau and others, 2014).

    A weight is ``p * max(0, log2(p / q)) ** 2``, for the word's probability in the topic and in all topics.
    Short texts can join two subjects in one topic, so it is then scaled by the squared share of the ten leading words
    that the word ever meets in a passage. That puts one subject at the head. In longer texts, those words all meet.
    """
    probabilities, sizes = word_probabilities(word_counts).T.astype(np.float64), word_counts.sum(axis=0)[:, None]
    weights = probabilities * np.log2(probabilities * sizes.sum() / (probabilities * sizes).sum(axis=0)).clip(0) ** 2
    candidates, coherence = best_words(weights, _CANDIDATES), []
    is_candidate = np.isin(np.arange(passages.width), candidates)
    holders = passages.keep_columns(is_candidate).transposed()
    for row, words, places in zip(weights, candidates, (np.cumsum(is_candidate) - 1)[candidates], strict=True):
        together = _together(holders.take(places))
        company = (together[:, :_JUDGED] > 0).mean(axis=1) ** 2
        scaled = row[words] * company
        row *= company.min()  # No other word may pass those that were looked at.
        row[words] = scaled
        best = ranked_rows(scaled, _JUDGED)
        coherence.append(_mean_npmi(together[np.ix_(best, best)], len(passages)))
    return np.ascontiguousarray(weights, np.float32), np.array(coherence)


def _together(holders: RowCounts) -> Floats:
    """How many passages hold each pair of words, from the passages that hold each word."""
    passages, places = np.unique(holders.columns, return_inverse=True)
    marks = np.zeros((len(holders), len(passages)))
    marks[owners(holders.offsets), places] = 1
    return marks @ marks.T


def _mean_npmi(together: Floats, passages: int) -> float:
    """A pair that never meets has -1."""
    first, second = np.triu_indices(len(together), 1)
    alone, joint = together.diagonal(), together[first, second]
    return float(np.where(joint, npmi(joint, alone[first], alone[second], passages), -1).mean())
