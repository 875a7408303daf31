"""`filter`: one pass that keeps the records that every rule lets through."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Unpack

import polars as pl

from tallygram.core.errors import OptionError, check_at_least
from tallygram.core.files import PathLike
from tallygram.core.notes import Notes
from tallygram.core.options import check_names, spell
from tallygram.core.progress import notice, tracked
from tallygram.core.running.budget import scalable
from tallygram.filtering.destinations import Destination, as_tables
from tallygram.filtering.folders import Counts, Log, check_outside, names_folder, notice_strays, shards_in
from tallygram.filtering.job import Job, Verdicts
from tallygram.filtering.judged import Judged
from tallygram.filtering.options import FilterOptions, RuleOptions
from tallygram.filtering.record_sources import corpus_of_records
from tallygram.filtering.rules import checked
from tallygram.sources.index_files import index_paths
from tallygram.sources.options import Source


@scalable
def filter(
    source: Source,
    output: PathLike | None = None,
    *,
    rejected: PathLike | None = None,
    format: str | None = None,
    top: int | None = None,
    **options: Unpack[FilterOptions],
) -> pl.DataFrame:
    """Keep the records that pass every rule: the rows of a table, the lines of a text file, or whole documents.

    Returns them as a table; or writes them to ``output``, and returns ``rule dropped left``. In their own format
    they are written byte for byte, but for stripped lines. The rules run in the order repeated lines, length,
    repetition, overlap, language, perplexity, label, duplicates, and a record counts against the first that it fails.

    Parameters
    ----------
    output, rejected
        The files for the kept records and for the others; ``"-"`` is standard output. A folder, such as ``"clean/"``,
        gets a shard for each input file, and a stopped run goes on from the finished ones.
    format
        Such as ``"jsonl"``, in place of what the extension says.
    top
        Stop after keeping this many.
    options
        The rules, as for ``tallygram filter``; those of `read`; and ``memory``, ``executor`` and ``scratch``.

    Examples
    --------
    >>> texts = ["Where is the station?", "Wo ist der Bahnhof?", "where is the station", "Hi"]
    >>> filter(texts, language="en", min_words=2, dedupe=True)["text"].to_list()
    ['Where is the station?']
    """
    check_at_least(spell("top"), top, 0)
    check_names("rule or reading option", options, FilterOptions.__annotations__)
    given = checked(options)
    is_sharded = output is not None and names_folder(output, source)
    if is_sharded and top is not None:
        raise OptionError(f"{spell('top')} takes a sample; write that to a file, and not to the folder {output}.")
    places = [None if path is None or is_sharded else Destination.of(path, format) for path in (output, rejected)]
    reading = {name: value for name, value in options.items() if name not in RuleOptions.__annotations__}
    into_table = output is None or format is not None or bool(places[0] and places[0].format)
    corpus = corpus_of_records(source, reading, into_table=into_table)
    job, tally = Job(corpus, given, reading), _Tally(top)
    job.files_read += index_paths(source)
    with ExitStack() as cleanup:
        if output is not None and is_sharded:
            check_outside(output, source)
            check_outside(rejected or output, source)
            _write_shards(job, tally, output, rejected, format, cleanup)
            return tally.report(job.rule_names)
        _check_apart(job, places)
        (parts,) = job.verdicts([corpus], cleanup, with_dropped=rejected is not None)
        table = _write(job, parts, tally, *places)
    report = tally.report(job.rule_names)
    return report if table is None else table


def _write(
    job: Job, parts: Verdicts, tally: _Tally, kept_in: Destination | None, dropped_in: Destination | None = None
) -> pl.DataFrame | None:
    """Returns the kept records if they have nowhere to go."""
    scores = partial(_scores, verdict=False) if "scores" in job.given else None
    table, kept = None, tally.kept(parts())
    if kept_in is None:
        table = pl.concat(as_tables(kept, scores), how="diagonal_relaxed")
    else:
        kept_in.write(kept, scores)
    if dropped_in is not None:
        dropped_in.write((part.take(part.failing) for part in parts()), scores and partial(_scores, verdict=True))
    return table


def _write_shards(
    job: Job, total: _Tally, output: PathLike, rejected: PathLike | None, format: str | None, cleanup: ExitStack
) -> None:
    corpora = job.corpus.each_file(notes := Notes())
    files = [corpus.files[0] for corpus in corpora]
    if rejected is not None and Path(rejected).suffix and not names_folder(rejected, None):
        raise OptionError(
            f"The kept records go to a folder, so {spell('rejected')} must name one too, such as dropped/."
        )
    as_text = job.corpus.options.docs != "file" and "scores" not in job.given
    folders = [shards_in(folder, files, format, as_text=as_text) for folder in (output, rejected) if folder is not None]
    _check_apart(job, list(chain.from_iterable(folders)))
    places = list(zip(*folders, strict=True))
    paths = [[Path(place.path) for place in own] for own in places]
    # Under these rules, what one shard keeps depends on what the others hold.
    is_joint = not job.given.keys().isdisjoint({"dedupe", "strip_repeated_lines"})
    inputs = job.corpus.files if is_joint else set(job.corpus.files) - set(files)
    log = Log(output, {**job.given, **job.reading, "format": format, "inputs": sorted(file.path for file in inputs)})
    finished = list(map(log.finished, files, paths))
    waiting = [at for at, counts in enumerate(finished) if counts is None]
    for counts in finished:
        total.add(counts or Counts(0, Counter()))
    if len(waiting) < len(files):
        notice(f"An earlier run with the same rules finished {len(files) - len(waiting):,} of {len(files):,} shards.")
    if not waiting:
        return
    # A duplicate's first copy may be in a finished shard, so those are judged again, though not written.
    judged = range(len(files)) if "dedupe" in job.given else waiting
    verdicts = job.verdicts([corpora[at] for at in judged], cleanup, with_dropped=rejected is not None)
    log.clear([path for at in waiting for path in paths[at]])
    notice_strays(output, list(chain.from_iterable(paths)))
    for at, parts in tracked("Shards", zip(judged, verdicts, strict=True), len(judged)):
        if finished[at] is None:
            _write(job, parts, tally := _Tally(None), *places[at])
            log.add(files[at], paths[at], tally.counts)
            total.add(tally.counts)
    # The search for repeated lines has read everything, and told what there was to tell.
    if "strip_repeated_lines" not in job.given:
        notes.tell()


def _check_apart(job: Job, destinations: Sequence[Destination | None]) -> None:
    written = [place.file.resolve() for place in destinations if place and place.file]
    if len(set(written)) < len(written):
        raise OptionError(f"The kept and the rejected records would both go to {written[0]}; name two files.")
    existing = {_identity(path): path for path in written if path.is_file()}
    for other in (Path(name).expanduser() for name in (job.files_read if existing else ())):
        if other.is_file() and (path := existing.get(_identity(other))):
            raise OptionError(f"{path} is an input too, and would be lost; write to another file.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


def _scores(part: Judged, *, verdict: bool) -> pl.DataFrame:
    return part.named_scores(part.rows.columns, verdict=verdict)


class _Tally:
    """Counts what is kept and dropped as it passes, and stops at ``top``."""

    def __init__(self, top: int | None) -> None:
        self._top, self._kept, self._dropped = top, 0, Counter[str]()

    @property
    def counts(self) -> Counts:
        return Counts(self._kept, self._dropped)

    def add(self, counts: Counts) -> None:
        self._kept, self._dropped = self._kept + counts.kept, self._dropped + counts.dropped

    def kept(self, parts: Iterable[Judged]) -> Iterator[Judged]:
        """The records that passed, in at least one part."""
        is_empty = True
        for part in parts:
            # An empty file says nothing of the layout.
            if not part.is_blank:
                self._dropped += part.dropped
                places = part.passing[: None if self._top is None else self._top - self._kept]
                self._kept, is_empty = self._kept + len(places), False
                yield part.take(places)
                if self._kept == self._top:
                    return
        if is_empty:
            yield part

    def report(self, rules: list[str]) -> pl.DataFrame:
        seen = self._kept + self._dropped.total()
        dropped = pl.Series("dropped", [self._dropped[rule] for rule in rules], pl.Int64)
        if self._kept != self._top:
            causes = ", ".join(f"{rule} {count:,}" for rule, count in zip(rules, dropped, strict=True))
            notice(f"Kept {self._kept:,} of {seen:,}." + f" Dropped by {causes}." * bool(rules))
        return pl.DataFrame([pl.Series("rule", rules, pl.String), dropped, (seen - dropped.cum_sum()).alias("left")])
