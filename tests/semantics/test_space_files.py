import bz2
import gzip
import json
import pickle
import subprocess
import sys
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
    assert all(answers(pickle.loads(pickle.dumps(one))) == answers(space) for one in (space, loaded))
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


@pytest.mark.parametrize(
    ("name", "opener"), [("a.vec", open), ("a.bin", open), ("a.bin.gz", gzip.open), ("a.txt.bz2", bz2.open)]
)
def test_the_export_is_what_gensim_was_seen_to_load(tmp_path, name, opener):
    space = tg.WordSpace.load(FIXTURE)
    space.export(tmp_path / name)
    with opener(tmp_path / name, "rb") as file:
        assert file.readline() == b"8 4\n"
        # gensim 4.4 read these words from each of the four files.
        for word in "hot drink i cats chase dogs milk tea".split():
            assert file.read(len(word) + 1) == f"{word} ".encode()
            if ".bin" in name:
                vector = np.frombuffer(file.read(17)[:16], "<f4")
            else:
                vector = np.array(file.readline().split(), np.float32)
            assert np.array_equal(vector, space.vectors[space.words.index(word)])
        assert not file.read()
    # Its most_similar(["cats", "drink"], ["dogs"]).
    theirs = {"hot": 0.81532, "milk": 0.32312, "tea": 0.32312, "chase": 0.205003, "i": -0.003734}
    assert dict(space.analogy("dogs", "cats", "drink").rows()) == pytest.approx(theirs, abs=1e-6)


@pytest.mark.parametrize("dimensions", [0, 3])
def test_a_word_without_a_vector_is_left_out_of_the_export(tmp_path, notices, dimensions):
    space = tg.WordSpace.train([TEXT + " Alone."], min_count=1, dimensions=dimensions)
    space.export(tmp_path / "a.vec")
    header, *lines = (tmp_path / "a.vec").read_text("utf-8").splitlines()
    assert {line.split()[0] for line in lines} == set(space.words) - {"alone"}
    assert int(header.split()[0]) == len(lines)
    assert "no vector: alone" in notices()


def test_another_tool_s_extension_is_refused(tmp_path):
    with pytest.raises(tg.TallygramError, match=r"end it in \.vec"):
        tg.WordSpace.load(FIXTURE).export(tmp_path / "a.kv")


def test_a_small_space_is_made_and_queried_without_scipy(tmp_path):
    code = (
        "import sys, tallygram as tg; s = tg.WordSpace.train([sys.argv[1]], min_count=1); s.similar('tea'); s.map();"
        "s.export(sys.argv[2]); print('scipy' in sys.modules)"
    )
    # Compiling loads SciPy, so only the second run counts.
    for _ in range(2):
        done = subprocess.run([sys.executable, "-c", code, TEXT, tmp_path / "a.vec"], capture_output=True, check=True)
    assert done.stdout.strip() == b"False"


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
    assert "--window must be at least 1" in cli("similar", "tea", text, "--window", 0)[2]
    assert "leave out --no-downweight" in cli("similar", "a", text, "--context", "sentence", "--no-downweight")[2]
    assert "try tea" in cli("similar", "teas", saved)[2]
