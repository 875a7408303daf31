"""Dealing labelled documents into folds, whatever their order."""

import numpy as np
import polars as pl

from tallygram.classify.learning.groups import Groups, is_constant
from tallygram.core.arrays import Bools, Ints, Keys
from tallygram.core.errors import InputError, OptionError, listing
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.metadata.dates import read_dates
from tallygram.metadata.fields import field


def deal(groups: Groups, label_of: Ints, folds: int) -> Ints:
    """Each document's fold. Each label's groups are spread evenly, and so are the groups that mix labels."""
    if groups.name is None:
        return _ranks(groups.keys, label_of) % folds
    is_mixed = ~is_constant(label_of, groups.keys)
    # Mixed groups start one fold on, or a single group of each kind would leave nothing to train on.
    return (_ranks(groups.keys, np.where(is_mixed, -1, label_of)) + is_mixed) % folds


def _ranks(keys: Keys, label_of: Ints) -> Ints:
    """Each document's number, from 1, among its label's different keys."""
    table = pl.DataFrame({"key": keys, "label": label_of})
    return table.select(pl.col("key").rank("dense").over("label")).to_series().to_numpy().astype(np.int64)


def in_several_folds(fold_of: Ints, label_of: Ints) -> Bools:
    """Which labels still have something to learn from when one fold is held out."""
    some_fold = np.zeros(label_of.max() + 1, np.int64)
    some_fold[label_of] = fold_of
    return np.bincount(label_of, fold_of != some_fold[label_of]) > 0


def split_by_time(meta: pl.DataFrame, name: str, folds: int) -> tuple[Ints, Ints]:
    """The earlier documents, and about the latest one in ``folds``. No date is on both sides."""
    written = field(meta, name)
    times = read_dates(written) if written.dtype == pl.String else written
    if not (times.dtype.is_numeric() or times.dtype.is_temporal()) or not times.count():
        raise OptionError(f"The field {written.name!r} holds no dates or numbers; choose another {spell('time')}.")
    if times.has_nulls():
        notice(f"Left out for having no {written.name}: {listing(meta['document'].filter(times.is_null()))}.")
    ranks = times.rank("min").fill_null(0).to_numpy()
    starts = np.unique(ranks[ranks > 1]).astype(np.int64)
    if not len(starts):
        raise InputError(f"All the documents have the same {written.name}; choose another {spell('time')}.")
    cut = starts[np.abs(starts - 1 - times.count() * (1 - 1 / folds)).argmin()]
    earlier, later = np.flatnonzero((ranks > 0) & (ranks < cut)), np.flatnonzero(ranks >= cut)
    first = times.gather(later).min()
    notice(f"Testing on the {len(later):,} documents from {first!s} on, after training on earlier ones.")
    return earlier, later
