"""Lemmas that a spelling alone does not settle: English contractions, and German capitals that open a sentence."""

import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from tallygram.core.arrays import Bools, Ints
from tallygram.tokens.languages import ENGLISH_CLITIC, stop_list
from tallygram.tokens.scanner import GAP
from tallygram.tokens.stream import Stream

# Between a host and its clitic, in words that each end with a NUL. Hurried writers leave out the apostrophe.
_NEGATED = "do does did is are was were has have had would could should ai".split()
_UNMARKED = "|".join([r"(?<=\bcan)(?=not\0)", *(rf"(?<=\b{host})(?=nt\0)" for host in _NEGATED)])
CONTRACTION_JOINT = re.compile(f"{ENGLISH_CLITIC.pattern}|(?=n)(?:{_UNMARKED})")
_CLIPPED_HOSTS = {"ca": "can", "wo": "will", "sha": "shall", "ai": "be"}
ENGLISH_LEMMAS = {
    "n't": "not", "'m": "be", "'re": "be", "'ve": "have", "'ll": "will", "'d": "would", "'s": "'s", "gone": "go",
    **{host: host for host in _CLIPPED_HOSTS},
}  # fmt: skip
"""These overrule the dictionary, in which "gone" is a form of "gan", and "AI" is always half of "ain't"."""
_NEVER_POSSESSORS = "he she it that there here what who where when why how this".split()
# No noun phrase goes on with these after a possessive.
_AFTER_IS = """
    a an the not no going gonna so too in on at here there out up about like my your his her our their
    always never still just really also
""".split()
_AFTER_HAS = "been got gotten had become seen taken given told said".split()
_ADVERBS = "not never ever just already always also only really all".split()
_AFTER_GERMAN_VERB = "ich du er sie es wir ihr man mich dich sich uns euch mir dir ihm ihn ihnen nichts".split()


class Neighbours:
    """Asks about the words around some tokens. ``words`` spells each id in lower case."""

    def __init__(self, stream: Stream, words: list[str]) -> None:
        self._ids, self._breaks, self.words = stream.ids, stream.breaks, words

    def marked(self, test: Callable[[str], bool]) -> Bools:
        """Which ids have a word that passes the test."""
        return np.fromiter(map(test, self.words), np.bool_, len(self.words))

    def among(self, listed: Iterable[str]) -> Bools:
        return self.marked(set(listed).__contains__)

    def holds(self, places: Ints, marked: Bools) -> Bools:
        return marked.take(self._ids[places])

    def places(self, marked: Bools) -> Ints:
        return np.flatnonzero(marked[self._ids])

    def follows(self, places: Ints, marked: Bools) -> Bools:
        """Whether a marked id stands just before each place, with no gap between."""
        return np.logical_and(self._breaks[places] < GAP, marked[self._ids[places - 1]])

    def precedes(self, places: Ints, marked: Bools) -> Bools:
        """Whether a marked id stands just after each place, with no gap between."""
        is_joined = (places + 1 < len(self._ids)) & (self._breaks.take(places + 1, mode="clip") < GAP)
        return np.logical_and(is_joined, marked[self._ids.take(places + 1, mode="clip")])


def english_exceptions(text: Neighbours, lemmas: list[str]) -> Iterator[tuple[Ints, str]]:
    """Places, and the lemma that they have in place of their id's. A later finding overrules an earlier."""
    is_negation, is_adverb = text.among(["n't", "nt"]), text.among(_ADVERBS)
    clipped = text.places(text.among(_CLIPPED_HOSTS))
    clipped = clipped[text.precedes(clipped, is_negation)]
    for host, lemma in _CLIPPED_HOSTS.items():
        yield clipped[text.holds(clipped, text.among([host]))], lemma
    unmarked = text.places(text.among(["nt"]))
    yield unmarked[text.follows(unmarked, text.among(_NEGATED))], "not"

    s = text.places(text.among(["'s"]))
    is_verb = text.follows(s, text.among(_NEVER_POSSESSORS)) | text.precedes(s, text.among(_AFTER_IS))
    yield s[is_verb], "be"
    yield s[text.precedes(s + text.precedes(s, is_adverb), text.among(_AFTER_HAS))], "have"
    yield s[text.follows(s, text.among(["let"]))], "we"

    # "Would" takes a verb's plain form, so any other form shows "had".
    is_inflected = np.array([word != lemma for word, lemma in zip(text.words, lemmas, strict=True)], np.bool_)
    d = text.places(text.among(["'d"]))
    yield d[text.precedes(d + text.precedes(d, is_adverb), is_inflected | text.among(["left"]))], "have"


def german_exceptions(text: Neighbours, is_capitalised: Bools, lemmas: list[str]) -> tuple[Ints, Ints]:
    """The places of capitals that mark no noun, and those of nouns that the dictionary takes for verbs.

    A word that opens a sentence or a quotation is taken for a noun if it can be one, as in "Liebe ist stark", unless
    it is a function word ("Waren sie"), or stands before a pronoun ("Fragen Sie") or as an adjective ("Gute Nacht").
    """
    places = text.places(is_capitalised)
    is_inside = text.follows(places, text.marked(lambda word: word[:1].isalnum()))
    opening, inside = places[~is_inside], places[is_inside]
    is_false = text.holds(opening, text.among(stop_list("de")))
    is_false |= text.precedes(opening, text.among(_AFTER_GERMAN_VERB))
    may_be_adjective = text.marked(lambda word: word.endswith(("e", "en", "em", "es")))
    is_false |= text.holds(opening, may_be_adjective) & text.precedes(opening, is_capitalised)
    is_verb = np.array([lemma.islower() and lemma.endswith(("en", "ern", "eln")) for lemma in lemmas], np.bool_)
    return opening[is_false], inside[text.holds(inside, is_verb & ~text.among(stop_list("de")))]
