"""What every reader of a format returns. Worker processes send it back, so it holds only plain values."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tallygram.core.errors import InputError, first_line

if TYPE_CHECKING:
    from tallygram.core.strings import Strings
    from tallygram.reading.documents import Annotation


class Parsed(NamedTuple):
    texts: "list[str] | Strings"
    """A text for each document, with a blank line between its blocks."""
    fields: Mapping[str, Sequence[object]]
    """A value for each document. Strings are as the file spells them, like the cells of a CSV file."""
    numbered: bool = False
    """Whether the documents are parts of the file, named like a table's rows, and not the file itself."""
    notices: tuple[str, ...] = ()
    annotation: "Annotation | None" = None
    """The tokens and layers of a tagged format."""


Fields = dict[str, str | None]


def one_document(text: str, fields: Fields) -> Parsed:
    return Parsed([text], _columns([fields]))


def many_documents(texts: list[str], fields: Sequence[Fields]) -> Parsed:
    return Parsed(texts, _columns(fields), numbered=True)


def _columns(rows: Sequence[Fields]) -> dict[str, list[str | None]]:
    """A field that is blank throughout is left out."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [" ".join((row.get(name) or "").split()) or None for row in rows] for name in names}
    return {name: column for name, column in columns.items() if any(column)}


def damaged(name: str, kind: str, cause: BaseException | str) -> InputError:
    reason = cause if isinstance(cause, str) else first_line(cause)
    return InputError(f"{name} is damaged, or is not {kind} ({reason}); save or download it again.")
