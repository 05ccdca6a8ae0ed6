"""MJCF's tendons, actuators and keyframes."""

from collections.abc import Mapping
from math import ceil, inf

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import Activation, Actuator
from robosim.description.drives import UNBOUNDED, Motor, Muscle
from robosim.formats.losses import LEFT_OUT, Losses
from robosim.formats.mjcf.attributes import written_attributes
from robosim.formats.xml.markup import Element, add, unless
from robosim.model.core import Model, description_of, mocaps_of

_Attributes = dict[str, str | ArrayLike | None]


def add_tendons(section: Element, robot: Model) -> None:
    """Add the tendons."""
    for tendon in robot.tendons:
        gear = max((a.gear[0] for a in robot.actuators if a.tendon == tendon.name), key=abs, default=1.0) or 1.0
        least, most = sorted(end / gear for end in tendon.actuator_range)  # MJCF bounds the force before the gear.
        element = add(
            section,
            "spatial" if tendon.path else "fixed",
            name=tendon.name,
            range=written_range((tendon.lower, tendon.upper)),
            **written_attributes(tendon),
            springlength=tendon.spring_range,
            actuatorfrcrange=written_range((least, most)),
        )
        for joint, coefficient in zip(tendon.joints, tendon.coefficients, strict=True):
            add(element, "joint", joint=joint, coef=coefficient)
        for site, shape, divisor in tendon.path:
            if shape:
                add(element, "geom", geom=shape, sidesite=site)
            else:
                add(element, "site" if site else "pulley", site=site, divisor=divisor)


def add_actuators(section: Element, robot: Model, names: Mapping[str, str], losses: Losses) -> None:
    """Add the actuators, each by the shortest tag that says all of it. `names` are those of renamed bodies."""
    idle = [actuator for actuator in robot.actuators if actuator.is_idle]
    losses.add(LEFT_OUT, "actuators that robosim does not simulate were not kept, which shortens ctrl", idle)
    for actuator in (actuator for actuator in robot.actuators if not (actuator.is_idle or actuator.is_input)):
        ranges = {"ctrlrange": written_range(actuator.control_range), "forcerange": written_range(actuator.force_range)}
        tag, force = _motor(robot, actuator, actuator.motor, losses) if actuator.motor else _gain_and_bias(actuator)
        add(
            section,
            tag,
            name=actuator.name,
            joint=actuator.joint,
            tendon=actuator.tendon,
            body=actuator.link and names.get(actuator.link, actuator.link),
            site=actuator.site,
            refsite=actuator.reference_site,
            gear=None
            if actuator.gear == Actuator("").gear
            else np.trim_zeros(np.array(actuator.gear), "b").tolist() or 0,
            **written_attributes(actuator),
            nsample=sample_count(robot, actuator.delay),
            **(ranges | force),
        )


def sample_count(robot: Model, delay: float) -> int | None:
    """Return a length of MuJoCo's history that holds a delay, at the robot's time step or any down to 1 ms."""
    return ceil(delay / min(description_of(robot).options.timestep or 1e-3, 1e-3)) + 1 if delay else None


def _motor(robot: Model, actuator: Actuator, motor: Motor, losses: Losses) -> tuple[str, _Attributes]:
    ki, slew, limit = motor.integral_gain, _finite(motor.slew_rate), _finite(motor.integral_limit)
    kp, kv = (0.0, 0.0) if motor.inputs[0] == "voltage" else (-actuator.bias[1], -actuator.bias[2])
    inputs = " ".join(motor.inputs)
    if not motor.resistance:
        others = zip(motor.inputs[1:], robot.actuators[actuator.index + 1 :], strict=False)
        force: _Attributes = {f"{word}range": written_range(other.control_range) for word, other in others}
        return "pid", force | {"input": inputs, "kp": kp, "kv": kv, "ki": ki, "slewmax": slew, "imax": limit}
    lower, upper = actuator.force_range
    losses.add(LEFT_OUT, "a DC motor's force range was made the same both ways", [actuator] * (lower != -upper))
    return "dcmotor", {
        "input": inputs if actuator.gain[0] or inputs != "voltage" else "none",
        "motorconst": motor.motor_constant,
        "resistance": motor.resistance,
        "controller": unless(np.array([kp, ki, kv, slew, limit, _finite(motor.max_voltage)]), 0.0),
        "saturation": unless(np.array([_finite(max(-lower, upper)), 0.0, _finite(motor.max_current_rate)]), 0.0),
        "inductance": unless(np.array([0.0, motor.time_constant]), 0.0),
        "thermal": unless(np.insert(motor.thermal, 2, 0.0), 0.0),
        "cogging": unless(np.array(motor.cogging), 0.0),
        "lugre": unless(np.array(motor.lugre), 0.0),
        "forcerange": None,
    }


