"""The counts that a model is estimated from, and the pass that turns them into a trie.

A *branch* holds all the n-grams, of every order, whose first token lies in one range of ids. Branches are counted and
smoothed independently, on threads or from disk. Only the discounts and the unigrams' probabilities need figures from
all of them, which a `Census` gathers in between. `smoothing` has the formulas.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ids, Ints, offsets_from
from tallygram.core.compiling.kernels import kernel
from tallygram.core.progress import track
from tallygram.core.running.threads import thread_map
from tallygram.counts.ngrams.prefix_tree import Level, grow_branch
from tallygram.counts.ngrams.sorting import map_blocks
from tallygram.lm.options import KNESER_NEY, Recipe
from tallygram.lm.storage.model_words import MARKERS, ModelWords
from tallygram.lm.storage.packing import Nodes, TrieWriter
from tallygram.lm.storage.quantizing import quantized
from tallygram.lm.storage.recurrence import outcomes
from tallygram.lm.storage.trie import Trie, encode
from tallygram.lm.training.smoothing import SPECTRUM_WIDTH, Estimator
from tallygram.tokens.positions.sorting import Block


@dataclass(eq=False)
class Census:
    """What must be known of all the branches before any can be estimated."""

    sizes: Ints
    """For each level, how many n-grams are kept."""
    spectrum: Ints
    """For each level, how many n-grams had each of the lowest counts, before any was pruned."""
    unigrams: list[Ints]
    """Rows of an id and its count."""

    @classmethod
    def total(cls, parts: Iterable[Census], order: int) -> Census:
        total = cls(np.zeros(order, np.int64), np.zeros((order, SPECTRUM_WIDTH), np.int64), [])
        for part in parts:
            total.sizes += part.sizes
            total.spectrum += part.spectrum
            total.unigrams += part.unigrams
        return total


@dataclass(eq=False)
class Branch:
    """The kept n-grams of a range of first tokens: for each field, an array for each level."""

    words: list[Ids]
    counts: list[Array]
    """Raw counts, or for Kneser-Ney below the highest order, the numbers of distinct tokens seen before."""
    degrees: list[Ids]
    """How many kept children each node has in the next level."""
    pruned: list[Array]
    """The summed counts of each node's children that were too rare to keep; empty if there is no minimum count."""
    spectrum: Ints

    @classmethod
    def of(cls, levels: Sequence[Level], recipe: Recipe) -> Branch:
        continued = len(levels) - 1 if recipe.smoothing == KNESER_NEY else 0
        counts = [level.predecessors if depth < continued else level.counts for depth, level in enumerate(levels)]
        spectrum = np.array([_spectrum(level_counts) for level_counts in counts])
        words, degrees = [level.words for level in levels], [level.degrees for level in levels]
        branch = cls(words, counts, degrees, [counts[0][:0].copy()] * len(levels), spectrum)
        for depth in range(len(levels) - 1, 0, -1):
            if recipe.least[depth] > 1:
                branch._prune(depth, levels[depth].counts >= recipe.least[depth])
        return branch

    @classmethod
    def from_arrays(cls, arrays: list[Array]) -> Branch:
        """The reverse of `arrays`. The census is not kept."""
        return cls(arrays[0::4], arrays[1::4], arrays[2::4], arrays[3::4], np.empty(0, np.int64))

    def arrays(self) -> list[Array]:
        return [
            array for level in zip(self.words, self.counts, self.degrees, self.pruned, strict=True) for array in level
        ]

    def census(self) -> Census:
        unigrams = np.column_stack([self.words[0], self.counts[0]]).astype(np.int64)
        return Census(np.array([len(words) for words in self.words]), self.spectrum, [unigrams])

    def _prune(self, depth: int, kept: Array) -> None:
        """Drop the n-grams of one level that are not ``kept``, and add their counts to their parents' ``pruned``."""
        bounds = offsets_from(self.degrees[depth - 1])
        self.degrees[depth - 1] = np.diff(offsets_from(kept)[bounds]).astype(np.uint32)
        pruned = np.diff(offsets_from(self.counts[depth] * ~kept)[bounds])
        self.pruned[depth - 1] = pruned.astype(self.counts[depth].dtype)
        rows = np.flatnonzero(kept)
        for arrays in (self.words, self.counts, self.degrees, self.pruned):
            arrays[depth] = arrays[depth][rows] if len(arrays[depth]) else arrays[depth]


def count_branches(ids: Ids, breaks: Bytes, firsts: Ints, recipe: Recipe) -> Iterator[Branch]:
    """Count the n-grams at each position from which ``order`` ids span no gap.

    The ids include the sentence markers. ``firsts`` is how often each id stands at such a position.
    """
    types = len(firsts)

    def count(block: Block) -> Branch:
        levels = grow_branch(ids, block.positions, recipe.order, types, types - 1, types - len(MARKERS))
        return Branch.of(levels, recipe)

    return map_blocks(ids, breaks, firsts, recipe.order, count)


def held(branches: list[Branch], order: int) -> tuple[Census, Iterator[Branch]]:
    """What `estimate` takes, for branches in memory. Each is freed as it is used."""
    branches.reverse()
    return Census.total(map(Branch.census, branches), order), (branches.pop() for _ in range(len(branches)))


def estimate(
    census: Census,
    branches: Iterable[Branch],
    model_words: ModelWords,
    recipe: Recipe,
    *,
    has_markers: bool = True,
    folder: Path | None = None,
) -> Trie:
    """Make the tree of these branches, which come in order. With a ``folder``, it is kept in a file there."""
    counts = np.zeros(model_words.types, np.int64)
    for rows in census.unigrams:
        counts[rows[:, 0]] = rows[:, 1]
    counts[model_words.start] = 0
    estimator = Estimator(
        recipe, np.array([_spectrum(counts), *census.spectrum[1:]]), outcomes(model_words.end, has_markers)
    )

    def smoothed(branch: Branch) -> list[Nodes]:
        codes = map(encode, estimator.numbers(branch.counts, branch.degrees, branch.pruned))
        return [Nodes(*level) for level in zip(branch.words, codes, branch.degrees, strict=True)]

    numbers = np.full((model_words.types, min(recipe.order, 2)), estimator.childless_weight)
    numbers[:, 0] = estimator.unigrams(counts)
    numbers[model_words.start, 0] = 0
    numbers[model_words.end, 0] *= has_markers
    # Level 0 has a node for every id, so it is filled in as the branches pass and written last.
    root = Nodes(np.arange(model_words.types, dtype=np.uint32), encode(numbers), np.zeros(model_words.types, np.uint32))
    writer = TrieWriter([model_words.types, *census.sizes[1:]], folder=folder)
    with track("Estimating", int(census.sizes.sum())) as advance:
        for levels in thread_map(smoothed, branches):
            for level, nodes in enumerate(levels[1:], 1):
                writer.add(level, nodes)
            if recipe.order > 1:
                root.codes[levels[0].words, 1], root.degrees[levels[0].words] = levels[0].codes[:, 1], levels[0].degrees
            advance(sum(len(nodes.words) for nodes in levels))
    writer.add(0, root)
    trie = writer.finish()
    return trie if recipe.quantize is None else quantized(trie, recipe.quantize, folder)


def _spectrum(counts: Array) -> Ints:
    spectrum = np.zeros(SPECTRUM_WIDTH, np.int64)
    _count_counts(counts, spectrum)
    return spectrum


@kernel
def _count_counts(counts: Array, spectrum: Ints) -> None:
    for count in range(1, len(spectrum)):
        equal = 0
        for index in range(len(counts)):
            equal += int(counts[index] == count)
        spectrum[count] = equal
