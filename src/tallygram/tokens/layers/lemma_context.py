"""Lemmas that a spelling alone does not settle: English contractions and homographs, and German capitals."""

import re
from collections.abc import Collection, Iterator

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Ints
from tallygram.core.orthography import APOSTROPHES
from tallygram.tokens.layers.english_lemmas import AFTER_DETERMINER, CLIPPED_HOSTS
from tallygram.tokens.rules.languages import CLITIC_START, stop_list
from tallygram.tokens.scanning.scanner import GAP
from tallygram.tokens.stream import Stream

# Between a host and its clitic, in words that each end with a NUL. Hurried writers leave out the apostrophe.
_NEGATED = "do does did is are was were has have had would could should ai".split()
_UNMARKED = "|".join([r"(?<=\bcan)(?=not\0)", *(rf"(?<=\b{host})(?=nt\0)" for host in _NEGATED)])
# The look-ahead in front spares most places the many look-behinds.
CONTRACTION_JOINT = re.compile(f"(?=[nN{APOSTROPHES}])(?:{CLITIC_START.pattern}|{_UNMARKED})")
MAY_BE_CONTRACTED = f"(?i)[{APOSTROPHES}]|no?t$"
"""A quick first test, which spares most words the slow one."""
_DETERMINERS = "a an the my your his its our their whose every no".split()
_NEVER_POSSESSORS = "he she it that there here what who where when why how this".split()
# Before one of these, 's stands for "is", since no possessive could be followed by them.
_AFTER_IS = """
    a an the not no going gonna so too in on at here there out up about like my your his her our their
    always never still just really also
""".split()
_AFTER_HAS = "been got gotten had become seen taken given told said".split()
_ADVERBS = "not never ever just already always also only really all".split()
_AFTER_GERMAN_VERB = "ich du er sie es wir ihr man mich dich sich uns euch mir dir ihm ihn ihnen nichts".split()


class Neighbours:
    """Asks about the words around some tokens. ``words`` spells each id in lower case."""

    def __init__(self, stream: Stream, words: pl.Series) -> None:
        self._ids, self._breaks, self.words = stream.ids, stream.breaks, words

    def matching(self, pattern: str) -> Bools:
        """Which ids have a word that holds this pattern."""
        return self.words.str.contains(pattern).to_numpy()

    def among(self, listed: Collection[str]) -> Bools:
        """Which ids have one of these words."""
        return self.words.is_in(list(listed)).to_numpy()

    def holds(self, places: Ints, marked: Bools) -> Bools:
        """Whether a marked id stands at each place."""
        return marked.take(self._ids[places])

    def places(self, marked: Bools) -> Ints:
        """Where the marked ids stand."""
        return np.flatnonzero(marked.take(self._ids))

    def looked_up(self, places: Ints, lemmas: dict[str, str]) -> Iterator[tuple[Ints, str]]:
        """The places of each word, with its lemma."""
        ids = self._ids[places]
        return ((places[ids == own], lemmas[self.words[own]]) for own in np.unique(ids).tolist())

    def follows(self, places: Ints, marked: Bools) -> Bools:
        """Whether a marked id stands just before each place, with no gap between."""
        return np.logical_and(self._breaks[places] < GAP, marked[self._ids[places - 1]])

    def precedes(self, places: Ints, marked: Bools) -> Bools:
        """Whether a marked id stands just after each place, with no gap between."""
        is_joined = (places + 1 < len(self._ids)) & (self._breaks.take(places + 1, mode="clip") < GAP)
        return np.logical_and(is_joined, marked[self._ids.take(places + 1, mode="clip")])


def english_exceptions(text: Neighbours, lemmas: pl.Series) -> Iterator[tuple[Ints, str]]:
    """Places, and the lemma that they have in place of their id's. A later finding overrules an earlier."""
    # One pass over the text finds the few places that any rule is about.
    doubtful = text.places(text.among([*AFTER_DETERMINER, *CLIPPED_HOSTS, "nt", "'s", "'d"]))

    def places_of(words: Collection[str]) -> Ints:
        return doubtful[text.holds(doubtful, text.among(words))]

    nouns = places_of(AFTER_DETERMINER)
    yield from text.looked_up(nouns[text.follows(nouns, text.among(_DETERMINERS))], AFTER_DETERMINER)

    is_negation, is_adverb = text.among(["n't", "nt"]), text.among(_ADVERBS)
    clipped = places_of(CLIPPED_HOSTS)
    yield from text.looked_up(clipped[text.precedes(clipped, is_negation)], CLIPPED_HOSTS)
    unmarked = places_of(["nt"])
    yield unmarked[text.follows(unmarked, text.among(_NEGATED))], "not"

    s = places_of(["'s"])
    is_verb = text.follows(s, text.among(_NEVER_POSSESSORS)) | text.precedes(s, text.among(_AFTER_IS))
    yield s[is_verb], "be"
    yield s[text.precedes(s + text.precedes(s, is_adverb), text.among(_AFTER_HAS))], "have"
    yield s[text.follows(s, text.among(["let"]))], "we"

    # "Would" takes a verb's plain form, so any other form shows "had".
    is_inflected = (text.words != lemmas.str.to_lowercase()).to_numpy()
    d = places_of(["'d"])
    yield d[text.precedes(d + text.precedes(d, is_adverb), is_inflected)], "have"


def german_exceptions(text: Neighbours, is_capitalised: Bools, lemmas: pl.Series) -> tuple[Ints, Ints]:
    """The places of capitals that mark no noun, and those of nouns that the dictionary takes for verbs.

    A word that opens a sentence or a quotation is taken for a noun if it can be one, as in "Liebe ist stark", unless
    it is a function word ("Waren sie"), or stands before a pronoun ("Fragen Sie") or as an adjective ("Gute Nacht").
    """
    places = text.places(is_capitalised)
    is_inside = text.follows(places, text.matching(r"^\w"))
    opening, inside = places[~is_inside], places[is_inside]
    is_false = text.holds(opening, text.among(stop_list("de")))
    is_false |= text.precedes(opening, text.among(_AFTER_GERMAN_VERB))
    is_false |= text.holds(opening, text.matching("e[nms]?$")) & text.precedes(opening, is_capitalised)
    is_verb = lemmas.str.contains(r"^\p{Ll}+e[rl]?n$").to_numpy()
    return opening[is_false], inside[text.holds(inside, is_verb & ~text.among(stop_list("de")))]
