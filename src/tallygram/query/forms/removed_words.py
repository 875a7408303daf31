"""Stop words and ``tags`` choose what is counted. A word that a query names is found all the same."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Bools, Ids
from tallygram.query.forms.text_forms import Searched, kept_with_tokens, with_layers
from tallygram.reading.corpus import Corpus
from tallygram.sources.opening import tokenize
from tallygram.tokens.layers.labels import has_tag
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.tokenizer import tokenize_batches
from tallygram.tokens.tokens import Tokens

REMOVING_OPTIONS = ("stopwords", "numbers", "min_word_count", "tags")


class Collocates(NamedTuple):
    """With the option ``tags``, a window is still measured in all words, and only those with the tags are counted."""

    words: Tokens
    """The tokens whatever their tags."""
    ids: Ids
    """For each of those, its id in the counted vocabulary, or one past the last id if it lacks the tags."""


def removing_nothing(settings: TokenSettings) -> TokenSettings:
    return replace(settings, stopwords=(), numbers=True, min_word_count=1, tags=())


def words_of_query(query: str, settings: TokenSettings) -> Tokens:
    return tokenize(Corpus.from_texts([query]), replace(settings, sentence_pattern=None, layer="word"))


def may_name_removed(query: str, settings: TokenSettings) -> bool:
    if settings.unit != "word" or (whole := removing_nothing(settings)) == settings:
        return False
    if settings.tags:
        return True
    return len(words_of_query(query, settings)) < len(words_of_query(query, whole))


@kept_with_tokens
def with_every_word(tokens: Tokens) -> Tokens:
    return tokenize_batches([tokens.text], removing_nothing(tokens.settings), keep_text=True)


def counted_entries(text: Searched, tokens: Tokens) -> Bools:
    """Which entries of a fuller text ``tokens`` count."""
    assert text.spelling is not None
    vocabulary, types = text.spelling
    is_counted = (tokens.vocabulary.ids_of(vocabulary.strings) < len(tokens.vocabulary))[types]
    return np.asarray(is_counted & has_tag(text.layers, tokens.settings.tags) if tokens.settings.tags else is_counted)


def collocates_of(tokens: Tokens) -> Collocates:
    return _tagged_collocates(tokens) if tokens.settings.tags else Collocates(tokens, tokens.ids)


@kept_with_tokens
def _tagged_collocates(tokens: Tokens) -> Collocates:
    words = tokenize_batches([tokens.text], replace(tokens.settings, tags=()), keep_text=True)
    text, ids = with_layers(words), tokens.vocabulary.ids_of(words.vocabulary.strings)[words.ids]
    ids[~counted_entries(text, tokens)[text.stream.ids]] = len(tokens.vocabulary)
    return Collocates(words, ids)
