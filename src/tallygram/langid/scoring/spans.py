"""The kernel that finds where texts change language: the best path through the labels, with a price on each switch."""

import numpy as np

from tallygram.core.arrays import Bytes, Ints
from tallygram.core.compiling.kernels import inline, kernel, prefetch
from tallygram.langid.letters import Letters
from tallygram.langid.scoring.decision import EXCLUDED, ROOM, WINDOW, WINDOW_ROWS, Rules, best, clear
from tallygram.langid.scoring.word_scores import MOST_ROWS, fetch_spellings, weigh
from tallygram.langid.scoring.words import LONGEST_WORD, Words, has_punctuation, read_words
from tallygram.langid.tables import CAP, UNIT, Tables, locate
from tallygram.langid.vector_operations import LANES, RUN, add, load, on_stack, signed, store

SWITCHES = (24 * UNIT, 12 * UNIT)
"""Inside a sentence, and at punctuation. Both are above what one word can gain, so a name or a loan makes no span."""
_MEDLEY_SWITCHES = (9 * UNIT, 6 * UNIT)
"""The same in a medley, such as a greeting in several languages, whose pieces are too short to pay the full price.

So few words leave much doubt, so there a label's prior is taken off its price.
"""
_MEDLEY_WORDS = 6
"""A text is a medley if even at the full price its pieces have no more words than this, on average."""
_CATCH_ALL_SWITCHES = (6 * UNIT, 6 * UNIT)
"""A text that favours the catch-all label, yet is not its own, is a medley too, and may change at any word."""
_CATCH_ALL_PENALTY = 2
"""Outside its own texts, the catch-all label loses this many times more than it trails by on a word."""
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
    favourite: int,
    alphabet: Letters,
    tables: Tables,
    rules: Rules,
    is_medley: bool,
    path: Ints,
) -> tuple[int, int]:
    # Fills `path`, and returns the number of words and for how many of them the catch-all label is the best.
    room, biases, switches = len(path), rules.biases, SWITCHES
    if is_medley:
        switches = _CATCH_ALL_SWITCHES if favourite == rules.catch_all else _MEDLEY_SWITCHES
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
        lags[lane] = rebates[lane] = biases[lane] if is_medley and bars[lane] == 0 else 0
    count = top = own = 0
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
            first, width, _ = weigh(tables, words, word, rows, word * MOST_ROWS, gains)
            if first <= rules.catch_all < first + width:
                gain = gains[rules.catch_all - first]
                own += gain == CAP
                if is_medley or favourite != rules.catch_all:
                    gains[rules.catch_all - first] = max(gain - _CATCH_ALL_PENALTY * (CAP - gain), 0)
            for lane in range(0, width, LANES):
                store(lags, first + lane, add(load(lags, first + lane), load(gains, lane)))
            lags[favourite] += _FAVOUR
            label, top = best(lags, bars)
            path[count, _OPENED] = openings[label]
            count += 1
    return count, own


@inline
def _has_short_pieces(path: Ints, words: int) -> bool:
    pieces, word = 0, words
    while word:
        pieces, word = pieces + 1, path[word - 1, _OPENED]
    return pieces > 1 and words <= _MEDLEY_WORDS * pieces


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
    favourites: Ints,
    alphabet: Letters,
    tables: Tables,
    rules: Rules,
    path: Ints,
    pieces: Ints,
) -> int:
    # Writes the pieces of the texts that have several, into the last columns of `pieces`; returns the first one used.
    # `pieces` has a column for each word, and `path` a row for each word of the longest text.
    used: int = pieces.shape[1]
    for owner in range(len(starts) - 1, -1, -1):
        end, favourite = ends[owner], favourites[owner]
        for is_medley in (False, True):
            word, own = _trace(text, starts[owner], end, favourite, alphabet, tables, rules, is_medley, path)
            is_chance = own <= _CHANCE_WORDS[0] + _CHANCE_WORDS[1] * word
            if not (is_chance if favourite == rules.catch_all else _has_short_pieces(path, word)):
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
