import logging
import os
from functools import partialmethod
from pathlib import Path

import pytest

from tallygram.cli.main import run

BATCHING = ("batching.batches", "corpus", "batching.plain_text", "strings", "tables.rows")


@pytest.fixture(scope="session", autouse=True)
def samples_keep_their_line_ends():
    """Windows would turn each LF that a test writes into CRLF, which filters then pass through as they should."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "write_text", partialmethod(Path.write_text, newline="\n"))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of reference data, which is not part of the project."""
    folder = os.environ.get("TALLYGRAM_DATA")
    if not folder:
        pytest.skip("needs the reference data; set TALLYGRAM_DATA to its folder")
    return Path(folder).resolve()


@pytest.fixture
def cli(capfd):
    """Run the command in this process; returns its status, output and error text."""

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return (status, *capfd.readouterr())

    return call


@pytest.fixture
def notices(caplog):
    """A function that returns the library's notices so far, as one text."""
    caplog.set_level(logging.WARNING, "tallygram")
    return lambda: "\n".join(caplog.messages)


@pytest.fixture
def tiny_chunks(monkeypatch):
    """Shrink every unit of work, so that small inputs cross many borders."""
    for name, size in {
        **{f"reading.{module}.BATCH_BYTES": 700 for module in BATCHING},
        "tokens.pieces.PIECE_BYTES": 150,
        "tokens.stream.SLICE_TOKENS": 37,
        "tokens.positions.sorting.BLOCK_TOKENS": 29,
        "tokens.positions.sorting.SLICE_TOKENS": 41,
        "counts.rows.CHUNK_TOKENS": 53,
    }.items():
        monkeypatch.setattr(f"tallygram.{name}", size)
