"""An identifier's file. Loading checks all that the kernels rely on; they clamp row numbers themselves."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from tallygram.core import container
from tallygram.core.arrays import Array, returnable
from tallygram.core.files import PathLike
from tallygram.labelling.labels import LabelType, typed_labels
from tallygram.langid.calibration import Calibration
from tallygram.langid.letters import KINDS
from tallygram.langid.tables import FIRST, LABELS, MOST_LABELS, MOST_ORDER, SPELLING_ROWS, Tables, padded
from tallygram.langid.vector_operations import BUCKET

KIND = "language identifier"
_VERSION = 2
_MOST_BYTES = 1 << 32
_KEYS = {
    "rejection": "strangeness",
    "class_weights": "oddities",
    "label_rejection": "label_strangeness",
    "early_exit": "shortcut",
}
"""The fields of `Calibration` that files store under another name."""
_FIELDS = {key: name for name, key in _KEYS.items()}


class Contents(NamedTuple):
    labels: Sequence[str]
    """In the order that the tables number them: script by script."""
    tables: Tables
    calibration: Calibration
    label_type: LabelType


def save(path: PathLike, contents: Contents) -> None:
    labels, tables, calibration, label_type = contents
    stored = {_KEYS.get(name, name): value for name, value in asdict(calibration).items()}
    settings = {"labels": labels, "label_type": label_type, "order": tables.order, "calibration": stored}
    arrays = {name: getattr(tables, name) for name in ("scripts", "words", "spellings", "rows")}
    container.save(path, KIND, _VERSION, settings, arrays)


def _in_large_pages(array: Array) -> Array:
    """Copy a table out of the mapped file, whose small memory pages make random look-ups a tenth slower."""
    copy = returnable(len(array), array.dtype)
    copy[:] = array
    return copy


def load(path: PathLike) -> Contents:
    file = container.load(path, KIND, _VERSION)
    with file.parsing():
        labels, order = list(file.settings["labels"]), int(file.settings["order"])
        stored, label_type = dict(file.settings["calibration"]), file.settings["label_type"]
        calibration = Calibration(**{_FIELDS.get(key, key): value for key, value in stored.items()})
        typed_labels(labels, label_type)
        is_text = all(isinstance(label, str) and label.encode() for label in labels)
    file.check(is_text and 2 <= len(labels) == len(set(labels)) <= MOST_LABELS, "its labels make no sense")
    file.check(1 <= order <= MOST_ORDER, "its order is out of range")
    scripts, rows = file.array("scripts", np.int64, 2).copy(), file.array("rows", np.uint8)
    words, spellings = file.array("words", np.uint32), file.array("spellings", np.uint32)
    for table in (words, spellings):
        file.check(len(table) % BUCKET == 0 and BUCKET <= len(table) < _MOST_BYTES, "a table has the wrong size")
    file.check(scripts.shape == (KINDS, SPELLING_ROWS + 1), "its scripts have the wrong size")
    file.check(0 <= scripts.min() <= scripts.max() < _MOST_BYTES, "a script is out of range")
    file.check(
        (scripts[:, FIRST] + np.maximum(scripts[:, LABELS], 1)).max() <= len(labels), "a script has no such label"
    )
    widest = int(scripts[:, LABELS].max())
    file.check(widest <= 1 or padded(widest) <= len(rows), "its rows are missing")
    words, spellings, rows = map(_in_large_pages, (words, spellings, rows))
    return Contents(labels, Tables(scripts, words, spellings, rows, order), calibration, label_type)
