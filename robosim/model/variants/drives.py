"""Position, velocity and torque drives, with gains that need no tuning."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace

import numpy as np

from robosim.description import Activation, Actuator, Description, Joint, JointType, Reference, Tendon
from robosim.description.drives import UNBOUNDED, Motor, force_bounds, servo_terms, with_inputs
from robosim.description.topology import between, followers_of, leaders_first, subtree_of
from robosim.description.tree import rated_effort
from robosim.diagnostics import NOWHERE
from robosim.model.cables import crossed_joints, tendon_terms
from robosim.model.core import Model, description_of
from robosim.model.kinematics import axis_inertias
from robosim.model.mobility import independent_dofs
from robosim.model.variants.arguments import Names, listed, within
from robosim.model.variants.locking import within_reach
from robosim.spatial import Array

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
_POSES_WEIGHED = 8


def with_drives(
    robot: Model, mode: str, names: Names | None, kp: Gains, kv: Gains, keeps_motors: bool = False
) -> Description:
    """Return the robot with a drive on each of these joints, in the place of the actuators that it had.

    With `keeps_motors`, which is for holding a robot, an actuator is replaced only by a drive of its own name.
    """
    if mode not in ("position", "velocity", "torque"):
        raise ValueError(f"mode is 'position', 'velocity' or 'torque', not {mode!r}")
    if (kp is not None and mode != "position") or (kv is not None and mode == "torque"):
        raise ValueError(f"a {mode} drive has no {'kp' if kp is not None else 'kv'}")
    on_joint, on_tendon = defaultdict(list), defaultdict(list)
    for actuator in robot.actuators:
        on_joint[actuator.joint].append(actuator)
        on_tendon[actuator.tendon].append(actuator)
    tendons: list[Tendon] = []
    if names is None:
        left = _actuated(robot) | (set() if keeps_motors else _loose_bases(robot))
        names = [joint.name for joint in input_joints(robot) if joint.name not in left and not joint.is_passive]
        names = _without_compliant(robot, names)
        if not keeps_motors:
            names += _to_refit(robot, on_joint, mode, (kp, kv), bool(names))
            tendons = [t for t in robot.tendons if on_tendon[t.name] and _mode_of(on_tendon[t.name])[0] != mode]
    joints = [_drivable(robot, name) for name in listed(names)]
    stiffness, damping = _by_joint("kp", kp, joints, robot), _by_joint("kv", kv, joints, robot)
    inertia, drives = _largest_inertia(robot), {}
    for joint in joints:
        gains, old = (stiffness.get(joint.name), damping.get(joint.name)), on_joint[joint.name]
        drive = _drive(joint, mode, float(inertia[joint.index]), _efforts(joint, old), *gains)
        drives[drive] = [actuator for actuator in old if not keeps_motors or _owner(robot, actuator).name == joint.name]
    for tendon in tendons:
        drives[_tendon_drive(robot, tendon, on_tendon[tendon.name], mode, inertia, kp, kv)] = on_tendon[tendon.name]
    return _fitted(robot, drives)


def with_pd_drives(
    robot: Model, names: Names | None, kp: Gains, kv: Gains, inputs: Iterable[str] | str, **optional: Gains
) -> Description:
    """Return the robot with plain PD control of these joints. The `optional` numbers are those of the public method."""
    words = inputs.split() if isinstance(inputs, str) else list(inputs)
    if not words or words != [word for word in ("pos", "vel", "ff") if word in words]:
        raise ValueError(f"inputs takes some of 'pos', 'vel' and 'ff', in that order, not {inputs!r}")
    if names is None:
        left = _loose_bases(robot) | {name for tendon in robot.tendons for name in tendon.joints}
        driven = [a.joint for a in robot.actuators if a.joint and robot.joint(a.joint).nv == 1]
        free = [joint.name for joint in input_joints(robot) if joint.name not in left and not joint.is_passive]
        names = list(dict.fromkeys(driven)) or _without_compliant(robot, free)
    joints, drives = [_drivable(robot, name) for name in listed(names)], {}
    given = {what: _by_joint(what, value, joints, robot) for what, value in {"kp": kp, "kv": kv, **optional}.items()}
    for joint in joints:
        own = {what: values[joint.name] for what, values in given.items() if joint.name in values}
        for what in sorted({"kp", "kv"} - own.keys()):
            raise ValueError(f"joint {joint.name!r} has no {what}; give one number, or one for each joint")
        old = [actuator for actuator in robot.actuators if actuator.joint == joint.name]
        drives[_pd_drive(joint, _efforts(joint, old), tuple(words), own)] = old
    description = _fitted(robot, drives)
    ranges = dict.fromkeys(words, UNBOUNDED)
    actuators = (with_inputs(a, ranges) if a in drives else [a] for a in description.actuators)
    return replace(description, actuators=tuple(part for parts in actuators for part in parts))


def _pd_drive(joint: Joint, efforts: tuple[float, float], inputs: tuple[str, ...], own: dict[str, float]) -> Actuator:
    """A torque–speed curve is that of a DC motor whose constant is 1, so that its voltage is its no-load speed."""
    motor = Motor(inputs)
    if "stall_torque" in own or "no_load_speed" in own:
        stall, speed = own.get("stall_torque", max(map(abs, efforts))), own.get("no_load_speed", joint.velocity_limit)
        for what, limit, value in (("stall_torque", "effort", stall), ("no_load_speed", "velocity", speed)):
            if not 0 < value < math.inf:
                raise ValueError(f"joint {joint.name!r} needs a {what} above zero, given or as its {limit} limit")
        motor = Motor(inputs, resistance=speed / stall, motor_constant=1.0, max_voltage=speed)
    return Actuator(
        joint.name,
        joint.name,
        kind="pd",
        force_range=efforts,
        delay=own.get("delay", 0.0),
        motor=None if motor == Motor() else motor,
        **servo_terms(motor, own["kp"], own["kv"]),
    )


def _to_refit(
    robot: Model, on_joint: Mapping[str | None, list[Actuator]], mode: str, gains: tuple[Gains, Gains], has_others: bool
) -> list[str]:
    """Return the joints whose actuators would take a target for something else, or lack the gains that are asked."""
    joints = []
    for joint in robot.joints:
        if joint.nv == 1 and not joint.is_passive and (actuators := on_joint.get(joint.name)):
            is_tuned = any(joint.name in gain if isinstance(gain, Mapping) else gain is not None for gain in gains)
            if is_tuned or _mode_of(actuators) != (mode, True):
                joints.append(joint.name)
    # An earlier call chose some joints' drives, such as the wheels', and this one is for the rest.
    named = {name for gain in gains if isinstance(gain, Mapping) for name in gain}
    of_file = [name for name in joints if name in named or any(a.source != NOWHERE for a in on_joint[name])]
    return of_file if has_others or set(of_file) - named else joints


def _loose_bases(robot: Model) -> set[str | None]:
    """Return the joints on which a file lets a motorised robot move in a plane: several on one body, and a slider."""
    found: set[str | None] = set()
    motorised = {actuator.joint for actuator in robot.actuators}
    for top in np.flatnonzero(robot.shape.parents < 0).tolist():
        joints = robot.joints[subtree_of(robot.shape.parents, top)]
        count = 1 + next(k for k, joint in enumerate(joints) if not robot.links[joint.index].is_filler)
        base, rest = ({joint.name for joint in part} for part in (joints[:count], joints[count:]))
        slides = any(joint.type is JointType.PRISMATIC for joint in joints[:count])
        if count > 1 and slides and not base & motorised and rest & motorised:
            found |= base
    return found


def _mode_of(actuators: list[Actuator]) -> tuple[str, bool]:
    """Return the mode of the actuator that governs the others, and whether its control is in the joint's units."""
    main = max(actuators, key=lambda actuator: (bool(actuator.bias[1]), bool(actuator.bias[2])))
    if main.activation is Activation.INTEGRATOR:
        return "integrator", False
    mode, scale = ("position", -main.bias[1]) if main.bias[1] else ("velocity", -main.bias[2])
    mode, scale = (mode, scale) if scale else ("torque", 1.0)
    return mode, main.gear[0] == 1 and main.gain == (scale, 0, 0) and not main.bias[0]


