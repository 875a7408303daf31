import json
import random

import polars as pl
import pytest

import tallygram as tg
from tallygram.sources.labels import labelled_corpus

PAIRS = [
    ("D", "een steen alleen"), ("D", "geen been meer"), ("D", "een kleine steen"),
    ("E", "the other thing"), ("E", "the weather then"), ("E", "another brother"),
]  # fmt: skip
LINES = "".join(f"{label}{number}: {text}\n" for number, (label, text) in enumerate(PAIRS, 1))


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content, "utf-8")
    return folder


@pytest.mark.parametrize(
    "files",
    [
        {"all.txt": "\n" + LINES},
        {"one.txt": LINES[:21], "two.txt": LINES[21:]},
        {"all.csv": "Language;Text\n" + "".join(f"{label} ;{text}\n" for label, text in PAIRS) + ";no label\n"},
        {f"{name}.txt": "".join(f"{text}\n\n" for label, text in PAIRS if label == name) for name in "DE"},
        {f"{label}/{number}.txt": text for number, (label, text) in enumerate(PAIRS)},
    ],
)
def test_every_form_of_labelled_input_gives_the_same_examples(tmp_path, files):
    documents = labelled_corpus(written(tmp_path, files)).documents
    assert list(zip(documents.meta["label"], documents.texts.to_list(), strict=True)) == PAIRS


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": LINES + "oops\n"}, r"Line 7 of a\.txt"),
        ({"a.txt": "E1: the\nE2: then\n"}, "only the label 'E'"),
        ({"a.txt": "the thing\n"}, "only the label 'a'"),
        ({"a.csv": "text,stars\ntea,1\nrum,2\n"}, "choose label= from .*stars"),
        ({"a.txt": "E1: the\nD2: 12\n"}, "'D' has no run of 3 letters"),
        ({"a.txt": ""}, "a.txt is empty"),
        ({"a.txt": "the thing", "b.txt": "een steen", "c.txt": "\n"}, "c.txt is empty"),
    ],
)
def test_bad_training_sets_are_explained(tmp_path, files, message):
    with pytest.raises(tg.TallygramError, match=message):
        tg.VoteModel.train(written(tmp_path, files))


def test_the_tables_equal_scikit_learn_s(tmp_path):
    from sklearn import metrics

    rng = random.Random(0)
    labels, guesses = rng.choices("abc", k=200), rng.choices(["a", "b", "und"], k=200)
    lines = (f"[{guess}] {label}{n}: x\n" for n, (label, guess) in enumerate(zip(labels, guesses, strict=True)))
    result = tg.Evaluation.from_guesses(written(tmp_path, {"g": "".join(lines)}) / "g")
    table = result.by_label()
    assert table["accuracy"][0] == result.accuracy == metrics.accuracy_score(labels, guesses)
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        labels, guesses, labels=list("abc"), zero_division=0
    )
    assert table["precision"].to_list() == [None, *precision[:2], None]
    assert table["accuracy"][1:].to_list() == pytest.approx(recall)
    assert table["f1"][1:].to_list() == pytest.approx(f1)
    assert result.confusion().columns == ["label", "a", "b", "c", "und"]
    assert (
        result.confusion().drop("label").to_numpy().tolist() == metrics.confusion_matrix(labels, guesses)[:3].tolist()
    )


def test_guesses_stand_beside_the_lines_and_read_back(tmp_path):
    path = tmp_path / "guesses.txt"
    tg.evaluate(tg.VoteModel.train([LINES]), ["E27: geen: been", "D3: een"]).write_guesses(path)
    assert path.read_text() == "[D] E27: geen: been\n[D] D3: een\n"
    table = {"text": ["tea\ntime 3: x", "rum", None], "label": ["class 2", "5", "5"]}
    result = tg.evaluate(tg.Classifier.train(table), table)
    result.write_guesses(path)
    assert tg.Evaluation.from_guesses(path).by_label().equals(result.by_label())
    path.write_text("[E] E1: fine\n\nE2: no guess\n")
    with pytest.raises(tg.TallygramError, match="Line 3 of"):
        tg.Evaluation.from_guesses(path)


def test_labels_that_the_model_lacks_are_reported(notices):
    model = tg.VoteModel.train([LINES])
    assert tg.evaluate(model, ["E1: the", "F2: les"]).accuracy == 0.5
    assert "count as wrong: F" in notices()
    with pytest.raises(tg.TallygramError, match=r"\(F\)"):
        tg.evaluate(model, ["F2: les"])


