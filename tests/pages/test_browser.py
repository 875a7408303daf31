from urllib.parse import urlencode

import polars as pl
from selenium.webdriver import Keys

import tallygram as tg
from tallygram.web.pages.catalogue import Catalogue
from tests.pages.browsers import FILES, Box


def test_upload_filter_click_through_and_export(tab, empty_app, notes):
    tab.open(empty_app)
    assert "token" not in tab.driver.current_url
    tab.one(FILES).send_keys(str(notes))
    tab.shows(".opened", "8 documents")
    tab.follow("N-grams")
    tab.one("[name=n]").send_keys(Keys.BACKSPACE, "2")
    tab.choose("where", "topic=kitchen")
    expected = tg.ngrams(notes, 2, where="topic=kitchen")
    tab.shows(".toolbar", f"{expected.height:,} rows")
    tab.driver.find_element("link text", "CSV").click()
    saved = tab.downloads / "ngrams.csv"
    tab.until(lambda: saved.exists() and saved.stat().st_size)
    assert pl.read_csv(saved).equals(expected)

    tab.follow("olive oil")
    assert tab.texts(".line mark") == ["olive oil"] * expected.filter(ngram="olive oil")["count"].item()
    tab.driver.find_elements("css selector", "a.line")[-1].click()
    tab.shows("#match", "olive oil")
    assert tab.texts("h1") == ["soup"]
    tab.follow("← Back to Concordance")
    assert tab.value("[name=query]") == "olive oil"
    tab.shows(".chip", "topic is kitchen")


def test_a_folder_can_be_chosen_and_a_file_added(tab, empty_app, sample, tmp_path):
    (more := tmp_path / "more.txt").write_text("More tea.")
    tab.open(empty_app)
    # Firefox's driver can give a chooser only files.
    is_whole = tab.driver.name != "firefox"
    tab.one("[webkitdirectory]" if is_whole else FILES).send_keys(
        "\n".join(map(str, [sample] if is_whole else sample.iterdir()))
    )
    tab.shows(".opened header", "8 documents")
    assert tab.texts(".opened h2") == ["sample" if is_whole else "bicycle-repair.txt and 7 more"]
    tab.one("[value=add]").click()
    tab.one(FILES).send_keys(str(more))
    tab.shows(".opened header", "9 documents")


def test_a_dropped_file_that_raises_a_question_gets_a_list_and_the_answer_can_be_changed(tab, empty_app):
    tab.open(empty_app)
    drop = """const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([arguments[0]], "drinks.csv"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));"""
    tab.run(drop, '"x\ny",z\nhot tea,cold rum\n')
    tab.shows("[role=alert]", "which column of drinks.csv")
    tab.one("select.asked option:nth-child(2)").click()
    tab.one("#questions button").click()
    tab.shows(".preview .words", "hot tea")
    tab.choose("text", "z")
    tab.shows(".preview .words", "cold rum")


def test_a_refused_file_can_be_mended_and_opened(tab, empty_app, tmp_path):
    (path := tmp_path / "a.txt").write_text("...")
    tab.open(empty_app)
    tab.one(FILES).send_keys(str(path))
    tab.shows("[role=alert]", "no words")
    path.write_text("Tea at last, and more of it.")
    tab.one("#upload > button").click()
    tab.shows("[role=alert]", "a.txt has changed since you chose it")
    tab.one(FILES).send_keys(str(path))
    tab.shows(".preview", "Tea at last")


def test_back_shows_the_settings_of_the_results_and_a_setting_keeps_the_sort(tab, app):
    tab.open(app, "ngrams?order=-ngram")
    whole = tab.texts(".toolbar strong")
    tab.choose("where", "topic=sky")
    assert tab.texts("[aria-sort=descending]") == ["Words"]
    tab.driver.back()
    tab.until(lambda: tab.texts(".toolbar strong") == whole and tab.value("select[name=where]") == "")
    tab.choose("hide", "en")
    assert "where" not in tab.driver.current_url
    tab.open(app, "concordance?query=salt&sort=left")
    tab.one("[name=query]").send_keys(Keys.END, "*", Keys.ENTER)
    tab.until(lambda: "salt*" in tab.driver.current_url and tab.texts("[aria-sort]") == ["Before"])


def test_a_default_can_be_switched_off_a_range_set_and_a_lexicon_chosen(tab, app, tmp_path):
    tab.open(app, "collocations")
    tab.choose("hide", "")
    assert tab.value("[name=hide]") == ""
    tab.open(app, "documents")
    tab.one(".filters summary").click()
    tab.one("[data-condition='year>=']").send_keys("2004", Keys.ENTER)
    tab.shows(".toolbar", "2 rows")
    (path := tmp_path / "food.dic").write_text("%\n1\tseasoning\n%\nsalt*\t1\n")
    tab.open(app, "lexicon")
    tab.one("[type=file]").send_keys(str(path))
    tab.shows("th", "seasoning")


def test_settings_work_by_keyboard_and_a_new_field_drops_the_old_group(tab, app):
    tab.open(app, "keyness?by=year&target=2002")
    tab.one("[name=by]").send_keys(Keys.DOWN, Keys.ENTER)
    tab.shows("td", "bicycles")
    assert "target" not in tab.driver.current_url


