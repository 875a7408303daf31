"""Tokenising within the memory budget: into shards, if the corpus is too large or is meant for a cluster.

A job that fits gets plain `Tokens`, and pays nothing for any of this.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from tallygram.core.errors import LimitError
from tallygram.core.interning import Interner
from tallygram.core.options import spell
from tallygram.core.running.budget import current
from tallygram.core.running.threads import working_memory
from tallygram.core.running.workspace import Stored, Workspace, workspace
from tallygram.metadata.row_labels import Places
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.reading.options import ReadingOptions
from tallygram.reading.selection import notice_none_kept
from tallygram.reading.tagged.tagged_text import tagged_text
from tallygram.sources.index_files import index_paths
from tallygram.sources.opening import open_source, source_settings
from tallygram.sources.shards import LEAST_BYTES_PER_TOKEN, Shard, Shards, StoredStrings
from tallygram.sources.stem_language import check_stem_language
from tallygram.tokens.characters import Spelling
from tallygram.tokens.pieces import Scanned
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.stream import MOST_TOKENS, Stream, no_spans
from tallygram.tokens.tokenizer import batches_for, find_words, finish, finish_unspelled, takes_parts
from tallygram.tokens.tokens import Tokens

_BYTES_PER_TYPE = 160
_BYTES_PER_DOCUMENT = 120
# A token of tagged input has an id, a break, a span and a head, each held twice while batches are joined.
_BYTES_PER_GIVEN_TOKEN = 34
_TAGGED_PART_BYTES = 1 << 21
# Files are dealt to a cluster's workers in groups of about this size.
TASK_BYTES = 1 << 26


@contextmanager
def tokens_or_shards(
    source: Any, bytes_per_token: float, *, lean: bool = False, **options: Any
) -> Iterator[Tokens | Shards]:
    """Tokenise for a job that takes ``bytes_per_token`` when it runs in memory, the tokens included.

    Yields `Tokens` if that fits the budget and there is no executor. Otherwise it yields `Shards`, each
    of which fits, and which last until the block ends. A ``lean`` job only counts their n-grams, which
    takes less, so they can be larger and fewer.
    """
    with text_to_count(source, bytes_per_token, lean=lean, **options) as found:
        yield found.tokens() if isinstance(found, Spelling) else found


@contextmanager
def text_to_count(
    source: Any, bytes_per_token: float, *, lean: bool = True, keep_text: bool = False, **options: Any
) -> Iterator[Tokens | Spelling | Shards]:
    """`tokens_or_shards`, but characters that fit are left for the caller to spell out."""
    memory, local = working_memory(), current().executor is None
    # The second bound keeps a shard under the most tokens that one stream can hold, however large the budget.
    least = max(LEAST_BYTES_PER_TOKEN + 8 * keep_text, memory / (MOST_TOKENS // 2))
    cost = max(bytes_per_token, least)
    allowance = _Allowance(memory, least if lean else cost)
    found, wanted = open_source(source, options, keep_text=keep_text)
    indexes = [] if options.keys() & ReadingOptions.__annotations__ else index_paths(source)
    # Several indexes are joined without tokenising again. Not so with `min_word_count`, since each has
    # dropped its own rare words, and those may be common in the whole.
    if len(indexes) > 1 and set(map(source_settings, indexes)) == {wanted} and wanted.min_word_count == 1:
        opened = (_sliced(Tokens.load(index, keep_text=keep_text), allowance, keep_text) for index in indexes)
        with workspace() as space:
            yield _join(_write_all(chain.from_iterable(opened), space), space, memory)
        return
    parts = takes_parts(wanted, keep_text=keep_text)
    shares = [] if local or isinstance(found, Tokens) else found.shares(TASK_BYTES, parts=parts)
    # Which words are rare is known only when all the shards are counted, so `min_word_count` takes a second pass.
    deferred = wanted.min_word_count > 1 and not isinstance(found, Tokens)
    if isinstance(found, Tokens):
        if local and len(found) * cost <= memory:
            yield found
            return
        pending = _sliced(found, allowance, keep_text)
    elif not shares:
        cutter = _Cutter(found, wanted, allowance, keep_text)
        first = [cutter.next_words()]
        if local and cutter.is_done and (not lean or cutter.would_take(cost) <= memory):
            check_stem_language(first[0][0], options)
            yield finish_unspelled(first.pop()[0])
            return
        pending = cutter.shards(first)
    with workspace() as space:
        if shares:
            work = partial(_write_share, settings=wanted, allowance=allowance, keep_text=keep_text, space=space)
            shards, read = [], 0
            for written, places in space.map("Reading", work, shares, large=True):
                shards += written
                if found.places and places:
                    found.places.add(read + places.rows, read + places.read)
                    read += places.read
            if shares[0].options.where and not any(shard.document_count for shard in shards):
                notice_none_kept(shares[0].options.where)
        else:
            shards = _write_all(pending, space)
        joined = _join(shards, space, memory)
        if not isinstance(found, Tokens):
            check_stem_language(joined, options)
        if deferred:
            rare = space.write(joined.frequencies < wanted.min_word_count)
            joined = _join(list(joined.map("Filtering", partial(_finish, rare, space))), space, memory)
        yield joined


class _Allowance(NamedTuple):
    """How much one shard may hold."""

    memory: int
    bytes_per_token: float


class _Cutter:
    """Tokenises a corpus one allowance at a time. Each result comes with whether it continues a document."""

    def __init__(self, corpus: Corpus, settings: TokenSettings, allowance: _Allowance, keep_text: bool) -> None:
        self._batches = chain.from_iterable(map(_tagged_in_parts, batches_for(corpus, settings, keep_text=keep_text)))
        self._next = next(self._batches, None)
        self._settings, self._allowance, self._keep_text = settings, allowance, keep_text
        self._tokens = self._other_bytes = 0

    @property
    def is_done(self) -> bool:
        return self._next is None

    def would_take(self, bytes_per_token: float) -> float:
        """The bytes that a job needs for the latest words, their vocabulary aside."""
        return self._tokens * bytes_per_token + self._other_bytes

    def next_words(self) -> tuple[Tokens, bool]:
        memory, bytes_per_token = self._allowance
        continued = self._next is not None and self._next.continued
        by_character = self._settings.unit == "char"
        self._tokens = self._other_bytes = 0
        types: dict[int, int] = {}

        def watch(piece: Scanned) -> None:
            self._tokens += 0 if by_character else len(piece.stream.ids)
            types[id(piece.interner)] = len(piece.interner)

        def batches() -> Iterator[Documents]:
            while (
                self._next is not None
                and self.would_take(bytes_per_token) + sum(types.values()) * _BYTES_PER_TYPE < memory
            ):
                batch, self._next = self._next, next(self._batches, None)
                size = len(batch.texts.data)
                if size > max(memory, 1 << 26):
                    raise LimitError(
                        f"{batch.meta['document'][0]} has {size >> 20:,} MB of text that must be read at once; "
                        f"give a larger {spell('memory')}, or {spell('docs', 'line')}."
                    )
                given = 0 if (tagged := tagged_text(batch)) is None else len(tagged.ids)
                self._tokens += size * by_character + given
                self._other_bytes += len(batch) * _BYTES_PER_DOCUMENT + 2 * size * self._keep_text
                self._other_bytes += given * _BYTES_PER_GIVEN_TOKEN
                yield batch

        return find_words(batches(), self._settings, keep_text=self._keep_text, watch=watch), continued

    def shards(self, ready: list[tuple[Tokens, bool]]) -> Iterator[tuple[Tokens, bool]]:
        """Yield what is ``ready``, then the rest. No variable keeps a shard, so each is freed before the next."""
        while ready or not self.is_done:
            yield self._finished(*(ready.pop() if ready else self.next_words()))

    def _finished(self, words: Tokens, continued: bool) -> tuple[Tokens, bool]:
        return words if self._settings.min_word_count > 1 else finish(words), continued


def _tagged_in_parts(batch: Documents) -> Iterable[Documents]:
    """A tagged file comes as one batch, however large."""
    return [batch] if batch.annotation is None else map(batch.part, batch.texts.parts(_TAGGED_PART_BYTES))


def _write_all(pending: Iterable[tuple[Tokens, bool]], space: Workspace) -> list[Shard]:
    # `starmap` holds no item while it fetches the next, as a loop variable would.
    return list(starmap(partial(Shard.write, space=space), pending))


def _write_share(
    corpus: Corpus, settings: TokenSettings, allowance: _Allowance, keep_text: bool, space: Workspace
) -> tuple[list[Shard], Places | None]:
    cutter = _Cutter(corpus, settings, allowance, keep_text)
    return _write_all(cutter.shards([cutter.next_words()]), space), corpus.places


def _finish(rare: Stored, space: Workspace, shard: Shard) -> Shard:
    words = shard.load()
    return Shard.write(finish(words, rare.read() | (words.frequencies == 0)), shard.continued, space)


def _sliced(tokens: Tokens, allowance: _Allowance, keep_text: bool) -> Iterator[tuple[Tokens, bool]]:
    """Cut tokens into runs of about one allowance, at sentence starts, or with their text at document starts."""
    size = max(int(allowance.memory / allowance.bytes_per_token), 1)
    starts = tokens.documents if keep_text else tokens.sentences
    cuts = np.unique(starts[np.searchsorted(starts, np.arange(size, len(tokens), size))])
    ids, breaks, spans = map(tokens.stream.partly, ("ids", "breaks", "spans"))
    first = 0
    for start, stop in pairwise([0, *cuts[cuts < len(tokens)].tolist(), len(tokens)]):
        continued = bool(tokens.documents[first] != start)
        last = tokens.document_count if stop == len(tokens) else int(np.searchsorted(tokens.documents, stop))
        rows, part = slice(first - continued, last), slice(start, stop)
        documents = np.clip(tokens.documents[rows.start : last + 1], start, stop) - start
        stream = Stream(ids[part], breaks[part], documents, spans[part] if keep_text else no_spans())
        lines, characters = tokens.lines[rows].copy(), tokens.characters[rows].copy()
        lines[: int(continued)] = characters[: int(continued)] = 0
        original = [tokens.text.part(rows)] if keep_text else None
        meta = tokens.meta[rows]
        yield Tokens(stream, tokens.vocabulary, tokens.settings, [meta], lines, characters, original), continued
        first = last
        tokens.stream.paged("ids").let_go()


def _join(shards: Sequence[Shard], space: Workspace, memory: int) -> Shards:
    """Work out the corpus's vocabulary, and each shard's place in it and among the documents."""
    interner = Interner()
    for shard in shards:
        interner.add(shard.words.read())
        if len(interner) * _BYTES_PER_TYPE > max(memory, 1 << 26):
            raise LimitError(f"The corpus has over {len(interner):,} distinct words; give a larger {spell('memory')}.")
    vocabulary, ids = Vocabulary.build(interner.strings)
    words = StoredStrings.write(vocabulary.strings, space)
    frequencies = np.zeros(len(vocabulary), np.int64)
    placed, documents = [], 0
    for shard in shards:
        corpus_ids = ids[interner.find(shard.words.read())]
        frequencies[corpus_ids] += shard.arrays["frequencies"].read()
        first = documents - shard.continued
        placed.append(replace(shard, first_document=first, corpus_ids=space.write(corpus_ids), corpus_words=words))
        documents = first + shard.document_count
    return Shards(placed, vocabulary, words, frequencies, space, memory)
