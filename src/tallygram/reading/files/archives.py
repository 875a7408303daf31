"""The members of zip and tar files, under the names that their makers gave them."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import IO, Self

from tallygram.core.errors import InputError, LimitError
from tallygram.reading.files.paths import natural_order

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, RuntimeError)
"""What the standard library raises for an archive or a compressed file that is damaged."""
# Flags of a zip file's member, and the Unix file type of a link.
_UTF8_NAME, _LOCKED = 0x800, 0x1
_LINK_MODE = 0o12

Members = Iterator[tuple[list[str], IO[bytes] | None]]
"""Each member's path, and its content, which is ``None`` for a link."""
# Text shrinks about fivefold, and logs or padded tables perhaps fiftyfold.
MOST_EXPANSION = 500
_FREE_EXPANSION_BYTES = 1 << 27


def check_growth(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(_FREE_EXPANSION_BYTES, MOST_EXPANSION * packed):
        raise LimitError(
            f"{name} expands more than {MOST_EXPANSION} times, which no real text does; "
            "if you trust it, unpack it first."
        )


def is_zip(head: bytes) -> bool:
    return head.startswith((b"PK\3\4", b"PK\5\6"))


def is_tar(head: bytes) -> bool:
    return head[257:263] in {b"ustar\0", b"ustar "}


def _path(name: str) -> list[str]:
    return [part for part in PurePosixPath(name).parts if part.strip("/") not in {"", ".."}]


def _zip_name(member: zipfile.ZipInfo) -> str:
    """Many programs write UTF-8 without saying so, and some on Windows write backslashes."""
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def zip_members(stream: IO[bytes]) -> Members:
    with zipfile.ZipFile(stream if stream.seekable() else io.BytesIO(stream.read())) as archive:
        named = [(_zip_name(member), member) for member in archive.infolist()]
        for name, member in sorted(named, key=lambda pair: natural_order(pair[0])):
            if member.flag_bits & _LOCKED:
                raise InputError(f"{name} is locked with a password; unpack its zip file first.")
            if member.external_attr >> 28 == _LINK_MODE:
                yield _path(name), None
            elif not name.endswith("/"):
                with archive.open(member) as inner:
                    yield _path(name), inner


class _CheckedHeader(tarfile.TarInfo):
    """tarfile takes a bad or missing header for the archive's end, unless it is the first."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            # A block of zeros, which is the true end.
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError("it is cut short or damaged") from error


def tar_members(stream: IO[bytes]) -> Members:
    with tarfile.open(fileobj=stream, mode="r|", bufsize=1 << 18, tarinfo=_CheckedHeader) as archive:
        for member in archive:
            if not member.isdir():
                yield _path(member.name), archive.extractfile(member) if member.isfile() else None
        # Only reading to the end checks a compressed file's sum, and shows a header that was wiped.
        rest: IO[bytes] = archive.fileobj  # type: ignore[assignment]
        while block := rest.read(1 << 16):
            if block.strip(b"\0"):
                raise tarfile.ReadError("it goes on after its end mark, so it is damaged or several joined")
