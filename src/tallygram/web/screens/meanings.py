"""The views of the word space: similar words, and the map."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from tallygram.semantics.space import WordSpace
from tallygram.views.shape import Panel, panels
from tallygram.views.tables import RowLink
from tallygram.views.word_map import MAP_GUIDE, MAP_POWER, MAP_SPACE, MAP_WORDS, word_map
from tallygram.web import limits
from tallygram.web.screens.controls import Control, min_count
from tallygram.web.screens.screen import Found, Screen, whole

_MAPPED_NEIGHBOURS = 30


class _OfSpace(Screen):
    def space(self, **recipe: Any) -> WordSpace:
        recipe |= {"min_count": self.settings["min_count"]}
        key = ("space", *self.filters, *self.token_options.items(), *recipe.items())
        return self.corpus.space(key, lambda: WordSpace.train(self.tokens, **recipe))


class SimilarWords(_OfSpace):
    name, title, command_name = "similar", "Similar words", "similar"
    guide = "The words that occur in the same surroundings as yours. They are often its synonyms, or its opposites."
    prompt = "Name a word. The first search learns from the whole text, which takes a while if it is long."
    hides_stop_words, measured_column, ranked_by = False, "similarity", "similarity"

    def own_controls(self) -> list[Control]:
        return [
            Control("word", "Like the word", "text", hint="a word"),
            Control("top", "How many", "number", 50),
            min_count(5),
        ]

    def is_ready(self) -> bool:
        return self.settings["word"] is not None

    def arguments(self) -> list[str]:
        return [self.settings["word"].strip()]

    def options(self) -> dict[str, Any]:
        return self.settings | {"word": None}

    def find(self, top: int | None) -> Found:
        return whole(self.space().similar(self.arguments()[0], self.settings["top"]))

    def links(self) -> Mapping[str, RowLink]:
        return {
            "word": lambda row: self.concordance(row["word"]),
            "similarity": lambda row: self.address(word=row["word"]),
        }

    def figure(self) -> Markup | None:
        if len(near := self.found().table.drop_nulls()["word"].head(_MAPPED_NEIGHBOURS)) < 3:
            return None
        places = self.space().map([*self.arguments(), *near])
        note = "Its nearest words, with those that are like each other close together."
        return panels([Panel(None, word_map(places, self.concordance, chosen=places["word"][0]), note)])


class WordMap(_OfSpace):
    name, title, command_name, guide = "map", "Word map", "space map", MAP_GUIDE
    hides_stop_words_at_first = True

    def own_controls(self) -> list[Control]:
        return [Control("top", "How many words", "number", MAP_WORDS, least=3, most=limits.MAP_WORDS), min_count(5)]

    def options(self) -> dict[str, Any]:
        return self.settings | MAP_SPACE | {"power": MAP_POWER}

    def find(self, top: int | None) -> Found:
        return whole(self.space(**MAP_SPACE).map(self.settings["top"], power=MAP_POWER))

    def links(self) -> Mapping[str, RowLink]:
        return dict.fromkeys(("word", "count"), lambda row: self.concordance(row["word"]))

    def figure(self) -> Markup:
        return panels([Panel(None, word_map(self.found().table, self.concordance))])
