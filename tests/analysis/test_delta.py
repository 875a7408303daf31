import random
import statistics
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import cityblock, cosine

import tallygram as tg
from tallygram.stats.likeness.clustering import plane, ward_linkage

WORDS = [f"w{number:02}" for number in range(40)]


def by_author(author, seed, size=600):
    habits = random.Random(author)
    weights = [habits.uniform(0.2, 2) / rank for rank in range(1, len(WORDS) + 1)]
    return " ".join(random.Random(f"{author}{seed}").choices(WORDS, weights, k=size))


@pytest.fixture
def texts():
    return [by_author(author, seed) for author in "xyz" for seed in range(3)]


def z_scores(corpus, texts, size, culling=0):
    counts = Counter(" ".join(corpus).split())
    held = [word for word in counts if sum(word in text for text in corpus) >= culling * len(corpus)]
    common = sorted(held, key=lambda word: (-counts[word], word))[:size]
    rates = {text: [text.split().count(word) / len(text.split()) for word in common] for text in {*corpus, *texts}}
    columns = list(zip(*(rates[text] for text in corpus), strict=True))
    scales = [(statistics.mean(column), statistics.stdev(column)) for column in columns]
    return [
        [(rate - mean) / spread for rate, (mean, spread) in zip(rates[text], scales, strict=True)] for text in texts
    ]


@pytest.mark.parametrize(("size", "culling"), [(15, 0), (1000, 0), (1000, 1)])
@pytest.mark.parametrize(
    ("measure", "distance"), [("delta", cosine), ("burrows", lambda a, b: cityblock(a, b) / len(a))]
)
def test_distances_follow_the_formulas(texts, measure, distance, size, culling, tiny_chunks):
    mystery = by_author("y", 9) + " unseen"
    *known, asked = z_scores(texts, [*texts, mystery], size, culling)
    options = {"measure": measure, "profile": size, "culling": culling}
    pairs = tg.compare(texts, **options)
    assert pairs.height == 36
    assert pairs["distance"].to_list() == pytest.approx(
        [distance(known[int(a) - 1], known[int(b) - 1]) for a, b, *_ in pairs.rows()]
    )
    guesses = tg.compare(texts, mystery=[mystery], **options)
    assert guesses["distance"].to_list() == pytest.approx(sorted(distance(asked, other) for other in known))
    assert guesses["b"][0] in {"4", "5", "6"}


def test_the_words_that_pull_a_text_toward_an_author(texts):
    frame = pl.DataFrame({"text": texts, "author": list("xxxyyyzzz")})
    frame = frame.with_columns(pl.col("text") + pl.when(author="y").then(pl.lit(" whilst" * 9)).otherwise(pl.lit("")))
    mystery = [by_author("y", 9) + " whilst" * 20]
    for measure in ("delta", "burrows"):
        table = tg.compare(frame, by="author", mystery=mystery, measure=measure, nearest=1, explain=True)
        assert set(table["b"]) == {"y"}
        assert "whilst" in table["ngram"].head(5).to_list()


def test_the_tree_and_the_map_keep_authors_together(texts):
    pairs = tg.compare([*texts, ""], measure="delta")
    names, merges = ward_linkage(pairs)
    assert len(set(zip("xxxyyyzzz", fcluster(merges, 3, "maxclust"), strict=True))) == 3
    assert names == list("123456789")
    points = plane(pairs)[1]
    nearest = np.argsort(np.linalg.norm(points[:, None] - points, axis=2), axis=1)[:, 1]
    assert (nearest // 3).tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize(
    ("given", "needed"), [(["a b", "c d", ""], "at least 3"), (["a b", "b c", "a c"], "at least 10")]
)
def test_too_little_text_says_what_is_needed(given, needed):
    with pytest.raises(tg.InputError, match=needed):
        tg.compare(given, measure="delta")


@pytest.mark.parametrize("measure", ["delta", "burrows"])
def test_the_novels_fall_to_their_authors_as_in_stylo(data, measure):
    tokens = tg.tokenize(data / "labelled/british-fiction.tar.xz", keep_text=False)
    author = lambda name: name.split("/")[-1].split("_")[0]  # noqa: E731
    nearest = tg.compare(tokens, measure=measure, nearest=1)
    assert sum(author(a) == author(b) for a, b, *_ in nearest.rows()) == 24
    names, merges = ward_linkage(tg.compare(tokens, measure=measure))
    authors = list(map(author, names))
    clusters = fcluster(merges, len(set(authors)), "maxclust")
    assert len(set(zip(authors, clusters, strict=True))) == len(set(authors))
