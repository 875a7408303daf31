"""How sources become documents."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypedDict

from tallygram.core.errors import OptionError
from tallygram.core.options import Option, Takes, fields_of, spell
from tallygram.metadata.conditions import Where, parse_conditions


class ReadingOptions(TypedDict, total=False):
    """The reading options, as users give them."""

    text: Annotated[
        str | None,
        Option("The column that holds the text, or its path in nested JSON.", label="Text column", metavar="COLUMN"),
    ]
    header: Annotated[bool, Option("A table's first row is data.", label="Header", default=True)]
    docs: Annotated[
        Literal["file", "paragraph", "line"], Option("What a document is.", label="A document is", default="file")
    ]
    line_breaks: Annotated[
        Literal["auto", "wrap", "end"], Option("Whether a line break is a wrap or ends a sentence.", default="auto")
    ]
    encoding: Annotated[str | None, Option("The encoding, in place of the detected one.", label="Encoding")]
    input_format: Annotated[
        str | None, Option("The format, such as txt, csv, jsonl or html, in place of what the extension says.")
    ]
    select: Annotated[
        str | None,
        Option(
            "Read only these elements of HTML or XML: a CSS selector or an XPath.",
            label="Elements to read",
            metavar="SELECTOR",
        ),
    ]
    each: Annotated[
        str | None,
        Option(
            "Make a document of each of these elements of HTML or XML.", label="A document for each", metavar="SELECTOR"
        ),
    ]
    sheet: Annotated[str | None, Option("The sheet of a workbook.", label="Sheet")]
    skip_broken: Annotated[
        bool, Option("Leave out broken rows and JSON lines, and count them.", label="Skip broken rows")
    ]
    meta: Annotated[
        Any,
        Option(
            "A table of fields, joined to the documents by file name or id; none looks for no such table.", Takes.FILE
        ),
    ]
    name_fields: Annotated[
        str | None,
        Option("Make fields of this pattern's named groups in each file's name.", Takes.REGEX, "Fields in file names"),
    ]
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, Option("How to read dates such as 1/2/24.", label="Order in dates")
    ]
    where: Annotated[
        Where | None,
        Option(
            "Keep only such documents: party=Green, 'year>=1890'.",
            Takes.CONDITION,
            parse=parse_conditions,
            repeated=True,
        ),
    ]
    gutenberg: Annotated[
        bool | None,
        Option("Drop (the default) or keep Project Gutenberg's licence.", flags=("--gutenberg/--no-gutenberg",)),
    ]
    keep_markup: Annotated[bool, Option("Leave &amp; and tags such as <br> in plain text and cells as they are.")]
    labels: Annotated[bool, Option("Each line is a document with a label such as 'E27: '.")]
    dehyphenate: Annotated[bool, Option("Rejoin words hyphenated at line ends.")]
    remove: Annotated[str | None, Option("Delete matches from the text first.", Takes.REGEX)]
    tagger: Annotated[
        str | None,
        Option("Tag the text with this spaCy pipeline: a name such as en_core_web_sm, or a folder.", metavar="MODEL"),
    ]


if TYPE_CHECKING:
    from tallygram.reading._fields import Fields
else:
    Fields = fields_of(ReadingOptions)


@dataclass(frozen=True)
class ReadOptions(Fields):
    """`ReadingOptions`, checked, and with their defaults."""

    @property
    def cuts_files(self) -> bool:
        """Whether the user has asked for each line or paragraph as a document."""
        return self.docs != "file" or self.labels

    def __post_init__(self) -> None:
        if isinstance(self.labels, Iterable):
            raise OptionError(f"{spell('labels')} is true or false; give a model its labels as {spell('label')}.")
        super().__post_init__()
        if self.where is not None and not isinstance(self.where, Mapping):
            typed = [self.where] if isinstance(self.where, str) else self.where
            object.__setattr__(self, "where", parse_conditions(typed))
        if isinstance(self.meta, str) and self.meta == "none":
            object.__setattr__(self, "meta", False)
        if self.labels and self.docs == "paragraph":
            raise OptionError(f"Labels make each line a document, so leave out {spell('docs', 'paragraph')}.")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError) as error:
                raise OptionError(f"There is no encoding {self.encoding!r}; try utf-8 or cp1252.") from error