def test_a_crowded_map_keeps_each_label_by_its_dot_and_zooming_shows_them_all(tab, app):
    tab.open(app, "map?top=300&min_count=1")
    measure = """const middle = (one) => {
            const box = one.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2, box.width];
        };
        const dots = [...document.querySelectorAll(".map circle")].map(middle);
        return [...document.querySelectorAll(".map text")].map((label, at) => {
            const [x, y, width] = middle(label);
            return width ? Math.hypot(Math.max(Math.abs(x - dots[at][0]) - width / 2, 0), y - dots[at][1]) : null;
        });"""
    gaps = tab.run(measure)
    assert None in gaps
    assert None not in gaps[:8]
    assert max(filter(None, gaps)) < 22
    tab.driver.find_elements("css selector", ".zooms input")[-1].click()
    assert None not in tab.run(measure)


def test_tab_accepts_and_marks_close_up_to_the_word(tab, hotel):
    box = Box(tab, hotel)
    assert box.after("We stay", Keys.TAB) == "We stayed "
    assert (
        box.after("(at the grand ho", Keys.TAB, "'s se", Keys.TAB, ")...") == "We stayed (at the grand hotel's sea)... "
    )
    assert box.after(" We sa", Keys.TAB, " the") == "We stayed (at the grand hotel's sea)... We saw the"
    tab.one("[role=option]").click()
    box.press(Keys.ESCAPE, Keys.TAB)
    assert tab.driver.switch_to.active_element.text == "Copy"


def test_in_mid_text_a_suggestion_replaces_the_whole_word_and_arrows_choose(tab, hotel):
    box = Box(tab, hotel)
    box.after("the grand hotel by", *[Keys.LEFT] * 6)
    assert box.after(Keys.TAB) == "the grand hotel by"
    box.after(*[Keys.LEFT] * 8)
    second = tab.texts("[role=option] bdi")[1]
    assert box.after(Keys.DOWN, Keys.TAB) == f"the {second} hotel by" != "the grand hotel by"


def test_undo_takes_back_a_suggestion_and_then_a_word_at_a_time(tab, hotel):
    box = Box(tab, hotel)
    assert box.after("at the gran", Keys.TAB) == "at the grand "
    assert box.after("z", holding=Keys.CONTROL) == "at the gran"
    assert box.after("ite") == "at the granite"
    assert [box.after("z", holding=Keys.CONTROL) for _ in range(3)] == ["at the gran", "at the ", "at "]
    assert box.after("y", holding=Keys.CONTROL) == "at the "


def test_tab_leaves_a_selection_alone_and_the_text_outlives_back_and_a_reload(tab, hotel):
    box = Box(tab, hotel)
    box.after("We saw the")
    box.after("a", holding=Keys.CONTROL)
    assert box.after(Keys.TAB) == "We saw the"
    tab.driver.refresh()
    assert box.settled() == "We saw the"
    tab.follow("Documents")
    tab.driver.back()
    assert box.settled() == "We saw the"


def test_chinese_words_are_accepted_without_spaces(tab, serving, tmp_path):
    (path := tmp_path / "zh.txt").write_text("我们喜欢学习中文。\n" * 5, "utf-8")
    with serving(path) as app:
        assert Box(tab, app).after(Keys.TAB * 3) == "我们喜欢学习"


def test_a_mixed_text_shows_its_stretches(tab, empty_app):
    german = "😀 Wo ist der Bahnhof, und wann fährt der nächste Zug nach Berlin?"
    english = "I would like to know where the station is, and when the next train leaves."
    tab.open(empty_app, "identify")
    tab.run("pasted.value = arguments[0]; pasted.dispatchEvent(new Event('input'))", f"{german} {english}")
    tab.shows("#stretches", "English")
    assert tab.texts("#stretches p") == [f"German{german}", f"English{english}"]


def test_right_to_left_context_comes_before_its_match(tab, serving, tmp_path):
    (path := tmp_path / "he.txt").write_text("אני שותה תה חם בבוקר", "utf-8")
    with serving(path) as app:
        tab.open(app, "concordance?query=תה")
        before, match, after = (part.rect["x"] for part in tab.driver.find_elements("css selector", "a.line > *"))
        assert before > match > after


def test_markup_shows_as_written_in_every_view_and_fits_a_narrow_screen(tab, serving, hostile, markup, tmp_path):
    tg.write_report(hostile, report := tmp_path / "report.html", pretokenized=True)
    asked = dict.fromkeys(("query", "word", "a"), markup) | {"words": "soup," + markup, "b": "soup", "back": markup}
    query = urlencode(asked | {"syntax": "exact", "by": "document", "threshold": 0.1, "min_words": 3})
    tab.driver.set_window_size(500, 700)
    with serving(hostile, pretokenized=True) as app:
        for view in [*Catalogue().by_address.keys() - {"sketch", "why"}, "document", "open", None]:
            tab.open(app, f"{view}?{query}") if view else tab.driver.get(report.as_uri())
            assert "<script>" in tab.texts("main")[0], view
            assert "<script>$x$.csv" in tab.driver.title
            assert not tab.texts("img, main :not(.file-field) > b, script:not([src])")
            assert tab.run("return [window.ran, document.documentElement.scrollWidth <= innerWidth]") == [None, True], (
                view
            )
    tab.driver.set_window_size(1280, 900)
