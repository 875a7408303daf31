"""Where the open corpus came from, so that it can be read again and a view can show the command for its table."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tallygram.core.options import Parameter, as_flag
from tallygram.metadata.conditions import conditions_of
from tallygram.metadata.fields import folded
from tallygram.reading.files.paths import File
from tallygram.views.markup import title_of
from tallygram.web.controls import TEXT_OPTIONS

MANY_FILES = "FILES"
"""Stands for more uploaded files than a command could list."""


def flags(options: Mapping[str, object], declared: Iterable[Parameter] = ()) -> list[str]:
    """Options as the command takes them. ``None`` is left out.

    >>> flags({"n": 2, "min_count": 5, "stem": True, "gaps": False, "by": None})
    ['-n', '2', '--min-count', '5', '--stem', '--no-gaps']
    """
    known, words = TEXT_OPTIONS | {parameter.name: parameter for parameter in declared}, []
    for name, value in options.items():
        flag = known[name].flags[0] if name in known else as_flag(name, None)
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, bool):
                words += [one for one in flag.split("/") if one.startswith("--no-") != item]
            elif item is not None:
                words += [flag, str(item)]
    return words


def _line(name: str, placed: Sequence[str], named: Sequence[str]) -> str:
    is_dashed = any(word.startswith("-") and word != "-" for word in placed)
    return shlex.join(["tallygram", *name.split(), *([*named, "--", *placed] if is_dashed else [*placed, *named])])


def _fields(conditions: Sequence[str]) -> set[str]:
    return {folded(condition.name) for condition in conditions_of(conditions, lambda _: False)}


@dataclass(frozen=True)
class Origin:
    inputs: Sequence[str]
    reading: Mapping[str, Any] = field(default_factory=dict)
    tokenizing: Mapping[str, Any] = field(default_factory=dict)
    files: Sequence[File] = ()
    """Empty if the text cannot be read again, as from a pipe."""
    is_index: bool = False

    @property
    def title(self) -> str:
        return "Uploaded files" if MANY_FILES in self.inputs else title_of(self.inputs)

    def command(
        self,
        name: str,
        arguments: Sequence[str],
        options: Mapping[str, object],
        filters: Sequence[str],
        tokenizing: Mapping[str, Any],
        *,
        declared: Iterable[Parameter] = (),
        detects: str | None = None,
    ) -> str | None:
        """The command lines that give a view's table, or ``None`` if none can.

        ``detects`` is the field of detected languages, if a filter needs it; a first line then detects them.
        """
        lines, inputs, reading = [], list(self.inputs), dict(self.reading)
        own = reading.pop("where", None) or []
        if detects:
            if detects != "language" or self.is_index or reading.get("meta"):
                return None
            lines.append(_line("lang detect", inputs, flags({**reading, "o": "languages.csv"})))
            reading["meta"] = "languages.csv"
        shared = {**reading, **tokenizing}
        # The app filters text that is already read. In one command, a filter would change which words count as rare,
        # and two conditions on one field would be alternatives. In those cases an index is built first.
        if filters and (tokenizing.get("min_word_count", 1) > 1 or _fields(own) & _fields(filters)):
            lines.append(_line("index", inputs, flags({**shared, "where": own, "o": "text.index"})))
            inputs, shared, own = ["text.index"], {}, []
        given = {name: value for name, value in options.items() if value is not None}
        named = flags({**shared, **given, "where": [*own, *filters]}, declared)
        return "\n".join([*lines, _line(name, [*arguments, *inputs], named)])
