"""The tokeniser's stages, from batches of documents to `Tokens`.

Threads scan pieces of the text, and each numbers the raw spellings that it meets (`pieces`). The rest is done once for
each distinct spelling, not for each token: splitting and folding (`_join`), and stop words and stems (`_refine`).
Last come the steps that need the whole corpus: rare words, phrases and characters (`finish`).
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, ranges
from tallygram.core.interning import ABSENT, Interner, distinct
from tallygram.core.running.threads import thread_map
from tallygram.core.strings import Strings
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.tokens.characters import Spelling, parts_of
from tallygram.tokens.layers.layered import words_on_layer
from tallygram.tokens.lists.merging import merged
from tallygram.tokens.lists.phrase_search import Matches
from tallygram.tokens.lists.word_lists import stop_list_of
from tallygram.tokens.pieces import Piece, PieceScanner, Scanned, cut
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings import forms
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.stream import Stream, close_gaps, expand, no_spans, renamed, renumber
from tallygram.tokens.tokens import Tokens


def tokenize_corpus(corpus: Corpus, settings: TokenSettings, *, keep_text: bool) -> Tokens:
    tokens = tokenize_batches(batches_for(corpus, settings, keep_text=keep_text), settings, keep_text=keep_text)
    tokens.places = corpus.places
    return tokens


def batches_for(corpus: Corpus, settings: TokenSettings, *, keep_text: bool) -> Iterator[Documents]:
    return corpus.batches(parts=takes_parts(settings, keep_text=keep_text))


def takes_parts(settings: TokenSettings, *, keep_text: bool) -> bool:
    """Whether it changes nothing if large documents come in parts."""
    return not keep_text and settings.sentence_pattern is None


def tokenize_batches(batches: Iterable[Documents], settings: TokenSettings, *, keep_text: bool = False) -> Tokens:
    """Tokenise these batches as one corpus."""
    return finish(find_words(batches, settings, keep_text=keep_text))


def find_words(
    batches: Iterable[Documents],
    settings: TokenSettings,
    *,
    keep_text: bool,
    watch: Callable[[Scanned], None] | None = None,
) -> Tokens:
    """The steps that need no view of the whole corpus; `finish` takes the rest. ``watch`` sees each piece."""
    return words_on_layer(batches, settings, keep_text, partial(_scan, keep_text=keep_text, watch=watch), _refine)


def _scan(
    batches: Iterable[Documents], settings: TokenSettings, keep_text: bool, watch: Callable[[Scanned], None] | None
) -> Tokens:
    fields: list[pl.DataFrame | range] = []
    original: list[Documents] = []
    begins: list[bool] = []

    def pieces() -> Iterator[Piece]:
        for batch in batches:
            is_later_part = batch.continued and bool(begins)
            begins.extend([not is_later_part] * len(batch))
            if not is_later_part:
                fields.append(batch.fields)
            if keep_text:
                original.append(batch)
            yield from cut(batch, settings)

    def watched(piece: Scanned) -> Scanned:
        if watch:
            watch(piece)
        return piece

    scanned = list(map(watched, thread_map(PieceScanner(settings, spans=keep_text), pieces()))) or [_empty_piece()]
    lines = np.concatenate([piece.lines for piece in scanned])
    characters = np.concatenate([piece.characters for piece in scanned])
    stream, vocabulary = _join(scanned, settings)
    if not all(begins):
        firsts = np.flatnonzero(begins)
        lines, characters = np.add.reduceat(lines, firsts), np.add.reduceat(characters, firsts)
        stream.documents = np.append(stream.documents[firsts], len(stream.ids))
    return Tokens(stream, vocabulary, settings, fields, lines, characters, original if keep_text else None)


def _empty_piece() -> Scanned:
    nothing = np.empty(0, np.int64)
    stream = Stream(np.empty(0, np.uint32), np.empty(0, np.uint8), nothing, no_spans())
    return Scanned(stream, Interner(), 0, nothing, nothing)


def _join(scanned: list[Scanned], settings: TokenSettings) -> tuple[Stream, Vocabulary]:
    """Make one stream, over one vocabulary, of the pieces. The list is emptied."""
    # The break after a piece's last token belongs before the next token, in whichever piece that is.
    carried = 0
    for piece in scanned:
        breaks = piece.stream.breaks
        if len(breaks):
            breaks[0], carried = max(breaks[0], carried), 0
        carried = max(carried, piece.last_break)
    spellings = {id(piece.interner): piece.interner.strings for piece in scanned}
    numberings = [id(piece.interner) for piece in scanned]
    streams = [piece.stream for piece in scanned]
    del piece
    scanned.clear()

    raw = Strings.concat(list(spellings.values()))
    raw, places = distinct(raw) if len(spellings) > 1 else (raw, np.arange(len(raw), dtype=np.uint32))
    # Characters need no word bounds in unspaced scripts, unless an option is about words.
    by_word = settings.unit == "word" or settings.within_words or settings.stopwords or settings.min_word_count > 1
    parts = forms.split(raw, settings, unspaced=bool(by_word))
    # Unspaced runs are nearly all different while their words are not, so each word is folded only once.
    unique, repeats = (raw, slice(None)) if parts is raw else distinct(parts)
    vocabulary, ids = Vocabulary.build(forms.folded(unique, settings))
    types, start = {}, 0
    for numbering, strings in spellings.items():
        types[numbering] = places[start : (start := start + len(strings))]
    if parts is raw:
        new_ids = {numbering: ids[own] for numbering, own in types.items()}
        stream = renamed(streams, [new_ids[numbering] for numbering in numberings])
    else:
        table = parts_of(raw, parts, np.searchsorted(parts.offsets, raw.offsets), ids[repeats])
        tables = {numbering: table.for_types(own) for numbering, own in types.items()}
        stream = expand(streams, [tables[numbering] for numbering in numberings])
    stream.documents = np.append(stream.documents, len(stream.ids))
    return stream, vocabulary


def _refine(tokens: Tokens) -> Tokens:
    """Apply the options that remove or rewrite whole types."""
    settings, vocabulary = tokens.settings, tokens.vocabulary
    dropped = vocabulary.strings.sizes == 0
    if not settings.numbers:
        dropped |= vocabulary.is_number
    if settings.stopwords:
        stop_list = stop_list_of(settings)
        dropped |= stop_list.holds(vocabulary.strings)
        if len((found := stop_list.phrase_matches(tokens.stream, vocabulary.strings)).starts):
            tokens = replace(tokens, stream=_without_matches(tokens, found))
            dropped |= tokens.frequencies == 0
    if not settings.gaps:
        close_gaps(tokens.stream)
    tokens = tokens.without(dropped)
    if settings.stem:
        stems, ids = Vocabulary.build(forms.stemmed(tokens.vocabulary.strings, settings))
        tokens = replace(tokens, stream=renumber(tokens.stream, ids, gaps=settings.gaps), vocabulary=stems)
    return tokens


def _without_matches(tokens: Tokens, found: Matches) -> Stream:
    """The stream, which is used up, less these tokens."""
    types = len(tokens.vocabulary)
    tokens.ids[ranges(found.starts, found.sizes)] = types
    return renumber(tokens.stream, np.append(np.arange(types, dtype=np.uint32), ABSENT), gaps=True)


def finish(tokens: Tokens, rare: Bools | None = None) -> Tokens:
    """Remove rare words (by these tokens' counts, unless ``rare`` marks them), merge phrases, and spell."""
    finished = finish_unspelled(tokens, rare)
    return finished.tokens() if isinstance(finished, Spelling) else finished


def finish_unspelled(tokens: Tokens, rare: Bools | None = None) -> Tokens | Spelling:
    """`finish`, but characters are left for the caller to spell out if it must."""
    settings = tokens.settings
    if settings.min_word_count > 1:
        tokens = tokens.without(tokens.frequencies < settings.min_word_count if rare is None else rare)
    for phrases in settings.phrases:
        stream, vocabulary = merged(tokens.stream, tokens.vocabulary, phrases, settings)
        tokens = replace(tokens, stream=stream, vocabulary=vocabulary)
    return Spelling(tokens) if settings.unit == "char" else tokens
