"""The kernel that gives each document a label and a confidence.

A document is read in windows of words. A glance at the word table settles most windows; in the rest, every word
is weighed in full. The next window is read while this one waits for memory.
"""

import math
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Floats, Ids, Ints
from tallygram.core.kernels import count_ones, inline, kernel, prefetch, trailing_zeros
from tallygram.langid.letters import Letters
from tallygram.langid.scoring.vector_operations import (
    BUCKET,
    LANES,
    RUN,
    add,
    at_least,
    copy_marked,
    halvings,
    larger,
    largest,
    load,
    marked,
    on_stack,
    signed,
    spread,
    store,
    subtract,
    unsigned,
)
from tallygram.langid.scoring.word_scores import label_and_cost, row_start, weigh
from tallygram.langid.scoring.words import LONGEST_WORD, Words, read_words
from tallygram.langid.tables import (
    CAP,
    FIRST,
    IS_ROW,
    LABELS,
    MOST_LABELS,
    PAYLOAD_BITS,
    UNIT,
    WORD_ROWS,
    Tables,
    first_marked,
    locate,
    width_of,
)

UNKNOWN = -1
EXCLUDED = -(1 << 15)
"""The bias of a label that is no candidate."""
SWITCH = 16 * UNIT
"""What a change of language between two words must gain."""

# The columns of the evidence. A window that a glance settles has no shortfall.
WORDS, FOREIGN, FIT, SHORTFALL, UNLISTED, SHORT_UNLISTED = range(6)
EVIDENCE = 6
STEADY_WORDS = 30
"""More words than this make no text look stranger, since a long text can be unusual throughout."""

_WINDOW = 64
_SLOTS = _WINDOW + 1
_WINDOW_SYMBOLS = _WINDOW * LONGEST_WORD + RUN
_BOTH_SLOTS, _BOTH_SYMBOLS, _LISTED = 2 * _SLOTS, 2 * _WINDOW_SYMBOLS, _SLOTS * BUCKET
_ROOM = MOST_LABELS + LANES
_SHORT_WORD = 6
_GLANCE_FLOOR = 21 * UNIT
"""At a glance, the cost of a word in a label that does not list it."""


class Rules(NamedTuple):
    """A `Calibration` and a choice of candidates, as the kernel takes them. The biases fill whole vectors."""

    biases: Array
    label_strangeness: Floats
    temperature: tuple[float, float]
    strangeness: tuple[float, float, float, float]
    shortcut: tuple[float, float, float]
    most_strangeness: float


@inline
def _best(scores: Array, biases: Array) -> tuple[int, int]:
    # The first label with the best biased score, and that score.
    tops = spread(EXCLUDED)
    for lane in range(0, len(biases), LANES):
        tops = larger(tops, add(load(scores, lane), load(biases, lane)))
    top, label = largest(tops), 0
    for lane in range(len(biases) - LANES, -1, -LANES):
        found = at_least(add(load(scores, lane), load(biases, lane)), spread(top))
        label = lane + trailing_zeros(found) if found else label
    return label, top


@inline
def _clear(scores: Array, lanes: int) -> None:
    for lane in range(0, lanes, LANES):
        store(scores, lane, spread(0))


