import gzip
import math
import random
from pathlib import Path

import numpy as np
import pytest
from plain_lm import as_text, random_sentences

import tallygram as tg
from tallygram import LanguageModel, Predictor
from tallygram.core import container
from tallygram.lm.ngram_model import MODEL_KIND, MODEL_VERSION

FIXTURES = Path(__file__).parents[1] / "fixtures"
ARPA = """\\data\\
ngram 1=5
ngram 2=3
ngram 3=1

\\1-grams:
-2\t<unk>\t0
0\t<s>\t-0.5
-1\t</s>\t0
-0.5\ttea\t-0.25
-0.75\t1\u00a02\t0.125

\\2-grams:
-0.2\t<s> tea\t-0.1
-0.3\ttea </s>\t0
-0.4\ttea tea\t0

\\3-grams:
-0.05\t<s> tea 1\u00a02

\\end\\
"""
TEXT = ["tea 1\u00a02 tea", "tea tea rum"]
# Worked by hand. The trigram's suffix is not stored.
LOGS = [-0.2, -0.05, 0.125 - 0.5, -0.3, -0.2, -0.1 - 0.4, -0.25 - 2, -1]


def load(tmp_path, content):
    (tmp_path / "a.arpa").write_bytes(content if isinstance(content, bytes) else content.encode())
    return LanguageModel.load(tmp_path / "a.arpa")


def logs(model, text=TEXT):
    return (model.score(text, by="token")["log_probability"] * math.log10(2)).to_list()


@pytest.mark.parametrize(
    "content",
    [
        ARPA,
        "\n# made by hand\nThe \\data\\ line comes next.\n" + ARPA + "trailing words\n",
        ARPA.replace("ngram 1=", "ngram  1 =     ").replace("\t", "  ").replace("\n", " \r\n"),
        ARPA.replace("\t0\n", "\n").replace("\n\n", "\n").rstrip(),
        ARPA.replace("\n0\t<s>", "\n-99\t<s>").replace("<unk>", "<UNK>").replace("-0.05", "-5E-2"),
        ARPA.replace("tea 1\u00a02\n", "tea 1\u00a02\t0\n").replace("2=3", "2=7"),
        ARPA.replace("\\2-grams:\n", "\\2-grams:\n-1\t<s> <s>\t-1\n").replace("</s>\t0", "</s>\t-3"),
        ARPA.replace("3=1", "3=1\nngram 4=0"),
        ARPA.replace("3=1", "3=1\nngram 4=0").replace("\\end", "\\4-grams:\n\\end"),
        ARPA.encode("utf-8-sig"),
        ARPA.encode("utf-16"),
        gzip.compress(ARPA.encode()),
    ],
    ids=range(12),
)
def test_arpa_dialects_give_the_same_model(tmp_path, content):
    assert logs(load(tmp_path, content)) == pytest.approx(LOGS, abs=1e-6)


def test_a_missing_unknown_word_and_a_positive_logarithm_are_read_as_kenlm_does(tmp_path, notices):
    model = load(tmp_path, ARPA.replace("-2\t<unk>\t0\n", "").replace("-1\t</s>", "0.5\t</s>"))
    assert logs(model, ["rum"]) == pytest.approx([-100.5, 0], abs=1e-6)
    assert "above 1" in notices()
    assert "declares 5 1-grams and holds 4" in notices()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ngram 2=3", "ngram 2=many", r"Line 3 .*ngram 2=COUNT"),
        ("-0.5\ttea", "much\ttea", r"Line 10 .*'much' is not"),
        ("-0.5\ttea", "nan\ttea", r"Line 10 .*'nan' is not"),
        ("\t-0.25", "\t-0,25", r"Line 10 .*backoff"),
        ("tea tea\t0", "tea", r"Line 16 .*too few fields"),
        ("tea tea\t0", "tea tea tea\t0", r"Line 16 .*more than"),
        ("tea tea", "tea rum", r"Line 16 .*'rum' is not among"),
        ("tea tea", "<s> tea", r"Line 16 .*listed twice"),
        ("1\u00a02\t0.125", "tea", r"Line 11 .*listed twice"),
        ("<s> tea 1", "</s> tea 1", r"Line 19 .*context"),
        ("\\3-grams:", "\\4-grams:", r"Line 18 .*out of place"),
        ("\\end\\\n", "", r"Line 21 .*cut short"),
        ("\\data\\", "data", "not a saved model"),
        ("\\data\\", "iARPA\n\\data\\", "iARPA"),
        ("\\data\\", "mmap lm http", "KenLM binary"),
        ("\\data\\", "blmt 3\0", "IRSTLM binary"),
    ],
)
def test_a_malformed_arpa_file_gets_its_line_and_the_cause(tmp_path, monkeypatch, old, new, message):
    monkeypatch.setattr("tallygram.lm.arpa.syntax.PIECE_BYTES", 20)
    with pytest.raises(tg.TallygramError, match=message):
        load(tmp_path, ARPA.replace(old, new))


