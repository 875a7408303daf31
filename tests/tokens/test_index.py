import json
from pathlib import Path

import numpy as np
import plain
import polars as pl
import pytest
from safetensors.numpy import load_file

import tallygram as tg
from tallygram.core import container
from tallygram.tokens.index import write_index

TABLE = pl.DataFrame({"text": ["Tea, hot tea.", "", "Café au lait"], "year": [1, 2, 2]})


@pytest.fixture
def index(tmp_path):
    tg.tokenize(TABLE).save(tmp_path / "tiny.index")
    return tmp_path / "tiny.index"


def test_an_index_stands_in_for_its_text(index):
    assert tg.summary(index, by="year").equals(tg.summary(TABLE, by="year"))
    assert tg.tokenize(index).locate().equals(tg.tokenize(TABLE).locate())
    assert tg.read(index).texts.to_list() == TABLE["text"].to_list()
    assert plain.counts(tg.ngrams(index, keep_case=True))["Tea"] == 1
    assert tg.tokenize(index).where({"year": 2}).to_lists() == [[], ["café", "au", "lait"]]


def test_an_empty_index_opens(tmp_path):
    tg.tokenize([]).save(tmp_path / "empty")
    assert tg.ngrams(tmp_path / "empty", 2).is_empty()


def test_the_first_format_still_opens():
    tokens = tg.tokenize(Path(__file__).parents[1] / "fixtures/format-1.index")
    assert tokens.locate().equals(tg.tokenize(TABLE).locate())
    assert tokens.meta["year"].to_list() == [1, 2, 2]


def test_safetensors_reads_the_container(index):
    assert load_file(index)["ids"].tolist() == tg.tokenize(TABLE).ids.tolist()


def use_everything(index):
    tokens = tg.tokenize(index)
    return tokens.locate(), tg.summary(tokens), tg.kwic(tokens, "hot tea"), tg.PhraseIndex(index).following("tea")


def test_only_the_pages_that_a_question_touches_are_checked(index):
    tg.build_index(["First words here. ", "a b c d " * 50_000, "Last words there."], index)
    whole, sound = bytearray(index.read_bytes()), tg.kwic(index, "first words")
    whole[whole.rindex(b"Last words")] ^= 4
    whole[whole.rindex(load_file(index)["ids"][-3:].tobytes())] ^= 1
    index.write_bytes(whole)
    assert tg.kwic(index, "first words").equals(sound)
    assert tg.PhraseIndex(index).count("first words here") == 1
    for ask in (
        lambda: tg.kwic(index, "last"),
        lambda: tg.PhraseIndex(index).count("last words"),
        lambda: tg.ngrams(index),
    ):
        with pytest.raises(tg.StorageError, match="damaged"):
            ask()


@pytest.mark.parametrize("options", [{}, {"unit": "char", "pad": 2}, {"punctuation": True}])
def test_packed_places_are_those_of_the_text(index, options):
    tokens = tg.tokenize(["word " * 700 + " " * 9 + "x" * 40 + " é", "", "...Tea"], **options)
    tokens.save(index)
    assert tg.tokenize(index).locate().equals(tokens.locate())
    assert tg.tokenize(index).stream.spans.tolist() == tokens.stream.spans.tolist()
    assert tg.tokenize(index).stream.partly("spans")[300:690].tolist() == tokens.stream.spans[300:690].tolist()


def test_a_change_to_any_byte_or_any_cut_is_refused(index):
    whole = index.read_bytes()
    for at in range(40, len(whole), 17):
        index.write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        with pytest.raises(tg.TallygramError, match="damaged"):
            use_everything(index)
        index.write_bytes(whole[:at])
        with pytest.raises(tg.TallygramError, match="cut short"):
            tg.tokenize(index)


@pytest.mark.parametrize("seed", range(120))
def test_wrong_values_under_right_checksums_cannot_crash(index, seed):
    arrays, rng = load_file(index), np.random.default_rng(seed)
    victim = arrays[rng.choice([name for name in sorted(arrays) if ".pages" not in name])].reshape(-1).view(np.uint8)
    victim[rng.integers(len(victim))] ^= rng.integers(1, 256, dtype=np.uint8)
    write_index(index, tg.tokenize(TABLE).settings, {name: a for name, a in arrays.items() if ".pages" not in name})
    try:
        use_everything(index)
        tokens = tg.tokenize(index)
        assert tg.summary(tokens)["tokens"].item() == tokens.locate().height == 6
        assert tg.ngrams(tokens, 2, pattern=r"\w+").height < 9
    except tg.TallygramError as error:
        message = str(error)
        assert "damaged" in message


@pytest.mark.parametrize(
    ("kind", "version", "settings", "message"),
    [
        ("word space", 1, {}, "is a saved word space"),
        ("index", 99, {}, "upgrade"),
        ("index", 1, {"tokens": 3}, "damaged"),
    ],
)
def test_other_kinds_and_newer_formats_get_their_own_messages(index, kind, version, settings, message):
    container.save(index, kind, version, json.loads(json.dumps(settings)), load_file(index))
    with pytest.raises(tg.TallygramError, match=message):
        tg.tokenize(index)
