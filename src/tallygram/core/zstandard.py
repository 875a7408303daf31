"""Zstandard, which Python has of its own from 3.14. Import this only when such a file is met, as few runs need it."""

import sys
from io import BufferedIOBase
from typing import IO

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Dumps of Reddit are packed with a window of 2 GB, which the library refuses unless it is told otherwise.
_LARGEST_WINDOW_BITS = 31


class Reader(zstd.ZstdFile):
    """Damage is an `OSError`, as it is in gzip and bzip2 files."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream, options={zstd.DecompressionParameter.window_log_max: _LARGEST_WINDOW_BITS})

    def read(self, size: int | None = -1) -> bytes:
        try:
            return super().read(size)
        except zstd.ZstdError as error:
            raise OSError(error) from error


def writer(file: IO[bytes]) -> BufferedIOBase:
    return zstd.ZstdFile(file, "wb", options={zstd.CompressionParameter.checksum_flag: True})
