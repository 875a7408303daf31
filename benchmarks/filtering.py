"""Cleaning a crawl: by length and language beside pycld2, by repetition beside datatrove; and finding leaked text."""

import json
import operator
import random
import tempfile
from contextlib import suppress
from pathlib import Path

import polars as pl

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison


def crawl(books: Path) -> Path:
    """The books' paragraphs, each a record with a nested field."""

    def write(path: Path) -> None:
        corpus = tg.read(books, docs="paragraph")
        with path.open("w", encoding="utf-8") as file:
            for number, (source, text) in enumerate(zip(corpus.meta["source"], corpus.texts, strict=True)):
                print(json.dumps({"id": number, "from": {"book": source}, "text": text}, ensure_ascii=False), file=file)

    return inputs.prepared(f"{books.name}.jsonl", write)


def kept(path: Path, **more: object) -> int:
    with tempfile.TemporaryDirectory() as folder:
        return tg.filter(path, Path(folder, "kept.jsonl"), min_words=10, language="en", **more)["left"][-1]


def with_a_loop(path: Path) -> int:
    import pycld2

    count = 0
    with path.open("rb") as lines, tempfile.TemporaryFile() as file:
        for line in lines:
            text = json.loads(line)["text"]
            with suppress(pycld2.error):
                if len(text.split()) >= 10 and pycld2.detect(text, isPlainText=True)[2][0][1] == "en":
                    file.write(line)
                    count += 1
    return count


def pages(count: int) -> Path:
    """Runs of the books' paragraphs, of 50 words or more. In half, some phrase or paragraph comes back a few times."""

    def write(path: Path) -> None:
        rng, paragraphs = random.Random(0), tg.read(inputs.books(), docs="paragraph").texts
        texts: list[str] = []
        while len(texts) < count:
            page = paragraphs.slice(rng.randrange(len(paragraphs)), rng.randint(1, 14)).to_list()
            if 50 <= len(words := " ".join(page).split()) <= 2000:
                phrase = " ".join(words[rng.randrange(30) :][: rng.randint(2, 20)])
                for _ in range(rng.randint(1, 8) * (len(texts) % 2)):
                    at = rng.randrange(len(page))
                    page[at] += rng.choice([f" {phrase}", f" {phrase}", f"\n{phrase}", f"\n\n{page[0][:200]}"])
                texts.append("\n\n".join(page))
        pl.DataFrame({"text": texts}).with_row_index("id").write_ndjson(path)

    return inputs.prepared(f"pages-{count}.jsonl", write)


def not_repetitive(path: Path) -> list[bool]:
    """On one thread, as datatrove's filter is."""
    with tg.threads(1):
        ids = set(tg.filter(path, drop_repetitive=True)["id"].cast(int))
    return [number in ids for number in range(path.read_bytes().count(b"\n"))]


def with_datatrove(path: Path) -> list[bool]:
    from datatrove.data import Document
    from datatrove.pipeline.filters.gopher_repetition_filter import GopherRepetitionFilter

    rules, records = GopherRepetitionFilter(), map(json.loads, path.read_bytes().splitlines())
    return [rules.filter(Document(record["text"], str(record["id"]))) is True for record in records]


def items_to_find() -> list[str]:
    """Ten thousand paragraphs. Half are from the books, and half have their words reversed."""
    paragraphs = pl.read_ndjson(pages(5000))["text"].str.split("\n\n").explode()
    chosen = paragraphs.filter(paragraphs.str.len_chars() > 100).head(10_000)
    return [" ".join(text.split()[:: 1 if number % 2 else -1]) for number, text in enumerate(chosen)]


def leaked(given: tuple[list[str], Path]) -> int:
    """How many items are mostly in the corpus, as about half should be."""
    return int((tg.overlap(given[0], against=given[1])["share"] > 0.5).sum())


COMPARISONS = [
    Comparison(
        "filter 5,000 pages by Gopher's repetition rules (target 50x, 95% of verdicts)",
        lambda: pages(5000),
        not_repetitive,
        {"datatrove": with_datatrove},
        lambda ours, theirs: sum(map(operator.eq, ours, theirs)) >= 0.95 * len(theirs),
        lambda: pages(20),
        lambda verdicts: f"{sum(verdicts):,} kept",
    ),
    Comparison(
        "overlap of 10,000 items with 100 million words (target 0.5x, 600 MB)",
        lambda: (items_to_find(), inputs.synthetic()),
        leaked,
        {"our word count": lambda given: tg.ngrams(given[1], top=10).height},
        lambda ours, theirs: abs(ours - 5000) < 250,
        lambda: (items_to_find()[:10], inputs.one_book()),
    ),
    Comparison(
        "filter the books' paragraphs by length and language (target 2x)",
        lambda: crawl(inputs.books()),
        kept,
        {"json and pycld2": with_a_loop},
        lambda ours, theirs: abs(ours - theirs) < 0.02 * theirs,
        lambda: crawl(inputs.one_book()),
        "{:,} kept".format,
    ),
    Comparison(
        "filter them, and drop duplicates",
        lambda: crawl(inputs.books()),
        lambda path: kept(path, dedupe=True),
        warm_up=lambda: crawl(inputs.one_book()),
    ),
]
