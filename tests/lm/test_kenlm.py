"""The files in kenlm/ are KenLM 0.3.0's answers on a seeded random text.

The models are from ``lmplz -o 4`` and ``lmplz -o 3 --prune 0 1 2``. The scores are each test sentence's total
and number of unknown words, from ``query``.
"""

import lzma
import math
from pathlib import Path

import pytest
from plain_lm import parse_arpa

from tallygram import LanguageModel

FOLDER = Path(__file__).parent / "kenlm"
MODELS = pytest.mark.parametrize(("name", "order", "min_count"), [("order4", 4, 1), ("order3-pruned", 3, [1, 2, 3])])


@MODELS
def test_our_export_is_the_model_that_kenlm_estimates(tmp_path, name, order, min_count):
    LanguageModel.train(FOLDER / "train.txt", order, min_count=min_count, pretokenized=True).export(tmp_path / "a.arpa")
    texts = (tmp_path / "a.arpa").read_text(), lzma.decompress((FOLDER / f"{name}.arpa.xz").read_bytes()).decode()
    ours, theirs = map(parse_arpa, texts)
    theirs["<s>"] = (-99, theirs["<s>"][1])
    assert ours.keys() == theirs.keys()
    assert max(abs(a - b) for gram in ours for a, b in zip(ours[gram], theirs[gram], strict=True)) < 1e-5
    our_frame, their_frame = ([line for line in text.split("\n") if "\t" not in line] for text in texts)
    assert our_frame == their_frame
    assert len(texts[0]) == pytest.approx(len(texts[1]), rel=0.02)


@MODELS
def test_sentences_score_as_in_kenlm(name, order, min_count):
    lines = (FOLDER / "test.txt").read_text().splitlines()
    logs, unknown = zip(*map(str.split, (FOLDER / f"{name}.scores").read_text().splitlines()), strict=True)
    bits = pytest.approx([float(log) * math.log2(10) for log in logs], abs=1e-4)
    trained = LanguageModel.train(FOLDER / "train.txt", order, min_count=min_count, pretokenized=True)
    for model in (trained, LanguageModel.load(FOLDER / f"{name}.arpa.xz")):
        table = model.score(FOLDER / "test.txt", by="sentence")
        assert table["unknown"].to_list() == list(map(int, unknown))
        assert table["log_probability"].to_list() == bits
        assert list(map(model.log_probability, lines)) == bits
