"""The commands `similar` and `space`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import tallygram as tg
from tallygram.cli.flags import argument, option
from tallygram.cli.options import DeclaredGroup, Inputs, Reading, SavedFile, Tokenizing
from tallygram.cli.output import Output, Plot, check_folder
from tallygram.cli.registry import command
from tallygram.core.errors import OptionError, listing
from tallygram.core.options import parameters, spell
from tallygram.core.progress import notice
from tallygram.semantics.options import Recipe

if TYPE_CHECKING:
    from tallygram.semantics.space import WordSpace


Source = Annotated[
    list[str],
    argument("A saved space, or text to make one of.", metavar="INPUT_OR_SPACE..."),
]
Word = Annotated[str, argument()]
Words = Annotated[str | None, option("These words.", metavar="A,B|FILE")]


class Building(DeclaredGroup):
    panel, declared = "Word space", parameters(Recipe)

    def space(self, inputs: list[str], reading: Reading, tokenizing: Tokenizing) -> "WordSpace":
        """Open a saved space, or train one."""
        from tallygram.core.container import kind_of
        from tallygram.semantics.space_file import KIND

        options = self | tokenizing
        if len(inputs) == 1 and kind_of(inputs[0]) == KIND:
            if unused := options | reading:
                flags = listing(spell(name, value if value is False else None) for name, value in unused.items())
                raise OptionError(f"{inputs[0]} is trained already, so {flags} has no effect; give the text.")
            return tg.WordSpace.load(inputs[0])
        return tg.WordSpace.train(reading.source(inputs), **options)


def _listed(words: str) -> list[str]:
    from tallygram.reading.lists import read_word_list

    return read_word_list(words) if os.path.isfile(words) else words.replace(",", " ").split()  # noqa: PTH113


@command("similar", example="water books/ --top 5")
def similar(
    word: Word, inputs: Source, building: Building, reading: Reading, tokenizing: Tokenizing, output: Output
) -> None:
    """Find the words that are used most like WORD."""
    output.write(building.space(inputs, reading, tokenizing).similar(word, output.top))


@command("space train", example="books/ -o books.space")
def train(inputs: Inputs, output: SavedFile, building: Building, reading: Reading, tokenizing: Tokenizing) -> None:
    """Make a word space and save it."""
    check_folder(output)
    trained = building.space(inputs, reading, tokenizing)
    trained.save(output)
    notice(f"Saved a space of {len(trained):,} words to {output}.")


@command("space map", example="books.space --top 50 --plot map.png")
def word_map(
    inputs: Source,
    building: Building,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
    plot: Plot,
    words: Words = None,
    power: Annotated[float, option("The distance is 1 - cosine^P.", metavar="P")] = 1.0,
) -> None:
    """Place the --top (200) commonest words, or chosen ones, so that similar words are close."""
    chosen = _listed(words) if words is not None else 200 if output.top is None else output.top
    places = building.space(inputs, reading, tokenizing).map(chosen, power=power)
    plot.draw(lambda: tg.plots.word_map(places))
    output.write(places)


@command("space cosines", example="water,bread books.space")
def cosines(
    words: Annotated[str, argument("Words parted by commas, or a file of them.")],
    inputs: Source,
    building: Building,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
) -> None:
    """Show the cosine of each pair of WORDS."""
    output.write(building.space(inputs, reading, tokenizing).similarities(_listed(words)))


@command("space analogy", example="man king woman books.space")
def analogy(
    a: Word,
    b: Word,
    c: Word,
    inputs: Source,
    building: Building,
    reading: Reading,
    tokenizing: Tokenizing,
    output: Output,
) -> None:
    """A is to B as C is to what?"""
    output.write(building.space(inputs, reading, tokenizing).analogy(a, b, c, output.top))


@command("space why", example="water bread books.space")
def why(
    a: Word, b: Word, inputs: Source, building: Building, reading: Reading, tokenizing: Tokenizing, output: Output
) -> None:
    """Show the shared contexts that make A and B similar."""
    output.write(building.space(inputs, reading, tokenizing).why(a, b, output.top))


@command("space profile", example="water books.space")
def profile(
    word: Word, inputs: Source, building: Building, reading: Reading, tokenizing: Tokenizing, output: Output
) -> None:
    """Show a word's contexts, with their counts and weights."""
    output.write(building.space(inputs, reading, tokenizing).profile(word, output.top))


@command("space export", example="books.space -o books.vec")
def export(
    saved: Annotated[Path, argument("A saved space.", metavar="SPACE")],
    output: SavedFile,
) -> None:
    """Write the vectors in word2vec's format: text, or binary if the name ends in .bin; add .gz to compress."""
    check_folder(output)
    tg.WordSpace.load(saved).export(output)
