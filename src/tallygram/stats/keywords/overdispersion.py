"""How much more a word's count varies between documents than it would if every token were drawn alone.

This is the design effect of Rao and Scott (1992). It needs only sums over documents, so it works in shards.
"""

from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Floats


class Lengths(NamedTuple):
    """Sums over the lengths of some documents; or arrays of them, with an item for each group."""

    total: int
    squares: float

    @property
    def shows_variation(self) -> bool:
        """Whether they are worth more than two documents of equal length, by Kish's effective sample size."""
        return (self.total**2 > 2 * self.squares) & (self.squares > 0)


class Sample(NamedTuple):
    """For each word, sums over some documents: of its count, of the count's square, and of count times length."""

    counts: Array
    squares: Array
    products: Array
    lengths: Lengths


def overdispersion(target: Sample, reference: Sample) -> Floats:
    """The factor by which the variance of the difference between two rates exceeds the binomial one; at least 1."""
    size, other_size = target.lengths.total, reference.lengths.total
    # The smaller side's rate is the less certain, so its design effect has the greater weight.
    factor = (other_size * design_effect(target) + size * design_effect(reference)) / (size + other_size)
    if target.lengths.shows_variation and reference.lengths.shows_variation:
        # A side's few documents may agree by luck, so the design effect of both sides pooled is a floor.
        lengths = Lengths(size + other_size, target.lengths.squares + reference.lengths.squares)
        sums = target.counts + reference.counts, target.squares + reference.squares
        factor = np.maximum(factor, design_effect(Sample(*sums, target.products + reference.products, lengths)))
    # Rounding leaves the many rare words few distinct values of p, all of which its correction must hold.
    return np.round(factor, 2)


@np.errstate(divide="ignore", invalid="ignore")
def design_effect(sample: Sample) -> Floats:
    lengths = sample.lengths
    if not np.any(lengths.shows_variation):
        return np.ones(len(sample.counts))
    rate = sample.counts / lengths.total
    squared_residuals = sample.squares - 2 * rate * sample.products + rate**2 * lengths.squares
    # The last factor allows for the rate's coming from these same documents, as n - 1 does in a variance.
    expected = sample.counts * (1 - rate) * (1 - lengths.squares / lengths.total**2)
    return np.where(expected > 0, np.maximum(squared_residuals / expected, 1), 1)
