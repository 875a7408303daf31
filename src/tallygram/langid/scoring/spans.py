"""The kernel that finds where texts change language, by the Viterbi algorithm.

The states are the labels, a word emits its gain in each (`word_scores.py`), and every change of label has one price,
lower at punctuation. So each label either goes on or starts afresh from the best path so far, and the only back pointer
needed is where that path's last piece opened. A text whose pieces come out short is decoded again at lower prices.
"""

import numpy as np

from tallygram.core.arrays import Bytes, Ints
from tallygram.core.compiling.kernels import count_ones, inline, kernel, prefetch
from tallygram.langid.letters import Letters
from tallygram.langid.scoring.decision import (
    EXCLUDED,
    FEW_DISTINCT,
    ROOM,
    WINDOW,
    WINDOW_ROWS,
    DecisionSettings,
    best,
    clear,
    word_bit,
)
from tallygram.langid.scoring.word_scores import MOST_ROWS, fetch_spellings, score_word
from tallygram.langid.scoring.words import LONGEST_WORD, Words, has_punctuation, read_words
from tallygram.langid.tables import CAP, UNIT, Tables, locate
from tallygram.langid.vector_operations import LANES, RUN, add, load, on_stack, signed, store, unsigned

SWITCHES = (24 * UNIT, 12 * UNIT)
"""The price inside a sentence, and at punctuation. No single word gains as much, so a name or a loan makes no span."""
_DENSE_SWITCHES = (9 * UNIT, 6 * UNIT)
"""The lower prices for densely mixed text, such as a greeting in several languages. Priors are taken off these."""
_DENSE_WORDS = 6
"""A text is densely mixed if even at the full price its pieces have no more words than this, on average."""
_CATCH_ALL_SWITCHES = (6 * UNIT, 6 * UNIT)
"""The prices in a text that the catch-all label wins only by coming second on every word, which is a mixture too."""
_CATCH_ALL_PENALTY = 2
"""Outside its own texts, the catch-all label is also charged this multiple of what it trails by on each word."""
_CHANCE_WORDS = (0.6, 0.1)
"""By chance, the catch-all label is the best for up to ``a + b * words`` words of a text that is not its own."""
_FAVOUR = UNIT // 2
"""Given for each word to the best label of the whole text, so that it does not keep yielding to a close relative."""
_SLOTS, _SYMBOLS = WINDOW + 1, WINDOW * LONGEST_WORD + RUN

# The rows of the pieces that `cut` writes.
OWNER, START, END, CHARACTERS = range(4)
# The columns of its scratch, which has a row for each word: where the word starts, and with which word the last
# piece opens on the best path that ends there.
_POSITION, _OPENED = range(2)


