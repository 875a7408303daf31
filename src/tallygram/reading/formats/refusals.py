"""Files that people take for documents, and that we cannot read. Each is told what it is."""

from typing import NoReturn

from tallygram.reading.files.decoding import NotTextError
from tallygram.reading.files.protocol import InputFile


def refuse_old_word(file: InputFile) -> NoReturn:
    if "EncryptedPackage".encode("utf-16-le") in file.data:
        raise NotTextError(f"{file.name} is an Office file that is locked with a password; save a copy without one.")
    raise NotTextError(f"{file.name} is in the old format of Word (.doc) or another Office program; save it as .docx.")


def refuse_image(file: InputFile) -> NoReturn:
    raise NotTextError(f"{file.name} is an image; if it shows text, run it through an OCR program first.")


def refuse_package(file: InputFile) -> NoReturn:
    raise NotTextError(f"{file.name} is in a program's own format; save it as PDF, CSV, SRT or plain text.")
