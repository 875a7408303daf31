"""The documents inside a saved index. `tallygram.tokens.index` adds the tokens."""

import io

import numpy as np
import polars as pl

from tallygram.core import container
from tallygram.core.arrays import Array
from tallygram.core.container import Container
from tallygram.core.files import PathLike
from tallygram.core.strings import Strings
from tallygram.reading.documents import Documents

INDEX_KIND = "index"
INDEX_VERSION = 1


def open_index(path: PathLike) -> Container:
    return container.load(path, INDEX_KIND, INDEX_VERSION)


def document_arrays(documents: Documents) -> dict[str, Array | Strings]:
    return {"texts": documents.texts, "wrapped": documents.wrapped.view(np.uint8), "meta": meta_array(documents.meta)}


def meta_array(meta: pl.DataFrame) -> Array:
    parquet = io.BytesIO()
    meta.write_parquet(parquet, compression="lz4")
    return np.frombuffer(parquet.getbuffer(), np.uint8)


def stored_meta(index: Container) -> pl.DataFrame:
    data = index.array("meta", np.uint8).tobytes()
    try:
        meta = pl.read_parquet(data)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        meta = pl.DataFrame()
    index.check(meta.schema.get("document") == meta.schema.get("source") == pl.String, "its metadata is unreadable")
    return meta


def stored_documents(index: Container) -> Documents:
    documents = Documents(index.strings("texts"), index.array("wrapped", np.uint8) != 0, stored_meta(index))
    index.check(len(documents) == len(documents.wrapped) == len(documents.fields), "its documents disagree")
    return documents
