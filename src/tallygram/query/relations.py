"""Pairs of words in a grammatical relation: from the dependencies, or else from patterns of tags."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools
from tallygram.core.errors import InputError, OptionError, listing
from tallygram.core.progress import notice
from tallygram.core.strings import Strings
from tallygram.query import patterns as p
from tallygram.query.conditions import Judge, fitting
from tallygram.query.forms.text_forms import Searched, as_written, kept_with_tokens
from tallygram.query.matches import Matches
from tallygram.query.matching.automaton import Automaton
from tallygram.query.matching.matcher import shortest_matches
from tallygram.query.syntax.word_syntaxes import TAGGED_WORD
from tallygram.reading.tagged.layers import Layer
from tallygram.reading.tagged.pipelines import how_to_tag
from tallygram.reading.tagged.tagged_text import tagged_text
from tallygram.tokens.layers.labels import TAG_LAYERS, has_tag, is_counted, wildcard_pattern
from tallygram.tokens.lists.word_lists import stop_list_of
from tallygram.tokens.spellings import forms
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.tokens import Tokens

_BOTH_WAYS = "and/or"
# Universal Dependencies' names and spaCy's. Any other is shown as it is.
_NAMES = {
    **dict.fromkeys(("amod", "advmod"), "modifier"),
    **dict.fromkeys(("obj", "dobj"), "object"),
    **dict.fromkeys(("iobj", "dative"), "indirect object"),
    **dict.fromkeys(("nsubj:pass", "nsubjpass"), "passive subject"),
    **dict.fromkeys(("nmod:poss", "poss"), "possessor"),
    **dict.fromkeys(("compound:prt", "prt"), "particle"),
    **dict.fromkeys(("compound", "nmod"), "noun modifier"),
    **dict.fromkeys(("xcomp", "ccomp", "attr", "acomp", "oprd"), "complement"),
    **dict.fromkeys(("acl", "relcl", "advcl"), "clause"),
    **{"nsubj": "subject", "conj": _BOTH_WAYS, "nummod": "number", "appos": "apposition", "obl": "adverbial"},
}
# spaCy's German has the TIGER treebank's labels. Some stand for several relations, which the dependent's tag parts.
_FROM_TIGER = {
    **{"sb": "nsubj", "oa": "obj", "da": "iobj", "pd": "attr", "ag": "poss", "svp": "prt", "rc": "relcl"},
    **{"oc": "ccomp", "mo": "advmod", "ng": "advmod", "mnr": "nmod", "app": "appos", "pnc": "compound"},
    **{"cd": "cc", "cj": "conj", "cp": "mark", "pm": "mark", "ju": "cc", "ep": "expl", "ph": "expl"},
    **{"nk DET": "det", "nk ADJ": "amod", "nk NUM": "nummod", "nk": "appos"},
    **dict.fromkeys(("mo ADP", "mnr ADP", "op ADP", "pg ADP", "sbp ADP", "cvc ADP"), "prep"),
}
_NO_RELATION = "_|(?i:root|punct|dep|goeswith|reparandum|list|parataxis)"
_GRAMMAR = "(?:det|case|cc|mark|aux|auxpass|cop|expl)(?::.*)?"
# Word classes in Universal, Penn, CLAWS, Brown and STTS tags: noun, verb, adjective, adverb (R),
# determiner, auxiliary (X), preposition and conjunction.
_CLASSES = {
    "N": "NOUN|PROPN|NN.*|NP.*|NE|SUBST",
    "V": "VERB|VB[DGNPZ]?|VV.*",
    "A": "ADJ.?|JJ.*|AJ.*",
    "R": "ADV|RB[RS]?|AV0|RR.?",
    "D": r"DET|DT.?|AT.?|ART|DPS|APPGE|PRP\$|PP\$|NUM|CD|CRD",
    "X": "AUX|MD|V[HDMA].*|BE.*|HV.*",
    "P": "ADP|IN|PRF|I[IOFW]|APPR",
    "C": "CCONJ|CONJ|CC|CJC|KON",
}
# The relation, whether its head comes first, and the classes from one word to the other.
_PATTERNS = [
    ("amod", False, "A A? A? N"),
    ("compound", False, "N N"),
    ("obj", True, "V D? D? A? A? N"),
    ("nsubj", False, "N X? X? R? V"),
    ("advmod", False, "R AV"),
    ("advmod", True, "V R"),
    *(("conj", True, f"{kind} C {'D? ' * (kind == 'N')}{kind}") for kind in "NVA"),
    ("nmod", True, "NV P D? A? A? N"),
]


_Found = tuple[Array, Array, Array, list[str], Array]
"""Heads, dependents, places among some labels, those labels, and where each pair's preposition is, or -1."""


