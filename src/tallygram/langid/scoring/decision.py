"""The kernel that gives each text a label and a confidence, as if it were all in one language.

The classifier is naive Bayes over words. A label's score is its log prior plus each word's *gain*: the word's log
likelihood in that label, clipped to `CAP` below the best label's. A text is read in windows of 64 words, and the next
window is read while this one waits for memory.

1. The lexicon pass (`lexicon_pass.py`) scores a window from listed words alone. If one label leads clearly, and never
   trails far over a run of words, that settles the window.
2. Otherwise it is *rescored* with the letter n-gram models (`word_scores.py`). The same loop finds the score of the
   Viterbi path that may change label at a price. What that gains over the best single label shows mixed text.
3. Open-set rejection: logistic regression gives the log odds z that the language is none of the labels, and above
   a threshold the text gets no label. Its features are means over the words: the *regret*, by which the Viterbi path
   falls short of each word's best label; the *excess* cost of words that no letter model fits; the share of words
   rescored; and the share in each word class (`lexicon_pass.class_of`).
4. ``confidence = softmax(scores / temperature) * explained / (1 + exp(z))``, where ``explained`` is the label's score
   as a share of the Viterbi path's. A text that only repeats a few words has the scores of saying them once.

Scores are integers, `UNIT` to the nat, held in vectors with one lane for each label.
"""

import math
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Floats, Ints
from tallygram.core.compiling.kernels import count_ones, inline, kernel, prefetch, trailing_zeros
from tallygram.labelling.model import NO_LABEL
from tallygram.langid.letters import Letters
from tallygram.langid.scoring.lexicon_pass import (
    PLAIN,
    WORD_CLASSES,
    Lookups,
    add_rows,
    class_of,
    inspect,
    is_alphabet,
    look_up,
)
from tallygram.langid.scoring.word_scores import MOST_ROWS, fetch_spellings, score_word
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

# The columns of an answer. `BEST_LABEL` is set even for a rejected text. `MIXTURE` is what changes of language would
# gain, in nats a word. The columns after `WORDS` are the features of rejection, written only to fit its weights.
LABEL, CONFIDENCE, BEST_LABEL, MIXTURE, WORDS, RESCORED_WORDS, REGRET, EXCESS, CLASS_COUNTS = range(9)
WITHOUT_EVIDENCE = WORDS + 1
WITH_EVIDENCE = CLASS_COUNTS + WORD_CLASSES
MOST_EVIDENCE_WORDS = 30
"""Evidence for rejection grows as the root of the word count up to here; a long text can be unusual throughout."""

WINDOW = 64
ROOM = MOST_LABELS + LANES
WINDOW_ROWS = WINDOW * MOST_ROWS
_SLOTS = WINDOW + 1
_WINDOW_SYMBOLS = WINDOW * LONGEST_WORD + RUN
_BOTH_SLOTS, _BOTH_SYMBOLS, _LISTED = 2 * _SLOTS, 2 * _WINDOW_SYMBOLS, _SLOTS * BUCKET
_NEGLIGIBLE = 20
"""Labels that are this many bits behind the winner are left out of the softmax."""
_EXCUSED = 16 * UNIT
"""How far a label's score may fall short of the Viterbi path's before its confidence drops."""
_MOST_TRAILING = 18 * UNIT
"""If the leading label trails by more than this over any run of words, the window is rescored."""
_PLAIN_BEHIND, _PLAIN_BEHIND_PER_WORD, _PLAIN_GAIN_PER_WORD = 8 * UNIT, 0.4 * UNIT, 7 * UNIT
"""A window is plain if its leader is this close to the upper bound and gains this much: no word needs a closer look."""
_FAIR_LETTER_COST, _MOST_EXCESS = 11 * UNIT // 4, 16 * UNIT
"""A word's excess is what its spelling costs beyond this rate in even its best label, up to this limit."""
_LEAST_MIXTURE = 3 * UNIT
"""Changes of language that gain less are not looked for."""
_FEWEST_MIXED, _MOST_SHORT = 3, 8
"""A text of this many distinct words that goes to the catch-all label is always searched for changes of language."""
FEW_DISTINCT, _MANY_REPEATS = 20, 4
"""A text only repeats itself if it has at most this many distinct words, and says them this often on average."""


