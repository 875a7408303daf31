"""`PhraseIndex`: counting literal phrases of any length, in microseconds."""

import threading
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import Unpack

import numpy as np
import polars as pl

from tallygram.core.arrays import Bytes, Ids, Ints, Keys, owners, read_only
from tallygram.core.compiling.kernels import kernel, version_for
from tallygram.core.errors import InputError
from tallygram.core.interning import intern_spans
from tallygram.query.matching.character_search import CharacterSearch, unspaced_documents
from tallygram.query.matching.suffix_search import Suffixes, SuffixSearch, find_run
from tallygram.reading.corpus import Corpus
from tallygram.sources.opening import as_tokens, literal_tokens
from tallygram.sources.options import Source, SourceOptions
from tallygram.tokens.layers.labels import WORD_LAYERS
from tallygram.tokens.lists.word_lists import PHRASE_JOINER
from tallygram.tokens.positions.postings import Postings
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning.scan_rules import ScanRules, scan_rules
from tallygram.tokens.short_text import learn_folds, scan_folded
from tallygram.tokens.tokens import Tokens

_MOST_BYTES = 1 << 12
# What `_count_text` returns in place of a count.
_NEEDS_TOKENISER, _HAS_MARKED = -1, -2


class PhraseIndex:
    """Counts any run of words within a document, whatever punctuation parts them.

    A phrase is literal text, which is tokenised as the source was. A saved index of plain text is ready at once; any
    other source is sorted in memory first. In an unspaced script, such as Chinese, any run of characters is found;
    the first such phrase has the text sorted by character.

    Examples
    --------
    >>> index = PhraseIndex(["Tea, hot tea. Hot milk!", "hot tea"])
    >>> index.count("tea hot"), index.counts(["HOT TEA", "milk hot"]).tolist()
    (2, [2, 0])
    >>> index.following("hot").rows()
    [('tea', 2), ('milk', 1)]
    """

    def __init__(self, source: Source, **options: Unpack[SourceOptions]) -> None:
        self.tokens = tokens = literal_tokens(source, options)
        postings = tokens.postings or Postings.of(tokens.ids, tokens.documents, len(tokens.vocabulary), by_suffix=True)
        self._search = SuffixSearch(tokens.stream, postings)
        # A phrase has no tags and no edges to pad. Tags are asked for as the tables spell them, with spaces between.
        for_words = replace(tokens.settings, sentence_pattern=None, tags=(), pad=0)
        self._settings = for_words if for_words.layer in WORD_LAYERS else TokenSettings(pretokenized=True)
        self._short = _ShortPhrases(self._search, tokens, self._settings)

    def __repr__(self) -> str:
        return f"<PhraseIndex: {len(self.tokens):,} tokens, {self.tokens.document_count:,} documents>"

    def __reduce__(self) -> tuple[type["PhraseIndex"], tuple[Tokens]]:
        return PhraseIndex, (self.tokens,)

    def count(self, text: str) -> int:
        """How often the phrase occurs, overlaps included. A text with no word occurs nowhere."""
        count = self._short.count(text)
        return count if count >= 0 else int(self.counts([text])[0])

    def counts(self, texts: Iterable[str]) -> Ints:
        """`count` for each phrase, on all cores."""
        if isinstance(texts, str):
            raise InputError("counts takes a list of phrases; give one phrase to count.")
        phrases = self._tokens_of(texts)
        firsts, stops, _ = self._search.locate(self._ids_of(phrases), phrases.documents[:-1], phrases.documents[1:])
        counts = np.asarray((stops - firsts).sum(axis=0))
        if len(rows := unspaced_documents(phrases)):
            counts[rows] = self._characters.counts(phrases)[rows]
        return counts

    def following(self, text: str) -> pl.DataFrame:
        """The words that come next after the phrase: ``word count``, the commonest first."""
        if (ids := self._short.ids_of(text)) is None:
            if len(unspaced_documents(phrase := self._tokens_of([text]))):
                return self._characters.following(phrase)
            ids = self._ids_of(phrase)
        ids, counts = self._search.following(ids)
        ids, places = np.unique(ids, return_inverse=True)
        counts = np.bincount(places, counts).astype(np.int64)
        order = np.argsort(-counts, kind="stable")
        return pl.DataFrame([self.tokens.vocabulary.series.gather(ids[order]), pl.Series("count", counts[order])])

    @cached_property
    def _characters(self) -> CharacterSearch:
        return CharacterSearch(self.tokens)

    def _tokens_of(self, texts: Iterable[str]) -> Tokens:
        # A merged phrase may be asked for as `following` spells it.
        texts = [text.replace(PHRASE_JOINER, " ") for text in texts] if self._settings.phrases else texts
        return as_tokens(Corpus.from_texts(texts), settings=self._settings)

    def _ids_of(self, phrases: Tokens) -> Ids:
        return self.tokens.vocabulary.ids_of(phrases.vocabulary.strings)[phrases.ids]

    def _longest_runs(self, ids: Ids, documents: Ints) -> Ints:
        """For each position of some documents, the length of the longest run from there that the index holds.

        The ids are this vocabulary's, or `ABSENT`. A later run never ends before an earlier one, so positions are
        taken by halving: between two whose runs end together, none needs a search. That keeps a long copy cheap.
        """
        size, limits = len(ids), documents[1:][owners(documents)]
        ends = np.full(size + 1, size)
        ends[: min(size, 1)] = self._search.locate(ids, np.zeros_like(limits[:1]), limits[:1]).lengths
        for stride in (1 << power for power in reversed(range(size.bit_length()))):
            at = np.arange(stride, size, 2 * stride)
            ends[at] = latest = ends[np.minimum(at + stride, size)]
            at = at[ends[at - stride] < latest]
            ends[at] = at + self._search.locate(ids, at, np.minimum(ends[at], limits[at])).lengths
        return np.asarray(ends[:-1] - np.arange(size))

    def _first_positions(self, ids: Ids, starts: Ints, lengths: Ints) -> Ints:
        """Where among `tokens` each of these runs of ``ids`` first occurs, or -1."""
        postings = self._search.postings
        firsts, stops, _ = self._search.locate(ids, starts, starts + lengths)
        positions = np.full(len(starts), -1)
        for run in np.flatnonzero((firsts < stops).any(axis=0)):
            section = np.argmax(firsts[:, run] < stops[:, run])
            own = postings.positions[firsts[section, run] : stops[section, run]]
            positions[run] = min(postings.sections[section] + own.min(), len(self.tokens) - 1)
        return positions


