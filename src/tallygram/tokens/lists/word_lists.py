"""Matching a list of words, wildcards and phrases, for stop lists, block lists, lexicons and merging."""

import fnmatch
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Bools, Ints
from tallygram.core.errors import LimitError
from tallygram.core.strings import Strings
from tallygram.tokens.lists.phrase_search import Matches, PhraseTree, Reading
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning.scan_rules import scan_rules
from tallygram.tokens.scanning.scanner import GAP, SPACE, scan
from tallygram.tokens.short_text import split_spans
from tallygram.tokens.spellings import forms
from tallygram.tokens.stream import Stream

PHRASE_JOINER = "_"
LONGEST_PHRASE = 200
# Latin, Greek and Cyrillic words, which no rule cuts.
_UNCUT = re.compile("[a-zA-Z \u00df-\u00f6\u00f8-\u024f\u0391-\u03c9\u0400-\u0481]*")


class _Patterns(NamedTuple):
    """Words, each with its place among them."""

    exact: dict[str, list[int]]
    starred: dict[int, str]


class WordList:
    """Entries match in any case and spelling, and as stems if the settings stem. A ``*`` in a word is any run.

    An entry is a phrase if it has spaces, or if the settings cut it into several tokens. With ``literal``, it is one
    word as it stands. Results name entries by their places in the list.

    Examples
    --------
    >>> "Happiness" in WordList(["happi*", "new york"], TokenSettings())
    True
    """

    def __init__(
        self,
        entries: Iterable[str],
        settings: TokenSettings,
        *,
        any_case: bool = True,
        wildcards: bool = True,
        literal: bool = False,
    ) -> None:
        self._settings, self._any_case, self._wildcards = settings, any_case, wildcards and not literal
        written = [
            entry.replace("\0", "") if literal else " ".join(entry.replace("\0", "").split()) for entry in entries
        ]
        keys = self._key("\0".join(written)).split("\0")[: len(written)]
        readings: list[Reading] = [((key,), (), entry) for entry, key in enumerate(keys)]
        if not literal:
            readings += self._other_readings(written, keys)
        if settings.stem:
            stems = iter(
                forms.stemmed(Strings.from_texts(w for words, *_ in readings for w in words), settings).to_list()
            )
            readings += [
                (tuple(word if "*" in word else stem for word, stem in zip(words, stems, strict=False)), breaks, entry)
                for words, breaks, entry in readings
            ]
        self._words: dict[str, list[int]] = {}
        self._phrases: list[Reading] = []
        for words, breaks, entry in dict.fromkeys(readings):
            if len(words) > LONGEST_PHRASE:
                raise LimitError(f"A list has an entry of over {LONGEST_PHRASE} words; put each entry on its own line.")
            if len(words) > 1:
                self._phrases.append((words, breaks, entry))
            else:
                self._words.setdefault(words[0], []).append(entry)

    def __contains__(self, word: str) -> bool:
        key = self._key(word)
        return key in self._words or self._any_wildcard.match(key) is not None

    @property
    def phrases(self) -> list[tuple[tuple[str, ...], int]]:
        """The words of each entry that has several, and its place."""
        return [(words, entry) for words, _, entry in self._phrases]

    def holds(self, strings: Strings) -> Bools:
        """Which of these words are on the list."""
        held = np.zeros(len(strings), np.bool_)
        held[self._pairs(strings, self._word_patterns)[0]] = True
        return held

    def word_matches(self, strings: Strings) -> tuple[Ints, Ints]:
        """Each pair of one of these words and an entry that it matches, once."""
        rows, patterns = self._pairs(strings, self._word_patterns)
        entries = list(self._words.values())
        pairs = {
            (row, entry) for row, at in zip(rows.tolist(), patterns.tolist(), strict=True) for entry in entries[at]
        }
        return _columns(sorted(pairs))

    def phrase_matches(self, stream: Stream, vocabulary: Strings) -> Matches:
        """Every occurrence of each phrase, overlapping ones too. None spans a sentence end."""
        if not self._phrases:
            return Matches.concat([])
        return self._tree.find(stream, len(vocabulary), *self._pairs(vocabulary, self._phrase_patterns))

    @cached_property
    def _tree(self) -> PhraseTree:
        return PhraseTree(self._phrases)

    @cached_property
    def _word_patterns(self) -> _Patterns:
        return self._patterns(self._words)

    @cached_property
    def _phrase_patterns(self) -> _Patterns:
        return self._patterns(self._tree.words)

    def _patterns(self, words: Iterable[str]) -> _Patterns:
        patterns = _Patterns({}, {})
        for place, word in enumerate(words):
            if self._is_wildcard(word):
                patterns.starred[place] = word
            else:
                patterns.exact.setdefault(word, []).append(place)
        return patterns

    @cached_property
    def _any_wildcard(self) -> re.Pattern[str]:
        return re.compile("|".join(map(_expression, self._word_patterns.starred.values())) or "(?!)")

    def _key(self, text: str) -> str:
        text = forms.fold(text, self._settings)
        return forms.unvowelled(forms.lower(text, self._settings) if self._any_case else text, self._settings)

    def _is_wildcard(self, word: str) -> bool:
        """Among punctuation, a star is itself."""
        return self._wildcards and "*" in word and any(map(str.isalnum, word))

    def _other_readings(self, written: list[str], keys: list[str]) -> Iterator[Reading]:
        """The phrases, and the other words, that an entry may stand for in a text."""
        settings = self._settings
        for entry, key in enumerate(keys):
            if len(words := tuple(key.split())) > 1:
                yield words, (SPACE,) * (len(words) - 1), entry
                if settings.phrases:
                    yield (PHRASE_JOINER.join(words),), (), entry
        if settings.pretokenized or settings.pattern is not None:
            return
        cut = [entry for entry, key in enumerate(keys) if not (_UNCUT.fullmatch(key) or self._is_wildcard(key))]
        for entry, (tokens, breaks) in zip(cut, _tokens_of([written[entry] for entry in cut], settings), strict=True):
            words = tuple(map(self._key, tokens))
            # "etc." stands for "etc", but "c++" not for "c".
            if len(words) > 1 or words == (keys[entry].removesuffix("."),):
                yield words, breaks, entry

    def _pairs(self, strings: Strings, patterns: _Patterns) -> tuple[Ints, Ints]:
        """The rows of the strings, and the places of the patterns that they match."""
        if not any(patterns) or not len(strings):
            return _columns([])
        joined = strings.join_rows(np.arange(len(strings)).reshape(-1, 1), end="\0")
        keys = self._key(joined.decode(0, len(joined.data))).split("\0")[:-1]
        exact, starred = patterns
        pairs = [(row, place) for row, key in enumerate(keys) if key in exact for place in exact[key]]
        order = sorted(range(len(keys)), key=keys.__getitem__) if starred else []
        for place, pattern in starred.items():
            prefix, _, rest = pattern.partition("*")
            low, high = (bisect_left(order, bound, key=keys.__getitem__) for bound in (prefix, prefix + "\U0010ffff"))
            matches = re.compile(_expression(pattern)).match if rest else None
            pairs += [(row, place) for row in order[low:high] if matches is None or matches(keys[row])]
        return _columns(pairs)


