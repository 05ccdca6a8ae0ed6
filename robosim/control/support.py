"""Which of a robot's bases no motor holds, and what may carry them. `kernels.control.support` finds the forces."""

from collections.abc import Iterable

import numpy as np

from robosim.collision.probe import Probe
from robosim.control.motors import Motors
from robosim.kernels.records import control
from robosim.kernels.structs import Struct
from robosim.model.cables import actuator_joints
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.tables.solver_constants import SUPPORT_REACH


class Support:
    """`carries` says which motors are on a base that floats or slides freely, as a walker's does.

    `dofs` has one of each tree that is in play, and `edge_count` is the room for their contacts' edges.
    """

    def __init__(self, robot: Robot, motors: Motors) -> None:
        self._robot, self._motors, driven = robot, motors, {*motors.dofs.tolist(), *motors.held.tolist()}
        # Arrays by link end with the world's entry. A tree goes by the first link that moves.
        tops = np.full(len(robot.links) + 1, -1)
        for link, parent in enumerate(robot.shape.parents.tolist()):
            tops[link] = link if tops[parent] < 0 and robot.joints[link].nv else tops[parent]
        loose = [k for k, dof in enumerate(robot.shape.dof_info) if dof.translations and dof.offset not in driven]
        self._tops = np.intersect1d(tops, loose).astype(int)
        self._trees = np.where(np.isin(tops, self._tops), np.searchsorted(self._tops, tops), -1)
        self._bases = self._trees[[joint.index for joint in motors.joints]]
        self.carries, self.dofs, self.edge_count = self._bases >= 0, list[int](), 0

    def attached(self, probe: Probe | None, spared: Iterable[int]) -> Struct:
        robot, description, self._probe = self._robot, description_of(self._robot), probe
        links, is_base = (description.world, *robot.links), np.isin(np.arange(len(self._tops)), self._bases)
        margins = [max((shape.surface.margin for shape in link.collisions), default=0.0) for link in links]
        link_of = {shape.name: index for index, link in enumerate(links, -1) for shape in link.collisions}
        pairs = [p for p in description.contact_pairs if p.first in link_of and p.second in link_of]
        frictions = [
            (*sorted((link_of[p.first], link_of[p.second])), p.surface.friction[0] * (p.surface.condim > 1))
            for p in pairs
        ]
        pushed = {joint.index for joint in self._motors.joints}
        self._struct = Struct(
            control.Support,
            trees=np.roll(self._trees, 1),
            is_spared=np.isin(np.arange(-1, len(robot.links)), list(spared)),
            margins=margins,
            pair_frictions=np.ravel(frictions),
            is_base=is_base,
            is_listed=is_base,
            is_reached=is_base,
            mass=sum(link.mass for link in robot.links if self._trees[link.index] in self._bases[self.carries]),
            has_other_actuators=any(not actuator_joints(robot, a) <= pushed for a in robot.actuators),
        )
        if probe:
            self._allowed, self._margin = probe.allowed_pairs(), SUPPORT_REACH + 2 * max(margins)
            self.take_in()
        return self._struct

    def take_in(self) -> None:
        """Examine the pairs of the trees that were reached at the last call, and make room for their points."""
        assert self._probe
        listed, sides = np.flatnonzero(self._struct["is_reached"]), self._trees[self._probe.links[self._allowed]]
        self._probe.choose(
            self._allowed[np.isin(sides, listed).any(axis=1) & (sides[:, 0] != sides[:, 1])], self._margin
        )
        self.dofs = [self._robot.joints[top].v_index for top in self._tops[listed]]
        self.edge_count = 8 * int(self._struct["point_count"])
        self._struct.set(is_listed=self._struct["is_reached"], sides=np.zeros(self.edge_count))