class Pairs(NamedTuple):
    heads: Array
    dependents: Array
    relations: Array
    """Places in ``names``."""
    names: list[tuple[str, str]]
    """Each relation's name as seen from the head and from the dependent, such as "object" and "object of".

    A name is empty where that side is not worth listing, as a noun's determiners are not.
    """


class Links(NamedTuple):
    """The pairs that hold a word, seen from it."""

    rows: pl.DataFrame
    """``relation word node other``: a name, an id of `words_of`, and two positions."""
    text: Searched


def words_of(text: Searched) -> tuple[Vocabulary, Array]:
    """Lemmas if the text has them, unless another layer is asked for."""
    layer = text.settings.layer
    return text.labels("lemma" if layer == "word" and "lemma" in text.layers else layer)


def links(tokens: Tokens, word: str) -> Links:
    """``word`` is a lemma, which may have wildcards, and a tag as in ``run_VERB``."""
    tagged = tagged_text(tokens.text)
    if tagged is None or not (len(tagged.heads) or tagged.layers.keys() & set(TAG_LAYERS)):
        raise InputError(f"A sketch needs tagged or parsed text; {how_to_tag()}, or ask for the word's collocations.")
    text, pairs = as_written(tokens), pairs_of(tokens)
    if not _is_parsed(text):
        notice("The text has no dependencies, so the relations are guessed from tags, by English word order.")
    is_node = _node_entries(text, word)[text.stream.ids]
    is_collocate = is_counted(text.layers, text.settings)
    if text.settings.stopwords:
        words, ids = text.labels("word")
        is_collocate &= ~stop_list_of(text.settings).holds(words.strings)[ids]
    return Links(seen_from(text, pairs, is_node, is_collocate[text.stream.ids]), text)


def seen_from(text: Searched, pairs: Pairs, is_node: Bools | None, is_other: Bools) -> pl.DataFrame:
    """`Links.rows` for the marked tokens."""
    views, ids = [], words_of(text)[1]
    for way, (nodes, others) in enumerate([(pairs.heads, pairs.dependents), (pairs.dependents, pairs.heads)]):
        kept = np.flatnonzero(is_other[others] if is_node is None else is_node[nodes] & is_other[others])
        names = pl.Series([both[way] for both in pairs.names], dtype=pl.String)
        columns = {"relation": names.gather(pairs.relations[kept]), "word": ids[text.stream.ids[others[kept]]]}
        views.append(pl.DataFrame(columns | {"node": nodes[kept], "other": others[kept]}))
    return pl.concat(views).filter(pl.col("relation") != "")


def in_relation(tokens: Tokens, word: str, relation: str, collocate: str | None) -> Matches:
    """A stretch from the word to its collocate, for each time that `sketch` counts it."""
    rows, text = links(tokens, word)
    if rows.height and relation not in rows["relation"]:
        known = rows["relation"].value_counts().sort("count", "relation", descending=[True, False])["relation"]
        notice(f"{word!r} has no relation {relation!r}; choose from {listing(known)}.")
    rows = rows.filter(pl.col("relation") == relation)
    if collocate is not None:
        rows = rows.filter(pl.col("word").eq_missing(words_of(text)[0].id_of(collocate)))
    ends = rows.select(low=pl.min_horizontal("node", "other"), high=pl.max_horizontal("node", "other") + 1)
    lows, highs = ends.cast(pl.Int64).sort("low", "high")
    return Matches(tokens, text, lows.to_numpy(), (highs - lows).to_numpy())


def _node_entries(text: Searched, word: str) -> Bools:
    kept = np.ones(text.entry_count, np.bool_)
    if (tagged := TAGGED_WORD.fullmatch(word)) and (has := has_tag(text.layers, (tagged[2],))).any():
        word, kept = tagged[1], has
    if len(word.split()) != 1:
        raise OptionError(f"A sketch is of one word, such as run or run_VERB, and not {word!r}.")
    pattern = wildcard_pattern(forms.fold(word.strip().strip("{}"), text.settings))
    for layer in [*({"lemma"} & text.layers.keys()), "word"]:
        vocabulary, ids = text.labels(layer)
        if (found := fitting(vocabulary.series, pattern)[ids] & kept).any():
            return np.asarray(found)
    notice(f"Nothing matches {word!r}.")
    return np.zeros(text.entry_count, np.bool_)


def _is_parsed(text: Searched) -> bool:
    return bool(len(text.heads)) and "dependency" in text.layers


