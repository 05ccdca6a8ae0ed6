"""Text files as editors and spreadsheets save them: the configuration, limits and trajectories."""

import codecs
import os
from pathlib import Path

from robosim.diagnostics import RobosimError, Source
from robosim.files import StrPath

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class InputError(RobosimError, ValueError):
    """Something given to the validator beside the robot cannot be used."""

    def __init__(self, message: str, source: Source | None = None) -> None:
        super().__init__(f"{source}: {message}" if source else message)


def read_text(path: StrPath) -> str:
    """Return a file's text with "\\n" line ends. It may be UTF-8, UTF-16, UTF-32 or Windows-1252."""
    data = Path(path).read_bytes()
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        is_workbook = data.startswith((b"PK", b"\xd0\xcf"))
        problem = (
            "this is a workbook or an archive; save the sheet as CSV" if is_workbook else "this is not a text file"
        )
        raise InputError(problem, Source(os.fspath(path)))
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
