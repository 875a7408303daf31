"""TEI, and the BNC's XML, in which each token is an element: ``<w lemma="owl" pos="NOUN">Owls</w>``."""

from collections.abc import Callable

import numpy as np
import polars as pl

from tallygram.core.arrays import offsets_from, ranges
from tallygram.core.strings import Strings
from tallygram.reading.files.protocol import Parsed
from tallygram.reading.formats.trees import Element
from tallygram.reading.tagged.layout import Contractions
from tallygram.reading.tagged.token_rows import from_rows, sentences_by_stops

_TOKENS = ("{*}w", "{*}pc", "{*}c")
_ATTRIBUTES = {"lemma": ("lemma", "hw"), "pos": ("pos", "ana", "type"), "tag": ("c5", "xpos"), "features": ("msd",)}
_ID = "{http://www.w3.org/XML/1998/namespace}id"
# Unicode keeps these for a program's own use.
_OPEN, _WORD, _CLOSE = "\ufdd0", "\ufdd1", "\ufdd2"
_MARKED = rf"{_OPEN}(?<number>\d+){_WORD}(?<written>[^{_CLOSE}]*){_CLOSE}"
_PIECES = rf"{_MARKED}|\n\n|\w+(?:['’-]\w+)*|\S"


def read_tagged_words(root: Element, read_text: Callable[[Element], Parsed]) -> Parsed:
    """Each token is marked with its number, so that ``read_text`` decides what is read, and in what order."""
    elements = [token for token in root.iter(*_TOKENS) if next(token.iterancestors(*_TOKENS), None) is None]
    members = list(map(_syntactic_words, elements))
    given = _annotation(root, members)
    for note in list(root.iter("{*}note")):
        # What the tagger was not given is the editor's, such as a speaker's name in ParlaMint.
        if next(note.iter(*_TOKENS), None) is None:
            note.text, note[:] = None, []
    for number, token in enumerate(elements):
        _mark(token, number)
    parsed = read_text(root)

    texts = parsed.texts if isinstance(parsed.texts, Strings) else Strings.from_texts(parsed.texts)
    pieces = texts.to_series().str.extract_all(_PIECES).to_frame("piece").with_row_index("document").explode("piece")
    marked = pieces["piece"].str.extract_groups(_MARKED).struct.unnest()
    written = marked["written"].str.replace_all(r"\s+", " ").str.strip_chars().fill_null(pieces["piece"])
    # Words and marks that stand between the elements are tokens too. They take the last row, which has no tags.
    numbers = marked["number"].cast(pl.Int64).fill_null(len(elements)).to_numpy()
    all_sizes = np.array([*map(len, members), 1])
    sizes = all_sizes[numbers]
    chosen, holders = ranges(offsets_from(all_sizes)[numbers], sizes), np.repeat(np.arange(len(sizes)), sizes)
    rows = given[chosen].with_columns(
        pl.col("word").fill_null(written.gather(holders)),
        pl.col("sentence").forward_fill(),
        pl.col("head").replace_strict(*_first_places(chosen), default=None) - pl.int_range(pl.len()),
        paragraph=(pieces["piece"] == "\n\n").fill_null(False).cum_sum().gather(holders),
    )
    if not given["sentence"].count():
        rows = rows.with_columns(sentence=np.cumsum(sentences_by_stops(rows["word"].fill_null(""))))
    firsts, fused = offsets_from(sizes), np.flatnonzero(sizes > 1)
    starts = firsts[np.searchsorted(pieces["document"].to_numpy(), np.arange(len(texts)))]
    tagged = from_rows(rows, starts, Contractions(firsts[fused], sizes[fused], Strings.from_series(written[fused])))
    return parsed._replace(texts=tagged.texts, annotation=tagged.annotation)


def _first_places(chosen: np.ndarray) -> tuple[pl.Series, pl.Series]:
    values, places = np.unique(chosen, return_index=True)
    return pl.Series(values), pl.Series(places)


def _syntactic_words(token: Element) -> list[Element]:
    """The words inside a contraction, as ``de`` and ``el`` are in ``del``; or else the token itself."""
    inner = token.findall("{*}w") if len(token) and not token.get("lemma") else []
    return inner if inner and all(map(_own_spelling, inner)) else [token]


def _own_spelling(word: Element) -> str:
    return (word.get("norm") or "").strip() or (word.text or "").strip() or (word.get("lemma") or "").strip()


def _annotation(root: Element, members: list[list[Element]]) -> pl.DataFrame:
    """A row for each syntactic word, and an empty one. ``head`` is a row's number; only contractions have ``word``."""
    words = [word for own in members for word in own]
    sentences = {sentence: number for number, sentence in enumerate(root.iter("{*}s"))}
    columns: dict[str, list[object]] = {
        "word": [_own_spelling(word) if len(own) > 1 else None for own in members for word in own],
        "sentence": [sentences.get(next(word.iterancestors("{*}s"), root)) for word in words],
    }
    for layer, names in _ATTRIBUTES.items():
        name = next((name for name in names if root.find(f".//{{*}}w[@{name}]") is not None), names[0])
        columns[layer] = [(word.get(name) or "").removeprefix("#" * (name == "ana")) for word in words]
    columns |= _dependencies(root, words)
    schema = dict.fromkeys(columns, pl.String) | dict.fromkeys(("sentence", "head"), pl.Int64)
    table = pl.DataFrame({name: [*values, None] for name, values in columns.items()}, schema)
    if not table["features"].str.contains("UPosTag=", literal=True).any():
        return table
    # ParlaMint lists the parts of speech among the features.
    features = pl.col("features")
    return table.with_columns(
        pos=features.str.extract(r"UPosTag=([^|]+)"),
        tag=features.str.extract(r"XPosTag=([^|]+)").fill_null(pl.col("pos")),
        features=features.str.replace_all(r"[UX]PosTag=[^|]+\|?", "").str.strip_chars("|"),
    )


def _dependencies(root: Element, words: list[Element]) -> dict[str, list[object]]:
    """From links such as ``<link ana="ud-syn:nmod_poss" target="#head #dependent"/>``."""
    links = root.findall(".//{*}linkGrp[@targFunc='head argument']/{*}link")
    places = {f"#{word.get(_ID)}": place for place, word in enumerate(words)} if links else {}
    heads: list[object] = [None] * len(words)
    relations = heads.copy()
    for link in links:
        head, _, dependent = link.get("target", "").partition(" ")
        if (place := places.get(dependent)) is not None:
            heads[place] = places.get(head)
            relations[place] = link.get("ana", "").rpartition(":")[2].replace("_", ":")
    return {"head": heads, "dependency": relations}


def _mark(token: Element, number: int) -> None:
    if not len(token):
        token.text = f"{_OPEN}{number}{_WORD}{token.text or ''}{_CLOSE}"
        return
    # Indentation between the elements inside a word is no part of it.
    for inner in token.iterdescendants():
        inner.text, inner.tail = (None if text and _is_indent(text) else text for text in (inner.text, inner.tail))
    token.text = f"{_OPEN}{number}{_WORD}{token.text or ''}"
    token[-1].tail = (token[-1].tail or "") + _CLOSE


def _is_indent(text: str) -> bool:
    return text.isspace() and "\n" in text
