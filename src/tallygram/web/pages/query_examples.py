"""Queries to try, made of the open text's own words, so that each one finds something."""

import re
from collections.abc import Iterator

import polars as pl

from tallygram.analyses.ngrams import ngrams
from tallygram.query.search import find
from tallygram.sources.opening import tokenize
from tallygram.tokens.tokens import Tokens
from tallygram.views import shape
from tallygram.web.opening.corpus import Selection

# Other characters may be signs of the query syntax.
_PLAIN = r"^[\p{L}\p{M}]+$"
_SAMPLE_TOKENS = 200_000


def examples(selection: Selection) -> list[tuple[str, str]]:
    """Each query, and what it finds."""

    def make() -> list[tuple[str, str]]:
        if (tokens := selection.tokens).settings.unit != "word":
            return []
        sample = tokens.select(tokens.documents[:-1] < _SAMPLE_TOKENS)
        tried = [*_of_words(sample, selection), *(_of_tags(sample) if selection.corpus.is_tagged else ())]
        return [(query, meaning) for query, meaning in tried if find(sample, query, quietly=True)]

    return selection.corpus.remember(("examples", selection.key), make)


def _commonest(tokens: Tokens) -> list[str]:
    return ngrams(tokens, top=100).filter(pl.col("ngram").str.contains(_PLAIN))["ngram"].to_list()


def _of_words(tokens: Tokens, selection: Selection) -> Iterator[tuple[str, str]]:
    if len(words := _commonest(shape.content_words(tokens, selection.language) or tokens)) < 2:
        return
    word, other = sorted(words[:5], key=len, reverse=True)[:2]
    yield word, "The word itself"
    yield f"{word}*", "Any word that starts in this way"
    yield f"({word}|{other})", "Either word"
    yield f"{_commonest(tokens)[0]} * {word}", "Any one word between these"
    yield f"{_commonest(tokens)[0]} ... {other}", "Up to four words between these"


def _of_tags(tokens: Tokens) -> Iterator[tuple[str, str]]:
    tags = [tag for tag in ngrams(tokenize(tokens, layer="pos"))["ngram"] if re.fullmatch(r"\w+", tag)]
    # In nearly every set of tags, those of nouns start with N and those of verbs with V.
    noun, verb = (next((tag for tag in tags if tag.startswith(letter)), None) for letter in "NV")
    if noun is None or verb is None or not (verbs := _commonest(tokenize(tokens, layer="lemma", tags=verb))):
        return
    yield f"{{{verbs[0]}}}", "Every form of this lemma"
    yield f"{{{verbs[0]}}}_{verb}", f"The same, where its tag is {verb}"
    yield f"_{verb} ... _{noun}", "One tag, and soon after it another"
    yield f'[lemma="{verbs[0]}"] []{{0,2}} [pos="{noun}"]', "CQL: the lemma, up to two tokens, and the tag"
