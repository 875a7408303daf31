"""Association measures, each written once, over arrays of 2 x 2 contingency tables.

A table is given by its margins: of ``total`` cases, ``first`` have one property, ``second`` have another
and ``joint`` have both. The arguments broadcast. An undefined value is NaN, and never a warning.
"""

import math
from collections.abc import Sequence

import numpy as np

from tallygram.core.arrays import Array, Floats

Counts = Array | float
_Z_95 = 1.959963984540054
_quietly = np.errstate(divide="ignore", invalid="ignore")


def _floats(*counts: Counts) -> list[Floats]:
    """Products of counts overflow as integers."""
    return [np.asarray(count, np.float64) for count in counts]


def _defined(values: Array) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


@_quietly
def expected(first: Counts, second: Counts, total: Counts) -> Floats:
    """The joint count if the two were independent: ``first * second / total``."""
    return np.asarray(np.multiply(first, second, dtype=np.float64) / total)


@_quietly
def pmi(joint: Counts, first: Counts, second: Counts, total: Counts) -> Floats:
    """Pointwise mutual information in bits: ``log2(joint / expected)``.

    Examples
    --------
    >>> float(pmi(2, 2, 4, 16))
    2.0
    """
    return _defined(np.log2(joint / expected(first, second, total)))


@_quietly
def npmi(joint: Counts, first: Counts, second: Counts, total: Counts) -> Floats:
    """``pmi / -log2(joint / total)``, from -1 to 1 (Bouma 2009)."""
    return _defined(pmi(joint, first, second, total) / np.log2(np.divide(total, joint)))


@_quietly
def t_score(joint: Counts, first: Counts, second: Counts, total: Counts) -> Floats:
    """``(joint - expected) / sqrt(joint)``."""
    return _defined((joint - expected(first, second, total)) / np.sqrt(joint, dtype=np.float64))


@_quietly
def log_dice(joint: Counts, first: Counts, second: Counts, total: Counts = 0) -> Floats:
    """``14 + log2(2 * joint / (first + second))`` (Rychlý 2008). The total plays no part."""
    return _defined(14 + np.log2(2.0 * joint / np.add(first, second, dtype=np.float64)))


@_quietly
def log_likelihood(joint: Counts, first: Counts, second: Counts, total: Counts) -> Floats:
    """G²: ``2 * sum(O * ln(O / E))`` over all four cells, made negative where ``joint < expected``."""
    both, row, column, cases = _floats(joint, first, second, total)
    excess = both - expected(row, column, cases)
    sums = np.zeros(excess.shape)
    for observed, sign in ((both, 1), (row - both, -1), (column - both, -1), (cases - row - column + both, 1)):
        # Every cell is off its expectation by the same amount; log1p keeps the large cells' precision.
        sums += np.where(observed > 0, observed * np.log1p(sign * excess / (observed - sign * excess)), 0)
    varies = (row > 0) & (column > 0) & (row < cases) & (column < cases)
    return np.where(varies, 2 * np.sign(excess) * np.abs(sums), np.nan)


@_quietly
def chi_squared(joint: Counts, first: Counts, second: Counts, total: Counts) -> Floats:
    """Pearson's ``sum((O - E)² / E)``, with no correction, made negative where ``joint < expected``."""
    both, row, column, cases = _floats(joint, first, second, total)
    cross = both * cases - row * column
    return _defined(cases * cross * np.abs(cross) / (row * column * (cases - row) * (cases - column)))


def p_value(statistic: Floats) -> Floats:
    """The chance of a G² or chi-squared this far from zero, with one degree of freedom."""
    # Few values are distinct, and importing SciPy takes longer than a small job.
    sizes = np.abs(statistic)
    distinct = np.unique(sizes)
    chances = np.array(list(map(math.erfc, np.sqrt(distinct / 2).tolist())), np.float64)
    return chances[np.searchsorted(distinct, sizes)]


@_quietly
def log_ratio(
    joint: Counts, first: Counts, second: Counts, total: Counts, overdispersion: Counts = 1
) -> tuple[Floats, Floats, Floats]:
    """``log2((a / A) / (b / B))`` and its 95% interval (Katz), with a count of zero taken as 0.5.

    ``a = joint`` of the ``A = second`` cases, against ``b = first - joint`` of the other ``B``.
    The interval's variance is multiplied by ``overdispersion``. It has no low end if ``a`` is zero, and no high
    end if ``b`` is: in a small sample, the 0.5 alone would make an absent word seem surely commoner.
    """
    both, row, size, cases = _floats(joint, first, second, total)
    inside, outside = np.where(both > 0, both, 0.5), np.where(row > both, row - both, 0.5)
    ratio = _defined(np.log2(inside * (cases - size) / (outside * size)))
    margin = _Z_95 / np.log(2) * np.sqrt(overdispersion * (1 / inside - 1 / size + 1 / outside - 1 / (cases - size)))
    return ratio, np.where(both > 0, ratio - margin, np.nan), np.where(row > both, ratio + margin, np.nan)


@_quietly
def wilson(count: Counts, size: Counts, overdispersion: Counts = 1) -> tuple[Floats, Floats]:
    """The 95% interval of the share ``count / size`` (Wilson 1927), with its variance times ``overdispersion``."""
    share, room = np.divide(count, size), _Z_95**2 * np.divide(overdispersion, size)
    middle, margin = share + room / 2, np.sqrt(room * share * (1 - share) + room**2 / 4)
    return np.maximum(middle - margin, 0) / (1 + room), (middle + margin) / (1 + room)


def interaction(matching: Sequence[Counts]) -> tuple[Floats, Floats]:
    """Blaheta and Johnson's lambda, the highest interaction in a table of 2ⁿ cells, and its z.

    ``matching[s]`` counts the cases that match in at least the positions whose bits are set in ``s``;
    for a pair that is ``[total, first, second, joint]``. With 0.5 added to each cell,
    ``lambda = sum(±ln(cell))``, minus where an odd number of positions differ, and
    ``z = lambda / sqrt(sum(1 / cell))``.
    """
    cells = np.array(np.broadcast_arrays(*_floats(*matching)))
    positions = len(cells).bit_length() - 1
    for position in range(positions):
        halves = cells.reshape(len(cells) >> position + 1, 2, 1 << position, *cells.shape[1:])
        halves[:, 0] -= halves[:, 1]
    cells += 0.5
    value = np.zeros(cells.shape[1:])
    for subset, cell in enumerate(cells):
        value += (-1) ** (positions - subset.bit_count()) * np.log(cell)
    return value, value / np.sqrt((1 / cells).sum(axis=0))
