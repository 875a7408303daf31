"""Some rows of a table file, with where each stands in it."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from tallygram.core.arrays import Ints


class ParsedRows(NamedTuple):
    table: pl.DataFrame
    lines: tuple[Ints, Ints] | None = None
    """Each row's first line and the line after its last, from 0, where they were asked for and rows are lines."""
    broken: Sequence[tuple[int, str]] = ()
    """The first line of each row that was left out, and what is wrong with it."""
