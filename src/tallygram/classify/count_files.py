"""Plain files with a count at the end of each line: vote models and letter counts."""

import re
import unicodedata
from collections.abc import Iterator

from tallygram.core.errors import InputError
from tallygram.core.files import PathLike
from tallygram.reading.contents import Content, open_files
from tallygram.reading.files import File
from tallygram.reading.options import ReadOptions
from tallygram.reading.tables import read_table
from tallygram.tokens.forms import fold
from tallygram.tokens.settings import TokenSettings

_COUNT = re.compile(r"([0-9]{1,12})(?:\.0+)?")
_COUNT_HEADINGS = ("count", "counts", "frequency", "freq")
_LETTER_HEADINGS = ("letter", "char", "character", "ngram")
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


def letter_counts(file: File, settings: TokenSettings) -> list[tuple[str, int]]:
    """The folded letters of a file with their counts. What is no letter is left out."""
    entries = []
    for content in open_files([file._replace(listed=True)], ReadOptions()):
        for number, line, (written,), count in counted_lines(_as_lines(content), file.name, "e 2144"):
            letter = fold(written, settings)
            if any(unicodedata.category(character)[0] in "LM" for character in letter):
                if len(letter) > 1:
                    raise bad_line(file.name, number, line, "does not start with a single letter")
                entries.append((letter, count))
    if not entries:
        raise InputError(f"{file.name} counts no letters; give lines such as 'e 2144'.")
    return entries


def _as_lines(content: Content) -> str:
    """A table with headings, such as `ngrams` writes, is cut down to its two columns that matter."""
    if content.format != "txt":
        table = read_table(content, _COUNT_HEADINGS)
        letters, counts = (
            [name for name in table.columns if name.casefold() in headings]
            for headings in (_LETTER_HEADINGS, _COUNT_HEADINGS)
        )
        if letters and counts:
            rows = table.select(letters[0], counts[0]).rows()
            return "letter\tcount\n" + "".join(f"{(letter or '').strip()}\t{count}\n" for letter, count in rows)
    return content.data.decode(errors="replace")
