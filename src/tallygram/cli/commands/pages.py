"""The commands `report` and `serve`."""

from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import tallygram as tg
from tallygram.cli.options import Inputs, Reading, SavedFile, Tokenizing, sources
from tallygram.cli.registry import command
from tallygram.core.errors import OptionError, require
from tallygram.core.files import input_paths
from tallygram.core.options import Option, Takes
from tallygram.core.progress import notice


@command("report", example="books/ -o report.html")
def report(
    inputs: Inputs,
    output: SavedFile,
    reading: Reading,
    tokenizing: Tokenizing,
    by: Annotated[str | None, Option("A metadata field to group by, such as source or document.", Takes.FIELD)] = None,
    title: Annotated[str | None, Option("The heading; the input's name by default.", metavar="TEXT")] = None,
) -> None:
    """Describe a corpus in one self-contained web page."""
    from tallygram.views.markup import title_of

    tg.write_report(input_paths(inputs), output, by=by, title=title or title_of(inputs), **reading, **tokenizing)
    notice(f"Wrote {output}; open it in a browser.")


@command("serve", example="books/")
def serve(
    reading: Reading,
    tokenizing: Tokenizing,
    inputs: Annotated[list[str] | None, sources("Text or an index to open.", "[INPUT]...")] = None,
    port: Annotated[int, Option("0 takes any free port.")] = 8000,
    model: Annotated[
        str | None, Option("A language model for the typing box, in place of the text.", Takes.FILE)
    ] = None,
) -> None:
    """Explore text in a web app that runs on this computer only.

    The printed address holds a secret. Scripts can choose it with the variable TALLYGRAM_TOKEN.
    """
    for module in ("fastapi", "uvicorn", "python_multipart"):
        require(module, "web")
    from tallygram.reading.files.paths import find_files
    from tallygram.sources.index_files import index_paths
    from tallygram.web.app import create_app
    from tallygram.web.opening.corpus import OpenCorpus, warmed
    from tallygram.web.opening.origin import Origin
    from tallygram.web.serving import server
    from tallygram.web.state import State

    if not inputs and (reading or tokenizing):
        raise OptionError("Reading and token options apply to INPUT; name it, or choose them when you open files.")
    with server.listen(port) as listener, closing(State()) as state:
        if model is not None:
            state.given = model, warmed(tg.Predictor(tg.LanguageModel.load(model)))
        if inputs:
            source = reading.source(inputs)
            is_index = bool(index_paths(input_paths(inputs)))
            files = [] if is_index or "-" in inputs else find_files(inputs, [])
            # The app reads these files again when options change, which a pipe does not allow.
            if not all(Path(file.path).is_file() for file in files):
                files = []
            state.corpus = OpenCorpus(source, Origin(inputs, dict(reading), dict(tokenizing), files, is_index))
            del source
        secret = server.new_secret()
        print(f"Tallygram is at {server.address_of(listener, secret)} (Ctrl-C stops it)", flush=True)
        with suppress(KeyboardInterrupt):
            server.run(create_app(state, secret), listener)
