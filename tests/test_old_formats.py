"""Every file that a release saved gives the answers that the release itself gave."""

import json
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tallygram as tg

FIXTURES = Path(__file__).parent / "fixtures"
RECORDED = json.loads((FIXTURES / "answers.json").read_text("utf-8"))
"""For each file, a command and its table, as printed by the release that made the file."""
TEXT = "The other thing is the cat's.\neen steen, een #been\nL'eau at example.org &c, C++ or U.S. tea\n"


@pytest.mark.parametrize("name", RECORDED)
def test_a_released_file_answers_as_it_did(name, tmp_path, cli):
    text, answer = tmp_path / "new.txt", tmp_path / "answer.csv"
    text.write_text(TEXT, "utf-8")
    command = [word.format(file=FIXTURES / name, text=text) for word in RECORDED[name]["command"].split()]
    assert cli(*command, "-o", answer)[0] == 0
    expected = pl.DataFrame(RECORDED[name]["table"])
    assert_frame_equal(pl.read_csv(answer).select(expected.columns), expected)


def test_an_index_of_some_documents_keeps_their_places():
    # Made of the second and fourth of four documents: "Hot tea." and "Tea, more tea."
    found = tg.kwic(FIXTURES / "format-3-places.index", "tea")
    assert found.select("document", "row").rows() == [("2", 1), ("4", 3), ("4", 3)]
