"""The corpus that is open, with everything that has been worked out from it, and selections of its documents."""

import secrets
import time
import zlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.util import find_spec
from typing import Any, TypeVar

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints
from tallygram.core.errors import InputError, OptionError
from tallygram.export.fingerprints import Input
from tallygram.langid.detection import detect_languages
from tallygram.lm.prediction.predictor import Predictor
from tallygram.metadata.fields import column_behind, condition_for, conditions_on, free_name, rows_where
from tallygram.metadata.row_labels import in_input, places_of
from tallygram.models.space import WordSpace
from tallygram.reading.files.paths import find_files
from tallygram.sources.index_files import index_paths
from tallygram.sources.opening import tokenize
from tallygram.tokens.rules.languages import stop_list_codes
from tallygram.tokens.tokens import Tokens
from tallygram.views import languages
from tallygram.views.choices import next_word_model
from tallygram.web.opening.memo import Memo
from tallygram.web.opening.origin import Origin

T = TypeVar("T")

_RESULT_BYTES = 1 << 30
_PAGE_BYTES = 1 << 26
_KEPT_SPACES = 3
# How many stretches of the text its mark is made from, and their bytes: an index may be too large to read whole.
_MARKED_EXCERPTS = 256, 1 << 16


def _size(tokens: Tokens) -> int:
    text = sum(batch.texts.data.nbytes for batch in tokens.original or ())
    return 4096 + text + tokens.ids.nbytes + tokens.breaks.nbytes + tokens.stream.spans.nbytes


class OpenCorpus:
    """It never changes, so a request that holds one is not disturbed by an upload."""

    def __init__(self, source: Any, origin: Origin) -> None:
        files = origin.files or find_files(index_paths(source), [])
        self.input = Input(origin.inputs, files, time.time_ns())
        self.tokens = tokenize(source, **origin.tokenizing)
        self.as_opened = self.tokens
        """What an index or a pipe is read again from, so that a setting can be taken back."""
        self.shares = languages.shares(self.tokens)
        if not len(self.tokens):
            raise InputError("The input holds no words; check the files and how they are read.")
        self.origin, self.decisions = origin, getattr(source, "decisions", ())
        self.notices: Sequence[str] = ()
        self.results, self.pages = Memo(_RESULT_BYTES), Memo(_PAGE_BYTES)
        self.predictors, self.spaces = Memo(1), Memo(_KEPT_SPACES)
        # Asking for ``text`` joins its batches. That is done now, so that no two requests' threads do so at once.
        self.meta = self.tokens.text.meta
        self.language = languages.language_of(self.tokens, self.shares)
        has_own = column_behind("language", self.meta.columns) is not None
        self.language_field = free_name("detected language" if has_own else "language", self.meta.columns)
        """The name under which filters find each document's detected language."""
        self.row_field = free_name("row", self.meta.columns)
        """The same for its place in the input, from 0."""
        self.filter_fields = [*self.meta.columns, self.language_field, self.row_field]
        self.opening = secrets.token_hex(4)
        """Differs even if the same text is read again, since its fields or its words may then have changed."""

    @cached_property
    def mark(self) -> str:
        """Tells this text from any other, so that an address made for another opens no wrong document."""
        texts = self.tokens.text.texts
        return f"{zlib.crc32(texts.excerpts(*_MARKED_EXCERPTS).data.data, zlib.crc32(texts.offsets.tobytes())):x}"

    def check_mark(self, given: Mapping[str, str]) -> None:
        if "text" in given and given["text"] != self.opening and given["text"] != self.mark:
            raise OptionError(
                "That link was made for other text than is open now; search again, or open that text again."
            )

    @cached_property
    def layers(self) -> list[str]:
        """Those that a view may count, the present one first. Plain text has two, of which lemmas need an extra."""
        settings, layers = self.tokens.settings, self.tokens.layers
        if settings.stem or not settings.keeps_given_tokens or (len(layers) == 2 and not find_spec("simplemma")):
            return []
        return list(dict.fromkeys([settings.layer, *layers]))

    @property
    def is_tagged(self) -> bool:
        return "pos" in self.layers or "tag" in self.layers

    @cached_property
    def group_fields(self) -> list[str]:
        """The fields that have more than one value, less those that only repeat each document's name."""
        counts, names = {column.name: column.n_unique() for column in self.meta}, self.meta["document"]
        if counts["source"] == self.meta.height:
            twins = ["document"]
        else:
            flat = (column for column in self.meta.drop("document") if not column.dtype.is_nested())
            twins = [column.name for column in flat if column.cast(pl.String).equals(names)]
        return [name for name, count in counts.items() if count > 1 and name not in twins]

    @cached_property
    def telling_fields(self) -> list[str]:
        """The fields worth showing beside a document's name."""
        constant = [column.name for column in self.meta.drop("document", "source") if column.n_unique() == 1]
        names = {"document", "source" * (self.meta["source"].n_unique() == self.meta.height)}
        return [name for name in self.meta.columns if name in {*self.group_fields, *constant} - names]

    @property
    def languages(self) -> pl.DataFrame:
        """The detected language of each document."""
        return self.remember("languages", lambda: detect_languages(self.tokens.corpus, names=True))

    @property
    def is_multilingual(self) -> bool:
        return sum(share >= languages.LEAST_NAMED_SHARE for code, share in self.shares.items() if code != "und") > 1

    def filters_by(self, field: str, filters: Sequence[str]) -> bool:
        columns = self.filter_fields
        return any(column_behind(name, columns) == field for name, *_ in conditions_on(columns, filters))

    def filters_for(self, rows: Ints) -> list[str]:
        """Those that keep just these documents: by name, which the command understands too, unless others share it."""
        names = self.meta["document"]
        if self.remember("shared names", names.is_duplicated, len(names)).gather(rows).any():
            return [f"{self.row_field}={row}" for row in places_of(self.tokens.places, rows)]
        return [condition_for(names, row) for row in rows.tolist()]

    def meta_for(self, filters: Sequence[str]) -> pl.DataFrame:
        """The fields, with the documents' numbers and detected languages if these filters need them."""
        meta = self.meta
        if self.filters_by(self.row_field, filters):
            meta = in_input(meta.with_row_index(self.row_field), self.tokens.places, self.row_field)
        if not self.filters_by(self.language_field, filters):
            return meta
        return meta.with_columns(self.languages["language"].alias(self.language_field))

    def remember(self, key: Hashable, compute: Callable[[], T], size: int = 1 << 16) -> T:
        return self.results.get(key, compute, lambda _: size)

    def predictor(self) -> Predictor:
        return self.predictors.get(None, lambda: warmed(Predictor(next_word_model(self.tokens))))


