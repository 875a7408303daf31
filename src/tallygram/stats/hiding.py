"""Leaving out the rows of a table that hold a function word. Unlike removing stop words, this changes no figure.

`function_words` alone decides which words those are. The table of n-grams drops its rows by id (`hidden_types`), which
spares it spelling them all; the other tables are spelled by the time that they are ranked, and go through `hiding`.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools
from tallygram.core.errors import OptionError, check_choice
from tallygram.core.languages import parse_code
from tallygram.core.options import spell
from tallygram.core.running.threads import thread_map
from tallygram.core.strings import Strings
from tallygram.core.table import Table
from tallygram.counts.ranking import best_rows, ranked_rows
from tallygram.sources.shards import Shards
from tallygram.tokens.characters import Spelling
from tallygram.tokens.layers.labels import WORD_LAYERS
from tallygram.tokens.lists.word_lists import WordList, stop_list_of
from tallygram.tokens.rules.languages import stop_list, stop_list_codes
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.tokens import Tokens

_COMMONEST = 300
_LISTED_SHARE, _OWN_SHARE = 0.04, 0.55
_SHORT_WORD = 4
# In a short text any word that is said a few times has a large share, so a common word needs a count too.
_COMMON_SHARE, _COMMON_COUNT = 1 / 500, 50


def _listed(code: str) -> tuple[str, ...]:
    parts = parse_code(code) if isinstance(code, str) else None
    language = parts.language if parts else code
    check_choice("list of function words", language, stop_list_codes())
    return stop_list(language)


def function_words(settings: TokenSettings, vocabulary: Vocabulary, code: str) -> Bools:
    """Which types are on this language's built-in list."""
    stopwords, words, layers = _listed(code), vocabulary.strings, settings.layer.split("+")
    if layers[0] not in WORD_LAYERS:
        # The tag IN is no function word.
        return np.zeros(len(words), np.bool_)
    if len(layers) > 1:
        words = Strings.from_series(vocabulary.series.str.replace(f"(?:_[^_]*){{{len(layers) - 1}}}$", ""))
    # Treebanks have "n't" as a word of its own.
    settings = replace(settings, stopwords=stopwords, stop_patterns=True, split_clitics=not settings.pretokenized)
    listed = WordList(settings.stopwords, settings) if settings.stem else stop_list_of(settings)
    return listed.holds(words)


def listed_languages(tokens: Tokens) -> list[str]:
    """The languages whose lists of function words each cover a good part of the text that no earlier one covers."""
    commonest = best_rows(tokens.frequencies, _COMMONEST)
    words = tokens.vocabulary.take(commonest)
    listed = {code: function_words(tokens.settings, words, code) for code in stop_list_codes()}
    shares, found = tokens.frequencies[commonest] / len(tokens), []
    while shares[listed[best := max(listed, key=lambda code: shares[listed[code]].sum())]].sum() > _LISTED_SHARE:
        found.append(best)
        shares[listed[best]] = 0
    return found


def likely_function_words(tokens: Tokens, languages: list[str] | None = None) -> Bools:
    """Those of the `listed_languages`; and, in a language with no list, the short and common words."""
    settings, counts = tokens.settings, tokens.frequencies
    listed = np.zeros(len(counts), np.bool_)
    for code in listed_languages(tokens) if languages is None else languages:
        listed |= function_words(settings, tokens.vocabulary, code)
    if settings.stopwords or settings.tags or len(counts) <= _COMMONEST:
        return listed
    # A list may fit in part by chance, as the Polish one fits Finnish, but a language's own covers far more.
    commonest = ranked_rows(counts, 100)
    is_covered = np.average(listed[commonest], weights=counts[commonest]) >= _OWN_SHARE
    lengths = tokens.vocabulary.strings.lengths()
    # Text whose commonest words are long has lost its function words already.
    if is_covered or np.average(lengths[commonest[:10]], weights=counts[commonest[:10]]) > _SHORT_WORD:
        return listed
    guessed = np.flatnonzero((lengths <= _SHORT_WORD) & (counts >= max(_COMMON_SHARE * len(tokens), _COMMON_COUNT)))
    # In Chinese characters every word is short.
    listed[guessed] |= ~tokens.vocabulary.series.gather(guessed).str.contains(r"\p{Han}").to_numpy()
    return listed


def hidden_types(code: str, text: Tokens | Spelling | Shards) -> Bools:
    if isinstance(text, Spelling) or text.settings.unit != "word":
        raise OptionError(f"Characters are no function words; leave out {spell('hide')}.")
    return function_words(text.settings, text.vocabulary, code)


def hiding(
    code: str | None,
    text: Tokens | Shards,
    top: int | None,
    make: Callable[[int | None], Table],
    foreign: pl.Series | None = None,
) -> Table:
    """The first ``top`` rows that ``make`` gives with no listed word in their ``ngram``.

    ``foreign`` holds any of their n-grams that come from another text.
    Without ``top``, the total counts the hidden rows too, as the others are still to come.
    """
    if code is None:
        return make(top)
    listed = text.vocabulary.series.filter(hidden_types(code, text))
    if foreign is not None:
        words = foreign.str.split(" ").explode().drop_nulls().unique().sort()
        listed = listed.append(
            words.filter(function_words(text.settings, Vocabulary(Strings.from_series(words)), code))
        )
    is_hidden = (" " + pl.col("ngram") + " ").str.contains_any(pl.lit(" " + listed + " ").implode())

    def shown(table: Table) -> Table:
        parts = thread_map(lambda part: part.filter(~is_hidden), table)
        if top is None:
            return Table(parts, table.total)
        kept, total = list[pl.DataFrame](), 0
        for part in parts:
            if total < top or not kept:
                kept.append(part.head(max(top - total, 0)))
            total += part.height
        return Table.whole(pl.concat(kept), total)

    return Table.over(make(None), shown)
