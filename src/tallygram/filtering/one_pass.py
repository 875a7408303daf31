"""`filter`: one pass that keeps the records that every rule lets through."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from typing import Any, Unpack

import polars as pl

from tallygram.core.errors import OptionError, check_at_least
from tallygram.core.files import PathLike
from tallygram.core.options import check_names, spell
from tallygram.core.progress import notice
from tallygram.core.running.budget import current, scalable
from tallygram.core.running.workspace import Workspace, workspace
from tallygram.filtering.destinations import Destination, as_tables
from tallygram.filtering.judged import Judged, StoredJudged, judge
from tallygram.filtering.options import USUAL_THRESHOLD, FilterOptions, RuleOptions
from tallygram.filtering.record_sources import batches_of, corpus_of_records
from tallygram.filtering.rules import DUPLICATES, Rule, checked, rules_of
from tallygram.langid.answer_tables import in_order
from tallygram.reading.corpus import Corpus
from tallygram.sources import sharding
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
    they are written byte for byte. The rules run in the order length, language, perplexity, label, duplicates, and
    a record counts against the first that it fails.

    Parameters
    ----------
    output, rejected
        The files for the kept records and for the others; ``"-"`` is standard output.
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
    kept_in, dropped_in = (None if path is None else Destination.of(path, format) for path in (output, rejected))
    rules = list(rules_of(given))
    reading = {name: value for name, value in options.items() if name not in RuleOptions.__annotations__}
    corpus = corpus_of_records(source, reading, into_table=kept_in is None or kept_in.format is not None)
    _check_apart(corpus, given, kept_in, dropped_in)
    tally = _Tally(top)
    with ExitStack() as cleanup:
        parts = _verdicts(corpus, given, rules, cleanup, with_dropped=dropped_in is not None)
        scores = partial(_scores, verdict=False) if "scores" in given else None
        kept = tally.kept(parts())
        if kept_in is None:
            table = pl.concat(as_tables(kept, scores), how="diagonal_relaxed")
        else:
            kept_in.write(kept, scores)
        if dropped_in is not None:
            dropped_in.write((part.take(part.failing) for part in parts()), scores and partial(_scores, verdict=True))
    names = [rule.name for rule in rules if rule.passes is not None] + [DUPLICATES] * ("dedupe" in given)
    report = tally.report(names)
    return table if kept_in is None else report


def _check_apart(corpus: Corpus, given: Mapping[str, Any], *destinations: Destination | None) -> None:
    written = [place.file.resolve() for place in destinations if place and place.file]
    if len(set(written)) < len(written):
        raise OptionError(f"The kept and the rejected records would both go to {written[0]}; name two files.")
    models = [given[name] for name in ("identifier", "lm", "classifier") if isinstance(given.get(name), str)]
    for path in (path for path in written if path.is_file()):
        read = [*models, *(file.path for file in corpus.files)]
        if any(os.path.isfile(other) and path.samefile(other) for other in read):  # noqa: PTH113
            raise OptionError(f"{path} is an input too, and would be lost; write to another file.")


def _scores(part: Judged, *, verdict: bool) -> pl.DataFrame:
    return part.named_scores(part.rows.columns, verdict=verdict)


def _verdicts(
    corpus: Corpus, given: Mapping[str, Any], rules: Sequence[Rule], cleanup: ExitStack, *, with_dropped: bool
) -> Callable[[], Iterator[Judged]]:
    """A function that gives the judged records. They stream, unless they are needed twice or come from a cluster."""
    dedupe = "dedupe" in given
    shares = corpus.shares(sharding.TASK_BYTES) if current().executor else []
    if not (shares or dedupe or with_dropped):
        return lambda: in_order(partial(judge, rules=rules), batches_of(corpus))
    space = cleanup.enter_context(workspace())
    found: Iterable[StoredJudged]
    if shares:
        found = chain.from_iterable(space.map("Filtering", partial(_on_worker, given, space, with_dropped), shares))
    else:
        found = _stored(corpus, rules, space, with_texts=dedupe, with_dropped=with_dropped)
    if not dedupe:
        return partial(map, StoredJudged.load, list(found))
    from tallygram.filtering.copies import first_of_their_kind, without_copies

    stored, is_first = first_of_their_kind(found, given.get("threshold", USUAL_THRESHOLD))
    return lambda: without_copies(map(StoredJudged.load, stored), is_first)


def _stored(corpus: Corpus, rules: Sequence[Rule], space: Workspace, **wanted: bool) -> Iterator[StoredJudged]:
    return in_order(lambda batch: judge(batch, rules, **wanted).store(space), batches_of(corpus))


def _on_worker(given: Mapping[str, Any], space: Workspace, with_dropped: bool, share: Corpus) -> list[StoredJudged]:
    return list(_stored(share, list(rules_of(given)), space, with_texts="dedupe" in given, with_dropped=with_dropped))


class _Tally:
    """Counts what is kept and dropped as it passes, and stops at ``top``."""

    def __init__(self, top: int | None) -> None:
        self._top, self._kept, self._dropped = top, 0, Counter[str]()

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
