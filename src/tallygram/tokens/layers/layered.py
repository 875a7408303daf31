"""Tokens on the chosen layer: those that came with tagged text, and lemmas for plain text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby

import numpy as np

from tallygram.core.arrays import Ids, offsets_from
from tallygram.core.errors import InputError, listing
from tallygram.core.interning import ABSENT
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.strings import Strings
from tallygram.reading.documents import Documents
from tallygram.reading.tagged.layers import Layer
from tallygram.reading.tagged.pipelines import how_to_tag
from tallygram.reading.tagged.tagged_text import TaggedText, tagged_text, unmixed
from tallygram.tokens.layers.labels import TAG_LAYERS, WORD_LAYERS, has_tag, is_counted, labels
from tallygram.tokens.layers.lemmas import contractions_apart, needs_case, splits_contractions, with_lemmas_in_context
from tallygram.tokens.pieces import lines_and_characters
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings import forms
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.stream import Stream, no_spans, renumber
from tallygram.tokens.tokens import Tokens

Scan = Callable[[Iterable[Documents], TokenSettings], Tokens]
Refine = Callable[[Tokens], Tokens]


def words_on_layer(
    batches: Iterable[Documents],
    settings: TokenSettings,
    keep_text: bool,
    scan: Scan,
    refine: Refine,
) -> Tokens:
    """``scan`` finds the words of plain text, and ``refine`` applies the options that remove or stem words."""

    def is_given(batch: Documents) -> bool:
        return batch.annotation is not None and settings.keeps_given_tokens and tagged_text(batch) is not None

    def found(run: Iterable[Documents]) -> Tokens:
        plain = _plain(run, settings)
        return refine(_lemmatized(plain, settings, scan) if settings.layer == "lemma" else scan(plain, settings))

    runs = [
        _given(list(run), settings, keep_text, refine) if given else found(run)
        for given, run in groupby(chain.from_iterable(map(unmixed, batches)), is_given)
    ]
    return _joined(runs) if len(runs) > 1 else runs[0] if runs else refine(scan([], settings))


def _plain(batches: Iterable[Documents], settings: TokenSettings) -> Iterator[Documents]:
    for batch in batches:
        if (settings.tags or settings.layer not in WORD_LAYERS) and len(batch.texts.data):
            option = spell("tags") if settings.tags else spell("layer", settings.layer)
            raise InputError(f"{option} needs tagged text, and {batch.meta['document'][0]!r} is plain; {how_to_tag()}.")
        yield batch


def _lemmatized(plain: Iterable[Documents], settings: TokenSettings, scan: Scan) -> Tokens:
    tokens = scan(plain, replace(settings, keep_case=True) if needs_case(settings) else settings)
    stream, words = tokens.stream, tokens.vocabulary.strings
    if splits_contractions(settings):
        stream, words, _ = contractions_apart(stream, words)
    layers, stream, _ = with_lemmas_in_context({"word": Layer.of(words)}, stream, settings)
    vocabulary, ids = Vocabulary.build(forms.folded(layers["lemma"].values, settings))
    stream = renumber(stream, ids[layers["lemma"].codes], gaps=settings.gaps)
    return replace(tokens, stream=stream, vocabulary=vocabulary, settings=settings)


def _given(batches: list[Documents], settings: TokenSettings, keep_text: bool, refine: Refine) -> Tokens:
    text = Documents.concat(batches)
    tagged = tagged_text(text)
    assert tagged is not None
    layers = tagged.layers
    stream = Stream(tagged.ids, tagged.breaks, tagged.documents, tagged.spans if keep_text else no_spans())
    if "lemma" in settings.layer.split("+"):
        layers, stream, _ = with_lemmas_in_context(layers, stream, settings)
    kept = is_counted(layers, settings)
    for tag in settings.tags:
        if not has_tag(layers, (tag,)).any():
            known = sorted(value for name in TAG_LAYERS if name in layers for value in layers[name].series)
            notice(f"No word has the tag {tag!r}; choose from {listing(known)}.")
    lengths = lines_and_characters(text.texts)

    def counted(layer: str, stream: Stream) -> Tokens:
        vocabulary, ids = labels(layers, layer, settings)
        is_met = np.zeros(len(ids), np.bool_)
        is_met[stream.ids] = True
        used = np.unique(ids[kept & is_met])
        new_ids = np.where(kept & is_met, np.searchsorted(used, ids), ABSENT).astype(np.uint32)
        return Tokens(
            renumber(stream, new_ids, gaps=settings.gaps), vocabulary.take(used), settings,
            [text.fields], *lengths, [text] if keep_text else None,
        )  # fmt: skip

    if settings.layer in WORD_LAYERS:
        return refine(counted(settings.layer, stream))
    if settings.stopwords or not settings.numbers:
        # These options remove tokens by their words, as the tag IN is no stop word. To learn which tokens survive,
        # each one's position is passed through in place of its span.
        words = refine(counted("word", replace(stream, spans=_places(tagged)))).stream
        at = words.spans[:, 0]
        stream = Stream(stream.ids[at], words.breaks, words.documents, stream.spans[at] if keep_text else no_spans())
    return counted(settings.layer, stream)


def _places(tagged: TaggedText) -> Ids:
    return np.arange(len(tagged.ids), dtype=np.uint32).repeat(2).reshape(-1, 2)


def _joined(parts: list[Tokens]) -> Tokens:
    vocabulary, ids = Vocabulary.build(Strings.concat([part.vocabulary.strings for part in parts]))
    firsts = offsets_from(np.array([len(part.vocabulary) for part in parts]))
    stream = Stream(
        np.concatenate([ids[first:].take(part.ids) for first, part in zip(firsts, parts, strict=False)]),
        np.concatenate([part.breaks for part in parts]),
        offsets_from(np.concatenate([np.diff(part.documents) for part in parts])),
        np.concatenate([part.stream.spans for part in parts]),
    )
    return Tokens(
        stream, vocabulary, parts[0].settings, [fields for part in parts for fields in part.fields],
        np.concatenate([part.lines for part in parts]), np.concatenate([part.characters for part in parts]),
        None if parts[0].original is None else [batch for part in parts for batch in part.original or ()],
    )  # fmt: skip