@dataclass(frozen=True)
class Selection:
    """Some documents of the corpus, perhaps by another layer. Their words are cut as the whole corpus's are."""

    corpus: OpenCorpus
    filters: tuple[str, ...] = ()
    token_options: tuple[tuple[str, str], ...] = ()

    @property
    def key(self) -> Hashable:
        return self.filters, self.token_options

    @property
    def rows(self) -> Ints:
        """The numbers of its documents."""
        corpus, size = self.corpus, 8 * self.corpus.meta.height
        return corpus.remember(
            ("rows", self.filters),
            lambda: np.flatnonzero(rows_where(corpus.meta_for(self.filters), self.filters)),
            size,
        )

    @property
    def places(self) -> Ints:
        """Their places in the input, which tables show. The corpus may itself have been filtered as it was read."""
        return places_of(self.corpus.tokens.places, self.rows)

    @property
    def meta(self) -> pl.DataFrame:
        return self.corpus.meta[self.rows] if self.filters else self.corpus.meta

    @property
    def language(self) -> str | None:
        """The main language of these documents, which in a mixed corpus may not be that of the whole."""
        corpus = self.corpus
        if not self.filters or not (corpus.is_multilingual or corpus.filters_by(corpus.language_field, self.filters)):
            return corpus.language

        def find() -> str | None:
            tokens = replace(self, token_options=()).tokens
            return languages.language_of(tokens, languages.shares(tokens)) or corpus.language

        return corpus.remember(("language", self.filters), find)

    @property
    def function_words(self) -> str | None:
        """That language, if we have its function words and they are still in the text."""
        settings = self.corpus.tokens.settings
        is_listed = self.language in stop_list_codes() and settings.unit == "word" and not settings.stopwords
        return self.language if is_listed else None

    @property
    def tokens(self) -> Tokens:
        def make() -> Tokens:
            if not self.filters:
                return tokenize(self.corpus.tokens, **dict[str, Any](self.token_options))
            kept = np.zeros(self.corpus.meta.height, np.bool_)
            kept[self.rows] = True
            return replace(self, filters=()).tokens.select(kept)

        is_whole = not self.filters and not self.token_options
        return self.corpus.tokens if is_whole else self.corpus.results.get(("tokens", self.key), make, _size)

    def space(self, recipe: Hashable, train: Callable[[], WordSpace]) -> WordSpace:
        """Word spaces are slow to train, so they are remembered apart, where large tables cannot push them out."""
        return self.corpus.spaces.get((self.key, recipe), train)


def warmed(predictor: Predictor) -> Predictor:
    """Load the kernels now, so that no keystroke waits for them."""
    for text in ("", "a b c a b c a b c a b c a", "文 "):
        predictor.predict(text)
    return predictor
