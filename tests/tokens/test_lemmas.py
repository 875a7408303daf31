"""Lemmas of plain text, as a layer and in queries."""

import lzma
from collections import Counter

import pytest

import tallygram as tg
from tallygram.tokens.rules.settings import TokenSettings

ENGLISH = [
    "I’m about to sail. She's about to row. They're late, and it was Tom's boat.",
    "We don't know and cannot say. It is not far. He won't come.",
]
GERMAN = ["Die Liebe wartet. Ich liebe die Macht der Sorge. Liebe macht blind. Macht nichts! Sorge dich nicht."]


def lemmas(text, settings=None, **options):
    return " ".join(tg.tokenize([text], settings, layer="lemma", **options).to_lists()[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'm sure you’re right and they've gone", "i be sure you be right and they have go"),
        ("can't won't cannot ain't shan't didn't dont", "can not will not can not be not shall not do not do not"),
        ("It's Ann's hat. Ann's not here", "it be ann 's hat ann be not here"),
        ("Ann's just been. Let's go", "ann have just be let we go"),
        ("He'd never seen it. He'd never see it", "he have never see it he would never see it"),
        ("You shouldn’t’ve. The AI is up", "you should not have the ai be up"),
    ],
)  # fmt: skip
def test_a_contraction_is_a_lemma_for_each_part(text, expected):
    assert lemmas(text) == expected


def test_english_verbs_gather_their_forms_but_not_their_nouns():
    assert lemmas("thinking, she thought a thought and left") == "think she think a thought and leave"
    assert lemmas("playing, we saw the saw on his left") == "play we see the saw on his left"


def test_lemmas_keep_their_case_and_leave_with_their_stop_words():
    assert lemmas("Ann CAN'T, Ann's in", keep_case=True) == "Ann can not Ann be in"
    assert lemmas("Ann's dogs didn't bark", stopwords="en") == "ann dog bark"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ich liebe die Liebe, die Fragen und DIE SORGE", "ich lieben der liebe der frage und der sorge"),
        ("Fragen bleiben. Fragen Sie! Waren die Waren da?", "frage bleiben fragen sie sein der ware da"),
        ("Herzog Otto sprach mit Eifer. Ging er?", "herzog otto sprechen mit eifer gehen er"),
        ("Er rief: »Gute Nacht«, und der Junge ging", "er rufen gut nacht und der junge gehen"),
    ],
)
def test_german_nouns_stay_nouns(text, expected):
    assert lemmas(text, language="de") == expected


@pytest.mark.parametrize(
    "options", [{}, {"layer": "lemma"}, {"stem": True}, {"keep_case": True}, {"punctuation": True}]
)
def test_queries_find_the_same_lemmas_whatever_is_counted(options):
    english, german = tg.tokenize(ENGLISH, **options), tg.tokenize(GERMAN, language="de", **options)
    assert tg.kwic(english, "{be} about to")["match"].to_list() == ["’m about to", "'s about to"]
    for query, count in {"{be}": 5, "{not}": 4, "{do} {not}": 1, "* {be}": 5, '[lemma="be"]': 5, "{Tom}": 1}.items():
        assert tg.kwic(english, query).height == count, query
    for query, count in {"{Liebe}": 2, "{lieben}": 1, "{Macht}": 1, "{machen}": 2, '[lemma="Sorge"]': 1}.items():
        assert tg.kwic(german, query).height == count, query


def test_a_contraction_may_stand_beside_a_lemma():
    assert tg.kwic(ENGLISH, "(don't|cannot) ({know}|{say})")["match"].to_list() == ["don't know", "cannot say"]
    assert tg.matches(ENGLISH, "won't *", show="lemma")["match"].to_list() == ["will not come"]
    assert tg.kwic(["It shouldn’t’ve"], "{not}").height == 1


def test_an_older_file_keeps_its_lemmas():
    stored = TokenSettings(layer="lemma", language="de").to_json()
    del stored["lemmas_in_context"]
    assert lemmas("die Liebe", TokenSettings.from_json(stored)) == "der lieben"


def test_auxiliaries_and_negations_are_counted_as_in_a_treebank(data):
    lines = lzma.decompress((data / "annotated/ewt.conllu.xz").read_bytes()).decode().split("\n")
    gold = Counter(line.split("\t")[2].lower() for line in lines if line.partition("\t")[0].isdigit())
    texts = [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    ours = dict(tg.ngrams(texts, layer="lemma").select("ngram", "count").rows())
    for lemma in "be", "not", "have", "will", "would", "can":
        assert ours[lemma] == pytest.approx(gold[lemma], rel=0.025)
