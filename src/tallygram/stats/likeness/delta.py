"""Style as z-scores of the commonest words: Burrows's Delta (2002) and Cosine Delta (Smith and Aldridge 2011)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from tallygram.core.arrays import Floats, Ints, owners
from tallygram.core.compiling.kernels import kernel
from tallygram.core.errors import InputError, LimitError
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.counts.matrices.document_term import Trimming, count_matrix
from tallygram.counts.matrices.terms import summed
from tallygram.counts.rows import RowCounts
from tallygram.metadata.fields import groups
from tallygram.stats.likeness.similarity import UNDEFINED, Pairs, Similarities
from tallygram.tokens.tokens import Tokens

FEWEST_TEXTS, FEWEST_WORDS = 3, 10
MOST_CELLS = 1 << 28
_SHORTEST_TEXT, _SHORTEST_MYSTERY = 100, 500
"""In words. Under the first, a text lacks most common words by chance; under the second, its nearest author is more
often wrong than right."""
_CHARACTERS_A_WORD = 5
_TILE = 256
"""This many texts' scores for every word stay in the processor's cache while a block of others is set beside them."""
_EXPLAINING_WORDS = 10


@dataclass(eq=False)
class Styles:
    """A row of z-scores for each text. One that is too short to have a style has a row of NaN."""

    words: pl.Series
    known: Floats
    known_names: pl.Series
    asked: Floats | None
    asked_names: pl.Series

    @classmethod
    def of(cls, tokens: Tokens, unknown: Tokens | None, n: int, by: str | None, size: int, culling: float) -> Styles:
        """The corpus's documents alone set the words and their scales, whether or not they are then grouped."""
        filled = int(np.count_nonzero(np.diff(tokens.documents)))
        if filled < FEWEST_TEXTS:
            raise InputError(
                f"Delta sets each text beside the others, so it needs at least {FEWEST_TEXTS} that have words, "
                f"not {filled}; give more, or choose another {spell('measure')}."
            )
        least = max(int(np.ceil(culling * filled - 1e-9)), 1)
        matrix = count_matrix(tokens, [n], trimming=Trimming(min_documents=least, max_terms=size))
        rates = matrix.cells.counts / matrix.lengths[owners(matrix.cells.offsets)]
        texts = int(np.count_nonzero(matrix.lengths))
        means = np.bincount(matrix.cells.columns, rates, matrix.shape[1]) / max(texts, 1)
        squares = np.bincount(matrix.cells.columns, (rates - means[matrix.cells.columns]) ** 2, matrix.shape[1])
        deviations = np.sqrt((squares + (texts - matrix.document_frequency) * means**2) / max(texts - 1, 1))
        varies = deviations > 1e-9 * means
        if varies.sum() < FEWEST_WORDS:
            raise InputError(
                f"Delta needs at least {FEWEST_WORDS} words whose frequency varies between the texts, and there are "
                f"{varies.sum()}; give longer texts, a larger {spell('profile')} or less {spell('culling')}."
            )

        def z_scores(cells: RowCounts, lengths: Ints, shortest: int, needed: int) -> Floats:
            if len(cells) * cells.width > MOST_CELLS:
                raise LimitError(
                    f"{len(cells):,} texts by {cells.width:,} words are too many for Delta; "
                    f"group them with {spell('by')}, or lower {spell('profile')}."
                )
            counts = np.zeros((len(cells), cells.width))
            counts[owners(cells.offsets), cells.columns] = cells.counts
            sizes = _usable(lengths, shortest, tokens.settings.unit, needed)
            return np.asarray((counts.compress(varies, axis=1) / sizes[:, None] - means[varies]) / deviations[varies])

        names, group_of = groups(tokens.meta, by or "document")
        cells, lengths = summed(matrix.cells, matrix.lengths, group_of, len(names))
        known, words = z_scores(cells, lengths, _SHORTEST_TEXT, needed=1), matrix.terms.filter(varies)
        if unknown is None:
            return cls(words, known, names, None, names)
        asked = z_scores(*matrix.columns.count_in(unknown), _SHORTEST_MYSTERY, needed=0)
        return cls(words, known, names, asked, unknown.meta["document"])


def _usable(lengths: Ints, words: int, unit: str, needed: int) -> Floats:
    """The texts' lengths, with NaN for those of fewer ``words``. At least ``needed`` must be left."""
    shortest, units = (words, "words") if unit == "word" else (words * _CHARACTERS_A_WORD, "characters")
    is_short, reason = lengths < shortest, f"under {shortest:,} {units} are too few to show a style"
    if np.count_nonzero(~is_short) < needed:
        raise InputError(
            f"The texts are too short for Delta, as {reason}; "
            f"join them with {spell('by')}, or choose another {spell('measure')}."
        )
    if short := np.count_nonzero(is_short & (lengths > 0)):
        which = "the text" if len(lengths) == 1 else f"{short:,} of {len(lengths):,} texts"
        notice(f"Delta gives {which} no distance, as {reason}; join short texts by one writer, or train a classifier.")
    return np.where(is_short, np.nan, lengths)


