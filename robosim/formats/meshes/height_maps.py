"""Terrain whose heights are in a picture or in MuJoCo's binary file, which is read on first need."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from robosim.diagnostics import Source
from robosim.formats.meshes.reader import located, reporting_damage
from robosim.formats.paths import Locator
from robosim.geometry.terrain import Terrain
from robosim.spatial import Array, frozen

PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm")
MOST_HEIGHTS = 2049 * 2049


@dataclass(frozen=True, eq=False)
class TerrainFile(Terrain):
    """The largest value lies at `height`. At zero lies the least if it `starts_at_least`, and else black."""

    height: float
    starts_at_least: bool
    is_picture: bool
    locator: Locator
    source: Source
    owner: str | None

    def locate(self) -> Path:
        return located(self.reference, self.locator, self.source, self.owner)

    def heights(self) -> Array:
        return self._heights

    @cached_property
    def _heights(self) -> Array:
        with reporting_damage(self, "save it again as a grey PNG") as path:
            values = _from_picture(path) if self.is_picture else _from_binary(path)
            if not np.isfinite(values).all():
                raise ValueError("some heights are not finite")
        return stretched(values - values.min() if self.starts_at_least else values, self.height)


def stretched(values: Array, height: float) -> Array:
    """Return values from zero up, scaled so that the largest is `height`."""
    return frozen(values * (height / (values.max() or 1.0)))


def as_binary(heights: Array) -> bytes:
    """Return MuJoCo's file: the numbers of rows and columns, then the rows."""
    return np.array(heights.shape, "<i4").tobytes() + heights.astype("<f4").tobytes()


def _from_binary(path: Path) -> Array:
    rows, columns = np.fromfile(path, "<i4", 2).tolist()
    if path.stat().st_size != 8 + 4 * rows * columns:
        raise ValueError("it is neither a picture nor two counts followed by that many heights")
    _check_size(rows, columns)
    return np.fromfile(path, "<f4", offset=8).reshape(rows, columns).astype(np.float64)


def _from_picture(path: Path) -> Array:
    """A picture's top row has the largest y. Of colours, red counts."""
    from PIL import Image

    with Image.open(path) as picture:
        _check_size(picture.height, picture.width)
        is_grey = picture.mode[0] in "ILF"
        return np.atleast_3d(np.asarray(picture if is_grey else picture.convert("RGBA"), np.float64))[::-1, :, 0]


def _check_size(rows: int, columns: int) -> None:
    if min(rows, columns) < 2:
        raise ValueError("it needs at least two rows and two columns")
    if rows * columns > MOST_HEIGHTS:
        raise ValueError(f"its {rows} by {columns} heights are more than {MOST_HEIGHTS:,}")
