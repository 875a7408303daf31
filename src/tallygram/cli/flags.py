"""From declared options to Click's parameters, and from what the user typed back to the library's values."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from tallygram.core.options import Parameter, Takes

ARGUMENTS, OWN_PANEL = "Arguments", "Options"
# These take several names with commas between them, so giving one twice means both.
_JOINED = {Takes.FIELD, Takes.NAMES}


def click_parameter(parameter: Parameter, panel: str) -> click.Parameter:
    """It has no default of its own, so that an option which is left out gets the library's."""
    option, is_switch = parameter.option, parameter.kind is bool
    text = option.help + " May be repeated." * (option.repeated and not option.positional)
    if not is_switch and isinstance(parameter.default, int | float | str) and parameter.default != "":
        text += f" Default: {parameter.default}."
    settings: dict[str, Any] = {"type": parameter.kind, "required": parameter.is_required}
    made: Any  # It carries its `description` and `panel` to the help pages.
    if option.positional:
        made = click.Argument([parameter.name], nargs=-1 if option.repeated else 1, metavar=option.metavar, **settings)
    elif is_switch:
        made = click.Option([*parameter.flags, parameter.name], help=text, is_flag=True, default=_unset(parameter))
    else:
        names, multiple = [*parameter.flags, parameter.name], option.repeated or option.takes in _JOINED
        made = click.Option(names, help=text, multiple=multiple, metavar=parameter.placeholder, **settings)
    made.description, made.panel = text, ARGUMENTS if option.positional else panel
    return made  # type: ignore[no-any-return]


def _unset(switch: Parameter) -> bool | None:
    """Click's value for a switch that was not given. In a pair such as --x/--no-x, false is an answer."""
    return None if "/" in switch.flags[0] else False


def typed_values(declared: Iterable[Parameter], values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of these options that the user gave, as the library takes them. ``values`` are Click's."""
    typed = {}
    for parameter in declared:
        value, option = values[parameter.name], parameter.option
        if value is None or value == () or value is _unset(parameter):
            continue
        if value is True:
            value = parameter.switched_value
        elif option.repeated:
            value = list(value)
        elif option.takes in _JOINED:
            value = ",".join(dict.fromkeys(value))
        elif option.takes is Takes.OUTPUT and not option.or_folder:
            value = Path(value)
        typed[parameter.name] = option.parse(value) if option.parse else value
    return typed
