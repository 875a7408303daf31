"""Files that people take for documents, and that we cannot read. Each is told what it is."""

from typing import NoReturn

from tallygram.reading.files.decoding import NotTextError
from tallygram.reading.options import ReadOptions


def refuse_old_word(data: bytes, name: str, options: ReadOptions) -> NoReturn:
    if "EncryptedPackage".encode("utf-16-le") in data:
        raise NotTextError(f"{name} is an Office file that is locked with a password; save a copy without one.")
    raise NotTextError(f"{name} is in the old format of Word (.doc) or another Office program; save it as .docx.")


def refuse_image(data: bytes, name: str, options: ReadOptions) -> NoReturn:
    raise NotTextError(f"{name} is an image; if it shows text, run it through an OCR program first.")


def refuse_package(data: bytes, name: str, options: ReadOptions) -> NoReturn:
    raise NotTextError(f"{name} is in a program's own format; save it as PDF, CSV, SRT or plain text.")
