"""What happens once for each distinct spelling, not for each token: splitting, folding and stemming."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np

from tallygram.core.arrays import Array, Ints
from tallygram.core.strings import Strings
from tallygram.tokens.rules.languages import CLITIC_START, ELISION, lower_case
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.rules.stemming import stems_of
from tallygram.tokens.scanning import code_points as char
from tallygram.tokens.scanning.character_tables import APOSTROPHE, SYMBOL, UNSPACED, character_classes, classes_in
from tallygram.tokens.spellings.translation import characters_in, translated

_FOLDS = {"\u2018": "'", "\u2019": "'", "\u02bc": "'", "\u00b4": "'", "\u05f4": '"', "\u2010": "-", "\u2011": "-"}
# Wrapped lines' breaks, Armenian intonation, soft hyphens, the Arabic filler, direction marks and variation
# selectors are no part of a word's spelling.
_UNSEEN = "\n\u055b\u055c\u055e"
_UNSEEN += "\u00ad\u034f\u061c\u0640\u200e\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef"
_LIGATURES = "\u0132\u0133\ufb00-\ufb17\ufb4f-\ufc5d\ufc64-\ufdef\ufe80-\ufefc"
_IRREGULAR = re.compile(f"[{''.join(_FOLDS)}{_UNSEEN}{_LIGATURES}]")
_IS_LIGATURE = re.compile(f"[{_LIGATURES}]").match
# Inside a word, as in Persian, a joiner is part of the spelling.
_FINAL_JOINERS = re.compile("(?<![\u200c\u200d])[\u200c\u200d]+(?=\0)")
# Vowel signs and Hangul letters that, though not accents, combine with the character before them.
_COMPOSING = re.compile(
    "[\u09be\u09d7\u0b3e\u0b56\u0b57\u0bbe\u0bd7\u0cc2\u0cd5\u0cd6\u0d3e\u0d57\u0dca\u0dcf\u0ddf\u102e"
    "\u1161-\u1175\u11a8-\u11c2\u1b35\U00010000-\U0001efff]"
)
# Full-width letters and digits, half-width kana, and full-width signs inside words are folded to the usual width.
# Other full-width punctuation stays, being the usual form in Chinese and Japanese.
_OTHER_WIDTH = re.compile("[\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff61-\uff9f]+|[\uff03\uff06\uff20\uff0e](?=\\w)")
_WIDTH_DEPENDS = "\uff03\uff06\uff20\uff0e\uff9e\uff9f"
ARABIC_AND_HEBREW_VOWELS = "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u065f\u0670\u06d6-\u06ed]"
HAMZA_SEATS = dict(zip("\u0622\u0623\u0625\u0671\u0624\u0626", "\u0627\u0627\u0627\u0627\u0648\u064a", strict=True))
_VOWELLED = re.compile(f"{ARABIC_AND_HEBREW_VOWELS}|[{''.join(HAMZA_SEATS)}]")
_ARABIC_OR_HEBREW = re.compile("[\u05d0-\u05ea\u0621-\u064a\u0671]")
_LINK = re.compile(r"://|(?i:^www\.)|^[^@]+@.+\.|\.[a-z]+/.")
_VIRAMA = 9
# Python folds this many bytes outside ASCII in less time than it takes to load the kernels.
_FEW_BYTES = 1 << 14


def _regular(match: re.Match[str]) -> str:
    character = match[0]
    return unicodedata.normalize("NFKC", character) if _IS_LIGATURE(character) else _FOLDS.get(character, "")


def lower(text: str, settings: TokenSettings) -> str:
    """Lower-case by the language's rules."""
    return lower_case(text, settings.dotless_i)


def fold(text: str, settings: TokenSettings) -> str:
    """Give each word of ``text`` its one spelling, short of stemming."""
    if settings.pretokenized:
        return text
    if text.isascii() and "\n" not in text:
        return text if settings.keep_case else lower(text, settings)
    # The curly apostrophe is by far the commonest of these, and `replace` is quicker than a call for each.
    text = _IRREGULAR.sub(_regular, text.replace("\u2019", "'"))
    if "\u200c" in text or "\u200d" in text:
        text = _FINAL_JOINERS.sub("", text + "\0")[:-1]
    if settings.fold_width:
        text = _OTHER_WIDTH.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = unicodedata.normalize("NFC", text)
    # Some letters compose with a mark only in lower case.
    return text if settings.keep_case else unicodedata.normalize("NFC", lower(text, settings))


def folded(strings: Strings, settings: TokenSettings) -> Strings:
    """Fold each string. Where there are many, only the irregular ones go through Python."""
    if settings.pretokenized:
        return strings
    if not settings.dotless_i and strings.data.max(initial=0) < 128 and b"\n" not in (data := strings.data.tobytes()):
        return strings if settings.keep_case else Strings(np.frombuffer(data.lower(), np.uint8), strings.offsets)
    if len(strings.data) < 16 * _FEW_BYTES and np.count_nonzero(strings.data >= 128) < _FEW_BYTES:
        return strings.rewrite(lambda text: fold(text, settings))
    simple, irregular = _folded_simply(strings, settings)
    rows = np.arange(len(strings))
    rows[irregular] = len(strings) + np.arange(len(irregular))
    return Strings.concat([simple, strings.take(irregular).rewrite(lambda text: fold(text, settings))]).take(rows)


