import gzip
import os
import re
import subprocess
import sys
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
    monkeypatch.setenv("USERPROFILE" if os.name == "nt" else "HOME", str(tmp_path))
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
        *(("export", "a.dict", "dicttool"), ("export", "a.model.js", "Keyman"), ("save", "a.csv", "table")),
    ],
)
def test_a_name_that_promises_another_format_is_refused(model, tmp_path, method, name, message):
    with pytest.raises(tg.TallygramError, match=message):
        getattr(model, method)(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_an_android_list_has_words_and_their_followers(model, tmp_path):
    model.export(tmp_path / "a.combined", block=["RUM", "drink tea"], language="en")
    header, *lines = (tmp_path / "a.combined").read_text().splitlines()
    assert re.fullmatch(r"dictionary=main:en,locale=en,description=\w+,date=\d+,version=1", header)
    rows = [re.fullmatch(r"( word|  bigram)=([^,]+),f=(\d+)", line).groups() for line in lines]
    assert [row[:2] for row in rows[:2]] == [(" word", "drink"), (" word", "tea")]
    assert rows[[row[:2] for row in rows].index((" word", "we")) + 1][:2] == ("  bigram", "drink")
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


@pytest.mark.parametrize(
    ("text", "options", "locale"),
    [
        ("It is the tea that we drink.", {}, "en"),
        ("Он не знал, что она была там.", {}, "ru"),
        ("Mae'r te yn boeth.", {"language": "cy-GB"}, "cy_GB"),
    ],
)
def test_an_android_list_names_its_language(tmp_path, text, options, locale):
    LanguageModel.train([text], **options).export(tmp_path / "a.combined")
    assert f",locale={locale}," in (tmp_path / "a.combined").read_text("utf-8")


def test_a_language_that_cannot_be_told_is_asked_for(tmp_path, cli):
    LanguageModel.train(["Mae'r te yn boeth iawn heddiw."]).save(tmp_path / "a.lm")
    command = "lm", "export", tmp_path / "a.lm", "-o", tmp_path / "a.combined"
    assert "--language cy" in cli(*command)[2]
    assert "word list" in cli(*command, "--language", "cy")[2]
    assert ",locale=cy," in (tmp_path / "a.combined").read_text("utf-8")


def test_generated_text_is_utf8_whatever_the_stream(tmp_path):
    LanguageModel.train(["Это чай."]).save(tmp_path / "a.lm")
    command = [sys.executable, "-m", "tallygram", "lm", "generate", tmp_path / "a.lm", "--temperature", "0"]
    done = subprocess.run(command, capture_output=True, check=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert done.stdout.decode().strip() == "Это чай."


@pytest.mark.parametrize("options", [{"order": 2}, {"order": 2, "min_count": 3, "quantize": 8}], ids=str)
def test_a_small_models_list_goes_by_frequency_and_not_by_variety_of_contexts(tmp_path, options):
    texts = ["new york"] * 200 + [f"{word} tea" for word in ("hot", "cold", "green", "black", "more", "no")] * 4
    LanguageModel.train(texts, **options).export(tmp_path / "a.tsv")
    assert set((tmp_path / "a.tsv").read_text().split()[:4:2]) == {"new", "york"}
