from urllib.parse import urlencode

import polars as pl
import pytest

import tallygram as tg

expect = pytest.importorskip("playwright.sync_api").expect
# The first run compiles the kernels.
expect.set_options(timeout=120_000)


def test_upload_filter_click_through_and_export(page, empty_app, notes):
    page.goto(str(empty_app.base_url))
    page.set_input_files("[type=file]", notes)
    expect(page.locator(".corpus")).to_contain_text("8 documents")
    page.get_by_role("link", name="N-grams").click()
    page.get_by_label("Length").fill("2")
    page.get_by_label("Filter").select_option("topic=kitchen")
    page.wait_for_url("**/ngrams?n=2&*where=topic%3Dkitchen")
    expected = tg.ngrams(tg.read(notes, where={"topic": "kitchen"}), 2)
    expect(page.locator(".toolbar")).to_contain_text(f"1–50 of {expected.height:,} rows")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV", exact=True).click()
    assert download.value.suggested_filename == "ngrams.csv"
    assert pl.read_csv(download.value.path()).equals(expected)

    page.get_by_role("link", name="olive oil").click()
    count = expected.filter(ngram="olive oil")["count"].item()
    expect(page.locator(".line mark")).to_have_text(["olive oil"] * count)
    page.locator("a.line").last.click()
    expect(page.locator("h1")).to_have_text("soup")
    expect(page.locator("#match")).to_have_text("olive oil")
    expect(page.locator("#match")).to_be_in_viewport()


def test_a_dropped_file_that_fails_can_be_tried_again_with_options(page, empty_app):
    page.goto(f"{empty_app.base_url}open")
    page.evaluate("""() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["x,y\\nhot tea,cold rum\\n"], "drinks.csv"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }""")
    expect(page.get_by_role("alert")).to_contain_text("which column of drinks.csv")
    page.get_by_label("Text column").fill("y")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="cold rum")).to_be_visible()


def test_typing_and_accepting_suggestions(page, app):
    page.goto(f"{app.base_url}typing")
    box, options = page.get_by_label("Your text"), page.get_by_role("option")
    expect(options).to_have_count(5)
    # No pause before Tab: it must accept the answer to the last keystroke, not an earlier one.
    page.keyboard.type("Add some oliv")
    page.keyboard.press("Tab")
    expect(box).to_have_value("Add some olive ")
    expect(options.first.locator("bdi")).to_have_text("oil")
    options.first.click()
    page.keyboard.type(".")
    expect(box).to_have_value("Add some olive oil. ")
    words = [row["word"] for row in app.post("api/predict", json={"text": box.input_value()}).json()["suggestions"]]
    expect(options.locator("bdi")).to_have_text(words)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Tab")
    expect(box).to_have_value(f"Add some olive oil. {words[1]} ")
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Copy")).to_be_focused()


def test_a_long_wait_shows_progress_until_it_ends(page, app):
    held = []
    page.route("**/api/predict", lambda route: held.append(route))
    page.goto(f"{app.base_url}typing")
    expect(page.locator("#working")).to_be_visible()
    held[0].continue_()
    expect(page.locator("#working")).to_be_hidden()


def test_chinese_words_are_accepted_without_spaces(page, serving, tmp_path):
    (path := tmp_path / "zh.txt").write_text("我们喜欢学习中文。\n" * 5, "utf-8")
    with serving(path) as app:
        page.goto(f"{app.base_url}typing")
        for word in ("我们", "喜欢", "学习"):
            expect(page.get_by_role("option").first.locator("bdi")).to_have_text(word)
            page.keyboard.press("Tab")
        expect(page.get_by_label("Your text")).to_have_value("我们喜欢学习")


def test_pasted_text_gets_its_language(page, empty_app):
    page.goto(f"{empty_app.base_url}identify")
    page.keyboard.insert_text("Wo ist der Bahnhof, und wann fährt der Zug?")
    expect(page.locator("#languages .chip").first).to_contain_text("German")


def test_settings_work_by_keyboard_and_a_new_field_drops_the_old_group(page, app):
    page.goto(f"{app.base_url}keyness?by=year&target=2002")
    page.get_by_label("Group by").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h3").first).to_have_text("More in bicycles")


def test_right_to_left_context_comes_before_its_match(page, serving, tmp_path):
    (path := tmp_path / "he.txt").write_text("אני שותה תה חם בבוקר", "utf-8")
    with serving(path) as app:
        page.goto(f"{app.base_url}concordance?query=תה")
        before, match, after = (part.bounding_box()["x"] for part in page.locator("a.line > *").all())
        assert before > match > after


def test_markup_shows_as_written_in_every_view_and_fits_a_narrow_screen(page, serving, hostile, markup, tmp_path):
    page.set_viewport_size({"width": 360, "height": 700})
    tg.write_report(hostile, report := tmp_path / "report.html", pretokenized=True)
    query = urlencode({"query": markup, "syntax": "exact", "words": "soup," + markup, "word": markup, "by": "document"})
    views = "overview documents concordance languages ngrams collocations keyness trends distinctive similar map"
    with serving(hostile, pretokenized=True) as app:
        addresses = [f"{app.base_url}{view}?{query}" for view in [*views.split(), "similarity", "document", "typing"]]
        for address in [*addresses, report.as_uri()]:
            assert page.goto(address).ok
            expect(page.locator("main")).to_contain_text("<script>")
            assert "<script>$x$.csv" in page.title()
            assert page.locator("img, b, script:not([src])").count() == 0
            assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360], address
        assert markup in page.locator("#commonest").inner_text()
