"""Reading a large saved array a page at a time, so that a question costs only what it touches.

Each page has its own checksum, and is checked when it is first read.
"""

from __future__ import annotations

import math
import mmap
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np

from tallygram.core.arrays import Array

PAGE_BYTES = 1 << 16
UNCHECKED, WANTED, CHECKED = range(3)


class InParts(Protocol):
    """An array whose rows can be had without reading the others."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: Any, /) -> Array: ...


class Paged:
    """Indexing gives rows that have been checked. ``check_page`` takes a page's first row and the page, and raises."""

    def __init__(
        self, array: Array, check_page: Callable[[int, Array], None] | None = None, file: mmap.mmap | None = None
    ) -> None:
        self.unchecked, self._check_page, self._file = array, check_page, file
        self.page_rows = max(PAGE_BYTES // max(array.itemsize * math.prod(array.shape[1:]), 1), 1)
        self.states = np.full(-(-len(array) // self.page_rows), UNCHECKED if check_page else CHECKED, np.uint8)
        """For each page. A kernel that is safe on any content may read `unchecked`, if it marks its pages as
        `WANTED`, and they are checked before its answer is used."""
        self._is_whole = check_page is None

    def __len__(self) -> int:
        return len(self.unchecked)

    def __reduce__(self) -> tuple[type[Paged], tuple[Array]]:
        return Paged, (self.whole(),)

    def __getitem__(self, rows: slice | Array) -> Array:
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            self.check(np.arange(start // self.page_rows, -(-stop // self.page_rows)))
        elif not self._is_whole:
            is_touched = np.zeros(len(self.states), np.bool_)
            is_touched[rows // self.page_rows] = True
            self.check(np.flatnonzero(is_touched))
        return self.unchecked[rows]

    def check(self, pages: Array) -> None:
        for page in pages[self.states[pages] != CHECKED].tolist():
            assert self._check_page is not None
            first = page * self.page_rows
            self._check_page(first, self.unchecked[first : first + self.page_rows])
            self.states[page] = CHECKED

    def within(self, starts: Array, stops: Array) -> Array:
        """The whole array, of which only the rows in these ranges may be used. Ranges may reach past its ends."""
        if not self._is_whole:
            pages = len(self.states)
            opened = np.bincount(np.clip(starts // self.page_rows, 0, pages), minlength=pages + 1)
            closed = np.bincount(np.clip((stops - 1) // self.page_rows + 1, 0, pages), minlength=pages + 1)
            self.check(np.flatnonzero(np.cumsum(opened - closed)[:pages]))
            self._is_whole = bool((self.states == CHECKED).all())
        return self.unchecked

    def let_go(self) -> None:
        """Give back the memory of all that was read from this array's file. It is read again if it is needed."""
        if self._file is not None and hasattr(mmap, "MADV_DONTNEED"):
            self._file.madvise(mmap.MADV_DONTNEED)

    def whole(self) -> Array:
        if not self._is_whole:
            self.check(np.arange(len(self.states)))
            self._is_whole = True
        return self.unchecked


class PartlyRead:
    """For a dataclass whose large arrays may be left in a file. Asking for such a field reads and checks all of it."""

    @classmethod
    def stored(cls, **fields: Any) -> Self:
        """An instance in which the fields that have a method ``whole`` are not read yet."""
        made = cls.__new__(cls)
        unread = {name: value for name, value in fields.items() if hasattr(value, "whole")}
        vars(made).update({name: fields[name] for name in fields.keys() - unread.keys()}, _unread=unread)
        return made

    # Hidden from type checkers, which would otherwise take any misspelt name for a field.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in vars(self).get("_unread", ()):
                raise AttributeError(name)
            return vars(self).setdefault(name, self._unread[name].whole())

    def partly(self, name: str) -> InParts:
        """A field for indexing, which reads only the rows that are asked for."""
        values = vars(self)
        field: InParts = values[name] if name in values else values["_unread"][name]
        return field

    def paged(self, name: str) -> Paged:
        field = self.partly(name)
        return field if isinstance(field, Paged) else Paged(getattr(self, name))

    def within(self, name: str, starts: Array, stops: Array) -> Array:
        """A field for a kernel that will read only the rows in these ranges."""
        return self.paged(name).within(starts, stops)
