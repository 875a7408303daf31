"""In a browser: what one has chosen survives moving between views, and every pair leads to its text."""

import random
from urllib.parse import urlencode

import polars as pl
import pytest
from selenium.webdriver import Keys

import tallygram as tg
from tests.pages import browsers

GERMAN = "Die Kinder gingen mit dem Hund in den Wald, und die Mutter blieb zu Hause, weil es dort wärmer war. "
ENGLISH = "The children went into the wood with the dog, and the mother stayed at home because it was warmer. "
HINDI = "राजा ने अपने बेटे को बुलाया और कहा कि कल सुबह तुम नगर के बाहर जाकर {} को पानी देना और शाम से पहले घर लौट आना"
ARABIC = "UNESCO هي منظمة دولية تعمل في مجال التربية والعلوم والثقافة في جميع أنحاء العالم"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with browsers.start("chromium", downloads) as driver:
        driver.set_window_size(1280, 700)
        yield browsers.Tab(driver, downloads)


@pytest.fixture
def table(serving, tmp_path):
    def serve(**columns):
        pl.DataFrame(columns).write_csv(path := tmp_path / "table.csv")
        return serving(path)

    return serve


def click(tab, selector, at=0):
    before = tab.one("html")
    tab.driver.find_elements("css selector", selector)[at].click()
    tab.loaded(before)


