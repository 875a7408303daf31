"""The topics of some text under a model, as tables: by document, by group, and in typical passages."""

from dataclasses import replace

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools, Floats, Ids
from tallygram.core.interning import ABSENT
from tallygram.core.strings import Strings
from tallygram.counts.ranking import ranked_rows
from tallygram.metadata.fields import groups
from tallygram.metadata.row_labels import with_groups
from tallygram.semantics.topics.allocation import infer
from tallygram.semantics.topics.passages import Passages
from tallygram.tokens.quotations import ON_ONE_LINE, quotations
from tallygram.tokens.tokens import Tokens

MAIN_SHARE = 0.1
_QUOTED = r"^(.{300}\S{0,20}).+"
# A passage of two words is wholly of one topic, and typical of none. So each is taken to have this many words more.
_UNSEEN_WORDS = 20


class Shares:
    """Each method is given the tokens again, so that the app can keep this for just as long as they last."""

    def __init__(self, passages: Passages, words: Strings, word_counts: Array, labels: pl.Series) -> None:
        ids = passages.tokens.vocabulary.ids_of(words)
        is_known = np.zeros(passages.counts.width, np.bool_)
        is_known[ids[ids != ABSENT]] = True
        counts = passages.counts.keep_columns(is_known)
        # Both lists of words are sorted, so the kept columns are in the model's order.
        columns = np.flatnonzero(ids != ABSENT).astype(np.int32)[counts.columns]
        self._amounts = infer(replace(counts, columns=columns, width=len(words)), word_counts)
        self._bounds, self._documents, self._labels = passages.bounds, passages.documents, labels

    def _of_groups(self, group_of: Ids, count: int) -> Floats:
        """Groups by topics. A group with none of the model's words has NaN."""
        sums = np.zeros((count, len(self._labels)))
        for topic, amounts in enumerate(self._amounts.T):
            sums[:, topic] = np.bincount(group_of, amounts, count)
        totals = sums.sum(axis=1, keepdims=True)
        return sums / np.where(totals > 0, totals, np.nan)

    def _topic_columns(self, topics: Array, shares: Array) -> dict[str, pl.Series]:
        share = pl.Series(shares, dtype=pl.Float64).fill_nan(None)
        return {"topic": pl.Series(topics + 1), "share": share, "label": self._labels.gather(topics)}

    def by_document(self, tokens: Tokens) -> pl.DataFrame:
        """Each document's largest topic, and any others that have `MAIN_SHARE`."""
        shares = self._of_groups(self._documents, tokens.document_count)
        is_main = shares >= MAIN_SHARE
        if is_main.size:
            is_main[np.arange(len(shares)), shares.argmax(axis=1)] = True
        rows, topics = np.nonzero(is_main)
        named = {"document": tokens.meta["document"].gather(rows), "row": rows}
        table = pl.DataFrame(named | self._topic_columns(topics, shares[rows, topics]))
        table = table.with_columns(pl.when(pl.col("share").is_not_null()).then(pl.col("topic", "label")))
        return table.sort("row", "share", "topic", descending=[False, True, False])

    def by_group(self, tokens: Tokens, by: str) -> pl.DataFrame:
        values, group_of = groups(tokens.meta, by)
        shares = self._of_groups(group_of[self._documents], len(values))
        rows, topics = np.indices(shares.shape).reshape(2, -1)
        return with_groups(pl.DataFrame(self._topic_columns(topics, shares.ravel())), values, rows)

    def typical(self, tokens: Tokens, count: int, among: Bools | None = None) -> pl.DataFrame:
        """The passages that have most of each topic, in the documents that ``among`` marks."""
        totals = self._amounts.sum(axis=1)
        is_open = True if among is None else among[self._documents]
        chosen = [np.zeros(0, np.int64)]
        for amounts in self._amounts.T:
            candidates = np.flatnonzero((amounts > MAIN_SHARE * totals) & is_open)
            chosen.append(candidates[ranked_rows((amounts / (totals + _UNSEEN_WORDS))[candidates], count)])
        passages, topics = np.concatenate(chosen), np.repeat(np.arange(len(self._labels)), list(map(len, chosen[1:])))
        found = pl.DataFrame(self._topic_columns(topics, self._amounts[passages, topics] / totals[passages]))
        quoted = quotations(tokens, self._bounds[passages], self._bounds[passages + 1])
        return found.hstack(quoted.select("document", "row", "start", "end", ON_ONE_LINE.str.replace(_QUOTED, "${1}…")))
