"""Measures a legged robot once a control period, and remembers what takes more than one, such as air time."""

from typing import Any

import numpy as np

from robosim.batch.simulation import BatchSimulation
from robosim.collision.heights import around, ground_heights
from robosim.envs.legged.stance import Stance
from robosim.envs.timer import Flags
from robosim.model.core import mocaps_of
from robosim.sim.simulation import Simulation
from robosim.spatial import Array, rotations

_TOUCH = 0.01  # The least force that counts as contact, as a share of the robot's weight.
_SQUARE = np.mgrid[-1:2, -1:2, 0:1].reshape(3, -1).T
_FAR_BELOW = 1e3  # In m. It stands in for a void.
_DEEPEST = 4.0  # What a scan reads over a void, in standing heights.


class Senses:
    """Its arrays always have an axis of worlds; `fields` leaves that out for a lone simulation."""

    def __init__(
        self, sim: Simulation | BatchSimulation, has_ground: bool, stance: Stance, scan: Array, period: float
    ) -> None:
        self._sim, self._has_ground, self._stance, self._period = sim, has_ground, stance, period
        self._points = np.vstack([np.zeros(2), scan])
        joints = [sim.robot.joint(name) for name in dict.fromkeys(a.joint for a in sim.robot.actuators) if name]
        self._in_q, self._in_v = [joint.q_index for joint in joints], [joint.v_index for joint in joints]
        limits = np.reshape([(joint.lower, joint.upper) for joint in joints], (-1, 2)).T
        self._lower, self._upper = np.clip(limits, -1e6, 1e6)
        self._ranges = np.maximum(self._upper - self._lower, 1e-9)
        worlds, feet = len(np.atleast_2d(sim.q)), len(stance.feet)
        self._heights, self._foot_heights = np.zeros((worlds, len(self._points))), np.zeros((worlds, feet))
        self._toes, self._origins = np.zeros((worlds, feet, 3)), np.zeros((worlds, 2))
        shapes = {"joint_efforts": (len(joints),), "collisions": (), "commanded_displacement": (2,)}
        shapes |= {"foot_forces": (feet, 3), "foot_velocities": (feet, 3), "air_time": (feet,), "landed_after": (feet,)}
        self._of_period: dict[str, Any] = {name: np.zeros((worlds, *shape)) for name, shape in shapes.items()}
        self._of_period["trunk_contact"] = np.zeros(worlds, dtype=bool)

    def set_down(self, mask: Flags) -> None:
        """Lift the robots that have just been reset until no foot is in the ground, and forget their last episodes."""
        mask, root = np.atleast_1d(mask), self._stance.root.q_index
        np.atleast_2d(self._sim.q)[mask, root + 2] += self._depths(mask)
        self._look(mask)
        self._origins[mask] = np.atleast_2d(self._sim.q)[mask, root : root + 2]
        for values in self._of_period.values():
            values[mask] = 0

    def measure(self, commands: Array) -> None:
        """Take in the control period that has just passed."""
        stance, kept, before = self._stance, self._of_period, self._toes.copy()
        X_WB = self._look(slice(None))
        forces = self._sim.contact_forces(mean=True).reshape(len(before), -1, 3)
        touches = np.einsum("wli,wli->wl", forces, forces) > (_TOUCH * stance.moment / stance.height) ** 2
        kept["collisions"] = touches[:, stance.others].sum(axis=1, dtype=float)
        kept["trunk_contact"] = touches[:, stance.trunk].any(axis=1)
        kept["foot_forces"], kept["foot_velocities"] = forces[:, stance.feet], (self._toes - before) / self._period
        kept["landed_after"] = kept["air_time"] * touches[:, stance.feet]
        kept["air_time"] = (kept["air_time"] + self._period) * ~touches[:, stance.feet]
        kept["joint_efforts"] = np.atleast_2d(self._sim.efforts(mean=True))[:, self._in_v]
        kept["commanded_displacement"] += self._period * (X_WB[:, :2, :2] @ commands.reshape(-1, 3, 1)[:, :2])[..., 0]

    def fields(self, q: Array, v: Array) -> dict[str, Any]:
        """Return those that a `VelocityState` adds, for this state."""
        stance, index = self._stance, slice(None) if q.ndim > 1 else 0
        pose, twist = q[..., stance.root.q_index :], v[..., stance.root.v_index :]
        R_WB, angles = rotations(pose[..., 3:4], pose[..., 4:7]), q[..., self._in_q]
        kept = self._of_period | {"height": self._heights[:, 0], "scan": self._heights[:, 1:]}
        kept |= {"foot_heights": self._foot_heights, "foot_contact": self._of_period["air_time"] == 0}
        return {name: np.array(values[index]) for name, values in kept.items()} | {
            "linear_velocity": np.einsum("...ij,...i->...j", R_WB, twist[..., :3]),
            "angular_velocity": twist[..., 3:6],
            "projected_gravity": -R_WB[..., 2, :],
            "joint_positions": angles - stance.q[self._in_q],
            "joint_velocities": v[..., self._in_v],
            "joint_margins": np.minimum(angles - self._lower, self._upper - angles) / self._ranges,
            "displacement": pose[..., :2] - self._origins[index],
            "standing_height": stance.height,
            "mass": stance.mass,
        }

    def _poses(self, worlds: Flags | slice) -> tuple[Array, Array]:
        """Return the poses of all links, and the places of the toes."""
        sim = self._sim
        poses = sim.dynamics.link_poses(np.atleast_2d(sim.q)[worlds])
        if sim.mocap.size:
            poses = mocaps_of(sim.robot).moved(poses, sim.mocap.reshape(len(self._toes), -1, 7)[worlds])
        X_WF = poses[:, self._stance.feet, :3]
        return poses, np.einsum("wfij,fj->wfi", X_WF[..., :3], self._stance.toes) + X_WF[..., 3]

    def _depths(self, worlds: Flags) -> Array:
        """Return how far the lowest point of any foot is under the highest ground within its reach."""
        robot, (poses, toes) = self._sim.robot, self._poses(worlds)
        places = (toes[:, :, None] + self._stance.toe_reach * _SQUARE).reshape(len(toes), -1, 3)
        grounds = ground_heights(robot, self._has_ground, poses, places).reshape(*toes.shape[:2], -1)
        grounds = np.maximum(grounds, toes[..., 2:] - _FAR_BELOW)
        grounds = grounds.max(axis=2) + np.ptp(grounds, axis=2).clip(max=self._stance.toe_reach) / 2  # Peaks between.
        depths = [
            ground - poses[:, foot, 2, 3] + shape.support(-poses[:, foot, 2, :3])
            for foot, ground in zip(self._stance.feet, grounds.T, strict=True)
            for shape in robot.links[foot].collisions
        ]
        return np.asarray(np.max(depths, axis=0, initial=0.0))

    def _look(self, worlds: Flags | slice) -> Array:
        """Find the feet, and the ground under them and round the base. Return the base's poses."""
        sim, stance, (poses, toes) = self._sim, self._stance, self._poses(worlds)
        X_WB, self._toes[worlds] = poses[:, stance.root.index], toes
        places = np.concatenate([toes, around(X_WB, self._points)], axis=1)
        heights = places[..., 2] - ground_heights(sim.robot, self._has_ground, poses, places)
        np.minimum(heights, _DEEPEST * stance.height, out=heights)
        self._foot_heights[worlds] = heights[:, : len(stance.feet)] - stance.toe_heights
        self._heights[worlds] = heights[:, len(stance.feet) :]
        return X_WB
