import gzip
import json
import random
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from multiprocessing import get_context

import polars as pl
import pytest

import tallygram as tg

ENGLISH, OTHER = "Where does the morning train leave from?", "The café by the harbour opens at nine."
DUTCH = "Waar vertrekt de trein naar het strand?"

# A head, a record that is kept, one that is dropped, and another that is kept.
FILES = {
    "a.jsonl": (
        "",
        f'{{"id": 1.10, "who": {{"tags": [1, "2"]}},  "text": "{ENGLISH} \\ud83d"}}\r\n',
        f'{{"text":"{DUTCH}"}}\n',
        f'{{"text": "{OTHER}", "id": 12345678901234567890}}\n',
    ),
    "a.csv": ("\ufeffsum,text\r\n", f'-0.5,"{ENGLISH}\n""Soon"""\r\n', f"007,{DUTCH}\r\n", f"=1+1,{OTHER}\r\n"),
    "semicolons.csv": ("sum;text\n", f"1,50;{ENGLISH}\n", f"2,50;{DUTCH}\n", f'"3";{OTHER}\n'),
    "a.tsv": ("sum\ttext\n", f"-1\t{ENGLISH}\n", f"2\t{DUTCH}\n", f"\t{OTHER}\n"),
    "a.txt": ("", f"  {ENGLISH} &amp;\t\r\n", f"{DUTCH}\r\n", f"{OTHER}\n"),
    "corpus.en": ("", f"{ENGLISH}\n", f"{DUTCH}\n", f"{OTHER}\n"),
}


@pytest.fixture
def posts(tmp_path):
    path = tmp_path / "posts.jsonl"
    texts = [ENGLISH, "Hi", DUTCH, ENGLISH.upper(), None, OTHER]
    path.write_text("".join(json.dumps({"id": n, "text": text}) + "\n" for n, text in enumerate(texts)))
    return path


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("more", [{}, {"dedupe": True}])
def test_records_come_out_byte_for_byte(tmp_path, name, more):
    head, first, dropped, last = FILES[name]
    source, kept, rejected = (tmp_path / f"{prefix}{name}" for prefix in ("", "kept-", "rejected-"))
    source.write_bytes((head + first + dropped + last).encode())
    tg.filter(source, kept, language="en", **more)
    assert kept.read_bytes() == (head + first + last).encode()
    tg.filter(source, kept, rejected=rejected, language="en", **more)
    assert (kept.read_bytes(), rejected.read_bytes()) == ((head + first + last).encode(), (head + dropped).encode())


@pytest.mark.parametrize(("encoding", "mark"), [("cp1252", ""), ("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff")])
@pytest.mark.parametrize("name", ["semicolons.csv", "a.txt"])
def test_the_encoding_stays(tmp_path, encoding, mark, name):
    head, first, dropped, last = FILES[name]
    (tmp_path / name).write_bytes((mark + head + dropped + first + last).encode(encoding))
    tg.filter(tmp_path / name, tmp_path / f"kept-{name}", language="en")
    assert (tmp_path / f"kept-{name}").read_bytes() == (mark + head + first + last).encode(encoding)


@pytest.mark.parametrize("rule", [{"language": "en"}, {"language": "nl"}, {"min_words": 99}, {"min_words": 0}])
def test_a_json_array_stays_one(tmp_path, rule):
    records = [{"text": text, "at": {"n": [n]}} for n, text in enumerate([DUTCH, ENGLISH, DUTCH, OTHER])]
    (tmp_path / "a.json").write_text(json.dumps(records, indent=2))
    tg.filter(tmp_path / "a.json", tmp_path / "b.json", **rule)
    expected = {"en": records[1::2], "nl": records[::2], 99: [], 0: records}[next(iter(rule.values()))]
    assert json.loads((tmp_path / "b.json").read_text()) == expected


def test_each_record_counts_against_the_first_rule_that_it_fails(posts, tmp_path, notices):
    report = tg.filter(posts, tmp_path / "kept.jsonl.gz", min_words=2, language="en", dedupe=True)
    assert report.rows() == [("words", 2, 4), ("language", 1, 3), ("duplicates", 1, 2)]
    assert "Kept 2 of 6. Dropped by words 2, language 1, duplicates 1." in notices()
    lines = posts.read_bytes().splitlines(keepends=True)
    assert gzip.decompress((tmp_path / "kept.jsonl.gz").read_bytes()) == lines[0] + lines[5]


