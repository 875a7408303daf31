"""Every feature through the library, the command and the app, to find the worst gap.

`python -m benchmarks.sweep [SHAPE...]`. No text repeats. Each cell is one run, in seconds, from the raw files; the app
has them open already. A first round on the smallest input, not shown, loads the kernels.
"""

import logging
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl

import tallygram as tg
from benchmarks import commands, inputs
from benchmarks.harness import timed
from benchmarks.pages_app import Client, serving

BOOKS = 60
TOP = {"top": 20}
# A command, the same as a call, and its view. X is the input, and W a word that it holds.
JOBS: list[tuple[str, Callable[[Path, str], Any], str | None]] = [
    ("stats X", lambda x, _: tg.summary(x), "/overview"),
    ("ngrams X -n 3 --top 20", lambda x, _: tg.ngrams(x, 3, **TOP), "/ngrams?n=3"),
    ("ngrams X -n 3 --hide en --top 20", lambda x, _: tg.ngrams(x, 3, hide="en", **TOP), "/ngrams?n=3&hide=en"),
    ("diversity X", lambda x, _: tg.diversity(x), "/diversity"),
    ("features X", lambda x, _: tg.features(x), "/lexicon"),
    ("repeats X --top 20", lambda x, _: tg.repeats(x, **TOP), "/repeats"),
    ("kwic W X --top 20", lambda x, word: tg.kwic(x, word, **TOP), "/concordance?query=W"),
    ("matches 'W *' X", lambda x, word: tg.matches(x, f"{word} *"), "/matches?query=W+*"),
    ("collocations X --top 20", lambda x, _: tg.collocations(x, **TOP), "/collocations"),
    ("collocations X --node W", lambda x, word: tg.collocations(x, node=word), "/collocations?node=W"),
    ("trends X -w W --by part", lambda x, word: tg.trends(x, word, by="part"), "/trends?words=W&by=part"),
    ("dispersion X --top 20", lambda x, _: tg.dispersion(x, **TOP), "/dispersion"),
    ("keyness X --by part --target 0", lambda x, _: tg.keyness(x, by="part", target=0), "/keyness?by=part&target=0"),
    (
        "keyness X --by part -n 1-4 --top 20",
        lambda x, _: tg.keyness(x, (1, 4), by="part", **TOP),
        "/keyness?by=part&n=1-4",
    ),
    ("trends X --by part --top 20", lambda x, _: tg.trends(x, by="part", **TOP), "/trends?by=part"),
    ("topics X", lambda x, _: tg.topics(x), "/topics"),
    ("search W X --top 20", lambda x, word: tg.search(x, word, **TOP), "/search?query=W"),
    ("network X", lambda x, _: tg.network(x), "/network"),
    ("readability X", lambda x, _: tg.readability(x), "/readability"),
    ("overlap X --by part --top 20", lambda x, _: tg.overlap(x, by="part", **TOP), "/overlap?by=part"),
    ("tfidf X --top 3", lambda x, _: tg.tfidf(x, top=3), "/distinctive"),
    ("compare X --by part", lambda x, _: tg.compare(x, by="part"), "/similarity?by=part"),
    (
        "compare X --by part --measure delta",
        lambda x, _: tg.compare(x, by="part", measure="delta"),
        "/similarity?by=part&measure=delta",
    ),
    ("duplicates X --groups", lambda x, _: tg.duplicates(x, groups=True), "/duplicates?groups=1"),
    ("reuse X --top 20", lambda x, _: tg.reuse(x, **TOP), "/reuse"),
    (
        "filter X --min-words 5 --dedupe -o kept.csv",
        lambda x, _: tg.filter(x, "kept.csv", min_words=5, dedupe=True),
        None,
    ),
    ("index X -o saved.index", lambda x, _: tg.build_index(x, "saved.index"), None),
    ("lang detect X", lambda x, _: tg.detect_languages(x), "/languages"),
    ("classify train X --label part -o saved.model", lambda x, _: tg.Classifier.train(x, label="part"), None),
    ("classify predict saved.model X", lambda x, _: tg.Classifier.load("saved.model").predict(x), None),
    ("lm train X -o saved.lm", lambda x, _: tg.LanguageModel.train(x), "/api/predict?text=W"),
    ("lm score saved.lm X", lambda x, _: tg.LanguageModel.load("saved.lm").score(x), None),
    (
        "similar W X --min-count 2",
        lambda x, word: tg.WordSpace.train(x, min_count=2).similar(word),
        "/similar?word=W&min_count=2",
    ),
    ("report X -o page.html", lambda x, _: tg.write_report(x, "page.html"), None),
]


def table(name: str, texts: Callable[[], pl.Series]) -> Path:
    """The texts as a CSV file, with a field that cuts them into four parts."""

    def write(path: Path) -> None:
        pl.DataFrame({"text": texts()}).with_columns(part=pl.int_range(pl.len()) * 4 // pl.len()).write_csv(path)

    return inputs.prepared(f"sweep-{name}.csv", write)


def books(docs: str) -> pl.Series:
    texts = tg.read(sorted(inputs.books().iterdir())[:BOOKS], docs=docs).texts
    return texts.filter(texts != "")


def four_lines() -> pl.Series:
    return pl.Series([" ".join(" ".join(part).split()) for part in books("file").to_numpy().reshape(4, -1)])


SHAPES = {
    "small": (lambda: books("paragraph")[200:212], "the"),
    "books": (partial(books, "file"), "the"),
    "lines": (partial(books, "line"), "the"),
    "unbroken": (four_lines, "the"),
    "Russian": (lambda: tg.read(inputs.prose("ru"), docs="line").texts, "он"),
    "Chinese": (lambda: tg.read(inputs.prose("zh"), docs="line").texts, "的"),
}


def seconds(work: Callable[[], Any]) -> str:
    try:
        return f"{timed(work).seconds:.2f}"
    except (tg.TallygramError, RuntimeError):
        return "refused"


def rows(shape: str) -> list[str]:
    texts, word = SHAPES[shape]
    path, found = table(shape, texts), [f"\n| {shape} | Library | Command | App |\n| --- | --: | --: | --: |"]
    with serving(path) as port:
        Client(port).ask("/")
        for line, call, view in JOBS:
            run = commands.tallygram(line.replace("W", word).replace("X", str(path)))
            cells = seconds(partial(call, path, word)), run.error or f"{run.seconds:.2f}"
            visit = view and seconds(partial(Client(port).ask, view.replace("W", quote(word))))
            found.append(f"| `{line}` | {' | '.join(cells)} | {visit or ''} |")
    return found


if __name__ == "__main__":
    logging.getLogger("tallygram").setLevel(logging.ERROR)
    inputs.books()
    os.chdir(inputs.SCRATCH)
    rows("small")
    for name in sys.argv[1:] or SHAPES:
        print(*rows(name), sep="\n", flush=True)
