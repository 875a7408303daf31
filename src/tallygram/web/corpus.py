"""The corpus that is open, with everything that has been worked out from it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints
from tallygram.lm.prediction.predictor import Predictor
from tallygram.reading.corpus import Corpus
from tallygram.reading.metadata.fields import rows_where
from tallygram.semantics.space import WordSpace
from tallygram.sources.opening import tokenize
from tallygram.tokens.languages import DOTLESS_I, DOTTED_ORDINALS, ELISION
from tallygram.tokens.tokens import Tokens
from tallygram.views import languages
from tallygram.views.markup import title_of
from tallygram.views.prediction import next_word_model
from tallygram.web.memo import Memo
from tallygram.web.origin import MANY_FILES, Conditions, Origin

T = TypeVar("T")

_RESULT_BYTES = 1 << 30
_PAGE_BYTES = 1 << 26
_KEPT_SPACES = 3
_MOST_LISTED_VALUES = 300
_MOST_LISTED_IN_ALL = 1000


def changes_words(language: str) -> bool:
    """Whether naming this language changes how text is cut into words."""
    return language in ELISION or language in DOTLESS_I or language in DOTTED_ORDINALS


def _size(tokens: Tokens) -> int:
    text = sum(batch.texts.data.nbytes for batch in tokens.original or ())
    return 4096 + text + tokens.ids.nbytes + tokens.breaks.nbytes + tokens.stream.spans.nbytes


class OpenCorpus:
    """It never changes, so a request that holds one is not disturbed by an upload."""

    def __init__(self, tokens: Tokens, origin: Origin, notices: Sequence[str] = ()) -> None:
        self.tokens, self.origin, self.notices = tokens, origin, notices
        self.results, self.pages = Memo(_RESULT_BYTES), Memo(_PAGE_BYTES)
        # Joins the batches of text now, so that no two threads do so later.
        self.meta = tokens.text.meta
        self.language = tokens.settings.primary_language or languages.main_language(languages.shares(tokens))
        self.value_counts = {column.name: column.n_unique() for column in self.meta}
        self.predictors, self._spaces = Memo(1), Memo(_KEPT_SPACES)

    @cached_property
    def title(self) -> str:
        return "Uploaded files" if self.origin.inputs == [MANY_FILES] else title_of(self.origin.inputs)

    @cached_property
    def stop_lists(self) -> dict[str, str]:
        """The codes and names of the built-in lists, with that of this text's language first."""
        return languages.stop_list_names(first=self.language)

    @cached_property
    def group_fields(self) -> list[str]:
        """The fields that tell documents apart. Of a document's several names, one is enough."""
        counts, names = self.value_counts, self.meta["document"]
        if counts["source"] == self.meta.height:
            twins = ["document"]
        else:
            twins = [column.name for column in self.meta.drop("document") if column.cast(pl.String).equals(names)]
        return [name for name, count in counts.items() if count > 1 and name not in twins]

    @cached_property
    def listed_fields(self) -> dict[str, list[str]]:
        """The fields that have few enough values for a menu, with those values."""
        listed, room = {}, _MOST_LISTED_IN_ALL
        for name in sorted(self.group_fields, key=self.value_counts.__getitem__):
            if self.value_counts[name] <= min(_MOST_LISTED_VALUES, room):
                values = self.values_of(name)
                if all(len(value) <= _MOST_LISTED_VALUES for value in values):
                    listed[name], room = values, room - len(values)
        return listed

    @property
    def unlisted_fields(self) -> list[str]:
        return [name for name in self.group_fields if name not in self.listed_fields]

    def values_of(self, name: str, where: Conditions | None = None) -> list[str]:
        column = self.meta[name].gather(self.rows(where or {})).drop_nulls().unique(maintain_order=True)
        return (column if name == "document" else column.sort()).cast(pl.String).to_list()

    def rows(self, where: Conditions) -> Ints:
        """The numbers of the documents that pass the filters."""
        return np.flatnonzero(rows_where(self.meta, where))

    def narrowed(self, where: Conditions, options: Mapping[str, Any], *, keep_text: bool) -> Tokens:
        """The tokens that the command would make with these filters and token options."""

        def make() -> Tokens:
            if not options:
                chosen = self.tokens.where(where)
                # Which words are too rare depends on the documents that were read.
                is_recounted = chosen.settings.min_word_count > 1 and not self.origin.is_index
                return tokenize(Corpus.from_documents(chosen.text), chosen.settings) if is_recounted else chosen
            return tokenize(self.narrowed(where, {}, keep_text=True), None, keep_text=keep_text, **options)

        if not where and not options:
            return self.tokens
        return self.results.get(("tokens", repr(where), *options.items(), keep_text or not options), make, _size)

    def remember(self, key: tuple[object, ...], compute: Callable[[], T], size: int = 1 << 16) -> T:
        return self.results.get(key, compute, lambda _: size)

    def space(self, key: tuple[object, ...], train: Callable[[], WordSpace]) -> WordSpace:
        """Spaces take so long to make that large tables must not push them out."""
        return self._spaces.get(key, train)

    def predictor(self) -> Predictor:
        return self.predictors.get(None, lambda: warmed(Predictor(next_word_model(self.tokens))))


def warmed(predictor: Predictor) -> Predictor:
    """Load the kernels now, so that no keystroke waits for them."""
    for text in ("", "a b c a b c a b c a b c a", "文 "):
        predictor.predict(text)
    return predictor
