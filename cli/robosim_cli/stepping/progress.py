"""A progress bar that appears only once a run proves long."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE, _REFRESH = 1.0, 0.1
_LINES_IN_A_LOG = 10


@contextmanager
def progress_bar(share_done: Callable[[], float], activity: str = "simulating") -> Iterator[None]:
    """Watch the block from another thread. Where standard error is no terminal, write a few plain lines."""
    finished = threading.Event()

    def watch() -> None:
        if not finished.wait(_PATIENCE):
            (_draw if sys.stderr.isatty() else _log)(share_done, finished, activity)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def _draw(share_done: Callable[[], float], finished: threading.Event, activity: str) -> None:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(activity, total=1.0)
        while not finished.wait(_REFRESH):
            progress.update(task, completed=share_done())


def _log(share_done: Callable[[], float], finished: threading.Event, activity: str) -> None:
    shown = 0
    while not finished.wait(_REFRESH):
        if (reached := int(share_done() * _LINES_IN_A_LOG)) > shown:
            shown = reached
            print(f"{activity}: {share_done():.0%}", file=sys.stderr, flush=True)
