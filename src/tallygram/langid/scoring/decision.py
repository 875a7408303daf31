"""The kernel that gives each text a label and a confidence, as if it were all in one language.

A text is read in windows of words. A glance at the word table settles most windows; in the rest, every word
is weighed in full. The next window is read while this one waits for memory.
"""

import math
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Floats, Ints
from tallygram.core.compiling.kernels import count_ones, inline, kernel, prefetch, trailing_zeros
from tallygram.labelling.model import NO_LABEL
from tallygram.langid.letters import Letters
from tallygram.langid.scoring.glance import PLAIN, WORD_KINDS, Glance, add_rows, inspect, is_alphabet, kind_of, look_up
from tallygram.langid.scoring.word_scores import MOST_ROWS, fetch_spellings, weigh
from tallygram.langid.scoring.words import LONGEST_WORD, Words, has_punctuation, read_words
from tallygram.langid.tables import CAP, MOST_LABELS, UNIT, Tables, locate
from tallygram.langid.vector_operations import (
    BUCKET,
    LANES,
    RUN,
    add,
    at_least,
    halvings,
    larger,
    largest,
    load,
    on_stack,
    signed,
    spread,
    store,
    subtract,
    unsigned,
)

EXCLUDED = -(1 << 15)
"""The bias of a label that is no candidate."""

# The columns of an answer. `FAVOURITE` is the best label, even of a text that gets none, and `MIXTURE` is what
# changes of language would gain, in nats a word. Those after `WORDS` are for calibration.
LABEL, CONFIDENCE, FAVOURITE, MIXTURE, WORDS, WEIGHED_WORDS, SHORTFALL, MISFIT, KIND_COUNTS = range(9)
WITHOUT_EVIDENCE = WORDS + 1
WITH_EVIDENCE = KIND_COUNTS + WORD_KINDS
STEADY_WORDS = 30
"""More words than this make no text look stranger, since a long text can be unusual throughout."""

WINDOW = 64
ROOM = MOST_LABELS + LANES
WINDOW_ROWS = WINDOW * MOST_ROWS
_SLOTS = WINDOW + 1
_WINDOW_SYMBOLS = WINDOW * LONGEST_WORD + RUN
_BOTH_SLOTS, _BOTH_SYMBOLS, _LISTED = 2 * _SLOTS, 2 * _WINDOW_SYMBOLS, _SLOTS * BUCKET
_NEGLIGIBLE = 20
"""Labels that are this many halvings behind leave a confidence as it is."""
_EXCUSED = 16 * UNIT
"""How much of a text's fit its label may leave unexplained at no cost."""
_MOST_TRAILING = 18 * UNIT
"""A glance settles no window in which the leader trails by more over a run of words."""
_PLAIN_BEHIND, _PLAIN_BEHIND_PER_WORD, _PLAIN_GAIN_PER_WORD = 8 * UNIT, 0.4 * UNIT, 7 * UNIT
"""A leader that is never far behind, and lists nearly every word, hides no other language and is no stranger."""
_FAIR_LETTER_COST, _MOST_MISFIT = 11 * UNIT // 4, 16 * UNIT
"""A word of an alphabet that costs more a letter in every label fits none; the excess is its misfit."""
_LEAST_MIXTURE = 3 * UNIT
"""Changes of language that gain less are not looked for."""
_FEWEST_MIXED, _MOST_GLANCED = 3, 8
"""In words. The catch-all label is doubted from the first; up to the second, a glance may miss how badly it fits."""


class Rules(NamedTuple):
    """A `Calibration` and a choice of candidates, as the kernel takes them. The biases fill whole vectors."""

    biases: Array
    rival_biases: Array
    """The same or lower: those of the labels that lost, for the confidence."""
    oddities: Floats
    """A weight for each kind of word, and then a slope and an offset for each label."""
    temperature: tuple[float, float]
    strangeness: tuple[float, float, float, float]
    shortcut: tuple[float, float, float]
    switches: tuple[int, int]
    """What a change of language must gain: inside a sentence, and at punctuation."""
    most_strangeness: float
    catch_all: int
    """A label that is a close second for the words of many others, and so wins their mixtures; or `NO_LABEL`."""


class _Tally(NamedTuple):
    """Sums over a text's windows. One that a glance settles has no shortfall and no misfit."""

    words: int
    weighed: int
    foreign: int
    fit: int
    shortfall: int
    misfit: int
    oddity: float


@inline
def best(scores: Array, biases: Array) -> tuple[int, int]:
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
def _highest(scores: Array, lanes: int) -> int:
    tops = spread(0)
    for lane in range(0, lanes, LANES):
        tops = larger(tops, load(scores, lane))
    return signed(largest(tops))


@inline
def clear(scores: Array, lanes: int) -> None:
    for lane in range(0, lanes, LANES):
        store(scores, lane, spread(0))


