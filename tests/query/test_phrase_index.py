import random
from collections import Counter
from itertools import chain

import numpy as np
import polars as pl
import pytest

import tallygram as tg
from tallygram.core.strings import Strings
from tallygram.query.forms.text_forms import as_counted
from tallygram.query.matching import matcher

TEXTS = {
    "random": lambda rng: [rng.choices("abcd", [8, 4, 2, 1], k=rng.randrange(60)) for _ in range(30)],
    "one word": lambda rng: [["a"] * rng.randrange(300) for _ in range(5)],
    "copies": lambda rng: [rng.choices("abc", k=150)] * 4 + [[]],
    "periodic": lambda rng: [rng.choices("ab", k=7) * rng.randrange(40) for _ in range(6)],
}


def places(documents, phrase):
    """Each occurrence's position among all the words, and the word after it in its document."""
    origin = 0
    for words in documents:
        for at in range(len(words)):
            if words[at : at + len(phrase)] == phrase:
                yield origin + at, words[at + len(phrase) : at + len(phrase) + 1]
        origin += len(words)


def punctuated(documents, rng):
    return ["".join(word + rng.choice([" "] * 9 + [", ", "!\n\n", " " * 12]) for word in words) for words in documents]


@pytest.mark.parametrize("section", [200, 10_000])
@pytest.mark.parametrize("kind", TEXTS)
def test_counts_equal_a_plain_search(kind, section, tmp_path, tiny_chunks, monkeypatch):
    monkeypatch.setattr("tallygram.tokens.positions.postings.SECTION_TOKENS", section)
    rng = random.Random(section)
    documents = TEXTS[kind](rng)
    tg.build_index(punctuated(documents, rng), tmp_path / "index")
    index, every = tg.PhraseIndex(tmp_path / "index"), [word for words in documents for word in words]
    phrases = [every[at : at + rng.choice([1, 2, 3, 5, 20, 140])] for at in rng.sample(range(len(every)), 60)]
    phrases += [rng.choices("abz", k=3) for _ in range(10)]
    expected = [list(places(documents, phrase)) for phrase in phrases]
    assert index.counts(map(" ".join, phrases)).tolist() == list(map(len, expected))
    for phrase, found in zip(phrases, expected, strict=True):
        assert index.count("; ".join(phrase).upper()) == len(found)
        following = Counter(word for _, after in found for word in after)
        assert index.following(" ".join(phrase)).rows() == sorted(following.items(), key=lambda row: (-row[1], row[0]))


@pytest.mark.parametrize("kind", TEXTS)
def test_the_longest_runs_equal_a_plain_search(kind, monkeypatch):
    monkeypatch.setattr("tallygram.tokens.positions.postings.SECTION_TOKENS", 300)
    rng = random.Random(1)
    documents = TEXTS[kind](rng)
    index, every = tg.PhraseIndex(list(map(" ".join, documents))), [word for words in documents for word in words]
    asked = [[*every[100:130], "z", *rng.choices("ab", k=20)], [], every[20:45]]
    ids, expected = index.tokens.vocabulary.ids_of(Strings.from_texts(chain(*asked))), []
    for rest in (words[at:] for words in asked for at in range(len(words))):
        runs = ((size, at) for size in range(len(rest), 0, -1) for at, _ in places(documents, rest[:size]))
        expected.append(next(runs, (0, -1)))
    lengths = index._longest_runs(ids, np.array([0, 51, 51, 76]))
    assert list(zip(lengths, index._first_positions(ids, np.arange(76), lengths), strict=True)) == expected


@pytest.mark.parametrize("query", ["a", "a b", "d, a a", "c * b", "(c|d) a", "d ... d", "c|d", '"c" []+ "d"'])
def test_saved_positions_give_the_lines_of_a_scan(query, tmp_path, monkeypatch):
    monkeypatch.setattr("tallygram.tokens.positions.postings.SECTION_TOKENS", 200)
    rng = random.Random(2)
    tokens = tg.tokenize(punctuated(TEXTS["random"](rng), rng))
    tokens.save(tmp_path / "index")
    expected = tg.kwic(tokens, query, sort="left")
    assert expected.height
    assert tg.kwic(tmp_path / "index", query, sort="left").equals(expected)


