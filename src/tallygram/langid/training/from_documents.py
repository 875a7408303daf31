"""Training an identifier on labelled documents, and calibrating it on lines that were held back."""

from itertools import product
from typing import Any

import numpy as np
import polars as pl
import xxhash

from tallygram.core.arrays import Floats, Ints
from tallygram.core.errors import InputError, LimitError, OptionError, listing
from tallygram.core.strings import Strings
from tallygram.core.threads import thread_map
from tallygram.langid.calibration import Calibration
from tallygram.langid.identifier import LanguageIdentifier
from tallygram.langid.scoring.decision import WORDS
from tallygram.langid.tables import MOST_LABELS, MOST_ORDER, Tables
from tallygram.langid.training.table_building import build_tables
from tallygram.langid.training.word_weights import Lexicon
from tallygram.sources.labels import training_set

_HELD_BACK = 6
"""One line in this many is held back, up to `_MOST_HELD_BACK` for all labels together."""
_MOST_HELD_BACK = 3000
_LEAST_HELD_BACK = 30
_PIECE = r"[^\n]{1,300}[^\s]{0,40}"
_OPENINGS = [rf"^\s*(?:\S+\s*){{1,{words}}}" for words in (2, 6)]
PROBE_TEMPERATURE = 12.0
"""High enough that labels far behind still get a share, from which their scores can be read back."""


def train(source: Any, label: str | None, order: int) -> LanguageIdentifier:
    if not 1 <= order <= MOST_ORDER:
        raise OptionError(f"order must be from 1 to {MOST_ORDER}, not {order}.")
    lines = _lines(source, label)
    held = lines.filter("held")
    labels = lines["label"].unique().sort().to_list()
    rest = _lexicons(lines.filter(~pl.col("held")), labels)
    lexicons = {name: Lexicon.sum([rest[name], part]) for name, part in _lexicons(held, labels).items()}
    if wordless := [name for name, lexicon in lexicons.items() if not len(lexicon)]:
        raise InputError(f"There are no words under the label {listing(map(repr, wordless))}; add text or drop it.")
    calibration = Calibration()
    if held.height >= _LEAST_HELD_BACK and all(map(len, rest.values())):
        probe = LanguageIdentifier(*_tables(rest, order), Calibration((PROBE_TEMPERATURE, 0)))
        # Short texts need a calibration too, whatever the lengths of the examples.
        tests = pl.concat([held, *(held.with_columns(pl.col("text").str.extract(cut, 0)) for cut in _OPENINGS)])
        calibration = Calibration(fitted_temperature(*probed(probe, tests)))
    return LanguageIdentifier(*_tables(lexicons, order), calibration)


def _tables(counts: dict[str, Lexicon], order: int) -> tuple[list[str], Tables]:
    return build_tables({label: lexicon.discounted() for label, lexicon in counts.items()}, order)


def _lines(source: Any, label: str | None) -> pl.DataFrame:
    """Columns ``label``, ``text`` and ``held``. Which lines are held back does not depend on their order."""
    documents, names, _ = training_set(source, label)
    if len(names) > MOST_LABELS:
        raise LimitError(f"There are {len(names):,} labels, and a model holds {MOST_LABELS:,}; choose another field.")
    pieces = documents.texts.to_series().str.extract_all(_PIECE)
    lines = pl.DataFrame({"label": documents.meta["label"], "text": pieces})
    lines = lines.explode("text", empty_as_null=True).fill_null("")
    hashes = np.array([xxhash.xxh32_intdigest(text.encode()) for text in lines["text"]])
    return lines.with_columns(held=hashes < 2**32 * min(1 / _HELD_BACK, _MOST_HELD_BACK / lines.height))


def _lexicons(lines: pl.DataFrame, names: list[str]) -> dict[str, Lexicon]:
    groups = {name: group["text"] for (name,), group in lines.group_by("label")}
    empty = pl.Series([], dtype=pl.String)
    counted = thread_map(lambda name: Lexicon.count(Strings.from_series(groups.get(name, empty))), names)
    return dict(zip(names, counted, strict=True))


def probed(probe: LanguageIdentifier, tests: pl.DataFrame) -> tuple[Floats, Floats, Floats]:
    """Of each answered text: how far its best rivals and its true label lie behind the winner, and its words."""
    answers, shares = probe.examine(Strings.from_series(tests["text"]))
    truth: Ints = tests["label"].cast(pl.Enum(probe.labels)).to_physical().to_numpy()
    answered = answers[:, 0] >= 0
    shares = shares[answered]
    behind = -PROBE_TEMPERATURE * np.log(np.maximum(shares / shares.max(axis=1, keepdims=True), 1e-9))
    return np.sort(behind)[:, :12], behind[np.arange(len(behind)), truth[answered]], answers[answered, 2 + WORDS]


def fitted_temperature(rivals: Floats, truth: Floats, words: Floats) -> tuple[float, float]:
    """The temperature that makes the true labels likeliest. A few hopeless texts, as if mislabelled, do not sway it."""

    def loss(temperature: tuple[float, float]) -> float:
        scale = temperature[0] + temperature[1] * np.sqrt(words)
        chances = np.exp(-truth / scale) / np.exp(-rivals / scale[:, None]).sum(axis=1)
        return float(-np.log(chances + 1e-3).sum())

    return min(product((0.4, 0.7, 1.0, 1.4, 2.0, 3.0, 4.5, 7.0), (0.2, 0.3, 0.45, 0.65, 0.9, 1.3, 2.0, 3.0)), key=loss)
