"""The languages of a corpus."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from markupsafe import Markup

from tallygram.core.strings import Strings, substrings
from tallygram.langid.identifier import LanguageIdentifier
from tallygram.langid.names import UNDETERMINED, language_name
from tallygram.reading.documents import Documents
from tallygram.tokens.languages import stop_list_codes
from tallygram.tokens.tokens import Tokens
from tallygram.views import charts
from tallygram.views.markup import percent

MOST_PASSAGES = 5000
_PASSAGE_BYTES = 500
_MOST_NAMED = 8
_LEAST_NAMED_SHARE = 0.005


def _passages(texts: Strings) -> Strings:
    """Runs of whole lines, since one file can hold several languages; of a long text, an even sample."""
    line_starts = np.append(np.flatnonzero(texts.data == 10) + 1, len(texts.data))
    marks = np.arange(_PASSAGE_BYTES, len(texts.data), _PASSAGE_BYTES)
    bounds = np.union1d(texts.offsets, line_starts[np.searchsorted(line_starts, marks)])
    chosen = np.linspace(0, len(bounds) - 2, min(len(bounds) - 1, MOST_PASSAGES)).round().astype(np.int64)
    return substrings(texts.data, bounds[chosen], bounds[chosen + 1])


def shares(tokens: Tokens) -> dict[str, float]:
    """Each language's share of the characters, the largest first. Empty if no language is found."""
    if tokens.original is None or not len(tokens):
        return {}
    passages = _passages(tokens.text.texts)
    documents = Documents(passages, np.zeros(len(passages), np.bool_), range(len(passages)))
    lengths = passages.lengths()
    found = LanguageIdentifier.built_in().detect_batch(documents).with_columns(share=lengths / lengths.sum())
    totals = found.group_by("language").agg(pl.sum("share")).sort("share", "language", descending=[True, False])
    return {} if set(totals["language"]) <= {UNDETERMINED} else dict(totals.rows())


def main_language(found: Mapping[str, float]) -> str | None:
    """The commonest of `shares`, without any script or region."""
    return next((code.partition("-")[0] for code in found if code != UNDETERMINED), None)


def share_bars(found: Mapping[str, float]) -> Markup:
    known = [(language_name(code), share) for code, share in found.items() if code != UNDETERMINED]
    named = [(name, share) for name, share in known[:_MOST_NAMED] if share >= _LEAST_NAMED_SHARE]
    rest = 1 - sum(share for _, share in named)
    return charts.bars(named + [("Other or unclear", rest)] * (rest >= 0.0005), spell=percent, longest=1, names=True)


def stop_list_names(first: str | None) -> dict[str, str]:
    """The codes and names of the built-in lists."""
    codes = sorted(stop_list_codes(), key=lambda code: (code != first, language_name(code)))
    return {code: language_name(code) for code in codes}
