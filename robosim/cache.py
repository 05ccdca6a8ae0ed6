"""What is kept between runs. A damaged, full or missing cache costs the time to work it out again and nothing else."""

import hashlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec

import numpy as np
from numpy.typing import NDArray

from robosim.files import replacing

_DIGEST_SIZE = hashlib.sha256().digest_size
_DAY = 86_400
_LONGEST_UNUSED, _MOST_ENTRIES, _MOST_BYTES = 30 * _DAY, 10_000, 2 << 30
_ALIGNMENT = 8

_Arguments = ParamSpec("_Arguments")
Arrays = Sequence[NDArray[Any]]


def user_cache() -> Path:
    """Return the folder for what need not be worked out twice."""
    return Path(os.environ.get("ROBOSIM_CACHE") or _default_cache())


@cache
def _default_cache() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("robosim", appauthor=False, opinion=False)


class Cache:
    """A folder of entries that are named by `digest`. Several processes may use it at once."""

    def __init__(self, name: str) -> None:
        self.name, self._bytes_until_eviction = name, 0

    @property
    def folder(self) -> Path | None:
        try:
            return user_cache() / self.name
        except RuntimeError:  # There is no home folder.
            return None

    def is_writable(self) -> bool:
        with suppress(OSError):
            if folder := self.folder:
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                return True
        return False

    def read(self, key: str) -> bytes | None:
        with suppress(OSError):
            if folder := self.folder:
                with open(folder / key, "rb", buffering=0) as stream:
                    seal, content = stream.read(_DIGEST_SIZE), stream.read()
                if seal == _seal(key, [content]):
                    with suppress(OSError):  # A cache may be read-only.
                        if (folder / key).stat().st_mtime < time.time() - _DAY:
                            (folder / key).touch()
                    return content
        return None

    def write(self, key: str, *chunks: bytes | memoryview) -> None:
        """Keep the content, if that can be done."""
        try:
            if folder := self.folder:
                folder.mkdir(parents=True, exist_ok=True)
                self._bytes_until_eviction -= max(sum(map(len, chunks)), _MOST_BYTES // _MOST_ENTRIES)
                if self._bytes_until_eviction < 0:
                    self._evict(folder)
                with replacing(folder / key) as stream:
                    stream.writelines([_seal(key, chunks), *chunks])
        except OSError as error:
            say_once(f"cannot keep {self.name} in {self.folder}: {error.strerror}; set ROBOSIM_CACHE to another folder")

    def _evict(self, folder: Path) -> None:
        """Delete the entries that no run has used for long, and the least recently used beyond the bounds."""
        self._bytes_until_eviction, size = _MOST_BYTES // 10, 0
        with suppress(OSError):  # Another process may be doing the same.
            entries = [(file.stat(), file) for file in folder.glob("[0-9a-f]" * 32)]
            for rank, (status, file) in enumerate(sorted(entries, key=lambda entry: -entry[0].st_mtime)):
                size += status.st_size
                if rank >= _MOST_ENTRIES or size > _MOST_BYTES or status.st_mtime < time.time() - _LONGEST_UNUSED:
                    file.unlink()


MESHES = Cache("meshes")


def digest(*parts: object) -> str:
    """Return the name of an entry. Bytes and arrays count by their content, and all else by its `repr`."""
    hashed = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hashed.update(repr((part.dtype.str, part.shape)).encode())
            hashed.update(_bytes_of(part))
        elif isinstance(part, bytes):
            hashed.update(b"%d " % len(part))
            hashed.update(part)
        else:
            hashed.update(repr((part,)).encode())
    return hashed.hexdigest()[:32]


@cache
def digest_of_file(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def kept_arrays(key: str, work_out: Callable[[], Arrays]) -> Arrays:
    """Return the arrays of an entry, and make it if there is none. The caller must not change them."""
    if (content := MESHES.read(key)) is not None:
        start, arrays = content.index(b"\n") + 1, []
        for kind, shape in json.loads(content[:start]):
            start += -start % _ALIGNMENT
            arrays.append(np.ndarray(shape, kind, content, start))
            start += arrays[-1].nbytes
        return arrays
    arrays = list(map(np.asarray, work_out()))
    chunks: list[bytes | memoryview] = [json.dumps([(a.dtype.str, a.shape) for a in arrays]).encode() + b"\n"]
    for array in arrays:
        chunks += bytes(-sum(map(len, chunks)) % _ALIGNMENT), _bytes_of(array)
    MESHES.write(key, *chunks)
    return arrays


def kept_on_disk(function: Callable[_Arguments, Arrays]) -> Callable[_Arguments, Arrays]:
    """Decorate a pure function that takes arrays by position, and returns arrays."""

    @wraps(function)
    def kept(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> Arrays:
        key = digest(function.__name__, digest_of_code(function.__module__), *arguments, keywords)
        return kept_arrays(key, lambda: function(*arguments, **keywords))

    return kept


@cache
def digest_of_code(module: str) -> str:
    """Return that of a module's source, and of those of our modules that it imports from. It stands for a version."""
    names = {module, *(str(getattr(value, "__module__", "")) for value in vars(sys.modules[module]).values())}
    files = [sys.modules[name].__file__ for name in sorted(names) if name.startswith("robosim.")]
    return digest(*(digest_of_file(file) for file in files if file and Path(file).is_file()))


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return np.ravel(array).view(np.uint8).data


def _seal(key: str, chunks: Sequence[bytes | memoryview]) -> bytes:
    """Damaged machine code or indices may crash or miscalculate, so an entry starts with its own digest."""
    hashed = hashlib.sha256(key.encode())
    for chunk in chunks:
        hashed.update(chunk)
    return hashed.digest()


@cache
def say_once(message: str) -> None:
    with suppress(OSError):  # The log may lie on the same full disk.
        print(f"robosim: {message}.", file=sys.stderr, flush=True)
