"""Reading word vectors: word2vec's text and binary formats, which fastText shares, and GloVe's, which has no header."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NoReturn

import numpy as np
import polars as pl

from tallygram.core.arrays import Array
from tallygram.core.errors import InputError
from tallygram.core.files import PathLike
from tallygram.core.strings import Strings
from tallygram.reading.files.archives import DAMAGE
from tallygram.reading.files.catalogue import HEAD_BYTES
from tallygram.reading.files.contents import unpacked
from tallygram.reading.files.protocol import damaged
from tallygram.reading.files.readers import recognise
from tallygram.semantics.geometry import unit_rows
from tallygram.semantics.options import Recipe
from tallygram.semantics.word_lookup import WordLookup
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings.vocabulary import Vocabulary

_CHUNK_ROWS, _CHUNK_BYTES = 1 << 12, 1 << 22
Chunks = Iterator[tuple[list[bytes], Array]]


class GivenWords(WordLookup):
    """Words that another program spelled. Their ``counts`` only keep the file's order, the commonest first."""

    is_counted = False

    def _spellings(self, word: str) -> list[str]:
        joined = "_".join(str(word).split())
        return [joined, *super()._spellings(joined)]

    def _why_absent(self, word: str, spelling: str) -> tuple[str, str]:
        return "has no vector in this file", "check its spelling"


def holds_vectors(path: PathLike) -> bool:
    if not Path(path).expanduser().is_file():
        return False
    try:
        with unpacked(path) as stream:
            return recognise(Path(path).name, stream.read(HEAD_BYTES), ()) == "vectors"
    except DAMAGE:
        # Whatever reads the file next will say what is wrong with it.
        return False


def read_vectors(path: PathLike) -> tuple[GivenWords, Array]:
    """The words, and their vectors at length 1. A word that is listed twice keeps its first."""
    try:
        with unpacked(path) as stream:
            words, parts = _words_and_parts(stream)
    except pl.exceptions.PolarsError as error:
        raise damaged(str(path), "a file of word vectors", "a line is not a word and its numbers") from error
    except (ValueError, *DAMAGE) as error:
        raise damaged(str(path), "a file of word vectors", error) from error
    vocabulary, ids = Vocabulary.build(Strings.from_texts(words))
    firsts = np.unique(ids, return_index=True)[1]
    vectors = np.empty((len(firsts), parts[0].shape[1]), np.float32)
    # From the last part back, so that the first listing of a word is written last.
    unplaced = len(ids)
    while parts:
        part = parts.pop()
        vectors[ids[unplaced - len(part) : unplaced][::-1]] = part[::-1]
        unplaced -= len(part)
    return GivenWords(vocabulary, len(ids) - firsts, np.arange(len(firsts)), TokenSettings(), Recipe()), vectors


def refuse_counts() -> NoReturn:
    raise InputError("These vectors came without the counts behind them, which this needs; train a space on text.")


def _words_and_parts(stream: io.BufferedReader) -> tuple[list[str], list[Array]]:
    first = stream.readline().removeprefix(codecs.BOM_UTF8)
    if header := re.fullmatch(rb"(\d+) (\d+)\s*", first):
        is_text = re.match(rb"\S+(?: [-+.\deE]+)+(?: *\r?\n|\Z)", stream.peek()[:HEAD_BYTES].rstrip(b" "))
        chunks = (_text_chunks if is_text else _binary_chunks)(stream, int(header[2]))
    else:
        chunks = _text_chunks(chain([first], stream), len(first.split()) - 1)
    words, parts = [], []
    for names, numbers in chunks:
        if len(numbers) != len(names) or not np.isfinite(numbers).all():
            raise ValueError("a number is missing or not finite")
        words += [name.decode(errors="replace") for name in names]
        parts.append(unit_rows(numbers))
    if not words or (header and len(words) != int(header[1])):
        raise ValueError(f"its first line promises another number of words than its {len(words):,}")
    return words, parts


def _text_chunks(lines: Iterator[bytes], width: int) -> Chunks:
    filled = filter(None, map(bytes.rstrip, lines))
    while chunk := list(islice(filled, _CHUNK_ROWS)):
        # A few of GloVe's words have spaces in them.
        ends = [line.find(b" ") if line.count(b" ") == width else len(line.rsplit(b" ", width)[0]) for line in chunk]
        numbers = b"\n".join(line[end + 1 :] for line, end in zip(chunk, ends, strict=True))
        schema = {str(column): pl.Float32 for column in range(width)}
        table = pl.read_csv(numbers, has_header=False, separator=" ", schema=schema)
        yield [line[:end] for line, end in zip(chunk, ends, strict=True)], table.to_numpy(order="c")


def _binary_chunks(stream: io.BufferedReader, width: int) -> Chunks:
    entry, data = re.compile(rb"(?s)\n?([^ ]*) (.{%d})" % (4 * width)), b""
    while block := stream.read(_CHUNK_BYTES):
        data, at, entries = data + block, 0, []
        while found := entry.match(data, at):
            entries.append(found)
            at = found.end()
        if not entries:
            return
        numbers = np.frombuffer(b"".join(found[2] for found in entries), "<f4")
        yield [found[1] for found in entries], numbers.reshape(-1, width)
        data = data[at:]