def directions(tab, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((one) => getComputedStyle(one).direction)"
    return tab.run(script, selector)


@pytest.mark.parametrize(
    "visit", ["trends?words=tea&by=document", "matches?query=tea&by=document", "distinctive?scheme=sklearn&top=1"]
)
def test_documents_of_one_name_open_their_own_lines(tab, table, visit):
    with table(doc_id=["x", "x", "y"], text=["tea milk tea", "tea rum tea, tea", "water"]) as app:
        tab.open(app, visit)
        click(tab, "tbody tr:nth-child(2) td.number a")
        assert tab.texts(".line mark") == ["tea"] * 3
        tab.open(app, visit)
        click(tab, "tbody tr:nth-child(2) td.name a")
        assert tab.texts(".reading") == ["tea rum tea, tea"]


def test_charts_and_columns_keep_documents_of_one_name_apart(tab, table):
    texts = ["tea milk tea", "tea rum tea, tea", "water rum"]
    with table(doc_id=["x", "x", "y"], text=texts) as app:
        tab.open(app, "similarity?chart=tree")
        tab.follow("x (row 1)")
        assert tab.texts(".reading") == texts[1:2]
        tab.open(app, "ngrams?by=document")
        click(tab, "tbody tr:first-child td.number a", -1)
        assert tab.texts(".line mark") == ["tea"] * 3


def test_a_lexicon_stays_chosen_and_its_categories_may_have_our_names(tab, table, tmp_path):
    (lexicon := tmp_path / "moods.csv").write_text("word,category\nsure,confidence\nrum,row\ntea,probability\n")
    with table(text=["sure tea tea rum", "rum rum"]) as app:
        tab.open(app, "lexicon?rates=1")
        tab.one("input[type=file]").send_keys(str(lexicon))
        tab.shows("thead", "confidence")
        assert tab.texts("tbody tr:first-child td.number") == ["4", "25.00", "25.00", "50.00"]
        tab.follow("N-grams")
        tab.follow("Lexicon")
        click(tab, "tbody tr:nth-child(2) td.number a")
        assert tab.texts(".line mark") == ["rum", "rum"]
        click(tab, "[data-clears]")
        tab.follow("N-grams")
        tab.follow("Lexicon")
        assert "Capitals" in tab.texts("th")


def test_export_refuses_once_other_text_is_open(tab, table):
    with table(text=["tea milk"]) as app:
        tab.open(app, "ngrams")
        app.post("open", files={"files": ("other.txt", b"rum water")}).raise_for_status()
        tab.driver.find_element("link text", "CSV").click()
        tab.until(lambda: tab.texts("#download-message") or any(tab.downloads.iterdir()))
        assert "other text" in "".join(tab.texts("#download-message"))


def test_function_words_and_lemmas_follow_the_filter(tab, table):
    with table(text=[GERMAN * 9, GERMAN * 8, ENGLISH * 4]) as app:
        tab.open(app, "dispersion")
        tab.choose("where", "language=en")
        assert "the" not in tab.texts("tbody td.words")
        tab.open(app, "ngrams?layer=lemma&where=language=en")
        assert {"child", "go"} <= set(tab.texts("tbody td.words"))


def test_a_name_that_is_cut_into_two_words_has_similar_words(tab, table):
    lines = [f"{name}{deed}。" for name in ("宋江", "将军") for deed in ("今天喝酒", "昨天吃饭", "已经回来")]
    with table(text=["".join(lines * 20), "我们非常喜欢学习。" * 20]) as app:
        tab.open(app, "similar?" + urlencode({"word": "宋江"}))
        assert tab.texts("tbody td.words")[:1] == ["将军"]
        click(tab, "tbody td.number a")
        assert "今天" in tab.texts("tbody td.words")
    with pytest.raises(tg.TallygramError, match=r"counted as the words 宋.*江.*phrases"):
        tg.WordSpace.train(lines * 20).similar("宋江")


def test_a_long_passage_can_be_read_to_its_end(tab, table):
    words = [f"w{number}" for number in random.Random(1).sample(range(9000), 2500)]
    changed = ["other" if at % 500 == 450 else word for at, word in enumerate(words)]
    with table(text=[" ".join(words), "So, " + " ".join(changed)]) as app:
        tab.open(app, "reuse")
        read, marks = ["", ""], []
        while "Read on" in tab.texts("figcaption a"):
            tab.follow("Read on")
            read = [so_far + more for so_far, more in zip(read, tab.texts(".passages p"), strict=True)]
            marks += tab.texts(".passages div:first-child mark")
        assert (read, marks) == ([" ".join(words), " ".join(changed)], words[450::500])


@pytest.mark.parametrize(
    ("pattern", "one", "other"),
    [(HINDI, "घोड़ा", "घोड़े"), (HINDI, "दिल", "दाल"), ("a " + ENGLISH + "{} " + GERMAN, "re\u0301sume\u0301", "resume")],
    ids=["last vowel", "inner vowel", "accents"],
)
def test_words_that_differ_only_in_a_sign_are_marked_whole(tab, table, pattern, one, other):
    with table(text=[pattern.format(one), pattern.format(other)]) as app:
        tab.open(app, "reuse")
        assert tab.texts(".passages mark") == [one, other]


def test_text_runs_in_the_direction_of_its_main_script(tab, table):
    with table(text=[f"{ARABIC}\n\nسلام means peace in Arabic.\n\n{ARABIC}", ARABIC]) as app:
        tab.open(app, "document?number=1")
        assert directions(tab, ".reading > div") == ["rtl", "ltr", "rtl"]
        tab.open(app, "reuse?min_words=8")
        assert set(directions(tab, ".passages p")) == {"rtl"}
        tab.open(app, "repeats")
        assert set(directions(tab, "td.words bdi")) == {"rtl"}


@pytest.mark.parametrize(
    ("visit", "other", "field"),
    [
        ("concordance?query=sal*", "Matches", "query"),
        ("trends?words=sal*", "Dispersion", "words"),
        ("similar?word=sal*", "Why alike", "a"),
        ("why?a=sal*&b=water", "Similar words", "word"),
    ],
)
def test_a_query_goes_along_to_a_related_view(tab, app, visit, other, field):
    tab.open(app, visit)
    click(tab, ".tabs a", tab.texts(".tabs a").index(other))
    assert tab.value(f"[name={field}]") == "sal*"


def test_a_new_search_is_not_narrowed_to_a_match_of_the_last(tab, app, notes):
    tab.open(app, "matches?query=sal*")
    click(tab, "tbody td.number a")
    before = tab.one("html")
    tab.one("[name=query]").send_keys(Keys.BACKSPACE * 4, "bread", Keys.ENTER)
    tab.loaded(before)
    assert len(tab.texts(".line mark")) == len(tg.kwic(notes, "bread")) > 0


def test_the_line_that_was_opened_is_in_view_on_coming_back(tab, app):
    tab.open(app, "concordance?query=the")
    line = tab.texts("a.line")[45]
    click(tab, "a.line", 45)
    tab.follow("← Back to Concordance")
    assert tab.run("return document.activeElement.textContent") == line
    assert 0 < tab.run("return document.activeElement.getBoundingClientRect().top / innerHeight") < 1


def test_a_zoomed_map_keeps_its_place(tab, app):
    view = "const view = document.querySelector('.map .scroll')"
    tab.open(app, "map?top=300&min_count=2")
    tab.driver.find_elements("css selector", ".zooms input")[-1].click()
    tab.driver.execute_async_script(f"{view}; view.scrollTo(300, 200); view.onscroll = () => arguments[0]()")
    tab.follow("N-grams")
    tab.open(app, "map?min_count=2&top=300")
    assert tab.run(f"{view}; return [view.scrollLeft, view.scrollTop]") == pytest.approx([300, 200], abs=2)


def test_repeats_pairs_and_duplicates_lead_to_their_text(tab, table):
    texts = [ENGLISH + GERMAN, "Tea.", ENGLISH.replace(",", ".") + GERMAN.replace("war.", "ist.")]
    with table(doc_id=["x", "x", "y"], text=texts) as app:
        tab.open(app, "repeats")
        click(tab, "tbody td.number a")
        assert [mark[:12] for mark in tab.texts(".line mark")] == ["The children"] * 2
        tab.open(app, "duplicates")
        click(tab, "tbody td.number a")
        assert tab.texts(".passages mark") == ["war", "ist"]
        tab.open(app, "reuse?summary=1")
        click(tab, "tbody td.number a")
        assert tab.texts(".passages h3") == ["x", "y"]
        tab.open(app, "similarity")
        click(tab, "tbody td.name a")
        assert tab.texts(".reading") == texts[:1]


@pytest.mark.parametrize("other", ["", "\n\n", "tea", "rum " * 4000, "文" * 7000], ids=len)
def test_any_two_documents_can_be_read_side_by_side_to_their_ends(table, parse, other):
    texts, read = ["tea milk " * 900, f"x{other}"], ["", ""]
    with table(text=texts) as app:
        onward = ["document?number=1&other=2&other_start=1"]
        while onward:
            pair = parse(app.get(onward[0]).raise_for_status().text).one("figure")
            read = [so_far + side.text for so_far, side in zip(read, pair.all("p"), strict=True)]
            onward = [link.attributes["href"] for link in pair.one("figcaption").all("a")]
        assert read == [app.state.corpus.tokens.text.texts[0], app.state.corpus.tokens.text.texts[1][1:]]
