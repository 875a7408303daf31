"""A table with a row for each token: users' data frames, and what most other tagged formats are read into."""

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools
from tallygram.core.errors import InputError
from tallygram.core.notes import Notes
from tallygram.core.options import spell
from tallygram.core.strings import Strings
from tallygram.reading.files.contents import Content
from tallygram.reading.files.protocol import InputFile, Parsed
from tallygram.reading.tables.reader import TableReader
from tallygram.reading.tagged.layers import LAYER_NAMES, NO_VALUE, UNIVERSAL_TAGS, Layer, cleaned, entries_of
from tallygram.reading.tagged.layout import (
    GLUED,
    NEW_PARAGRAPH,
    NEW_SENTENCE,
    SPACED,
    Contractions,
    guessed_spacing,
    laid_out,
)

_ROLES = {
    **LAYER_NAMES,
    **dict.fromkeys(("doc_id", "document", "doc", "document_id", "text_id"), "document"),
    **dict.fromkeys(("sentence_id", "sent_id", "sentence", "sent", "sid"), "sentence"),
    **dict.fromkeys(("paragraph_id", "paragraph"), "paragraph"),
    **dict.fromkeys(("token_id", "id", "tid", "i"), "id"),
    **dict.fromkeys(("head", "head_token_id", "head_id"), "head"),
    **dict.fromkeys(("whitespace", "space_after", "misc"), "whitespace"),
}
STRUCTURE = ("document", "sentence", "paragraph", "id", "head", "whitespace")
_SENTENCE_END = r"^[.!?。！？।؟]+$"


def token_columns(table: pl.DataFrame) -> dict[str, str] | None:
    """The column that plays each role, if the table has a row for each token."""
    roles: dict[str, str] = {}
    for role in _ROLES:
        for name in table.columns:
            if name.strip().lower().replace(" ", "_").removesuffix("_") == role:
                roles.setdefault(_ROLES[role], name)
    word = roles.setdefault("word", "text")
    written = {role for role, name in roles.items() if table.schema.get(name) in (pl.String, pl.Categorical, pl.Enum)}
    if "word" not in written or not written & ({"lemma", "pos"} if word == "text" else {"lemma", "pos", "tag"}):
        return None
    phrases = table[word].cast(pl.String).str.contains(r"\S\s+\S").sum() or 0
    return None if phrases * (20 if word == "text" else 2) > table.height else roles


def read_token_table(file: InputFile) -> Parsed:
    """A CSV or TSV file of such a table, as udpipe, spacyr and pandas write them."""
    utf8, notes = file.utf8(), Notes()
    content = Content(file.name, "tsv" if b"\t" in utf8[: utf8.find(b"\n")] else "csv", utf8)
    ((table, _),) = TableReader(file.options, list(_ROLES), has_text=False).tables(content, notes)
    notes.tell()
    if (roles := token_columns(table)) is None:
        raise InputError(f"{file.name} has no row for each token after all; name its {spell('text')} column.")
    return read_frame(table, roles)


def read_frame(table: pl.DataFrame, roles: dict[str, str]) -> Parsed:
    """Other columns that have one value in each document are its fields."""
    table = table.filter(cleaned(pl.col(roles["word"])).is_not_null())
    if not table.height:
        return Parsed([""], {})
    if "id" in roles:
        # Contractions and empty nodes, as udpipe lists them.
        table = table.filter(~pl.col(roles["id"]).cast(pl.String).str.contains(r"^\d+(-\d|\.[1-9])").fill_null(False))
    if "document" in roles:
        first_rows = table.select(document=roles["document"]).with_row_index().select(pl.min("index").over("document"))
        table = table[np.argsort(first_rows.to_series().to_numpy(), kind="stable")]
    rows = table.select(**roles)
    opens = _changes(rows, "document")
    others = table.drop(roles.values())
    fields = {
        column.name: column.filter(opens).to_list()
        for column in others
        if not column.dtype.is_nested() and column.count() and not (_changes(others, column.name) & ~opens).any()
    }
    if "document" in roles:
        fields["document"] = rows["document"].filter(opens).cast(pl.String).fill_null("").to_list()
    if "whitespace" in roles:
        written = pl.col("whitespace").cast(pl.String).str.to_lowercase()
        rows = rows.with_columns(~(written.is_in(["", "false", "0"]) | written.str.contains("spaceafter=no")))
        rows = rows.with_columns(pl.col("whitespace").fill_null(roles["whitespace"].lower() == "misc"))
    if {"head", "id"} <= roles.keys():
        head, own = (pl.col(name).cast(pl.Float64, strict=False).fill_nan(None) for name in ("head", "id"))
        rows = rows.with_columns(pl.when((head > 0) | (own.min() == 0)).then(head - own).cast(pl.Int32, strict=False))
    else:
        rows = rows.drop("head", strict=False)
    return from_rows(rows, np.flatnonzero(opens))._replace(fields=fields)