def _efforts(joint: Joint, actuators: list[Actuator]) -> tuple[float, float]:
    """A drive is as strong as the actuators that it replaces, within the joint's limit."""
    rated = rated_effort(joint)
    ends = [force_bounds(actuator, actuator.gear[0]) for actuator in actuators if actuator.gear[0]]
    lower, upper = np.clip(np.sum(ends or [UNBOUNDED], axis=0), -rated, rated).tolist()
    return (lower, upper) if lower < upper else (-rated, rated)


def with_limits_of(joint: Joint, actuator: Actuator, changed: Container[str]) -> Actuator:
    """Return a joint's actuator with those of its limits that were `changed`. One from a file keeps its ranges."""
    if "velocity_limit" in changed and actuator.kind not in ("pd", "input"):
        actuator = replace(actuator, speed_limit=joint.velocity_limit or math.inf)
    if actuator.source != NOWHERE or actuator.is_input:
        return actuator
    efforts = _efforts(joint, []) if "effort_limit" in changed else actuator.force_range
    if actuator.kind == "pd":
        return replace(actuator, force_range=efforts)
    fresh = _drive(joint, "torque" if actuator.kind == "motor" else actuator.kind, 0.0, efforts, 0.0, 0.0)
    return replace(actuator, force_range=efforts, control_range=fresh.control_range)


