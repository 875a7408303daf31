"""Making a command of a function, whose parameters are declared options and groups of them."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from tallygram.cli.flags import OWN_PANEL, click_parameter, typed_values
from tallygram.cli.help_pages import Command
from tallygram.cli.options import OptionGroup, Running
from tallygram.cli.overwriting import check_outputs
from tallygram.cli.reporter import printable
from tallygram.core.options import Parameter, Takes, parameters
from tallygram.export.command_lines import typed
from tallygram.export.provenance import Method, Provenance, paragraph

Function = Callable[..., None]
MAKERS: dict[str, Callable[[], Command]] = {}
"""What makes each command, by its words, such as ``lm train``. Only the commands that a run needs are made."""
_OF_THE_FILE = {"output", "format", "methods"}
"""Options that say only where a result goes."""


def command(words: str, *, example: str, **settings: Any) -> Callable[[Function], Function]:
    """Register a function that is written by hand, with its docstring for help. ``settings`` are `make_command`'s."""

    def register(function: Function) -> Function:
        hints = function.__annotations__
        groups = {name: hint for name, hint in hints.items() if OptionGroup in getattr(hint, "__mro__", ())}
        summary = str(inspect.getdoc(function))
        own = parameters(function)
        MAKERS[words] = partial(make_command, words, function, own, groups, summary, example, **settings)
        return function

    return register


def make_command(
    words: str,
    function: Function,
    own: Sequence[Parameter],
    groups: Mapping[str, type[OptionGroup]],
    summary: str,
    example: str,
    *,
    scales: bool = False,
    may_replace: Callable[[Path], bool] = lambda output: False,
    method: Method | None = None,
) -> Command:
    """A command that calls ``function`` with those of its ``own`` options that were given, and each group filled in.

    Every command also has the options of `Running`. ``example`` is what follows its words. One that ``scales`` keeps
    to a memory budget. ``may_replace`` says whether its job is to add to an output that is an input too.
    ``method`` is that of a declared analysis.
    """
    shown: list[type[OptionGroup]] = [*groups.values(), Running]
    placed = [(parameter, OWN_PANEL) for parameter in own]
    placed += [(parameter, group.panel) for group in shown for parameter in group.declared()]

    def run(**values: Any) -> None:
        check_outputs([parameter for parameter, _ in placed], values, may_replace)
        with Running(**typed_values(Running.declared(), values)).context(scales=scales):
            filled = {name: group(**typed_values(group.declared(), values)) for name, group in groups.items()}
            grouped = [one for group in groups.values() for one in group.declared() if one.name not in _OF_THE_FILE]
            declared = [*own, *grouped]
            settings = {one.name: one.default for one in own if isinstance(one.default, str | float | int | None)}
            settings |= _as_typed(declared, values)
            provenance = Provenance(declared, settings, partial(typed, words, declared), method)
            with provenance.recording():
                function(**typed_values(own, values), **filled)
        if values.get("methods"):
            # A table on standard output must stay a table.
            print(printable(paragraph(provenance.record)), file=sys.stdout if values["output"] else sys.stderr)

    flags = [click_parameter(parameter, panel) for parameter, panel in placed]
    return Command(words.split()[-1], callback=run, params=flags, help=summary, epilog=example)


def _as_typed(declared: Sequence[Parameter], values: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, unparsed so that they can be typed again, and with each input as a path."""
    given = typed_values(declared, values)
    for one in declared:
        if one.name not in given:
            continue
        value = values[one.name]
        if one.option.takes is Takes.INPUT:
            given[one.name] = list(map(Path, value)) if one.option.repeated else Path(value)
        elif one.option.parse:
            given[one.name] = list(value) if one.option.repeated else int(value) if value.isdecimal() else value
    return given
