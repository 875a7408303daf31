"""`Table`: a result that may be too large to hold, and so comes in parts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from itertools import chain
from typing import TYPE_CHECKING, Self, TypeVar

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")


class MoreThan(int):
    """The total of a table whose rows are too many to count. It is shown as "over 1,000"."""

    def __format__(self, spec: str) -> str:
        return f"over {int(self):{spec}}"


class Table:
    """Consecutive data frames, at least one, to go through once inside a ``with`` block."""

    def __init__(self, parts: Iterable[pl.DataFrame], total: int) -> None:
        self._parts, self._cleanup = iter(parts), ExitStack()
        self.total = total
        """How many rows it would have without ``top``."""

    @classmethod
    def whole(cls, rows: pl.DataFrame, total: int | None = None) -> Table:
        return cls([rows], rows.height if total is None else total)

    @classmethod
    def over(cls, opened: AbstractContextManager[T], make: Callable[[T], Table]) -> Table:
        """Make a table from ``opened``, such as temporary files, and keep that open until the table is closed."""
        with ExitStack() as stack:
            table = stack.enter_context(make(stack.enter_context(opened)))
            kept = cls(table, table.total)
            kept._cleanup = stack.pop_all()
        return kept

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._cleanup.__exit__(*failure)  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return self._parts

    def peek(self, *, whole: bool = False) -> pl.DataFrame:
        """Look at the first part, or at all parts as one, without using it up."""
        import polars as pl

        first = pl.concat(self._parts) if whole else next(self._parts)
        self._parts = chain([first], self._parts)
        return first

    def collect(self) -> pl.DataFrame:
        import polars as pl

        with self:
            return pl.concat(self._parts, rechunk=False)


def head(parts: Iterable[pl.DataFrame], rows: int | None) -> Iterator[pl.DataFrame]:
    """The first ``rows`` rows of consecutive parts, or all."""
    for part in parts:
        yield part[:rows]
        if rows is not None and (rows := rows - part.height) <= 0:
            return
