"""Position, velocity and torque drives, with gains that need no tuning."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from robosim.description import Actuator, Description, Joint, JointType
from robosim.description.drives import UNBOUNDED
from robosim.description.topology import between
from robosim.model.cables import crossed_joints
from robosim.model.core import Model, description_of
from robosim.model.mobility import free_motions
from robosim.model.rest import mass_matrix
from robosim.model.variants.arguments import Names, listed, within

Gains = float | Mapping[str, float] | None

# A link of length l sags by about g / (l ω²): a third of a milliradian for 0.3 m.
_NATURAL_FREQUENCY = 300.0
# The error, in rad or m, that calls up the whole effort limit. It stiffens light joints that carry heavy loads.
_FULL_EFFORT_ERROR = {JointType.REVOLUTE: 0.005, JointType.PRISMATIC: 0.001}
_MOST_STIFFENING = 100.0  # Many effort limits are huge placeholders.
# Bounds on kv / kp, the time in which an error shrinks by the factor e.
_QUICKEST, _SLOWEST = 0.02, 0.25
_USUAL_SPEED = 3.0
_BRAKING_SHARE = 0.6  # Of the effort limit; gravity may take the rest.
# A velocity drive under load takes this long to creep as far as a position drive sags.
_CREEP_TIME = 0.1
_POSES_WEIGHED, _MOST_JOINTS_POSED = 8, 200


def with_drives(robot: Model, mode: str, names: Names | None, kp: Gains, kv: Gains) -> Description:
    """Return the robot with a drive on each of these joints."""
    if mode not in ("position", "velocity", "torque"):
        raise ValueError(f"mode is 'position', 'velocity' or 'torque', not {mode!r}")
    if (kp is not None and mode != "position") or (kv is not None and mode == "torque"):
        raise ValueError(f"a {mode} drive has no {'kp' if kp is not None else 'kv'}")
    if names is None:
        actuated = _actuated(robot)
        names = [joint.name for joint in input_joints(robot) if joint.name not in actuated and not joint.is_passive]
        _warn_of_springs_in_loops(robot, names)
    joints = [_drivable(robot, name) for name in listed(names)]
    stiffness, damping = _by_joint("kp", kp, joints, robot), _by_joint("kv", kv, joints, robot)
    inertia = _largest_inertia(robot) if joints else []
    actuators = {actuator.name: actuator for actuator in robot.actuators}
    for joint in joints:
        if joint.name in actuators and actuators[joint.name].joint != joint.name:
            raise ValueError(f"the name {joint.name!r} is taken by an actuator that does not act on that joint")
        gains = stiffness.get(joint.name), damping.get(joint.name)
        actuators[joint.name] = _drive(joint, mode, inertia[joint.v_index], *gains)
    description = description_of(robot)
    keyframes = []
    for keyframe in description.keyframes:  # A keyframe's controls hold its pose.
        held = {
            j.name: keyframe.positions.get(j.name, (j.reference,))[0] if mode == "position" else 0.0 for j in joints
        }
        keyframes.append(replace(keyframe, controls={**keyframe.controls, **held}))
    return replace(description, actuators=tuple(actuators.values()), keyframes=tuple(keyframes))


def _warn_of_springs_in_loops(robot: Model, names: list[str]) -> None:
    """Such a spring lets a gripper's finger give way. Held by a drive, it jams the loop."""
    looped = {link for cycle in robot.shape.cycles for link in between(robot.shape.parents, cycle.parent, cycle.child)}
    if sprung := [name for name in names if robot.joint(name).stiffness and robot.joint(name).index in looped]:
        message = f"a default drive now holds the sprung joints {', '.join(map(repr, sprung))}, which are in a loop"
        warnings.warn(f"{message}; if they must give way, first call with_joints(..., passive=True)", stacklevel=4)


def _drivable(robot: Model, name: str) -> Joint:
    joint = robot.joint(name)
    if joint.nv != 1:
        raise ValueError(f"a drive needs a revolute or prismatic joint, and {name!r} is {joint.type.value}")
    return joint


