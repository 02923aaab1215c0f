"""Choose an executor from the options `--workers` and `--cluster`."""

import re
from importlib.util import find_spec

from shoalwatch.core.errors import ShoalwatchError, UsageError
from shoalwatch.executors.base import Executor
from shoalwatch.executors.in_process import InProcessExecutor

MAX_WORKERS = 256
_ADDRESS = re.compile(r"((tcp|tls|wss?)://)?([\w.-]+|\[[\w:]+\]):(?P<port>\d{1,5})", re.ASCII)


def make_executor(workers: int = 1, cluster: str | None = None) -> Executor:
    """Check the options. No process starts, and no connection is made, before `Executor.start`."""
    if not 1 <= workers <= MAX_WORKERS:
        raise UsageError(f"--workers is {workers}; give a number from 1 to {MAX_WORKERS}.")
    if cluster and workers > 1:
        raise UsageError("Give --workers or --cluster, not both: a cluster brings its own workers.")
    if cluster:
        return _dask_executor(cluster)
    if workers == 1:
        return InProcessExecutor()

    from shoalwatch.executors.process_pool import ProcessPoolExecutor  # kept out of every start-up

    return ProcessPoolExecutor(workers)


def _dask_executor(address: str) -> Executor:
    if not ((parts := _ADDRESS.fullmatch(address)) and int(parts["port"]) < 1 << 16):
        raise UsageError(
            f"--cluster is {address}. Give the address that the scheduler printed when it started, "
            "such as tcp://10.0.0.5:8786."
        )
    if not find_spec("distributed"):
        raise ShoalwatchError('--cluster needs Dask. In the shoalwatch folder, run: pip install ".[cluster]"')

    from shoalwatch.executors.dask_cluster import DaskExecutor

    return DaskExecutor(address)