@inline
def _has_clear_lead(rules: Rules, scores: Array, label: int, top: int, count: int) -> bool:
    lead, lead_per_word, gain_per_word = rules.shortcut
    floor = spread(signed(max(top - UNIT * (lead + lead_per_word * count), EXCLUDED / 2)))
    contenders = 0
    for lane in range(0, len(rules.biases), LANES):
        contenders += count_ones(at_least(add(load(scores, lane), load(rules.biases, lane)), floor))
    return bool(contenders == 1 and scores[label] >= UNIT * gain_per_word * count)


@inline
def _is_plain(words: Words, first: int, stop: int, score: int, utmost: int) -> bool:
    # A broken font gives one word again and again, or single letters, and some label is sure to list those.
    size, middle = stop - first, unsigned(first + stop - 1) >> unsigned(1)
    is_prose = words.hashes[middle] != words.hashes[middle + unsigned(1)] and (
        words.bounds[stop] - words.bounds[first] > 2 * size or not is_alphabet(words.scripts[middle])
    )
    is_ahead = utmost - score <= _PLAIN_BEHIND + _PLAIN_BEHIND_PER_WORD * size and score >= _PLAIN_GAIN_PER_WORD * size
    return bool(is_prose and is_ahead)


@inline
def _weigh_window(
    text: Bytes, tables: Tables, rules: Rules, words: Words, first: int, stop: int, scores: Array
) -> tuple[int, int, int]:
    # Adds up every word's gains. Returns the fit of the best path through the labels, which may switch between
    # them, how far that falls short of each word's best label, and the words' misfit.
    gains, lags = on_stack(ROOM, np.int16), on_stack(ROOM, np.int16)
    rows = on_stack(WINDOW_ROWS, np.int64)
    fetch_spellings(tables, words, first, stop, rows)
    fit = shortfall = misfit = step = 0
    for word in range(first, stop):
        label, width, cost = weigh(tables, words, word, rows, (word - first) * MOST_ROWS, gains)
        excess = cost - _FAIR_LETTER_COST * (words.bounds[word + 1] - words.bounds[word] + 1)
        misfit += min(max(excess, 0), _MOST_MISFIT) * is_alphabet(words.scripts[word])
        floor = spread(0)
        if word > first and words.scripts[word] == words.scripts[word - 1]:
            floor = spread(-rules.switches[has_punctuation(text, words.positions[word - 1], words.positions[word])])
        else:
            clear(lags, width)
        tops = spread(0)
        for lane in range(0, width, LANES):
            store(scores, label + lane, add(load(scores, label + lane), load(gains, lane)))
            store(lags, lane, add(larger(subtract(load(lags, lane), spread(step)), floor), load(gains, lane)))
            tops = larger(tops, load(lags, lane))
        step = largest(tops)
        fit += step
        shortfall += CAP - step if width else 0
    return fit, shortfall, misfit


@inline
def _decide(
    rules: Rules, scores: Array, scale: float, label: int, top: int, tally: _Tally, chances: Floats
) -> tuple[int, float]:
    # The text's scores are `scale` times `scores`. `chances` may be empty.
    count, odds = tally.words, on_stack(ROOM, np.float32)
    if scores[label] <= 0 or 2 * tally.foreign > count:
        return NO_LABEL, 0.0
    base, by_shortfall, by_weighed, by_misfit = rules.strangeness
    signs = (by_shortfall * tally.shortfall / UNIT + by_weighed * tally.weighed + tally.oddity) / count
    slope, offset = rules.oddities[WORD_KINDS + 2 * label], rules.oddities[WORD_KINDS + 2 * label + 1]
    signs = slope * signs + offset + by_misfit * tally.misfit / (UNIT * count)
    strangeness = base + math.sqrt(min(count, STEADY_WORDS)) * signs
    if strangeness > rules.most_strangeness:
        return NO_LABEL, 0.0
    rate = scale / (UNIT * math.log(2) * (rules.temperature[0] + rules.temperature[1] * math.sqrt(count)))
    total, floor = 0.0, spread(signed(max(top - _NEGLIGIBLE / rate, EXCLUDED)))
    # For this sum the winner is given back what it would lose as a rival.
    score = scores[label]
    scores[label] += rules.biases[label] - rules.rival_biases[label]
    for lane in range(0, len(rules.biases), LANES):
        biased = add(load(scores, lane), load(rules.rival_biases, lane))
        counts = at_least(biased, floor) != 0
        if counts or len(chances):
            total += counts * halvings(subtract(spread(top), biased), rate, odds, lane)
    scores[label] = score
    # In mixed text, or with the true language excluded, the label explains only a part.
    explained = min((scores[label] * scale + _EXCUSED) / max(tally.fit, 1), 1.0)
    confidence = explained / (total * (1 + math.exp(strangeness)))
    for other in range(len(chances)):
        chances[other] = odds[other] * confidence if rules.biases[other] != EXCLUDED else 0.0
    return label, confidence


