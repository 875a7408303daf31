"""Lexical diversity of each document or group.

MATTR is the mean type-token ratio of a moving window (Covington and McFall 2010). MTLD is the mean length of the
stretches, or *factors*, over which the ratio falls to 0.72, read forwards and backwards (McCarthy and Jarvis 2010).
Yule's K is ``10⁴ * sum(c * (c - 1)) / N²`` over the types' counts c. All follow from where each type last occurred.
"""

from itertools import pairwise

import numpy as np
import polars as pl

from tallygram.core.arrays import Floats, Ids, Ints, offsets_from, ranges
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.core.running.threads import thread_count, thread_each
from tallygram.metadata.fields import groups
from tallygram.metadata.row_labels import with_groups
from tallygram.tokens.tokens import Tokens

MTLD_THRESHOLD = 0.72
FEW_TOKENS = 1 << 18


def diversity_table(tokens: Tokens, by: str, window: int) -> pl.DataFrame:
    values, group_of = groups(tokens.meta, by)
    ids, sizes = tokens.ids, np.diff(tokens.documents)
    if (group_of[1:] < group_of[:-1]).any():
        order = np.argsort(group_of, kind="stable")
        ids = ids[ranges(tokens.documents[order], sizes[order])]
    sizes = np.bincount(group_of, sizes, len(values)).astype(np.int64)
    bounds, sums = offsets_from(sizes), np.zeros((len(values), 5))
    window = min(window, len(ids) + 1)

    def measure(rows: tuple[int, int]) -> None:
        seen = np.full((len(tokens.vocabulary), 2), -1, np.int64)
        _measure(ids, bounds[rows[0] : rows[1] + 1], window, seen, sums[rows[0] : rows[1]])

    cuts = np.searchsorted(bounds, np.arange(0, len(ids), max(FEW_TOKENS, len(ids) // (4 * thread_count()))))
    thread_each(measure, pairwise(sorted({0, *cuts.tolist(), len(values)})))
    types, repeats, window_types, forward, backward = sums.T
    with np.errstate(divide="ignore", invalid="ignore"):
        columns = {
            "tokens": sizes,
            "types": types.astype(np.int64),
            "ttr": types / sizes,
            "mattr": np.where(sizes >= window, window_types / (window * (sizes - window + 1.0)), np.nan),
            "mtld": np.where(types < sizes, (sizes / forward + sizes / backward) / 2, np.nan),
            "yule_k": 2e4 * repeats / sizes.astype(np.float64) ** 2,
        }
    return with_groups(pl.DataFrame(columns, nan_to_null=True), values)


@inline
def _advance(factors: int, first: int, types: int, at: int, previous: int) -> tuple[int, int, int]:
    # MTLD's state after the token at `at`: the whole factors, and the start and the types of the open stretch.
    types += int(previous < first)
    if types <= MTLD_THRESHOLD * (at - first + 1):
        return factors + 1, at + 1, 0
    return factors, first, types


@inline
def _with_rest(factors: int, size: int, types: int) -> float:
    return factors + ((1 - types / size) / (1 - MTLD_THRESHOLD) if size else 0.0)


@kernel
def _measure(ids: Ids, bounds: Ints, window: int, seen: Ints, sums: Floats) -> None:
    # `seen` holds each type's latest position and its count in this text, so it is never cleared.
    for row in range(len(sums)):
        start, end = bounds[row], bounds[row + 1]
        types = repeats = window_types = factors = open_types = 0
        first = start
        for at in range(start, end):
            token = ids[np.uint64(at)]
            previous = seen[token, 0]
            earlier = seen[token, 1] * int(previous >= start)
            seen[token, 0], seen[token, 1] = at, earlier + 1
            types += int(previous < start)
            repeats += earlier
            # This token is a new type in the windows that hold it and start after its last occurrence.
            window_types += max(min(at, end - window) - max(at - window, previous, start - 1), 0)
            factors, first, open_types = _advance(factors, first, open_types, at, previous)
        sums[row, 0], sums[row, 1], sums[row, 2] = types, repeats, window_types
        sums[row, 3] = _with_rest(factors, end - first, open_types)
        # Going backwards, positions are mirrored, and kept in the counts' place as negative numbers.
        factors, first, open_types = 0, start, 0
        for at in range(start, end):
            token = ids[np.uint64(start + end - 1 - at)]
            previous, seen[token, 1] = -1 - seen[token, 1], -1 - at
            factors, first, open_types = _advance(factors, first, open_types, at, previous)
        sums[row, 4] = _with_rest(factors, end - first, open_types)