def _tendon_drive(
    robot: Model, tendon: Tendon, old: list[Actuator], mode: str, inertia: Array, kp: Gains, kv: Gains
) -> Actuator:
    """The tendon keeps its place between the motor and the joints, and is driven as one joint."""
    row = tendon_terms(robot, robot.rest_pose, tendon)[1]
    lightness = sum(row[j.v_index] ** 2 / inertia[j.index] for j in robot.joints if j.nv == 1 and inertia[j.index])
    kind = robot.joint(tendon.joints[0]).type if tendon.joints else JointType.PRISMATIC
    joint = Joint(old[0].name, kind, None, None, lower=tendon.lower, upper=tendon.upper)
    kp, kv = (None if gain is None or isinstance(gain, Mapping) else within("a gain", gain) for gain in (kp, kv))
    drive = _drive(joint, mode, float(1 / lightness) if lightness else robot.mass, _efforts(joint, old), kp, kv)
    return replace(drive, joint=None, tendon=tendon.name)


def _fitted(robot: Model, drives: Mapping[Actuator, list[Actuator]]) -> Description:
    """Each drive takes the place in `ctrl`, and the sensors, of those that it replaces."""
    successor = {old.name: drive for drive, replaced in drives.items() for old in replaced}
    actuators = dict.fromkeys([*(successor.get(actuator.name, actuator) for actuator in robot.actuators), *drives])
    for name in {a.name for a in robot.actuators if a.name not in successor} & {drive.name for drive in drives}:
        raise ValueError(f"the name {name!r} is taken by an actuator that does not act on that joint")
    subjects = {Reference("actuator", old): Reference("actuator", drive.name) for old, drive in successor.items()}
    sensors = tuple(replace(s, subject=subjects[s.subject]) if s.subject in subjects else s for s in robot.sensors)
    description, tendons, keyframes = description_of(robot), {tendon.name: tendon for tendon in robot.tendons}, []
    for keyframe in description.keyframes:  # A keyframe's controls hold its pose.
        q, held = robot.keyframes[keyframe.name].q, dict.fromkeys((drive.name for drive in drives), 0.0)
        for drive in (drive for drive in drives if _takes_position(drive)):
            if drive.tendon:
                held[drive.name] = tendon_terms(robot, q, tendons[drive.tendon])[0]
            else:
                held[drive.name] = float(q[robot.joint(drive.name).q_index])
        activations = {name: value for name, value in keyframe.activations.items() if name not in successor}
        keyframes.append(replace(keyframe, controls={**keyframe.controls, **held}, activations=activations))
    return within_reach(replace(description, actuators=tuple(actuators), sensors=sensors, keyframes=tuple(keyframes)))


