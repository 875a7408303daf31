"""`Tokens`: a corpus as integers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools, Bytes, Ids, Ints
from tallygram.core.errors import InputError, StorageError, check_choice
from tallygram.core.files import PathLike
from tallygram.core.interning import ABSENT
from tallygram.core.paging import Paged, PartlyRead
from tallygram.core.strings import Strings, substrings
from tallygram.metadata.conditions import Where
from tallygram.metadata.fields import rows_where
from tallygram.metadata.row_labels import Places
from tallygram.reading.corpus import Corpus
from tallygram.reading.documents import Documents, as_frame
from tallygram.reading.selection import notice_none_kept
from tallygram.reading.tagged.layers import entry_count
from tallygram.reading.tagged.tagged_text import tagged_text
from tallygram.tokens import index
from tallygram.tokens.positions.packed_spans import PackedSpans, pack_spans
from tallygram.tokens.positions.postings import Postings
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning.scanner import SENTENCE
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.stream import Stream, frequencies, keep_ranges, renumber, sentence_bounds


@dataclass(eq=False, repr=False)
class Tokens(PartlyRead):
    """The tokens of a corpus, with their vocabulary, their bounds and the settings that made them.

    Every type of the vocabulary occurs, and no sentence is empty.
    """

    stream: Stream
    vocabulary: Vocabulary
    settings: TokenSettings
    fields: Sequence[pl.DataFrame | range]
    """The metadata, batch by batch; `meta` joins it."""
    lines: Ints
    """How many lines each document has."""
    characters: Ints
    """How many characters each document has, line breaks left out."""
    original: Sequence[Documents] | None
    """The text, batch by batch, if it was kept; `text` joins it."""
    places: Places | None = None
    """Where the documents stand in the input, if a filter chose them."""
    postings: Postings | None = field(default=None, init=False)
    """The positions in suffix order, if these tokens are those of a saved index."""
    tagged_postings: Postings | None = field(default=None, init=False)
    """Likewise, the positions of each entry of its tagged text."""

    def __len__(self) -> int:
        return int(self.documents[-1])

    def __repr__(self) -> str:
        kind = f"{self.settings.unit}s" if self.settings.layer == "word" else f"tokens by {self.settings.layer}"
        sizes = f"{len(self):,} {kind}, {len(self.vocabulary):,} types"
        return f"<Tokens: {sizes}, {self.document_count:,} documents>"

    @property
    def ids(self) -> Ids:
        return self.stream.ids

    @property
    def breaks(self) -> Bytes:
        """What stands before each token: nothing (0), a space (1), a gap (2) or a sentence end (3)."""
        return self.stream.breaks

    @property
    def documents(self) -> Ints:
        """Document ``d`` is ``ids[documents[d]:documents[d + 1]]``."""
        return self.stream.documents

    @property
    def document_count(self) -> int:
        return len(self.documents) - 1

    @cached_property
    def sentences(self) -> Ints:
        """Sentence ``s`` is ``ids[sentences[s]:sentences[s + 1]]``."""
        return sentence_bounds(self.breaks)

    @property
    def sentence_counts(self) -> Ints:
        """How many sentences each document has."""
        return Strings(self.breaks, self.documents).count_bytes(SENTENCE, SENTENCE)

    @cached_property
    def frequencies(self) -> Ints:
        """How often each type occurs."""
        return frequencies(self.ids, len(self.vocabulary))

    @cached_property
    def meta(self) -> pl.DataFrame:
        """A row for each document: ``document`` (its name), ``source`` and any other fields."""
        return as_frame(self.fields)

    @cached_property
    def text(self) -> Documents:
        """The original text of the documents, joined."""
        if self.original is None:
            raise InputError("These tokens were made without their text; tokenize with keep_text=True.")
        self.original = [Documents.concat(self.original)]
        return self.original[0]

    @property
    def layers(self) -> list[str]:
        """What ``layer`` can be: the layers that came with tagged text, and ``word`` and ``lemma`` for any."""
        tagged = filter(None, map(tagged_text, self.original or ()))
        return list(dict.fromkeys(["word", "lemma", *(layer for batch in tagged for layer in batch.layers)]))

    @property
    def corpus(self) -> Corpus:
        """The documents that the tokens were made of."""
        return Corpus.from_documents(self.text, {repr(self): self.settings}, self.places)

    def document_of(self, positions: Array) -> Ints:
        """The document that holds each token."""
        return np.searchsorted(self.documents, positions, "right") - 1

    def byte_spans(self, positions: Array) -> tuple[Ints, Ints]:
        """Where each token starts and ends in ``text.texts.data``."""
        return byte_spans(self.stream, self.text.texts, positions)

    def character_offsets(self, documents: Ints, places: Ints) -> Ints:
        """Turn byte positions in ``text.texts.data`` into characters from the start of their documents."""
        texts = self.text.texts
        origins = texts.offsets[documents]
        marks, rows = np.concatenate([origins, places]), np.concatenate([documents, documents])
        # With the last document first, each step to another document goes backwards, and so reads no text.
        order, before = np.lexsort((marks, -rows)), np.zeros(len(marks), np.int64)
        if len(marks):
            before[order[1:]] = np.cumsum(Strings(texts.within("data", origins, places), marks[order]).lengths())
        return before[len(places) :] - before[: len(places)]

    def locate(self, positions: Sequence[int] | Array | None = None) -> pl.DataFrame:
        """Trace tokens (all, by default) to the text: ``document start end token original``, in characters.

        Examples
        --------
        >>> from tallygram import tokenize
        >>> tokenize(["Caf\u00e9, TEA"]).locate([1]).row(0)
        ('1', 6, 9, 'tea', 'TEA')
        """
        at = np.arange(len(self)) if positions is None else np.asarray(positions, np.int64)
        if len(at) and not 0 <= at.min() <= at.max() < len(self):
            raise IndexError(f"token positions run from 0 to {len(self) - 1}")
        documents, (starts, ends) = self.document_of(at), self.byte_spans(at)
        data = self.text.texts.within("data", starts, ends)
        return pl.DataFrame(
            {
                "document": self.meta["document"].gather(documents),
                "start": self.character_offsets(documents, starts),
                "end": self.character_offsets(documents, ends),
                "token": self.vocabulary.series.gather(self.stream.partly("ids")[at]),
                "original": pl.Series(substrings(data, starts, ends).to_list(), dtype=pl.String),
            }
        )

    def to_lists(self, by: str = "document") -> list[list[str]]:
        """The tokens as strings, in a list for each ``"document"`` or ``"sentence"``."""
        check_choice("unit of text", by, ("document", "sentence"))
        words = np.array(list(self.vocabulary), object)[self.ids].tolist()
        bounds = self.documents if by == "document" else self.sentences
        return [words[start:end] for start, end in pairwise(bounds.tolist())]

    def where(self, conditions: Where) -> Tokens:
        """The documents whose fields have these values, as in ``{"year": [1789, 1793]}``."""
        kept = rows_where(self.meta, conditions)
        if not kept.any():
            notice_none_kept(conditions)
        return self.select(kept)

    def select(self, kept: Bools) -> Tokens:
        """The documents that a mask marks."""
        rows = np.flatnonzero(kept)
        original = None if self.original is None else [self.text.take(rows)]
        chosen = Tokens(
            keep_ranges(self.stream, np.asarray(kept, np.bool_)), self.vocabulary, self.settings,
            [self.meta[rows]], self.lines[rows], self.characters[rows], original,
            Places(self.places).add(rows, len(kept)),
        )  # fmt: skip
        return chosen.without(chosen.frequencies == 0)

    def without(self, dropped: Bools) -> Tokens:
        """Remove the types that a mask over the vocabulary marks."""
        if not dropped.any():
            return self
        kept = np.flatnonzero(~dropped)
        new_ids = np.full(len(self.vocabulary), ABSENT, np.uint32)
        new_ids[kept] = np.arange(len(kept))
        stream = renumber(self.stream, new_ids, gaps=self.settings.gaps)
        return replace(self, stream=stream, vocabulary=self.vocabulary.take(kept))

    def save(self, path: PathLike) -> None:
        """Write an index, which every function and command takes in place of the text."""
        arrays = index_arrays(self, keep_text=True)
        del arrays["spans"]
        arrays |= {"places": self.places.rows} if self.places else {}
        arrays |= (packed := pack_spans(self.stream.spans, self.documents))
        # The packed spans serve as well from now on, which leaves the memory of the full ones for sorting.
        steps, anchors, full = (Paged(packed[f"spans.{name}"]) for name in ("steps", "anchors", "full"))
        spans = PackedSpans(steps, anchors, full, StorageError("The tokens' places disagree."))
        self.stream = Stream.stored(ids=self.ids, breaks=self.breaks, documents=self.documents, spans=spans)
        arrays |= index.postings_arrays(Postings.of(self.ids, self.documents, len(self.vocabulary), by_suffix=True))
        if "tagged.ids" in arrays:
            ids, documents, entries = arrays["tagged.ids"], arrays["tagged.documents"], len(arrays["layers.0.codes"])
            arrays |= index.postings_arrays(Postings.of(ids, documents, entries, by_suffix=False), "tagged.")
        index.write_index(path, self.settings, arrays)

    @classmethod
    def load(cls, path: PathLike, *, keep_text: bool = True) -> Tokens:
        """Map a saved index. Its tokens and text are read, and checked, only as they are needed."""
        file = index.open_index(path)
        vocabulary = Vocabulary.stored(file)
        stream = index.stored_stream(file, vocabulary, with_spans=keep_text)
        original = [index.stored_documents(file)] if keep_text else None
        lines, characters = file.paged("lines", np.int64), file.paged("characters", np.int64)
        sizes = {len(stream.documents) - 1, len(lines), len(characters), *map(len, original or ())}
        file.check(len(sizes) == 1, "its documents disagree")
        tokens = cls.stored(
            stream=stream, vocabulary=vocabulary, settings=index.index_settings(file), original=original,
            fields=[original[0].meta] if original else index.StoredFields(file, len(lines)),
            lines=lines, characters=characters, places=index.stored_places(file),
        )  # fmt: skip
        tokens.postings = index.stored_postings(file, len(tokens), len(vocabulary))
        if original and (tagged := tagged_text(original[0])) and tagged.given.all():
            tokens.tagged_postings = index.stored_postings(file, len(tagged.ids), entry_count(tagged.layers), "tagged.")
        return tokens


def index_arrays(tokens: Tokens, *, keep_text: bool) -> dict[str, Any]:
    """What an index holds of these tokens, by name."""
    arrays = {
        "ids": tokens.ids,
        "breaks": tokens.breaks,
        "documents": tokens.documents,
        "spans": tokens.stream.spans,
        "vocabulary": tokens.vocabulary.strings,
        "lines": tokens.lines,
        "characters": tokens.characters,
    }
    if not keep_text:
        return arrays | {"meta": index.meta_array(tokens.meta)}
    return arrays | index.document_arrays(tokens.original or [tokens.text])


def byte_spans(stream: Stream, texts: Strings, positions: Array) -> tuple[Ints, Ints]:
    offsets, documents = texts.offsets, np.searchsorted(stream.documents, positions, "right") - 1
    # Spans are clipped to their document here, so that opening an index need not check every one.
    spans = np.minimum(stream.partly("spans")[positions] + offsets[documents, None], offsets[documents + 1, None])
    return spans[:, 0], np.maximum(spans[:, 0], spans[:, 1])
