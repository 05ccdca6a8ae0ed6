"""Where a run starts, and the drives that hold it there."""

from collections.abc import Mapping

import numpy as np

import robosim
from robosim.diagnostics import unknown_name
from robosim.spatial import Array
from robosim_cli.terminal import UsageProblem, complain


def _is_servo(actuator: robosim.Actuator) -> bool:
    is_attached = actuator.joint is not None or actuator.tendon is not None
    return is_attached and actuator.bias[1] < 0 < actuator.gain[0] and actuator.activation.value != "integrator"


def with_servos(robot: robosim.Robot, targets: Mapping[str, float]) -> robosim.Robot:
    """Return the robot with a position drive on each target, on each motor's joint, and wherever else it can move."""
    served = {actuator.joint for actuator in robot.actuators if _is_servo(actuator)}
    motored = [actuator.joint for actuator in robot.actuators if actuator.joint and robot.joint(actuator.joint).nv == 1]
    if wanted := [name for name in dict.fromkeys([*targets, *motored]) if name not in served]:
        robot = robot.with_drives(joints=wanted)
    return robot.with_drives()


def holding_controls(robot: robosim.Robot, q: Array, ctrl: Array, only: Mapping[str, float] | None = None) -> Array:
    """Return `ctrl` with each servo aimed at `q`, or just those of some joints aimed at their targets.

    `q` and `ctrl` may have a first axis of worlds.
    """
    ctrl, tendons = np.array(ctrl), {tendon.name: tendon for tendon in robot.tendons}
    for servo in filter(_is_servo, robot.actuators):
        tendon = tendons.get(servo.tendon or "")
        terms = zip(tendon.joints, tendon.coefficients, strict=True) if tendon else [(str(servo.joint), 1.0)]
        place = sum(q[..., robot.joint(name).q_index] * coefficient for name, coefficient in terms)
        if (only is None or servo.joint in only) and (tendon or robot.joint(str(servo.joint)).nv == 1):
            length = servo.gear[0] * (place if only is None else only[str(servo.joint)])
            ctrl[..., servo.index] = -(servo.bias[0] + servo.bias[1] * length) / servo.gain[0]
    return ctrl


def warn_beyond_limits(robot: robosim.Robot, option: str, values: Mapping[str, float]) -> None:
    for name, value in values.items():
        joint = robot.joint(name)
        if not joint.lower <= value <= joint.upper:
            complain(f"{option} {name}={value:g} is outside its limits, {joint.lower:g} to {joint.upper:g}", "warning")


def start_pose(robot: robosim.Robot, keyframe: str | None, values: Mapping[str, list[float]]) -> Array:
    if keyframe is not None and keyframe not in robot.keyframes:
        raise unknown_name("keyframe", keyframe, robot.keyframes)
    q = robot.rest_pose if keyframe is None else robot.keyframes[keyframe].q
    if not values:
        return q
    posed = robosim.assemble(robot, {name: one[0] if len(one) == 1 else one for name, one in values.items()}, q)
    warn_beyond_limits(robot, "--set", {name: one[0] for name, one in values.items() if len(one) == 1})
    return posed


def should_be_set_down(robot: robosim.Robot, values: Mapping[str, object], ground: bool, floating: bool | None) -> bool:
    is_placed = any(robot.joint(name).type is robosim.JointType.FREE for name in values)
    return ground and bool(floating) and not is_placed


def resume(sim: "robosim.Simulation", state: "robosim.State") -> None:
    if state.robot == sim.robot.name and len(state.ctrl) != len(sim.ctrl):
        raise UsageProblem("the state was saved with other drives; give --hold or --target just if that run had them")
    sim.restore_state(state)
