"""What every command shares in talking to the terminal."""

import os
import sys
from collections.abc import Iterable, Sequence

from robosim.diagnostics import printable

FOUND_PROBLEMS = 1
UNUSABLE = 2


class UsageProblem(Exception):  # noqa: N818
    """The command cannot go on with what it was given. The message says what to change."""


def complain(message: str, level: str = "error") -> None:
    """Print one line to standard error."""
    print(f"{level}: {printable(message)}", file=sys.stderr)


def message_of(error: Exception) -> str:
    """Return a failure in one line, with the file that it concerns."""
    if isinstance(error, OSError) and error.filename:
        return f"{os.fsdecode(error.filename)}: {error.strerror}"
    return f"there is not enough memory. {error}".strip() if isinstance(error, MemoryError) else str(error)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print left-aligned columns. Cells stay text, whatever they hold."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))
