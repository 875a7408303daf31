"""N-gram orders, as users give them."""

import re
from collections.abc import Iterable
from numbers import Integral

from tallygram.core.errors import OptionError

HIGHEST_ORDER = 1000
Orders = int | Iterable[int]


def orders_of(n: Orders) -> list[int]:
    """The orders that ``n`` stands for: one, any collection, or a tuple ``(lowest, highest)``."""
    if isinstance(n, tuple) and len(n) == 2:
        for end in n:
            check_order(end)
        n = range(n[0], n[1] + 1)
    orders = list(n) if isinstance(n, Iterable) and not isinstance(n, str) else [n]
    if not orders:
        raise OptionError("The range of n-gram orders is empty; put the lower order first.")
    for order in orders:
        check_order(order)
    return sorted(set(map(int, orders)))


def check_order(n: int) -> None:
    if not isinstance(n, Integral) or not 1 <= n <= HIGHEST_ORDER:
        raise OptionError(f"The n-gram order must be a whole number from 1 to {HIGHEST_ORDER}, not {n!r}.")


def parse_orders(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text.strip())
    if not match:
        raise OptionError(f"{text!r} is not an n-gram order; give a number such as 3, or a range such as 1-3.")
    return int(match[1]), int(match[2] or match[1])
