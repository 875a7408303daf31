"""`Layers`: the distinct entries of a tagged text, each a word with its lemma and tags."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Ids
from tallygram.core.interning import distinct
from tallygram.core.strings import Strings

NO_VALUE = "_"
UNIVERSAL_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()
LAYER_NAMES = {
    **dict.fromkeys(("word", "form", "token", "orth"), "word"),
    **dict.fromkeys(("lemma", "hw"), "lemma"),
    **dict.fromkeys(("pos", "upos"), "pos"),
    **dict.fromkeys(("tag", "xpos"), "tag"),
    **dict.fromkeys(("features", "feats", "morph", "msd"), "features"),
    **dict.fromkeys(("dependency", "dep", "deprel", "dep_rel"), "dependency"),
}
"""What other tools call our layers."""


@dataclass(eq=False)
class Layer:
    """Entry ``e`` has the value ``values[codes[e]]``. The values are distinct."""

    values: Strings
    codes: Ids

    @classmethod
    def of(cls, strings: Strings) -> Layer:
        return cls(*distinct(strings))

    @cached_property
    def series(self) -> pl.Series:
        return self.values.to_series()

    @property
    def is_blank(self) -> bool:
        return len(self.values) <= 1 and self.values.to_list() in ([], [NO_VALUE])

    def take(self, entries: Array) -> Layer:
        codes = self.codes[entries]
        is_used = np.bincount(codes, minlength=len(self.values)) > 0
        return Layer(self.values.take(np.flatnonzero(is_used)), (np.cumsum(is_used) - 1).astype(np.uint32)[codes])


Layers = dict[str, Layer]
"""By name. There is always a ``word``."""


def cleaned(cells: pl.Expr) -> pl.Expr:
    """Values as layers hold them: text with no NUL and no space around it, or null."""
    return cells.cast(pl.String).str.replace_all("\0", "", literal=True).str.strip_chars().replace("", None)


def entry_count(layers: Layers) -> int:
    return len(layers["word"].codes)


def distinct_rows(columns: Sequence[Ids]) -> tuple[list[Ids], Ids]:
    """The distinct rows of these columns, as columns, and each row's place among them."""
    rows = np.column_stack(columns)
    data = rows.view(np.uint8).ravel()
    unique, places = distinct(Strings(data, np.arange(0, len(data) + 1, 4 * len(columns))))
    return list(unique.data.view(np.uint32).reshape(-1, len(columns)).T.copy()), places


def entries_of(columns: Mapping[str, Layer]) -> tuple[Layers, Ids]:
    """From a code for each token in each layer, the layers that hold anything and each token's entry."""
    filled = {name: layer for name, layer in columns.items() if name == "word" or not layer.is_blank}
    codes, ids = distinct_rows([layer.codes for layer in filled.values()])
    return {name: Layer(filled[name].values, column) for name, column in zip(filled, codes, strict=True)}, ids


def united(tables: Sequence[Layers]) -> tuple[Layers, list[Ids]]:
    """One set of entries for several, and for each of them its entries' places in it."""
    sizes = list(map(entry_count, tables))
    columns = {}
    for name in dict.fromkeys(name for table in tables for name in table):
        parts = [
            table.get(name) or Layer(Strings.from_texts([NO_VALUE][:size]), np.zeros(size, np.uint32))
            for table, size in zip(tables, sizes, strict=True)
        ]
        values, places = distinct(Strings.concat([part.values for part in parts]))
        own = np.split(places, np.cumsum([len(part.values) for part in parts[:-1]], dtype=np.int64))
        columns[name] = Layer(values, np.concatenate([new[part.codes] for new, part in zip(own, parts, strict=True)]))
    layers, places = entries_of(columns)
    return layers, np.split(places, np.cumsum(sizes[:-1], dtype=np.int64))
