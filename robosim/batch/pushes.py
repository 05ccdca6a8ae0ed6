"""Forces and torques on the links of many worlds."""

import numpy as np

from robosim.kernels.records.mechanism import Load
from robosim.sim.pieces import Piece
from robosim.spatial import Array
from robosim.tables.bodies import loaded_links
from robosim.tables.tree import Tree

PUSHES = Piece(Load, "force"), Piece(Load, "torque")


class Pushes:
    """`loads` is empty until something is pushed, so that other batches pay nothing."""

    def __init__(self, tree: Tree, worlds: int) -> None:
        self._names, self._links, self._worlds = tree.robot.shape.link_names, loaded_links(tree), worlds
        self.loads: dict[Piece, Array] = {}
        self.acted: dict[Piece, Array] = {}  # Those of the last step.

    def start(self) -> None:
        self.loads = self.loads or {piece: np.zeros((self._worlds, 3 * len(self._links))) for piece in PUSHES}

    def add(self, link: int, force: Array | float, torque: Array | float, worlds: int | slice = slice(None)) -> None:
        if link not in self._links:
            raise ValueError(f"link {self._names[link]!r} is fixed to the world, so no push moves it")
        self.start()
        start = 3 * self._links.index(link)
        for piece, vector in zip(PUSHES, (force, torque), strict=True):
            self.loads[piece][worlds, start : start + 3] += vector

    def felt(self) -> dict[Piece, Array]:
        """Return `loads`, in which each link that has no new push yet has its last."""
        if not (self.loads and self.acted):
            return self.loads or self.acted
        is_new = sum(np.abs(rows).reshape(self._worlds, -1, 3).sum(axis=2) for rows in self.loads.values())
        return {
            piece: np.where(np.repeat(is_new, 3, axis=1), rows, self.acted[piece]) for piece, rows in self.loads.items()
        }
