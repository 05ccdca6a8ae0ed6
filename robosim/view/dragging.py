"""Pulling on a link with the mouse."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from robosim.model.core import mocaps_of
from robosim.robot import Robot
from robosim.spatial import Array, transform_points

if TYPE_CHECKING:
    from robosim.sim.simulation import Simulation

_FREQUENCY = 12.0  # Of the spring between the pointer and the link, in rad/s.
_TOP_SPEED = 1.5  # In m/s. A jerk of the mouse would otherwise hurl things away.
PULL_PERIOD = 0.01  # In s: how long one force may be kept.


class Pull(NamedTuple):
    """A `point` in a link's frame, and the `place` in the world to which it is dragged."""

    link: int
    point: Array
    place: Array

    def move_mocap(self, robot: Robot, poses: Array, mocap: Array, seconds: float = math.inf) -> bool:
        """If a mocap link carries this one, move that in `mocap` (M×7), for so long. Say whether it does."""
        if (index := mocaps_of(robot).mocap_of_link[self.link]) < 0:
            return False
        mocap[index, :3] += _capped(self.place - transform_points(poses[self.link], self.point), _TOP_SPEED * seconds)
        return True

    def apply(self, sim: "Simulation", seconds: float) -> None:
        """Pull through the next call of `step`, which takes so long, as hard as the mass at the point calls for."""
        link, dynamics = sim.robot.links[self.link], sim.dynamics
        poses = dynamics.link_poses(sim.q)
        if not self.move_mocap(sim.robot, poses, sim.mocap, seconds):
            J, point = (
                dynamics.jacobian(sim.q, link.name, self.point)[:3],
                transform_points(poses[self.link], self.point),
            )
            yielding = np.linalg.eigvalsh(J @ np.linalg.solve(dynamics.mass_matrix(sim.q), J.T))[-1]
            mass, body = max(min(link.mass, 4 / (yielding + 1e-9)), 1 / (yielding + 1e-9)), sim.body(link.name)
            if yielding > 0:
                stretch = _capped(self.place - point, 2 * _TOP_SPEED / _FREQUENCY)
                force = mass * _FREQUENCY * (_FREQUENCY * stretch - 2 * J @ sim.v)
                body.apply_force(force, point - body.center_of_mass)


def _capped(vector: Array, length: float) -> Array:
    return vector * min(1.0, length / (math.hypot(*vector) or 1.0))
