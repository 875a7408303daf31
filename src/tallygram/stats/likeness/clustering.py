"""Trees and maps of texts, from a table of all their pairs."""

from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Floats
from tallygram.core.errors import InputError
from tallygram.core.options import spell


def in_plane(squares: Floats) -> Floats:
    """Classical multidimensional scaling: points in the plane whose squared distances come near these."""
    if len(squares) < 2:
        return np.zeros((len(squares), 2))
    means = squares.mean(axis=0)
    values, axes = np.linalg.eigh(-0.5 * (squares - means - means[:, None] + means.mean()))
    points = axes[:, :-3:-1] * np.sqrt(np.maximum(values[:-3:-1], 0))
    # A solver's signs are arbitrary, so each axis points towards its farthest point.
    return np.asarray(points * np.where(points.max(axis=0) < -points.min(axis=0), -1, 1))


def ward_linkage(pairs: pl.DataFrame) -> tuple[list[Any], Floats]:
    """The texts' names, and SciPy's linkage. Distances count as squares, as in stylo's ``ward.D``."""
    from scipy.cluster.hierarchy import linkage

    names, distances = _square(pairs)
    merges = linkage(np.sqrt(distances[np.triu_indices(len(names), 1)]), "ward")
    merges[:, 2] **= 2
    return names, merges


def plane(pairs: pl.DataFrame) -> tuple[list[Any], Floats]:
    """The texts' names, and a point for each, so that similar texts are close."""
    names, distances = _square(pairs)
    return names, in_plane(distances**2)


def _square(pairs: pl.DataFrame) -> tuple[list[Any], Floats]:
    """The names and the matrix of distances, without the texts that are too short to have any."""
    pairs = pairs.drop_nulls("similarity")
    names = pl.concat([pairs["a"], pairs["b"].cast(pairs["a"].dtype)]).unique().sort(nulls_last=True)
    if len(names) < 2:
        raise InputError("A tree or a map needs at least two texts that are long enough to compare; give more.")
    distances = np.full((len(names), len(names)), np.nan)
    first, second = (pairs[side].replace_strict(names, range(len(names))).to_numpy() for side in "ab")
    apart = pairs["distance"] if "distance" in pairs.columns else 1 - pairs["similarity"]
    distances[first, second] = distances[second, first] = apart.to_numpy()
    np.fill_diagonal(distances, 0)
    if np.isnan(distances).any() or 2 * pairs.height != len(names) * (len(names) - 1):
        cuts = ", ".join(map(spell, ("top", "nearest", "mystery")))
        raise InputError(
            f"A tree or a map needs each pair of texts once; give one order and distinct names, and leave out {cuts}."
        )
    return names.to_list(), distances
