"""`CrossEntropyModel`: the character model that is least surprised wins."""

from __future__ import annotations

import unicodedata
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal, Unpack

import numpy as np
import polars as pl

from tallygram.classify.scoring.explanations import telling_table
from tallygram.classify.scoring.label_counts import (
    LabelCounts,
    document_sums,
    has_letters,
    letter_settings,
    look_up,
    occurrences,
)
from tallygram.classify.scoring.probabilities import softmax
from tallygram.classify.scoring.scoring_model import ScoringModel, stored_label_type
from tallygram.core import container
from tallygram.core.arrays import Bools, Floats, Ints
from tallygram.core.errors import InputError, OptionError, check_choice, listing
from tallygram.core.files import PathLike
from tallygram.core.options import spell
from tallygram.core.strings import Strings
from tallygram.labelling.examples import other_options, read_examples
from tallygram.labelling.fingerprints import fingerprints
from tallygram.labelling.labels import LabelType
from tallygram.reading.documents import Documents
from tallygram.reading.files.paths import File, find_files
from tallygram.reading.tables.count_lists import frequency_list
from tallygram.sources.labels import Labels, check_labels
from tallygram.sources.opening import as_tokens, source_settings
from tallygram.sources.options import Source, SourceOptions
from tallygram.tokens.characters import PADDING
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings.forms import fold

KIND, VERSION = "cross-entropy model", 3
HIGHEST_ORDER = 10
_UNSEEN_RULES = ("add-one", "skip")


