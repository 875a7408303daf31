"""The options that commands share, each declared once.

A command asks for a group by annotating a parameter with its class; `command` spreads the group's
fields into options, and hands the command the filled-in group.
"""

import inspect
import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import typer

import tallygram as tg
from tallygram.cli.overwriting import check_outputs
from tallygram.cli.reporter import TerminalReporter
from tallygram.core.budget import notice_unused_resources, resources
from tallygram.core.files import input_paths
from tallygram.core.options import Parameter, parameters
from tallygram.core.progress import reporting
from tallygram.core.threads import thread_count, threads
from tallygram.reading.options import ReadingOptions
from tallygram.tokens.options import TokenOptions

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
SavedFile = Annotated[
    Path, typer.Option("-o", "--output", metavar="FILE", help="The file to write.", show_default=False)
]


def given(group: Any) -> dict[str, Any]:
    """The options of a group that differ from their defaults. A flag ``no_x`` becomes ``x=False``."""
    values = {field.name: value for field in fields(group) if (value := getattr(group, field.name)) != field.default}
    return {name.removeprefix("no_"): False if name.startswith("no_") else value for name, value in values.items()}


def typer_parameter(parameter: Parameter, panel: str | None = None) -> inspect.Parameter:
    """A declared option as Typer takes it. It is ``None`` or false unless the user gives it."""
    declared, is_switch = parameter.option, parameter.kind is bool
    metavar = declared.metavar or "|".join(parameter.choices) or None
    text = declared.help + " May be repeated." * declared.repeated
    if declared.positional:
        hint: Any = Annotated[str, typer.Argument(metavar=metavar, help=text, show_default=False)]
        return inspect.Parameter(parameter.name, inspect.Parameter.KEYWORD_ONLY, annotation=hint)
    text += "" if is_switch or parameter.default is None else f" Default: {parameter.default}."
    info = typer.Option(*parameter.flags, help=text, metavar=metavar, rich_help_panel=panel, show_default=False)
    # A pair such as --x/--no-x has three states, like any other option.
    is_switch &= "/" not in parameter.flags[0]
    kind: Any = bool if is_switch else (list[str] if declared.repeated else parameter.kind) | None
    hint, unset = (
        Annotated[kind, info],
        inspect.Parameter.empty if parameter.is_required else False if is_switch else None,
    )
    return inspect.Parameter(parameter.name, inspect.Parameter.KEYWORD_ONLY, default=unset, annotation=hint)


def typed_values(declared: Iterable[Parameter], values: dict[str, Any]) -> dict[str, Any]:
    """Take these options out of Typer's values, and return those that were given, as the library takes them."""
    typed = {}
    for parameter in declared:
        value, parse = values.pop(parameter.name), parameter.option.parse
        if value is not None and (value is not False or "/" in parameter.flags[0]):
            typed[parameter.name] = parameter.switched_value if value is True else parse(value) if parse else value
    return typed


class DeclaredGroup(dict[str, Any]):
    """The options of one of the library's groups that the user gave, ready for ``**``."""

    panel: ClassVar[str]
    declared: ClassVar[list[Parameter]]


class Reading(DeclaredGroup):
    panel, declared = "Reading", parameters(ReadingOptions)

    @property
    def unfiltered(self) -> "Reading":
        """For a second input, to which the first's conditions do not apply."""
        return Reading({name: value for name, value in self.items() if name != "where"})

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
                from tallygram.core.cluster import connected

                stack.enter_context(connected(self.scheduler))
            return stack.pop_all()


def _is_group(annotation: Any) -> bool:
    return is_dataclass(annotation) or (isinstance(annotation, type) and issubclass(annotation, DeclaredGroup))


@cache
def _typer_parameters(group: type[DeclaredGroup]) -> list[inspect.Parameter]:
    return [typer_parameter(parameter, group.panel) for parameter in group.declared]


def _filled(group: Any, values: dict[str, Any]) -> Any:
    """Take a group's options out of Typer's values."""
    if issubclass(group, DeclaredGroup):
        return group(typed_values(group.declared, values))
    return group(**{field.name: values.pop(field.name) for field in fields(group)})


def command(
    app: typer.Typer,
    name: str | None = None,
    *,
    example: str | None = None,
    scales: bool = False,
    may_replace: Callable[[Path], bool] = lambda output: False,
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Register a command. Its parameters may be option groups, and it gets `Running` unasked.

    ``example`` is what follows its name. One that ``scales`` keeps to a memory budget. ``may_replace`` says
    whether its job is to add to an output that is an input too.
    """

    def register(function: Callable[..., None]) -> Callable[..., None]:
        own = inspect.signature(function).parameters
        groups: dict[str, Any] = {key: p.annotation for key, p in own.items() if _is_group(p.annotation)}
        groups["running"] = Running
        flat = [parameter for key, parameter in own.items() if key not in groups]
        for group in groups.values():
            if is_dataclass(group):
                flat += inspect.signature(group).parameters.values()  # type: ignore[arg-type]
            else:
                flat += _typer_parameters(group)

        @wraps(function)
        def run(**values: Any) -> None:
            check_outputs(values, may_replace)
            with _filled(Running, values).context(scales=scales):
                filled = {key: _filled(group, values) for key, group in groups.items() if group is not Running}
                function(**values, **filled)

        run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
        app.command(name, epilog=example)(run)
        return function

    return register
