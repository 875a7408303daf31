"""Indexes with layers, stems or merged phrases, and several at once."""

import mmap
import os
import weakref
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import tallygram as tg
from tallygram.core import container
from tallygram.core.old_formats import FIRST_RULES
from tallygram.tokens.rules.settings import TokenSettings

LETTERS = Path(__file__).parents[2] / "examples/letters.conllu"
FIXTURE = Path(__file__).parents[1] / "fixtures/format-2.index"


def answers(source):
    tokens = tg.tokenize(source)
    return [
        tg.ngrams(tokens, 2, layer="lemma+pos").rows(),
        tg.kwic(tokens, '[pos="ADJ"] [] :: match.text_year > 1880').drop("source").rows(),
        tg.sketch(tokens, "*", min_count=1).rows(),
    ]


def test_the_second_format_still_opens():
    tokens = tg.tokenize(FIXTURE)
    assert tokens.to_lists() == [["iron_bridges", "rust"]]
    assert tg.tokenize(tokens, layer="lemma+pos", phrases=()).to_lists() == [["iron_NOUN", "bridge_NOUN", "rust_VERB"]]
    assert tg.sketch(tokens, "rust", min_count=1).row(0) == ("subject", "bridge", 1, 14)
    assert tg.kwic(tokens, '[pos="PUNCT"]').select("left", "match", "year").row(0) == ("Iron bridges rust", ".", 1902)


def test_layers_survive_saving_and_merging(tmp_path):
    for year in (1871, 1884, 1902):
        tg.build_index(LETTERS, tmp_path / f"{year}.index", where={"year": year})
    expected = answers(LETTERS)
    assert answers(str(tmp_path / "1*.index")) == expected
    tg.build_index(sorted(tmp_path.iterdir()), tmp_path / "all.index")
    assert answers(tmp_path / "all.index") == expected


@pytest.mark.parametrize("seed", range(40))
def test_wrong_layers_under_right_checksums_cannot_crash(tmp_path, seed):
    arrays, rng = load_file(FIXTURE), np.random.default_rng(seed)
    victim = (
        arrays[rng.choice([n for n in sorted(arrays) if n.startswith(("tagged", "layers"))])].reshape(-1).view(np.uint8)
    )
    victim[rng.integers(len(victim))] ^= rng.integers(1, 256, dtype=np.uint8)
    container.save(index := tmp_path / "a.index", "index", 2, container.Container(FIXTURE).settings, arrays)
    try:
        outcome = len(answers(index)) + tg.collocations(index, node="[]").height
    except tg.TallygramError as error:
        outcome = str(error)
    assert outcome == 3 or any(cause in outcome for cause in ("damaged", "no layer", "tagged"))


@pytest.fixture
def two(tmp_path):
    for name, text in {"a": "Running dogs.", "b": "A dog runs."}.items():
        tg.tokenize({name: text}, stem="en").save(tmp_path / f"{name}.index")
    return tmp_path / "a.index", tmp_path / "b.index"


def test_a_glob_or_a_folder_of_indexes_is_their_corpus(two, tmp_path, cli):
    for source in (str(tmp_path / "*.index"), tmp_path, list(two)):
        assert tg.ngrams(source)[:, :2].rows() == [("dog", 2), ("run", 2), ("a", 1)]
        assert tg.kwic(source, "dogs")["match"].to_list() == ["dogs", "dog"]
    assert "dog\t2" in cli("ngrams", tmp_path / "*.index")[1]
    tg.tokenize(["Unstemmed dogs"]).save(tmp_path / "c.index")
    with pytest.raises(tg.InputError, match="other token options"):
        tg.ngrams(tmp_path)


def test_merging_over_an_input_first_lets_go_of_it(two, cli, monkeypatch):
    """Windows replaces no file that is mapped."""
    maps, real_map, real_replace, replaced = weakref.WeakSet(), mmap.mmap, os.replace, []

    def watched_map(descriptor, *arguments, **options):
        made = real_map(descriptor, *arguments, **options)
        maps.update([made] * (descriptor >= 0))
        return made

    def watched_replace(source, target):
        replaced.extend([len(maps)] * (Path(target) == two[0]))
        real_replace(source, target)

    monkeypatch.setattr(mmap, "mmap", watched_map)
    monkeypatch.setattr(os, "replace", watched_replace)
    assert cli("merge", *two, "-o", two[0])[0] == 0
    assert replaced == [0]
    assert tg.tokenize(two[0]).to_lists() == [["run", "dog"], ["a", "dog", "run"]]
    assert sorted(two[0].parent.iterdir()) == list(two)


def test_merged_phrases_last_through_indexes_options_and_models(tmp_path):
    table = {"text": ["In New York now.", "A new day in York."] * 2}
    tg.merge_phrases(table, ["new york"]).save(index := tmp_path / "merged.index")
    assert tg.tokenize(index, stopwords=["now"]).to_lists()[0] == ["in", "new_york"]
    assert "new_york" in tg.keyness(index, reference=["New York again"], min_count=1, min_documents=1)["ngram"]
    model = tg.LanguageModel.train(index, 2)
    assert model.log_probability("in new york now") > model.log_probability("in york new now")
    assert model.settings.phrases == (("new york",),)


@pytest.mark.parametrize("lacking", [["elision", "signed_names"], list(FIRST_RULES)])
def test_an_index_of_an_earlier_release_joins_a_new_one(tmp_path, lacking):
    old, new, texts = tmp_path / "old", tmp_path / "new", ["L'eau et C++, #tea", "l'eau"]
    tg.tokenize(texts[:1], TokenSettings(**{rule: FIRST_RULES[rule] for rule in lacking})).save(old)
    tg.build_index(texts[1:], new)
    tg.build_index([old, new], tmp_path / "all")
    assert tg.tokenize(tmp_path / "all").to_lists() == tg.tokenize(texts).to_lists()
    tg.build_index(texts[:1], old, hashtags=False)
    with pytest.raises(tg.InputError, match="other token options"):
        tg.build_index([old, new], tmp_path / "all")
