"""Where to put the labels of points: each by its point, none over another, and the first ones first."""

import numpy as np

from tallygram.core.arrays import Floats

_GAP = 3
# Right, left, above and below first, as readers look there.
_ANGLES = np.radians([0, 180, 90, 270, 45, 135, 225, 315, 20, 160, 200, 340])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def fitted(points: Floats, frame: tuple[float, float], margin: float) -> Floats:
    """The points in the middle of a frame that starts at 0. Both directions have one scale, as distance matters."""
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    scale = ((np.array(frame) - 2 * margin) / np.maximum(np.ptp(points, axis=0), 1e-9)).min()
    return np.asarray(centred * scale + np.array(frame) / 2)


def label_offsets(
    points: Floats, sizes: Floats, frame: tuple[float, float], *, rings: int = 1, placed: Floats | None = None
) -> Floats:
    """From each point to its label's centre, or NaN where there is no room. Those already ``placed`` stay.

    Each array has a row (x, y) for each point. A label touches its point, unless more ``rings`` let it move out,
    by half its height for each.
    """
    offsets = np.full_like(points, np.nan) if placed is None else placed.copy()
    halves = sizes / 2
    for index in np.flatnonzero(np.isnan(offsets[:, 0])):
        point, half = points[index], halves[index]
        distances = _GAP + half[1] * np.arange(rings)
        beside = _DIRECTIONS / np.abs(_DIRECTIONS).max(axis=1, keepdims=True) * half
        places = (point + beside + distances[:, None, None] * _DIRECTIONS).reshape(-1, 2)
        centres = points + offsets
        near = (np.abs(centres - point) < halves + 2 * half + distances[-1]).all(axis=1)
        collides = (np.abs(places[:, None] - centres[near]) < half + halves[near]).all(axis=2).any(axis=1)
        free = places[~collides & ((places >= half) & (places + half <= frame)).all(axis=1)][: len(_DIRECTIONS)]
        if len(free):
            covered_points = (np.abs(free[:, None] - points) < half).all(axis=2).sum(axis=1)
            offsets[index] = free[covered_points.argmin()] - point
    return offsets
