"""Training an identifier on labelled documents, and calibrating it on lines that were held back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import polars as pl
import xxhash

from tallygram.core.arrays import Floats, Ints
from tallygram.core.errors import InputError, LimitError, OptionError, listing
from tallygram.core.options import spell
from tallygram.core.running.threads import thread_map
from tallygram.core.strings import Strings
from tallygram.labelling.examples import Examples, read_examples
from tallygram.labelling.model import NO_LABEL
from tallygram.langid.calibration import Calibration
from tallygram.langid.letters import letters
from tallygram.langid.scoring.decision import LABEL, WITH_EVIDENCE, WORDS
from tallygram.langid.scoring.scorer import Scorer
from tallygram.langid.storage import Contents
from tallygram.langid.tables import MOST_LABELS, MOST_ORDER, Tables
from tallygram.langid.training.table_building import build_tables
from tallygram.langid.training.word_weights import WordWeights
from tallygram.sources.labels import Labels
from tallygram.sources.options import Source

_HELD_BACK = 6
"""One line in this many is held back, up to `_MOST_HELD_BACK` for all labels together."""
_MOST_HELD_BACK = 3000
_LEAST_HELD_BACK = 30
_LEAST_RIGHT_TO_SPLIT = 0.95
_PIECE = r"[^\n]{1,300}[^\s]{0,40}"
_OPENINGS = [rf"^\s*(?:\S+\s*){{1,{words}}}" for words in (2, 6)]
PROBE_TEMPERATURE = 12.0
"""High enough that labels far behind still get a share, from which their scores can be read back."""


def train(source: Source | Examples, label: Labels, order: int, options: Mapping[str, Any]) -> Contents:
    if not 1 <= order <= MOST_ORDER:
        raise OptionError(f"{spell('order')} must be from 1 to {MOST_ORDER}, not {order}.")
    examples = read_examples(source, label, options)
    lines = _lines(examples)
    held = lines.filter("held")
    labels = lines["label"].unique().sort().to_list()
    rest = _vocabularies(lines.filter(~pl.col("held")), labels)
    vocabularies = {name: WordWeights.sum([rest[name], part]) for name, part in _vocabularies(held, labels).items()}
    if wordless := [name for name, vocabulary in vocabularies.items() if not len(vocabulary)]:
        raise InputError(f"There are no words under the label {listing(map(repr, wordless))}; add text or drop it.")
    calibration = Calibration()
    if held.height >= _LEAST_HELD_BACK and all(map(len, rest.values())):
        calibration = _calibrated(*_tables(rest, order), held)
    return Contents(*_tables(vocabularies, order), calibration, examples.label_type)


def _calibrated(labels: list[str], tables: Tables, held: pl.DataFrame) -> Calibration:
    probe = scorer_of(labels, tables, Calibration((PROBE_TEMPERATURE, 0)))
    # Short texts need a calibration too, whatever the lengths of the examples.
    tests = pl.concat([held, *(held.with_columns(pl.col("text").str.extract(cut, 0)) for cut in _OPENINGS)])
    calibration = Calibration(fitted_temperature(*probed(probe, labels, tests)))
    # Labels that single lines tell apart as surely as languages can be found side by side in one text.
    answers, _ = probe.choose(Strings.from_series(held["text"]))
    is_right = answers == _places(labels, held)
    return replace(calibration, splits=bool(is_right.sum() >= _LEAST_RIGHT_TO_SPLIT * (answers != NO_LABEL).sum()))


def scorer_of(labels: Sequence[str], tables: Tables, calibration: Calibration) -> Scorer:
    return Scorer(letters(), tables, calibration.settings(labels, None, ()), len(labels), splits=calibration.splits)


def _places(labels: Sequence[str], tests: pl.DataFrame) -> Ints:
    return tests["label"].cast(pl.Enum(labels)).to_physical().to_numpy()


def _tables(counts: dict[str, WordWeights], order: int) -> tuple[list[str], Tables]:
    return build_tables({label: vocabulary.discounted() for label, vocabulary in counts.items()}, order)


def _lines(examples: Examples) -> pl.DataFrame:
    """Columns ``label``, ``text`` and ``held``. Which lines are held back does not depend on their order."""
    documents, names = examples.documents, examples.names
    if len(names) > MOST_LABELS:
        raise LimitError(f"There are {len(names):,} labels, and a model holds {MOST_LABELS:,}; choose another field.")
    pieces = documents.texts.to_series().str.extract_all(_PIECE)
    lines = pl.DataFrame({"label": documents.meta["label"], "text": pieces})
    lines = lines.explode("text", empty_as_null=True).fill_null("")
    hashes = np.array([xxhash.xxh32_intdigest(text.encode()) for text in lines["text"]])
    return lines.with_columns(held=hashes < 2**32 * min(1 / _HELD_BACK, _MOST_HELD_BACK / lines.height))


def _vocabularies(lines: pl.DataFrame, names: list[str]) -> dict[str, WordWeights]:
    groups = {name: group["text"] for (name,), group in lines.group_by("label")}
    empty = pl.Series([], dtype=pl.String)
    counted = thread_map(lambda name: WordWeights.count(Strings.from_series(groups.get(name, empty))), names)
    return dict(zip(names, counted, strict=True))


def probed(probe: Scorer, labels: Sequence[str], tests: pl.DataFrame) -> tuple[Floats, Floats, Floats]:
    """For each answered text: how far the best labels and the true one lie behind the winner, and its word count."""
    answers, truth = probe.examine(Strings.from_series(tests["text"])), _places(labels, tests)
    answered = answers[:, LABEL] != NO_LABEL
    shares = answers[answered, WITH_EVIDENCE:]
    behind = -PROBE_TEMPERATURE * np.log(np.maximum(shares / shares.max(axis=1, keepdims=True), 1e-9))
    return np.sort(behind)[:, :12], behind[np.arange(len(behind)), truth[answered]], answers[answered, WORDS]


def fitted_temperature(rivals: Floats, truth: Floats, words: Floats) -> tuple[float, float]:
    """Temperature scaling, by grid search on the log loss. A floor keeps a few mislabelled texts from swaying it."""

    def loss(temperature: tuple[float, float]) -> float:
        scale = temperature[0] + temperature[1] * np.sqrt(words)
        chances = np.exp(-truth / scale) / np.exp(-rivals / scale[:, None]).sum(axis=1)
        return float(-np.log(chances + 1e-3).sum())

    return min(product((0.4, 0.7, 1.0, 1.4, 2.0, 3.0, 4.5, 7.0), (0.2, 0.3, 0.45, 0.65, 0.9, 1.3, 2.0, 3.0)), key=loss)
