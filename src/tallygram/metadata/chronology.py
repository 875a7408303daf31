"""Which of two documents is the earlier."""

from contextlib import suppress

import numpy as np
import polars as pl

from tallygram.core.arrays import Floats
from tallygram.core.errors import ChoiceError
from tallygram.metadata.dates import is_date_name, read_dates
from tallygram.metadata.fields import field, folded


def times_of(meta: pl.DataFrame) -> Floats:
    """A number for each document that grows with its date, from the first field of dates or years.

    It is NaN, and so neither earlier nor later than any other, where the date is not known.
    """
    for name, kind in meta.schema.items():
        if kind in (pl.Date, pl.Datetime) or is_date_name(name) or folded(name) == "year":
            # Dates that may have the day or the month first give no order.
            with suppress(ChoiceError):
                column = field(meta, name)
                times = read_dates(column) if column.dtype == pl.String else column
                if (times.dtype.is_temporal() or times.dtype.is_numeric()) and times.count():
                    return times.rank("dense").cast(pl.Float64).to_numpy()
    return np.full(meta.height, np.nan)
