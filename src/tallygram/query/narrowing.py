"""Choosing among a query's matches: by their company, by their spelling, or at random."""

from dataclasses import dataclass

import numpy as np

from tallygram.core.errors import OptionError, check_at_least, check_choice
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.query.relations import in_relation
from tallygram.query.search import Matches, check_query, find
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
        if self.relation is None:
            every = find(tokens, self.query, self.syntax)
            found = every if self.collocate is None else with_collocate(every, self.collocate, sides, self.side)
        else:
            found = every = in_relation(tokens, self.query, self.relation, self.collocate)
        if self.near is not None:
            found = found[is_near(found, find(tokens, self.near, self.syntax), sides)]
        if self.not_near is not None:
            found = found[~is_near(found, find(tokens, self.not_near, self.syntax), sides)]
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
