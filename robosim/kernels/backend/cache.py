"""The machine code that is kept between runs.

Machine code is found by the text that it was made from, so an edit recompiles only the stages that it changes. A second
kind of entry spares the translation that gives this text, for as long as no source file has changed.
"""

import hashlib
import re
from functools import cache
from pathlib import Path

import llvmlite

from robosim.cache import Cache, digest, digest_of_file
from robosim.kernels.backend import codegen

KERNELS = Cache("kernels")


def key_of(*parts: object) -> str:
    """Return the name of an entry. It differs for another processor, another LLVM, or other options for it."""
    return digest(codegen.host(), llvmlite.__version__, digest_of_file(codegen.__file__), *parts)


@cache
def digest_of_kernels() -> str:
    """Return that of their sources, and of the modules that those import from."""
    package = Path(__file__).parents[1]
    sources = [file.read_bytes() for file in sorted(package.rglob("*.py"))]
    imported = sorted(set(re.findall(rb"\nfrom robosim\.((?!kernels)[\w.]+) import", b"".join(sources))))
    sources += [(package.parent / f"{name.decode().replace('.', '/')}.py").read_bytes() for name in imported]
    return hashlib.sha256(b"".join(sources)).hexdigest()


def keep(key: str, code: bytes) -> bytes:
    KERNELS.write(key, code)
    return code
