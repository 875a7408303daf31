"""Word lists, such as stop lists and block lists, as people save them."""

import re

from tallygram.core.files import PathLike
from tallygram.core.progress import notice
from tallygram.reading.files.decoding import read_text

# "#" must stand alone to start a comment, since "#tag" may be a word. Snowball's lists use "|".
_COMMENT = re.compile(r"(?m)(?:^[ \t]*#+(?:[ \t]|$)|[ \t]#[ \t]|(?:^|[ \t])\|).*")
# In quotes; a lone comma or semicolon, as lists of punctuation have; or all up to the next separator.
_ENTRY = re.compile(
    r"""(?mx)
    (?: "(?P<double>[^"\n]+)" | '(?P<single>[^'\s](?:[^'\n]|'(?=\w))*)' | “(?P<curly>[^“”\n]+)” ) (?=[\s,;]|$)
    | (?P<bare> ^[,;](?=\s*$) | [^\s,;] (?:[^\t\r\n,;]|(?<=\d),(?=\d))* )
    """
)
# Few phrases run to this many words.
_WORDS_IN_A_ROW = 4


def read_word_list(path: PathLike, *, phrases: bool = False) -> list[str]:
    """The entries of a file, parted by line breaks, tabs, commas or semicolons, less comments and quotes.

    An entry with spaces is a phrase, unless the file is plainly rows of words and ``phrases`` is not set.
    """
    found = [(match.lastgroup == "bare", match[match.lastgroup or 0].split()) for match in _entries_in(path)]
    sizes = [len(words) for is_bare, words in found if is_bare]
    if phrases or max(sizes, default=1) == 1:
        return [" ".join(words) for _, words in found if words]
    is_rows = min(sizes) >= _WORDS_IN_A_ROW - 1 or sum(sizes) >= _WORDS_IN_A_ROW * len(sizes)
    if is_rows:
        notice(f"{path} is read as words parted by spaces; put any phrase in double quotes, on a line of its own.")
    elif min(sizes) > 1:
        notice(f"{path} is read as phrases; to list single words, put each on a line of its own.")
    return [
        entry for is_bare, words in found if words for entry in (words if is_bare and is_rows else [" ".join(words)])
    ]


def _entries_in(path: PathLike) -> list[re.Match[str]]:
    return list(_ENTRY.finditer(_COMMENT.sub("", read_text(path))))
