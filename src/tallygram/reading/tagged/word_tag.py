"""Running text with a tag on each word: ``cat_NN``, ``cat/NN`` or ``cat_NN_cat``."""

import numpy as np
import polars as pl

from tallygram.reading.files.protocol import InputFile, Parsed
from tallygram.reading.tagged.token_rows import from_rows, sentences_by_stops

_SAMPLE = 2000


def read_word_tag(file: InputFile) -> Parsed:
    """A sentence ends at a full stop; and at each line's end, unless most lines lack one."""
    text = pl.Series([file.utf8()]).cast(pl.String).str.replace_all(r"</?\w[^<>\n_]*>", " ")
    lines = text.str.split("\n").explode().str.extract_all(r"\S+").to_frame("token").with_row_index("line")
    tokens = lines.with_columns(paragraph=(pl.col("token").list.len() == 0).cum_sum()).explode("token").drop_nulls()
    sample = tokens["token"].head(_SAMPLE)
    mark = max("_/", key=lambda mark: sample.str.contains(mark, literal=True).sum())
    has_lemmas = 2 * sample.str.contains(f".{mark}.+{mark}.").sum() > len(sample)
    pattern = f"^(?<word>.+){mark}(?<pos>[^{mark}]+)" + (f"{mark}(?<lemma>.+)$" if has_lemmas else "$")
    rows = tokens["token"].str.extract_groups(pattern).struct.unnest()
    rows = rows.with_columns(pl.col("word").fill_null(tokens["token"]))
    opens = sentences_by_stops(rows["word"])
    opens_line = (tokens["line"].diff() != 0).fill_null(True).to_numpy()
    is_by_line = 2 * (opens & opens_line).sum() > opens_line.sum() or not opens[1:].any()
    rows = rows.with_columns(sentence=np.cumsum(opens | opens_line & is_by_line))
    return from_rows(rows if is_by_line else rows.with_columns(tokens["paragraph"]), np.zeros(1, np.int64))
