"""The saved index: the arrays of a corpus and its tokens in the shared container, and the checks on reading them."""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from tallygram.core import container
from tallygram.core.arrays import Array, Ints, offsets_from
from tallygram.core.container import Container, Streamed
from tallygram.core.files import PathLike
from tallygram.core.paging import Paged
from tallygram.core.strings import Strings
from tallygram.metadata.row_labels import Places
from tallygram.reading.documents import Documents, as_frame
from tallygram.reading.tagged.layers import Layer, Layers, entry_count
from tallygram.reading.tagged.tagged_text import TaggedText, tagged_text
from tallygram.tokens.positions.packed_spans import PackedSpans
from tallygram.tokens.positions.postings import Postings
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning.scanner import SENTENCE
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.stream import Stream, no_spans

INDEX_KIND = "index"
INDEX_VERSION = 3
TAGGED_ARRAYS = ("ids", "breaks", "documents", "spans", "heads", "given")
_PAGED = (
    "ids", "breaks", "positions", "tagged.positions", "spans.steps", "spans.anchors", "spans.full",
    "texts.data", "meta", "lines", "characters",
)  # fmt: skip


def open_index(path: PathLike) -> Container:
    return container.load(path, INDEX_KIND, INDEX_VERSION)


def document_arrays(batches: Sequence[Documents]) -> dict[str, Any]:
    """The texts are written batch by batch, since joining them first would take their memory twice."""
    offsets = offsets_from(np.concatenate([np.empty(0, np.int64), *(batch.texts.sizes for batch in batches)]))
    arrays: dict[str, Any] = {
        "texts.data": Streamed(np.dtype(np.uint8), (offsets[-1],), [batch.texts.data for batch in batches]),
        "texts.offsets": offsets,
        "wrapped": np.concatenate([np.empty(0, np.uint8), *(batch.wrapped for batch in batches)]),
        "meta": meta_array(as_frame([batch.fields for batch in batches])),
    }
    if any(map(tagged_text, batches)):
        tagged = TaggedText.concat(batches).compacted()
        arrays |= layer_arrays(tagged.layers) | {f"tagged.{name}": getattr(tagged, name) for name in TAGGED_ARRAYS}
        arrays["tagged.given"] = tagged.given.view(np.uint8)
    return arrays


def layer_arrays(layers: Layers) -> dict[str, Array | Strings]:
    arrays: dict[str, Array | Strings] = {"layers": Strings.from_texts(layers)}
    for number, layer in enumerate(layers.values()):
        arrays |= {f"layers.{number}.values": layer.values, f"layers.{number}.codes": layer.codes}
    return arrays


def postings_arrays(postings: Postings, prefix: str = "") -> dict[str, Array]:
    arrays = {"positions": postings.positions.whole(), "sections": postings.sections, "starts": postings.starts}
    return {prefix + name: array for name, array in arrays.items()}


def stored_postings(index: Container, size: int, types: int, prefix: str = "") -> Postings | None:
    """The saved positions of ``size`` tokens, if the index has any."""
    if f"{prefix}positions" not in index:
        return None
    positions, sections = index.paged(f"{prefix}positions", np.uint32), index.offsets(f"{prefix}sections", size)
    starts = index.array(f"{prefix}starts", np.uint32, 2)
    is_whole = len(positions) == size and len(starts) and starts.shape == (len(sections) - 1, types + 1)
    is_sound = is_whole and (starts[:, 1:] >= starts[:, :-1]).all() and (starts[:, -1] == np.diff(sections)).all()
    index.check(is_sound, "its positions disagree")
    return Postings(positions, sections, starts, by_suffix=not prefix)


def layers_from(read: Callable[[str], Array]) -> Layers:
    """Undo `layer_arrays`, without checks, for temporary files that this run wrote."""

    def strings(name: str) -> Strings:
        return Strings(read(f"{name}.data"), read(f"{name}.offsets"))

    names = enumerate(strings("layers").to_list())
    return {name: Layer(strings(f"layers.{n}.values"), read(f"layers.{n}.codes")) for n, name in names}