class DecisionSettings(NamedTuple):
    """A `Calibration` and a choice of candidates, as the kernel takes them. The biases fill whole vectors."""

    biases: Array
    rival_biases: Array
    """The biases that losing labels have in the softmax: lower for rare relatives of a common language."""
    class_weights: Floats
    """Rejection's weight for each word class, and then a slope and an offset for each label."""
    temperature: tuple[float, float]
    rejection: tuple[float, float, float, float]
    early_exit: tuple[float, float, float]
    switches: tuple[int, int]
    """The price of a change of language: inside a sentence, and at punctuation."""
    rejection_threshold: float
    catch_all: int
    """A label that is a close second for the words of many others, and so wins their mixtures; or `NO_LABEL`."""


class _Tally(NamedTuple):
    """Sums over a text's windows. Only rescored windows add to the regret and the excess."""

    words: int
    rescored: int
    foreign: int
    """The words in scripts that no label is written in."""
    path_score: int
    regret: int
    excess: int
    class_score: float
    telling: int
    """How many words the confidence rests on: all, or the distinct ones of a text that only repeats a few."""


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
def _has_clear_lead(settings: DecisionSettings, scores: Array, label: int, top: int, count: int) -> bool:
    lead, lead_per_word, gain_per_word = settings.early_exit
    floor = spread(signed(max(top - UNIT * (lead + lead_per_word * count), EXCLUDED / 2)))
    contenders = 0
    for lane in range(0, len(settings.biases), LANES):
        contenders += count_ones(at_least(add(load(scores, lane), load(settings.biases, lane)), floor))
    return bool(contenders == 1 and scores[label] >= UNIT * gain_per_word * count)


@inline
def _is_plain(words: Words, first: int, stop: int, score: int, upper_bound: int) -> bool:
    # Garbled text is often one word repeated, or single letters. Some lexicon always lists those, so a high score
    # counts only if the window also looks like prose.
    size, middle = stop - first, unsigned(first + stop - 1) >> unsigned(1)
    is_prose = words.hashes[middle] != words.hashes[middle + unsigned(1)] and (
        words.bounds[stop] - words.bounds[first] > 2 * size or not is_alphabet(words.scripts[middle])
    )
    is_ahead = (
        upper_bound - score <= _PLAIN_BEHIND + _PLAIN_BEHIND_PER_WORD * size and score >= _PLAIN_GAIN_PER_WORD * size
    )
    return bool(is_prose and is_ahead)


@inline
def word_bit(words: Words, word: int) -> int:
    # One of 64 bits. While few are set, they are about as many as the distinct words.
    bit: int = unsigned(1) << (words.hashes[unsigned(word)] >> unsigned(58))
    return bit


@inline
def _with_words(bits: int, words: Words, first: int, stop: int, most: int) -> int:
    while first < stop and count_ones(bits) <= most:
        bits |= word_bit(words, first)
        first += 1
    return bits


@inline
def _rescore_window(
    text: Bytes, tables: Tables, settings: DecisionSettings, words: Words, first: int, stop: int, scores: Array
) -> tuple[int, int, int]:
    # Adds every word's gains to `scores`. Returns the Viterbi path's score, its regret, and the words' excess cost.
    # `lags` holds each label's best path, less the best score before the latest word, so that it fits 16 bits.
    gains, lags = on_stack(ROOM, np.int16), on_stack(ROOM, np.int16)
    rows = on_stack(WINDOW_ROWS, np.int64)
    fetch_spellings(tables, words, first, stop, rows)
    path_score = regret = excess = step = 0
    for word in range(first, stop):
        label, width, cost = score_word(tables, words, word, rows, (word - first) * MOST_ROWS, gains)
        extra = cost - _FAIR_LETTER_COST * (words.bounds[word + 1] - words.bounds[word] + 1)
        excess += min(max(extra, 0), _MOST_EXCESS) * is_alphabet(words.scripts[word])
        floor = spread(0)
        if word > first and words.scripts[word] == words.scripts[word - 1]:
            floor = spread(-settings.switches[has_punctuation(text, words.positions[word - 1], words.positions[word])])
        else:
            clear(lags, width)
        tops = spread(0)
        for lane in range(0, width, LANES):
            store(scores, label + lane, add(load(scores, label + lane), load(gains, lane)))
            store(lags, lane, add(larger(subtract(load(lags, lane), spread(step)), floor), load(gains, lane)))
            tops = larger(tops, load(lags, lane))
        step = largest(tops)
        path_score += step
        regret += CAP - step if width else 0
    return path_score, regret, excess


