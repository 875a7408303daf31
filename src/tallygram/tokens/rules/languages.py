"""What the tokeniser knows of particular languages: abbreviations, elision and stop lists."""

import re
from functools import cache
from pathlib import Path

from tallygram.core.orthography import APOSTROPHES, CLITIC_PATTERN

_STOP_LISTS = Path(__file__).with_name("stopwords")
DOTLESS_I = {"tr", "az", "crh", "gag"}
# These are mostly written in Cyrillic, where a Latin word is a foreign one.
DOTLESS_I_IF_LATIN = {"kk", "tt"}
# These write "3. Mai", where English has "3rd".
DOTTED_ORDINALS = set("de da no nb nn fi et cs sk hu sl hr sr pl tr is lv".split())

# These lists serve every language, so they hold only what is no common word in another. Saved files depend on them.
# No sentence ends after one of these.
TITLES = """
    mr mrs ms messrs dr drs prof st mt capt lt col sgt cpl maj adm gov rev hon pres supt insp cmdr
    Gen Sen Rep Ft Fr Wm Chas Geo Thos vs cf viz mme mlle mm mgr sra srta dra dott Sig Sr hr hrn frl
    bzw vgl ggf evtl dhr mevr проф акад ул св тов ген стр डॉ प्रो
    e.g i.e a.k.a z.B d.h u.a p.ex t.ex bl.a o.a т.е т.к p.s
"""
CLOSING_ABBREVIATIONS = """
    etc inc ltd co corp bros jr esq dept univ ave blvd rd approx est ft lb lbs oz hrs mins yrs
    jan feb apr aug sep sept oct nov dec tues thurs fri calif fla usw ibid др гг руб коп тыс млн
    т.д т.п н.э
"""
NUMBER_LEADERS = "no nos nr vol vols pp fig figs ch chap art sec ext tel ca op mar jun jul рис см"
SENTENCE_OPENERS = """
    A After All Also An And Any As At Because Before But By Did Do For From Had Has Have He Her Here His How However
    I If In Is It Its Let Many Most Mr Mrs My Not Now Of On One Our Please She Since So Some Still Thank Thanks That
    The Their Then There These They This Those To Was We What When Where While Who Why With Yes Yet You Your
    Aber Danach Dann Das Der Die Ein Eine Er Es Ich Im Sie Wir Ce Elle Il Ils Je La Le Les Mais Nous Un Une
    El Las Los Pero Het Hij Ik В Мы Но Он Она Они Это Я
"""
# Before one of these, "3." is an ordinal: months, and what else is commonly numbered.
ORDINAL_NOUNS = """
    januar jänner februar märz april mai juni juli august september oktober november dezember
    marts mars desember tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesäkuuta heinäkuuta elokuuta
    syyskuuta lokakuuta marraskuuta joulukuuta ledna února března dubna května června července srpna září října
    listopadu prosince jahrhundert jahrhunderts jh weltkrieg weltkriegs auflage aufl kapitel klasse platz
    geburtstag lebensjahr jahrestag spieltag bundesliga liga århundrede århundre století yüzyıl
"""

CLITIC_START = re.compile(rf"(?<=[^\W\d_])(?={CLITIC_PATTERN}+\0)")
"""Matches between a word and its English clitic. Here and in `ELISION`, each word ends with a NUL."""
_ELIDED = {
    "fr": "l|d|j|m|t|s|n|c|ç|qu|jusqu|lorsqu|puisqu|quoiqu",
    "it": "l|d|m|t|s|v|c|un|all|dall|dell|nell|sull|coll|quest|quell|senz|anch|com|dov|cos|nessun|tutt",
    "ca": "l|d|m|t|s|n",
}
ELIDED_WORDS = sorted({word for words in _ELIDED.values() for word in words.split("|")})
"""In any text, the scanner cuts these off before a vowel. Where their language is named, `ELISION` does so always."""
ELISION = {code: re.compile(rf"(?i)(?<![^\0])(?:{words})[{APOSTROPHES}](?=[^\0])") for code, words in _ELIDED.items()}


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
