"""Judging whether a full stop, or a mark like it, ends a sentence."""

from tallygram.core.arrays import Bytes, Keys
from tallygram.core.compiling.kernels import inline
from tallygram.tokens.scanning.character_tables import (
    APOSTROPHE,
    BLANK,
    CASELESS,
    CLOSER,
    DIGIT,
    FULL_STOP,
    INVISIBLE,
    LOWER,
    MARK,
    NEWLINE,
    SYMBOL,
    TERMINAL,
    UNSPACED,
    UPPER,
    decode,
)  # fmt: skip
from tallygram.tokens.scanning.listed_words import (
    ENDS_BEFORE_CAPITAL,
    FOLLOWS_ORDINAL,
    LEADS_NUMBER,
    NEVER_ENDS,
    OPENS_SENTENCE,
    meaning_of,
)

_LOOK_AHEAD = 64


@inline
def _footnote_end(text: Bytes, at: int, end: int) -> int:
    # Just past the "]" if a short number follows the "[" before `at`; otherwise 0.
    for place in range(at, min(at + 4, end)):
        if not 48 <= text[place] <= 57:
            return place + 1 if place > at and text[place] == 93 else 0
    return 0


@inline
def judge_stop(
    text: Bytes, begin: int, word: int, at: int, end: int, classes: Bytes, listed: Keys,
    ordinals: bool, ordinal_nouns: bool, dotted: bool,
) -> tuple[int, bool]:  # fmt: skip
    # `at` is a terminal mark in the document from `begin` to `end`, and `word` starts the word that
    # touches it (or equals `at`). It is `dotted` if the mark is part of it, as in "U.S."
    # Returns the end of the run of marks and closers, and the verdict.
    stop, dots, marks, closed, certain = at, 0, 0, False, False
    while stop < end:
        code, after = decode(text, stop, end)
        kind = classes[code]
        if kind >= TERMINAL or stop == at:
            certain |= kind == FULL_STOP
            dots += 3 if code == 0x2026 else int(code == 46)
            marks += int(code != 46 and code != 0x2026)
        elif (kind == CLOSER or kind == APOSTROPHE) and not (certain and (code == 0x201C or code == 0x2018)):
            closed = True
        elif code == 91 and _footnote_end(text, after, end):
            after = _footnote_end(text, after, end)
        elif marks and code >= 0x2600 and (kind == SYMBOL or kind == MARK):
            pass  # An emoji belongs to the exclamation before it.
        elif kind != INVISIBLE:
            # French sets its closing guillemet off with a space; German opens with one.
            mark, past = decode(text, after, end)
            if not (kind == BLANK and mark == 0xBB and classes[decode(text, past, end)[0]] > UNSPACED):
                break
        stop = after
    ahead, following, spaced = stop, NEWLINE, False
    while ahead < min(end, stop + _LOOK_AHEAD):
        code, after = decode(text, ahead, end)
        following = int(classes[code])
        if following <= UNSPACED or following >= SYMBOL:
            break
        spaced |= ahead == stop and following <= NEWLINE
        ahead = after
    if certain or following == UNSPACED:
        return stop, certain or spaced or marks > 0
    if not spaced or following >= TERMINAL or (following == SYMBOL and code == 44):
        return stop, False
    if marks or closed:
        return stop, following != LOWER or not closed
    if dots > 1:
        return stop, following == UPPER or following == CASELESS
    if word == at:
        return stop, True
    meaning = meaning_of(text, word, at, listed)
    first, second = decode(text, word, at)
    if meaning == LEADS_NUMBER:
        return stop, following != DIGIT
    if meaning == NEVER_ENDS or meaning == ENDS_BEFORE_CAPITAL:
        return stop, meaning == ENDS_BEFORE_CAPITAL and following == UPPER
    if dotted or classes[first] == DIGIT:
        past = ahead
        while classes[decode(text, past, end)[0]] <= UPPER:
            past = decode(text, past, end)[1]
        next_meaning = meaning_of(text, ahead, past, listed)
        if dotted:
            # A capital proves nothing here ("the U.S. Navy"), unless its word is seldom a name.
            is_initial = past < end and past - ahead == 1 and text[past] == 46
            return stop, not is_initial and next_meaning == OPENS_SENTENCE
        list_item = word == begin or text[word - 1] == 10
        is_ordinal = ordinals or (ordinal_nouns and next_meaning == FOLLOWS_ORDINAL)
        return stop, not (at - word <= 2 and (is_ordinal or list_item))
    if second == at and classes[first] <= UPPER:
        mark = decode(text, ahead, end)[1]
        if mark < end and text[mark] == 46:
            return stop, False  # The first half of "z. B."
        # An initial, or the last letter of "U.S." or "p.m."; but "I" is a word.
        before = text[word - 2] | 32 if word - begin >= 2 and text[word - 1] == 46 else 0
        is_aside = (before == 101 and first == 103) or (before == 105 and first == 101)  # "e.g." or "i.e."
        return stop, following == UPPER and (first == 73 or classes[first] == LOWER) and not is_aside
    return stop, True
