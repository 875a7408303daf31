"""Vertical files, as CWB, Sketch Engine and TreeTagger write them: a token a line, among XML tags."""

import html
import re

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints
from tallygram.core.errors import OptionError, listing
from tallygram.core.options import spell
from tallygram.reading.files.protocol import InputFile, Parsed, many_documents
from tallygram.reading.tagged.layers import LAYER_NAMES
from tallygram.reading.tagged.token_rows import STRUCTURE, from_rows, is_universal

_TAG = r"^\s*<(?<closes>/?)(?<name>[\p{L}!?][^\s<>/]*)(?<rest>[^\t]*)>\s*$"
_ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
_DECLARED = re.compile(r"positional-attributes:(.*?)--")
_DOCUMENT_TAGS = ("doc", "text", "document", "article", "file")
_SENTENCE_TAGS, _PARAGRAPH_TAGS = ("s", "sentence"), ("p", "paragraph", "head", "u")
_NO_LEMMAS = ["<unknown>", "@card@", "@ord@"]
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&apos;": "'", "&amp;": "&"}
_RELATION = r"(?i)^(?:root|nsubj|[dp]?obj|obl|det|case|prep|(?:a|adv|n)mod|aux|cc|conj|mark|punct)\b"
# Sketch Engine's "lempos" is a lemma with a letter for its part of speech, as in cat-n.
_LEMPOS = r"^(.+)-[a-z]$"
_SAMPLE = 5000


def read_vertical(file: InputFile) -> Parsed:
    lines = pl.Series([file.utf8()]).cast(pl.String).str.split("\n").explode()
    title = {}
    if not re.search("[\t<]", lines[0]) and lines.head(_SAMPLE).str.contains("\t").any():
        title, lines = {"title": lines[0]}, lines[1:]
    tags = lines.to_frame("line").with_row_index().filter(pl.col("line").str.contains(_TAG))
    tags = tags.select("index", pl.col("line").str.extract_groups(_TAG).struct.unnest())
    is_blank = ~lines.str.contains(r"\S").to_numpy()
    is_token = ~is_blank
    is_token[tags["index"].to_numpy()] = False
    before = np.cumsum(is_token) - is_token
    tags = tags.with_columns(at=before[tags["index"].to_numpy()])
    tokens = lines.filter(is_token).str.replace_many(_ENTITIES)
    width = int(tokens.head(_SAMPLE).str.count_matches("\t").median() or 0) + 1  # type: ignore[arg-type]
    cells = tokens.str.split_exact("\t", width).struct.unnest()[:, :width]

    declared = _DECLARED.search(" ".join(tags.filter(pl.col("name") == "!--")["rest"].head(10)))
    names = declared[1].split() if declared else []
    notices: tuple[str, ...] = ()
    if len(names) != width:
        names = _guessed_names(cells.head(_SAMPLE))
        notices = (f"The columns of {file.name} were taken for {', '.join(names)}.",) * (width > 1)
    rows = pl.DataFrame({_layer_name(n): column for n, column in zip(names, cells, strict=True)})
    if {"id_", "head_"} <= set(rows.columns):
        head, own = (pl.col(name).cast(pl.Int32, strict=False) for name in ("head_", "id_"))
        rows = rows.with_columns(head=pl.when(head > 0).then(head - own))
    if "lempos" in rows.columns and "lemma" not in rows.columns:
        rows = rows.with_columns(lemma=pl.col("lempos").str.replace(_LEMPOS, "${1}"))
    rows = rows.with_columns(word=cells[:, 0]) if "word" not in rows.columns else rows
    if "lemma" in rows.columns:
        rows = rows.with_columns(pl.col("lemma").replace(_NO_LEMMAS, None))

    def bounds(chosen: tuple[str, ...]) -> Ints:
        return tags.filter(pl.col("name").is_in(chosen))["at"].to_numpy()

    gaps = before[is_blank]
    sentences = bounds(_SENTENCE_TAGS) if len(bounds(_SENTENCE_TAGS)) else gaps[(gaps > 0) & (gaps < rows.height)]
    positions = np.arange(rows.height)
    rows = rows.with_columns(paragraph=np.searchsorted(bounds(_PARAGRAPH_TAGS), positions, "right"))
    if len(sentences):
        rows = rows.with_columns(sentence=np.searchsorted(sentences, positions, "right"))
    elif names[0] == "id" and (opens := cells[:, 0] == "1").sum() > 1:
        rows = rows.with_columns(sentence=opens.cum_sum())
    if len(glued := bounds(("g",))):
        rows = rows.with_columns(whitespace=~np.isin(positions + 1, glued))
    starts, fields = _documents(tags, file.options.each, rows.height, file.name)
    parsed = from_rows(rows.drop("id_", "head_", strict=False) if names[0] == "id" else rows, starts)
    return parsed._replace(fields=many_documents([], [title | own for own in fields]).fields, notices=notices)


