import lzma
import random
import re
from collections import Counter
from itertools import combinations

import pytest

import tallygram as tg

WORDS = [f"w{number}é" for number in range(3000)]
WEIGHTS = [1 / rank for rank in range(1, len(WORDS) + 1)]


def words(rng, count):
    return rng.choices(WORDS, WEIGHTS, k=count)


def edited(rng, passage):
    """A tenth of the words are changed, dropped or followed by another."""
    slips = set(rng.sample(range(len(passage)), len(passage) // 10))
    ways = [lambda word: [word + "x"], lambda _: [], lambda word: [word, "extra"]]
    return [new for at, word in enumerate(passage) for new in (rng.choice(ways)(word) if at in slips else [word])]


def test_planted_passages_are_found_whole_and_nothing_else(tiny_chunks, monkeypatch):
    monkeypatch.setattr("tallygram.stats.copies.passages.TASK_TOKENS", 900)
    rng = random.Random(0)
    passages = [words(rng, rng.randint(40, 150)) for _ in range(40)]
    sides = passages + [edited(rng, passage) for passage in passages]
    texts = [" ".join(words(rng, 150) + passage + words(rng, 150)) for passage in sides]
    table = tg.reuse(texts)
    assert set((table["b_row"] - table["a_row"]).to_list()) == {40}
    whole = [row for row in table.rows(named=True) if 0.8 <= row["words"] / len(passages[row["a_row"]]) <= 1.25]
    assert len(whole) >= 36
    for row in table.rows(named=True):
        for side in "ab":
            assert texts[row[f"{side}_row"]][row[f"{side}_start"] : row[f"{side}_end"]] == row[f"{side}_text"]
    assert table["words"].to_list() == [len(text.split()) for text in table["a_text"]]


def test_unrelated_texts_share_nothing(notices):
    rng = random.Random(1)
    assert tg.reuse([" ".join(words(rng, 5000)) for _ in range(20)]).is_empty()
    assert "No passage" in notices()


def test_boilerplate_is_set_aside_unless_asked_for(notices):
    rng = random.Random(2)
    licence, quote = words(rng, 60), words(rng, 50)
    texts = [" ".join(words(rng, 80) + quote * (row < 2) + words(rng, 80) + licence) for row in range(32)]
    assert tg.reuse(texts).select("a", "b", "words").rows() == [("1", "2", 50)]
    assert "set aside" in notices()
    assert tg.reuse(texts, max_documents=32).height == 1 + 32 * 31 // 2


@pytest.mark.parametrize(("copiers", "essays"), [(5, 8), (8, 8), (25, 30), (45, 60)])
def test_a_passage_that_most_of_a_class_copied_is_found(copiers, essays):
    rng = random.Random(3)
    texts = hosts(rng, words(rng, 40), copiers) + hosts(rng, [], essays - copiers)
    assert tg.reuse(texts).select("a_row", "b_row").sort("a_row", "b_row").rows() == [*combinations(range(copiers), 2)]


def hosts(rng, item, count):
    return [" ".join(words(rng, 30) + item + words(rng, 30)) for _ in range(count)]


@pytest.mark.parametrize("copies", [5, 150, 600])
def test_a_leak_is_found_however_often_either_side_holds_it(copies, notices):
    rng = random.Random(5)
    item = [f"q{number}" for number in range(30)]
    few, many = [" ".join(item), " ".join(words(rng, 30))], hosts(rng, item, copies)
    assert tg.reuse(few, against=many).select("a_row", "b_row", "words").rows() == [(0, b, 30) for b in range(copies)]
    assert tg.reuse(many, against=few)["a_row"].to_list() == list(range(copies))
    assert tg.reuse(few, against=[" ".join(many)]).height == copies
    assert not notices()


def test_items_too_short_to_match_are_counted(notices):
    items = [" ".join(f"q{number}" for number in range(30)), "a short item"]
    assert tg.reuse(items, against=items)["a_row"].to_list() == [0]
    assert "too short to match: 1;" in notices()


def test_wording_that_is_common_on_both_sides_still_marks_every_document(notices):
    many = [" ".join(f"q{number}" for number in range(30))] * 250
    assert tg.reuse(many, against=many)["a_row"].value_counts()["count"].to_list() == [100] * 250
    assert "traced only to its first 100" in notices()
    assert tg.reuse(many, against=many, max_documents=500).height == 250 * 250


@pytest.mark.parametrize("options", [{"against": ["a b c d e f g h"], "max_documents": 2}, {}])
def test_even_one_run_is_not_set_aside_unsaid(options, notices):
    assert tg.reuse(["a b c d e f g h"] * 35, 8, **options).is_empty()
    assert "set aside" in notices()


@pytest.mark.parametrize(("options", "size"), [({"n": 13}, 16), ({"n": 13}, 13), ({"n": 8}, 8), ({"min_words": 3}, 3)])
def test_a_length_that_is_asked_for_is_enough(options, size):
    run = " ".join(f"q{number}" for number in range(size))
    assert tg.reuse([f"one {run} two"], against=[f"three {run} four"], **options)["a_text"].to_list() == [run]


def test_one_text_against_a_corpus_and_the_summary():
    rng = random.Random(3)
    first, second = ([f"{letter}{number}" for number in range(size)] for letter, size in (("x", 30), ("y", 40)))
    essay = " ".join([*first, *["filler", *words(rng, 29)], *second])
    corpus = [" ".join(second + words(rng, 70) + first), " ".join(words(rng, 50)), " ".join(second)]
    table = tg.reuse([essay], against=corpus)
    assert table.select("a", "b", "words", "similarity").rows() == [
        ("1", "1", 40, 1),
        ("1", "3", 40, 1),
        ("1", "1", 30, 1),
    ]
    summary = tg.reuse([essay], against=corpus, summary=True)
    assert summary.select("b", "passages", "words", "a_share", "b_share").rows() == [
        ("1", 2, 70, 0.7, 0.5),
        ("3", 1, 40, 0.4, 1.0),
    ]


def test_a_lone_text_is_compared_with_itself():
    refrain = " ".join(f"r{number}" for number in range(25))
    text = f"{refrain} {' '.join(words(random.Random(4), 99))} {refrain}"
    assert tg.reuse([text]).select("a_start", "a_text", "b_end").rows() == [(0, refrain, len(text))]


def test_isaiah_repeats_the_second_book_of_kings(data):
    bible = lzma.decompress((data / "studies/kjv/bible-kjv.txt.xz").read_bytes()).decode()
    books = re.split(r"(?m)^(?=1:1 )", bible)
    kings, isaiah = (
        next(row for row, book in enumerate(books) if book.startswith(f"1:1 {opening}"))
        for opening in ("Then Moab rebelled", "The vision of Isaiah")
    )
    found = tg.reuse(books).filter(a_row=kings, b_row=isaiah)
    chapters = [set(map(int, re.findall(r"(\d+):\d+", " ".join(found[side])))) for side in ("a_text", "b_text")]
    assert chapters[0] >= {18, 19, 20}
    assert chapters[1] >= {36, 37, 38, 39}
    assert found["words"].sum() > 2000


@pytest.mark.parametrize("seed", range(10))
def test_repeats_equal_a_plain_search(seed, tiny_chunks):
    rng = random.Random(seed)
    lists = [rng.choices("abc", k=rng.choice([0, 2, 30, 60])) for _ in range(5)]
    least, often = rng.choice([2, 3, 4]), rng.choice([2, 3, 5])
    spans = [(row, a, b) for row, text in enumerate(lists) for b in range(len(text) + 1) for a in range(b - least + 1)]
    counts = Counter(" ".join(lists[row][a:b]) for row, a, b in spans)
    repeated = {(row, a, b) for row, a, b in spans if counts[" ".join(lists[row][a:b])] >= often}
    outermost = {
        " ".join(lists[row][a:b]) for row, a, b in repeated if not {(row, a - 1, b), (row, a, b + 1)} & repeated
    }
    table = tg.repeats([" ".join(text) for text in lists], min_words=least, min_count=often)
    assert sorted(table.select("text", "count").rows()) == sorted((phrase, counts[phrase]) for phrase in outermost)
    assert table["words"].is_sorted(descending=True)
