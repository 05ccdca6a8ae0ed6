"""Reading a trajectory from CSV, as programs write it and as spreadsheets save it."""

from typing import NamedTuple

import numpy as np

from robosim.description.phrases import listed
from robosim.diagnostics import Source
from robosim.formats.text_files import InputError, read_text
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.trajectory.logs.cells import CellError, decimal_marks, is_number, numbers_in
from robosim.trajectory.logs.headers import TIME, Column, Headings
from robosim.trajectory.logs.recording import Recording
from robosim.trajectory.logs.sheet import Row, table_in
from robosim.trajectory.logs.units import factor_of, is_unit, units_of

_LATEST_SECOND = 1e11  # Later than any clock that counts seconds.
_NO_UNIT = ("", "-", "–", "[-]", "(-)")


class _Field(NamedTuple):
    place: int
    heading: str
    unit: str


def read_csv(file: str, robot: Robot) -> Recording:
    """Return the motion in a CSV file. Raises `InputError`, with the row and the cause, rather than guess."""
    headings = Headings(robot)
    header, rows = table_in(read_text(file), file, headings)
    recording = Recording(file, np.zeros(0))
    fields = _fields(header, headings, recording)
    if rows and _holds_units(rows[0], fields):
        units = rows.pop(0)
        fields = {
            column: f._replace(unit=f.unit if units.cell(f.place) in _NO_UNIT else units.cell(f.place))
            for column, f in fields.items()
        }
    rows = _samples(header, rows, fields, recording)
    cells = {column: [row.cell(field.place) for row in rows] for column, field in fields.items()}
    if empty := [fields[column].heading for column in cells if not any(cells[column])]:
        recording.remarks.append((f"these columns are empty: {listed(empty)}", "fill them in, or remove them"))
    marks = set().union(*map(decimal_marks, cells.values()))
    values = {c: _numbers(file, c, fields[c], rows, cells[c], marks) for c in cells if any(cells[c])}
    time = values.pop(TIME)
    if not values:
        raise InputError("the joints' columns are empty", Source(file, header.number))
    order = _time_order(file, time, rows, fields[TIME], recording)
    recording.time = time[order] - (time.min() if time.min() > 1e6 else 0.0)
    recording.rows = [row.number for row in rows[order]]
    for column, series in values.items():
        if column.joint is not None:
            recording.add(column.joint, column.quantity, series[order], column.part)
    return recording


def _fields(header: Row, headings: Headings, recording: Recording) -> dict[Column, _Field]:
    fields: dict[Column, _Field] = {}
    strangers, here = [], Source(recording.file, header.number)
    for place, heading in enumerate(header.cells):
        if meaning := headings.meaning(heading):
            column, unit = meaning
            if column in fields:
                raise InputError(f"the columns {fields[column].heading!r} and {heading!r} say the same; keep one", here)
            fields[column] = _Field(place, heading, unit)
        elif heading and not headings.is_spare(heading):
            strangers.append(heading)
    present = {column.joint.name for column in fields if column.joint}
    for heading in strangers:
        if (guess := headings.nearest_joint(heading, cutoff=0.8)) and guess not in present:
            raise InputError(f"the robot has no joint {heading!r}; did you mean {guess!r}?", here)
    if strangers:
        hint = "a column is headed with a joint's name, alone or with .velocity, .acceleration or .torque"
        recording.remarks.append((f"these columns name no joint, and were skipped: {listed(strangers)}", hint))
    return fields


def _holds_units(row: Row, fields: dict[Column, _Field]) -> bool:
    cells = [row.cell(field.place) for field in fields.values()]
    return all(is_unit(cell) or cell in _NO_UNIT for cell in cells) or (
        any(map(is_unit, cells)) and not any(map(is_number, cells))
    )


def _samples(header: Row, rows: list[Row], fields: dict[Column, _Field], recording: Recording) -> list[Row]:
    """Return the rows that hold samples: not comments, repeated headings, or a summary at the foot."""
    places, time = [field.place for field in fields.values()], fields[TIME].place
    rows = [row for row in rows if row.cells != header.cells and not _is_comment(row, places)]
    last = next((index for index in reversed(range(len(rows))) if is_number(rows[index].cell(time))), None)
    if last is None:
        problem = f"{rows[0].cell(time)!r} is not a time" if rows else "there are no rows below the headings"
        raise InputError(problem, Source(recording.file, (rows[0] if rows else header).number))
    if foot := rows[last + 1 :]:
        message = f"the rows from {foot[0].number} on have no time, and were skipped"
        recording.remarks.append((message, "give them a time if they are samples"))
    for row in rows[: last + 1]:
        if any(map(is_number, row.cells[len(header.cells) :])):
            problem = f"this row has {len(row.cells)} cells under {len(header.cells)} headings"
            fix = "with decimal commas, separate the cells by semicolons or put them in quotes"
            raise InputError(f"{problem}; {fix}", Source(recording.file, row.number))
    return rows[: last + 1]


def _is_comment(row: Row, places: list[int]) -> bool:
    if any(is_number(row.cell(place)) for place in places):
        return row.cells[0].startswith("#") and not row.cells[0].endswith(("!", "?", "#N/A", "##"))
    return row.cells[0].startswith("# ") or sum(bool(row.cell(place)) for place in places) <= 1


def _numbers(file: str, column: Column, field: _Field, rows: list[Row], cells: list[str], marks: set[str]) -> Array:
    factor = factor_of(field.unit, column.quantity, column.slides) if field.unit else 1.0
    if factor is None:
        known = units_of(column.quantity, column.slides)
        raise InputError(f"column {field.heading!r} is in {field.unit!r}, but takes {known}", Source(file))
    try:
        return numbers_in(cells, column, factor, marks)
    except CellError as error:
        cell = f"{cells[error.index][:40]!r}" if cells[error.index] else "the cell"
        raise InputError(
            f"{cell} in column {field.heading!r} {error}", Source(file, rows[error.index].number)
        ) from None


def _time_order(file: str, time: Array, rows: list[Row], field: _Field, recording: Recording) -> slice:
    steps = np.diff(time)
    if np.abs(time).max() > _LATEST_SECOND:
        problem = "these times are too large for seconds; give the unit, as in 'time [ns]'"
        raise InputError(problem, Source(file, rows[0].number))
    if len(steps) and (steps < 0).all():
        recording.remarks.append(("the rows are newest first, and were read from the foot", "sort them by time"))
        return slice(None, None, -1)
    if (steps <= 0).any():
        late = int(np.argmax(steps <= 0)) + 1
        problem = f"the time {rows[late].cell(field.place)} is not after {rows[late - 1].cell(field.place)}"
        fix = "show more decimals before saving, or remove the repeat" if steps[late - 1] == 0 else "sort the rows"
        raise InputError(f"{problem} in row {rows[late - 1].number}; {fix}", Source(file, rows[late].number))
    if not field.unit and len(steps) > 10 and steps.min() >= 1 and (time == time.round()).all():
        recording.remarks.append(("the times are whole numbers, and were read as seconds", "else write 'time [ms]'"))
    return slice(None)
