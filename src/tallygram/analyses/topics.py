"""`topics`: what is this text about?"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack
from weakref import WeakKeyDictionary

from tallygram.analyses import columns
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import CONCORDANCE, Column, Columns, Given, Link, TableCell, field_first, lines
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import By
from tallygram.core.errors import OptionError
from tallygram.core.options import Option, Takes, spell
from tallygram.core.progress import notice
from tallygram.core.table import Table
from tallygram.models.topic import EachTop, K, TopicModel, shares_under
from tallygram.sources.options import Source, SourceOptions

if TYPE_CHECKING:
    import polars as pl

    from tallygram.charts.description import Chart
    from tallygram.semantics.topics.shares import Shares
    from tallygram.tokens.tokens import Tokens

_OPENED_PASSAGES = 20
# The app asks for one table after another of the same tokens, so their latest model is kept.
_LATEST: "WeakKeyDictionary[Tokens, tuple[int | None, TopicModel, Shares | None]]" = WeakKeyDictionary()


def _typical_passages(cell: TableCell) -> Link | None:
    """A topic opens its passages. A group's share opens those of the group, and a document's share the document."""
    arguments = {"topic": cell.row["topic"], "passages": _OPENED_PASSAGES}
    if cell.column == "share" and cell.group_column:
        import polars as pl

        from tallygram.metadata.fields import group_names

        group = group_names(pl.Series([cell.row[cell.group_column]]))[0]
        return Link("topics", arguments | {"group": group}, keeps=("k", "by"))
    if cell.column == "share" and "row" in cell.row:
        return columns.row_passage(cell)
    return Link("topics", arguments, keeps=("k",))


def _field(names: Sequence[str], given: Given) -> Columns:
    return {} if given["passages"] else field_first(names, given)


def _chart(rows: "pl.DataFrame", given: Given) -> "Chart | None":
    from tallygram.charts.topic_charts import topic_chart

    return topic_chart(rows, is_grouped=bool(given["by"]))


def _on_screen(rows: "pl.DataFrame") -> "pl.DataFrame":
    """A line for each topic, since its words are read together."""
    import polars as pl

    if rows.columns[1] != "word":
        return rows.drop("row", "start", "end", strict=False) if rows.width > 4 else rows
    return rows.group_by("topic", "share", "coherence", maintain_order=True).agg(words=pl.col("word").str.join(" "))


@Analysis(
    command="topics",
    title="Topics",
    purpose="Describe a corpus",
    summary="Find what a text is about: sets of words that occur together.",
    method=(
        "Topics were found by latent Dirichlet allocation (Blei, Ng and Jordan 2003), fitted to passages by a "
        "deterministic method close to CVB0 (Asuncion and others 2009). Their coherence is the mean normalised "
        "pointwise mutual information of their ten best words (Lau and others 2014)."
    ),
    example="speeches.csv --by date:decade",
    columns={
        "topic": Column("Topic", "Its number; the largest topic is the first.", opens=_typical_passages),
        "word": Column("Word", "One of the topic's words.", opens=lambda cell: lines(cell.value)),
        "weight": Column("Weight", "High for a word that is common in this topic and rare in the others."),
        "share": Column("Share", "How much of the text belongs to the topic.", "share", _typical_passages),
        "coherence": Column("Coherence", "How far its ten best words occur together: 0 by chance, and 1 always."),
        "label": Column("Best words", "The topic's first three words.", opens=_typical_passages),
        "text": Column("Passage", "How the passage starts.", opens=columns.row_passage),
        **{name: CONCORDANCE[name] for name in ("document", "row", "start", "end")},
    },
    users_columns=_field,
    chart=_chart,
    chart_needs="every part",
    screen_top=None,
    on_screen=_on_screen,
    view=View(
        charted_rows=2_000_000,
        variants={"Typical passages": {"passages": 3}, "Topics of documents": {"documents": True}},
        applies={
            "top": lambda given: not (given["passages"] or given["documents"] or given["by"]),
            "by": lambda given: not given["documents"],
            "documents": lambda given: given["documents"],
            "passages": lambda given: given["passages"],
            "group": lambda given: given["passages"] and given["by"],
        },
    ),
)
def topics(
    source: Source,
    k: K = None,
    *,
    top: EachTop = None,
    by: By = None,
    documents: Annotated[bool, Option("List each document's main topics.", label="By document")] = False,
    passages: Annotated[int | None, Option("List this many typical passages of each topic.", least=1)] = None,
    topic: Annotated[int | None, Option("Keep only this topic's rows.", label="Only topic", least=1)] = None,
    group: Annotated[str | None, Option("Take passages only from this value of the field.", label="Only group")] = None,
    model: Annotated[str | Path | TopicModel | None, Option("Use these saved topics.", Takes.INPUT)] = None,
    **options: Unpack[SourceOptions],
) -> Table:
    """Each topic's words in rank order: ``topic word weight share coherence``. The same text gives the same topics.

    The model is latent Dirichlet allocation, on passages of about 300 words. For a word's probability ``p`` in the
    topic and ``q`` in all, ``weight = p * log2(p / q) ** 2``, lowered if it never meets some of the leading words.
    ``coherence`` is the mean NPMI of the pairs of the ten best words, by passages. With no ``k``, there are as many
    topics as patterns that are stronger than in shuffled text, up to the cube root of the number of passages,
    kept from 10 to 30.

    Parameters
    ----------
    top
        How many words of each topic, 10 by default. Of the tables below, it keeps the first rows.
    by
        Give the field's value and ``topic share label`` instead, for every value and topic.
    documents
        Give ``document row topic share label``: each document's largest topic, and others that have a tenth of it.
        A document with no word of any topic has a row of nulls.
    passages
        Give ``topic share label document row start end text``, the most typical first.

    Examples
    --------
    >>> topics(["tea milk sugar", "ship sail mast"] * 10 + ["tea milk"], top=1).select("topic", "word").rows()
    [(1, 'milk'), (2, 'mast')]
    """
    import polars as pl

    from tallygram.metadata.fields import groups
    from tallygram.sources.opening import tokenize

    if documents and (passages or by):
        raise OptionError(f"Give {spell('documents', True)} or {spell('passages' if passages else 'by')}, not both.")
    if bool(passages and by) != (group is not None):
        raise OptionError(f"For the passages of a group, give {spell('passages')}, {spell('by')} and {spell('group')}.")
    if model is not None and k:
        raise OptionError(f"A saved model has its topics already; leave out {spell('k')}.")
    saved = TopicModel.load(model) if isinstance(model, str | Path) else model
    given: Any = {"settings": saved.settings, **options} if saved else options
    tokens = tokenize(source, **given)
    values, group_of = groups(tokens.meta, by or "document")
    found, shares = _topics_of(tokens, k, saved, with_shares=bool(documents or passages or by))
    if topic and topic > len(found.coherence):
        raise OptionError(f"There are {len(found.coherence)} topics, so none has the number {topic}.")
    if shares is None:
        table = found.words(top)
    elif passages:
        table = shares.typical(tokens, passages, None if group is None else columns.group(group)(values)[group_of])
    else:
        table = shares.by_group(tokens, by) if by else shares.by_document(tokens)
    table = table.filter(pl.col("topic") == topic) if topic else table
    return Table.whole(table if shares is None else table[:top], table.height)


def _topics_of(
    tokens: "Tokens", k: int | None, saved: TopicModel | None, *, with_shares: bool
) -> tuple[TopicModel, "Shares | None"]:
    from tallygram.semantics.topics.fitting import fit
    from tallygram.semantics.topics.passages import Passages

    if saved:
        return saved, shares_under(saved, Passages.of(tokens)) if with_shares else None
    passages = None
    asked, model, shares = _LATEST.get(tokens, (None, None, None))
    if model is None or asked != k:
        passages = Passages.of(tokens)
        model, shares = TopicModel(tokens.settings, *fit(passages, k)), None
    if with_shares and shares is None:
        shares = shares_under(model, passages or Passages.of(tokens))
    _LATEST[tokens] = k, model, shares
    if model.remark:
        notice(model.remark)
    return model, shares if with_shares else None
