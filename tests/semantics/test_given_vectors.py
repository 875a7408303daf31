import pickle

import numpy as np
import pytest

import tallygram as tg
from tallygram.core.errors import InputError

WORDS = ["the", "Paris", "paris", "New_York", "é", ". . ."]
VECTORS = np.random.default_rng(0).uniform(-1, 1, (len(WORDS), 5)).round(4)


def cosine(a, b):
    return pytest.approx(VECTORS[a] @ VECTORS[b] / np.linalg.norm(VECTORS[a]) / np.linalg.norm(VECTORS[b]), abs=1e-6)


def as_text(line_end="\n"):
    return "".join(f"{word} {' '.join(map(str, row))}{line_end}" for word, row in zip(WORDS, VECTORS, strict=True))


def as_binary(between):
    pairs = zip(WORDS[:5], VECTORS.astype("<f4"), strict=False)
    return b"5 5\n" + b"".join(word.encode() + b" " + row.tobytes() + between for word, row in pairs)


FILES = {
    "glove.txt": (as_text() + "the 1 1 1 1 1\n").encode(),
    "fasttext.vec": b"6 5\r\n" + as_text(" \r\n").encode(),
    "word2vec.bin": as_binary(b"\n"),
    "gensim.bin": as_binary(b""),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_cosines_of_its_numbers(tmp_path, name):
    (path := tmp_path / name).write_bytes(FILES[name])
    space = pickle.loads(pickle.dumps(tg.WordSpace.load(path)))
    assert space.similarity("Paris", "paris") == cosine(1, 2)
    assert space.similarity("The", "New York") == cosine(0, 3)
    assert space.map(2).select("word", "count").rows() == [("the", None), ("Paris", None)]
    with pytest.raises(InputError, match="without the counts"):
        space.why("the", "é")
    with pytest.raises(InputError, match="holds word vectors"):
        tg.ngrams(path)


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    (path := tmp_path / name).write_bytes(FILES[name][:-12])
    with pytest.raises(InputError, match="is damaged"):
        tg.WordSpace.load(path)


@pytest.mark.parametrize("name", ["a.vec", "a.bin", "a.bin.gz", "a.txt.zst"])
def test_our_own_export_is_read_back(tmp_path, name):
    space = tg.WordSpace.train(["I drink hot tea. I drink hot milk. Dogs chase cats."], min_count=1, dimensions=3)
    space.export(tmp_path / name)
    again = tg.WordSpace.load(tmp_path / name)
    assert again.words == space.words
    assert again.vectors == pytest.approx(space.vectors, abs=1e-6)
