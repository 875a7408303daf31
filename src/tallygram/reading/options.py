"""How sources become documents."""

from collections.abc import Mapping
from dataclasses import dataclass

from tallygram.core.errors import OptionError, check_choice

Where = Mapping[str, object]


@dataclass(frozen=True)
class ReadOptions:
    """The keyword options of `tallygram.read`, which describes them."""

    text: str | None = None
    header: bool = True
    docs: str = "file"
    line_breaks: str = "auto"
    encoding: str | None = None
    input_format: str | None = None
    where: Where | None = None
    gutenberg: bool = False
    labels: bool = False
    dehyphenate: bool = False
    remove: str | None = None

    def __post_init__(self) -> None:
        check_choice("document unit", self.docs, ("file", "paragraph", "line"))
        check_choice("line-break rule", self.line_breaks, ("auto", "wrap", "end"))
        if self.input_format is not None:
            check_choice("input format", self.input_format, ("txt", "csv", "tsv", "json", "jsonl", "parquet", "xlsx"))
        if self.labels and self.docs == "paragraph":
            raise OptionError("Labels make each line a document, so leave out docs=paragraph.")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, ValueError) as error:
                raise OptionError(f"There is no encoding {self.encoding!r}; try utf-8 or cp1252.") from error
