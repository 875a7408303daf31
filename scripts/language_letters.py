"""Regenerate the language identifier's table of letters from Unicode data.

Saved identifiers hold hashes of these values, so the value of an assigned letter must never change.
"""

import unicodedata
from pathlib import Path

import numpy as np
import regex
import xxhash

from tallygram.langid import letters
from tallygram.langid.letters import CJK, LINK_SIGN, MARK, MORE, SEPARATOR, SEVERAL, VALUE_BITS

TABLE = Path(letters.__file__).with_name("letters.npz")
SCRIPTS = """
    Thai Lao Khmer Myanmar Latin Cyrillic Greek Arabic Hebrew Armenian Georgian Ethiopic Thaana Tibetan Hangul
    Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala Tifinagh
""".split()
SCRIPT_PATTERNS = [r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\u30fc]", *(rf"\p{{{name}}}" for name in SCRIPTS)]
SCRIPT_OF = regex.compile("|".join(f"({pattern})" for pattern in [*SCRIPT_PATTERNS, r"\P{Common}"]))

# Writers leave the vowel points of Arabic and Hebrew out as often as not.
IGNORED = regex.compile(
    r"[[\p{Cc}\p{Default_Ignorable_Code_Point}\u0640\u064b-\u0652\u0670[\p{M}&&\p{Hebrew}]]--[\s\x1c-\x1f]]", regex.V1
)
JOINS_LETTER = regex.compile(r"[\p{M}\p{Hangul_Syllable_Type=V}\p{Hangul_Syllable_Type=T}]")
IS_LETTER = regex.compile(r"[[\p{L}\p{M}]--\p{Emoji}]", regex.V1)
# Upper-casing loses the difference between the two i's, and Romanian is typed with either mark below.
ALIKE = str.maketrans({"\u0131": "i", "\u0326": "\u0327"})
MOST_PARTS = 4
TAG = "\U000e0020"


def folded(character: str) -> str:
    text = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return text.translate(ALIKE).replace("i\u0307", "i")


def plain_entry(character: str) -> int:
    if IGNORED.match(character):
        return MARK << VALUE_BITS
    if JOINS_LETTER.match(character):
        value = letters.DOT_ABOVE if character == "\u0307" else xxhash.xxh32_intdigest(character.encode()) >> 12
        return MARK << VALUE_BITS | value
    if IS_LETTER.match(character) and (script := SCRIPT_OF.match(character)):
        return (CJK + script.lastindex - 1) << VALUE_BITS | ord(character)
    return (LINK_SIGN if character in ".:@" else SEPARATOR) << VALUE_BITS


def entries_of(character: str) -> list[int]:
    if not IS_LETTER.match(character):
        return [plain_entry(character)]
    found: list[int] = []
    for entry in map(plain_entry, folded(character)):
        if found and entry >> VALUE_BITS == MARK:
            found[-1] += entry & letters.VALUE_MASK if found[-1] >> VALUE_BITS >= MARK else 0
        else:
            found.append(entry)
    return found if len(found) <= MOST_PARTS else [SEPARATOR]


def main() -> None:
    entries, parts = [], []
    for code in range(0x33480):
        *leading, last = entries_of(chr(code))
        entries.append(SEVERAL << VALUE_BITS | len(parts) if leading else last)
        if leading:
            parts += [*(entry | MORE for entry in leading), last]
    # Only tags, variation selectors and private use lie beyond.
    entries.append(plain_entry(TAG))
    steps = np.diff(np.array(entries, np.uint32), prepend=np.uint32(0))
    np.savez_compressed(TABLE, steps=steps, parts=np.array(parts, np.uint32))


if __name__ == "__main__":
    main()
