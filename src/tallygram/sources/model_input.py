"""What a trained model's methods take: any source, but a bare word is text, whatever files there are."""

import glob
import os
import re
from typing import Any, Unpack

from tallygram.reading.corpus import Corpus
from tallygram.reading.files.kinds import has_known_suffix
from tallygram.reading.options import ReadingOptions
from tallygram.sources.opening import as_corpus
from tallygram.sources.options import Source
from tallygram.tokens.rules.settings import TokenSettings

_PATH_MARKS = re.compile(r"[/\\*]|\.\w")
_SPACES_IN_A_SENTENCE = 2


def model_corpus(source: Source, settings: TokenSettings | None, **options: Unpack[ReadingOptions]) -> Corpus:
    """A lone string can be a path only if it has a slash, a star or an extension, or is ``-``."""
    corpus = as_corpus([source] if isinstance(source, str) and _is_plain(source) else source, **options)
    return corpus if settings is None else settings.fitted(corpus)


def sole_text(source: Any) -> str | None:
    """The source's one string, if it is plainly that, no file's name, and has nothing that reading would clean."""
    text = source[0] if isinstance(source, list | tuple) and len(source) == 1 else source
    if not isinstance(text, str) or "&" in text or "<" in text or "***" in text:
        return None
    is_text = _is_plain(text) or (text is not source and not (has_known_suffix(text) and os.path.lexists(text)))
    return text if is_text else None


def _is_plain(string: str) -> bool:
    """Whether it is text and no path. A sentence with a slash or a dot is text unless it names or ends like a file."""
    if not _PATH_MARKS.search(string):
        return string != "-"
    if string.count(" ") < _SPACES_IN_A_SENTENCE or has_known_suffix(string):
        return False
    path = os.path.expanduser(string.partition("\0")[0])  # noqa: PTH111
    return not (os.path.lexists(path) or ("*" in path and any(glob.iglob(path))))  # noqa: PTH207
