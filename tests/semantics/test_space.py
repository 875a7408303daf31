import random
import runpy
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import plain
import pytest
from scipy.spatial.distance import pdist

import tallygram as tg
from tallygram.counts.matrices.cooccurrence import window_counts
from tallygram.semantics import geometry
from tallygram.semantics.geometry import flatten

TOPICS = {"drink": "tea milk coffee juice", "ride": "horse bus bike tram", "paint": "wall door fence roof"}
PETS = "I drink hot tea. I drink hot milk. Dogs chase cats. Alone. The aardvark drinks."


def topical(seed=0):
    rng = random.Random(seed)
    sentences = (
        f"We {verb} {rng.choice(TOPICS[verb].split())} {verb}{rng.randrange(4)} w{rng.randrange(90)}."
        for verb in rng.choices(list(TOPICS), k=1500)
    )
    return [" ".join(sentences)]


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.parametrize("seed", range(6))
def test_window_counts_equal_a_plain_loop(tiny_chunks, seed):
    tokens, window = tg.tokenize(plain.random_texts(seed)), seed + 1
    presence = np.random.default_rng(seed).choice([1, 0.5, 0.125], len(tokens.vocabulary))
    right = np.zeros((len(presence), len(presence)))
    for ids in np.split(tokens.ids, tokens.sentences[1:-1]):
        for last in range(len(ids)):
            for first in range(last):
                a, b = ids[first], ids[last]
                weight = presence[a] * presence[b] * max(0, 1 - presence[ids[first + 1 : last]].sum() / window)
                right[a, b] += weight
    sided = window_counts(tokens, window, presence, sided=True).to_scipy()
    np.testing.assert_allclose(sided.toarray(), np.hstack([right.T, right]), rtol=1e-6)
    expected = right + right.T
    found = window_counts(tokens, window, presence).to_scipy()
    assert found.has_canonical_format
    assert found.nnz == np.count_nonzero(expected)
    np.testing.assert_allclose(found.toarray(), expected, rtol=1e-6)


@pytest.mark.parametrize("context", ["sentence", "document"])
def test_stretch_counts_follow_the_filters(tiny_chunks, context):
    texts = ["", *plain.random_texts(3), ""]
    space = tg.WordSpace.train(texts, context=context, min_count=3, min_sentence_length=4, stopwords=["the"])
    counts = Counter(word for words in tg.tokenize(texts, stopwords=["the"]).to_lists() for word in words)
    columns = []
    for text in texts:
        sentences = ([w for w in words if counts[w] >= 3] for words in tg.tokenize([text]).to_lists("sentence"))
        sentences = [words for words in sentences if len(words) >= 4]
        columns += sentences if context == "sentence" else [[word for words in sentences for word in words]]
    assert space.words == sorted({word for words in columns for word in words})
    assert space.counts.toarray().tolist() == [[words.count(word) for words in columns] for word in space.words]
    if context == "sentence":
        assert space.contexts == [" ".join(words[:8]) for words in columns]


@pytest.mark.parametrize(("smoothing", "shift", "discount"), [(1, 1, 0), (0.75, 2, 0), (0.9, 1, 1)])
def test_weights_and_cosines_follow_the_formula(monkeypatch, smoothing, shift, discount):
    monkeypatch.setattr("tallygram.semantics.ppmi.CHUNK_CELLS", 50)
    space = tg.WordSpace.train(topical(), smoothing=smoothing, shift=shift, discount=discount)
    counts = space.counts.toarray().astype(float)
    contexts = counts.sum(axis=0) ** smoothing
    ratios = counts / counts.sum(axis=1, keepdims=True) / (contexts / contexts.sum()) / shift
    weights = np.log2(np.maximum(ratios, 1)) * counts / np.maximum(counts + discount, 1e-9)
    np.testing.assert_allclose(space.weights.toarray(), weights, atol=1e-6)
    chosen = ["tea", "milk", "bus"]
    rows = unit(weights[[space.words.index(word) for word in chosen]])
    np.testing.assert_allclose(space.similarities(chosen).drop("word").to_numpy(), rows @ rows.T, atol=1e-6)
    target = unit(weights) @ unit((rows[1] - rows[0] + rows[2])[None])[0]
    expected = {word: cosine for word, cosine in zip(space.words, target, strict=True) if word not in chosen}
    assert dict(space.analogy(*chosen, top=None).rows()) == pytest.approx(expected, abs=1e-6)
    why = space.why("tea", "milk", top=None)
    assert why["contribution"].sum() == pytest.approx(space.similarity("tea", "milk"))
    assert why["contribution"].is_sorted(descending=True)
    profile, row = space.profile("tea", top=None), space.words.index("tea")
    places = [space.contexts.index(context) for context in profile["context"]]
    np.testing.assert_allclose(profile.drop("context").to_numpy().T, [counts[row, places], weights[row, places]], 1e-6)


