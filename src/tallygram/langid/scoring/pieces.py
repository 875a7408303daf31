"""`Pieces`: stretches of text in one language each, and the shares that they add up to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Floats, Ints, run_starts
from tallygram.labelling.model import NO_LABEL

_SURE = 0.8
"""In choosing a text's largest language, one with less confidence than this has its share scaled down."""


class Pieces(NamedTuple):
    """A row for each stretch of one language, in the order of the texts that they come from."""

    owners: Ints
    """The number of each one's text."""
    starts: Ints
    """In bytes, from the start of all the texts."""
    characters: Ints
    labels: Ints
    confidences: Floats

    @classmethod
    def concat(cls, parts: Sequence[Pieces]) -> Pieces:
        joined = cls._make(map(np.concatenate, zip(*parts, strict=True)))
        return joined.take(np.argsort(joined.owners, kind="stable"))

    def take(self, rows: Array) -> Pieces:
        return Pieces._make([column[rows] for column in self])

    def summed(self) -> Pieces:
        """One piece for each label of each text, with its mean confidence: by size, and then by place."""
        owners, starts, characters, labels, confidences = self.take(np.lexsort((self.labels, self.owners)))
        runs = run_starts(owners, labels)
        sizes, sure = np.add.reduceat(characters, runs), np.add.reduceat(characters * confidences, runs)
        sums = Pieces(owners[runs], starts[runs], sizes, labels[runs], sure / np.maximum(sizes, 1))
        return sums.take(np.lexsort((sums.starts, -sizes, sums.owners)))

    @property
    def shares(self) -> Floats:
        """Each piece's part of its text's characters. An empty text has one piece, which is all of it."""
        lengths = np.bincount(self.owners, self.characters)[self.owners]
        shares: Floats = np.maximum(self.characters, 1) / np.maximum(lengths, 1)
        return shares

    def largest(self) -> tuple[Ints, Ints, Floats]:
        """Of `summed` pieces: each text's number, its largest label, and that one's confidence times its share.

        A doubtful label counts for less, so that it yields to a sure one of about its size.
        """
        shares = self.shares
        weights = np.where(self.labels == NO_LABEL, 1, np.minimum(self.confidences / _SURE, 1))
        first = np.lexsort((-shares * weights, self.owners))[run_starts(self.owners)]
        return self.owners[first], self.labels[first], (self.confidences * shares)[first]
