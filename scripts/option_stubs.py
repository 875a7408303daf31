"""Regenerate the stubs that show type checkers the fields which `fields_of` makes from a group of options."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from tallygram.core.options import fields_of, parameters
from tallygram.reading.options import ReadingOptions
from tallygram.tokens.rules.options import TokenOptions

SOURCE = Path(__file__).parents[1] / "src/tallygram"
TEMPLATE = """\
# Made from {group} by scripts/option_stubs.py; do not edit.
from dataclasses import dataclass
from typing import Any

@dataclass(frozen=True)
class Fields:
{fields}
    def __post_init__(self) -> None: ...
"""


def stub(group: Any) -> str:
    lines = []
    for parameter, field in zip(parameters(group), fields(fields_of(group)), strict=True):
        is_plain = parameter.kind is not str or parameter.is_text or parameter.choices
        hint = parameter.kind.__name__ + (" | None" if field.default is None else "") if is_plain else "Any"
        lines.append(f"    {field.name}: {hint} = ...")
    return TEMPLATE.format(group=group.__name__, fields="\n".join(lines))


STUBS = {SOURCE / "reading/_fields.pyi": stub(ReadingOptions), SOURCE / "tokens/rules/_fields.pyi": stub(TokenOptions)}

if __name__ == "__main__":
    for path, text in STUBS.items():
        path.write_text(text, "utf-8", newline="\n")
