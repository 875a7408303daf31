"""Lemmas for plain text, from simplemma's dictionaries: one for each spelling, and then the exceptions by context."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Ids, Ints
from tallygram.core.errors import OptionError, require
from tallygram.core.options import spell
from tallygram.core.strings import Strings
from tallygram.reading.tagged.layers import Layer, Layers, distinct_rows
from tallygram.tokens.characters import parts_of
from tallygram.tokens.layers.english_lemmas import HEADWORDS, USUAL
from tallygram.tokens.layers.lemma_context import (
    CONTRACTION_JOINT,
    MAY_BE_CONTRACTED,
    Neighbours,
    english_exceptions,
    german_exceptions,
)
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings import forms
from tallygram.tokens.stream import Stream, expand, frequencies

_ENOUGH_WORDS = 200
_COMMONEST = 30
_OTHER_CODES = {"no": "nb", "sr": "hbs", "hr": "hbs", "bs": "hbs", "fil": "tl"}


class Apart(NamedTuple):
    """A text with its contractions taken apart."""

    stream: Stream
    words: Strings
    sizes: Ids
    """How many tokens each id of the original became."""


def needs_case(settings: TokenSettings) -> bool:
    """Whether lemmas must be found before lower-casing, since capitals mark the language's nouns."""
    return settings.lemmas_in_context and settings.primary_language == "de"


def splits_contractions(settings: TokenSettings) -> bool:
    """Whether ``don't`` is two lemmas. Tokens that the user has fixed stay whole."""
    return _is_english_in_context(settings) and not settings.pretokenized and settings.pattern is None


def _is_english_in_context(settings: TokenSettings) -> bool:
    return settings.lemmas_in_context and settings.primary_language in ("", "en")


def contraction_parts(words: Strings) -> Strings:
    """The same bytes, cut between each host and its clitic."""
    candidates = words.to_series().str.contains(MAY_BE_CONTRACTED).to_numpy()
    return forms.cut_at(words, [forms.cuts_in(words, candidates, lambda text: CONTRACTION_JOINT.sub("\0", text))])


def contractions_apart(stream: Stream, words: Strings) -> Apart:
    pieces = contraction_parts(words)
    unique = Layer.of(pieces)
    parts = parts_of(words, pieces, np.searchsorted(pieces.offsets, words.offsets), unique.codes)
    streams = stream.sliced()
    return Apart(expand(streams, [parts] * len(streams)), unique.values, parts.sizes)


def with_lemmas(layers: Layers, ids: Ids, settings: TokenSettings) -> Layers:
    """These layers, with each spelling's usual lemma if they have none."""
    if "lemma" in layers:
        return layers
    words = layers["word"]
    counts = np.bincount(words.codes, frequencies(ids, len(words.codes)), len(words.values)).astype(np.int64)
    lemmas = Layer.of(_lemmas_of(words.values, counts, settings))
    return layers | {"lemma": Layer(lemmas.values, lemmas.codes[words.codes])}


def with_lemmas_in_context(layers: Layers, stream: Stream, settings: TokenSettings) -> tuple[Layers, Stream, Ids]:
    """`with_lemmas`, corrected by context.

    An entry is a distinct combination of word, lemma and tags, so a word with an unusual lemma gets a new entry.
    Returns the layers, the stream of new entries, and for each entry the old one that it came from.
    """
    origins = np.arange(len(layers["word"].codes), dtype=np.uint32)
    if "lemma" in layers:
        return layers, stream, origins
    layers = with_lemmas(layers, stream.ids, settings)
    places, codes, others = _exceptions(layers, stream, settings)
    if not len(places):
        return layers, stream, origins
    (entries, codes), rows = distinct_rows([stream.ids[places], codes])
    ids = stream.ids.copy()
    ids[places] = len(origins) + rows
    usual = layers["lemma"]
    lemmas = Layer.of(Strings.concat([usual.values.take(usual.codes), others.take(codes)]))
    origins = np.append(origins, entries)
    layers = {name: Layer(layer.values, layer.codes[origins]) for name, layer in layers.items()}
    return layers | {"lemma": lemmas}, replace(stream, ids=ids), origins


