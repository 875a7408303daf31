import re
from collections import Counter

import pytest

import tallygram as tg

SECTIONS = [
    "languages", "sizes", "lengths", "vocabulary", "commonest", "collocations", "dispersion", "topics",
    "distinctive", "similarity", "map", "predictions", "settings",
]  # fmt: skip


@pytest.fixture
def report(tmp_path, parse):
    """The sections of the report on a source, by name."""

    def sections(source, **options):
        tg.write_report(source, tmp_path / "report.html", **options)
        tree = parse((tmp_path / "report.html").read_text("utf-8"))
        return {section.attributes["id"]: section for section in tree.all("section")}

    return sections


def bars(panel):
    return [(row.one("bdi").text, row.one(style="number").text) for row in panel.all("li")]


def test_the_sample_fills_every_section_with_what_the_text_holds(report, sample):
    sections = report(sample)
    assert list(sections) == SECTIONS
    assert all(section.one(style="guide").text.endswith(".") for section in sections.values())
    words = {file.stem: re.findall(r"[a-z']+", file.read_text("utf-8").lower()) for file in sorted(sample.iterdir())}
    assert [(row[0], row[3], row[4]) for row in sections["sizes"].rows()] == [
        (name, str(len(own)), str(len(set(own)))) for name, own in words.items()
    ]
    counts = Counter(word for own in words.values() for word in own)
    assert bars(sections["commonest"].one("ol"))[:3] == [(word, str(count)) for word, count in counts.most_common(3)]
    assert bars(sections["languages"])[0][0] == "English"
    assert "olive oil" in dict(bars(sections["collocations"]))
    assert (
        "dough"
        in next(panel for panel in sections["distinctive"].all("figure") if panel.one("h3").text == "bread").text
    )
    assert {" and ".join(row[:2]) for row in sections["similarity"].one("table", "data").rows()[:4]} == {
        "bread and soup", "compost and vegetables", "night-sky and weather", "bicycle-repair and cycling-to-work",
    }  # fmt: skip
    assert re.search(r"for twenty …\s*minutes", sections["predictions"].text)


@pytest.mark.parametrize(
    ("texts", "options", "absent"),
    [
        (["tea"], {}, {"vocabulary", "collocations", "distinctive", "similarity", "map", "predictions"}),
        (["12345 678", "", "9"], {}, {"languages", "vocabulary", "collocations", "map", "predictions"}),
        (["ho " * 500] * 2, {}, {"vocabulary", "distinctive", "map"}),
        (["The road was long and wet."] * 2, {"unit": "char"}, {"collocations", "map", "predictions"}),
    ],
)
def test_sections_that_the_text_cannot_support_are_left_out(report, notices, texts, options, absent):
    sections = report(texts, **options)
    assert not absent & set(sections)
    assert {"sizes", "commonest", "settings"} <= set(sections)
    assert "lower the" not in notices()


def test_a_file_in_two_languages_shows_both(report, sample):
    german = "Der Zug fährt jeden Morgen um neun Uhr vom Bahnhof ab, und wir warten vor dem Haus.\n" * 20
    found = bars(report([(sample / "soup.txt").read_text("utf-8") + german])["languages"])
    assert [name for name, _ in found[:2]] == ["English", "German"]


def test_groups_follow_the_field_and_settings_name_the_options(cli, notes, tmp_path, parse):
    status, _, _ = cli("report", notes, "-o", tmp_path / "r.html", "--by", "topic", "--stem", "--where", "year=2001")
    tree = parse(html := (tmp_path / "r.html").read_text("utf-8"))
    assert status == 0
    assert [row[0] for row in tree.rows()] == ["bicycles", "kitchen"]
    assert tree.one("h1").text == "my notes.csv"
    assert re.search(r"where\s*year=2001\s*stem\s*yes", list(tree.all("section"))[-1].text)
    assert str(notes.parent) not in html


