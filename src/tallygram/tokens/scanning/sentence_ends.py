"""Sentence boundary detection by rules: does this full stop, or a mark like it, end a sentence?

`judge_stop` takes in the whole run of marks and closing quotes, and looks ahead to the next letter. It then tries its
rules from the surest down: the kind of mark, the space and the capital after it, and last the word before a single
full stop, which may be a listed abbreviation, an ordinal or an initial.
"""

from tallygram.core.arrays import Bytes, Keys
from tallygram.core.compiling.kernels import inline
from tallygram.tokens.scanning import code_points as char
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
)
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
        if not char.ZERO <= text[place] <= char.NINE:
            return place + 1 if place > at and text[place] == char.RIGHT_BRACKET else 0
    return 0


@inline
def judge_stop(
    text: Bytes, begin: int, word: int, at: int, end: int, classes: Bytes, listed: Keys,
    ordinals: bool, ordinal_nouns: bool, dotted: bool,
) -> tuple[int, bool]:  # fmt: skip
    # `at` is a terminal mark in the document from `begin` to `end`, and `word` starts the word that
    # touches it (or equals `at`). It is `dotted` if the mark is part of it, as in "U.S."
    # Returns the end of the run of marks and closers, and whether the sentence ends there.
    # The run has `dots` full stops and `marks` others, such as "?". A `certain` one, such as "。", has no other use.
    stop, dots, marks, closed, certain = at, 0, 0, False, False
    while stop < end:
        code, after = decode(text, stop, end)
        kind = classes[code]
        if kind >= TERMINAL or stop == at:
            certain |= kind == FULL_STOP
            dots += 3 if code == char.ELLIPSIS else int(code == char.DOT)
            marks += int(code != char.DOT and code != char.ELLIPSIS)
        elif kind == CLOSER or kind == APOSTROPHE:
            # German closes with these two quotes, but after a Chinese full stop they open the next sentence.
            if certain and (code == char.LEFT_DOUBLE_QUOTE or code == char.LEFT_SINGLE_QUOTE):
                break
            closed = True
        elif code == char.LEFT_BRACKET and _footnote_end(text, after, end):
            after = _footnote_end(text, after, end)
        elif marks and code >= char.EMOJI_START and (kind == SYMBOL or kind == MARK):
            pass  # An emoji belongs to the exclamation before it.
        elif kind != INVISIBLE:
            # French sets its closing guillemet off with a space; German opens with one.
            mark, past = decode(text, after, end)
            if not (kind == BLANK and mark == char.RIGHT_GUILLEMET and classes[decode(text, past, end)[0]] > UNSPACED):
                break
        stop = after
    # `following` is the class of the next letter, digit or sign, which is at `ahead`, past any opening quotes.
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
    if not spaced or following >= TERMINAL or (following == SYMBOL and code == char.COMMA):
        return stop, False
    if marks or closed:
        return stop, following != LOWER or not closed
    if dots > 1:
        return stop, following == UPPER or following == CASELESS
    if word == at:
        return stop, True
    # What is left is one full stop, between a word and a space.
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
            is_initial = past < end and past - ahead == 1 and text[past] == char.DOT
            return stop, not is_initial and next_meaning == OPENS_SENTENCE
        list_item = word == begin or text[word - 1] == char.LINE_FEED
        is_ordinal = ordinals or (ordinal_nouns and next_meaning == FOLLOWS_ORDINAL)
        return stop, not (at - word <= 2 and (is_ordinal or list_item))
    if second == at and classes[first] <= UPPER:
        mark = decode(text, ahead, end)[1]
        if mark < end and text[mark] == char.DOT:
            return stop, False  # The first half of "z. B."
        # An initial, or the last letter of "U.S." or "p.m."; but "I" is a word.
        before = text[word - 2] | char.LOWER_CASE_BIT if word - begin >= 2 and text[word - 1] == char.DOT else 0
        is_aside = (before == char.E and first == char.G) or (before == char.I and first == char.E)  # "e.g." or "i.e."
        return stop, following == UPPER and (first == char.CAPITAL_I or classes[first] == LOWER) and not is_aside
    return stop, True
