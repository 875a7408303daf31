"""The languages of a corpus."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from tallygram.charts.description import Bar, Bars
from tallygram.charts.wording import percent
from tallygram.core.strings import Strings, substrings
from tallygram.labelling.labels import UNDETERMINED
from tallygram.langid.identifier import LanguageIdentifier
from tallygram.langid.names import language_name
from tallygram.tokens.rules.languages import DOTLESS_I, DOTTED_ORDINALS, ELISION
from tallygram.tokens.tokens import Tokens

MOST_PASSAGES = 5000
WITH_OWN_RULES = {*ELISION, *DOTLESS_I, *DOTTED_ORDINALS}
"""The languages whose naming changes how text is cut into words or sentences."""
_PASSAGE_BYTES = 500
_MOST_NAMED = 8
LEAST_NAMED_SHARE = 0.005
Shares = Mapping[str, float]


def _passages(texts: Strings, most: int) -> Strings:
    """Runs of whole lines, since one file can hold several languages; of a long text, an even sample."""
    # Of a large index, only these few pages are read.
    texts = texts.excerpts(-(-most // 10), 100 * _PASSAGE_BYTES)
    line_starts = np.append(np.flatnonzero(texts.data == ord("\n")) + 1, len(texts.data))
    marks = np.arange(_PASSAGE_BYTES, len(texts.data), _PASSAGE_BYTES)
    bounds = np.union1d(texts.offsets, line_starts[np.searchsorted(line_starts, marks)])
    chosen = np.linspace(0, len(bounds) - 2, min(len(bounds) - 1, most)).round().astype(np.int64)
    return substrings(texts.data, bounds[chosen], bounds[chosen + 1])


def shares(tokens: Tokens) -> Shares:
    """Each language's share of the characters, the largest first. Empty if no language is found."""
    if tokens.original is None or not len(tokens):
        return {}
    texts = [batch.texts for batch in tokens.original if batch.texts.offsets[-1]]
    size = sum(part.offsets[-1] for part in texts)
    passages = Strings.concat([_passages(part, max(MOST_PASSAGES * part.offsets[-1] // size, 1)) for part in texts])
    # Passages are short, so none is split by language. A first run then need not compile the kernels that split.
    model = LanguageIdentifier.built_in()
    judged = model.scorer().spans(passages, split=False)
    found = model.answer_table(judged.labels, judged.confidences, None).with_columns(
        share=judged.characters / judged.characters.sum()
    )
    totals = found.group_by("language").agg(pl.sum("share")).sort("share", "language", descending=[True, False])
    return {} if set(totals["language"]) <= {UNDETERMINED} else dict(totals.rows())


def language_of(tokens: Tokens, found: Shares) -> str | None:
    """The one that was named, or else the commonest, without any script or region."""
    commonest = next((code.partition("-")[0] for code in found if code != UNDETERMINED), None)
    return tokens.settings.primary_language or commonest


def share_bars(found: Shares) -> Bars:
    known = [Bar(language_name(code), share) for code, share in found.items() if code != UNDETERMINED]
    named = [bar for bar in known[:_MOST_NAMED] if bar.value >= LEAST_NAMED_SHARE]
    rest = 1 - sum(bar.value for bar in named)
    return Bars("", named + [Bar("Other or unclear", rest)] * (rest >= 0.0005), spell=percent, longest=1)