@lru_cache(maxsize=16)
def stop_list_of(settings: TokenSettings) -> WordList:
    """It applies before stemming. What the settings split off a listed word, as in ``it's``, is listed too."""
    listed = Strings.from_texts(word.replace("\0", "") for word in settings.stopwords)
    splits_lemmas = settings.layer == "lemma" and settings.lemmas_in_context and not settings.pretokenized
    parts = forms.split(
        listed, replace(settings, split_clitics=True) if splits_lemmas else settings, unspaced=False
    ).to_list()
    if settings.stop_patterns:
        parts = [part for part in parts if part.endswith(("n't", "n\u2019t")) or part.strip("'\u2019") != part]
    unstemmed = replace(settings, stem=False, phrases=())
    return WordList([*settings.stopwords, *dict.fromkeys(parts)], unstemmed, literal=not settings.stop_patterns)


def _expression(wildcard: str) -> str:
    """`fnmatch` gives one that cannot backtrack far."""
    return fnmatch.translate(re.sub(r"[\[?]", r"[\g<0>]", wildcard))


def _columns(pairs: list[tuple[int, int]]) -> tuple[Ints, Ints]:
    table = np.array(pairs, np.int64).reshape(-1, 2)
    return table[:, 0], table[:, 1]


def _tokens_of(entries: list[str], settings: TokenSettings) -> Iterator[tuple[list[str], tuple[int, ...]]]:
    """Each entry's tokens as written, and between each two, `GAP` if it has uncounted punctuation there."""
    if not entries:
        return
    texts = Strings.from_texts(entries)
    size = len(texts.data)
    starts, ends, breaks = np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.uint8)
    wrapped = np.zeros(len(texts), np.bool_)
    count, _ = scan(texts.data, texts.offsets, wrapped, 0, size, scan_rules(settings), starts, ends, breaks)
    words, breaks, firsts = split_spans(texts.data, starts[:count], ends[:count], breaks[:count], settings)
    tokens, strongest = words.to_list(), breaks.clip(SPACE, GAP).tolist()
    for first, last in pairwise(firsts[np.searchsorted(starts[:count], texts.offsets)].tolist()):
        yield tokens[first:last], tuple(strongest[first + 1 : last])