@pytest.mark.parametrize("options", [{}, {"dimensions": 6}, {"context": "sentence", "dimensions": 3}])
def test_words_that_are_used_alike_are_neighbours(options):
    space = tg.WordSpace.train(topical(), **options)
    if "context" in options:
        assert space.similarity("tea", "milk") > 0.9 > 0.3 > space.similarity("tea", "bus")
    else:
        assert set(space.similar("tea", 3)["word"]) == {"milk", "coffee", "juice"}


def test_the_reduction_finds_the_exact_singular_vectors():
    space = tg.WordSpace.train(topical(), context="sentence", max_words=40, dimensions=4)
    exact = unit(np.linalg.svd(space.weights.toarray())[0][:, :4])
    np.testing.assert_allclose(space.vectors @ space.vectors.T, exact @ exact.T, atol=0.01)


def test_a_window_s_vectors_follow_the_formula():
    tokens = tg.tokenize(topical())
    ones = np.ones(len(tokens.vocabulary))

    def ppmi(counts):
        counts = counts.to_scipy().toarray().astype(float)
        chance = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        return np.log2(np.maximum(counts / np.maximum(chance, 1e-9), 1))

    both = np.hstack([ppmi(window_counts(tokens, 2, ones, sided=True)), 0.6 * ppmi(window_counts(tokens, 5, ones))])
    left, strengths, _ = np.linalg.svd(both)
    fading = np.minimum(1, (50 - np.arange(50)) / 12.5)
    exact = unit(left[:, :50] * np.sqrt(np.minimum(strengths[:50], strengths[10])) * fading)
    space = tg.WordSpace.train(tokens, window=2, dimensions=50, smoothing=1, discount=0, min_count=1)
    np.testing.assert_allclose(space.vectors @ space.vectors.T, exact @ exact.T, atol=0.01)


def test_vectors_tell_what_comes_before_a_word_from_what_follows():
    space = tg.WordSpace.train(["Old dogs. Young dogs. Dogs bark. Dogs bite."], min_count=1, dimensions=3)
    assert space.similarity("old", "young") > 0.99 > 0.5 > space.similarity("old", "bark")


def test_vectors_depend_on_the_seed_but_not_on_threads(monkeypatch):
    monkeypatch.setattr("tallygram.semantics.reduction._CHUNK_CELLS", 500)
    monkeypatch.setattr("tallygram.tokens.positions.sorting.BLOCK_TOKENS", 500)

    def vectors(threads, seed):
        with tg.threads(threads):
            return tg.WordSpace.train(topical(), dimensions=30, seed=seed).vectors

    assert np.array_equal(vectors(1, 0), vectors(3, 0))
    assert not np.array_equal(vectors(1, 0), vectors(1, 1))


def test_queries_give_the_exact_neighbours():
    rng = np.random.default_rng(0)
    # Tight clusters, so that rounding could rank them wrongly.
    vectors = geometry.unit_rows(rng.normal(size=(30, 70)).repeat(50, axis=0) + 0.02 * rng.normal(size=(1500, 70)))
    vectors[7] = 0
    rows = geometry.DenseRows(vectors)
    for row in range(10, 1500, 30):
        found, cosines = rows.near([row], [1], 10)
        assert len(found) < 200
        assert (
            found[np.argsort(-cosines)[:10]].tolist()
            == np.argsort(-(vectors @ vectors[row].astype(float)))[:10].tolist()
        )


@pytest.mark.parametrize("dimensions", [0, 3])
def test_a_word_without_contexts_gets_nulls(dimensions):
    space = tg.WordSpace.train([PETS], min_count=1, dimensions=dimensions)
    assert space.similarity("alone", "tea") is None
    assert space.similar("alone")["similarity"].null_count() == 10
    assert space.similar("tea", None)["similarity"][-1] is None
    assert space.similarities(["tea", "alone"]).row(0)[2] is None
    assert space.why("alone", "tea").is_empty()
    assert space.map(["tea", "hot", "alone"]).row(2) == ("alone", None, None, 1)


