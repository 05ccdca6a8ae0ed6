"""The files that a load reads or looks for, so that whoever keeps its result can tell when that is out of date."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_SOUGHT: ContextVar[tuple[set[str], ...]] = ContextVar("sought", default=())


def note_sought(paths: Collection[str]) -> None:
    for sought in _SOUGHT.get():
        sought.update(paths)


@contextmanager
def files_sought() -> Iterator[set[str]]:
    """Yield a set that fills with the paths, whether or not a file is there."""
    token = _SOUGHT.set((*_SOUGHT.get(), sought := set[str]()))
    try:
        yield sought
    finally:
        _SOUGHT.reset(token)