def from_rows(rows: pl.DataFrame, starts: Array, contractions: Contractions | None = None) -> Parsed:
    """The documents that start at these rows. Each column is a layer, but for these, which may be absent:

    ``sentence`` and ``paragraph`` change where one starts, ``head`` is the distance to the token's head,
    and ``whitespace`` says whether a space follows it.
    """
    cells = rows.drop(STRUCTURE, strict=False).select(cleaned(pl.all()))
    if "pos" in cells.columns and "tag" not in cells.columns and not is_universal(cells["pos"]):
        cells = cells.rename({"pos": "tag"})
    is_token = cells["word"].is_not_null().to_numpy()
    before = np.append(0, np.cumsum(is_token))
    heads = np.empty(0, np.int32)
    if "head" in rows.columns:
        targets = np.clip(np.arange(rows.height) + rows["head"].fill_null(0).to_numpy(), 0, rows.height)
        heads = (before[targets] - before[:-1])[is_token]
    rows, cells, documents = rows.filter(is_token), cells.filter(is_token), np.append(before[starts], before[-1])
    layers, ids = entries_of({c.name: Layer.of(Strings.from_series(c.fill_null(NO_VALUE))) for c in cells})
    opens = _changes(rows, "sentence") if "sentence" in rows.columns else sentences_by_stops(cells["word"])
    opens[documents[documents < len(ids)]] = True
    if "whitespace" in rows.columns:
        is_spaced = rows["whitespace"].shift(fill_value=True).to_numpy()
        spacing = np.where(opens, NEW_SENTENCE, np.where(is_spaced, SPACED, GLUED)).astype(np.uint8)
    else:
        spacing = guessed_spacing(layers, ids, opens)
    spacing[_changes(rows, "paragraph")] = NEW_PARAGRAPH
    contractions = contractions and contractions._replace(firsts=before[contractions.firsts])
    texts, tagged = laid_out(layers, ids, spacing, documents.astype(np.int64), heads, contractions)
    return Parsed(texts, {}, len(starts) > 1, annotation=tagged)


def is_universal(tags: pl.Series) -> bool:
    """Whether these are, for the most part, the tags of Universal Dependencies."""
    return 2 * tags.is_in(UNIVERSAL_TAGS).sum() > tags.count()


def sentences_by_stops(words: pl.Series) -> Bools:
    """A sentence ends at a full stop or the like, with the marks that close after it."""
    is_closer = words.str.contains(r"^(?:[\p{Pe}\p{Pf}]|'')$")
    has_ended = words.str.contains(_SENTENCE_END).set(is_closer, None).forward_fill().fill_null(False)
    return np.array((has_ended.shift(fill_value=True) & ~has_ended & ~is_closer).to_numpy(), np.bool_)


def _changes(rows: pl.DataFrame, name: str) -> Bools:
    """Where the column, if there is one, takes a new value; and at the first row."""
    is_new: Bools = np.arange(rows.height) == 0
    return is_new | rows[name].ne_missing(rows[name].shift()).to_numpy() if name in rows.columns else is_new
