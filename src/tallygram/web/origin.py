"""Where the open corpus came from, so that a view can show the command that gives its table."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Conditions = Mapping[str, Sequence[str]]
MANY_FILES = "FILES"
"""Stands for more uploaded files than a command could list."""


def flags(options: Mapping[str, object]) -> list[str]:
    """Options as the command takes them. ``None`` and ``False`` are left out.

    >>> flags({"n": 2, "min_count": 5, "stem": True, "by": None})
    ['-n', '2', '--min-count', '5', '--stem']
    """
    words = []
    for name, value in options.items():
        flag = f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"
        for item in value if isinstance(value, list) else [value]:
            if item is not None and item is not False:
                words += [flag] if item is True else [flag, str(item)]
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
