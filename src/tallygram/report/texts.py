"""The sections that set a corpus's documents, or its groups, side by side."""

from dataclasses import replace

import polars as pl
from markupsafe import Markup

from tallygram import charts
from tallygram.analyses.columns import Column
from tallygram.analyses.compare import SIMILARITY_SCHEME, compare
from tallygram.analyses.declaration import analyses
from tallygram.analyses.stats import summary
from tallygram.analyses.tfidf import tfidf
from tallygram.charts.description import Panels
from tallygram.charts.rankings import CHANCE
from tallygram.charts.wording import counted, label, short_names
from tallygram.report.subject import Subject
from tallygram.stats.keywords.each_group import keywords_by_group
from tallygram.stats.keywords.keyness import KeynessQuery
from tallygram.views import tables
from tallygram.views.choices import MOST_IN_HEAT_MAP
from tallygram.views.figures import panels
from tallygram.views.markup import part
from tallygram.views.passages import side_by_side
from tallygram.views.shape import Section

_LONGEST_IN_HEAT_MAP = 24
_MOST_PANELS = 12
_DISTINCTIVE_WORDS = 8
_UNPROVEN = " (unproven)"
_PAIRS, _PASSAGES = 12, 4
_FEWEST_TOKENS_FOR_STYLE = 1000
# A report is sent to others, so it holds phrases and never whole sentences of the text.
_QUOTED_CHARACTERS = 50
_MOST_TOKENS_FOR_COPIES = 3_000_000
_SUMMARY = ["documents", "lines", "sentences", "tokens", "types", "hapaxes", "mean_sentence_length", "entropy"]


def sizes(subject: Subject) -> Section:
    # Where one source has too many documents to list, its totals say more than those of its longest few.
    is_lone_source = subject.is_by_usual and subject.by == "document" and bool(subject.which(subject.shown))
    by, tokens = ("source", subject.tokens) if is_lone_source else (subject.by, subject.tokens_of(subject.shown))
    table = summary(tokens, by=by)
    table = table.select(pl.first(), *_SUMMARY[(table["documents"] == 1).all() :])
    columns = {**analyses()["stats"].columns, table.columns[0]: Column(table.columns[0], kind="name")}
    if subject.unit != "word":
        columns |= {"tokens": Column("Characters"), "types": Column("Different characters")}
    guide = "How long each is, and how varied: one more bit of variety is like having twice as many words in use."
    guide += subject.which(subject.shown) * (not is_lone_source)
    body = tables.table(table, tables.headings(table, columns))
    return Section("sizes", f"Summary by {label(by, 40)}", guide, body)


def distinctive(subject: Subject) -> Section | None:
    if len(subject.values) < 2:
        return None
    unit, noun = subject.unit, subject.group_noun
    if len(subject.values) == subject.tokens.document_count:
        titled = _by_tfidf(subject)
        guide = f"The {unit}s that each {noun} uses often and the others seldom do, most telling first."
        method = f"TF-IDF over all {noun}s: a {unit}'s share of the text, times its rarity (--scheme textbook)."
    else:
        titled = _by_keyness(subject)
        guide = f"The {unit}s that each {noun} uses more than the others do, surest first."
        if any(name.endswith(_UNPROVEN) for name, _ in titled):
            guide += f" Those marked{_UNPROVEN} may be chance."
        method = f"Keyness against the other {noun}s, allowing for how documents vary; corrected p below {CHANCE}."
    if not titled:
        return None
    if len(titled) > _MOST_PANELS:
        body = part("word_lists", [(name, rows["ngram"]) for name, rows in titled])
    else:
        bars = [charts.ranking(rows, "ngram", "score", name, spell=lambda _: "") for name, rows in titled]
        body = panels([Panels("", bars, 3)])
    return Section("distinctive", f"Distinctive {unit}s", guide + subject.which(subject.shown), body, method)


def _by_tfidf(subject: Subject) -> list[tuple[str, pl.DataFrame]]:
    table = tfidf(subject.tokens, by=subject.by, top=_DISTINCTIVE_WORDS)
    names = subject.values.gather(subject.shown).implode()
    table = table.filter(pl.col("score") > 0, pl.first().is_in(names, nulls_equal=True))
    found = [
        rows.head(_DISTINCTIVE_WORDS)
        for rows in table.partition_by("row" if subject.by == "document" else table.columns[0])
    ]
    return list(zip(short_names((rows.item(0, 0) for rows in found), 44), found, strict=True))


