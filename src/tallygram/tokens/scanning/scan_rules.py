"""Token settings in the form that the scanner takes."""

from functools import lru_cache

from tallygram.core.arrays import Array, Bytes, Keys
from tallygram.tokens.rules.languages import DOTTED_ORDINALS
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning import compounds
from tallygram.tokens.scanning.character_tables import NEWLINE, character_classes
from tallygram.tokens.scanning.listed_words import listed_word_table

# The switches. Those of `compounds` take the bits below.
PUNCTUATION, LETTERS_ONLY, ORDINALS, COUNT_LINKS, ELISION, ORDINAL_NOUNS = (1 << bit for bit in range(16, 22))
ScanRules = tuple[Bytes, Keys, Array, int]
"""Each character's class, the table of listed words, the automaton of compounds, and the switches that are on."""


@lru_cache(maxsize=16)
def scan_rules(settings: TokenSettings) -> ScanRules:
    switches = {
        PUNCTUATION: settings.punctuation or settings.pattern is not None,
        LETTERS_ONLY: settings.letters_only,
        ORDINALS: settings.primary_language in DOTTED_ORDINALS,
        ORDINAL_NOUNS: settings.ordinal_nouns,
    }
    if not settings.letters_only:
        switches |= {
            COUNT_LINKS: settings.links == "count",
            compounds.LINK | compounds.BEFORE_LINK | compounds.DOMAIN: settings.links != "split",
            ELISION: settings.elision,
            compounds.SIGNED_NAME: settings.signed_names,
            compounds.TAG: settings.hashtags,
            compounds.ABBREVIATION: settings.abbreviations,
            compounds.INCLUSIVE: settings.inclusive_forms,
            compounds.GERMAN_INCLUSIVE: settings.inclusive_forms and settings.primary_language == "de",
        }
    chosen = sum(switch for switch, is_on in switches.items() if is_on)
    classes = character_classes()
    if settings.vertical_tabs:
        classes = classes.copy()
        classes[ord("\v")] = NEWLINE
    return classes, listed_word_table(), compounds.automaton(), chosen
