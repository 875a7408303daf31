"""Which n-grams rose or fell through time, and when.

The test is a trend test over documents. A document's residual is its count less what the overall rate predicts, over
its length plus the mean length, so that neither a very long nor a very short one decides. The residuals are correlated
with the documents' ranks in time, and that is set against its variance when the dates are shuffled. Where few documents
hold a word and the dates are lopsided, the normal curve has too thin a tail; the large-deviation rate of the ranks is
then used instead (Cramér 1938), much as G² is used instead of chi-squared.

*When* is the cut between two values at which G² is greatest for a change in the trend's direction.
"""

import math

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Floats, Ints, offsets_from, owners
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.core.errors import OptionError
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.running.threads import thread_each
from tallygram.core.table import Table
from tallygram.metadata.fields import groups, is_ordered
from tallygram.stats import association
from tallygram.stats.keywords.clusters import tested_grouping
from tallygram.stats.keywords.keyness import holm
from tallygram.stats.keywords.terms import counts_by_document
from tallygram.stats.row_ranking import entry_chunks, ranked_by_score
from tallygram.tokens.tokens import Tokens

_RANK_BINS = 256


def change_table(tokens: Tokens, orders: list[int], by: str, min_count: int, top: int | None) -> Table:
    values, group_of = groups(tokens.meta, by)
    if not is_ordered(values):
        raise OptionError(
            f"The values of {values.name} have no order to rise or fall through; "
            f"give {spell('by')} a date or a number, name a {spell('words')}, or compare the groups by keyness."
        )
    if values.name == "document":
        notice(f"Time is taken to be the documents' order; give {spell('by')} for a date.")
    elif values.has_nulls():
        notice(f"Left out the documents that have no {values.name}.")
    grouping = tested_grouping(tokens, orders, group_of, values.is_not_null().to_numpy())
    # From here on, documents are numbered through time.
    time_of, lengths = owners(grouping.bounds), grouping.owner_lengths
    has_text = lengths > 0
    if np.count_nonzero(held := np.bincount(time_of[has_text])) < 2:
        raise OptionError(f"Fewer than two values of {values.name} have text, so nothing can change; choose another.")
    ranks = (np.cumsum(held) - held / 2)[time_of[has_text]]
    times, weights = np.zeros((2, len(lengths)))
    times[has_text] = (ranks - ranks.mean()) / ranks.std()
    weights[has_text] = 1 / (lengths[has_text] + lengths[has_text].mean())
    earlier = offsets_from(np.bincount(time_of, lengths, len(values)).astype(np.int64))

    names, by_document = counts_by_document(tokens, orders, min_count)
    counts = by_document.by_column(grouping.owner_of, len(lengths))
    moments, cuts = np.zeros((len(names), 3)), np.zeros((len(names), 4), np.int64)
    shares = lengths * weights
    totals = np.array([shares.sum(), shares @ times, (shares**2).sum(), (shares**4).sum()])

    def measure(rows: slice) -> None:
        cells = counts.offsets[rows.start : rows.stop + 1], counts.columns, counts.counts
        _add_residuals(*cells, weights, shares, times, totals, moments[rows])
        _find_cuts(*cells, weights, time_of, earlier, moments[rows], cuts[rows])

    thread_each(measure, entry_chunks(counts.offsets))
    rows = np.flatnonzero(cuts[:, 0] >= max(min_count, 1))
    (count, before, cut, documents), size = cuts[rows].T, int(earlier[-1])
    # A word with no cut in its trend's direction has no trend worth the name.
    evidence = np.where(cut > 0, _evidence(moments[rows], times[has_text]), 0)
    change = np.nan_to_num(association.log_ratio(count - before, count, size - earlier[cut], size)[0]) * (cut > 0)
    p = holm(association.p_value(evidence))
    order = ranked_by_score(_rank_keys(change, evidence, p), top)
    columns = {"change": change, "p": p, "before": before, "after": count - before, "documents": documents}
    table = pl.DataFrame({"ngram": names.gather(rows), **columns, "evidence": evidence})[order]
    when = values.gather(pl.Series(cut[order]).replace(0, None))
    return Table.whole(table.insert_column(3, when.alias("when")), len(rows))


