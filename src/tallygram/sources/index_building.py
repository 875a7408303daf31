"""Building an index of any size, from text or from indexes that were made apart."""

import gc
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

import numpy as np

from tallygram.core.arrays import Array, offsets_from
from tallygram.core.container import Streamed
from tallygram.core.files import PathLike, check_saved_name
from tallygram.core.running.budget import scalable
from tallygram.core.running.workspace import Stored, Workspace
from tallygram.reading.tagged.layers import entry_count, united
from tallygram.sources.index_files import index_paths
from tallygram.sources.opening import with_places
from tallygram.sources.options import ScalableOptions, Source
from tallygram.sources.sharding import tokens_or_shards
from tallygram.sources.shards import Shard, Shards
from tallygram.tokens.index import layer_arrays, meta_array, postings_arrays, write_index
from tallygram.tokens.positions.packed_spans import pack_spans
from tallygram.tokens.positions.postings import SECTION_TOKENS, Postings
from tallygram.tokens.positions.suffixes import sorting_bytes
from tallygram.tokens.tokens import Tokens

# A token's id, break and span, its packed span, and what sorting its position takes.
_BYTES_PER_TOKEN = 40


@scalable
def build_index(source: Source, path: PathLike, **options: Unpack[ScalableOptions]) -> tuple[int, int]:
    """Save a corpus with its tokens, within the memory budget. Returns its numbers of tokens and documents.

    A list of saved indexes is joined without tokenising anything again. The options are those of
    `tokenize` and `resources`.
    """
    check_saved_name(path)
    target = Path(path).expanduser().resolve()
    if target not in (index.expanduser().resolve() for index in index_paths(source)):
        return _build(source, path, options)
    # Windows replaces no file that is mapped, so the inputs must be let go first.
    with TemporaryDirectory(prefix=".tallygram-", dir=target.parent) as folder:
        sizes = _build(source, built := Path(folder, target.name), options)
        gc.collect()
        shutil.copymode(target, built)
        built.replace(target)
    return sizes


def _build(source: Source, path: PathLike, options: Mapping[str, Any]) -> tuple[int, int]:
    source, options, places = with_places(source, options)
    with tokens_or_shards(source, _BYTES_PER_TOKEN, keep_text=True, **options) as found:
        if isinstance(found, Tokens):
            found.places = places
            found.save(path)
        else:
            write_index(path, found.settings, _arrays(found) | ({"places": places.rows} if places else {}))
        return len(found), found.document_count


def _arrays(found: Shards) -> dict[str, Any]:
    """Shards that keep their text hold whole documents, so most of their arrays only need joining."""
    packed = found.map("Packing", partial(_pack_spans, found.space))
    shards = [replace(shard, arrays=shard.arrays | own) for shard, own in zip(found.shards, packed, strict=True)]
    for shard in shards:
        shard.arrays["spans"].delete()
    sort = partial(_sort, found.space, len(found.vocabulary), found.memory)
    postings = _joined_postings(list(found.space.map("Sorting", sort, _sections(shards, found.memory), large=True)))
    anchors = sum(len(shard.arrays["spans.full"]) for shard in shards)

    def joined(name: str, dtype: type, length: int, *width: int) -> Streamed:
        return Streamed(np.dtype(dtype), (length, *width), (shard.arrays[name].read() for shard in shards))

    def bounds(name: str, pieces: int) -> Streamed:
        return _bounds((shard.arrays[name].read() for shard in shards), pieces)

    tokens, documents = len(found), found.document_count
    return {
        "ids": Streamed(np.dtype(np.uint32), (tokens,), map(Shard.ids, shards)),
        "breaks": joined("breaks", np.uint8, tokens),
        "documents": bounds("documents", documents),
        "vocabulary": found.vocabulary.strings,
        "lines": joined("lines", np.int64, documents),
        "characters": joined("characters", np.int64, documents),
        "texts.data": joined("texts.data", np.uint8, sum(len(shard.arrays["texts.data"]) for shard in shards)),
        "texts.offsets": bounds("texts.offsets", documents),
        "wrapped": joined("wrapped", np.uint8, documents),
        "meta": meta_array(found.meta()),
        **_tagged_arrays(shards, documents, found.space),
        "spans.steps": joined("spans.steps", np.uint8, tokens),
        "spans.anchors": bounds("spans.anchors", anchors),
        "spans.full": joined("spans.full", np.uint32, anchors, 2),
        **postings,
    }


