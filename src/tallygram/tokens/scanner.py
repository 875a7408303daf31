"""The word and sentence rules: kernels that find where tokens start and end in UTF-8 text."""

from functools import cache
from importlib import resources

import numpy as np

from tallygram.core.arrays import Bools, Bytes, Ids, Ints, Keys
from tallygram.core.kernels import bytes_between, inline, kernel, trailing_zeros
from tallygram.core.strings import Strings

# What stands between a token and the one before it. The strongest break wins.
TOUCH, SPACE, GAP, SENTENCE = range(4)

# Character classes; scripts/character_classes.py assigns them. The order serves range tests.
LOWER, UPPER, CASELESS, DIGIT, UNSPACED, MARK, INVISIBLE, BLANK, NEWLINE = range(9)
APOSTROPHE, HYPHEN, CLOSER, OPENER, SYMBOL = range(9, 14)
TERMINAL = 14
"""Ends a sentence only in some contexts, as a full stop does in English."""
FULL_STOP = 15
"""Always ends a sentence, as in Chinese or Hindi."""

# What a full stop after an abbreviation means.
NEVER_ENDS, ENDS_BEFORE_CAPITAL, LEADS_NUMBER = 1, 2, 3

PUNCTUATION, LETTERS_ONLY, ORDINALS = 1, 2, 4
Rules = tuple[Bytes, Keys, int]

_LOOK_AHEAD = 64
_HASH_FACTOR = 0x100000001B3


@cache
def character_classes() -> Bytes:
    """The class of every code point."""
    runs = np.array(resources.files(__package__).joinpath("character_classes.txt").read_text().split(), np.int64)
    return np.repeat(runs[0::2].astype(np.uint8), runs[1::2])


def abbreviation_table(meanings: dict[str, int]) -> Keys:
    """Sorted hashes of abbreviations, with each one's meaning in the two lowest bits."""
    keys = []
    for word, meaning in meanings.items():
        key = 0
        for byte in word.encode():
            key = (key + byte) * _HASH_FACTOR % 2**62
        keys.append(key << 2 | meaning)
    return np.array(sorted(keys), np.uint64)


def classes_in(strings: Strings) -> Ints:
    """For each string, a mask with bit k set if it holds a character of class k."""
    masks = np.zeros(len(strings), np.int64)
    _collect_classes(strings.data, strings.offsets, character_classes(), masks)
    return masks


@inline
def decode(text: Bytes, at: int, end: int) -> tuple[int, int]:
    # The code point at `at` and the position after it. Past `end` is a line break; bad bytes are safe.
    if at >= end:
        return 10, at
    lead = int(text[at])
    if lead < 0x80:
        return lead, at + 1
    if 0xC0 <= lead < 0xE0 and at + 2 <= end:
        return (lead & 31) << 6 | text[at + 1] & 63, at + 2
    if 0xE0 <= lead < 0xF0 and at + 3 <= end:
        return (lead & 15) << 12 | (text[at + 1] & 63) << 6 | text[at + 2] & 63, at + 3
    if lead >= 0xF0 and at + 4 <= end:
        high = (lead & 7) << 18 | (text[at + 1] & 63) << 12
        return min(high | (text[at + 2] & 63) << 6 | text[at + 3] & 63, 0x10FFFF), at + 4
    return 0xFFFD, at + 1


@kernel
def _collect_classes(text: Bytes, offsets: Ints, classes: Bytes, masks: Ints) -> None:
    for index in range(len(masks)):
        at, end, mask = offsets[index], offsets[index + 1], 0
        while at < end:
            code, at = decode(text, at, end)
            mask |= 1 << classes[code]
        masks[index] = mask


@inline
def _word_end(text: Bytes, at: int, end: int, classes: Bytes, first: int, letters_only: bool, wrapped: bool) -> int:
    # `at` is just past the word's first character, whose class is `first`.
    last = first
    while at < end:
        code, after = decode(text, at, end)
        kind = int(classes[code])
        if kind <= UNSPACED:
            if (kind == UNSPACED) != (first == UNSPACED) or (letters_only and kind == DIGIT):
                break
            last = kind
        elif kind == NEWLINE and wrapped and first == UNSPACED:
            # These scripts wrap anywhere, in the middle of a word too.
            if classes[decode(text, after, end)[0]] != UNSPACED:
                break
        elif kind > INVISIBLE:
            if kind <= NEWLINE or letters_only or first == UNSPACED:
                break
            following = classes[decode(text, after, end)[0]]
            joins = (kind == APOSTROPHE or kind == HYPHEN) and following <= DIGIT
            # The full stop, the comma, and their Arabic and full-width twins, inside a number.
            separator = code == 46 or code == 44 or code == 0x66B or code == 0x66C or code == 0xFF0E
            catalan = code == 0xB7 and text[at - 1] | 32 == 108 and following <= UPPER and text[after] | 32 == 108
            hebrew = code == 34 and text[at - 2] == 0xD7 and following == CASELESS and text[after] == 0xD7
            if not (joins or catalan or hebrew or (separator and last == DIGIT and following == DIGIT)):
                break
        at = after
    return at


