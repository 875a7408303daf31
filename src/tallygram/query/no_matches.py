"""The likely cause of a query's matching nothing, as a clause for a notice. It is empty if none is found."""

import re
from dataclasses import replace

import numpy as np

from tallygram.core.errors import listing
from tallygram.core.options import spell
from tallygram.query.conditions import Judge, fitting
from tallygram.query.forms.text_forms import Searched, as_written
from tallygram.query.matching.automaton import Automaton
from tallygram.query.patterns import Query, Spelled, leaves
from tallygram.query.syntax.word_syntaxes import has_tags
from tallygram.reading.tagged.pipelines import how_to_tag
from tallygram.tokens.layers.labels import TAG_LAYERS
from tallygram.tokens.lists.word_lists import stop_list_of
from tallygram.tokens.tokens import Tokens

_MAYBE_REGEX = re.compile(r"\.[*+]|\w\[|\]\w|[)\]][?+*]|\\|^\^|\$$")


def words_cause(tokens: Tokens, query: str, syntax: str) -> str:
    """For a query in any syntax but CQL."""
    settings = tokens.settings
    is_as_counted = syntax != "wildcard" or tokens.original is None or settings.unit != "word"
    if (
        is_as_counted
        and settings.stopwords
        and any(word in stop_list_of(settings) for word in query.replace("\0", " ").split())
    ):
        return "it holds a stop word, and those were removed"
    if not settings.punctuation and not re.search(r"[\w*]", query):
        return f"punctuation is found only with {spell('punctuation', True)}, or in CQL"
    if syntax != "wildcard":
        return ""
    if re.search(r"_[A-Z]", query):
        return _tags_of(as_written(tokens)) if has_tags(tokens) else f"the text has no tags; {how_to_tag()}"
    if _MAYBE_REGEX.search(query):
        return f"if it is a regular expression, give {spell('syntax', 'regex')}"
    if re.search(r" (?:OR|AND|NOT|NEAR(?:/\d+)?) ", query):
        return f"write a|b for either word, and give {spell('near')} for words that stand together"
    if settings.layer != "word":
        return f"it was looked for on the layer {settings.layer}"
    if len(query) < 3 or not query.replace(" ", "").isalnum():
        return ""
    holders = np.flatnonzero(fitting(tokens.vocabulary.series, f".*{'.?'.join(query.split())}.*", "cd"))
    words = sorted(tokens.vocabulary.strings.take(holders).to_list(), key=len)[:3]
    return f"the text has {listing(words)}" if words else ""


def cql_cause(text: Searched, query: Query) -> str:
    """Names the first condition that no token of the text meets."""
    judge = Judge(text)
    for slot in Automaton(query).slots:
        for leaf in () if judge.entries(slot.condition).any() else leaves(slot.condition):
            if isinstance(leaf, Spelled) and not judge.entries(leaf).any():
                if judge.entries(replace(leaf, flags="cd")).any():
                    return f"add %cd after {leaf.pattern!r} to ignore case and accents"
                if leaf.attribute.layer in TAG_LAYERS:
                    return _tags_of(text)
                return f"no token has the {leaf.attribute.layer} {leaf.pattern!r}"
    return ""


def _tags_of(text: Searched) -> str:
    return ", and ".join(
        f"{n} is one of {listing(sorted(text.layers[n].series))}" for n in TAG_LAYERS if n in text.layers
    )
