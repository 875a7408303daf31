"""What a language model is made of, and its file. `LanguageModel` adds all that can be done with one.

`--help` imports this file, so what is heavy is imported inside the methods.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

from tallygram.core.errors import check_choice
from tallygram.core.files import PathLike
from tallygram.lm.options import HIGHEST_ORDER, IMPORTED, METHODS, check_saved_name, check_whole

if TYPE_CHECKING:
    from tallygram.core.arrays import Array
    from tallygram.lm.storage.model_words import ModelWords
    from tallygram.lm.storage.trie import Trie
    from tallygram.lm.typed_text import TypingReader
    from tallygram.tokens.rules.settings import TokenSettings

MODEL_KIND = "language model"
MODEL_VERSION = 3
T = TypeVar("T")


class NgramModel:
    def __init__(self, words: ModelWords, trie: Trie, smoothing: str, has_markers: bool = True) -> None:
        """Use `train`, `from_counts` or `load`."""
        from tallygram.lm.storage.recurrence import PackedModel

        self.words, self.trie, self.smoothing = words, trie, smoothing
        # With markers, sentences open with one, and their ends are predicted.
        self.has_markers = has_markers
        self.packed = PackedModel.of(trie, smoothing, words.end, has_markers)
        self._derived: dict[object, Any] = {}

    def __repr__(self) -> str:
        sizes = f"{len(self.words.vocabulary):,} {self.settings.unit}s, {sum(self.trie.sizes):,} n-grams"
        return f"<{type(self).__name__}: order {self.order}, {self.smoothing}, {sizes}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.words, self.trie, self.smoothing, self.has_markers)

    @property
    def order(self) -> int:
        return self.trie.order

    @property
    def settings(self) -> TokenSettings:
        """How the model tokenises text."""
        return self.words.settings

    @property
    def ngram_counts(self) -> list[int]:
        """How many n-grams of each order it holds. The three markers are among the unigrams."""
        return list(self.trie.sizes)

    @property
    def size(self) -> int:
        """The bytes of its file, at most."""
        settings, arrays = self._contents()
        return 640 + 2 * len(ascii(settings)) + sum(array.nbytes for array in arrays.values())

    @cached_property
    def typing(self) -> TypingReader:
        from tallygram.lm.typed_text import TypingReader

        return TypingReader(self.settings)

    @cached_property
    def is_unspaced(self) -> bool:
        """Whether its likeliest word is in a script without spaces."""
        from tallygram.lm.typed_text import is_unspaced

        chances = self.trie.values(0)[: self.words.end] * self.words.suggestible
        return bool(chances.any()) and is_unspaced(self.words.texts[int(chances.argmax())][0])

    def derived(self, make: Callable[[NgramModel], T]) -> T:
        """What ``make`` works out from the model, kept for all who ask."""
        if make not in self._derived:
            self._derived[make] = make(self)
        found: T = self._derived[make]
        return found

    def quantized(self, bits: int = 8) -> Self:
        """A smaller copy, with ``bits`` to each number. Its distributions sum to about 1."""
        from tallygram.lm.storage.quantizing import quantized

        check_whole("quantize", bits, 2, 16)
        return type(self)(self.words, quantized(self.trie, int(bits)), self.smoothing, self.has_markers)

    def save(self, path: PathLike) -> None:
        """Write a file that `load` maps at once. A failure leaves any earlier file whole."""
        from tallygram.core import container

        check_saved_name(path)
        container.save(path, MODEL_KIND, MODEL_VERSION, *self._contents())

    def _contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {
            "tokens": self.settings.to_json(),
            "smoothing": self.smoothing,
            "markers": self.has_markers,
            "ngrams": self.trie.sizes,
            "bits": self.trie.bits,
            "delta_bytes": self.trie.delta_bytes,
        }
        return settings, {"tree": self.trie.data, **self.words.arrays()}

    @classmethod
    def _stored(cls, path: PathLike) -> Self:
        import numpy as np

        from tallygram.core import container
        from tallygram.lm.storage.model_words import ModelWords
        from tallygram.lm.storage.trie import FULL_BITS, MOST_NGRAMS, Trie, plan

        file = container.load(path, MODEL_KIND, MODEL_VERSION)
        words, data = ModelWords.stored(file), file.array("tree", np.uint8)
        with file.parsing():
            smoothing, has_markers = file.settings["smoothing"], bool(file.settings["markers"])
            sizes, bits, deltas = (file.settings[name] for name in ("ngrams", "bits", "delta_bytes"))
            check_choice("smoothing", smoothing, (*METHODS, IMPORTED))
            for number in (bits, *sizes, *deltas):
                check_whole("size", number, 0, 8 * MOST_NGRAMS)
            sound = len(deltas) + 1 == len(sizes) <= HIGHEST_ORDER and max(sizes) <= MOST_NGRAMS
            sound = sound and (2 <= bits <= 16 or bits == FULL_BITS) and sizes[0] == words.types
            file.check(sound and plan(sizes, bits, deltas)[1] == len(data), "its sizes disagree")
        return cls(words, Trie(data, sizes, bits, deltas), smoothing, has_markers)
