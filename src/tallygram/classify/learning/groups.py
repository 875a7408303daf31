"""Which labelled documents belong together, so that testing on one after training on another would flatter a model."""

from itertools import filterfalse
from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools, Ints, Keys
from tallygram.core.errors import OptionError, listing
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.labelling.examples import Examples
from tallygram.metadata.fields import field

_PLACES_IN_FILE = ("line", "paragraph", "turn")
_NEVER_NESTED = {"document", "label", *_PLACES_IN_FILE}
# A field still nests if a few of its values are mislabelled, but not if nearly every group has a value of its own.
_LEAST_NESTED, _MOST_VALUES_PER_GROUP = 0.9, 0.75


class Groups(NamedTuple):
    keys: Keys
    """Equal within a group. They come from the texts alone, so neither order nor names play a part."""
    name: str | None = None
    """What the documents are grouped by, such as "file"; ``None`` if only copies of one text are grouped."""
    in_one_file: tuple[str, ...] = ()
    """The labels that have only one file, whose passages therefore fall in different folds."""

    def tell_of_parted_files(self) -> None:
        if self.in_one_file:
            notice(
                f"These labels have one file each, so their figures hold only within it: {listing(self.in_one_file)}."
            )


def groups_of(examples: Examples) -> Groups:
    """The values of the field ``examples.group``; or else the files, for each label that has several."""
    by_file = _by_file(examples)
    if examples.group is None:
        return by_file
    values = field(examples.documents.meta, examples.group)
    if values.dtype.is_nested() or values.dtype == pl.Object or not values.count():
        raise OptionError(f"The field {values.name!r} has no single values; choose another {spell('group')}.")
    return Groups(_keys(values, examples.hashes, by_file.keys), values.name)


def nested_fields(examples: Examples, groups: Groups) -> list[str]:
    """The fields, such as an author, whose values each span several groups but one label; the coarsest first."""
    meta = examples.documents.meta
    found: dict[bytes, str] = {}
    for name in filterfalse(_NEVER_NESTED.__contains__, meta.columns):
        if meta[name].dtype.is_nested() or meta[name].dtype == pl.Object or meta[name].n_unique() < 4:
            continue
        keys = _keys(field(meta, name), examples.hashes, groups.keys)
        if (
            len(distinct := np.unique(keys)) <= _MOST_VALUES_PER_GROUP * len(np.unique(groups.keys))
            and is_constant(examples.places, keys).mean() >= _LEAST_NESTED
            and (has_several := ~is_constant(keys, examples.places)).mean() >= 0.5
            and len(np.unique(examples.places[has_several])) > 1
        ):
            # Two fields that part the documents alike, such as an author's name and number, count once.
            found.setdefault(distinct.tobytes(), name)
    return [found[parts] for parts in sorted(found, key=len)]


def is_constant(values: Array, within: Array | pl.Series) -> Bools:
    """For each document, whether all that share its ``within`` share its value too."""
    value = pl.col("value")
    table = pl.DataFrame({"value": values, "within": within})
    return table.select((value.min() == value.max()).over("within")).to_series().to_numpy()


def _by_file(examples: Examples) -> Groups:
    files = _files(examples.documents.meta, examples.places)
    if files.n_unique() == len(files) or not files.count():
        return Groups(examples.hashes)
    keys = _keys(files, examples.hashes, examples.hashes)
    is_joined = keys != examples.hashes
    is_parted = is_joined & is_constant(keys, examples.places)
    names = tuple(examples.names[place] for place in np.unique(examples.places[is_parted]))
    return Groups(np.where(is_parted, examples.hashes, keys), "file" if (is_joined & ~is_parted).any() else None, names)


def _files(meta: pl.DataFrame, label_of: Ints) -> pl.Series:
    """The file or cell that each document was cut from. A file of several labels is a collection, and gives null."""
    files = meta.select(pl.concat_str(pl.col("^(folder|source)$"), separator="/", ignore_nulls=True)).to_series()
    origin = pl.when(pl.Series(is_constant(label_of, files))).then(files)
    document = pl.col("document").cast(pl.String)
    for place in filter(meta.columns.__contains__, _PLACES_IN_FILE):
        ending = ":" + pl.col(place).cast(pl.String)
        cell = pl.when(document.str.ends_with(ending)).then(pl.lit(files) + "/" + document.str.strip_suffix(ending))
        origin = pl.coalesce(origin, cell)  # type: ignore[assignment]
    return meta.select(origin).to_series()


def _keys(values: pl.Series, hashes: Keys, otherwise: Keys) -> Keys:
    """The sum of the hashes of the documents with each value, wrapping around; for a null, its key in ``otherwise``."""
    places = values.rank("dense").fill_null(0).to_numpy()
    sums = np.zeros(places.max() + 1, np.uint64)
    np.add.at(sums, places, hashes)
    return np.where(places > 0, sums[places], otherwise)
