"""Spelling a command, or a call of the library, from its settings."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tallygram.core.options import Parameter, as_flag


def flags(options: Mapping[str, object], declared: Iterable[Parameter] = ()) -> list[str]:
    """Options as the command takes them. ``None`` is left out.

    >>> flags({"n": 2, "min_count": 5, "stem": True, "by": None})
    ['-n', '2', '--min-count', '5', '--stem']
    """
    known, words = {parameter.name: parameter for parameter in declared}, []
    for name, value in options.items():
        flag = known[name].flags[0] if name in known else as_flag(name, None)
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, bool):
                words += [one for one in flag.split("/") if one.startswith("--no-") != item]
            elif item is not None:
                words += [flag, str(item)]
    return words


def line(name: str, placed: Sequence[str], named: Sequence[str]) -> str:
    is_dashed = any(word.startswith("-") and word != "-" for word in placed)
    return shlex.join(["tallygram", *name.split(), *([*named, "--", *placed] if is_dashed else [*placed, *named])])


def typed(name: str, declared: Sequence[Parameter], settings: Mapping[str, Any]) -> str:
    named, placed = dict(settings), list[str]()
    for parameter in declared:
        if parameter.option.positional and (value := named.pop(parameter.name, None)) is not None:
            placed += value if isinstance(value, list) else [str(value)]
    return line(name, placed, flags(named, declared))


def called(name: str, settings: Mapping[str, Any]) -> str:
    return f"tg.{name}({', '.join(f'{key}={value!r}' for key, value in settings.items())})"
