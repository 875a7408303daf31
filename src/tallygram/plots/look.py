"""How a figure should look, and the files that it can be saved as. Nothing heavy is imported here."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from tallygram.core.errors import OptionError, listing
from tallygram.core.files import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMATS = ("png", "svg", "pdf", "eps", "tif", "tiff", "jpg", "jpeg", "webp")
DPI, _LEAST_DPI, _MOST_DPI = 150, 30, 2400
_LEAST_INCHES, _MOST_INCHES = 1, 100
_UNITS_TO_AN_INCH = {"": 1, "in": 1, "cm": 2.54, "mm": 25.4}
_SIZE = re.compile(r"(\d+(?:[.,]\d+)?)(in|cm|mm|)(?:[x×*](\d+(?:[.,]\d+)?)(in|cm|mm|))?")
Size = tuple[float, float]


class Layout(TypedDict, total=False):
    size: Size | str | None
    """Width and height in inches, or as in ``"12x8cm"``. With a width alone, as in ``"12cm"``, the height suits it."""
    greyscale: bool
    """Tell series apart by dashes, markers and hatching."""
    on: "Axes | None"
    """Draw on these axes, and not in a new figure."""


class Look(Layout, total=False):
    title: str | None
    """An empty one leaves it out."""


def inches(size: Size | str) -> tuple[float, float | None]:
    """The width, and the height if it is given.

    >>> inches("127 x 254 mm")
    (5.0, 10.0)
    """
    if isinstance(size, str):
        if not (match := _SIZE.fullmatch(size.lower().replace(" ", ""))) or not (match[2] or match[3]):
            raise OptionError(f"{size!r} is not a size; give one such as 6x4in or 12x8cm, or a width such as 16cm.")
        sides = (match[1], match[2] or match[4]), (match[3], match[4] or match[2])
        lengths = [float(length.replace(",", ".")) / _UNITS_TO_AN_INCH[unit] for length, unit in sides if length]
    else:
        lengths = list(size)
    if not (min(lengths) >= _LEAST_INCHES and max(lengths) <= _MOST_INCHES):
        given = " by ".join(f"{length:g}" for length in lengths)
        raise OptionError(
            f"A figure's sides are from {_LEAST_INCHES} to {_MOST_INCHES} inches, not {given}; "
            "give a size such as 6x4in or 12x8cm."
        )
    return lengths[0], lengths[1] if len(lengths) > 1 else None


def check_dpi(dpi: int) -> None:
    if not _LEAST_DPI <= dpi <= _MOST_DPI:
        raise OptionError(f"A resolution is from {_LEAST_DPI} to {_MOST_DPI} dots to the inch, not {dpi}.")


def format_of(path: PathLike) -> str:
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise OptionError(f"Cannot tell what format {path} should have; end its name in one of {listing(FORMATS)}.")
    return format
