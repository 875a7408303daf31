"""`WordSpace`: which words are used like this one?"""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Self, Unpack

from tallygram.core.errors import LimitError, OptionError, check_at_least, listing
from tallygram.core.files import PathLike
from tallygram.core.options import Option, spell
from tallygram.core.progress import notice
from tallygram.models.declaration import Command, Model, Top
from tallygram.semantics.options import KIND, Context, Recipe
from tallygram.sources.options import Source, SourceOptions

if TYPE_CHECKING:
    import polars as pl

    from tallygram.core.arrays import Array, Floats
    from tallygram.counts.rows import RowCounts
    from tallygram.semantics.contexts import Contexts
    from tallygram.semantics.geometry import DenseRows, SparseRows
    from tallygram.semantics.ppmi import Weighting
    from tallygram.semantics.word_lookup import WordLookup

MOST_COMPARED = 5000
# Cosines that differ by rounding alone must tie, so that the spelling settles their order.
_DECIMALS = 12


def parse_words(text: str) -> list[str]:
    from tallygram.reading.lists import read_word_list

    return read_word_list(text) if os.path.isfile(text) else text.replace(",", " ").split()  # noqa: PTH113


Word = Annotated[str, Option("", positional=True)]
Words = Annotated[
    Iterable[str], Option("Words parted by commas, or a file of them.", parse=parse_words, positional=True)
]
Power = Annotated[float, Option("The distance is 1 - cosine^P.", metavar="P")]


