"""Filtering JSON Lines by length and language, beside a loop over pycld2; and the memory that it takes."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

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


COMPARISONS = [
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
