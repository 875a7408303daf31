"""Style as z-scores of the commonest words: Burrows's Delta (2002) and Cosine Delta (Smith and Aldridge 2011)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import polars as pl

from tallygram.core.arrays import Floats, Ints, owners
from tallygram.core.errors import InputError, LimitError
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.counts.matrices.document_term import Trimming, count_matrix
from tallygram.counts.matrices.terms import summed
from tallygram.counts.rows import RowCounts
from tallygram.reading.metadata.fields import groups
from tallygram.stats.likeness.similarity import UNDEFINED, Pairs, Similarities
from tallygram.tokens.tokens import Tokens

FEWEST_TEXTS, FEWEST_WORDS = 3, 10
MOST_CELLS = 1 << 28
_RELIABLE_LENGTH = 500
_EXPLAINING_WORDS = 10


@dataclass(eq=False)
class Styles:
    """A row of z-scores for each text. An empty text has a row of NaN."""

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

        def z_scores(cells: RowCounts, lengths: Ints) -> Floats:
            if len(cells) * cells.width > MOST_CELLS:
                raise LimitError(
                    f"{len(cells):,} texts by {cells.width:,} words are too many for Delta; "
                    f"group them with {spell('by')}, or lower {spell('profile')}."
                )
            counts = np.zeros((len(cells), cells.width))
            counts[owners(cells.offsets), cells.columns] = cells.counts
            with np.errstate(invalid="ignore"):
                return (counts[:, varies] / lengths[:, None] - means[varies]) / deviations[varies]

        names, group_of = groups(tokens.meta, by or "document")
        cells, lengths = matrix.cells, matrix.lengths
        if not np.array_equal(group_of, np.arange(len(cells))):
            cells, lengths = summed(cells, lengths, group_of, len(names))
        if (usual := int(np.median(lengths))) < _RELIABLE_LENGTH:
            notice(f"The usual text has {usual:,} words; Delta is unsure below some thousands.")
        known, words = z_scores(cells, lengths), matrix.terms.filter(varies)
        if unknown is None:
            return cls(words, known, names, None, names)
        return cls(words, known, names, z_scores(*matrix.columns.count_in(unknown)), unknown.meta["document"])


class Deltas(Similarities):
    """Cosines of z-scores, or else ``1 / (1 + delta)``, where Burrows's delta is their mean absolute difference."""

    def __init__(self, styles: Styles, *, is_cosine: bool) -> None:
        self._words, self._is_cosine = styles.words, is_cosine
        self._raw_known, self._raw_asked = styles.known, styles.known if styles.asked is None else styles.asked
        self._known, self._asked = map(self._scaled, (self._raw_known, self._raw_asked))
        super().__init__(len(styles.known), None if styles.asked is None else len(styles.asked))

    def _scaled(self, rows: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return rows / np.linalg.norm(rows, axis=1, keepdims=True) if self._is_cosine else rows

    def _fill(self, rows: slice, bounds: Ints, scores: Floats) -> None:
        for own, start, end in zip(self._asked[rows], bounds, bounds[1:], strict=False):
            others = self._known[len(self._known) - (end - start) :]
            # Not a matrix product, whose last digits would depend on where a pair stands.
            found = np.einsum("ij,j", others, own) if self._is_cosine else 1 / (1 + np.abs(others - own).mean(axis=1))
            scores[start:end] = np.nan_to_num(found.clip(-1, 1), nan=UNDEFINED)

    def distance(self) -> pl.Expr:
        return 1 - pl.col("similarity") if self._is_cosine else 1 / pl.col("similarity") - 1

    def pulls(self, pairs: Pairs) -> pl.DataFrame:
        """For each pair, in lists: the words that do most to draw its first text to its second."""
        count = min(_EXPLAINING_WORDS, len(self._words))
        columns, pulls = np.empty((len(pairs.first), count), np.int64), np.empty((len(pairs.first), count))
        filled = self._known[~np.isnan(self._known[:, 0])]
        for row, (first, second) in enumerate(zip(pairs.first, pairs.second, strict=True)):
            own, other = self._asked[first], self._known[second]
            if self._is_cosine:
                pull = own * other
            else:
                pull = (np.abs(filled - own).mean(axis=0) - np.abs(other - own)) / len(own)
            columns[row] = np.argsort(-pull, kind="stable")[:count]
            pulls[row] = pull[columns[row]]
        found = {
            "ngram": self._words.gather(columns.ravel()),
            "pull": pulls.ravel(),
            "a_z": self._raw_asked[pairs.first[:, None], columns].ravel(),
            "b_z": self._raw_known[pairs.second[:, None], columns].ravel(),
        }
        lists = pl.DataFrame(found, nan_to_null=True).with_columns(pair=pl.int_range(pl.len()) // count)
        return lists.group_by("pair", maintain_order=True).all().drop("pair")
