"""The zip files that Word, OpenDocument and EPUB documents are."""

import io
import zipfile

from tallygram.reading.files.archives import DAMAGE, check_growth
from tallygram.reading.files.decoding import NotTextError
from tallygram.reading.files.protocol import Fields, InputFile, damaged
from tallygram.reading.formats.trees import Element, first_text, parse_xml

_DAMAGE = (*DAMAGE, ValueError)


class Package:
    def __init__(self, file: InputFile, kind: str) -> None:
        self._name, self._kind, self._packed, self._unpacked = file.name, kind, len(file.data), 0
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(file.data))
        except _DAMAGE as error:
            raise damaged(file.name, kind, error) from error
        self._members = {member.filename.replace("\\", "/"): member for member in self._archive.infolist()}

    def __contains__(self, path: str) -> bool:
        return path in self._members

    def read(self, path: str) -> bytes:
        if path not in self:
            raise damaged(self._name, self._kind, f"it lacks {path}")
        size = self._members[path].file_size
        self._unpacked += size
        check_growth(self._name, self._packed, self._unpacked)
        try:
            with self._archive.open(self._members[path]) as member:
                # Asked for everything, zipfile would unpack past the stated size before it checked.
                return member.read(size + 1)
        except _DAMAGE as error:
            raise damaged(self._name, self._kind, error) from error

    def tree(self, path: str) -> Element:
        return parse_xml(self.read(path), f"{self._name} ({path})")

    def properties(self, path: str) -> Fields:
        """The title, author and date in this part, if the package has it."""
        if path not in self:
            return {}
        return dublin_core(self.tree(path))

    def locked(self) -> NotTextError:
        return NotTextError(f"{self._name} is {self._kind} that is locked or copy-protected; get an open copy.")


def dublin_core(root: Element) -> Fields:
    date = first_text(root, ".//{*}created", ".//{*}creation-date", ".//{*}date")
    return {
        "title": first_text(root, ".//{*}title"),
        "author": first_text(root, ".//{*}initial-creator", ".//{*}creator"),
        "date": date and date.partition("T")[0],
    }
