"""How sources become documents."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Literal, TypedDict

from tallygram.core.errors import OptionError
from tallygram.core.options import Option, parameters, spell

Where = Mapping[str, object]


def parse_conditions(conditions: Iterable[str]) -> dict[str, list[str]]:
    where: dict[str, list[str]] = {}
    for condition in conditions:
        name, equals, value = condition.partition("=")
        if not equals:
            raise OptionError(f"The condition {condition!r} has no value; write it as FIELD=VALUE.")
        where.setdefault(name.strip(), []).append(value.strip())
    return where


class ReadingOptions(TypedDict, total=False):
    """The reading options, as users give them."""

    text: Annotated[str | None, Option("The column that holds the text.", "COLUMN", "Text column")]
    header: Annotated[bool, Option("A table's first row is data.", label="Header", flags=("--no-header",))]
    docs: Annotated[Literal["file", "paragraph", "line"], Option("What a document is.", label="A document is")]
    line_breaks: Annotated[Literal["auto", "wrap", "end"], Option("Whether a line break is a wrap or ends a sentence.")]
    encoding: Annotated[str | None, Option("The encoding, in place of the detected one.", "NAME", "Encoding")]
    input_format: Annotated[
        str | None, Option("The format, such as txt, csv, jsonl or html, in place of what the extension says.", "NAME")
    ]
    select: Annotated[
        str | None,
        Option("Read only these elements of HTML or XML: a CSS selector or an XPath.", "SELECTOR", "Elements to read"),
    ]
    each: Annotated[
        str | None,
        Option("Make a document of each of these elements of HTML or XML.", "SELECTOR", "A document for each"),
    ]
    where: Annotated[
        Where | None, Option("Keep only these documents.", "FIELD=VALUE", parse=parse_conditions, repeated=True)
    ]
    gutenberg: Annotated[bool, Option("Drop a Project Gutenberg header and footer.")]
    labels: Annotated[bool, Option("Each line is a document with a label such as 'E27: '.")]
    dehyphenate: Annotated[bool, Option("Rejoin words hyphenated at line ends.")]
    remove: Annotated[str | None, Option("Delete matches from the text first.", "REGEX")]


_DECLARED = parameters(ReadingOptions)


@dataclass(frozen=True)
class ReadOptions:
    """`ReadingOptions`, checked, and with their defaults."""

    text: str | None = None
    header: bool = True
    docs: str = "file"
    line_breaks: str = "auto"
    encoding: str | None = None
    input_format: str | None = None
    select: str | None = None
    each: str | None = None
    where: Where | None = None
    gutenberg: bool = False
    labels: bool = False
    dehyphenate: bool = False
    remove: str | None = None

    def __post_init__(self) -> None:
        for parameter in _DECLARED:
            parameter.check(getattr(self, parameter.name))
        if self.labels and self.docs == "paragraph":
            raise OptionError(f"Labels make each line a document, so leave out {spell('docs', 'paragraph')}.")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError) as error:
                raise OptionError(f"There is no encoding {self.encoding!r}; try utf-8 or cp1252.") from error
