"""What is kept between runs. A damaged, full or missing cache costs a compilation and nothing else.

Machine code is found by the text that it was made from, so an edit recompiles only the stages that it changes. A second
kind of entry spares the translation that gives this text, for as long as no source file has changed.
"""

import hashlib
import re
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite

from robosim.files import replacing, user_cache
from robosim.kernels.backend import codegen

_DIGEST_SIZE = hashlib.sha256().digest_size
_DAY = 86_400
_LONGEST_UNUSED, _MOST_ENTRIES = 30 * _DAY, 10_000


@cache
def cache_folder() -> Path | None:
    try:
        return user_cache() / "kernels"
    except RuntimeError:  # There is no home folder.
        return None


def is_writable() -> bool:
    with suppress(OSError):
        if folder := cache_folder():
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return True
    return False


def key_of(*parts: object) -> str:
    """Return the name of an entry. It differs for another processor, another LLVM, or other options for it."""
    context = codegen.host(), llvmlite.__version__, digest_of_file(codegen.__file__)
    return hashlib.sha256(repr((context, parts)).encode()).hexdigest()[:32]


@cache
def digest_of_file(file: str) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


@cache
def digest_of_kernels() -> str:
    """Return that of their sources, and of the modules that those import from."""
    package = Path(__file__).parents[1]
    sources = [file.read_bytes() for file in sorted(package.rglob("*.py"))]
    imported = sorted(set(re.findall(rb"\nfrom robosim\.((?!kernels)[\w.]+) import", b"".join(sources))))
    sources += [(package.parent / f"{name.decode().replace('.', '/')}.py").read_bytes() for name in imported]
    return hashlib.sha256(b"".join(sources)).hexdigest()


def _sealed(key: str, content: bytes) -> bytes:
    """Damaged machine code may load and then crash or miscalculate, so an entry starts with its own digest."""
    return hashlib.sha256(key.encode() + content).digest() + content


def read(key: str) -> bytes | None:
    with suppress(OSError):
        if (folder := cache_folder()) and (stored := (folder / key).read_bytes()) == _sealed(
            key, stored[_DIGEST_SIZE:]
        ):
            with suppress(OSError):  # A cache may be read-only.
                if (folder / key).stat().st_mtime < time.time() - _DAY:
                    (folder / key).touch()
            return stored[_DIGEST_SIZE:]
    return None


def write(key: str, content: bytes) -> bytes:
    """Keep the content if that can be done, and return it."""
    try:
        if folder := cache_folder():
            folder.mkdir(parents=True, exist_ok=True)
            with replacing(folder / key) as stream:
                stream.write(_sealed(key, content))
    except OSError as error:
        say_once(f"cannot keep kernels in {cache_folder()}: {error.strerror}; set ROBOSIM_CACHE to another folder")
    return content


@cache
def remove_unused() -> None:
    """Delete the entries that no run has used for long, and the folders in which Numba kept its code."""
    with suppress(OSError):  # Another process may be doing the same.
        if folder := cache_folder():
            entries = sorted(((file.stat().st_mtime, file) for file in folder.glob("[0-9a-f]" * 32)), reverse=True)
            for rank, (used, file) in enumerate(entries):
                if rank >= _MOST_ENTRIES or used < time.time() - _LONGEST_UNUSED:
                    file.unlink()
            for old in {index.parents[1] for index in folder.parent.glob("[0-9a-f]" * 16 + "/*/*.nbi")}:
                shutil.rmtree(old)


@cache
def say_once(message: str) -> None:
    with suppress(OSError):  # The log may lie on the same full disk.
        print(f"robosim: {message}.", file=sys.stderr, flush=True)
