import polars as pl
import pytest

import tallygram as tg
from tallygram.stats.description.readability import FLESCH, syllables_of


def test_scores_follow_the_published_formulas():
    # Two sentences, ten words, fourteen syllables and three words of seven letters or more.
    row = tg.readability(["The children walked to the station. They bought five bananas."]).row(0, named=True)
    assert (row["language"], row["words"], row["sentences"], row["row"]) == ("en", 10, 2, 0)
    assert row["flesch"] == pytest.approx(206.835 - 1.015 * 5 - 84.6 * 1.4)
    assert row["flesch_kincaid"] == pytest.approx(0.39 * 5 + 11.8 * 1.4 - 15.59)
    assert row["lix"] == pytest.approx(5 + 30)


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", "ta-ble walked want-ed box-es makes be-ing did-n't ra-di-o na-tion late-ly tongue"),
        ("de", "The-a-ter Bäu-me Feu-er Quel-le Lie-be Mee-re be-ob-ach-ten"),
        ("es", "ciu-dad pa-ís po-e-ta bue-no dí-a y gue-rra"),
        ("nl", "vrij-heid Bel-gi-ë leeuw ge-ïn-te-res-seerd"),
        ("ru", "мо-я подъ-езд ёл-ка"),
    ],
)
def test_syllables_are_those_of_a_dictionary(language, words):
    parted = words.lower().split()
    counts = syllables_of(pl.Series([word.replace("-", "") for word in parted]), FLESCH[language])
    assert counts.to_list() == [word.count("-") + 1 for word in parted]


def test_each_score_is_null_where_it_is_not_defined(caplog):
    texts = [
        "Die Kinder gehen heute in den Garten.",
        "Barnen går ut i trädgården och leker hela dagen.",
        "孩子们今天在花园里玩。",
        "बच्चे आज बगीचे में खेल रहे हैं।",
        "",
    ]
    table = tg.readability(texts)
    assert table["flesch"].to_list() == [pytest.approx(180 - 7 - 58.5 * 11 / 7), None, None, None, None]
    assert table["flesch_kincaid"].is_null().all()
    assert table["lix"].is_null().to_list() == [False, False, True, True, True]
    assert "no formula fits" in caplog.text


def test_a_group_is_scored_whole_and_as_it_was_written():
    sentences = ["The children walked to the station.", "They bought five bananas.", "Die Kinder gehen in den Garten."]
    frame = pl.DataFrame({"text": [*sentences[:2], *sentences[1:]], "class": ["a", "a", "b", "b"]})
    table = tg.readability(tg.tokenize(frame, stopwords="en", stem=True), by="class")
    assert table["flesch"].to_list() == [tg.readability([" ".join(sentences[:2])])["flesch"].item(), None]
