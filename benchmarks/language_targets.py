"""The built-in language identifier on mixed, informal and unknown text: each figure beside its target.

python -m benchmarks.language_targets [MODEL]
"""

import random
import sys
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import polars as pl
from anyascii import anyascii

import tallygram as tg
from benchmarks.language import development_set
from tallygram.langid.identifier import BUILT_IN

FLORES, INFORMAL = "flores-dev", "informal"
LINGUA = {"lingua-sentences": (97.0, 97.5), "lingua-word-pairs": (90.1, 91.9), "lingua-single-words": (77.9, 80.7)}
"""With the accuracy of release 0.1.0: among all its labels, and among Lingua's."""
ARABIC_DIALECTS = "acm acq aeb ajp apc ars ary arz".split()
NEW_LABELS = (
    "ace ak ar-Latn ay ban bi ce ceb crh crh-Cyrl fon gd haw hi-Latn hne ht ilo jv kac kbp kj lus mad mai mh min mnw "
    "oc pag pcm qu rn ru-Latn sg shn su tpi tyv vec war yua"
).split()
"""Those that release 0.1.0 lacked."""
MIXTURES = 4000


class Figure(NamedTuple):
    name: str
    value: float
    least: float = 0
    most: float = 0

    def __str__(self) -> str:
        target, holds = f"at least {self.least:g}", self.value >= self.least
        if self.most:
            target, holds = f"at most {self.most:g}", self.value <= self.most
        return f"| {self.name} | {round(self.value, 2):g} | {target} | {'met' if holds else 'MISSED'} |"


@cache
def answers(model: tg.LanguageIdentifier, name: str, languages: tuple[str, ...] | None = None) -> pl.DataFrame:
    labels, texts = development_set(name)
    table = tg.detect_languages(texts, model=model, languages=languages)
    table = table.with_columns(label=pl.Series(labels), text=pl.Series(texts))
    return table.with_columns(right=pl.col("label") == pl.col("language"), und=pl.col("language") == "und")


def by_label(table: pl.DataFrame, column: str = "right") -> dict[str, float]:
    return dict(table.group_by("label").agg(100 * pl.col(column).mean()).sort("label").rows())


def macro(table: pl.DataFrame, column: str = "right") -> float:
    scores = by_label(table, column)
    return sum(scores.values()) / len(scores)


def mixtures(model: tg.LanguageIdentifier, name: str, without: Collection[str] = ()) -> pl.DataFrame:
    """Texts of two to four known languages, with one to three sentences of each in a row, and their answers."""
    groups = (
        answers(model, name).filter(pl.col("label").is_in({*model.labels} - {*without})).group_by("label").agg("text")
    )
    sentences, chance = dict(groups.sort("label").rows()), random.Random(0)
    present = [chance.sample(list(sentences), chance.randint(2, 4)) for _ in range(MIXTURES)]
    texts = [
        " ".join(text for label in labels for text in chance.sample(sentences[label], chance.randint(1, 3)))
        for labels in present
    ]
    return tg.detect_languages(texts, model=model).with_columns(present=pl.Series(present), text=pl.Series(texts))


def real_input_figures(model: tg.LanguageIdentifier) -> Iterator[Figure]:
    # Four in five of Lingua's "Malay" sentences are Indonesian to every detector, and would count as absent.
    for name, without in ((FLORES, []), ("lingua-sentences", ["ms"]), ("lingua-sentences", [])):
        mixed, name = mixtures(model, name, without), " without ".join([name, *without])
        is_absent = (pl.col("language") != "und") & ~pl.col("present").list.contains(pl.col("language"))
        absent, sure = (100 * mixed.select(is_absent, pl.col("confidence") >= 0.9).mean()).row(0)
        yield Figure(f"Mixtures of {name}: an absent language, %", absent, most=0.5)
        yield Figure(f"Mixtures of {name}: one language at 0.9, %", sure, most=5)
    yield Figure("Informal text, mean %", macro(answers(model, INFORMAL)), least=90)
    flores = answers(model, FLORES)
    russian = tg.detect_languages([anyascii(text) for text in flores.filter(label="ru")["text"]], model=model)
    share = (russian["language"] == "ru-Latn").mean()
    yield Figure("FLORES's Russian, as anyascii romanises it, %", 100 * share, least=80)
    untrained = flores.filter(~pl.col("label").is_in([*model.labels, *ARABIC_DIALECTS]))
    yield Figure(f"{untrained['label'].n_unique()} untrained languages: und, %", macro(untrained, "und"), least=80)


def figures(model: tg.LanguageIdentifier) -> Iterator[Figure]:
    yield Figure("Labels", len(model.labels), least=185)
    yield from real_input_figures(model)
    new, informal = (answers(model, name).filter(pl.col("label").is_in(NEW_LABELS)) for name in (FLORES, INFORMAL))
    yield Figure(f"{new['label'].n_unique()} FLORES languages added since 0.1.0, mean %", macro(new), least=90)
    worst, label = min((score, label) for table in (new, informal) for label, score in by_label(table).items())
    yield Figure(f"The worst added label ({label}), %", worst, least=80)
    for name, (among_all, among_linguas) in LINGUA.items():
        table = answers(model, name)
        narrowed = answers(model, name, tuple(table["label"].unique().sort()))
        yield Figure(f"{name}, all candidates, %", macro(table), least=round(among_all - 0.2, 1))
        yield Figure(f"{name}, Lingua's candidates, %", macro(narrowed), least=round(among_linguas - 0.2, 1))


if __name__ == "__main__":
    path = (*sys.argv[1:], BUILT_IN)[0]
    print("| Figure | Measured | Target | |\n| --- | --: | --- | --- |")
    print(*figures(tg.LanguageIdentifier.load(path)), sep="\n")
    print(Figure("The model, MB", Path(path).stat().st_size / 1e6, most=45))
