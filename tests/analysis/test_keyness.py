import math
from collections import Counter

import pandas as pd
import plain
import polars as pl
import pytest
from scipy.stats import chi2_contingency, false_discovery_control
from scipy.stats.contingency import relative_risk

import tallygram as tg

TEXT = ["Tea, tea and null rum"]
LIST = {"tea": 1200, "and": 35000, "null": 1, "1984": 40, "café": 2}


def test_keyness_equals_quanteda(inaugural, quanteda):
    ours = tg.keyness(inaugural, by="period", target="post", min_count=5).sort("ngram")
    theirs = quanteda("keyness").sort("feature")
    assert ours[:, :3].rows() == theirs[:, :3].rows()
    assert ours["chi2"].to_numpy() == pytest.approx(theirs["chi2"].to_numpy(), abs=1e-10)
    assert ours["g2"].to_numpy() == pytest.approx(theirs["g2"].to_numpy(), abs=1e-3)
    frequencies = quanteda("frequency").filter(pl.col("frequency") >= 5).sort("feature")
    assert (ours["target_documents"] + ours["reference_documents"]).equals(frequencies["docfreq"])


def test_every_column_equals_scipy(prose):
    rows = list(zip(prose.meta["side"], plain.ngrams_by_document(prose, 1), strict=True))
    own, other = (sum((row for side, row in rows if side == wanted), Counter()) for wanted in "xy")
    table = tg.keyness(prose, by="side", target="x", against="y", correction="fdr", test="tokens")
    assert set(table["ngram"]) == set(own + other)
    assert table.equals(table.sort("g2", "ngram", descending=[True, False]))
    assert table["p"].to_numpy() == pytest.approx(false_discovery_control(table["p_uncorrected"]))
    for row in table.iter_rows(named=True):
        a, b = own[row["ngram"]], other[row["ngram"]]
        test = chi2_contingency([[a, own.total() - a], [b, other.total() - b]], False, "log-likelihood")
        assert (row["target"], row["reference"]) == (a, b)
        assert row["g2"] == pytest.approx(math.copysign(test.statistic, a / own.total() - b / other.total()))
        assert row["p_uncorrected"] == pytest.approx(test.pvalue)
        assert row["target_documents"] == sum(side == "x" and row["ngram"] in counts for side, counts in rows)
        if a and b:
            risk = relative_risk(a, own.total(), b, other.total())
            ratios = [2 ** row[f"log_ratio{end}"] for end in ("", "_low", "_high")]
            assert ratios == pytest.approx([risk.relative_risk, *risk.confidence_interval()])


def test_holm_steps_down_and_top_changes_no_p():
    options = {"source": ["a " * 30 + "b " * 9 + "c " * 20 + "d"], "reference": {"a": 9, "b": 30, "c": 9, "d": 1}}
    options["test"] = "tokens"
    table = tg.keyness(**options)
    raw = sorted(table["p_uncorrected"])
    assert sorted(table["p"]) == pytest.approx([min(1, max((4 - i) * raw[i] for i in range(k + 1))) for k in range(4)])
    assert tg.keyness(**options, top=1).equals(table.head(1))
    assert tg.keyness(**options, correction="bonferroni")["p"].equals((table["p_uncorrected"] * 4).clip(0, 1))


@pytest.mark.parametrize(("n", "unit"), [(1, "word"), (2, "word"), (2, "char")])
def test_a_group_a_corpus_and_its_saved_list_are_the_same_reference(prose, tmp_path, n, unit):
    tokens = tg.tokenize(prose, unit=unit)
    own, other = tokens.where({"side": "x"}), tokens.where({"side": ["y", "z"]})
    expected = tg.keyness(tokens, n, by="side", target="x")
    assert tg.keyness(own, n, reference=other.corpus.texts.to_list()).equals(expected)
    expected = tg.keyness(tokens, n, by="side", target="x", test="tokens")
    for name in ("list.csv", "list.jsonl", "list.parquet"):
        tg.write_table(tg.ngrams(other, n), tmp_path / name)
        listed = tg.keyness(own, n, reference=tmp_path / name, test="tokens")
        assert listed.equals(expected.with_columns(reference_documents=pl.lit(None, pl.Int64)))


