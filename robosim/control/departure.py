"""The short move by which a robot leaves what it is too near to, as when it lifts a part off a table."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from robosim.control.clearance import SPARE, Clearance
from robosim.control.descent import Descent
from robosim.control.frames import joints_above
from robosim.control.search_space import SearchSpace, search_space
from robosim.control.tasks import Goal, Task
from robosim.spatial import Array, transform

_STRIDE, _FARTHEST = 0.004, 0.4  # In reaches of the limb.
_DAMPING = 1e-5


def departure(clearance: Clearance, q: Array) -> Array | None:
    """Return the waypoints of the shortest straight move from `q` to where the margin is kept, if one is found.

    The link that is too near keeps its orientation as well as it can, so that a part does not tilt into its support.
    """
    robot, points = clearance.scene.robot, clearance.points(q, 0.0)
    near = sorted({*points.links.ravel().tolist()})
    link = max(near, key=lambda link: sum(joint.index in clearance.moving for joint in joints_above(robot, link)))
    name, moving = robot.links[link].name, tuple(robot.joints[index].name for index in sorted(clearance.moving))
    space, pose = search_space(clearance.scene, (name,), moving), clearance.scene.dynamics.link_pose(q, name)
    away = ((points.links == link) @ (-1.0, 1.0)) @ points.normals
    directions = [away / (np.linalg.norm(away) or 1.0), np.array([0.0, 0.0, 1.0]), *-pose[:3, :3].T, *pose[:3, :3].T]
    ways = [*(partial(_shift, space, name, pose, way) for way in directions), partial(_part, space, clearance)]
    best, strides = None, math.ceil(_FARTHEST / _STRIDE)
    for advance in ways:
        path = np.array([q, *_until_clear(clearance, q, advance, strides)])
        for waypoints in (path[[0, -1]], path) if len(path) > 1 and clearance.is_kept(path[-1]) else ():
            if clearance.blockage(waypoints) is None and not (space.closure_rows.size and len(waypoints) < len(path)):
                best, strides = waypoints, (len(path) - 1) * 2 // 3  # Another way has to be clearly shorter.
                break
    return best


def _until_clear(
    clearance: Clearance, q: Array, advance: Callable[[Array, int], Array | None], strides: int
) -> Iterator[Array]:
    nearest = clearance.gaps(q).min()
    least = min(nearest, nearest / 2) - 2 * SPARE
    for count in range(1, strides + 1):
        if (moved := advance(q, count)) is None or (gap := clearance.gaps(moved).min()) < least:
            return
        yield (q := moved)
        if gap == math.inf:
            return


def _shift(space: SearchSpace, link: str, pose: Array, direction: Array, q: Array, count: int) -> Array | None:
    target = transform(None, count * _STRIDE * space.reach * direction) @ pose
    goal = Goal(space, [Task(link, "a departure", target)], None, 1e-6)
    return Descent(space).step(q, goal.jacobian(q), (miss := goal.residual(q)), _DAMPING + miss @ miss)


def _part(space: SearchSpace, clearance: Clearance, q: Array, _: int) -> Array | None:
    """Move the joints as best parts all pairs at once."""
    rooms, rates = clearance.rooms(q, 0.0)
    wanted = np.full(len(rooms), _STRIDE)
    return Descent(space).step(q, rates[:, space.dofs] * space.scales / space.reach, wanted, _STRIDE)