@inline
def _symbol_end(text: Bytes, at: int, end: int, classes: Bytes, first: int) -> int:
    # One token: a run of full stops or hyphens, a flag, or a sign with its marks and joined emoji.
    last = first
    half_flag = 0x1F1E6 <= first <= 0x1F1FF
    while at < end:
        code, after = decode(text, at, end)
        kind = classes[code]
        repeated = code == first and (first == 46 or first == 45)
        joined = kind == SYMBOL and (last == 0x200D or (half_flag and 0x1F1E6 <= code <= 0x1F1FF))
        if not (repeated or joined or kind == MARK or kind == INVISIBLE):
            break
        last, at, half_flag = code, after, False
    return at


@inline
def _abbreviation(text: Bytes, start: int, end: int, table: Keys) -> int:
    if end - start > 12:
        return 0
    key = np.uint64(0)
    for at in range(start, end):
        key = (key + np.uint64(text[at])) * np.uint64(_HASH_FACTOR)
    key <<= np.uint64(2)
    low, size = 0, len(table)
    while size > 1:
        half = size >> 1
        low += half * int(table[low + half - 1] < key)
        size -= half
    return int(table[low] - key) if table[low] - key < 4 else 0


@inline
def _footnote_end(text: Bytes, at: int, end: int) -> int:
    # Just past the "]" if a short number follows the "[" before `at`; otherwise 0.
    for place in range(at, min(at + 4, end)):
        if not 48 <= text[place] <= 57:
            return place + 1 if place > at and text[place] == 93 else 0
    return 0


@kernel
def _judge_stop(
    text: Bytes, begin: int, word: int, at: int, end: int, classes: Bytes, abbreviations: Keys, ordinals: bool
) -> tuple[int, bool]:
    # `at` is a terminal mark in the document from `begin` to `end`, and `word` starts the word that
    # touches it (or equals `at`). Returns the end of the run of marks and closers, and the verdict.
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
    meaning = _abbreviation(text, word, at, abbreviations)
    first, second = decode(text, word, at)
    if meaning == LEADS_NUMBER:
        return stop, following != DIGIT
    if meaning:
        return stop, meaning == ENDS_BEFORE_CAPITAL and following == UPPER
    if classes[first] == DIGIT:
        list_item = word == begin or text[word - 1] == 10
        return stop, not (at - word <= 2 and (ordinals or list_item))
    if second == at and classes[first] <= UPPER:
        mark = decode(text, ahead, end)[1]
        if mark < end and text[mark] == 46:
            return stop, False  # The first half of "z. B."
        # An initial, or the last letter of "U.S." or "p.m."; but "I" is a word.
        return stop, following == UPPER and (first == 73 or classes[first] == LOWER) and not _is_latin_aside(
            text, begin, word
        )
    return stop, True


@inline
def _is_latin_aside(text: Bytes, begin: int, letter: int) -> bool:
    # "e.g" or "i.e", which a name may follow.
    if letter - begin < 2 or text[letter - 1] != 46:
        return False
    return bool(
        (text[letter - 2] | 32 == 101 and text[letter] == 103) or (text[letter - 2] | 32 == 105 and text[letter] == 101)
    )


@inline
def _between(text: Bytes, at: int, low: int, high: int) -> np.uint64:
    return bytes_between(text, at, np.uint8(low), np.uint8(high))  # type: ignore[no-any-return]


@inline
def _plain_words(text: Bytes, at: int, wrapped: bool, punctuation: bool) -> tuple[np.uint64, np.uint64, np.uint64]:
    # Looks at 64 bytes that start with a letter, up to the first thing that needs the full rules. Returns
    # masks of the starts and ends of the words that hold only common letters, and of the commas among them.
    one = np.uint64(1)
    letters = _between(text, at, 97, 122) | _between(text, at, 65, 90)
    if _between(text, at, 0x80, 0xFF):
        # Accented Latin less the two arithmetic signs, and Cyrillic; then Devanagari below its dandas.
        signs = _between(text, at, 0x97, 0x97) | _between(text, at, 0xB7, 0xB7)
        pairs = _between(text, at, 0xC3, 0xC3) & ~(signs >> one) | _between(text, at, 0xC4, 0xC9)
        pairs |= _between(text, at, 0xD0, 0xD1)
        below = _between(text, at, 0xA4, 0xA4) | _between(text, at, 0xA5, 0xA5) & _between(text, at, 0x80, 0xA1) >> one
        triples = _between(text, at, 0xE0, 0xE0) & below >> one
        letters |= pairs | pairs << one | triples | triples << one | triples << np.uint64(2)
        marks = triples & ~(_between(text, at, 0xA4, 0xA4) >> one & _between(text, at, 0x84, 0xB9) >> np.uint64(2))
        # A mark with no letter before it is no word.
        letters &= ~(marks & ~(letters << one))
    spaces = _between(text, at, 32, 32)
    if wrapped:
        spaces |= _between(text, at, 10, 10) & letters >> one
    commas = np.uint64(0) if punctuation else _between(text, at, 44, 44) & letters << one & spaces >> one
    other = ~(letters | spaces | commas)
    # The first other character ends a word too, if it is plain punctuation.
    ending = (
        _between(text, at, 0, 38) | _between(text, at, 40, 44) | _between(text, at, 46, 47) | _between(text, at, 58, 64)
    )
    plain = (other - one) & ~other | other & ~(other - one) & ending
    return letters & ~(letters << one), ~letters & letters << one & plain, commas


