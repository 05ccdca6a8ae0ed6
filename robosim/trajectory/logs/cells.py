"""Numbers as spreadsheets write them, in any country."""

import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from robosim.spatial import Array
from robosim.trajectory.logs.headers import TIME, Column
from robosim.trajectory.logs.units import factor_of

_NUMBER = re.compile(r"([+-]?)\s?([\d.,][\d.,' ]*?)((?:[eE][+-]?\d+)?)(-?)\s?([^\d\s.,'].*)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,' ])\d{3}(?:\1\d{3})*)")
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_PLAIN_MARKS = str.maketrans("−–’", "--'")


class CellError(ValueError):
    """The cell at `index` in its column cannot be read."""

    def __init__(self, index: int, problem: str) -> None:
        super().__init__(problem)
        self.index = index


class _Reading(NamedTuple):
    """`mark` is the decimal mark that was assumed. If it `may_group`, it could as well separate thousands."""

    value: float
    mark: str = ""
    may_group: bool = False


def decimal_marks(cells: Sequence[str]) -> set[str]:
    """Return the decimal marks that these cells are sure to use."""
    text = "\n".join(cells)
    sure = r"(?<![\d.,])0?{0}\d|\d{0}(?:\d{{1,2}}|\d{{4,}})(?![\d.,])|\d{{4}}{0}\d"
    return {mark for mark in ".," if mark in text and re.search(sure.format(re.escape(mark)), text)}


def is_number(cell: str) -> bool:
    """Return whether a cell starts like a number or a time."""
    return re.match(r"[\s'=\"(+\-−–]*[.,]?\d", cell) is not None


def numbers_in(cells: Sequence[str], column: Column, factor: float, marks_in_file: set[str]) -> Array:
    """Return a column's values in SI units; `factor` converts those that carry no unit. Raises `CellError`."""
    if (plain := _plain_numbers(cells, marks_in_file)) is not None:
        return plain * factor
    readings = [_read(index, cell, column, factor) for index, cell in enumerate(cells)]
    marks = decimal_marks(cells) or marks_in_file or {"."}
    has_hundreds = any(abs(reading.value) >= 100 * factor for reading in readings if not reading.may_group)
    values = np.array([reading.value for reading in readings])
    for index, reading in enumerate(readings):
        if reading.may_group and marks != {reading.mark}:
            if reading.mark in marks or not has_hundreds:
                fix = "save the file with one decimal mark and no thousands separators"
                raise CellError(
                    index, f"may mean {reading.value / factor:g} or {1000 * reading.value / factor:g}; {fix}"
                )
            values[index] *= 1000
    return values


def _plain_numbers(cells: Sequence[str], marks_in_file: set[str]) -> Array | None:
    """The quick way, for cells that hold nothing but digits and the file's one decimal mark."""
    if "," in marks_in_file:
        if "." in marks_in_file or any("." in cell for cell in cells):
            return None
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        values = np.array(cells, dtype=np.float64)
    except ValueError:
        return None
    return values if np.isfinite(values).all() else None


def _read(index: int, cell: str, column: Column, factor: float) -> _Reading:
    text = unicodedata.normalize("NFKC", cell).translate(_PLAIN_MARKS).strip()
    text = re.sub(r'^="(.*)"$', r"\1", text).removeprefix("'")
    text = re.sub(r"^\((.*)\)$", r"-\1", text)  # Accountants' negative numbers.
    if not text:
        raise CellError(index, "is empty; fill it in, or remove the row")
    if column == TIME and (seconds := _clock_time(text)) is not None:
        return _Reading(seconds)
    match = _NUMBER.fullmatch(text)
    reading = _digits(match[2].strip(), match[3]) if match else None
    scale = factor_of(match[5], column.quantity, column.slides) if match and match[5] else factor
    if match is None or reading is None or scale is None or not math.isfinite(reading.value):
        raise CellError(index, "is not a number")
    return reading._replace(value=reading.value * scale * (-1 if "-" in (match[1], match[4]) else 1))


def _digits(digits: str, exponent: str) -> _Reading | None:
    grouped = _GROUPED.fullmatch(digits)
    if grouped and (grouped[1] in "' " or digits.count(grouped[1]) > 1):
        return _Reading(float(re.sub(r"\D", "", digits) + exponent))
    match = re.fullmatch(r"(.*?)(?:([.,])(\d*))?", digits)
    whole, mark, fraction = match.groups("") if match else ("", "", "")
    if not (whole.isdecimal() or (fraction and not whole) or (_GROUPED.fullmatch(whole) and mark not in whole)):
        return None
    value = float(re.sub(r"\D", "", whole) + "." + fraction + exponent)
    return _Reading(value, mark, may_group=grouped is not None and not exponent)


def _clock_time(text: str) -> float | None:
    if match := _CLOCK.fullmatch(text):
        return 3600 * float(match[1] or 0) + 60 * float(match[2]) + float(match[3].replace(",", "."))
    if not re.match(r"\d{4}-\d\d-\d\d[T ]\d", text):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
