"""What a reader is given and what it gives back. Our own readers and those of other packages all follow this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import BufferedReader
from typing import TYPE_CHECKING, NamedTuple

from tallygram.core.errors import LimitError, first_line
from tallygram.core.options import spell
from tallygram.reading.files.decoding import NotTextError, to_utf8
from tallygram.reading.options import ReadOptions

if TYPE_CHECKING:
    from tallygram.core.strings import Strings
    from tallygram.reading.documents import Annotation

Fields = dict[str, str | None]
Document = tuple[str, Mapping[str, object]]
"""A text and its fields."""


@dataclass
class InputFile:
    """What a reader is given: a file or a member of an archive, with any compression undone."""

    name: str
    stream: BufferedReader
    """The bytes, for a reader that takes them a little at a time. It may not be able to seek."""
    options: ReadOptions
    most_bytes: int = 1 << 30

    @cached_property
    def data(self) -> bytes:
        """All the bytes at once."""
        if len(data := self.stream.read()) > self.most_bytes:
            raise LimitError(
                f"{self.name} is over {self.most_bytes >> 30} GB, the most that we read in its format; "
                f"split it, or give {spell('input_format', 'txt')} if it is plain text."
            )
        return data

    def utf8(self) -> bytes:
        """All of it as UTF-8 with LF line ends, whatever its own encoding."""
        return to_utf8(self.data, self.name, self.options.encoding)

    def text(self) -> str:
        """All of it as a string with LF line ends."""
        return self.utf8().decode()


class Parsed(NamedTuple):
    """A batch of documents, by column. Worker processes send it back, so it holds only plain values."""

    texts: "list[str] | Strings"
    """A text for each document, with a blank line between its blocks."""
    fields: Mapping[str, Sequence[object]]
    """A value for each document. Strings are as the file spells them, like the cells of a CSV file."""
    numbered: bool = False
    """Whether the documents are parts of the file, named like a table's rows, and not the file itself."""
    notices: tuple[str, ...] = ()
    annotation: "Annotation | None" = None
    """The tokens and layers of a tagged format."""


class FileFormat(NamedTuple):
    """A kind of file: how to recognise it, and its reader. An entry point in ``tallygram.readers`` names one."""

    read: Callable[[InputFile], Iterable[Document] | Parsed | None] | str
    """Gives each document's text and fields, or ``None`` if the file is not of this format after all.

    As ``"module:function"``, it is imported only when such a file is met.
    """
    suffixes: tuple[str, ...] = ()
    start: str | Callable[[str], object] | None = None
    """A pattern that the file's first 4 kB start with, or a test of them. The stray byte 0x89 is U+DC89 there."""
    inside: tuple[str, ...] = ("txt",)
    """The formats in which ``start`` is looked for: in plain text and tables as they are, and in a document's text."""
    is_tagged: bool = False
    """Whether it gives tokens. Such files may be larger, and are not sent to worker processes."""


def one_document(text: str, fields: Mapping[str, object]) -> Parsed:
    return Parsed([text], _columns([fields]))


def many_documents(texts: list[str], fields: Sequence[Mapping[str, object]]) -> Parsed:
    return Parsed(texts, _columns(fields), numbered=True)


def _columns(rows: Sequence[Mapping[str, object]]) -> dict[str, list[str | None]]:
    """A field that is blank throughout is left out."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [_cell(row.get(name)) for row in rows] for name in names}
    return {name: column for name, column in columns.items() if any(column)}


def _cell(value: object) -> str | None:
    return None if value is None else " ".join(str(value).split()) or None


def damaged(name: str, kind: str, cause: BaseException | str) -> NotTextError:
    """In a folder, such a file is skipped and named."""
    reason = cause if isinstance(cause, str) else first_line(cause)
    return NotTextError(f"{name} is damaged, or is not {kind} ({reason}); save or download it again.")
