"""Templates, and putting values into words. Users' text reaches a page only through Jinja's escaping."""

import math
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from tallygram._version import __version__
from tallygram.core.files import PathLike
from tallygram.reading.metadata.fields import MISSING_GROUP

# One token or one field can be a whole file, and a page must stay small.
LONGEST_TEXT = 200


def number(value: float | None) -> str:
    """A count in full, and anything else to about three digits."""
    if value is None:
        return "–"
    if isinstance(value, int) or abs(value) >= 1000:
        return f"{value:,.0f}"
    if value and abs(value) < 0.0001:
        return f"{value:.1e}"
    return f"{value:.2f}" if abs(value) >= 1 or not value else f"{value:#.3g}"


def percent(share: float | None) -> str:
    """
    >>> percent(0.417), percent(0.00042)
    ('41.7%', '0.042%')
    """
    if share is None:
        return "–"
    decimals = max(-1 - math.floor(math.log10(share)), 1) if share > 0 else 1
    return f"{share:.{decimals}%}"


def shorten(value: object, most: int = LONGEST_TEXT) -> str:
    text = MISSING_GROUP if value is None else str(value)
    return text if len(text) <= most else text[: most - 1] + "…"


def label(value: object, most: int = LONGEST_TEXT) -> str:
    """Users' text on one line. A space at either end, as character n-grams have, is made visible."""
    return re.sub(r"^ | $", "␣", re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", shorten(value, most)))


def squeeze(text: str) -> str:
    """Runs of spaces, as indented lines leave, become one."""
    return re.sub(r" {2,}", " ", text)


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def title_of(inputs: Sequence[PathLike]) -> str:
    """A name for some files that gives away nothing about the folders above them."""
    if not inputs:
        return "Text"
    first = Path(inputs[0])
    name = "Standard input" if str(first) == "-" else first.name if first.name.strip(".") else first.resolve().name
    return name + f" and {len(inputs) - 1:,} more" * (len(inputs) > 1)


def direction(text: str) -> str:
    """``rtl`` if most of the letters are written from right to left, else ``ltr``."""
    kinds = [unicodedata.bidirectional(character) for character in text]
    return "rtl" if kinds.count("R") + kinds.count("AL") > kinds.count("L") else "ltr"


@cache
def environment(package: str = "tallygram.views") -> jinja2.Environment:
    """The templates of a package, which may use the shared ones."""
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(package), jinja2.PackageLoader("tallygram.views")])
    made = jinja2.Environment(
        loader=loader,
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    made.filters |= {
        function.__name__: function for function in (number, percent, shorten, label, squeeze, counted, direction)
    }
    made.globals["version"] = __version__
    return made


def part(macro: str, *arguments: Any, **options: Any) -> Markup:
    """Call a macro of ``parts.html``."""
    return Markup(getattr(environment().get_template("parts.html").module, macro)(*arguments, **options))


def stylesheet() -> str:
    return resources.files(__package__).joinpath("templates", "style.css").read_text("utf-8")
