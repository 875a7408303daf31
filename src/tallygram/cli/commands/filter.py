"""The command `filter`."""

from pathlib import Path
from typing import Annotated

import tallygram as tg
from tallygram.cli.flags import option
from tallygram.cli.options import DeclaredGroup, Inputs, Reading
from tallygram.cli.output import check_folder
from tallygram.cli.registry import command
from tallygram.core.files import input_paths
from tallygram.core.options import parameters
from tallygram.filtering.options import RuleOptions


class Rules(DeclaredGroup):
    panel, declared = "Rules", parameters(RuleOptions)


@command("filter", example="speeches.csv --language en --min-words 5 --dedupe -o clean.csv", scales=True)
def filter_records(
    inputs: Inputs,
    rules: Rules,
    reading: Reading,
    output: Annotated[
        Path | None, option("Write here. Another extension converts.", "-o", "--output", metavar="FILE", panel="Output")
    ] = None,
    rejected: Annotated[Path | None, option("Write the dropped records here.", metavar="FILE", panel="Output")] = None,
    format: Annotated[str | None, option("Convert the records.", metavar="csv|tsv|json|jsonl", panel="Output")] = None,
    top: Annotated[int | None, option("Stop after keeping this many.", metavar="N", panel="Output")] = None,
) -> None:
    """Keep records by length, language, perplexity, label and duplication, and write them unchanged."""
    for path in filter(None, (output, rejected)):
        check_folder(path)
    tg.filter(input_paths(inputs), output or "-", rejected=rejected, format=format, top=top, **rules, **reading)
