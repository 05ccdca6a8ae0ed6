"""Text files as editors and spreadsheets save them: the configuration, limits and trajectories."""

import os
from pathlib import Path

from robosim.diagnostics import RobosimError, Source
from robosim.files import StrPath, decoded


class InputError(RobosimError, ValueError):
    """Something given to the validator beside the robot cannot be used."""

    def __init__(self, message: str, source: Source | None = None) -> None:
        super().__init__(f"{source}: {message}" if source else message)


def read_text(path: StrPath) -> str:
    """Return a file's text with "\\n" line ends. It may be UTF-8, UTF-16, UTF-32 or Windows-1252."""
    data = Path(path).read_bytes()
    text = str(decoded(data))
    if "\0" in text:
        problem = "this is not a text file, or is UTF-16 with no byte-order mark; save it as UTF-8"
        if data.startswith((b"PK", b"\xd0\xcf")):
            problem = "this is a workbook or an archive; save the sheet as CSV"
        raise InputError(problem, Source(os.fspath(path)))
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
