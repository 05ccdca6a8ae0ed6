"""Bytes read as text, and output files that appear whole or not at all."""

import errno
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from zipfile import BadZipFile

StrPath = str | os.PathLike[str]

# All that reading a damaged zip file can raise. `RuntimeError` stands for a password or an unknown compression.
DAMAGED_ARCHIVE = (BadZipFile, EOFError, MemoryError, OSError, RuntimeError, ValueError, zlib.error)


@contextmanager
def replacing(path: StrPath, keeps_identity: bool = False) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` once the block has ended without an error.

    The permissions stay, and the owner if the system allows. With `keeps_identity`, which is for edits, the owner and
    the hard links always stay.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{os.urandom(6).hex()}.part"
    try:
        old = target.stat() if target.is_file() else None
        if old is None and target.exists() and not target.is_dir():
            raise OSError(errno.EINVAL, "Not a regular file")
        if old and not os.access(target, os.W_OK):  # A rename would pass over the file's protection.
            raise OSError(errno.EACCES, "The file is read-only")
        with open(draft, "xb") as stream:
            is_alike = old is None or _made_like(draft, old)
            yield stream
        if keeps_identity and not is_alike:
            _overwrite(target, draft.read_bytes())
        else:
            os.replace(draft, target)
    except OSError as error:
        if error.filename in (None, os.fspath(draft)):
            raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def _made_like(draft: Path, old: os.stat_result) -> bool:
    """Give a draft a file's permissions and owner. Return whether it can stand for that file under all its names."""
    with suppress(OSError, AttributeError):  # Only root may give a file away, and Windows has no such call.
        os.chown(draft, old.st_uid, old.st_gid)
    with suppress(OSError):  # FAT has no permissions.
        draft.chmod(old.st_mode)
    new = draft.stat()
    return (new.st_uid, new.st_gid, 1) == (old.st_uid, old.st_gid, old.st_nlink)


def _overwrite(target: Path, data: bytes) -> None:
    """What the file gains in length is written first, so that a full disk shows before a byte is lost."""
    size = target.stat().st_size
    try:
        with open(target, "ab") as stream:
            stream.write(data[size:])
    except OSError:
        os.truncate(target, size)
        raise
    with open(target, "r+b") as stream:
        stream.write(data)
        stream.truncate()


def decoded(data: bytes) -> tuple[str, str]:
    """Return a file's text, and the name of its encoding. Raises `UnicodeError` for UTF-16 that is damaged."""
    from ftfy import guess_bytes  # Detectors that go by statistics garble short files.

    return guess_bytes(data)
