"""A glance at some words: what the word table alone says of them, with nothing spelled out."""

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

# How a word stands with a label. From `_IN_ROW`, by the label's gain; from `_OWN`, by its cost there, commonest
# first; from `_OTHERS`, by whether it is common or rare in the labels that do list it. `_REPEATED` is the
# third or later in a row, as in the "(cid:71)(cid:72)(cid:73)" of a PDF whose font has no letters.
_IN_ROW, _OWN, _OTHERS, UNLISTED, _UNJUDGED, _REPEATED = 0, 5, 10, 12, 13, 14
LENGTH_LIMITS = (1, 2, 4, 6, 9)
KINDS_SHAPE = (_REPEATED + 1, 2, len(LENGTH_LIMITS) + 1)
"""A word's kind is its standing, whether its script writes vowels as letters, and how many limits its length passes."""
PLAIN = math.prod(KINDS_SHAPE)
"""The one further kind: any word of a window that is too plainly in one language to need inspecting."""
WORD_KINDS = PLAIN + 1
_FORMS = KINDS_SHAPE[1] * KINDS_SHAPE[2]
_LENGTH_CLASSES = np.searchsorted(LENGTH_LIMITS, np.arange(LONGEST_WORD + 1)).astype(np.uint8)
_STANDINGS = np.concatenate(
    [
        _OWN + np.searchsorted(UNIT * np.array([8, 10, 12, 14]), np.arange(256), "right"),
        _OTHERS + np.searchsorted([12 * UNIT, _NO_COST - 1], np.arange(256)),
    ]
).astype(np.uint8)
"""By the label's cost; or, from 256 on, by the least cost in other labels."""
_LABEL_BITS = PAYLOAD_BITS - COST_BITS


@inline
def _gain(cost: int) -> int:
    return min(max(_FLOOR - cost, 0), CAP)


class Glance(NamedTuple):
    """Room for what `look_up` finds in a window. Its words are numbered from 0, and are fewer than 256."""

    entries: Ids
    in_rows: Ints
    """For each word with a row: the row's start, the word's number and its script, the last two in a byte each."""
    others: Ints
    """For each other word: its bucket's number, its fingerprint in two bytes, its least cost and its number."""
    standings: Bytes
    behind: Ints


@inline
def look_up(tables: Tables, words: Words, first: int, stop: int, scores: Array, glance: Glance) -> tuple[int, int, int]:
    # Adds the entries of the window's words to `scores`, and queues their rows. Telling the two apart takes no
    # branch, since no processor could predict it. Returns the number of rows, that of words in no label's script, and
    # the score of a label that would be the best for every word.
    entries = rows = foreign = utmost = 0
    for word in range(stop - first):
        script = words.scripts[unsigned(first + word)]
        labels = tables.scripts[script, LABELS]
        if labels <= 1:
            foreign, utmost = foreign + 1 - labels, utmost + CAP
            scores[tables.scripts[script, FIRST]] += CAP * labels
            glance.others[unsigned(word - rows)] = word
            continue
        bucket, mark = locate(tables.words, words.hashes[unsigned(first + word)])
        found = marked(tables.words, bucket, mark, PAYLOAD_BITS)
        entry = first_marked(tables.words, bucket, found)
        is_row = signed(found != 0) & signed(entry & IS_ROW != 0)
        copy_marked(tables.words, bucket, found, glance.entries, entries)
        entries += count_ones(found) & is_row - 1
        number = entry & IS_ROW - 1 & -is_row
        row = row_start(tables, tables.scripts[script, WORD_ROWS], number, width_of(tables, script))
        prefetch(tables.rows, row)
        prefetch(tables.rows, row + labels - 1)
        least = choose(found != 0, label_and_cost(entry)[1], _NO_COST)
        glance.others[unsigned(word - rows)] = bucket << 28 | mark << 16 | least << 8 | word
        glance.in_rows[unsigned(rows)] = row << 16 | word << 8 | script
        rows, utmost = rows + is_row, utmost + max(_gain(least), CAP & -is_row)
    for index in range(entries):
        label, cost = label_and_cost(glance.entries[index])
        scores[unsigned(label)] += _gain(cost)
    return rows, foreign, utmost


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
def inspect(tables: Tables, words: Words, first: int, stop: int, rows: int, label: int, glance: Glance) -> int:
    # Writes each word's standing with `label`. Returns the most that the label trails by over any run of words.
    for index in range(rows):
        queued = glance.in_rows[index]
        word, script = unsigned(queued >> 8 & 255), unsigned(queued & 255)
        lane, gain = unsigned(label - tables.scripts[script, FIRST]), 0
        if lane < unsigned(tables.scripts[script, LABELS]):
            gain = min(signed(tables.rows[unsigned(queued >> 16) + lane]), CAP)
        glance.standings[word], glance.behind[word] = _IN_ROW + (gain >> 4), CAP - gain
    for index in range(stop - first - rows):
        queued = glance.others[index]
        word, bucket, least = unsigned(queued & 255), queued >> 32 << 4, queued >> 8 & 255
        script = words.scripts[unsigned(first) + word]
        labels, standing, behind = tables.scripts[script, LABELS], _UNJUDGED, 0
        if labels > 1:
            own = marked(tables.words, bucket, (queued >> 16 & 0xFFFF) << _LABEL_BITS | label, COST_BITS)
            cost = label_and_cost(first_marked(tables.words, bucket, own))[1]
            standing = signed(_STANDINGS[unsigned(choose(own != 0, cost, 256 + least))])
            behind = choose(own != 0, min(cost - least, CAP), max(_gain(least), _SLACK))
        is_own_script = unsigned(label - tables.scripts[script, FIRST]) < unsigned(labels)
        glance.standings[word], glance.behind[word] = standing, behind if is_own_script else CAP
    run, worst, last, earlier = _AT_EDGE, 0, unsigned(0), unsigned(0)
    for word in range(stop - first):
        key = words.hashes[unsigned(first + word)]
        if (key ^ last) | (key ^ earlier) == 0:
            glance.standings[word] = _REPEATED
        last, earlier = key, last
        run = max(run + glance.behind[word] - _SLACK, 0)
        worst = max(worst, run)
    return max(worst, run + _AT_EDGE)


@inline
def is_alphabet(script: int) -> bool:
    return unsigned(script - LATIN) <= unsigned(LAST_ALPHABET - LATIN)


@inline
def kind_of(words: Words, first: int, word: int, glance: Glance) -> int:
    length = words.bounds[unsigned(first + word + 1)] - words.bounds[unsigned(first + word)]
    form = is_alphabet(words.scripts[unsigned(first + word)]) * KINDS_SHAPE[2] + _LENGTH_CLASSES[unsigned(length)]
    return unsigned(glance.standings[word] * _FORMS + form)
