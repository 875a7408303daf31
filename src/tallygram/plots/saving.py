"""Figures as files, and in notebooks."""

import io
import json
import threading
import warnings
from typing import BinaryIO

import matplotlib
from matplotlib.figure import Figure

from tallygram.charts.description import Chart
from tallygram.core.errors import LimitError, listing
from tallygram.core.files import PathLike, replacing
from tallygram.core.progress import notice
from tallygram.export.provenance import current_record
from tallygram.plots.fonts import as_written
from tallygram.plots.look import DPI, check_dpi, format_of

_NOTEBOOK_DPI = 100
_MOST_PIXELS = 200_000_000
_VECTOR_FORMATS = {"svg", "pdf", "eps"}
_RECORD_KEYS = {"png": "Description", "svg": "Description", "pdf": "Subject"}
# Matplotlib takes the kind of font to embed only from its global settings.
_settings_lock = threading.Lock()


class ChartFigure(Figure):
    """A figure that knows what it shows, and that a notebook displays without pyplot or a magic."""

    chart: Chart

    def _repr_png_(self) -> bytes:
        write(self, image := io.BytesIO(), "png", _NOTEBOOK_DPI)
        return image.getvalue()


def save(figure: Figure, path: PathLike, *, dpi: int = DPI) -> None:
    """Write a figure in the format that the file's extension names. PDF and EPS embed TrueType fonts."""
    format = format_of(path)
    check_dpi(dpi)
    with replacing(path) as file:
        write(figure, file, format, dpi)


def write(figure: Figure, file: BinaryIO, format: str, dpi: int) -> None:
    if format not in _VECTOR_FORMATS and figure.get_size_inches().prod() * dpi**2 > _MOST_PIXELS:
        raise LimitError(f"That is over {_MOST_PIXELS:,} pixels; lower the size or the resolution, or save a PDF.")
    if missing := as_written(figure):
        notice(
            f"No installed font has {listing(sorted(missing)[:5])}; install one, such as Noto, to see them in plots."
        )
    metadata = {_RECORD_KEYS[format]: json.dumps(current_record())} if format in _RECORD_KEYS else None
    with _settings_lock, matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=format, dpi=dpi, metadata=metadata)
