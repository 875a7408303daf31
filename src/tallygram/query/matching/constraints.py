"""The part of a query after ``::``: conditions on labelled tokens and on metadata.

The matcher finds the starts at which the pattern fits. A constraint such as ``a.lemma = b.lemma`` also depends on
which tokens took the labels, so from those starts the automaton is run again, forwards and breadth first, in NumPy.
Each way of assigning the labels so far is a *reading*: a row with the start's number and each label's entry.
"""

import numpy as np

from tallygram.core.arrays import Array, Ints
from tallygram.core.errors import LimitError
from tallygram.core.running.threads import slices, thread_map
from tallygram.query.conditions import UNBOUND, Judge
from tallygram.query.forms.text_forms import Searched
from tallygram.query.matching.automaton import Automaton
from tallygram.query.matching.matcher import shortest_matches
from tallygram.query.patterns import ALWAYS, DOCUMENT, FIRST, LAST, labels_in
from tallygram.reading.tagged.layers import distinct_rows

STARTS_AT_ONCE = 1 << 14
MOST_READINGS = 1 << 22
MOST_WORK = 1 << 28
"""How many times a reading may advance by one token, for each `STARTS_AT_ONCE` starts."""
_WORK_OF_A_CALL = 1000


def constrained_matches(text: Searched, automaton: Automaton, judge: Judge) -> tuple[Array, Array]:
    """From each start, the shortest match that meets the constraint, unless it lies inside an earlier one."""
    constraint, documents = automaton.query.constraint, text.stream.documents
    labels = sorted(labels_in(constraint))
    firsts, sizes = shortest_matches(text, automaton, judge, nested=bool(labels))
    if constraint == ALWAYS:
        return firsts, sizes
    starts = firsts.astype(np.int64)
    rows = np.searchsorted(documents, starts, "right") - 1
    # Even without a match, a misspelt layer or field is refused.
    judge.matches(constraint, dict.fromkeys(labels, rows[:0]), rows[:0])
    if not labels:
        kept = judge.matches(constraint, {}, rows)
        return starts[kept], sizes[kept]
    found = thread_map(
        lambda part: _ends(text, automaton, judge, labels, starts[part], rows[part]),
        slices(len(starts), STARTS_AT_ONCE),
    )
    ends = np.concatenate([starts[:0], *found])
    kept = ends > np.append(0, np.maximum.accumulate(ends))[:-1]
    return starts[kept], (ends - starts)[kept]


def _ends(text: Searched, automaton: Automaton, judge: Judge, labels: list[str], starts: Ints, rows: Ints) -> Ints:
    """Where the shortest match from each start ends, or 0 if there is none. All advance one token at a time."""
    ids, breaks, documents = text.stream.ids, text.stream.breaks, text.stream.documents
    ends = np.zeros(len(starts), np.int64)
    targets: list[list[tuple[int, int]]] = [[] for _ in automaton.slots]
    for (source, target), allowed in automaton.steps.items():
        targets[source].append((target, allowed))

    def break_at(numbers: Ints, offset: int) -> Array:
        at, own = starts[numbers] + offset, rows[numbers]
        return np.where(at == documents[own + (offset > 0)], DOCUMENT, breaks.take(at, mode="clip").astype(np.int64))

    fresh = np.full((len(starts), 1 + len(labels)), UNBOUND)
    fresh[:, 0] = np.arange(len(starts))
    opening = break_at(fresh[:, 0], 0)
    waiting = {state: [fresh[allowed >> opening & 1 == 1]] for state, allowed in automaton.first.items()}
    offset = work = 0
    while waiting:
        taking, waiting, total = waiting, {}, 0
        for state, parts in taking.items():
            slot, readings = automaton.slots[state], np.concatenate(parts)
            entries = ids[starts[readings[:, 0]] + offset]
            fits = judge.entries(slot.condition)[entries] & (ends[readings[:, 0]] == 0)
            readings, entries = readings[fits], entries[fits]
            for column, label in enumerate(labels, 1):
                if label in slot.labels or label == LAST or (label == FIRST and not offset):
                    readings[:, column] = entries
            if len(parts) > 1 and len(readings):
                readings = np.column_stack(distinct_rows(list(readings.T.astype(np.uint32)))[0]).view(np.int32)
                readings = readings.astype(np.int64)
            after = break_at(readings[:, 0], offset + 1)
            if state in automaton.last:
                whole = readings[automaton.last[state] >> after & 1 == 1]
                labelled: dict[str | None, Ints] = dict(zip(labels, whole.T[1:], strict=True))
                met = whole[judge.matches(automaton.query.constraint, labelled, rows[whole[:, 0]]), 0]
                ends[met] = starts[met] + offset + 1
            for target, allowed in targets[state]:
                if len(going := readings[allowed >> after & 1 == 1]):
                    waiting.setdefault(target, []).append(going)
                    total += len(going)
            work += _WORK_OF_A_CALL + len(fits)
            if total > MOST_READINGS or work > MOST_WORK:
                raise LimitError("The labels can fall in too many ways; narrow their tokens, or use {0,20} for a gap.")
        offset += 1
    return ends
