"""The `.npz` files that robosim stores. Each says what it is and in which version, and holds no pickle."""

import os
from collections.abc import Mapping
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robosim.diagnostics import RobosimError
from robosim.files import DAMAGED_ARCHIVE, StrPath, replacing


class StoredFileError(RobosimError, ValueError):
    """A file is not the stored state or trajectory that it was taken for."""


def write_archive(path: StrPath, kind: str, version: int, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as stream:
        np.savez(stream, format=f"robosim {kind}", version=version, **arrays)


def read_archive(path: StrPath, kind: str, newest: int, required: tuple[str, ...]) -> dict[str, NDArray[Any]]:
    name = os.fspath(path)
    with open(path, "rb") as stream:
        try:
            with np.lib.npyio.NpzFile(stream) as archive:
                arrays = {key: np.asarray(archive[key]) for key in archive.files}
        except (*DAMAGED_ARCHIVE, SyntaxError, TokenError, TypeError):  # NumPy reads a header as Python.
            raise StoredFileError(f"{name}: not a robosim {kind}, or a damaged one") from None
    if (found := str(arrays.pop("format", "file of another program"))) != f"robosim {kind}":
        raise StoredFileError(f"{name}: this is a {found}, not a robosim {kind}")
    version = arrays.pop("version", np.array(0))
    if version.shape or version.dtype.kind != "i" or not 1 <= version <= newest:
        raise StoredFileError(
            f"{name}: {kind} format {version} is not known to this robosim, which reads up to {newest}"
        )
    if missing := [key for key in required if key not in arrays]:
        raise StoredFileError(f"{name}: the {kind} lacks {', '.join(missing)}")
    return arrays
