"""A moving average of a trend's rate, with a 95% interval that comes from how the groups scatter about it."""

import numpy as np
import polars as pl

from tallygram.charts.description import Band
from tallygram.stats.association import wilson

_MOST_POINTS = 120


def smoothed(places: list[float], trend: pl.DataFrame) -> Band:
    """A group weighs by its words, and less the more groups lie between. The reach is the root of their number."""
    rows = trend.select("count", "tokens", x=pl.Series(places)).filter(pl.col("tokens") > 0).sort("x")
    counts, sizes, x = rows.to_numpy().astype(np.float64).T
    reach = max(round(len(x) ** 0.5), len(x) // _MOST_POINTS)
    band: list[tuple[float, ...]] = []
    for middle in np.linspace(0, len(x) - 1, min(len(x), _MOST_POINTS)).round().astype(int):
        near = np.arange(max(middle - reach, 0), min(middle + reach + 1, len(x)))
        weights = 1 - np.abs(near - middle) / (reach + 1)
        found, words = weights * counts[near], weights * sizes[near]
        rate = found.sum() / words.sum()
        # The rate's variance by the groups' scatter, and as it would be if every token were drawn alone.
        scatter = np.sum((found - rate * words) ** 2) / max(1 - words @ words / words.sum() ** 2, 1e-9)
        alone = weights @ words
        size = words.sum() ** 2 / alone
        low, high = wilson(min(rate, 1) * size, size, max(scatter / (rate * alone), 1) if rate else 1)
        band.append((float(x[middle]), 1e6 * float(low), 1e6 * float(high), 1e6 * float(rate)))
    return Band(*zip(*band, strict=True)) if band else Band([], [], [])
