"""The Dask cluster behind --scheduler."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from robosim.diagnostics import RobosimError, require_extra
from robosim_cli.terminal import UsageProblem, complain

if TYPE_CHECKING:
    from distributed import Client

_PATIENCE, _WATCH_PERIOD = 10.0, 2.0  # In s.


@contextmanager
def executor_at(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    require_extra("dask", "--scheduler")
    from distributed import Client

    for library in ("distributed", "distributed.client", "tornado.application", "asyncio"):  # They log every traceback.
        logging.getLogger(library).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UsageProblem(f"--scheduler: no Dask scheduler answers at {address!r}: {error}") from None
    finished = threading.Event()
    threading.Thread(target=_watch_workers, args=(client, address, finished), daemon=True).start()
    try:
        with client:
            yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
    except (RobosimError, ValueError):  # These are about the robot or the arguments.
        raise
    except Exception as error:  # Dask has no one class for a lost scheduler, a killed worker or a failed import.
        is_lost = isinstance(error, CancelledError | OSError)
        cause = "the connection was lost" if is_lost else f"{type(error).__name__}: {error}"
        raise UsageProblem(f"the Dask cluster at {address} failed, and nothing was written: {cause}") from None
    finally:
        finished.set()


def _watch_workers(client: "Client", address: str, finished: threading.Event) -> None:
    """A cluster may get new workers at any time, so being without them is no failure."""
    had_workers = True
    with suppress(Exception):  # The run itself reports a lost scheduler.
        while not finished.is_set():
            has_workers = bool(client.nthreads())  # type: ignore[no-untyped-call]
            if had_workers and not has_workers:
                complain(f"the cluster at {address} has no workers; waiting for one (Ctrl-C stops)", "note")
            had_workers = has_workers
            finished.wait(_WATCH_PERIOD)
