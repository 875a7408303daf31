"""What every reader of a format returns. Worker processes send it back, so it holds only plain values."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Parsed(NamedTuple):
    texts: list[str]
    """A text for each document, with a blank line between its blocks."""
    fields: Mapping[str, Sequence[object]]
    """A value for each document. Strings are as the file spells them, like the cells of a CSV file."""
    numbered: bool = False
    """Whether the documents are parts of the file, named like a table's rows, and not the file itself."""
    notices: tuple[str, ...] = ()


def one_document(text: str, **fields: str | None) -> Parsed:
    """A file that is one document. Fields that it leaves blank are left out."""
    return Parsed([text], {name: [tidy] for name, value in fields.items() if (tidy := " ".join((value or "").split()))})
