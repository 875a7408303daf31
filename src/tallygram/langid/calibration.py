"""The settings that turn an identifier's scores into answers and confidences."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from tallygram.labelling.model import NO_LABEL
from tallygram.langid.scoring.decision import EXCLUDED, Rules
from tallygram.langid.scoring.glance import WORD_KINDS
from tallygram.langid.scoring.spans import SWITCHES
from tallygram.langid.tables import UNIT, padded

_LIMIT = 500.0
_MOST_STRANGENESS = (1.0, 7.0)
"""The log odds of an unknown language that make the answer ``und``: with open candidates, and with named ones."""
_UNSPLIT_SWITCHES = (16 * UNIT, 16 * UNIT)
_IMPLIED_PRIOR = -8.0
_CATCH_ALL = "la"
"""The built-in model, the only one with priors, learned Latin partly from web pages full of other European words."""
_USUAL_STRANGENESS = (1.0, 0.0)


@dataclass(frozen=True)
class Calibration:
    """All in nats. The defaults suit any labels: no prior, no shortcut, and no text is too strange for them."""

    temperature: Sequence[float] = (1.0, 0.5)
    """Scores are divided by ``a + b * sqrt(words)`` before they become probabilities."""
    priors: Mapping[str, float] = field(default_factory=dict)
    """What a label starts with when every label is a candidate."""
    allowances: Mapping[str, float] = field(default_factory=dict)
    """What a label always starts with, to make up for having little training text."""
    discounts: Mapping[str, float] = field(default_factory=dict)
    """How much further behind a label is taken to be once it has lost, so that a rare one casts little doubt."""
    strangeness: Sequence[float] = (-50.0, 0.0, 0.0, 0.0)
    """The log odds of an unknown language: a constant, and weights for shortfall, words weighed in full and misfit."""
    oddities: Sequence[float] = (0.0,) * WORD_KINDS
    """Its weight for each kind of word."""
    label_strangeness: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """A label's own factor on the mean of those weights, misfit aside, and what it adds to that."""
    shortcut: Sequence[float] = (_LIMIT, 0.0, _LIMIT)
    """A glance settles a window if one label leads by ``a + b * words`` and has gained ``c * words``."""
    splits: bool = False
    """Whether a text with several spans gets its largest label. That suits languages, but not authors or topics."""
    other_letters: Sequence[int] | None = None
    """The first and last code point that the labels use among the scripts that have no number of their own."""

    def __post_init__(self) -> None:
        groups = [self.temperature, self.strangeness, self.oddities, self.shortcut, *self.label_strangeness.values()]
        numbers = chain(*groups, self.priors.values(), self.allowances.values(), self.discounts.values())
        sizes = [2, 4, WORD_KINDS, 3] + [2] * len(self.label_strangeness)
        if list(map(len, groups)) != sizes or not all(abs(number) <= _LIMIT for number in numbers):
            raise ValueError("a calibration has the wrong numbers")
        if self.temperature[0] < 0.01 or self.temperature[1] < 0:
            raise ValueError("a temperature must be positive")
        if min(self.discounts.values(), default=0) < 0:
            raise ValueError("a discount must be positive")
        if self.other_letters is not None and list(map(type, self.other_letters)) != [int, int]:
            raise ValueError("a range of letters has two ends")

    def rules(self, labels: Sequence[str], candidates: Collection[str] | None, implied: Collection[str]) -> Rules:
        """Whoever names candidates expects each of them, and hardly anything else, so they have no priors.

        Only those start behind that are ``implied`` by another, as ``sr-Latn`` is by ``sr``.
        """
        biases = np.full(padded(len(labels)), EXCLUDED, np.int16)
        priors = self.priors if candidates is None else dict.fromkeys(implied, _IMPLIED_PRIOR)
        for lane, label in enumerate(labels):
            if candidates is None or label in candidates:
                biases[lane] = round(UNIT * (priors.get(label, 0) + self.allowances.get(label, 0)))
        rival_biases = biases.copy()
        if candidates is None:
            rival_biases[: len(labels)] -= np.array([UNIT * self.discounts.get(label, 0) for label in labels], np.int16)
        own = (self.label_strangeness.get(label, _USUAL_STRANGENESS) for label in labels)
        oddities = np.array([*self.oddities, *chain(*own)], np.float64)
        numbers = [tuple(map(float, group)) for group in (self.temperature, self.strangeness, self.shortcut)]
        switches = SWITCHES if self.splits else _UNSPLIT_SWITCHES
        catch_all = labels.index(_CATCH_ALL) if _CATCH_ALL in self.priors and _CATCH_ALL in labels else NO_LABEL
        most_strangeness = _MOST_STRANGENESS[candidates is not None]
        return Rules._make([biases, rival_biases, oddities, *numbers, switches, most_strangeness, catch_all])
