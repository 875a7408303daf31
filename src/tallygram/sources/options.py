"""What a source is, and the options that go with one. Nothing heavy is imported here."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias, Union

from tallygram.core.running.budget import ResourceOptions
from tallygram.reading.options import ReadingOptions
from tallygram.tokens.rules.options import TokenOptions

if TYPE_CHECKING:
    import polars as pl

    from tallygram.reading.corpus import Corpus
    from tallygram.tokens.rules.settings import TokenSettings
    from tallygram.tokens.tokens import Tokens

Source: TypeAlias = Union[str, os.PathLike[str], "Corpus", "Tokens", "pl.LazyFrame", Iterable[Any]]
"""A path or glob, a saved index, a text, a collection of either, a data frame or column, a corpus or tokens."""


class TextOptions(ReadingOptions, TokenOptions, total=False):
    """How to read a source, and how to cut it into tokens."""


class SourceOptions(TextOptions, total=False):
    settings: "TokenSettings | None"
    """Another `Tokens`' or a model's settings, to start from."""


class ScalableOptions(SourceOptions, ResourceOptions, total=False):
    """Those of a job that can work past memory, or on a cluster."""
