"""Which workers a call gets, within the limits that its host has set."""

import os
from functools import lru_cache

from . import _core
from ._files import Path, encoded

# Below this many stored values, waking threads takes longer than they save.
LEAST_PARALLEL_WORK = 50_000
NO_LIMIT = 2**31 - 1


@lru_cache(maxsize=32)
def _open(workers: int, threads: int, affinity: frozenset[int]) -> tuple["_core.Machine", int]:
    """Reading the topology takes longer than a small fit. A plan holds for one affinity."""
    return _core.open_machine(workers, threads)


def machine_for(
    n_jobs: int | None,
    work: int = NO_LIMIT,
    deterministic: bool = False,
    xml: Path | None = None,
    replicas: int = 0,
) -> "_core.Machine":
    """The workers follow `n_jobs`. The threads that run them also obey the OpenMP limit."""
    if n_jobs == 0:
        raise ValueError("n_jobs must be None, or a positive or negative number, not 0")
    limit, affinity = _core.thread_limit(), frozenset(os.sched_getaffinity(0))
    threads = limit if work >= LEAST_PARALLEL_WORK else 1
    if xml is not None:
        return _core.open_machine(max(n_jobs or 0, 0), threads, encoded(xml))[0]
    if n_jobs is None and deterministic:
        n_jobs = replicas or _core.DETERMINISTIC_WORKERS
    if n_jobs is None or n_jobs < 0:
        cores = _open(0, NO_LIMIT, affinity)[1]
        n_jobs = max(1, replicas, min(limit, cores + 1 + (n_jobs or -1)))
    return _open(n_jobs, threads, affinity)[0]
