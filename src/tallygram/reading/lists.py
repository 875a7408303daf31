"""Word lists, such as stop lists and block lists, as people save them."""

import re

from tallygram.core.files import PathLike
from tallygram.reading.files.decoding import read_text

# "#" must stand alone to start a comment, since "#tag" may be a word. Snowball's lists use "|".
_COMMENT = re.compile(r"(?m)(?:^[ \t]*#+(?:[ \t]|$)|[ \t]#[ \t]|(?:^|[ \t])\|).*")


def read_word_list(path: PathLike) -> list[str]:
    """The words of a file, parted by line breaks, spaces, commas or semicolons, less comments and quotes."""
    words = []
    for entry in _COMMENT.sub("", read_text(path)).split():
        parts = re.split(r"(?<!\d),|,(?!\d)|;", entry) if len(entry) > 1 else [entry]
        words += [re.sub(r"""^(["'])(.+)\1$""", r"\2", part) for part in parts if part]
    return words
