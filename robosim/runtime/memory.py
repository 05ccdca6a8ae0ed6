"""Refusing a request that cannot fit, before any of it is allocated."""

from contextlib import suppress
from pathlib import Path

from robosim.diagnostics import RobosimError

_NEVER_A_PROBLEM = 1 << 26


class TooLargeError(RobosimError, MemoryError, ValueError):
    """What was asked for does not fit in this machine's memory."""


def require_memory(reals: int, what: str, advice: str) -> None:
    """Raise unless there is room for so many float64 numbers."""
    needed = 8 * reals
    if needed > _NEVER_A_PROBLEM and needed > (free := _free_bytes()):
        raise TooLargeError(
            f"{what} needs {needed / 2**30:,.1f} GiB of memory, but {free / 2**30:.1f} GiB are free; {advice}"
        )


def _free_bytes() -> float:
    import psutil

    bounds = [psutil.virtual_memory().available]
    for limit in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            bounds.append(int(Path(limit).read_text()))
    with suppress(ImportError):
        import resource

        bounds += [b for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA) if (b := resource.getrlimit(kind)[0]) > 0]
    return float(min(bounds))
