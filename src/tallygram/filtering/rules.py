"""The rules that judge one record at a time, from the cheapest to the dearest."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from tallygram.core.errors import OptionError
from tallygram.core.options import parameters, spell
from tallygram.filtering.options import USUAL_RUN, RuleOptions
from tallygram.labelling.labels import UNDETERMINED, resolve
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.sources.opening import literal_tokens
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.tokenizer import tokenize_batches

if TYPE_CHECKING:
    from tallygram.labelling.model import LabelModel
    from tallygram.models.lm import LanguageModel

REPEATED_LINES, DUPLICATES = "repeated lines", "duplicates"
MODELS = ("identifier", "lm", "classifier")
# An option, and those of which it needs one to have any effect.
_NEEDS = {
    "min_perplexity": ("lm",),
    "max_perplexity": ("lm",),
    "lm": ("max_perplexity", "min_perplexity", "scores"),
    "label": ("classifier",),
    "drop_label": ("classifier",),
    "label_confidence": ("classifier",),
    "classifier": ("label", "drop_label", "scores"),
    "min_confidence": ("language", "scores"),
    "languages": ("language", "scores"),
    "identifier": ("language", "scores"),
    "threshold": ("dedupe",),
    "n": ("against",),
    "max_overlap": ("against",),
    "line_records": ("strip_repeated_lines",),
}


class Rule(NamedTuple):
    name: str
    measure: Callable[[Documents], pl.DataFrame]
    """Gives a row of scores for each document."""
    passes: pl.Expr | None
    """Of those scores; null fails. A rule with none only measures."""


Edit = Callable[[Documents], tuple[Documents, pl.Series]]
"""Changes records before any rule judges them, and gives the share of each one's text that it took out."""


def checked(options: Mapping[str, Any]) -> dict[str, Any]:
    """The rules' options that were given. Models' paths are made absolute, since workers open them too."""
    values = {p.name: p.check(options.get(p.name)) for p in parameters(RuleOptions)}
    # False means that a switch is off, but it can also be a classifier's label.
    given = {
        name: value for name, value in values.items() if value is not None and (value is not False or "label" in name)
    }
    if not given:
        ways = f"{spell('language', 'en')}, {spell('min_words', 5)} or {spell('dedupe', True)}"
        raise OptionError(f"There is no rule to filter by; give one, such as {ways}.")
    for name, needed in _NEEDS.items():
        if name in given and given.keys().isdisjoint(needed):
            raise OptionError(f"{spell(name)} has no effect alone; give {' or '.join(map(spell, needed))} too.")
    for score in ("characters", "words", "perplexity"):
        if given.get(f"min_{score}", 0) > given.get(f"max_{score}", np.inf):
            raise OptionError(f"{spell(f'min_{score}')} is above {spell(f'max_{score}')}, so nothing would be kept.")
    for name in MODELS:
        if isinstance(given.get(name), str | os.PathLike):
            given[name] = os.path.abspath(os.path.expanduser(given[name]))  # noqa: PTH100, PTH111
    return given


def rules_of(given: Mapping[str, Any]) -> Iterator[Rule]:
    """All but those for repeated lines and for duplicates, which need to see every record first."""
    if (passes := _within(given, "characters")) is not None:
        yield Rule("characters", _characters, passes)
    if (passes := _within(given, "words")) is not None or "scores" in given:
        yield Rule("words", _words, passes)
    if "drop_repetitive" in given:
        yield _repetition_rule()
    if "against" in given:
        yield _overlap_rule(given)
    if "language" in given or "scores" in given:
        yield _language_rule(given)
    if "lm" in given:
        yield Rule("perplexity", partial(_perplexity, _language_model(given["lm"])), _within(given, "perplexity"))
    if "classifier" in given:
        yield _label_rule(given)


def _within(given: Mapping[str, Any], score: str) -> pl.Expr | None:
    least, most = given.get(f"min_{score}"), given.get(f"max_{score}")
    if least is None and most is None:
        return None
    return pl.col(score).is_between(least or 0, np.inf if most is None else most)


def _characters(documents: Documents) -> pl.DataFrame:
    return pl.DataFrame({"characters": documents.texts.lengths()})


def _words(documents: Documents) -> pl.DataFrame:
    return pl.DataFrame({"words": np.diff(tokenize_batches([documents], TokenSettings()).documents)})


def _repetition_rule() -> Rule:
    from tallygram.stats.copies.repetition import LIMITS, repetition

    passes = pl.all_horizontal(pl.col(name) <= limit for name, limit in LIMITS.items())
    return Rule("repetition", repetition, passes)


def _overlap_rule(given: Mapping[str, Any]) -> Rule:
    from tallygram.stats.copies.overlap import HeldText

    held = HeldText(given["against"], given.get("n", USUAL_RUN))
    alike = {"settings": held.tokens.settings}

    def measure(documents: Documents) -> pl.DataFrame:
        tokens = literal_tokens(Corpus.from_documents(documents), alike)
        return pl.DataFrame({"overlap": held.shared_words(tokens) / np.maximum(np.diff(tokens.documents), 1)})

    return Rule("overlap", measure, pl.col("overlap") <= given.get("max_overlap", 0))


def _language_model(given: Any) -> LanguageModel:
    from tallygram.lm.options import STUPID_BACKOFF
    from tallygram.models.lm import LanguageModel

    model: LanguageModel = LanguageModel.load(given) if isinstance(given, str) else given
    if model.smoothing == STUPID_BACKOFF:
        raise OptionError("Stupid backoff gives scores, not probabilities, so no perplexity; use kneser-ney.")
    return model


def _perplexity(model: LanguageModel, documents: Documents) -> pl.DataFrame:
    return model.score(Corpus.from_documents(documents), by="document").select("perplexity")


def _label_model(given: Any) -> LabelModel:
    if given is None:
        from tallygram.langid.identifier import LanguageIdentifier

        return LanguageIdentifier.built_in()
    from tallygram.classify.models.loading import load_model

    return load_model(given) if isinstance(given, str) else given


def _language_rule(given: Mapping[str, Any]) -> Rule:
    from tallygram.langid.names import labels_covered

    model, among, passes = _label_model(given.get("identifier")), given.get("languages"), None
    possible = {*(model.label_names if among is None else model.candidates(among)), UNDETERMINED}
    if "language" in given:
        kept = resolve(_names(given["language"]), [*model.label_names, UNDETERMINED], labels_covered)
        if not kept & possible:
            raise OptionError(f"That would keep nothing, as it is not among {spell('languages')}; add it there.")
        passes = pl.col("language").is_in(kept)
    return Rule("language", partial(_answers, "language", model, among, given.get("min_confidence", 0)), passes)


def _label_rule(given: Mapping[str, Any]) -> Rule:
    model = _label_model(given["classifier"])
    tests = [
        pl.col("label").is_in(resolve(_names(given[name]), [*model.label_names, UNDETERMINED])).fill_null(False) == kept
        for name, kept in (("label", True), ("drop_label", False))
        if name in given
    ]
    measure = partial(_answers, "label", model, None, given.get("label_confidence", 0))
    return Rule("label", measure, pl.all_horizontal(tests) if tests else None)


def _names(given: Any) -> Iterable[Any]:
    return given if isinstance(given, Iterable) else [given]


def _answers(name: str, model: LabelModel, among: Any, least: float, documents: Documents) -> pl.DataFrame:
    answer = pl.when(pl.col("confidence") < least).then(pl.lit(UNDETERMINED)).otherwise("language")
    return model.detect_batch(documents, among).select(
        answer.alias(name), pl.col("confidence").alias(f"{name}_confidence")
    )
