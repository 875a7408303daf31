"""From labelled documents to a fitted classifier, by the method that was named or that does best."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from tallygram.classify.interval import accuracy_interval
from tallygram.classify.learning.designs import Design, linear_design, no_ngrams, style_designs
from tallygram.classify.learning.groups import Groups, groups_of, nested_fields
from tallygram.classify.learning.selection import LEAST_HELD_OUT, Graded, best_of, held_out_folds
from tallygram.classify.scoring.fitted import Fitted, Patterns
from tallygram.classify.scoring.label_counts import LabelCounts, sparse_by_label
from tallygram.classify.scoring.ngram_features import NgramFeatures
from tallygram.classify.scoring.probabilities import Scorer
from tallygram.core.arrays import Ints
from tallygram.core.errors import LimitError, OptionError
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.running.threads import thread_map
from tallygram.core.strings import Strings
from tallygram.labelling.examples import Examples
from tallygram.sources.opening import as_tokens
from tallygram.tokens.tokens import Tokens

MOST_LABELS = 4096
_MOST_LONE_LABELS = 20
STYLE_LEAST_BYTES = 300
"""The style method is not tried on shorter texts, in which most common words do not occur at all."""
_EXPRESSIVE = {"punctuation": True}
"""Marks and emoji say much about a short text."""


@dataclass(eq=False)
class Training:
    examples: Examples
    orders: list[int] | None
    """``None`` leaves them to the method."""
    patterns: Patterns
    min_count: int
    token_options: dict[str, Any]

    def bayes(self, smoothing: float) -> Fitted:
        """Multinomial naive Bayes, with ``smoothing`` added to every count."""
        if not 0 < smoothing < math.inf:
            raise OptionError(f"{spell('smoothing')} must be above 0, not {smoothing}.")
        examples, orders, tokens = self.examples, [1] if self.orders is None else self.orders, self._tokens({})
        ngrams = LabelCounts.of(tokens, orders, examples.names, examples.places, self.min_count)
        if orders and not len(ngrams.ngrams):
            raise no_ngrams(self.min_count)
        by_label = np.zeros((len(examples.names), len(self.patterns.names)), np.int64)
        np.add.at(by_label, examples.places, self._pattern_counts)
        counts, sizes = np.concatenate([by_label.T, ngrams.counts]), np.bincount(examples.places)
        weights = counts + smoothing
        weights /= weights.sum(axis=0)
        scorer = Scorer(np.log2(weights, out=weights), np.log2(sizes / sizes.sum()))
        settings, no_pieces = tokens.settings, Strings.from_texts([])
        features = NgramFeatures(orders, settings.separator, by_label.shape[1], ngrams.ngrams.strings, no_pieces)
        return Fitted("bayes", settings, features, self.patterns, sparse_by_label(counts), scorer, smoothing)

    def validated(self, method: str) -> Fitted:
        """The linear method, the style method, or for ``auto`` the better."""
        if (labels := len(self.examples.names)) > MOST_LABELS:
            raise LimitError(f"There are {labels:,} labels, and a model holds {MOST_LABELS:,}; check {spell('label')}.")
        # The solver visits documents by number, and the model must not depend on the order that they came in.
        self.examples = self.examples.take(np.lexsort((self.examples.places, self.examples.hashes)))
        label_of, groups = self.examples.places, groups_of(self.examples)
        folds = held_out_folds(groups, label_of)
        nested = [groups_of(self.examples.grouped_by(name)) for name in nested_fields(self.examples, groups)[:1]]
        stricter = held_out_folds(nested[0], label_of) if nested else []
        methods = [method]
        if method == "auto":
            are_long = np.median(self.examples.documents.texts.sizes) >= STYLE_LEAST_BYTES
            methods = ["linear", "style"] if folds and are_long else ["linear"]
        designs = chain.from_iterable(thread_map(self._designs, methods))
        fitted, checks = best_of(designs, self.patterns, label_of, folds, stricter)
        if labels == len(label_of) > _MOST_LONE_LABELS:
            notice(f"Each document has a label of its own, so nothing can be checked; is {spell('label')} right?")
        else:
            notice(_account(fitted, checks, groups, label_of, was_named=method != "auto"))
            if folds and stricter:
                notice(_stricter_account(checks[1], nested[0], label_of))
            groups.tell_of_parted_files()
        return fitted

    def _designs(self, method: str) -> list[Design]:
        given = self._pattern_counts, self.examples.places, self.min_count
        if method == "style":
            return style_designs(self._tokens({}), self.orders or [1], *given)
        tokens = self._tokens(_EXPRESSIVE)
        return [
            linear_design(tokens, self.orders or ([1, 2] if tokens.settings.unit == "word" else [1, 2, 3, 4]), *given)
        ]

    def _tokens(self, defaults: dict[str, Any]) -> Tokens:
        """``defaults`` give way to the options, and to any settings that the source brings along."""
        corpus = self.examples.corpus
        is_settled = corpus.token_settings or self.token_options.get("settings")
        return as_tokens(corpus, **({} if is_settled else defaults) | self.token_options)

    @cached_property
    def _pattern_counts(self) -> Ints:
        return np.concatenate(list(thread_map(self.patterns.count, self.examples.corpus.batches())))


def _account(fitted: Fitted, checks: list[Graded], groups: Groups, label_of: Ints, *, was_named: bool) -> str:
    if not fitted.trials:
        return (
            f"There are too few examples to cross-validate, so the {fitted.method} model is unchecked and its "
            f"confidence uncalibrated; give {LEAST_HELD_OUT} or more, with at least two different "
            f"{'texts' if groups.name is None else f'values of {groups.name}'} for each label."
        )
    best, *others = fitted.trials
    opening = f"The {best.method} method has" if was_named else f"Chose the {best.method} method, with"
    beaten = "".join(f" ({other.method}: {other.balanced_accuracy:.1%})" for other in others)
    whole = "" if groups.name is None else f", each {groups.name} held out whole"
    return (
        f"{opening} a balanced accuracy of {best.balanced_accuracy:.1%}{beaten} "
        f"on {best.documents:,} held-out documents{whole}. {_beside_chance(checks[0], groups, label_of)[1]}"
    )


def _stricter_account(graded: Graded, groups: Groups, label_of: Ints) -> str:
    accuracy, verdict = _beside_chance(graded, groups, label_of)
    return (
        f"With each {groups.name} held out whole it is {accuracy:.1%}. {verdict} "
        f"For a confidence that holds for a new {groups.name}, give {spell('group', groups.name)}."
    )


def _beside_chance(graded: Graded, groups: Groups, label_of: Ints) -> tuple[float, str]:
    """The balanced accuracy, and a sentence on what it shows."""
    truth = label_of[graded.rows]
    weights, chance = 1 / np.bincount(truth)[truth], 1 / len(np.unique(truth))
    low, high = accuracy_interval(graded.is_right, groups.keys[graded.rows], weights)
    doubt = ", so it may have learned nothing" * (low <= chance)
    verdict = f"The 95% interval is {low:.1%} to {high:.1%}, and chance gives {chance:.1%}{doubt}."
    return float(np.average(graded.is_right, weights=weights)), verdict
