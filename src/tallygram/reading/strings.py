"""Python's strings, and columns of other libraries, as documents."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools
from tallygram.core.errors import InputError
from tallygram.core.strings import Strings
from tallygram.reading.cleaning.shaping import shape
from tallygram.reading.documents import BATCH_BYTES, Documents
from tallygram.reading.options import ReadOptions

_BATCH_STRINGS = 1 << 16
_FEW_STRINGS = 500


def from_strings(texts: Iterable[object], options: ReadOptions, *_: object) -> Iterator[Documents]:
    """``None``, and the NaN or ``pd.NA`` of an empty cell, are empty documents."""
    remaining, first, step = iter(texts), 1, 32
    while some := list(islice(remaining, step)):
        strings, missing = _encoded(some, first)
        batch = shape(strings, range(first, first + len(some)), options, missing=missing)
        yield from (
            map(batch.part, batch.texts.parts(2 * BATCH_BYTES)) if len(strings.data) > 2 * BATCH_BYTES else [batch]
        )
        first += len(some)
        # The next batch is sized by this one, since measuring each text would cost as much as the rest.
        step = min(64 * step, _BATCH_STRINGS, 1 + len(some) * BATCH_BYTES // (len(strings.data) + 1))


def _encoded(texts: list[object], first: int) -> tuple[Strings, Bools | None]:
    """The texts, and which are null."""
    if len(texts) > _FEW_STRINGS and isinstance(texts[0], str):
        # Polars is the faster on many, but refuses NaN and half an emoji.
        with suppress(TypeError, UnicodeError):
            column = pl.Series(texts, dtype=pl.String)
            return Strings.from_series(column), column.is_null().to_numpy() if column.has_nulls() else None
    missing = [not isinstance(text, str) for text in texts]
    encoded = Strings.from_bytes([_encode(text, number) for number, text in enumerate(texts, first)])
    return encoded, np.array(missing) if any(missing) else None


def _encode(text: object, number: int) -> bytes:
    if isinstance(text, str):
        return text.encode(errors="replace")
    if is_empty_cell(text):
        return b""
    raise InputError(f"Document {number} is of type {type(text).__name__}; give strings.")


def is_empty_cell(value: object) -> bool:
    is_nan = isinstance(value, float | np.floating) and np.isnan(value)
    return bool(value is None or is_nan or value is getattr(sys.modules.get("pandas"), "NA", None))


def in_our_terms(source: Any) -> Any:
    """Another library's column or table as Polars' or as a list. Anything else comes back as it is."""
    if isinstance(source, list | pl.Series | pl.DataFrame):
        return source
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if type(source).__module__.partition(".")[0] == "pandas":
        return _from_pandas(source)
    if isinstance(source, np.ndarray):
        if source.dtype.names:
            return pl.DataFrame({name: source[name].tolist() for name in source.dtype.names}, strict=False)
        if source.ndim > 1 and source.size != len(source):
            raise InputError(f"The array has the shape {source.shape}; give one column of strings.")
        return source.ravel().tolist()
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "__arrow_c_array__"):
        column = pl.Series(source)
        return column.struct.unnest() if column.dtype == pl.Struct else column
    return source


def _from_pandas(source: Any) -> pl.Series | pl.DataFrame:
    """Goes through lists, since Polars' own conversion needs PyArrow."""
    if source.ndim == 1:
        return pl.Series(source.to_numpy(dtype=object, na_value=None).tolist(), strict=False)
    return pl.DataFrame({str(name): _from_pandas(column) for name, column in source.items()})
