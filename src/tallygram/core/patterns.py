"""Users' regular expressions, which Polars runs in linear time."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints
from tallygram.core.errors import OptionError
from tallygram.core.strings import Strings


@contextmanager
def explaining(pattern: str) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.ComputeError as error:
        causes = [line.removeprefix("error: ") for line in str(error).splitlines() if line.startswith("error: ")]
        cause = causes[-1] if causes else "it is too large"
        raise OptionError(f"The pattern {pattern!r} is not a regular expression we can run: {cause}.") from error


def check_pattern(pattern: str) -> None:
    """Refuse a pattern that does not compile."""
    with explaining(pattern):
        pl.Series([""]).str.contains(pattern)


def match_spans(texts: Strings, pattern: str) -> tuple[Ints, Ints]:
    """The start and end, in ``texts.data``, of each match that is not empty."""
    # Polars reports no positions. So each match is replaced by a NUL, which the text is first cleared
    # of, and the matches' lengths give the rest.
    data = texts.data if texts.data.all() else np.where(texts.data == 0, np.uint8(32), texts.data)
    text = pl.lit(Strings(data, texts.offsets).to_series())
    with explaining(pattern):
        found = pl.select(rest=text.str.replace_all(pattern, "\0"), matches=text.str.extract_all(pattern))
    sizes = found["matches"].explode().drop_nulls().str.len_bytes().to_numpy().astype(np.int64)
    ends = np.flatnonzero(Strings.from_series(found["rest"]).data == 0) + np.cumsum(sizes - 1) + 1
    return (ends - sizes)[sizes > 0], ends[sizes > 0]
