"""Every reader of text cuts it alike, and a saved file by the rules that it was made with."""

from pathlib import Path

import pytest

import tallygram as tg
from tallygram.classify.models.loading import load_model
from tallygram.core.container import Container
from tallygram.tokens.rules.settings import TokenSettings

FIXTURES = Path(__file__).parents[1] / "fixtures"
TEXTS = ["L'enfant aime C++ et l’eau", "un enfant qu'il voit le 3. Mai", "I'm sure it is C#", "c d'you C++, F#"]


def settings_of(name):
    return TokenSettings.from_json(Container(FIXTURES / name).settings["tokens"])


@pytest.mark.parametrize(
    ("kind", "version"), [("index", 3), ("lm", 3), ("classifier", 3), ("letters", 3), ("space", 2)]
)
def test_a_file_keeps_the_rules_of_its_version(kind, version):
    for age, expected in enumerate([["l'", "eau", "c++"], ["l'eau", "c"]]):
        rules = settings_of(f"format-{version - age}.{kind}").rules_only()
        assert tg.tokenize(["l'eau C++"], rules).to_lists() == [expected]


def test_the_latest_files_answer():
    assert tg.kwic(FIXTURES / "format-3.index", "eau C++").height == 2
    assert tg.LanguageModel.load(FIXTURES / "format-3.lm").predict("l'eau ", 1)[0].word == "C++"
    assert tg.WordSpace.load(FIXTURES / "format-2.space").similar("c#").height
    for name in "format-3.classifier", "format-3.letters":
        assert load_model(FIXTURES / name).predict(["l'eau C++", "C# code"])["label"].to_list() == ["a", "b"]


def test_short_texts_are_cut_as_long_ones_are():
    model, classifier = tg.LanguageModel.train(TEXTS, 2), tg.Classifier.train(TEXTS, label=list("aabb"))
    for text, guessed in zip(TEXTS, classifier.predict(TEXTS).drop("row").rows(), strict=True):
        assert model.log_probability(text) == pytest.approx(model.score([text])["log_probability"][0])
        assert classifier.guess(text) == (guessed[1], pytest.approx(guessed[2]))
    assert model.predict("L'enf", 1)[0].word == "enfant"


def test_the_command_and_queries_know_elided_words_with_no_option(cli, tmp_path):
    (path := tmp_path / "a.txt").write_text("\n".join(TEXTS), encoding="utf-8")
    assert "enfant\t2" in cli("ngrams", path)[1]
    assert [tg.kwic(path, query).height for query in ("enfant", "l'enfant", "C++", "C#", "c")] == [2, 1, 2, 1, 1]


def test_english_stems_of_another_language_are_named(notices):
    tg.tokenize(["It is not so far to the end of a day as we may think, and he was on his way in time"], stem=True)
    assert not notices()
    tg.tokenize(["Il est dans la maison avec les enfants, et nous ne sommes pas sur le toit de ce garage"], stem=True)
    assert "stems are English" in notices()
