"""Classical multidimensional scaling."""

import numpy as np

from tallygram.core.arrays import Floats


def flatten(cosines: Floats, power: float) -> Floats:
    """Points in the plane whose distances come near ``1 - cosine ** power``. A negative cosine keeps its sign."""
    if len(cosines) < 2:
        return np.zeros((len(cosines), 2))
    squares = (1 - np.sign(cosines) * np.abs(cosines) ** power) ** 2
    np.fill_diagonal(squares, 0)
    means = squares.mean(axis=0)
    values, axes = np.linalg.eigh(-0.5 * (squares - means - means[:, None] + means.mean()))
    points = axes[:, :-3:-1] * np.sqrt(np.maximum(values[:-3:-1], 0))
    # A solver's signs are arbitrary, so each axis points towards its farthest word.
    return np.asarray(points * np.where(points.max(axis=0) < -points.min(axis=0), -1, 1))
