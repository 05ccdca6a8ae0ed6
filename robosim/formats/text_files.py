"""Text files as editors and spreadsheets save them: the configuration, limits and trajectories."""

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from pathlib import Path

from robosim.diagnostics import RobosimError, Source
from robosim.files import StrPath, decoded

_LONG = 1 << 22  # Bytes.


class InputError(RobosimError, ValueError):
    """Something given to the validator beside the robot cannot be used."""

    def __init__(self, message: str, source: Source | None = None) -> None:
        super().__init__(f"{source}: {message}" if source else message)


def read_text(path: StrPath) -> str:
    """Return a file's text with "\\n" line ends."""
    return plain(_decoded(Path(path).read_bytes(), path)[0]).rstrip("\x1a")


def line_reader(path: StrPath) -> Callable[[], Iterator[str]]:
    """Return what goes through the lines of that text, as often as it is called. A long file stays on the disk."""
    if Path(path).stat().st_size <= _LONG:
        text = read_text(path)
        return lambda: (line[0] for line in re.finditer(r".*\n|.+", text))
    with open(path, "rb") as stream:
        head = stream.read(_LONG)
    whole_lines = head.rfind(b"\n") + 1  # UTF-16 has no other reading, but must not be cut within a character.
    encoding = _decoded(head[:2] if head[:2] in (BOM_UTF16_LE, BOM_UTF16_BE) else head[: whole_lines or None], path)[1]

    def lines() -> Iterator[str]:
        with open(path, encoding=encoding.replace("-variants", ""), errors="replace") as text:
            yield from (line.strip("\ufeff\x1a").replace("\0", "\ufffd") for line in text)

    return lines


def _decoded(data: bytes, path: StrPath) -> tuple[str, str]:
    try:
        text, encoding = decoded(data)
    except UnicodeError as error:
        raise InputError(f"the text is damaged: {error}", Source(os.fspath(path))) from None
    if "\0" in text:
        problem = "this is not text; save it as UTF-8 or, if it is a workbook, save the sheet as CSV"
        raise InputError(problem, Source(os.fspath(path)))
    return text, encoding


def plain(text: str) -> str:
    """Return a text without its byte-order mark, and with "\\n" line ends."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
