"""The forms in which `robosim validate` prints its findings."""

import io
import sys


def write_as_utf8() -> None:
    """Make standard output UTF-8, as programs expect. On Windows, a pipe has the local code page."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
