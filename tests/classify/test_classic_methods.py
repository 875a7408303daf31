import math
import random
import re
import runpy
import sys
from collections import Counter
from pathlib import Path

import polars as pl
import pytest

import tallygram as tg
from tallygram.classify.models.loading import load_model

ROOT = Path(__file__).parents[2]
TEXTS = {"E": "the other thing\nthe weather", "D": "een steen alleen\ngeen café"}
PLAIN = "D een 167\nD één 9\nE the 321\nE ing 134\n"


def run_example(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", ["", *map(str, arguments)])
    return runpy.run_path(str(ROOT / "examples" / name))


def random_lines(rng, letters, count):
    return [" ".join("".join(rng.choices(letters, k=rng.randint(1, 7))) for _ in range(5)) for _ in range(count)]


def random_set(seed):
    rng = random.Random(seed)
    training = {
        label: random_lines(rng, letters, 20) for label, letters in {"x": "aabcé", "y": "abbcd", "z": "cdя"}.items()
    }
    return training, {label: "\n".join(lines) for label, lines in training.items()}, random_lines(rng, "abcdéяq", 30)


def grams(lines, n, before="", after=""):
    words = [before + word + after for line in lines for word in line.split()]
    return Counter(word[at : at + n] for word in words for at in range(len(word) - n + 1))


@pytest.mark.parametrize("order", [1, 2, 3])
def test_votes_equal_a_plain_count(monkeypatch, order):
    monkeypatch.setattr("tallygram.classify.scoring.scoring_model._BATCH_CELLS", 20)
    training, texts, lines = random_set(order)
    model = tg.VoteModel.train(texts, triples=4, order=order, default="y")
    best = {
        label: sorted(grams(own, order).items(), key=lambda item: (-item[1], item[0]))[:4]
        for label, own in training.items()
    }
    assert model.table().rows() == [(label, *entry) for label in best for entry in best[label]]
    for line, found, guess in zip(
        lines, model.scores(lines).drop("document").rows(), model.predict(lines)["label"], strict=True
    ):
        votes = {label: sum(grams([line], order)[gram] for gram, _ in best[label]) for label in best}
        leaders = [label for label in votes if votes[label] == max(votes.values())]
        assert found == tuple(votes.values())
        assert guess == (leaders[0] if len(leaders) == 1 else "y" if "y" in leaders else "und")


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_cross_entropies_equal_a_plain_add_one_model(order):
    training, texts, lines = random_set(order)
    padding = "_" * (order - 1), "_" * (order > 1)
    scores = tg.CrossEntropyModel.train(texts, order=order).scores(lines)
    for label, own in training.items():
        counts, contexts = grams(own, order, *padding), Counter()
        for gram, count in counts.items():
            contexts[gram[:-1]] += count
        size = len("abcdéя") + (order > 1)
        for line, found in zip(lines, scores[label], strict=True):
            events = list(grams([line], order, *padding).elements())
            bits = sum(math.log2((contexts[gram[:-1]] + size) / (counts[gram] + 1)) for gram in events)
            assert found == pytest.approx(bits / len(events))


@pytest.mark.parametrize(
    "train",
    [
        lambda: tg.VoteModel.train(TEXTS, default="E"),
        lambda: tg.CrossEntropyModel.train(TEXTS, order=3),
        lambda: tg.CrossEntropyModel.train(TEXTS),
    ],
)
def test_saved_models_ignore_case_and_give_und_for_no_letters(tmp_path, train):
    train().save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    texts = pl.Series(["THE WEATHER", "geen cafe\u0301", "", "123 !", None])
    assert model.predict(texts)["label"].to_list() == ["E", "D", "und", "und", None]
    assert model.predict(texts).equals(train().predict(texts))
    assert model.predict([]).columns == ["document", "label", "confidence", "row"]
    assert model.detect_batch(tg.read(["the steen"]).documents, ["D"]).row(0) == ("D", 1.0)
    with pytest.raises(tg.TallygramError, match="no label 'fr'"):
        model.detect_batch(tg.read(["tea"]).documents, ["fr"])


def test_letters_that_no_label_has_are_und():
    for model in (
        tg.CrossEntropyModel.train(TEXTS),
        tg.CrossEntropyModel.train(TEXTS, order=3),
        tg.VoteModel.train(TEXTS),
    ):
        assert model.predict(["привет"]).row(0)[1:3] == ("und", 0)


@pytest.mark.parametrize("label", ["Old English", "a, b", "a,b,c;d", "#tag", "007", "default: x"])
def test_any_label_survives_plain_lines(tmp_path, label):
    model = tg.VoteModel.train({label: "The other", "b": "een"}, default=label, keep_case=True)
    model.save(tmp_path / "model")
    loaded = tg.VoteModel.load(tmp_path / "model")
    assert (loaded.table().rows(), loaded.default, loaded.settings) == (model.table().rows(), label, model.settings)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace(" ", "\t").encode("utf-16"),
        ("label;triple;count\n" + PLAIN.replace(" ", ";") + ";;\n").encode(),
        re.sub(r"(\w+) (\w+) ", r'"\1", "\2", ', PLAIN).encode(),
        ("# mine\n\n" + PLAIN.replace(" ", "   ").replace("é", "e\u0301").strip()).encode(),
    ],
)
def test_a_vote_model_loads_however_it_was_typed(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    tg.VoteModel.load(tmp_path / "model").save(tmp_path / "again")
    assert (tmp_path / "again").read_text("utf-8") == PLAIN


@pytest.mark.parametrize(
    "line",
    ["E the", "E the many", "E the -3", "E th 3", "E the 0", "# default: F", "# tokens: [", '# tokens: {"pad": -1}'],
)
def test_a_malformed_line_of_a_vote_model_is_named(tmp_path, line):
    (tmp_path / "model").write_text(PLAIN + line, "utf-8")
    with pytest.raises(tg.TallygramError, match=r"Line 5 of .*model"):
        tg.VoteModel.load(tmp_path / "model")


def test_fuzzed_vote_models_load_or_are_refused(tmp_path):
    original = (ROOT / "tests/fixtures/format-1.votes").read_bytes()
    pieces = [
        *(bytes([byte]) for byte in b'\0\xff\n\r\t ,;#:"{}-9e'),
        b"9" * 5000,
        b"[" * 5000,
        "\u0301\u2028".encode(),
    ]
    outcomes = Counter()
    for seed in range(400):
        rng, content = random.Random(seed), bytearray(original)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content) + 1)
            content[at : at + rng.choice([0, 1, 1, 20])] = rng.choice([b"", *pieces])
        (tmp_path / "model").write_bytes(content)
        try:
            outcomes[load_model(tmp_path / "model").predict(["the thing"]).height] += 1
        except tg.TallygramError:
            outcomes["refused"] += 1
    assert outcomes.keys() == {1, "refused"}


