"""The commands `index` and `merge`."""

from pathlib import Path
from typing import Annotated

import tallygram as tg
from tallygram.cli.options import Inputs, Reading, SavedFile, Tokenizing, sources
from tallygram.cli.output import Output
from tallygram.cli.registry import command
from tallygram.core.files import check_saved_name
from tallygram.core.progress import notice

Parts = Annotated[list[str], sources("Saved indexes, or tables from ngrams.", "FILE...")]


def _is_saved_file(path: str | Path) -> bool:
    from tallygram.core.container import is_container

    return is_container(path)


@command("index", example="books/ -o books.index", scales=True, may_replace=_is_saved_file)
def index(inputs: Inputs, output: SavedFile, reading: Reading, tokenizing: Tokenizing) -> None:
    """Save a corpus with its tokens, so that other commands open it at once."""
    check_saved_name(output)
    tokens, documents = tg.build_index(reading.source(inputs), output, **tokenizing)
    notice(f"Saved {tokens:,} tokens of {documents:,} documents to {output}.")


@command("merge", example="1890s.index 1900s.index -o all.index", scales=True, may_replace=lambda output: True)
def merge(inputs: Parts, output: SavedFile) -> None:
    """Add together indexes, or count tables, that were made apart."""
    if all(map(_is_saved_file, inputs)):
        index(inputs, output, Reading(), Tokenizing())
    else:
        Output(output=output).write(tg.merge_counts(*map(Path, inputs)))
