"""Making a command of a function, whose parameters are declared options and groups of them."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from tallygram.cli.flags import OWN_PANEL, click_parameter, typed_values
from tallygram.cli.help_pages import Command
from tallygram.cli.options import OptionGroup, Running
from tallygram.cli.overwriting import check_outputs
from tallygram.core.options import Parameter, parameters

Function = Callable[..., None]
MAKERS: dict[str, Callable[[], Command]] = {}
"""What makes each command, by its words, such as ``lm train``. Only the commands that a run needs are made."""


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
) -> Command:
    """A command that calls ``function`` with those of its ``own`` options that were given, and each group filled in.

    Every command also has the options of `Running`. ``example`` is what follows its words. One that ``scales`` keeps
    to a memory budget. ``may_replace`` says whether its job is to add to an output that is an input too.
    """
    shown: list[type[OptionGroup]] = [*groups.values(), Running]
    placed = [(parameter, OWN_PANEL) for parameter in own]
    placed += [(parameter, group.panel) for group in shown for parameter in group.declared()]

    def run(**values: Any) -> None:
        check_outputs([parameter for parameter, _ in placed], values, may_replace)
        with Running(**typed_values(Running.declared(), values)).context(scales=scales):
            filled = {name: group(**typed_values(group.declared(), values)) for name, group in groups.items()}
            function(**typed_values(own, values), **filled)

    flags = [click_parameter(parameter, panel) for parameter, panel in placed]
    return Command(words.split()[-1], callback=run, params=flags, help=summary, epilog=example)
