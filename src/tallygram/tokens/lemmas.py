"""Lemmas for plain text, from simplemma's dictionaries: one for each spelling, whatever its context."""

import numpy as np

from tallygram.core.arrays import Ids, Ints
from tallygram.core.errors import MissingExtraError, OptionError
from tallygram.core.options import spell
from tallygram.core.strings import Strings
from tallygram.reading.tagged.layers import Layer, Layers
from tallygram.tokens import forms
from tallygram.tokens.settings import TokenSettings
from tallygram.tokens.stream import frequencies

_ENOUGH_WORDS = 200
_COMMONEST = 30
_OTHER_CODES = {"no": "nb", "sr": "hbs", "hr": "hbs", "bs": "hbs", "fil": "tl"}


def with_lemmas(layers: Layers, ids: Ids, settings: TokenSettings) -> Layers:
    """These layers, with lemmas made for them if they have none."""
    if "lemma" in layers:
        return layers
    words = layers["word"]
    counts = np.bincount(words.codes, frequencies(ids, len(words.codes)), len(words.values)).astype(np.int64)
    lemmas = Layer.of(lemmas_of(words.values, counts, settings))
    return layers | {"lemma": Layer(lemmas.values, lemmas.codes[words.codes])}


def lemmas_of(words: Strings, counts: Ints, settings: TokenSettings) -> Strings:
    """Folded like the words; in English, unless the settings name a language."""
    try:
        import simplemma
    except ImportError as error:
        raise MissingExtraError(
            "Lemmas of plain text need an extra package: pip install 'tallygram[lemmas]'."
        ) from error
    language = _OTHER_CODES.get(settings.primary_language, settings.primary_language or "en")
    listed = forms.folded(words, settings).to_list()
    try:
        simplemma.is_known("a", language)
    except ValueError as error:
        way_out = f"give tagged text, or try {spell('stem', True)}"
        raise OptionError(f"There are no lemmas for the language {settings.language!r}; {way_out}.") from error
    commonest = [word for at in (-counts).argsort()[:_COMMONEST] if len(word := listed[at]) > 1 and word.isalpha()]
    known = sum(simplemma.is_known(word, language) for word in commonest)
    if not settings.language and counts.sum() >= _ENOUGH_WORDS and 3 * known < 2 * len(commonest):
        raise OptionError(f"The text does not look English, so its lemmas need its {spell('language')}.")
    lemmatize = simplemma.Lemmatizer(cache_max_size=0).lemmatize
    return forms.folded(Strings.from_texts([word and lemmatize(word, language) for word in listed]), settings)
