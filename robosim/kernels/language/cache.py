"""Where compiled stages are kept between runs."""

import gc
import hashlib
import pickle
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import config
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile, UserProvidedCacheLocator
from numba.core.compiler_lock import global_compiler_lock

from robosim.files import replacing, user_cache
from robosim.kernels.language.checks import IS_CHECKED

_DIGEST_SIZE = hashlib.sha256().digest_size


@cache
def cache_folder() -> Path | None:
    """Return a writable folder for these very sources, or None.

    Numba notices an edit to a function's own file but not to a callee's, hence the hash of them all.
    """
    package = Path(__file__).parents[2]
    digest = hashlib.sha256(f"{numba.__version__} {IS_CHECKED}".encode())
    outside = package / "tables" / "kinds.py", package / "geometry" / "wrapping.py"
    for source in [*sorted((package / "kernels").rglob("*.py")), *outside]:
        digest.update(source.read_bytes())
    try:
        folder = user_cache() / digest.hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):  # RuntimeError: there is no home folder.
        return None
    return folder


@contextmanager
def compiling() -> Iterator[bool]:
    """Point Numba at our cache for the length of the block, and yield whether there is one."""
    with global_compiler_lock:
        before, collects = config.CACHE_DIR, gc.isenabled()
        config.CACHE_DIR = str(cache_folder() or "")
        gc.disable()  # The compiler makes so many objects that searching them takes a tenth of its time.
        try:
            yield cache_folder() is not None
        finally:
            config.CACHE_DIR = before
            if collects:
                gc.enable()


class NotKeptError(Exception):
    """A stage that was only to be loaded would have to be compiled."""


class _Locator(UserProvidedCacheLocator):
    """Never gives way to Numba's other folders, which know nothing of the hash of the sources."""

    @classmethod
    def from_function(cls, function: Any, file: str) -> Any:
        return cls(function, file)


class _Results(CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class _CheckedFiles(IndexDataCacheFile):
    """Each file starts with its own digest, since damaged machine code may load and then crash or miscalculate."""

    def load(self, key: Any) -> Any:
        # An index can point at another entry's file, after a failed write or a race between processes.
        stored_key, data = super().load(key) or (None, None)
        return data if stored_key == key else None

    def save(self, key: Any, data: Any) -> None:
        super().save(key, (key, data))

    def _load_index(self) -> Any:
        return self._load_data(self._index_name) or {}

    def _save_index(self, overloads: Any) -> None:
        self._save_data(self._index_name, overloads)

    def _load_data(self, name: str) -> Any:
        try:
            content = Path(self._data_path(name)).read_bytes()
        except OSError:
            return None
        digest, pickled = content[:_DIGEST_SIZE], content[_DIGEST_SIZE:]
        return pickle.loads(pickled) if _digest(name, pickled) == digest else None

    def _save_data(self, name: str, data: Any) -> None:
        pickled = self._dump(data)
        with replacing(self._data_path(name)) as stream:
            stream.write(_digest(name, pickled) + pickled)


def _digest(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()


class QuickCache(FunctionCache):
    """A cache whose failures cost a compilation and nothing else.

    It loads without first importing all of Numba's library, which takes 0.3 s and which no stage calls.
    """

    _impl_class = _Results
    _has_complained = False

    def __init__(self, function: Any, may_miss: bool = True) -> None:
        super().__init__(function)
        self._may_miss = may_miss
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, None)

    def load_overload(self, signature: Any, context: Any) -> Any:
        found = self._load_overload(signature, context)
        if found is None and not self._may_miss:
            raise NotKeptError
        return found

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            self._save_overload(signature, result)
        except OSError as error:
            if not QuickCache._has_complained:
                QuickCache._has_complained = True
                say(f"cannot keep kernels in {cache_folder()}: {error.strerror}; the next run compiles them again")


def say(message: str) -> None:
    with suppress(OSError):  # The log may lie on the same full disk.
        print(f"robosim: {message}.", file=sys.stderr, flush=True)
