"""`LabelModel`: the one protocol of the models that label text."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from tallygram.core.errors import InputError
from tallygram.labelling.labels import UNDETERMINED, Candidates, LabelType, resolve, typed_labels

if TYPE_CHECKING:
    import polars as pl

    from tallygram.core.arrays import Bools, Floats, Ints, Keys
    from tallygram.core.files import PathLike
    from tallygram.reading.documents import Documents
    from tallygram.reading.options import ReadingOptions
    from tallygram.sources.options import Source
    from tallygram.tokens.rules.settings import TokenSettings

NO_LABEL = -1
"""Stands for ``und`` among the indexes of labels. Lists of answers end in ``und``, so it indexes them as it is."""


class Guess(NamedTuple):
    """A model's answer for one text."""

    label: Any
    confidence: float


class LabelModel(ABC):
    """Gives each text one of its labels, and a confidence from 0 to 1.

    Text with nothing to judge by is ``und`` with a confidence of 0; among labels that are not text, ``und``
    is null. A null text gives nulls. ``languages`` narrows the choice to some labels: a list, or ``"en,nl"``.
    """

    label_names: list[str]
    """The labels as text, in the order in which `choose` numbers them."""
    label_type: LabelType = "text"
    settings: TokenSettings | None = None
    """The token settings that it was trained with, if it tokenises."""
    trained_on: Keys | None = None
    """The `fingerprints` of its training texts, if it knows them."""

    @abstractmethod
    def choose(self, documents: Documents, languages: Candidates = None) -> tuple[Ints, Floats]:
        """Each document's place in `label_names` and its confidence; `NO_LABEL` and 0 for ``und``."""

    @abstractmethod
    def save(self, path: PathLike) -> None:
        """Write a file that ``load`` opens."""

    def __repr__(self) -> str:
        shown = ", ".join(map(str, self.labels[:5])) + ", ..." * (len(self.labels) > 5)
        return f"<{type(self).__name__} of {len(self.labels):,} labels: {shown}>"

    @cached_property
    def labels(self) -> list[Any]:
        """Every answer but ``und``, in order, and in the type that training was given."""
        return sorted(self._typed_answers[:NO_LABEL])

    def candidates(self, languages: str | Any) -> frozenset[str]:
        """The `label_names` that a user's list stands for."""
        return resolve(languages, self.label_names)

    def spelled_as(self, names: list[str]) -> dict[str, str]:
        """Map the model's labels to a test set's ``names`` where the two spell them differently, as nl and Dutch."""
        return {}

    def predict(
        self, source: Source, *, languages: Candidates = None, **options: Unpack[ReadingOptions]
    ) -> pl.DataFrame:
        """``document label confidence row``, in input order. A bare word is text; name a folder as ``"books/"``."""
        import polars as pl

        from tallygram.metadata.row_labels import in_input, with_groups
        from tallygram.sources.model_input import model_corpus, sole_text

        if not options and (text := sole_text(source)) is not None:
            label, confidence = self.guess(text, languages=languages)
            labels = pl.Series("label", [label], self._label_series.dtype)
            name, row = pl.Series("document", ["1"], pl.String), pl.Series("row", [0], pl.Int64)
            return pl.DataFrame([name, labels, pl.Series("confidence", [confidence]), row])
        corpus = model_corpus(source, self.settings, **options)
        documents = corpus.documents
        table = self.answer_table(*self.choose(documents, languages), documents.missing, typed=True)
        return in_input(with_groups(table, documents.meta["document"]), corpus.places)

    def guess(self, text: str, *, languages: Candidates = None) -> Guess:
        """The label of one string, which is never taken for a file name. It is the quickest way for one text."""
        if not isinstance(text, str):
            raise InputError(f"The text is of type {type(text).__name__}; give one string, or use predict.")
        place, confidence = self.choose_one(text, languages)
        return Guess(self._typed_answers[place], confidence)

    def choose_one(self, text: str, languages: Candidates = None) -> tuple[int, float]:
        """`choose` for one text. A model that has a quicker way overrides this."""
        from tallygram.reading.corpus import Corpus

        places, confidences = self.choose(Corpus.from_texts([text]).documents, languages)
        return int(places[0]), float(confidences[0])

    def detect_batch(self, documents: Documents, languages: Candidates = None) -> pl.DataFrame:
        """A row for each document: ``language`` (its label, as text) and ``confidence``."""
        return self.answer_table(*self.choose(documents, languages), documents.missing)

    def answer_table(
        self, places: Ints, confidences: Floats, missing: Bools | None, *, typed: bool = False
    ) -> pl.DataFrame:
        """What `choose` gave as ``language confidence``, or if ``typed`` as ``label confidence``."""
        import polars as pl

        answers = self._label_series if typed else self._language_series
        table = pl.DataFrame([answers.gather(places), pl.Series("confidence", confidences)])
        return table if missing is None else table.select(pl.when(pl.Series(~missing)).then(pl.all()))

    @cached_property
    def _typed_answers(self) -> list[Any]:
        return [*typed_labels(self.label_names, self.label_type), UNDETERMINED if self.label_type == "text" else None]

    @cached_property
    def _label_series(self) -> pl.Series:
        import polars as pl

        return pl.Series("label", self._typed_answers)

    @cached_property
    def _language_series(self) -> pl.Series:
        import polars as pl

        return pl.Series("language", [*self.label_names, UNDETERMINED])
