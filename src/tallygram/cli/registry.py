"""`command`: the decorator that makes a function a command.

A command asks for a group of options by annotating a parameter with its class. The group's fields become options, and
the command is handed the filled-in group.
"""

import inspect
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tallygram.cli.flags import annotated, click_parameter, typed_values
from tallygram.cli.help_pages import Command
from tallygram.cli.options import DeclaredGroup, Running
from tallygram.cli.overwriting import check_outputs

Function = Callable[..., None]
MAKERS: dict[str, Callable[[], Command]] = {}
"""By the command's words, as in ``lm train``."""


def command(
    words: str, *, example: str, scales: bool = False, may_replace: Callable[[Path], bool] = lambda output: False
) -> Callable[[Function], Function]:
    """Register a command, which gets the options of `Running` unasked.

    ``example`` is what follows its words. One that ``scales`` keeps to a memory budget. ``may_replace`` says
    whether its job is to add to an output that is an input too.
    """

    def register(function: Function) -> Function:
        MAKERS[words] = partial(_made, function, words.split()[-1], example, scales, may_replace)
        return function

    return register


def _made(function: Function, name: str, example: str, scales: bool, may_replace: Callable[[Path], bool]) -> Command:
    own = inspect.signature(function).parameters
    groups = {key: parameter.annotation for key, parameter in own.items() if _is_group(parameter.annotation)}
    flat = [parameter for key, parameter in own.items() if key not in groups]
    group: Any
    for group in (*groups.values(), Running):
        if issubclass(group, DeclaredGroup):
            flat += [annotated(parameter, group.panel) for parameter in group.declared]
        else:
            flat += inspect.signature(group).parameters.values()

    def run(**values: Any) -> None:
        check_outputs(values, may_replace)
        with _filled(Running, values).context(scales=scales):
            filled = {key: _filled(group, values) for key, group in groups.items()}
            function(**values, **filled)

    text = inspect.getdoc(function)
    return Command(name, callback=run, params=list(map(click_parameter, flat)), help=text, epilog=example)


def _is_group(annotation: Any) -> bool:
    return isinstance(annotation, type) and (is_dataclass(annotation) or issubclass(annotation, DeclaredGroup))


def _filled(group: Any, values: dict[str, Any]) -> Any:
    """Take a group's options out of Click's values."""
    if issubclass(group, DeclaredGroup):
        return group(typed_values(group.declared, values))
    return group(**{field.name: values.pop(field.name) for field in fields(group)})
