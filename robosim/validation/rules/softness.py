"""Rules about where a file works only because MuJoCo's constraints give."""

import math
from collections.abc import Iterator

import numpy as np

from robosim.description import Activation, Actuator, Joint, JointType
from robosim.description.phrases import effort_unit, position_unit, range_of
from robosim.description.registry import Aspect, Family, Problem
from robosim.description.topology import between
from robosim.diagnostics import Severity
from robosim.model.kinematics import mass_matrix
from robosim.validation.rules.interference import Interference
from robosim.validation.rules.subject import Subject, place

rules = Family[Subject]()

_SHALLOW = 0.002  # m
_POSES = 32
_PUSH = 10.0  # N: a finger on a button.
_OVERSHOOT_SHARE = 0.1
_MOST_DOFS = 200
_AFFINE = ("general", "motor", "position", "velocity", "intvelocity", "cylinder")


def _is_soft(subject: Subject) -> bool:
    return subject.description.options.constraint_model == "soft"


@rules.rule("SFT001", Severity.WARNING, once=True)
def weaker_than_friction(subject: Subject) -> Iterator[Problem]:
    """A joint's drive cannot overcome its dry friction.

    In the rigid model and on hardware, the drive never moves the joint. In the soft model dry friction creeps, so
    it does, and a soft file gets a note. A servo is at its strongest when its target is a whole range away.

        Bad:  <joint name="jaw" range="0 0.04" frictionloss="25"/> ... <position joint="jaw" kp="150" .../>
        Good: <joint name="jaw" range="0 0.04" frictionloss="1"/> ... <position joint="jaw" kp="150" .../>
    """
    for joint in subject.tree:
        if joint.nv == 1 and joint.friction > 0 and 0 < (most := _strongest(subject, joint)) < joint.friction:
            unit = effort_unit(joint)
            message = (
                f"joint {joint.name!r}: its drive gives at most {most:.3g} {unit} against {joint.friction:g} {unit} "
                f"of dry friction, so it {'moves only because soft friction creeps' if _is_soft(subject) else 'sticks'}"
            )
            hint = "lower the friction, or make the drive stronger"
            if subject.reading.format == "mjcf" and not _is_soft(subject):
                hint += '; it creeps as in MuJoCo with constraint_model="soft"'
            source = place(joint, "dynamics")
            yield Problem(source, joint.name, message, hint, Aspect.EFFORT, is_note=_is_soft(subject))


@rules.rule("SFT002", Severity.WARNING, once=True)
def links_must_overlap(subject: Subject) -> Iterator[Problem]:
    """Two links of an MJCF model collide with each other, and overlap in every pose.

    Rigid contact jams the joints between them. Soft contact gives and only drags, so a soft file gets a note. So
    does a link in a base that is fixed to the world, as in a gripper that is yet to be mounted. The poses are
    sampled, with the joints of loops at rest. Overlaps under 2 mm pass.

        Bad:  <body name="knuckle"> ... <body name="finger">, with shapes that share a pin
        Good: <contact><exclude body1="knuckle" body2="finger"/></contact>
    """
    robot, options = subject.robot, subject.description.options
    if robot is None or subject.reading.format != "mjcf" or "contacts" in options.disabled:
        return
    interference = Interference(subject, robot)
    at_home, poses = interference.at_home, interference.poses(interference.samples(_POSES))
    for first, second in interference.near(interference.links, interference.links, at_home):
        is_loose = any(subject.tree[i].nv > 1 for i in between(subject.parents, first.index, second.index))
        depth = 0.0 if first.index > second.index or is_loose else interference.depths((first, second), at_home)[0]
        if depth > _SHALLOW and all(interference.depths((first, second), X[None])[0] > _SHALLOW / 2 for X in poses):
            effect = "only soft contact lets them move" if _is_soft(subject) else "rigid contact jams them"
            message = (
                f"links {first.name!r} and {second.name!r} overlap in every pose, "
                f"by at least {1000 * depth:.2g} mm at rest, and {effect}"
            )
            hint = f'trim their shapes, or add <exclude body1="{first.name}" body2="{second.name}"/> to <contact>'
            is_note = _is_soft(subject) or subject.body_of[first.index] < 0
            yield Problem(second.source, second.name, message, hint, is_note=is_note)


