"""Readability formulas, each applied only to the languages that it was made for.

Syllables are counted as groups of vowels, with corrections for each language's spelling. Hyphenation dictionaries do
worse, as they never split off a single letter: against the CMU Pronouncing Dictionary, the English rules get 97% of the
words of the inaugural addresses right, and Pyphen 91%.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array
from tallygram.core.progress import notice
from tallygram.metadata.fields import groups
from tallygram.metadata.row_labels import with_groups
from tallygram.tokens.tokens import Tokens

LONG_WORD = 7
"""The letters that make a word long for LIX."""
# LIX counts letters, so it needs an alphabet that writes vowels and puts spaces between words.
_ALPHABETIC = r"[\p{Latin}\p{Cyrillic}\p{Greek}]"


class Flesch(NamedTuple):
    """A language's reading ease, ``base - by_sentence * words a sentence - by_word * syllables a word``."""

    base: float
    by_sentence: float
    by_word: float
    vowels: str
    """A pattern for a syllable's vowels."""
    further: str | None = None
    """A pattern for the syllables that ``vowels`` misses, as where two vowels are said apart."""
    silent: str | None = None
    """A pattern for the vowels that make no syllable."""


_ENGLISH_FURTHER = (
    r"[^cgst]i[aou]|[aeiouy]ing$|[^gq]u[ao]|[^aeiouylr]le[sd]?$|isms?$|[sdz]n't$|iet|ien[ct]e|[ct]iat|creat"
)
_ENGLISH_SILENT = (
    r"[aeiouy][^aeiouy]+e$|[aeiouy][^aeiouy]*[^aeiouytd]ed$|[aeiouy][^aeiouy]*[^aeiouycgsxzh]e'?s$"
    r"|[aeiouy][^aeiouy]e(?:ly|ments?|ful|less|ness)$|[gq]ues?$"
)
FLESCH = {
    "en": Flesch(206.835, 1.015, 84.6, "[aeiouyé]+", _ENGLISH_FURTHER, _ENGLISH_SILENT),  # Flesch 1948
    "de": Flesch(180, 1, 58.5, "(?:qu)?(?:aa|ee|oo|ie|[ae][iuy]|äu|[aeiouyäöü])"),  # Amstad 1978
    "es": Flesch(206.84, 1.02, 60, "[iuü]*[aeoáéó][iu]?|[iuü]*[íú]|[iuü]+|^y$"),  # Fernández Huerta 1959
    "nl": Flesch(206.84, 0.93, 77, "[ëïöü]?[aeiouyé]+|[ëïöü]"),  # Douma 1960
    "ru": Flesch(206.835, 1.3, 60.1, "[аеёиоуыэюя]"),  # Oborneva 2006
}


def readability_table(tokens: Tokens, languages: pl.Series, by: str) -> pl.DataFrame:
    """``languages`` has each document's. A group is in a language if nine tenths of its words are."""
    values, group_of = groups(tokens.meta, by)
    types, sizes = tokens.vocabulary.series, np.diff(tokens.documents)
    filled = np.flatnonzero(sizes)

    def by_group(of_documents: Array) -> Array:
        return np.bincount(group_of, of_documents, len(values))

    def total(of_types: pl.Series) -> Array:
        sums = np.zeros(len(sizes), np.int64)
        of_tokens = of_types.cast(pl.Int64).clip(0, 255).to_numpy().astype(np.uint8)[tokens.ids]
        sums[filled] = np.add.reduceat(of_tokens, tokens.documents[filled], dtype=np.uint32)
        return by_group(sums)

    words, sentences = by_group(sizes), by_group(tokens.sentence_counts)
    language, syllables = np.full(len(values), None), np.full(len(values), np.nan)
    ease = syllables.copy()
    with np.errstate(divide="ignore", invalid="ignore"):
        sentence_length = words / sentences
        for code in languages.drop_nulls().unique():
            is_own = by_group(sizes * languages.eq_missing(code).to_numpy()) / words >= 0.9
            language[is_own] = code
            if (formula := FLESCH.get(code)) and is_own.any():
                syllables[is_own] = (total(syllables_of(types, formula)) / words)[is_own]
                scores = formula.base - formula.by_sentence * sentence_length - formula.by_word * syllables
                ease[is_own] = scores[is_own]
        lix = sentence_length + 100 * total(types.str.count_matches(r"\pL") >= LONG_WORD) / words
        is_alphabetic = total(types.str.contains(_ALPHABETIC)) / total(types.str.contains(r"\pL")) >= 0.9
    if not is_alphabetic[words > 0].all():
        notice("Text that is not in the Latin, Cyrillic or Greek alphabet has no score, since no formula fits it.")
    columns = {
        "language": pl.Series(language.tolist(), dtype=pl.String),
        "words": words.astype(np.int64),
        "sentences": sentences.astype(np.int64),
        "flesch": ease,
        "flesch_kincaid": np.where(language == "en", 0.39 * sentence_length + 11.8 * syllables - 15.59, np.nan),
        "lix": np.where(is_alphabetic, lix, np.nan),
    }
    return with_groups(pl.DataFrame(columns, nan_to_null=True), values)


def syllables_of(words: pl.Series, formula: Flesch) -> pl.Series:
    """For words in lower case. Every word, a number too, has at least one."""
    counts = words.str.count_matches(formula.vowels).cast(pl.Int64)
    if formula.further and formula.silent:
        counts += words.str.count_matches(formula.further) - words.str.count_matches(formula.silent).cast(pl.Int64)
    return counts.clip(1)