@inline
def _decide(
    settings: DecisionSettings, scores: Array, scale: float, label: int, top: int, tally: _Tally, probabilities: Floats
) -> tuple[int, float]:
    # Steps 3 and 4. The text's scores are `scale` times `scores`. Fills `probabilities` unless it is empty.
    count, odds = tally.words, on_stack(ROOM, np.float32)
    if scores[label] <= 0 or 2 * tally.foreign > count:
        return NO_LABEL, 0.0
    base, by_regret, by_rescored, by_excess = settings.rejection
    evidence = (by_regret * tally.regret / UNIT + by_rescored * tally.rescored + tally.class_score) / count
    slope, offset = (
        settings.class_weights[WORD_CLASSES + 2 * label],
        settings.class_weights[WORD_CLASSES + 2 * label + 1],
    )
    evidence = slope * evidence + offset + by_excess * tally.excess / (UNIT * count)
    unknown_log_odds = base + math.sqrt(min(count, MOST_EVIDENCE_WORDS)) * evidence
    if unknown_log_odds > settings.rejection_threshold:
        return NO_LABEL, 0.0
    temperature = settings.temperature[0] + settings.temperature[1] * math.sqrt(tally.telling)
    rate = scale * tally.telling / (UNIT * math.log(2) * temperature * count)
    total, floor = 0.0, spread(signed(max(top - _NEGLIGIBLE / rate, EXCLUDED)))
    # For this sum the winner is given back what it would lose as a rival.
    score = scores[label]
    scores[label] += settings.biases[label] - settings.rival_biases[label]
    for lane in range(0, len(settings.biases), LANES):
        biased = add(load(scores, lane), load(settings.rival_biases, lane))
        is_contending = at_least(biased, floor) != 0
        if is_contending or len(probabilities):
            total += is_contending * halvings(subtract(spread(top), biased), rate, odds, lane)
    scores[label] = score
    # In mixed text, or with the true language excluded, the label explains only a part.
    explained = min((scores[label] * scale + _EXCUSED) / max(tally.path_score, 1), 1.0)
    confidence = explained / (total * (1 + math.exp(unknown_log_odds)))
    for other in range(len(probabilities)):
        probabilities[other] = odds[other] * confidence if settings.biases[other] != EXCLUDED else 0.0
    return label, confidence


