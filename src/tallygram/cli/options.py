"""The options that commands share, each declared once.

A command asks for a group by annotating a parameter with its class; `command` spreads the group's
fields into options, and hands the command the filled-in group.
"""

import inspect
import os
import re
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tallygram.cli.reporter import TerminalReporter
from tallygram.core.budget import resources
from tallygram.core.errors import OptionError
from tallygram.core.progress import reporting
from tallygram.core.threads import threads

if TYPE_CHECKING:
    from tallygram.reading.corpus import Corpus
    from tallygram.tokens.tokens import Tokens


def option(panel: str, help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


Inputs = Annotated[
    list[str],
    typer.Argument(metavar="INPUT...", help="Files, folders, globs, - or a saved index.", show_default=False),
]
By = Annotated[
    str | None,
    typer.Option(metavar="FIELD", help="A metadata field to group by, such as source or document."),
]
Orders = Annotated[str, typer.Option("-n", metavar="N", help="The n-gram order, or a range such as 1-3.")]
MinCount = Annotated[int, typer.Option(metavar="K", help="Leave out what occurs less often.")]
SavedFile = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE", help="The file to write.", show_default=False)
]


def parse_orders(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text.strip())
    if not match:
        raise OptionError(f"{text!r} is not an n-gram order; give a number such as 3, or a range such as 1-3.")
    return int(match[1]), int(match[2] or match[1])


def given(group: Any) -> dict[str, Any]:
    """The options of a group that differ from their defaults. A flag ``no_x`` becomes ``x=False``."""
    values = {field.name: value for field in fields(group) if (value := getattr(group, field.name)) != field.default}
    return {name.removeprefix("no_"): False if name.startswith("no_") else value for name, value in values.items()}


@dataclass
class Reading:
    text: Annotated[str | None, option("Reading", "The column that holds the text.", metavar="COLUMN")] = None
    no_header: Annotated[bool, option("Reading", "A table's first row is data.", "--no-header")] = False
    docs: Annotated[str, option("Reading", "What a document is.", metavar="file|paragraph|line")] = "file"
    line_breaks: Annotated[
        str, option("Reading", "Whether a line break is a wrap or ends a sentence.", metavar="wrap|end")
    ] = "auto"
    encoding: Annotated[
        str | None, option("Reading", "The encoding, in place of the detected one.", metavar="NAME")
    ] = None
    input_format: Annotated[
        str | None,
        option(
            "Reading",
            "txt, csv, tsv, json, jsonl, parquet or xlsx, in place of the extension.",
            metavar="NAME",
        ),
    ] = None
    where: Annotated[
        list[str] | None,
        option("Reading", "Keep only these documents; may be repeated.", metavar="FIELD=VALUE"),
    ] = None
    gutenberg: Annotated[bool, option("Reading", "Drop a Project Gutenberg header and footer.", "--gutenberg")] = False
    labels: Annotated[bool, option("Reading", "Each line is a document with a label such as 'E27: '.", "--labels")] = (
        False
    )
    dehyphenate: Annotated[bool, option("Reading", "Rejoin words hyphenated at line ends.", "--dehyphenate")] = False
    remove: Annotated[str | None, option("Reading", "Delete matches from the text first.", metavar="REGEX")] = None

    @property
    def options(self) -> dict[str, Any]:
        """The keyword options for `tallygram.read`."""
        where: dict[str, list[str]] = {}
        for condition in self.where or []:
            name, equals, value = condition.partition("=")
            if not equals:
                raise OptionError(f"--where {condition} has no value; write it as FIELD=VALUE.")
            where.setdefault(name.strip(), []).append(value.strip())
        return given(self) | ({"where": where} if where else {})

    def corpus(self, inputs: list[str]) -> "Corpus":
        from tallygram.reading.corpus import read

        if "" in inputs:
            raise OptionError("An input's name is empty; give a file, a folder or -.")
        return read(*map(Path, inputs), **self.options)

    def source(self, inputs: list[str]) -> Any:
        """What to hand the library: indexes as they are, so that they are not tokenised again."""
        from tallygram.core.container import is_container
        from tallygram.tokens.tokenizer import tokenize

        options = self.options
        if len(inputs) == 1 and is_container(inputs[0]) and options.keys() <= {"where"}:
            return tokenize(inputs[0]).where(options["where"]) if options else Path(inputs[0])
        if not options and all(map(is_container, inputs)):
            return list(map(Path, inputs))
        return self.corpus(inputs)


