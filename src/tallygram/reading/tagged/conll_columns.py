"""CoNLL-U Plus and CoNLL-2009, which have the columns of CoNLL-U in other places."""

import re

import polars as pl

from tallygram.core.errors import InputError
from tallygram.reading.tagged.layers import NO_VALUE

_STANDARD = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC".split()
# Most columns come twice: as the annotators gave them, and as a tagger predicted them.
_CONLL_2009 = "ID FORM LEMMA LEMMA XPOS XPOS FEATS FEATS HEAD HEAD DEPREL DEPREL".split()
_DECLARED = re.compile(rb"\s*(?:#[^\n]*\n){0,20}?#\W*global\.columns[^\w=]*=([^\n]*)")
# The first token has a head in its ninth or tenth column, and none in its seventh.
_STARTS_AS_2009 = re.compile(
    rb"(?:[ \t]*\n|#[^\n]*\n)*+1(?:\t[^\t\n]+){5}(?!\t\d+\t)(?:\t[^\t\n]+){2}\t(?:\d+\t[\d_]+|_\t\d+)(?:\t[^\t\n]+){2}"
)


def in_standard_columns(utf8: bytes, name: str) -> bytes:
    """The same lines as CoNLL-U. Columns that it has no place for are left out."""
    if declared := _DECLARED.match(utf8):
        names = declared[1].decode().upper().split()
    else:
        names = _CONLL_2009 if _STARTS_AS_2009.match(utf8) else _STANDARD
    if names[: len(_STANDARD)] == _STANDARD:
        return utf8
    if "FORM" not in names:
        raise InputError(f"The global.columns of {name} have no FORM, so it holds no words; add that column.")

    line = pl.col("line")
    cells = line.str.split("\t")
    # Any other line stays as it is, to be read as a comment or refused. A line that starts "#\t" is the token #.
    is_token = (cells.list.len() >= len(names)) & line.str.contains(r"\S") & ~line.str.contains(r"^#[^\t]*[ =]")

    def column(wanted: str) -> pl.Expr:
        if wanted == "ID" and wanted not in names:
            return is_token.cum_sum().over((~is_token).cum_sum()).cast(pl.String)
        given = (cells.list.get(at, null_on_oob=True) for at, own in enumerate(names) if own == wanted)
        return pl.coalesce(*(cell.replace(NO_VALUE, None) for cell in given), pl.lit(NO_VALUE))

    lines = pl.Series("line", [utf8]).cast(pl.String).str.split("\n").explode().to_frame().lazy()
    standard = pl.when(is_token).then(pl.concat_str(map(column, _STANDARD), separator="\t")).otherwise(line)
    return bytes(lines.select(standard.str.join("\n").cast(pl.Binary)).collect().item())