def _exceptions(layers: Layers, stream: Stream, settings: TokenSettings) -> tuple[Ints, Ids, Strings]:
    """The places whose lemma is not the usual one, and for each its own lemma's number among some strings."""
    if not (needs_case(settings) or _is_english_in_context(settings)):
        return np.empty(0, np.int64), np.empty(0, np.uint32), Strings.from_texts([])
    words, lemmas = (layers[name].values.take(layers[name].codes) for name in ("word", "lemma"))
    lower_words = forms.folded(words, settings.rules_only())
    text = Neighbours(stream, lower_words.to_series())
    if needs_case(settings):
        is_capitalised = words.to_series().str.contains(r"^\p{Lu}").to_numpy()
        false_nouns, false_verbs = german_exceptions(text, is_capitalised, lemmas.to_series())
        entries, rows = np.unique(stream.ids[false_nouns], return_inverse=True)
        others = _lemmas_of(lower_words.take(entries), np.zeros(len(entries), np.int64), settings)
        # A noun that the dictionary lacks is its own lemma.
        codes = np.append(rows, len(others) + stream.ids[false_verbs]).astype(np.uint32)
        return np.append(false_nouns, false_verbs), codes, Strings.concat([others, words])
    found = list(english_exceptions(text, lemmas.to_series()))[::-1]
    codes = np.repeat(np.arange(len(found), dtype=np.uint32), [len(places) for places, _ in found])
    places, firsts = np.unique(np.concatenate([places for places, _ in found]), return_index=True)
    return places, codes[firsts], Strings.from_texts(lemma for _, lemma in found)


def _german_noun_lemma(noun: str, lemma: str) -> str:
    # The dictionary files "der Junge" and "die Fremden" under "Junges" and "Fremder", which nobody would look for.
    is_adjectival = lemma.endswith(("er", "es")) and re.fullmatch(f"{re.escape(lemma[:-1])}[nm]?", noun)
    return lemma[:-1] if is_adjectival else lemma


def _lemmas_of(words: Strings, counts: Ints, settings: TokenSettings) -> Strings:
    """In English, unless the settings name a language. Folded like the words, but German nouns keep their case."""
    simplemma = require("simplemma", "lemmas")
    language = _OTHER_CODES.get(settings.primary_language, settings.primary_language or "en")
    if needs_case(settings):
        settings = replace(settings, keep_case=True)
    listed = forms.folded(words, settings).to_list()
    try:
        simplemma.is_known("a", language)
    except ValueError as error:
        way_out = f"give tagged text or a {spell('tagger')}, or try {spell('stem', True)}"
        raise OptionError(f"There are no lemmas for the language {settings.language!r}; {way_out}.") from error
    commonest = [word for at in (-counts).argsort()[:_COMMONEST] if len(word := listed[at]) > 1 and word.isalpha()]
    known = sum(simplemma.is_known(word, language) for word in commonest)
    if not settings.language and counts.sum() >= _ENOUGH_WORDS and 3 * known < 2 * len(commonest):
        raise OptionError(f"The text does not look English, so its lemmas need its {spell('language')}.")
    lemmatize = simplemma.Lemmatizer(cache_max_size=0).lemmatize
    if needs_case(settings):
        listed = [word.capitalize() if word[:1].isupper() and word.isupper() else word for word in listed]
    lemmas = [word and lemmatize(word, language) for word in listed]
    pairs = zip(listed, lemmas, strict=True)
    if needs_case(settings):
        lemmas = [_german_noun_lemma(word, lemma) if word[:1].isupper() else lemma for word, lemma in pairs]
    elif _is_english_in_context(settings):
        lemmas = [USUAL.get(word.lower()) or HEADWORDS.get(lemma, lemma) for word, lemma in pairs]
    return forms.folded(Strings.from_texts(lemmas), settings)
