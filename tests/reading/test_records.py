"""Documents carry their own bytes, so that some can be written out unchanged."""

import json
from itertools import pairwise

import pytest

import tallygram as tg


def rebuilt(path, keep, **options):
    (batch,) = tg.read(path, **options).batches(records=True)
    records = batch.records.take(keep)
    bounds = records.items.offsets
    items = [records.items.data[start:end].tobytes() for start, end in pairwise(bounds)]
    return records.head + records.between.join(items) + records.tail


CASES = [
    ("a.csv", 'Title\n\nn;text\n-0.50;"a\nb"\n\n007;drop\n1E3; "é"', {}, 'Title\n\nn;text\n-0.50;"a\nb"\n1E3; "é"\n'),
    ("a.csv", 'n,text\n1,"a\n\nb"\n,\n2,drop\n3,é\n', {}, 'n,text\n1,"a\n\nb"\n3,é\n'),
    ("a.jsonl", '{"text":"\\ud83d","n":1.10}\n{"text":"drop"}\n\n{ "text":"é","m":{"a":[1]}}\n', {},
     '{"text":"\\ud83d","n":1.10}\n{ "text":"é","m":{"a":[1]}}\n'),
    ("a.json", '[\n {"text":"a"},\n {"text":"drop"},\n {"text":"é"}\n]\n', {}, '[\n {"text":"a"},\n {"text":"é"}\n]\n'),
    ("a.json", '{"n":3,"rows":[{"text":"a"},{"text":"drop"},{"text":"é"}]}', {},
     '{"n":3,"rows":[{"text":"a"},{"text":"é"}]}'),
    ("a.txt", "a &amp; b\ndrop\né \n", {"docs": "line"}, "a &amp; b\né \n"),
    ("a.txt", "a\nb\n\n\ndrop\n \né", {"docs": "paragraph"}, "a\nb\n\né\n"),
    ("a.txt", "E1: a\n\nE2: drop\nD1:é\n", {"labels": True}, "E1: a\nD1:é\n"),
]  # fmt: skip


@pytest.mark.parametrize(("name", "content", "options", "expected"), CASES)
@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_kept_records_are_the_files_own_bytes(tmp_path, name, content, options, expected, encoding, end):
    (tmp_path / name).write_text(content, encoding, newline=end)
    assert rebuilt(tmp_path / name, [0, 2], **options) == expected.replace("\n", end).encode(encoding)


def test_records_follow_a_condition(tmp_path):
    lines = [json.dumps({"text": "tea", "n": n}) + "\n" for n in range(4)]
    (tmp_path / "a.jsonl").write_text("".join(lines))
    assert rebuilt(tmp_path / "a.jsonl", slice(None), where="n>=2").decode() == "".join(lines[2:])
