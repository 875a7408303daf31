"""How common a text's words are in its language at large, by wordfreq (Speer 2022)."""

import numpy as np
import polars as pl

from tallygram.core.errors import OptionError, check_choice, require
from tallygram.core.languages import parse_code
from tallygram.core.progress import Collector, reporting
from tallygram.stats.keywords.sides import Reference, counts_in_list, list_reference
from tallygram.tokens.rules.settings import TokenSettings

_BILLION = 10**9
# wordfreq needs further packages to look up a word of these languages, but not to read its list.
_SEGMENTED = {"ja", "ko", "zh"}
_LISTED_AS = {"no": "nb", "bs": "sh", "hr": "sh", "sr": "sh", "tl": "fil"}


def general_reference(language: str, words: pl.Series, settings: TokenSettings) -> Reference:
    """How often each of ``words`` occurs in a billion. One that is not listed counts as the rarest that is.

    Numbers, and compounds such as ``well-known``, are left out: wordfreq has only guesses for them.
    """
    wordfreq = require("wordfreq", "frequencies")
    code = parts.language if (parts := parse_code(language)) else language
    code = _LISTED_AS.get(code, code)
    check_choice("list of general frequencies for", code, sorted(wordfreq.available_languages()))
    if settings.unit != "word" or settings.layer not in {"word", "lemma"} or settings.tags:
        raise OptionError("General frequencies are of words, without tags; count words or lemmas, or give other text.")
    shares = wordfreq.get_frequency_dict(code)
    words = words.filter(words.str.contains(r"^[\p{L}\p{M}\p{Cf}'’]+$"))
    rarest, size = min(shares.values()), _BILLION
    is_merged = bool(settings.stem) or settings.layer == "lemma" or code in _SEGMENTED
    if is_merged or settings.stopwords:
        # Under our rules, the forms of a stem or a lemma add up, and stop words leave the total.
        entries = pl.DataFrame({"ngram": list(shares), "count": np.fromiter(shares.values(), float) * _BILLION})
        with reporting(Collector()):
            listed = counts_in_list(entries.cast({"count": pl.Int64}), 1, settings)
        size = int(listed["count"].sum())
    if is_merged:
        counts = words.replace_strict(listed["ngram"], listed["count"], default=0, return_dtype=pl.Int64).to_numpy()
    else:
        # Its own look-up knows how it spells ß, elisions and vowel marks.
        counts = np.array([shares.get(word) or wordfreq.word_frequency(word, code) for word in words]) * _BILLION
    counts = np.maximum(counts, rarest * _BILLION).round().astype(np.int64)
    return list_reference(pl.DataFrame({"ngram": words, "reference": counts}), size, is_whole=False)
