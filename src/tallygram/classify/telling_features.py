"""Which features tell a label from the others."""

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Floats
from tallygram.core.errors import check_at_least
from tallygram.core.options import spell
from tallygram.counts.ranking import ranked_rows
from tallygram.counts.rows import RowCounts


def telling_table(
    labels: pl.Series,
    features: pl.Series,
    by_label: RowCounts,
    top: int | None,
    *,
    smoothing: float = 1.0,
    weights: Array | None = None,
) -> pl.DataFrame:
    """``label feature count log_ratio`` and any ``weight``, ranked by the last. Only the named features are listed."""
    check_at_least(spell("top"), top, 0)
    everywhere = np.bincount(by_label.columns, by_label.counts, by_label.width)
    tables = []

    def bits(counts: Array, total: float) -> Floats:
        return np.asarray(np.log2((counts + smoothing) / (total + smoothing * by_label.width)))

    for label in range(len(by_label)):
        cells = slice(*by_label.offsets[label : label + 2])
        total, is_named = by_label.counts[cells].sum(), by_label.columns[cells] < len(features)
        found, own = by_label.columns[cells][is_named], by_label.counts[cells][is_named]
        ratios = bits(own, total) - bits(everywhere[found] - own, everywhere.sum() - total)
        columns = {"count": own, "log_ratio": ratios}
        if weights is not None:
            columns["weight"] = weights[found, label].astype(np.float64)
        strengths = columns.get("weight", ratios)
        telling = np.flatnonzero(strengths > 0)
        rows = telling[ranked_rows(strengths[telling], top)]
        named = {"label": labels.gather(np.full(len(rows), label)), "feature": features.gather(found[rows])}
        tables.append(pl.DataFrame(named | {name: column[rows] for name, column in columns.items()}))
    return pl.concat(tables)