def _rank_keys(change: Floats, evidence: Floats, p: Floats) -> Floats:
    """Sure changes come first, rises and falls in turn. Each go by size times evidence.

    Evidence alone favours ``the``, and size alone the rarest words. New words start from nothing, so without the turns
    they would fill the first screen.
    """
    keys, scores = -len(p) - 1 / (1 + evidence), np.abs(change) * evidence
    for lag, is_side in (0, change > 0), (0.5, change < 0):
        rows = np.flatnonzero(is_side & (p < 0.05))
        keys[rows[ranked_by_score(scores[rows], None)]] = -np.arange(len(rows)) - lag
    return keys


@np.errstate(divide="ignore", invalid="ignore")
def _evidence(moments: Floats, times: Floats) -> Floats:
    """As a chi-squared with one degree of freedom. ``times`` have mean 0 and variance 1."""
    products, squares, fourths = moments.T
    normal = np.nan_to_num(products**2 / squares * (1 - 1 / len(times)), posinf=0) * (squares > 0)
    # The sum varies as would that of this many draws of a time, all of equal weight.
    draws = np.clip(np.nan_to_num(squares**2 / fourths), 1, len(times))
    bins = ((times - times.min()) / np.ptp(times) * _RANK_BINS).astype(np.int64)
    held = np.bincount(bins)
    points, chances = np.bincount(bins, times)[held > 0] / held[held > 0], held[held > 0] / len(times)
    evidence, tilts = normal, np.geomspace(1e-4, 30, 300)
    for signed in points, -points:
        tilted = chances * np.exp(np.outer(tilts, signed - signed.max()))
        means = tilted @ signed / tilted.sum(axis=1)
        rates = tilts * (means - signed.max()) - np.log(tilted.sum(axis=1))
        # The ratio to the normal curve's rate changes slowly, so it can be interpolated.
        evidence = np.minimum(evidence, normal * np.interp(np.sqrt(normal / draws), means, 2 * rates / means**2))
    return np.asarray(evidence)


@kernel
def _add_residuals(
    offsets: Ints, documents: Array, counts: Array, weights: Floats, shares: Floats, times: Floats,
    totals: Floats, moments: Floats,
) -> None:  # fmt: skip
    # For each row, the sums over all documents of residual times time, of its square and of its fourth power.
    # They start from `totals`, as if no document held the word, and are put right for those that do.
    for row in range(len(offsets) - 1):
        rate = 0.0
        for at in range(offsets[row], offsets[row + 1]):
            rate += counts[at] * weights[documents[at]] / totals[0]
        products, squares, fourths = -rate * totals[1], rate**2 * totals[2], rate**4 * totals[3]
        for at in range(offsets[row], offsets[row + 1]):
            document = documents[at]
            found, expected = counts[at] * weights[document], rate * shares[document]
            products += found * times[document]
            squares += (found - expected) ** 2 - expected**2
            fourths += (found - expected) ** 4 - expected**4
        # What is left of a word with one rate throughout is rounding.
        if squares > 1e-10 * rate**2 * totals[2]:
            moments[row, 0], moments[row, 1], moments[row, 2] = products, squares, fourths


@inline
def _log_likelihood(count: int, size: int) -> float:
    return count * math.log(count / size) if count else 0.0


@kernel
def _find_cuts(
    offsets: Ints, documents: Array, counts: Array, weights: Floats, time_of: Array, earlier: Ints,
    moments: Floats, cuts: Ints,
) -> None:  # fmt: skip
    # For each row: its count, its count before the cut, the first time after the cut, and how many documents hold it.
    # `earlier` has the length of all text before each time. Undated documents come last, and have no weight.
    # A rise is best cut just before a time at which the word occurs, and a fall just after one.
    size = earlier[-1]
    for row in range(len(offsets) - 1):
        start, end, total = offsets[row], offsets[row], 0
        while end < offsets[row + 1] and weights[documents[end]]:
            total += counts[end]
            end += 1
        cuts[row, 0], cuts[row, 3] = total, end - start
        best, first, passed, falls = -np.inf, start, 0, moments[row, 0] < 0
        while first < end:
            time, before = time_of[documents[first]], passed
            while first < end and time_of[documents[first]] == time:
                passed += counts[first]
                first += 1
            cut, before = (time + 1, passed) if falls else (time + 0, before)
            excess = float(before) * size - float(total) * earlier[cut]
            if excess > 0 if falls else excess < 0:
                fit = _log_likelihood(before, earlier[cut]) + _log_likelihood(total - before, size - earlier[cut])
                if fit > best:
                    best, cuts[row, 1], cuts[row, 2] = fit, before, cut