def _stored(arrays: Mapping[str, Array], space: Workspace) -> dict[str, Stored]:
    return {name: space.write(array) for name, array in arrays.items()}


def _pack_spans(space: Workspace, shard: Shard) -> dict[str, Stored]:
    return _stored(pack_spans(shard.arrays["spans"].read(), shard.arrays["documents"].read()), space)


def _sections(shards: list[Shard], memory: int) -> list[list[Shard]]:
    """Runs of shards, each as long as can be sorted in memory, since a search looks in every one."""
    sections: list[list[Shard]] = []
    needed = tokens = 0
    for shard in shards:
        own = sorting_bytes(shard.arrays["frequencies"].read())
        needed, tokens = needed + own, tokens + len(shard)
        if not sections or needed > memory or tokens > SECTION_TOKENS:
            sections.append([])
            needed, tokens = own, len(shard)
        sections[-1].append(shard)
    return sections


def _sort(space: Workspace, types: int, memory: int, shards: list[Shard]) -> dict[str, Stored]:
    ids = np.concatenate([shard.ids() for shard in shards])
    documents = offsets_from(np.concatenate([np.diff(shard.arrays["documents"].read()) for shard in shards]))
    return _stored(postings_arrays(Postings.of(ids, documents, types, by_suffix=True, memory=memory)), space)


def _joined_postings(parts: list[dict[str, Stored]], prefix: str = "") -> dict[str, Streamed]:
    positions, sections, starts = ([part[name] for part in parts] for name in ("positions", "sections", "starts"))
    dtype, count = np.dtype(np.uint32), sum(map(len, starts))
    return {
        f"{prefix}positions": Streamed(dtype, (sum(map(len, positions)),), map(Stored.read, positions)),
        f"{prefix}sections": _bounds(map(Stored.read, sections), count),
        f"{prefix}starts": Streamed(dtype, (count, starts[0].shape[1]), map(Stored.read, starts)),
    }


def _tagged_arrays(shards: list[Shard], documents: int, space: Workspace) -> dict[str, Any]:
    tagged = [shard for shard in shards if "tagged.ids" in shard.arrays]
    if not tagged:
        return {}
    layers, places = united([shard.layers() or {} for shard in tagged])
    tokens = sum(len(shard.arrays["tagged.ids"]) for shard in tagged)
    with_heads = tagged if any(len(shard.arrays["tagged.heads"]) for shard in tagged) else []

    def own(name: str, shard: Shard, length: int, dtype: type) -> Array:
        stored = shard.arrays.get(f"tagged.{name}")
        return np.zeros(length, dtype) if stored is None or not len(stored) else stored.read()

    def read(name: str) -> Iterator[Array]:
        return (shard.arrays[f"tagged.{name}"].read() for shard in tagged)

    heads = (own("heads", shard, len(shard.arrays["tagged.ids"]), np.int32) for shard in with_heads)
    given = (own("given", shard, shard.document_count, np.uint8) for shard in shards)
    listed = (
        postings_arrays(Postings.of(ids, bounds, entry_count(layers), by_suffix=False))
        for ids, bounds in zip(map(np.take, places, read("ids")), read("documents"), strict=True)
    )
    return {
        **layer_arrays(layers),
        **_joined_postings([_stored(arrays, space) for arrays in listed], "tagged."),
        "tagged.ids": Streamed(np.dtype(np.uint32), (tokens,), map(np.take, places, read("ids"))),
        "tagged.breaks": Streamed(np.dtype(np.uint8), (tokens,), read("breaks")),
        "tagged.documents": _bounds((own("documents", s, s.document_count + 1, np.int64) for s in shards), documents),
        "tagged.spans": Streamed(np.dtype(np.uint32), (tokens, 2), read("spans")),
        "tagged.heads": Streamed(np.dtype(np.int32), (tokens if with_heads else 0,), heads),
        "tagged.given": Streamed(np.dtype(np.uint8), (documents,), given),
    }


def _bounds(parts: Iterable[Array], pieces: int) -> Streamed:
    """Join the shards' offsets, which each start from 0, into one ascending array."""

    def shifted() -> Iterator[Array]:
        start = 0
        yield np.zeros(1, np.int64)
        for offsets in parts:
            yield offsets[1:] + start
            start += offsets[-1]

    return Streamed(np.dtype(np.int64), (pieces + 1,), shifted())
