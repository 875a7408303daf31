"""`TaggedText`: the tokens that came with some documents, punctuation too."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from tallygram.core.arrays import Array, Bools, Bytes, Ids, Ints, offsets_from, ranges
from tallygram.core.strings import Strings
from tallygram.reading.documents import Documents
from tallygram.reading.tagged.layers import Layer, Layers, entry_count, united


@dataclass(eq=False)
class TaggedText:
    layers: Layers
    ids: Ids
    """Each token's entry in the layers."""
    breaks: Bytes
    """What stands before each token: nothing, a space or a sentence end."""
    documents: Ints
    """Each document's first token, and the number of tokens."""
    spans: Ids
    """Each token's start and end in its document's text, in bytes."""
    heads: Array
    """How far ahead each token's head stands, or 0; no rows if there are no dependencies."""
    given: Bools
    """Which documents came with tokens. The others are plain text, and have none here."""

    @classmethod
    def absent(cls, documents: int) -> TaggedText:
        ids = np.empty(0, np.uint32)
        return cls(
            {"word": Layer(Strings.from_bytes([]), ids)}, ids, np.empty(0, np.uint8), np.zeros(documents + 1, np.int64),
            ids.reshape(0, 2), np.empty(0, np.int32), np.zeros(documents, np.bool_),
        )  # fmt: skip

    def take(self, rows: Array) -> TaggedText:
        rows = np.asarray(rows, np.int64)
        starts, sizes = self.documents[rows], self.documents[rows + 1] - self.documents[rows]
        is_run = len(rows) and (np.diff(rows) == 1).all()
        at = slice(starts[0], starts[-1] + sizes[-1]) if is_run else ranges(starts, sizes)
        heads = self.heads[at] if len(self.heads) else self.heads
        return TaggedText(
            self.layers, self.ids[at], self.breaks[at], offsets_from(sizes), self.spans[at], heads, self.given[rows]
        )

    @classmethod
    def concat(cls, batches: Sequence[Documents]) -> TaggedText:
        return cls.joined([tagged_text(batch) or cls.absent(len(batch)) for batch in batches])

    @classmethod
    def joined(cls, parts: Sequence[TaggedText]) -> TaggedText:
        if len(parts) == 1:
            return parts[0]
        tables = {id(part.layers): part.layers for part in parts}
        layers, ids = parts[0].layers, [part.ids for part in parts]
        if len(tables) > 1:
            layers, places = united(list(tables.values()))
            places_of = dict(zip(tables, places, strict=True))
            ids = [places_of[id(part.layers)].take(part.ids) for part in parts]
        has_heads = any(len(part.heads) for part in parts)
        return cls(
            layers,
            np.concatenate(ids),
            np.concatenate([part.breaks for part in parts]),
            offsets_from(np.concatenate([np.diff(part.documents) for part in parts])),
            np.concatenate([part.spans for part in parts]),
            np.concatenate([p.heads if len(p.heads) else np.zeros(len(p.ids) * has_heads, np.int32) for p in parts]),
            np.concatenate([part.given for part in parts]),
        )

    def compacted(self) -> TaggedText:
        """Without the entries of documents that were left out."""
        is_used = np.zeros(entry_count(self.layers), np.bool_)
        is_used[self.ids] = True
        if is_used.all():
            return self
        layers = {name: layer.take(np.flatnonzero(is_used)) for name, layer in self.layers.items()}
        return replace(self, layers=layers, ids=(np.cumsum(is_used) - 1).astype(np.uint32).take(self.ids))


def tagged_text(documents: Documents) -> TaggedText | None:
    found = documents.annotation
    return found if isinstance(found, TaggedText) and found.given.any() else None


def unmixed(documents: Documents) -> Iterator[Documents]:
    """Runs of documents that are all tagged, or all plain."""
    tagged = tagged_text(documents)
    if tagged is None or tagged.given.all():
        yield documents
        return
    cuts = np.flatnonzero(np.diff(tagged.given)) + 1
    for start, stop in pairwise([0, *cuts.tolist(), len(documents)]):
        yield documents.part(slice(start, stop))