def test_letter_counts_are_folded_and_checked(tmp_path):
    (tmp_path / "a.csv").write_text("Letter,Count\r\nA,1\r\na,2\r\nb,1\r\n.,50\r\n")
    (tmp_path / "b.txt").write_text("a\t1\nb\t3\n \t70\n,\t9\n")
    assert tg.CrossEntropyModel.from_counts(tmp_path).scores(["aa"]).row(0)[1:] == pytest.approx(
        (math.log2(6 / 4), math.log2(6 / 2))
    )
    with pytest.raises(tg.TallygramError, match="only the label 'b'"):
        tg.CrossEntropyModel.from_counts(tmp_path / "b.txt")
    (tmp_path / "c.txt").write_text("a 1\nab 2\n")
    with pytest.raises(tg.TallygramError, match=r"c\.txt counts 'ab'"):
        tg.CrossEntropyModel.from_counts(tmp_path)


@pytest.mark.parametrize("extension", ["csv", "tsv", "json", "xlsx"])
def test_our_own_tables_of_characters_serve_as_letter_counts(tmp_path, extension):
    for label, text in TEXTS.items():
        tg.write_table(tg.ngrams([text + " a-b"], unit="char"), tmp_path / f"{label}.{extension}")
    trained = tg.CrossEntropyModel.train({label: text + " a-b" for label, text in TEXTS.items()})
    assert tg.CrossEntropyModel.from_counts(tmp_path).scores(["café"]).equals(trained.scores(["café"]))


def test_the_english_or_dutch_study(data, tmp_path, monkeypatch):
    found = run_example(monkeypatch, "english_or_dutch.py", data / "studies", tmp_path)
    assert found["features"].select("capitals", "blog_words").rows() == [(0, 5), (1, 3), (5, 0), (10, 1), (10, 0)]
    assert found["accuracies"]["correct"].to_list() == [483, 646, 677, 707, 749, 763, 768, 768, 773]
    assert tg.Evaluation.from_guesses(tmp_path / "guesses.txt").correct == 646

    train, test, options = found["train"], found["test"], found["options"] | {"default": "D"}
    dutch_draws = tg.sweep(tg.VoteModel, "triples", found["accuracies"]["triples"], train, test, **options)
    assert dutch_draws["correct"].to_list() == [560, 681, 690, 704, 738, 751, 757, 760, 767]
    table = tg.VoteModel.train(train, triples=5000, **options).table()
    dutch, english = (dict(table.filter(label=label).drop("label").rows()) for label in "DE")
    assert (len(dutch), len(english), dutch["ina"], dutch["eop"]) == (1646, 1706, 1, 1)
    assert list(dutch.items())[:6] == [
        ("een", 167),
        ("aar", 163),
        ("den", 122),
        ("gen", 103),
        ("der", 101),
        ("het", 98),
    ]
    published = {"the": 321, "and": 227, "ing": 134, "her": 109, "for": 67, "ent": 58}
    assert {triple: english[triple] for triple in published} == published


def test_the_scrambled_message_study(data, monkeypatch, capsys):
    found = run_example(monkeypatch, "corpus_statistics.py", data / "studies")
    assert "message is in dutch" in capsys.readouterr().out
    assert found["pairs"]["ngram"][0] == "mary magdalene"
    languages = ["dutch", "german", "english", "italian", "french", "spanish", "polish"]
    for unseen, expected in {
        "skip": [4.0352, 4.1963, 4.3228, 4.0440, 4.1755, 4.1992, 4.4664],
        "add-one": [4.0438, 4.2039, 4.3242, 4.5880, 4.6979, 4.5819, 4.6548],
    }.items():
        model = tg.CrossEntropyModel.from_counts(data / "studies/decode/*.charcounts", unseen=unseen)
        assert model.scores(found["message"]).select(languages).row(0) == pytest.approx(expected, abs=5e-5)
