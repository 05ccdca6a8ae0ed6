"""Values that MJCF derives from the inertia at rest: `springdamper`, `dampratio`, and the size of a muscle."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from robosim.description import Actuator, Description, Joint, codes
from robosim.description.drives import Muscle, MuscleCurve
from robosim.formats import input_limits
from robosim.formats.mjcf.reader.actuators import is_servo
from robosim.formats.unsupported import Unsupported
from robosim.model.cables import actuator_arms, actuator_joints, tendon_terms
from robosim.model.core import Model, tendon_named
from robosim.model.kinematics import mass_matrix
from robosim.spatial import Array, frozen

SpringDampers = Mapping[str, tuple[float, float]]  # By joint: the time constant in s, and the damping ratio.
_FAR = 1e8  # Stands for no limit, in rad or m.
_NUDGE = 1e-3  # At rest, a cable may be at its very longest.


def needs_tuning(actuator: Actuator) -> bool:
    """Whether some of its values are still to be worked out."""
    return _has_damping_ratio(actuator) or actuator.muscle is not None


def _has_damping_ratio(actuator: Actuator) -> bool:
    """MJCF marks one with a positive sign."""
    return (actuator.kind == "pid" or (is_servo(actuator) and not actuator.motor)) and actuator.bias[2] > 0


def tuned(
    description: Description,
    spring_dampers: SpringDampers,
    added_damping: Callable[[str], float],
    unsupported: Unsupported,
) -> Description:
    """Return a sound description with those values worked out. `added_damping` is that of a joint's actuators."""
    robot = Model(description)
    if robot.nv > input_limits.TUNED_DOFS:
        message = f"dampratio and springdamper work for at most {input_limits.TUNED_DOFS:,} degrees of freedom"
        raise codes.TOO_LARGE.error(description.source, message, "give kv, stiffness and damping as numbers")
    response = _inverted(mass_matrix(robot, robot.rest_pose))
    joints = [
        _sprung(
            joint,
            np.diag(response)[_dofs(robot.joint(joint.name))],
            *spring_dampers[joint.name],
            added_damping(joint.name),
        )
        if joint.name in spring_dampers
        else joint
        for joint in description.joints
    ]
    actuators = [_damped(a, robot, response) if _has_damping_ratio(a) else a for a in description.actuators]
    actuators = [_sized(a, a.muscle, robot, response, unsupported) if a.muscle else a for a in actuators]
    return replace(description, joints=tuple(joints), actuators=tuple(actuators))


def _inverted(inertia: Array) -> Array:
    try:
        return frozen(np.linalg.inv(inertia))
    except np.linalg.LinAlgError:  # A body has no mass, which is for the validator to say.
        return frozen(np.linalg.pinv(inertia, hermitian=True))


def _dofs(joint: Joint) -> slice:
    return slice(joint.v_index, joint.v_index + joint.nv)


def _sprung(joint: Joint, response: Array, time_constant: float, ratio: float, added_damping: float) -> Joint:
    inertia = 1 / max(float(response.mean()), 1e-15)
    stiffness = inertia / max((time_constant * ratio) ** 2, 1e-15)
    return replace(joint, stiffness=stiffness, damping=2 * inertia / time_constant + added_damping)


def _damped(actuator: Actuator, robot: Model, response: Array) -> Actuator:
    """The mass is the one that the actuator feels with all other joints free, as in MuJoCo 4."""
    arms = actuator_arms(robot, robot.rest_pose, actuator)
    mass = 1 / max(float(arms @ response @ arms), 1e-15)
    kv = 2 * actuator.bias[2] * math.sqrt(max(-actuator.bias[1] * mass, 0.0))
    gain = (kv, 0.0, 0.0) if actuator.motor and actuator.motor.inputs[0] == "vel" else actuator.gain
    return replace(actuator, gain=gain, bias=(*actuator.bias[:2], -kv))


def _sized(actuator: Actuator, muscle: Muscle, robot: Model, response: Array, unsupported: Unsupported) -> Actuator:
    """Without a force of its own, a muscle can give the acceleration `scale` at rest. Its `gain` is its peak force."""
    if actuator.is_idle or not (muscle.active or muscle.passive):
        return actuator
    lower, upper = muscle.length_range
    if lower >= upper:
        lower, upper = _length_range(actuator, robot)
    if not -math.inf < lower < upper < math.inf:
        hint = "give each a lengthrange, or limits to what it moves; they keep their places in ctrl, and do nothing"
        unsupported.add("muscles whose range of lengths is unknown", actuator.source, hint)
        return actuator.switched_off()
    acceleration = max(float(np.linalg.norm(response @ actuator_arms(robot, robot.rest_pose, actuator))), 1e-15)

    def with_force(curve: MuscleCurve | None) -> MuscleCurve | None:
        return curve._replace(force=curve.scale / acceleration) if curve and curve.force < 0 else curve

    muscle = Muscle(with_force(muscle.active), with_force(muscle.passive), (lower, upper), muscle.time_constants)
    return replace(actuator, muscle=muscle, gain=(-muscle.active.force, 0.0, 0.0) if muscle.active else actuator.gain)


def _length_range(actuator: Actuator, robot: Model) -> tuple[float, float]:
    """Shorten and lengthen it from rest until limits or its own course stop it, as MuJoCo does by pulling."""
    from scipy.optimize import minimize

    joints = [robot.joints[index] for index in actuator_joints(robot, actuator) if robot.joints[index].nv]
    if actuator.site or not joints or any(joint.nv > 1 for joint in joints):
        return 0.0, 0.0
    ends = [joints[0].lower, joints[0].upper]
    if actuator.tendon:
        tendon, q = tendon_named(robot, actuator.tendon), robot.rest_pose.copy()
        positions, speeds = [joint.q_index for joint in joints], [joint.v_index for joint in joints]
        bounds = [sorted(np.clip((joint.lower, joint.upper), -_FAR, _FAR)) for joint in joints]

        def signed_length(values: Array, sign: float) -> tuple[float, Array]:
            q[positions] = values
            length, row = tendon_terms(robot, q, tendon)
            return sign * length, sign * row[speeds]

        start = robot.rest_pose[positions] + _NUDGE
        ends = [
            sign * minimize(signed_length, start, (sign,), jac=True, bounds=bounds, tol=1e-12).fun for sign in (1, -1)
        ]
        ends = [end if abs(end) < _FAR / 1e4 else math.copysign(math.inf, end) for end in ends]
        ends = np.clip(ends, tendon.lower, tendon.upper).tolist()
    lower, upper = sorted(actuator.gear[0] * end for end in ends)
    return lower, upper
