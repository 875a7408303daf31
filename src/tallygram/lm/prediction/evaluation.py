"""Measuring a predictor by having it watch a text being typed."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tallygram.core.errors import InputError, OptionError
from tallygram.core.progress import track
from tallygram.lm.options import check_whole
from tallygram.lm.storage.model_words import ModelWords
from tallygram.lm.typed_text import WINDOW_CHARACTERS
from tallygram.sources.opening import tokenize
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings import forms

SHOWN = 3
_WRAP = re.compile(r"(?<!\n)\n(?!\n)")

Suggest = Callable[[str, int], Sequence[Sequence[Any]]]
"""Takes a text and how many suggestions are wanted, and gives rows that each start with a word."""


class Case(NamedTuple):
    before: str
    word: str


def cases(source: Any, settings: TokenSettings, sample: int | None) -> tuple[int, Iterator[Case]]:
    """How many words there are to type, and each as written with the text before it: all, or evenly spaced ones."""
    if settings.unit != "word":
        raise OptionError("Keystrokes are measured for models of words; for characters, compare perplexities.")
    if sample is not None:
        check_whole("sample", sample, 1)
    tokens = tokenize(source, replace(settings, stopwords=()))
    positions = np.flatnonzero(ModelWords.plain(tokens.vocabulary, settings).suggestible[tokens.ids])
    if not len(positions):
        raise InputError("The test text has no words; give some text.")
    if sample is not None and sample < len(positions):
        positions = positions[np.arange(sample) * len(positions) // sample]
    texts, documents = tokens.text.texts, tokens.document_of(positions)
    starts, ends = tokens.byte_spans(positions)
    origins = np.maximum(texts.offsets[documents], starts - 4 * WINDOW_CHARACTERS)

    def each() -> Iterator[Case]:
        for origin, start, end, is_wrapped in zip(origins, starts, ends, tokens.text.wrapped[documents], strict=True):
            before = texts.decode(origin, start)[-WINDOW_CHARACTERS:]
            # Nobody types the line breaks of a wrapped paragraph.
            yield Case(
                _WRAP.sub(" ", before) if is_wrapped and not settings.pretokenized else before, texts.decode(start, end)
            )

    return len(positions), each()


def simulate(suggest: Suggest, total: int, words: Iterable[Case], settings: TokenSettings) -> pl.DataFrame:
    """The row of `Predictor.evaluate`."""
    folding = settings.rules_only()
    firsts = shown_at_once = keys = all_keys = 0
    nanoseconds = []
    with track("Typing", total) as advance:
        for before, word in words:
            wanted, passed, typed = forms.fold(word, folding), set[str](), 0
            while typed < len(word):
                text, asked = before + word[:typed], SHOWN + len(passed)
                started = time.perf_counter_ns()
                rows = suggest(text, asked)
                nanoseconds.append(time.perf_counter_ns() - started)
                offered = [forms.fold(row[0], folding) for row in rows]
                shown = [other for other in offered if other not in passed][:SHOWN]
                if wanted in shown:
                    firsts += not typed and shown[0] == wanted
                    shown_at_once += not typed
                    break
                typed += 1
                passed.update(shown)
            keys, all_keys = keys + typed + 1, all_keys + len(word) + 1
            advance(1)
    median, slow = np.percentile(nanoseconds, [50, 99]) / 1000
    return pl.DataFrame(
        {
            "words": total,
            "top1": firsts / total,
            "top3": shown_at_once / total,
            "keystroke_savings": 1 - keys / all_keys,
            "median_us": median,
            "p99_us": slow,
        }
    )