def test_tied_neighbours_come_in_code_point_order():
    space = tg.WordSpace.train(["Eat pear. Eat fig. Eat plum. Eat date."], min_count=1)
    assert space.similar("pear", 3)["word"].to_list() == ["date", "fig", "plum"]


def test_queries_are_folded_and_stemmed_like_the_text():
    space = tg.WordSpace.train(["We’ll keep running to the café. We'll keep walking."], min_count=1, stem=True)
    assert all(word in space for word in ("RUNS", "run", "we’ll", "cafe\u0301"))
    assert "swim" not in space


@pytest.mark.parametrize(
    ("word", "options", "message"),
    [
        ("drinck", {}, "never seen.*try drink"),
        ("Aardvark", {"min_count": 2}, "too rare: it occurs once.*is 2"),
        ("aardvark", {"min_word_count": 2}, "too rare"),
        ("The", {"stopwords": "en"}, "stop word"),
        ("tea", {"max_words": 3}, "not among the 3 commonest"),
        ("dogs", {"min_sentence_length": 4}, "only in sentences"),
        ("hot tea", {}, "counted as the words hot, tea"),
        ("", {"stopwords": "en", "stem": True}, "never seen"),
        ("a\0b", {"stopwords": "en", "stem": True}, "never seen"),
    ],
)
def test_a_missing_word_is_explained(word, options, message):
    with pytest.raises(tg.TallygramError, match=message):
        tg.WordSpace.train([PETS], **{"min_count": 1} | options).similar(word)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no words"),
        (PETS, {"min_count": 9}, "Fewer than two words occur 9"),
        (PETS, {"min_sentence_length": 9}, "longest has 4"),
        ("Tea. Milk.", {}, "No sentence has two words"),
        (PETS, {"context": "document"}, "single document"),
        (PETS, {"context": "sentence", "dimensions": 6}, "allow only 5 dimensions"),
        (PETS, {"shift": 1000, "dimensions": 2}, "than by chance"),
        (PETS, {"context": "page"}, "no context"),
        (PETS, {"context": "sentence", "window": 9}, "no window"),
        (PETS, {"smoothing": float("nan")}, "smoothing= must"),
        (PETS, {"window": 0}, "window= must"),
    ],
)
def test_impossible_spaces_are_refused(text, options, message):
    with pytest.raises(tg.TallygramError, match=message):
        tg.WordSpace.train([text], **{"min_count": 1} | options)


@pytest.mark.parametrize("power", [0.5, 1, 2])
def test_scaling_recovers_points_that_lie_in_a_plane(power):
    points = np.random.default_rng(1).uniform(0, 0.7, (12, 2))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    np.testing.assert_allclose(pdist(flatten((1 - distances) ** (1 / power), power)), pdist(points), atol=1e-9)


def test_a_map_takes_the_commonest_words_and_no_labels_overlap():
    space = tg.WordSpace.train(topical())
    places = space.map(100)
    assert places["word"].to_list() == tg.ngrams(topical(), top=100)["ngram"].to_list()
    figure = tg.plots.word_map(places)
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) == 100
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert space.map(["tea"]).row(0)[:3] == ("tea", 0, 0)
    assert len(tg.plots.word_map(space.map([])).axes[0].texts) == 0


def test_the_gambler_study(data, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", str(data / "studies"), str(tmp_path / "map.png")])
    space = runpy.run_path(str(Path(__file__).parents[2] / "examples/word_map.py"))["space"]
    assert (space.counts.shape, space.counts.sum()) == ((1144, 1879), 15246)
    published = {
        "near": 0.2884082, "entered": 0.2037457, "arm": 0.1777109, "appear": 0.1715131, "park": 0.1357752,
        "salons": 0.1317005, "police": 0.1250892, "finally": 0.1217858, "pocket": 0.1133951,
    }  # fmt: skip
    found = space.similar("casino", 9)
    assert found["word"].to_list() == list(published)
    assert found["similarity"].to_list() == pytest.approx(list(published.values()), abs=1e-6)
    assert space.similarity("casino", "casino") == pytest.approx(1, abs=1e-6)
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
