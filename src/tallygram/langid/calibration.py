"""The settings that turn an identifier's scores into answers and confidences."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from tallygram.langid.scoring.decision import EXCLUDED, Rules
from tallygram.langid.tables import UNIT, padded

_LIMIT = 500.0
_MOST_STRANGENESS = (1.0, 7.0)
"""The log odds of an unknown language that make the answer ``und``: with open candidates, and with named ones."""
NO_SHORTCUT = (_LIMIT, 0.0, _LIMIT)
NEVER_STRANGE = (-50.0, 0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Calibration:
    """All in nats. The defaults suit any labels: no prior, no shortcut, and no text is too strange for them."""

    temperature: Sequence[float] = (1.0, 0.5)
    """Scores are divided by ``a + b * sqrt(words)`` before they become probabilities."""
    priors: Mapping[str, float] = field(default_factory=dict)
    """What a label starts with when every label is a candidate."""
    allowances: Mapping[str, float] = field(default_factory=dict)
    """What a label always starts with, to make up for having little training text."""
    strangeness: Sequence[float] = NEVER_STRANGE
    """The log odds of an unknown language: a constant, and weights for shortfall, unlisted words and short ones."""
    label_strangeness: Mapping[str, float] = field(default_factory=dict)
    shortcut: Sequence[float] = NO_SHORTCUT
    """A glance settles a window if one label leads by ``a + b * words`` and has gained ``c * words``."""

    def __post_init__(self) -> None:
        numbers = [*self.temperature, *self.strangeness, *self.shortcut]
        numbers += [*self.priors.values(), *self.allowances.values(), *self.label_strangeness.values()]
        sizes = len(self.temperature), len(self.strangeness), len(self.shortcut)
        if sizes != (2, 4, 3) or not all(abs(number) <= _LIMIT for number in numbers):
            raise ValueError("a calibration has the wrong numbers")
        if self.temperature[0] < 0.01 or self.temperature[1] < 0:
            raise ValueError("a temperature must be positive")

    def rules(self, labels: Sequence[str], candidates: Collection[str] | None) -> Rules:
        """Whoever names candidates expects each of them, and hardly anything else, so they have no priors."""
        biases = np.full(padded(len(labels)), EXCLUDED, np.int16)
        priors = self.priors if candidates is None else {}
        for lane, label in enumerate(labels):
            if candidates is None or label in candidates:
                biases[lane] = round(UNIT * (priors.get(label, 0) + self.allowances.get(label, 0)))
        strangeness = np.zeros(len(biases))
        strangeness[: len(labels)] = [self.label_strangeness.get(label, 0) for label in labels]
        numbers = [tuple(map(float, group)) for group in (self.temperature, self.strangeness, self.shortcut)]
        return Rules._make([biases, strangeness, *numbers, _MOST_STRANGENESS[candidates is not None]])
