"""What the report and the app choose where the user does not: the groups, the weights, the map and the model."""

from typing import Any

import polars as pl

from tallygram.lm.options import DEFAULT_ORDER
from tallygram.models.lm import LanguageModel
from tallygram.tokens.tokens import Tokens

MOST_IN_HEAT_MAP = 60
MAP_GUIDE = "Words that are used in similar surroundings lie close together. Only distance counts, not direction."
MAP_SPACE: dict[str, Any] = {"window": 8, "max_words": 3000, "dimensions": 0}
"""A map shows only common words, so rare ones and a reduction would cost time for nothing."""
MAP_WORDS, MAP_POWER = 120, 0.5
_FEW_GROUPS = 30
_MANY_DOCUMENTS = 100


def usual_field(meta: pl.DataFrame) -> str:
    """The sources or the documents; or, where those are too many to take in, the first field that has few values."""
    finest = "source" if meta["source"].n_unique() > 1 else "document"
    if meta[finest].n_unique() <= _MANY_DOCUMENTS:
        return finest
    return next((column.name for column in meta if 1 < column.n_unique() <= _FEW_GROUPS), finest)


def next_word_model(tokens: Tokens, order: int = DEFAULT_ORDER) -> LanguageModel:
    """The typing box's model. It has whole words and function words, even if the analyses stem or remove them."""
    if tokens.original is None:
        return LanguageModel.train(tokens, order)
    return LanguageModel.train(tokens, order, stopwords=None, stem=False)