@inline
def _look_up(
    tables: Tables, words: Words, first: int, stop: int, scores: Array, evidence: Ints, listed: Ids, in_rows: Ints
) -> int:
    # Adds the entries of the window's words to `scores`, and queues their rows; returns how many. Telling the two
    # apart takes no branch, since no processor could predict it.
    entries = rows = unlisted = short = 0
    for word in range(first, stop):
        script = words.scripts[unsigned(word)]
        labels = tables.scripts[script, LABELS]
        if labels <= 1:
            evidence[FOREIGN] += 1 - labels
            scores[tables.scripts[script, FIRST]] += CAP * labels
            continue
        bucket, mark = locate(tables.words, words.hashes[unsigned(word)])
        found = marked(tables.words, bucket, mark, PAYLOAD_BITS)
        entry = first_marked(tables.words, bucket, found)
        is_row = signed(found != 0) & signed(entry & IS_ROW != 0)
        copy_marked(tables.words, bucket, found, listed, entries)
        entries += count_ones(found) & is_row - 1
        number = entry & IS_ROW - 1 & -is_row
        row = row_start(tables, tables.scripts[script, WORD_ROWS], number, width_of(tables, script))
        prefetch(tables.rows, row)
        prefetch(tables.rows, row + labels // 2)
        prefetch(tables.rows, row + labels - 1)
        in_rows[unsigned(rows)] = row << 8 | script
        rows += is_row
        unlisted += found == 0
        short += (found == 0) & (words.bounds[unsigned(word + 1)] - words.bounds[unsigned(word)] <= _SHORT_WORD)
    for index in range(entries):
        label, cost = label_and_cost(listed[index])
        scores[unsigned(label)] += min(max(_GLANCE_FLOOR - cost, 0), CAP)
    evidence[WORDS] += stop - first
    evidence[UNLISTED] += unlisted
    evidence[SHORT_UNLISTED] += short
    return rows


@inline
def _add_rows(tables: Tables, in_rows: Ints, rows: int, scores: Array) -> None:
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
                total = add(total, load(tables.rows, (in_rows[unsigned(index)] >> 8) + lane))
            store(scores, label + lane, total)
        first = stop


@inline
def _is_settled(rules: Rules, scores: Array, label: int, top: int, count: int) -> bool:
    lead, lead_per_word, gain_per_word = rules.shortcut
    floor = spread(signed(max(top - UNIT * (lead + lead_per_word * count), EXCLUDED / 2)))
    contenders = 0
    for lane in range(0, len(rules.biases), LANES):
        contenders += count_ones(at_least(add(load(scores, lane), load(rules.biases, lane)), floor))
    return bool(contenders == 1 and scores[label] >= UNIT * gain_per_word * count)


@inline
def _weigh_window(tables: Tables, words: Words, first: int, stop: int, scores: Array, evidence: Ints) -> None:
    # Adds up every word's gains. The fit is that of the best path through the labels, which may switch between them.
    gains, lags = on_stack(_ROOM, np.int16), on_stack(_ROOM, np.int16)
    for word in range(first, stop):
        label, width = weigh(tables, words, word, gains)
        if word == first or words.scripts[word] != words.scripts[word - 1]:
            _clear(lags, width)
        tops = spread(0)
        for lane in range(0, width, LANES):
            store(scores, label + lane, add(load(scores, label + lane), load(gains, lane)))
            store(lags, lane, add(load(lags, lane), load(gains, lane)))
            tops = larger(tops, load(lags, lane))
        step = largest(tops)
        evidence[FIT] += step
        evidence[SHORTFALL] += CAP - step if width else 0
        for lane in range(0, width, LANES):
            store(lags, lane, larger(subtract(load(lags, lane), spread(step)), spread(-SWITCH)))


@inline
def _decide(
    rules: Rules, scores: Array, scale: float, label: int, top: int, evidence: Ints, shares: Floats
) -> tuple[int, float]:
    # The document's scores are `scale` times `scores`. `shares` may be empty.
    count, odds = evidence[WORDS], on_stack(_ROOM, np.float32)
    if scores[label] <= 0 or 2 * evidence[FOREIGN] > count:
        return UNKNOWN, 0.0
    rate = scale / (UNIT * math.log(2) * (rules.temperature[0] + rules.temperature[1] * math.sqrt(count)))
    total = 0.0
    for lane in range(0, len(rules.biases), LANES):
        total += halvings(subtract(spread(top), add(load(scores, lane), load(rules.biases, lane))), rate, odds, lane)
    base, by_shortfall, by_unlisted, by_short = rules.strangeness
    signs = by_shortfall * evidence[SHORTFALL] / UNIT + by_unlisted * evidence[UNLISTED]
    signs += by_short * evidence[SHORT_UNLISTED]
    strangeness = base + math.sqrt(min(count, STEADY_WORDS)) * (signs / count + rules.label_strangeness[label])
    if strangeness > rules.most_strangeness:
        return UNKNOWN, 0.0
    # In mixed text, or with the true language excluded, the label explains only a part.
    explained = min((scores[label] * scale + SWITCH) / max(evidence[FIT], 1), 1.0)
    confidence = explained / (total * (1 + math.exp(strangeness)))
    for other in range(len(shares)):
        shares[other] = odds[other] * confidence if rules.biases[other] != EXCLUDED else 0.0
    return label, confidence


@kernel
def judge(
    text: Bytes, offsets: Ints, alphabet: Letters, tables: Tables, rules: Rules, answers: Floats, shares: Floats
) -> None:
    # `answers` gets a row for each document: its label, its confidence and, if there is room, its evidence.
    # `shares` has a row for each document, which is empty or has a column for each label; `UNKNOWN` leaves it alone.
    words = Words(
        on_stack(_BOTH_SLOTS, np.uint64),
        on_stack(_BOTH_SLOTS, np.uint8),
        on_stack(_BOTH_SLOTS, np.int64),
        on_stack(_BOTH_SLOTS, np.int64),
        on_stack(_BOTH_SYMBOLS, np.uint32),
    )
    scores, totals, evidence = on_stack(_ROOM, np.int16), on_stack(_ROOM, np.int64), on_stack(EVIDENCE, np.int64)
    listed, in_rows = on_stack(_LISTED, np.uint32), on_stack(_SLOTS, np.int64)
    documents, lanes = len(offsets) - 1, len(rules.biases)
    reading, at, half = 0, offsets[0], 0
    next_document, next_first, next_stop, windows = -1, 0, 0, 0
    while next_document < documents:
        document, first, stop = next_document, next_first, next_stop
        if windows == 0:
            for column in range(EVIDENCE):
                evidence[column] = 0
        _clear(scores, lanes + LANES)
        rows = _look_up(tables, words, first, stop, scores, evidence, listed, in_rows)

        half = 1 - half
        next_document, next_first = reading, half * _SLOTS
        if reading < documents:
            words.bounds[next_first] = half * _WINDOW_SYMBOLS
            end = offsets[reading + 1]
            next_stop, at = read_words(text, at, end, alphabet, words, next_first, next_first + _WINDOW)
            reading += at == end
            for word in range(next_first, next_stop):
                prefetch(tables.words, locate(tables.words, words.hashes[unsigned(word)])[0])
        if document < 0:
            continue

        _add_rows(tables, in_rows, rows, scores)
        label, top = _best(scores, rules.biases)
        if _is_settled(rules, scores, label, top, stop - first):
            evidence[FIT] += scores[label]
        else:
            _clear(scores, lanes + LANES)
            _weigh_window(tables, words, first, stop, scores, evidence)
            label, top = _best(scores, rules.biases)
        windows += 1
        # A long document's totals are scaled to fit the lanes. Its biases then weigh more, but still little.
        scale, is_last = max(windows / 2, 1.0), next_document != document
        if windows > 1 or not is_last:
            for lane in range(lanes):
                totals[lane] = scores[lane] + (totals[lane] if windows > 1 else 0)
        if is_last:
            if windows > 1:
                for lane in range(lanes):
                    scores[lane] = totals[lane] / scale
                label, top = _best(scores, rules.biases)
            answer = _decide(rules, scores, scale, label, top, evidence, shares[document])
            answers[document, 0], answers[document, 1] = answer
            for column in range(answers.shape[1] - 2):
                answers[document, 2 + column] = evidence[column]
            windows = 0
