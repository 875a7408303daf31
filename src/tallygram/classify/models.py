"""What every kind of model offers, and opening a saved one of any kind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

from tallygram.classify import classifier, cross_entropy
from tallygram.classify.vote import VoteModel
from tallygram.core.container import kind_of
from tallygram.core.files import PathLike

if TYPE_CHECKING:
    import polars as pl

    from tallygram.reading.documents import Documents


class Model(Protocol):
    """Anything that gives documents labels."""

    @property
    def labels(self) -> Sequence[str]: ...

    def detect_batch(self, documents: Documents, languages: Any = None) -> pl.DataFrame:
        """A row for each document: ``language`` (its label) and ``confidence``."""


def load_model(path: PathLike) -> Model:
    """Open what `lang train` or `classify train` saved."""
    kind = kind_of(path)
    if kind is None:
        return VoteModel.load(path)
    if kind == cross_entropy.KIND:
        return cross_entropy.CrossEntropyModel.load(path)
    if kind == classifier.KIND:
        return classifier.Classifier.load(path)
    from tallygram.langid.identifier import LanguageIdentifier

    return LanguageIdentifier.load(path)
