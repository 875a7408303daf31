import random
import unicodedata

import pytest
import regex

from tallygram.core.strings import Strings
from tallygram.langid.scoring.words import split_words


def words(text):
    found = split_words(Strings.from_texts([text]))
    return [tuple(found.symbols[a:b]) for a, b in zip(found.bounds, found.bounds[1:], strict=False)]


def hashes(text):
    return split_words(Strings.from_texts([text])).hashes.tolist()


def test_words_are_lower_cased_runs_of_one_script():
    generator = random.Random(0)
    for _ in range(300):
        text = "".join(generator.choices("abcXYZабвЖλΩ ,1-'\n", [9] * 6 + [1] * 12, k=generator.randrange(120)))
        runs = regex.findall(r"\p{Latin}{1,32}|\p{Cyrillic}{1,32}|\p{Greek}{1,32}", text.lower())
        assert words(text) == [tuple(map(ord, run)) for run in runs]


def test_every_letter_is_the_same_in_each_case_and_normal_form():
    letters = regex.findall(r"[\p{L}--\p{Emoji}]", "".join(map(chr, range(0xD800))), regex.V1)
    text = " ".join(letters)
    expected = hashes(text)
    for other in (
        text.upper(),
        text.lower(),
        text.casefold(),
        *(unicodedata.normalize(f, text) for f in ("NFC", "NFD")),
    ):
        assert hashes(other) == expected


def test_the_order_of_marks_does_not_matter_but_marks_do():
    assert hashes("\u00e9\u0323") == hashes("\u1eb9\u0301") != hashes("\u00e9")


def test_long_words_that_differ_only_at_the_end_have_different_hashes():
    assert len(set(hashes(" ".join("a" * n + "b" for n in range(32))))) == 32


def test_scripts_without_spaces_are_cut_into_pieces():
    assert list(map(len, words("中文ひら กขคงจฉ"))) == [1, 1, 1, 1, 4, 2]


@pytest.mark.parametrize(
    "link",
    [
        "https://example.org/the/best?q=news",
        "HTTP://EXAMPLE.ORG",
        "www.example.museum",
        "example.com",
        "bbc.co.uk/news",
        "t.co/abc",
        "@john_smith",
        "@José",
        "first.last+tag@example.org",
        "https://ru.wikipedia.org/wiki/Москва",
    ],
)
def test_links_and_handles_are_passed_over(link):
    assert words(f"one {link} two ({link} {link}") == words("one two")


def test_text_that_touches_a_link_or_only_looks_like_one_is_kept():
    assert words("请看https://example.org/a，很好") == words("请看 很好")
    assert words("It ended.Then came e.g. this:that") == words("it ended then came e g this that")
