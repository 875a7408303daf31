"""Plain files with a count at the end of each line: vote models and letter counts."""

import re
from collections.abc import Iterator

from tallygram.core.errors import InputError
from tallygram.core.files import PathLike

_COUNT = re.compile(r"([0-9]{1,12})(?:\.0+)?")
_COUNT_HEADINGS = {"count", "counts", "frequency", "freq", "n"}
_SHOWN_CHARACTERS = 60


def bad_line(path: PathLike, number: int, line: str, cause: str) -> InputError:
    return InputError(f"Line {number} of {path}, {line.strip()[:_SHOWN_CHARACTERS]!r}, {cause}; mend or remove it.")


def is_comment(line: str) -> bool:
    """``#`` must stand alone, since a label may be ``#tag``."""
    return line.split(maxsplit=1)[:1] == ["#"]


def _cells(line: str, width: int) -> list[str]:
    """A spreadsheet may have changed the separator, added quotes and left empty cells at the end."""
    for separator in "\t;,":
        cells = line.rstrip(separator + " ").split(separator)
        if len(cells) == width:
            break
    else:
        cells = line.rsplit(maxsplit=width - 1)
    return [re.sub(r'^"(.+)"$', r"\1", cell.strip()) for cell in cells]


def counted_lines(text: str, path: PathLike, example: str) -> Iterator[tuple[int, str, list[str], int]]:
    """Yield each line's number, the line, its other cells and its count. Lines have the cells of ``example``."""
    width, is_first = len(example.split()), True
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip().strip(",;\t ") or is_comment(line):
            continue
        *cells, last = _cells(line, width)
        if len(cells) == width - 1 and (count := _COUNT.fullmatch(last)):
            yield number, line, cells, int(count[1])
        elif not (is_first and last.casefold() in _COUNT_HEADINGS):
            raise bad_line(path, number, line, f"is not like {example!r}")
        is_first = False
