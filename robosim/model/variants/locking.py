"""Joints welded at a position, and what that means for everything that acted on them."""

from collections.abc import Mapping
from dataclasses import replace

from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike

from robosim.description import Actuator, Coupling, Description, Joint, JointType, Tendon
from robosim.description.references import without_dangling
from robosim.description.topology import leaders_first
from robosim.model.core import Model, description_of
from robosim.model.kinematics import link_poses
from robosim.model.variants.arguments import Names, listed
from robosim.spatial import IDENTITY, Array, frozen, inverse


def with_locked_joints(robot: Model, joints: Names | Mapping[str, ArrayLike]) -> Description:
    """Return the robot with these joints, and their mimics, fixed."""
    q = robot.configuration(joints) if isinstance(joints, Mapping) else robot.rest_pose
    locked = _with_followers(robot, {robot.joint(name).name for name in listed(joints)})
    poses = link_poses(robot, q)
    # The part of each tendon's length that has become constant.
    frozen_length = {
        t.name: sum(
            c * float(q[robot.joint(j).q_index]) for j, c in zip(t.joints, t.coefficients, strict=True) if j in locked
        )
        for t in robot.tendons
    }
    tendons = {
        t.name: _shortened(t, locked, frozen_length[t.name]) for t in robot.tendons if t.path or set(t.joints) - locked
    }
    actuators = tuple(
        _offset(actuator, frozen_length[actuator.tendon]) if actuator.tendon else actuator
        for actuator in robot.actuators
        if actuator.joint not in locked and (actuator.tendon is None or actuator.tendon in tendons)
    )
    description, gone = description_of(robot), {("joint", name) for name in locked}

    def adapted(couplings: tuple[Coupling, ...]) -> tuple[Coupling, ...]:
        found = (_between_shortened(c, frozen_length, tendons) if c.on_tendons else c for c in couplings)
        return tuple(c for c in found if c is not None and (c.on_tendons or locked.isdisjoint((c.follower, c.leader))))

    changed = replace(
        description,
        joints=tuple(_welded(robot, joint, poses) if joint.name in locked else joint for joint in robot.joints),
        tendons=tuple(tendons.values()),
        couplings=adapted(description.couplings),
        inactive_couplings=adapted(description.inactive_couplings),
        actuators=actuators,
        sensors=tuple(sensor for sensor in robot.sensors if sensor.subject not in gone),
    )
    return within_reach(without_dangling(changed)[0])


def within_reach(description: Description) -> Description:
    """Return the description with keyframes that name only the joints that move, and actuators that exist."""
    moving, kept = {j.name for j in description.joints if j.nv}, {actuator.name for actuator in description.actuators}
    keyframes = tuple(
        replace(
            keyframe,
            positions={name: value for name, value in keyframe.positions.items() if name in moving},
            velocities={name: value for name, value in keyframe.velocities.items() if name in moving},
            controls={name: value for name, value in keyframe.controls.items() if name in kept},
            activations={name: value for name, value in keyframe.activations.items() if name in kept},
        )
        for keyframe in description.keyframes
    )
    return replace(description, keyframes=keyframes)


def _with_followers(robot: Model, locked: set[str]) -> set[str]:
    mimics, count = leaders_first(robot.couplings), 0
    while count < (count := len(locked)):  # Only a ring of mimics takes more than one pass.
        locked.update(c.follower for c in mimics if c.leader in locked)
    for c in mimics:
        if c.follower in locked and c.leader is not None and c.leader not in locked:
            raise ValueError(f"joint {c.follower!r} follows {c.leader!r}; lock {c.leader!r}, which locks both")
    return locked


def _welded(robot: Model, joint: Joint, poses: Array) -> Joint:
    if joint.type is JointType.CYCLE:
        raise ValueError(f"{joint.name!r} closes a loop and has no position to lock; lock a joint in the loop")
    parent = IDENTITY if joint.parent is None else poses[robot.link(joint.parent).index]
    frame = frozen(inverse(parent) @ poses[joint.index])
    return Joint(joint.name, JointType.FIXED, joint.parent, joint.child, frame, source=joint.source)


def _shortened(tendon: Tendon, locked: set[str], length: float) -> Tendon:
    if tendon.path:
        return tendon
    terms = [(j, c) for j, c in zip(tendon.joints, tendon.coefficients, strict=True) if j not in locked]
    joints, coefficients = zip(*terms, strict=True)
    return replace(
        tendon,
        joints=joints,
        coefficients=coefficients,
        lower=tendon.lower - length,
        upper=tendon.upper - length,
        spring_range=(tendon.spring_range[0] - length, tendon.spring_range[1] - length),
    )


def _offset(actuator: Actuator, length: float) -> Actuator:
    gain, bias = ((a + b * actuator.gear[0] * length, b, c) for a, b, c in (actuator.gain, actuator.bias))
    if muscle := actuator.muscle:
        shortest, longest = (end - actuator.gear[0] * length for end in muscle.length_range)
        muscle = replace(muscle, length_range=(shortest, longest))
    return replace(actuator, gain=gain, bias=bias, muscle=muscle)


def _between_shortened(
    coupling: Coupling, frozen_length: Mapping[str, float], kept: Mapping[str, Tendon]
) -> Coupling | None:
    follower, leader = coupling.follower, coupling.leader
    if follower not in kept:
        if leader in kept:
            raise ValueError(f"these joints are all of tendon {follower!r}; lock those of its leader {leader!r} too")
        return None
    curve = Polynomial(coupling.coefficients) - frozen_length[follower]
    reference = coupling.leader_reference - frozen_length.get(leader or "", 0.0)
    if leader is None or leader in kept:
        return replace(coupling, coefficients=tuple(map(float, curve.coef)), leader_reference=reference)
    return replace(coupling, leader=None, coefficients=(float(curve(-reference)),), leader_reference=0.0)
