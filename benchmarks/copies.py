"""Duplicates beside rensa, and reused passages beside counting trigrams."""

import random
import re
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison, Timed, timed

THRESHOLD = 0.8
PLANTED = 300
WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)*")


@cache
def paragraphs() -> list[str]:
    """The books' paragraphs of at least twenty words."""
    texts = tg.read(inputs.books(), docs="paragraph").texts
    return texts.filter(texts.str.count_matches(r"\S+") >= 20).to_list()


def our_pairs(texts: list[str]) -> set[tuple[int, int]]:
    return set(tg.duplicates(texts, threshold=THRESHOLD).select("a_row", "b_row").rows())


def with_rensa(texts: list[str]) -> set[tuple[int, int]]:
    from rensa import RMinHash, RMinHashLSH

    lists = (WORD.findall(text.lower()) for text in texts)
    sets = [set(map(" ".join, zip(words, words[1:], words[2:], strict=False))) for words in lists]
    hashes = RMinHash.from_token_sets(sets, 128, 1)
    index = RMinHashLSH(THRESHOLD, 128, 16)
    index.insert_many(hashes)
    candidates = ((a, b) for a, found in enumerate(index.query_all(hashes)) for b in found if a < b)
    return {(a, b) for a, b in candidates if sets[a] and len(sets[a] & sets[b]) >= THRESHOLD * len(sets[a] | sets[b])}


def near_copies() -> list[str]:
    """One paragraph ten thousand times, each with a number of its own."""
    return [f"{paragraphs()[500]} {number}" for number in range(10_000)]


def form_letters(count: int) -> list[str]:
    """One letter of 130 words, with a name and a town that others have too, and a reference that it gives twice."""
    rng, words = random.Random(0), " ".join(paragraphs()[500:520]).split()[:120]
    opening, closing = " ".join(words[:60]), " ".join(words[60:])
    return [
        f"Dear Name{rng.randrange(3000)}, re case {number}: {opening} re case {number} {closing} "
        f"Town{rng.randrange(200)}"
        for number in range(count)
    ]


def reported(texts: list[str]) -> None:
    with TemporaryDirectory() as folder:
        tg.write_report(texts, Path(folder, "report.html"))


def planted() -> tuple[list[str], list[tuple[int, int, int]]]:
    """Sixty books with edited passages of each other's, and each one's source, host and length."""
    rng = random.Random(0)
    books = [path.read_text("utf-8").split() for path in sorted(inputs.books().iterdir())[:60]]
    additions, places = [[] for _ in books], []
    for source, host in rng.sample([(a, b) for b in range(len(books)) for a in range(b)], PLANTED):
        size, start = rng.randint(40, 150), rng.randrange(len(books[source]) - 150)
        passage = [[word] for word in books[source][start : start + size]]
        for at in rng.sample(range(size), size // 10):
            passage[at] = rng.choice([[], [rng.choice(books[host])], [*passage[at], rng.choice(books[host])]])
        additions[host].append((rng.randrange(len(books[host])), [word for slot in passage for word in slot]))
        places.append((source, host, size))
    for book, added in zip(books, additions, strict=True):
        for at, passage in sorted(added, reverse=True):
            book[at:at] = passage
    return [" ".join(book) for book in books], places


def recall(given: tuple[list[str], list[tuple[int, int, int]]]) -> Timed:
    """The share of planted passages of which one row covers at least four fifths."""
    seconds, table = timed(lambda: tg.reuse(given[0]))
    longest = {(a, b): words for a, b, words in table.sort("words").select("a_row", "b_row", "words").rows()}
    return Timed(seconds, sum(longest.get((a, b), 0) >= 0.8 * size for a, b, size in given[1]) / PLANTED)


def shuffled() -> list[str]:
    books = [path.read_text("utf-8").split() for path in sorted(inputs.books().iterdir())]
    return [" ".join(random.Random(0).sample(words, len(words))) for words in books]


def trigrams(folder: Path) -> int:
    return tg.ngrams(folder, 3, top=20).height


def few() -> list[str]:
    return paragraphs()[:1000] * 2


ON_FORM_LETTERS = {
    "duplicates --top 5": lambda texts: tg.duplicates(texts, top=5).height,
    "filter --dedupe": lambda texts: tg.filter(texts, dedupe=True).height,
    "report": reported,
}
COMPARISONS = [
    Comparison(
        "duplicates",
        paragraphs,
        our_pairs,
        {"rensa": with_rensa},
        agree=lambda ours, theirs: len(ours ^ theirs) <= 0.1 * len(ours),
        warm_up=few,
        describe=lambda pairs: f"{len(pairs):,} pairs",
    ),
    Comparison(
        "duplicates, a tenth of the text", lambda: paragraphs()[: len(paragraphs()) // 10], our_pairs, warm_up=few
    ),
    Comparison(
        "duplicates, 10,000 near copies",
        near_copies,
        lambda texts: tg.duplicates(texts, groups=True).height,
        warm_up=few,
    ),
    # Ten times the letters may take twelve times as long, and their report 1 GB.
    # The larger report is past the size at which it looks for copies, so a fifth of both sizes is timed too.
    *(
        Comparison(f"{name}, {count:,} form letters", partial(form_letters, count), job, warm_up=few)
        for name, job in ON_FORM_LETTERS.items()
        for count in (2_000, 20_000, 10_000, 100_000)
    ),
    Comparison(
        "reuse",
        inputs.books,
        lambda folder: tg.reuse(folder).height,
        {"our trigram count": trigrams},
        agree=lambda *_: True,
        warm_up=inputs.one_book,
        describe=lambda rows: f"{rows:,} rows",
    ),
    Comparison("reuse, planted", planted, recall, describe=lambda share: f"{share:.1%} found"),
    Comparison(
        "reuse, shuffled", shuffled, lambda texts: tg.reuse(texts).height, describe=lambda rows: f"{rows} passages"
    ),
]
