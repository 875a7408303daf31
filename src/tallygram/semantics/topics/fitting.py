"""From tokens to topics: sampling the passages, choosing the number of topics, and fitting them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from tallygram.core.arrays import Array, Floats, Ints, offsets_from
from tallygram.core.errors import InputError
from tallygram.core.options import spell
from tallygram.core.strings import Strings
from tallygram.counts.ranking import ranked_rows
from tallygram.counts.rows import RowCounts, count_rows
from tallygram.semantics.reduction import truncated_svd
from tallygram.semantics.topics.allocation import allocate
from tallygram.semantics.topics.best_words import weights_and_coherence
from tallygram.semantics.topics.boilerplate import without_boilerplate
from tallygram.semantics.topics.factorization import factorize, tfidf_rows
from tallygram.semantics.topics.passages import Passages
from tallygram.semantics.topics.topical_words import topical_words

MOST_CELLS = 2_000_000
"""A cell is one word's count in one passage. Of a text with more, a sample of passages is fitted."""
# Telling whether there are topics takes less text than counting them.
_TESTED_CELLS, _COUNTED_CELLS = 100_000, 400_000
_MOST_CHOSEN = 30
_LEADING = 3
_ROUNDS = 30


class Fit(NamedTuple):
    words: Strings
    counts: Array
    """Words by topics, the largest topic first."""
    weights: Array
    coherence: Floats
    remark: str
    """How the number was chosen, or that the topics may be chance; or nothing."""


# The dense matrices here are so narrow that more BLAS threads only wait on each other, and might round differently.
@threadpool_limits.wrap(limits=1, user_api="blas")  # type: ignore[untyped-decorator]
def fit(passages: Passages, topics: int | None) -> Fit:
    if not len(passages.tokens):
        raise InputError("The input holds no words, so it has no topics; check the files and the options.")
    passages = replace(passages, counts=without_boilerplate(passages))
    kept = topical_words(passages)
    counts = passages.counts.keep_columns(kept)
    if counts.width < 2:
        raise InputError(
            "Topics need several passages that share words, and this text has too few; "
            f"add text, or cut it up with {spell('docs', 'paragraph')}."
        )
    order = _in_order_of_content(counts, passages.weights)
    rows = order[: np.searchsorted(offsets_from(np.diff(counts.offsets)[order]), MOST_CELLS)]
    sample, weights = counts.take(rows), passages.weights[rows]
    words = passages.tokens.vocabulary.strings.take(np.flatnonzero(kept))
    topics, remark = _how_many(sample, len(order), topics)
    if not topics:
        return Fit(words, (none := np.zeros((len(words), 0), np.float32)), none.T, np.zeros(0), remark)
    word_counts = allocate(sample, weights, factorize(tfidf_rows(sample, weights), topics, _ROUNDS), _ROUNDS)
    word_counts = np.ascontiguousarray(word_counts[:, ranked_rows(word_counts.sum(axis=0))])
    if word_counts.shape[1] < 2:
        raise InputError("Every passage has the same words, so there are no topics to tell apart; add other text.")
    if word_counts.shape[1] < topics:
        remark = f"The text has room for only {word_counts.shape[1]} topics. {remark}".strip()
    return Fit(words, word_counts, *weights_and_coherence(word_counts, counts), remark)


def _in_order_of_content(counts: RowCounts, weights: Floats) -> Ints:
    """The passages that have words, by a hash of those. The order of files is lost, and any start is a fair sample."""
    filled = np.flatnonzero(np.diff(counts.offsets))
    keys = np.random.default_rng(0).integers(0, 1 << 64, counts.width, np.uint64)
    hashes = np.add.reduceat(keys[counts.columns] * counts.counts.astype(np.uint64), counts.offsets[filled])
    return filled[np.lexsort((weights[filled], hashes))]


def _how_many(counts: RowCounts, passages: int, asked: int | None) -> tuple[int, str]:
    """The number of topics and a remark on it, by parallel analysis (Horn, 1965).

    A pattern is real if its singular value is above that of the same rank when the words are shuffled among passages.
    The first singular value only reflects the words' frequencies, so it is passed over.
    """
    cells = _TESTED_CELLS if asked else _COUNTED_CELLS
    counts = counts.part(slice(0, int(np.searchsorted(counts.offsets[:-1], cells))))
    words = np.random.default_rng(0).permutation(counts.columns).astype(np.uint32)
    real, chance = _singular_values(counts), _singular_values(count_rows(words, counts.offsets, counts.width))
    # Shuffles of one text differ among themselves by up to this margin, which is wide for a small text.
    is_real = real[1 : len(chance)] > (1.06 + 2 / len(words) ** 0.5) * chance[1 : len(real)]
    if not is_real[:_LEADING].any():
        remark = "No topic is coherent: these words go together no more than they do when shuffled"
        return asked or 0, remark + ("." if asked else f"; add text, or give {spell('k')} to see topics anyway.")
    if asked:
        return asked, ""
    found = 2 + int(np.flatnonzero(is_real)[-1])
    most = int(np.clip(round(passages ** (1 / 3)), 10, _MOST_CHOSEN))
    why = "so many patterns are stronger than in shuffled text"
    if found > most:
        why = f"the cube root of {passages:,} passages, kept from 10 to {_MOST_CHOSEN}"
    return min(found, most), f"Chose {min(found, most)} topics: {why}. Give {spell('k')} for another number."


def _singular_values(counts: RowCounts) -> Floats:
    """The leading ones of TF-IDF without repeats. Short passages are alike by chance, so a row weighs as its length."""
    rows = tfidf_rows(replace(counts, counts=np.ones_like(counts.counts)), np.diff(counts.offsets).astype(np.float64))
    return truncated_svd([rows if len(rows) < rows.width else rows.transposed()], _MOST_CHOSEN + 1, seed=0)[1]
