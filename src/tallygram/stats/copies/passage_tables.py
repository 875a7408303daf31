"""Shared passages as tables: each with its places and its text, or summed up for each pair of documents."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.running.threads import slices
from tallygram.core.table import Table
from tallygram.metadata.chronology import times_of
from tallygram.stats.copies.passages import A_END, A_START, B_END, B_START, MATCHED, Alignment, shared_passages
from tallygram.tokens.quotations import quotations
from tallygram.tokens.tokens import Tokens

_ROWS_AT_ONCE = 1 << 13
# Wording that over nine documents in ten hold is boilerplate, such as a licence. That limit stays between these two,
# so that a passage which a whole class has copied is still found.
_FEWEST_FOR_BOILERPLATE, _MOST_HOLDERS = 30, 100


class Reuse(NamedTuple):
    a: Tokens
    b: Tokens
    passages: Ints
    """Token positions in ``a`` and in ``b``, and the matching words; the longest first."""


def find_reuse(
    tokens: Tokens, other: Tokens | None, n: int, gap: int, min_words: int, max_documents: int | None, within: bool
) -> Reuse:
    ids, documents = tokens.ids, tokens.documents
    if other is not None:
        # Words that the first text lacks all get one id, which nothing in that text matches.
        own_ids = np.minimum(tokens.vocabulary.ids_of(other.vocabulary.strings), len(tokens.vocabulary))
        ids = np.concatenate([ids, own_ids[other.ids]])
        documents = np.concatenate([documents, other.documents[1:] + len(tokens)])
    within |= other is None and tokens.document_count == 1
    border = 0 if other is None else tokens.document_count
    # In a check against another corpus, wording that it holds many times matters most, so none is set aside.
    keeps_common = other is not None and max_documents is None
    usual = _MOST_HOLDERS if keeps_common else max((len(documents) - 1) * 9 // 10, _FEWEST_FOR_BOILERPLATE)
    most = int(max_documents or min(usual, _MOST_HOLDERS))
    most_count = max(2 * most, _MOST_HOLDERS)
    alignment = Alignment(int(n), int(gap), int(min_words), most, most_count, keeps_common, bool(within), border)
    passages, set_aside = shared_passages(ids, documents, alignment) if len(tokens) else (np.empty((0, 5), np.int64), 0)
    passages[:, [B_START, B_END]] -= 0 if other is None else len(tokens)
    if other is None and len(passages):
        times = times_of(tokens.meta)
        is_later = times[tokens.document_of(passages[:, A_START])] > times[tokens.document_of(passages[:, B_START])]
        passages[is_later] = passages[is_later][:, [B_START, B_END, A_START, A_END, MATCHED]]
    if set_aside and keeps_common:
        notice(
            f"Wording that the input has over {most_count} times is traced only to its first {most} places in the "
            f"other corpus, from its first {most_count} in each document; {spell('max_documents')} moves those limits."
        )
    elif set_aside:
        notice(
            f"Wording that over {most:,} documents hold, or that occurs over {most_count:,} times, was set aside; "
            f"repeats lists it, and {spell('max_documents')} changes that."
        )
    if not len(passages):
        kind = "other passage" if set_aside else "passage"
        notice(f"No {kind} with {min_words} or more matching words was found; lower {spell('min_words')}.")
    elif other is not None and (short := int((np.diff(tokens.documents) < min_words).sum())):
        notice(f"Documents of the input that are too short to match: {short:,}; lower {spell('min_words')}.")
    order = np.lexsort((passages[:, B_START], passages[:, A_START], -passages[:, MATCHED]))
    return Reuse(tokens, tokens if other is None else other, passages[order])


def passage_table(reuse: Reuse, top: int | None) -> Table:
    def table(passages: Ints) -> pl.DataFrame:
        a_start, a_end, b_start, b_end, matched = passages.T
        sides = [
            quotations(*side).rename(lambda column, name=name: name if column == "document" else f"{name}_{column}")  # type: ignore[misc]
            for name, side in {"a": (reuse.a, a_start, a_end), "b": (reuse.b, b_start, b_end)}.items()
        ]
        sizes = {"words": a_end - a_start, "similarity": 2 * matched / (a_end - a_start + b_end - b_start)}
        whole = pl.concat([*sides, pl.DataFrame(sizes)], how="horizontal")
        return whole.select(
            "a", "a_start", "a_end", "b", "b_start", "b_end", *sizes, "a_text", "b_text", "a_row", "b_row"
        )

    shown = reuse.passages[:top]
    return Table(
        (table(shown[part]) for part in slices(len(shown), _ROWS_AT_ONCE) or [slice(0, 0)]), len(reuse.passages)
    )


def pair_summary(reuse: Reuse, top: int | None) -> Table:
    passages = pl.DataFrame(reuse.passages, ["a_start", "a_end", "b_start", "b_end", "matched"], orient="row")
    passages = passages.with_columns(
        a_row=reuse.a.document_of(reuse.passages[:, A_START]), b_row=reuse.b.document_of(reuse.passages[:, B_START])
    )

    def covered(side: str) -> pl.Expr:
        starts, ends = (pl.col(f"{side}_{end}").sort_by(f"{side}_start") for end in ("start", "end"))
        reached = pl.max_horizontal(starts, ends.cum_max().shift(1))
        return (ends - reached).clip(0).sum()

    pairs = passages.group_by("a_row", "b_row").agg(
        passages=pl.len().cast(pl.Int64), words=covered("a"), b_words=covered("b")
    )
    shown = pairs.sort("words", "a_row", "b_row", descending=[True, False, False])[:top]
    a_rows, b_rows = shown["a_row"].to_numpy(), shown["b_row"].to_numpy()
    table = shown.select(
        reuse.a.meta["document"].gather(a_rows).alias("a"),
        reuse.b.meta["document"].gather(b_rows).alias("b"),
        "passages",
        "words",
        a_share=pl.col("words") / np.diff(reuse.a.documents)[a_rows],
        b_share=pl.col("b_words") / np.diff(reuse.b.documents)[b_rows],
        a_row="a_row",
        b_row="b_row",
    )
    return Table.whole(table, pairs.height)