@rules.rule("SFT003", Severity.NOTE, once=True)
def limit_gives_way(subject: Subject) -> Iterator[Problem]:
    """A soft limit lets its joint go more than a tenth of its range beyond it.

    A task or a policy may count on positions that the rigid model and the hardware never reach. The load is what
    the joint's actuators give at the limit or, on a slide that has none, a push of 10 N. A limit is softer on a
    lighter link.

        Bad:  <joint name="button" type="slide" range="-0.01 0" solreflimit="0.2 1"/>
        Good: <joint name="button" type="slide" range="-0.01 0" solreflimit="0.004 1" solimplimit="0.99 0.999"/>
    """
    robot = subject.robot
    if robot is None or not _is_soft(subject) or "limits" in subject.description.options.disabled:
        return
    limited = [j for j in subject.tree if j.nv == 1 and 0 < j.upper - j.lower < math.inf]
    if not limited or robot.nv > _MOST_DOFS or not np.isfinite(matrix := mass_matrix(robot, robot.rest_pose)).all():
        return
    inverse_masses = np.linalg.pinv(matrix, hermitian=True).diagonal()
    tied = subject.followers | subject.on_loops | {coupling.leader for coupling in robot.couplings}
    for joint in (joint for joint in limited if joint.name not in tied):
        compliance = _compliance(subject, joint) * inverse_masses[joint.v_index]
        drives = [drive for drive in robot.actuators if drive.joint == joint.name]
        if drives:
            stiffness = max(-sum(drive.bias[1] * drive.gear[0] ** 2 for drive in drives), 0.0)
            below, above = _efforts(drives, joint, joint.lower)[0], _efforts(drives, joint, joint.upper)[1]
            load, beyond = "its actuator", max(-below, above) * compliance / (1 + stiffness * compliance)
        elif joint.type is JointType.PRISMATIC and not any(joint.name in tendon.joints for tendon in robot.tendons):
            load, beyond = f"a push of {_PUSH:g} N", _PUSH * compliance / (1 + joint.stiffness * compliance)
        else:
            continue
        if _OVERSHOOT_SHARE * (joint.upper - joint.lower) < beyond < math.inf:
            message = (
                f"joint {joint.name!r}: {load} takes it about {beyond:.2g} {position_unit(joint)} "
                f"beyond its range {range_of(joint)}, which only a soft limit allows"
            )
            hint = "widen the range if that travel is meant; else stiffen solreflimit and solimplimit"
            yield Problem(place(joint, "limit"), joint.name, message, hint)


def _compliance(subject: Subject, joint: Joint) -> float:
    """Return the steady violation of a limit for each unit of acceleration into it, in s².

    At rest the force is k d r / R, with R = (1 − d) / d · Â and k = 1 / (d τ ζ)². Deep in, d is its last value.
    """
    first, second = joint.solref_limit
    impedance, options = min(max(joint.solimp_limit[1], 1e-4), 0.9999), subject.description.options
    if first > 0 and options.bounds_time_constants:
        first = max(first, 2 * (options.timestep or 0.002))
    return (1 - impedance) * ((first * second) ** 2 if first > 0 else 1 / max(-first, 1e-15))


def _strongest(subject: Subject, joint: Joint) -> float:
    """Return the greatest effort that drives a joint anywhere in its range; 0 if it is passive or not known."""
    description = subject.description
    is_pulled = any(tendon.path or joint.name in tendon.joints for tendon in description.tendons)
    is_tied = joint.name in subject.followers | subject.on_loops
    if is_pulled or is_tied or not subject.range_is_trusted(joint):
        return 0.0
    if drives := [drive for drive in description.actuators if drive.joint == joint.name]:
        return max(abs(effort) for end in (joint.lower, joint.upper) for effort in _efforts(drives, joint, end))
    return joint.effort_limit if subject.reading.format != "mjcf" else 0.0


def _efforts(drives: list[Actuator], joint: Joint, position: float) -> tuple[float, float]:
    """Return the least and the greatest effort of a joint's actuators while it stands at a position."""
    total = np.zeros(2)
    for drive in drives:
        integrates = drive.activation is Activation.INTEGRATOR
        forces = drive.gain[0] * np.array(drive.activation_range if integrates else drive.control_range)
        forces += drive.bias[0] + (drive.bias[1] and drive.bias[1] * drive.gear[0] * position)
        if drive.kind not in _AFFINE or drive.gain[1] or np.isnan(forces).any():
            forces = np.array([-math.inf, math.inf])
        total += np.sort(drive.gear[0] * np.clip(forces, *drive.force_range)) if drive.gear[0] else 0.0
    least, most = np.clip(np.clip(total, *joint.actuator_range), -joint.effort_limit, joint.effort_limit)
    return float(least), float(most)