def test_what_was_removed_is_not_given_away_by_the_settings(report):
    sections = report(tg.read(["Tea for patient seventeen."], remove="patient"), stopwords=["seventeen"])
    assert not re.search("patient|seventeen", " ".join(section.text for section in sections.values()))


def test_tokens_without_their_text_get_all_that_does_not_need_it(report, sample):
    assert list(report(tg.tokenize(sample, keep_text=False))) == SECTIONS[1:]


def test_many_documents_and_giant_words_make_a_small_page(report, tmp_path):
    texts = [f"note {number} about {'tea' if number % 3 else 'rum'}" for number in range(3000)] + ["x" * 200_000]
    sections = report({"document": ["n" * 5000 + str(number) for number in range(len(texts))], "text": texts})
    assert "longest of 3,001 documents" in sections["distinctive"].text
    assert (tmp_path / "report.html").stat().st_size < 300_000


def test_missing_and_repeated_group_names_are_shown(report):
    table = {"document": ["a", "a", "b"], "side": ["x", None, "y"], "text": ["tea milk", "tea rum", "gin tea"]}
    assert [row[0] for row in report(table, by="side")["sizes"].rows()] == ["x", "y", "(none)"]
    assert [row[0] for row in report(table)["sizes"].rows()] == ["a", "a", "b"]


def test_a_failure_leaves_earlier_files_whole(cli, sample, tmp_path):
    (earlier := tmp_path / "r.html").write_text("earlier")
    (text := tmp_path / "empty.txt").write_text("...")
    assert "no words" in cli("report", text, "-o", earlier)[2]
    assert "choose from document, source" in cli("report", sample, "-o", earlier, "--by", "author")[2]
    assert ".html" in cli("report", sample, "-o", text)[2]
    assert (earlier.read_text(), text.read_text()) == ("earlier", "...")


def test_what_comes_next_is_each_words_share_of_what_followed(report):
    sections = report(["We drink tea. " * 60 + "We drink rum. " * 20 + "We drink. Gin."])
    assert sections["predictions"].one("li").text.split() == ["we", "drink", "…", "tea", "75.0%", "rum", "25.0%"]


def test_long_names_keep_the_part_that_differs(report, sample):
    texts = [file.read_text("utf-8") for file in sorted(sample.iterdir())]
    names = [
        f"Minutes of the meetings of the parish council of Little Whinging, {1900 + n}, fair copy" for n in range(8)
    ]
    sections = report(dict(zip(names, texts, strict=True)))
    assert len({name for row in sections["similarity"].one("table", "data").rows() for name in row[:2]}) == 8
    assert all(re.search(r"190\d", head.text) for head in sections["distinctive"].all("h3"))


def test_long_texts_get_a_tree_of_style_and_copies_stand_side_by_side(report, sample):
    texts = [file.read_text("utf-8") * 5 for file in sorted(sample.iterdir())]
    sections = report([*texts, texts[1]])
    assert len(list(sections["style"].one(style="tree").all("li"))) == 9
    assert sections["copies"].rows() == [["2", "9", "1.00"]]
    words = texts[0].split()[:60]
    sections = report([" ".join(words), " ".join([*words[:6], "XYZZY", *words[7:], texts[1]])])
    assert [mark.text for mark in sections["copies"].all("mark")] == [words[6].strip(".,"), "XYZZY"]
    assert max(len(side.text) for side in sections["copies"].all("p", "words")) <= 50


def test_tagged_text_gets_its_grammar_and_french_its_elision(report, treebank):
    panels = {panel.one("h3").text: bars(panel) for panel in report(treebank)["grammar"].all("figure")}
    assert panels["Verbs"] == [("drink", "60"), ("pour", "30")]
    assert panels["modifier"][0][0] == "hot"
    french = report(["L'homme est venu avec un homme qui parlait de la pluie et du temps."] * 6)
    assert bars(french["commonest"].one("ol"))[0] == ("homme", "12")
