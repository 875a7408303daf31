"""A classifier in the shared container."""

from typing import Any

import numpy as np

from tallygram.classify.scoring.fitted import Fitted, Patterns, Trial
from tallygram.classify.scoring.ngram_features import NgramFeatures
from tallygram.classify.scoring.probabilities import RateScorer, Scorer, TfidfScorer
from tallygram.classify.scoring.scoring_model import stored_label_type
from tallygram.core import container
from tallygram.core.arrays import Array
from tallygram.core.container import Container
from tallygram.core.files import PathLike
from tallygram.core.strings import Strings
from tallygram.counts.orders import orders_of
from tallygram.counts.rows import RowCounts
from tallygram.labelling.labels import LabelType
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings.vocabulary import Vocabulary

KIND, VERSION = "classifier", 3


def save_classifier(path: PathLike, fitted: Fitted, labels: list[str], label_type: LabelType) -> None:
    scorer, by_label, chosen = fitted.scorer, fitted.by_label, fitted.patterns.chosen
    settings: dict[str, Any] = {
        "method": fitted.method,
        "tokens": fitted.settings.to_json(),
        "orders": fitted.features.orders,
        "features": chosen and chosen.to_json(),
        "labels": label_type,
        "smoothing": fitted.smoothing,
        "trials": fitted.trials,
    }
    arrays: dict[str, Array | Strings] = {
        "labels": Strings.from_texts(labels),
        "ngrams": fitted.features.ngrams,
        "pieces": fitted.features.pieces,
        "weights": scorer.weights,
        "bias": scorer.bias,
        "offsets": by_label.offsets,
        "columns": by_label.columns,
        "counts": by_label.counts,
    }
    if fitted.trained_on is not None:
        arrays["trained_on"] = fitted.trained_on
    if isinstance(scorer, TfidfScorer):
        arrays["idf"], settings["rarest"] = scorer.idf, scorer.rarest
    elif isinstance(scorer, RateScorer):
        arrays["means"], arrays["deviations"], settings["length"] = scorer.means, scorer.deviations, scorer.length
    container.save(path, KIND, VERSION, settings, arrays)


def load_classifier(path: PathLike) -> tuple[Fitted, list[str], LabelType]:
    file = container.load(path, KIND, VERSION)
    labels = list(Vocabulary.stored(file, "labels"))
    file.check(len(set(labels)) == len(labels) > 1, "its labels make no sense")
    ngrams, pieces = (Vocabulary.stored(file, name).strings for name in ("ngrams", "pieces"))
    with file.parsing():
        stored = file.settings
        orders = orders_of(stored["orders"]) if stored["orders"] else []
        chosen = None
        if stored["features"] is not None:
            from tallygram.classify.lexicons.features import FeatureSet

            chosen = FeatureSet.parsed(stored["features"], None)
        settings = TokenSettings.from_json(stored["tokens"])
        patterns = Patterns(chosen, alone=not orders)
        features = NgramFeatures(orders, settings.separator, len(patterns.names), ngrams, pieces)
        file.check(len(features), "it has no features")
        by_label, scorer = _label_counts(file, len(features), len(labels)), _scorer(file, features, len(labels))
        smoothing = float(stored["smoothing"]) if stored["method"] == "bayes" else None
        file.check(smoothing is None or 0 < smoothing < np.inf, "its smoothing makes no sense")
        trials = tuple(Trial(str(name), int(size), float(a), float(b)) for name, size, a, b in stored["trials"])
    trained_on = file.array("trained_on", np.uint64) if "trained_on" in file else None
    fitted = Fitted(stored["method"], settings, features, patterns, by_label, scorer, smoothing, trials, trained_on)
    return fitted, labels, stored_label_type(file, labels)


def _label_counts(file: Container, features: int, labels: int) -> RowCounts:
    columns, counts = file.array("columns", np.int32), file.array("counts", np.int64)
    by_label = RowCounts(file.offsets("offsets", len(columns)), columns, counts, features)
    file.check(len(by_label) == labels and len(counts) == len(columns), "its counts disagree")
    file.check(counts.min(initial=1) > 0, "a count is not positive")
    file.check(0 <= columns.min(initial=0) <= columns.max(initial=0) < features, "a count is misplaced")
    return by_label


def _scorer(file: Container, features: NgramFeatures, labels: int) -> Scorer:
    def numbers(name: str, dtype: type, *shape: int) -> Array:
        array = file.array(name, dtype, len(shape))
        file.check(array.shape == shape, f"{name} is misshapen")
        return array

    method, width = file.settings["method"], len(features)
    file.check(method in ("linear", "style", "bayes"), "its method is unknown")
    weights = numbers("weights", np.float64 if method == "bayes" else np.float32, width, labels)
    bias = numbers("bias", np.float64, labels)
    if method == "bayes":
        return Scorer(weights, bias)
    if method == "linear":
        idf = numbers("idf", np.float32, width)
        return TfidfScorer(weights, bias, idf, features.first_piece, float(file.settings["rarest"]))
    length = float(file.settings["length"])
    file.check(length >= 1, "its usual length makes no sense")
    means, deviations = (numbers(name, np.float64, width) for name in ("means", "deviations"))
    return RateScorer(weights, bias, means, deviations, length, features.patterns)