@kernel
def judge(
    text: Bytes,
    starts: Ints,
    ends: Ints,
    alphabet: Letters,
    tables: Tables,
    rules: Rules,
    answers: Floats,
) -> tuple[int, float, int, float, int]:
    # `answers` has a row for each text. If it is wide enough for evidence it starts as zeros, and any columns
    # after that get each label's chance. The last answer is returned too. An end may lie past that of `text`.
    words = Words(
        on_stack(_BOTH_SLOTS, np.uint64),
        on_stack(_BOTH_SLOTS, np.uint8),
        on_stack(_BOTH_SLOTS, np.int64),
        on_stack(_BOTH_SLOTS, np.int64),
        on_stack(_BOTH_SYMBOLS, np.uint32),
    )
    glance = Glance(
        on_stack(_LISTED, np.uint32),
        on_stack(_SLOTS, np.int64),
        on_stack(_SLOTS, np.int64),
        on_stack(_SLOTS, np.uint8),
        on_stack(_SLOTS, np.int64),
    )
    scores, totals = on_stack(ROOM, np.int16), on_stack(ROOM, np.int64)
    documents, lanes, has_evidence = len(starts), len(rules.biases), answers.shape[1] >= WITH_EVIDENCE
    reading, at, half = 0, -1, 0
    next_document, next_first, next_stop, windows = -1, 0, 0, 0
    count = weighed = foreign = fit = shortfall = misfit = 0
    oddity, last = 0.0, (NO_LABEL, 0.0, NO_LABEL, 0.0, 0)
    while next_document < documents:
        document, first, stop = next_document, next_first, next_stop
        clear(scores, lanes + LANES)
        rows, strangers, utmost = look_up(tables, words, first, stop, scores, glance)

        half = 1 - half
        next_document, next_first = reading, half * _SLOTS
        if reading < documents:
            words.bounds[next_first] = half * _WINDOW_SYMBOLS
            at, end = starts[reading] if at < 0 else at, min(ends[reading], len(text))
            next_stop, at = read_words(text, at, end, alphabet, words, next_first, next_first + WINDOW)
            if at == end:
                reading, at = reading + 1, -1
            for word in range(next_first, next_stop):
                prefetch(tables.words, locate(tables.words, words.hashes[unsigned(word)])[0])
        if document < 0:
            continue

        add_rows(tables, glance.in_rows, rows, scores)
        label, top = best(scores, rules.biases)
        size = stop - first
        is_settled = _has_clear_lead(rules, scores, label, top, size)
        if is_settled and size > 1 and _is_plain(words, first, stop, scores[label], utmost):
            oddity += rules.oddities[PLAIN] * size
            if has_evidence:
                answers[document, KIND_COUNTS + PLAIN] += size
        else:
            while True:
                if not is_settled:
                    clear(scores, lanes + LANES)
                    sums = _weigh_window(text, tables, rules, words, first, stop, scores)
                    weighed, fit, shortfall, misfit = (
                        weighed + size,
                        fit + sums[0],
                        shortfall + sums[1],
                        misfit + sums[2],
                    )
                    label, top = best(scores, rules.biases)
                if inspect(tables, words, first, stop, rows, label, glance) <= _MOST_TRAILING or not is_settled:
                    break
                is_settled = False
            for word in range(size):
                kind = kind_of(words, first, word, glance)
                oddity += rules.oddities[kind]
                if has_evidence:
                    answers[document, KIND_COUNTS + signed(kind)] += 1
        fit += scores[label] if is_settled else 0
        count, foreign, windows = count + size, foreign + strangers, windows + 1

        # A long text's totals are scaled to fit the lanes. Its biases then weigh more, but still little.
        scale, is_last = max(windows / 2, 1.0), next_document != document
        if windows > 1 or not is_last:
            for lane in range(lanes):
                totals[lane] = scores[lane] + (totals[lane] if windows > 1 else 0)
        if is_last:
            if windows > 1:
                for lane in range(lanes):
                    scores[lane] = totals[lane] / scale
                label, top = best(scores, rules.biases)
            unexplained = fit - (totals[label] if windows > 1 else scores[label])
            if unexplained > _LEAST_MIXTURE and windows == 1:
                # A prior may have passed over a label that explains it all.
                unexplained = fit - _highest(scores, lanes)
            answer, tally = answers[document], _Tally(count, weighed, foreign, fit, shortfall, misfit, oddity)
            chosen, confidence = _decide(rules, scores, scale, label, top, tally, answer[WITH_EVIDENCE:])
            mixture = unexplained / (UNIT * count) if unexplained > _LEAST_MIXTURE else 0.0
            is_doubtful = count >= _FEWEST_MIXED and (count <= _MOST_GLANCED or shortfall > UNIT * count)
            if label == chosen == rules.catch_all and is_doubtful:
                mixture = CAP / UNIT
            last = chosen, confidence, label, mixture, count
            answer[LABEL], answer[CONFIDENCE], answer[FAVOURITE], answer[MIXTURE], answer[WORDS] = last
            if has_evidence:
                answer[WEIGHED_WORDS], answer[SHORTFALL], answer[MISFIT] = weighed, shortfall, misfit
            windows = count = weighed = foreign = fit = shortfall = misfit = 0
            oddity = 0.0
    return last
