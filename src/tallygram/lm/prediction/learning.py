"""What a predictor keeps of the user's own writing."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tallygram.core.orthography import UNSPACED_SCRIPTS
from tallygram.core.progress import Collector, reporting
from tallygram.core.strings import Strings
from tallygram.lm.block_list import BlockList
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.options import KNESER_NEY, Recipe
from tallygram.reading.corpus import Corpus
from tallygram.sources.opening import tokenize
from tallygram.tokens.rules.settings import TokenSettings

LEARNED_CHARACTERS = 1 << 20
_ORDER = 3
_STRING = re.compile(rf"[^\s{UNSPACED_SCRIPTS}]+")
is_private = re.compile(r"\d|\w@\w|:[/\\]|\w\w\.[a-z]{2}|\w\.(?i:com\b|org\b|net\b|[a-z]+/)|\w[/\\]\w+[/\\]\w").search
"""Whether a string holds a digit, as passwords and codes do, or is an address."""
# What is left out ends its sentence, so that its neighbours are not learned as a pair.
_CUT = "\n"


class Learned(NamedTuple):
    model: NgramModel
    seen_once: frozenset[str]


def remembered(earlier: list[str], new: Iterable[str]) -> list[str]:
    """The latest of the texts, with nothing private in the new ones."""
    texts, room = [], LEARNED_CHARACTERS
    for text in reversed(list(new)):
        if room > 0 and text:
            texts.append(_STRING.sub(lambda found: _CUT if is_private(found[0]) else found[0], text)[-room:])
            room -= len(texts[-1])
    for text in reversed(earlier):
        if room > 0:
            texts.append(text[-room:])
            room -= len(text)
    return texts[::-1]


def without(texts: list[str], words: Iterable[str], settings: TokenSettings) -> list[str]:
    """The texts with these words and phrases cut out, and the words that hold them."""
    tokens = tokenize(Corpus.from_texts(texts, line_breaks="end"), settings.rules_only())
    listed, strings = BlockList(words, tokens.settings), tokens.vocabulary.strings
    is_listed = listed.holds(strings)[tokens.ids]
    starts, sizes, _ = listed.phrase_matches(tokens.stream, strings)
    for start, size in zip(starts, sizes, strict=True):
        is_listed[start : start + size] = True
    positions = is_listed.nonzero()[0]
    kept, (starts, ends) = tokens.text.texts, tokens.byte_spans(positions)
    data = kept.data.copy()
    for start, end in zip(starts, ends, strict=True):
        data[start:end] = ord(_CUT)
    return [re.sub(f"{_CUT}+", _CUT, text) for text in Strings(data, kept.offsets).to_list()]


def learned_from(texts: list[str], settings: TokenSettings) -> Learned | None:
    """Nothing while there is no word."""
    from tallygram.lm.training.from_text import train

    with reporting(Collector()):
        corpus = Corpus.from_texts(texts, line_breaks="end")
        tokens = tokenize(corpus, settings, keep_text=False)
        if not len(tokens):
            return None
        parts = train(corpus, Recipe(_ORDER), {"settings": settings, "punctuation": settings.punctuation})
    once = tokens.vocabulary.take((tokens.frequencies == 1).nonzero()[0])
    return Learned(NgramModel(*parts, KNESER_NEY), frozenset(once))
