"""Where a command's table and plot go."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

from tallygram.cli.options import OptionGroup
from tallygram.core.errors import OptionError, check_at_least, check_choice
from tallygram.core.options import Option, Takes, as_flag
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


@dataclass
class Output(OptionGroup):
    panel = "Output"
    top: Annotated[int | None, Option("Keep only the first rows.")] = None
    format: Annotated[
        str | None, Option("A table on a terminal, else TSV, by default.", metavar="table|csv|tsv|json|jsonl")
    ] = None
    output: Annotated[
        Path | None,
        Option(
            "Write here, in the format of the extension; also .parquet, .xlsx, or a network's .gexf.",
            Takes.OUTPUT,
            flags=("-o", "--output"),
        ),
    ] = None
    methods: Annotated[bool, Option("Also print how the result was made, as a paragraph for a paper.")] = False

    def __post_init__(self) -> None:
        from tallygram.export.tables import FORMATS, format_of

        self.asked_format = self.format
        check_at_least("--top", self.top, 0)
        self.top = self.top and min(self.top, _MOST_ROWS)
        if self.format is not None:
            check_choice("format", self.format, ("table", *FORMATS))
        if self.output is not None:
            self.format = "table" if self.format == "table" else format_of(self.output, self.format)
        elif self.format in {"parquet", "xlsx", "gexf"}:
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
class Plot(OptionGroup):
    panel = "Output"
    plot: Annotated[Path | None, Option("Draw a plot here: .png, .svg or .pdf.", Takes.OUTPUT)] = None
    plot_size: Annotated[str | None, Option("Its size, such as 6x4in or 12x8cm.", metavar="WxH")] = None
    plot_dpi: Annotated[int | None, Option(f"Its dots to the inch. Default: {DPI}.")] = None
    plot_title: Annotated[str | None, Option("Its title; '' for none.", metavar="TEXT")] = None
    greyscale: Annotated[bool | None, Option("Draw it for print, without colour.")] = None

    def __post_init__(self) -> None:
        if self.plot is None:
            if given := [name for name, value in vars(self).items() if value is not None]:
                raise OptionError(f"{as_flag(given[0], None)} is for a plot; name its file with --plot.")
            return
        look.format_of(self.plot)
        look.check_dpi(DPI if self.plot_dpi is None else self.plot_dpi)
        if self.plot_size is not None:
            look.inches(self.plot_size)

    def __bool__(self) -> bool:
        return self.plot is not None

    def draw(self, make: Callable[[], "Chart | Figure | None"]) -> None:
        """Draw and save a chart, if one was asked for. A finished figure is redrawn with the options."""
        if self.plot is not None:
            from tallygram.plots.drawing import draw
            from tallygram.plots.saving import save

            if (made := make()) is None:
                return notice("There is nothing to show, so no plot was drawn.")
            chart: Any = getattr(made, "chart", made)
            figure = draw(chart, title=self.plot_title, size=self.plot_size, greyscale=bool(self.greyscale))
            save(figure, self.plot, dpi=self.plot_dpi or DPI)


@dataclass
class PlotOfKinds(Plot):
    plot_kind: Annotated[str | None, Option("In place of the usual plot.", metavar="tree|clusters|map")] = None
