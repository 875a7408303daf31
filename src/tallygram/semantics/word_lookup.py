"""Finding the row of a word as a user typed it, or saying why it has none."""

import difflib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from tallygram.core.arrays import Ints
from tallygram.core.errors import InputError, listing
from tallygram.core.options import spell
from tallygram.core.strings import Strings
from tallygram.query.forms.removed_words import words_of_query
from tallygram.semantics.options import Recipe
from tallygram.tokens.lists.word_lists import PHRASE_JOINER, stop_list_of
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings import forms
from tallygram.tokens.spellings.vocabulary import Vocabulary

_LONGEST_SHOWN = 60


def parts_of(word: str, settings: TokenSettings) -> list[str]:
    """The tokens that the text has for it. A name in Chinese or Thai is often cut into several."""
    return words_of_query(word, replace(settings, phrases=(), min_word_count=1)).to_lists()[0]


@dataclass(eq=False)
class WordLookup:
    seen: Vocabulary
    """Every word of the text, those that were left out too."""
    counts: Ints
    kept: Ints
    """The ascending ids in ``seen`` of the space's rows."""
    settings: TokenSettings
    recipe: Recipe
    is_counted: ClassVar[bool] = True

    @cached_property
    def words(self) -> list[str]:
        return self.seen.strings.take(self.kept).to_list()

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def _spellings(self, word: str) -> list[str]:
        """Folded, which finds a stem copied from a result; then stemmed."""
        if not isinstance(word, str):
            raise InputError(f"A word must be one string, not of type {type(word).__name__}.")
        folded = forms.fold(word.strip(), self.settings)
        if self.settings.stem and folded:
            return [folded, forms.stemmed(Strings.from_texts([folded]), self.settings)[0]]
        return [folded]

    def find(self, word: str) -> int | None:
        spellings = self._spellings(word)
        if self.settings.phrases and spellings[0] not in self._rows:
            spellings.append(PHRASE_JOINER.join(parts_of(word, self.settings)))
        return next((self._rows[spelling] for spelling in spellings if spelling in self._rows), None)

    def row(self, word: str) -> int:
        if (row := self.find(word)) is not None:
            return row
        spelling = self._spellings(word)[-1]
        close = difflib.get_close_matches(spelling[:_LONGEST_SHOWN], self.words, 4, 0.7)
        cause, way_out = self._why_absent(word.strip(), spelling)
        way_out += f", or try {listing(close)}" if close else ""
        raise InputError(f"{word[:_LONGEST_SHOWN]!r} {cause}; {way_out}.")

    def _why_absent(self, word: str, spelling: str) -> tuple[str, str]:
        if (place := self.seen.id_of(spelling)) is None:
            if word in stop_list_of(self.settings):
                return "is a stop word, so it was left out", f"train without {spell('stopwords')}"
            parts = parts_of(word, self.settings)
            if PHRASE_JOINER.join(parts) in self.seen:
                return self._why_absent(word, PHRASE_JOINER.join(parts))
            if len(parts) > 1 and self.is_counted and all(part in self.seen for part in parts):
                return f"is counted as the words {listing(parts)}", f"join them by training with {spell('phrases')}"
            if len(word.split()) > 1:
                return "is more than one word", "give one at a time"
            return "was never seen in the text", "check its spelling"
        count, recipe = int(self.counts[place]), self.recipe
        if count < recipe.min_count:
            times = "once" if count == 1 else f"{count} times"
            cause = f"is too rare: it occurs {times}, and the minimum count is {recipe.min_count}"
            return cause, f"train with {spell('min_count', count)}"
        ahead = np.count_nonzero(self.counts[:place] >= count) + np.count_nonzero(self.counts[place:] > count)
        if recipe.max_words is not None and ahead >= recipe.max_words:
            return f"is not among the {recipe.max_words:,} commonest words", f"raise {spell('max_words')}"
        cause = f"occurs only in sentences with fewer than {recipe.min_sentence_length} words left"
        return cause, f"lower {spell('min_sentence_length')}"