def _finite(limit: float) -> float:
    return limit if limit < inf else 0.0


def _muscle(muscle: Muscle, has_dynamics: bool) -> _Attributes:
    force: _Attributes = {"dynprm": muscle.time_constants} if has_dynamics else {}
    for term, curve in (("gain", muscle.active), ("bias", muscle.passive)):
        force |= {f"{term}type": "muscle", f"{term}prm": curve, "lengthrange": muscle.length_range} if curve else {}
    return force


def written_range(bounds: tuple[float, float]) -> tuple[float, float] | None:
    """Return a range that MuJoCo accepts, or None for no range."""
    lower, upper = bounds
    if bounds == UNBOUNDED or not lower <= upper:
        return None
    return lower, max(upper, lower + 1e-12 * max(1.0, abs(lower))) if lower > -inf else upper


def _gain_and_bias(actuator: Actuator) -> tuple[str, _Attributes]:
    gain, bias = actuator.gain, actuator.bias
    if actuator.activation is Activation.NONE and not (
        any(gain[1:]) or actuator.acts_early or actuator.muscle or actuator.link
    ):
        if gain[0] == 1 and not any(bias):
            return "motor", {}
        if gain[0] > 0 and bias[:2] == (0, -gain[0]) and bias[2] <= 0:
            return "position", {"kp": gain[0], "kv": -bias[2] or None}
        if bias == (0, 0, -gain[0]):
            return "velocity", {"kv": gain[0]}
    force: _Attributes = {"gaintype": "affine" if any(gain[1:]) else None, "gainprm": gain}
    if any(bias):
        force |= {"biastype": "affine", "biasprm": bias}
    if actuator.activation is not Activation.NONE:
        force |= {"dyntype": actuator.activation.value, "dynprm": actuator.time_constant}
        force |= {"actrange": written_range(actuator.activation_range)}
    if actuator.muscle:
        force |= _muscle(actuator.muscle, actuator.activation is Activation.MUSCLE)
    return "general", force


def add_keyframes(section: Element, robot: Model, joint_order: list[str]) -> None:
    """Add the keyframes, with the joints in the order in which they were written."""
    joints = [robot.joint(name) for name in joint_order]
    positions = [joint.q_index + i for joint in joints for i in range(joint.nq)]
    velocities = [joint.v_index + i for joint in joints for i in range(joint.nv)]
    kept = [actuator for actuator in robot.actuators if not actuator.is_idle]
    controls = [a.index for a in kept if a.gain[0] or not (a.motor and a.motor.inputs == ("voltage",))]
    # A motor's own states start at zero, which is also its entry of `activation`.
    activations = [
        a.index for a in kept for _ in (a.motor.states if a.motor else range(a.activation is not Activation.NONE))
    ]
    mocaps = mocaps_of(robot)
    on_top = [robot.shape.parents[link] < 0 for link in mocaps.links]
    for key in robot.keyframes.values():
        add(
            section,
            "key",
            name=key.name,
            time=key.time or None,
            qpos=unless(key.q[positions], robot.rest_pose[positions]),
            qvel=unless(key.v[velocities], 0.0),
            act=unless(key.activation[activations], 0.0),
            ctrl=unless(key.ctrl[controls], 0.0),
            mpos=unless(key.mocap[on_top, :3].ravel(), mocaps.rest[on_top, :3].ravel()),
            mquat=unless(key.mocap[on_top, 3:].ravel(), mocaps.rest[on_top, 3:].ravel()),
        )
