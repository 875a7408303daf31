"""What a keyboard must never offer, or must forget."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from tallygram.core.arrays import Ints
from tallygram.core.orthography import APOSTROPHES, CLITIC_PATTERN
from tallygram.core.strings import Strings
from tallygram.tokens.lists.word_lists import PHRASE_JOINER, WordList, _Patterns
from tallygram.tokens.rules.settings import TokenSettings

_JOINERS = f"[-#@$&_.:/0-9\u00b7\u2010\u2011{APOSTROPHES}]"
_JOINER = re.compile(_JOINERS)
# A word is not parted inside these endings or after an elided letter. So blocking Don, s, o or C leaves
# "don't", "it's", "o'clock" and "C#" alone.
_ENDING = re.compile(f"(?:{CLITIC_PATTERN}|#)$")
_ELIDED = re.compile(f"\\w[{APOSTROPHES}]")
_MOST_JOINERS = 8


def _parts(word: str) -> list[str]:
    """The word, and each stretch of it between joiners: ``#ann-marie's`` holds ``ann``, ``ann-marie`` and others."""
    joiners = [found.start() for found in _JOINER.finditer(word)]
    if not joiners:
        return [word]
    # A long chain is read from its two ends only, since its stretches grow as the square.
    del joiners[_MOST_JOINERS:-_MOST_JOINERS]
    stem_end = ending.start() if (ending := _ENDING.search(word)) else len(word)
    starts = [0, *(at + 1 for at in joiners if at < stem_end)]
    ends = [at for at in joiners if at <= stem_end and word[at:] != "#"]
    if _ELIDED.match(word) and stem_end > 1:
        ends = ends[1:]
    return [word[start:end] for start in starts for end in (*ends, len(word)) if start < end]


class BlockList(WordList):
    """An entry also matches as a part of a word: ``ann`` in ``Ann's``, ``#ann``, ``d'Ann`` and ``Ann-Marie``.

    A phrase blocks its last word, and only after its other words.
    """

    def __init__(self, entries: Iterable[str], settings: TokenSettings) -> None:
        entries = list(entries)
        compounds = [joiner.join(words) for words in map(str.split, entries) if len(words) > 1 for joiner in "-_"]
        super().__init__([*entries, *compounds], settings)
        phrases = [words for words, _ in self.phrases]
        self.phrase_sizes = sorted(set(map(len, phrases)))
        self._joined = WordList(map(PHRASE_JOINER.join, phrases), settings.rules_only())

    def __contains__(self, word: str) -> bool:
        return any(map(super().__contains__, _parts(word)))

    def ends_phrase(self, before: Sequence[str], word: str) -> bool:
        for size in self.phrase_sizes:
            if len(before) >= size - 1:
                opening, *middle = before[1 - size :]
                readings = ([first, *middle, last] for first in _parts(opening) for last in _parts(word))
                if any(PHRASE_JOINER.join(words) in self._joined for words in readings):
                    return True
        return False

    def _pairs(self, strings: Strings, patterns: _Patterns) -> tuple[Ints, Ints]:
        compounds = np.flatnonzero(strings.to_series().str.contains(_JOINERS).to_numpy())
        parts = list(map(_parts, strings.take(compounds).to_list()))
        owners = np.append(np.arange(len(strings)), compounds.repeat(list(map(len, parts))))
        every_part = Strings.from_texts(part for own in parts for part in own)
        rows, places = super()._pairs(Strings.concat([strings, every_part]), patterns)
        rows, places = np.unique([owners[rows], places], axis=1)
        return rows, places
