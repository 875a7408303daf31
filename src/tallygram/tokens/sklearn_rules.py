"""Tokens by the rules of scikit-learn's vectorisers, for users who need the very same matrix.

Its words are runs of two or more of Python's ``\\w``; its characters are all of the text, with each run of
white space as one space. Case is `str.lower`'s, nothing is normalised, and only a document ends an n-gram.
"""

import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from tallygram.core.arrays import Bools, Bytes, Ids, Ints, offsets_from
from tallygram.core.compiling.kernels import bytes_between, kernel, trailing_zeros
from tallygram.core.running.threads import thread_map
from tallygram.core.strings import Strings
from tallygram.reading.documents import Documents
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning import code_points as char
from tallygram.tokens.scanning.character_tables import decode, encode
from tallygram.tokens.scanning.scanner import SENTENCE
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.stream import Stream, no_spans
from tallygram.tokens.tokenizer import tokenize_batches
from tallygram.tokens.tokens import Tokens

# A character's entry is its lower case, with these flags above it.
_CODE, _WORD, _BLANK, _IRREGULAR = (1 << 21) - 1, 1 << 21, 1 << 22, 1 << 23
_SPACED = TokenSettings(pretokenized=True, gaps=False)
_CHARACTERS = TokenSettings(unit="char", pretokenized=True)


@cache
def _entries(keep_case: bool) -> Ids:
    """Asked of Python itself, so that they follow its version of Unicode as scikit-learn does."""
    entries = np.arange(sys.maxunicode + 1, dtype="<u4")
    everything = entries.tobytes().decode("utf-32-le", "surrogatepass")
    for pattern, flag in ((r"\w+", _WORD), (r"\s+", _BLANK)):
        for run in re.finditer(pattern, everything):
            entries[run.start() : run.end()] |= flag
    if not keep_case:
        lowered = everything.replace("\u0130", "i").lower().encode("utf-32-le", "surrogatepass")
        codes = np.frombuffer(lowered, "<u4")
        for code in np.flatnonzero(codes != entries & _CODE).tolist():
            # A sigma depends on its neighbours, and a few letters change their number of bytes.
            is_irregular = chr(code) == "\u03a3" or len(chr(code).encode()) != len(chr(codes[code]).encode())
            entries[code] = entries[codes[code]] | _IRREGULAR * is_irregular
    return entries


def sklearn_words(batches: Iterable[Documents], keep_case: bool, stopwords: Iterable[str] = ()) -> Tokens:
    entries = _entries(keep_case)

    def spaced(batch: Documents) -> Documents:
        texts = batch.texts
        out = np.empty(len(texts.data), np.uint8)
        if not _keep_words(texts.data, texts.offsets, entries, keep_case, out):
            return spaced(_lowered(batch))
        return replace(batch, texts=Strings(out, texts.offsets))

    tokens = tokenize_batches(thread_map(spaced, batches), _SPACED)
    if not (listed := list(stopwords)):
        return tokens
    dropped = np.zeros(len(tokens.vocabulary) + 1, np.bool_)
    dropped[np.minimum(tokens.vocabulary.ids_of(Strings.from_texts(listed)), len(tokens.vocabulary))] = True
    return tokens.without(dropped[:-1])


def sklearn_characters(batches: Iterable[Documents], keep_case: bool) -> Tokens:
    entries, seen = _entries(keep_case), np.zeros(sys.maxunicode + 1, np.bool_)

    def coded(batch: Documents) -> tuple[Ids, Ints, int]:
        texts = batch.texts
        codes, sizes = np.empty(len(texts.data), np.uint32), np.empty(len(batch), np.int64)
        if not _characters(texts.data, texts.offsets, entries, codes, sizes):
            return coded(_lowered(batch))
        codes = codes[: sizes.sum()]
        return codes, sizes, _mark(codes, seen)

    ids, sizes, highest = np.empty(0, np.uint32), [np.empty(0, np.int64)], 0
    for codes, batch_sizes, batch_highest in thread_map(coded, batches):
        ids.resize(len(ids) + len(codes), refcheck=False)
        ids[len(ids) - len(codes) :] = codes
        sizes.append(batch_sizes)
        highest = max(highest, batch_highest)
    used = np.flatnonzero(seen[: highest + 1])
    id_of = np.empty(highest + 1, np.uint32)
    id_of[used] = np.arange(len(used))
    _renumber(ids, id_of)
    lengths = np.concatenate(sizes)
    documents, breaks = offsets_from(lengths), np.zeros(len(ids), np.uint8)
    breaks[documents[:-1][lengths > 0]] = SENTENCE
    vocabulary = Vocabulary(Strings.from_texts(map(chr, used.tolist())))
    stream, fields = Stream(ids, breaks, documents, no_spans()), [range(1, len(lengths) + 1)]
    return Tokens(stream, vocabulary, _CHARACTERS, fields, np.ones_like(lengths), lengths, None)


