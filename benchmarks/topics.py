"""Whole commands beside whole scripts: `topics` beside scikit-learn and tomotopy, and `search` beside bm25s.

NMI sets each document's main topic against its label. NPMI is over each topic's ten best words, by documents.
"""

import csv
import itertools
import json
import math
import random
import re
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import commands, inputs
from benchmarks.harness import Comparison, Timed, timed

PROJECT = str(Path(__file__).parents[1])
WORD = r"\w+(?:['’-]\w+)*"
QUERY = "storm ship captain"


def column(path: Path, name: str) -> list[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row[name] for row in csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ",")]


def excerpts(count: int = 20_000) -> Path:
    """Raw pieces of the twenty longest books, as uneven in length as a forum's posts, each labelled with its book."""

    def write(path: Path) -> None:
        rng, books = random.Random(0), sorted(inputs.books().iterdir(), key=lambda book: -book.stat().st_size)[:20]
        with path.open("w", encoding="utf-8", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["label", "text"])
            for book in books:
                words = itertools.cycle(book.read_text("utf-8").split())
                sizes = (int(rng.lognormvariate(4.8, 0.9)) + 3 for _ in range(count // len(books)))
                rows.writerows((book.stem, " ".join(itertools.islice(words, size))) for size in sizes)

    return inputs.prepared(f"excerpts-{count}.csv", write)


def with_nmf(texts: list[str], k: int) -> tuple[list[int], list[list[str]]]:
    from sklearn.decomposition import NMF
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=3, max_df=0.5)
    model = NMF(k, init="nndsvda", random_state=0)
    main = model.fit_transform(vectorizer.fit_transform(texts)).argmax(axis=1).tolist()
    return main, vectorizer.get_feature_names_out()[(-model.components_).argsort()[:, :10]].tolist()


def with_tomotopy(texts: list[str], k: int) -> tuple[list[int], list[list[str]]]:
    import tomotopy
    from sklearn.feature_extraction.text import CountVectorizer

    words_of, model = CountVectorizer(stop_words="english").build_analyzer(), tomotopy.LDAModel(k=k, min_df=3, seed=0)
    for text in texts:
        model.add_doc(words_of(text) or ["_"])
    model.train(300)
    main = [int(document.get_topic_dist().argmax()) for document in model.docs]
    return main, [[word for word, _ in model.get_topic_words(topic)] for topic in range(k)]


def quality(path: Path, main: list, best: list[list[str]]) -> tuple[float, float]:
    from sklearn.metrics import normalized_mutual_info_score

    texts, holders, wanted = column(path, "text"), defaultdict(set), set(itertools.chain(*best))
    for row, text in enumerate(map(str.lower, texts)):
        for word in wanted.intersection(re.findall(WORD, text.replace("’", "'")) + re.findall(r"\w+", text)):
            holders[word].add(row)

    def npmi(a: str, b: str) -> float:
        both, one, other = (len(rows) / len(texts) for rows in (holders[a] & holders[b], holders[a], holders[b]))
        return math.log(both / one / other) / -math.log(both) if both else -1

    pairs = [npmi(*pair) for words in best for pair in itertools.combinations(words, 2)]
    return normalized_mutual_info_score(column(path, "label"), main), sum(pairs) / len(pairs)


def finished(run: commands.Run) -> float:
    if run.error:
        raise RuntimeError(run.error)
    return run.seconds


def our_topics(k: int, path: Path) -> Timed:
    with TemporaryDirectory() as folder:
        table = Path(folder, "table.csv")
        seconds = finished(commands.tallygram(f"topics {path} -k {k} --documents -o {table}"))
        main = dict(zip(column(table, "row")[::-1], column(table, "topic")[::-1], strict=True))
        finished(commands.tallygram(f"topics {path} -k {k} -o {table}"))
        words = column(table, "word")
    best = [words[start : start + 10] for start in range(0, len(words), 10)]
    return Timed(seconds, quality(path, list(main.values())[::-1], best))


def their_topics(script: str, k: int, path: Path) -> Timed:
    start = f"import runpy, sys; sys.path.append({PROJECT!r}); runpy.run_module({__name__!r}, run_name='__main__')"
    with TemporaryDirectory() as folder:
        answer = Path(folder, "answer.json")
        seconds = finished(commands.python("-c", start, script, str(k), path, answer))
        return Timed(seconds, quality(path, *json.loads(answer.read_text("utf-8"))))


def topics_of(name: str, source: object, k: int) -> Comparison:
    scripts = {"scikit-learn's NMF": "with_nmf", "tomotopy": "with_tomotopy"}
    return Comparison(
        f"topics, {name}",
        source,
        partial(our_topics, k),
        {peer: partial(their_topics, script, k) for peer, script in scripts.items()},
        agree=lambda ours, theirs: ours[0] >= theirs[0] - 0.02,
        describe=lambda scores: "NMI {:.3f}, NPMI {:.3f}".format(*scores),
    )


def our_search(texts: list[str]) -> Timed:
    from tallygram import search

    return timed(lambda: dict(search(texts, QUERY, top=10).select("row", "score").rows()))


def with_bm25s(texts: list[str]) -> Timed:
    import bm25s

    def first_answer() -> dict[int, float]:
        cut = partial(bm25s.tokenize, token_pattern=WORD, stopwords=None, show_progress=False)
        index = bm25s.BM25(k1=1.2, b=0.75)
        index.index(cut(texts), show_progress=False)
        rows, scores = index.retrieve(cut(QUERY), k=10, show_progress=False)
        # Like Lucene, it leaves out the constant factor k1 + 1.
        return dict(zip(rows[0].tolist(), (2.2 * scores[0]).tolist(), strict=True))

    return timed(first_answer)


def same_ranking(ours: dict[int, float], theirs: dict[int, float]) -> bool:
    """Words are cut a little differently, so nine of the ten best must have the same score within 2%."""
    return sum(abs(theirs.get(row, 0) / score - 1) < 0.02 for row, score in ours.items()) >= 9


COMPARISONS = [
    topics_of("bbc-news", partial(inputs.unpacked, "labelled/bbc-news.tsv.xz"), 5),
    topics_of("paper-titles", partial(inputs.unpacked, "labelled/paper-titles.tsv.xz"), 10),
    topics_of("20,000 excerpts", excerpts, 20),
    Comparison(
        "search",
        lambda: column(excerpts(), "text"),
        our_search,
        {"bm25s": with_bm25s},
        same_ranking,
        warm_up=lambda: column(excerpts(), "text")[:500],
    ),
]

if __name__ == "__main__":
    job, number, source, output = sys.argv[1:]
    Path(output).write_text(json.dumps(globals()[job](column(Path(source), "text"), int(number))), "utf-8")
