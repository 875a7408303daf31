"""The word rules: kernels that find where tokens start and end in UTF-8 text."""

import numpy as np

from tallygram.core.arrays import Array, Bools, Bytes, Ids, Ints, Keys
from tallygram.core.compiling.kernels import bytes_between, inline, kernel, trailing_zeros
from tallygram.tokens.scanning.character_tables import (
    APOSTROPHE,
    BLANK,
    CASELESS,
    DIGIT,
    HYPHEN,
    INVISIBLE,
    MARK,
    NEWLINE,
    SYMBOL,
    TERMINAL,
    UNSPACED,
    UPPER,
    decode,
)  # fmt: skip
from tallygram.tokens.scanning.compounds import ABBREVIATION, LINK, longest_compound
from tallygram.tokens.scanning.listed_words import ELIDED, meaning_of
from tallygram.tokens.scanning.sentence_ends import judge_stop

# What stands between a token and the one before it. The strongest break wins.
TOUCH, SPACE, GAP, SENTENCE = range(4)
# Switches, in the bits above those of the compounds.
PUNCTUATION, LETTERS_ONLY, ORDINALS, COUNT_LINKS, ELISION, ORDINAL_NOUNS = (1 << bit for bit in range(16, 22))
Rules = tuple[Bytes, Keys, Array, int]
_ELIDING_LETTERS = sum(1 << ord(letter) - ord("a") for letter in "aeiouh")


@inline
def _causes_elision(text: Bytes, at: int, end: int) -> bool:
    # Whether the word at `at` starts with a vowel, an h or a digit, unlike the English of "c'mon" and "all's".
    code, after = decode(text, at, end)
    if code >= 128 or code <= 57:
        return code < 0x180
    if code | 32 != 121:
        return _ELIDING_LETTERS >> (code | 32) - 97 & 1 != 0
    # The y of "n'y" and "d'yeux" is French; that of "d'you", "d'ye" and "d'ya" is English.
    second, after = decode(text, after, end)
    has_u = decode(text, after, end)[0] | 32 == 117
    return not (second | 32 == 97 or second | 32 == (111 if has_u else 101))


@inline
def _word_end(
    text: Bytes, start: int, at: int, end: int, classes: Bytes, listed: Keys, switches: int, first: int, wrapped: bool
) -> int:
    # `at` is just past the word's first character, which is at `start` and whose class is `first`.
    last, letters_only = first, switches & LETTERS_ONLY != 0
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
            may_elide = joins and kind == APOSTROPHE and switches & ELISION != 0
            if may_elide and _causes_elision(text, after, end) and meaning_of(text, start, after, listed) == ELIDED:
                at = after
                break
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
def _plain_words(text: Bytes, at: int, wrapped: bool, punctuation: bool) -> tuple[np.uint64, np.uint64, np.uint64]:
    # Looks at 64 bytes that start with a letter, up to the first thing that needs the full rules. Returns
    # masks of the starts and ends of the words that hold only common letters, and of the commas among them.
    one = np.uint64(1)
    letters = bytes_between(text, at, 97, 122) | bytes_between(text, at, 65, 90)
    if bytes_between(text, at, 0x80, 0xFF):
        # Accented Latin less the two arithmetic signs, and Cyrillic; then Devanagari below its dandas.
        signs = bytes_between(text, at, 0x97, 0x97) | bytes_between(text, at, 0xB7, 0xB7)
        pairs = bytes_between(text, at, 0xC3, 0xC3) & ~(signs >> one) | bytes_between(text, at, 0xC4, 0xC9)
        pairs |= bytes_between(text, at, 0xD0, 0xD1)
        below = (
            bytes_between(text, at, 0xA4, 0xA4)
            | bytes_between(text, at, 0xA5, 0xA5) & bytes_between(text, at, 0x80, 0xA1) >> one
        )
        triples = bytes_between(text, at, 0xE0, 0xE0) & below >> one
        letters |= pairs | pairs << one | triples | triples << one | triples << np.uint64(2)
        marks = triples & ~(
            bytes_between(text, at, 0xA4, 0xA4) >> one & bytes_between(text, at, 0x84, 0xB9) >> np.uint64(2)
        )
        # A mark with no letter before it is no word.
        letters &= ~(marks & ~(letters << one))
    spaces = bytes_between(text, at, 32, 32)
    if wrapped:
        spaces |= bytes_between(text, at, 10, 10) & letters >> one
    commas = np.uint64(0) if punctuation else bytes_between(text, at, 44, 44) & letters << one & spaces >> one
    other = ~(letters | spaces | commas)
    # The first other character ends a word too, if it is plain punctuation.
    ending = (
        bytes_between(text, at, 0, 38)
        | bytes_between(text, at, 40, 44)
        | bytes_between(text, at, 46, 47)
        | bytes_between(text, at, 58, 64)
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
    classes, listed, compounds, switches = rules
    punctuation, letters_only = switches & PUNCTUATION != 0, switches & LETTERS_ONLY != 0
    ordinals, ordinal_nouns = switches & ORDINALS != 0, switches & ORDINAL_NOUNS != 0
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
                after = _word_end(text, at, after, stop, classes, listed, switches, kind, wrapped[document])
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
                touches = word < word_end == at
                opens_tag, start, past, rule = False, word, at, 0
                # Commas, quotes and the last mark before a space are most of all punctuation, and start no compound.
                # The exception is the sign of "C#".
                if code == 35 or (code != 44 and code >> 4 != 0x201 and at + 1 < stop and text[at + 1] > 34):
                    opens_tag = code == 35 or code == 64 or code == 0xFF03 or code == 0xFF20
                    # One #tag may follow another with no space.
                    opens_tag &= not touches or (code == 35 and text[word] == 35 and text[at - 1] < 128)
                    if opens_tag or touches:
                        start = at if opens_tag else word
                        past, rule = longest_compound(text, start, stop, classes, compounds, switches)
                is_compound = rule != 0 and past != at
                dotted = is_compound and rule & ABBREVIATION != 0 and text[past - 1] == 46
                is_greek_question = code == 59 and word_end == at > word + 1 and text[at - 2] | 1 == 0xCF
                if dotted or ((kind >= TERMINAL or is_greek_question) and at >= judged and not is_compound):
                    mark, touching = past - 1 if dotted else at, word if word_end == at else at
                    judged, ended = judge_stop(
                        text, begin, touching, mark, end, classes, listed, ordinals, ordinal_nouns, dotted
                    )
                    sentence_end = judged if ended else end + 1
                if is_compound:
                    if not opens_tag:
                        # It takes the place of the word that it starts with.
                        count, pending = count - 1, int(breaks[count - 1])
                    after, is_counted = past, rule & LINK == 0 or switches & (PUNCTUATION | COUNT_LINKS) != 0
                    word, word_end = past if rule & LINK else start, past
                else:
                    start, after, is_counted = at, _symbol_end(text, after, stop, classes, code), punctuation
                if is_counted:
                    starts[count], ends[count], breaks[count] = start, after, pending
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