class _ShortPhrases(threading.local):
    """The tokeniser's fixed cost is a millisecond, so an ordinary phrase is scanned and counted in one kernel."""

    def __init__(self, search: SuffixSearch, tokens: Tokens, settings: TokenSettings) -> None:
        self._search, self._arrays, self._settings = search, search.arrays(), settings
        self._most_bytes = _MOST_BYTES if settings.only_folds else -1
        self._folds = np.zeros(0x110000, np.int64)
        # The phrase, then its folded form, which may be four times as long, and last its breaks.
        room, self._rows = np.zeros((3, 4 * _MOST_BYTES + 64), np.uint8), np.zeros((4, _MOST_BYTES + 8), np.uint32)
        self._phrase, self._sizes = room[0].data, np.zeros(3, np.int64)
        arguments = (
            self._arrays, scan_rules(settings), settings.pretokenized, tokens.vocabulary.interner.arrays, self._folds,
            room, read_only(room), self._rows, self._sizes,
        )  # fmt: skip
        self._count = partial(version_for(_count_text, *arguments, 0), *arguments)

    def count(self, text: str) -> int:
        """The count, or `_NEEDS_TOKENISER`."""
        if not isinstance(text, str):
            raise InputError(f"The phrase is of type {type(text).__name__}; give one string, or use counts.")
        raw = text.encode("utf-8", "replace")
        if (size := len(raw)) > self._most_bytes:
            return _NEEDS_TOKENISER
        self._phrase[:size] = raw
        while (count := self._count(size)) < 0:
            if count == _HAS_MARKED:
                self._search.check(self._arrays)
            elif not learn_folds(self._folds, text, self._settings):
                break
        return count

    def ids_of(self, text: str) -> Ids | None:
        """The phrase's ids until the next call, or ``None`` if it needs the tokeniser."""
        return self._rows[3, : self._sizes[2]] if self.count(text) >= 0 else None


@kernel
def _count_text(
    text: Suffixes, rules: ScanRules, is_spaced: bool, table: tuple[Keys, Bytes, Ints], folds: Ints,
    room: Bytes, fixed: Bytes, rows: Ids, sizes: Ints, size: int,
) -> int:  # fmt: skip
    # `fixed` is a read-only view of `room`. Leaves the phrase's ids in the last of `rows`, and their number in `sizes`.
    starts, ends, ids = rows[0], rows[1], rows[3]
    sizes[1] = size
    sizes[2] = length = scan_folded(
        fixed[0], sizes[:2], rules, is_spaced, folds, room[1], rows[2], starts, ends, room[2]
    )
    if length < 0:
        return _NEEDS_TOKENISER
    # The flag for adding new words is false, but not as a constant, for which Numba would compile another version.
    intern_spans(fixed[1], starts[:length], ends[:length], table[0], table[1], table[2], length, length < 0, ids)
    count = 0
    for section in range(len(text.starts)):
        first, stop, _ = find_run(text, section, ids[:length])
        count += stop - first
    return _HAS_MARKED if text.has_marked[0] else count
