"""`Lines`: a concordance's data frame, which a notebook or a console shows with the words next to the match."""

from typing import Any

import polars as pl

_CONTEXT = 50
_SHOWN = ("left", "match", "right")


class Lines(pl.DataFrame):
    """Polars shows only the start of a long cell, which for ``left`` is the part that matters least."""

    def __str__(self) -> str:
        with pl.Config(fmt_str_lengths=_CONTEXT + 1, tbl_width_chars=4 * _CONTEXT):
            return str(self._shortened())

    def _repr_html_(self, **options: Any) -> str:
        with pl.Config(fmt_str_lengths=_CONTEXT + 1):
            return self._shortened()._repr_html_(**options)

    def _shortened(self) -> pl.DataFrame:
        plain = pl.DataFrame(self.get_columns())
        if any(plain.schema.get(name) != pl.String for name in _SHOWN):
            return plain
        left = pl.col("left")
        cut = pl.when(left.str.len_chars() > _CONTEXT).then("…" + left.str.tail(_CONTEXT)).otherwise(left)
        # Polars hides the middle columns of a wide table.
        return plain.select(cut.alias("left"), "match", "right", pl.exclude(_SHOWN))