@pytest.mark.parametrize(
    ("name", "header", "line", "encoding"),
    [
        ("a.csv", "word,count\n", "{word},{count}\n", "utf-8"),
        ("a.csv", "", "{word},{count}\r\n", "utf-8-sig"),
        ("a.csv", "Word list, 2020;\n\nFreq;Word\n", "{count};{word}\n", "utf-16"),
        ("a.csv", "Wort,Anzahl\n", '{word},"{count:,}"\n', "utf-8"),
        ("a.tsv", "Type\tRank\tFreq\tRange\n", "{word}\t{rank}\t{count}\t7\n", "utf-8"),
        ("a.txt", "#Word Types: 5\n#Word Tokens: 36243\n", "{rank}\t{count}\t{word}\t\n", "utf-8"),
        ("a.txt", "", "{word}\t{count}\n\n", "utf-8"),
        ("a.txt", "word count\n", "{word} {count}\n", "utf-8"),
        ("a.csv", "word,count\nTotal,36243\n", "{word},{count:.4E}\n", "utf-8"),
        ("counts", "", "{count:7} {word}\n", "utf-8"),
    ],
)
def test_lists_as_people_save_them(tmp_path, name, header, line, encoding):
    lines = [line.format(word=word, count=count, rank=rank) for rank, (word, count) in enumerate(LIST.items(), 1)]
    (tmp_path / name).write_bytes((header + "".join(lines)).encode(encoding))
    table = tg.keyness(TEXT, reference=tmp_path / name)
    assert dict(table.select("ngram", "reference").rows()) == LIST | {"rum": 0}


def test_a_list_goes_through_our_token_rules():
    listed = pd.DataFrame({"word": ["Tea", "tea", ",", "and"], "freq": [2, 3, 50, 9]})
    table = tg.keyness(TEXT, reference=listed, stopwords=["and", "null"])
    assert table.select("ngram", "reference").rows() == [("rum", 0), ("tea", 5)]
    assert table["log_ratio"].to_list() == pytest.approx([math.log2((1 / 3) / (0.5 / 5)), math.log2(2 / 3)])


def test_a_cut_list_says_nothing_of_the_words_it_lacks(notices):
    table = tg.keyness(TEXT, reference={"tea": 10, "and": 50}, reference_size=1000)
    assert table.select("ngram", "log_ratio").rows() == [("tea", pytest.approx(math.log2(40))), ("and", 2)]
    tg.keyness(TEXT, reference={"tea": 10, "and": 50})
    assert "stops at a count of 10" in notices()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "year,text\n1990,tea\n1991,tea\n"),
        ("a.csv", "id,speech\n7,we want some tea\n9,more tea for us\n"),
        ("a.txt", "1 In the beginning was tea\n2 And the tea was good\n"),
        ("a.txt", "Tea for two, and two for tea.\n"),
    ],
)
def test_text_with_numbers_is_not_taken_for_a_list(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert tg.keyness(TEXT, reference=tmp_path / name).filter(ngram="tea")["reference"].item() == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("tea,12.5\nrum,3.25\n", "whole counts"),
        ("word,count\ntea,1.250\nrum,3.125\n", "whole counts"),
        ("word,count\ntea,5\nrum,\ngin,2\n", "'rum'"),
        ("tea,n/a\nrum,5\ngin,2\n", "'tea'"),
        ("word,count\ntea,\nrum,5\ngin,2\n", "'tea'"),
        ("tea,5,9\nrum,7,3\n", "several columns"),
        ("ngram,count\nhot tea,5\n", "2-grams"),
    ],
)
def test_an_ambiguous_list_is_refused(tmp_path, content, cause):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(tg.TallygramError, match=cause):
        tg.keyness(TEXT, reference=tmp_path / "a.csv")


