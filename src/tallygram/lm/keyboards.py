"""Exporting a model's words for phone keyboards: AOSP's ``.combined`` and Keyman's word list."""

import time
from collections.abc import Iterator

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Floats, Ints, offsets_from, owners
from tallygram.core.errors import OptionError
from tallygram.core.files import PathLike, exporting, extension_of
from tallygram.core.languages import read_code
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.counts.ranking import ranked_rows
from tallygram.lm.block_list import BlockList
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.storage.model_words import MARKERS
from tallygram.tokens.rules.languages import stop_list, stop_list_codes

_FOLLOWERS = 3
_POWER_ITERATIONS = 10
_LONGEST_WORD = 47
"""AOSP's limit."""
_HIGHEST_FREQUENCY = 255
# A language's own function words make up more of a text than this, and a neighbour's mostly less.
_FUNCTION_WORD_SHARE = 0.3
_Followers = dict[int, list[tuple[int, float]]]
"""Each word's likeliest next words, with their probabilities."""


def write_word_list(model: NgramModel, path: PathLike, block: list[str], language: str | None) -> None:
    if model.settings.unit != "word" or model.settings.stem:
        raise OptionError("A keyboard's list holds whole words; export a model of words, not of characters or stems.")
    words, extension = model.words, extension_of(path)
    blocked = BlockList(block, model.settings)
    # Neither format can quote its separators, and Keyman reads a "#" as the start of a comment.
    fits = words.vocabulary.series.str.contains(rf"^[^#,=\s][^,=\s]{{0,{_LONGEST_WORD - 1}}}$").to_numpy()
    allowed = words.suggestible & fits & ~blocked.holds(words.vocabulary.strings)
    counts = _counts(model)
    rows = ranked_rows(counts)
    rows = rows[allowed[rows]]
    if extension == "combined":
        locale = _locale(model, language or model.settings.language, counts)
        lines = _combined(model, locale, rows, counts, _followers(model, allowed, blocked))
    else:
        lines = (f"{words.usual[at]}\t{round(counts[at])}\n" for at in rows)
    with exporting(path, extension) as file:
        file.write("".join(lines).encode())


def _counts(model: NgramModel) -> Floats:
    """An estimate of how often each word occurred, since a model keeps no counts.

    A word occurred at least once for each distinct longest n-gram that it ends, and in most text hardly more often.
    """
    trie, end = model.trie, model.words.end
    contexts, opening = np.zeros(trie.sizes[0]), model.words.start
    for level in range(1, trie.order):
        # The n-grams that open a sentence come last in each level, and none is the end of a longer one.
        opening = int(trie.degrees(level - 1, slice(opening)).sum())
        nodes = slice(None) if level + 1 == trie.order else slice(opening, None)
        contexts += np.bincount(trie.words(level, nodes), minlength=len(contexts))
    # Where rare n-grams were pruned, the probabilities tell more. About half of all words occur once, so the median
    # share stands for a count of 1.
    shares = _long_run_shares(model)[:end]
    once = np.median(shares[shares > 0]) if shares.any() else 1
    return np.asarray(np.maximum(contexts[:end], np.minimum(shares / once, 1e9)).clip(1))


def _long_run_shares(model: NgramModel) -> Floats:
    """Each word's share of a long text: the stationary distribution of the bigrams, by power iteration.

    Kneser-Ney's unigrams will not do, as they measure how many words a word follows and not how often it occurs.
    """
    trie, end, start = model.trie, model.words.end, model.words.start
    shares = unigrams = trie.values(0) * (np.arange(trie.sizes[0]) != start)
    if model.order > 1:
        firsts, words, values = owners(offsets_from(trie.degrees(0))), trie.words(1), trie.values(1)
        for _ in range(_POWER_ITERATIONS):
            before = shares / (shares.sum() or 1)
            before[start], before[end] = before[end], 0
            shares = np.bincount(words, before[firsts] * values, len(shares)) + before @ trie.weights(0) * unigrams
    return np.asarray(shares)


def _locale(model: NgramModel, language: str | None, counts: Floats) -> str:
    """Android offers a dictionary only in its own language, so a wrong one would go unused."""
    if language is None:
        words, total = model.words, counts[model.words.suggestible].sum()
        known = {code: words.index.keys() & set(stop_list(code)) for code in stop_list_codes()}
        count, language = max((sum(counts[words.index[word]] for word in known[code]), code) for code in known)
        if count <= _FUNCTION_WORD_SHARE * total:
            raise OptionError(f"An Android dictionary names its language; give it, as in {spell('language', 'cy')}.")
        notice(f"Going by its commonest words, the list's language is {language}; if not, give {spell('language')}.")
    read_code(language)
    return language.replace("-", "_")


def _combined(model: NgramModel, locale: str, rows: Ints, counts: Floats, followers: _Followers) -> Iterator[str]:
    usual, shares = model.words.usual, np.log(counts) / np.log(counts[rows].max(initial=2))
    frequencies = np.rint(1 + (_HIGHEST_FREQUENCY - 1) * shares).astype(int)
    yield f"dictionary=main:{locale.lower()},locale={locale},description=Tallygram,date={int(time.time())},version=1\n"
    for at in rows.tolist():
        yield f" word={usual[at]},f={frequencies[at]}\n"
        for follower, share in followers.get(at, ()):
            # The format gives a pair a frequency from its second word's own up to the highest.
            frequency = frequencies[follower] + (_HIGHEST_FREQUENCY - frequencies[follower]) * share
            yield f"  bigram={usual[follower]},f={round(frequency)}\n"


def _followers(model: NgramModel, allowed: Bools, blocked: BlockList) -> _Followers:
    if model.order == 1:
        return {}
    trie = model.trie
    pairs = pl.DataFrame({"first": owners(offsets_from(trie.degrees(0))), "word": trie.words(1), "p": trie.values(1)})
    pairs = pairs.filter(np.append(allowed, [False] * len(MARKERS))[pairs["word"]])
    best = pairs.sort("p", descending=True, maintain_order=True).group_by("first").head(_FOLLOWERS)
    texts = model.words.spellings.to_list()
    is_kept = [not blocked.ends_phrase([texts[first]], texts[word]) for first, word, _ in best.iter_rows()]
    return best.filter(pl.Series(is_kept, dtype=pl.Boolean)).rows_by_key("first")
