"""`TopicModel`: topics that are learned once, and then found in new text."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Self, Unpack

from tallygram.core.options import Option
from tallygram.core.progress import notice
from tallygram.models.declaration import Command, Model
from tallygram.models.saved_model import SavedModel
from tallygram.reading.options import ReadingOptions
from tallygram.sources.options import Source, SourceOptions

if TYPE_CHECKING:
    import polars as pl

    from tallygram.core.arrays import Array, Floats
    from tallygram.core.strings import Strings
    from tallygram.semantics.topics.passages import Passages
    from tallygram.semantics.topics.shares import Shares
    from tallygram.tokens.rules.settings import TokenSettings

MOST_TOPICS, WORDS = 200, 10
_LABEL_WORDS = 3
_HOW_MANY = Option("How many topics; chosen by default.", label="Topics", flags=("-k",), least=2, most=MOST_TOPICS)
K = Annotated[int | None, _HOW_MANY]
EachTop = Annotated[int | None, Option(f"How many words of each topic; {WORDS} by default.", label="Words", least=1)]


@Model(command="topic", summary="Save topics, and find them in new text.", kind="topic model")
@dataclass(eq=False, repr=False)
class TopicModel(SavedModel):
    """The topics that `topics` finds, numbered from 1, the largest first.

    Examples
    --------
    >>> model = TopicModel.train(["tea milk sugar", "ship sail mast"] * 10 + ["tea milk"])
    >>> model.apply(["Hoist the sail!"]).select("topic", "label").rows()
    [(2, 'mast sail ship')]
    """

    settings: "TokenSettings"
    vocabulary: "Strings"
    counts: "Array"
    """Words by topics."""
    weights: "Array"
    """Topics by words."""
    coherence: "Floats"
    remark: str
    """How the number of topics was chosen, or that they may be chance."""

    def __post_init__(self) -> None:
        import numpy as np

        shape = len(words := self.vocabulary.to_list()), *self.coherence.shape
        if not self.counts.shape == self.weights.T.shape == shape or words != sorted(set(words)):
            raise ValueError("its words and topics disagree")
        if self.counts.dtype != np.float32 or not (np.isfinite(self.counts) & (self.counts >= 0)).all():
            raise ValueError("its counts are not counts")

    def __repr__(self) -> str:
        return f"<TopicModel: {len(self.coherence)} topics, {len(self.vocabulary):,} words>"

    @classmethod
    @Command("topic train", "Find the topics of a text, and save them.", "speeches.csv -k 20 -o speeches.topics")
    def train(cls, source: Source, k: K = None, **options: Unpack[SourceOptions]) -> Self:
        """Learn ``k`` topics, just as `topics` does."""
        from tallygram.semantics.topics.fitting import fit
        from tallygram.semantics.topics.passages import Passages
        from tallygram.sources.opening import tokenize

        tokens = tokenize(source, **options)
        model = cls(tokens.settings, *fit(Passages.of(tokens), k))
        if model.remark:
            notice(model.remark)
        return model

    @Command("topic words", "List the words of saved topics.", "speeches.topics --top 5")
    def words(self, top: EachTop = None) -> "pl.DataFrame":
        """Each topic's words in rank order: ``topic word weight share coherence``, as `topics` describes them."""
        import numpy as np
        import polars as pl

        from tallygram.semantics.topics.best_words import best_words

        best = best_words(self.weights, top or WORDS)
        topics, sizes = np.indices(best.shape)[0].ravel(), self.counts.sum(axis=0, dtype=np.float64)
        table = {
            "topic": topics + 1,
            "word": self.vocabulary.take(best.ravel()).to_series(),
            "weight": self.weights[topics, best.ravel()].astype(np.float64),
            "share": sizes[topics] / sizes.sum(),
            "coherence": self.coherence[topics],
        }
        return pl.DataFrame(table).filter(pl.col("weight") > 0)

    @Command("topic apply", "Give each document of a new text its main topics.", "speeches.topics letters/")
    def apply(self, source: Source, **options: Unpack[ReadingOptions]) -> "pl.DataFrame":
        """Each document's main topics, the largest first: ``document row topic share label``."""
        from tallygram.metadata.row_labels import in_input
        from tallygram.semantics.topics.passages import Passages
        from tallygram.sources.model_input import model_corpus
        from tallygram.sources.opening import tokenize

        tokens = tokenize(model_corpus(source, self.settings, **options), self.settings, keep_text=False)
        return in_input(shares_under(self, Passages.of(tokens)).by_document(tokens), tokens.places)


def shares_under(model: TopicModel, passages: "Passages") -> "Shares":
    import polars as pl

    from tallygram.semantics.topics.best_words import best_words
    from tallygram.semantics.topics.shares import Shares

    best = zip(best_words(model.weights, _LABEL_WORDS), model.weights, strict=True)
    labels = [" ".join(model.vocabulary.take(words[weights[words] > 0]).to_list()) for words, weights in best]
    return Shares(passages, model.vocabulary, model.counts, pl.Series(labels, dtype=pl.String))
