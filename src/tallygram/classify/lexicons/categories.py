"""Counting the words and phrases of many categories in one pass."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tallygram.classify.lexicons.files import Matching
from tallygram.core.arrays import Bools, Ids, Ints, offsets_from, ranges
from tallygram.core.compiling.kernels import kernel
from tallygram.core.strings import Strings
from tallygram.tokens.lists.phrase_search import Matches
from tallygram.tokens.lists.word_lists import WordList
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning.scanner import SPACE
from tallygram.tokens.tokens import Tokens


class Categories:
    """A place in the text counts once for each category that has an entry starting there.

    Unless these are plain ``lists``, the longest phrase takes its words from all other entries. In ``liwc``, a
    word also belongs only to its closest entry: itself, or else the longest wildcard.
    """

    def __init__(self, lists: Mapping[str, Sequence[str]], matching: Matching, settings: TokenSettings) -> None:
        self._size, self._matching, self._settings = len(lists), matching, settings
        of_entry: dict[str, list[int]] = {}
        for category, entries in enumerate(lists.values()):
            for entry in entries:
                of_entry.setdefault(entry, []).append(category)
        self._list = WordList(of_entry, settings, wildcards=settings.stop_patterns)
        self._counts = np.array([len(categories) for categories in of_entry.values()], np.int64)
        self._categories = np.array([c for categories in of_entry.values() for c in categories], np.int64)
        self._closeness = np.array([len(e) if "*" in e else np.iinfo(np.int32).max for e in of_entry], np.int64)

    def count(self, tokens: Tokens) -> Ints:
        """A row for each document, and a column for each category."""
        of_types, taken, (starts, _, categories) = self._found(tokens)
        counts = np.zeros((tokens.document_count, self._size), np.int64)
        firsts = np.searchsorted(of_types, np.arange(len(tokens.vocabulary) + 1) * self._size)
        _add_words(tokens.ids, taken, tokens.documents, firsts, of_types % self._size, counts)
        np.add.at(counts, (tokens.document_of(starts), categories), 1)
        return counts

    def places(self, tokens: Tokens, category: int) -> tuple[Ints, Ints]:
        """Where each use that `count` counts starts, ascending, and its number of tokens."""
        of_types, taken, (starts, sizes, categories) = self._found(tokens)
        is_listed = np.zeros(len(tokens.vocabulary), np.bool_)
        is_listed[of_types[of_types % self._size == category] // self._size] = True
        words, own = np.flatnonzero(is_listed[tokens.ids] & ~taken), categories == category
        starts, sizes = np.append(words, starts[own]), np.append(np.ones_like(words), sizes[own])
        return starts[order := np.argsort(starts)], sizes[order]

    def _found(self, tokens: Tokens) -> tuple[Ints, Bools, tuple[Ints, Ints, Ints]]:
        """The `_pairs` of types and categories; which tokens are in phrases; each phrase's start, size and category."""
        of_types, phrases = self._of_types(tokens.vocabulary.strings), self._phrases(tokens)
        starts, categories = np.divmod(self._pairs(phrases.starts, phrases.entries), self._size)
        taken = np.zeros(len(tokens), np.bool_)
        if self._matching == "lists":
            is_new = ~np.isin(tokens.ids[starts].astype(np.int64) * self._size + categories, of_types)
            starts, categories = starts[is_new], categories[is_new]
        else:
            taken[ranges(phrases.starts, phrases.sizes)] = True
        longest_first = np.lexsort((-phrases.sizes, phrases.starts))
        sizes = phrases.sizes[longest_first][np.searchsorted(phrases.starts[longest_first], starts)]
        return of_types, taken, (starts, sizes, categories)

    def _of_types(self, strings: Strings) -> Ints:
        types, entries = self._list.word_matches(strings)
        if self._matching == "liwc":
            closest = np.zeros(len(strings), np.int64)
            np.maximum.at(closest, types, self._closeness[entries])
            is_closest = self._closeness[entries] == closest[types]
            types, entries = types[is_closest], entries[is_closest]
        return self._pairs(types, entries)

    def _pairs(self, keys: Ints, entries: Ints) -> Ints:
        """Each key with each category of its entry, once and in order, as ``key * categories + category``."""
        counts = self._counts[entries]
        categories = self._categories[ranges(offsets_from(self._counts)[entries], counts)]
        return np.unique(np.repeat(keys, counts) * self._size + categories)

    def _phrases(self, tokens: Tokens) -> Matches:
        stream = tokens.stream
        if not self._settings.stop_patterns:
            # Without that rule, a listed phrase runs on past the end of a sentence.
            stream = replace(stream, breaks=stream.breaks.clip(max=SPACE))
        found = self._list.phrase_matches(stream, tokens.vocabulary.strings)
        is_kept = found.starts + found.sizes <= tokens.documents[tokens.document_of(found.starts) + 1]
        if self._matching != "lists" and len(is_kept):
            _keep_leftmost_longest(found.starts, found.sizes, np.lexsort((-found.sizes, found.starts)), is_kept)
        return Matches(*(column[is_kept] for column in found))


@kernel
def _keep_leftmost_longest(starts: Ints, sizes: Ints, order: Ints, is_kept: Bools) -> None:
    start, end = -1, 0
    for match in order:
        if starts[match] >= end:
            start, end = starts[match], starts[match] + sizes[match]
        is_kept[match] = starts[match] == start and start + sizes[match] == end


@kernel
def _add_words(ids: Ids, taken: Bools, documents: Ints, firsts: Ints, categories: Ints, counts: Ints) -> None:
    # The categories of type t are categories[firsts[t]:firsts[t + 1]].
    for document in range(len(documents) - 1):
        for at in range(documents[document], documents[document + 1]):
            if not taken[at]:
                for pair in range(firsts[ids[at]], firsts[ids[at] + 1]):
                    counts[document, categories[pair]] += 1
