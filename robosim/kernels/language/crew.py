"""Compiling on several cores. Other processes take jobs from the far end of the list, and fill the cache."""

import json
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from importlib import import_module

from robosim.kernels.language.cache import cache_folder, say

Job = tuple[str, str, int]  # A stage's module and name, and the width.

_JOBS_WORTH_A_PROCESS, _MOST_PROCESSES = 10, 8
_START = "import json, sys; sys.path[:] = json.loads(input()); import robosim.kernels.language.crew as c; c.serve()"


def core_count() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def compile_side_by_side(jobs: Sequence[Job], compile_here: Callable[[Job], object]) -> None:
    """Have each job compiled, here or into the cache. One that another process fails at is merely left undone."""
    can_share = cache_folder() and sys.executable and not getattr(sys, "frozen", False)
    helpers = min(core_count() - 1, len(jobs) // _JOBS_WORTH_A_PROCESS, _MOST_PROCESSES - 1) if can_share else 0
    waiting, progress, busy = deque(jobs), _Progress(len(jobs)), [threading.Lock() for _ in range(helpers)]
    with ExitStack() as processes:
        for lock in busy:
            with suppress(OSError):
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
                process = subprocess.Popen([sys.executable, "-Pc", _START], text=True, **pipes)  # type: ignore[call-overload]
                thread = threading.Thread(target=_feed, args=(process, waiting, lock, progress), daemon=True)
                thread.start()
                processes.callback(_end, process, thread)
        for job in _taken(waiting.popleft):
            compile_here(job)
            progress.count()
        for lock in busy:
            with lock:
                pass


def serve() -> None:
    print(flush=True)
    for line in sys.stdin:
        module, name, width = json.loads(line)
        getattr(import_module(module), name).compile(width)
        print(flush=True)


def _taken(take: Callable[[], Job]) -> Iterator[Job]:
    with suppress(IndexError):
        while True:
            yield take()


def _feed(process: "subprocess.Popen[str]", waiting: deque[Job], busy: threading.Lock, progress: "_Progress") -> None:
    def is_answered(message: object) -> bool:
        print(json.dumps(message, default=str), file=process.stdin, flush=True)
        return bool(process.stdout and process.stdout.readline())

    with suppress(OSError):
        if is_answered(sys.path):
            with busy:
                for job in _taken(waiting.pop):
                    if not is_answered(job):
                        return
                    progress.count()


def _end(process: "subprocess.Popen[str]", thread: threading.Thread) -> None:
    process.kill()
    thread.join()
    with suppress(OSError), process:  # This closes its pipes.
        pass


class _Progress:
    """Explains the wait once, and tells of each quarter of a long one."""

    is_explained = False

    def __init__(self, total: int) -> None:
        self._total, self._done, self._lock = total, 0, threading.Lock()
        if not _Progress.is_explained:
            _Progress.is_explained = True
            kept = (
                "each is compiled once, and kept"
                if cache_folder()
                else "set ROBOSIM_CACHE to a writable folder to keep them"
            )
            say(f"compiling the kernels that this run needs; {kept}")

    def count(self) -> None:
        with self._lock:
            self._done += 1
            if self._total > 2 * _JOBS_WORTH_A_PROCESS and 4 * self._done % self._total < 4:
                say(f"compiling, {self._done} of {self._total} done")
