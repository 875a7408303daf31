import random
import statistics
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import cdist, cityblock, cosine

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


def test_a_word_pulls_by_how_much_nearer_it_is_than_in_the_usual_text(texts):
    z = np.array(z_scores(texts, texts, 1000))
    table = tg.compare(texts, measure="burrows", top=1, explain=True)
    own, other = z[int(table["a"][0]) - 1], z[int(table["b"][0]) - 1]
    pulls = (np.abs(z - own).mean(axis=0) - np.abs(other - own)) / len(own)
    assert table["pull"].to_list() == pytest.approx(sorted(pulls, reverse=True)[:10])


@pytest.mark.parametrize(("measure", "metric", "scale"), [("delta", "cosine", 1), ("burrows", "cityblock", len(WORDS))])
def test_many_texts_agree_with_scipy_in_any_order(measure, metric, scale):
    texts = [by_author(seed % 7, seed, 120) for seed in range(299)]
    texts.append(texts[0])
    z = z_scores(texts, texts, 1000)
    pairs = tg.compare(texts, measure=measure)
    first, second = (pairs[side].cast(int).to_numpy() - 1 for side in "ab")
    assert np.allclose(pairs["distance"], cdist(z, z, metric)[first, second] / scale, rtol=0, atol=1e-12)
    assert pairs.row(0) == ("1", "300", pytest.approx(1), pytest.approx(0), 0, 299)
    both_ways = {(a, b): score for a, b, score, *_ in tg.compare(texts, measure=measure, nearest=299).rows()}
    assert all(both_ways[a, b] == both_ways[b, a] == score for a, b, score, *_ in pairs.rows())


@pytest.mark.parametrize(
    "options", [{"measure": "delta"}, {"measure": "burrows"}, {"measure": "delta", "explain": True}]
)
def test_no_author_is_named_for_a_few_words(texts, options):
    mystery = [by_author("y", 9, size) for size in (4, 499, 500)]
    guesses = tg.compare(texts, mystery=mystery, nearest=1, **options).unique("a", maintain_order=True)
    assert guesses["b"].is_null().to_list() == [True, True, False]
    ranked = tg.compare(texts, mystery=mystery[:1], **options)
    assert ranked["b"].to_list() == ranked["distance"].to_list() == [None]
    neighbours = tg.compare([*texts, mystery[0]], nearest=9, **options).drop_nulls("b")
    assert {*neighbours["a"], *neighbours["b"]} == set("123456789")


def test_no_word_pulls_a_text_that_has_no_distance(texts):
    table = tg.compare([*texts, "w01 w02"], measure="delta", explain=True)
    assert set(table.drop_nulls("ngram")["b"]) == set("23456789")


def test_a_few_words_are_too_few_as_characters_too(texts):
    guess = tg.compare(texts, 3, unit="char", measure="delta", mystery=[by_author("y", 9, 200)], nearest=1)
    assert guess["b"].to_list() == [None]


def test_with_shuffled_authors_the_nearest_text_has_ones_own_only_by_chance():
    authors = [seed % 4 for seed in range(200)]
    nearest = tg.compare([by_author(author, seed) for seed, author in enumerate(authors)], measure="burrows", nearest=1)

    def agreement():
        return statistics.mean(authors[int(a) - 1] == authors[int(b) - 1] for a, b, *_ in nearest.rows())

    assert agreement() > 0.9
    random.Random(0).shuffle(authors)
    assert 0.15 < agreement() < 0.35


def test_the_tree_and_the_map_keep_authors_together(texts):
    pairs = tg.compare([*texts, ""], measure="delta")
    names, merges = ward_linkage(pairs)
    assert len(set(zip("xxxyyyzzz", fcluster(merges, 3, "maxclust"), strict=True))) == 3
    assert names == list("123456789")
    points = plane(pairs)[1]
    nearest = np.argsort(np.linalg.norm(points[:, None] - points, axis=2), axis=1)[:, 1]
    assert (nearest // 3).tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize(
    ("given", "needed"),
    [
        (["a b", "c d", ""], "at least 3"),
        (["a b", "b c", "a c"], "at least 10"),
        (["a b c d", "e f g h", "i j k l"], "too short"),
    ],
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
