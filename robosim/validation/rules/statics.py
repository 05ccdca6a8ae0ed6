"""The effort that holds a robot still against gravity, for many poses at once and with no compiler."""

from collections.abc import Mapping

import numpy as np

from robosim.description import JointType
from robosim.model.core import description_of
from robosim.model.kinematics import joint_frame, link_poses
from robosim.robot import Robot
from robosim.spatial import Array, skew
from robosim.validation.rules.mimics import curve_of, mimics_in_order

_STANDARD_GRAVITY = (0.0, 0.0, -9.81)
_FRAMES_AT_ONCE = 200_000


class Statics:
    """A pose is one position for each link's joint (L), in rad or m; it counts only for one-axis joints.

    Free and spherical joints stay at rest. `payloads` maps a link's name to a mass in kg at its origin.
    """

    def __init__(self, robot: Robot, payloads: Mapping[str, float]) -> None:
        self._robot, self.joints = robot, robot.joints[: len(robot.links)]
        self.rest = np.array([joint.reference for joint in self.joints])
        self._parents = robot.shape.parents.tolist()
        self._gravity = np.array(description_of(robot).options.gravity or _STANDARD_GRAVITY)
        own = np.array([link.mass * (1 - link.gravity_compensation) for link in robot.links])
        self._masses = own + [payloads.get(link.name, 0.0) for link in robot.links]
        self._moments = own[:, None] * [link.center_of_mass for link in robot.links]
        self._mimics = [
            (robot.joint(mimic.follower).index, robot.joint(str(mimic.leader)).index, curve_of(mimic))
            for mimic in mimics_in_order(robot)
        ]

    def efforts(self, poses: Array) -> Array:
        """Return the holding efforts (n×L) for poses (n×L). A leader's includes what its mimics pass on."""
        batches = np.array_split(poses, 1 + poses.size // _FRAMES_AT_ONCE)
        return np.concatenate([self._efforts(batch.copy()) for batch in batches if len(batch)])

    def effort_bounds(self) -> Array:
        """Return, for each joint, an effort (L) that no pose exceeds: all it carries, laid out in a level line."""
        masses, levers = np.abs(self._masses), np.linalg.norm(self._moments, axis=1)
        bounds = np.zeros(len(self.joints))
        for joint, parent in zip(reversed(self.joints), reversed(self._parents), strict=True):
            i, slides = joint.index, joint.type is JointType.PRISMATIC
            lever = levers[i] + masses[i] * np.linalg.norm(joint.joint_from_child_link[:3, 3])
            bounds[i] = masses[i] if slides else lever
            travel = min(max(joint.upper - joint.reference, joint.reference - joint.lower), 1e6) if slides else 0.0
            if parent >= 0:
                masses[parent] += masses[i]
                levers[parent] += lever + masses[i] * (np.linalg.norm(joint.parent_link_from_joint[:3, 3]) + travel)
        bounds[[leader for _, leader, _ in self._mimics]] = np.inf
        return np.asarray(bounds * max(float(np.linalg.norm(self._gravity)), 1e-300))

    def _efforts(self, poses: Array) -> Array:
        for follower, leader, curve in self._mimics:
            poses[:, follower] = curve(poses[:, leader])
        scalar = [joint for joint in self.joints if joint.nv == 1]
        q = np.tile(self._robot.rest_pose, (len(poses), 1))
        q[:, [joint.q_index for joint in scalar]] = poses[:, [joint.index for joint in scalar]]
        link_frames = link_poses(self._robot, q)
        masses = self._masses.copy()
        moments = np.einsum("nlij,lj->lni", link_frames[..., :3, :], np.c_[self._moments, masses])
        efforts = np.zeros_like(poses)
        for joint, parent in zip(reversed(self.joints), reversed(self._parents), strict=True):
            i = joint.index
            if joint.nv == 1:
                X_WJ = joint_frame(self._robot, link_frames, i)
                axis, origin = X_WJ[:, :3, :3] @ joint.axis, X_WJ[:, :3, 3]
                if joint.type is JointType.PRISMATIC:
                    efforts[:, i] = -masses[i] * (axis @ self._gravity)
                else:
                    efforts[:, i] = -(((moments[i] - masses[i] * origin) @ skew(self._gravity)) * axis).sum(axis=1)
                if joint.stiffness:  # A spring may take over the weight. Fighting it is no matter of gravity.
                    sprung = efforts[:, i] + joint.stiffness * (poses[:, i] - joint.spring_rest)
                    efforts[:, i] = np.clip(sprung, np.minimum(efforts[:, i], 0), np.maximum(efforts[:, i], 0))
            if parent >= 0:
                masses[parent] += masses[i]
                moments[parent] += moments[i]
        for follower, leader, curve in reversed(self._mimics):
            efforts[:, leader] += curve.deriv()(poses[:, leader]) * efforts[:, follower]
        return efforts
