"""Users' regular expressions, which Polars runs in linear time."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints
from tallygram.core.errors import OptionError
from tallygram.core.strings import Strings


@contextmanager
def _explaining(pattern: str) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.ComputeError as error:
        causes = [line.removeprefix("error: ") for line in str(error).splitlines() if line.startswith("error: ")]
        cause = causes[-1] if causes else "it is too large"
        raise OptionError(f"The pattern {pattern!r} is not a regular expression we can run: {cause}.") from error


def check_pattern(pattern: str) -> None:
    """Refuse a pattern that does not compile."""
    with _explaining(pattern):
        pl.Series([""]).str.contains(pattern)


def match_spans(texts: Strings, pattern: str) -> tuple[Ints, Ints]:
    """The start and end, in ``texts.data``, of each match that is not empty."""
    # Polars reports no positions, so matches are fenced with NULs, which the text is first cleared of.
    cleared = Strings(np.where(texts.data == 0, np.uint8(32), texts.data), texts.offsets)
    with _explaining(pattern):
        fenced = cleared.to_series().str.replace_all(f"(?:{pattern})", "\0${0}\0")
    fences = np.flatnonzero(Strings.from_series(fenced).data == 0)
    fences -= np.arange(len(fences))
    starts, ends = fences[0::2], fences[1::2]
    return starts[ends > starts], ends[ends > starts]
