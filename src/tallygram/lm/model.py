"""`LanguageModel`: training, saving and asking an n-gram model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from tallygram.core import container
from tallygram.core.budget import scalable
from tallygram.core.errors import OptionError, check_choice
from tallygram.core.files import PathLike
from tallygram.counts.ranking import ranked_rows
from tallygram.lm.prediction.maxima import Maxima
from tallygram.lm.prediction.predictor import Predictor, Suggestion
from tallygram.lm.prediction.search import Context
from tallygram.lm.prediction.typed_text import TypingReader
from tallygram.lm.prediction.word_classes import LEAST_TRIGRAMS, WordClasses
from tallygram.lm.scoring import score_parts
from tallygram.lm.storage.model_words import Lexicon
from tallygram.lm.storage.quantizing import quantized
from tallygram.lm.storage.trie import FULL_BITS, HIGHEST_ORDER, MOST_NGRAMS, Trie, plan
from tallygram.lm.training.smoothing import IMPORTED, KNESER_NEY, METHODS, STUPID_BACKOFF, Recipe, Rule, check_whole
from tallygram.tokens.settings import TokenSettings

if TYPE_CHECKING:
    from tallygram.core.arrays import Array
    from tallygram.lm.tuning import Tuning

MODEL_KIND = "language model"
MODEL_VERSION = 1
DEFAULT_ORDER = 4


class LanguageModel:
    """An n-gram model of words or characters. It never changes, so threads can share it.

    Examples
    --------
    >>> model = LanguageModel.train(["Cats sleep.", "Dogs bark.", "Cats purr.", "Cats sleep a lot."], order=3)
    >>> model.predict("Cats ", top=1)[0].word
    'sleep'
    >>> model.score(["Owls sleep."]).select("tokens", "unknown").row(0)
    (4, 1)
    """

    def __init__(self, lexicon: Lexicon, trie: Trie, smoothing: str, *, has_markers: bool = True) -> None:
        """Use `train`, `from_counts` or `load`."""
        self.lexicon, self.trie, self.smoothing = lexicon, trie, smoothing
        self.rule = Rule.of(smoothing, lexicon.end, has_markers)

    def __repr__(self) -> str:
        sizes = f"{len(self.lexicon.vocabulary):,} {self.settings.unit}s, {sum(self.trie.sizes):,} n-grams"
        return f"<LanguageModel: order {self.order}, {self.smoothing}, {sizes}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (self.lexicon, self.trie, self.smoothing, self.rule.has_markers)

    @classmethod
    @scalable
    def train(
        cls,
        source: Any,
        order: int = DEFAULT_ORDER,
        *,
        smoothing: str = KNESER_NEY,
        k: float | None = None,
        min_count: int | Iterable[int] = 1,
        vocabulary_size: int | None = None,
        quantize: int | None = None,
        **options: Any,
    ) -> LanguageModel:
        """Train on anything that `tokenize` takes. Punctuation is kept unless ``punctuation=False``.

        Parameters
        ----------
        smoothing
            ``"kneser-ney"`` (interpolated and modified), ``"mle"``, ``"add-k"`` or ``"stupid-backoff"``.
        k
            What add-k adds to each count; 1 by default.
        min_count
            Drop n-grams of two or more tokens that occur less often. A list has a minimum for each
            order from 1 up, the last one repeating.
        vocabulary_size
            Keep only this many of the commonest words. The rest count as the unknown word.
        quantize
            Store each number in this many bits, such as 8.
        options
            Those of `tokenize`, and ``memory``, ``executor`` and ``scratch``.
        """
        from tallygram.lm.training.from_text import train

        recipe = Recipe(order, smoothing, k, min_count, vocabulary_size, quantize)
        return cls(*train(source, recipe, options), smoothing)

    @classmethod
    def from_counts(
        cls,
        counts: Any,
        order: int | None = None,
        *,
        smoothing: str = KNESER_NEY,
        k: float | None = None,
        min_count: int | Iterable[int] = 1,
        vocabulary_size: int | None = None,
        quantize: int | None = None,
        **token_options: Any,
    ) -> LanguageModel:
        """Estimate from n-gram counts: a mapping, or a table or file of n-grams and counts such as `ngrams` gives.

        The order is that of the longest n-gram unless given, and missing orders are summed from longer ones.
        The model predicts sentence ends only if the n-grams hold ``<s>`` or ``</s>``. ``token_options``
        say how the counted text was tokenised; the rest are as for `train`.
        """
        from tallygram.lm.training.from_counts import GivenCounts

        given = GivenCounts.read(counts, TokenSettings().changed(**token_options))
        recipe = Recipe(given.order if order is None else order, smoothing, k, min_count, vocabulary_size, quantize)
        return cls(*given.estimate(recipe), smoothing, has_markers=given.has_markers)

    @staticmethod
    def tune(
        source: Any,
        *,
        orders: Iterable[int] = (2, 3, 4, 5),
        min_counts: Iterable[int] = (1, 2, 3, 5),
        max_size: str | int | None = None,
        sample: int = 5000,
        **token_options: Any,
    ) -> Tuning:
        """Try each order and cut-off on ``sample`` held-out words. Returns a ``table`` and the chosen ``model``.

        That is the one that saves most keystrokes in a file of at most ``max_size``, such as ``"10MB"``.
        With a limit, models are quantised; if none fits, the vocabulary is cut too.
        """
        from tallygram.lm.tuning import tune

        return tune(source, orders, min_counts, max_size, sample, token_options)

    @classmethod
    def load(cls, path: PathLike, **token_options: Any) -> LanguageModel:
        """Map a saved model, or read an ARPA file, which may be compressed.

        An ARPA file from another tool expects pretokenized text, unless ``token_options`` say otherwise.
        """
        if not container.is_container(path):
            from tallygram.lm.arpa.reading import read_arpa

            lexicon, trie, has_markers = read_arpa(path, token_options)
            return cls(lexicon, trie, IMPORTED, has_markers=has_markers)
        file = container.load(path, MODEL_KIND, MODEL_VERSION)
        lexicon, data = Lexicon.stored(file), file.array("tree", np.uint8)
        if lexicon.settings.changed(**token_options) != lexicon.settings:
            raise OptionError(f"{path} tokenises text as it was trained to; leave out the token options.")
        with file.parsing():
            smoothing, has_markers = file.settings["smoothing"], bool(file.settings["markers"])
            sizes, bits, deltas = (file.settings[name] for name in ("ngrams", "bits", "delta_bytes"))
            check_choice("smoothing", smoothing, (*METHODS, IMPORTED))
            for number in (bits, *sizes, *deltas):
                check_whole("A size", number, 0, 8 * MOST_NGRAMS)
            sound = len(deltas) + 1 == len(sizes) <= HIGHEST_ORDER and max(sizes) <= MOST_NGRAMS
            sound = sound and (2 <= bits <= 16 or bits == FULL_BITS) and sizes[0] == lexicon.types
            file.check(sound and plan(sizes, bits, deltas)[1] == len(data), "its sizes disagree")
        return cls(lexicon, Trie(data, sizes, bits, deltas), smoothing, has_markers=has_markers)

    def save(self, path: PathLike) -> None:
        """Write a file that `load` maps at once. A failure leaves any earlier file whole."""
        container.save(path, MODEL_KIND, MODEL_VERSION, *self._contents())

    def _contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        settings = {
            "tokens": self.settings.to_json(),
            "smoothing": self.smoothing,
            "markers": self.rule.has_markers,
            "ngrams": self.trie.sizes,
            "bits": self.trie.bits,
            "delta_bytes": self.trie.delta_bytes,
        }
        return settings, {"tree": self.trie.data, **self.lexicon.arrays()}

    def export(self, path: PathLike) -> None:
        """Write an ARPA file, which KenLM, SRILM and Kaldi read."""
        from tallygram.lm.arpa.writing import write_arpa

        write_arpa(self, path)

    @property
    def order(self) -> int:
        return self.trie.order

    @property
    def settings(self) -> TokenSettings:
        """How the model tokenises text."""
        return self.lexicon.settings

    @property
    def ngram_counts(self) -> list[int]:
        """How many n-grams of each order it holds. The three markers are among the unigrams."""
        return list(self.trie.sizes)

    @property
    def size(self) -> int:
        """The bytes of its file, at most."""
        settings, arrays = self._contents()
        return 640 + 2 * len(ascii(settings)) + sum(array.nbytes for array in arrays.values())

    def quantized(self, bits: int = 8) -> LanguageModel:
        """A smaller copy, with ``bits`` to each number. Its distributions sum to about 1."""
        check_whole("The bits to quantise to", bits, 2, 16)
        return _restored(self.lexicon, quantized(self.trie, int(bits)), self.smoothing, self.rule.has_markers)

    def score(self, source: Any, *, by: str | None = None) -> pl.DataFrame:
        """Score text: one row, or one for each ``"document"``, ``"sentence"``, ``"token"`` or value of a field.

        ``tokens`` counts each sentence end too, and ``log_probability`` is in bits.
        ``cross_entropy = -log_probability / tokens`` and ``perplexity = 2 ** cross_entropy``.
        ``known_perplexity`` leaves out the ``unknown`` words. Stupid backoff gives only a ``log_score``.
        """
        return pl.concat(self.score_batches(source, by=by))

    def score_batches(self, source: Any, *, by: str | None = "document") -> Iterator[pl.DataFrame]:
        """`score` in consecutive parts, in constant memory."""
        return score_parts(self, source, by)

    def perplexity(self, source: Any) -> float | None:
        """That of the whole source; ``None`` if it has no tokens."""
        if self.smoothing == STUPID_BACKOFF:
            raise OptionError("Stupid backoff gives scores, not probabilities, so no perplexity; use kneser-ney.")
        found: float | None = self.score(source)["perplexity"][0]
        return found

    def distribution(self, context: str = "") -> pl.DataFrame:
        """The ``probability`` of every ``token`` after a text, markers and punctuation too, likeliest first."""
        probabilities = self._after(context).distribution()[: self.lexicon.start]
        rows = ranked_rows(probabilities)
        rows = rows if self.rule.has_markers else rows[rows != self.lexicon.end]
        return pl.DataFrame(
            {"token": self.lexicon.spellings.take(rows).to_series(), "probability": probabilities[rows]}
        )

    def _after(self, text: str) -> Context:
        self._context.move_to(self.lexicon.typed_ids(self.typing.read(text + self.settings.separator).history))
        return self._context

    def predict(self, text: str, top: int = 3) -> list[Suggestion]:
        """What a default `Predictor` suggests: pairs of ``word`` and ``probability``, best first."""
        return self._predictor.predict(text, top)

    def evaluate(self, source: Any, *, sample: int | None = None) -> pl.DataFrame:
        """`Predictor.evaluate` for the default predictor."""
        return self._predictor.evaluate(source, sample=sample)

    def generate(
        self,
        prompt: str = "",
        *,
        sentences: int = 1,
        seed: int | None = None,
        temperature: float = 1.0,
        max_tokens: int = 100,
    ) -> list[str]:
        """Draw sentences, each going on from ``prompt``. The same ``seed`` gives the same ones.

        Tokens are drawn in proportion to ``probability ** (1 / temperature)``; 0 takes the likeliest.
        """
        from tallygram.lm.generation import generate

        return generate(self, prompt, sentences, seed, temperature, max_tokens)

    @cached_property
    def typing(self) -> TypingReader:
        return TypingReader(self.settings)

    @cached_property
    def maxima(self) -> Maxima:
        return Maxima(self.trie)

    @cached_property
    def word_classes(self) -> WordClasses | None:
        suits = self.smoothing in {KNESER_NEY, IMPORTED} and self.settings.unit == "word" and self.order >= 3
        return (
            WordClasses.of(self.trie, self.trie.values(0)) if suits and self.trie.sizes[2] >= LEAST_TRIGRAMS else None
        )

    @cached_property
    def _context(self) -> Context:
        return Context(self.trie, self.rule)

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self)


def _restored(lexicon: Lexicon, trie: Trie, smoothing: str, has_markers: bool) -> LanguageModel:
    return LanguageModel(lexicon, trie, smoothing, has_markers=has_markers)
