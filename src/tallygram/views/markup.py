"""Templates. Users' text reaches a page only through Jinja's escaping."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from rich.cells import cell_len

from tallygram._version import __version__
from tallygram.charts.wording import counted, label, number, percent, shorten
from tallygram.core.files import PathLike


def squeeze(text: str) -> str:
    """Runs of spaces, as indented lines leave, become one."""
    return re.sub(r" {2,}", " ", text)


def title_of(inputs: Sequence[PathLike]) -> str:
    """A name for some files that gives away nothing about the folders above them."""
    if not inputs:
        return "Text"
    first = Path(inputs[0])
    name = "Standard input" if str(first) == "-" else first.name if first.name.strip(".") else first.resolve().name
    return name + f" and {len(inputs) - 1:,} more" * (len(inputs) > 1)


def direction(text: str) -> str:
    """``rtl`` if most of the letters are written from right to left, else ``ltr``."""
    if text.isascii():
        return "ltr"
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
    made.filters["cell_len"] = cell_len
    made.globals["version"] = __version__
    return made


def part(macro: str, *arguments: Any, **options: Any) -> Markup:
    """Call a macro of ``parts.html`` or ``charts.html``."""
    parts, charts = (environment().get_template(name).module for name in ("parts.html", "charts.html"))
    return Markup((getattr(parts, macro, None) or getattr(charts, macro))(*arguments, **options))


def stylesheet() -> str:
    return resources.files(__package__).joinpath("templates", "style.css").read_text("utf-8")
