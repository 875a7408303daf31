"""What the tokeniser knows of particular languages: abbreviations, elision and stop lists."""

import re
from functools import cache
from pathlib import Path

from tallygram.core.arrays import Keys
from tallygram.tokens.scanner import ENDS_BEFORE_CAPITAL, LEADS_NUMBER, NEVER_ENDS, abbreviation_table

_STOP_LISTS = Path(__file__).with_name("stopwords")
DOTLESS_I = {"tr", "az", "crh", "gag"}
# These are mostly written in Cyrillic, where a Latin word is a foreign one.
DOTLESS_I_IF_LATIN = {"kk", "tt"}
# These write "3. Mai", where English has "3rd".
DOTTED_ORDINALS = {
    "de",
    "da",
    "no",
    "nb",
    "nn",
    "fi",
    "et",
    "cs",
    "sk",
    "hu",
    "sl",
    "hr",
    "sr",
    "pl",
    "tr",
    "is",
    "lv",
}

# One list serves every language, so it holds only what is no common word in another.
_ABBREVIATIONS = {
    NEVER_ENDS: """
        mr mrs ms messrs dr drs prof st mt capt lt col sgt cpl maj adm gov rev hon pres supt insp cmdr
        Gen Sen Rep Ft Fr Wm Chas Geo Thos vs cf viz mme mlle mm mgr sra srta dra dott Sig Sr hr hrn frl
        bzw vgl ggf evtl dhr mevr проф акад ул св тов ген стр डॉ प्रो
    """,
    ENDS_BEFORE_CAPITAL: """
        etc inc ltd co corp bros jr esq dept univ ave blvd rd approx est ft lb lbs oz hrs mins yrs
        jan feb apr aug sep sept oct nov dec tues thurs fri calif fla usw ibid др гг руб коп тыс млн
    """,
    LEADS_NUMBER: "no nos nr vol vols pp fig figs ch chap art sec ext tel ca op mar jun jul рис см",
}

_APOSTROPHE = "['\u2019\u02bc\u2018]"
ENGLISH_CLITIC = re.compile(rf"(?i)(?<=[^\W\d_])(?=(?:n{_APOSTROPHE}t|{_APOSTROPHE}(?:s|m|d|re|ve|ll))+\0)")
_ELIDED = {
    "fr": "l|d|j|m|t|s|n|c|ç|qu|jusqu|lorsqu|puisqu|quoiqu",
    "it": "l|d|m|t|s|v|c|un|all|dall|dell|nell|sull|coll|quest|quell|senz|anch|com|dov|cos|nessun|tutt",
    "ca": "l|d|m|t|s|n",
}
ELISION = {code: re.compile(rf"(?i)(?<![^\0])(?:{words}){_APOSTROPHE}(?=[^\0])") for code, words in _ELIDED.items()}


@cache
def abbreviations() -> Keys:
    """An entry in lower case stands for its capitalised forms too."""
    meanings: dict[str, int] = {}
    for meaning, words in _ABBREVIATIONS.items():
        for word in words.split():
            meanings |= dict.fromkeys([word, word.capitalize(), word.upper()], meaning)
    return abbreviation_table(meanings)


def lower_case(text: str, dotless_i: bool) -> str:
    """The dot of a dotted capital I is not left behind as a mark."""
    return (text.replace("I", "\u0131") if dotless_i else text).replace("\u0130", "i").lower()


@cache
def stop_list_codes() -> list[str]:
    return sorted(file.stem for file in _STOP_LISTS.iterdir())


@cache
def stop_list(code: str) -> tuple[str, ...]:
    """A built-in list of function words."""
    return tuple((_STOP_LISTS / f"{code}.txt").read_text("utf-8").split())


def stop_lists() -> dict[str, tuple[str, ...]]:
    return {code: stop_list(code) for code in stop_list_codes()}
