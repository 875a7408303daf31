"""Setting up the rules for a corpus, and judging its records: here or on a cluster."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from typing import Any

from tallygram.core.running.budget import current
from tallygram.core.running.workspace import Workspace, workspace
from tallygram.filtering.judged import Judged, StoredJudged, judge
from tallygram.filtering.options import USUAL_THRESHOLD
from tallygram.filtering.record_sources import batches_of
from tallygram.filtering.rules import DUPLICATES, MODELS, REPEATED_LINES, Edit, Rule, rules_of
from tallygram.langid.answer_tables import in_order
from tallygram.reading.corpus import Corpus
from tallygram.sources import sharding
from tallygram.sources.index_files import index_paths
from tallygram.sources.opening import literal_tokens, second_source

Verdicts = Callable[[], Iterator[Judged]]
"""Gives the judged records of one corpus. It can be called twice if the dropped ones were asked for."""


class Job:
    def __init__(self, corpus: Corpus, given: Mapping[str, Any], reading: Mapping[str, Any]) -> None:
        self.corpus, self.given, self.reading = corpus, given, reading
        named = [*map(given.get, MODELS), corpus.options.meta, *(file.path for file in corpus.files)]
        self.files_read = [name for name in named if isinstance(name, str | os.PathLike)]
        # The options, with what workers cannot read for themselves.
        self._ready = dict(given)
        if "against" in given:
            other = second_source(given["against"], reading)
            self.files_read += [*index_paths(other), *(file.path for file in getattr(other, "files", ()))]
            self._ready["against"] = literal_tokens(other, {})
        self._rules = list(rules_of(self._ready))

    @property
    def rule_names(self) -> list[str]:
        own = [rule.name for rule in self._rules if rule.passes is not None]
        return [REPEATED_LINES] * ("strip_repeated_lines" in self.given) + own + [DUPLICATES] * ("dedupe" in self.given)

    def verdicts(self, corpora: Sequence[Corpus], cleanup: ExitStack, *, with_dropped: bool) -> Iterator[Verdicts]:
        """For each part of the corpus. Records stream, unless they are needed twice or come from a cluster."""
        rules, edit, dedupe = self._rules, None, "dedupe" in self.given
        if "strip_repeated_lines" in self.given:
            from tallygram.filtering.boilerplate import repeated_lines, stripped

            lines = repeated_lines(self.corpus, self.given.get("line_records"))
            edit = partial(stripped, lines, self.corpus.options)
        shares = [corpus.shares(sharding.TASK_BYTES) if current().executor else [] for corpus in corpora]
        if not (all(shares) or dedupe or with_dropped):
            return (partial(in_order, partial(judge, rules=rules, edit=edit), batches_of(corpus)) for corpus in corpora)
        space = cleanup.enter_context(workspace())
        found: Iterable[Iterable[StoredJudged]]
        if all(shares):
            work = partial(_on_worker, self._ready, edit, space, with_dropped)
            results = space.map("Filtering", work, list(chain.from_iterable(shares)))
            found = (chain.from_iterable(islice(results, len(own))) for own in shares)
        else:
            found = (
                _stored(corpus, rules, edit, space, with_texts=dedupe, with_dropped=with_dropped) for corpus in corpora
            )
        if not dedupe:
            return (partial(map, StoredJudged.load, list(parts)) for parts in found)
        from tallygram.filtering.copies import first_of_their_kind, without_copies

        threshold = self.given.get("threshold", USUAL_THRESHOLD)
        return (partial(without_copies, *judged) for judged in first_of_their_kind(found, threshold))


def _stored(
    corpus: Corpus, rules: Sequence[Rule], edit: Edit | None, space: Workspace, **wanted: bool
) -> Iterator[StoredJudged]:
    return in_order(lambda batch: judge(batch, rules, edit, **wanted).store(space), batches_of(corpus))


def _on_worker(
    given: Mapping[str, Any], edit: Edit | None, space: Workspace, with_dropped: bool, share: Corpus
) -> list[StoredJudged]:
    rules = list(rules_of(given))
    return list(_stored(share, rules, edit, space, with_texts="dedupe" in given, with_dropped=with_dropped))