def _actuated(robot: Model) -> set[str | None]:
    """Return the joints that an actuator moves, itself or by a tendon."""
    pulled, names = {actuator.tendon for actuator in robot.actuators}, {a.joint for a in robot.actuators}
    for tendon in (tendon for tendon in robot.tendons if tendon.name in pulled):
        names |= {*tendon.joints, *(robot.joints[link].name for link in crossed_joints(robot, tendon))}
    return names


def input_joints(robot: Model) -> list[Joint]:
    """Return one-axis joints that can be set freely and that settle all others, through mimics and loops."""
    joints = [joint for joint in robot.joints if joint.nv == 1]
    if not robot.shape.cycles and not robot.couplings:
        return joints
    actuated, following = _actuated(robot), {c.follower for c in robot.couplings if not c.on_tendons}
    depth = {-1: 0}  # Where no motor says otherwise, the inputs of a mechanism are its joints nearest to the base.
    for index, parent in enumerate(robot.shape.parents.tolist()):
        depth[index] = depth[parent] + bool(robot.joints[index].nv)
    motions, inputs = free_motions(robot), []
    joints.sort(key=lambda j: (j.name not in actuated, j.name in following, j.is_passive, depth[j.index]))
    for joint in joints:
        row = motions[joint.v_index]
        if row @ row > 1e-12:
            inputs.append(joint)
            motions = motions - np.outer(motions @ row, row) / (row @ row)  # What still moves with this joint held.
    return sorted(inputs, key=lambda joint: joint.index)


def _largest_inertia(robot: Model) -> list[float]:
    """Return the mass matrix's largest diagonal over a few poses: at rest, many arms stand on their own axis."""
    turning = [joint for joint in robot.joints if joint.type is JointType.REVOLUTE and joint.lower <= joint.upper]
    poses = np.tile(robot.rest_pose, (_POSES_WEIGHED if robot.nv <= _MOST_JOINTS_POSED else 1, 1))
    random = np.random.default_rng(0)
    for joint in turning:
        lower, upper = np.clip((joint.lower, joint.upper), -math.pi, math.pi)
        poses[1:, joint.q_index] = random.uniform(lower, upper, len(poses) - 1)
    return [max(0.0, *column) for column in np.array([np.diag(mass_matrix(robot, q)) for q in poses]).T.tolist()]


def _by_joint(what: str, gains: Gains, joints: list[Joint], robot: Model) -> dict[str, float]:
    if gains is None:
        return {}
    if not isinstance(gains, Mapping):
        return {joint.name: within(what, gains) for joint in joints}
    for name in gains:
        if robot.joint(name) not in joints:
            raise ValueError(f"{what} names joint {name!r}, which gets no drive")
    return {name: within(f"{what} of {name!r}", gain) for name, gain in gains.items()}


def _drive(joint: Joint, mode: str, inertia: float, kp: float | None, kv: float | None) -> Actuator:
    effort, speed = (limit if limit > 0 else math.inf for limit in (joint.effort_limit, joint.velocity_limit))
    drive = Actuator(joint.name, joint.name, kind="motor", force_range=(-effort, effort), speed_limit=speed)
    if mode == "torque":
        return replace(drive, control_range=(-effort, effort))
    stiff = inertia * _NATURAL_FREQUENCY**2
    if effort < math.inf:
        stiff = min(max(stiff, effort / _FULL_EFFORT_ERROR[joint.type]), stiff * _MOST_STIFFENING)
    if mode == "velocity":
        kv = stiff * _CREEP_TIME if kv is None else kv
        return replace(drive, kind=mode, gain=(kv, 0.0, 0.0), bias=(0.0, 0.0, -kv), control_range=(-speed, speed))
    if kv is None and kp is not None:
        kv = 2 * math.sqrt(kp * inertia)
    elif kv is None:
        # Braking starts at an error of speed · kv / kp, which must leave room to stop within the effort limit.
        stopping_time = inertia * (speed if speed < math.inf else _USUAL_SPEED) / (_BRAKING_SHARE * effort)
        kv = stiff * min(max(stopping_time, _QUICKEST), _SLOWEST)
    kp = stiff if kp is None else kp
    reach = (joint.lower, joint.upper) if joint.lower <= joint.upper else UNBOUNDED
    return replace(drive, kind=mode, gain=(kp, 0.0, 0.0), bias=(0.0, -kp, -kv), control_range=reach)
