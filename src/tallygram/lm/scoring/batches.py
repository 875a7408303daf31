"""Scoring text in batches: the probability of each token, and sums over sentences, documents and groups."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, starmap
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Floats, Ids, Ints, owners
from tallygram.core.compiling.kernels import kernel
from tallygram.core.progress import notice
from tallygram.core.running.threads import slices, thread_each
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.options import STUPID_BACKOFF
from tallygram.lm.scoring.tokens import score_tokens, working_room
from tallygram.lm.storage.model_words import sentence_starts
from tallygram.metadata.cells import stack
from tallygram.metadata.fields import column_behind, field, free_name, groups
from tallygram.metadata.row_labels import in_input, with_rows
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import untyped_frame
from tallygram.sources.token_groups import token_groups
from tallygram.tokens.tokens import Tokens

UNITS = ("document", "sentence", "token")
CHUNK_TOKENS = 1 << 16
_SUMS = ("tokens", "unknown", "log_probability", "known_log_probability")


def log_probabilities(model: NgramModel, ids: Ids) -> Floats:
    """In bits, for each of these marked ids; zero for the markers that are not predicted."""
    found = np.empty(len(ids))

    def score(part: slice) -> None:
        score_tokens(model.packed, ids, part.start, found[part], working_room(remembers=len(ids) > CHUNK_TOKENS))
        with np.errstate(all="ignore"):
            np.log2(found[part], out=found[part])

    # Each chunk remembers its own bigrams, so chunks are larger where there are enough to share out.
    thread_each(score, slices(len(ids), CHUNK_TOKENS * (4 if len(ids) > 32 * CHUNK_TOKENS else 1)))
    return found


@dataclass(eq=False)
class _Scored:
    """A group of documents. Its sentence ``s`` is ``ids[sentences[s]:sentences[s + 1]]``, with both markers."""

    model: NgramModel
    tokens: Tokens
    goes_on: bool
    """Whether the next group has more of its last document."""

    def __post_init__(self) -> None:
        words, tokens = self.model.words, self.tokens
        self.ids = words.marked(tokens.ids, tokens.breaks, words.ids_of(tokens.vocabulary.strings))
        self.bits = log_probabilities(self.model, self.ids)
        self.starts = np.append(np.flatnonzero(sentence_starts(tokens.breaks, tokens.settings)), len(tokens))
        self.sentences = self.starts + 2 * np.arange(len(self.starts))
        self.documents = np.searchsorted(self.starts, tokens.documents)

    def sums(self, sentences: Ints) -> pl.DataFrame:
        """The sums over the sentences between each pair of these bounds."""
        bounds = self.sentences[sentences]
        unknown, bits, known_bits = np.empty(len(bounds) - 1, np.int64), *np.empty((2, len(bounds) - 1))
        _add_up(self.ids, self.bits, bounds, self.model.words.unknown, unknown, bits, known_bits)
        tokens = np.diff(bounds) - np.diff(sentences) * (2 - self.model.has_markers)
        return pl.DataFrame(dict(zip(_SUMS, (tokens, unknown, bits, known_bits), strict=True)))

    def sentence_names(self, earlier: int) -> pl.DataFrame:
        """``earlier`` sentences of the first document were in other groups."""
        documents = owners(self.documents)
        numbers = np.arange(1, len(documents) + 1) - self.documents[documents] + earlier * (documents == 0)
        names = pl.DataFrame({"document": self.tokens.meta["document"].gather(documents), "sentence": numbers})
        return with_rows(names, documents)

    def token_tables(self, earlier: int) -> Iterator[pl.DataFrame]:
        words, names = self.model.words, self.sentence_names(earlier)
        spellings = self.tokens.vocabulary.series.clone().append(pl.Series(["</s>"])).rename("token")
        cuts = np.searchsorted(self.sentences, np.arange(0, len(self.ids), 8 * CHUNK_TOKENS))
        for first, last in list(pairwise(np.unique(np.append(cuts, len(names))))) or [(0, 0)]:
            part = slice(self.sentences[first], self.sentences[last])
            ids = self.ids[part]
            is_word = (ids != words.start) & (ids != words.end)
            written = np.full(len(ids), len(spellings) - 1, np.uint32)
            written[is_word] = self.tokens.ids[self.starts[first] : self.starts[last]]
            rows = np.flatnonzero(ids != words.start if self.model.has_markers else is_word)
            yield names[first + owners(self.sentences[first : last + 1])[rows]].with_columns(
                spellings.gather(written[rows]),
                pl.Series("unknown", ids[rows] == words.unknown),
                pl.Series(_log_name(self.model), self.bits[part][rows]),
            )


def score_parts(model: NgramModel, source: Corpus | Tokens, by: str | None) -> Iterator[pl.DataFrame]:
    """The table of `LanguageModel.score` in consecutive parts."""
    if model.smoothing == STUPID_BACKOFF:
        notice("Stupid backoff gives scores, not probabilities, so there is no perplexity; use kneser-ney for one.")
    scored = starmap(partial(_Scored, model), token_groups(source, model.settings))
    if by not in UNITS:
        yield _finished(model, _totals(scored, by))
        return
    earlier, carried, before = 0, None, 0
    tables: Iterable[pl.DataFrame]
    for group in scored:
        if by == "token":
            tables = group.token_tables(earlier)
        elif by == "sentence":
            sums = group.sums(np.arange(len(group.sentences)))
            tables = [_finished(model, group.sentence_names(earlier).hstack(sums))]
        else:
            sums = group.sums(group.documents)
            if carried is not None:
                sums = pl.concat([carried + sums.head(1), sums.slice(1)])
            carried = sums.tail(1) if group.goes_on else None
            named = with_rows(group.tokens.meta.select("document")).hstack(sums)
            tables = [_finished(model, named.head(sums.height - group.goes_on))]
        for table in tables:
            yield in_input(table.select(pl.exclude("row"), pl.col("row") + before), source.places)
        before += group.tokens.document_count - group.goes_on
        sentences = np.diff(group.documents)
        earlier = int(sentences[-1]) + earlier * (len(sentences) == 1) if group.goes_on else 0
        del group


def _totals(scored: Iterable[_Scored], by: str | None) -> pl.DataFrame:
    """The sums over everything, or for each value of the field ``by``, which some sources may lack."""
    parts, names = [], dict[str, Any]()
    for group in scored:
        if by is None:
            parts.append(group.sums(group.documents[[0, -1]]))
        else:
            meta = untyped_frame(group.tokens.fields)
            names |= dict.fromkeys(meta.columns, pl.String)
            # A field's type is known only once all its cells are read, so for now the sums are grouped by their text.
            cells = meta[found] if (found := column_behind(by, meta.columns)) else pl.Series([None] * meta.height)
            sums = group.sums(group.documents).with_columns(group=cells)
            parts.append(sums.group_by("group", maintain_order=True).sum())
        del group
    if by is None:
        return pl.concat(parts).sum()
    sums, column = stack(parts), column_behind(by, list(names))
    values = field(sums.select(pl.col("group").alias(column)) if column else pl.DataFrame(schema=names), by)
    return _summed(sums.with_columns(group=values)).rename(
        {"group": free_name(values.name, (*_SUMS, *_MEANS, "log_score"))}
    )


def _summed(sums: pl.DataFrame) -> pl.DataFrame:
    values, group_of = groups(sums, "group")
    totals = (pl.Series(name, np.bincount(group_of, sums[name].to_numpy(), len(values))) for name in _SUMS)
    return pl.DataFrame([values, *(total.cast(sums.schema[total.name]) for total in totals)])


def _log_name(model: NgramModel) -> str:
    return "log_score" if model.smoothing == STUPID_BACKOFF else "log_probability"


def _mean_bits(total: str, tokens: pl.Expr) -> pl.Expr:
    return pl.when(tokens > 0).then(0 - pl.col(total) / tokens)


_MEANS = {
    "cross_entropy": _mean_bits("log_probability", pl.col("tokens")),
    "perplexity": 2 ** _mean_bits("log_probability", pl.col("tokens")),
    "known_perplexity": 2 ** _mean_bits("known_log_probability", pl.col("tokens") - pl.col("unknown")),
}


def _finished(model: NgramModel, sums: pl.DataFrame) -> pl.DataFrame:
    if model.smoothing == STUPID_BACKOFF:
        return sums.drop("known_log_probability").rename({"log_probability": _log_name(model)})
    return sums.with_columns(**_MEANS).drop("known_log_probability")


@kernel
def _add_up(ids: Ids, bits: Floats, bounds: Ints, unknown: int, unknowns: Array, sums: Floats, known: Floats) -> None:
    for row in range(len(sums)):
        count, total, known_total = 0, 0.0, 0.0
        for at in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            count += int(ids[at] == unknown)
            total += bits[at]
            known_total += 0.0 if ids[at] == unknown else bits[at]
        unknowns[row], sums[row], known[row] = count, total, known_total
