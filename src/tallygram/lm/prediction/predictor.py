"""`Predictor`: word suggestions for text as it is typed."""

from __future__ import annotations

import re
import threading
from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self, Unpack

import numpy as np

from tallygram.core import container
from tallygram.core.files import PathLike
from tallygram.core.strings import Strings
from tallygram.lm.block_list import BlockList
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.options import Words, check_whole, entries_of
from tallygram.lm.prediction import learning
from tallygram.lm.prediction.ranking import Question, Ranker, Row
from tallygram.lm.prediction.reranking import POOL
from tallygram.lm.prediction.slips import Keys
from tallygram.lm.prediction.spacing import Edit, as_typed, capitalised, edit_for, written_end
from tallygram.lm.prediction.unspaced import continuations
from tallygram.lm.storage.model_words import SENTENCE_START
from tallygram.lm.typed_text import WINDOW_CHARACTERS, Typed
from tallygram.reading.options import ReadingOptions
from tallygram.sources.model_input import model_corpus
from tallygram.sources.options import Source

if TYPE_CHECKING:
    import polars as pl

PREDICTOR_KIND = "predictor"
PREDICTOR_VERSION = 1
_LEARNED_SHARE = 0.25
# After a word that it has not seen, the learned model has only unigrams to offer, so it gets less of its share:
# half, once it has this many bigrams.
_HALF_TRUSTED_PAIRS = 1000
_OPENING_QUOTE = re.compile(r'(?<![^\s(\[])"')


class _Pair(NamedTuple):
    word: str
    probability: float


class Suggestion(_Pair):
    """A pair of ``word`` and ``probability``. ``replaces`` is the end of the text whose place it takes."""

    replaces = ""


class _Memory(NamedTuple):
    texts: list[str]
    ranker: Ranker | None = None
    seen_once: frozenset[str] = frozenset()


