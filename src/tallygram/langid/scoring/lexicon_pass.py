"""The fast first pass over a window of words: scores from the lexicon alone, without the letter models.

The lexicon is a hash table (see `tables.py`). A word that is common in many labels has a *row* with every label's
gain. Any other has a few *entries*, each a label and the word's cost there, which is minus its log probability.
`look_up` and `add_rows` add up the gains. `inspect` then compares each word with the leading label, to find runs in
another language and to give the word its class, which is a feature for rejecting unknown languages.
"""

import math
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ids, Ints
from tallygram.core.compiling.kernels import choose, count_ones, inline, prefetch
from tallygram.langid.letters import LAST_ALPHABET, LATIN
from tallygram.langid.scoring.word_scores import label_and_cost, row_start
from tallygram.langid.scoring.words import LONGEST_WORD, Words
from tallygram.langid.tables import (
    CAP,
    COST_BITS,
    FIRST,
    IS_ROW,
    LABELS,
    PAYLOAD_BITS,
    UNIT,
    WORD_ROWS,
    Tables,
    first_marked,
    locate,
    width_of,
)
from tallygram.langid.vector_operations import LANES, add, copy_marked, load, marked, signed, store, unsigned

_FLOOR = 21 * UNIT
"""The cost of a word in a label that does not list it."""
_NO_COST = 255
_SLACK = 3 * UNIT // 2
"""How far a label may trail the best one, word after word, in text of its own."""
_AT_EDGE = 8 * UNIT
"""A run at the start or end of a text needs one change of language, not two, and so counts this much more."""

# A word's status with the leading label. It has a row (5 bands of the label's gain), or an entry for that label
# (5 bands of cost), or entries only for others (common or rare there), or is unlisted, or is in a script with at most
# one label, or is the third or later of a repeat, as in the "(cid:71)(cid:72)(cid:73)" of a PDF with a broken font.
_IN_ROW, _OWN, _OTHERS, _UNLISTED, _ONE_LABEL, _REPEATED = 0, 5, 10, 12, 13, 14
_LENGTH_LIMITS = (1, 2, 4, 6, 9)
_CLASSES_SHAPE = (_REPEATED + 1, 2, len(_LENGTH_LIMITS) + 1)
"""A word's class is its status, whether its script writes vowels as letters, and how many limits its length passes."""
PLAIN = math.prod(_CLASSES_SHAPE)
"""The one further class: any word of a window that is too plainly in one language to need inspecting."""
WORD_CLASSES = PLAIN + 1
_FORMS = _CLASSES_SHAPE[1] * _CLASSES_SHAPE[2]
_LENGTH_CLASSES = np.searchsorted(_LENGTH_LIMITS, np.arange(LONGEST_WORD + 1)).astype(np.uint8)
_STATUSES = np.concatenate(
    [
        _OWN + np.searchsorted(UNIT * np.array([8, 10, 12, 14]), np.arange(256), "right"),
        _OTHERS + np.searchsorted([12 * UNIT, _NO_COST - 1], np.arange(256)),
    ]
).astype(np.uint8)
"""The status for each cost in the leading label; then, from 256 on, for each least cost in the other labels."""
_LABEL_BITS = PAYLOAD_BITS - COST_BITS


@inline
def _gain(cost: int) -> int:
    return min(max(_FLOOR - cost, 0), CAP)


class Lookups(NamedTuple):
    """Room for what `look_up` finds in a window. Its words are numbered from 0, and are fewer than 256."""

    entries: Ids
    in_rows: Ints
    """For each word with a row: the row's start, the word's number and its script, the last two in a byte each."""
    others: Ints
    """For each other word: its bucket's number, its fingerprint in two bytes, its least cost and its number."""
    statuses: Bytes
    behind: Ints
    """For each word, how far the leading label's gain is below the best label's."""


