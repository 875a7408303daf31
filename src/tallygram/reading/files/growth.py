"""The limit on how far a packed file may grow."""

from tallygram.core.errors import LimitError

# Text shrinks about fivefold, and logs or padded tables perhaps fiftyfold.
MOST_EXPANSION = 500
_FREE_EXPANSION_BYTES = 1 << 27


def check_growth(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(_FREE_EXPANSION_BYTES, MOST_EXPANSION * packed):
        raise LimitError(
            f"{name} expands more than {MOST_EXPANSION} times, which no real text does; "
            "if you trust it, unpack it first."
        )
