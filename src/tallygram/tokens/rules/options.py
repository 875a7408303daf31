"""The token options, as users give them. `TokenSettings` holds their settled values."""

from collections.abc import Iterable
from typing import Annotated, Literal, TypedDict

from tallygram.core.files import PathLike
from tallygram.core.options import Option


class TokenOptions(TypedDict, total=False):
    unit: Annotated[Literal["word", "char"], Option("What to count.")]
    language: Annotated[str | None, Option("For stems, lemmas and the rules of case.", "CODE", "Language")]
    layer: Annotated[
        str, Option("Count lemmas, or a layer of tagged text: lemma, pos, tag, or a pair such as lemma+pos.", "NAME")
    ]
    tags: Annotated[str | Iterable[str] | None, Option("Keep only words with these tags, such as NOUN,V*.", "TAGS")]
    keep_case: Annotated[bool, Option("Do not lower-case.")]
    punctuation: Annotated[bool, Option("Count punctuation and symbols.")]
    stopwords: Annotated[PathLike | Iterable[str] | None, Option("Remove these words.", "CODE|FILE")]
    stem: Annotated[bool, Option("Reduce words to their Snowball stems.")]
    gaps: Annotated[bool, Option("Let n-grams span what was removed.", flags=("--no-gaps",))]
    pattern: Annotated[str | None, Option("Each match, within a line, is a token.", "REGEX")]
    pretokenized: Annotated[bool, Option("A sentence a line, split at spaces, nothing changed.")]
    letters_only: Annotated[bool, Option("A word is a run of letters.")]
    split_clitics: Annotated[bool, Option("Split 's, n't and the like off their words.")]
    links: Annotated[
        Literal["omit", "count", "split"],
        Option("Links and mail addresses: omit them as punctuation, count them as words, or split them."),
    ]
    hashtags: Annotated[bool, Option("Take the # or @ off tags and names.", flags=("--no-hashtags",))]
    abbreviations: Annotated[bool, Option("Split U.S. and R&D into letters.", flags=("--no-abbreviations",))]
    inclusive_forms: Annotated[bool, Option("Split Leser:innen and the like.", flags=("--no-inclusive-forms",))]
    fold_width: Annotated[bool, Option("Keep full- and half-width forms apart.", flags=("--no-fold-width",))]
    loose_vowels: Annotated[
        bool, Option("Arabic and Hebrew match only with the same vowels and hamza.", flags=("--no-loose-vowels",))
    ]
    phrases: Annotated[PathLike | Iterable[str] | None, Option("Count each of these phrases as one word.", "FILE")]
    numbers: Annotated[bool, Option("Remove tokens that have digits and no letter.", flags=("--no-numbers",))]
    min_word_count: Annotated[int, Option("Remove words that occur less often.", "K", least=1)]
    sentence_pattern: Annotated[str | None, Option("Each match is a sentence.", "REGEX")]
    pad: Annotated[int, Option("Characters: underscores at each end of a sentence.", "K")]
    within_words: Annotated[bool, Option("Characters: no n-gram spans two words.")]
    spaces: Annotated[bool, Option("Characters: join words with nothing between.", flags=("--no-spaces",))]
