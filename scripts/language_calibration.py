"""Calibrating the built-in language identifier on text that it was not trained on. No word or letter score changes."""

import random
import string
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from language_sources import lines_of
from scipy.optimize import minimize
from scipy.special import expit

from tallygram.core.arrays import Floats
from tallygram.core.running.threads import thread_map
from tallygram.core.strings import Strings
from tallygram.langid.calibration import Calibration
from tallygram.langid.scoring import decision
from tallygram.langid.scoring.decision import CLASS_COUNTS, EXCESS, LABEL, REGRET, RESCORED_WORDS, WITH_EVIDENCE, WORDS
from tallygram.langid.tables import UNIT, Tables
from tallygram.langid.training.from_documents import PROBE_TEMPERATURE, fitted_temperature, probed, scorer_of

# In nats: roughly, how much text is written in a language. The rest get 0.
PRIORS = {
    5.0: "en",
    3.0: "ar de es fr ja pt ru zh",
    2.5: "fa hi id it ko nl pl tr vi",
    2.0: "bg bn cs da el fi he hr hu nb ro sk sv th uk",
    1.5: "az bs ca et lt lv mr ms sl sr sr-Latn sw tl ur",
    1.0: "af am be cy eu ga gl ha is kk la mk mn ne sq so uz xh yo zh-Hant zu",
    -1.5: "ar-Latn ceb gd hi-Latn ht jv oc qu ru-Latn su",
    -3.0: "ace ak ay ban bi ce crh crh-Cyrl fon haw hne ilo kac kbp kj lus mad mai mh min mnw pag rn "
    "sg shn tpi tyv vec war yua",
    -6.5: "pcm",
}
DISCOUNTS = {"hne": 12.0, "mai": 12.0, "pcm": 8.0}
"""These share most of their words with a far commoner language, whose confidence they would otherwise drag down."""
EARLY_EXIT = (5.0, 0.12, 3.6)
OL_CHIKI = (0x1C5A, 0x1C7D)
# FLORES names varieties that our labels cover.
SAME_LANGUAGE = {"dik": "din", "knc": "kr"} | dict.fromkeys("acm acq aeb ajp apc ars ary arz".split(), "ar")
UNKNOWN_WEIGHT = 1.3
"""The weight in the regression of a text in an unknown language, where one in a known language has 1."""
SET_WEIGHTS = {"informal": 2.0, "udhr": 4.0, "noise": 0.35}
LABEL_WEIGHTS = {"hi": 2.5, "hne": 2.5, "nus": 3.5}
"""Extra weight for labels that attract so much unknown text that their own would too often be rejected."""
PRIOR_POWER = 0.6
"""A known text weighs the exponential of this times its prior: real text has far fewer close relatives than FLORES."""
LEAST_EXAMPLES = 30
RIDGE = 8.0
MOST_BASE = -5.0
"""The highest intercept, so that a word or two are never enough to reject a text."""
SLIPS = 0.2
NOISE_TEXTS = 1500
"""How many texts are made of each kind of noise."""


def table_of(name: str, rows: Iterable[Iterable[str]]) -> pl.DataFrame:
    return pl.DataFrame([(name, *row) for row in rows], ["set", "label", "text"], orient="row")


def development_sets(folder: Path) -> pl.DataFrame:
    sets = [
        table_of(path.name.partition(".")[0], (line.split("\t", 1) for line in lines_of(path)))
        for path in sorted(folder.glob("*.tsv.xz"))
    ]
    return pl.concat(sets).with_columns(pl.col("label").replace(SAME_LANGUAGE))


