"""`Classifier`: multinomial naive Bayes over n-grams and pattern features."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from tallygram.classify.count_model import LabelCounts, LinearModel, document_sums, look_up, occurrences, softmax
from tallygram.classify.features import FeatureSet, FeatureSource
from tallygram.core import container
from tallygram.core.arrays import Floats, Ints
from tallygram.core.errors import InputError, OptionError, check_at_least
from tallygram.core.files import PathLike
from tallygram.core.threads import thread_map
from tallygram.counts.ranking import ranked_rows
from tallygram.counts.tables.ngram_table import Orders, orders_of
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.sources.labels import training_set
from tallygram.sources.opening import as_tokens, source_settings
from tallygram.tokens.settings import TokenSettings

KIND, VERSION = "classifier", 1


class Classifier(LinearModel):
    """``P(label | text)`` is proportional to ``P(label) * prod(p(f | label) ** count(f))`` over known features.

    ``p(f | label) = (c(f, label) + smoothing) / (c(label) + smoothing * F)`` for F features, and ``P(label)``
    is its share of the training documents: scikit-learn's ``MultinomialNB``.

    Examples
    --------
    >>> model = Classifier.train({"text": ["fine tea", "cold tea", "fine cake"], "label": ["good", "bad", "good"]})
    >>> model.predict(["A fine day"])["label"].item()
    'good'
    """

    def __init__(
        self,
        counts: LabelCounts,
        sizes: Ints,
        orders: list[int],
        settings: TokenSettings,
        smoothing: float,
        features: FeatureSet | None,
        feature_counts: Ints,
    ) -> None:
        _check_smoothing(smoothing)
        self._counts, self._sizes, self._features, self._feature_counts = counts, sizes, features, feature_counts
        self.labels, self.orders, self.settings, self.smoothing = counts.labels, orders, settings, smoothing

    @classmethod
    def train(
        cls,
        source: Any,
        *,
        label: str | None = None,
        n: Orders | None = 1,
        features: FeatureSource | None = None,
        min_count: int = 1,
        smoothing: float = 1.0,
        **token_options: Any,
    ) -> Classifier:
        """Learn from labelled documents: a table, labelled lines, or a file or folder for each label.

        Parameters
        ----------
        label
            The field that holds the labels, if it is not obvious.
        n
            An n-gram order, a range such as ``(1, 2)``, or ``None`` to use the features alone.
        features
            ``"builtin"``, or definitions as for `tallygram.features`.
        min_count
            Leave out n-grams that occur less often.
        """
        orders = [] if n is None else orders_of(n)
        check_at_least("min_count", min_count, 1)
        _check_smoothing(smoothing)
        chosen = None if features is None else FeatureSet.of(features)
        if not orders and chosen is None:
            raise OptionError("There is nothing to learn from; give an n-gram order, features or both.")
        settings = source_settings(source).changed(**token_options)
        documents, labels, label_of = training_set(source, label)
        corpus = Corpus.from_documents(documents)
        counts = LabelCounts.of(as_tokens(corpus, settings=settings), orders, labels, label_of, min_count)
        if orders and not len(counts.ngrams):
            raise InputError(f"No n-gram occurs {min_count} or more times; lower the order or the minimum count.")
        by_label = np.zeros((len(labels), len(_feature_names(chosen, orders))), np.int64)
        if chosen is not None:
            by_document = thread_map(lambda batch: _count_features(chosen, orders, batch), corpus.batches())
            np.add.at(by_label, label_of, np.concatenate(list(by_document)))
        return cls(counts, np.bincount(label_of), orders, settings, float(smoothing), chosen, by_label.T)

    def telling_features(self, top: int | None = 10) -> pl.DataFrame:
        """Each label's ``top`` features by ``log_ratio = log2(p(f | label) / p(f | the other labels))``.

        The columns are ``label feature count log_ratio``. Pattern features are named in angle brackets.
        """
        check_at_least("top", top, 0)
        names = pl.Series([f"<{name}>" for name in _feature_names(self._features, self.orders)], dtype=pl.String)
        names = pl.concat([self._counts.ngrams.series, names])
        counts = np.concatenate([self._counts.counts, self._feature_counts])
        everywhere, tables = counts.sum(axis=1), []
        for label, own in zip(self.labels, counts.T, strict=True):
            ratios = self._log_probabilities(own) - self._log_probabilities(everywhere - own)
            telling = np.flatnonzero((own > 0) & (ratios > 0))
            rows = telling[ranked_rows(ratios[telling], top)]
            table = pl.DataFrame({"feature": names.gather(rows), "count": own[rows], "log_ratio": ratios[rows]})
            tables.append(
                table.insert_column(0, pl.repeat(label, len(rows), dtype=pl.String, eager=True).alias("label"))
            )
        return pl.concat(tables)

    def save(self, path: PathLike) -> None:
        settings = {
            "tokens": self.settings.to_json(),
            "orders": self.orders,
            "smoothing": self.smoothing,
            "features": self._features and self._features.to_json(),
        }
        arrays = self._counts.arrays() | {"documents": self._sizes, "feature_counts": self._feature_counts}
        container.save(path, KIND, VERSION, settings, arrays)

    @classmethod
    def load(cls, path: PathLike) -> Classifier:
        file = container.load(path, KIND, VERSION)
        counts, sizes = LabelCounts.stored(file), file.array("documents", np.int64)
        feature_counts = file.array("feature_counts", np.int64, 2)
        with file.parsing():
            stored = file.settings
            orders = orders_of(stored["orders"]) if stored["orders"] else []
            features = None if stored["features"] is None else FeatureSet.parsed(stored["features"], None)
            shape = len(_feature_names(features, orders)), len(counts.labels)
            file.check(feature_counts.shape == shape and sizes.shape == shape[1:], "its counts disagree")
            file.check(sizes.min() > 0 and feature_counts.min(initial=0) >= 0, "a count is negative")
            file.check(shape[0] + len(counts.ngrams), "it has no features")
            settings = TokenSettings.from_json(stored["tokens"])
            return cls(counts, sizes, orders, settings, float(stored["smoothing"]), features, feature_counts)

    def _log_probabilities(self, counts: Ints) -> Floats:
        smoothed = counts + self.smoothing
        smoothed /= smoothed.sum(axis=0)
        return np.asarray(np.log2(smoothed, out=smoothed))

    @cached_property
    def _weights(self) -> Floats:
        """The n-grams' rows, then the features'."""
        return self._log_probabilities(np.concatenate([self._counts.counts, self._feature_counts]))

    def _judge(self, documents: Documents, columns: Ints) -> tuple[Floats, Floats]:
        tokens = self._tokens(documents)
        bits = np.tile(np.log2(self._sizes / self._sizes.sum()), (len(documents), 1))
        is_empty = np.diff(tokens.documents) == 0
        for n in self.orders:
            ngrams, numbers = occurrences(tokens, n)
            bits += document_sums(numbers, tokens.documents, look_up(self._weights, self._counts.ngrams, ngrams))
        if self._features is not None:
            found = _count_features(self._features, self.orders, documents)
            bits += found @ self._weights[len(self._counts.ngrams) :]
            is_empty &= ~found.any(axis=1)
        probabilities = softmax(bits[:, columns])
        probabilities[is_empty] = np.nan
        return probabilities, probabilities


def _check_smoothing(smoothing: float) -> None:
    if not 0 < smoothing < math.inf:
        raise OptionError(f"smoothing must be above 0, not {smoothing}.")


def _feature_names(features: FeatureSet | None, orders: list[int]) -> list[str]:
    """Without n-grams the number of words is a feature too, which turns the others into rates."""
    return [] if features is None else ["words"] * (not orders) + features.names


def _count_features(features: FeatureSet, orders: list[int], documents: Documents) -> Ints:
    return features.count(documents)[:, bool(orders) :]
