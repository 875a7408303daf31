"""Converting what earlier releases saved into today's formats, as it is loaded.

No other file knows how the formats have changed. A saved file must go on answering as it did, so whatever it lacks is
filled in with the behaviour of its day, which is not always today's default.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tallygram.core.arrays import Array, offsets_from

FIRST_RULES: dict[str, Any] = {
    "links": "split",
    "hashtags": False,
    "abbreviations": False,
    "inclusive_forms": False,
    "fold_width": False,
    "loose_vowels": False,
    "standard_codes": False,
    "stop_patterns": False,
    "vertical_tabs": False,
    "cleaned": False,
    "signed_names": False,
    "elision": False,
    "ordinal_nouns": False,
    "lemmas_in_context": False,
}
"""For each word rule that came after version 1, the value that cuts text as it was cut before the rule existed."""
# Every new token setting needs a line here or above. The empty stemmer is `stemming.UNRECORDED`.
_BEFORE_EACH_SETTING = {**FIRST_RULES, "phrases": (), "layer": "word", "tags": (), "stemmer": ""}


def completed_token_settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Add the token settings that did not exist when a container, an ARPA file or a vote model was written."""
    return {**_BEFORE_EACH_SETTING, **stored}


def convert(kind: str, version: int, settings: dict[str, Any], read: Callable[..., Array]) -> dict[str, Array]:
    """Bring a container's settings up to date, in place, and return the arrays that replace or add to its own.

    ``read`` is `Container.array`. Raises `ValueError`, `TypeError` or `LookupError` if the file makes no sense.
    """
    if kind == "language identifier" and version == 1:
        settings |= {"label_type": "text", "calibration": _converted_calibration(settings["calibration"])}
    if kind in ("classifier", "cross-entropy model") and version == 1:
        settings["labels"] = "text"
    if kind == "classifier":
        if (features := settings["features"]) is not None:
            features.setdefault("matching", "lists")
            features["word_rules"] = FIRST_RULES | features.get("word_rules", {})
        if version == 1:
            settings |= {"method": "bayes", "trials": []}
            return _naive_bayes_arrays(read, float(settings["smoothing"]))
    return {}


def _converted_calibration(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Version 1 judged a language unknown by two kinds of word: unlisted ones, and those with up to six letters.

    Version 2 has a weight for each of 15 kinds of word, 2 kinds of script and 6 lengths, and then one more.
    """
    constant, by_shortfall, by_unlisted, by_short = stored["strangeness"]
    weights, unlisted, up_to_six_letters = np.zeros((15, 2, 6)), 12, slice(4)
    weights[unlisted] = by_unlisted
    weights[unlisted, :, up_to_six_letters] += by_short
    return {
        **stored,
        "strangeness": (constant, by_shortfall, 0.0, 0.0),
        "label_strangeness": {label: (1.0, offset) for label, offset in stored["label_strangeness"].items()},
        "oddities": [*weights.ravel().tolist(), 0.0],
    }


def _naive_bayes_arrays(read: Callable[..., Array], smoothing: float) -> dict[str, Array]:
    """Version 1 held only dense counts, features by labels, and worked out the log probabilities from them."""
    counts = np.concatenate([read("feature_counts", np.int64, 2), read("counts", np.int64, 2)])
    documents = read("documents", np.int64)
    if not (counts.min() >= 0 and documents.min() > 0 and 0 < smoothing < np.inf):
        raise ValueError("a count or the smoothing is out of range")
    smoothed = counts + smoothing
    labels, features = np.nonzero(counts.T)
    return {
        "weights": np.log2(smoothed / smoothed.sum(axis=0)),
        "bias": np.log2(documents / documents.sum()),
        "offsets": offsets_from(np.count_nonzero(counts, axis=0)),
        "columns": features.astype(np.int32),
        "counts": counts[features, labels],
        "pieces.data": np.empty(0, np.uint8),
        "pieces.offsets": np.zeros(1, np.int64),
    }
