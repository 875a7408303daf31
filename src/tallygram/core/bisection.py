"""Binary search for kernels."""

from tallygram.core.arrays import Array
from tallygram.core.kernels import inline


@inline
def first_above(values: Array, low: int, high: int, wanted: int) -> int:
    """Among the ascending values from ``low`` up to ``high``, the place of the first above ``wanted``; or ``high``."""
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] <= wanted else (low, middle)
    return low