def _stored_tagged(index: Container, document_count: int) -> TaggedText:
    layers = {
        name: Layer(Vocabulary.stored(index, f"layers.{n}.values").strings, index.array(f"layers.{n}.codes", np.uint32))
        for n, name in enumerate(index.strings("layers").to_list())
    }
    ids, breaks = index.array("tagged.ids", np.uint32), index.array("tagged.breaks", np.uint8)
    documents, spans = index.offsets("tagged.documents", len(ids)), index.array("tagged.spans", np.uint32, 2)
    heads, given = index.array("tagged.heads", np.int32), index.array("tagged.given", np.uint8) != 0
    index.check("word" in layers and (not len(ids) or ids.max() < entry_count(layers)), "its layers lack a token")
    for layer in layers.values():
        is_whole = len(layer.codes) == entry_count(layers) and (layer.codes < len(layer.values)).all()
        index.check(is_whole, "its layers disagree")
    index.check(spans.shape == (len(ids), 2) and len(heads) in (0, len(ids)), "its tagged tokens disagree")
    index.check(len(documents) - 1 == len(given) == document_count, "its tagged documents disagree")
    index.check(len(breaks) == len(ids) and _are_breaks(documents, 0, breaks), "its sentences disagree")
    return TaggedText(layers, ids, breaks, documents, spans, heads, given)


def _are_breaks(documents: Ints, first: int, breaks: Array) -> bool:
    """Whether these breaks, from position ``first`` on, are known ones, and open a sentence with each document."""
    low, high = documents.searchsorted((first, first + len(breaks)))
    return bool(breaks.max(initial=0) <= SENTENCE and (breaks[documents[low:high] - first] == SENTENCE).all())


def meta_array(meta: pl.DataFrame) -> Array:
    parquet = io.BytesIO()
    meta.write_parquet(parquet, compression="lz4")
    return np.frombuffer(parquet.getbuffer(), np.uint8)


class StoredFields:
    """The metadata, which is left in the file until it is asked for, since there may be millions of documents."""

    def __init__(self, index: Container, documents: int) -> None:
        self.parquet, self.documents = index.paged("meta", np.uint8), documents
        self.damage = index.damaged("its metadata is unreadable")

    def whole(self) -> list[pl.DataFrame]:
        try:
            meta = pl.read_parquet(self.parquet.whole().tobytes())
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            meta = pl.DataFrame()
        if not (meta.schema.get("document") == meta.schema.get("source") == pl.String and len(meta) == self.documents):
            raise self.damage
        return [meta]


def stored_documents(index: Container) -> Documents:
    data = index.paged("texts.data", np.uint8, is_text=True)
    texts = Strings.stored(data=data, offsets=index.offsets("texts.offsets", len(data)))
    documents = Documents(texts, index.array("wrapped", np.uint8) != 0, StoredFields(index, len(texts)).whole()[0])
    index.check(len(documents) == len(documents.wrapped), "its documents disagree")
    if "layers" in index:
        documents.annotation = _stored_tagged(index, len(documents))
    return documents


def stored_places(index: Container) -> Places | None:
    """Where the documents stood in the input, if the index was made of only some."""
    if "places" not in index:
        return None
    rows = index.array("places", np.int64)
    index.check(len(rows) == len(index.array("wrapped", np.uint8)) and (rows >= 0).all(), "its documents disagree")
    return Places().add(rows, 0)


def write_index(path: PathLike, settings: TokenSettings, arrays: Mapping[str, Array | Strings | Streamed]) -> None:
    container.save(path, INDEX_KIND, INDEX_VERSION, {"tokens": settings.to_json()}, arrays, _PAGED)


def index_settings(index: Container) -> TokenSettings:
    with index.parsing():
        return TokenSettings.from_json(index.settings["tokens"])


def stored_stream(index: Container, vocabulary: Vocabulary, *, with_spans: bool) -> Stream:
    ids = index.paged("ids", np.uint32, 1, lambda first, page: page.max() < len(vocabulary))
    documents = index.offsets("documents", len(ids))
    breaks = index.paged("breaks", np.uint8, 1, partial(_are_breaks, documents))
    spans = _stored_spans(index) if with_spans else no_spans()
    index.check(len(breaks) == len(ids) and len(spans) == len(ids) * with_spans, "its tokens disagree")
    index.check(vocabulary.strings.sizes.all(), "its vocabulary has an empty word")
    return Stream.stored(ids=ids, breaks=breaks, documents=documents, spans=spans)


def _stored_spans(index: Container) -> Paged | PackedSpans:
    """Before version 3, every token's span was stored in full."""
    is_packed = "spans.steps" in index
    full = index.paged("spans.full" if is_packed else "spans", np.uint32, 2)
    index.check(full.unchecked.shape[1] == 2, "its tokens disagree")
    if not is_packed:
        return full
    steps, anchors = index.paged("spans.steps", np.uint8), index.paged("spans.anchors", np.int64)
    index.check(len(anchors) == len(full) + 1 and (len(full) or not len(steps)), "its tokens disagree")
    return PackedSpans(steps, anchors, full, index.damaged("its tokens' places disagree"))
