"""Connecting to a Dask scheduler."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import metadata

from tallygram._version import __version__
from tallygram.core.errors import ClusterError, first_line, require
from tallygram.core.options import spell
from tallygram.core.running.budget import LEAST_BYTES, current, resources
from tallygram.core.running.workspace import check_version

PATIENCE_SECONDS = 10
# Dask starts to spill to disk at this share of a worker's memory, so our tasks stay below it.
_WORKER_SHARE = 0.6


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Run the shards of the work inside the block on the cluster at ``address``."""
    distributed = require("distributed", "cluster")
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"Cannot reach a scheduler at {address} ({first_line(error)}); check the address and that it runs."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, PATIENCE_SECONDS)
        except TimeoutError as error:
            raise ClusterError(f"The scheduler at {address} has no workers; start some with dask worker.") from error
        # Asked through the standard library, since a worker with another version may lack any function of ours.
        for version in client.run(metadata.version, "tallygram", on_error="return").values():
            check_version(version if isinstance(version, str) else None, __version__)
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        shares = [worker["memory_limit"] / worker["nthreads"] for worker in workers if worker["memory_limit"]]
        memory = current().memory or (max(int(_WORKER_SHARE * min(shares)), LEAST_BYTES) if shares else None)
        try:
            with resources(memory=memory, executor=client.get_executor(pure=False)):
                yield
        except (distributed.KilledWorker, distributed.comm.CommClosedError, CancelledError) as error:
            raise ClusterError(
                f"The cluster at {address} kept losing workers or went away; see its logs, or lower {spell('memory')}."
            ) from error
