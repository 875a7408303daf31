"""Stems are English unless a language is named, so text in another language is refused."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tallygram.core.errors import OptionError
from tallygram.core.options import spell
from tallygram.sources.shards import Shards
from tallygram.tokens.rules.languages import stop_list, stop_list_codes
from tallygram.tokens.rules.stemming import stems_of
from tallygram.tokens.tokens import Tokens

_COMMONEST = 300
_LEAST_FOREIGN_WORDS, _LEAST_FOREIGN_SHARE = 8, 0.2


def check_stem_language(text: Tokens | Shards, options: Mapping[str, Any]) -> None:
    """Only where ``options`` ask for stems: a saved file goes on stemming any new text as it did its own.

    A word is foreign if it is a function word of other languages alone, or has a letter that English lacks.
    """
    settings = text.settings
    if not options.get("stem") or settings.language or settings.unit != "word":
        return
    commonest = np.argsort(-text.frequencies, kind="stable")[:_COMMONEST]
    stems, counts = text.vocabulary.series.gather(commonest).str.to_lowercase(), text.frequencies[commonest]
    listed = [word for code in stop_list_codes() for word in stop_list(code)]
    is_english = stems.is_in(stems_of(list(stop_list("en")), "en", settings.stemmer)).to_numpy()
    is_listed = stems.is_in(stems_of(listed, "en", settings.stemmer))
    is_foreign = (is_listed | stems.str.contains(r"[\p{L}--a-z]")).to_numpy() & ~is_english
    least = max(counts[is_english].sum(), _LEAST_FOREIGN_SHARE * counts.sum())
    if is_foreign.sum() >= _LEAST_FOREIGN_WORDS and counts[is_foreign].sum() > least:
        raise OptionError(f"The text does not look English, so its stems need its {spell('language')}.")
