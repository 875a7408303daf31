"""Where a file is cut into parts, or dealt to workers, changes nothing."""

import csv
import io
import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import tallygram as tg
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents

WORDS = ["tea", "The", "milk.", "naïve", "<b>", "</b>", "&amp;", '"so"', "a,b", "exam-\nple", "\n", "\n\n", "rum", "of"]
RUSSIAN = "Все люди рождаются свободными и равными в своем достоинстве и правах."
COLUMNS = {
    "code": (["7", "8"], ["007"]),
    "version": (["1.1", "2"], ["1.10"]),
    "score": ([4, 4.5, 2.0], ["n/a", True, None]),
    "date": (["1/2/2024", "3/4/2023", "5/6/2024"], ["12/25/2023"]),
    "price": (["1,500", "2,250"], ["3,5"]),
}
BOOK = "The Project Gutenberg eBook of Tea\n*** START OF THE PROJECT GUTENBERG EBOOK TEA ***\n\n{}\n\n*** END OF THE PROJECT GUTENBERG EBOOK TEA ***\nLicence\n"  # noqa: E501


@pytest.fixture
def cut(monkeypatch):
    """From the call on, files come in tiny parts. What is judged by a file's start is judged alike before and after."""
    monkeypatch.setattr("tallygram.reading.batching.plain_text.JUDGED_BYTES", 500)
    monkeypatch.setattr("tallygram.reading.tables.layouts.SAMPLE_BYTES", 400)
    monkeypatch.setattr("tallygram.reading.files.decoding.EVIDENCE_BYTES", 600)
    monkeypatch.setattr("tallygram.reading.cleaning.gutenberg._BOILERPLATE_BYTES", 200)
    return lambda size: monkeypatch.setattr("tallygram.reading.files.contents.PART_BYTES", size)


def prose(rng, count):
    return " ".join(rng.choices(WORDS, k=count))


def random_rows(rng):
    """Rare values, and the only quotation marks, may come late."""
    names, calm = rng.sample(sorted(COLUMNS), 2), rng.choice([0, 60])
    rows = [
        {name: rng.choice(COLUMNS[name][0]) for name in names}
        | {"text": "tea and milk" if number < calm else prose(rng, rng.randrange(6))}
        for number in range(90)
    ]
    for name in names:
        rng.choice(rows[60:])[name] = rng.choice(COLUMNS[name][1])
    return rows, names


def random_file(rng, folder):
    kind, options = rng.choice(["txt", "txt", "csv", "tsv", "jsonl"]), {}
    if kind == "txt":
        text = "plain words here\n" * rng.choice([0, 70]) + prose(rng, 500)
        text = BOOK.format(text) if rng.random() < 0.4 else text
        options["docs"] = rng.choice(["file", "line", "paragraph"])
    else:
        rows, names = random_rows(rng)
        if kind == "jsonl":
            rng.choice(rows[40:]).update(rng.choice([{}, {"user": {"name": "Ann"}}, {"late": 1}]))
            lines = [json.dumps(row, ensure_ascii=rng.random() < 0.5) for row in rows]
            if rng.random() < 0.3:
                lines[50], options["skip_broken"] = lines[50][:9], True
            text = "\n".join(lines)
        else:
            out = io.StringIO()
            out.write(rng.choice(["", "A title\n\n"]))
            writer = csv.DictWriter(
                out, [*names, "text"], delimiter="," if kind == "csv" else "\t", lineterminator="\n"
            )
            writer.writeheader()
            writer.writerows(rows)
            text = out.getvalue()
        conditions = {
            "code": "code=7",
            "version": "version>1",
            "score": "score>=4",
            "date": "date>=2024-02",
            "price": "price>2",
        }
        options |= {"where": conditions[names[0]]} if rng.random() < 0.5 else {}
    options |= rng.choice(
        [{}, {"remove": "(?s)<b>.*?</b>"}, {"remove": r"te\w"}, {"dehyphenate": True}, {"line_breaks": "end"}]
    )
    encoding = rng.choice(["utf-8", "utf-8-sig", "cp1251"])
    text = text.replace("naïve", RUSSIAN) if encoding == "cp1251" else text
    path = folder / f"a.{kind}"
    path.write_text(text, encoding, newline=rng.choice(["\n", "\r\n"]))
    return path, options


