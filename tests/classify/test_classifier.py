import random
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from forging import forgeries

import tallygram as tg
from tallygram.classify.models.loading import load_model

FIXTURES = Path(__file__).parents[1] / "fixtures"


def reviews(seed, count=120):
    rng = random.Random(seed)
    words = {"good": "fine great not tea", "bad": "cold poor not not tea", "so so": "tea fine poor plain"}
    labels = rng.choices(list(words), [3, 2, 1], k=count)
    texts = [
        " ".join([*rng.choices(words[label].split(), k=5), f"w{rng.randrange(200)}"]) + "!" * rng.randrange(3)
        for label in labels
    ]
    return pl.DataFrame({"text": texts, "label": labels})


@pytest.mark.parametrize(
    ("n", "smoothing", "with_pattern"), [((1, 1), 1, False), ((1, 2), 0.3, True), ((2, 3), 1, False)]
)
def test_probabilities_equal_scikit_learn_s(tiny_chunks, n, smoothing, with_pattern):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB

    train, test = reviews(0), reviews(1)
    vectorizer = CountVectorizer(ngram_range=n).fit(train["text"])

    def matrix(texts):
        marks = np.array([[text.count("!")] * with_pattern for text in texts])
        return np.hstack([vectorizer.transform(texts).toarray(), marks])

    theirs = MultinomialNB(alpha=smoothing).fit(matrix(train["text"]), train["label"])
    features = {"patterns": {"marks": "!"}} if with_pattern else None
    ours = tg.Classifier.train(train, n=n, smoothing=smoothing, features=features)
    np.testing.assert_allclose(
        ours.scores(test).drop("document").to_numpy(), theirs.predict_proba(matrix(test["text"]))
    )
    assert ours.predict(test)["label"].to_list() == theirs.predict(matrix(test["text"])).tolist()


def test_telling_features_compare_a_label_with_the_rest():
    model = tg.Classifier.train({"text": ["tea tea milk", "rum milk", "rum"], "label": ["a", "b", "c"]}, method="bayes")
    # With one added to each of three counts: (2 + 1) / (3 + 3) against (0 + 1) / (3 + 3).
    assert model.telling_features(1).row(0) == ("a", "tea", 2, pytest.approx(np.log2(3)))
    assert model.telling_features(1)["feature"].to_list() == ["tea", "milk", "rum"]


def test_one_feature_alone_is_a_rate(tmp_path):
    lines = ["Y1: lol ok lol", "Y2: omg yes", "O3: dear sir or madam", "O4: yours truly"]
    tg.Classifier.train(lines, n=None, features={"builtin": ["blog_words"]}).save(tmp_path / "model")
    model = tg.Classifier.load(tmp_path / "model")
    assert model.predict(["plz thx", "with all due respect", ""])["label"].to_list() == ["Y", "O", "und"]
    assert model.telling_features().filter(label="Y")["feature"].to_list() == ["<blog_words>"]


def test_a_model_tokenises_as_its_training_text_was(tmp_path):
    tg.tokenize({"text": ["running runs", "walked walks"], "label": ["r", "w"]}, stem=True).save(tmp_path / "index")
    for source in tmp_path / "index", tg.tokenize(tmp_path / "index"):
        assert tg.Classifier.train(source, min_word_count=2).predict(["Walking"])["label"].item() == "w"


@pytest.mark.parametrize("name", ["format-1.classifier", "format-1.letters", "format-1.votes"])
def test_the_first_formats_still_open(name):
    assert load_model(FIXTURES / name).predict(["the thing", "een steen"])["label"].to_list() == ["E", "D"]


@pytest.mark.parametrize("name", ["format-1.classifier", "format-1.letters"])
def test_a_file_with_sound_checksums_and_wrong_contents_is_refused_or_harmless(tmp_path, name):
    refused = 0
    for path in forgeries(FIXTURES / name, tmp_path / "forged", 120):
        try:
            assert load_model(path).predict(["the thing", "een steen!"]).height == 2
        except tg.TallygramError:
            refused += 1
    assert refused > 40


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": None}, "nothing to learn"),
        ({"smoothing": 0}, "above 0"),
        ({"min_count": 999}, "No n-gram occurs 999"),
        ({"label": "stars"}, "no field 'stars'"),
        ({"label": "source"}, "only the label 'text'"),
    ],
)
def test_impossible_training_is_refused(options, message):
    with pytest.raises(tg.TallygramError, match=message):
        tg.Classifier.train(reviews(0), **options)


def test_built_in_features():
    texts = ["I think i saw U.S. Émile LOL, u?", "", "lollipop Anglo-Saxon"]
    assert tg.features(texts).select("capitals", "blog_words").rows() == [(4, 3), (0, 0), (1, 0)]
    assert tg.features([]).columns == ["document", "words", "capitals", "blog_words", "row"]


def test_a_feature_file_counts_patterns_words_and_phrases(tmp_path):
    (tmp_path / "drinks.txt").write_text("Café\ntea\n", "utf-16")
    definitions = """
        builtin = ["capitals"]
        [patterns]
        accents = 'é'
        [words]
        drinks = "drinks.txt"
        kind = ["thank you", "you’re", ":)", "c++", "thank"]
    """
    (tmp_path / "features.toml").write_bytes(definitions.replace("\n", "\r\n").encode("utf-8-sig"))
    table = {"text": ["TEA or cafe\u0301, teas? Thank\nyou :)", "you're in c++ or c", ":", ")"], "side": list("abbb")}
    found = tg.features(table, tmp_path / "features.toml")
    assert found.columns == ["document", "words", "capitals", "accents", "drinks", "kind", "row"]
    assert found.drop("document", "words", "row").rows() == [(2, 1, 2, 2), (0, 0, 0, 2), (0, 0, 0, 0), (0, 0, 0, 0)]
    assert tg.features(table, tmp_path / "features.toml", by="side").rows() == [
        ("a", 6, 2, 1, 2, 2),
        ("b", 5, 0, 0, 0, 2),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[patterns]\na = "\\d"', "line 2.*single quotes"),
        ('[patterns]\na = "\\bx"', "backspace"),
        ("[patterns]\na = '('", "not a regular expression"),
        ("[patterns]\na = 'x*'", "empty text"),
        ("[pattern]\na = 'x'", "no section 'pattern'"),
        ("[words]\na = 3", "list of strings"),
        ("[words]\na = 'gone.txt'", "Cannot read"),
        ("builtin = ['x']", "no built-in feature"),
        ("[patterns]\na = 'x'\n[words]\na = ['x']", "is taken"),
        ("", "no features"),
    ],
)
def test_a_bad_feature_file_is_explained(tmp_path, content, message):
    (tmp_path / "a.toml").write_text(content)
    with pytest.raises(tg.TallygramError, match=message):
        tg.features(["x"], tmp_path / "a.toml")