@inline
def _trace(
    text: Bytes,
    at: int,
    end: int,
    best_label: int,
    alphabet: Letters,
    tables: Tables,
    settings: DecisionSettings,
    is_dense: bool,
    path: Ints,
) -> tuple[int, bool]:
    # The forward pass. Fills `path`. Returns the number of words, and whether the catch-all label is the best for no
    # more of them than chance explains.
    # `lags` is each label's path score, kept small by taking off the best; `bars` rules out labels that are excluded.
    room, biases, switches = len(path), settings.biases, SWITCHES
    if is_dense:
        switches = _CATCH_ALL_SWITCHES if best_label == settings.catch_all else _DENSE_SWITCHES
    words = Words(
        on_stack(_SLOTS, np.uint64),
        on_stack(_SLOTS, np.uint8),
        on_stack(_SLOTS, np.int64),
        on_stack(_SLOTS, np.int64),
        on_stack(_SYMBOLS, np.uint32),
    )
    gains, lags, openings = on_stack(ROOM, np.int16), on_stack(ROOM, np.int16), on_stack(ROOM, np.uint32)
    rows, lanes = on_stack(WINDOW_ROWS, np.int64), len(biases)
    bars, rebates = on_stack(ROOM, np.int16)[:lanes], on_stack(ROOM, np.int16)
    clear(lags, lanes + LANES)
    for lane in range(lanes):
        bars[lane], openings[lane] = EXCLUDED if biases[lane] == EXCLUDED else 0, 0
        lags[lane] = rebates[lane] = biases[lane] if is_dense and bars[lane] == 0 else 0
    count = top = own = 0
    word_bits = own_bits = unsigned(0)
    while at < end:
        words.bounds[0] = 0
        stop, at = read_words(text, at, end, alphabet, words, 0, WINDOW)
        for word in range(stop):
            prefetch(tables.words, locate(tables.words, words.hashes[word])[0])
        fetch_spellings(tables, words, signed(0), stop, rows)
        for word in range(min(stop, room - count)):
            path[count, _POSITION] = position = words.positions[word]
            floor = -switches[has_punctuation(text, path[max(count - 1, 0), _POSITION], position)]
            for lane in range(lanes):
                lag, fresh = np.int16(lags[lane] - top), np.int16(floor + rebates[lane])
                openings[lane] = np.uint32(count) if lag < fresh else openings[lane]
                lags[lane] = max(lag, fresh) if bars[lane] == 0 else 0
            first, width, _ = score_word(tables, words, word, rows, word * MOST_ROWS, gains)
            word_bits |= word_bit(words, word)
            if first <= settings.catch_all < first + width:
                gain = gains[settings.catch_all - first]
                if gain == CAP:
                    own, own_bits = own + 1, own_bits | word_bit(words, word)
                if is_dense or best_label != settings.catch_all:
                    gains[settings.catch_all - first] = max(gain - _CATCH_ALL_PENALTY * (CAP - gain), 0)
            for lane in range(0, width, LANES):
                store(lags, first + lane, add(load(lags, first + lane), load(gains, lane)))
            lags[best_label] += _FAVOUR
            label, top = best(lags, bars)
            path[count, _OPENED] = openings[label]
            count += 1
    # Words that are said again are no fresh evidence.
    is_repeating = count_ones(word_bits) <= min(FEW_DISTINCT, count // 2)
    own, telling = (count_ones(own_bits), count_ones(word_bits)) if is_repeating else (own, count)
    return count, own <= _CHANCE_WORDS[0] + _CHANCE_WORDS[1] * telling


@inline
def _has_short_pieces(path: Ints, words: int) -> bool:
    pieces, word = 0, words
    while word:
        pieces, word = pieces + 1, path[word - 1, _OPENED]
    return pieces > 1 and words <= _DENSE_WORDS * pieces


@inline
def _cut_before(text: Bytes, previous: int, word: int) -> int:
    # After the last white space before a word, so that it keeps its opening quotation mark.
    for at in range(word, previous, -1):
        if text[at - 1] <= 32:
            return at
    return word


@kernel
def cut(
    text: Bytes,
    starts: Ints,
    ends: Ints,
    best_labels: Ints,
    alphabet: Letters,
    tables: Tables,
    settings: DecisionSettings,
    path: Ints,
    pieces: Ints,
) -> int:
    # Writes the pieces of the texts that have several, into the last columns of `pieces`; returns the first one used.
    # `pieces` has a column for each word, and `path` a row for each word of the longest text.
    used: int = pieces.shape[1]
    for owner in range(len(starts) - 1, -1, -1):
        end, best_label = ends[owner], best_labels[owner]
        for is_dense in (False, True):
            word, is_chance = _trace(text, starts[owner], end, best_label, alphabet, tables, settings, is_dense, path)
            if not (is_chance if best_label == settings.catch_all else _has_short_pieces(path, word)):
                break
        while word and used:
            word = path[word - 1, _OPENED]
            start = _cut_before(text, path[word - 1, _POSITION], path[word, _POSITION]) if word else starts[owner]
            if start < end and (start > starts[owner] or end < ends[owner]):
                characters = 0
                for at in range(start, end):
                    characters += text[at] & 0xC0 != 0x80
                used -= 1
                pieces[OWNER, used], pieces[START, used], pieces[END, used] = owner, start, end
                pieces[CHARACTERS, used], end = characters, start
    return used