def noise(sentences: list[str]) -> pl.DataFrame:
    """Letters in no language, as broken fonts, wrong encodings and programs give them."""
    chance = random.Random(0)

    def shifted(text: str) -> str:
        step = chance.choice([-29, -29, -3, -1, 1, 3, 7])
        return "".join(" " if sign == " " else chr(max(ord(sign) + step, 32)) for sign in text)

    def substituted(text: str) -> str:
        used = sorted(set(filter(str.isalpha, text.lower())))
        return text.lower().translate(dict(zip(map(ord, used), chance.sample(used, len(used)), strict=True)))

    def drawn(text: str) -> str:
        signs = chance.choice([string.ascii_lowercase, string.ascii_letters + string.digits, "0123456789abcdef", text])
        longest = chance.choice([2, 4, 8, 12])
        return " ".join("".join(chance.choices(signs, k=chance.randint(1, longest))) for _ in text.split())

    def numbered(text: str) -> str:
        glyph = chance.choice(["(cid:{})", "/g{}", "/C{} ", "G{}", "x{} ", "glyph{} "])
        return "".join(glyph.format(ord(sign)) for sign in text[: chance.randint(5, 40)])

    kinds: list[Callable[[str], str]] = [shifted, substituted, drawn, drawn, numbered]
    kinds += [lambda text: b64encode(text.encode()).decode(), lambda text: " ".join(text[:60])]
    texts = [kind(text) for kind in kinds for text in chance.sample(sentences, NOISE_TEXTS)]
    foreign = [text for text in sentences if len(text.encode()) > 1.5 * len(text)]
    for encoding in ("cp1252", "cp1251", "mac-roman"):
        texts += [text.encode().decode(encoding, "ignore") for text in chance.sample(foreign, NOISE_TEXTS // 3)]
    texts += [text[: chance.randint(12, 40)] for text in texts]
    return table_of("noise", (("und", text) for text in texts))


def careless(sentences: pl.DataFrame) -> pl.DataFrame:
    """The sentences as if typed in haste or scanned: some words lose a letter."""
    chance = random.Random(0)

    def slip(word: str) -> str:
        at = chance.randrange(len(word))
        return word[:at] + word[at + 1 :] if chance.random() < SLIPS else word

    return sentences.with_columns(text=pl.Series([" ".join(map(slip, text.split())) for text in sentences["text"]]))


def calibration_texts(sets: pl.DataFrame, held_back: Iterable[Path]) -> pl.DataFrame:
    """With noise, and with the openings of some FLORES sentences, as only that set has unknown languages."""
    flores = sets.filter(pl.col("set") == "flores-dev")
    openings = [
        flores.gather_every(8, offset).with_columns(pl.col("text").str.extract(rf"^(?:\S+\s*){{1,{words}}}", 0))
        for offset, words in enumerate((1, 2, 4, 8))
    ]
    slips = careless(sets.filter(set="lingua-sentences").gather_every(4))
    held = table_of("udhr", ((path.name.partition(".")[0], line) for path in held_back for line in lines_of(path)))
    spaced = flores.filter(pl.col("text").str.count_matches(" ") > 5)["text"].to_list()
    return pl.concat([sets, *openings, slips, held, noise(spaced)]).drop_nulls()


def with_rejection(
    calibration: Calibration, labels: list[str], tables: Tables, sizes: Mapping[str, int], tests: pl.DataFrame
) -> Calibration:
    """Logistic regression of "unknown language" on the kernel's evidence.

    A label's slope and offset follow the size of its vocabulary, plus a ridge-penalised term of its own.
    """
    probe = scorer_of(labels, tables, calibration)
    parts = thread_map(
        lambda part: probe.examine(Strings.from_series(part["text"]))[:, :WITH_EVIDENCE].copy(), tests.iter_slices(5000)
    )
    answers = np.vstack(list(parts))
    tests, answers = tests.filter(answers[:, LABEL] >= 0), answers[answers[:, LABEL] >= 0]
    winners, unknown = answers[:, LABEL].astype(int), ~tests["label"].is_in(labels).to_numpy()
    reach = np.sqrt(np.minimum(answers[:, WORDS], decision.MOST_EVIDENCE_WORDS))
    evidence = np.column_stack([answers[:, REGRET] / UNIT, answers[:, RESCORED_WORDS], answers[:, CLASS_COUNTS:]])
    evidence = (evidence / answers[:, [WORDS]]).astype(np.float32)
    excess = answers[:, EXCESS] / (UNIT * answers[:, WORDS])
    weights = tests["set"].replace_strict(SET_WEIGHTS, default=1.0).to_numpy()
    weights = weights * tests["label"].replace_strict(LABEL_WEIGHTS, default=1.0).to_numpy()
    priors = tests["label"].replace_strict(calibration.priors, default=0.0).to_numpy()
    weights *= np.where(unknown, UNKNOWN_WEIGHT, np.exp(PRIOR_POWER * np.maximum(priors, 0)))
    # A label with no examples of its own would learn only to reject.
    is_right = tests["label"].to_numpy() == np.array(labels)[winners]
    has_examples = np.bincount(winners[is_right], minlength=len(labels)) >= LEAST_EXAMPLES
    richness = np.log([sizes[label] / 50_000 for label in labels])
    cuts = np.cumsum([2, 3, evidence.shape[1], len(labels)])

    def unpacked(numbers: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        general, trends, shared, slopes, offsets = np.split(numbers, cuts)
        slopes = np.exp(trends[0] * richness + slopes * has_examples)
        return general, shared, slopes, trends[1] + trends[2] * richness + offsets * has_examples

    def loss(numbers: Floats) -> tuple[float, Floats]:
        (base, by_excess), shared, slopes, offsets = unpacked(numbers)
        signs = slopes[winners] * (evidence @ shared.astype(np.float32))
        odds = base + reach * (signs + offsets[winners] + by_excess * excess)
        errors = weights * (expit(odds) - unknown)
        by_slope, by_offset = (np.bincount(winners, errors * reach * factor, len(labels)) for factor in (signs, 1))
        by_shared = (errors * reach * slopes[winners]).astype(np.float32) @ evidence
        by_general = [errors.sum(), errors * reach @ excess]
        by_trends = [by_slope @ richness, by_offset.sum(), by_offset @ richness]
        gradient = np.concatenate([by_general, by_trends, by_shared, by_slope * has_examples, by_offset * has_examples])
        return weights @ (np.logaddexp(0, odds) - unknown * odds) + ridges @ numbers**2, gradient + 2 * ridges * numbers

    ridges = np.repeat([0, 0, 1, 4 * RIDGE, RIDGE], [*np.diff(cuts, prepend=0), len(labels)])
    bounds = [(None, MOST_BASE), (0, 5), (-1, 1), *[(-5, 5)] * (len(ridges) - 3)]
    fitted = minimize(loss, np.zeros(len(ridges)), jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 400})
    (base, by_excess), shared, slopes, offsets = (np.round(part, 3).tolist() for part in unpacked(fitted.x))
    own = dict(zip(labels, zip(slopes, offsets, strict=True), strict=True))
    return replace(calibration, rejection=(base, *shared[:2], by_excess), class_weights=shared[2:], label_rejection=own)


def allowance(words: int) -> float:
    """In nats. A small vocabulary scores its own language's words too low."""
    return round(float(np.clip(0.7 * np.log(110_000 / words), 0, 1.0)), 2)


def calibrated(labels: list[str], tables: Tables, sizes: Mapping[str, int], tests: pl.DataFrame) -> Calibration:
    priors = {label: prior for prior, named in PRIORS.items() for label in named.split() if label in labels}
    allowances = {label: allowance(sizes[label]) for label in labels}
    calibration = Calibration(
        (PROBE_TEMPERATURE, 0),
        priors,
        allowances,
        DISCOUNTS,
        early_exit=EARLY_EXIT,
        splits=True,
        other_letters=OL_CHIKI,
    )
    known = tests.filter(pl.col("label").is_in(labels)).gather_every(5)
    temperature = fitted_temperature(*probed(scorer_of(labels, tables, calibration), labels, known))
    return with_rejection(replace(calibration, temperature=temperature), labels, tables, sizes, tests)
