"""Documents as they stand in their file, so that some of them can be written out unchanged."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from tallygram.core.arrays import Array
from tallygram.core.strings import Strings


@dataclass(frozen=True, eq=False)
class Records:
    """``head``, any of the ``items`` with ``between`` between them, and ``tail`` make a file of the same kind."""

    format: str
    """``csv``, ``tsv``, ``jsonl``, ``json``, ``line`` or ``paragraph``."""
    encoding: str
    items: Strings
    """The file's own bytes for each document, line end included. A last line that had none is given one."""
    head: bytes = b""
    """A byte-order mark, titles and the header, or the JSON before the first record."""
    between: bytes = b""
    tail: bytes = b""

    def take(self, rows: Array | slice) -> Records:
        return replace(self, items=self.items.take(np.arange(len(self.items))[rows]))
