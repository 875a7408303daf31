"""The distinct tokens of a text, in code-point order, so that comparing ids is comparing words."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools, Ids, Ints
from tallygram.core.container import Container
from tallygram.core.interning import Interner, distinct
from tallygram.core.strings import Strings
from tallygram.tokens.scanning.character_tables import CASELESS, DIGIT, LOWER, UNSPACED, UPPER, classes_in
from tallygram.tokens.spellings.forms import ARABIC_AND_HEBREW_VOWELS, HAMZA_SEATS

_FEW = 300
_DEEPEST_BYTE = 64
_LETTERS = 1 << LOWER | 1 << UPPER | 1 << CASELESS | 1 << UNSPACED
_DIGITS = 1 << DIGIT


class Vocabulary:
    """Token ``id`` is spelled ``vocabulary[id]``."""

    def __init__(self, strings: Strings) -> None:
        """``strings`` are distinct and sorted already; `build` takes any."""
        self.strings = strings

    @classmethod
    def build(cls, strings: Strings) -> tuple[Vocabulary, Ids]:
        """The vocabulary of these strings, and each one's id in it."""
        if len(strings) <= _FEW:
            data = strings.data.tobytes()
            words = [data[start:end] for start, end in pairwise(strings.offsets.tolist())]
            id_of = {word: number for number, word in enumerate(sorted(set(words)))}
            return cls(Strings.from_bytes(list(id_of))), np.array([id_of[word] for word in words], np.uint32)
        unique, places = distinct(strings)
        order = _code_point_order(unique)
        ids = np.empty(len(unique), np.uint32)
        ids[order] = np.arange(len(unique), dtype=np.uint32)
        return cls(unique.take(order)), ids[places]

    @classmethod
    def stored(cls, container: Container, name: str = "vocabulary") -> Vocabulary:
        """Open ``strings`` that were saved under ``name``."""
        strings = container.strings(name)
        with container.parsing():
            strings.data.tobytes().decode()
        starts = strings.offsets[:-1][strings.sizes > 0]
        container.check((strings.data[starts] & 0xC0 != 0x80).all(), "its vocabulary is not text")
        return cls(strings)

    def __len__(self) -> int:
        return len(self.strings)

    def __repr__(self) -> str:
        return f"<Vocabulary: {len(self):,} types>"

    def __getitem__(self, token_id: int) -> str:
        return self.strings[token_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self.strings.to_list())

    def __contains__(self, word: str) -> bool:
        return self.id_of(word) is not None

    def __reduce__(self) -> tuple[type[Vocabulary], tuple[Strings]]:
        return Vocabulary, (self.strings,)

    def id_of(self, word: str) -> int | None:
        """The id of a token that is spelled exactly so."""
        place = bisect_left(self, word)
        return place if place < len(self) and self[place] == word else None

    def ids_of(self, strings: Strings) -> Ids:
        """The id of each string, or `ABSENT`."""
        return self.interner.find(strings)

    def take(self, ids: Array) -> Vocabulary:
        """The vocabulary of these ascending ids."""
        return Vocabulary(self.strings.take(ids))

    @cached_property
    def series(self) -> pl.Series:
        return self.strings.to_series("word")

    @cached_property
    def unvowelled(self) -> pl.Series:
        """`series` as `forms.unvowelled` has it."""
        return self.series.str.replace_all(ARABIC_AND_HEBREW_VOWELS, "").str.replace_many(HAMZA_SEATS)

    @cached_property
    def classes(self) -> Ints:
        return classes_in(self.strings)

    @property
    def has_letter(self) -> Bools:
        return (self.classes & _LETTERS).astype(np.bool_)

    @property
    def is_number(self) -> Bools:
        """Digits and no letter."""
        return (self.classes & _DIGITS).astype(np.bool_) & ~self.has_letter

    @cached_property
    def interner(self) -> Interner:
        interner = Interner(len(self))
        interner.add(self.strings)
        return interner


def _code_point_order(strings: Strings) -> Ints:
    """A most-significant-digit radix sort, since the order of UTF-8 bytes is that of code points.

    Each round sorts the strings that still tie by one 64-bit key: their rank so far, and then their next few bytes.
    The last few ties are left to Python.
    """
    order = np.arange(len(strings))
    tied, ranks, depth = order.copy(), np.zeros(len(strings), np.uint64), 0
    padded = np.append(strings.data, np.zeros(_DEEPEST_BYTE + 8, np.uint8))
    eight_bytes = np.ndarray(len(padded) - 7, ">u8", padded, strides=(1,))
    while len(tied) > _FEW and depth < _DEEPEST_BYTE:
        width = min((64 - int(ranks[-1]).bit_length()) // 8, 7)
        rows = order[tied]
        starts = strings.offsets[rows] + depth
        beyond = (8 * (width - np.clip(strings.offsets[rows + 1] - starts, 0, width))).astype(np.uint64)
        keys = ranks << (8 * width) | eight_bytes[starts] >> (64 - 8 * width) >> beyond << beyond
        by_key = np.argsort(keys)
        order[tied], keys = rows[by_key], keys[by_key]
        repeats = np.append(False, keys[1:] == keys[:-1])
        still = repeats | np.roll(repeats, -1)
        tied, ranks, depth = tied[still], np.cumsum(~repeats[still], dtype=np.uint64), depth + width
    rest = order[tied]
    order[tied] = rest[sorted(range(len(rest)), key=strings.take(rest).to_list().__getitem__)]
    return order
