"""Reading a trajectory from CSV, as programs write it and as spreadsheets save it."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from robosim.description.phrases import listed
from robosim.diagnostics import Source
from robosim.formats.text_files import InputError, line_reader
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.trajectory.logs.cells import CellError, decimal_marks, is_number, numbers_in
from robosim.trajectory.logs.headers import PARTS, TIME, Column, Headings
from robosim.trajectory.logs.recording import Recording
from robosim.trajectory.logs.sheet import Row, table_in
from robosim.trajectory.logs.units import factor_of, is_unit, units_of

_LATEST_SECOND = 1e11  # Later than any clock that counts seconds.
_ROWS_AT_ONCE = 8192
_NO_UNIT = ("", "-", "–", "[-]", "(-)")


class _Field(NamedTuple):
    place: int
    heading: str
    unit: str


class _Cells:
    """The cells of some columns, and the `numbers` of their rows.

    They are joined into long strings, since a string for each cell of a long log would take a gigabyte.
    """

    def __init__(self, rows: Iterator[Row], places: list[int]) -> None:
        self.numbers, self._texts = array("q"), {place: list[str]() for place in places}
        while block := list(islice(rows, _ROWS_AT_ONCE)):
            self.numbers.extend(row.number for row in block)
            for place, texts in self._texts.items():
                texts.append("\0".join([row.cell(place) for row in block]))

    def of(self, field: _Field) -> list[str]:
        return "\0".join(self._texts[field.place]).split("\0")


def read_csv(file: str, robot: Robot) -> Recording:
    """Return the motion in a CSV file. Raises `InputError`, with the row and the cause, rather than guess."""
    headings = Headings(robot)
    header, rows = table_in(line_reader(file), file, headings)
    recording = Recording(file, np.zeros(0))
    fields = _fields(header, headings, recording)
    if (first := next(rows, None)) and _holds_units(first, fields):
        fields = {
            column: f._replace(unit=f.unit if first.cell(f.place) in _NO_UNIT else first.cell(f.place))
            for column, f in fields.items()
        }
    elif first:
        rows = chain([first], rows)
    cells = _Cells(_samples(header, rows, fields, recording), [field.place for field in fields.values()])
    marks, empty = set[str](), []
    for column, field in fields.items():
        marks |= decimal_marks(texts := cells.of(field))
        empty += [column] * (not any(texts))
    if empty:
        names = listed(fields[column].heading for column in empty)
        recording.remarks.append((f"these columns are empty: {names}", "fill them in, or remove them"))
    values = {c: _numbers(file, c, fields[c], cells, marks) for c in fields if c not in empty}
    time = values.pop(TIME)
    if not values:
        raise InputError("the joints' columns are empty", Source(file, header.number))
    order = _time_order(file, time, cells, fields[TIME], recording)
    recording.time = time[order] - (time.min() if time.min() > 1e6 else 0.0)
    recording.rows = cells.numbers[order].tolist()
    _add_series(recording, robot, {column: series[order] for column, series in values.items()})
    return recording


def _add_series(recording: Recording, robot: Robot, values: dict[Column, Array]) -> None:
    groups: dict[tuple[str, str], dict[int, Array]] = defaultdict(dict)
    for column, series in values.items():
        if column.part is None:
            recording.series[column.quantity][column.name] = series
        else:
            groups[column.quantity, column.name][column.part] = series
    for (quantity, name), given in groups.items():
        parts, zeros = PARTS[robot.joint(name).nv][quantity], np.zeros(len(recording.time))
        lacking = [f"{name}.{part}" for index, part in enumerate(parts) if index not in given]
        if lacking and parts[0] != "qw":  # A swing about one axis needs only two parts of its quaternion.
            recording.remarks.append((f"the {quantity} of {name!r} lacks {listed(lacking)}, and was skipped", ""))
        else:
            recording.series[quantity][name] = np.column_stack([given.get(k, zeros) for k in range(len(parts))])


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
    present = {column.name for column in fields if column.quantity != "command"}
    for heading in strangers:
        if (guess := headings.nearest_joint(heading, cutoff=0.8)) and guess not in present:
            raise InputError(f"the robot has no joint {heading!r}; did you mean {guess!r}?", here)
    if strangers:
        hint = "a column is headed with a joint's name, alone or with .velocity, .acceleration, .torque or .ctrl"
        recording.remarks.append((f"these columns name no joint, and were skipped: {listed(strangers)}", hint))
    return fields


def _holds_units(row: Row, fields: dict[Column, _Field]) -> bool:
    cells = [row.cell(field.place) for field in fields.values()]
    return all(is_unit(cell) or cell in _NO_UNIT for cell in cells) or (
        any(map(is_unit, cells)) and not any(map(is_number, cells))
    )


def _samples(header: Row, rows: Iterator[Row], fields: dict[Column, _Field], recording: Recording) -> Iterator[Row]:
    """Yield the rows that hold samples: not comments, repeated headings, or a summary at the foot."""
    places, time = [field.place for field in fields.values()], fields[TIME].place
    waiting, has_samples = [], False
    for latest in rows:
        if latest.cells == header.cells or _is_comment(latest, places):
            continue
        waiting.append(latest)
        if is_number(latest.cell(time)):
            for row in waiting:
                if any(map(is_number, row.cells[len(header.cells) :])):
                    problem = f"this row has {len(row.cells)} cells under {len(header.cells)} headings"
                    fix = "with decimal commas, separate the cells by semicolons or put them in quotes"
                    raise InputError(f"{problem}; {fix}", Source(recording.file, row.number))
            yield from waiting
            waiting, has_samples = [], True
    if not has_samples:
        problem = f"{waiting[0].cell(time)!r} is not a time" if waiting else "there are no rows below the headings"
        raise InputError(problem, Source(recording.file, (waiting[0] if waiting else header).number))
    if waiting:
        message = f"the rows from {waiting[0].number} on have no time, and were skipped"
        recording.remarks.append((message, "give them a time if they are samples"))


def _is_comment(row: Row, places: list[int]) -> bool:
    if any(is_number(row.cell(place)) for place in places):
        return row.cells[0].startswith("#") and not row.cells[0].endswith(("!", "?", "#N/A", "##"))
    return row.cells[0].startswith("# ") or sum(bool(row.cell(place)) for place in places) <= 1


def _numbers(file: str, column: Column, field: _Field, table: _Cells, marks: set[str]) -> Array:
    cells = table.of(field)
    factor = factor_of(field.unit, column.quantity, column.slides) if field.unit else 1.0
    if factor is None:
        known = units_of(column.quantity, column.slides)
        if column.quantity == "effort" and factor_of(field.unit, "current", False):
            known += f"; head a current '{column.name}.current [{field.unit}]'"
        raise InputError(f"column {field.heading!r} is in {field.unit!r}, but takes {known}", Source(file))
    try:
        return numbers_in(cells, column, factor, marks)
    except CellError as error:
        cell = f"{cells[error.index][:40]!r}" if cells[error.index] else "the cell"
        raise InputError(
            f"{cell} in column {field.heading!r} {error}", Source(file, table.numbers[error.index])
        ) from None


def _time_order(file: str, time: Array, table: _Cells, field: _Field, recording: Recording) -> slice:
    steps, rows = np.diff(time), table.numbers
    if np.abs(time).max() > _LATEST_SECOND:
        problem = "these times are too large for seconds; give the unit, as in 'time [ns]'"
        raise InputError(problem, Source(file, rows[0]))
    if len(steps) and (steps < 0).all():
        recording.remarks.append(("the rows are newest first, and were read from the foot", "sort them by time"))
        return slice(None, None, -1)
    if (steps <= 0).any():
        late, cells = int(np.argmax(steps <= 0)) + 1, table.of(field)
        problem = f"the time {cells[late]} is not after {cells[late - 1]}"
        fix = "show more decimals before saving, or remove the repeat" if steps[late - 1] == 0 else "sort the rows"
        raise InputError(f"{problem} in row {rows[late - 1]}; {fix}", Source(file, rows[late]))
    if not field.unit and len(steps) > 10 and steps.min() >= 1 and (time == time.round()).all():
        recording.remarks.append(("the times are whole numbers, and were read as seconds", "else write 'time [ms]'"))
    return slice(None)
