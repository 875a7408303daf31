"""The phrase index beside tokengrams, on 100 million synthetic words, or as many as TALLYGRAM_WORDS says.

tokengrams is given our ids, with one more id after each document, so its times leave out all reading of text.
"""

import importlib.util
import os
import shlex
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import numpy as np

import tallygram as tg
from benchmarks import commands, inputs, starting
from benchmarks.harness import Comparison, Timed, UnavailableError, timed
from tallygram.tokens.positions.suffixes import suffix_order

WORDS = int(os.environ.get("TALLYGRAM_WORDS", "100000000"))
COUNTED, FOLLOWED = 100_000, 1000


@cache
def tokengrams() -> Any:
    """Only its compiled module, since the package imports libraries for neural models that it does not need here."""
    if (package := importlib.util.find_spec("tokengrams")) is None:
        raise UnavailableError("install tokengrams")
    spec = PathFinder.find_spec("tokengrams", package.submodule_search_locations)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def indexed(words: int = WORDS) -> Path:
    """A folder with our index, the ids for the peer, and a link to the text."""

    def write(folder: Path) -> None:
        folder.mkdir()
        (folder / "text").symlink_to(inputs.synthetic(words))
        tg.build_index(inputs.synthetic(words), folder / "index")
        tokens = tg.tokenize(folder / "index")
        np.insert(tokens.ids, tokens.documents[1:], len(tokens.vocabulary)).tofile(folder / "ids")

    return inputs.prepared(f"phrases-{words}", write)


def types_of(folder: Path) -> int:
    """With the id that ends a document, and enough for tokengrams to read ids of 32 bits."""
    return max(len(tg.tokenize(folder / "index").vocabulary) + 1, (1 << 16) + 1)


def peer_build(folder: Path, table: Path) -> Timed:
    return timed(partial(tokengrams().MemmapIndex.build, str(folder / "ids"), str(table), vocab=types_of(folder)))


def peer_opener(folder: Path) -> Callable[[], Any]:
    table = inputs.prepared(f"{folder.name}.tokengrams", partial(peer_build, folder))
    return partial(tokengrams().MemmapIndex, str(folder / "ids"), str(table), vocab=types_of(folder))


def phrases(folder: Path, size: int, count: int) -> tuple[list[str], list[list[int]]]:
    """Runs of words from random places, as strings and as ids. Only plain words, which read the same out of context."""
    tokens = tg.tokenize(folder / "index")
    starts = np.random.default_rng(size).integers(len(tokens) - size, size=2 * count)
    runs = np.memmap(folder / "ids", np.uint32, "r")[starts[:, None] + np.arange(size)]
    is_plain = np.append(tokens.vocabulary.series.str.contains("^[a-z]+$").to_numpy(), False)
    runs = runs[is_plain[runs].all(axis=1)][:count]
    return tokens.vocabulary.strings.join_rows(runs, " ").to_list(), runs.tolist()


def our_sort(folder: Path) -> Timed:
    """The answer is how many of a sample of suffixes stand before one that is lower."""
    tokens = tg.tokenize(folder / "index")
    seconds, (order, _) = timed(partial(suffix_order, tokens.ids, tokens.documents, len(tokens.vocabulary)))

    def suffix(start: int) -> list[int]:
        return tokens.ids[start : tokens.documents[tokens.document_of(start) + 1]][:50].tolist()

    return Timed(seconds, sum(suffix(order[at]) > suffix(order[at + 1]) for at in range(0, len(order) - 1, 9973)))


def peer_sort(folder: Path) -> Timed:
    with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as scratch:
        seconds, index = peer_build(folder, Path(scratch, "table"))
        return Timed(seconds, int(not index.is_sorted()))


def our_build(folder: Path) -> Timed:
    with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as scratch:
        seconds, (words, _) = timed(partial(tg.build_index, (folder / "text").resolve(), Path(scratch, "index")))
        return Timed(seconds, (words, Path(scratch, "index").stat().st_size / words))


def peer_whole_build(folder: Path) -> Timed:
    with tempfile.TemporaryDirectory(dir=inputs.SCRATCH) as scratch:
        seconds, words = peer_build(folder, Path(scratch, "table")).seconds, len(tg.tokenize(folder / "index"))
        return Timed(
            seconds, (words, ((folder / "ids").stat().st_size + Path(scratch, "table").stat().st_size) / words)
        )


