"""Moving some joints of a mechanism while its other motors stay where they are."""

from collections.abc import Collection, Mapping
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

import robosim
from robosim.model.cables import actuator_joints
from robosim.spatial import Array
from robosim_cli.terminal import complain


def split_motors(robot: robosim.Robot, moved: Collection[str]) -> tuple[list[str], list[str]]:
    """Return the other actuated joints that can stay still, and those that a loop or a mimic makes follow."""
    actuated = [robot.joints[k].name for actuator in robot.actuators for k in sorted(actuator_joints(robot, actuator))]
    motors = [name for name in dict.fromkeys(actuated) if name not in moved and robot.joint(name).nv == 1]
    if not (motors and (robot.shape.cycles or robot.couplings)):
        return motors, []
    from robosim.model.mobility import free_motions

    dofs = [joint.v_index + k for joint in map(robot.joint, moved) for k in range(joint.nv)]
    rows = free_motions(robot)[dofs + [robot.joint(name).v_index for name in motors]]
    # A joint is tied to others among these if it cannot move while they all stay still.
    is_free = np.diag(rows @ np.linalg.pinv(rows, 1e-6))[len(dofs) :] > 1 - 1e-9
    still = [name for name, free in zip(motors, is_free, strict=True) if free]
    return still, [name for name in motors if name not in still]


def posed(robot: robosim.Robot, values: Mapping[str, ArrayLike], q: Array, still: Collection[str]) -> Array:
    """Return `q` with these values and its loops closed. The joints in `still` move only if nothing else will do."""
    with suppress(robosim.SimulationError):
        return robosim.assemble(robot, {**{name: q[robot.joint(name).q_index] for name in still}, **values}, q)
    return robosim.assemble(robot, values, q)


def within_limits(robot: robosim.Robot, q: Array, aside: Collection[str]) -> Array:
    """Return `q` with each joint that is beyond its range at the nearer end of it, and say which those were."""
    inside, names = np.array(q), []
    for joint in robot.joints:
        if joint.nv == 1 and joint.name not in aside and not joint.lower <= q[joint.q_index] <= joint.upper:
            inside[joint.q_index] = np.clip(q[joint.q_index], joint.lower, joint.upper)
            names.append(joint.name)
    if not names:
        return q
    complain(
        f"these are outside their limits, and start at the nearest instead (see --set): {', '.join(names)}", "note"
    )
    return robosim.assemble(robot, {}, inside)
