"""Groups of documents: which to show when the user names none, and how alike they are."""

from collections.abc import Sequence
from typing import Final

import polars as pl
from markupsafe import Markup

from tallygram.views import charts

MOST_IN_HEAT_MAP = 60
SIMILARITY_SCHEME: Final = "sklearn-sublinear"
"""Under plain counts, function words make all texts look alike."""
_FEW_GROUPS = 30
_MANY_DOCUMENTS = 100


def usual_field(meta: pl.DataFrame) -> str:
    """The sources or the documents; or, where those are too many to take in, the first field that has few values."""
    finest = "source" if meta["source"].n_unique() > 1 else "document"
    if meta[finest].n_unique() <= _MANY_DOCUMENTS:
        return finest
    return next((column.name for column in meta if 1 < column.n_unique() <= _FEW_GROUPS), finest)


def similarity_map(pairs: pl.DataFrame, names: Sequence[object]) -> Markup:
    """Pairs from `compare` as a square, in the order of ``names``, which are distinct."""
    wanted = set(names)
    found = {(a, b): value for a, b, value in pairs.iter_rows() if a in wanted and b in wanted}
    return charts.heat_map(names, [[found.get((a, b), found.get((b, a))) for b in names] for a in names])
