"""Where to put the labels of points so that none covers another."""

import numpy as np

from tallygram.core.arrays import Floats

_RINGS = 40
_RINGS_AT_ONCE = 5
# Right, left, above and below first, as readers look there.
_ANGLES = np.radians([0, 180, 90, 270, 30, 150, 210, 330, 60, 120, 240, 300])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def place_labels(points: Floats, sizes: Floats, frame: tuple[float, float], gap: float = 3) -> Floats:
    """The centre of each label, or NaN where there is no room.

    ``points`` and ``sizes`` have a row (x, y) for each label, in the units of ``frame``, which starts at 0.
    """
    count = len(points)
    # The points are obstacles too.
    centres = np.concatenate([points, np.full((count, 2), np.nan)])
    halves = np.concatenate([np.full((count, 2), gap / 2), sizes / 2])
    # Working outwards from the middle of the crowd moves many labels a little, and none a long way.
    for index in np.argsort(np.hypot(*(points - np.median(points, axis=0)).T), kind="stable"):
        point, half = points[index], sizes[index] / 2
        for first in range(0, _RINGS, _RINGS_AT_ONCE):
            distances = gap + half[1] * np.arange(first, first + _RINGS_AT_ONCE)
            beside = _DIRECTIONS / np.abs(_DIRECTIONS).max(axis=1, keepdims=True) * half
            places = (point + beside + distances[:, None, None] * _DIRECTIONS).reshape(-1, 2)
            near = (np.abs(centres - point) < halves + 2 * half + distances[-1]).all(axis=1)
            collides = (np.abs(places[:, None] - centres[near]) < half + halves[near]).all(axis=2).any(axis=1)
            free = ~collides & ((places >= half) & (places + half <= frame)).all(axis=1)
            if free.any():
                centres[count + index] = places[free.argmax()]
                break
    return centres[count:]
