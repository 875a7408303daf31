"""What a keyboard must never offer."""

from collections.abc import Iterable, Sequence

from tallygram.tokens.settings import TokenSettings
from tallygram.tokens.word_lists import PHRASE_JOINER, WordList


class BlockList(WordList):
    """A phrase blocks its last word, and only after its other words."""

    def __init__(self, entries: Iterable[str], settings: TokenSettings) -> None:
        super().__init__(entries, settings)
        phrases = [words for words, _ in self.phrases]
        self.phrase_sizes = sorted(set(map(len, phrases)))
        self._joined = WordList(map(PHRASE_JOINER.join, phrases), settings.rules_only())

    def ends_phrase(self, before: Sequence[str], word: str) -> bool:
        return any(PHRASE_JOINER.join([*before[1 - size :], word]) in self._joined for size in self.phrase_sizes)
