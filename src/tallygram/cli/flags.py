"""From a command's annotated parameters, and the library's declared options, to Click's."""

import inspect
from collections.abc import Iterable
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, get_args, get_origin

import click

from tallygram.cli.overwriting import WRITTEN
from tallygram.core.files import check_not_folder
from tallygram.core.options import Parameter, plain_flag

OWN_PANEL = "Options"


class Flag(NamedTuple):
    help: str
    names: tuple[str, ...] | None
    """An argument has none."""
    metavar: str | None
    panel: str


def option(help: str, *names: str, metavar: str | None = None, panel: str = OWN_PANEL) -> Flag:
    return Flag(help, names, metavar, panel)


def argument(help: str = "", metavar: str | None = None) -> Flag:
    return Flag(help, None, metavar, "Arguments")


def click_parameter(parameter: inspect.Parameter) -> Any:
    """It keeps its `Flag` as ``declared``, for the help."""
    kind, flag = get_args(parameter.annotation)
    if isinstance(kind, UnionType):
        (kind,) = (member for member in get_args(kind) if member is not NoneType)
    is_list, default = get_origin(kind) is list, parameter.default
    is_required = default is parameter.empty
    settings: dict[str, Any] = {"type": get_args(kind)[0] if is_list else kind, "required": is_required}
    settings |= {"callback": lambda _, __, values: list(values) or None} if is_list else {}
    settings |= {} if is_required or is_list else {"default": default}
    if parameter.name in WRITTEN:
        settings |= {"type": str, "callback": lambda _, __, name: name if name is None else kind(_file_name(name))}
    made: Any
    if flag.names is None:
        made = click.Argument([parameter.name], nargs=-1 if is_list else 1, metavar=flag.metavar, **settings)
    else:
        names = [*(flag.names or [plain_flag(parameter.name)]), parameter.name]
        text = flag.help + (f" Default: {default}." if default and not is_required else "")
        settings |= {"is_flag": True} if kind is bool else {"multiple": is_list}
        made = click.Option(names, help=text, metavar=flag.metavar, **settings)
    made.declared = flag
    return made


def _file_name(name: str) -> str:
    check_not_folder(name)
    return name


def annotated(parameter: Parameter, panel: str = OWN_PANEL) -> inspect.Parameter:
    """A declared option as a command's parameter. It is ``None`` or false unless the user gives it."""
    declared, is_switch = parameter.option, parameter.kind is bool
    metavar = declared.metavar or "|".join(parameter.choices) or None
    text = declared.help + " May be repeated." * declared.repeated
    text += "" if is_switch or parameter.default is None else f" Default: {parameter.default}."
    flag = argument(text, metavar) if declared.positional else Flag(text, parameter.flags, metavar, panel)
    # A pair such as --x/--no-x has three states, like any other option.
    unset = False if is_switch and "/" not in parameter.flags[0] else None
    hint = Annotated[list[str] if declared.repeated else parameter.kind, flag]  # type: ignore[valid-type]
    default = inspect.Parameter.empty if parameter.is_required else unset
    return inspect.Parameter(parameter.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint)


def typed_values(declared: Iterable[Parameter], values: dict[str, Any]) -> dict[str, Any]:
    """Take these options out of Click's values, and return those that were given, as the library takes them."""
    typed = {}
    for parameter in declared:
        value, parse = values.pop(parameter.name), parameter.option.parse
        if value is not None and (value is not False or "/" in parameter.flags[0]):
            typed[parameter.name] = parameter.switched_value if value is True else parse(value) if parse else value
    return typed
