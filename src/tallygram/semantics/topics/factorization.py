"""A first guess at the topics: non-negative factorisation (NMF) of the passages' TF-IDF.

``passages x words`` is approximated by ``(passages x topics) @ (topics x words)`` in least squares. The words' factor
starts as the larger-signed part of each leading singular vector (NNDSVD; Boutsidis and Gallopoulos, 2008), so nothing
depends on luck. The two factors are then solved in turn, each row by coordinate descent (Cichocki and Phan, 2009).
"""

from dataclasses import replace

import numpy as np

from tallygram.core.arrays import Array, Floats, Ints, row_chunks
from tallygram.core.compiling.kernels import kernel
from tallygram.core.progress import tracked
from tallygram.core.running.threads import thread_map
from tallygram.counts.rows import RowCounts
from tallygram.semantics.reduction import truncated_svd
from tallygram.semantics.topics.lanes import add_scaled, multiply, padded, zero_rows
from tallygram.stats.keywords.weighting import Weighting

_CHUNK_CELLS = 1 << 17
_SWEEPS = 2


def tfidf_rows(counts: RowCounts, weights: Floats) -> RowCounts:
    """Each passage's TF-IDF, scaled so that its squares add up to its weight."""
    sizes = np.diff(counts.offsets)
    values = Weighting.learned("sklearn-sublinear", counts.spread(), sizes).tfidf(counts, sizes, dtype=np.float32)
    return replace(counts, counts=values * np.repeat(np.sqrt(weights, dtype=np.float32), sizes))


def factorize(by_passage: RowCounts, topics: int, rounds: int) -> Array:
    """How strongly each passage has each topic. There are fewer topics than asked for if the matrix's rank is lower."""
    by_word = by_passage.transposed()
    vectors, _ = truncated_svd([by_word], topics, seed=0)
    topics = vectors.shape[1]
    words = padded(np.maximum(vectors * np.where((vectors * abs(vectors)).sum(axis=0) < 0, -1, 1), 0))
    passages = zero_rows(len(by_passage), topics)
    gram = np.einsum("wi,wj->ij", words, words)
    for _ in tracked("Finding topics", range(rounds), rounds):
        gram = _solve(by_word, passages, _solve(by_passage, words, gram, passages), words)
    return np.asarray(passages * np.sqrt(gram.diagonal()))[:, :topics]


def _solve(matrix: RowCounts, fixed: Array, gram: Array, solved: Array) -> Array:
    """Improve ``solved``, given the other factor and its Gram matrix. Returns the Gram matrix of ``solved``."""

    def solve(rows: slice) -> Array:
        own, gradient = np.zeros_like(gram), np.zeros_like(gram[0])
        _descend(matrix.offsets[rows.start :], matrix.columns, matrix.counts, fixed, gram, solved[rows], gradient, own)
        return own

    return sum(thread_map(solve, row_chunks(matrix.offsets, _CHUNK_CELLS)), np.zeros_like(gram))


@kernel
def _descend(
    offsets: Ints, columns: Array, values: Array, fixed: Array, gram: Array, solved: Array, gradient: Array, own: Array
) -> None:
    # `gradient` is kept equal to `matrix[row] @ fixed - solved[row] @ gram`, the direction of steepest descent.
    for row in range(len(solved)):
        factors = solved[row]
        multiply(gradient, factors, 0)
        for at in range(offsets[row], offsets[row + 1]):
            add_scaled(gradient, fixed[np.uint32(columns[np.uint64(at)])], values[np.uint64(at)])
        for topic in range(len(gram)):
            add_scaled(gradient, gram[topic], -factors[topic])
        for _ in range(_SWEEPS):
            for topic in range(len(gram)):
                if gram[topic, topic] > 0 and (factors[topic] > 0 or gradient[topic] > 0):
                    step = max(gradient[topic] / gram[topic, topic], -factors[topic])
                    factors[topic] += step
                    add_scaled(gradient, gram[topic], -step)
        for topic in range(len(gram)):
            add_scaled(own[topic], factors, factors[topic])
