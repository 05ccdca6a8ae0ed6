"""Work shared among threads that live for one call, which leaves nothing behind for a fork to break."""

import threading
from collections.abc import Callable, Iterator
from itertools import takewhile

from robosim.kernels.backend.workers import core_count
from robosim.runtime.arguments import whole_number

_JOBS_A_THREAD = 8
_NEVER = threading.Event()


def thread_count(threads: int | None) -> int:
    """Return the number asked for, or that of the cores which this process may use."""
    if threads is not None:
        return whole_number("threads", threads, 1)
    return core_count()


def split(count: int, threads: int, multiple: int, longest: int) -> list[range]:
    """Cut `range(count)` into jobs whose length is a multiple of the lanes, enough for the threads to share."""
    length = min(longest, count if threads == 1 else count // (threads * _JOBS_A_THREAD))
    length = max(length + -length % multiple, multiple)
    return [range(start, min(start + length, count)) for start in range(0, count, length)]


def share(jobs: list[range], threads: int, work: Callable[[Iterator[range], threading.Event], None]) -> None:
    """Have each thread, this one too, call `work` with the jobs that fall to it.

    After an exception, Ctrl-C included, the event is set, no job is handed out, and the others are waited for.
    """
    if threads == 1:
        return work(iter(jobs), _NEVER)
    pending, failures, stop = iter(jobs), list[BaseException](), threading.Event()

    def serve() -> None:
        try:
            work(takewhile(lambda _: not stop.is_set(), pending), stop)
        except BaseException as error:
            failures.append(error)
            stop.set()

    others = [threading.Thread(target=serve, name="robosim") for _ in range(min(threads, len(jobs)) - 1)]
    try:
        for thread in others:
            thread.start()
        serve()
        for thread in others:
            thread.join()
    finally:
        stop.set()
        for thread in filter(threading.Thread.is_alive, others):
            thread.join()
    if failures:
        raise failures[0]
