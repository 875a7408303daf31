"""The plain lines of a vote model, as people and spreadsheets save them."""

import re
from collections.abc import Iterator

from tallygram.core.errors import InputError
from tallygram.core.files import PathLike

_COUNT = re.compile(r"([0-9]{1,12})(?:\.0+)?")
_COUNT_HEADINGS = ("count", "counts", "frequency", "freq")
_SHOWN_CHARACTERS = 60


def bad_line(path: PathLike, number: int, line: str, cause: str) -> InputError:
    return InputError(f"Line {number} of {path}, {line.strip()[:_SHOWN_CHARACTERS]!r}, {cause}; mend or remove it.")


def is_comment(line: str) -> bool:
    """``#`` must stand alone, since a label may be ``#tag``."""
    return line.split(maxsplit=1)[:1] == ["#"]


def _cells(line: str) -> list[str]:
    """A spreadsheet may have changed the separator, added quotes and left empty cells at the end."""
    for separator in "\t;,":
        cells = line.rstrip(separator + " ").split(separator)
        if len(cells) == 3:
            break
    else:
        cells = line.rsplit(maxsplit=2)
    return [re.sub(r'^"(.+)"$', r"\1", cell.strip()) for cell in cells]


def counted_lines(text: str, path: PathLike) -> Iterator[tuple[int, str, list[str], int]]:
    """Yield each line's number, the line, its label and letters, and its count."""
    is_first = True
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip().strip(",;\t ") or is_comment(line):
            continue
        *cells, last = _cells(line)
        if len(cells) == 2 and (count := _COUNT.fullmatch(last)):
            yield number, line, cells, int(count[1])
        elif not (is_first and last.casefold() in _COUNT_HEADINGS):
            raise bad_line(path, number, line, "is not like 'D een 167'")
        is_first = False
