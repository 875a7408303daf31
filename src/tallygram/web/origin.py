"""Where the open corpus came from, so that a view can show the command that gives its table."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tallygram.core.options import as_flag, parameters
from tallygram.sources.options import TextOptions

_ON_BY_DEFAULT = {parameter.name for parameter in parameters(TextOptions) if not parameter.switched_value}
Conditions = Mapping[str, Sequence[str]]
MANY_FILES = "FILES"
"""Stands for more uploaded files than a command could list."""


def flags(options: Mapping[str, object]) -> list[str]:
    """Options as the command takes them. ``None`` is left out.

    >>> flags({"n": 2, "min_count": 5, "stem": True, "by": None})
    ['-n', '2', '--min-count', '5', '--stem']
    """
    words = []
    for name, value in options.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, bool):
                words += [as_flag(name, item)] * (item or name in _ON_BY_DEFAULT)
            elif item is not None:
                words += [as_flag(name, None), str(item)]
    return words


@dataclass(frozen=True)
class Origin:
    inputs: Sequence[str]
    reading: Mapping[str, object] = field(default_factory=dict)
    """The options by the names of their flags, as is ``tokenizing``; all but ``where``."""
    tokenizing: Mapping[str, object] = field(default_factory=dict)
    where: Conditions = field(default_factory=dict)
    is_index: bool = False

    def command(self, name: str, arguments: Sequence[str], options: Mapping[str, object], where: Conditions) -> str:
        # The command takes any of a field's values, so a view's narrower choice must replace the first.
        conditions = [f"{name}={value}" for name, values in {**self.where, **where}.items() for value in values]
        given = {name: value for name, value in options.items() if value is not None}
        named, placed = (
            flags({**self.reading, **self.tokenizing, **given, "where": conditions}),
            [*arguments, *self.inputs],
        )
        is_dashed = any(word.startswith("-") and word != "-" for word in placed)
        return shlex.join(["tallygram", *name.split(), *([*named, "--", *placed] if is_dashed else placed + named)])