def median_time(ask: Callable[[Any], Any], questions: list[Any], summary: Callable[[Any], Any] = int) -> Timed:
    times, answers = [], []
    for question in questions:
        started = time.perf_counter()
        answer = ask(question)
        times.append(time.perf_counter() - started)
        answers.append(summary(answer))
    return Timed(statistics.median(times), answers)


def our_count(folder: Path) -> Timed:
    return median_time(tg.PhraseIndex(folder / "index").count, phrases(folder, 5, COUNTED)[0])


def peer_count(folder: Path) -> Timed:
    return median_time(peer_opener(folder)().count, phrases(folder, 5, COUNTED)[1])


def second_batch(count_all: Callable[[list[Any]], list[int]], questions: list[Any]) -> Timed:
    """An index that is in use: an earlier batch, of other phrases, is not timed."""
    count_all(questions[COUNTED:])
    return timed(partial(count_all, questions[:COUNTED]))


def our_batch(folder: Path) -> Timed:
    index = tg.PhraseIndex(folder / "index")
    return second_batch(lambda texts: index.counts(texts).tolist(), phrases(folder, 5, 2 * COUNTED)[0])


def peer_batch(folder: Path) -> Timed:
    """It has no call for a batch of counts."""
    index = peer_opener(folder)()
    return second_batch(lambda runs: list(map(index.count, runs)), phrases(folder, 5, 2 * COUNTED)[1])


def our_first_batch(folder: Path) -> Timed:
    """The peer checks its index as it opens it, and we as we read it, so here both times include opening."""
    texts = phrases(folder, 5, COUNTED)[0]
    return timed(lambda: tg.PhraseIndex(folder / "index").counts(texts).tolist())


def peer_first_batch(folder: Path) -> Timed:
    opened, runs = peer_opener(folder), phrases(folder, 5, COUNTED)[1]
    return timed(lambda: list(map(opened().count, runs)))


def our_following(folder: Path) -> Timed:
    index, texts = tg.PhraseIndex(folder / "index"), phrases(folder, 3, FOLLOWED)[0]
    return median_time(index.following, texts, lambda table: table["count"].to_list())


def peer_following(folder: Path) -> Timed:
    words = len(tg.tokenize(folder / "index").vocabulary)
    index, runs = peer_opener(folder)(), phrases(folder, 3, FOLLOWED)[1]
    return median_time(index.count_next, runs, lambda counts: sorted(filter(None, counts[:words]), reverse=True))


def first_lines(query: str, folder: Path) -> Timed:
    run = commands.tallygram(shlex.join(["kwic", query, str(folder / "index"), "--top", "10"]))
    return Timed(run.seconds, run.error)


def imports(_: Path) -> Timed:
    run = starting.unit()
    return Timed(run.seconds, run.error)


def beside_tokengrams(
    name: str, ours: Callable[[Path], Timed], peer: Callable[[Path], Timed], **options: Any
) -> Comparison:
    return Comparison(
        f"phrases: {name}", indexed, ours, {"tokengrams": peer}, warm_up=partial(indexed, 1_000_000), **options
    )


COMPARISONS = [
    beside_tokengrams("sorting, given ids (target 3x)", our_sort, peer_sort),
    beside_tokengrams(
        "the whole index (targets 1.5x, 16 bytes a word)", our_build, peer_whole_build,
        agree=lambda ours, theirs: ours[0] == theirs[0], describe=lambda answer: f"{answer[1]:.2f} bytes a word",
    ),
    beside_tokengrams("one count of five words, median (target 1x)", our_count, peer_count),
    beside_tokengrams("a batch of 100,000 counts (target 2x)", our_batch, peer_batch),
    beside_tokengrams("opening, and a first batch (target 2x)", our_first_batch, peer_first_batch),
    beside_tokengrams("what follows three words, median (target 2x)", our_following, peer_following),
    *(
        Comparison(
            f"phrases: kwic {query!r} --top 10 (targets 0.4x, 300 MB)", indexed, partial(first_lines, query),
            {"Importing NumPy and Polars": imports}, warm_up=partial(indexed, 1_000_000),
        )
        for query in ("water", "in the morning")
    ),
]  # fmt: skip
