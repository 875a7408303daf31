"""Containers whose checksums are sound but whose contents are not, as another program might write them."""

import copy
import random

import numpy as np
from safetensors.numpy import load_file

from tallygram.core import container


def forgeries(original, path, count):
    """Write ``count`` seeded changes of a container beside ``path``, and yield each one's path."""
    file = container.Container(original)
    for seed in range(count):
        rng, arrays, settings = random.Random(seed), load_file(original), copy.deepcopy(file.settings)
        name, change = rng.choice(sorted(arrays)), rng.randrange(4)
        if change == 0:
            arrays[name] = arrays[name][: rng.randrange(len(arrays[name]) + 1)]
        elif change == 1:
            holder = rng.choice([settings, *(value for value in settings.values() if isinstance(value, dict))])
            holder[rng.choice(sorted(holder))] = rng.choice([None, -1, 10**12, 0.5, "x", [], [10**9], {}, True])
        elif arrays[name].size:
            values = [0, -1, 255, 2**31 - 1, 2**62] + [np.nan, np.inf] * (arrays[name].dtype.kind == "f")
            arrays[name].flat[rng.randrange(arrays[name].size)] = np.array(rng.choice(values)).astype(
                arrays[name].dtype
            )
        # Windows cannot replace the last one while a model still maps it.
        forged = path.with_name(f"{seed}-{path.name}")
        container.save(forged, file.kind, file.version, settings, arrays)
        yield forged
