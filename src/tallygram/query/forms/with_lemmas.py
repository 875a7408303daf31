"""The forms of a corpus for queries that ask for lemmas, where the text came with none."""

from dataclasses import replace

import numpy as np

from tallygram.query.forms.text_forms import Searched, as_counted, as_written, kept_with_tokens, with_layers
from tallygram.reading.tagged.layers import Layer
from tallygram.reading.tagged.tagged_text import tagged_text
from tallygram.tokens.layers.lemmas import contractions_apart, splits_contractions, with_lemmas_in_context
from tallygram.tokens.scanning.scanner import SPACE
from tallygram.tokens.spellings import forms
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.tokens import Tokens


@kept_with_tokens
def counted_with_lemmas(tokens: Tokens) -> Searched:
    """`with_layers`, but a contraction in plain text is a token for each of its lemmas."""
    if tokens.settings.layer == "lemma" and tagged_text(tokens.text) is None:
        text = as_counted(tokens)
        return Searched(text.stream, text.layers | {"lemma": text.layers["word"]}, text.settings, text.spelling)
    return _lemmatized(tokens, with_layers(tokens))


@kept_with_tokens
def written_with_lemmas(tokens: Tokens) -> Searched:
    """`as_written`, but a contraction in plain text is a token for each of its lemmas."""
    return _lemmatized(tokens, as_written(tokens))


def _lemmatized(tokens: Tokens, text: Searched) -> Searched:
    if splits_contractions(tokens.settings) and tagged_text(tokens.text) is None:
        text = _apart(text)
    layers, stream, origins = with_lemmas_in_context(text.layers, text.stream, text.settings)
    if layers is text.layers:
        return text
    spelling = text.spelling and (text.spelling[0], text.spelling[1][origins])
    return Searched(stream, layers, text.settings, spelling, text.heads, text.holders)


def _apart(text: Searched) -> Searched:
    whole, settings = text.layers["word"], text.settings
    stream, words, sizes = contractions_apart(text.stream, whole.values.take(whole.codes))
    if len(stream.ids) == len(text.stream.ids):
        return text
    apart = Searched(stream, {"word": Layer.of(words)}, settings)
    if text.spelling is not None:
        spellings = forms.folded(words, settings)
        apart.spelling = Vocabulary.build(forms.stemmed(spellings, settings) if settings.stem else spellings)
        apart.holders = np.repeat(np.arange(len(text.stream.ids), dtype=np.uint32), sizes[text.stream.ids])
        # A star in a query takes in all the pieces that touch, and must take only one of these.
        apart.stream = replace(stream, breaks=np.maximum(stream.breaks, SPACE))
    return apart