def _folded_simply(strings: Strings, settings: TokenSettings) -> tuple[Strings, Ints]:
    """Fold by a table of characters that `fold` fills in. Also gives the strings where that is not enough."""
    codes = characters_in(strings)
    table = np.full(int(codes.max(initial=0)) + 1, -1, np.int32)
    characters = list(map(chr, codes.tolist()))
    for character, result in zip(characters, fold("\0".join(characters), settings).split("\0"), strict=True):
        if len(result) == 1 and len(result.encode()) == len(character.encode()) and _stands_alone(character):
            table[ord(character)] = ord(result)
    return translated(strings, table)


def _stands_alone(character: str) -> bool:
    """Whether a character folds the same way whatever its neighbours are."""
    if unicodedata.combining(character) and unicodedata.combining(character) != _VIRAMA:
        return False
    return character not in "\u03a3\u200c\u200d" + _WIDTH_DEPENDS and not _COMPOSING.match(character)


def cuts_at_apostrophes(settings: TokenSettings) -> bool:
    """Whether `split` may cut a word that holds an apostrophe."""
    return settings.split_clitics or settings.primary_language in ELISION


def fold_alone(character: str, settings: TokenSettings) -> str | None:
    """What a character folds to whatever its neighbours are; ``None`` if they matter, or if `split` may cut at it."""
    if settings.pretokenized:
        return character
    kind = character_classes()[ord(character)]
    cuts = kind == UNSPACED or (kind == APOSTROPHE and cuts_at_apostrophes(settings))
    return fold(character, settings) if _stands_alone(character) and not cuts else None


def has_optional_vowels(text: str, settings: TokenSettings) -> bool:
    """Whether to match this query, or entry of a list, by `unvowelled` forms."""
    return settings.loose_vowels and not settings.pretokenized and bool(_ARABIC_OR_HEBREW.search(text))


def unvowelled(text: str, settings: TokenSettings) -> str:
    """Folded text without the Arabic and Hebrew vowels and the hamza that writers may leave out."""
    if text.isascii() or settings.pretokenized or not settings.loose_vowels:
        return text
    return _VOWELLED.sub(lambda match: HAMZA_SEATS.get(match[0], ""), text)


def is_link(token: str) -> bool:
    """Whether a token is a link or a mail address."""
    return bool(_LINK.search(token))


def stemmed(strings: Strings, settings: TokenSettings) -> Strings:
    """Snowball stems, in English unless the settings name a language."""
    return Strings.from_texts(stems_of(strings.to_list(), settings.primary_language, settings.stemmer))


def split(raw: Strings, settings: TokenSettings, *, unspaced: bool = True) -> Strings:
    """Cut runs of unspaced script into words, and clitics off their hosts. The bytes stay as they are."""
    if settings.pretokenized:
        return raw
    elision = ELISION.get(settings.primary_language)
    # In UTF-8, the letters of unspaced scripts start with a byte from E0 up. E2 starts only punctuation and signs.
    if not (elision or settings.split_clitics or (unspaced and ((raw.data >= 0xE0) & (raw.data != 0xE2)).any())):
        return raw
    classes = classes_in(raw)
    cuts = []
    with_apostrophe = classes & 1 << APOSTROPHE
    if settings.pattern is None:
        if unspaced:
            # A symbol marks a tag or a link, which stays whole.
            cuts.append(cuts_in(raw, classes & (1 << UNSPACED | 1 << SYMBOL) == 1 << UNSPACED, _cut_unspaced))
        if elision:
            cuts.append(cuts_in(raw, with_apostrophe, lambda text: elision.sub("\\g<0>\0", text)))
    if settings.split_clitics:
        cuts.append(cuts_in(raw, with_apostrophe, lambda text: CLITIC_START.sub("\0", text)))
    return cut_at(raw, cuts)


def cut_at(raw: Strings, cuts: list[Ints]) -> Strings:
    """The same bytes with these further bounds."""
    if not any(map(len, cuts)):
        return raw
    is_bound = np.zeros(len(raw.data) + 1, np.bool_)
    for positions in (raw.offsets, *cuts):
        is_bound[positions] = True
    return Strings(raw.data, np.flatnonzero(is_bound))


def _cut_unspaced(text: str) -> str:
    from icu4py.breakers import WordBreaker

    # ICU makes each NUL a segment, so the ends of strings are cut more than once, which is harmless.
    marked = "\0".join(WordBreaker(text.replace("\n", ""), ""))
    if "\n" not in text:
        return marked
    # Each line break, which ICU was not shown, goes back after the character that it followed.
    old, new = (np.frombuffer(string.encode("utf-32-le"), np.uint32) for string in (text, marked))
    letters_before = np.cumsum((old != char.NUL) & (old != char.LINE_FEED))[old == char.LINE_FEED]
    return np.insert(new, np.flatnonzero(new)[letters_before - 1] + 1, char.LINE_FEED).tobytes().decode("utf-32-le")


def cuts_in(raw: Strings, selected: Array, mark_cuts: Callable[[str], str]) -> Ints:
    """Where in ``raw.data`` the function puts NULs into the selected strings."""
    rows = np.flatnonzero(selected)
    if not len(rows):
        return rows
    chosen = raw.take(rows)
    cuts = chosen.rewrite(mark_cuts).offsets
    cuts_per_string = np.diff(np.searchsorted(cuts, chosen.offsets))
    shifts = np.repeat(raw.offsets[rows] - chosen.offsets[:-1], cuts_per_string)
    return np.add(cuts[: len(shifts)], shifts)
