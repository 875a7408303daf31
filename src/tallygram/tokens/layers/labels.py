"""What each entry of a tagged text is called on the layer that is counted, and whether it is counted at all."""

import re

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Ids
from tallygram.core.errors import OptionError, listing
from tallygram.core.strings import Strings
from tallygram.reading.tagged.layers import LAYER_NAMES, NO_VALUE, Layer, Layers, distinct_rows, entry_count
from tallygram.reading.tagged.pipelines import how_to_tag
from tallygram.tokens.lists.word_lists import PHRASE_JOINER
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings import forms
from tallygram.tokens.spellings.vocabulary import Vocabulary

WORD_LAYERS = ("word", "lemma")
TAG_LAYERS = ("pos", "tag")
_BRACKET = r"^-[LR][RSC]B-$"


def layer_named(layers: Layers, name: str) -> Layer | None:
    """Other tools' names serve too, and where there is one set of tags, it is both ``pos`` and ``tag``."""
    name = name if name in layers else LAYER_NAMES.get(name.lower(), name)
    return next((layers[own] for own in (name, *TAG_LAYERS * (name in TAG_LAYERS)) if own in layers), None)


def required_layer(layers: Layers, name: str) -> Layer:
    if (found := layer_named(layers, name)) is None:
        way_out = how_to_tag() if layers.keys() <= set(WORD_LAYERS) else f"choose from {listing(layers)}"
        raise OptionError(f"The text has no layer {name!r}; {way_out}.")
    return found


def labels(layers: Layers, layer: str, settings: TokenSettings) -> tuple[Vocabulary, Ids]:
    """The vocabulary of a layer, or of several as in ``lemma+pos``, and each entry's id in it."""
    parts = [_spelled(layers, name, settings) for name in layer.split("+")]
    spellings, codes = parts[0].values, parts[0].codes
    if len(parts) > 1:
        columns, codes = distinct_rows([part.codes for part in parts])
        firsts = np.cumsum([0, *(len(part.values) for part in parts[:-1])])
        every = Strings.concat([part.values for part in parts])
        spellings = every.join_rows(np.column_stack(columns) + firsts, PHRASE_JOINER)
    # Tables part the words of an n-gram by spaces, so no token may hold one.
    spellings = Strings(
        np.where(spellings.data == ord(" "), np.uint8(ord(PHRASE_JOINER)), spellings.data), spellings.offsets
    )
    vocabulary, ids = Vocabulary.build(spellings)
    return vocabulary, ids[codes]


def _spelled(layers: Layers, name: str, settings: TokenSettings) -> Layer:
    layer, words = required_layer(layers, name), layers["word"]
    if layer is not words and layer is not layers.get("lemma"):
        return layer
    if layer is not words:
        is_missing = (layer.series == NO_VALUE).to_numpy()[layer.codes]
        if is_missing.any():
            codes = np.where(is_missing, words.codes + np.uint32(len(layer.values)), layer.codes)
            layer = Layer(Strings.concat([layer.values, words.values]), codes)
    return Layer(forms.folded(layer.values, settings), layer.codes)


def is_counted(layers: Layers, settings: TokenSettings) -> Bools:
    """Which entries are not punctuation, unless that is counted, and have one of the tags that were asked for."""
    kept = np.ones(entry_count(layers), np.bool_)
    if not (settings.punctuation or settings.pretokenized):
        words = layers["word"]
        spellings = Vocabulary(words.values)
        kept = ((spellings.has_letter | spellings.is_number) & ~words.series.str.contains(_BRACKET).to_numpy())[
            words.codes
        ]
    if settings.tags:
        required_layer(layers, "pos")
        kept &= has_tag(layers, settings.tags)
    return kept


def has_tag(layers: Layers, tags: tuple[str, ...]) -> Bools:
    """Which entries have one of these tags, of either set, in any case; ``*`` and ``?`` are wildcards."""
    pattern = f"(?i)^(?:{'|'.join(map(wildcard_pattern, tags))})$"
    found = np.zeros(entry_count(layers), np.bool_)
    for layer in (layers[name] for name in TAG_LAYERS if name in layers):
        found |= layer.series.str.contains(pattern).to_numpy()[layer.codes]
    return found


def wildcard_pattern(word: str) -> str:
    return "".join({"*": ".*", "?": "."}.get(part) or pl.escape_regex(part) for part in re.split(r"([*?])", word))
