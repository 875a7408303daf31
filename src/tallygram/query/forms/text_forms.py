"""The forms of a corpus that queries run over. Each is made when first needed, and lasts as long as its tokens."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from tallygram.core.arrays import Array, Bools, Ids, Ints, owners
from tallygram.core.compiling.kernels import first_above, kernel
from tallygram.core.interning import ABSENT
from tallygram.core.running.threads import slices, thread_each
from tallygram.core.strings import Strings
from tallygram.reading.documents import Documents
from tallygram.reading.tagged.layers import Layer, Layers, distinct_rows, entry_count
from tallygram.reading.tagged.tagged_text import TaggedText, tagged_text, unmixed
from tallygram.tokens.characters import parts_of
from tallygram.tokens.layers.labels import is_counted, labels, layer_named, required_layer
from tallygram.tokens.layers.lemmas import needs_case, splits_contractions, with_lemmas
from tallygram.tokens.positions.postings import Postings
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning.character_tables import UNSPACED, character_classes
from tallygram.tokens.scanning.scanner import SENTENCE, SPACE
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.stream import SLICE_TOKENS, Stream, expand, sentence_bounds
from tallygram.tokens.tokenizer import tokenize_batches
from tallygram.tokens.tokens import Tokens

T = TypeVar("T")

_SAMPLE = 2048
_CUTTING = ("pattern", "pretokenized", "letters_only", "split_clitics", "sentence_pattern")


@dataclass(eq=False)
class Searched:
    """One form of a text. Each id of its stream is an *entry*: a distinct combination of word, lemma, tag and so on.

    It is cached under a weak reference to its `Tokens`, so it must not refer to them, or they would never be freed.
    """

    stream: Stream
    layers: Layers
    settings: TokenSettings
    spelling: tuple[Vocabulary, Ids] | None = None
    """The counted vocabulary, and each entry's id in it; ``None`` for the text as it was written."""
    heads: Array = field(default_factory=lambda: np.empty(0, np.int32))
    holders: Ids | None = None
    """If the counted tokens were cut into pieces, the position of the counted token that each piece came from."""
    postings: Postings | None = None
    """The positions of each entry, if an index has saved them or many queries have made them worth listing."""
    query_count: int = 0
    _labels: dict[str, tuple[Vocabulary, Ids]] = field(default_factory=dict)

    @property
    def entry_count(self) -> int:
        return entry_count(self.layers)

    @property
    def has_tags(self) -> bool:
        return layer_named(self.layers, "pos") is not None

    @cached_property
    def sentences(self) -> Ints:
        return sentence_bounds(self.stream.breaks)

    @cached_property
    def sample(self) -> Ints:
        """Entries from all through the text, to tell which of two conditions is the rarer."""
        size = int(self.stream.documents[-1])
        if self.postings is not None:
            return np.searchsorted(self.postings.before[1:], np.arange(0, size, size // _SAMPLE + 1), "right")
        return self.stream.ids[:: size // _SAMPLE + 1].astype(np.int64)

    @cached_property
    def _lemmatized(self) -> Layers:
        return with_lemmas(self.layers, self.stream.ids, self.settings)

    def layer(self, name: str) -> Layer:
        return required_layer(self._lemmatized if name == "lemma" else self.layers, name)

    def labels(self, layer: str) -> tuple[Vocabulary, Ids]:
        """The vocabulary of a layer as it would be counted, and each entry's id in it."""
        if layer not in self._labels:
            layers = self._lemmatized if "lemma" in layer.split("+") else self.layers
            self._labels[layer] = labels(layers, layer, self.settings)
        return self._labels[layer]


def kept_with_tokens(make: Callable[[Tokens], T]) -> Callable[[Tokens], T]:
    """Cache a function's result for as long as the tokens exist."""
    made: WeakKeyDictionary[Tokens, T] = WeakKeyDictionary()

    @wraps(make)
    def kept(tokens: Tokens) -> T:
        if tokens not in made:
            made[tokens] = make(tokens)
        return made[tokens]

    return kept


@kept_with_tokens
def as_counted(tokens: Tokens) -> Searched:
    return replace(_spelled(tokens.stream, tokens.vocabulary, tokens.settings), postings=tokens.postings)


@kept_with_tokens
def as_written(tokens: Tokens) -> Searched:
    """Every token in its own case, punctuation too, with the layers that came with it."""
    whole = TaggedText.joined([tagged_text(run) or _all_tokens(run, tokens.settings) for run in unmixed(tokens.text)])
    stream = Stream(whole.ids, whole.breaks, whole.documents, whole.spans)
    return Searched(stream, whole.layers, tokens.settings, heads=whole.heads, postings=tokens.tagged_postings)


@kept_with_tokens
def with_layers(tokens: Tokens) -> Searched:
    """The counted tokens, each with the layers of the written token at which it starts."""
    settings = tokens.settings
    needs_written = settings.stem or settings.layer != "word" or needs_case(settings)
    if not len(tokens) or (tagged_text(tokens.text) is None and not needs_written):
        return as_counted(tokens)
    written = as_written(tokens)
    vocabulary, codes = written.labels(settings.layer)
    types = tokens.vocabulary.ids_of(vocabulary.strings)[codes]
    kept = is_counted(written.layers, settings) & ((types != ABSENT) | settings.stem)
    is_given = settings.keeps_given_tokens and (tagged := tagged_text(tokens.text)) and tagged.given.all()
    if is_given and not (settings.stem or settings.phrases):
        # Usually an entry is either always counted or never, and then filtering lines the two streams up.
        ids = written.stream.ids[kept[written.stream.ids]]
        if len(ids) == len(tokens):
            return Searched(
                replace(tokens.stream, ids=ids), written.layers, settings, (tokens.vocabulary, types * kept)
            )
    (types, entries), ids = distinct_rows([tokens.ids, _written_entries(tokens, written, kept)])
    layers = {name: Layer(layer.values, layer.codes[entries]) for name, layer in written.layers.items()}
    return Searched(replace(tokens.stream, ids=ids), layers, settings, (tokens.vocabulary, types))


@kept_with_tokens
def by_character(tokens: Tokens) -> Searched:
    """The counted tokens, with those of unspaced scripts cut into characters. Only pieces of one token touch."""
    words = tokens.vocabulary.strings
    pieces = characters_apart(words)
    vocabulary, ids = Vocabulary.build(pieces)
    parts = parts_of(words, pieces, np.searchsorted(pieces.offsets, words.offsets), ids)
    streams = replace(tokens.stream, breaks=np.maximum(tokens.breaks, SPACE)).sliced()
    text = _spelled(expand(streams, [parts] * len(streams)), vocabulary, tokens.settings)
    text.holders = np.repeat(np.arange(len(tokens), dtype=np.uint32), parts.sizes[tokens.ids])
    return text


def is_unspaced(text: str) -> Bools:
    """For each character, whether its script parts no words by spaces."""
    if text.isascii():
        return np.zeros(len(text), np.bool_)
    return np.equal(character_classes()[np.frombuffer(text.encode("utf-32-le"), np.uint32)], UNSPACED)


def characters_apart(strings: Strings) -> Strings:
    """The same bytes, cut on both sides of each character of an unspaced script."""
    starts = np.append(np.flatnonzero(strings.data & 0xC0 != 0x80), len(strings.data))
    unspaced = np.flatnonzero(is_unspaced(strings.decode(0, len(strings.data))))
    return Strings(strings.data, np.unique(np.concatenate([strings.offsets, starts[unspaced], starts[unspaced + 1]])))


def overlapped(stream: Stream, other: Stream, rows: Ints, lows: Ints, highs: Ints) -> tuple[Ints, Ints]:
    """The tokens of ``stream`` that share bytes with these stretches of ``other``, which lie in these documents."""
    return overlapped_bytes(stream, rows, other.spans[lows, 0], other.spans[highs - 1, 1])


def overlapped_bytes(stream: Stream, rows: Ints, firsts: Ids, lasts: Ids) -> tuple[Ints, Ints]:
    """The tokens that have bytes in these spans of these documents."""
    starts, ends = np.empty((2, len(rows)), np.int64)

    def search(part: slice) -> None:
        _overlapped(stream.spans, stream.documents, rows[part], firsts[part], lasts[part], starts[part], ends[part])

    thread_each(search, slices(len(rows), SLICE_TOKENS))
    return starts, ends


def _spelled(stream: Stream, vocabulary: Vocabulary, settings: TokenSettings) -> Searched:
    own = np.arange(len(vocabulary), dtype=np.uint32)
    return Searched(stream, {"word": Layer(vocabulary.strings, own)}, settings, (vocabulary, own))


def _all_tokens(plain: Documents, settings: TokenSettings) -> TaggedText:
    cutting = {name: getattr(settings, name) for name in _CUTTING}
    cutting["split_clitics"] |= settings.layer == "lemma" and splits_contractions(settings)
    tokens = tokenize_batches(
        [plain], replace(settings.rules_only(), keep_case=True, punctuation=True, **cutting), keep_text=True
    )
    layers = {"word": Layer(tokens.vocabulary.strings, np.arange(len(tokens.vocabulary), dtype=np.uint32))}
    no_heads, given = np.empty(0, np.int32), np.ones(len(plain), np.bool_)
    return TaggedText(layers, tokens.ids, tokens.breaks, tokens.documents, tokens.stream.spans, no_heads, given)


def _written_entries(tokens: Tokens, written: Searched, kept: Bools) -> Ids:
    """For each counted token, the entry of the written token at the same bytes."""
    ids, spans, own = written.stream.ids, written.stream.spans, np.arange(len(tokens))
    places = overlapped(written.stream, tokens.stream, owners(tokens.documents).astype(np.int64), own, own + 1)[0]
    # The tokens of a contraction, as zu and dem of zum, share their bytes, so their order must tell them apart.
    if (shared := (spans[1:, 1] == spans[:-1, 1]) & (written.stream.breaks[1:] != SENTENCE)).any():
        eligible = np.flatnonzero(kept[ids] | ~(np.append(shared, False) | np.append(False, shared)))
        ranks = (own - np.searchsorted(places, places)) * np.append(shared, False).take(places, mode="clip")
        if len(eligible):
            places = eligible.take(np.searchsorted(eligible, places) + ranks, mode="clip")
    return ids.take(places, mode="clip")


@kernel
def _overlapped(spans: Ids, documents: Ints, rows: Ints, firsts: Ids, lasts: Ids, starts: Ints, ends: Ints) -> None:
    for index in range(len(rows)):
        stop = documents[rows[index] + 1]
        starts[index] = first_above(spans[:, 1], documents[rows[index]], stop, int(firsts[index]))
        ends[index] = first_above(spans[:, 0], starts[index], stop, int(lasts[index]) - 1)
