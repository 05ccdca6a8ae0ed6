"""What a motion begins in: a robot as its file has it, or a simulation as it is now."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from robosim.collision.paths import Pathfinder, pathfinder
from robosim.collision.probe import Grasp
from robosim.control.holding import Holding, held_links, without_suction
from robosim.control.targets import Configuration, configuration_from, with_loops_closed
from robosim.dynamics.dynamics import Dynamics
from robosim.model.cache import kept_with
from robosim.model.core import mocaps_of
from robosim.robot import Robot
from robosim.sim.simulation import Simulation
from robosim.spatial import Array, inverse, vectors_from_poses


@dataclass(frozen=True, eq=False)
class Scene:
    """`robot` has the cycles and couplings of the `original` that are on. `holding` holds parts as they are at `start`.

    `mocap` and `gravity` are None where they are the file's.
    """

    original: Robot
    robot: Robot
    start: Array
    ground: bool = False
    holding: Mapping[str, str] = field(default_factory=dict)
    mocap: Array | None = None
    gravity: tuple[float, float, float] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Scene, tuple(getattr(self, one.name) for one in fields(self))

    @cached_property
    def dynamics(self) -> Dynamics:
        if self.mocap is None:
            return kept_with(self.robot, ("dynamics", self.gravity), lambda: Dynamics(self.robot, self.gravity))
        return self.dynamics_of(self.robot)

    def dynamics_of(self, robot: Robot) -> Dynamics:
        """Return those of a copy of the robot, in this scene."""
        dynamics = Dynamics(robot, self.gravity)
        return dynamics if self.mocap is None else dynamics._follow(self.mocap)

    @cached_property
    def grasps(self) -> list[Grasp]:
        if not self.holding:
            return []
        poses, held = self.dynamics.link_poses(self.start), held_links(self.robot, self.holding)
        return [Grasp(part, hand, inverse(poses[hand]) @ poses[part]) for part, hand in held.items()]

    @cached_property
    def _mocap_shifts(self) -> Array | None:
        mocaps = mocaps_of(self.robot)
        return mocaps.shifts(mocaps.rest if self.mocap is None else self.mocap)[:-1] if mocaps.links else None

    def pathfinder(self) -> AbstractContextManager[Pathfinder]:
        return pathfinder(self.robot, self.ground, self.grasps, self._mocap_shifts)

    def carried(self, q: Array) -> Array:
        """Return `q` (…×nq) with each held part where its hand has taken it."""
        q = q.copy()
        for part, hand, hand_from_part in self.grasps:
            at = self.robot.joints[part].q_index
            place = vectors_from_poses(self.dynamics.link_pose(q, self.robot.links[hand].name) @ hand_from_part)
            place[..., 3:] *= np.copysign(1.0, place[..., 3:] @ self.start[at + 3 : at + 7])[..., None]
            q[..., at : at + 7] = place
        return q

    def uncarried(self, q: Array) -> Array:
        """Return `q` (…×nq) with each held part where it starts, so that only joints seem to move."""
        q = q.copy()
        for at in (self.robot.joints[grasp.part].q_index for grasp in self.grasps):
            q[..., at : at + 7] = self.start[at : at + 7]
        return q


def scene_of(
    subject: Robot | Simulation, start: Configuration | None, holding: Holding, ground: bool, closes_loops: bool = False
) -> Scene:
    """What the `start` leaves out is as in the simulation, or at rest. A weld to a loose part counts as holding it."""
    mocap = gravity = None
    if isinstance(subject, Simulation):
        with subject._lock:
            original, robot, present = subject.robot, subject._as_switched()[1], subject.q.copy()
            if not np.array_equal(subject.mocap.reshape(-1, 7), mocaps_of(original).rest):
                mocap = subject.mocap.reshape(-1, 7).copy()
        ground, gravity = ground or subject._model.settings.ground, subject._model.settings.gravity
    elif isinstance(subject, Robot):
        original, robot, present = subject, subject, None
    else:
        raise TypeError(f"expected a Robot from robosim.load, or a Simulation, not {type(subject).__name__}")
    robot, sucked = without_suction(robot)
    held_links(robot, holding)
    before = robot.rest_pose if present is None else present
    q = configuration_from(robot, "start", before if start is None else start, present)
    q = with_loops_closed(robot, q, before) if closes_loops and isinstance(start, Mapping) else q
    return Scene(original, robot, q, bool(ground), {**sucked, **(holding or {})}, mocap, gravity)
