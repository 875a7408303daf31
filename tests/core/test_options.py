import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import tallygram as tg
from tallygram.tokens.rules.settings import TokenSettings

TEXTS = ["Tea with milk.", "Milk with tea."]


def test_the_stubs_of_option_groups_are_current():
    for path, text in runpy.run_path(str(Path(__file__).parents[2] / "scripts/option_stubs.py"))["STUBS"].items():
        assert path.read_text("utf-8") == text, "run scripts/option_stubs.py"


@pytest.mark.parametrize(
    ("function", "misspelt", "meant"),
    [
        ("read", "encodng", "encoding"),
        ("tokenize", "stop_words", "stopwords"),
        ("tokenize", "encodng", "encoding"),
        ("tokenize", "keeptext", "keep_text"),
        ("ngrams", "min_cont", "min_count"),
        ("ngrams", "memroy", "memory"),
        ("filter", "min_word", "min_words"),
        ("filter", "rejectd", "rejected"),
    ],
)
def test_a_misspelt_option_is_offered_its_nearest_name(function, misspelt, meant):
    with pytest.raises(tg.OptionError, match=f"no option '{misspelt}'; did you mean '{meant}'"):
        getattr(tg, function)(TEXTS, **{misspelt: 1})


def test_a_setting_that_only_records_a_files_age_is_no_option():
    with pytest.raises(tg.OptionError, match="no token option 'vertical_tabs'") as refusal:
        tg.tokenize(TEXTS, vertical_tabs=False)
    assert "signed_names" not in str(refusal.value)


@pytest.mark.parametrize("name", ["header", "keep_case"])
def test_reading_and_token_switches_refuse_text_alike(name):
    with pytest.raises(tg.OptionError, match=f"{name}= must be True or False"):
        tg.tokenize(TEXTS, **{name: "no"})


def test_values_are_settled_into_what_json_holds():
    given = TokenSettings(keep_case=np.True_, min_word_count=np.int32(2), pattern=re.compile("a"), gaps=None)
    stored = given.to_json()
    assert [repr(stored[name]) for name in ("keep_case", "min_word_count", "pattern", "gaps")] == [
        "True",
        "2",
        "'a'",
        "True",
    ]
