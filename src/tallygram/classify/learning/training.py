"""From labelled documents to a fitted classifier, by the method that was named or that does best."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tallygram.classify.fitted import Fitted, Patterns
from tallygram.classify.label_counts import LabelCounts
from tallygram.classify.learning.bayes import naive_bayes
from tallygram.classify.learning.designs import Design, linear_design, no_ngrams, style_designs
from tallygram.classify.learning.folds import text_hashes, text_ranks
from tallygram.classify.learning.selection import LEAST_HELD_OUT, best_of, held_out_folds
from tallygram.core.arrays import Ints
from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.threads import thread_map
from tallygram.labelling.examples import Examples
from tallygram.sources.opening import as_tokens
from tallygram.tokens.tokens import Tokens

MOST_LABELS = 4096
_MOST_LONE_LABELS = 20
_ABOVE_CHANCE = 1.1
STYLE_LEAST_BYTES = 300
"""In a text of about fifty words, most common words do not occur at all."""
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
        examples, orders, tokens = self.examples, [1] if self.orders is None else self.orders, self._tokens({})
        ngrams = LabelCounts.of(tokens, orders, examples.names, examples.places, self.min_count)
        if orders and not len(ngrams.ngrams):
            raise no_ngrams(self.min_count)
        by_label = np.zeros((len(examples.names), len(self.patterns.names)), np.int64)
        np.add.at(by_label, examples.places, self._pattern_counts)
        sizes = np.bincount(examples.places)
        return naive_bayes(ngrams, orders, tokens.settings, self.patterns, by_label.T, sizes, smoothing)

    def validated(self, method: str) -> Fitted:
        """The linear method, the style method, or for ``auto`` the better."""
        if (labels := len(self.examples.names)) > MOST_LABELS:
            raise LimitError(f"There are {labels:,} labels, and a model holds {MOST_LABELS:,}; check {spell('label')}.")
        # The solver visits documents by number, and the model must not depend on the order that they came in.
        hashes = text_hashes(self.examples)
        order = np.lexsort((self.examples.places, hashes))
        self.examples = self.examples.take(order)
        label_of = self.examples.places
        folds = held_out_folds(text_ranks(hashes[order], label_of), label_of)
        methods = [method]
        if method == "auto":
            are_long = np.median(self.examples.documents.texts.sizes) >= STYLE_LEAST_BYTES
            methods = ["linear", "style"] if folds and are_long else ["linear"]
        designs = [design for some in thread_map(self._designs, methods) for design in some]
        fitted = best_of(designs, self.patterns, label_of, folds)
        if labels == len(label_of) > _MOST_LONE_LABELS:
            notice(f"Each document has a label of its own, so nothing can be checked; is {spell('label')} right?")
        else:
            notice(_account(fitted, int((np.bincount(label_of) > 1).sum()), was_named=method != "auto"))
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


def _account(fitted: Fitted, labels: int, *, was_named: bool) -> str:
    if not fitted.trials:
        return (
            f"There are too few examples to cross-validate, so the {fitted.method} model is unchecked and its "
            f"confidence uncalibrated; give {LEAST_HELD_OUT} or more, with at least two different texts for each label."
        )
    best, *others = fitted.trials
    opening = f"The {best.method} method has" if was_named else f"Chose the {best.method} method, with"
    beaten = "".join(f" ({other.method}: {other.balanced_accuracy:.1%})" for other in others)
    figure = f"a balanced accuracy of {best.balanced_accuracy:.1%}{beaten}"
    is_guessing = best.balanced_accuracy < _ABOVE_CHANCE / labels
    warning = f" Chance gives {1 / labels:.1%}, so it has learned next to nothing." * is_guessing
    return f"{opening} {figure} on {best.documents:,} held-out documents.{warning}"
