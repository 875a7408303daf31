import random
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tallygram as tg
from tallygram.core import container
from tallygram.core.strings import Strings
from tallygram.langid import storage
from tallygram.langid.scoring.word_scores import spell_all
from tallygram.langid.scoring.words import split_words
from tallygram.langid.tables import UNIT
from tallygram.langid.training.table_building import build_tables
from tallygram.langid.training.word_weights import WordWeights

PETS = {"label": ["cat", "dog"], "text": ["purr meow hiss", "woof bark growl"]}
FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1.identifier"


def babble(generator, alphabet, words):
    return " ".join("".join(generator.choices(alphabet, k=generator.randint(2, 7))) for _ in range(words))


def dialects(seed, lines, alphabets=("aabcdefg", "abcddefg", "abcdefgg")):
    generator = random.Random(seed)
    rows = [(letters, babble(generator, letters, generator.randint(1, 30))) for letters in alphabets * lines]
    return pl.DataFrame(rows, ["label", "text"], orient="row")


def plain_spelling(known, word, order):
    """Interpolated absolute discounting over distinct words."""
    grams = Counter(
        padded[end - n : end]
        for padded in (f"^{one}$" for one in known)
        for end in range(2, len(padded) + 1)
        for n in range(1, min(order, end) + 1)
    )

    def chance(gram):
        lower = chance(gram[1:]) if len(gram) > 1 else 1 / 2000
        rivals = [count for other, count in grams.items() if other[:-1] == gram[:-1]]
        return (max(grams[gram] - 0.9, 0) + 0.9 * len(rivals) * lower) / sum(rivals) if rivals else lower

    padded = f"^{word}$"
    return [chance(padded[max(end - order, 0) : end]) for end in range(2, len(padded) + 1)]


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
def test_spelling_scores_equal_a_plain_implementation(order):
    generator = random.Random(order)
    known = {label: sorted(set(babble(generator, label, 40).split())) for label in ("abc", "bcd")}
    vocabularies = {label: WordWeights.count(Strings.from_texts(words)).discounted() for label, words in known.items()}
    lanes, tables = build_tables(vocabularies, order)
    words = known["abc"][:10] + known["bcd"][:10]
    scores = np.empty((len(words), 32), np.int16)
    spell_all(tables, split_words(Strings.from_texts(words)), 0, len(words), scores.ravel())
    for word, row in zip(words, scores, strict=True):
        for lane, label in enumerate(lanes):
            assert row[lane] == np.rint(UNIT * np.log([0.7, *plain_spelling(known[label], word, order)])).sum()


def test_a_model_learns_any_labels_and_its_confidence_is_calibrated():
    tests = dialects(1, 1000)
    found = tg.detect_languages(tests, model=tg.LanguageIdentifier.train(dialects(0, 600)))
    right = found["language"] == tests["label"]
    assert right.mean() > 0.7
    assert right.filter(found["confidence"] >= 0.9).mean() >= 0.9
    assert found["confidence"].mean() == pytest.approx(right.mean(), abs=0.1)


def test_the_file_does_not_depend_on_the_order_of_rows_or_on_threads(tmp_path):
    table = dialects(0, 100)
    tg.LanguageIdentifier.train(table).save(tmp_path / "a")
    with tg.threads(1):
        tg.LanguageIdentifier.train(table.reverse()).save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_file_for_each_label_in_any_scripts(tmp_path):
    texts = {"tea": "green tea", "чай": "зелёный чай", "both": "black coffee чёрный кофе", "茶": "绿茶"}
    for label, text in texts.items():
        (tmp_path / f"{label}.txt").write_text(text, "utf-8")
    model = tg.LanguageIdentifier.train(tmp_path, label="source")
    assert model.labels == sorted(texts)
    assert [model.detect(text).language for text in [*texts.values(), "τσάι"]] == [*texts, "und"]


def test_labels_that_share_no_script_need_no_tables(tmp_path):
    tg.LanguageIdentifier.train({"label": ["a", "b"], "text": ["tea", "чай"]}).save(tmp_path / "model")
    assert tg.LanguageIdentifier.load(tmp_path / "model").detect("кофе").language == "b"


def test_hundreds_of_labels():
    generator = random.Random(0)
    table = pl.DataFrame(
        {"label": range(300), "text": ["the " + babble(generator, "abcdefghijk", 12) for _ in range(300)]}
    )
    found = tg.detect_languages(table, model=tg.LanguageIdentifier.train(table))
    assert found["language"].to_list() == list(range(300))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ({"label": ["cat", "cat"], "text": ["a", "b"]}, {}, "only the label 'cat'"),
        ({"label": ["cat", "dog"], "text": ["purr", "123"]}, {}, "no words under the label 'dog'"),
        ({"label": ["cat", "dog"], "text": ["purr", None]}, {}, "no words under the label 'dog'"),
        ({"label": range(2000), "text": ["a"] * 2000}, {}, "2,000 labels"),
        (PETS, {"label": "kind"}, "no field 'kind'"),
        (PETS, {"order": 6}, "from 1 to 5"),
        ([], {}, "no documents"),
    ],
)
def test_bad_training_input_is_named(source, options, message):
    with pytest.raises(tg.TallygramError, match=message):
        tg.LanguageIdentifier.train(source, **options)


def test_a_file_of_format_1_still_opens():
    model = tg.LanguageIdentifier.load(FIXTURE)
    assert model.labels == ["cat", "dog"]
    assert [model.detect(word).language for word in ("meow", "growling")] == ["cat", "dog"]
    assert model.detect("hiss") == pytest.approx(tg.LanguageIdentifier.train(PETS).detect("hiss"))


def test_a_forged_file_is_refused_or_harmless(tmp_path):
    file, generator = container.Container(FIXTURE), np.random.default_rng(0)
    kinds = {"scripts": (np.int64, 2), "words": (np.uint32, 1), "spellings": (np.uint32, 1), "rows": (np.uint8, 1)}
    outcomes = Counter()
    for _ in range(200):
        arrays = {name: file.array(name, *kind).copy() for name, kind in kinds.items()}
        name = generator.choice(list(kinds))
        if generator.random() < 0.3:
            arrays[name] = arrays[name][: generator.integers(len(arrays[name]))]
        elif name == "scripts":
            arrays[name][9, generator.integers(4)] = generator.choice([-1, 0, 1, 3, 2000, 2**31, 2**62])
        else:
            arrays[name] ^= generator.integers(0, 1 << 17, len(arrays[name])).astype(arrays[name].dtype)
        container.save(tmp_path / "forged", storage.KIND, 1, file.settings, arrays)
        try:
            model = tg.LanguageIdentifier.load(tmp_path / "forged")
        except tg.TallygramError:
            outcomes["refused"] += 1
        else:
            outcomes["opened"] += 1
            for text in ("purr meow woof barking чай " * 30, "hiss"):
                assert 0 <= model.detect(text).confidence <= 1
                assert model.spans(text)[-1].end == len(text)
    assert min(outcomes["refused"], outcomes["opened"]) > 20


@pytest.mark.parametrize(
    "change", [{"labels": ["cat"]}, {"labels": [1, 2]}, {"order": 0}, {"calibration": {"temperature": [0, 0]}}]
)
def test_forged_settings_are_refused(tmp_path, change):
    container.save(tmp_path / "forged", storage.KIND, 1, container.Container(FIXTURE).settings | change, {})
    with pytest.raises(tg.TallygramError, match=r"damaged: its (labels|order|contents)"):
        tg.LanguageIdentifier.load(tmp_path / "forged")
