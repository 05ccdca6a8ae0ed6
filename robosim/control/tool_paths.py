"""`plan_line` and `plan_arc`: paths on which a tool goes straight, or along a circle."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robosim.control.clearance import Clearance
from robosim.control.frames import checked_place, offset
from robosim.control.holding import Holding
from robosim.control.ik_search import WORTH_GOING_ON, Search
from robosim.control.limbs import limbs_of
from robosim.control.motors import top_speeds
from robosim.control.planning import TOLERANCE, Plan, ToolSpeed, checked_tolerance, outcome
from robosim.control.scene import Scene, scene_of
from robosim.control.targets import Configuration
from robosim.control.tasks import Axis, CenterOfMass, Goal, Target, tasks_of
from robosim.description import Joint
from robosim.description.phrases import position_unit
from robosim.model.variants.arguments import direction, finite, within
from robosim.robot import Robot
from robosim.runtime.arguments import finite_array
from robosim.sim.simulation import Simulation
from robosim.spatial import Array, rotation_about, rotation_with_z, transform

_PRECISION = 1e-10  # In m and rad. Coarser waypoints would shake the joints.
# Between waypoints, no joint moves farther in rad or reaches, and the way bends by no more.
_STRIDE, _FEWEST_STRIDES = 0.02, 8
# Joints that must move this many times as far as the tool, in rad for each reach, are at a singularity.
_MOST_GEARING = 50.0
# Joints to spare swerve from what is within this share of the reach, at the last twice as fast as the tool goes. They
# move by at most so many rad for each reach of the tool's way, and give up where a rad gains fewer reaches than this.
_LOOKAHEAD, _FASTEST_SWERVE, _FEEBLE = 0.05, 10.0, 0.02
_NEARLY_SINGULAR = 0.02  # The least singular value of the Jacobian, in reaches for each rad.


class _Curve(NamedTuple):
    """`place` gives the position at a share of the `length` in m. Its direction turns by `bend` in rad."""

    place: Callable[[float], Array]
    length: float
    bend: float = 0.0


def plan_line(
    robot: Robot | Simulation,
    start: Configuration | None,
    goal: Target,
    margin: float = 0.0,
    *,
    link: str,
    speed: float | None = None,
    angular_speed: float | None = None,
    joints: Iterable[str] | None = None,
    holding: Holding = None,
    ground: bool = False,
    tolerance: ArrayLike = TOLERANCE,
) -> Plan:
    """Find the path on which a link or site goes straight to a `goal`, turning evenly, on the branch of `start`.

    The goal is a pose (4×4), an orientation (3×3), an `Axis`, or a position (3), for which the link does not turn
    unless it has too few joints for that. `TimeOptimal` then moves it at `speed` in m/s, and turns it at no more than
    `angular_speed` in rad/s. The rest is as in `plan`, but links that are within the `margin` at an end need only not
    collide. Without success, the `reason` names the collision, limit or singularity, and says where it is.
    """
    scene = scene_of(robot, start, holding, ground, closes_loops=True)
    follower = _Follower(scene, link, goal, joints, tolerance, speed, angular_speed)
    first, way = follower.first[:3, 3], follower.last - follower.first[:3, 3]
    return follower.plan(_Curve(lambda share: first + share * way, float(np.linalg.norm(way))), margin)


def plan_arc(
    robot: Robot | Simulation,
    start: Configuration | None,
    goal: Target,
    margin: float = 0.0,
    *,
    link: str,
    via: ArrayLike,
    speed: float | None = None,
    angular_speed: float | None = None,
    joints: Iterable[str] | None = None,
    holding: Holding = None,
    ground: bool = False,
    tolerance: ArrayLike = TOLERANCE,
) -> Plan:
    """As `plan_line`, but along the circle that leads to the goal `via` a position (3).

    For a whole circle, the goal is where the link starts, and `via` is two positions (2×3) in the order of passing.
    """
    scene = scene_of(robot, start, holding, ground, closes_loops=True)
    follower = _Follower(scene, link, goal, joints, tolerance, speed, angular_speed)
    between = finite("via", via, (2, 3) if np.ndim(via) == 2 else (3,)).reshape(-1, 3)
    return follower.plan(
        _arc(np.vstack([follower.first[:3, 3], between, follower.last]), follower.tolerance[0]), margin
    )


def _arc(points: Array, tolerance: float) -> _Curve:
    """Return the arc from the first point to the last, on the circle through the first three."""
    one, other = points[1:3] - points[0]
    normal = np.cross(one, other)
    if np.linalg.norm(normal) <= tolerance * np.linalg.norm([one, other], axis=1).max():
        raise ValueError("the start, via and goal lie on one line, and so on no circle; a whole circle takes two vias")
    to_center = np.cross(one @ one * other - other @ other * one, normal) / (2 * normal @ normal)
    center, axis, radius = points[0] + to_center, normal / np.linalg.norm(normal), float(np.linalg.norm(to_center))
    end = points[-1] - center
    angle = math.atan2(np.cross(end, to_center) @ axis, -end @ to_center) % math.tau
    angle = math.tau if np.linalg.norm(points[-1] - points[0]) <= tolerance else angle
    arc = _Curve(lambda share: center - rotation_about(axis, share * angle) @ to_center, radius * angle, angle)
    if (miss := np.linalg.norm(arc.place(1.0) - points[-1])) > tolerance:
        raise ValueError(f"the goal is {miss:.2g} m off the circle through the start and the two vias")
    return arc


class _Follower:
    """The link begins at the pose `first`, and ends at the position `last`."""

    def __init__(
        self,
        scene: Scene,
        link: str,
        goal: Target,
        joints: Iterable[str] | None,
        tolerance: ArrayLike,
        speed: float | None,
        angular_speed: float | None,
    ) -> None:
        if isinstance(goal, CenterOfMass):
            raise TypeError("the goal of a line or an arc is a pose, a position, an orientation or an Axis")
        self._search, self.tolerance = Search(scene, tasks_of(link, goal), joints, 1.0), checked_tolerance(tolerance)
        self._scene, self._link, self._goal, self._space = scene, link, goal, self._search.space
        given = {"speed": speed, "angular_speed": angular_speed}
        self._tool = ToolSpeed(link, *(math.inf if s is None else within(n, s, 1e-9) for n, s in given.items()))
        # Where joints are to spare, the slow ones do the least.
        speeds = top_speeds(scene.robot)[self._space.dofs] / self._space.scales
        self._reluctance = speeds.max(initial=0.0) / speeds
        self._begin = self._space.with_the_rest_of(self._search.scene.start, scene.start)
        self.first = scene.dynamics.link_pose(self._begin, link)
        if isinstance(goal, Axis):
            self.last = self.first[:3, 3] if goal.position is None else finite_array("goal", goal.position)
            axes = self.first[:3, :3] @ rotation_with_z(direction("the axis", goal.axis))
            turn = axes @ rotation_with_z(direction("the direction", goal.direction) @ axes) @ axes.T
            end = transform(turn @ self.first[:3, :3])
        else:
            end = transform(goal, self.first[:3, 3]) if np.shape(goal) == (3, 3) else checked_place("goal", goal)
            self.last, end = (end, self.first) if end.ndim == 1 else (end[:3, 3], end)
        self._turn = np.array(offset(self.first, end)[3:])
        self._angle = float(np.linalg.norm(self._turn))

    def plan(self, curve: _Curve, margin: float) -> Plan:
        margin, space = within("margin", margin), self._space
        is_position = not isinstance(self._goal, Axis) and np.shape(self._goal) == (3,)
        shares, path, reason = self._follow(curve, keeps_turn := True)
        if reason and is_position and space.is_input.sum() < 6:
            shares, path, reason = self._follow(curve, keeps_turn := False)
        collision = self._collision(shares, path, margin)
        jacobian = self._goal_at(curve, 0.0, keeps_turn).jacobian(self._begin)
        if collision and jacobian.size and space.is_input.sum() > np.linalg.matrix_rank(jacobian, 1e-6):
            *other, stopped = self._follow(curve, keeps_turn, Clearance(self._scene, space.joints, margin))
            if not (stopped or self._collision(other[0], other[1], margin)):
                (shares, path), collision, reason = other, "", ""
        reason = collision or reason or self._too_fast(curve, shares, path)
        return outcome(self._scene, margin, reason or path, self._tool)

    def _collision(self, shares: Array, path: Array, margin: float) -> str:
        moving = frozenset(limbs_of(self._scene.robot).owners[np.ptp(path, axis=0) > 0].tolist())
        if not (blockage := Clearance(self._scene, moving, margin).blockage(path)):
            return ""
        place = _where(float(np.interp(blockage.edge + blockage.share, range(len(path)), shares)))
        if blockage.links is None:
            return f"shapes slide on each other {place}, so closely that they cannot be checked"
        how = f"come within {margin:g} m" if margin else "collide"
        return f"{blockage.links[0]!r} and {blockage.links[1]!r} {how} {place}"

    def _goal_at(self, curve: _Curve, share: float, keeps_turn: bool) -> Goal:
        R = rotation_about(self._turn / (self._angle or 1.0), share * self._angle) @ self.first[:3, :3]
        target: Any = transform(R, curve.place(share)) if keeps_turn else curve.place(share)
        if isinstance(self._goal, Axis):
            target = Axis(self._goal.axis, R @ np.asarray(self._goal.axis), curve.place(share))
        goal = Goal(self._space, tasks_of(self._link, target), None, _PRECISION)
        goal.inertia = self._reluctance
        return goal

    def _follow(self, curve: _Curve, keeps_turn: bool, avoided: Clearance | None = None) -> tuple[Array, Array, str]:
        """Return shares of the way and their waypoints, as far as they go, and what stops them short of the goal.

        The joints that are to spare swerve from what is `avoided`.
        """
        space, shares, path = self._space, [0.0], [self._begin]
        travel = max(curve.length / space.reach, self._angle)
        longest = stride = 1 / max(math.ceil(max(2 * travel, curve.bend) / _STRIDE), _FEWEST_STRIDES)
        shortest, reason = _STRIDE / _MOST_GEARING / max(travel, 1e-9), ""
        while shares[-1] < 1 and travel > _PRECISION and not reason:
            share = shares[-1] + (1 - shares[-1]) / math.ceil((1 - shares[-1]) / stride - 1e-6)
            goal = self._goal_at(curve, share, keeps_turn)
            q = path[-1] if avoided is None else self._swerved(goal, path[-1], avoided, (share - shares[-1]) * travel)
            q = self._search.descent.run(goal, q, WORTH_GOING_ON)[0]
            is_met = all(np.less_equal(goal.errors(q), self.tolerance)) and space.allows(q)
            moved = np.abs(self._search.way_to(path[-1], q)).max(initial=0.0)
            if is_met and moved <= _STRIDE and not self._at_limit(q, 1e-9):
                shares.append(1.0 if share > 1 - 1e-12 else share)
                path.append(q)
                stride = min(stride * 2, longest) if moved < _STRIDE / 4 else stride
            elif stride > shortest:
                stride /= 2
            else:
                beyond = self._goal_at(curve, min(share + longest, 1.0), keeps_turn)
                reason = f"{self._obstacle(beyond, path[-1], q, is_met)} {_where(shares[-1])}"
        return np.array(shares), np.array(path), reason

    def _swerved(self, goal: Goal, q: Array, avoided: Clearance, travel: float) -> Array:
        """Return `q` moved away from what is near, the more the nearer."""
        space, lookahead = self._space, _LOOKAHEAD * self._space.reach
        rooms, rates = avoided.rooms(q, lookahead)
        nearness, ease = (1 - rooms / lookahead).clip(0, 1) ** 2, goal.inertia**-0.5
        gradient = nearness @ rates[:, space.dofs] * space.scales / space.reach * ease / max(nearness.sum(), 1e-9)
        jacobian = goal.jacobian(q) * ease
        idle = gradient - np.linalg.lstsq(jacobian, jacobian @ gradient, rcond=None)[0]  # It leaves the tool alone.
        step = 2 * idle * ease * travel * nearness.max(initial=0.0) / (idle @ idle + _FEEBLE**2)
        return space.moved(q, step / max(1.0, np.abs(step).max() / (_FASTEST_SWERVE * travel)))

    def _at_limit(self, q: Array, beyond: float) -> Joint | None:
        """Return a joint that has moved more than so far beyond a limit."""
        joints = (self._space.robot.joints[index] for index in sorted(self._space.joints))
        return next((j for j in joints if j.nv == 1 and not j.lower - beyond <= q[j.q_index] <= j.upper + beyond), None)

    def _obstacle(self, beyond: Goal, before: Array, q: Array, is_met: bool) -> str:
        name = repr(self._link)
        if joint := self._at_limit(q, 1e-9 if is_met else -1e-9):
            return f"joint {joint.name!r} reaches its limit"
        if self._is_nearly_singular(beyond, before):
            goes_on = all(np.less_equal(beyond.errors(self._search.descent.run(beyond, q, 0.99)[0]), self.tolerance))
            return f"{name} meets a singularity" if goes_on else f"{name} is at the end of its reach"
        return "the joints would jump to another branch" if is_met else f"the joints cannot move {name} in this way"

    def _is_nearly_singular(self, goal: Goal, q: Array) -> bool:
        singular_values, freedoms = np.linalg.svd(goal.jacobian(q), compute_uv=False), self._space.is_input.sum()
        return bool(singular_values[:freedoms].min(initial=math.inf) < _NEARLY_SINGULAR)

    def _too_fast(self, curve: _Curve, shares: Array, path: Array) -> str:
        """Say which joint cannot keep up with the stated speed."""
        robot, tool = self._space.robot, self._tool
        if not (duration := max(curve.length / tool.linear, self._angle / tool.angular)) or len(path) < 2:
            return ""
        speeds = np.abs(self._space.dynamics.difference(path[:-1], path[1:])) / (duration * np.diff(shares)[:, None])
        edge, dof = np.unravel_index((used := speeds / top_speeds(robot)).argmax(), used.shape)
        is_linear = duration == curve.length / tool.linear
        if used[edge, dof] <= 1 or not (is_linear or tool.linear < math.inf or curve.length < self.tolerance[0]):
            return ""
        joint = next(j for j in robot.joints if j.v_index <= dof < j.v_index + j.nv)
        cause = ", near a singularity" * self._is_nearly_singular(self._goal_at(curve, shares[edge], True), path[edge])
        what, most = ("speed", tool.linear) if is_linear else ("angular_speed", tool.angular)
        return (
            f"joint {joint.name!r} would need {speeds[edge, dof]:.3g} {position_unit(joint)}/s {_where(shares[edge])}"
            f"{cause}; its limit allows a {what} of {0.995 * most / used[edge, dof]:.3g}"
        )


def _where(share: float) -> str:
    return "at the start" if share == 0 else "at the goal" if share == 1 else f"at {share:.0%} of the way"
