"""The rules for a crawl: repetition, overlap and repeated lines; and folders of shards."""

import gzip
import json
import lzma
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import tallygram as tg
from tallygram.filtering.destinations import Destination

BANNER, MENU = "We use cookies. Accept them all?", "首页 | 关于我们"


def prose(seed, words=30):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("abcdefgh", k=5)) for _ in range(words)) + "."


def plain_measures(text):
    """Of a text that has only words and single spaces or line breaks."""
    found, words = {}, text.split()
    paragraphs = [paragraph.split("\n") for paragraph in text.split("\n\n")]
    lines = [[line] for paragraph in paragraphs for line in paragraph]
    for name, pieces in {"line": lines, "paragraph": paragraphs}.items():
        later = [piece for at, piece in enumerate(pieces) if piece in pieces[:at]]
        found[f"repeated_{name}s"] = len(later) / len(pieces)
        found[f"repeated_{name}_characters"] = sum(len("".join(piece)) for piece in later) / len(text)
    length = len(text) * max(50 / len(words), 1)
    for n in range(2, 11):
        ngrams = [tuple(words[at : at + n]) for at in range(len(words) - n + 1)]
        if n < 5:
            ngram, count = max(Counter(ngrams).items(), key=lambda item: item[1], default=((), 0))
            found[f"top_{n}gram"] = min(len(" ".join(ngram)) * count * (count > 1) / length, 1)
            continue
        at = size = 0
        while at < len(ngrams):
            is_repeat = ngrams[at] in ngrams[:at]
            size, at = size + len("".join(ngrams[at])) * is_repeat, at + (n if is_repeat else 1)
        found[f"repeated_{n}grams"] = size / length
    return found


def test_the_measures_of_repetition_are_those_of_a_plain_count(tmp_path):
    rng = random.Random(0)
    spaces = [" "] * 4 + ["\n"] * 2 + ["\n\n"]
    texts = [
        "".join(rng.choice(words) + rng.choice(spaces) for _ in range(rng.randint(1, 80))).strip()
        for words in (["a"], ["a", "bb"], ["a", "bb", "ccc", "dddd"]) * 30
    ]
    kept = tg.filter(texts, rejected=tmp_path / "dropped.parquet", drop_repetitive=True, scores=True)
    rows = [*kept.rows(named=True), *pl.read_parquet(tmp_path / "dropped.parquet").rows(named=True)]
    assert len(rows) == len(texts)
    for row in rows:
        expected = plain_measures(row["text"])
        assert {name: row[name] for name in expected} == pytest.approx(expected)


def test_repetitive_texts_are_dropped_in_any_script_and_short_ones_are_not():
    good = ["It is my account, not my account manager's.", "今天天气很好，我们一起去公园散步吧。", "", prose(1)]
    bad = ["buy cheap shoes " * 20, "便宜的鞋子快来买" * 20, "สวัสดีครับ" * 30, f"{prose(2)}\n" * 3]
    assert tg.filter(good + bad, drop_repetitive=True)["text"].to_list() == good


def test_against_drops_a_shared_run_a_whole_short_item_and_an_equal_tiny_one():
    long, short = prose(1).split(), prose(2, 9).split()
    leaks = [f"{prose(3)} {' '.join(long[5:18]).upper()}", f"{prose(4)} {' '.join(short)} {prose(5)}", "yes please"]
    clean = [" ".join(long[5:17]), " ".join(short[1:]), "Yes, please come.", "", prose(6)]
    against = [" ".join(long), " ".join(short), "Yes, please!"]
    assert tg.filter(leaks + clean, against=against)["text"].to_list() == clean
    scored = tg.filter(leaks, against=against, max_overlap=0.8, scores=True)
    assert scored["overlap"].to_list() == [13 / 43, 9 / 69]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.parquet"])
def test_repeated_lines_are_stripped_and_all_else_stays(tmp_path, name):
    bodies = [f'{prose(seed)}\n}}\n\n"Café" {seed} &amp; more.' for seed in range(12)]
    pages = [f"{MENU}\r\n\n{body}\n {BANNER}" for body in bodies] + [f"{MENU}\n{BANNER}", prose(50)]
    kind = {"jsonl": "ndjson"}.get(name[2:], name[2:])
    table = pl.DataFrame({"title": BANNER, "text": pages, "id": range(14)})
    getattr(table, f"write_{kind}")(tmp_path / name)
    kept, rejected = tmp_path / f"kept-{name}", tmp_path / f"rejected-{name}"
    report = tg.filter(tmp_path / name, kept, rejected=rejected, strip_repeated_lines=True)
    assert report.rows() == [("repeated lines", 1, 13)]
    read = getattr(pl, f"read_{kind}")
    assert read(kept).equals(table.filter(pl.col("id") != 12).with_columns(text=pl.Series([*bodies, prose(50)])))
    assert read(rejected).equals(table[12])


def test_the_copies_of_a_page_keep_its_text_for_dedupe():
    article = "\n".join(map(prose, range(5)))
    pages = [f"{BANNER}\n{article}\nSeen {count} times" for count in range(20)]
    pages += [f"{BANNER}\n{prose(seed)}" for seed in range(10, 20)]
    kept = tg.filter(pages, strip_repeated_lines=True, dedupe=True)["text"].to_list()
    assert kept == [f"{article}\nSeen 0 times", *map(prose, range(10, 20))]


