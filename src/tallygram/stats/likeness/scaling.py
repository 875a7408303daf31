"""Classical multidimensional scaling."""

import numpy as np

from tallygram.core.arrays import Floats


def in_plane(squares: Floats) -> Floats:
    """Points in the plane whose squared distances come near these."""
    if len(squares) < 2:
        return np.zeros((len(squares), 2))
    means = squares.mean(axis=0)
    values, axes = np.linalg.eigh(-0.5 * (squares - means - means[:, None] + means.mean()))
    points = axes[:, :-3:-1] * np.sqrt(np.maximum(values[:-3:-1], 0))
    # A solver's signs are arbitrary, so each axis points towards its farthest point.
    return np.asarray(points * np.where(points.max(axis=0) < -points.min(axis=0), -1, 1))
