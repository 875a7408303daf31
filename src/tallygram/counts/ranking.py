"""Ranking rows that are already in code-point order, so that a stable sort settles ties."""

from typing import Any

import numpy as np

from tallygram.core.arrays import Array, Ints, offsets_from


def best_rows(scores: Array, top: int) -> Ints:
    """The ``top`` highest scores' rows, ascending. Of tied rows the first are taken."""
    if top >= len(scores):
        return np.arange(len(scores))
    if top == 0:
        return np.empty(0, np.int64)
    threshold = _highest(scores, top)
    chosen = scores > threshold
    chosen[np.flatnonzero(scores == threshold)[: top - np.count_nonzero(chosen)]] = True
    return np.flatnonzero(chosen)


def _highest(scores: Array, place: int) -> Any:
    """The score in this place from the top."""
    # Most counts tie at the bottom, which slows selection badly. The same place in a sample is a lower bound on the
    # answer, and leaves few scores to sort.
    if len(scores) >= 64 * place:
        scores = scores[scores >= _highest(scores[::16], place)]
    return np.sort(scores)[len(scores) - place]


def ranked_rows(scores: Array, top: int | None = None) -> Ints:
    """Rows from the highest score down, ties in their given order. Scores are signed and never NaN."""
    if top is not None and top < len(scores):
        rows = best_rows(scores, top)
        return rows.take(ranked_rows(scores[rows]))
    if not len(scores):
        return np.empty(0, np.int64)
    row_bits = len(scores).bit_length()
    if scores.dtype.kind == "i" and (int(scores.max()) - int(scores.min())).bit_length() + row_bits <= 63:
        rows, keys = np.arange(len(scores)), np.subtract(scores.max(), scores, dtype=np.int64)
    else:
        rows = np.argsort(scores)[::-1]
        keys = offsets_from(scores[rows[1:]] != scores[rows[:-1]])
    # Sorting plain integers, with the row in their low bits, is several times faster than a stable argsort.
    keys <<= row_bits
    keys |= rows
    keys.sort()
    keys &= (1 << row_bits) - 1
    return np.asarray(keys)
