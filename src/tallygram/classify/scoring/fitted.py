"""What a trained `Classifier` consists of, whichever method made it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from tallygram.classify.scoring.ngram_features import NgramFeatures
from tallygram.classify.scoring.probabilities import Scorer
from tallygram.core.arrays import Ints, Keys
from tallygram.counts.rows import RowCounts
from tallygram.reading.documents import Documents
from tallygram.tokens.rules.settings import TokenSettings

if TYPE_CHECKING:
    from tallygram.classify.lexicons.features import FeatureSet, FeatureSource


class Trial(NamedTuple):
    """How a method did on training documents that were held out."""

    method: str
    documents: int
    accuracy: float
    balanced_accuracy: float


@dataclass(frozen=True)
class Patterns:
    """A model's pattern features, if it has any."""

    chosen: FeatureSet | None
    alone: bool
    """Without n-grams the number of words is a feature too, which turns the others into rates."""

    @classmethod
    def of(cls, source: FeatureSource | None, *, alone: bool) -> Patterns:
        if source is None:
            return cls(None, alone)
        from tallygram.classify.lexicons.features import FeatureSet

        return cls(FeatureSet.of(source), alone)

    @property
    def names(self) -> list[str]:
        return [] if self.chosen is None else ["words"] * self.alone + self.chosen.names

    def count(self, documents: Documents) -> Ints:
        if self.chosen is None:
            return np.empty((len(documents), 0), np.int64)
        return np.ascontiguousarray(self.chosen.count(documents)[:, int(not self.alone) :])


@dataclass(eq=False)
class Fitted:
    method: str
    settings: TokenSettings
    features: NgramFeatures
    patterns: Patterns
    by_label: RowCounts
    """Each label's counts of the features."""
    scorer: Scorer
    smoothing: float | None = None
    trials: tuple[Trial, ...] = ()
    trained_on: Keys | None = None

    @cached_property
    def whole_names(self) -> pl.Series:
        """The columns before the pieces of words: patterns as ``<name>``, then n-grams."""
        patterns = pl.Series([f"<{name}>" for name in self.patterns.names], dtype=pl.String)
        return pl.concat([patterns, self.features.ngrams.to_series()])
