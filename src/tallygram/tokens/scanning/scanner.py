"""Finding where tokens and sentences start and end in UTF-8 text, in one pass.

`scan` is a hand-written lexer. It looks up each character's class (letter, digit, blank, apostrophe...) and acts on it:

- A letter or digit starts a word, which runs on over combining marks, inner apostrophes and hyphens (`_word_end`).
- White space emits nothing, but raises the *break* that will be noted before the next token.
- Punctuation may be part of a *compound*, such as a link, a #tag or "U.S.", which a finite automaton matches from the
  start of the word that it touches (`compounds`). Otherwise it is a token, or a gap if punctuation is not counted.
  A full stop or the like is judged by its context (`sentence_ends`), and by the table of ``listed`` words such as "Dr".

The classes are numbered so that ranges can be tested: letters and digits up to `UNSPACED`, then what continues a word
up to `INVISIBLE`, then white space up to `NEWLINE`, and then punctuation.

Most text is plain words between single spaces, so there is a fast path. `_plain_words` classifies 64 bytes at once with
SIMD comparisons, which give a bit for each byte, and finds the edges of all their words by shifting those masks.
It stops at the first byte that needs the rules above.
"""

import numpy as np

from tallygram.core.arrays import Bools, Bytes, Ids, Ints, Keys
from tallygram.core.compiling.kernels import bytes_between, inline, kernel, trailing_zeros
from tallygram.tokens.scanning import code_points as char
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
)
from tallygram.tokens.scanning.compounds import ABBREVIATION, LINK, longest_compound
from tallygram.tokens.scanning.listed_words import ELIDED, meaning_of
from tallygram.tokens.scanning.scan_rules import (
    COUNT_LINKS,
    ELISION,
    LETTERS_ONLY,
    ORDINAL_NOUNS,
    ORDINALS,
    PUNCTUATION,
    ScanRules,
)
from tallygram.tokens.scanning.sentence_ends import judge_stop

# The breaks: what stands between a token and the one before it. That is nothing, white space, something that is not
# counted, or the end of a sentence. Where there are several, the highest counts.
TOUCH, SPACE, GAP, SENTENCE = range(4)
_ELIDING_LETTERS = sum(1 << ord(letter) - ord("a") for letter in "aeiouh")


@inline
def _causes_elision(text: Bytes, at: int, end: int) -> bool:
    # Whether the word at `at` starts with a vowel, an h or a digit, unlike the English of "c'mon" and "all's".
    code, after = decode(text, at, end)
    if code >= char.ASCII_END or code <= char.NINE:
        return code < char.LATIN_END
    letter = code | char.LOWER_CASE_BIT
    if letter != char.Y:
        return _ELIDING_LETTERS >> letter - char.A & 1 != 0
    # The y of "n'y" and "d'yeux" is French; that of "d'you", "d'ye" and "d'ya" is English.
    second, after = decode(text, after, end)
    second |= char.LOWER_CASE_BIT
    has_u = decode(text, after, end)[0] | char.LOWER_CASE_BIT == char.U
    return not (second == char.A or second == (char.O if has_u else char.E))


@inline
def _word_end(
    text: Bytes, start: int, at: int, end: int, classes: Bytes, listed: Keys, switches: int, first: int, wrapped: bool
) -> int:
    # Where a word ends. `at` is just past its first character, which is at `start` and whose class is `first`.
    last, letters_only = first, switches & LETTERS_ONLY != 0
    while at < end:
        code, after = decode(text, at, end)
        kind = int(classes[code])
        if kind <= UNSPACED:
            if (kind == UNSPACED) != (first == UNSPACED) or (letters_only and kind == DIGIT):
                break
            last = kind
        elif kind == NEWLINE and wrapped and first == UNSPACED:
            # In scripts without spaces, a line may wrap in the middle of a word.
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
            # These stay inside a token too: the separators of 1,000.5, Catalan's l·l, and a Hebrew acronym's quote.
            separator = code == char.DOT or code == char.COMMA or code == char.WIDE_DOT
            separator = separator or char.ARABIC_DECIMAL_POINT <= code <= char.ARABIC_THOUSANDS_MARK
            catalan = code == char.MIDDLE_DOT and text[at - 1] | char.LOWER_CASE_BIT == char.L
            catalan = catalan and following <= UPPER and text[after] | char.LOWER_CASE_BIT == char.L
            hebrew = code == char.QUOTE and following == CASELESS and text[at - 2] == text[after] == char.HEBREW_LEAD
            if not (joins or catalan or hebrew or (separator and last == DIGIT and following == DIGIT)):
                break
        at = after
    return at


