"""The position drives behind --hold and --target."""

from collections.abc import Collection, Mapping

import numpy as np

import robosim
from robosim.model.cables import position_servos, resting_control
from robosim.model.variants.drives import with_drives
from robosim.spatial import Array
from robosim_cli.stepping.posing import posed, split_motors
from robosim_cli.terminal import UsageProblem, complain


def with_servos(robot: robosim.Robot, targets: Collection[str] = ()) -> robosim.Robot:
    """Return the robot with a position drive on each target, on each motor's joint, and wherever else it can move."""
    if others := [joint for joint in map(robot.joint, targets) if joint.nv != 1]:
        raise UsageProblem(
            f"--target takes revolute and prismatic joints, but {others[0].name!r} is {others[0].type.value}"
        )
    if not robot.shape.cycles and (balls := [joint.name for joint in robot.joints if joint.nv == 3]):
        complain(f"spherical joints get no drive and are not held: {', '.join(balls)}", "warning")
    served = {servo.joint for servo in position_servos(robot)}
    motored = [actuator.joint for actuator in robot.actuators if actuator.joint and robot.joint(actuator.joint).nv == 1]
    if wanted := [name for name in dict.fromkeys([*targets, *motored]) if name not in served]:
        robot = robosim.Robot(with_drives(robot, "position", wanted, None, None, keeps_motors=True))
    return robosim.Robot(with_drives(robot, "position", None, None, None, keeps_motors=True))


def aimed_at(robot: robosim.Robot, q: Array, ctrl: Array, joints: Collection[str] | None = None) -> Array:
    """Return `ctrl` with the servos of these joints, or of all, aimed at `q`. Both may have a first axis of worlds."""
    ctrl = np.array(ctrl)
    for servo, moved in position_servos(robot).items():
        if joints is None or not moved.isdisjoint(joints):
            ctrl[..., servo.index] = resting_control(robot, q, servo)
    return ctrl


def aimed_at_targets(robot: robosim.Robot, q: Array, ctrl: Array, targets: Mapping[str, float]) -> Array:
    """Return `ctrl` with the targets' servos aimed, and with them those that a loop or a mimic ties to them."""
    goal = np.array(q)
    for name, value in targets.items():
        goal[robot.joint(name).q_index] = value
    own = [servo.index for servo in position_servos(robot) if servo.joint in targets]
    direct = aimed_at(robot, goal, ctrl, targets)
    if np.array_equal(direct[own], ctrl[own]):
        return ctrl  # A resumed run with the same targets keeps its controls to the last bit.
    still, tied = split_motors(robot, targets)
    if not tied:
        return direct
    reachable = {j.name: min(max(targets[j.name], j.lower), j.upper) for j in map(robot.joint, targets)}
    following = aimed_at(robot, posed(robot, reachable, q, still), ctrl, [*targets, *tied])
    following[own] = direct[own]
    return following
