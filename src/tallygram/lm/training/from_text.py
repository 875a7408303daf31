"""Training from text, in memory if it fits the budget and through temporary files if not."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tallygram.core.errors import InputError
from tallygram.lm.options import Recipe
from tallygram.lm.storage.model_words import ModelWords, cased_settings, choose_words, count_after_words, shows_case
from tallygram.lm.storage.trie import Trie
from tallygram.lm.training.branches import count_branches, estimate, held
from tallygram.lm.training.spilling import count_all_after_words, spilled_branches
from tallygram.sources.opening import apply_reading, source_settings
from tallygram.sources.sharding import tokens_or_shards
from tallygram.sources.shards import Shards
from tallygram.sources.stem_language import check_stem_language
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.stream import frequencies
from tallygram.tokens.tokens import Tokens

# Text without repeats has an n-gram of each order for each token, held as counts and then in the tree.
_BYTES_PER_TOKEN_AND_ORDER = 17


def model_settings(source: Any, options: Mapping[str, Any]) -> tuple[TokenSettings, TokenSettings, int]:
    """The settings of the model, those to read its text with, and how often a word must occur to be kept."""
    changes = {name: value for name, value in options.items() if name != "settings"}
    settings = (options.get("settings") or source_settings(source)).changed(**changes)
    # Rare words become the unknown word, as removing them would depend on which text is scored.
    least = settings.min_word_count
    if isinstance(source, Tokens) and source.original is None:
        return replace(settings, min_word_count=1), settings, least
    punctuation = options.get("punctuation", settings.punctuation or not settings.pretokenized)
    settings = replace(settings, punctuation=punctuation, min_word_count=1)
    return settings, cased_settings(settings), least


def train(source: Any, recipe: Recipe, options: Mapping[str, Any]) -> tuple[ModelWords, Trie]:
    source, options = apply_reading(source, options)
    settings, reading, least = model_settings(source, options)
    with tokens_or_shards(source, 10 + _BYTES_PER_TOKEN_AND_ORDER * recipe.order, settings=reading) as read:
        if not len(read):
            raise InputError("The training text is empty; give text with at least one word.")
        check_stem_language(read, options)
        after_words = None
        if reading.keep_case != settings.keep_case:
            if isinstance(read, Shards):
                after_words = count_all_after_words(read)
            else:
                after_words = count_after_words(read.ids, read.breaks, shows_case(read.vocabulary))
        model_words, new_ids = choose_words(
            read.vocabulary,
            read.frequencies,
            after_words,
            settings,
            max(least, recipe.least[0]),
            recipe.vocabulary_size,
        )
        if isinstance(read, Shards):
            # Beside the workspace, since Windows cannot remove a folder while the model maps a file in it.
            folder = Path(tempfile.gettempdir()) if "://" in read.space.folder else Path(read.space.folder).parent
            return model_words, estimate(
                *spilled_branches(read, model_words, new_ids, recipe), model_words, recipe, folder=folder
            )
        ids = model_words.marked(read.ids, read.breaks, new_ids, spare=recipe.order - 1)
    del read
    branches = list(count_branches(ids, np.zeros(len(ids), np.uint8), frequencies(ids, model_words.types), recipe))
    del ids
    return model_words, estimate(*held(branches, recipe.order), model_words, recipe)