@dataclass
class Tokenizing:
    unit: Annotated[str | None, option("Tokens", "What to count.", metavar="word|char")] = None
    language: Annotated[str | None, option("Tokens", "For elision, case rules and stemming.", metavar="CODE")] = None
    keep_case: Annotated[bool, option("Tokens", "Do not lower-case.", "--keep-case")] = False
    punctuation: Annotated[bool, option("Tokens", "Count punctuation and symbols.", "--punctuation")] = False
    stopwords: Annotated[str | None, option("Tokens", "Remove these words.", metavar="CODE|FILE")] = None
    stem: Annotated[bool, option("Tokens", "Reduce words to their stems.", "--stem")] = False
    no_gaps: Annotated[bool, option("Tokens", "Let n-grams span what was removed.", "--no-gaps")] = False
    pattern: Annotated[str | None, option("Tokens", "Each match is a token.", metavar="REGEX")] = None
    pretokenized: Annotated[
        bool, option("Tokens", "A sentence a line, split at spaces, nothing changed.", "--pretokenized")
    ] = False
    letters_only: Annotated[bool, option("Tokens", "A word is a run of letters.", "--letters-only")] = False
    split_clitics: Annotated[
        bool, option("Tokens", "Split 's, n't and the like off their words.", "--split-clitics")
    ] = False
    no_numbers: Annotated[bool, option("Tokens", "Remove numbers.", "--no-numbers")] = False
    min_word_count: Annotated[int | None, option("Tokens", "Remove words that occur less often.", metavar="K")] = None
    sentence_pattern: Annotated[str | None, option("Tokens", "Each match is a sentence.", metavar="REGEX")] = None
    pad: Annotated[int | None, option("Tokens", "Characters: underscores at each end of a sentence.", metavar="K")] = (
        None
    )
    within_words: Annotated[bool, option("Tokens", "Characters: no n-gram spans two words.", "--within-words")] = False
    no_spaces: Annotated[bool, option("Tokens", "Characters: join words with nothing between.", "--no-spaces")] = False

    @property
    def options(self) -> dict[str, Any]:
        """The keyword options for `tallygram.tokenize`: only those that the user gave."""
        return given(self)

    def tokens(self, source: Any, *, keep_text: bool = False) -> "Tokens":
        from tallygram.tokens.tokenizer import tokenize

        return tokenize(source, keep_text=keep_text, **self.options)


@dataclass
class Running:
    threads: Annotated[int | None, option("Running", "How many threads to use; all cores by default.", metavar="N")] = (
        None
    )
    memory: Annotated[
        str | None, option("Running", "A budget such as 2G, past which work goes to disk.", metavar="SIZE")
    ] = None
    scheduler: Annotated[str | None, option("Running", "A Dask scheduler to run the shards on.", metavar="ADDRESS")] = (
        None
    )
    scratch: Annotated[
        str | None, option("Running", "A folder or fsspec URL for temporary files.", metavar="PLACE")
    ] = None
    quiet: Annotated[bool, option("Running", "Show no progress or notices.", "--quiet", "-q")] = False

    def context(self) -> AbstractContextManager[object]:
        with ExitStack() as stack:
            stack.enter_context(reporting(stack.enter_context(TerminalReporter(quiet=self.quiet))))
            stack.enter_context(threads(self.threads))
            stack.enter_context(resources(memory=self.memory, scratch=self.scratch))
            if self.scheduler is not None:
                from tallygram.core.cluster import connected

                stack.enter_context(connected(self.scheduler))
            return stack.pop_all()


def _check_outputs(values: dict[str, Any], command_name: str) -> None:
    """Refuse to write over a file that the command reads, unless its job is to add to that file."""
    from tallygram.core.signature import starts_container

    def files(names: Iterable[str]) -> list[Path]:
        given = (
            item for name in names for item in (values[name] if isinstance(values[name], list) else [values[name]])
        )
        return [Path(item) for item in given if isinstance(item, str | Path) and os.path.isfile(item)]  # noqa: PTH113

    written = values.keys() & {"output", "plot", "merge"}
    for output in files(written):
        if command_name != "merge" and any(map(output.samefile, files(values.keys() - written))):
            with output.open("rb") as file:
                if not (command_name == "index" and starts_container(file.read(64))):
                    raise OptionError(f"{output} is an input too, and would be lost; write to another file.")


def command(app: typer.Typer, name: str | None = None) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Register a command. Its parameters may be option groups, and it gets `Running` unasked."""

    def register(function: Callable[..., None]) -> Callable[..., None]:
        own = inspect.signature(function).parameters
        groups: dict[str, Any] = {key: p.annotation for key, p in own.items() if is_dataclass(p.annotation)}
        groups["running"] = Running
        parameters = [parameter for key, parameter in own.items() if key not in groups]
        for group in groups.values():
            parameters += inspect.signature(group).parameters.values()

        @wraps(function)
        def run(**values: Any) -> None:
            _check_outputs(values, function.__name__)
            for key, group in groups.items():
                values[key] = group(**{field.name: values.pop(field.name) for field in fields(group)})
            with values.pop("running").context():
                function(**values)

        run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        app.command(name)(run)
        return function

    return register