@inline
def _symbol_end(text: Bytes, at: int, end: int, classes: Bytes, first: int) -> int:
    # Where the token ends that starts with the sign `first`, just before `at`. It is a run of full stops or hyphens,
    # a flag, or one sign with its marks and joined emoji.
    last = first
    half_flag = char.FLAG_A <= first <= char.FLAG_Z
    while at < end:
        code, after = decode(text, at, end)
        kind = classes[code]
        repeated = code == first and (first == char.DOT or first == char.HYPHEN)
        joined = kind == SYMBOL and (
            last == char.ZERO_WIDTH_JOINER or (half_flag and char.FLAG_A <= code <= char.FLAG_Z)
        )
        if not (repeated or joined or kind == MARK or kind == INVISIBLE):
            break
        last, at, half_flag = code, after, False
    return at


@inline
def _bytes_equal(text: Bytes, at: int, byte: int) -> np.uint64:
    return np.uint64(bytes_between(text, at, byte, byte))


@inline
def _common_letters(text: Bytes, at: int) -> np.uint64:
    # A mask of those of 64 bytes that belong to Latin, Cyrillic or Devanagari letters. Bit k stands for byte k, so
    # `mask >> one` asks about the next byte, and `mask << one` about the one before.
    one, two = np.uint64(1), np.uint64(2)
    letters = bytes_between(text, at, char.A, char.Z) | bytes_between(text, at, char.CAPITAL_A, char.CAPITAL_Z)
    if bytes_between(text, at, char.ASCII_END, 0xFF):
        # Two bytes: C3 leads À to ÿ, of which C3 97 is × and C3 B7 is ÷; C4 to C9 lead more Latin; D0 and D1, Cyrillic.
        signs = _bytes_equal(text, at, 0x97) | _bytes_equal(text, at, 0xB7)
        pairs = _bytes_equal(text, at, 0xC3) & ~(signs >> one) | bytes_between(text, at, 0xC4, 0xC9)
        pairs |= bytes_between(text, at, 0xD0, 0xD1)
        # Three bytes: Devanagari from E0 A4 80 to E0 A5 A1, short of its punctuation. A4 84 to A4 B9 are its letters
        # proper, and the rest are taken for marks, which start no word.
        first_half = _bytes_equal(text, at, 0xA4)
        second_half = _bytes_equal(text, at, 0xA5) & bytes_between(text, at, 0x80, 0xA1) >> one
        triples = _bytes_equal(text, at, 0xE0) & (first_half | second_half) >> one
        marks = triples & ~(first_half >> one & bytes_between(text, at, 0x84, 0xB9) >> two)
        letters |= pairs | pairs << one | triples | triples << one | triples << two
        letters &= ~(marks & ~(letters << one))
    return np.uint64(letters)


@inline
def _plain_words(text: Bytes, at: int, wrapped: bool, punctuation: bool) -> tuple[np.uint64, np.uint64, np.uint64]:
    # Looks at 64 bytes that start with a letter, up to the first thing that needs the full rules. Returns masks of
    # the words' first bytes, of the bytes just after them, and of the uncounted commas, which leave a gap.
    one = np.uint64(1)
    letters, spaces = _common_letters(text, at), _bytes_equal(text, at, char.SPACE)
    if wrapped:
        spaces |= _bytes_equal(text, at, char.LINE_FEED) & letters >> one
    commas = np.uint64(0) if punctuation else _bytes_equal(text, at, char.COMMA) & letters << one & spaces >> one
    other = ~(letters | spaces | commas)
    # The first other byte ends a word too, if it is ASCII punctuation that cannot join it to what follows.
    ending = (
        bytes_between(text, at, char.NUL, char.AMPERSAND)
        | bytes_between(text, at, char.LEFT_PARENTHESIS, char.COMMA)
        | bytes_between(text, at, char.DOT, char.SLASH)
        | bytes_between(text, at, char.COLON, char.AT)
    )
    # Subtracting one sets the bits below the lowest that is set, and clears that one.
    plain = (other - one) & ~other | other & ~(other - one) & ending
    return letters & ~(letters << one), ~letters & letters << one & plain, commas


@inline
def _colour_code_end(text: Bytes, at: int, end: int) -> int:
    # A terminal's colour code is ESC, "[", numbers with semicolons, and "m" or "K". `at` is just past the "[".
    while at < end and char.ZERO <= text[at] <= char.SEMICOLON:
        at += 1
    return at + int(at < end and (text[at] == char.M or text[at] == char.CAPITAL_K))


