"""Compiling a pattern to a nondeterministic automaton, by Glushkov's construction.

Each *slot* (one token of the pattern) is a state, and there are no empty transitions. For each subpattern we work out
the states that may come first and last, and whether it may be empty. Putting two in sequence adds a transition,
or *step*, from each last state of the one to each first state of the other. Counted repeats are written out in full.

Anchors such as ``<s>`` match no token. They narrow the set of *breaks* (space, gap, sentence end, ...) that a step
may cross, which is a bit mask; 0 allows none.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from tallygram.core.errors import LimitError, OptionError
from tallygram.query import patterns as p

MOST_STEPS = 5000


class _Piece(NamedTuple):
    """A compiled subpattern: its first states with the breaks allowed before them, and its last with those after."""

    first: dict[int, int]
    last: dict[int, int]
    empty: int
    """The breaks at which it matches no token at all."""


_NOTHING = _Piece({}, {}, p.ANYWHERE)


class Required(NamedTuple):
    """Every match has a token that meets ``condition``, with from ``least`` to ``most`` tokens after it."""

    condition: p.Condition
    least: float
    most: float


@dataclass(eq=False)
class Automaton:
    query: p.Query
    slots: list[p.Slot] = field(default_factory=list)
    steps: dict[tuple[int, int], int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._work = 0.0
        self._sources: dict[int, set[int]] = {}
        self._crossable = p.IN_SENTENCE if self.query.within_sentence else p.IN_DOCUMENT
        self.first, self.last, _ = self._piece(self.query.pattern)
        if not self.slots:
            raise OptionError('The query asks for no token; add one, as in <s> [] or "word".')
        self.shortest, self.longest = self._fewest_tokens(), _lengths(self.query.pattern)[1]
        if p.labels_in(self.query.constraint) and self.longest == inf and not self.query.within_sentence:
            raise LimitError("A query that compares labels needs a bound; add within s, or use {0,20} for * and +.")

    @property
    def is_chain(self) -> bool:
        """Whether it is just one slot after another."""
        last = len(self.slots) - 1
        ends_anywhere = self.first == {0: p.ANYWHERE} and self.last == {last: p.ANYWHERE}
        return ends_anywhere and self.steps.keys() == {(state, state + 1) for state in range(last)}

    def endings(self, depth: int) -> list[Required]:
        """The conditions that the last ``depth`` tokens of every match meet, from the last token backwards."""
        found, states = [], set(self.last)
        for distance in range(min(self.shortest, depth)):
            conditions = tuple(dict.fromkeys(self.slots[state].condition for state in sorted(states)))
            found.append(Required(conditions[0] if len(conditions) == 1 else p.AnyOf(conditions), distance, distance))
            states = self._before(states)
        return found

    def required(self) -> list[Required]:
        return _required(self.query.pattern)

    def _before(self, states: set[int]) -> set[int]:
        return {source for state in states for source in self._sources.get(state, ())}

    def _fewest_tokens(self) -> int:
        """Counted along the steps, since a pattern may be optional as a whole, but no match is empty."""
        seen, states, count = set[int](), set(self.last), 1
        while states and states.isdisjoint(self.first):
            seen |= states
            states, count = self._before(states) - seen, count + 1
        return count

    def _piece(self, pattern: p.Pattern) -> _Piece:
        self._spend(0.2)
        if isinstance(pattern, p.Slot):
            self.slots.append(pattern)
            own = {len(self.slots) - 1: p.ANYWHERE}
            return _Piece(own, own, 0)
        if isinstance(pattern, p.Boundary):
            return _Piece({}, {}, pattern.breaks)
        if isinstance(pattern, p.Repeat):
            return self._repeated(pattern)
        if isinstance(pattern, p.InSentence):
            outside, self._crossable = self._crossable, p.IN_SENTENCE
            inner = self._piece(pattern.part)
            self._crossable = outside
            return inner._replace(empty=0)
        whole = _NOTHING if isinstance(pattern, p.Series) else _Piece({}, {}, 0)
        for part in map(self._piece, pattern.parts):
            if isinstance(pattern, p.Series):
                whole = self._then(whole, part)
            else:
                whole = _Piece(whole.first | part.first, whole.last | part.last, whole.empty | part.empty)
        return whole

    def _repeated(self, repeat: p.Repeat) -> _Piece:
        whole = _NOTHING
        if repeat.most is None:
            whole = self._piece(repeat.part)
            self._link(whole, whole)
            whole = whole if repeat.least else whole._replace(empty=p.ANYWHERE)
        # Nested as (x (x x?)?)?, the optional copies need only one step each.
        for _ in range((repeat.most or repeat.least) - repeat.least):
            whole = self._then(self._piece(repeat.part), whole)._replace(empty=p.ANYWHERE)
        needed = _NOTHING
        for _ in range(repeat.least - (repeat.most is None)):
            needed = self._then(needed, self._piece(repeat.part))
        return self._then(needed, whole)

    def _then(self, one: _Piece, other: _Piece) -> _Piece:
        self._link(one, other)
        first = {state: kept for state, breaks in other.first.items() if (kept := breaks & one.empty)}
        last = {state: kept for state, breaks in one.last.items() if (kept := breaks & other.empty)}
        return _Piece(one.first | first, other.last | last, one.empty & other.empty)

    def _link(self, one: _Piece, other: _Piece) -> None:
        self._spend(len(one.last) * len(other.first))
        for source, after in one.last.items():
            for target, before in other.first.items():
                if breaks := after & before & self._crossable & self.slots[target].joins:
                    self.steps[source, target] = self.steps.get((source, target), 0) | breaks
                    self._sources.setdefault(target, set()).add(source)

    def _spend(self, steps: float) -> None:
        self._work += steps
        if self._work > MOST_STEPS:
            raise LimitError(
                f"Written out, the query has over {MOST_STEPS:,} steps; use fewer repeats, or * for a long one."
            )


def _lengths(pattern: p.Pattern) -> tuple[float, float]:
    """The fewest and the most tokens that it can match."""
    if isinstance(pattern, p.Slot | p.Boundary):
        return (1, 1) if isinstance(pattern, p.Slot) else (0, 0)
    if isinstance(pattern, p.InSentence):
        return _lengths(pattern.part)
    if isinstance(pattern, p.Repeat):
        least, most = _lengths(pattern.part)
        times = inf if pattern.most is None else pattern.most
        return least * pattern.least, most * times if most and times else 0
    lows, highs = zip(*map(_lengths, pattern.parts), strict=True) if pattern.parts else ((0,), (0,))
    return (sum(lows), sum(highs)) if isinstance(pattern, p.Series) else (min(lows), max(highs))


def _required(pattern: p.Pattern) -> list[Required]:
    if isinstance(pattern, p.Slot):
        return [Required(pattern.condition, 0, 0)]
    if isinstance(pattern, p.InSentence) or (isinstance(pattern, p.Repeat) and pattern.least):
        return _required(pattern.part)
    found, least, most = [], 0.0, 0.0
    for part in reversed(pattern.parts if isinstance(pattern, p.Series) else ()):
        found += [Required(own.condition, own.least + least, own.most + most) for own in _required(part)]
        low, high = _lengths(part)
        least, most = least + low, most + high
    return found