def _lowered(batch: Documents) -> Documents:
    return replace(batch, texts=Strings.from_texts(text.lower() for text in batch.texts.to_list()))


@kernel
def _keep_words(text: Bytes, offsets: Ints, entries: Ids, keep_case: bool, out: Bytes) -> bool:
    # Copies the words, in lower case, and blanks all else. Gives up at a capital that needs `str.lower`.
    # A first pass without branches settles ASCII, and a second skips to the other characters.
    shift = np.uint8(0 if keep_case else char.LOWER_CASE_BIT)
    for at in range(len(text)):
        byte = text[at]
        is_capital = np.uint8(byte - char.CAPITAL_A) < 26
        is_letter = (np.uint8((byte | char.LOWER_CASE_BIT) - char.A) < 26) | (byte >= char.ASCII_END)
        is_kept = is_letter | (np.uint8(byte - char.ZERO) < 10) | (byte == char.UNDERSCORE)
        out[at] = np.uint8(byte + shift * np.uint8(is_capital)) if is_kept else np.uint8(char.SPACE)
    at = 0
    while at < len(text):
        if at + 64 <= len(text):
            plain = trailing_zeros(bytes_between(text, at, np.uint8(char.ASCII_END), np.uint8(255)))
            at += plain
            if plain == 64:
                continue
        code, after = decode(text, at, len(text))
        entry = entries[code]
        if entry & _IRREGULAR:
            return False
        lower = int(entry & _CODE)
        if not entry & _WORD:
            for place in range(at, after):
                out[place] = char.SPACE
        elif lower != code and code >= char.ASCII_END:
            encode(lower, out, at, after)
        at = after
    for document in range(len(offsets) - 1):
        _blank_lone_characters(out, offsets[document], offsets[document + 1])
    return True


@kernel
def _blank_lone_characters(text: Bytes, start: int, end: int) -> None:
    # scikit-learn drops words of one character. Only a word whose second byte is a space or continues its first
    # character can be one, and masks of 64 bytes find those few.
    one = np.uint64(1)
    for block in range(start, end, 63):
        size = min(63, end - block)
        suspects = (one << np.uint64(size)) - one
        if block + 64 <= end:
            spaces = bytes_between(text, block, np.uint8(char.SPACE), np.uint8(char.SPACE))
            tails = bytes_between(text, block, np.uint8(char.FIRST_TAIL), np.uint8(char.LAST_TAIL))
            suspects &= ~spaces & (spaces << one | one) & (spaces | tails) >> one
        while suspects:
            at = block + trailing_zeros(suspects)
            suspects &= suspects - one
            if at == start or text[at - 1] == char.SPACE:
                after = decode(text, at, end)[1]
                if after == end or text[after] == char.SPACE:
                    for place in range(at, after):
                        text[place] = char.SPACE


@kernel
def _characters(text: Bytes, offsets: Ints, entries: Ids, codes: Ids, sizes: Ints) -> bool:
    # Writes the code points in lower case, and each document's number of them. Gives up as `_keep_words` does.
    count = 0
    for document in range(len(sizes)):
        at, end, first, was_blank = offsets[document], offsets[document + 1], count, False
        while at < end:
            code, at = decode(text, at, end)
            entry = entries[np.uint64(code)]
            if entry & _IRREGULAR:
                return False
            is_blank = (entry & _BLANK) != 0
            if is_blank & was_blank:
                codes[count - 1] = char.SPACE
            else:
                codes[np.uint64(count)] = entry & _CODE
                count += 1
            was_blank = is_blank
        sizes[document] = count - first
    return True


@kernel
def _mark(codes: Ids, seen: Bools) -> int:
    # Threads share `seen`; writing only what is new keeps them off each other's cache lines.
    highest = 0
    for at in range(len(codes)):
        highest = max(highest, int(codes[at]))
        if not seen[codes[at]]:
            seen[codes[at]] = True
    return highest


@kernel
def _renumber(ids: Ids, new_ids: Ids) -> None:
    for at in range(len(ids)):
        ids[at] = new_ids[ids[at]]
