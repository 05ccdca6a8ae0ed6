"""Ground on which legged robots learn: square tiles of several kinds, in a grid of rising difficulty.

A kind is a function `(x, y, difficulty, rng)` that returns a tile's heights in m, zero along its edge. `x` and `y` are
the places of its points, in m from its middle, and `difficulty` runs from 0 to 1. Robots start in the middle.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike

from robosim.model.variants.arguments import finite, within
from robosim.objects import Traits, terrain
from robosim.spatial import Array, frozen

__all__ = ["TerrainGrid", "noise", "slope", "stairs", "steps"]

Kind = Callable[[Array, Array, float, np.random.Generator], ArrayLike]

_PLATFORM = 1.0  # Half the side of the level square in a tile's middle, in m.
_ABOVE_FLOOR = 0.05  # In m. A floor at z = 0 in the robot's own file must not fill the pits.
_MOST_POINTS = 2**24
_ROUNDING = 1e-9


def slope(x: Array, y: Array, difficulty: float, rng: np.random.Generator, gradient: float = 0.4) -> Array:
    """A pyramid whose sides rise by up to `gradient` m in each metre. A negative one makes a pit."""
    return difficulty * gradient * _inwards(x, y)


def stairs(
    x: Array, y: Array, difficulty: float, rng: np.random.Generator, rise: float = 0.15, tread: float = 0.3
) -> Array:
    """A pyramid of stairs, each up to `rise` m high and `tread` m deep. A negative rise makes a pit."""
    return np.asarray(difficulty * rise * np.floor(_inwards(x, y) / tread + _ROUNDING))


def steps(
    x: Array, y: Array, difficulty: float, rng: np.random.Generator, height: float = 0.07, width: float = 0.5
) -> Array:
    """Level squares, `width` m wide, at random within ± `height` m."""
    column, row = (np.floor((along - along.min()) / width + _ROUNDING).astype(int) for along in (x, y))
    heights = rng.uniform(-height, height, (row.max() + 1, column.max() + 1))[row, column]
    inwards = _inwards(x, y)
    return np.asarray(difficulty * heights * ((inwards > 0) & (inwards < inwards.max())))


def noise(x: Array, y: Array, difficulty: float, rng: np.random.Generator, height: float = 0.04) -> Array:
    """Every point at random within ± `height` m."""
    return np.asarray(difficulty * rng.uniform(-height, height, x.shape) * (_inwards(x, y) > 0))


def _inwards(x: Array, y: Array) -> Array:
    """Return the distance from the tile's edge, which stops growing at the platform."""
    return np.asarray(x.max() - np.maximum(np.maximum(abs(x), abs(y)), min(_PLATFORM, x.max() / 2)))


_USUAL_KINDS = noise, slope, partial(slope, gradient=-0.4), stairs, partial(stairs, rise=-0.15), steps


class TerrainGrid:
    """A tile for each of `kinds` along y, at each of `levels` difficulties from 0 to 1 along x. One level has 1.

    A tile is `tile_size` m wide, and has a point every `resolution` m. A level `border`, in m, lies round them all.
    `ground` is the `objects.terrain` to attach, with the `traits`; `heights` and `size` are what it was made from.
    `origins` (levels×kinds×3) are the middles of the tiles. All of it lies just above z = 0.
    """

    def __init__(
        self,
        kinds: Kind | Sequence[Kind] = _USUAL_KINDS,
        levels: int = 6,
        tile_size: float = 8.0,
        resolution: float = 0.1,
        border: float = 4.0,
        seed: int | None = 0,
        **traits: Unpack[Traits],
    ) -> None:
        kinds = [kinds] if callable(kinds) else list(kinds)
        if not kinds or not all(map(callable, kinds)):
            raise ValueError(f"kinds must be one or more functions, such as robosim.terrains.stairs, not {kinds!r}")
        if within("levels", levels, 1) != int(levels):
            raise ValueError(f"levels must be a whole number, not {levels!r}")
        self.tile_size, levels = within("tile_size", tile_size, 1e-3), int(levels)
        half = round(tile_size / 2 / within("resolution", resolution, 1e-6, tile_size / 2))
        cells, spacing = 2 * half, tile_size / (2 * half)
        margin = round(within("border", border, 0.0, 1e6) / spacing)
        shape = len(kinds) * cells + 2 * margin + 1, levels * cells + 2 * margin + 1
        if shape[0] * shape[1] > _MOST_POINTS:
            raise ValueError(f"this terrain has {shape[0]:,} × {shape[1]:,} points; use a coarser resolution")

        heights, rng = np.zeros(shape), np.random.default_rng(seed)
        x, y = map(frozen, np.meshgrid(*[spacing * np.arange(-half, half + 1)] * 2))
        for level, difficulty in enumerate(np.linspace(1, 0, levels)[::-1].tolist()):
            for index, kind in enumerate(kinds):
                tile = finite(f"the heights of kinds[{index}]", kind(x, y, difficulty, rng), x.shape)
                heights[margin + index * cells :, margin + level * cells :][: cells + 1, : cells + 1] = tile

        self.heights = frozen(heights - heights.min() + _ABOVE_FLOOR)
        self.size = spacing * (shape[1] - 1), spacing * (shape[0] - 1)
        self.ground = terrain(self.heights, self.size, **traits)
        columns, rows = margin + half + cells * np.indices((levels, len(kinds)))
        places = spacing * columns - self.size[0] / 2, spacing * rows - self.size[1] / 2
        self.origins = frozen(np.stack([*places, self.heights[rows, columns]], axis=-1))