class CrossEntropyModel(ScoringModel):
    """``H = mean(-log2 p)`` over a document's letters, with ``p = (c(h, x) + 1) / (c(h) + V)``.

    ``h`` is the ``order - 1`` characters before ``x`` in its word, and V is the size of all the labels'
    alphabet. At order 1 the letters' order plays no part, so scrambled text is identified too.
    With ``unseen="skip"``, ``p = c(h, x) / c(h)``, and what a label never saw is left out of its mean.

    Examples
    --------
    >>> model = CrossEntropyModel.train({"a": "aaab", "b": "abbb"})
    >>> [round(bits, 3) for bits in model.scores(["aa"]).row(0)[1:]]
    [0.585, 1.585]
    """

    def __init__(
        self, counts: LabelCounts, settings: TokenSettings, order: int, unseen: str, label_type: LabelType = "text"
    ) -> None:
        check_choice("rule for unseen letters", unseen, _UNSEEN_RULES)
        counts.check_filled("letters")
        self._counts, self.label_names, self.label_type = counts, counts.labels, label_type
        self.settings, self.order, self.unseen = settings, order, unseen

    @classmethod
    def train(
        cls,
        source: Source,
        *,
        label: Labels = None,
        order: int = 1,
        unseen: Literal["add-one", "skip"] = "add-one",
        **options: Unpack[SourceOptions],
    ) -> CrossEntropyModel:
        """Count each label's letters. Above order 1, the end of each word is predicted too."""
        if not 1 <= order <= HIGHEST_ORDER:
            raise OptionError(f"{spell('order')} must be from 1 to {HIGHEST_ORDER}, not {order}.")
        examples = read_examples(source, label, options)
        settings = letter_settings(source_settings(examples.corpus), **other_options(options) | {"pad": order - 1})
        found = LabelCounts.of(as_tokens(examples.corpus, settings=settings), [order], examples.names, examples.places)
        model = cls(found.take(_is_event(found.ngrams.series)), settings, order, unseen, examples.label_type)
        model.trained_on = fingerprints(examples.documents.texts)
        return model

    @classmethod
    def from_counts(cls, *paths: PathLike, unseen: Literal["add-one", "skip"] = "add-one") -> CrossEntropyModel:
        """Build an order-1 model from files, folders or globs. A file's name is its label; its lines are ``e 2144``.

        Capitals are added to their small letters, and characters that are not letters are left out.
        """
        settings = letter_settings(TokenSettings())
        entries: list[tuple[str, str, int]] = []
        for file in find_files(paths, []):
            label = unicodedata.normalize("NFC", PurePosixPath(file.name).stem)
            entries += [(label, letter, count) for letter, count in _letter_counts(file, settings)]
        counts = LabelCounts.from_entries(entries)
        check_labels(counts.labels, listing(map(str, paths)))
        return cls(counts, settings, 1, unseen)

    def telling_features(self, top: int | None = 10) -> pl.DataFrame:
        """Each label's ``top`` n-grams by how much commoner they are there: ``label feature count log_ratio``."""
        return telling_table(self._label_series, self._counts.ngrams.series, self._counts.by_label(), top)

    def save(self, path: PathLike) -> None:
        settings = {
            "tokens": self.settings.to_json(),
            "order": self.order,
            "unseen": self.unseen,
            "labels": self.label_type,
        }
        container.save(path, KIND, VERSION, settings, self._counts.arrays())

    @classmethod
    def load(cls, path: PathLike) -> CrossEntropyModel:
        file = container.load(path, KIND, VERSION)
        counts = LabelCounts.stored(file)
        with file.parsing():
            order = file.settings["order"]
            file.check(type(order) is int and 1 <= order <= HIGHEST_ORDER, "its order makes no sense")
            settings = TokenSettings.from_json(file.settings["tokens"])
            return cls(counts, settings, order, file.settings["unseen"], stored_label_type(file, counts.labels))

    @cached_property
    def _contexts(self) -> LabelCounts:
        return LabelCounts.summed(self._context_of(self._counts.ngrams.series), self.label_names, self._counts.counts)

    @cached_property
    def _alphabet_size(self) -> int:
        return self._counts.ngrams.series.str.tail(1).n_unique()

    def _context_of(self, ngrams: pl.Series) -> Strings:
        return Strings.from_series(ngrams.str.slice(0, self.order - 1))

    def _judge(self, documents: Documents, columns: Ints) -> tuple[Floats, Floats]:
        tokens = self._tokens(documents)
        ngrams, numbers = occurrences(tokens, self.order)
        spelled = ngrams.to_series()
        joint = look_up(self._counts.counts, self._counts.ngrams, ngrams)[:, columns]
        context = look_up(self._contexts.counts, self._contexts.ngrams, self._context_of(spelled))[:, columns]
        is_event, is_seen = _is_event(spelled)[:, None], joint > 0
        is_familiar = is_seen.any(axis=1, keepdims=True)
        if self.unseen == "add-one":
            counted, joint, context = is_event, joint + 1, context + self._alphabet_size
        else:
            counted = is_seen
        bits = np.log2(np.maximum(context, 1) / np.maximum(joint, 1)) * counted
        sums = document_sums(numbers, tokens.documents, np.hstack([bits, counted, is_event, is_familiar]))
        total, size, events, familiar = np.split(sums, [len(columns), -2, -1], axis=1)
        with np.errstate(invalid="ignore"):
            entropies = np.where(has_letters(documents)[:, None], total / size, np.nan)
            shares = softmax(np.nan_to_num(-entropies * events, nan=-np.inf))
        # Letters that no label has would otherwise go to the label with the least text.
        shares[familiar[:, 0] == 0] = np.nan
        return entropies, shares


def _letter_counts(file: File, settings: TokenSettings) -> list[tuple[str, int]]:
    listed, letters = frequency_list(file.path, 1), []
    for written, count in [] if listed is None else listed.rows():
        letter = fold(written.strip(), settings)
        if any(unicodedata.category(character)[0] in "LM" for character in letter):
            if len(letter) > 1:
                raise InputError(f"{file.name} counts {written[:40]!r}, which is not a single letter; remove it.")
            letters.append((letter, count))
    if not letters:
        raise InputError(f"{file.name} is not a list of letter counts; give lines such as 'e 2144'.")
    return letters


def _is_event(ngrams: pl.Series) -> Bools:
    """A word ends once, however much padding follows it."""
    return (~ngrams.str.ends_with(2 * PADDING)).to_numpy()
