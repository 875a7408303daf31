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
_SIZE = re.compile(r"(\d+(?:[.,]\d+)?)(in|cm|mm|)[x×*](\d+(?:[.,]\d+)?)(in|cm|mm|)")
Size = tuple[float, float]


class Layout(TypedDict, total=False):
    size: Size | str | None
    """Width and height in inches, or as in ``"12x8cm"``."""
    greyscale: bool
    """Tell series apart by dashes, markers and hatching."""
    on: "Axes | None"
    """Draw on these axes, and not in a new figure."""


class Look(Layout, total=False):
    title: str | None
    """An empty one leaves it out."""


def inches(size: Size | str) -> Size:
    """
    >>> inches("127 x 254 mm")
    (5.0, 10.0)
    """
    if isinstance(size, str):
        if not (match := _SIZE.fullmatch(size.lower().replace(" ", ""))):
            raise OptionError(f"{size!r} is not a size; give width and height, such as 6x4in or 12x8cm.")
        sides = (match[1], match[2] or match[4]), (match[3], match[4] or match[2])
        width, height = (float(length.replace(",", ".")) / _UNITS_TO_AN_INCH[unit] for length, unit in sides)
    else:
        width, height = size
    if not (min(width, height) >= _LEAST_INCHES and max(width, height) <= _MOST_INCHES):
        raise OptionError(
            f"A figure's sides are from {_LEAST_INCHES} to {_MOST_INCHES} inches, not {width:g} by {height:g}; "
            "give a size such as 6x4in or 12x8cm."
        )
    return width, height


def check_dpi(dpi: int) -> None:
    if not _LEAST_DPI <= dpi <= _MOST_DPI:
        raise OptionError(f"A resolution is from {_LEAST_DPI} to {_MOST_DPI} dots to the inch, not {dpi}.")


def format_of(path: PathLike) -> str:
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise OptionError(f"Cannot tell what format {path} should have; end its name in one of {listing(FORMATS)}.")
    return format
