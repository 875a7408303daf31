import random
import re

import pytest

import tallygram as tg

TEXT = "Call me Sam. Some years ago I left. What is it? Is its bell so? Why? Wait... What, also? A son of C# and C++."


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("What is it?", ["What is it"]),
        ("is it?", ["is it"]),
        ("Call me Sam. Some years ago", ["Call me Sam. Some years ago"]),
        ("me sam! some", ["me Sam. Some"]),
        ("sam some", []),
        ("sam, some", []),
        ("Why?", ["Why"]),
        ("so?", ["so", "son"]),
        ("Wait... What", ["Wait... What"]),
        ("what * also", []),
        ("C#", ["C#"]),
        ("and c++.", ["and C++"]),
        ("c", []),
    ],
)
def test_marks_are_read_as_their_writer_meant_them(query, expected):
    assert tg.kwic([TEXT], query)["match"].to_list() == expected
    assert tg.matches([TEXT], query)["count"].sum() == tg.trends([TEXT], query)["count"].sum() == len(expected)


def prose(rng):
    """Nearly every word is different, so that a passage can only be found at its own place."""
    shapes = ["{}"] * 12 + [
        "{},", "{}.", "{}?", "{}!", "{}?!", "{}??", "{}...", "{}…", "{} ...", "{} . . .", "{};", "{}:", "({})",
        "({}", "{})", "{} 茶很好。",
        "[{}]", "{} [1-3]", "{}[]", "{{{}}}", '"{}"', '"{}?"', "“{}.”", "*{}*", "{}*", "{} *", "_{}_", "{} |", "{}'s",
        "{}--", "{} —", "{} ?", "{}\n", "{}\n\n", "Dr. {}", "{} U.S.", "{} 3.5%", "{} C++", "<{}>", "{}\\d",
        "{} the", "{} of the", "{} (a|b)", "{}[x=1]",
    ]  # fmt: skip
    words = ("".join(rng.choices("abcdeéfgh", k=6)) for _ in range(400))
    return " ".join(rng.choice(shapes).format(rng.choice([word, word.title()])) for word in words)


@pytest.mark.parametrize("options", [{}, {"punctuation": True}, {"stem": True, "stopwords": "en"}, {"keep_case": True}])
def test_any_stretch_pasted_from_the_text_is_found(options):
    rng = random.Random(len(str(options)))
    text = prose(rng)
    tokens, chunks = tg.tokenize([text], language="en", **options), list(re.finditer(r"\S+", text))
    for _ in range(120):
        first = rng.randrange(len(chunks) - 8)
        start, end = chunks[first].start(), chunks[first + rng.randrange(8)].end()
        if words := list(re.finditer("(?i)[a-hé]{6}", query := text[start:end])):
            low, high = start + words[0].start(), start + words[-1].end()
            lines = tg.kwic(tokens, query)
            assert ((lines["start"] <= low) & (lines["end"] >= high)).any(), query


def test_a_bar_parts_whole_phrases_and_says_so_where_that_may_surprise(notices):
    text = ["Coal is old. Wind power and solar power are new."]
    assert tg.matches(text, "wind power|solar power")["match"].to_list() == ["solar power", "wind power"]
    assert tg.matches(text, "(coal|wind) power")["match"].to_list() == ["wind power"]
    assert not notices()
    assert tg.matches(text, "coal|wind power")["match"].to_list() == ["coal", "wind power"]
    assert "'coal' or 'wind power'" in notices()


def test_a_word_that_a_tagger_cut_at_its_hyphen_is_found(tmp_path):
    words = [("A", "_"), ("well", "SpaceAfter=No"), ("-", "SpaceAfter=No"), ("known", "_"), ("inn", "_")]
    rows = (f"{n}\t{word}\t_\tX\t_\t_\t_\t_\t_\t{misc}\n" for n, (word, misc) in enumerate(words, 1))
    (path := tmp_path / "inn.conllu").write_text("".join(rows))
    assert tg.kwic(path, "well-known inn")["match"].to_list() == ["well-known inn"]
    assert tg.matches(path, "well-known")["count"].to_list() == [1]


@pytest.mark.parametrize("passage", ["x * y", "[] is an empty list", "[n = 12] were asked", '"Go" <s> "now" is a tag'])
def test_a_passage_that_reads_like_a_query_is_found_in_a_file(passage, tmp_path):
    (path := tmp_path / "notes.txt").write_text(f"Here {passage} and so on.")
    assert tg.kwic(path, passage).height == 1
    assert tg.matches(path, passage)["count"].to_list() == [1]