def test_scores_are_added_and_the_rest_stays(tmp_path):
    (tmp_path / "a.jsonl").write_text(f'{{"words": 1.10, "text": "{ENGLISH}" }}\n{{"text": "Hi"}}\n')
    tg.filter(tmp_path / "a.jsonl", tmp_path / "b.jsonl", rejected=tmp_path / "c.jsonl", min_words=2, scores=True)
    kept = (tmp_path / "b.jsonl").read_text()
    assert kept.startswith(f'{{"words": 1.10, "text": "{ENGLISH}",')
    assert list(json.loads(kept).values())[:4] == [1.1, ENGLISH, 7, "en"]
    assert json.loads((tmp_path / "c.jsonl").read_text())["dropped_by"] == "words"

    (tmp_path / "a.csv").write_bytes(f'text;sum\r\n"{ENGLISH};";-0,5\r\n{OTHER}\r\n'.encode())
    tg.filter(tmp_path / "a.csv", tmp_path / "b.csv", scores=True)
    head, first, short, _ = (tmp_path / "b.csv").read_bytes().decode().split("\r\n")
    assert head == "text;sum;words;language;language_confidence"
    assert first.startswith(f'"{ENGLISH};";-0,5;7;en;')
    assert short.startswith(f"{OTHER};;8;en;")


def test_perplexity_is_the_model_s_own(tmp_path):
    texts = ["the cat sat", "sat cat the", "", "the dog sat", "zebra"]
    model = tg.LanguageModel.train(["the cat sat"] * 3 + ["the dog sat", "a dog ran"], 2)
    model.save(tmp_path / "a.lm")
    each = [model.perplexity([text]) for text in texts]
    assert tg.filter(texts, lm=model, scores=True)["perplexity"].to_list() == pytest.approx(each)
    assert tg.filter(texts, lm=tmp_path / "a.lm", max_perplexity=each[3])["text"].to_list() == [texts[0], texts[3]]
    assert tg.filter(texts, lm=model, min_perplexity=each[3] * 1.01)["text"].to_list() == [texts[1], texts[4]]
    assert tg.filter(texts, lm=model, max_perplexity=9, min_words=9).is_empty()


def test_labels_are_kept_or_dropped():
    examples = {"label": [0, 0, 1, 1], "text": ["see you soon", "lunch soon", "win cash now", "cash prize"]}
    model = tg.Classifier.train(examples, smoothing=1)
    texts = ["win a prize", "see you at lunch", None]
    assert tg.filter(texts, classifier=model, label=0)["document"].to_list() == ["2"]
    assert tg.filter(texts, classifier=model, drop_label="1")["document"].to_list() == ["2", "3"]
    assert tg.filter(texts, classifier=model, drop_label=[1], label_confidence=1).height == 3
    assert tg.filter(texts, classifier=model, label=0, min_words=9).is_empty()


def test_a_language_covers_its_scripts():
    texts = ["這個問題我們明天開會的時候再討論。", "这个问题我们明天开会的时候再讨论。", ENGLISH]
    assert tg.filter(texts, language="zh", scores=True)["language"].to_list() == ["zh-Hant", "zh"]
    assert tg.filter(texts, language=["zh-Hant", "eng"])["document"].to_list() == ["1", "3"]


def plainly_kept(texts, least, most, threshold):
    left = [n for n, text in enumerate(texts) if least <= len(text.split()) and len(text) <= most]
    sets = {n: set(zip(*(texts[n].split()[at:] for at in range(3)), strict=False)) for n in left}
    group = {n: n for n in left}
    for a, b in combinations(left, 2):
        if len(sets[a] & sets[b]) / len(sets[a] | sets[b]) >= threshold:
            low, high = sorted((group[a], group[b]))
            group = {n: low if first == high else first for n, first in group.items()}
    return [n for n in left if group[n] == n]


