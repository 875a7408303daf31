import json
from pathlib import Path

import numpy as np
import pytest
from forging import forgeries

import tallygram as tg

FIXTURE = Path(__file__).parents[1] / "fixtures/format-1.space"
TEXT = "I drink hot tea. I drink hot milk. I drink cold café. Dogs chase cats. Dogs chase hot cars. The end."


def answers(space):
    tables = space.similar("tea"), space.why("tea", "milk"), space.profile("hot"), space.map(5)
    return [table.rows() for table in tables]


@pytest.mark.parametrize("options", [{}, {"dimensions": 4}, {"context": "sentence"}])
def test_a_saved_space_answers_alike(tmp_path, options):
    space = tg.WordSpace.train([TEXT], min_count=1, stopwords=["the"], **options)
    space.save(tmp_path / "a")
    loaded = tg.WordSpace.load(tmp_path / "a")
    loaded.save(tmp_path / "a")
    assert answers(loaded) == answers(space) == answers(tg.WordSpace.load(tmp_path / "a"))
    with pytest.raises(tg.TallygramError, match="stop word"):
        loaded.similar("the")


def test_the_first_format_still_opens():
    space = tg.WordSpace.load(FIXTURE)
    assert space.similar("tea", 1).row(0) == ("milk", pytest.approx(1))
    assert set(space.why("tea", "milk")["context"]) >= {"hot", "drink"}


def test_a_file_with_sound_checksums_and_wrong_contents_is_refused_or_harmless(tmp_path):
    refused = 0
    for path in forgeries(FIXTURE, tmp_path / "forged", 150):
        try:
            space = tg.WordSpace.load(path)
            answers(space)
            space.export(tmp_path / "a.vec")
        except tg.TallygramError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize("name", ["a.vec", "a.bin"])
def test_gensim_loads_the_export(tmp_path, name):
    models = pytest.importorskip("gensim.models")
    space = tg.WordSpace.train([TEXT], min_count=1, dimensions=5)
    space.export(tmp_path / name)
    theirs = models.KeyedVectors.load_word2vec_format(tmp_path / name, binary=name == "a.bin")
    assert np.array_equal(theirs[space.words], space.vectors)
    ours = dict(space.analogy("dogs", "cats", "drink", None).rows())
    for word, cosine in theirs.most_similar(["cats", "drink"], ["dogs"]):
        assert ours[word] == pytest.approx(cosine, abs=1e-6)


def test_a_sparse_space_is_reduced_for_export(tmp_path, notices):
    space = tg.WordSpace.train([TEXT], min_count=1, pattern=r"cold \w+|\w+")
    space.export(tmp_path / "a.vec")
    header, *lines = (line.split(" ") for line in (tmp_path / "a.vec").read_text("utf-8").splitlines())
    vectors = {word: np.array(numbers, float) for word, *numbers in lines}
    assert list(map(int, header)) == [len(space), len(vectors["cold_café"])]
    assert vectors["tea"] @ vectors["cars"] == pytest.approx(space.similarity("tea", "cars"), abs=1e-5)
    assert "reduced" in notices()


def test_the_commands_give_the_library_s_answers(cli, tmp_path):
    text, saved = tmp_path / "a.txt", tmp_path / "a.space"
    text.write_text(TEXT, "utf-8")
    space = tg.WordSpace.train(text, min_count=1, window=2)
    assert cli("space", "train", text, "--min-count", 1, "--window", 2, "-o", saved)[0] == 0
    for arguments, table in {
        ("similar", "tea", saved): space.similar("tea", None),
        ("similar", "tea", text, "--min-count", 1, "--window", 2, "--top", 2): space.similar("tea", 2),
        ("space", "map", saved, "--plot", tmp_path / "a.svg"): space.map(),
        ("space", "map", saved, "--words", "tea,milk, dogs", "--power", 2): space.map(["tea", "milk", "dogs"], power=2),
        ("space", "why", "tea", "milk", saved): space.why("tea", "milk"),
        ("space", "cosines", "tea,hot", saved): space.similarities(["tea", "hot"]),
        ("space", "analogy", "tea", "hot", "dogs", saved, "--top", 3): space.analogy("tea", "hot", "dogs", 3),
        ("space", "profile", "tea", saved): space.profile("tea"),
    }.items():
        assert json.loads(cli(*arguments, "--format", "json")[1]) == table.to_dicts()
    assert cli("space", "export", saved, "-o", tmp_path / "a.vec")[0] == 0
    assert "trained already" in cli("similar", "tea", saved, "--window", 9)[2]
    assert "try tea" in cli("similar", "teas", saved)[2]