@kernel
def scan(
    text: Bytes,
    bounds: Ints,
    wrapped: Bools,
    low: int,
    high: int,
    rules: Rules,
    starts: Ids,
    ends: Ids,
    breaks: Bytes,
) -> tuple[int, int]:
    """Find the tokens from ``low`` to ``high``, each of which is a document bound or a `next_cut`.

    The outputs have room for a token a byte. Returns the number of tokens and the break after the last.
    """
    classes, abbreviations, switches = rules
    punctuation, letters_only = switches & PUNCTUATION != 0, switches & LETTERS_ONLY != 0
    ordinals = switches & ORDINALS != 0
    count, pending = 0, TOUCH
    for document in range(len(wrapped)):
        begin, end = bounds[document], bounds[document + 1]
        at, stop = max(begin, low), min(end, high)
        pending = SENTENCE if begin >= low else TOUCH
        word, word_end, judged, sentence_end, newlines = at, at, at, end + 1, 0
        while at < stop:
            code, after = decode(text, at, end)
            kind = int(classes[code])
            if kind <= UNSPACED and not (letters_only and kind == DIGIT):
                newlines = 0
                if (kind <= UPPER or 0x900 <= code < 0x980) and at + 64 <= stop:
                    firsts, lasts, commas = _plain_words(text, at, wrapped[document], punctuation)
                    if lasts and firsts & np.uint64(1):
                        while lasts:
                            word, last = at + trailing_zeros(firsts), trailing_zeros(lasts)
                            word_end = at + last
                            starts[np.uint64(count)], ends[np.uint64(count)] = word, word_end
                            breaks[np.uint64(count)] = pending
                            count, pending = count + 1, SPACE + int(np.int64(commas >> np.uint64(last)) & 1)
                            firsts &= firsts - np.uint64(1)
                            lasts &= lasts - np.uint64(1)
                        at, pending = word_end, TOUCH
                        continue
                after = _word_end(text, after, stop, classes, kind, letters_only, wrapped[document])
                word, word_end = at, after
                starts[count], ends[count], breaks[count] = at, after, pending
                count, pending = count + 1, TOUCH
            elif code == 27 and after < stop and text[after] == 91:
                # A terminal's colour code.
                after += 1
                while after < stop and 48 <= text[after] <= 59:
                    after += 1
                after += int(after < stop and (text[after] == 109 or text[after] == 75))
            elif kind == BLANK:
                pending = max(pending, SPACE)
            elif kind == NEWLINE:
                newlines += 1
                pending = max(pending, SPACE if wrapped[document] and newlines == 1 else SENTENCE)
            elif kind != INVISIBLE:
                newlines = 0
                is_greek_question = code == 59 and word_end == at > word + 1 and text[at - 2] | 1 == 0xCF
                if (kind >= TERMINAL or is_greek_question) and at >= judged:
                    touching = word if word_end == at else at
                    judged, ended = _judge_stop(text, begin, touching, at, end, classes, abbreviations, ordinals)
                    sentence_end = judged if ended else end + 1
                after = _symbol_end(text, after, stop, classes, code)
                if punctuation:
                    starts[count], ends[count], breaks[count] = at, after, pending
                    count, pending = count + 1, TOUCH
                else:
                    pending = max(pending, GAP)
            at = after
            if at >= sentence_end:
                pending, sentence_end = SENTENCE, end + 1
    return count, pending


@kernel
def next_cut(text: Bytes, at: int, end: int, classes: Bytes, after: tuple[int, int, int, int, int]) -> int:
    """The first letter from ``at`` that follows one of the characters ``after``, or ``end``."""
    while at < end and text[at] & 0xC0 == 0x80:
        at += 1
    open_place = False
    while at < end:
        code, following = decode(text, at, end)
        kind = classes[code]
        if open_place and (kind < DIGIT or (kind == UNSPACED and text[at - 1] != 10)):
            return at
        open_place, at = code in after, following
    return end


@kernel
def breaks_between(text: Bytes, starts: Ids, ends: Ids, classes: Bytes, breaks: Bytes) -> None:
    """Judge what lies between tokens that a pattern found: nothing, white space, or something removed."""
    for index in range(1, len(starts)):
        at, end, found = int(ends[index - 1]), int(starts[index]), TOUCH
        while at < end and found != GAP:
            code, at = decode(text, at, end)
            found = SPACE if INVISIBLE <= classes[code] <= NEWLINE else GAP
        breaks[index] = found
