"""fastText's training files: a document on each line, with its labels among its words."""

import re
from collections.abc import Iterator

from tallygram.reading.files.contents import text_lines
from tallygram.reading.files.protocol import Document, InputFile

_LABEL = re.compile(r"__label__(\S+)\s*")


def read_fasttext(file: InputFile) -> Iterator[Document]:
    for line in filter(str.strip, text_lines(file)):
        pieces = _LABEL.split(line)
        yield "".join(pieces[::2]).strip(), {"label": ", ".join(sorted(pieces[1::2]))}
