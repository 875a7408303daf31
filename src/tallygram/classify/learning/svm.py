"""Linear support vector machines, each label against the rest, by dual coordinate descent (Hsieh et al. 2008).

Each minimises ``sum(w² / variance) / 2 + sum(cost * max(0, 1 - y * w·x)²)``: the squared hinge loss, with a prior
variance for each feature's weight. The solver keeps ``w = variance * sum(a * y * x)`` and visits the documents in
random order. For each it takes one Newton step on its dual variable ``a``, clipped at 0, with the slope
``y * w·x - 1 + a / (2 * cost)`` and the curvature ``sum(variance * x²) + 1 / (2 * cost)``.

A *strip* of eight labels shares one pass, a lane each, since a processor adds eight numbers as quickly as one.
"""

from typing import Any, NamedTuple

import numpy as np

from tallygram.classify.learning.packed_rows import PackedRows
from tallygram.core.arrays import Array, Floats, Ints, aligned_zeros
from tallygram.core.compiling.kernels import accumulating, inline, kernel, operation, prefetch, types

LANES = 8
_MOST_PASSES = 200
_LEAST_VARIANCE = 0.5
# Shrinking: a document that lies this far outside every margin rests for two passes.
_CLEARANCE = 0.1
_CELLS_AHEAD, _CELLS_IN_LINE = 256, 16


class Trainer(NamedTuple):
    cost: float
    """A lower one regularises more."""
    tolerance: float
    """Fitting ends when a pass gains less than this share of what all the passes have."""
    is_guided: bool = False
    """Whether a feature's variance is ``0.5 + r²``, and not 1, for its log-count ratio r (Wang and Manning 2012)."""


class Problem:
    def __init__(self, rows: PackedRows, label_of: Ints, trainer: Trainer) -> None:
        sizes = np.bincount(label_of)
        self.rows, self.label_of, self.labels, self._trainer = rows, label_of, len(sizes), trainer
        # Each label weighs the same in all, however many documents it has.
        self._costs = (trainer.cost * len(label_of) / len(sizes) / sizes)[label_of]

    @property
    def strips(self) -> range:
        """The first label of each group that is fitted together."""
        return range(0, self.labels, LANES)

    def fit(self, documents: Ints, first_label: int) -> Array:
        """The weights of a strip of labels, from these documents: a row for each column, and last the biases."""
        lanes, width = self._lanes(first_label), self.rows.width
        weights = self._fitted(documents, first_label)[: (width + 1) * lanes].reshape(-1, lanes)
        weights[:-1] /= self.rows.column_scales[:, None]
        return weights

    def margins(self, documents: Ints, first_label: int, others: Ints) -> Array:
        """The decision values of these documents, from a strip that is fitted to ``others``."""
        weights, margins = self._fitted(others, first_label), np.empty((len(documents), self._lanes(first_label)))
        _margins(documents, *self._cells, weights, aligned_zeros(2 * LANES), margins)
        return margins

    @property
    def _cells(self) -> tuple[Ints, Array, Array, int]:
        return self.rows.offsets, self.rows.cells, self.rows.row_scales, self.rows.shift

    def _lanes(self, first_label: int) -> int:
        return min(LANES, self.labels - first_label)

    def _table(self, lanes: int) -> Array:
        """Zeros for each column and lane, then `LANES` for the biases. A narrow strip adds 0 to the next column."""
        return aligned_zeros(self.rows.width * lanes + LANES)

    def _fitted(self, documents: Ints, first_label: int) -> Array:
        """The weights, each times its column's scale."""
        lanes, scratch = self._lanes(first_label), aligned_zeros(3 * LANES)
        variance, weights = self._variance(documents, first_label, lanes), self._table(lanes)
        duals, curvatures = np.zeros((2, len(self.label_of), lanes), np.float32)
        rests, random, total = np.zeros(len(self.label_of), np.int8), np.random.default_rng(0), 0.0
        for _ in range(_MOST_PASSES):
            gain = _descend(
                random.permutation(documents), *self._cells, self._costs, self.label_of, first_label, lanes,
                variance, curvatures, duals, rests, weights, scratch,
            )  # fmt: skip
            total += gain
            if gain <= self._trainer.tolerance * total:
                break
        return weights

    def _variance(self, documents: Ints, first_label: int, lanes: int) -> Array:
        variance, rows = self._table(lanes), self.rows
        ratios = variance[:-LANES]
        if self._trainer.is_guided:
            spread = np.zeros(rows.width, np.float32)
            _guide(documents, rows.offsets, rows.cells, rows.shift, self.label_of, first_label, lanes, spread, variance)
            np.square(np.log(ratios, out=ratios), out=ratios)
        _scale(ratios, _LEAST_VARIANCE if self._trainer.is_guided else 1.0, rows.column_scales, lanes)
        variance[-LANES:] = 1
        return variance


@operation
def _add_lanes(_: Any, target: Any, to: Any, source: Any, start: Any, factor: Any) -> Any:
    """``target[to:] += factor * source[start:]``, over `LANES` numbers that must all be inside."""
    return types.none(target, types.int64, source, types.int64, types.float32), accumulating(LANES)


@operation
def _add_products(_: Any, target: Any, to: Any, a: Any, in_a: Any, b: Any, in_b: Any, factor: Any) -> Any:
    """``target[to:] += factor * a[in_a:] * b[in_b:]``, over `LANES` numbers that must all be inside."""
    return types.none(target, types.int64, a, types.int64, b, types.int64, types.float32), accumulating(LANES)


