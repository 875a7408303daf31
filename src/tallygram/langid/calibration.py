"""The settings that turn an identifier's scores into answers and confidences."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from tallygram.labelling.model import NO_LABEL
from tallygram.langid.scoring.decision import EXCLUDED, DecisionSettings
from tallygram.langid.scoring.lexicon_pass import WORD_CLASSES
from tallygram.langid.scoring.spans import SWITCHES
from tallygram.langid.tables import UNIT, padded

_LIMIT = 500.0
_REJECTION_THRESHOLDS = (1.0, 7.0)
"""The log odds of an unknown language that make the answer ``und``: with open candidates, and with named ones."""
_UNSPLIT_SWITCHES = (16 * UNIT, 16 * UNIT)
_IMPLIED_PRIOR = -8.0
_CATCH_ALL = "la"
"""The built-in model, the only one with priors, learned Latin partly from web pages full of other European words."""
_USUAL_REJECTION = (1.0, 0.0)


@dataclass(frozen=True)
class Calibration:
    """All in nats. The defaults suit any labels: no prior, no early exit, and no rejection."""

    temperature: Sequence[float] = (1.0, 0.5)
    """Scores are divided by ``a + b * sqrt(words)`` before they become probabilities."""
    priors: Mapping[str, float] = field(default_factory=dict)
    """Each label's log prior, used when every label is a candidate."""
    allowances: Mapping[str, float] = field(default_factory=dict)
    """A bias that a label always gets, to make up for having little training text."""
    discounts: Mapping[str, float] = field(default_factory=dict)
    """Taken off a label's score once it has lost, so that a rare language lowers its relative's confidence little."""
    rejection: Sequence[float] = (-50.0, 0.0, 0.0, 0.0)
    """Logistic weights for "no language we know": intercept, regret, words rescored, excess (see `decision.py`)."""
    class_weights: Sequence[float] = (0.0,) * WORD_CLASSES
    """More of those weights, one for each class of word (unlisted, repeated, ...)."""
    label_rejection: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """For texts that a label wins: a slope and an offset on the weighted features, the excess aside."""
    early_exit: Sequence[float] = (_LIMIT, 0.0, _LIMIT)
    """The lexicon pass settles a window if one label leads by ``a + b * words`` and has gained ``c * words``."""
    splits: bool = False
    """Whether a text with several spans gets its largest label. That suits languages, but not authors or topics."""
    other_letters: Sequence[int] | None = None
    """The first and last code point that the labels use among the scripts that have no number of their own."""

    def __post_init__(self) -> None:
        groups = [self.temperature, self.rejection, self.class_weights, self.early_exit, *self.label_rejection.values()]
        numbers = chain(*groups, self.priors.values(), self.allowances.values(), self.discounts.values())
        sizes = [2, 4, WORD_CLASSES, 3] + [2] * len(self.label_rejection)
        if list(map(len, groups)) != sizes or not all(abs(number) <= _LIMIT for number in numbers):
            raise ValueError("a calibration has the wrong numbers")
        if self.temperature[0] < 0.01 or self.temperature[1] < 0:
            raise ValueError("a temperature must be positive")
        if min(self.discounts.values(), default=0) < 0:
            raise ValueError("a discount must be positive")
        if self.other_letters is not None and list(map(type, self.other_letters)) != [int, int]:
            raise ValueError("a range of letters has two ends")

    def settings(
        self, labels: Sequence[str], candidates: Collection[str] | None, implied: Collection[str]
    ) -> DecisionSettings:
        """What the kernels need to choose among ``candidates``, or among all labels.

        Whoever names candidates expects each of them, so they have no priors. The exception is a label that is only
        ``implied`` by another, as ``sr-Latn`` is by ``sr``, which starts behind.
        """
        biases = np.full(padded(len(labels)), EXCLUDED, np.int16)
        priors = self.priors if candidates is None else dict.fromkeys(implied, _IMPLIED_PRIOR)
        for lane, label in enumerate(labels):
            if candidates is None or label in candidates:
                biases[lane] = round(UNIT * (priors.get(label, 0) + self.allowances.get(label, 0)))
        rival_biases = biases.copy()
        if candidates is None:
            rival_biases[: len(labels)] -= np.array([UNIT * self.discounts.get(label, 0) for label in labels], np.int16)
        own = (self.label_rejection.get(label, _USUAL_REJECTION) for label in labels)
        class_weights = np.array([*self.class_weights, *chain(*own)], np.float64)
        numbers = [tuple(map(float, group)) for group in (self.temperature, self.rejection, self.early_exit)]
        switches = SWITCHES if self.splits else _UNSPLIT_SWITCHES
        catch_all = labels.index(_CATCH_ALL) if _CATCH_ALL in self.priors and _CATCH_ALL in labels else NO_LABEL
        rejection_threshold = _REJECTION_THRESHOLDS[candidates is not None]
        return DecisionSettings._make(
            [biases, rival_biases, class_weights, *numbers, switches, rejection_threshold, catch_all]
        )
