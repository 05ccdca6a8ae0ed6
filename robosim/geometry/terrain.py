"""Ground that is given by heights on a grid."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from robosim.spatial import Array

if TYPE_CHECKING:
    import trimesh


@dataclass(frozen=True, eq=False)
class Terrain(ABC):
    """A `Mesh` that is solid from its heights down to z = `bottom`. `size` is its whole extent in x and y, in m."""

    reference: str
    size: tuple[float, float]
    bottom: float

    @property
    def scale(self) -> tuple[float, float, float]:
        return 1.0, 1.0, 1.0

    @abstractmethod
    def heights(self) -> Array:
        """Return the heights in m: x grows with the column, and y with the row."""

    def locate(self) -> Path | None:
        return None

    def vertices(self) -> Array:
        """Return the grid's points row by row, then its rim again at the bottom, then the middle of the bottom."""
        heights = self.heights()
        x, y = (np.linspace(-side / 2, side / 2, n) for side, n in zip(self.size, heights.shape[::-1], strict=True))
        top = np.stack([*np.meshgrid(x, y), heights], axis=-1)
        under = np.vstack([_rim(top), np.zeros(3)]) * (1, 1, 0) + (0, 0, self.bottom)
        return np.vstack([top.reshape(-1, 3), under])

    def parts(self) -> list[Array]:
        return [self.vertices()]

    def triangles(self) -> Array:
        return np.take(self.vertices(), self._faces(), axis=0)

    def load(self) -> "trimesh.Trimesh":
        """Return a closed mesh."""
        import trimesh

        return trimesh.Trimesh(self.vertices(), self._faces(), process=False)

    def _faces(self) -> np.ndarray:
        """Each cell is cut from its lowest x and y to its highest, as in MuJoCo."""
        grid = np.arange(self.heights().size).reshape(self.heights().shape)
        a, b, c, d = (corner.ravel() for corner in (grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]))
        rim = _rim(grid)
        under, middle = grid.size + np.arange(len(rim)), np.full(len(rim), grid.size + len(rim))
        next_rim, next_under = np.roll(rim, -1), np.roll(under, -1)
        faces = (a, b, c), (a, c, d), (rim, under, next_under), (rim, next_under, next_rim), (under, middle, next_under)
        return np.vstack([np.column_stack(face) for face in faces])


@dataclass(frozen=True, eq=False)
class InlineTerrain(Terrain):
    grid: Array

    def heights(self) -> Array:
        return self.grid


def _rim(grid: np.ndarray) -> np.ndarray:
    """Return a grid's outermost entries, anticlockwise."""
    return np.concatenate([grid[0, :-1], grid[:-1, -1], grid[-1, :0:-1], grid[:0:-1, 0]])
