"""Calibrating the built-in language identifier on the development sets. They change no word or letter score."""

import lzma
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit

from tallygram.core.arrays import Floats
from tallygram.core.strings import Strings
from tallygram.core.threads import thread_map
from tallygram.langid.calibration import Calibration
from tallygram.langid.identifier import LanguageIdentifier
from tallygram.langid.scoring.decision import SHORT_UNLISTED, SHORTFALL, STEADY_WORDS, UNLISTED, WORDS
from tallygram.langid.tables import UNIT, Tables
from tallygram.langid.training.from_documents import PROBE_TEMPERATURE, fitted_temperature, probed

# In nats: roughly, how much text is written in a language. The rest get 0.
PRIORS = {
    5.0: "en",
    3.0: "ar de es fr ja pt ru zh",
    2.5: "fa hi id it ko nl pl tr vi",
    2.0: "bg bn cs da el fi he hr hu nb ro sk sv th uk",
    1.5: "az bs ca et lt lv mr ms sl sr sr-Latn sw tl ur",
    1.0: "af am be cy eu ga gl ha is kk la mk mn ne sq so uz xh yo zh-Hant zu",
}
SHORTCUT = (6.0, 0.15, 4.8)
# FLORES names varieties that our labels cover.
SAME_LANGUAGE = {"dik": "din", "knc": "kr"} | dict.fromkeys("acm acq aeb ajp apc ars ary arz".split(), "ar")
UNKNOWN_WEIGHT = 0.35
"""Of a text in an unknown language, against one in a known language."""
LEAST_EXAMPLES = 300
RIDGE = 30.0
# FLORES has far more of a language's close relatives than real text does, above all of Hindi's.
MOST_OFFSET, MOST_OFFSETS = 0.7, {"hi": 0.2}
MOST_BASE = -5.0
"""A word or two prove nothing."""


def development_sets(folder: Path) -> pl.DataFrame:
    """Every set, and the openings of some FLORES sentences, as only that set has unknown languages."""
    rows = [
        (path.name, *line.split("\t", 1))
        for path in sorted(folder.glob("*.tsv.xz"))
        for line in lzma.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")
    ]
    sets = pl.DataFrame(rows, ["set", "label", "text"], orient="row").with_columns(
        pl.col("label").replace(SAME_LANGUAGE)
    )
    flores = sets.filter(pl.col("set").str.starts_with("flores"))
    openings = [
        flores.gather_every(8, offset).with_columns(pl.col("text").str.extract(rf"^(?:\S+\s*){{1,{words}}}", 0))
        for offset, words in enumerate((1, 2, 4, 8))
    ]
    return pl.concat([sets, *openings]).drop_nulls()


def fitted_strangeness(probe: LanguageIdentifier, lanes: list[str], tests: pl.DataFrame) -> tuple[list[float], Floats]:
    """Logistic regression of "unknown language" on the kernel's evidence: its weights, and each lane's offset."""
    parts = thread_map(lambda part: probe.examine(Strings.from_series(part["text"]))[0], tests.iter_slices(5000))
    answers = np.vstack(list(parts))
    answered = answers[:, 0] >= 0
    winners, evidence = answers[answered, 0].astype(int), answers[answered, 2:]
    unknown = ~tests["label"].is_in(lanes).to_numpy()[answered]
    reach = np.sqrt(np.minimum(evidence[:, WORDS], STEADY_WORDS))
    signs = evidence[:, [SHORTFALL, UNLISTED, SHORT_UNLISTED]] / [UNIT, 1, 1] / evidence[:, [WORDS]]
    features = np.column_stack([np.ones(len(reach)), signs * reach[:, None], reach])
    # A label with no examples of its own would learn only to be strange.
    is_right = tests["label"].to_numpy()[answered] == np.array(lanes)[winners]
    has_examples = np.bincount(winners[is_right], minlength=len(lanes)) >= LEAST_EXAMPLES
    weights, own_reach = np.where(unknown, UNKNOWN_WEIGHT, 1), reach * has_examples[winners]

    def loss(numbers: Floats) -> tuple[float, Floats]:
        shared, offsets = numbers[:5], numbers[5:]
        odds = features @ shared + own_reach * offsets[winners]
        errors = weights * (expit(odds) - unknown)
        slopes = np.bincount(winners, errors * own_reach, len(lanes)) + 2 * RIDGE * offsets
        total = weights @ (np.logaddexp(0, odds) - unknown * odds) + RIDGE * offsets @ offsets
        return total, np.concatenate([errors @ features, slopes])

    bounds = [
        (None, MOST_BASE),
        *[(None, None)] * 4,
        *((None, MOST_OFFSETS.get(label, MOST_OFFSET)) for label in lanes),
    ]
    numbers = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    offsets = np.where(has_examples, numbers[5:], np.quantile(numbers[5:][has_examples], 0.25))
    return numbers[:4].round(3).tolist(), (numbers[4] + offsets).round(3)


def allowance(words: int) -> float:
    """In nats. A small lexicon scores its own language's words too low."""
    return round(float(np.clip(0.7 * np.log(110_000 / words), 0, 1.0)), 2)


def calibrated(lanes: list[str], tables: Tables, sizes: dict[str, int], folder: Path) -> LanguageIdentifier:
    priors = {label: prior for prior, labels in PRIORS.items() for label in labels.split()}
    allowances = {label: allowance(size) for label, size in sizes.items()}
    calibration = Calibration((PROBE_TEMPERATURE, 0), priors, allowances)
    tests = development_sets(folder)
    strangeness, offsets = fitted_strangeness(LanguageIdentifier(lanes, tables, calibration), lanes, tests)
    calibration = replace(calibration, shortcut=SHORTCUT)
    known = tests.filter(pl.col("label").is_in(lanes)).gather_every(5)
    temperature = fitted_temperature(*probed(LanguageIdentifier(lanes, tables, calibration), known))
    label_strangeness = dict(zip(lanes, offsets.tolist(), strict=True))
    calibration = Calibration(temperature, priors, allowances, strangeness, label_strangeness, SHORTCUT)
    return LanguageIdentifier(lanes, tables, calibration)
