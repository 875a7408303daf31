"""The options that commands share, each declared once."""

import os
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import tallygram as tg
from tallygram.cli.flags import OWN_PANEL
from tallygram.cli.reporter import TerminalReporter
from tallygram.core.files import input_paths
from tallygram.core.options import Option, Parameter, Takes, parameters
from tallygram.core.progress import reporting
from tallygram.core.running.budget import notice_unused_resources, resources
from tallygram.core.running.threads import thread_count, threads
from tallygram.reading.options import ReadingOptions
from tallygram.tokens.rules.options import TokenOptions

if TYPE_CHECKING:
    from tallygram.reading.corpus import Corpus


def sources(help: str, metavar: str) -> Option:
    """The argument that takes any number of files, folders and globs."""
    return Option(help, Takes.INPUT, positional=True, repeated=True, metavar=metavar)


def required(name: str, option: Option) -> Parameter:
    """A parameter for a command that no function's signature spells out."""
    return Parameter(name, option, kind=str, choices=(), default=None, is_required=True)


INPUTS = sources("Files, folders, globs, - or a saved index.", "INPUT...")
SAVED_FILE = Option("The file to write.", Takes.OUTPUT, flags=("-o", "--output"))
Inputs = Annotated[list[str], INPUTS]
SavedFile = Annotated[Path, SAVED_FILE]


class OptionGroup:
    """Options that come together. A command annotates a parameter with the group, and is handed it filled in."""

    panel: ClassVar[str] = OWN_PANEL
    """Their heading in the help."""
    declaration: ClassVar[Any] = None
    """The library's function or `TypedDict` that declares them, unless the group's own fields do."""

    @classmethod
    @cache
    def declared(cls) -> list[Parameter]:
        return parameters(cls.declaration or cls)


class Given(OptionGroup, dict[str, Any]):
    """Those of the library's options that the user gave, ready for ``**``."""


class Reading(Given):
    panel, declaration = "Reading", ReadingOptions

    def corpus(self, inputs: list[str]) -> "Corpus":
        return tg.read(input_paths(inputs), **self)

    def source(self, inputs: list[str]) -> Any:
        """What to hand the library: indexes as they are, so that they are not tokenised again."""
        from tallygram.sources.opening import apply_reading

        return apply_reading(input_paths(inputs), self)[0]


class Tokenizing(Given):
    panel, declaration = "Tokens", TokenOptions


@dataclass
class Running(OptionGroup):
    panel = "Running"
    threads: Annotated[int | None, Option("How many threads to use; all cores by default.")] = None
    memory: Annotated[str | None, Option("A budget such as 2G, past which work goes to disk.", metavar="SIZE")] = None
    scheduler: Annotated[str | None, Option("A Dask scheduler to run the shards on.", metavar="ADDRESS")] = None
    scratch: Annotated[str | None, Option("A folder or fsspec URL for temporary files.", metavar="PLACE")] = None
    quiet: Annotated[bool, Option("Show no progress or notices.", flags=("--quiet", "-q"))] = False

    def context(self, *, scales: bool) -> AbstractContextManager[object]:
        with ExitStack() as stack:
            stack.enter_context(reporting(stack.enter_context(TerminalReporter(quiet=self.quiet))))
            stack.enter_context(threads(self.threads))
            if not scales:
                unused = {"memory": self.memory, "executor": self.scheduler}
                notice_unused_resources(unused, "this command")
            stack.enter_context(resources(memory=self.memory, scratch=self.scratch))
            # Polars reads this when it is first imported.
            os.environ.setdefault("POLARS_MAX_THREADS", str(thread_count()))
            if self.scheduler is not None:
                from tallygram.core.running.cluster import connected

                stack.enter_context(connected(self.scheduler))
            return stack.pop_all()