@kernel
def scan(
    text: Bytes, bounds: Ints, wrapped: Bools, low: int, high: int, rules: ScanRules,
    starts: Ids, ends: Ids, breaks: Bytes,
) -> tuple[int, int]:  # fmt: skip
    """Find the tokens from ``low`` to ``high``, each of which is a document bound or a `next_cut`.

    ``bounds`` are the documents', and in one that is ``wrapped`` a single line break is only a space.
    The outputs have room for a token a byte. Returns the number of tokens and the break after the last.
    """
    classes, listed, compounds, switches = rules
    punctuation, letters_only = switches & PUNCTUATION != 0, switches & LETTERS_ONLY != 0
    ordinals, ordinal_nouns = switches & ORDINALS != 0, switches & ORDINAL_NOUNS != 0
    # `pending` is the break that has built up since the last token.
    count, pending = 0, TOUCH
    for document in range(len(wrapped)):
        begin, end = bounds[document], bounds[document + 1]
        at, stop = max(begin, low), min(end, high)
        pending = SENTENCE if begin >= low else TOUCH
        # `word` to `word_end` is the latest word. Marks before `judged` have had their verdict, and if that was an
        # end, the sentence closes at `sentence_end`, after any closing quotes.
        word, word_end, judged, sentence_end, newlines = at, at, at, end + 1, 0
        while at < stop:
            code, after = decode(text, at, end)
            kind = int(classes[code])
            if kind <= UNSPACED and not (letters_only and kind == DIGIT):
                newlines = 0
                if (kind <= UPPER or char.DEVANAGARI_START <= code < char.DEVANAGARI_END) and at + 64 <= stop:
                    word_starts, word_ends, commas = _plain_words(text, at, wrapped[document], punctuation)
                    if word_ends and word_starts & np.uint64(1):
                        while word_ends:
                            word, last = at + trailing_zeros(word_starts), trailing_zeros(word_ends)
                            word_end = at + last
                            starts[np.uint64(count)], ends[np.uint64(count)] = word, word_end
                            breaks[np.uint64(count)] = pending
                            count, pending = count + 1, SPACE + int(np.int64(commas >> np.uint64(last)) & 1)
                            word_starts &= word_starts - np.uint64(1)
                            word_ends &= word_ends - np.uint64(1)
                        at, pending = word_end, TOUCH
                        continue
                after = _word_end(text, at, after, stop, classes, listed, switches, kind, wrapped[document])
                word, word_end = at, after
                starts[count], ends[count], breaks[count] = at, after, pending
                count, pending = count + 1, TOUCH
            elif code == char.ESCAPE and after < stop and text[after] == char.LEFT_BRACKET:
                after = _colour_code_end(text, after + 1, stop)
            elif kind == BLANK:
                pending = max(pending, SPACE)
            elif kind == NEWLINE:
                newlines += 1
                pending = max(pending, SPACE if wrapped[document] and newlines == 1 else SENTENCE)
            elif kind != INVISIBLE:
                newlines = 0
                touches = word < word_end == at
                opens_tag, start, past, rule = False, word, at, 0
                # The automaton is spared most punctuation: commas, dashes, quotes and a mark before a space are in
                # no compound. The exception is the sign of "C#".
                is_common = code == char.COMMA or char.FIRST_DASH <= code <= char.LAST_QUOTE
                if code == char.HASH or (not is_common and at + 1 < stop and text[at + 1] > char.QUOTE):
                    opens_tag = code == char.HASH or code == char.AT or code == char.WIDE_HASH or code == char.WIDE_AT
                    # A tag starts after a space, but one #tag may follow another with none.
                    opens_tag &= not touches or (code == text[word] == char.HASH and text[at - 1] < char.ASCII_END)
                    if opens_tag or touches:
                        start = at if opens_tag else word
                        past, rule = longest_compound(text, start, stop, classes, compounds, switches)
                is_compound = rule != 0 and past != at
                dotted = is_compound and rule & ABBREVIATION != 0 and text[past - 1] == char.DOT
                # Greek asks with a semicolon. Its letters have two lead bytes, which differ in their lowest bit.
                is_greek_question = (
                    code == char.SEMICOLON and word_end == at > word + 1 and text[at - 2] | 1 == char.GREEK_LEAD
                )
                if dotted or ((kind >= TERMINAL or is_greek_question) and at >= judged and not is_compound):
                    mark, touching = past - 1 if dotted else at, word if word_end == at else at
                    judged, ended = judge_stop(
                        text, begin, touching, mark, end, classes, listed, ordinals, ordinal_nouns, dotted
                    )
                    sentence_end = judged if ended else end + 1
                if is_compound:
                    if not opens_tag:
                        # The compound takes the place of the word that it starts with.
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
    """Where to part a long text among threads: the first letter that follows a character in ``after``, or ``end``."""
    while at < end and char.FIRST_TAIL <= text[at] <= char.LAST_TAIL:
        at += 1
    open_place = False
    while at < end:
        code, following = decode(text, at, end)
        kind = classes[code]
        if open_place and (kind < DIGIT or (kind == UNSPACED and text[at - 1] != char.LINE_FEED)):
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
