"""Writing Russian, Hindi and Crimean Tatar words in Latin letters, for labels that have little text of their own.

Each function takes lower-case text. People romanise in several ways, so Russian and Hindi have several styles.
"""

import re
import unicodedata


def _table(pairs: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in pairs.split())


_CYRILLIC = _table("а:a б:b в:v г:g д:d е:e з:z и:i к:k л:l м:m н:n о:o п:p р:r с:s т:t у:u ф:f э:e ъ:")
RUSSIAN_STYLES = [
    _table("ё:e ж:zh й:y х:kh ц:ts ч:ch ш:sh щ:shch ы:y ь: ю:yu я:ya"),
    _table("ё:e ж:zh й:i х:h ц:c ч:ch ш:sh щ:sh ы:i ь: ю:yu я:ya"),
    _table("ё:jo ж:zh й:j х:h ц:c ч:ch ш:sh щ:sch ы:y ь:' ю:ju я:ja"),
    _table("ё:yo ж:j й:y х:x ц:c ч:ch ш:sh щ:sh ы:i ь:' ю:yu я:ya"),
]


def russian(text: str, style: dict[str, str]) -> str:
    return text.translate(str.maketrans(_CYRILLIC | style))


_TATAR = _CYRILLIC | _table("ё:yo ж:j й:y х:h ц:ts ч:ç ш:ş щ:şç ы:ı ь: ю:yu я:ya")
_TATAR_PAIRS = _table("къ:q гъ:ğ нъ:ñ дж:c")


def _tatar_word(match: re.Match[str]) -> str:
    word = re.sub("къ|гъ|нъ|дж", lambda pair: _TATAR_PAIRS[pair[0]], match[0])
    word = re.sub("(?<![бвгджзйклмнпрстфхцчшщqğñc])е", "ye", word)
    # Cyrillic shows a front vowel by its neighbours: a soft sign, a plain к or г, or other front vowels.
    is_front = not re.search("[аыqğ]", word) and re.search("[ьеиeёю]|^[кг][оу]", word)
    if is_front and "о" not in word[2:]:
        word = word.translate(str.maketrans("оу", "öü"))
    word = re.sub("(?<=[бвгджзклмнпрстфхцчшщc])[ёюя]", lambda vowel: "öüâ"["ёюя".index(vowel[0])], word)
    if is_front:
        word = word.replace("ю", "yü").replace("ё", "ö")
    return word.translate(str.maketrans(_TATAR))


def crimean_tatar(text: str) -> str:
    return re.sub("[а-яё]+", _tatar_word, text)


_CONSONANTS = _table(
    "क:k ख:kh ग:g घ:gh ङ:n च:ch छ:ch ज:j झ:jh ञ:n ट:t ठ:th ड:d ढ:dh ण:n त:t थ:th द:d ध:dh न:n प:p फ:ph ब:b भ:bh म:m "
    "य:y र:r ल:l व:v श:sh ष:sh स:s ह:h"
)
_DOTTED = _table("ज:z फ:f")
_VOWELS = _table("अ:a आ:A इ:i ई:I उ:u ऊ:U ऋ:ri ए:e ऐ:ai ओ:o औ:au ऑ:o")
_VOWEL_SIGNS = _table("ा:A ि:i ी:I ु:u ू:U ृ:ri े:e ै:ai ो:o ौ:au ॉ:o ्:")
_SYLLABLE = re.compile(f"([{''.join(_CONSONANTS | _VOWELS)}])(\u093c?)([{''.join(_VOWEL_SIGNS)}]?)([ंँ]?)")
_INHERENT = "@"
HINDI_STYLES = [
    {r"A$": "a", r"IN?$": "i", "A": "aa", "I": "ee", "U": "oo", "N": "n", "v": "w", r"(?<=[aeiou]a)e": "ye"},
    {r"(?<=[eIU])N$": "", "A": "a", "I": "i", "U": "u", "N": "n", "ph": "f", r"(?<=[aiu])e": "ye"},
    {r"^([^aeiouAIU]*)A(?=.)": r"\1aa", "A": "a", "I": "i", "U": "u", "N": "n", r"(?<=[^aeiou])ah(?=[^aeiou]|$)": "eh"},
]
"""Substitutions, in order. Capitals are the long vowels and the nasal."""


def _hindi_word(word: str) -> str:
    onsets, vowels = [], []
    for letter, dot, sign, nasal in _SYLLABLE.findall(word):
        onsets.append(_DOTTED.get(letter if dot else "") or _CONSONANTS.get(letter, ""))
        vowel = _VOWELS.get(letter) or (_VOWEL_SIGNS[sign] if sign else "a" if nasal else _INHERENT)
        vowels.append(vowel + "N" * len(nasal))
    # The inherent vowel is silent at the end, and between two syllables that are sounded.
    for at in range(len(vowels) - 1, 0, -1):
        if vowels[at] == _INHERENT and (
            at == len(vowels) - 1 or (vowels[at - 1] and vowels[at + 1] and onsets[at + 1])
        ):
            vowels[at] = ""
    return "".join(map(str.__add__, onsets, vowels)).replace(_INHERENT, "a")


def hindi(text: str, style: dict[str, str]) -> str:
    words = "\n".join(map(_hindi_word, unicodedata.normalize("NFD", text).split()))
    for pattern, replacement in style.items():
        words = re.sub(pattern.replace("[^", "[^\\n"), replacement, words, flags=re.MULTILINE)
    return words.replace("\n", " ")