@kernel
def identify(
    text: Bytes,
    starts: Ints,
    ends: Ints,
    alphabet: Letters,
    tables: Tables,
    settings: DecisionSettings,
    answers: Floats,
) -> tuple[int, float, int, float, int]:
    # `answers` has a row for each text. If it is `WITH_EVIDENCE` wide it starts as zeros, and any columns
    # after that get each label's chance. The last answer is returned too. An end may lie past that of `text`.
    words = Words(
        on_stack(_BOTH_SLOTS, np.uint64),
        on_stack(_BOTH_SLOTS, np.uint8),
        on_stack(_BOTH_SLOTS, np.int64),
        on_stack(_BOTH_SLOTS, np.int64),
        on_stack(_BOTH_SYMBOLS, np.uint32),
    )
    lookups = Lookups(
        on_stack(_LISTED, np.uint32),
        on_stack(_SLOTS, np.int64),
        on_stack(_SLOTS, np.int64),
        on_stack(_SLOTS, np.uint8),
        on_stack(_SLOTS, np.int64),
    )
    scores, totals = on_stack(ROOM, np.int16), on_stack(ROOM, np.int64)
    documents, lanes, has_evidence = len(starts), len(settings.biases), answers.shape[1] >= WITH_EVIDENCE
    reading, at, half = 0, -1, 0
    next_document, next_first, next_stop, windows = -1, 0, 0, 0
    count = rescored = foreign = path_score = regret = excess = 0
    class_score, word_bits, last = 0.0, unsigned(0), (NO_LABEL, 0.0, NO_LABEL, 0.0, 0)
    while next_document < documents:
        document, first, stop = next_document, next_first, next_stop
        clear(scores, lanes + LANES)
        rows, window_foreign, upper_bound = look_up(tables, words, first, stop, scores, lookups)

        # Read the next window into the other half of `words`, while this one's rows come from memory.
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

        add_rows(tables, lookups.in_rows, rows, scores)
        label, top = best(scores, settings.biases)
        size, is_last = stop - first, next_document != document
        few = min(FEW_DISTINCT, (count + size) // _MANY_REPEATS) if is_last else FEW_DISTINCT
        word_bits = _with_words(word_bits, words, first, stop, few)
        is_repeating = count_ones(word_bits) <= few
        # Repetition widens any lead, however slight.
        is_settled = not is_repeating and _has_clear_lead(settings, scores, label, top, size)
        if is_settled and size > 1 and _is_plain(words, first, stop, scores[label], upper_bound):
            class_score += settings.class_weights[PLAIN] * size
            if has_evidence:
                answers[document, CLASS_COUNTS + PLAIN] += size
        else:
            # A window that seemed settled goes round again, to be rescored, if its leader trails over some run.
            while True:
                if not is_settled:
                    clear(scores, lanes + LANES)
                    path, lost, extra = _rescore_window(text, tables, settings, words, first, stop, scores)
                    rescored, path_score = rescored + size, path_score + path
                    regret, excess = regret + lost, excess + extra
                    label, top = best(scores, settings.biases)
                if inspect(tables, words, first, stop, rows, label, lookups) <= _MOST_TRAILING or not is_settled:
                    break
                is_settled = False
            for word in range(size):
                kind = class_of(words, first, word, lookups)
                class_score += settings.class_weights[kind]
                if has_evidence:
                    answers[document, CLASS_COUNTS + signed(kind)] += 1
        path_score += scores[label] if is_settled else 0
        count, foreign, windows = count + size, foreign + window_foreign, windows + 1

        telling = count_ones(word_bits) if is_repeating else count
        # A long text's totals are scaled to fit the lanes. Its biases then weigh more, but still little.
        scale, has_totals = max(windows / 2, 1.0), windows > 1 or telling < count
        if has_totals or not is_last:
            for lane in range(lanes):
                totals[lane] = scores[lane] + (totals[lane] if windows > 1 else 0)
        if is_last:
            if has_totals:
                scale = max(scale, count / max(telling, 1))
                for lane in range(lanes):
                    scores[lane] = totals[lane] / scale
                label, top = best(scores, settings.biases)
            unexplained = path_score - (totals[label] if has_totals else scores[label])
            if unexplained > _LEAST_MIXTURE and not has_totals:
                # A prior may have passed over a label that explains it all.
                unexplained = path_score - _highest(scores, lanes)
            answer = answers[document]
            tally = _Tally(count, rescored, foreign, path_score, regret, excess, class_score, telling)
            chosen, confidence = _decide(settings, scores, scale, label, top, tally, answer[WITH_EVIDENCE:])
            mixture = unexplained / (UNIT * count) if unexplained > _LEAST_MIXTURE else 0.0
            if label == chosen == settings.catch_all and count >= _FEWEST_MIXED:
                is_short = count_ones(_with_words(word_bits, words, first, stop, _MOST_SHORT)) <= _MOST_SHORT
                # The largest possible gain, so that the caller searches this text for changes of language.
                mixture = CAP / UNIT if is_short or regret > UNIT * count else mixture
            last = chosen, confidence, label, mixture, count
            answer[LABEL], answer[CONFIDENCE], answer[BEST_LABEL], answer[MIXTURE], answer[WORDS] = last
            if has_evidence:
                answer[RESCORED_WORDS], answer[REGRET], answer[EXCESS] = rescored, regret, excess
            windows = count = rescored = foreign = path_score = regret = excess = 0
            class_score, word_bits = 0.0, unsigned(0)
    return last