def test_text_files_lose_the_lines_that_many_of_them_hold(tmp_path):
    (pages := tmp_path / "pages").mkdir()
    bodies = [f"{prose(seed, 9)}\n\n" + f"Yes, said {seed}.\n" * 4 for seed in range(6)]
    for seed, body in enumerate(bodies):
        (pages / f"{seed}.txt").write_bytes(f"{MENU}\n{body}{BANNER}\n".encode())
    tg.filter(pages, tmp_path / "lines", strip_repeated_lines=True)
    assert [path.read_text() for path in sorted(tmp_path.glob("lines/*.txt"))] == bodies
    tg.filter(pages, tmp_path / "files", strip_repeated_lines=True, docs="file")
    assert pl.read_ndjson(tmp_path / "files/2.jsonl")["text"].to_list() == [bodies[2].strip()]


@pytest.fixture
def crawl(tmp_path):
    (tmp_path / "crawl/deep").mkdir(parents=True)
    for number, (name, packer) in enumerate({"a.json.gz": gzip, "b.jsonl.xz": lzma, "deep/c.jsonl.gz": gzip}.items()):
        texts = [prose(number), "Hi", prose(9), prose(number + 20, 6)]
        lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
        (tmp_path / "crawl" / name).write_bytes(packer.compress(lines.encode()))
    return tmp_path / "crawl"


def texts_in(folder):
    return tg.read(folder).texts.to_list()


@pytest.mark.parametrize("is_spread", [False, True])
def test_a_folder_gives_the_same_shards_compressed_alike(crawl, tmp_path, caplog, is_spread):
    with ThreadPoolExecutor(2) as pool:
        rules = {"min_words": 2, "dedupe": True, "against": [prose(21, 6)], "executor": pool if is_spread else None}
        report = tg.filter(crawl, tmp_path / "clean", rejected=tmp_path / "dropped", **rules)
    assert report["dropped"].to_list() == [3, 1, 2]
    assert lzma.decompress((tmp_path / "clean/b.jsonl.xz").read_bytes()).decode() == f'{{"text": "{prose(1)}"}}\n'
    assert gzip.decompress((tmp_path / "clean/a.json.gz").read_bytes()).count(b"}\n") == 3
    assert texts_in(tmp_path / "dropped/deep") == ["Hi", prose(9)]
    assert len(texts_in(tmp_path / "clean")) == 6
    assert "Skipped" not in caplog.text


@pytest.mark.parametrize("more", [{}, {"dedupe": True}, {"strip_repeated_lines": True}])
def test_a_stopped_run_goes_on_from_its_own_shards_only(crawl, tmp_path, monkeypatch, more):
    clean, written, write = tmp_path / "clean", [], Destination.write

    def stopping(self, *arguments):
        written.append(self.path.name)
        if len(written) == 2:
            raise KeyboardInterrupt
        write(self, *arguments)

    expected = tg.filter(crawl, tmp_path / "whole", min_words=10, **more)
    tg.filter(crawl, clean, min_words=2, **more)
    monkeypatch.setattr(Destination, "write", stopping)
    with pytest.raises(KeyboardInterrupt):
        tg.filter(crawl, clean, min_words=10, **more)
    assert [path.name for path in clean.rglob("*.?z")] == ["a.json.gz"]
    assert tg.filter(crawl, clean, min_words=10, **more).equals(expected)
    assert written == ["a.json.gz", "b.jsonl.xz", "b.jsonl.xz", "c.jsonl.gz"]
    assert texts_in(clean) == texts_in(tmp_path / "whole")


def test_a_shard_is_made_again_when_its_input_or_the_test_set_changes(crawl, tmp_path):
    clean, test = tmp_path / "clean", tmp_path / "test.txt"
    test.write_text(prose(0))
    tg.filter(crawl, clean, against=test)
    test.write_text(prose(9) + "\n")
    assert tg.filter(crawl, clean, against=test)["dropped"].to_list() == [3]
    (crawl / "a.json.gz").write_bytes(gzip.compress(b'{"text": "New"}\n{"text": "Newer"}\n'))
    tg.filter(crawl, clean, against=test)
    assert texts_in(clean / "a.json.gz") == ["New", "Newer"]


def test_the_command_fills_a_folder_and_names_what_else_is_there(cli, crawl, tmp_path):
    assert cli("filter", str(crawl / "a.json.gz"), "--min-words", "2", "-o", f"{tmp_path}/clean/")[0] == 0
    error = cli("filter", str(crawl / "b.jsonl.xz"), "--min-words", "2", "-o", f"{tmp_path}/clean/")[2]
    assert "not from this run: a.json.gz." in error
    assert len(texts_in(tmp_path / "clean")) == 6


def test_shards_never_replace_their_input(crawl):
    with pytest.raises(tg.OptionError, match="holds the input"):
        tg.filter(crawl, crawl, min_words=2)


def test_shards_within_the_input_are_refused_before_a_run_that_could_not_go_on(crawl, tmp_path):
    for places in ({"output": crawl / "clean"}, {"output": tmp_path / "clean", "rejected": crawl / "deep/dropped"}):
        with pytest.raises(tg.OptionError, match="within the input"):
            tg.filter(crawl, min_words=2, **places)


def test_no_index_or_sheet_that_is_read_is_replaced(tmp_path):
    index, sheet, text = tmp_path / "test.index", tmp_path / "sheet.csv", tmp_path / "texts/a.txt"
    tg.build_index(["Hi"], index)
    sheet.write_text("document,year\na.txt,1900\n")
    text.parent.mkdir()
    text.write_text("Hi")
    for source, output, more in [(index, index, {}), (text, index, {"against": index}), (text, sheet, {"meta": sheet})]:
        with pytest.raises(tg.OptionError, match="would be lost"):
            tg.filter(source, output, format="csv", min_words=1, **more)
