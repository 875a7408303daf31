"""What the report's sections are about: a corpus, its groups, and the few things that several of them need."""

from functools import cached_property

import numpy as np

from tallygram.analyses.stats import summary
from tallygram.charts.wording import counted
from tallygram.core.arrays import Ints
from tallygram.metadata.fields import field, groups
from tallygram.tokens.tokens import Tokens
from tallygram.views import shape
from tallygram.views.choices import usual_field
from tallygram.views.languages import Shares, language_of

_MOST_LISTED, _LONGEST_LISTED = 500, 100


class Subject:
    def __init__(self, tokens: Tokens, shares: Shares, by: str | None) -> None:
        self.tokens, self.shares, self.unit = tokens, shares, shape.unit_of(tokens)
        self.language = language_of(tokens, shares)
        self.by, self.is_by_usual = usual_field(tokens.meta) if by is None else field(tokens.meta, by).name, by is None
        self.totals = summary(tokens).row(0, named=True)
        self.values, self._group_of = groups(tokens.meta, self.by)
        self._sizes = np.bincount(self._group_of, np.diff(tokens.documents), len(self.values))
        self.shown = self.longest(_MOST_LISTED, _LONGEST_LISTED)
        """The groups that are listed and compared."""

    def longest(self, most: int, count: int) -> Ints:
        """All the groups, in their order; or, if there are more than ``most``, the ``count`` longest."""
        return np.sort(np.argsort(-self._sizes, kind="stable")[: count if len(self._sizes) > most else None])

    def tokens_of(self, chosen: Ints) -> Tokens:
        return self.tokens if len(chosen) == len(self.values) else self.tokens.select(np.isin(self._group_of, chosen))

    @property
    def typical_size(self) -> float:
        return float(np.median(self._sizes[self.shown]))

    @cached_property
    def content(self) -> Tokens | None:
        return shape.content_words(self.tokens, self.language)

    @property
    def group_noun(self) -> str:
        return self.by if self.by in {"source", "document"} else "group"

    def which(self, chosen: Ints) -> str:
        """A sentence to say that only the longest groups are shown, or nothing if these are all."""
        is_cut = len(chosen) < len(self.values)
        return f" These are the {len(chosen)} longest of {counted(len(self.values), self.group_noun)}." * is_cut