@Model(
    command="space",
    summary="Train, map, query and export word spaces.",
    kind=KIND,
    recipe=Recipe,
    trains_on_demand=True,
)
class WordSpace:
    """Words as rows of PPMI weights over their contexts, or as dense vectors reduced from those.

    Examples
    --------
    >>> space = WordSpace.train(["I drink hot tea. I drink hot milk. Dogs chase cats."], min_count=1)
    >>> space.similar("Tea", top=1)["word"].item()
    'milk'
    >>> space.why("tea", "milk")["context"].to_list()
    ['hot', 'drink', 'i']
    """

    def __init__(
        self, lookup: "WordLookup", contexts: "Contexts | Callable[[], Contexts]", vectors: "Array | None"
    ) -> None:
        self._lookup, self._given_contexts = lookup, contexts
        self.vectors = vectors
        """A row of length 1 for each of `words`; ``None`` if the space is not reduced."""

    def __reduce__(self) -> tuple[Any, ...]:
        contexts = self._contexts if self._lookup.is_counted else self._given_contexts
        return type(self), (self._lookup, contexts, self.vectors)

    @classmethod
    @Command("space train", "Make a word space and save it.", "books/ -o books.space")
    def train(
        cls,
        source: Source,
        *,
        context: Context = Recipe.context,
        window: int = Recipe.window,
        downweight: bool = Recipe.downweight,
        min_count: int = Recipe.min_count,
        max_words: int | None = None,
        min_sentence_length: int = Recipe.min_sentence_length,
        smoothing: float = Recipe.smoothing,
        shift: float = Recipe.shift,
        discount: float = Recipe.discount,
        dimensions: int | None = None,
        seed: int = Recipe.seed,
        **options: Unpack[SourceOptions],
    ) -> Self:
        """Count each word's contexts, weight them, and reduce the weights if there is text enough.

        ``weight = max(0, pmi - log2(shift)) * n / (n + discount)`` for a count n, where
        ``pmi = log2(p(context | word) / p(context))`` and ``p(context)`` is proportional to its total to the
        power ``smoothing``. Textbook PPMI is ``smoothing=1, discount=0``.

        Parameters
        ----------
        context
            ``"window"`` (the words nearby), ``"sentence"`` or ``"document"``.
        window, downweight
            How far a window reaches on each side; whether very common words count for less, and take less room in it.
        min_count, max_words
            Leave out the words that occur less often, and all but this many of the commonest.
        min_sentence_length
            Leave out the sentences that then have fewer words.
        dimensions
            Reduce to this many by truncated SVD, or not at all if 0. By default a text under a million words
            is not reduced, and a longer one gets 100 to 300.
        """
        import numpy as np

        from tallygram.semantics.contexts import count_contexts, counted_tokens
        from tallygram.semantics.vectors import topic_vectors, window_vectors
        from tallygram.semantics.word_lookup import WordLookup
        from tallygram.sources.opening import as_tokens

        if "min_word_count" in options:
            # Dropping rare words here, and not in the tokeniser, lets a query say that a word was too rare.
            min_count = options.pop("min_word_count")
        recipe = Recipe(
            context, window, downweight, min_count, max_words, min_sentence_length,
            smoothing, shift, discount, dimensions, seed,
        )  # fmt: skip
        tokens = as_tokens(source, **options)
        kept = counted_tokens(tokens, recipe)
        rows = tokens.vocabulary.ids_of(kept.vocabulary.strings).astype(np.int64)
        lookup = WordLookup(tokens.vocabulary, tokens.frequencies, rows, tokens.settings, recipe)
        wanted = recipe.dimensions_for(len(tokens))
        del tokens
        contexts = count_contexts(kept, recipe)
        if not wanted:
            return cls(lookup, contexts, None)
        if recipe.context == "window":
            return cls(lookup, contexts, window_vectors(kept, recipe, wanted))
        return cls(lookup, contexts, topic_vectors(contexts[1], recipe, wanted))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a saved space, or vectors in word2vec's or GloVe's format, which have no `counts`."""
        from tallygram.core.container import is_container
        from tallygram.semantics.space_file import open_space

        if is_container(path) or not cls.loads_foreign(path):
            return cls(*open_space(path))
        from tallygram.semantics.given_vectors import read_vectors, refuse_counts

        lookup, vectors = read_vectors(path)
        return cls(lookup, refuse_counts, vectors)

    @staticmethod
    def loads_foreign(path: PathLike) -> bool:
        """Whether this is a file of vectors, which `load` reads though it is no saved space."""
        from tallygram.semantics.given_vectors import holds_vectors

        return holds_vectors(path)

    def save(self, path: PathLike) -> None:
        from tallygram.semantics.space_file import save_space

        save_space(path, self._lookup, self._contexts, self.vectors)

    def export(self, path: PathLike) -> None:
        """Write the vectors in word2vec's format, commonest word first, less the words that have none.

        A name in ``.bin`` gives the binary format, and a further ``.gz``, ``.bz2``, ``.xz`` or ``.zst`` compresses.
        """
        import numpy as np

        from tallygram.counts.ranking import ranked_rows
        from tallygram.semantics.space_file import write_vectors
        from tallygram.semantics.vectors import likeness_vectors

        vectors = self.vectors
        if vectors is None:
            vectors = likeness_vectors(self._weighting.all_rows(), self._lookup.recipe.seed)
            notice(f"This space is sparse, so it was reduced to {vectors.shape[1]} dimensions; cosines will differ.")
        order = ranked_rows(self._frequencies)
        if not (has_vector := np.asarray(vectors.any(axis=1))[order]).all():
            lacking = [self.words[row] for row in order[~has_vector]]
            notice(f"Left out for having no vector: {listing(lacking)}.")
            order = order[has_vector]
        write_vectors([self.words[row] for row in order], vectors[order], path)

    def __len__(self) -> int:
        return len(self._lookup.kept)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._lookup.find(word) is not None

    def __repr__(self) -> str:
        shape = "sparse" if self.vectors is None else f"{self.vectors.shape[1]} dimensions"
        return f"<WordSpace: {len(self):,} words, {shape}>"

    @property
    def description(self) -> str:
        """What the command calls it when it is saved."""
        return f"a space of {len(self):,} words"

    @property
    def words(self) -> list[str]:
        """The names of the rows, in code-point order."""
        return self._lookup.words

    @property
    def contexts(self) -> list[str]:
        """The names of the columns: words, documents, or the first counted words of each sentence."""
        return self._contexts[0].to_list()

    @property
    def counts(self) -> Any:
        """A SciPy sparse array of `words` by `contexts`."""
        return self._contexts[1].to_scipy()

    @property
    def weights(self) -> Any:
        """The PPMI weights of `counts`, as a SciPy sparse array."""
        return self._weighting.all_rows().to_scipy()

    @Command("space profile", "Show a word's contexts, with their counts and weights.", "water books.space")
    def profile(self, word: Word, top: Top = 10) -> "pl.DataFrame":
        """A word's row with its labels: ``context count weight``, the heaviest first."""
        import numpy as np
        import polars as pl

        from tallygram.counts.ranking import ranked_rows

        row, counts = self._lookup.row(word), self._contexts[1]
        cells, positive = slice(*counts.offsets[row : row + 2]), self._weights_of(row)
        columns = counts.columns[cells]
        weights = np.zeros(len(columns))
        weights[np.isin(columns, positive.columns)] = positive.counts
        best = ranked_rows(weights, top)
        seen = counts.counts[cells][best].astype(np.float64)
        return pl.DataFrame({"context": self._context_names(columns[best]), "count": seen, "weight": weights[best]})

    @Command("similar", "Find the words that are used most like WORD.", "water books/ --top 5")
    def similar(self, word: Word, top: Top = 10) -> "pl.DataFrame":
        """The other words with the highest cosine: ``word similarity``."""
        return self._nearest([self._lookup.row(word)], [1], top)

    @Command("space analogy", "A is to B as C is to what?", "man king woman books.space")
    def analogy(self, a: Word, b: Word, c: Word, top: Top = 10) -> "pl.DataFrame":
        """``a`` is to ``b`` as ``c`` is to what? The other words nearest to ``b - a + c``, each at length 1."""
        return self._nearest([self._lookup.row(word) for word in (a, b, c)], [-1, 1, 1], top)

    def similarity(self, a: str, b: str) -> float | None:
        """The cosine of two words, or ``None`` if either has no positive weight."""
        import numpy as np

        cosine = float(self._cosines([self._lookup.row(a), self._lookup.row(b)])[0, 1])
        return None if np.isnan(cosine) else cosine

    @Command("space cosines", "Show the cosine of each pair of WORDS.", "water,bread books.space")
    def similarities(self, words: Words) -> "pl.DataFrame":
        """The cosines of these words: the column ``word``, then a column for each."""
        import polars as pl

        from tallygram.metadata.fields import free_name

        rows = self._rows_of(words)
        names = [self.words[row] for row in rows]
        columns = (pl.Series(*column, nan_to_null=True) for column in zip(names, self._cosines(rows), strict=True))
        return pl.DataFrame([pl.Series(free_name("word", names), names, pl.String), *columns])

    @Command("space why", "Show the shared contexts that make A and B similar.", "water bread books.space")
    def why(self, a: Word, b: Word, top: Top = 10) -> "pl.DataFrame":
        """The shared contexts that add most to a pair's cosine: ``context weight_a weight_b contribution``.

        ``contribution = weight_a * weight_b / (|a| * |b|)``. All of them sum to the cosine of the PPMI rows,
        which in a reduced space is not that of the vectors.
        """
        import numpy as np
        import polars as pl

        from tallygram.counts.ranking import ranked_rows

        first, second = (self._weights_of(self._lookup.row(word)) for word in (a, b))
        shared, in_first, in_second = np.intersect1d(first.columns, second.columns, return_indices=True)
        weights_a, weights_b = first.counts.astype(np.float64), second.counts.astype(np.float64)
        lengths = np.linalg.norm(weights_a) * np.linalg.norm(weights_b)
        parts = weights_a[in_first] * weights_b[in_second] / lengths
        best = ranked_rows(parts, top)
        return pl.DataFrame(
            {
                "context": self._context_names(shared[best]),
                "weight_a": weights_a[in_first[best]],
                "weight_b": weights_b[in_second[best]],
                "contribution": parts[best],
            }
        )

    def map(self, words: int | Iterable[str] = 200, *, power: Power = 1.0) -> "pl.DataFrame":
        """Place this many of the commonest words, or these words, in a plane: ``word x y count``.

        This is classical multidimensional scaling of the distance ``1 - cosine ** power``. A power below 1
        spreads out the small cosines of a sparse space.
        """
        import numpy as np
        import polars as pl

        from tallygram.counts.ranking import ranked_rows
        from tallygram.semantics.geometry import flatten

        if not 0 < power < np.inf:
            raise OptionError(f"{spell('power')} must be above 0, not {power}.")
        if isinstance(words, int | np.integer):
            check_at_least("The number of words", words, 1)
            rows = ranked_rows(self._frequencies, int(words)).tolist()
        else:
            rows = self._rows_of(words)
        cosines = self._cosines(rows)
        placed = np.flatnonzero(~np.isnan(cosines.diagonal()))
        points = np.full((len(rows), 2), np.nan)
        points[placed] = flatten(cosines[np.ix_(placed, placed)], power)
        columns = {
            "word": pl.Series([self.words[row] for row in rows], dtype=pl.String),
            "x": points[:, 0],
            "y": points[:, 1],
        }
        counts = self._frequencies[rows] if self._lookup.is_counted else pl.Series([None] * len(rows), dtype=pl.Int64)
        return pl.DataFrame(columns | {"count": counts}, nan_to_null=True)

    @cached_property
    def _contexts(self) -> "Contexts":
        return self._given_contexts() if callable(self._given_contexts) else self._given_contexts

    @cached_property
    def _weighting(self) -> "Weighting":
        from tallygram.semantics.ppmi import Weighting

        return Weighting(self._contexts[1], self._lookup.recipe)

    @cached_property
    def _geometry(self) -> "SparseRows | DenseRows":
        from tallygram.semantics.geometry import DenseRows, SparseRows

        return SparseRows(self._weighting.all_rows()) if self.vectors is None else DenseRows(self.vectors)

    @property
    def _frequencies(self) -> "Array":
        return self._lookup.counts[self._lookup.kept]

    def _weights_of(self, row: int) -> "RowCounts":
        return self._weighting.rows(slice(row, row + 1))

    def _context_names(self, columns: "Array") -> "pl.Series":
        import polars as pl

        return pl.Series(self._contexts[0].take(columns).to_list(), dtype=pl.String)

    def _rows_of(self, words: Iterable[str]) -> list[int]:
        return list(dict.fromkeys(map(self._lookup.row, [words] if isinstance(words, str) else words)))

    def _cosines(self, rows: Sequence[int]) -> "Floats":
        import numpy as np

        if len(rows) > MOST_COMPARED:
            raise LimitError(f"{len(rows):,} words are too many to compare at once; give at most {MOST_COMPARED:,}.")
        return np.asarray(np.clip(self._geometry.cosines(rows), -1, 1))

    def _nearest(self, rows: list[int], signs: list[int], top: int | None) -> "pl.DataFrame":
        import numpy as np
        import polars as pl

        from tallygram.counts.ranking import ranked_rows

        found, cosines = self._geometry.near(rows, signs, len(self) if top is None else top + len(rows))
        others = ~np.isin(found, rows)
        found, cosines = found[others], cosines[others].round(_DECIMALS).clip(-1, 1)
        best = ranked_rows(np.where(np.isnan(cosines), -2, cosines), top)
        words = pl.Series("word", [self.words[row] for row in found[best].tolist()], pl.String)
        return pl.DataFrame([words, pl.Series("similarity", cosines[best], nan_to_null=True)])
