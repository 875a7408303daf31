"""`Examples`: the labelled documents that a model is trained on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
import xxhash

from tallygram.core.arrays import Array, Ints, Keys
from tallygram.core.errors import listing
from tallygram.core.progress import notice
from tallygram.core.running.threads import slices
from tallygram.labelling.labels import LabelType
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents
from tallygram.reading.options import ReadingOptions
from tallygram.sources.labels import Labels, check_labels, labelled_corpus
from tallygram.sources.options import Source

_LABEL_TYPES: dict[Any, LabelType] = {pl.Int64: "integer", pl.Float64: "float", pl.Boolean: "boolean"}


@dataclass(eq=False)
class Examples:
    documents: Documents
    """With their labels as text in the field ``label``."""
    names: list[str]
    """The labels as text, in the order of their values."""
    places: Ints
    """Each document's place in ``names``."""
    label_type: LabelType
    token_settings: Mapping[str, Any] = field(default_factory=dict)
    """As `Corpus.token_settings`."""
    group: str | None = None
    """The field whose values must not be on both sides of a fold."""

    def __len__(self) -> int:
        return len(self.places)

    @property
    def corpus(self) -> Corpus:
        """The documents as a source, which still brings the token settings of any index that they came from."""
        return Corpus.from_documents(self.documents, self.token_settings)

    @cached_property
    def hashes(self) -> Keys:
        """A hash of each text. Folds are dealt by these, so that the order of the documents plays no part."""
        texts = self.documents.texts
        encoded = (
            texts.part(rows.start, rows.stop).to_series().cast(pl.Binary) for rows in slices(len(texts), 1 << 14)
        )
        each = chain.from_iterable(part.to_list() for part in encoded)
        return np.fromiter(map(xxhash.xxh3_64_intdigest, each), np.uint64, len(texts))

    def grouped_by(self, group: str | None) -> Examples:
        return self if group is None else replace(self, group=group)

    def as_floats(self) -> Examples:
        """Respell integer labels as floats, so that a test set's 1 matches a model's 1.0."""
        names = pl.Series(self.names).cast(pl.Float64).cast(pl.String)
        documents = replace(self.documents, fields=self.documents.meta.with_columns(label=names.gather(self.places)))
        return replace(self, documents=documents, names=names.to_list(), label_type="float")

    def take(self, rows: Array) -> Examples:
        """These documents, and only the labels that they have."""
        present, places = np.unique(self.places[rows], return_inverse=True)
        names = [self.names[place] for place in present]
        taken = replace(self, documents=self.documents.take(rows), names=names, places=places)
        taken.hashes = self.hashes[rows]
        return taken


def read_examples(
    source: Source | Examples, label: Labels = None, options: Mapping[str, Any] | None = None, *, least: int = 2
) -> Examples:
    """Read a source with the reading options among ``options``, and refuse it with fewer than ``least`` labels."""
    if isinstance(source, Examples):
        return source
    reading: Any = {name: value for name, value in (options or {}).items() if name in ReadingOptions.__annotations__}
    corpus = labelled_corpus(source, label, **reading)
    documents = corpus.documents
    values = documents.meta["label"]
    texts, names = values.cast(pl.String), values.unique().sort().cast(pl.String).to_list()
    if len(names) < least:
        check_labels(names, listing(documents.meta["source"].unique(maintain_order=True)))
    spellings = Counter(map(str.casefold, names))
    if alike := [name for name in names if spellings[name.casefold()] > 1]:
        notice(f"These labels are kept apart, though they differ only in case: {listing(alike)}.")
    places = texts.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)
    documents = replace(documents, fields=documents.meta.with_columns(label=texts))
    return Examples(documents, names, places, _LABEL_TYPES.get(values.dtype, "text"), corpus.token_settings)


def other_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are not for reading, which `read_examples` ignores."""
    return {name: value for name, value in options.items() if name not in ReadingOptions.__annotations__}