@inline
def _sum_row(
    start: int, end: int, cells: Array, shift: int, scale: Any, squared: bool, table: Array, lanes: int, sums: Array
) -> None:
    # Leaves the row's product with the table in the first lanes. Two sums take turns, so neither waits for itself.
    for lane in range(2 * LANES):
        sums[lane] = 0
    for at in range(start, end):
        cell = np.int64(cells[np.uint64(at)])
        level, column = np.float32(cell >> shift), cell & (1 << shift) - 1
        _add_lanes(sums, (at & 1) * LANES, table, column * lanes, level * level if squared else level)
    factor = scale * scale if squared else scale
    for lane in range(LANES):
        sums[lane] = (sums[lane] + sums[LANES + lane]) * factor + table[len(table) - LANES + lane]


@kernel
def _scale(ratios: Array, least: float, column_scales: Array, lanes: int) -> None:
    # The solver sees values without their column's scale, which is the same as giving its square to the variance.
    for column in range(len(column_scales)):
        own, square = ratios[column * lanes : (column + 1) * lanes], column_scales[column] * column_scales[column]
        for lane in range(len(own)):
            own[lane] = (own[lane] + np.float32(least)) * square


@kernel
def _guide(
    documents: Ints, offsets: Ints, cells: Array, shift: int, label_of: Ints, first_label: int, lanes: int,
    spread: Array, ratios: Array,
) -> None:  # fmt: skip
    # The count ratio for each feature and label: the feature's add-one smoothed share in the label's documents,
    # over its share in the others. A feature counts once in a document.
    sizes, total, mask = ratios[len(spread) * lanes :], 0.0, (1 << shift) - 1
    for row in documents:
        lane, places = label_of[row] - first_label, range(np.uint64(offsets[row]), np.uint64(offsets[row + 1]))
        total += offsets[row + 1] - offsets[row]
        for at in places:
            spread[np.uint64(cells[at] & mask)] += np.float32(1)
        if 0 <= lane < lanes:
            sizes[lane] += offsets[row + 1] - offsets[row]
            for at in places:
                ratios[np.uint64((cells[at] & mask) * lanes + lane)] += np.float32(1)
    for lane in range(LANES):
        sizes[lane] = (total - sizes[lane] + len(spread)) / (sizes[lane] + len(spread))
    for column in range(len(spread)):
        own, everywhere = ratios[column * lanes : (column + 1) * lanes], spread[column] + np.float32(1)
        for lane in range(len(own)):
            own[lane] = (own[lane] + np.float32(1)) * sizes[lane] / (everywhere - own[lane])


@kernel
def _descend(
    order: Ints, offsets: Ints, cells: Array, scales: Array, shift: int, costs: Floats, label_of: Ints,
    first_label: int, lanes: int, variance: Array, curvatures: Array, duals: Array, rests: Array, weights: Array,
    scratch: Array,
) -> float:  # fmt: skip
    # One pass over the documents. Returns how much the dual objective improved.
    gain, steps, last = 0.0, 2 * LANES, len(order) - 1
    for index in range(len(order)):
        row = order[index]
        # Rows come in random order, so each is fetched in steps while earlier ones are worked on: first its numbers,
        # then its cells, and then the weights of those.
        latest, later, next_row = order[min(index + 4, last)], order[min(index + 2, last)], order[min(index + 1, last)]
        prefetch(offsets, latest)
        prefetch(scales, latest)
        prefetch(costs, latest)
        prefetch(label_of, latest)
        prefetch(duals, latest * lanes)
        prefetch(curvatures, latest * lanes)
        for at in range(offsets[later], min(offsets[later + 1], offsets[later] + _CELLS_AHEAD), _CELLS_IN_LINE):
            prefetch(cells, at)
        for at in range(offsets[next_row], min(offsets[next_row + 1], offsets[next_row] + _CELLS_AHEAD)):
            place = (np.int64(cells[np.uint64(at)]) & (1 << shift) - 1) * lanes
            prefetch(weights, place)
            prefetch(variance, place)
        if rests[row]:
            rests[row] -= 1
            continue
        start, end, scale, slack = offsets[row], offsets[row + 1], scales[row], 0.5 / costs[row]
        if not curvatures[row, 0]:
            _sum_row(start, end, cells, shift, scale, True, variance, lanes, scratch)
            for lane in range(lanes):
                curvatures[row, lane] = scratch[lane] + slack
        _sum_row(start, end, cells, shift, scale, False, weights, lanes, scratch)
        has_moved, is_clear = False, True
        for lane in range(lanes):
            sign = 1.0 if label_of[row] == first_label + lane else -1.0
            slope = sign * scratch[lane] - 1 + slack * duals[row, lane]
            step = max(-slope / curvatures[row, lane], -duals[row, lane])
            duals[row, lane] += step
            scratch[steps + lane] = sign * step
            gain -= step * (slope + 0.5 * curvatures[row, lane] * step)
            has_moved |= step != 0
            is_clear &= slope > _CLEARANCE
        if has_moved:
            _add_lanes(weights, len(weights) - LANES, scratch, steps, 1.0)
            for at in range(start, end):
                cell = np.int64(cells[np.uint64(at)])
                place, value = (cell & (1 << shift) - 1) * lanes, np.float32(cell >> shift) * scale
                _add_products(weights, place, variance, place, scratch, steps, value)
        elif is_clear:
            rests[row] = 2
    return gain


@kernel
def _margins(
    documents: Ints, offsets: Ints, cells: Array, scales: Array, shift: int, weights: Array, scratch: Array,
    margins: Floats,
) -> None:  # fmt: skip
    for place in range(len(documents)):
        row = documents[place]
        _sum_row(offsets[row], offsets[row + 1], cells, shift, scales[row], False, weights, margins.shape[1], scratch)
        for lane in range(margins.shape[1]):
            margins[place, lane] = scratch[lane]
