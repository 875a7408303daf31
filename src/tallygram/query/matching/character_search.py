"""Finding phrases of unspaced scripts by their characters, since alone they are cut into other words than in place."""

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints, ranges
from tallygram.query.forms.text_forms import by_character, is_unspaced
from tallygram.query.matching.suffix_search import Located, SuffixSearch
from tallygram.tokens.positions.postings import Postings
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.tokens import Tokens


def unspaced_documents(phrases: Tokens) -> Ints:
    """Those that a dictionary has cut into words."""
    words, settings = phrases.vocabulary.strings, phrases.settings
    if settings.unit != "word" or settings.pretokenized or settings.pattern or words.data.max(initial=0) < 0x80:
        return np.empty(0, np.int64)
    is_cut = is_unspaced("".join(phrases.vocabulary.series.str.head(1).to_list()))
    return np.unique(phrases.document_of(np.flatnonzero(is_cut[phrases.ids])))


class CharacterSearch:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens, self._text = tokens, by_character(tokens)
        stream, self._pieces = self._text.stream, Vocabulary(self._text.layer("word").values)
        self._search = SuffixSearch(
            stream, Postings.of(stream.ids, stream.documents, len(self._pieces), by_suffix=True)
        )

    def counts(self, phrases: Tokens) -> Ints:
        firsts, stops, _ = self._locate(phrases)
        return np.asarray((stops - firsts).sum(axis=0))

    def following(self, phrase: Tokens) -> pl.DataFrame:
        """Where the phrase ends inside a word, the rest of that word follows it."""
        (firsts, stops, lengths), postings = self._locate(phrase), self._search.postings
        sizes, holders = (stops - firsts).ravel(), np.asarray(self._text.holders)
        ends = postings.positions[ranges(firsts.ravel(), sizes)] + np.repeat(postings.sections[:-1], sizes) + lengths
        ends = ends[~np.isin(ends, self._text.stream.documents)]
        words = self._tokens.vocabulary.series.gather(self._tokens.ids[holders[ends]])
        rests = words.str.slice(pl.Series(ends - np.searchsorted(holders, holders[ends])))
        return rests.value_counts().cast({"count": pl.Int64}).sort("count", "word", descending=[True, False])

    def _locate(self, phrases: Tokens) -> Located:
        asked = by_character(phrases)
        ids, bounds = self._pieces.ids_of(asked.layer("word").values)[asked.stream.ids], asked.stream.documents
        return self._search.locate(ids, bounds[:-1], bounds[1:])
