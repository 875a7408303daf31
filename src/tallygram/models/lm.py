"""`LanguageModel`: training, saving and asking an n-gram model."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Self, Unpack

from tallygram.core.errors import OptionError
from tallygram.core.files import PathLike, extension_of
from tallygram.core.options import Option, Takes, spell
from tallygram.core.running.budget import scalable
from tallygram.counts.orders import parse_orders
from tallygram.lm.ngram_model import MODEL_KIND, NgramModel
from tallygram.lm.options import (
    DEFAULT_ORDER,
    HIGHEST_ORDER,
    IMPORTED,
    KEYBOARD_EXTENSIONS,
    STUPID_BACKOFF,
    Recipe,
    Smoothing,
    Words,
    check_exported_name,
    entries_of,
)
from tallygram.models.declaration import Command, Model
from tallygram.reading.options import ReadingOptions
from tallygram.sources.options import ScalableOptions, Source, SourceOptions
from tallygram.tokens.rules.options import TokenOptions

if TYPE_CHECKING:
    import polars as pl

    from tallygram.lm.prediction.predictor import Predictor, Suggestion
    from tallygram.lm.scoring.single_text import State, TextScorer
    from tallygram.lm.tuning import Tuning


def _parse_counts(text: str, name: str = "min_counts") -> list[int]:
    if not re.fullmatch(r"\d{1,9}([, ]+\d{1,9})*", text.strip()):
        raise OptionError(f"{spell(name)} {text!r} is not a list of numbers; give one such as 2, or 1,2,3.")
    return [int(number) for number in re.findall(r"\d+", text)]


def _parse_min_count(text: str) -> int | list[int]:
    counts = _parse_counts(text, "min_count")
    return counts if len(counts) > 1 else counts[0]


def _parse_order_range(text: str) -> range:
    """It stops at the first order that is too high, which tuning then refuses."""
    lowest, highest = parse_orders(text)
    return range(lowest, min(highest, lowest + HIGHEST_ORDER) + 1)


Order = Annotated[int, Option("The longest n-grams; counts bring their own.", flags=("--order", "-n"))]
MinCount = Annotated[
    int | Iterable[int],
    Option("Drop rarer n-grams; a list has a count for each order from 1.", parse=_parse_min_count, metavar="K[,K...]"),
]
OrderRange = Annotated[
    Iterable[int], Option("The orders to try. Default: 2-5.", parse=_parse_order_range, metavar="N-M")
]
CutOffs = Annotated[
    Iterable[int], Option("The cut-offs to try. Default: 1,2,3,5.", parse=_parse_counts, metavar="K,K...")
]
Quantize = Annotated[int | None, Option("Bits to a number, such as 8.", metavar="BITS")]
Sample = Annotated[int | None, Option("Type only this many evenly spaced words.")]
ScoreBy = Annotated[str | None, Option("A row for each document, sentence, token or value of a field.", Takes.FIELD)]


@Model(command="lm", summary="Train language models, score text and predict words.", kind=MODEL_KIND)
class LanguageModel(NgramModel):
    """An n-gram model of words or characters. It never changes, so threads can share it.

    Examples
    --------
    >>> model = LanguageModel.train(["Cats sleep.", "Dogs bark.", "Cats purr.", "Cats sleep a lot."], order=3)
    >>> model.predict("Cats ", top=1)[0].word
    'sleep'
    >>> model.score(["Owls sleep."]).select("tokens", "unknown").row(0)
    (4, 1)
    """

    @classmethod
    @scalable
    def train(
        cls,
        source: Source,
        order: Order = DEFAULT_ORDER,
        *,
        smoothing: Annotated[Smoothing, Option("How unseen n-grams get their share.")] = "kneser-ney",
        k: Annotated[float | None, Option("What add-k adds to each count; 1 by default.", flags=("--k", "-k"))] = None,
        min_count: MinCount = 1,
        vocabulary_size: Annotated[int | None, Option("Keep only the commonest words.")] = None,
        quantize: Quantize = None,
        **options: Unpack[ScalableOptions],
    ) -> Self:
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
        counts: Mapping[str, int] | Source,
        order: int | None = None,
        *,
        smoothing: Smoothing = "kneser-ney",
        k: float | None = None,
        min_count: int | Iterable[int] = 1,
        vocabulary_size: int | None = None,
        quantize: int | None = None,
        **token_options: Unpack[TokenOptions],
    ) -> Self:
        """Estimate from n-gram counts: a mapping, or a table or file of n-grams and counts such as `ngrams` gives.

        The order is that of the longest n-gram unless given, and missing orders are summed from longer ones.
        The model predicts sentence ends only if the n-grams hold ``<s>`` or ``</s>``. ``token_options``
        say how the counted text was tokenised; the rest are as for `train`.
        """
        from tallygram.lm.training.from_counts import GivenCounts
        from tallygram.tokens.rules.settings import TokenSettings

        given = GivenCounts.read(counts, TokenSettings().changed(**token_options))
        recipe = Recipe(given.order if order is None else order, smoothing, k, min_count, vocabulary_size, quantize)
        return cls(*given.estimate(recipe), smoothing, given.has_markers)

    @staticmethod
    def tune(
        source: Source,
        *,
        orders: OrderRange = (2, 3, 4, 5),
        min_counts: CutOffs = (1, 2, 3, 5),
        max_size: Annotated[str | int | None, Option("The largest file, such as 10MB.", metavar="SIZE")] = None,
        sample: Annotated[int, Option("How many held-out words each model is tried on.")] = 5000,
        **options: Unpack[SourceOptions],
    ) -> "Tuning[LanguageModel]":
        """Try each order and cut-off on ``sample`` held-out words. Returns a ``table`` and the chosen ``model``.

        That is the one that saves most keystrokes in a file of at most ``max_size``, such as ``"10MB"``.
        With a limit, models are quantised; if none fits, the vocabulary is cut too.
        """
        from tallygram.lm.tuning import tune

        return tune(LanguageModel.train, source, orders, min_counts, max_size, sample, options)

    @classmethod
    def load(cls, path: PathLike, **token_options: Unpack[TokenOptions]) -> Self:
        """Map a saved model, or read an ARPA file, which may be compressed.

        An ARPA file from another tool expects pretokenized text, unless ``token_options`` say otherwise.
        """
        from tallygram.core.container import is_container

        if not is_container(path):
            from tallygram.lm.arpa.reading import read_arpa

            words, trie, has_markers = read_arpa(path, token_options)
            return cls(words, trie, IMPORTED, has_markers)
        model = cls._stored(path)
        if model.settings.changed(**token_options) != model.settings:
            raise OptionError(f"{path} tokenises text as it was trained to; leave out the token options.")
        return model

    def export(self, path: PathLike, *, block: Words = (), language: str | None = None) -> None:
        """Write an ARPA file, which KenLM, SRILM and Kaldi read; ``.gz``, ``.bz2``, ``.xz`` or ``.zst`` compresses it.

        A name in ``.combined`` gets an Android keyboard's word list, and one in ``.tsv`` Keyman's, less ``block``.
        Android's names a ``language``, by default the model's.
        """
        from tallygram.lm.arpa.writing import write_arpa
        from tallygram.lm.keyboards import write_word_list

        check_exported_name(path)
        if extension_of(path) in KEYBOARD_EXTENSIONS:
            write_word_list(self, path, entries_of(block), language)
        elif block or language:
            given = spell("block" if block else "language")
            raise OptionError(f"{given} is for keyboards' word lists; end the name in .combined or .tsv.")
        else:
            write_arpa(self, path)

    def __contains__(self, word: str) -> bool:
        return self._scorer.knows(word)

    def log_probability(self, text: str, *, bos: bool = True, eos: bool = True) -> float:
        """``log2`` of the probability of one string, which is never a path.

        Without ``bos`` it need not open a sentence, and without ``eos`` it need not end one.
        """
        bits = self._scorer.quickly(text, bos, eos)
        return bits if bits <= 0 else self._scorer.slowly(text, bos, eos)

    def state(self, *, bos: bool = True) -> "State":
        """Where scoring word by word starts. States can be kept, compared and used as keys."""
        return (self.words.start,) if bos else ()

    def advance(self, state: "State", word: str) -> tuple[float, "State"]:
        """The ``log2`` probability of the next word, and the state after it."""
        return self._scorer.step(state, word)

    def finish(self, state: "State") -> float:
        """The ``log2`` probability that the sentence ends here."""
        return self._scorer.step(state, None)[0]

    def score(self, source: Source, *, by: ScoreBy = None, **options: Unpack[ReadingOptions]) -> "pl.DataFrame":
        """Score text: one row, or one for each ``"document"``, ``"sentence"``, ``"token"`` or value of a field.

        ``tokens`` counts each sentence end too, and ``log_probability`` is in bits.
        ``cross_entropy = -log_probability / tokens`` and ``perplexity = 2 ** cross_entropy``.
        ``known_perplexity`` leaves out the ``unknown`` words. Stupid backoff gives only a ``log_score``.
        """
        import polars as pl

        return pl.concat(self.score_batches(source, by=by, **options))

    def score_batches(
        self, source: Source, *, by: str | None = "document", **options: Unpack[ReadingOptions]
    ) -> Iterator["pl.DataFrame"]:
        """`score` in consecutive parts, in constant memory."""
        from tallygram.lm.scoring.batches import score_parts
        from tallygram.sources.model_input import model_corpus
        from tallygram.tokens.tokens import Tokens

        if isinstance(source, Tokens) and not options:
            return score_parts(self, source, by)
        return score_parts(self, model_corpus(source, self.settings, **options), by)

    def perplexity(self, source: Source, **options: Unpack[ReadingOptions]) -> float | None:
        """That of the whole source; ``None`` if it has no tokens."""
        if self.smoothing == STUPID_BACKOFF:
            raise OptionError("Stupid backoff gives scores, not probabilities, so no perplexity; use kneser-ney.")
        found: float | None = self.score(source, **options)["perplexity"][0]
        return found

    def distribution(self, context: str = "") -> "pl.DataFrame":
        """The ``probability`` of every ``token`` after a text, markers and punctuation too, likeliest first."""
        import polars as pl

        from tallygram.counts.ranking import ranked_rows
        from tallygram.lm.scoring.context import distribution

        history = self.words.typed_ids(self.typing.read(context + self.settings.separator).history)
        probabilities = distribution(self.packed, history)[: self.words.start]
        rows = ranked_rows(probabilities)
        rows = rows if self.has_markers else rows[rows != self.words.end]
        return pl.DataFrame({"token": self.words.spellings.take(rows).to_series(), "probability": probabilities[rows]})

    def predict(self, text: str, top: int = 3) -> list["Suggestion"]:
        """What a default `Predictor` suggests: pairs of ``word`` and ``probability``, best first."""
        return self._predictor.predict(text, top)

    def evaluate(self, source: Source, *, sample: Sample = None, **options: Unpack[ReadingOptions]) -> "pl.DataFrame":
        """`Predictor.evaluate` for the default predictor."""
        return self._predictor.evaluate(source, sample=sample, **options)

    @Command("lm generate", "Write random sentences, one to a line.", 'books.lm "It was" --seed 1', gives_lines=True)
    def generate(
        self,
        prompt: Annotated[str, Option("How each sentence starts.", positional=True, metavar="PROMPT")] = "",
        *,
        sentences: Annotated[int, Option("How many to write.", least=0)] = 1,
        seed: Annotated[int | None, Option("The same seed gives the same text.", least=0)] = None,
        temperature: Annotated[float, Option("Lower is tamer; 0 always takes the likeliest token.", least=0)] = 1.0,
        max_tokens: Annotated[int, Option("The most tokens in a sentence.", least=1)] = 100,
    ) -> list[str]:
        """Draw sentences, each going on from ``prompt``. The same ``seed`` gives the same ones.

        Tokens are drawn in proportion to ``probability ** (1 / temperature)``; 0 takes the likeliest.
        """
        from tallygram.lm.generation import generate

        return generate(self, prompt, sentences, seed, temperature, max_tokens)

    @cached_property
    def _scorer(self) -> "TextScorer":
        from tallygram.lm.scoring.single_text import TextScorer

        return TextScorer(self)

    @cached_property
    def _predictor(self) -> "Predictor":
        from tallygram.lm.prediction.predictor import Predictor

        return Predictor(self)
