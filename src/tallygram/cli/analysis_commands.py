"""A command for each declared analysis."""

from functools import partial
from typing import Any

import tallygram as tg
from tallygram.analyses.declaration import Analysis, analyses
from tallygram.cli.options import INPUTS, Reading, Tokenizing, required
from tallygram.cli.output import Output, Plot, PlotOfKinds
from tallygram.cli.registry import MAKERS, make_command
from tallygram.core.files import input_paths
from tallygram.core.table import Table
from tallygram.tokens.rules.options import TokenOptions


def _run(analysis: Analysis, /, inputs: list[str], output: Output, plot: Plot | None = None, **options: Any) -> None:
    options |= options.pop("reading") | options.pop("tokenizing", {})
    source: Any = input_paths(inputs)
    chart = analysis.chart_of(plot.plot_kind if isinstance(plot, PlotOfKinds) else None)
    if plot and analysis.chart_needs == "tokens":
        shared = {name: options.pop(name) for name in options.keys() & analysis.shared_options.__annotations__}
        source = tg.tokenize(source, **shared)
    has_top = any(parameter.name == "top" for parameter in analysis.parameters)
    takes_top = has_top and not (plot and analysis.chart_needs == "all rows")
    if takes_top:
        # A file that the analysis writes, or a chart, must not depend on what fits the screen.
        is_preview = output.is_preview and not plot and "merge" not in options
        options["top"] = analysis.screen_top if is_preview else output.top
    with analysis.run(source, **options) as table:
        if plot and chart:
            is_whole = analysis.chart_needs in {"every part", "all rows"}
            plot.draw(lambda: chart(table.peek(whole=is_whole), analysis.arguments(source, **options)))
        is_uncut = has_top and not takes_top
        if is_uncut and output.top is not None and "group" in analysis.columns and "group" in table.peek():
            table, takes_top = _first_of_each_group(table, output.top), True
        parts = map(analysis.on_screen, table) if output.format == "table" else table
        is_cut = output.is_preview and analysis.screen_top is not None
        output.write(parts, total=table.total if is_cut else None, cut=not takes_top)


def _first_of_each_group(table: Table, top: int) -> Table:
    """What ``top`` would have left of a table of groups, had its chart not needed every row."""
    return Table.whole(table.peek(whole=True).group_by("group", maintain_order=True).head(top), table.total)


def register(name: str) -> None:
    if (analysis := analyses(name).get(name)) is None:
        return
    own = [parameter for parameter in analysis.parameters if parameter.name != "top"] + [required("inputs", INPUTS)]
    groups: dict[str, Any] = {"reading": Reading, "output": Output}
    if TokenOptions.__annotations__.keys() <= analysis.shared_options.__annotations__.keys():
        groups["tokenizing"] = Tokenizing
    if analysis.chart:
        groups["plot"] = PlotOfKinds if analysis.other_charts else Plot
    top = next((parameter.option.help for parameter in analysis.parameters if parameter.name == "top"), "")
    summary = analysis.summary + f"\n\nHere --top means: {top}" * ("each" in top)
    made = analysis.command, partial(_run, analysis), own, groups, summary, analysis.example
    MAKERS[analysis.command] = partial(make_command, *made, scales=analysis.is_scalable, method=analysis.method)
