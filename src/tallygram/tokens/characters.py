"""Characters as tokens. They are spelled out from the words, so every word option applies to them too."""

from dataclasses import replace

import numpy as np

from tallygram.core.arrays import Ids, Ints, offsets_from, owners, ranges
from tallygram.core.running.threads import slices
from tallygram.core.strings import Strings
from tallygram.tokens.scanning.scanner import GAP, SENTENCE, SPACE, TOUCH
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.stream import SLICE_TOKENS, TOKEN_END, Parts, Stream, expand
from tallygram.tokens.tokens import Tokens

PADDING = "_"


def spell(words: Strings) -> tuple[Strings, Ints]:
    """The characters of all the words in a row, and the bounds of each word's among them."""
    starts = np.flatnonzero(words.data & 0xC0 != 0x80)
    return Strings(words.data, np.append(starts, len(words.data))), offsets_from(words.lengths())


def parts_of(wholes: Strings, parts: Strings, bounds: Ints, ids: Ids) -> Parts:
    """The table for cutting ``wholes`` into ``parts``, which are the same bytes with more bounds."""
    origins = wholes.offsets[owners(bounds)]
    spans = np.empty((len(parts), 2), np.int32)
    spans[:, 0], spans[:, 1] = parts.offsets[:-1] - origins, parts.offsets[1:] - origins
    spans[bounds[1:] - 1, 1] = TOKEN_END
    return Parts(bounds[:-1].astype(np.uint32), np.diff(bounds).astype(np.uint32), ids, spans)


class Spelling:
    """Word tokens, with a table of each word's characters, for jobs that need not hold all the characters at once.

    It changes the tokens that it is given.
    """

    def __init__(self, words: Tokens) -> None:
        settings, breaks, strings = words.settings, words.breaks, words.vocabulary.strings
        if settings.within_words:
            np.maximum(breaks, GAP, out=breaks)
        parts = slices(len(breaks) if settings.spaces else 0, SLICE_TOKENS)
        self._spaces = sum(np.count_nonzero(breaks[part] == SPACE) for part in parts)
        extras = [" "] * bool(self._spaces) + [PADDING] * bool(settings.pad and len(words))
        characters, bounds = spell(strings)
        self.words = words
        self.vocabulary, ids = Vocabulary.build(Strings.concat([characters, Strings.from_texts(extras)]))
        self.table = parts_of(strings, characters, bounds, ids[: len(characters)])
        """Each word's characters; and then, if there are spaces, each word's with a space in front."""
        if self._spaces:
            self.table = _with_spaced_twins(self.table, ids[len(characters)])
        self._padding = ids[-1] if PADDING in extras else None

    def __len__(self) -> int:
        """The number of characters, less any padding."""
        return int(self.words.frequencies @ self.table.sizes[: len(self.words.vocabulary)] + self._spaces)

    def tokens(self) -> Tokens:
        """All the characters. This can be asked once."""
        words, pieces = self.words, self.words.stream.sliced()
        del self.words
        for piece in pieces if self._spaces else ():
            piece.ids += (piece.breaks == SPACE) * np.uint32(len(words.vocabulary))
        stream = expand(pieces, [self.table] * len(pieces))
        if self._padding is not None:
            stream = _padded(
                stream, self._padding, words.settings.pad, GAP if words.settings.within_words else SENTENCE
            )
        return replace(words, stream=stream, vocabulary=self.vocabulary)


def _with_spaced_twins(table: Parts, space: int) -> Parts:
    """After the types, add each again with a space in front."""
    first = offsets_from(table.sizes + 1)[:-1]
    ids = np.full(len(table.ids) + len(first), space, np.uint32)
    spans = np.tile(np.array([-1, 0], np.int32), (len(ids), 1))
    letters = ranges(first + 1, table.sizes)
    ids[letters], spans[letters] = table.ids, table.spans
    return Parts(np.append(first + 1, first).astype(np.uint32), np.append(table.sizes, table.sizes + 1), ids, spans)


def _padded(stream: Stream, padding: int, width: int, level: int) -> Stream:
    """Pad both ends of each stretch between breaks of at least ``level``. Padding has an empty span."""
    opens = stream.breaks >= level
    starts = np.flatnonzero(opens)
    stretches = np.diff(np.searchsorted(starts, stream.documents))
    if level == SENTENCE:
        # An empty document is one empty sentence.
        starts = np.sort(np.append(starts, stream.documents[:-1][stretches == 0]))
        stretches = np.maximum(stretches, 1)
    sizes = np.diff(starts, append=len(opens))
    new_starts = starts + 2 * width * np.arange(len(starts))
    places = ranges(new_starts + width, sizes)
    ids = np.full(len(opens) + 2 * width * len(starts), padding, np.uint32)
    breaks = np.full(len(ids), TOUCH, np.uint8)
    ids[places], breaks[places] = stream.ids, np.where(opens, TOUCH, stream.breaks)
    breaks[new_starts] = np.append(stream.breaks, SENTENCE)[starts]
    spans = stream.spans
    if len(spans):
        spans = np.zeros((len(ids), 2), np.uint32)
        spans[places] = stream.spans
        first = new_starts + width
        for step in range(width):
            spans[new_starts + step] = spans[first, :1]
            spans[first + sizes + step] = spans[first + sizes - 1, 1:]
    return Stream(ids, breaks, stream.documents + 2 * width * offsets_from(stretches), spans)
