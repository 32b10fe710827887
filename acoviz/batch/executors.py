"""The executors that acoviz starts itself: a pool on this machine, or a Dask cluster's."""

from __future__ import annotations

import os
import signal
import threading
import time
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from acoviz.errors import AcovizError, AcovizWarning, worker_failed

_CONNECT_SECONDS = 30


def core_count() -> int:
    """The cores that this process may use, a container's quota considered."""
    from loky import cpu_count

    return int(cpu_count())


def _start_worker(parent: int) -> None:
    """Ctrl-C is the parent's to handle. If the parent is killed outright, its workers must notice."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def local_pool(jobs: int) -> Iterator[Executor]:
    """Unlike the standard pool, loky's can stop a busy worker, and does not run the user's script again."""
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs, initializer=_start_worker, initargs=(os.getpid(),))
    try:
        yield pool
    except BaseException as error:
        pool.shutdown(kill_workers=True)
        if isinstance(error, BrokenExecutor):
            raise worker_failed(error) from error
        raise
    pool.shutdown()


@contextmanager
def dask_cluster(address: str) -> Iterator[tuple[Executor, int | None]]:
    """The executor of a running scheduler, and how many threads its workers have, if it has any."""
    try:
        from distributed import Client
    except ImportError:
        raise AcovizError("a scheduler needs Dask", hint="pip install distributed") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        hint = "Give the address that `dask scheduler` prints."
        raise AcovizError(f"cannot reach a Dask scheduler at {address}: {error}", hint=hint) from None
    with client:
        threads = sum(client.nthreads().values())  # type: ignore[no-untyped-call]
        if not threads:
            warnings.warn(
                f"the scheduler at {address} has no workers yet: waiting for one", AcovizWarning, stacklevel=1
            )
        yield client.get_executor(pure=False), threads or None  # type: ignore[no-untyped-call]
