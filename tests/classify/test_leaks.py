"""No evaluation may find anything in random labels, however the documents hang together."""

import json
import random

import numpy as np
import polars as pl
import pytest
from scipy import stats

import tallygram as tg
from tallygram.classify.interval import accuracy_interval
from tallygram.core.strings import Strings
from tallygram.labelling.fingerprints import fingerprints

KINDS = [
    (tg.Classifier, {}),
    (tg.Classifier, {"method": "style"}),
    (tg.Classifier, {"method": "bayes"}),
    (tg.VoteModel, {}),
    (tg.CrossEntropyModel, {"order": 3}),
    (tg.LanguageIdentifier, {}),
]


def passages(seed, authors=24, books=3, size=4):
    """Each author and each book has words of its own. Half the authors, drawn by lot, have each label."""
    rng, rows = random.Random(seed), []

    def words(count):
        return ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=5)) for _ in range(count)]

    common, labels = words(60), rng.sample(["heads", "tails"] * (authors // 2), authors)
    for author, label in enumerate(labels):
        habits = words(2)
        for book in range(books):
            names, year = words(2), rng.randrange(1900, 2000)
            for _ in range(size):
                text = " ".join([*rng.choices(common, k=8), *habits, *names])
                rows.append((text, label, f"a{author}", f"b{author}-{book}", year))
    return pl.DataFrame(rows, ["text", "label", "author", "book", "year"], orient="row")


def shuffled(seed):
    table = passages(seed).select("text", "label", "year")
    return table.with_columns(pl.col("label").shuffle(seed))


def shelved(folder, table):
    for (label, book), rows in table.group_by("label", "book"):
        (folder / label).mkdir(exist_ok=True)
        (folder / label / f"{book}.txt").write_text("\n\n".join(rows["text"]), "utf-8")
    return folder


def assert_chance(results):
    assert np.mean([result.accuracy for result in results]) < 0.6
    # One 95% interval in forty lies above the truth.
    assert sum(result.interval[0] > result.baseline for result in results) <= len(results) // 10


def spy(seen):
    """A kind of model that notes the fields of each training set."""

    class Spy:
        @staticmethod
        def train(source, **options):
            seen.append(source.documents.meta)
            return tg.Classifier.train(source, method="bayes", **options)

    return Spy


@pytest.mark.parametrize(("kind", "options"), KINDS)
def test_shuffled_labels_score_chance_in_every_evaluation(kind, options):
    ways = [
        lambda seed: tg.cross_validate(kind, shuffled(seed), **options),
        lambda seed: tg.cross_validate(kind, shuffled(seed), time="year", **options),
        lambda seed: tg.cross_validate(kind, passages(seed), group="author", **options),
        lambda seed: tg.evaluate(kind.train(shuffled(seed)[::2], **options), shuffled(seed)[1::2]),
    ]
    results = [[way(seed) for seed in range(3)] for way in ways]
    assert max(np.mean([result.accuracy for result in some]) for some in results) < 0.6
    assert_chance([result for some in results for result in some])


def test_a_sweep_finds_nothing_in_a_coin_for_each_author():
    assert tg.sweep(tg.Classifier, "n", [1, (1, 2)], passages(0), group="author")["accuracy"].max() < 0.65


def test_passages_of_one_file_share_a_fold(tmp_path, notices):
    table = passages(0, authors=80, books=1)
    folder = shelved(tmp_path, table[:240])
    assert_chance([tg.cross_validate(tg.Classifier, folder, docs="paragraph")])
    assert "Each file is held out whole" in notices()
    model = tg.Classifier.train(folder, docs="paragraph")
    assert "may have learned nothing" in notices()
    assert model.trials["balanced_accuracy"][0] < 0.65
    assert model.predict(table[240:])["confidence"].mean() < 0.65


def test_passages_of_one_cell_share_a_fold():
    books = passages(0, authors=60, books=1).group_by("book", "label").agg(pl.col("text").str.join("\n")).drop("book")
    assert_chance([tg.cross_validate(tg.Classifier, books, docs="line")])


def test_a_label_s_only_file_is_parted_and_named(tmp_path, notices):
    result = tg.cross_validate(tg.Classifier, shelved(tmp_path, passages(0, 2, 1, 20)), docs="paragraph")
    assert result.accuracy == 1
    assert "one file each, so their figures hold only within it: heads, tails" in notices()


def test_a_field_that_nests_inside_the_labels_is_held_out_as_well(notices):
    table = passages(1).drop("year").with_columns(author_id=pl.col("author") + "x", odd=pl.row_index() % 7)
    result = tg.cross_validate(tg.Classifier, table)
    assert list(result.held_out) == ["author", "book"]
    assert result.accuracy > 0.95
    assert_chance([result.held_out["author"]])
    grouped = tg.cross_validate(tg.Classifier, table, group="author")
    assert result.by_label()["author_held_out"].to_list() == grouped.by_label()["accuracy"].to_list()
    assert not grouped.held_out
    assert f"With each author held out whole, it is {grouped.accuracy:.1%}" in notices()


def test_training_gives_the_figure_for_new_authors_and_can_be_calibrated_for_them(notices):
    table = passages(1)
    tg.Classifier.train(table)
    assert "may have learned nothing. For a confidence that holds for a new author, give group='author'" in notices()
    assert tg.Classifier.train(table, group="author").predict(table)["confidence"].mean() < 0.8


def test_no_group_is_on_both_sides_even_if_it_has_several_labels():
    table, seen = passages(0).with_columns(pl.col("label").shuffle(0)), []
    tg.cross_validate(spy(seen), table, group="author")
    sizes = pl.concat(meta["author"].value_counts() for meta in seen)
    assert set(sizes["count"]) == {12}
    assert sizes["author"].value_counts()["count"].to_list() == [4] * 24


def test_a_split_by_time_trains_only_on_the_past():
    table, seen = passages(0).with_columns(date=pl.format("{}-03-01", "year")), []
    result = tg.cross_validate(spy(seen), table, time="date")
    later = table.filter(pl.col("text").is_in(result.guesses["text"].implode()))
    assert seen[0]["year"].max() < later["year"].min()
    assert seen[0].height + later.height == table.height
    assert later.height == pytest.approx(table.height / 5, abs=8)
    grouped = tg.cross_validate(spy(seen), table, time="year", group="author")
    assert not set(seen[-1]["author"]) & set(later["author"])
    assert result.held_out["author"].accuracy == grouped.accuracy < 0.75 < result.accuracy


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "label"}, "several values of label for each label"),
        ({"group": "writer"}, "no field 'writer'"),
        ({"time": "author"}, "no dates or numbers"),
        ({"time": "year", "where": "year=1950"}, "same year"),
    ],
)
def test_splits_that_cannot_be_made_are_explained(options, message):
    with pytest.raises(tg.TallygramError, match=message):
        tg.cross_validate(tg.Classifier, passages(0).with_columns(year=1950), **options)