class Predictor:
    """Suggests the next word, or completions of the word under way. Safe to use from several threads.

    Parameters
    ----------
    block
        Words never to suggest and phrases never to finish, in any case, with ``*`` for any letters: a file or a list.
    layout
        Makes a slip to a neighbouring key likelier than others: ``"qwerty"``, ``"qwertz"``, ``"azerty"``,
        ``"jcuken"``, or the rows of keys.
    plain
        Give exactly the model's probabilities, for exactly what was typed.

    Examples
    --------
    >>> from tallygram import LanguageModel
    >>> predictor = Predictor(LanguageModel.train(["We drink tea in London.", "We drink milk."]), block=["milk"])
    >>> [word for word, _ in predictor.predict("we drink ", top=1) + predictor.predict("tea in lodn", top=1)]
    ['tea', 'London']
    """

    def __init__(
        self, model: NgramModel, *, block: Words = (), layout: str | Sequence[str] | None = None, plain: bool = False
    ) -> None:
        self.model, self._block, self._layout, self._plain = model, sorted(set(entries_of(block))), layout, plain
        settings, keys = model.settings, Keys(layout)
        self._blocked = BlockList(self._block, settings) if self._block else None
        self._ranker = partial(Ranker, block=self._blocked, keys=None if plain else keys)
        self._main = self._ranker(model, bonuses=not plain)
        self._completes = not plain and settings.unit == "word" and not settings.pretokenized
        self._capitalises = self._completes and not settings.keep_case
        # Keyboards type straight quotes, which a model of printed books has never seen.
        self._curls = self._completes and "\u201c" in model.words.index and '"' not in model.words.index
        self._memory, self._learning = _Memory([]), threading.Lock()

    def __repr__(self) -> str:
        learned = sum(map(len, self._memory.texts))
        facts = f"{'plain, ' * self._plain}{len(self._block):,} blocked, {learned:,} characters learned"
        return f"<Predictor: {facts}, of {self.model!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        make = partial(type(self), block=self._block, layout=self._layout, plain=self._plain)
        return make, (self.model,), self._memory.texts or None

    def __setstate__(self, texts: list[str]) -> None:
        self._remember(texts)

    def predict(self, text: str, top: int = 3) -> list[Suggestion]:
        """The ``top`` likeliest words, best first, ties by code point.

        After a space or a punctuation mark these are next words; otherwise they complete or mend the last
        word, and follow the capitals typed. Of two or more, one always starts with what was typed.
        """
        if type(top) is not int or top < 0:
            check_whole("top", top, 0)
        if not top:
            return []
        if self._curls and '"' in text:
            text = _OPENING_QUOTE.sub("\u201c", text[-WINDOW_CHARACTERS:]).replace('"', "\u201d")
        typed, settings = self.model.typing.read(text), self.model.settings
        if self._completes and (typed.open_letters or (self.model.is_unspaced and not typed.written)):
            found = continuations(self.model, typed, top, self._best)
            return [_suggestion(row, row.usual, written_end(text, start, settings)) for row, start in found]
        rows, written = self._best(typed, top), typed.written
        if written:
            rows = self._keeping_typed(rows, typed, top)
            if written != typed.prefix:
                return [_suggestion(row, as_typed(row.usual, written, settings), written) for row in rows]
        elif self._capitalises and typed.history[-1] == SENTENCE_START:
            return [_suggestion(row, capitalised(row.usual, settings), "") for row in rows]
        return [_suggestion(row, row.usual, written) for row in rows]

    def accept(self, suggestion: Suggestion, text: str, following: str = "") -> Edit:
        """How to put in a suggestion for ``text``, with the spaces that it needs. ``following`` is past the cursor."""
        return edit_for(suggestion.word, suggestion.replaces, text, following, self.model)

    def _keeping_typed(self, rows: list[Row], typed: Typed, top: int) -> list[Row]:
        """If every row corrects what was typed, give the last place to a word that does not."""
        starts = typed.prefix, typed.prefix.lower()
        if (rows and top == 1) or any(row.word.startswith(starts) for row in rows):
            return rows
        found = self._best(typed, 1, exactly=True)
        is_blocked = self._blocked is not None and self._blocked.ends_phrase(typed.history, typed.prefix)
        if not found and not is_blocked and self._main.allows_new(typed.prefix):
            found = [self._main.as_unknown(self._main.ask(typed, exactly=True))]
        if found and rows:
            rows = rows[: top - 1]
            return [*rows, found[0]._replace(negated=max(found[0].negated, rows[-1].negated))]
        return rows or found

    def _best(self, typed: Typed, top: int, *, exactly: bool = False) -> list[Row]:
        if self._blocked is None or not self._blocked.phrase_sizes:
            return self._likeliest(typed, top, exactly)
        asked = top
        while True:
            rows = self._likeliest(typed, asked, exactly)
            allowed = [row for row in rows if not self._blocked.ends_phrase(typed.history, row.word)]
            if len(allowed) >= top or len(rows) < asked:
                return allowed[:top]
            asked *= 4

    def _likeliest(self, typed: Typed, top: int, exactly: bool) -> list[Row]:
        question, (_, learned, seen_once) = self._main.ask(typed, exactly=exactly), self._memory
        if learned is None:
            return self._main.best(question, top)[:top]
        share, words = _LEARNED_SHARE, learned.model.words
        if words.index.get(typed.history[-1], words.end) >= words.end:
            pairs = learned.model.trie.sizes[1]
            share *= pairs / (pairs + _HALF_TRUSTED_PAIRS)
        sources = [(self._main, question, 1 - share), (learned, learned.ask(typed, exactly=exactly), share)]
        rows = self._mixed(sources, top)
        return rows if exactly else self._behind_known(rows, seen_once)[:top]

    def _mixed(self, sources: list[tuple[Ranker, Question, float]], top: int) -> list[Row]:
        """Ask both for more and more words, until no word that neither has named can be among the best."""
        asked = max(2 * top, POOL)
        while True:
            named = [ranker.best(question, asked) for ranker, question, _ in sources]
            # A spelling with capitals wins, since a learned name may so far have stood only at the start of a sentence.
            usual = {row.word: row.usual for rows in named for row in rows if row.usual != row.word}
            words = list({row.word for rows in named for row in rows})
            negated, bound = np.zeros(len(words)), 0.0
            for (ranker, question, share), rows in zip(sources, named, strict=True):
                ranked = {row.word: row.negated for row in rows}
                negated += share * np.array(list(map(ranked.get, words, -ranker.scores(question, words))))
                bound += share * rows[asked - 1].negated if len(rows) >= asked else 0
            best = sorted(zip(negated.tolist(), words, strict=True))[:top]
            if not bound or best[-1][0] < bound:
                return [Row(score, word, usual.get(word) or self._usual(word)) for score, word in best]
            asked *= 4

    def _usual(self, word: str) -> str:
        at = self.model.words.index.get(word)
        return word if at is None else self.model.words.usual[at]

    def _behind_known(self, rows: list[Row], seen_once: frozenset[str]) -> list[Row]:
        """A word that was learned once may be a slip, so the known word that it is close to goes before it."""
        ordered, words = dict[str, Row](), self.model.words
        for row in rows:
            meant = self._main.meant_by(row.word, is_name=row.usual != row.word) if row.word in seen_once else None
            if meant is not None:
                ordered.setdefault(words.texts[meant], Row(row.negated, words.texts[meant], words.usual[meant]))
            ordered.setdefault(row.word, row)
        return list(ordered.values())

    def evaluate(self, source: Source, *, sample: int | None = None, **options: Unpack[ReadingOptions]) -> pl.DataFrame:
        """Type a held-out text, or an evenly spaced ``sample`` of its words, and measure the suggestions.

        ``top1`` and ``top3`` are the shares of ``words`` that are suggested before their first letter.
        ``keystroke_savings`` is the share of keys spared when three suggestions are shown, one key accepts
        a word with its space, and a word that was passed over is not offered again. Case is ignored.
        ``median_us`` and ``p99_us`` are microseconds for one call of `predict`.
        """
        from tallygram.lm.prediction.evaluation import cases, simulate

        settings = self.model.settings
        return simulate(self.predict, *cases(model_corpus(source, settings, **options), settings, sample), settings)

    def learn(self, text: str | Iterable[str]) -> None:
        """Take in what the user wrote, less addresses and strings with digits. The last million characters are kept."""
        with self._learning:
            self._remember(learning.remembered(self._memory.texts, [text] if isinstance(text, str) else text))

    def forget(self, words: str | Iterable[str] | None = None) -> None:
        """Cut a word or phrase, or several, out of what was learned; by default, forget it all."""
        with self._learning:
            listed, texts = [words] if isinstance(words, str) else words, self._memory.texts
            self._remember([] if listed is None else learning.without(texts, listed, self.model.settings))

    def _remember(self, texts: list[str]) -> None:
        learned = learning.learned_from(texts, self.model.settings)
        if learned is None:
            self._memory = _Memory([])
        else:
            self._memory = _Memory(texts, self._ranker(learned.model, bonuses=False), learned.seen_once)

    def save(self, path: PathLike) -> None:
        """Write the block list and the learned text, which anyone with the file can read. The model is left out."""
        arrays = {"texts": Strings.from_texts(self._memory.texts), "block": Strings.from_texts(self._block)}
        container.save(path, PREDICTOR_KIND, PREDICTOR_VERSION, {}, arrays)

    @classmethod
    def load(
        cls,
        path: PathLike,
        model: NgramModel,
        *,
        block: Words = (),
        layout: str | Sequence[str] | None = None,
        plain: bool = False,
    ) -> Self:
        """Open what `save` wrote, for use with any model. ``block`` adds to the saved list."""
        file = container.load(path, PREDICTOR_KIND, PREDICTOR_VERSION)
        predictor = cls(model, block=[*file.strings("block").to_list(), *entries_of(block)], layout=layout, plain=plain)
        predictor._remember(file.strings("texts").to_list())
        return predictor


def _suggestion(row: Row, word: str, replaced: str) -> Suggestion:
    suggestion = Suggestion(word, -row.negated)
    if replaced:
        suggestion.replaces = replaced
    return suggestion
