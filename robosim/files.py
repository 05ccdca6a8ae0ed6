"""Bytes read as text, output files that appear whole or not at all, and the place of the cache."""

import errno
import math
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NoReturn

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

StrPath = str | os.PathLike[str]

# By default these end the process at once, with no `finally`.
_ENDINGS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
_DRAFTS: dict[Path, int] = {}  # With the process that writes each, since a fork inherits them.


def user_cache() -> Path:
    """Return the folder for what need not be worked out twice. Raises `RuntimeError` if there is no home folder."""
    if own := os.environ.get("ROBOSIM_CACHE"):
        return Path(own)
    shared = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(shared or Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache"), "robosim")


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the block has ended without an error."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{os.urandom(6).hex()}.part"
    try:
        if target.exists() and not target.is_file() and not target.is_dir():
            raise OSError(errno.EINVAL, "Not a regular file")
        with _never_left_behind(draft):
            with open(draft, "xb") as stream:
                yield stream
            if target.is_file():
                draft.chmod(target.stat().st_mode)
            os.replace(draft, target)
    except OSError as error:
        if error.filename in (None, os.fspath(draft)):
            raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
        raise


@contextmanager
def _never_left_behind(draft: Path) -> Iterator[None]:
    """Only the main thread may take a signal over, and a program's own handlers are left in charge."""
    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _ENDINGS if is_main and signal.getsignal(number) is signal.SIG_DFL]
    try:
        _DRAFTS[draft] = os.getpid()
        for number in taken:
            signal.signal(number, _end_without_drafts)
        yield
    finally:
        _remove(draft)
        del _DRAFTS[draft]
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _end_without_drafts(number: int, _: object) -> NoReturn:
    for draft, process in list(_DRAFTS.items()):
        if process == os.getpid():
            _remove(draft)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    raise SystemExit(128 + number)  # The first process of a container outlives the signal.


def _remove(draft: Path) -> None:
    with suppress(OSError):
        draft.unlink()


def decoded(data: bytes, declared: str | None = None) -> "CharsetMatch":
    """Return the first reading that fits: by byte-order mark, as `declared`, as UTF-8, or as Windows-1252."""
    from charset_normalizer import from_bytes

    # Given more than a byte to judge by, the library rates how natural the text looks, and garbles short UTF-8 files.
    return from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=[declared or "utf_8", "utf_8", "utf_16", "utf_32", "cp1252", "latin_1"],
        preemptive_behaviour=declared is not None,
    )[0]
