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
    """Return a file's text with "\\n" line ends."""
    try:
        text = decoded(Path(path).read_bytes())[0]
    except UnicodeError as error:
        raise InputError(f"the text is damaged: {error}", Source(os.fspath(path))) from None
    if "\0" in text:
        problem = "this is not text; save it as UTF-8 or, if it is a workbook, save the sheet as CSV"
        raise InputError(problem, Source(os.fspath(path)))
    return plain(text).rstrip("\x1a")


def plain(text: str) -> str:
    """Return a text without its byte-order mark, and with "\\n" line ends."""
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
