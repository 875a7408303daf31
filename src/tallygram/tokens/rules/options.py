"""The token options, as users give them. `TokenSettings` holds their settled values."""

from collections.abc import Iterable
from typing import Annotated, Literal, TypedDict

from tallygram.core.files import PathLike
from tallygram.core.options import Option, Takes


class TokenOptions(TypedDict, total=False):
    unit: Annotated[Literal["word", "char"], Option("What to count.", default="word")]
    language: Annotated[str | None, Option("For stems, lemmas and the rules of case.", Takes.LANGUAGE, "Language")]
    layer: Annotated[
        str,
        Option(
            "Count lemmas, or a layer of tagged text: lemma, pos, tag, or a pair such as lemma+pos.",
            Takes.LAYER,
            default="word",
        ),
    ]
    tags: Annotated[
        str | Iterable[str] | None, Option("Keep only words with these tags, such as NOUN,V*.", metavar="TAGS")
    ]
    keep_case: Annotated[bool, Option("Do not lower-case.")]
    punctuation: Annotated[bool, Option("Count punctuation and symbols.")]
    stopwords: Annotated[
        PathLike | Iterable[str] | None, Option("Remove these words.", Takes.FILE, metavar="CODE|FILE")
    ]
    stem: Annotated[bool, Option("Reduce words to their Snowball stems.")]
    gaps: Annotated[bool, Option("Let n-grams span what was removed.", default=True)]
    pattern: Annotated[str | None, Option("Each match, within a line, is a token.", Takes.REGEX)]
    pretokenized: Annotated[bool, Option("A sentence a line, split at spaces, nothing changed.")]
    letters_only: Annotated[bool, Option("A word is a run of letters.")]
    split_clitics: Annotated[bool, Option("Split 's, n't and the like off their words.")]
    links: Annotated[
        Literal["omit", "count", "split"],
        Option(
            "Links and mail addresses: omit them as punctuation, count them as words, or split them.", default="omit"
        ),
    ]
    hashtags: Annotated[bool, Option("Take the # or @ off tags and names.", default=True)]
    abbreviations: Annotated[bool, Option("Split U.S. and R&D into letters.", default=True)]
    inclusive_forms: Annotated[bool, Option("Split Leser:innen and the like.", default=True)]
    fold_width: Annotated[bool, Option("Keep full- and half-width forms apart.", default=True)]
    loose_vowels: Annotated[bool, Option("Arabic and Hebrew match only with the same vowels and hamza.", default=True)]
    phrases: Annotated[PathLike | Iterable[str] | None, Option("Count each of these phrases as one word.", Takes.FILE)]
    numbers: Annotated[bool, Option("Remove tokens that have digits and no letter.", default=True)]
    min_word_count: Annotated[int, Option("Remove words that occur less often.", Takes.COUNT, default=1, least=1)]
    sentence_pattern: Annotated[str | None, Option("Each match is a sentence.", Takes.REGEX)]
    pad: Annotated[
        int, Option("Characters: underscores at each end of a sentence.", Takes.COUNT, default=0, least=0, most=100)
    ]
    within_words: Annotated[bool, Option("Characters: no n-gram spans two words.")]
    spaces: Annotated[bool, Option("Characters: join words with nothing between.", default=True)]
