"""Where the open corpus came from, so that it can be read again and a view can show the command for its table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tallygram.core.options import Parameter
from tallygram.export.command_lines import flags, line
from tallygram.metadata.conditions import conditions_of
from tallygram.metadata.fields import folded
from tallygram.reading.files.paths import File
from tallygram.views.markup import title_of
from tallygram.web.controls import TEXT_OPTIONS

MANY_FILES = "FILES"
"""Stands for more uploaded files than a command could list."""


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
    folder: str = ""
    """The uploaded folder that holds all the files, which their names leave out."""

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
        declared = [*TEXT_OPTIONS.values(), *declared]
        own = reading.pop("where", None) or []
        if detects:
            if detects != "language" or self.is_index or reading.get("meta"):
                return None
            lines.append(line("lang detect", inputs, flags({**reading, "o": "languages.csv"}, declared)))
            reading["meta"] = "languages.csv"
        shared = {**reading, **tokenizing}
        # The app filters text that is already read. In one command, a filter would change which words count as rare,
        # and two conditions on one field would be alternatives. In those cases an index is built first.
        if filters and (tokenizing.get("min_word_count", 1) > 1 or _fields(own) & _fields(filters)):
            lines.append(line("index", inputs, flags({**shared, "where": own, "o": "text.index"}, declared)))
            inputs, shared, own = ["text.index"], {}, []
        given = {name: value for name, value in options.items() if value is not None}
        named = flags({**shared, **given, "where": [*own, *filters]}, declared)
        return "\n".join([*lines, line(name, [*arguments, *inputs], named)])
