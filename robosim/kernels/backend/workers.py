"""Generating code on several cores. llvmlite lets one thread at a time into LLVM, so that takes processes."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from robosim.kernels.backend import codegen

_JOBS_WORTH_A_PROCESS, _MOST_PROCESSES = 4, 8


def core_count() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """A job that no process will do is done in this one."""

    def __init__(self) -> None:
        self._threads, self._own = ThreadPoolExecutor(min(core_count(), _MOST_PROCESSES)), threading.local()
        self._processes: list[subprocess.Popen[bytes]] = []
        self._jobs, self._is_closed = 0, False

    def submit(self, text: str) -> Callable[[], bytes]:
        """Return what waits for the machine code."""
        self._jobs += 1
        try:
            return self._threads.submit(self._generate, text).result
        except RuntimeError:  # The main thread has ended, or no other can be started.
            return partial(codegen.object_code, text, *codegen.host())

    def close(self) -> None:
        self._is_closed = True
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            with suppress(OSError), process:  # This closes its pipes, and waits.
                process.kill()

    def _generate(self, text: str) -> bytes:
        can_start = sys.executable and not getattr(sys, "frozen", False)
        if self._jobs > _JOBS_WORTH_A_PROCESS and core_count() > 1 and can_start:
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                if not hasattr(self._own, "process"):
                    pipe, command = subprocess.PIPE, [sys.executable, "-P", codegen.__file__]
                    self._own.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
                    self._processes.append(self._own.process)
                pickle.dump((text, *codegen.host()), self._own.process.stdin)
                self._own.process.stdin.flush()
                return bytes(pickle.load(self._own.process.stdout))
        return b"" if self._is_closed else codegen.object_code(text, *codegen.host())
