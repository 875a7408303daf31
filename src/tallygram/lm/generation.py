"""Writing text by drawing each token from a model."""

from __future__ import annotations

import re

import numpy as np

from tallygram.core.arrays import Floats
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.scoring.context import distribution

_GROUP = 512
_LOOSE_SPACE = re.compile(r" (?=[,.;:!?%)\]}\u2026\u201d\u00bb])|(?<=[(\[{$\u201c\u00ab]) ")
_QUOTED = re.compile(r'" (.*?) "')
_FIRST_LETTER = re.compile(r"^(\W*)(\w)")


def generate(
    model: NgramModel, prompt: str, sentences: int, seed: int | None, temperature: float, max_tokens: int
) -> list[str]:
    known, random = model.words, np.random.default_rng(seed)
    if prompt and not prompt[-1].isspace():
        prompt += model.settings.separator
    opening = known.typed_ids(model.typing.read(prompt).history).tolist()
    written, unwritten = [], np.append(np.flatnonzero(known.is_link), known.unknown)
    for _ in range(sentences):
        history = list(opening)
        while len(history) - len(opening) < max_tokens:
            weights = distribution(model.packed, np.array(history[-model.order :], np.uint32))
            weights[unwritten] = 0
            weights[known.end] *= history[-1] != known.start
            token = _draw(weights, temperature, random)
            if token >= known.end:
                break
            history.append(token)
        words = [known.usual[token] for token in history[len(opening) :]]
        written.append(_spelled(model, prompt, words, opens=opening[-1] == known.start))
    return written


def _draw(weights: Floats, temperature: float, random: np.random.Generator) -> int:
    """Draw an id in proportion to ``weights ** (1 / temperature)``; one past the last if none can be drawn."""
    largest = weights.max()
    if not (weights.min() >= 0 and 0 < largest * len(weights) < np.inf):
        return len(weights)
    if not temperature:
        return int(weights.argmax())
    if temperature != 1:
        weights = (weights / largest) ** (1 / temperature)
    # Choosing a group first spares a running sum over the whole vocabulary.
    first = _GROUP * _pick(np.add.reduceat(weights, np.arange(0, len(weights), _GROUP)), random)
    return first + _pick(weights[first : first + _GROUP], random)


def _pick(weights: Floats, random: np.random.Generator) -> int:
    sums = np.cumsum(weights)
    return int(np.searchsorted(sums, (1 - random.random()) * sums[-1]))


def _spelled(model: NgramModel, prompt: str, words: list[str], *, opens: bool) -> str:
    text = model.settings.separator.join(words)
    if model.settings.unit == "word" and not model.settings.pretokenized:
        if opens:
            text = _FIRST_LETTER.sub(lambda match: match[1] + match[2].upper(), text)
        text = _QUOTED.sub(r'"\1"', _LOOSE_SPACE.sub("", " " + text))
        return (prompt.rstrip(" ") + text).strip(" ")
    return (prompt + text).rstrip(" ")
