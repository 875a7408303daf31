"""The linear and style methods, the choice between them, and their confidence."""

import lzma
import pickle
import random
import tracemalloc
from pathlib import Path

import numpy as np
import plain
import polars as pl
import pytest
from forging import forgeries

import tallygram as tg
from tallygram.classify.learning.packed_rows import PackedRows
from tallygram.classify.learning.selection import fitted_factor
from tallygram.classify.learning.svm import Problem, Trainer
from tallygram.counts.rows import RowCounts

FIXTURES = Path(__file__).parents[1] / "fixtures"
STEMS = "card refund transfer pin loan rate cash limit fee app".split()
FILLERS = "the of and to in a that it is by".split()


def requests(seed, count=400, labels=10, noise=0.0):
    """Short texts whose topic shows in a stem, under many endings."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        label = rng.randrange(labels)
        stem = STEMS[rng.randrange(labels) if rng.random() < noise else label]
        words = [stem + "".join(rng.choices("aeinrst", k=2)), *rng.choices(FILLERS, k=4), f"w{rng.randrange(300)}"]
        rows.append((" ".join(rng.sample(words, len(words))), label))
    return pl.DataFrame(rows, ["text", "label"], orient="row")


def essays(seed, sizes=(24, 8)):
    """Long texts on shared topics, whose authors differ only in how often they use common words."""
    rng, rows = random.Random(seed), []
    for author, size, habits in zip(("ann", "bob"), sizes, ([9, 3, 6, 3], [9, 6, 3, 1]), strict=True):
        for _ in range(size):
            topic = [f"t{rng.randrange(3000)}" for _ in range(25)]
            words = rng.choices(["the", "on", "upon", "while"], habits, k=300) + rng.choices(topic, k=150)
            rows.append((" ".join(rng.sample(words, len(words))), author))
    return pl.DataFrame(rows, ["text", "label"], orient="row")


@pytest.fixture(scope="module")
def models():
    return {
        "linear": tg.Classifier.train(requests(0)),
        "style": tg.Classifier.train(essays(0)),
        "bayes": tg.Classifier.train(requests(0), smoothing=1),
    }


def unseen(method):
    return essays(1, (3, 3)) if method == "style" else requests(1, 30)


@pytest.mark.parametrize("labels", [3, 11])
def test_the_solver_finds_liblinear_s_weights(labels):
    from scipy.sparse import random_array
    from sklearn.svm import LinearSVC

    matrix = random_array((150, 40), density=0.2, dtype=np.float32, rng=0).tocsr()
    label_of = np.random.default_rng(0).integers(labels, size=150)
    plain_rows = RowCounts(matrix.indptr.astype(np.int64), matrix.indices, matrix.data.copy(), 40)
    parts = plain_rows.part(slice(0, 70)), plain_rows.part(slice(70, 150))
    rows = PackedRows.of(parts, 150, matrix.nnz, np.linspace(1, 9, 40, dtype=np.float32))
    problem = Problem(rows, label_of, Trainer(cost=0.5, tolerance=1e-9))
    ours = np.hstack([problem.fit(np.arange(150), first) for first in problem.strips])
    balance = (150 / labels / np.bincount(label_of))[label_of]
    theirs = LinearSVC(C=0.5, tol=1e-8).fit(matrix.toarray(), label_of, sample_weight=balance)
    np.testing.assert_allclose(ours, np.vstack([theirs.coef_.T, theirs.intercept_]), atol=2e-3)


def test_calibration_recovers_the_factor_that_made_the_labels():
    rng = np.random.default_rng(0)
    margins = rng.normal(size=(20_000, 4))
    label_of = (np.log(2) * 3 * margins + rng.gumbel(size=margins.shape)).argmax(axis=1)
    assert fitted_factor(margins, label_of) == pytest.approx(3, rel=0.03)


def test_the_default_is_level_with_scikit_learn_s_svm_and_its_confidence_is_honest():
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    train, test = requests(0, 1000, noise=0.05), requests(1, 1000, noise=0.05)
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    peer = make_pipeline(make_union(words, pieces), LinearSVC()).fit(train["text"], train["label"])
    guesses = tg.evaluate(tg.Classifier.train(train), test).guesses.with_columns(
        right=pl.col("label") == pl.col("guess")
    )
    assert guesses["right"].mean() >= peer.score(test["text"], test["label"]) - 0.005
    assert guesses["confidence"].mean() == pytest.approx(guesses["right"].mean(), abs=0.04)
    assert guesses.filter(pl.col("confidence") >= 0.9)["right"].mean() >= 0.9


def test_labels_that_cannot_be_learnt_get_no_confidence():
    model = tg.Classifier.train(requests(0, labels=2, noise=1))
    assert model.predict(requests(1, labels=2))["confidence"].max() < 0.8


def test_training_chooses_style_for_authors_and_says_so(notices):
    model = tg.Classifier.train(essays(0))
    assert model.trials["method"].to_list() == ["style", "linear"]
    assert (
        f"Chose the style method, with a balanced accuracy of {model.trials['balanced_accuracy'][0]:.1%}" in notices()
    )
    assert tg.evaluate(model, essays(1, (10, 10))).accuracy >= 0.9
    assert repr(model).startswith("<Classifier of 2 labels: ann, bob; style, ")


def test_a_few_words_are_weak_evidence_of_style(models):
    assert models["style"].guess("upon upon while").confidence < 0.8


def test_too_few_examples_still_train_and_say_what_is_needed(notices):
    model = tg.Classifier.train(["fine tea", "cold tea"], label=["good", "bad"])
    assert "give 8 or more" in notices()
    assert model.trials.is_empty()
    assert model.guess("cold").label == "bad"
    assert model.guess("cold").confidence < 0.9


@pytest.mark.parametrize("method", ["linear", "style"])
def test_a_model_ignores_threads_and_the_order_of_examples(models, method):
    train = essays(0) if method == "style" else requests(0)
    with tg.threads(1):
        backward = tg.Classifier.train(train.reverse())
    assert backward.scores(unseen(method)).equals(models[method].scores(unseen(method)))


@pytest.mark.parametrize("method", ["linear", "style", "bayes"])
def test_a_saved_or_pickled_model_answers_alike(models, method, tmp_path):
    model, texts = models[method], unseen(method)
    model.guess("warm")
    model.save(tmp_path / "model")
    for copy in tg.Classifier.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert repr(copy) == repr(model)
        assert copy.predict(texts).equals(model.predict(texts))
        assert copy.explain(texts).equals(model.explain(texts))
        assert copy.telling_features().equals(model.telling_features())


@pytest.mark.parametrize("name", ["format-2.classifier", "format-2-style.classifier", "format-2.letters"])
def test_the_second_format_opens_and_a_forged_one_is_refused_or_harmless(tmp_path, name):
    from tallygram.classify.models.loading import load_model

    assert load_model(FIXTURES / name).predict(["the other thing", "een steen een"])["label"].to_list() == [1, 2]
    refused = 0
    for path in forgeries(FIXTURES / name, tmp_path / "forged", 100):
        try:
            model = load_model(path)
            assert model.predict(["the thing", "een steen!"]).height == 2
            model.guess("the thing"), model.telling_features()
            if isinstance(model, tg.Classifier):
                model.explain(["the thing"])
        except tg.TallygramError:
            refused += 1
    assert refused > 30


@pytest.mark.parametrize(
    "options", [{}, {"smoothing": 1, "n": (1, 3)}, {"method": "style"}, {"split_clitics": True}, {"language": "fr"}]
)
def test_one_text_alone_gets_the_answer_that_it_gets_among_others(options):
    odd = [
        "L'été, c’est ÇA!",
        "see https://a.org/x #Tag U.S. don't",
        "我爱北京。 ｗ１",
        "a-\nb\n\nc",
        "\u200b",
        "",
        "\0 a",
        "İ ß",
    ]
    texts = [*odd, *plain.random_texts(0), *plain.random_texts(1)]
    model = tg.Classifier.train(texts, label=[place % 3 for place in range(len(texts))], **options)
    texts += plain.random_texts(2)
    for text, (_, label, confidence, _) in zip(texts, model.predict(texts).rows(), strict=True):
        assert model.guess(text) == (label, pytest.approx(confidence)), text


@pytest.mark.parametrize("method", ["linear", "style", "bayes"])
def test_pulls_add_up_to_the_odds_but_for_a_constant(models, method):
    model = models[method]
    texts = essays(1, (4, 4)) if method == "style" else requests(1, 30, labels=2)
    scores, constants = model.scores(texts), {}
    totals = model.explain(texts, None).group_by("document", "label", "rival").agg(pl.sum("pull"))
    assert totals.height == texts.height
    for document, label, rival, pull in totals.rows():
        shares = scores.filter(document=document).drop("document").row(0, named=True)
        assert [shares[str(label)], shares[str(rival)]] == sorted(shares.values(), reverse=True)[:2]
        rest = np.log2(shares[str(label)] / shares[str(rival)]) - pull
        assert constants.setdefault((label, rival), rest) == pytest.approx(rest, abs=0.01)
    assert len(constants) < texts.height


def test_a_word_pulls_by_its_parts_and_by_its_absence(models):
    unknown_word = models["linear"].explain(["", "the refundxyz of it"], 1)
    assert unknown_word.select("document", "label", "feature", "count").rows() == [("2", 1, "refundxyz", 1)]
    assert models["linear"].explain("the refundxyz of it", 1, toward=4).row(0)[1:4] == (4, 1, "refundxyz")
    assert models["linear"].explain("the refundxyz of it", 1, toward=4)["pull"].item() < 0
    without = models["style"].explain(["the on " * 250], None).filter(feature="upon")
    assert without.select("label", "count", pl.col("pull") > 0).row(0) == ("bob", 0, True)
    assert models["linear"].explain([]).columns == ["document", "label", "rival", "feature", "count", "pull", "row"]


def test_each_label_s_telling_features_are_whole_words(models):
    for label, feature in models["linear"].telling_features(3).select("label", "feature").rows():
        assert feature.startswith(STEMS[label])
    assert models["style"].telling_features(1).filter(label="bob")["feature"].item() == "on"


def test_the_command_explains_texts(cli, models, tmp_path):
    models["linear"].save(model := tmp_path / "model")
    (text := tmp_path / "a.txt").write_text("the refunds")
    assert cli("classify", "explain", model, text, "--top", 1, "--toward", 4)[1].split()[8:11] == ["4", "1", "refunds"]
    assert "--toward is for explaining texts" in cli("classify", "explain", model, "--toward", 4)[2]
    assert "no label '77'" in cli("classify", "explain", model, text, "--toward", 77)[2]
    assert "counts letters" in cli("classify", "explain", FIXTURES / "format-1.votes", text)[2]


def test_the_disputed_federalist_papers_go_to_madison(data):
    papers = pl.read_csv(lzma.decompress((data / "labelled/federalist.csv.xz").read_bytes()))
    model = tg.Classifier.train(papers.filter(~pl.col("author").str.contains(" ")), label="author")
    assert (model.predict(papers.filter(author="HAMILTON OR MADISON"))["label"] == "MADISON").sum() >= 10


def test_training_says_when_the_labels_teach_nothing(notices):
    rng = random.Random(0)
    texts = [" ".join(rng.choices("the a of cat dog tea milk run go see".split(), k=8)) for _ in range(200)]
    tg.Classifier.train(texts, label=["tea" in text for text in texts])
    assert "learned nothing" not in notices()
    tg.Classifier.train(texts, label=[True] * 180 + [False] * 20)
    assert "chance gives 50.0%, so it may have learned nothing" in notices()
    tg.Classifier.train(texts, label=[rng.random() for _ in texts])
    assert "Each document has a label of its own" in notices()


def test_labels_that_differ_only_in_case_are_named(notices):
    assert tg.Classifier.train(["a b", "c d", "e f"], label=["Pos", "pos", "neg"]).labels == ["Pos", "neg", "pos"]
    assert "differ only in case: Pos" in notices()


def test_a_method_chosen_on_a_sample_is_still_judged_and_fitted_on_all(monkeypatch):
    monkeypatch.setattr("tallygram.classify.learning.selection._ENOUGH_HELD_OUT", 100)
    monkeypatch.setattr("tallygram.classify.learning.designs._LINEAR_TRAINERS", [Trainer(cost=0.7, tolerance=0.01)])
    rows, unseen = requests(3, 900, noise=0.2), requests(4)
    expected = tg.Classifier.train(rows, method="linear")
    monkeypatch.setattr("tallygram.classify.learning.selection._ENOUGH_TO_CHOOSE_BY", 400)
    model = tg.Classifier.train(rows)
    assert model.trials.row(0) == expected.trials.row(0)
    assert model.predict(unseen).equals(expected.predict(unseen))
    assert tg.Classifier.train(rows.reverse()).trials.equals(model.trials)


@pytest.mark.parametrize("options", [{"method": "linear"}, {"min_count": 3}, {"method": "style"}])
def test_a_model_does_not_depend_on_its_batches(monkeypatch, options):
    rows, unseen = requests(0), requests(1, 30)
    expected = tg.Classifier.train(rows, features="builtin", **options)
    monkeypatch.setattr("tallygram.classify.scoring.ngram_features.BATCH_TOKENS", 100)
    model = tg.Classifier.train(rows, features="builtin", **options)
    assert model.telling_features(None)["count"].sum() == expected.telling_features(None)["count"].sum()
    np.testing.assert_allclose(
        model.scores(unseen).drop("document"), expected.scores(unseen).drop("document"), atol=1e-4
    )


def test_each_further_byte_of_text_takes_a_few_bytes_to_train_on():
    def peak(rows):
        tracemalloc.start()
        try:
            with tg.threads(1):
                tg.Classifier.train(rows)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnop", k=5)) for _ in range(100)]
    rows = pl.DataFrame(
        {"text": [" ".join(rng.choices(words, k=20)) for _ in range(15_000)], "label": [0, 1, 2] * 5000}
    )
    peak(rows[:100])
    assert peak(rows) - peak(rows[:5000]) < 20 * rows[5000:]["text"].str.len_bytes().sum()