def _norms(rows: Floats) -> Floats:
    """Euclidean lengths, with NaN for a row of zeros, which has no cosine."""
    norms = np.sqrt(np.einsum("...j,...j", rows, rows))
    return np.where(norms > 0, norms, np.nan)


def _mean_gaps(asked: Floats, known: Floats) -> Floats:
    """How far each asked z-score is, on average, from the known ones of its word."""
    gaps = np.empty_like(asked)
    for word, (own, others) in enumerate(zip(asked.T, np.sort(known.T), strict=True)):
        below, sums = np.searchsorted(others, own), np.append(0, others.cumsum())
        gaps[:, word] = own * (2 * below - len(others)) + sums[-1] - 2 * sums[below]
    return gaps / max(len(known), 1)


@kernel
def _add_shared(asked: Floats, known: Floats, first: int, is_cosine: bool, sums: Floats) -> None:
    # For each asked row and each known column from `first` on, adds up their words' products, or else the lesser of
    # each two. Nothing known is negative, so an asked zero adds nothing. Words are added in order, unlike in a matrix
    # product, so a pair's last digits do not depend on where it stands.
    for start in range(first, known.shape[1], _TILE):
        for word in range(len(known)):
            others = known[word, start : start + _TILE]
            for row in range(len(asked)):
                own = asked[row, word]
                if own != 0:
                    totals = sums[row, start : start + _TILE]
                    for at in range(len(others)):
                        totals[at] += own * others[at] if is_cosine else min(own, others[at])


class Deltas(Similarities):
    """Cosines of z-scores, or else ``1 / (1 + delta)``, where Burrows's delta is their mean absolute difference.

    Each z-score is held as its height above that word's lowest, which makes it zero wherever a text lacks the word.
    Only the words that a text has are then visited, since ``|a - b| = a + b - 2 min(a, b)``.
    """

    def __init__(self, styles: Styles, *, is_cosine: bool) -> None:
        self._words, self._is_cosine = styles.words, is_cosine
        self._known, self._asked = styles.known, styles.known if styles.asked is None else styles.asked
        self._lowest = np.fmin.reduce(self._known, axis=0)
        self._heights = np.subtract(self._known.T, self._lowest[:, None], order="C")
        self._known_sums, self._known_norms = self._own_sums(self._known), _norms(self._known)
        super().__init__(len(styles.known), None if styles.asked is None else len(styles.asked))

    def _own_sums(self, rows: Floats) -> Floats:
        """What each text adds to the sum of any pair, in the kernel's order so that a copy is at no distance."""
        if self._is_cosine:
            return np.array([((row - self._lowest / 2) * self._lowest).sum() for row in rows])
        return np.array([(row - self._lowest).cumsum()[-1] for row in rows])

    def _fill(self, rows: slice, bounds: Ints, scores: Floats) -> None:
        asked, sizes = self._asked[rows], np.diff(bounds)
        shared = np.zeros((len(asked), len(self._known)))
        heights = np.ascontiguousarray(asked - self._lowest)
        _add_shared(heights, self._heights, len(self._known) - int(sizes.max()), self._is_cosine, shared)
        own = self._own_sums(asked)[:, None] + self._known_sums
        if self._is_cosine:
            found = (own + shared) / (_norms(asked)[:, None] * self._known_norms)
        else:
            found = 1 / (1 + (own - 2 * shared) / len(self._words))
        is_wanted = np.arange(len(self._known), 0, -1) <= sizes[:, None]
        scores[:] = np.nan_to_num(found[is_wanted].clip(-1, 1), nan=UNDEFINED)

    def distance(self) -> pl.Expr:
        return 1 - pl.col("similarity") if self._is_cosine else 1 / pl.col("similarity") - 1

    def pulls(self, pairs: Pairs) -> pl.DataFrame:
        """For each pair, in lists: the words that do most to draw its first text to its second."""
        count = min(_EXPLAINING_WORDS, len(self._words))
        columns, pulls = np.empty((len(pairs.first), count), np.int64), np.empty((len(pairs.first), count))
        usual_gaps = None if self._is_cosine else _mean_gaps(self._asked, self._known[~np.isnan(self._known[:, 0])])
        for row, (first, second) in enumerate(zip(pairs.first, pairs.second, strict=True)):
            own, other = self._asked[first], self._known[second]
            if usual_gaps is None:
                pull = own * other / (_norms(own) * self._known_norms[second])
            else:
                pull = (usual_gaps[first] - np.abs(other - own)) / len(own)
            columns[row] = np.argsort(-pull, kind="stable")[:count]
            pulls[row] = pull[columns[row]]
        found = {
            "ngram": self._words.gather(columns.ravel()),
            "pull": pulls.ravel(),
            "a_z": self._asked[pairs.first[:, None], columns].ravel(),
            "b_z": self._known[pairs.second[:, None], columns].ravel(),
        }
        lists = pl.DataFrame(found, nan_to_null=True).with_columns(pair=pl.int_range(pl.len()) // count)
        is_defined = pl.col("pull").is_not_null()
        return lists.group_by("pair", maintain_order=True).agg(pl.all().filter(is_defined)).drop("pair")
