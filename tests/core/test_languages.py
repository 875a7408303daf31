import itertools
import string

import langcodes
import pytest

import tallygram as tg
from tallygram.core.languages import covers, read_code


@pytest.mark.parametrize(
    ("given", "standard"),
    [("EN", "en"), ("eng", "en"), ("ger", "de"), ("en_us", "en-US"), ("cmn-hant", "zh-Hant"), ("iw", "he")],
)
def test_codes_are_read_in_any_spelling(given, standard):
    assert str(read_code(given)) == standard


def test_the_shortcut_for_two_letters_agrees_with_the_registry():
    for code in map("".join, itertools.product(string.ascii_lowercase, repeat=2)):
        assert str(read_code(code)) == langcodes.standardize_tag(code, macro=True)


@pytest.mark.parametrize("given", ["english", "", "e", "en-", "en US", 3])
def test_what_is_no_code_is_refused(given):
    with pytest.raises(tg.TallygramError, match="not a language code"):
        read_code(given)


@pytest.mark.parametrize(
    ("wanted", "covered"),
    [
        ("zh", "zh zh-Hant"), ("zh-TW", "zh-Hant"), ("zh-Hans", "zh"), ("srp", "sr sr-Latn"), ("sr-Cyrl", "sr"),
        ("en-US", "en"), ("no", "nb nn"), ("nb", "nb"), ("fil", "tl"), ("Spam", "spam"), ("und", "und"),
    ],
)  # fmt: skip
def test_a_code_covers_its_scripts_and_members(wanted, covered):
    labels = "zh zh-Hant sr sr-Latn en en-GB nb nn tl spam und".split()
    assert [label for label in labels if covers(wanted, label)] == covered.split()
