"""The table in a CSV file: its delimiter, its row of headings, and the rows below."""

import csv
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from robosim.diagnostics import Source
from robosim.formats.text_files import InputError
from robosim.trajectory.logs.headers import TIME, Headings

_DELIMITERS = (",", ";", "\t", "|", " ")
_ROWS_ABOVE_HEADINGS = 200


class Row(NamedTuple):
    """A row that is not empty. `number` counts lines from 1."""

    number: int
    cells: list[str]

    def cell(self, index: int) -> str:
        """Return a cell; spreadsheets leave out the empty ones at a row's end."""
        return self.cells[index] if index < len(self.cells) else ""


def table_in(lines: Callable[[], Iterator[str]], file: str, headings: Headings) -> tuple[Row, Iterator[Row]]:
    """Return the row of headings and the rows below it.

    The headings are the row that names the most columns of the robot, under any delimiter.
    """
    candidates = []
    for delimiter in _DELIMITERS:
        try:
            for row in islice(_rows(lines(), delimiter), _ROWS_ABOVE_HEADINGS):
                columns = {meaning[0] for cell in row.cells if (meaning := headings.meaning(cell))}
                rank = (TIME in columns and len(columns) > 1, bool(columns) and delimiter != " ", len(columns))
                candidates.append((rank, len(row.cells) if delimiter != " " else 0, row, delimiter))
                if len(columns) > 2 and TIME in columns and delimiter != " ":
                    break
        except csv.Error:
            continue
    if not candidates:
        raise InputError("the file is empty", Source(file))
    rank, _, header, delimiter = max(candidates, key=lambda candidate: candidate[:2])
    if not rank[0]:
        raise InputError(_lack(header, headings), Source(file, header.number))
    return header, _rows_below(header, lines(), delimiter, file)


def _rows_below(header: Row, lines: Iterator[str], delimiter: str, file: str) -> Iterator[Row]:
    try:
        yield from (row for row in _rows(lines, delimiter) if row.number > header.number)
    except csv.Error as error:
        raise InputError(f"this is not CSV: {error}; look for an unclosed quote", Source(file)) from None


def _rows(lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.lstrip("#\t ").replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    number = 1
    for cells in reader:
        row = Row(number, [cell.strip() for cell in cells])
        number = reader.line_num + 1
        if len(row.cells) == 1 and delimiter in row.cells[0]:  # Opened under another delimiter, and saved again.
            row = Row(row.number, [cell.strip() for cell in next(csv.reader(row.cells, delimiter=delimiter))])
        if any(row.cells):
            yield row


def _lack(header: Row, headings: Headings) -> str:
    columns = {meaning[0] for cell in header.cells if (meaning := headings.meaning(cell))}
    if columns - {TIME}:
        return "no column is headed 'time'"
    guesses = ((cell, headings.nearest_joint(cell, cutoff=0.5)) for cell in header.cells if not headings.meaning(cell))
    hint = next((f"is {cell!r} joint {guess!r}?" for cell, guess in guesses if guess), "`robosim load` lists them")
    if columns:
        return f"no column is headed with a joint of the robot; {hint}"
    return f"no row has the headings: 'time', and the robot's joints; {hint}"