@pytest.mark.parametrize("options", [{}, {"unit": "char"}, {"smoothing": "mle"}, {"min_count": 2}, {"order": 1}])
def test_an_exported_model_comes_back_with_its_token_settings(tmp_path, monkeypatch, options):
    monkeypatch.setattr("tallygram.reading.files.contents.PART_BYTES", 5000)
    texts = ["The Cat, the hat.", *as_text(random_sentences(4, 300, 200))]
    model = LanguageModel.train(texts, **options)
    model.export(tmp_path / "a.arpa")
    imported = LanguageModel.load(tmp_path / "a.arpa")
    imported.export(tmp_path / "b.arpa")
    imported.save(tmp_path / "saved")
    for name in ("b.arpa", "saved"):
        assert logs(LanguageModel.load(tmp_path / name), texts) == pytest.approx(logs(model, texts), abs=1e-5)


@pytest.mark.parametrize("smoothing", ["add-k", "stupid-backoff"])
def test_what_arpa_cannot_hold_is_refused(tmp_path, smoothing):
    with pytest.raises(tg.TallygramError, match="cannot hold"):
        LanguageModel.train(["a b"], smoothing=smoothing).export(tmp_path / "a.arpa")


def test_files_of_the_first_format_still_open():
    for name in ("format-1.lm", "format-1-quantized.lm"):
        model = LanguageModel.load(FIXTURES / name)
        fresh = LanguageModel.train(["We drink tea in London.", "We drink milk."], 3)
        assert logs(model, ["We drink rum."]) == pytest.approx(logs(fresh, ["We drink rum."]), abs=1e-5)
        assert model.predict("tea in ", 1)[0].word == "London"
    predictor = Predictor.load(FIXTURES / "format-1.predictor", model)
    assert {word for word, _ in predictor.predict("we drink ", 2)} == {"tea", "cocoa"}


def test_a_file_of_the_second_format_opens_and_one_of_the_first_keeps_its_word_rules():
    first, second = (LanguageModel.load(FIXTURES / f"format-{version}.lm") for version in (1, 2))
    assert second.predict("tea in ", 1)[0].word == "London"
    assert [model.score(["U.S. R&D"])["unknown"][0] for model in (first, second)] == [5, 2]


def test_a_failed_save_leaves_the_earlier_model_whole(tmp_path, monkeypatch):
    LanguageModel.train(["tea"]).save(tmp_path / "model")
    before = (tmp_path / "model").read_bytes()

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        LanguageModel.train(["milk"]).save(tmp_path / "model")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def use(model, tmp_path):
    model.score(["tea a b, é", "c"], by="token")
    for text in ("", "a b c a b c a ", "a"):
        model.predict(text, 20)
    model.generate(seed=1, max_tokens=5)
    model.quantized(4)
    model.export(tmp_path / "used.arpa")


def outcomes(attempts):
    """Runs each attempt. Anything but success or one of our errors fails the test."""
    found = set()
    for attempt in attempts:
        try:
            attempt()
            found.add("used")
        except tg.TallygramError:
            found.add("refused")
    return found


def test_fuzzed_arpa_files_load_or_are_refused(tmp_path):
    junk = [
        b"",
        b"\n",
        b"\t",
        b"-",
        b"1e999",
        b"-inf",
        b"299",
        b"\\end\\\n",
        b"\\2-grams:\n",
        b"<s>",
        b"\0",
        b"\xff",
        b"9" * 30,
    ]

    def attempt(seed):
        rng, content = random.Random(seed), bytearray(ARPA.encode())
        for _ in range(rng.randint(1, 3)):
            at, other = rng.randrange(len(content)), rng.randrange(len(content))
            content[at : at + rng.choice([0, 1, 1, 8])] = rng.choice([*junk, content[other : other + 20]])
        use(load(tmp_path, bytes(content)), tmp_path)

    assert outcomes(lambda seed=seed: attempt(seed) for seed in range(400)) == {"used", "refused"}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_fuzzed_model_files_with_true_checksums_load_or_are_refused(tmp_path):
    models = [LanguageModel.train(as_text(random_sentences(1)), 3, quantize=bits) for bits in (None, 3)]

    def attempt(seed):
        rng = random.Random(seed)
        settings, arrays = rng.choice(models)._contents()
        name = rng.choice(["tree"] * 5 + ["words", "cased", *settings])
        if name in arrays:
            damaged = arrays[name] = arrays[name].copy()
            for _ in range(rng.choice([1, 10, 1000])):
                damaged[rng.randrange(len(damaged))] = rng.choice([0, 255, rng.randrange(256)])
        else:
            settings[name] = rng.choice([None, -1, 2**70, "x", [], [1], [2**32, 2**32], [np.inf] * 3, {}, 16])
        container.save(tmp_path / "model", MODEL_KIND, MODEL_VERSION, settings, arrays)
        use(LanguageModel.load(tmp_path / "model"), tmp_path)

    assert outcomes(lambda seed=seed: attempt(seed) for seed in range(200)) == {"used", "refused"}


def test_a_cut_or_changed_model_file_is_refused(tmp_path):
    content = (FIXTURES / "format-1.lm").read_bytes()
    changed = [content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :] for at in range(0, len(content), 23)]
    damaged = [*changed, *(content[:at] for at in range(0, len(content), 61))]
    assert outcomes(lambda content=content: load(tmp_path, content) for content in damaged) == {"refused"}
