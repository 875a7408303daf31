"""Exporting a model as an ARPA file, which holds whole probabilities where our tree holds their terms."""

from __future__ import annotations

import io
import json
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Floats, Ids
from tallygram.core.errors import OptionError
from tallygram.core.files import PathLike, exporting
from tallygram.core.progress import track
from tallygram.core.running.threads import slices, thread_each, thread_map
from tallygram.core.strings import Strings
from tallygram.lm.arpa.syntax import SETTINGS_COMMENT, escaped
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.options import ADD_K, STUPID_BACKOFF
from tallygram.lm.storage.model_words import MARKERS
from tallygram.tokens.rules.settings import TokenSettings

_ROWS_AT_ONCE = 1 << 16
_LOG_OF_ZERO = -99.0


class _Level(NamedTuple):
    words: Ids
    parents: Ids
    suffixes: Ids
    """For each n-gram, the node in the level above of all but its first token."""
    probabilities: Floats


def write_arpa(model: NgramModel, path: PathLike) -> None:
    if model.smoothing == STUPID_BACKOFF or (model.smoothing == ADD_K and model.order > 1):
        raise OptionError(f"The ARPA format cannot hold a model with {model.smoothing} smoothing; use kneser-ney.")
    trie, plain = model.trie, model.words.vocabulary.strings
    words = escaped(plain)
    spellings = Strings.concat([words, Strings.from_texts(MARKERS)])
    levels: list[_Level] = []

    def lines(level: int, part: slice) -> bytes:
        rows = np.empty((part.stop - part.start, level + 1), np.uint32)
        nodes: slice | Ids = part
        for above in range(level, -1, -1):
            rows[:, above], nodes = levels[above].words[nodes], levels[above].parents[nodes]
        logs = _logs(np.minimum(levels[level].probabilities[part], 1))
        table = pl.DataFrame({"log": logs, "ngram": spellings.join_rows(rows, " ").to_series()})
        if level + 1 < trie.order:
            table = table.with_columns(backoff=_logs(trie.weights(level, part)))
        text = io.BytesIO()
        table.write_csv(text, include_header=False, separator="\t", quote_style="never")
        return text.getvalue()

    with exporting(path, "arpa") as file, track("Writing the model", sum(trie.sizes)) as advance:
        is_usual = model.settings == TokenSettings(pretokenized=True) and model.has_markers
        if not is_usual or len(words.data) != len(plain.data):
            stored = {"tokens": model.settings.to_json(), "markers": model.has_markers}
            file.write(SETTINGS_COMMENT + json.dumps(stored).encode() + b"\n")
        file.write(b"\\data\\\n" + b"".join(b"ngram %d=%d\n" % entry for entry in enumerate(trie.sizes, 1)))
        for level, size in enumerate(trie.sizes):
            file.write(b"\n\\%d-grams:\n" % (level + 1))
            levels.append(_next_level(model, levels))
            parts = slices(size, _ROWS_AT_ONCE)
            for part, text in zip(parts, thread_map(partial(lines, level), parts), strict=True):
                file.write(text)
                advance(part.stop - part.start)
        file.write(b"\n\\end\\\n")


def _next_level(model: NgramModel, levels: list[_Level]) -> _Level:
    """The next order's probabilities: each value, plus its context's weight times its suffix's probability."""
    trie, level = model.trie, len(levels)
    words, probabilities = trie.words(level), trie.values(level)
    if not level:
        return _Level(words, words, words, probabilities)
    parents = np.repeat(np.arange(trie.sizes[level - 1], dtype=np.uint32), trie.degrees(level - 1))
    above, suffixes, weights = levels[-1], words.copy(), trie.weights(level - 1)

    def interpolate(part: slice) -> None:
        if level > 1:
            suffixes[part] = trie.children(level - 1, above.suffixes[parents[part]], words[part]).clip(0)
        probabilities[part] += weights[parents[part]] * above.probabilities[suffixes[part]]

    if not model.packed.backs_off and trie.sizes[level - 1]:
        thread_each(interpolate, slices(len(words), _ROWS_AT_ONCE))
    levels[-1] = above._replace(suffixes=words[:0], probabilities=np.empty(0))
    return _Level(words, parents, suffixes, probabilities)


def _logs(numbers: Floats) -> pl.Series:
    """In the fewest digits that tell one 32-bit float from the next, as KenLM writes them."""
    with np.errstate(all="ignore"):
        logs = np.where(numbers > 0, np.log10(numbers), _LOG_OF_ZERO).astype(np.float32)
    return pl.Series(logs).cast(pl.String).str.strip_suffix(".0")
