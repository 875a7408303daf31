import fnmatch
import random

import polars as pl
import pytest

import tallygram as tg
from tallygram.classify.lexicons.features import FeatureSet
from tallygram.core.errors import InputError
from tallygram.core.old_formats import FIRST_RULES

TEXTS = ["Happiness is kind of sad, my KIND friend.", "", "happier"]
ENTRIES = [("happi*", "joy"), ("kind", "joy"), ("sad", "gloom"), ("kind of", "hedge")]
COUNTS = [("1", 8, 2, 1, 1), ("2", 0, 0, 0, 0), ("3", 1, 1, 0, 0)]
LAYOUTS = {
    "a.dic": "%\n1\tjoy\n2\tgloom\n3\thedge\n%\nhappi*\t1\nkind\t1\nsad\t2\nkind of\t3\n",
    "typed.dic": (
        "\ufeff% \r\n01 joy (Joy)\r\n\t02 gloom\r\n03 hedge\r\n%\r\n\r\nhappi* 01\r\nkind  1\r\nSAD 2\r\nkind of 3"
    ),
    "dic.txt": "%\t\t\n1\tjoy\t\n2\tgloom\t\n3\thedge\t\n%\t\t\nhappi*\t1\t\nkind\t\t1\nsad\t2\t2\nkind of\t3\t\n",
    "a.csv": "word,category\n" + "".join(f"{word},{category}\n" for word, category in ENTRIES),
    "turned.csv": "Category;Term;Note\n" + "".join(f"{category}; {word};x\n" for word, category in ENTRIES),
    "bare.tsv": "".join(f"{word}\t{category}\n" for word, category in ENTRIES),
    "flags.txt": "".join(f"{word}\t{category}\t1\n" for word, category in ENTRIES) + "friend\tgloom\t0\n",
    "marks.csv": "Word,joy,gloom,hedge\nhappi*,X,,\nkind,1,0,\nsad,,2009,\nkind of,-2020,,x\n",
    "a.dicx": "DicTerm,joy,gloom,hedge\nhappi*,X,,\nkind,X,,\nsad,,X,\nkind of,,,X\n",
    "columns.csv": "joy,gloom,hedge\nhappi*,sad,kind of\nkind,,\n",
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_lexicon_counts_alike_in_every_layout(tmp_path, name):
    (tmp_path / name).write_bytes(LAYOUTS[name].encode())
    found = tg.features(TEXTS, tmp_path / name).drop("row")
    assert (found.columns[2:], found.rows()) == (["joy", "gloom", "hedge"], COUNTS)


def test_rates_are_percentages_of_a_group_s_words(tmp_path, cli):
    (tmp_path / "a.dic").write_text(LAYOUTS["a.dic"])
    pl.DataFrame({"side": ["a", "b", "a"], "text": TEXTS}).write_csv(tmp_path / "t.csv")
    rows = cli("features", tmp_path / "t.csv", "--lexicon", tmp_path / "a.dic", "--by", "side", "--rates")[1].split(
        "\n"
    )
    assert [float(cell) for cell in rows[1].split("\t")[1:]] == pytest.approx([9, 300 / 9, 100 / 9, 100 / 9])
    assert rows[2] == "b\t0\t\t\t"


def test_liwc_s_conditions_fall_back_to_the_plain_category(tmp_path, notices):
    (tmp_path / "a.dic").write_text("%\n1\twords\n2\tb\n%\nkind\t<of>1/2\nlike\t(01 2)2/1\t2\n")
    assert tg.features(["kind like"], tmp_path / "a.dic").select("words_", "b").row(0) == (1, 2)
    assert "kind, like" in notices()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.dic", "2\nhappy/S\nsad\n", "no LIWC dictionary"),
        ("a.dic", "%\n1\tjoy\n%\nhappy\t1\nsad\t7\n", "Line 5 .* category 7"),
        ("a.csv", "happy,joy\nsad,gloom\n", "not clear"),
        ("a.csv", "word\nhappy\n", "one column"),
        ("a.csv", "word,score\n" + "".join(f"w{n},0.{n}5\n" for n in range(20)), "scores"),
    ],
)
def test_a_bad_lexicon_is_explained(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        tg.features(TEXTS, tmp_path / name)


def plain_counts(words, lists, matching):
    counts, at = dict.fromkeys(lists, 0), 0
    while at < len(words):
        found = [
            (entry, name)
            for name, entries in lists.items()
            for entry in entries
            if len(here := words[at : at + len(entry.split())]) == len(entry.split())
            and all(map(fnmatch.fnmatchcase, here, entry.split()))
        ]
        size = 1
        if found and matching != "lists":
            size = max(len(entry.split()) for entry, _ in found)
            found = [pair for pair in found if len(pair[0].split()) == size]
            if matching == "liwc" and size == 1:
                closest = max(("*" not in entry, len(entry)) for entry, _ in found)
                found = [pair for pair in found if ("*" not in pair[0], len(pair[0])) == closest]
        for name in {name for _, name in found}:
            counts[name] += 1
        at += size
    return list(counts.values())


@pytest.mark.parametrize("matching", ["lists", "table", "liwc"])
def test_counts_equal_a_plain_scan(matching):
    pick = random.Random(5)
    words = ["a", "ab", "abc", "b", "ba"]
    for _ in range(25):
        entries = [" ".join(pick.choices([*words, "a*", "ab*"], k=pick.choice([1, 1, 2, 3]))) for _ in range(8)]
        lists = {name: pick.sample(entries, 3) for name in "xyz"}
        texts = [pick.choices(words, k=pick.randrange(30)) for _ in range(4)]
        (batch,) = tg.read([" ".join(text) for text in texts]).batches()
        found = FeatureSet(words=lists, matching=matching).count(batch)
        assert found[:, 1:].tolist() == [plain_counts(text, lists, matching) for text in texts]


def test_saved_features_count_by_the_rules_that_they_were_made_with():
    sections = {"words": {"joy": ["happi*"], "tag": ["fun"], "polite": ["thank you"]}}
    (batch,) = tg.read(["happiness #fun thank\n\nyou thank"]).batches()
    first_release = sections | {"matching": "lists", "word_rules": FIRST_RULES}
    assert FeatureSet.parsed(first_release, None).count(batch).tolist() == [[5, 0, 1, 1]]
    assert FeatureSet.parsed(FeatureSet.of(sections).to_json(), None).count(batch).tolist() == [[5, 1, 0, 0]]


def test_a_category_typed_in_several_ways_is_one(tmp_path):
    (tmp_path / "a.csv").write_text("word,category\na,Gaieté\nb,GAIETE\u0301\nc,gaieté.\n", "utf-8")
    assert tg.features(["a b c"], tmp_path / "a.csv").to_dicts() == [
        {"document": "1", "words": 3, "Gaieté": 3, "row": 0}
    ]
