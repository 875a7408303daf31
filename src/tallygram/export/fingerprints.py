"""`Input`: some files that a result was made from, named without their folders, and a fingerprint of their bytes."""

import os
import re
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xxhash

from tallygram.core.files import OPENING, starts_container
from tallygram.reading.files.paths import STANDARD_INPUT, File, printable

_MOST_NAMES = 30
_BLOCK_BYTES = 1 << 20
# Recordings and pictures that lie beside the texts in a folder are not read as text, and may dwarf it.
_MEDIA = re.compile(r"(?i)\.(wav|mp[34]|m4[av]|flac|ogg|wma|mov|avi|mkv|webm|png|jpe?g|tiff?|gif|webp|heic)$")


@dataclass(frozen=True)
class Input:
    given: Sequence[Any]
    """The paths or globs, as the user gave them."""
    files: Sequence[File]
    read_at: int
    """A file that has changed since this time may not be what was read."""

    @property
    def names(self) -> list[str]:
        return ["FILES"] if len(self.given) > _MOST_NAMES else list(map(last_name, self.given))

    def fingerprint(self) -> str | None:
        """XXH3-128 of the files' sorted digests, or ``None`` if the bytes that were read cannot be had again."""
        try:
            digests = [self._digest(file) for file in self.files if file.listed or not _MEDIA.search(file.name)]
        except OSError:
            return None
        return "xxh3:" + xxhash.xxh3_128_hexdigest(b"".join(sorted(digests))) if digests and all(digests) else None

    def _digest(self, file: File) -> bytes:
        """Empty for a pipe, or for a file that has changed."""
        if file.path == STANDARD_INPUT or not stat.S_ISREG((status := os.stat(file.path)).st_mode):  # noqa: PTH116
            return b""
        if status.st_size != file.size or max(status.st_mtime_ns, status.st_ctime_ns) > self.read_at:
            return b""
        with open(file.path, "rb", buffering=0) as opened:  # noqa: PTH123 (a Path for each file costs as much again)
            digest = xxhash.xxh3_128(head := opened.read(8 + len(OPENING)))
            if starts_container(head):
                # The header of an index or a model holds a checksum of each array, so it stands for them all.
                digest.update(opened.read(min(int.from_bytes(head[:8], "little"), file.size)))
            else:
                while block := opened.read(_BLOCK_BYTES):
                    digest.update(block)
        return digest.digest()


def last_name(path: Any) -> str:
    """A path without the folders above it. The home folder's own name is usually that of the user."""
    whole = os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111 (links keep their names)
    return "~" if whole == os.path.expanduser("~") else printable(Path(whole).name)  # noqa: PTH111
