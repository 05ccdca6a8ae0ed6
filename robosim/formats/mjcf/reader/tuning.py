"""Values that MJCF derives from the inertia at rest: `springdamper` and `dampratio`."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from robosim.description import Actuator, Description, Joint, codes
from robosim.formats import input_limits
from robosim.formats.mjcf.reader.actuators import is_servo
from robosim.model.cables import actuator_arms
from robosim.model.core import Model
from robosim.model.kinematics import mass_matrix
from robosim.spatial import Array, frozen

SpringDampers = Mapping[str, tuple[float, float]]  # By joint: the time constant in s, and the damping ratio.


def has_damping_ratio(actuator: Actuator) -> bool:
    """Whether the actuator's damping is still a ratio, which MJCF marks with a positive sign."""
    return is_servo(actuator) and actuator.bias[2] > 0


def tuned(description: Description, spring_dampers: SpringDampers) -> Description:
    """Return a sound description with those values worked out."""
    robot = Model(description)
    if robot.nv > input_limits.TUNED_DOFS:
        message = f"dampratio and springdamper work for at most {input_limits.TUNED_DOFS:,} degrees of freedom"
        raise codes.TOO_LARGE.error(description.source, message, "give kv, stiffness and damping as numbers")
    response = _inverted(mass_matrix(robot, robot.rest_pose))
    joints = [
        _sprung(joint, np.diag(response)[_dofs(robot.joint(joint.name))], *spring_dampers[joint.name])
        if joint.name in spring_dampers
        else joint
        for joint in description.joints
    ]
    actuators = [_damped(a, robot, response) if has_damping_ratio(a) else a for a in description.actuators]
    return replace(description, joints=tuple(joints), actuators=tuple(actuators))


def _inverted(inertia: Array) -> Array:
    try:
        return frozen(np.linalg.inv(inertia))
    except np.linalg.LinAlgError:  # A body has no mass, which is for the validator to say.
        return frozen(np.linalg.pinv(inertia, hermitian=True))


def _dofs(joint: Joint) -> slice:
    return slice(joint.v_index, joint.v_index + joint.nv)


def _sprung(joint: Joint, response: Array, time_constant: float, ratio: float) -> Joint:
    inertia = 1 / max(float(response.mean()), 1e-15)
    return replace(
        joint, stiffness=inertia / max((time_constant * ratio) ** 2, 1e-15), damping=2 * inertia / time_constant
    )


def _damped(actuator: Actuator, robot: Model, response: Array) -> Actuator:
    """The mass is the one that the actuator feels with all other joints free, as in MuJoCo 4."""
    arms = actuator_arms(robot, robot.rest_pose, actuator)
    mass = 1 / max(float(arms @ response @ arms), 1e-15)
    kv = 2 * actuator.bias[2] * math.sqrt(max(actuator.gain[0] * mass, 0.0))
    return replace(actuator, bias=(*actuator.bias[:2], -kv))
