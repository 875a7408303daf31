import gzip
import re
from collections import Counter

import pytest
from plain_lm import as_text, random_sentences

import tallygram as tg
from tallygram import LanguageModel

TEXTS = ["We drink tea in London, and we drink rum.", "We drink 1,000 cups at a@b.org.", "They drink tea."]


@pytest.fixture(scope="module")
def model():
    return LanguageModel.train(TEXTS)


def test_a_compressed_name_compresses(model, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("a.arpa", "a.arpa.gz"):
        model.export(f"~/{name}")
    model.save("~/a.lm")
    assert gzip.decompress((tmp_path / "a.arpa.gz").read_bytes()) == (tmp_path / "a.arpa").read_bytes()
    for name in ("~/a.lm", "~/a.arpa.gz"):
        assert LanguageModel.load(name).perplexity(TEXTS) == pytest.approx(model.perplexity(TEXTS), rel=1e-5)


@pytest.mark.parametrize(
    ("method", "name", "message"),
    [
        *(("export", "a.binary", "KenLM"), ("save", "a.klm", "KenLM"), ("export", "a.bin.gz", "binary format")),
        *(("save", "a.bin.gz", "not compressed"), ("save", "a.lm.xz", "not compressed"), ("save", "a.arpa", "export")),
    ],
)
def test_a_name_that_promises_another_format_is_refused(model, tmp_path, method, name, message):
    with pytest.raises(tg.TallygramError, match=message):
        getattr(model, method)(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_an_android_list_has_words_and_their_followers(model, tmp_path):
    model.export(tmp_path / "a.combined", block=["RUM"])
    header, *lines = (tmp_path / "a.combined").read_text().splitlines()
    assert re.fullmatch(r"dictionary=main:en,locale=en,description=\w+,date=\d+,version=1", header)
    rows = [re.fullmatch(r"( word|  bigram)=([^,]+),f=(\d+)", line).groups() for line in lines]
    assert [row[:2] for row in rows[:2]] == [(" word", "drink"), ("  bigram", "tea")]
    assert {row[1] for row in rows} == {"we", "drink", "tea", "in", "London", "and", "cups", "at", "they"}
    assert all(1 <= int(row[2]) <= 255 for row in rows)


def test_a_keyman_list_has_nearly_the_true_counts(tmp_path):
    sentences = random_sentences(1, 150, 3000)
    LanguageModel.train(as_text(sentences), 10).export(tmp_path / "a.tsv")
    found = {word: int(count) for word, count in map(str.split, (tmp_path / "a.tsv").read_text().splitlines())}
    true = Counter(word for sentence in sentences for word in sentence if word.isalpha())
    assert found.keys() == true.keys()
    assert list(found.values()) == sorted(found.values(), reverse=True)
    assert all(0.6 * true[word] - 1 <= count <= 1.4 * true[word] + 1 for word, count in found.items())


def test_what_a_keyboard_cannot_use_is_refused(model, tmp_path):
    with pytest.raises(tg.TallygramError, match="whole words"):
        LanguageModel.train(TEXTS, unit="char").export(tmp_path / "a.tsv")
    with pytest.raises(tg.TallygramError, match="word lists"):
        model.export(tmp_path / "a.arpa", block=["rum"])