def _by_keyness(subject: Subject) -> list[tuple[str, pl.DataFrame]]:
    """Each group's keywords; or, marked as such, the leading words of a group that has none."""
    names, titled = short_names(subject.values.gather(subject.shown), 34), []
    name_of = dict(zip(subject.shown.tolist(), names, strict=True))
    query = KeynessQuery(top=_DISTINCTIVE_WORDS)
    for group, rows, _ in keywords_by_group(subject.tokens, 1, subject.by, query, name_of):
        scored = rows.rename({"g2_adjusted": "score"})
        if (sure := scored.filter(scored["p"] < CHANCE)).height:
            titled.append((name_of[group], sure))
        elif scored.height:
            titled.append((name_of[group] + _UNPROVEN, scored))
    return titled


def _pairs(rows: pl.DataFrame, command: str) -> Markup:
    rows = rows.head(_PAIRS).select("a", "b", "similarity")
    return tables.table(rows, tables.headings(rows, analyses()[command].columns), measured="similarity")


def similarity(subject: Subject) -> Section | None:
    if len(subject.shown) < 2:
        return None
    pairs = compare(subject.tokens_of(subject.shown), by=subject.by, scheme=SIMILARITY_SCHEME).drop_nulls("similarity")
    if not pairs.height:
        return None
    names, shown = subject.values.gather(subject.longest(MOST_IN_HEAT_MAP, _LONGEST_IN_HEAT_MAP)), []
    mapped = pairs.filter(
        pl.col("a").is_in(names.implode(), nulls_equal=True), pl.col("b").is_in(names.implode(), nulls_equal=True)
    )
    if mapped.height > 1 and not subject.values.gather(subject.shown).is_duplicated().any():
        title = "Every pair" if len(names) == len(subject.shown) else f"Every pair of the {len(names)} longest"
        shown.append(replace(charts.similarity(mapped), title=title))
    guide = "How much vocabulary two texts share, from 0 for none to 1 for all; a stronger colour is more alike."
    method = f"The cosine of damped counts times their rarity, among those listed (--scheme {SIMILARITY_SCHEME})."
    body = panels(shown) + _pairs(pairs, "compare")
    return Section("similarity", "Similarity between texts", guide + subject.which(subject.shown), body, method)


def style(subject: Subject) -> Section | None:
    chosen = subject.longest(MOST_IN_HEAT_MAP, MOST_IN_HEAT_MAP)
    if len(chosen) < 4 or subject.typical_size < _FEWEST_TOKENS_FOR_STYLE:
        return None
    pairs = compare(subject.tokens_of(chosen), by=subject.by, measure="delta").drop_nulls("similarity")
    if pairs.is_empty() or subject.values.gather(chosen).is_duplicated().any():
        return None
    guide = "Texts that use the commonest words alike join early, on the left. They often share an author or a period."
    body = panels([replace(charts.dendrogram(pairs), title="")])
    return Section("style", "Style", guide + subject.which(chosen), body, "Cosine Delta, joined by Ward's method.")


def copies(subject: Subject) -> Section | None:
    """Duplicates, and of the other documents the passages that they share."""
    tokens = subject.tokens
    if subject.unit != "word" or tokens.document_count < 2 or tokens.original is None:
        return None
    if len(tokens) > _MOST_TOKENS_FOR_COPIES:
        guide = f"Not looked for in over {_MOST_TOKENS_FOR_COPIES:,} words; the commands duplicates and reuse find it."
        return Section("copies", "Copied text", guide, Markup())
    with analyses()["duplicates"].run(tokens, top=_PAIRS) as found:
        twins, twin_count = found.peek(), found.total
    with analyses()["reuse"].run(tokens, top=50 * _PASSAGES) as found:
        passages, count = found.peek(), found.total
    passages = passages.join(twins, on=["a_row", "b_row"], how="anti", maintain_order="left").head(_PASSAGES)
    if not twin_count and not count:
        return None
    found_twins = [f"{counted(twin_count, 'pair')} of near duplicates"] * bool(twin_count)
    guide = " and ".join(found_twins + [f"{counted(count, 'passage')} that two documents share"] * bool(count)) + "."
    body = side_by_side(passages, most=_QUOTED_CHARACTERS) + (_pairs(twins, "duplicates") if twin_count else "")
    method = "Duplicates share 80% of their triples of words. A passage has 20 or more matching words,"
    method += " leaving aside boilerplate: wording that over 100 documents hold, or over 30 if that is nearly all."
    return Section(
        "copies",
        "Copied text",
        f"{guide} These are the clearest; passages show only their opening words.",
        body,
        method,
    )
