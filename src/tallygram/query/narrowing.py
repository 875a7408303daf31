"""Choosing among a query's matches: by their company, by their spelling, or at random."""

from dataclasses import dataclass

import numpy as np

from tallygram.core.errors import OptionError, check_at_least, check_choice
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.query.forms.removed_words import collocates_of
from tallygram.query.matches import Matches
from tallygram.query.relations import in_relation
from tallygram.query.search import check_query, find
from tallygram.query.windows import Span, is_near, sides_of, with_collocate
from tallygram.tokens.tokens import Tokens


@dataclass(frozen=True)
class Search:
    """A query and the options of `kwic` that narrow it, checked before any text is read."""

    query: str
    syntax: str = "wildcard"
    near: str | None = None
    not_near: str | None = None
    span: Span = 5
    only: str | None = None
    show: str | None = None
    collocate: str | None = None
    side: str | None = None
    relation: str | None = None
    sample: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        for query in (self.query, *(other for other in (self.near, self.not_near) if other is not None)):
            check_query(query, self.syntax)
        sides_of(self.span)
        check_at_least(spell("sample"), self.sample, 1)
        check_at_least(spell("seed"), self.seed, 0)
        if self.side is not None:
            check_choice("side", self.side, ("left", "right"))
            if self.collocate is None or self.relation is not None:
                raise OptionError(f"{spell('side')} is that of a collocate in its window; give {spell('collocate')}.")

    def matches(self, tokens: Tokens) -> Matches:
        sides = sides_of(self.span)
        if self.relation is not None:
            found = every = in_relation(tokens, self.query, self.relation, self.collocate)
        elif self.collocate is not None:
            words, ids = collocates_of(tokens)
            every = find(words, self.query, self.syntax)
            found = with_collocate(every, ids, tokens.vocabulary.id_of(self.collocate), sides, self.side).among(tokens)
        else:
            found = every = find(tokens, self.query, self.syntax)
        for other, is_wanted in (self.near, True), (self.not_near, False):
            if other is not None:
                words = collocates_of(tokens).words
                found = found[is_near(found.among(words), find(words, other, self.syntax), sides) == is_wanted]
        if self.only is not None:
            spellings, places = found.spellings(self.show)
            found = found[(spellings == self.only).to_numpy()[places]]
        if every and not found:
            notice(
                f"{self.query!r} has {len(every):,} match{'es' * (len(every) > 1)}, but the other options leave none."
            )
        if self.sample is not None and self.sample < len(found):
            # Unlike NumPy's ways to choose, a generator's raw bits stay the same from release to release.
            lots = np.random.PCG64(self.seed).random_raw(len(found))
            found = found[np.sort(np.argpartition(lots, self.sample)[: self.sample])]
        return found
