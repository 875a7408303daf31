"""The token options, as users give them. `TokenSettings` holds their settled values."""

from collections.abc import Iterable
from typing import Annotated, Literal, TypedDict

from tallygram.core.files import PathLike
from tallygram.core.options import Option


class TokenOptions(TypedDict, total=False):
    unit: Annotated[Literal["word", "char"], Option("What to count.")]
    language: Annotated[str | None, Option("For elision, case rules and stemming.", "CODE", "Language")]
    keep_case: Annotated[bool, Option("Do not lower-case.")]
    punctuation: Annotated[bool, Option("Count punctuation and symbols.")]
    stopwords: Annotated[PathLike | Iterable[str] | None, Option("Remove these words.", "CODE|FILE")]
    stem: Annotated[bool, Option("Reduce words to their Snowball stems.")]
    gaps: Annotated[bool, Option("Let n-grams span what was removed.", flags=("--no-gaps",))]
    pattern: Annotated[str | None, Option("Each match, within a line, is a token.", "REGEX")]
    pretokenized: Annotated[bool, Option("A sentence a line, split at spaces, nothing changed.")]
    letters_only: Annotated[bool, Option("A word is a run of letters.")]
    split_clitics: Annotated[bool, Option("Split 's, n't and the like off their words.")]
    numbers: Annotated[bool, Option("Remove tokens that have digits and no letter.", flags=("--no-numbers",))]
    min_word_count: Annotated[int, Option("Remove words that occur less often.", "K", least=1)]
    sentence_pattern: Annotated[str | None, Option("Each match is a sentence.", "REGEX")]
    pad: Annotated[int, Option("Characters: underscores at each end of a sentence.", "K")]
    within_words: Annotated[bool, Option("Characters: no n-gram spans two words.")]
    spaces: Annotated[bool, Option("Characters: join words with nothing between.", flags=("--no-spaces",))]
