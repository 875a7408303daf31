"""Where a command's table and plot go."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

from tallygram.cli.flags import option
from tallygram.cli.options import given
from tallygram.core.errors import OptionError, StorageError, check_at_least, check_choice
from tallygram.core.options import as_flag
from tallygram.core.progress import notice
from tallygram.core.table import head
from tallygram.plots import look
from tallygram.plots.look import DPI

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from tallygram.charts.description import Chart
    from tallygram.export.tables import Tables

SCREEN_ROWS = 20
# Polars numbers its rows in 32 bits.
_MOST_ROWS = (1 << 32) - 1


def check_folder(path: Path) -> None:
    """Fail before the work, and not after it, if a file has nowhere to go."""
    if not path.expanduser().parent.is_dir():
        raise StorageError(f"Cannot write {path}: there is no folder {path.parent}; make it first.")


@dataclass
class Output:
    top: Annotated[int | None, option("Keep only the first rows.", metavar="N", panel="Output")] = None
    format: Annotated[
        str | None,
        option("A table on a terminal, else TSV, by default.", metavar="table|csv|tsv|json|jsonl", panel="Output"),
    ] = None
    output: Annotated[
        Path | None,
        option(
            "Write here, in the format of the extension; also .parquet or .xlsx.",
            "-o",
            "--output",
            metavar="FILE",
            panel="Output",
        ),
    ] = None

    def __post_init__(self) -> None:
        from tallygram.export.tables import FORMATS, format_of

        self.asked_format = self.format
        check_at_least("--top", self.top, 0)
        self.top = self.top and min(self.top, _MOST_ROWS)
        if self.format is not None:
            check_choice("format", self.format, ("table", *FORMATS))
        if self.output is not None:
            check_folder(self.output)
            self.format = "table" if self.format == "table" else format_of(self.output, self.format)
        elif self.format in {"parquet", "xlsx"}:
            raise OptionError(f"The format {self.format} needs a file; give one with -o.")
        self.format = self.format or ("table" if sys.stdout.isatty() else "tsv")

    @property
    def is_preview(self) -> bool:
        """Whether only the first rows will be shown, with a line that says how many there are."""
        return self.top is None and self.output is None and self.format == "table" and sys.stdout.isatty()

    def write(self, table: "Tables", *, total: int | None = None, cut: bool = True) -> None:
        """Write a table, or its parts as they come.

        ``total`` is the number of rows, if ``table`` has only the first. Without ``cut``, the
        command has given ``--top`` a meaning of its own.
        """
        import polars as pl

        from tallygram.cli.text_table import as_text
        from tallygram.core.files import exporting
        from tallygram.export.tables import write_to

        if cut and self.top is not None:
            table = table.head(self.top) if isinstance(table, pl.DataFrame) else head(iter(table), self.top)
        format = "txt" if self.format == "table" else str(self.format)
        with exporting(self.output, format) if self.output else _standard_output() as file:
            if self.format == "table":
                parts = [table] if isinstance(table, pl.DataFrame) else table
                file.write(as_text(parts, SCREEN_ROWS if self.is_preview else None, total).encode())
            else:
                write_to(table, file, str(self.format))


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    yield sys.stdout.buffer
    sys.stdout.buffer.flush()


@dataclass
class Plot:
    plot: Annotated[Path | None, option("Draw a plot here: .png, .svg or .pdf.", metavar="FILE", panel="Output")] = None
    plot_size: Annotated[str | None, option("Its size, such as 6x4in or 12x8cm.", metavar="WxH", panel="Output")] = None
    plot_dpi: Annotated[int | None, option(f"Its dots to the inch. Default: {DPI}.", metavar="N", panel="Output")] = (
        None
    )
    plot_title: Annotated[str | None, option("Its title; '' for none.", metavar="TEXT", panel="Output")] = None
    greyscale: Annotated[bool, option("Draw it for print, without colour.", "--greyscale", panel="Output")] = False

    def __post_init__(self) -> None:
        if self.plot is None:
            if chosen := given(self):
                raise OptionError(f"{as_flag(next(iter(chosen)), None)} is for a plot; name its file with --plot.")
            return
        look.format_of(self.plot)
        check_folder(self.plot)
        look.check_dpi(DPI if self.plot_dpi is None else self.plot_dpi)
        if self.plot_size is not None:
            look.inches(self.plot_size)

    def __bool__(self) -> bool:
        return self.plot is not None

    def draw(self, make: Callable[[], "Chart | Figure | None"]) -> None:
        """Describe, draw and save the chart, if one was asked for. One of `plots` is drawn again with the options."""
        if self.plot is not None:
            from tallygram.plots.drawing import draw
            from tallygram.plots.saving import save

            if (made := make()) is None:
                return notice("There is nothing to show, so no plot was drawn.")
            chart: Any = getattr(made, "chart", made)
            figure = draw(chart, title=self.plot_title, size=self.plot_size, greyscale=self.greyscale)
            save(figure, self.plot, dpi=self.plot_dpi or DPI)


@dataclass
class PlotOfKinds(Plot):
    plot_kind: Annotated[
        str | None, option("In place of the usual plot.", metavar="tree|clusters|map", panel="Output")
    ] = None