def test_cross_validation_never_shows_a_model_the_text_that_it_guesses():
    # Each text is a word of its own, twice over, so only a leak could beat the larger label's share.
    table = pl.DataFrame({"text": [f"w{n}" for n in range(30)] * 2, "label": (["a"] * 20 + ["b"] * 10) * 2})
    assert tg.cross_validate(tg.Classifier, table, method="bayes").guesses["guess"].to_list() == ["a"] * 60


def test_cross_validation_ignores_the_order_of_documents():
    lines = LINES.splitlines()
    forward, backward = (
        tg.cross_validate(tg.Classifier, order, folds=2, unit="char") for order in (lines, lines[::-1])
    )
    assert forward.guesses.equals(backward.guesses.reverse())
    with pytest.raises(tg.TallygramError, match="several documents"):
        tg.cross_validate(tg.Classifier, ["a: tea", "b: rum"])


def test_a_large_confusion_plot_shows_the_most_confused_labels():
    labels = [f"l{number:02}" for number in range(40)]
    result = tg.Evaluation(pl.DataFrame({"label": [*labels, "l39"], "guess": [*labels, "l38"]}))
    shown = [text.get_text() for text in tg.plots.confusion(result.confusion()).axes[0].get_yticklabels()]
    assert (len(shown), shown[-2:]) == (24, ["l38", "l39"])


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(
        written(tmp_path, {"train.txt": LINES, "test.txt": "E1: the thing\nD2: een steen\nD3: the other\n"})
    )
    return tmp_path


@pytest.mark.parametrize(
    ("group", "options"),
    [
        ("lang", []),
        ("lang", ["--method", "vote"]),
        ("lang", ["--method", "cross-entropy"]),
        ("classify", ["-n", "1-2"]),
    ],
)
def test_training_and_evaluating_by_command(cli, folder, group, options):
    def evaluated(*arguments):
        status, output, errors = cli(group, "eval", *arguments, "--format", "json")
        assert status == 0, errors
        return json.loads(output)

    assert cli(group, "train", "train.txt", *options, "-o", "model")[0] == 0
    rows = evaluated("test.txt", "--model", "model", "--guesses", "guesses.txt", "--plot", "a.png")
    assert [(row["label"], row["correct"]) for row in rows] == [("(all)", 2), ("D", 1), ("E", 1)]
    assert rows == evaluated("guesses.txt", "--from-guesses") == evaluated("test.txt", "--train", "train.txt", *options)
    assert evaluated("test.txt", "--model", "model", "--confusion")[0] == {"label": "D", "D": 1, "E": 1}
    assert evaluated("train.txt", "--folds", 3, *options)[0]["documents"] == 6


def test_the_other_commands(cli, folder):
    def rows(*arguments):
        return json.loads(cli(*arguments, "--format", "json")[1])

    swept = rows(
        "lang",
        "eval",
        "test.txt",
        "--train",
        "train.txt",
        "--method",
        "vote",
        "--sweep",
        "triples=1,100",
        "--plot",
        "a.svg",
    )
    assert swept == tg.sweep(tg.VoteModel, "triples", [1, 100], "train.txt", "test.txt").to_dicts()
    assert [row["n"] for row in rows("classify", "eval", "train.txt", "--sweep", "n=1,1-2", "--plot", "a.svg")] == [
        "1-1",
        "1-2",
    ]
    assert rows("features", "test.txt", "--labels") == tg.features(tg.read("test.txt", labels=True)).to_dicts()
    cli("classify", "train", "train.txt", "--features", "builtin", "-o", "model")
    assert [row["label"] for row in rows("classify", "predict", "model", "test.txt", "--labels")] == ["E", "D", "E"]
    assert [row["feature"] for row in rows("classify", "explain", "model", "--top", 1)] == ["steen", "the"]
    written(folder, {"counts/x.tsv": "t\t9\n", "counts/y.tsv": "q\t9\n"})
    cli("lang", "train", "counts", "--counts", "-o", "model")
    assert rows("classify", "predict", "model", "test.txt")[0]["label"] == "x"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lang train train.txt -o m --triples 5", "give --method vote"),
        ("lang eval test.txt --method vote", "Nothing is trained"),
        ("lang eval test.txt --sweep colour=1", "Cannot sweep"),
        ("classify eval test.txt --model m --folds 3", "different ways"),
        ("classify eval test.txt --model m -n 2", "no effect"),
        ("classify predict train.txt test.txt", "Line 1 of train.txt"),
    ],
)
def test_options_that_make_no_sense_are_refused(cli, folder, arguments, message):
    status, _, errors = cli(*arguments.split())
    assert status == 1
    assert message in errors
