import random
import threading
from contextlib import contextmanager

import anyio.to_thread
import pytest
from selenium.webdriver import Keys

from tests.pages.browsers import Box

TAB = Keys.TAB


@contextmanager
def no_replies(app):
    released, predictor = threading.Event(), app.state.predictor

    async def held():
        await anyio.to_thread.run_sync(released.wait)
        return await predictor()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(app.state, "predictor", held)
        try:
            yield
        finally:
            released.set()


def fill(box, before, after=""):
    script = "typing.value = arguments[0] + arguments[1]; typing.selectionEnd = arguments[0].length;"
    box.tab.run(script + "typing.dispatchEvent(new Event('input'))", before, after)
    box.settled()


def test_quotes_dashes_and_other_scripts_stops_get_their_spaces(tab, hotel):
    box = Box(tab, hotel)
    for before, keys, expected in [
        ("the hot", "-keeper", "the hotel-keeper"),
        ("the hot", "- by", "the hotel - by"),
        ("the hot", "—by", "the hotel—by"),
        ("the hot", "/sea", "the hotel/sea"),
        ("the hot", "।by", "the hotel। by"),
        ("the hot", "،by", "the hotel، by"),
        ("„the hot", "“by", "„the hotel“ by"),
        ("»the hot", "«by", "»the hotel« by"),
        ("« the hot", "»", "« the hotel »"),
        ('"the hot', ',""by', '"the hotel," "by'),
        ('a 5" hot', '"by', 'a 5" hotel "by'),
        ("the hot", "“by", "the hotel “by"),
    ]:
        fill(box, before)
        assert box.after(TAB, keys) == expected


def test_accepting_keeps_all_but_the_word_being_typed(tab, hotel):
    box, chance, words = Box(tab, hotel), random.Random(0), ["we", "stayed", "grand", "sea", "house", "किताब", "😀"]
    for _ in range(8):
        earlier, following = (" ".join(chance.choices(words, k=3)) for _ in range(2))
        fill(box, f"{earlier} hot", following)
        assert box.after(TAB) == f"{earlier} hotel {following}"


def test_typing_goes_on_while_the_model_is_learned(tab, hotel):
    with no_replies(hotel):
        tab.open(hotel, "typing")
        tab.press("the hot", TAB, "el")
        assert tab.value("#typing") == "the hotel"
        tab.until(lambda: tab.one("#working").is_displayed())
    tab.until(lambda: not tab.one("#working").is_displayed())
    assert tab.value("#typing") == "the hotel"


def test_keys_behind_an_unanswered_tab_land_where_they_were_typed(tab, hotel):
    box = Box(tab, hotel)
    with no_replies(hotel):
        tab.press("hot", TAB, "el", Keys.HOME, "a ")
        assert tab.value("#typing") == "a hotel"
        tab.press("b", TAB, "ig ")
        tab.until(lambda: tab.value("#typing") == "a big hotel")
    assert box.settled() == "a big hotel"


def test_the_box_scrolls_to_the_caret(tab, hotel):
    box = Box(tab, hotel)
    fill(box, "sea\n" * 30 + "the hot")
    tab.run("typing.scrollTop = 0")
    box.after(TAB, "\n")
    assert tab.run("return typing.scrollHeight - typing.scrollTop - typing.clientHeight") <= 1
    fill(box, "the hot", "\nsea" * 30)
    tab.run("typing.scrollTop = 500")
    box.after(TAB)
    tab.until(lambda: tab.run("return typing.scrollTop") == 0)
