"""`features`: how often does each text use the words of a lexicon's categories, or match a pattern?"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Unpack

from tallygram.analyses.app_view import View
from tallygram.analyses.columns import CONCORDANCE, DOCUMENT, Column, Columns, Given, Link, TableCell, field_first
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import By, Top
from tallygram.core.errors import OptionError
from tallygram.core.options import Option, Takes, spell
from tallygram.core.table import Table
from tallygram.reading.options import ReadingOptions
from tallygram.sources.options import Source

_CONTEXT = 10
_DEFINITIONS = Option(
    "A LIWC .dic, a table of words and categories, or a TOML file.",
    Takes.FILE,
    "Lexicon",
    flags=("--features", "--lexicon"),
)


def _uses(cell: TableCell) -> Link:
    return Link("features", {"uses": cell.column}, cell.among, keeps=("definitions", "layer"))


def _users_columns(names: Sequence[str], given: Given) -> Columns:
    if given["uses"]:
        return CONCORDANCE
    own = field_first(names, given)
    categories = names[names.index("words") + 1 :] if given["definitions"] else []
    return {**{name: Column(name, opens=_uses) for name in categories}, **own}


@Analysis(
    command="features",
    title="Lexicon",
    purpose="Describe a corpus",
    summary="Count a lexicon's categories, or named patterns and word lists, in each document.",
    example="speeches.csv --by party --rates",
    columns={
        "document": DOCUMENT,
        "words": Column("Words in all", "How many words the text has."),
        "capitals": Column("Capitals", "The words that start with a capital.", opens=_uses),
        "blog_words": Column("Informal words", "Words such as lol and wanna.", opens=_uses),
    },
    users_columns=_users_columns,
    view=View(
        address="lexicon",
        grouping="texts",
        applies={
            "uses": lambda given: given["uses"],
            **dict.fromkeys(("by", "rates"), lambda given: not given["uses"]),
        },
        without_control=("language",),
        layout=lambda given: "lines" if given["uses"] else "table",
    ),
)
def features(
    source: Source,
    definitions: Annotated[str | os.PathLike[str] | Mapping[str, Any] | None, _DEFINITIONS] = None,
    *,
    by: By = None,
    rates: Annotated[bool, Option("Give each count as a percentage of the words.", label="As percentages")] = False,
    uses: Annotated[
        str | None, Option("Show each use of this category in context, in place of the counts.", label="The uses of")
    ] = None,
    top: Top = None,
    language: Annotated[str | None, Option("For elision, case rules and lemmas.", Takes.LANGUAGE)] = None,
    layer: Annotated[
        str, Option("Match the lists against another layer, such as lemma.", Takes.LAYER, "Match")
    ] = "word",
    **options: Unpack[ReadingOptions],
) -> Table:
    """A row for each document, or each value of ``by``: its name, any ``label``, ``words``, each feature, ``row``.

    ``definitions`` is a lexicon's file, or a TOML file or dictionary with any of ``builtin`` (a list of names),
    ``patterns`` (name to regular expression) and ``words`` (name to a list of words, wildcards and phrases, or to a
    file). By default it is ``capitals``, the words that start with one, and ``blog_words``, such as "lol".
    With ``rates``, each feature is ``100 * count / words``, and null where there are no words. With ``uses``, the
    table is that of `kwic`, with a line for each use that is counted.

    Examples
    --------
    >>> features(["omg i met Ada Lovelace!!"]).row(0)
    ('1', 5, 2, 2, 0)
    >>> features(["Thank you!! Happiness!"], {"patterns": {"shouts": "!+"}, "words": {"joy": ["happi*"]}}).row(0)
    ('1', 3, 2, 1, 0)
    """
    from tallygram.classify.lexicons.features import FeatureSet, feature_table
    from tallygram.sources.opening import as_corpus

    chosen = FeatureSet.of(definitions)
    chosen = replace(chosen, word_rules=chosen.word_rules | {"language": language, "layer": layer})
    if uses is None:
        table = feature_table(as_corpus(source, **options), chosen, by, rates=rates)
        return Table.whole(table[:top], table.height)
    if by is not None or rates:
        raise OptionError(f"Uses are lines, not counts; leave out {spell('by')} and {spell('rates')}.")
    found = chosen.uses(as_corpus(source, **options), uses, _CONTEXT)
    return Table(found.parts(top), len(found))
