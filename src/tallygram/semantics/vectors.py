"""Dense vectors: which weights are reduced, and how much each direction then counts."""

import numpy as np

from tallygram.core.arrays import Array, Floats
from tallygram.core.errors import InputError, OptionError
from tallygram.core.options import spell
from tallygram.counts.matrices.cooccurrence import window_counts
from tallygram.counts.rows import RowCounts
from tallygram.semantics.contexts import presence
from tallygram.semantics.geometry import unit_rows
from tallygram.semantics.options import Recipe
from tallygram.semantics.ppmi import Weighting
from tallygram.semantics.reduction import truncated_svd
from tallygram.tokens.tokens import Tokens

_EXPORTED_DIMENSIONS = 100
# Chosen on the tuning half of the books of benchmarks/word_space.py.
_LEAST_WEIGHT, _WIDE_SHARE, _LEVELLED_SHARE, _FADED_SHARE = 0.5, 0.6, 0.2, 0.25
# Dropping faint weights speeds up the SVD. A shorter text would gain little time, and needs all its weights.
_TOKENS_WORTH_PRUNING = 1_000_000


def window_vectors(tokens: Tokens, recipe: Recipe, dimensions: int) -> Array:
    """An SVD of two PPMI matrices side by side.

    One counts a narrow window's left and right apart, which shows a word's grammar. The other counts a wider window,
    which shows its topic.
    """
    shares, least = presence(tokens, recipe), _LEAST_WEIGHT * (len(tokens) >= _TOKENS_WORTH_PRUNING)
    wide = Weighting(window_counts(tokens, 3 * recipe.window - 1, shares), recipe, least).all_rows()
    wide.counts *= _WIDE_SHARE
    near = Weighting(window_counts(tokens, recipe.window, shares, sided=True), recipe, least).all_rows()
    left, strengths = _directions([near, wide], dimensions, recipe.seed, is_asked=bool(recipe.dimensions))
    # Analogies need the strong directions to count for more, but the very strongest would drown the rest.
    levelled = np.minimum(strengths, strengths[int(_LEVELLED_SHARE * len(strengths))])
    # The weakest depend most on the random start, so they fade out.
    fading = np.linspace(1 / _FADED_SHARE, 0, len(strengths), endpoint=False).clip(max=1)
    return unit_rows(left * (np.sqrt(levelled) * fading).astype(np.float32))


def topic_vectors(counts: RowCounts, recipe: Recipe, dimensions: int) -> Array:
    """From each word's counts in sentences or documents."""
    weights = Weighting(counts, recipe).all_rows()
    return unit_rows(_directions([weights], dimensions, recipe.seed, is_asked=bool(recipe.dimensions))[0])


def likeness_vectors(weights: RowCounts, seed: int) -> Array:
    """Short vectors whose cosines come near those of the weights."""
    left, strengths = _directions([weights], _EXPORTED_DIMENSIONS, seed, is_asked=False)
    return unit_rows(left * strengths)


def _directions(parts: list[RowCounts], dimensions: int, seed: int, *, is_asked: bool) -> tuple[Array, Floats]:
    left, strengths = truncated_svd(parts, dimensions, seed)
    if not len(strengths):
        way_out = f"give more text, or lower {spell('shift')}"
        raise InputError(f"No word is commoner in any context than by chance; {way_out}.")
    if is_asked and len(strengths) < dimensions:
        raise OptionError(
            f"The contexts of these {len(left):,} words allow only {len(strengths)} dimensions, "
            f"not {dimensions}; lower {spell('dimensions')}, or make it 0."
        )
    return left, strengths