def test_a_line_without_its_count_is_named(tmp_path):
    (tmp_path / "list.txt").write_text("tea 5\nmilk\nrum 2\ngin 1\n")
    with pytest.raises(tg.TallygramError, match=r"Line 2 of list\.txt"):
        tg.keyness(["tea"], reference=tmp_path / "list.txt")


@pytest.mark.parametrize(
    "line",
    [
        "{count} {word} {tag} {files}",
        "{count}\t{word}\t{tag}\t{files}",
        "{rank} {count} {word} {tag}",
        "{rank} {word} {count}",
        "{word} {upper} {count}",
    ],
)
def test_a_list_with_tags_ranks_or_numbers_of_files(tmp_path, line):
    rows = [("the", "at0", 60), ("of", "prf", 20), ("walk", "nn1", 12), ("walk", "vvb", 6), ("lamp", "nn1", 2)]
    lines = [
        line.format(rank=rank, word=word, tag=tag, upper=tag.upper(), count=count, files=count // 2)
        for rank, (word, tag, count) in enumerate(rows, 1)
    ]
    (tmp_path / "list.txt").write_text("\n".join(lines))
    found = tg.keyness(["The lamp, the walk."], reference=tmp_path / "list.txt")
    assert dict(found["ngram", "reference"].rows()) == {"the": 60, "of": 20, "walk": 18, "lamp": 2}


def test_rows_with_a_blank_group_join_neither_side(notices):
    frame = pl.DataFrame({"text": ["tea tea milk", "tea milk milk", "tea " * 50], "side": ["x", "y", None]})
    assert tg.keyness(frame, by="side", target="x").equals(tg.keyness(frame.head(2), by="side", target="x"))
    assert "1 of 3 documents" in notices()


def test_one_novels_names_can_be_left_out_and_effect_size_can_rank():
    own = ["Emma " * 40 + "the " * 300 + "ball " * 9, "the " * 300 + "ball " * 9, "the " * 300 + "once"]
    reference = {"the": 5000, "war": 5000, "ball": 1}
    assert tg.keyness(own, reference=reference)["ngram"].to_list()[:3] == ["the", "ball", "emma"]
    assert tg.keyness(own, reference=reference, sort="g2")["ngram"].to_list()[:3] == ["the", "emma", "ball"]
    assert tg.keyness(own, reference=reference, min_documents=2)["ngram"].to_list() == ["the", "ball", "war"]
    by_size = tg.keyness(own, reference=reference, sort="log-ratio", test="tokens")
    assert by_size["ngram"].to_list()[:3] == ["emma", "ball", "the"]


@pytest.mark.parametrize(("target", "against"), [("1..3", "3..6"), (3, ">=2"), ([1, 3], [3, 4]), (3, 3)])
def test_sides_that_overlap_are_refused(target, against):
    frame = {"year": [1, 2, 3, 4, 5, 6], "text": ["tea rum"] * 6}
    with pytest.raises(tg.TallygramError, match="Both sides have year=3;"):
        tg.keyness(frame, by="year", target=target, against=against)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", "title,body\nrum for all of us,tea milk\n", {"text": "body"}),
        ("a.dat", "title,body\nrum for all of us,tea milk\n", {"text": "body", "input_format": "csv"}),
        ("a.html", "<h1>rum</h1><p class='own'>tea milk</p>", {"select": ".own"}),
    ],
)
def test_where_the_first_source_has_its_text_binds_only_a_second_that_is_alike(tmp_path, name, content, options):
    others = {
        name: content,
        "plain.txt": "tea milk\n",
        "other.csv": "id,speech\n1,tea milk\n",
        "other.html": "<p>tea milk</p>",
    }
    for other, text in others.items():
        (tmp_path / other).write_text(text)
    in_python = [["tea milk"], iter(["tea", "milk"]), tg.tokenize(["tea milk"]), pl.DataFrame({"text": ["tea milk"]})]
    for reference in [*(tmp_path / other for other in others), *in_python]:
        table = tg.keyness(tmp_path / name, reference=reference, **options)
        assert sorted(table["ngram", "target", "reference"].rows()) == [("milk", 1, 1), ("tea", 1, 1)]