def seen(batches):
    documents = Corpus([lambda *_: batches], tg.read([]).options).documents
    fields = {column.name: (column.dtype, column.to_list()) for column in documents.meta if column.count()}
    return documents.texts.to_list(), fields, documents.wrapped.tolist()


def raw_items(batches):
    found = [batch.records for batch in batches if batch.records is not None]
    return {records.head for records in found}, b"".join(records.items.data.tobytes() for records in found)


@pytest.mark.parametrize("seed", range(40))
def test_any_input_and_option_give_the_same_documents_in_tiny_parts_as_in_one(tmp_path, cut, seed):
    rng = random.Random(seed)
    path, options = random_file(rng, tmp_path)
    whole = list(tg.read(path, **options).batches(records=True))
    assert seen(tg.read(path, **options).batches()) == seen(whole)
    cut(rng.randrange(60, 400))
    assert seen(tg.read(path, **options).batches(parts=True)) == seen(whole)
    shares = [pickle.loads(pickle.dumps(share)) for share in tg.read(path, **options).shares(400, parts=True)]
    dealt = [batch for share in shares for batch in share.batches(parts=True, records=True)]
    assert seen(dealt) == seen(whole)
    assert raw_items(dealt) == raw_items(whole)


@pytest.mark.parametrize(
    ("name", "line"), [("a.txt", "Tea {}.\n\n"), ("a.csv", '{},"tea,\nmilk"\n'), ("a.jsonl", '{{"text":"tea {}"}}\n')]
)
def test_one_large_file_is_dealt_to_several_workers(tmp_path, cut, name, line):
    (tmp_path / name).write_text("n,text\n" * name.endswith("csv") + "".join(map(line.format, range(500))))
    expected = tg.read(tmp_path).texts.str.join("").item()
    cut(300)
    shares = tg.read(tmp_path).shares(1000, parts=True)
    texts = [Documents.concat(list(share.batches(parts=True))).texts.data.tobytes().decode() for share in shares]
    assert "".join(texts) == expected
    assert max(map(len, texts)) < len(expected) / 3


def test_workers_count_and_index_a_split_file_as_one_process_does(tmp_path, cut, monkeypatch):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.txt").write_text("".join(f"Tea {n} and milk.\n\n" for n in range(300)))
    (folder / "b.csv").write_text("n,text\n" + "".join(f"{n % 3},rum {n}\n" for n in range(300)))
    expected = tg.ngrams(folder, 2, by="n"), tg.summary(folder, by="document")
    cut(300)
    monkeypatch.setattr("tallygram.sources.sharding.TASK_BYTES", 1000)
    with ThreadPoolExecutor(2) as executor, tg.resources(executor=executor):
        assert tg.ngrams(folder, 2, by="n").equals(expected[0])
        assert tg.summary(folder, by="document").equals(expected[1])
        tg.build_index(folder, tmp_path / "a.index")
    assert tg.read(tmp_path / "a.index").texts.equals(tg.read(folder).texts)


def test_a_late_code_keeps_its_whole_column_text_even_in_shards(tmp_path, cut, monkeypatch):
    (tmp_path / "a.csv").write_text("code,text\n" + "7,tea\n" * 2000 + "007,rum\n" * 2)
    cut(500)
    monkeypatch.setattr("tallygram.sources.sharding.working_memory", lambda: 30_000)
    assert len(tg.read(tmp_path, where="code=007")) == 2
    assert tg.summary(tmp_path, by="code").select("code", "documents").rows() == [("007", 2), ("7", 2000)]


def test_a_column_has_one_type_across_files(tmp_path):
    (tmp_path / "a.csv").write_text("verse,text\n1.10,a\n")
    (tmp_path / "b.jsonl").write_text('{"verse":1.1,"text":"b"}\n{"verse":4,"text":"c"}\n')
    assert tg.read(tmp_path).meta["verse"].equals(pl.Series(["1.10", "1.1", "4"]))


def test_a_pattern_is_removed_across_the_borders_of_parts(tmp_path, cut):
    (tmp_path / "a.txt").write_text("Tea.\n<script>\nx = 1\n\ny = 2\n</script>\n" * 200)
    cut(50)
    assert tg.ngrams(tmp_path, remove="(?s)<script>.*?</script>").select("ngram", "count").rows() == [("tea", 200)]
