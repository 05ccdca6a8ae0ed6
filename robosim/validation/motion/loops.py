"""A motion of a robot with loops: where the joints with no column go, and which joints drive the others."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from robosim.description import JointType
from robosim.description.phrases import listed
from robosim.diagnostics import SimulationError
from robosim.model.cables import actuator_joints
from robosim.model.closing import truncated_svd
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.trajectory.logs.recording import Recording
from robosim.validation.motion.efforts import dofs_of
from robosim.validation.rules.subject import Subject

_OPEN = 0.01  # In radians, or lengths of the loop.
_POSES_TRIED = 16


class Doubt(NamedTuple):
    """Why the efforts on loops are uncertain or, if it `is_fatal`, unknown."""

    message: str
    is_fatal: bool = True


def closed(subject: Subject, robot: Robot, recording: Recording, q: Array) -> tuple[Array, set[str]]:
    """Return `q` (n×nq) with the loops closed by the joints that have no column, and the names of those."""
    given = [joint for joint in robot.joints if joint.nv and joint.name in recording.series["position"]]
    missing = subject.on_loops - {joint.name for joint in given}
    if not missing or missing == subject.on_loops:
        return q, set()
    from robosim.dynamics.assembly import assemble

    q, start = q.copy(), q[0]
    moved = [i for j in map(robot.joint, missing) for i in range(j.q_index, j.q_index + j.nq)]
    leading = [joint for joint in given if joint.name in subject.on_loops]
    for sample, row in enumerate(q):
        values = {j.name: row[j.q_index] if j.nq == 1 else row[j.q_index : j.q_index + j.nq] for j in leading}
        try:
            start = assemble(robot, values, start if sample else None)
        except SimulationError:  # The loops stay open from here on, which has a finding.
            q[sample:, moved] = start[moved]
            break
        row[moved] = start[moved]
    return q, missing


def first_open(subject: Subject, robot: Robot, recording: Recording, q: Array) -> int | None:
    """Return the first sample in which the recording holds a loop open."""
    if subject.on_loops.isdisjoint(recording.series["position"]):
        return None
    from robosim.dynamics.dynamics import Dynamics

    loops_alone = Robot(replace(description_of(robot), couplings=()))  # A recorded mimic may lag.
    samples = np.flatnonzero(np.abs(Dynamics(loops_alone).constraint_error(q)).max(axis=1) > _OPEN)
    return int(samples[0]) if len(samples) else None


def passive_joints(subject: Subject, robot: Robot, recording: Recording) -> set[str]:
    """Return the joints on loops that no motor turns.

    The motors are the actuators or, with none, the joints that have an effort limit and a column.
    """
    motors = {robot.joints[index].name for actuator in robot.actuators for index in actuator_joints(robot, actuator)}
    if not motors:
        rated = (joint.name for joint in robot.joints if 0 < joint.effort_limit < np.inf)
        motors = set(recording.series["position"]).intersection(rated) - subject.followers
    return {name for name in subject.on_loops - motors if robot.joint(name).type is not JointType.FREE}


def doubt(subject: Subject, robot: Robot, recording: Recording, q: Array, passive: set[str]) -> Doubt | None:
    """Return what keeps the motion alone from giving the motors' efforts."""
    if not subject.on_loops:
        return None
    from robosim.dynamics.dynamics import Dynamics

    dynamics, unknown = Dynamics(robot), "efforts were not worked out on loops"
    motors = sorted(subject.on_loops - passive - subject.followers)
    if absent := [name for name in motors if name not in recording.series["position"]]:
        return Doubt(f"{unknown}, as these motors have no column: {listed(absent)}")
    rows = dynamics.constraint_jacobian(q[:: 1 + len(q) // _POSES_TRIED])
    is_led = dofs_of(robot, passive | subject.followers)
    held = _rank(rows[..., is_led]) if is_led.any() else 0
    if held < is_led.sum() - _idle_spins(robot, passive):
        return Doubt(f"{unknown}, as they can move while their motors stand still")
    if held < _rank(rows):
        return Doubt(f"the loops have more motors than motions, so the load was shared out: {listed(motors)}", False)
    return None


def _rank(rows: Array) -> int:
    """Return the rank in most poses; a linkage may pass through a singular one."""
    return int(np.median(truncated_svd(rows, 1e-3 * np.abs(rows).max()).rank))


def _idle_spins(robot: Robot, passive: set[str]) -> int:
    """A rod between two balls may spin about its own axis, which moves nothing else."""
    on_balls = {joint.child for joint in map(robot.joint, passive) if joint.type is JointType.SPHERICAL}
    return len(on_balls - {joint.parent for joint in robot.joints if joint.nv})
