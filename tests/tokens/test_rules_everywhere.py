"""Every reader of text cuts it alike, and a saved file by the rules that it was made with."""

from concurrent.futures import ThreadPoolExecutor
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


FOREIGN = {
    "fr": "Il est dans la maison avec les enfants, et nous ne sommes pas sur le toit de ce garage",
    "fi": "Hän käveli yöllä metsässä, ja näki että järvellä oli jäätä sekä pieniä mökkejä",
    "el": "Το πρωί τα παιδιά πήγαν στο σχολείο με το παλιό λεωφορείο της πόλης",
}


def in_shards(source, **options):
    with ThreadPoolExecutor(1) as pool:
        return tg.ngrams(source, executor=pool, **options)


@pytest.mark.parametrize("code", FOREIGN)
@pytest.mark.parametrize(
    "make",
    [tg.tokenize, tg.ngrams, tg.tfidf, tg.LanguageModel.train, tg.PhraseIndex, in_shards],
)
def test_stems_of_another_language_need_its_name(make, code):
    with pytest.raises(tg.OptionError, match="stems need its language"):
        make([FOREIGN[code]], stem=True)
    make([FOREIGN[code]], stem=True, language=code)


def test_english_stems_need_no_language_and_serve_any_later_text(tmp_path):
    english = "It is not so far to the end of a day as we may think, and he was on his way in time"
    assert tg.tokenize([*[english] * 2, FOREIGN["fr"]], stem=True).settings.language is None
    assert "café" in tg.tokenize(["cafés men die, war comes, son met"], stem=True).vocabulary
    # Earlier releases saved such an index.
    tg.tokenize([FOREIGN["fr"]], tg.tokenize([english], stem=True).settings).save(path := tmp_path / "a.index")
    assert tg.kwic(path, FOREIGN["fr"], stem=True).height == tg.PhraseIndex(path).count(FOREIGN["fr"]) == 1