@pytest.fixture
def shards(tmp_path):
    pick = random.Random(3)
    texts = [" ".join(pick.choices(["ale", "bread", "cheese"], k=pick.randrange(9))) for _ in range(300)]
    lines = [json.dumps({"n": n, "text": text}) + "\n" for n, text in enumerate(texts)]
    (tmp_path / "in").mkdir()
    for part in range(3):
        (tmp_path / "in" / f"{part}.jsonl").write_text("".join(lines[100 * part : 100 * part + 100]))
    return tmp_path / "in", "".join(lines[n] for n in plainly_kept(texts, 4, 40, 0.7))


RULES = {"min_words": 4, "max_characters": 40, "dedupe": True, "threshold": 0.7}


def test_small_parts_give_what_a_plain_loop_does(shards, tmp_path, tiny_chunks):
    tg.filter(shards[0], tmp_path / "kept.jsonl", **RULES)
    assert (tmp_path / "kept.jsonl").read_text() == shards[1]


def test_other_processes_give_the_same(shards, tmp_path, monkeypatch):
    monkeypatch.setattr("tallygram.sources.sharding.TASK_BYTES", 2000)
    (tmp_path / "scratch").mkdir()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        tg.filter(shards[0], tmp_path / "kept.jsonl", executor=pool, scratch=tmp_path / "scratch", **RULES)
    assert (tmp_path / "kept.jsonl").read_text() == shards[1]
    assert not list((tmp_path / "scratch").iterdir())


def test_a_stream_is_read_no_further_than_needed():
    assert tg.filter(iter(lambda: ENGLISH, None), min_words=1, top=3).height == 3


def test_too_much_text_to_compare_is_refused_early(monkeypatch):
    monkeypatch.setattr("tallygram.filtering.copies.working_memory", lambda: 100_000)
    with pytest.raises(tg.LimitError, match=r"bytes for each word.*larger memory="):
        tg.filter(iter(lambda: ENGLISH, None), dedupe=True)


def test_the_memory_for_duplicates_goes_by_words_and_not_by_bytes(monkeypatch):
    monkeypatch.setattr("tallygram.filtering.copies.working_memory", lambda: 100_000)
    assert tg.filter(["библиотека " * 100] * 20, dedupe=True).height == 1
    with pytest.raises(tg.LimitError, match="the first 20 need"):
        tg.filter(["a " * 500] * 20, dedupe=True)


def test_frames_and_parquet_keep_their_types(tmp_path):
    table = pl.DataFrame({"at": [{"n": [1]}, {"n": []}, None], "text": [ENGLISH, DUTCH, OTHER]})
    assert tg.filter(table, language="en", dedupe=True).equals(table[::2])
    table.write_parquet(tmp_path / "a.parquet")
    tg.filter(tmp_path / "a.parquet", tmp_path / "b.parquet", language="en")
    assert pl.read_parquet(tmp_path / "b.parquet").equals(table[::2])