def _layer_name(declared: str) -> str:
    name = LAYER_NAMES.get(declared := declared.rstrip("/").lower(), declared)
    return f"{name}_" if name in STRUCTURE else name


def _guessed_names(cells: pl.DataFrame) -> list[str]:
    """The word comes first, or after its number. The lemma mostly has its initial; other columns are kinds of tag."""
    is_numbered = cells.width > 1 and _mostly(cells[:, 0], r"^\d+$") and not _mostly(cells[:, 1], r"^[A-Z\d]+$")
    names = ["id", "word"] if is_numbered else ["word"]
    words = cells[:, len(names) - 1].str.to_lowercase()
    is_word = words.str.contains(r"^\p{L}")
    # Several columns may repeat the word, normalised or in lower case. The lemma is the one that differs most often.
    differences = {
        column.name: (column.str.to_lowercase() != words).sum()
        for column in cells[:, len(names) :]
        if 2 * ((column.str.head(1).str.to_lowercase() == words.str.head(1)) & is_word).sum() > is_word.sum()
        and not _mostly(column, _LEMPOS)
    }
    for column in cells[:, len(names) :]:
        guess = None
        if column.name not in differences:
            guess = _kind_of(column, is_numbered)
        elif differences[column.name] == max(differences.values()):
            guess = "lemma"
        names.append(f"column{len(names) + 1}" if guess is None or guess in names else guess)
    return names


def _kind_of(column: pl.Series, is_numbered: bool) -> str | None:
    if _mostly(column, r"^\d+$"):
        return "head" if is_numbered else None
    if _mostly(column, _LEMPOS):
        return "lempos"
    if is_universal(column):
        return "pos"
    if column.str.contains(r"\w=\w").any():
        return "features"
    if column.str.contains(r"(?i)^(?:root|nsubj)$").any() and _mostly(column, _RELATION):
        return "dependency"
    return "tag"


def _mostly(column: pl.Series, pattern: str) -> bool:
    return 2 * column.str.contains(pattern).sum() > column.count()


def _documents(tags: pl.DataFrame, each: str | None, size: int, name: str) -> tuple[Ints, list[dict[str, str | None]]]:
    """Where each document starts, and the attributes of its element and of those around it."""
    openers = tags.filter(pl.col("closes") == "")
    known = [tag for tag in openers["name"].unique(maintain_order=True) if tag[0].isalpha()]
    if each is not None and each not in known:
        raise OptionError(f"{name} has no <{each}>; choose {spell('each')} from {listing(known) or 'another file'}.")
    usual = openers.filter(pl.col("name").is_in(_DOCUMENT_TAGS))["name"]
    if not len(usual):
        # ParlaMint has no element around its speeches.
        usual = openers.filter(pl.col("name") == "speech")["name"]
    element = each or (
        max(usual.unique(maintain_order=True), key=lambda tag: (usual == tag).sum()) if len(usual) else None
    )
    starts: list[int] = []
    fields: list[dict[str, str | None]] = []
    around: dict[str, dict[str, str | None]] = {}
    described = tags.filter(pl.col("name").is_in(known[: known.index(element) + 1] if element else []))
    # An empty element, such as <note content="Applause"/>, is around nothing.
    described = described.filter(pl.col("name").eq_missing(element) | ~pl.col("rest").str.ends_with("/"))
    for closes, tag, rest, at in described.select("closes", "name", "rest", "at").iter_rows():
        around[tag] = {key: html.unescape("".join(value)) for key, *value in _ATTRIBUTE.findall(rest)}
        if tag != element:
            around[tag] = {f"{tag}_id" if key == "id" else key: value for key, value in around[tag].items()}
        elif not closes:
            starts.append(at)
            own = {key: value for attributes in around.values() for key, value in attributes.items()}
            fields.append({{"id": "document", "source": f"{tag}_source"}.get(key, key): own[key] for key in own})
    if not starts or (size and starts[0]):
        starts, fields = [0, *starts], [{}, *fields]
    if not all(row.get("document") for row in fields):
        fields = [{"id" if key == "document" else key: value for key, value in row.items()} for row in fields]
    return np.array(starts, np.int64), fields