@inline
def look_up(
    tables: Tables, words: Words, first: int, stop: int, scores: Array, lookups: Lookups
) -> tuple[int, int, int]:
    # Adds the entries of the window's words to `scores`, and queues their rows. Telling the two apart takes no
    # branch, since no processor could predict it. Returns the number of rows, that of words in no label's script, and
    # the score of a label that would be the best for every word.
    entries = rows = foreign = upper_bound = 0
    for word in range(stop - first):
        script = words.scripts[unsigned(first + word)]
        labels = tables.scripts[script, LABELS]
        if labels <= 1:
            foreign, upper_bound = foreign + 1 - labels, upper_bound + CAP
            scores[tables.scripts[script, FIRST]] += CAP * labels
            lookups.others[unsigned(word - rows)] = word
            continue
        bucket, mark = locate(tables.words, words.hashes[unsigned(first + word)])
        found = marked(tables.words, bucket, mark, PAYLOAD_BITS)
        entry = first_marked(tables.words, bucket, found)
        is_row = signed(found != 0) & signed(entry & IS_ROW != 0)
        copy_marked(tables.words, bucket, found, lookups.entries, entries)
        entries += count_ones(found) & is_row - 1
        number = entry & IS_ROW - 1 & -is_row
        row = row_start(tables, tables.scripts[script, WORD_ROWS], number, width_of(tables, script))
        prefetch(tables.rows, row)
        prefetch(tables.rows, row + labels - 1)
        least = choose(found != 0, label_and_cost(entry)[1], _NO_COST)
        lookups.others[unsigned(word - rows)] = bucket << 28 | mark << 16 | least << 8 | word
        lookups.in_rows[unsigned(rows)] = row << 16 | word << 8 | script
        rows, upper_bound = rows + is_row, upper_bound + max(_gain(least), CAP & -is_row)
    for index in range(entries):
        label, cost = label_and_cost(lookups.entries[index])
        scores[unsigned(label)] += _gain(cost)
    return rows, foreign, upper_bound


@inline
def add_rows(tables: Tables, in_rows: Ints, rows: int, scores: Array) -> None:
    # Rows of one script are summed in a register.
    first = 0
    while first < rows:
        script, stop = in_rows[first] & 255, first + 1
        while stop < rows and in_rows[unsigned(stop)] & 255 == script:
            stop += 1
        label = tables.scripts[script, FIRST]
        for lane in range(0, width_of(tables, script), LANES):
            total = load(scores, label + lane)
            for index in range(first, stop):
                total = add(total, load(tables.rows, (in_rows[unsigned(index)] >> 16) + lane))
            store(scores, label + lane, total)
        first = stop


@inline
def inspect(tables: Tables, words: Words, first: int, stop: int, rows: int, label: int, lookups: Lookups) -> int:
    # Writes each word's status with `label`. Returns the most that it trails by over any run of words: a
    # maximum subarray sum, by Kadane's algorithm.
    for index in range(rows):
        queued = lookups.in_rows[index]
        word, script = unsigned(queued >> 8 & 255), unsigned(queued & 255)
        lane, gain = unsigned(label - tables.scripts[script, FIRST]), 0
        if lane < unsigned(tables.scripts[script, LABELS]):
            gain = min(signed(tables.rows[unsigned(queued >> 16) + lane]), CAP)
        lookups.statuses[word], lookups.behind[word] = _IN_ROW + (gain >> 4), CAP - gain
    for index in range(stop - first - rows):
        queued = lookups.others[index]
        word, bucket, least = unsigned(queued & 255), queued >> 32 << 4, queued >> 8 & 255
        script = words.scripts[unsigned(first) + word]
        labels, status, behind = tables.scripts[script, LABELS], _ONE_LABEL, 0
        if labels > 1:
            own = marked(tables.words, bucket, (queued >> 16 & 0xFFFF) << _LABEL_BITS | label, COST_BITS)
            cost = label_and_cost(first_marked(tables.words, bucket, own))[1]
            status = signed(_STATUSES[unsigned(choose(own != 0, cost, 256 + least))])
            behind = choose(own != 0, min(cost - least, CAP), max(_gain(least), _SLACK))
        is_own_script = unsigned(label - tables.scripts[script, FIRST]) < unsigned(labels)
        lookups.statuses[word], lookups.behind[word] = status, behind if is_own_script else CAP
    run, worst, last, earlier = _AT_EDGE, 0, unsigned(0), unsigned(0)
    for word in range(stop - first):
        key = words.hashes[unsigned(first + word)]
        if (key ^ last) | (key ^ earlier) == 0:
            lookups.statuses[word] = _REPEATED
        last, earlier = key, last
        run = max(run + lookups.behind[word] - _SLACK, 0)
        worst = max(worst, run)
    return max(worst, run + _AT_EDGE)


@inline
def is_alphabet(script: int) -> bool:
    return unsigned(script - LATIN) <= unsigned(LAST_ALPHABET - LATIN)


@inline
def class_of(words: Words, first: int, word: int, lookups: Lookups) -> int:
    length = words.bounds[unsigned(first + word + 1)] - words.bounds[unsigned(first + word)]
    form = is_alphabet(words.scripts[unsigned(first + word)]) * _CLASSES_SHAPE[2] + _LENGTH_CLASSES[unsigned(length)]
    return unsigned(lookups.statuses[word] * _FORMS + form)