@kept_with_tokens
def pairs_of(tokens: Tokens) -> Pairs:
    text = as_written(tokens)
    heads, dependents, kinds, names, markers = _from_dependencies(text) if _is_parsed(text) else _from_tags(text)
    # A preposition is part of its relation: "cup of tea" and "cup for tea" differ.
    words, ids = text.labels("word")
    keys = kinds + len(names) * np.where(markers < 0, 0, ids[text.stream.ids[markers]].astype(np.int64) + 1)
    used = np.flatnonzero(is_used := np.bincount(keys).astype(np.bool_))
    named = [
        _named(names[key % len(names)], words[key // len(names) - 1] if key >= len(names) else "")
        for key in used.tolist()
    ]
    size = np.min_scalar_type(len(text.stream.ids))
    return Pairs(heads.astype(size), dependents.astype(size), (np.cumsum(is_used) - 1).astype(np.uint32)[keys], named)


def _named(label: str, preposition: str) -> tuple[str, str]:
    if preposition:
        return f"~ {preposition} …", f"… {preposition} ~"
    name = _NAMES.get(label) or _NAMES.get(label.partition(":")[0], label)
    is_grammar = fitting(pl.Series([label]), _GRAMMAR)[0]
    return "" if is_grammar else name, name if name == _BOTH_WAYS else f"{name} of"


def _from_dependencies(text: Searched) -> _Found:
    layer, documents = text.layers["dependency"], text.stream.documents
    if is_tiger := "pos" in text.layers and layer.series.is_in(["nk", "sb"]).any():
        layer = _from_tiger(layer, text.layers["pos"])
    kinds: Array = layer.codes[text.stream.ids]
    dependents = np.flatnonzero((text.heads != 0) & ~fitting(layer.series, _NO_RELATION)[kinds])
    heads, rows = dependents + text.heads[dependents], np.searchsorted(documents, dependents, "right")
    inside = (documents[rows - 1] <= heads) & (heads < documents[rows])
    heads, dependents = heads[inside], dependents[inside]
    kinds = kinds[dependents].astype(np.int64)

    def is_kind(pattern: str) -> Bools:
        return fitting(layer.series, pattern)[kinds]

    marker_of, head_of = np.full(len(text.heads), -1), np.full(len(text.heads), -1)
    is_case = is_kind("case")
    marker_of[heads[is_case]], head_of[dependents] = dependents[is_case], heads
    markers = np.where(is_kind("(?:nmod|obl)(?::[^p].*)?"), marker_of[dependents], -1)
    # In spaCy's English, the preposition stands between the two words as a head of its own.
    through = is_kind("pobj")
    if is_tiger:
        # So it does in its German, and so does "und".
        head_kinds = layer.codes[text.stream.ids[heads]]
        through = is_kind("appos") & fitting(layer.series, "prep")[head_kinds]
        joined = is_kind("conj") & fitting(layer.series, "cc")[head_kinds] & (head_of[heads] >= 0)
        heads[joined] = head_of[heads[joined]]
    through &= head_of[heads] >= 0
    markers[through], heads[through] = heads[through], head_of[heads[through]]
    kept = ~is_kind("prep|agent")
    return heads[kept], dependents[kept], kinds[kept], layer.values.to_list(), markers[kept]


def _from_tiger(labels: Layer, tags: Layer) -> Layer:
    pairs = zip(labels.series.gather(labels.codes), tags.series.gather(tags.codes), strict=True)
    names = (_FROM_TIGER.get(f"{label} {tag}") or _FROM_TIGER.get(label, label) for label, tag in pairs)
    return Layer.of(Strings.from_texts(names))


def _from_tags(text: Searched) -> _Found:
    judge, found = Judge(text), []
    for kind, (label, head_is_first, classes) in enumerate(_PATTERNS):
        parts: list[p.Pattern] = []
        for part in classes.split():
            tags = "|".join(_CLASSES[name] for name in part.rstrip("?"))
            slot = p.Slot(p.Spelled(p.Attribute("pos"), tags, "c"))
            parts.append(p.Repeat(slot, 0, 1) if part.endswith("?") else slot)
        automaton = Automaton(p.Query(p.series(parts), True))
        starts, sizes = np.array(shortest_matches(text, automaton, judge, nested=True), np.int64)
        pair = (starts, starts + sizes - 1)[:: 1 if head_is_first else -1]
        found.append(np.stack([*pair, np.full(len(starts), kind), np.where(label == "nmod", starts + 1, -1)]))
    heads, dependents, kinds, markers = np.concatenate(found, axis=1)
    return heads, dependents, kinds, [label for label, *_ in _PATTERNS], markers
