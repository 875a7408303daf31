"""The metadata by which a tree or a map labels and colours the texts of a `compare` table."""

from collections.abc import Mapping

import polars as pl

from tallygram.metadata.fields import field, group_names, groups


def with_labels(pairs: pl.DataFrame, meta: pl.DataFrame, by: str | None, fields: Mapping[str, str]) -> pl.DataFrame:
    """With ``{"label": "title"}``, adds ``a_label`` and ``b_label``. A group with several titles lists them."""
    names, group_of = groups(meta, by or "document")
    for kind, name in fields.items():
        values = pl.DataFrame({"group": group_of, "value": group_names(field(meta, name))})
        listed = values.group_by("group").agg(pl.col("value").unique().sort().str.join(", ")).sort("group")["value"]
        for side in "ab":
            if names.name == "document":
                column = listed.gather(pairs[f"{side}_row"])
            else:
                column = pairs[side].replace_strict(names, listed)
            pairs = pairs.with_columns(column.alias(f"{side}_{kind}"))
    return pairs