@pytest.mark.parametrize("method", ["linear", "bayes"])
def test_a_saved_model_knows_its_training_texts(tmp_path, notices, method):
    table = shuffled(0)
    tg.Classifier.train(table[:200], method=method).save(tmp_path / "model")
    model = tg.Classifier.load(tmp_path / "model")
    assert tg.evaluate(model, table[200:]).seen == 0
    assert "also training texts" not in notices()
    assert tg.evaluate(model, table[150:]).seen == 50
    assert "50 of the 138 test texts are also training texts" in notices()


def test_the_command_gives_the_library_s_figures(cli, tmp_path):
    passages(0).write_csv(path := tmp_path / "passages.csv")
    for options in ({}, {"group": "author"}, {"time": "year"}):
        flags = [f"--{name}={value}" for name, value in options.items()]
        rows = json.loads(cli("classify", "eval", path, *flags, "--format", "json")[1])
        assert rows == tg.cross_validate(tg.Classifier, path, **options).by_label().to_dicts()
    assert "288 of the 288 test texts are also" in cli("lang", "eval", path, "--train", path)[2]


@pytest.mark.parametrize(("right", "size"), [(0, 5), (7, 10), (480, 1000), (30, 30)])
def test_the_interval_of_independent_documents_is_wilson_s(right, size):
    expected = stats.binomtest(right, size).proportion_ci(method="wilson")
    assert accuracy_interval(np.arange(size) < right, np.arange(size)) == pytest.approx(tuple(expected), abs=1e-9)


def test_the_interval_covers_the_truth_when_groups_are_right_or_wrong_together():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(400):
        groups = np.repeat(np.arange(15), rng.integers(20, 200, 15))
        low, high = accuracy_interval(rng.random(len(groups)) < rng.beta(1.4, 0.6, 15)[groups], groups)
        covered += low <= 0.7 <= high
    assert 0.92 <= covered / 400 <= 0.99


def test_the_baseline_is_the_share_of_the_commonest_label():
    result = tg.Evaluation(pl.DataFrame({"label": list("aaab"), "guess": list("abab")}))
    assert result.by_label().select("low", "high", "baseline").row(0) == (*result.interval, 0.75)


def test_fingerprints_stay_as_saved_models_have_them():
    def plain(data):
        state, whole = len(data) * 0x9E3779B97F4A7C15 % 2**64, len(data) // 8 * 8
        for word in [*(int.from_bytes(data[at : at + 8], "little") for at in range(0, whole, 8)), *data[whole:]]:
            state = (state ^ word) * 0x9E3779B97F4A7C15 % 2**64
            state ^= state >> 32
        return state

    texts = ["a café in the old town"[:size] for size in range(23)]
    assert fingerprints(Strings.from_texts(texts)).tolist() == [plain(text.encode()) for text in texts]
