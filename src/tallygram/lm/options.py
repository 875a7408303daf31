"""The options of training, and the names of a model's files, with their checks. Nothing heavy is imported here."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Literal, get_args

from tallygram.core.errors import OptionError, check_choice, listing
from tallygram.core.files import PathLike, check_export_name, extension_of
from tallygram.core.options import spell

Words = PathLike | Iterable[str]
"""A file of words, or the words themselves."""
Smoothing = Literal["kneser-ney", "mle", "add-k", "stupid-backoff"]
KNESER_NEY, MAXIMUM_LIKELIHOOD, ADD_K, STUPID_BACKOFF = METHODS = get_args(Smoothing)
IMPORTED = "arpa"
"""In place of a smoothing, for a model whose probabilities were read from a file."""
KEYBOARD_EXTENSIONS = ("combined", "tsv")
EXPORT_EXTENSIONS = ("arpa", *KEYBOARD_EXTENSIONS)
_NOT_WRITTEN = {
    "dict": "Android's compiled dictionary; export to .combined, which its dicttool compiles",
    **dict.fromkeys(("kmp", "js"), "Keyman's compiled model; export to .tsv, which Keyman Developer compiles"),
    **dict.fromkeys(("csv", "json", "jsonl"), "a table, which a model is not; end it in .lm, .arpa or .tsv"),
}
DEFAULT_ORDER = 4
HIGHEST_ORDER = 64


def check_exported_name(path: PathLike) -> None:
    if (extension := extension_of(path)) in _NOT_WRITTEN:
        raise OptionError(f"The name {path} stands for {_NOT_WRITTEN[extension]}.")
    check_export_name(path, "arpa")


def check_saved_name(path: PathLike) -> None:
    """Our own files are mapped, so they cannot be compressed."""
    extension = extension_of(path)
    if extension in EXPORT_EXTENSIONS:
        raise OptionError(f"The name {path} stands for another format than ours; export the model, or end it in .lm.")
    if extension != "bin":  # Many tools use .bin, so our own files may too.
        check_exported_name(path)
    if extension != Path(path).suffix.lower().removeprefix("."):
        raise OptionError(f"Our model files are not compressed; end the name {path} in .lm, or export to .arpa.gz.")


def entries_of(words: Words) -> list[str]:
    from tallygram.reading.lists import read_word_list

    return read_word_list(words) if isinstance(words, str | os.PathLike) else list(words)


def check_whole(name: str, value: object, least: int, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"from {least} to {most}" if most < math.inf else f"of at least {least}"
        raise OptionError(f"{spell(name)} must be a whole number {span}, not {value!r}.")


@dataclass(frozen=True)
class Recipe:
    """The options of `LanguageModel.train`, checked before any text is read."""

    order: int
    smoothing: str = KNESER_NEY
    k: float | None = None
    min_count: int | Iterable[int] = 1
    vocabulary_size: int | None = None
    quantize: int | None = None

    def __post_init__(self) -> None:
        check_whole("order", self.order, 1, HIGHEST_ORDER)
        object.__setattr__(self, "order", int(self.order))
        check_choice("smoothing", self.smoothing, METHODS)
        if self.k is not None and self.smoothing != ADD_K:
            raise OptionError(
                f"{spell('k')} has no effect on {self.smoothing}; give {spell('smoothing', ADD_K)} or leave it out."
            )
        if self.k is not None and not 1e-100 <= self.k <= 1e100:
            raise OptionError(f"{spell('k')} must be a number above 0, not {self.k}.")
        if self.vocabulary_size is not None:
            check_whole("vocabulary_size", self.vocabulary_size, 1)
        if self.quantize is not None:
            check_whole("quantize", self.quantize, 2, 16)
        least = list(self.min_count) if isinstance(self.min_count, Iterable) else [self.min_count]
        for count in least or [0]:
            check_whole("min_count", count, 1)
        if not isinstance(self.min_count, Iterable) and self.order > 1:
            least.insert(0, 1)
        if len(least) > self.order or least != sorted(least):
            raise OptionError(
                f"Give up to {self.order} minimum counts, from words up and never falling, not {listing(least)}."
            )
        object.__setattr__(self, "min_count", (*map(int, least), *[int(least[-1])] * (self.order - len(least))))

    @property
    def least(self) -> list[int]:
        """The minimum count of each order."""
        assert isinstance(self.min_count, tuple)
        return list(self.min_count)
