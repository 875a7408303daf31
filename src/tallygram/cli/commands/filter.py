"""The command `filter`."""

from dataclasses import dataclass
from typing import Annotated

import tallygram as tg
from tallygram.cli.options import Given, Inputs, OptionGroup, Reading
from tallygram.cli.registry import command
from tallygram.core.files import input_paths
from tallygram.core.options import Option, Takes
from tallygram.filtering.options import RuleOptions


class Rules(Given):
    panel, declaration = "Rules", RuleOptions


@dataclass
class Destination(OptionGroup):
    panel = "Output"
    output: Annotated[
        str | None,
        Option(
            "Write here. Another extension converts; a folder gets a shard for each input file.",
            Takes.OUTPUT,
            flags=("-o", "--output"),
            or_folder=True,
        ),
    ] = None
    rejected: Annotated[str | None, Option("Write the dropped records here.", Takes.OUTPUT, or_folder=True)] = None
    format: Annotated[str | None, Option("Convert the records.", metavar="csv|tsv|json|jsonl")] = None
    top: Annotated[int | None, Option("Stop after keeping this many.")] = None


@command("filter", example="speeches.csv --language en --min-words 5 --dedupe -o clean.csv", scales=True)
def filter_records(inputs: Inputs, to: Destination, rules: Rules, reading: Reading) -> None:
    """Keep records by length, language, repetition, overlap, duplication and more, in their own format."""
    tg.filter(
        input_paths(inputs), to.output or "-", rejected=to.rejected, format=to.format, top=to.top, **rules, **reading
    )