def _owner(robot: Model, actuator: Actuator) -> Actuator:
    return _owner(robot, robot.actuators[actuator.index - 1]) if actuator.is_input else actuator


def _takes_position(drive: Actuator) -> bool:
    return drive.motor.inputs[0] == "pos" if drive.motor else drive.kind in ("position", "pd")


def _without_compliant(robot: Model, names: list[str]) -> list[str]:
    """Leave out sprung joints in loops that another joint drives: they let a finger give way, and a drive jams it."""
    sprung = {name for name in names if robot.joint(name).stiffness}
    driven = (_actuated(robot) | set(names)) - sprung
    for coupling in leaders_first(robot.couplings):
        if not driven.isdisjoint((coupling.leader or coupling.follower, coupling.follower)):
            driven |= {coupling.leader, coupling.follower}
    for cycle in robot.shape.cycles if sprung else ():
        loop = {robot.joints[link].name for link in between(robot.shape.parents, cycle.parent, cycle.child)}
        if loop & driven:
            names = [name for name in names if name not in loop or name not in sprung]
    return names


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
    actuated, following = _actuated(robot), followers_of(robot.couplings)
    depth = {-1: 0}  # Where no motor says otherwise, the inputs of a mechanism are its joints nearest to the base.
    for index, parent in enumerate(robot.shape.parents.tolist()):
        depth[index] = depth[parent] + bool(robot.joints[index].nv)
    joints.sort(key=lambda j: (j.name not in actuated, j.name in following, j.is_passive, depth[j.index]))
    inputs = set(independent_dofs(robot, (joint.v_index for joint in joints)))
    return [joint for joint in robot.joints if joint.nv == 1 and joint.v_index in inputs]


def _largest_inertia(robot: Model) -> Array:
    """Return each link's `axis_inertias`, the largest over a few poses: at rest, many arms stand on their own axis."""
    turning = [joint for joint in robot.joints if joint.type is JointType.REVOLUTE and joint.lower <= joint.upper]
    poses = np.tile(robot.rest_pose, (_POSES_WEIGHED, 1))
    random = np.random.default_rng(0)
    for joint in turning:
        lower, upper = np.clip((joint.lower, joint.upper), -math.pi, math.pi)
        poses[1:, joint.q_index] = random.uniform(lower, upper, len(poses) - 1)
    return np.asarray(axis_inertias(robot, poses).max(axis=0, initial=0.0))


def _by_joint(what: str, gains: Gains, joints: list[Joint], robot: Model) -> dict[str, float]:
    if gains is None:
        return {}
    if not isinstance(gains, Mapping):
        return {joint.name: within(what, gains) for joint in joints}
    driven = set(joints)
    for name in gains:
        if robot.joint(name) not in driven:
            raise ValueError(f"{what} names joint {name!r}, which gets no drive")
    return {name: within(f"{what} of {name!r}", gain) for name, gain in gains.items()}


def _drive(
    joint: Joint, mode: str, inertia: float, efforts: tuple[float, float], kp: float | None, kv: float | None
) -> Actuator:
    effort, speed = max(map(abs, efforts)), joint.velocity_limit if joint.velocity_limit > 0 else math.inf
    drive = Actuator(joint.name, joint.name, kind="motor", force_range=efforts, speed_limit=speed)
    if mode == "torque":
        return replace(drive, control_range=efforts)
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