@pytest.mark.parametrize(
    ("text", "options", "phrase", "count"),
    [
        ("Straße, STRASSE. L’eau! l'eau", {}, "l'eau", 2),
        ("What? a*b what a b", {}, "what? a*", 2),
        ("Running dogs, runs dog", {"stem": True}, "run dogs", 2),
        ("Tea tea", {"keep_case": True}, "Tea", 1),
        ("tea milk tea", {"min_word_count": 2}, "tea milk", 1),
        ("tea milk tea", {"min_word_count": 2}, "tea tea", 0),
        ("in New York City", {"phrases": ["new york"]}, "new_york city", 1),
        ("banana", {"unit": "char", "pad": 1}, "ana", 2),
        ("我喜欢喝茶。我喜欢咖啡。", {}, "我喜欢", 2),
        ("tea", {}, "?!", 0),
        ("", {}, "tea", 0),
    ],
)
def test_a_phrase_is_literal_and_is_cut_as_the_text_was(text, options, phrase, count):
    index = tg.PhraseIndex([text], **options)
    assert index.count(phrase) == index.counts([phrase, ""])[0] == count
    assert index.following(phrase)["count"].sum() <= count


@pytest.mark.parametrize("phrase", ["Dec. 5", "gonna", "cannot", "e-mail", "Ann's"])
def test_a_phrase_is_found_however_a_tagger_cut_it(tmp_path, phrase):
    words = "Dec.~ 5~ gon na~ can not~ e - mail~ Ann 's".split()
    rows = [
        [str(number), word.rstrip("~"), *"_" * 7, "_" if word.endswith("~") else "SpaceAfter=No"]
        for number, word in enumerate(words, 1)
    ]
    (tagged := tmp_path / "tagged.conllu").write_text("".join("\t".join(row) + "\n" for row in rows) + "\n")
    tg.build_index(tagged, tmp_path / "index")
    for source in (tagged, tmp_path / "index", tg.tokenize(tagged)):
        assert tg.PhraseIndex(source).count(phrase) == 1


def test_tagged_text_is_asked_by_its_words_or_its_tags():
    table = {
        "word": ["I", "do", "n't", "know"],
        "pos": ["PRON", "AUX", "PART", "VERB"],
        "doc_id": [1] * 4,
        "sent_id": [1] * 4,
    }
    assert tg.PhraseIndex(pl.DataFrame(table)).following("I don't").rows() == [("know", 1)]
    assert tg.PhraseIndex(pl.DataFrame(table), layer="pos").following("PRON AUX").rows() == [("PART", 1)]


def test_tokens_that_are_asked_often_are_listed_and_answer_as_before(monkeypatch):
    monkeypatch.setattr(matcher, "SLICE_TOKENS", 64)
    documents = TEXTS["random"](random.Random(1))
    tokens = tg.tokenize([" ".join(words) for words in documents])
    for phrase in ["d", "d c", "a b a", "a"] * 5:
        assert len(tg.kwic(tokens, phrase)) == len(list(places(documents, phrase.split())))
    assert as_counted(tokens).postings is not None


@pytest.mark.parametrize(
    "texts",
    [["林黛玉来了自然只和姊妹同处", "智能儿摇头道我不知道林黛玉", "自然姊妹们都来了"],
     ["東京都に住んでいます", "京都に行きたいです"], ["ฉันชอบกินข้าวผัด", "เขากินข้าวแล้ว"]],
    ids=["Chinese", "Japanese", "Thai"],
)  # fmt: skip
def test_any_run_of_an_unspaced_script_is_counted(texts, tmp_path):
    tg.build_index([*texts, "hot tea"], tmp_path / "index")
    index = tg.PhraseIndex(tmp_path / "index")
    runs = [text[at : at + size] for text in texts for size in (2, 4, 7) for at in range(len(text) - size + 1)]
    runs = [run for run in runs if run[0].isalpha()]
    expected = [sum(text.count(run) for text in texts) for run in runs]
    assert index.counts([*runs, "hot tea", "ot tea", texts[0][-2:] + texts[1][:2]]).tolist() == [*expected, 1, 0, 0]
    for run, count in zip(runs, expected, strict=True):
        following = index.following(run)
        assert index.count(run) == count == following["count"].sum() + sum(text.endswith(run) for text in texts)
        assert all(run + word in " ".join(texts) for word in following["word"])
