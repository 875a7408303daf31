import json

import pytest
from plain_lm import as_text, random_sentences

import tallygram as tg


@pytest.fixture
def text(tmp_path):
    lines = ["We drink tea in London.", "We drink milk.", "We drink tea.", *as_text(random_sentences(1))]
    (tmp_path / "a.txt").write_text("\n\n".join(lines))
    return tmp_path / "a.txt"


@pytest.fixture
def model(cli, text, tmp_path):
    assert cli("lm", "train", text, "--order", 3, "-o", tmp_path / "model")[0] == 0
    return tmp_path / "model"


@pytest.fixture
def rows(cli):
    def call(*arguments):
        status, output, error = cli("lm", *arguments, "--format", "json")
        assert status == 0, error
        return json.loads(output)

    return call


def test_the_command_scores_as_the_library_does_from_either_format(cli, rows, model, text, tmp_path):
    expected = tg.LanguageModel.train(text, 3).score(text).row(0, named=True)
    assert cli("lm", "export", model, "-o", tmp_path / "a.arpa")[0] == 0
    assert cli("lm", "export", tmp_path / "a.arpa", "-o", tmp_path / "back")[0] == 0
    for source in (model, tmp_path / "a.arpa", tmp_path / "back"):
        assert rows("score", source, text) == [pytest.approx(expected, rel=1e-6)]
    assert len(rows("score", model, text, "--docs", "paragraph", "--by", "document")) == 153


def test_predict_takes_a_block_list_and_what_the_user_wrote(rows, model, tmp_path):
    assert [row["word"] for row in rows("predict", model, "We drink ", "--top", 2)] == ["tea", "milk"]
    (tmp_path / "block.txt").write_text("tea\n")
    (tmp_path / "mine.txt").write_text("We drink cocoa.\n")
    options = ["--block", tmp_path / "block.txt", "--learn", tmp_path / "mine.txt", "--plot", tmp_path / "a.svg"]
    assert {row["word"] for row in rows("predict", model, "We drink ", "--top", 2, *options)} == {"cocoa", "milk"}
    assert (tmp_path / "a.svg").stat().st_size


def test_generate_and_eval(cli, rows, model, text):
    loaded = tg.LanguageModel.load(model)
    assert cli("lm", "generate", model, "--seed", 4, "--sentences", 3)[1].splitlines() == loaded.generate(
        sentences=3, seed=4
    )
    assert list(rows("eval", model, text, "--sample", 50)[0].values())[:4] == list(
        loaded.evaluate(text, sample=50).row(0)[:4]
    )


def test_tune_saves_the_chosen_model_and_a_plot(rows, text, tmp_path):
    files = ["--save", tmp_path / "best", "--plot", tmp_path / "a.png"]
    table = rows("tune", text, "--orders", "2-3", "--min-counts", "1,2", "--max-size", "6KB", *files)
    assert [(row["order"], row["min_count"]) for row in table][:4] == [(2, 1), (2, 2), (3, 1), (3, 2)]
    assert (tmp_path / "best").stat().st_size <= 6000
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_training_from_the_table_of_ngrams(cli, rows, text, tmp_path):
    assert cli("ngrams", text, "-n", "1-3", "-o", tmp_path / "counts.csv")[0] == 0
    assert (
        cli("lm", "train", tmp_path / "counts.csv", "--counts", "--smoothing", "mle", "-o", tmp_path / "model")[0] == 0
    )
    assert rows("predict", tmp_path / "model", "we drink ")[0] == {"word": "tea", "probability": pytest.approx(2 / 3)}


def test_mistakes_get_one_sentence(cli, model, text, tmp_path):
    (tmp_path / "empty.txt").write_text("")
    before = model.read_bytes()
    for arguments, message in [
        (("train", tmp_path / "empty.txt", "-o", model), "training text is empty"),
        (("train", text, "--min-count", "two", "-o", model), "not a list of numbers"),
        (("score", text, text), "not a saved model"),
        (("score", tmp_path / "absent", text), "Cannot read"),
        (("score", model, text, "--keep-case"), "as it was trained"),
    ]:
        status, _, error = cli("lm", *arguments)
        assert (status, message in error, error.count("Error")) == (1, True, 1), error
    assert model.read_bytes() == before
