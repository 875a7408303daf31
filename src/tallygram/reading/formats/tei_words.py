"""TEI, and the BNC's XML, in which each token is an element: ``<w lemma="owl" pos="NOUN">Owls</w>``."""

from collections.abc import Callable

import numpy as np
import polars as pl

from tallygram.core.strings import Strings
from tallygram.reading.files.protocol import Parsed
from tallygram.reading.formats.trees import Element
from tallygram.reading.tagged.token_rows import from_rows, sentences_by_stops

_TOKENS = ("{*}w", "{*}pc", "{*}c")
_ATTRIBUTES = {"lemma": ("lemma", "hw"), "pos": ("pos", "ana", "type"), "tag": ("c5", "xpos"), "features": ("msd",)}
# Unicode keeps these two for a program's own use.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_PIECES = rf"{_OPEN}\d+{_CLOSE}|\n\n|\w+(?:['’-]\w+)*|\S"


def read_tagged_words(root: Element, read_text: Callable[[Element], Parsed]) -> Parsed:
    """Each token's text gives way to its number, so that ``read_text`` decides what is read, and in what order."""
    elements = [token for token in root.iter(*_TOKENS) if next(token.iterancestors(*_TOKENS), None) is None]
    sentences = {sentence: number for number, sentence in enumerate(root.iter("{*}s"))}
    columns: dict[str, list[object]] = {
        "word": [" ".join("".join(map(str, token.itertext())).split()) for token in elements],
        "sentence": [sentences.get(next(token.iterancestors("{*}s"), root)) for token in elements],
    }
    for layer, names in _ATTRIBUTES.items():
        name = next((name for name in names if root.find(f".//{{*}}w[@{name}]") is not None), names[0])
        columns[layer] = [(token.get(name) or "").removeprefix("#" * (name == "ana")) for token in elements]
    for number, token in enumerate(elements):
        del token[:]
        token.text = f"{_OPEN}{number}{_CLOSE}"
    parsed = read_text(root)

    texts = parsed.texts if isinstance(parsed.texts, Strings) else Strings.from_texts(parsed.texts)
    pieces = texts.to_series().str.extract_all(_PIECES).to_frame("piece").with_row_index("document").explode("piece")
    numbers = pieces["piece"].str.extract(rf"{_OPEN}(\d+)").cast(pl.UInt32)
    given = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String) | {"sentence": pl.Int64})
    # Words and marks that stand between the elements are tokens too, with no tags.
    rows = given.select(pl.all().gather(numbers)).with_columns(
        pl.col("word").fill_null(pieces["piece"]),
        pl.col("sentence").forward_fill(),
        paragraph=(pieces["piece"] == "\n\n").fill_null(False).cum_sum(),
    )
    if not sentences:
        rows = rows.with_columns(sentence=np.cumsum(sentences_by_stops(rows["word"].fill_null(""))))
    tagged = from_rows(rows, np.searchsorted(pieces["document"].to_numpy(), np.arange(len(texts))))
    return parsed._replace(texts=tagged.texts, annotation=tagged.annotation)
