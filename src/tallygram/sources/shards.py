"""A corpus in a workspace: consecutive shards of tokens, over one vocabulary."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from tallygram.core.arrays import Ids, Ints
from tallygram.core.container import array_parts, flattened
from tallygram.core.running.workspace import Stored, Workspace
from tallygram.core.strings import Strings
from tallygram.metadata.fields import column_behind
from tallygram.reading.documents import Documents, as_frame, untyped_frame
from tallygram.reading.tagged.layers import Layers
from tallygram.reading.tagged.tagged_text import TaggedText
from tallygram.tokens.index import TAGGED_ARRAYS, layers_from, meta_array
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.stream import Stream
from tallygram.tokens.tokens import Tokens, index_arrays

R = TypeVar("R")

# What tokenising, or counting a shard's n-grams block by block, needs for each token.
LEAST_BYTES_PER_TOKEN = 14


@dataclass(frozen=True)
class StoredStrings:
    data: Stored
    offsets: Stored

    @classmethod
    def write(cls, strings: Strings, space: Workspace) -> StoredStrings:
        return cls(space.write(strings.data), space.write(strings.offsets))

    def read(self) -> Strings:
        return Strings(self.data.read(), self.offsets.read())


@dataclass(frozen=True)
class Shard:
    """Consecutive whole sentences of the corpus. Only references, so it is cheap to send to a worker."""

    arrays: dict[str, Stored]
    """Those of an index, and each type's ``frequencies`` and each document's ``sentences``."""
    settings: TokenSettings
    continued: bool
    """Whether its first document began in the shard before."""
    sentence_count: int
    first_document: int = 0
    corpus_ids: Stored | None = None
    """For each of its own types, the id in the corpus's vocabulary."""
    corpus_words: StoredStrings | None = None

    def __len__(self) -> int:
        return len(self.arrays["ids"])

    @property
    def document_count(self) -> int:
        return len(self.arrays["lines"])

    @classmethod
    def write(cls, tokens: Tokens, continued: bool, space: Workspace) -> Shard:
        arrays = index_arrays(tokens, keep_text=tokens.original is not None) | {
            # A field's type is known only once all the shards are joined.
            "meta": meta_array(untyped_frame(tokens.fields)),
            "frequencies": tokens.frequencies,
            "sentences": (counts := tokens.sentence_counts),
        }
        stored = {name: space.write_parts(array_parts(array)) for name, array in flattened(arrays).items()}
        return cls(stored, tokens.settings, continued, int(counts.sum()))

    @property
    def words(self) -> StoredStrings:
        """Its own vocabulary."""
        return StoredStrings(self.arrays["vocabulary.data"], self.arrays["vocabulary.offsets"])

    def meta(self) -> pl.DataFrame:
        return pl.read_parquet(self.arrays["meta"].read().tobytes())

    def field_names(self) -> list[str]:
        return list(pl.read_parquet_schema(self.arrays["meta"].read().tobytes()))

    def ids(self) -> Ids:
        """The tokens, as ids in the corpus's vocabulary."""
        ids = self.arrays["ids"].read()
        if self.corpus_ids is not None:
            corpus_ids = self.corpus_ids.read()
            for start in range(0, len(ids), 1 << 18):
                ids[start : start + (1 << 18)] = corpus_ids.take(ids[start : start + (1 << 18)])
        return ids

    def layers(self) -> Layers | None:
        return layers_from(lambda name: self.arrays[name].read()) if "layers.data" in self.arrays else None

    def tagged(self) -> TaggedText | None:
        if (layers := self.layers()) is None:
            return None
        arrays = {name: self.arrays[f"tagged.{name}"].read() for name in TAGGED_ARRAYS}
        return TaggedText(layers, **arrays | {"given": arrays["given"] != 0})

    def load(self) -> Tokens:
        """The shard over the corpus's vocabulary, so that, unlike in other `Tokens`, a type may not occur."""
        breaks, documents, spans, lines, characters = (
            self.arrays[name].read() for name in ("breaks", "documents", "spans", "lines", "characters")
        )
        meta = self.meta()
        original = None
        if "wrapped" in self.arrays:
            texts = Strings(self.arrays["texts.data"].read(), self.arrays["texts.offsets"].read())
            original = [Documents(texts, self.arrays["wrapped"].read() != 0, meta, annotation=self.tagged())]
        vocabulary = Vocabulary((self.corpus_words or self.words).read())
        stream = Stream(self.ids(), breaks, documents, spans)
        return Tokens(stream, vocabulary, self.settings, [meta], lines, characters, original)


@dataclass(eq=False)
class Shards:
    """A whole corpus in a workspace, with the one vocabulary that its shards share."""

    shards: list[Shard]
    vocabulary: Vocabulary
    words: StoredStrings
    """The vocabulary again, for tasks to read."""
    frequencies: Ints
    space: Workspace
    memory: int
    """The bytes that one task's arrays may take."""

    def __len__(self) -> int:
        return sum(map(len, self.shards))

    @property
    def settings(self) -> TokenSettings:
        return self.shards[0].settings

    @property
    def document_count(self) -> int:
        return self.shards[-1].first_document + self.shards[-1].document_count

    def map(self, task: str, work: Callable[[Shard], R]) -> Iterator[R]:
        """`Workspace.map` over the shards."""
        return self.space.map(task, work, self.shards, large=True)

    def meta(self, name: str | None = None) -> pl.DataFrame:
        """A row for each document. With ``name``, the fields that it does not mean are left empty, to save memory."""
        frames = []
        for shard in self.shards:
            frame = shard.meta()[int(shard.continued) :]
            names = [name, *name.split(",")] if name else frame.columns
            unused = [column for column in frame.columns if not any(column_behind(one, [column]) for one in names)]
            frames.append(frame.with_columns(pl.lit(None).alias(column) for column in unused))
        return as_frame(frames)

    def by_document(self, name: str) -> Ints:
        """Each document's ``lines``, ``characters`` or ``sentences``."""
        sums = np.zeros(self.document_count, np.int64)
        for shard in self.shards:
            sums[shard.first_document :][: shard.document_count] += shard.arrays[name].read()
        return sums
