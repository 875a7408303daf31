"""Cutting long documents into passages, since a whole book has every topic."""

from dataclasses import dataclass

import numpy as np

from tallygram.core.arrays import Floats, Ids, Ints, offsets_from, owners
from tallygram.counts.rows import RowCounts, count_rows
from tallygram.tokens.tokens import Tokens

PASSAGE_WORDS = 300
BOOK_PASSAGES = 40_000 // PASSAGE_WORDS
"""A document with this many is taken for a book."""


@dataclass(eq=False)
class Passages:
    tokens: Tokens
    bounds: Ints
    """Passage ``p`` is ``tokens.ids[bounds[p]:bounds[p + 1]]``. An empty document has one, which is empty."""
    documents: Ids
    """The document of each."""
    counts: RowCounts
    """Passages by the types of the vocabulary, or by some of them."""

    @classmethod
    def of(cls, tokens: Tokens) -> "Passages":
        """Equal parts of at least `PASSAGE_WORDS`, with each cut moved to the end of its sentence if that is near."""
        lengths = np.diff(tokens.documents)
        parts = np.maximum(lengths // PASSAGE_WORDS, 1)
        firsts = offsets_from(parts)
        documents = owners(firsts)
        places = np.arange(len(documents)) - firsts[documents]
        starts = tokens.documents[documents] + places * lengths[documents] // parts[documents]
        if places.any():
            ends = tokens.sentences[np.searchsorted(tokens.sentences, starts)]
            starts = np.where(ends - starts < PASSAGE_WORDS // 3, ends, starts)
        bounds = np.append(starts, len(tokens))
        return cls(tokens, bounds, documents, count_rows(tokens.ids, bounds, len(tokens.vocabulary)))

    @property
    def per_document(self) -> Ints:
        return np.bincount(self.documents)

    @property
    def weights(self) -> Floats:
        """No document weighs more than two usual ones, or a single long one would get topics to itself."""
        parts = self.per_document
        return np.minimum(2 * np.median(parts) / parts, 1)[self.documents]
