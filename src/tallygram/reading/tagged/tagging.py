"""Tagging documents with a spaCy pipeline, on all cores. Their text stays as it was written.

Documents are cut into passages, since spaCy's memory grows with a text's length. It is given each with single spaces,
since it would parse a line break as a word, and its tokens are then found again in the written text.
"""

import multiprocessing
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Ints
from tallygram.core.errors import InputError
from tallygram.core.options import spell
from tallygram.core.progress import track
from tallygram.core.running.threads import thread_count, working_memory
from tallygram.core.running.workers import helping_map
from tallygram.core.strings import Strings, substrings
from tallygram.reading.documents import Documents
from tallygram.reading.tagged.pipelines import find_pipeline, load_pipeline
from tallygram.reading.tagged.spacy_docs import from_docs
from tallygram.reading.tagged.tagged_text import TaggedText, tagged_text

_FIELD = "tagged_by"
TASK_BYTES = 30_000
# A worker takes some seconds to load the pipeline, so it is started for no less than this, and for up to a round.
WORKER_BYTES, _ROUND_BYTES = 200_000, 8_000_000
_MEMORY_PER_PROCESS = 400 << 20
_LINE_END, _PARAGRAPH_END = re.compile(rb"[\n\v\f]|\Z"), re.compile(rb"\n[ \t\r]*\n|[\v\f]|\Z")
# A long paragraph is cut after a sentence if possible, else after a word, else between characters.
_CUTS = (rb"\Z", rb"[a-z\x80-\xff]{3}[.!?]\s", "。".encode(), rb"\s", rb"(?![\x80-\xbf])")
_PASSAGE = re.compile(b"|".join(rb".{1,10000}" + cut for cut in _CUTS), re.DOTALL)


def with_tags(batches: Iterable[Documents], tagger: str) -> Iterator[Documents]:
    """These batches with their tokens, and with the pipeline's name and version as a field."""
    pipeline = find_pipeline(tagger)
    label = "{lang}_{name} {version}".format_map(load_pipeline(pipeline).meta)
    # A process that is itself one of a pool starts no workers, since its siblings use the other cores.
    cores = 1 if multiprocessing.parent_process() else thread_count()
    processes = max(min(cores, working_memory() // _MEMORY_PER_PROCESS), 1)
    for batch_round in _rounds(batches, processes * _ROUND_BYTES):
        untagged = [batch for batch in batch_round if not _is_tagged_by(batch, label)]
        annotations = dict(zip(untagged, _annotations(untagged, pipeline, processes), strict=True))
        for batch in batch_round:
            fields = batch.frame.with_columns(pl.repeat(label, pl.len()).alias(_FIELD))
            yield replace(batch, fields=fields, annotation=annotations.get(batch, batch.annotation))


def _rounds(batches: Iterable[Documents], most_bytes: int) -> Iterator[list[Documents]]:
    gathered, size = [], 0
    for batch in batches:
        gathered.append(batch)
        size += len(batch.texts.data)
        if size >= most_bytes:
            yield gathered
            gathered, size = [], 0
    yield gathered


def _is_tagged_by(batch: Documents, label: str) -> bool:
    fields = batch.frame
    return tagged_text(batch) is not None and _FIELD in fields.columns and set(fields[_FIELD]) == {label}


def _annotations(batches: list[Documents], pipeline: str | Path, processes: int) -> list[TaggedText]:
    if not sum(map(len, batches)):
        return [TaggedText.absent(0) for _ in batches]
    texts = Strings.concat([batch.texts for batch in batches])
    rows, starts, ends = _passages(texts, np.concatenate([batch.wrapped for batch in batches]))
    passages = substrings(texts.data, starts, ends)
    tasks = [passages.part(part.start, part.stop) for part in passages.parts(TASK_BYTES)]
    whole = TaggedText.joined(_run(tasks, pipeline, min(processes - 1, len(passages.data) // WORKER_BYTES)))
    # So far each passage has been a document of its own.
    shifts = np.repeat(starts - texts.offsets[rows], np.diff(whole.documents)).astype(np.uint32)
    documents = whole.documents[np.searchsorted(rows, np.arange(len(texts) + 1))]
    whole = replace(whole, spans=whole.spans + shifts[:, None], documents=documents, given=np.ones(len(texts), bool))
    return list(map(whole.take, np.split(np.arange(len(texts)), np.cumsum([len(batch) for batch in batches[:-1]]))))


def _passages(texts: Strings, wrapped: Bools) -> tuple[Ints, Ints, Ints]:
    """Each passage's document, start and end. Even an empty document has one."""
    data, found = texts.data.tobytes(), []
    for row, (start, stop) in enumerate(pairwise(texts.offsets.tolist())):
        if not data[start:stop].strip():
            found.append((row, start, start))
        for end in (_PARAGRAPH_END if wrapped[row] else _LINE_END).finditer(data, start, stop):
            found += [(row, *passage.span()) for passage in _PASSAGE.finditer(data, start, end.start())]
            start = end.end()
    rows, starts, ends = np.array(found, np.int64).T.copy()
    return rows, starts, ends


def _run(tasks: list[Strings], pipeline: str | Path, workers: int) -> list[TaggedText]:
    work, parts = partial(_tagged, pipeline), []
    results = helping_map(work, tasks, workers) if workers else (work(task) for task in tasks)
    with track("Tagging", sum(len(task.data) for task in tasks)) as advance, closing(results):
        try:
            for task, part in zip(tasks, results, strict=True):
                parts.append(part)
                advance(len(task.data))
        except ChildProcessError as error:
            raise InputError(
                f"A process that was tagging was killed or crashed; free some memory or give {spell('threads', 1)}."
            ) from error
    return parts


def _tagged(pipeline: str | Path, passages: Strings) -> TaggedText:
    """The tokens of some passages, with their spans in those."""
    written = passages.to_list()
    tagged = from_docs(load_pipeline(pipeline).pipe(" ".join(text.replace("\0", " ").split()) for text in written))
    found = tagged.annotation
    assert isinstance(found, TaggedText)
    # A pipeline may merge words into one token, and any white space may stand between those in the written text.
    spellings = [word.encode().split() for word in found.layers["word"].values.to_list()]
    words = np.split(found.layers["word"].codes[found.ids], found.documents[1:-1])
    spans = []
    for text, own in zip(map(str.encode, written), words, strict=True):
        end = 0
        for word in own.tolist():
            start = text.index(spellings[word][0], end)
            for piece in spellings[word]:
                end = text.index(piece, end) + len(piece)
            spans.append((start, end))
    return replace(found, spans=np.array(spans, np.uint32).reshape(-1, 2))
