"""Building an index of any size, from text or from indexes that were made apart."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from tallygram.core.arrays import Array
from tallygram.core.budget import scalable
from tallygram.core.container import Streamed
from tallygram.core.files import PathLike
from tallygram.sources.shards import Shard, Shards, tokens_or_shards
from tallygram.tokens.index import meta_array, write_index
from tallygram.tokens.tokens import Tokens

# An id, a break and a span, twice while they are joined, and the text.
_BYTES_PER_TOKEN = 26


@scalable
def build_index(source: Any, path: PathLike, **options: Any) -> tuple[int, int]:
    """Save a corpus with its tokens, within the memory budget. Returns its numbers of tokens and documents.

    A list of saved indexes is joined without tokenising anything again. The options are those of
    `tokenize` and `resources`.
    """
    with tokens_or_shards(source, _BYTES_PER_TOKEN, keep_text=True, **options) as found:
        if isinstance(found, Tokens):
            found.save(path)
        else:
            write_index(path, found.settings, _arrays(found))
        return len(found), found.document_count


def _arrays(found: Shards) -> dict[str, Any]:
    """Shards that keep their text hold whole documents, so their arrays only need joining."""
    shards = found.shards

    def joined(dtype: type, shape: tuple[int, ...], read: Callable[[Shard], Array]) -> Streamed:
        return Streamed(np.dtype(dtype), shape, map(read, shards))

    def own(name: str, shard: Shard) -> Array:
        return shard.arrays[name].read()

    def bounds(name: str) -> Iterator[Array]:
        start = 0
        yield np.zeros(1, np.int64)
        for shard in shards:
            offsets = own(name, shard)
            yield offsets[1:] + start
            start += offsets[-1]

    tokens, documents = len(found), found.document_count
    text_bytes = sum(len(shard.arrays["texts.data"]) for shard in shards)
    return {
        "ids": joined(np.uint32, (tokens,), Shard.ids),
        "breaks": joined(np.uint8, (tokens,), partial(own, "breaks")),
        "documents": Streamed(np.dtype(np.int64), (documents + 1,), bounds("documents")),
        "spans": joined(np.uint32, (tokens, 2), partial(own, "spans")),
        "vocabulary": found.vocabulary.strings,
        "lines": joined(np.int64, (documents,), partial(own, "lines")),
        "characters": joined(np.int64, (documents,), partial(own, "characters")),
        "texts.data": joined(np.uint8, (text_bytes,), partial(own, "texts.data")),
        "texts.offsets": Streamed(np.dtype(np.int64), (documents + 1,), bounds("texts.offsets")),
        "wrapped": joined(np.uint8, (documents,), partial(own, "wrapped")),
        "meta": meta_array(found.meta()),
    }
