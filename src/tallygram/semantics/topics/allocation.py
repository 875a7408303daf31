"""Latent Dirichlet allocation, by a deterministic method close to CVB0 (Asuncion and others, 2009).

Each round shares every word of every passage among the topics, in proportion to

    (the topic's count in the passage + ALPHA) * (the word's count in the topic + BETA) / the topic's size,

and adds the shares up to make the next round's counts. The word's own part is first taken out of both counts, or a rare
word would hold itself in the topic where it began. CVB0 stores that part for each word of each passage; here it is
estimated by the same formula, which saves the memory. A word seen n times in a passage counts as ``log2(1 + n)``,
since a repeat says less than a first use.
"""

import numpy as np

from tallygram.core.arrays import Array, Floats, Ints, row_chunks
from tallygram.core.compiling.kernels import kernel
from tallygram.core.progress import tracked
from tallygram.core.running.threads import thread_each, thread_map
from tallygram.counts.rows import RowCounts
from tallygram.semantics.topics.lanes import add_scaled, multiply, multiply_without, padded, zero_rows

ALPHA, BETA = 0.1, 0.2
_INFERENCE_ROUNDS = 10
# Each chunk sums into a table of all the words, so there are few; their number must not follow that of the threads.
_CHUNK_CELLS = 1 << 18


def _damped(counts: RowCounts) -> Array:
    return np.log2(1 + counts.counts.astype(np.float32))


def word_probabilities(word_counts: Array) -> Array:
    """``p(word | topic)``, from the counts of words by topics."""
    smoothed = word_counts + np.float32(BETA)
    return np.asarray(smoothed / smoothed.sum(axis=0))


def allocate(counts: RowCounts, weights: Floats, start: Array, rounds: int) -> Array:
    """The counts of words by topics, from a first guess at how strongly each passage has each topic."""
    values, topics = _damped(counts), start.shape[1]
    lengths = np.add.reduceat(values, counts.offsets[:-1])[:, None]
    # Squaring favours each passage's main topic, which lets the topics draw apart sooner.
    passages = padded(lengths * start**2 / np.maximum((start**2).sum(axis=1, keepdims=True), 1e-30))
    words = padded(np.zeros((counts.width, topics)))

    def share(rows: slice) -> Array:
        sums = zero_rows(*words.shape)
        given = counts.offsets[rows.start :], counts.columns, values, weights[rows]
        _share(*given, words, inverse_sizes, passages[rows], sums, zero_rows(3, topics))
        return sums

    for _ in tracked("Refining topics", range(rounds), rounds):
        words += np.float32(BETA)
        inverse_sizes = padded(1 / np.einsum("wt->t", words)[None, :topics])[0]
        words = sum(parts := thread_map(share, row_chunks(counts.offsets, _CHUNK_CELLS)), next(parts))
    return words[:, :topics]


def infer(counts: RowCounts, word_counts: Array) -> Array:
    """How much of each passage belongs to each of some fixed topics, in damped counts."""
    values, probabilities = _damped(counts), padded(word_probabilities(word_counts))
    passages = zero_rows(len(counts), word_counts.shape[1])

    def infer_chunk(rows: slice) -> None:
        room = zero_rows(2, passages.shape[1])
        _infer(counts.offsets[rows.start :], counts.columns, values, probabilities, passages[rows], room)

    thread_each(infer_chunk, row_chunks(counts.offsets, _CHUNK_CELLS))
    return passages[:, : word_counts.shape[1]]


@kernel
def _share(
    offsets: Ints, columns: Array, values: Array, weights: Floats,
    words: Array, inverse_sizes: Array, passages: Array, sums: Array, room: Array,
) -> None:  # fmt: skip
    # One round. `words` has BETA added already; `passages` is renewed in place, and the words' new counts go to `sums`.
    before, scaled, shares = room[0], room[1], room[2]
    for row in range(len(passages)):
        passage, weight = passages[row], np.float32(weights[row])
        for topic in range(len(passage)):
            before[topic], passage[topic] = passage[topic] + np.float32(ALPHA), 0
        multiply(scaled, before, inverse_sizes)
        for at in range(offsets[row], offsets[row + 1]):
            word, value = np.uint32(columns[np.uint64(at)]), values[np.uint64(at)]
            own = value / multiply(shares, scaled, words[word])
            scale = value / multiply_without(shares, own, before, ALPHA, words[word], BETA, inverse_sizes)
            add_scaled(passage, shares, scale)
            add_scaled(sums[word], shares, scale * weight)


@kernel
def _infer(offsets: Ints, columns: Array, values: Array, probabilities: Array, passages: Array, room: Array) -> None:
    before, shares = room[0], room[1]
    for row in range(len(passages)):
        passage = passages[row]
        for _ in range(_INFERENCE_ROUNDS):
            for topic in range(len(passage)):
                before[topic], passage[topic] = passage[topic] + np.float32(ALPHA), 0
            for at in range(offsets[row], offsets[row + 1]):
                total = multiply(shares, before, probabilities[np.uint32(columns[np.uint64(at)])])
                add_scaled(passage, shares, values[np.uint64(at)] / total)
