"""The options that commands share, each declared once."""

import os
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import tallygram as tg
from tallygram.cli.flags import argument, option
from tallygram.cli.reporter import TerminalReporter
from tallygram.core.files import input_paths
from tallygram.core.options import Parameter, parameters
from tallygram.core.progress import reporting
from tallygram.core.running.budget import notice_unused_resources, resources
from tallygram.core.running.threads import thread_count, threads
from tallygram.reading.options import ReadingOptions
from tallygram.tokens.rules.options import TokenOptions

if TYPE_CHECKING:
    from tallygram.reading.corpus import Corpus
    from tallygram.tokens.tokens import Tokens


Inputs = Annotated[
    list[str],
    argument("Files, folders, globs, - or a saved index.", metavar="INPUT..."),
]
By = Annotated[
    str | None,
    option("A metadata field to group by, such as source or document.", metavar="FIELD"),
]
SavedFile = Annotated[Path, option("The file to write.", "-o", "--output", metavar="FILE")]


def given(group: Any) -> dict[str, Any]:
    """The options of a group that differ from their defaults. A flag ``no_x`` becomes ``x=False``."""
    values = {field.name: value for field in fields(group) if (value := getattr(group, field.name)) != field.default}
    return {name.removeprefix("no_"): False if name.startswith("no_") else value for name, value in values.items()}


class DeclaredGroup(dict[str, Any]):
    """The options of one of the library's groups that the user gave, ready for ``**``."""

    panel: ClassVar[str]
    declared: ClassVar[list[Parameter]]


class Reading(DeclaredGroup):
    panel, declared = "Reading", parameters(ReadingOptions)

    def corpus(self, inputs: list[str]) -> "Corpus":
        return tg.read(input_paths(inputs), **self)

    def source(self, inputs: list[str]) -> Any:
        """What to hand the library: indexes as they are, so that they are not tokenised again."""
        from tallygram.sources.opening import apply_reading

        return apply_reading(input_paths(inputs), self)[0]


class Tokenizing(DeclaredGroup):
    panel, declared = "Tokens", parameters(TokenOptions)

    def tokens(self, source: Any, *, keep_text: bool = False) -> "Tokens":
        return tg.tokenize(source, keep_text=keep_text, **self)


@dataclass
class Running:
    threads: Annotated[
        int | None, option("How many threads to use; all cores by default.", metavar="N", panel="Running")
    ] = None
    memory: Annotated[
        str | None, option("A budget such as 2G, past which work goes to disk.", metavar="SIZE", panel="Running")
    ] = None
    scheduler: Annotated[
        str | None, option("A Dask scheduler to run the shards on.", metavar="ADDRESS", panel="Running")
    ] = None
    scratch: Annotated[
        str | None, option("A folder or fsspec URL for temporary files.", metavar="PLACE", panel="Running")
    ] = None
    quiet: Annotated[bool, option("Show no progress or notices.", "--quiet", "-q", panel="Running")] = False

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
