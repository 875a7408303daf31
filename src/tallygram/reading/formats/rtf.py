"""Rich Text Format."""

from striprtf.striprtf import rtf_to_text

from tallygram.reading.formats.parsed import Parsed, one_document
from tallygram.reading.options import ReadOptions


def read_rtf(data: bytes, name: str, options: ReadOptions) -> Parsed:
    return one_document(rtf_to_text(data.decode("latin-1"), errors="replace").replace("\n", "\n\n"))
