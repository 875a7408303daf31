"""The benchmarks' inputs: the reference data, unpacked once into a scratch folder."""

import itertools
import lzma
import os
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

SCRATCH = Path(os.environ.get("TALLYGRAM_SCRATCH", Path(tempfile.gettempdir(), "tallygram-benchmarks")))


def data() -> Path:
    if "TALLYGRAM_DATA" not in os.environ:
        sys.exit("Set TALLYGRAM_DATA to the folder of reference data.")
    return Path(os.environ["TALLYGRAM_DATA"])


def prepared(name: str, make: Callable[[Path], object]) -> Path:
    """A file or folder in the scratch folder, which ``make`` writes the first time."""
    path = SCRATCH / name
    if not path.exists():
        SCRATCH.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
            make(Path(folder, name))
            shutil.move(Path(folder, name), path)
    return path


def books() -> Path:
    """A folder of 239 English books: 138 MB, 24 million words."""

    def unpack(folder: Path) -> None:
        for archive in sorted(data().glob("books/books-*.tar.xz")):
            with tarfile.open(archive) as tar:
                tar.extractall(folder, filter="data")

    return prepared("books", unpack)


def one_book() -> Path:
    """A folder with a single book, to warm up on."""

    def copy(folder: Path) -> None:
        folder.mkdir()
        shutil.copy(min(books().iterdir()), folder)

    return prepared("one-book", copy)


def unpacked(relative: str) -> Path:
    """One of the reference data's xz files, as plain text."""
    source = data() / relative
    return prepared(source.stem, lambda path: path.write_bytes(lzma.decompress(source.read_bytes())))


def prose(language: str) -> Path:
    """Prose in ru, de, zh or hi."""
    return unpacked(f"books/multilingual/{language}.txt.xz")


def synthetic(words: int = 100_000_000) -> Path:
    """A folder of about this many words: the books, then copies with words swapped within frequency bands.

    The swaps keep the vocabulary and its frequencies, and keep most n-grams from repeating.
    """

    def write(folder: Path) -> None:
        import numpy as np

        import tallygram as tg
        from tallygram.core.strings import Strings, substrings

        folder.mkdir()
        # Splitting at spaces alone keeps each word's case and punctuation.
        tokens = tg.tokenize(books(), pretokenized=True, keep_text=True)
        by_rank = np.argsort(-tokens.frequencies, kind="stable")
        bands = np.log2(np.arange(len(by_rank)) + 8).astype(int)
        texts, written = tokens.text.texts, 0
        for copy in itertools.count():
            swap = np.empty(len(by_rank), np.uint32)
            shuffled = np.lexsort((np.random.default_rng(copy).random(len(bands)), bands))
            swap[by_rank] = by_rank[shuffled] if copy else by_rank
            for book, (start, stop) in enumerate(itertools.pairwise(tokens.documents)):
                if written >= words:
                    return
                # The white space after each word stays as it was.
                spans = tokens.stream.spans[start:stop].astype(np.int64) + texts.offsets[book]
                spaces = substrings(texts.data, spans[:, 1], np.append(spans[1:, 0], texts.offsets[book + 1]))
                pieces = Strings.concat([tokens.vocabulary.strings.take(swap[tokens.ids[start:stop]]), spaces])
                text = pieces.join_rows(np.arange(len(pieces)).reshape(2, -1).T).data
                (folder / f"{copy}-{book}.txt").write_bytes(text.data)
                written += stop - start

    return prepared(f"synthetic-{words}", write)
