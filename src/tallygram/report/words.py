"""The sections about a corpus's words. Each shows a bounded number of rows, so the page stays small."""

from dataclasses import replace

import numpy as np
import polars as pl

from tallygram import charts
from tallygram.analyses.collocations import Measure, collocations
from tallygram.analyses.ngrams import ngrams
from tallygram.analyses.sketch import sketch
from tallygram.charts.wording import label, percent
from tallygram.core.errors import InputError
from tallygram.langid.names import language_name
from tallygram.models.space import WordSpace
from tallygram.report.subject import Subject
from tallygram.sources.opening import as_tokens
from tallygram.stats.description.continuations import continuations
from tallygram.views import languages as found_languages
from tallygram.views import shape
from tallygram.views.choices import MAP_GUIDE, MAP_POWER, MAP_SPACE, MAP_WORDS
from tallygram.views.figures import panels
from tallygram.views.markup import part
from tallygram.views.shape import Section

_BARS = 15
_STRIPED_WORDS = 8
_FEWEST_MAPPED_WORDS = 12
_FEWEST_TOKENS_TO_FOLLOW = 200
_OPENINGS, _FOLLOWERS = 6, 5
_SKETCHED_RELATIONS = 6
_MEASURES: list[tuple[str, Measure, str]] = [
    ("Most established", "log-likelihood", "Frequent, and far more so than by chance (log-likelihood)."),
    ("Most exclusive", "pmi", "Seldom seen apart (pointwise mutual information, in bits)."),
]


def languages(subject: Subject) -> Section | None:
    if not subject.shares:
        return None
    method = f"Judged on up to {found_languages.MOST_PASSAGES:,} passages, spread evenly through the text."
    body = panels([found_languages.share_bars(subject.shares)])
    return Section("languages", "Languages", "The share of the text that is in each language.", body, method)


def commonest(subject: Subject) -> Section | None:
    section = shape.commonest(subject.tokens, subject.content)
    if section is None or subject.content is None:
        return section
    name = language_name(str(subject.language))
    return section._replace(method=f"Function words are the built-in {name} list; collocations and the map lack them.")


def grammar(subject: Subject) -> Section | None:
    """The parts of speech, the commonest lemmas and one word sketch, if the text is tagged."""
    tokens = subject.tokens
    if "pos" not in tokens.layers or not tokens.settings.keeps_given_tokens or tokens.settings.stem:
        return None
    parts = ngrams(as_tokens(tokens, layer="pos"), top=_BARS)
    shown: list[charts.Chart] = [charts.ranking(parts, "ngram", "probability", "Parts of speech", spell=percent)]
    lemmas = {tag: ngrams(as_tokens(tokens, layer="lemma", tags=tag), top=_BARS) for tag in ("NOUN", "VERB", "ADJ")}
    titles = {"NOUN": "Nouns", "VERB": "Verbs", "ADJ": "Adjectives"}
    shown += [charts.ranking(rows, "ngram", "count", titles[tag]) for tag, rows in lemmas.items() if rows.height]
    body = panels(shown)
    if lemmas["NOUN"].height and (rows := sketch(tokens, noun := lemmas["NOUN"]["ngram"][0], top=6)).height:
        relations = charts.rankings_by(
            rows.filter(pl.col("relation").rle_id() < _SKETCHED_RELATIONS), "relation", "word", "score"
        )
        body += panels(
            [replace(relations, note=f"A word sketch of “{label(noun, 40)}” (~), the commonest noun, by logDice.")]
        )
    return Section(
        "grammar", "Grammar", "From the text's own tags: its parts of speech, and its commonest lemmas.", body
    )


def phrases(subject: Subject) -> Section | None:
    if subject.unit != "word":
        return None
    least, shown = int(np.clip(len(subject.tokens) ** 0.5 / 40, 3, 100)), []
    for title, measure, note in _MEASURES:
        found = collocations(subject.content or subject.tokens, measure=measure, min_count=least, top=_BARS)
        if (found := found.filter(pl.col("score") > 0)).height:
            shown.append(charts.ranking(found, "ngram", "score", title, note=note))
    guide = "Pairs of words that belong together: they meet far more often than their own frequencies explain."
    method = f"Adjacent pairs that occur at least {least} times."
    return Section("collocations", "Collocations", guide, panels(shown), method) if shown else None


def dispersion(subject: Subject) -> Section | None:
    tokens = subject.content or subject.tokens
    if subject.unit != "word" or len(subject.tokens) < _FEWEST_TOKENS_TO_FOLLOW:
        return None
    words = ngrams(tokens, top=_STRIPED_WORDS)["ngram"]
    starts = {word: np.flatnonzero(tokens.ids == tokens.vocabulary.id_of(word)) for word in words}
    guide = "Where each of the commonest words occurs. Some run through the whole text, and others belong to one part."
    return Section("dispersion", "Dispersion", guide, panels([replace(charts.stripes(tokens, starts), title="")]))


def word_map(subject: Subject) -> Section | None:
    if subject.unit != "word":
        return None
    try:
        places = WordSpace.train(subject.content or subject.tokens, **MAP_SPACE).map(MAP_WORDS, power=MAP_POWER)
    except InputError:
        return None
    if (places := places.drop_nulls()).height < _FEWEST_MAPPED_WORDS:
        return None
    method = f"The {places.height} commonest words, by classical scaling of the cosines of their PPMI contexts."
    return Section("map", "Word map", MAP_GUIDE, panels([replace(charts.word_map(places), title="")]), method)


def predictions(subject: Subject) -> Section | None:
    if subject.unit != "word" or len(subject.tokens) < _FEWEST_TOKENS_TO_FOLLOW:
        return None
    if not (rows := continuations(subject.tokens, _OPENINGS, _FOLLOWERS)):
        return None
    guide = "After each opening, the words that follow most often in this text, each with its share."
    method = "The openings are those of the commonest triples, with no word in two of them."
    return Section(
        "predictions", "What comes next?", guide, part("panels", [part("panel", "", part("predictions", rows))]), method
    )
