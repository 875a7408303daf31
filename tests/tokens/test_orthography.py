"""The shared ranges and lists agree with the tokeniser, wherever they are used."""

import re

import numpy as np
import polars as pl
import pytest

import tallygram as tg
from tallygram.core.orthography import APOSTROPHES, CLITIC_PATTERN, UNSPACED_SCRIPTS
from tallygram.lm.prediction.learning import remembered
from tallygram.reading.formats.line_ends import close_up_unspaced
from tallygram.tokens.scanning.character_tables import CASELESS, UNSPACED, character_classes


def test_the_unspaced_ranges_hold_every_letter_that_the_tokeniser_segments_and_no_other_alphabet():
    def characters(is_wanted):
        return "".join(map(chr, np.flatnonzero(is_wanted)))

    unspaced, spaced = characters(character_classes() == UNSPACED), characters(character_classes() <= CASELESS)
    assert re.fullmatch(f"[{UNSPACED_SCRIPTS}]+", unspaced)
    assert not re.findall(f"[{UNSPACED_SCRIPTS}]", spaced)
    assert pl.Series([unspaced, spaced]).str.count_matches(f"[{UNSPACED_SCRIPTS}]").to_list() == [len(unspaced), 0]


@pytest.mark.parametrize("mark", APOSTROPHES)
def test_what_the_tokeniser_splits_off_is_a_clitic_to_python_and_to_polars(mark):
    clitics = [f"N{mark}T", f"{mark}ll"]
    tokens = tg.tokenize([f"DO{clitics[0]} we{clitics[1]}"], split_clitics=True)
    assert tokens.to_lists() == [["do", "n't", "we", "'ll"]]
    assert all(re.fullmatch(CLITIC_PATTERN, clitic) for clitic in clitics)
    assert pl.Series(clitics).str.contains(f"^{CLITIC_PATTERN}$").all()


def test_a_printed_page_is_closed_up_between_rare_han_but_not_between_thai_phrases():
    assert close_up_unspaced("𠮷 野家 ｶﾀ ｶﾅ") == "𠮷野家ｶﾀｶﾅ"
    assert close_up_unspaced("สวัสดี ครับ") == "สวัสดี ครับ"


def test_a_korean_or_georgian_string_with_a_digit_is_private_as_a_whole():
    assert remembered([], ["안녕 비밀1번호 პაროლი7 我有3本书"]) == ["안녕 \n \n 我有\n本书"]
