"""The Dask cluster behind --scheduler."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from robosim.diagnostics import require_extra
from robosim_cli.terminal import UsageProblem, complain

_PATIENCE = 10.0  # In s.


@contextmanager
def executor_at(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    require_extra("dask", "--scheduler")
    from distributed import Client

    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise UsageProblem(f"--scheduler: no Dask scheduler answers at {address!r}: {error}") from None
    with client:
        if not client.nthreads():  # type: ignore[no-untyped-call]
            complain(f"the cluster at {address} has no workers yet; waiting for one", "note")
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
