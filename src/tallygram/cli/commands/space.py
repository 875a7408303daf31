"""The commands of `space` that do more than call a method. `models/space.py` declares the rest."""

from typing import Annotated

import tallygram as tg
from tallygram.cli.model_commands import opened, saved_or_text
from tallygram.cli.options import Given, Reading, SavedFile, Tokenizing
from tallygram.cli.output import Output, Plot
from tallygram.cli.registry import command
from tallygram.core.options import Option, Takes
from tallygram.models.space import Power, WordSpace, parse_words
from tallygram.semantics.options import Recipe


class Building(Given):
    panel, declaration = "Word space", Recipe


@command("space map", example="books.space --top 50 --plot map.png")
def word_map(
    inputs: Annotated[list[str], saved_or_text(WordSpace)],
    building: Building,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    words: Annotated[list[str] | None, Option("These words.", parse=parse_words, metavar="A,B|FILE")] = None,
    power: Power = 1.0,
) -> None:
    """Place the --top (200) commonest words, or chosen ones, so that similar words are close."""
    chosen = words if words is not None else 200 if output.top is None else output.top
    places = opened(WordSpace, inputs, building, reading, tokenizing).map(chosen, power=power)
    plot.draw(lambda: tg.plots.word_map(places))
    output.write(places)


@command("space export", example="books.space -o books.vec")
def export(
    saved: Annotated[str, Option("A saved space.", Takes.FILE, positional=True, metavar="SPACE")], output: SavedFile
) -> None:
    """Write the vectors in word2vec's format: text, or binary if the name ends in .bin; add .gz to compress."""
    WordSpace.load(saved).export(output)
