"""The starts and inputs of a sweep's worlds."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

import robosim
from robosim.collision.placement import above_ground
from robosim.runtime.memory import require_memory
from robosim.spatial import Array
from robosim_cli.stepping import servos
from robosim_cli.stepping.axes import Sweep
from robosim_cli.stepping.posing import posed, split_motors
from robosim_cli.stepping.start import Start, warn_beyond_limits
from robosim_cli.terminal import UsageProblem

_CLEARANCE = 1e-3


class Worlds(NamedTuple):
    """Each has one row a world."""

    q: Array
    v: Array
    tau: Array
    ctrl: Array


def worlds_of(robot: robosim.Robot, sweep: Sweep, start: Start) -> Worlds:
    width = 3 * robot.nq + 2 * robot.nv + 3 * len(robot.actuators)
    require_memory(sweep.worlds * width, f"a sweep of {sweep.worlds:,} worlds", "use fewer values")
    q = _poses(robot, sweep, start)
    key = None if start.keyframe is None else robot.keyframes[start.keyframe]
    dofs = {joint.name: joint.v_index for joint in _one_axis(robot, sweep.named("v") | sweep.named("tau"))}
    ctrl = np.tile(key.ctrl if key else np.zeros(len(robot.actuators)), (sweep.worlds, 1))
    ctrl = servos.aimed_at(robot, q, ctrl) if start.is_held else ctrl
    return Worlds(
        q,
        sweep.columns("v", key.v if key else np.zeros(robot.nv), dofs),
        sweep.columns("tau", np.zeros(robot.nv), dofs),
        sweep.columns("ctrl", ctrl, {name: robot.actuator(name).index for name in sweep.named("ctrl")}),
    )


def _one_axis(robot: robosim.Robot, names: Iterable[str]) -> list[robosim.Joint]:
    joints = list(map(robot.joint, names))
    if others := [joint for joint in joints if joint.nv != 1]:
        raise UsageProblem(
            f"--vary takes revolute and prismatic joints, but {others[0].name!r} is {others[0].type.value}"
        )
    return joints


def _poses(robot: robosim.Robot, sweep: Sweep, start: Start) -> Array:
    varied = sweep.named("q")
    base = start.base_pose(robot, varied)
    q = start.pose(robot, base)
    poses = sweep.columns("q", q, {joint.name: joint.q_index for joint in _one_axis(robot, varied)})
    warn_beyond_limits(robot, "--vary q.", varied)
    needs_closing = varied and (robot.shape.cycles or robot.couplings)
    if not needs_closing and not start.sets_down(robot):
        return poses
    distinct, which = np.unique(poses, axis=0, return_inverse=True)
    fixed = [robot.joint(name) for name in {**start.positions, **varied}]
    still = split_motors(robot, [joint.name for joint in fixed])[0]
    for pose in distinct:
        if needs_closing:
            pose[:] = posed(robot, {j.name: pose[j.q_index : j.q_index + j.nq] for j in fixed}, base, still)
        if start.sets_down(robot):
            pose[:] = above_ground(robot, pose, _CLEARANCE)
    return distinct[which.ravel()]