def test_a_converted_table_has_every_column(tmp_path, tiny_chunks):
    records = [{"text": ENGLISH}] * 60 + [{"late": "x", "text": OTHER}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    tg.filter(tmp_path / "a.jsonl", tmp_path / "a.csv", min_words=1)
    assert pl.read_csv(tmp_path / "a.csv")["text", "late"].rows() == [(ENGLISH, None)] * 60 + [(OTHER, "x")]


def test_later_files_take_the_layout_of_the_first(tmp_path):
    (tmp_path / "1.csv").write_bytes(f"sum,text\n-1,{ENGLISH}\n".encode())
    (tmp_path / "2.csv").write_bytes(f"text;sum\n{OTHER};-2,5\n".encode("utf-16"))
    tg.filter(tmp_path / "*.csv", tmp_path / "kept.txt", min_words=1)
    assert (tmp_path / "kept.txt").read_text("utf-8") == f'sum,text\n-1,{ENGLISH}\n"-2,5",{OTHER}\n'
    (tmp_path / "3.csv").write_text(f"year,text\n1900,{ENGLISH}\n")
    with pytest.raises(tg.InputError, match="different columns"):
        tg.filter(tmp_path / "*.csv", tmp_path / "other.txt", min_words=1)
    assert not (tmp_path / "other.txt").exists()


def test_documents_become_rows_and_text_files_lines(tmp_path):
    for name, text in {"a.txt": f"{ENGLISH}\nHi\n", "b.txt": DUTCH, "c.html": f"<p>{OTHER}"}.items():
        (tmp_path / name).write_text(text, "utf-8")
    found = tg.filter(tmp_path, language="en")
    assert found["document", "text"].rows() == [("a.txt", f"{ENGLISH}\nHi\n"), ("c.html", OTHER)]
    tg.filter(tmp_path / "*.txt", tmp_path / "lines", min_words=2)
    assert (tmp_path / "lines").read_text() == f"{ENGLISH}\n{DUTCH}\n"


def test_paragraphs_stay_apart(tmp_path):
    (tmp_path / "a.txt").write_text(f"{ENGLISH}\nSoon.\n\n{DUTCH}\n\n{OTHER}", "utf-8")
    tg.filter(tmp_path / "a.txt", tmp_path / "b.txt", language="en", docs="paragraph")
    assert (tmp_path / "b.txt").read_text("utf-8").strip() == f"{ENGLISH}\nSoon.\n\n{OTHER}"


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl"])
def test_an_empty_file_gives_an_empty_file(tmp_path, name):
    (tmp_path / name).touch()
    assert tg.filter(tmp_path / name, tmp_path / f"kept-{name}", dedupe=True).rows() == [("duplicates", 0, 0)]
    assert (tmp_path / f"kept-{name}").read_bytes() == b""


def test_an_input_is_never_written_over(posts):
    before = posts.read_bytes()
    with pytest.raises(tg.OptionError, match="is an input too"):
        tg.filter(posts.parent, posts, min_words=2)
    assert posts.read_bytes() == before


def test_the_command_writes_to_standard_output(cli, posts):
    status, out, error = cli("filter", posts, "--keep", "nl", "--max-words", 9)
    assert (status, out) == (0, posts.read_text().splitlines(keepends=True)[2])
    assert "Kept 1 of 6." in error


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "no rule to filter by"),
        ("--max-perplexity 9", "give --lm too"),
        ("--threshold 0.5 --min-words 1", "give --dedupe too"),
        ("--min-words 9 --max-words 3", "nothing would be kept"),
        ("--language xx", "'xx'"),
        ("--dedupe -o a.jsonl --rejected a.jsonl", "name two files"),
        ("--dedupe -o a.zip", "stands for an archive"),
        ("--dedupe --format parquet", "needs a file"),
    ],
)
def test_a_bad_option_is_named(cli, posts, monkeypatch, options, message):
    monkeypatch.chdir(posts.parent)
    status, out, error = cli("filter", posts, *options.split())
    assert (status, out) == (1, "")
    assert message in error


def test_json_and_json_lines_convert_without_flattening(tmp_path):
    records = [{"text": f"{OTHER}\n", "at": {"n": [1, "2"]}}, {"text": DUTCH}, {"text": ENGLISH, "at": 1.5}]
    (tmp_path / "a.json").write_text(json.dumps(records, indent=2))
    tg.filter(tmp_path / "a.json", tmp_path / "b.jsonl", language="en")
    assert list(map(json.loads, (tmp_path / "b.jsonl").read_text().splitlines())) == records[::2]
    tg.filter(tmp_path / "b.jsonl", tmp_path / "c.json", language="en")
    assert json.loads((tmp_path / "c.json").read_text()) == records[::2]


def test_scores_are_named_on_the_line_of_the_headings(tmp_path):
    head = 'ResponseId,Q2\nResponse ID,Why?\n"{""ImportId"":""_recordId""}","{""ImportId"":""QID2""}"\n'
    (tmp_path / "a.csv").write_text(f"{head}R_1,{ENGLISH}\n")
    tg.filter(tmp_path / "a.csv", tmp_path / "b.csv", text="Q2", scores=True)
    assert tg.read(tmp_path / "b.csv", text="Q2").meta["words", "language"].rows() == [(7, "en")]


def test_lines_go_into_a_table_as_they_came(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"Tea &amp; <b>milk</b> 12\r\nRum 34\r\n")
    assert tg.filter(tmp_path / "a.txt", min_words=2, remove=r"\d")["text"].to_list() == ["Tea &amp; <b>milk</b> 12"]
