"""Where compiled stages are kept between runs, and the word to the user when they are not there yet."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import config, event
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock


@cache
def cache_folder() -> Path | None:
    """Return a writable folder for these very sources, or None.

    Numba notices an edit to a function's own file but not to a callee's, hence the hash of them all.
    """
    package = Path(__file__).parents[2]
    digest = hashlib.sha256(numba.__version__.encode())
    for source in [*sorted((package / "kernels").rglob("*.py")), package / "tables" / "kinds.py"]:
        digest.update(source.read_bytes())
    try:
        folder = Path(os.environ.get("ROBOSIM_CACHE") or _user_cache() / "robosim", digest.hexdigest()[:16])
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):  # RuntimeError: there is no home folder.
        return None
    return folder


@contextmanager
def compiling() -> Iterator[bool]:
    """Point Numba at our cache for the length of the block, and yield whether there is one.

    LLVM may also pair up the arithmetic of a single world (SLP), which saves a tenth of a step.
    """
    with global_compiler_lock, event.install_listener("numba:run_pass", _NOTICE):
        before = config.CACHE_DIR, config.SLP_VECTORIZE
        config.CACHE_DIR, config.SLP_VECTORIZE = str(cache_folder() or ""), 1
        try:
            yield cache_folder() is not None
        finally:
            config.CACHE_DIR, config.SLP_VECTORIZE = before


class QuickCache(FunctionCache):
    """Loads without first importing all of Numba's library, which takes 0.3 s and which no stage calls."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        return self._load_overload(signature, context)


def _user_cache() -> Path:
    chosen = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(chosen) if chosen else Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")


class _Notice(event.Listener):
    """Explains the wait, the first time that the compiler really runs."""

    is_given = False

    def on_start(self, _: Any) -> None:
        if not self.is_given:
            self.is_given = True
            kept = (
                "each is compiled once, and kept"
                if cache_folder()
                else "set ROBOSIM_CACHE to a writable folder to keep them"
            )
            print(f"robosim: compiling the kernels that this run needs; {kept}.", file=sys.stderr, flush=True)

    def on_end(self, _: Any) -> None:
        pass


_NOTICE = _Notice()
