"""`Dynamics`: kinematics and the terms of the equations of motion."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.collision.probe import Nearest, link_name
from robosim.collision.proximity import Proximity, proximity_of
from robosim.description.topology import followers_of, subtree_of
from robosim.diagnostics import unknown_name
from robosim.dynamics import closure
from robosim.dynamics.closure import Closure, times
from robosim.dynamics.evaluation import ORIGIN, Evaluator, as_rows
from robosim.dynamics.passive import AXIS_CROSS, PassiveForces
from robosim.model.cables import actuator_joints
from robosim.model.cache import kept_with
from robosim.model.configurations import ConfigurationSpace
from robosim.model.core import mocaps_of
from robosim.model.variants.arguments import within
from robosim.robot import Robot
from robosim.runtime.arguments import check_quaternions, exactly, finite_array, rows_of
from robosim.runtime.guards import Sealed
from robosim.runtime.threads import thread_count
from robosim.spatial import Array, frozen
from robosim.tables.build import for_dynamics
from robosim.tables.settings import settings_for
from robosim.tables.solver_constants import SPEED_CUTOFF


class ClosestPoints(NamedTuple):
    """The `distance` in m between two `links`, and the `points` (2×3) on each. An overlap has a negative distance.

    The unit `normal` (3) points from the first to the second, and `gradient` (nv) takes `v` to the distance's rate.
    """

    links: tuple[str, str]
    distance: float
    points: Array
    normal: Array
    gradient: Array


class Dynamics(Sealed):
    """Pure functions of a robot's tree: cycles cut, armature counted, and no damping, springs or limits.

    `q` has nq entries; `v`, `a` and `tau` have nv. SI units. Every method but `distance`, `overlaps` and `closest` also
    takes leading batch axes, and then runs on vector lanes and `threads`. A `name` is a link's or else a site's. A
    `point` (3) is fixed in that frame and defaults to its origin. Six-vectors are linear then angular, in world axes
    or, if `local`, in that frame's own. With `ground`, the plane z = 0 is one of the world's shapes.
    """

    robot: Robot
    gravity: Array
    ground: bool

    def __init__(
        self, robot: Robot, gravity: ArrayLike | None = None, threads: int | None = None, ground: bool = False
    ) -> None:
        pull = settings_for(robot, gravity=gravity).gravity
        vars(self).update(robot=robot, gravity=frozen(pull), ground=bool(ground))
        self._evaluator = Evaluator(kept_with(robot, pull, lambda: for_dynamics(robot, pull)), thread_count(threads))
        self._zeros, self._mocap = self._evaluator.zeros, np.array(mocaps_of(robot).rest)
        self._centers: dict[str | None, Array] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Dynamics, (self.robot, self.gravity, self._evaluator.threads, self.ground)

    def link_pose(self, q: ArrayLike, name: str) -> Array:
        """Return `world_from_link` (4×4)."""
        return self._evaluator.pose(q, self._zeros, self._zeros, self._frame(name))

    def link_poses(self, q: ArrayLike) -> Array:
        """Return `world_from_link` for every link (L×4×4)."""
        return self._evaluator.poses(q, self._zeros, self._zeros, -1)

    def jacobian(self, q: ArrayLike, name: str, point: ArrayLike | None = None, *, local: bool = False) -> Array:
        """Return the 6×nv matrix that takes `v` to `link_velocity`."""
        J = self._evaluator.jacobian(q, self._zeros, self._zeros, self._frame(name), _point(point))
        if not local:
            return J
        R_LW = self.link_pose(q, name)[..., None, :3, :3].swapaxes(-1, -2)
        return np.asarray(R_LW @ J.reshape(*J.shape[:-2], 2, 3, J.shape[-1])).reshape(J.shape)

    def link_velocity(
        self, q: ArrayLike, v: ArrayLike, name: str, point: ArrayLike | None = None, *, local: bool = False
    ) -> Array:
        """Return the velocity of the point in m/s and the angular velocity in rad/s (6)."""
        return self._motion_at(q, v, self._zeros, name, point, local)[..., 0, :]

    def link_acceleration(
        self,
        q: ArrayLike,
        v: ArrayLike,
        a: ArrayLike,
        name: str,
        point: ArrayLike | None = None,
        *,
        local: bool = False,
    ) -> Array:
        """Return the rate of `link_velocity` (6), in m/s² and rad/s². Gravity is not in it."""
        return self._motion_at(q, v, a, name, point, local)[..., 1, :]

    def jacobian_dot_v(
        self, q: ArrayLike, v: ArrayLike, name: str, point: ArrayLike | None = None, *, local: bool = False
    ) -> Array:
        """Return J̇ v (6): the `link_acceleration` when no joint accelerates."""
        return self.link_acceleration(q, v, self._zeros, name, point, local=local)

    def center_of_mass(self, q: ArrayLike, link: str | None = None) -> Array:
        """Return the centre of mass (3), in m: of all links, scenery included, or of a `link` and those under it."""
        if link is None and not len(self._mocap):
            return self._evaluator.center_of_mass(q, self._zeros, self._zeros, -1)
        if (centers := self._centers.get(link)) is None:
            points = [[*each.center_of_mass, 1.0] for each in self.robot.links]
            centers = np.einsum("l,lj,ik->lijk", self._shares(link), points, np.eye(4, 3)).reshape(-1, 3)
            self._centers[link] = centers
        poses = self.link_poses(q)
        return poses.reshape(*poses.shape[:-3], len(centers)) @ centers

    def center_of_mass_jacobian(self, q: ArrayLike, link: str | None = None) -> Array:
        """Return the 3×nv matrix that takes `v` to the velocity of `center_of_mass`."""
        if link is None:
            return self.centroidal_matrix(q)[..., :3, :] / (self.robot.mass or 1.0)
        parts = zip(self.robot.links, self._shares(link), strict=True)
        return np.asarray(sum(s * self.jacobian(q, p.name, p.center_of_mass)[..., :3, :] for p, s in parts if s))

    def center_of_mass_jacobian_dot_v(self, q: ArrayLike, v: ArrayLike, link: str | None = None) -> Array:
        """Return J̇ v (3), in m/s²: the acceleration of `center_of_mass` when no joint accelerates."""
        if link is None:
            return self.centroidal_matrix_dot_v(q, v)[..., :3] / (self.robot.mass or 1.0)
        parts = zip(self.robot.links, self._shares(link), strict=True)
        return np.asarray(sum(s * self.jacobian_dot_v(q, v, p.name, p.center_of_mass)[..., :3] for p, s in parts if s))

    def _shares(self, link: str | None) -> Array:
        """Return each link's share of a subtree's mass. One with no mass is at its top link."""
        masses, top = np.array([each.mass for each in self.robot.links]), self.robot.link(link).index if link else 0
        if link is not None:
            masses[:top] = masses[subtree_of(self.robot.shape.parents, top).stop :] = 0.0
        return np.asarray(masses / masses.sum() if masses.any() else np.eye(len(masses))[top])

    def centroidal_matrix(self, q: ArrayLike) -> Array:
        """Return the 6×nv matrix that takes `v` to `centroidal_momentum`."""
        return self._evaluator.centroidal_matrix(q, self._zeros, self._zeros, -1)

    def centroidal_momentum(self, q: ArrayLike, v: ArrayLike) -> Array:
        """Return the links' linear momentum in N s, and their angular momentum about the centre of mass (6)."""
        return times(self.centroidal_matrix(q), rows_of("v", v, self.robot.nv))

    def centroidal_matrix_dot_v(self, q: ArrayLike, v: ArrayLike) -> Array:
        """Return Ȧ v (6), in N and N m: the rate of `centroidal_momentum` when no joint accelerates."""
        return self._evaluator.centroidal_bias(q, v, self._zeros, -1)

    def mass_matrix(self, q: ArrayLike) -> Array:
        """Return M (nv×nv), in kg m² or kg, by the composite-rigid-body algorithm."""
        return self._evaluator.mass_matrix(q, self._zeros, self._zeros, -1)

    def operational_space_inertia(self, q: ArrayLike, name: str, point: ArrayLike | None = None) -> Array:
        """Return (J M⁻¹ Jᵀ)⁻¹ (6×6), with zero for the directions in which the point cannot move."""
        J = self.jacobian(q, name, point)
        inverse = J @ np.linalg.solve(self.mass_matrix(q), J.swapaxes(-1, -2))
        return np.asarray(np.linalg.pinv(inverse, rcond=1e-12, hermitian=True), dtype=np.float64)

    def gravity_torque(self, q: ArrayLike) -> Array:
        """Return g (nv), in N m and N: the forces and torques that hold the robot still."""
        return self._evaluator.inverse(q, self._zeros, self._zeros, -1)

    def bias_torque(self, q: ArrayLike, v: ArrayLike) -> Array:
        """Return C v + g (nv), in N m and N: the forces and torques at which no joint accelerates."""
        return self._evaluator.inverse(q, v, self._zeros, -1)

    def coriolis_matrix(self, q: ArrayLike, v: ArrayLike) -> Array:
        """Return the C (nv×nv) of M a + C v + g = tau for which Ṁ − 2 C is skew-symmetric."""
        q, v = rows_of("q", q, self.robot.nq), rows_of("v", v, self.robot.nv)
        # The bias is quadratic in v, so a central difference of any width is exact.
        states, speeds, probes = q[..., None, :], v[..., None, :], np.eye(self.robot.nv)
        C = (self.bias_torque(states, speeds + probes) - self.bias_torque(states, speeds - probes)).swapaxes(-1, -2) / 4
        if self._space.turning_v.size:  # Rotations do not commute.
            M = self.mass_matrix(q)
            for spin in self._space.turning_v:
                C[..., spin] += M[..., spin] @ np.tensordot(v[..., spin], AXIS_CROSS, 1) / 2
        return np.asarray(C)

    def inverse(
        self,
        q: ArrayLike,
        v: ArrayLike,
        a: ArrayLike,
        damping: bool = False,
        springs: bool = False,
        friction: bool = False,
        wrenches: Mapping[str, ArrayLike] | None = None,
    ) -> Array:
        """Return the `tau` (nv), in N m and N, that gives the acceleration `a`, by recursive Newton–Euler.

        On request it also overcomes the `damping`, `springs` and dry `friction` of joints and tendons. Gravity
        compensation counts as a spring, unless actuators give it. `wrenches` maps links or sites to the force and
        torque (6) that act on them from outside, at their origins and in world axes.
        """
        tau = self._evaluator.inverse(q, v, a, -1)
        if damping:
            tau += np.asarray(v) @ self._passive.damping
        if springs:
            at = np.asarray(q, dtype=np.float64)
            tau -= self._passive.springs(at) + self._passive.lift(at) * self._passive.is_lifted_freely
        if friction:
            tau -= self._passive.friction(np.asarray(v))
        if damping or friction:
            tau -= self._passive.cables(np.asarray(q), np.asarray(v), damping, friction)
        if wrenches:
            for name, wrench in wrenches.items():
                tau = tau - times(
                    self.jacobian(q, name).swapaxes(-1, -2), rows_of(f"the wrench on {name!r}", wrench, 6)
                )
        return tau

    def forward(self, q: ArrayLike, v: ArrayLike, tau: ArrayLike) -> Array:
        """Return the acceleration (nv), in rad/s² and m/s², that `tau` gives, by the articulated-body algorithm."""
        return self._evaluator.forward(q, v, tau, -1)

    def inverse_derivatives(self, q: ArrayLike, v: ArrayLike, a: ArrayLike) -> tuple[Array, Array, Array]:
        """Return the exact derivatives of `inverse` by `q`, `v` and `a` (nv×nv each). δq is as in `difference`."""
        return _three(self._evaluator.inverse_derivatives(q, v, a, -1))

    def forward_derivatives(self, q: ArrayLike, v: ArrayLike, tau: ArrayLike) -> tuple[Array, Array, Array]:
        """Return the exact derivatives of `forward` by `q`, `v` and `tau` (nv×nv each). δq is as in `difference`."""
        return _three(self._evaluator.forward_derivatives(q, v, tau, -1))

    def regressor(self, q: ArrayLike, v: ArrayLike, a: ArrayLike) -> Array:
        """Return the nv×10L matrix that takes `robot.inertial_parameters.ravel()` to `inverse`, less the armature."""
        return self._evaluator.regressor(q, v, a, -1)

    def constraint_error(self, q: ArrayLike) -> Array:
        """Return the errors of all cycles and couplings (m of them), in radians or in lengths of their loop."""
        return self._closure(q, self._zeros).error

    def constraint_jacobian(self, q: ArrayLike) -> Array:
        """Return the m×nv matrix that takes `v` to the rate of `constraint_error`. Its rows may be redundant."""
        return self._closure(q, self._zeros).jacobian

    def constrained_forward(self, q: ArrayLike, v: ArrayLike, tau: ArrayLike) -> Array:
        """Return the acceleration (nv) that `tau` gives while cycles and couplings hold."""
        free, terms = self.forward(q, v, tau), self._closure(q, v)
        return closure.constrained_acceleration(terms, self.mass_matrix(q), free) if terms.error.shape[-1] else free

    def constrained_inverse(
        self, q: ArrayLike, v: ArrayLike, a: ArrayLike, joints: Iterable[str] | None = None
    ) -> Array:
        """Return the `tau` (nv) with which these joints alone give a motion; it is zero for the others.

        The other joints' entries of `v` and `a` are filled in from the cycles and couplings. By default the
        joints are those with an actuator or, if there is none, all that follow no other. If they are too few
        for the motion the result is the nearest, and if they are more than enough, the smallest.
        """
        is_driven = self._driven(joints)
        v, a = rows_of("v", v, self.robot.nv), rows_of("a", a, self.robot.nv)
        if not (terms := self._closure(q, v)).error.shape[-1]:
            return self.inverse(q, v, a) * is_driven
        v = closure.completed(terms, v, is_driven, 0.0)
        terms = self._closure(q, v)
        a = closure.completed(terms, a, is_driven, terms.curvature)
        return closure.equivalent_torques(terms, self.inverse(q, v, a), is_driven)

    def integrate(self, q: ArrayLike, v: ArrayLike, dt: float = 1.0) -> Array:
        """Return the configuration (nq) that a steady `v` reaches from `q` in `dt` seconds."""
        step = rows_of("v", v, self.robot.nv) * finite_array("dt", dt)
        return self._space.integrate(self._configuration("q", q), step)

    def difference(self, start: ArrayLike, end: ArrayLike) -> Array:
        """Return the shortest `v` (nv) for which `integrate(start, v)` is `end`."""
        return self._space.difference(self._configuration("start", start), self._configuration("end", end))

    def distance(self, q: ArrayLike, first: str, second: str) -> float:
        """Return the smallest distance between two links' collision shapes, in m; negative if they overlap.

        Meshes count as they do in contact. "world" names the shapes that belong to no link. The depth of an overlap
        is a way out that cannot be shortened by turning it a little: never too small, and usually the shortest.
        """
        return self._proximity.between(self._one(q), first, second).distance

    def overlaps(self, q: ArrayLike) -> list[tuple[str, str, float]]:
        """Return (link, link, depth in m) for each pair that overlaps, neighbours and excluded pairs aside."""
        return self._proximity.overlaps(self._one(q))

    def collides(self, q: ArrayLike, margin: float = 0.0) -> Any:
        """Say whether two links overlap, or are nearer than `margin` in m, but for the `ignored_pairs`."""
        q, margin = self._configuration("q", q), within("margin", margin)
        if q.ndim == 1:
            return self._proximity.collides(q, margin)
        return self._proximity.collide(as_rows(q, q.shape[:-1]), margin, self._evaluator.threads).reshape(q.shape[:-1])

    def closest(self, q: ArrayLike, within: float) -> list[ClosestPoints]:
        """Return where each pair of links is nearest that is `within` so many m, the nearest first."""
        q = self._one(q)
        return [
            self._described(q, near) for near in self._proximity.within(q, float(exactly("within", min(within, 1e100))))
        ]

    def ignored_pairs(self) -> dict[tuple[str, str], str]:
        """Return the pairs of links that `collides` and `closest` leave out, and why.

        They are "excluded" by name, "masked" by the file, "neighbours", or "always overlapping" within the limits.
        """
        return self._proximity.ignored()

    def _described(self, q: Array, near: Nearest) -> ClosestPoints:
        first, second = (link_name(self.robot, link) for link in near.links)
        gradient, points = np.zeros(self.robot.nv), near.point + np.outer((-0.5, 0.5), near.normal * near.distance)
        for link, sign in zip(near.links, (-1, 1), strict=True):
            if link >= 0:
                J, (x, y, z) = self._evaluator.jacobian(q, self._zeros, self._zeros, link), near.normal
                lever = near.point - self._evaluator.pose(q, self._zeros, self._zeros, link)[:3, 3]
                gradient += sign * (near.normal @ J[:3] + lever @ [[0, -z, y], [z, 0, -x], [-y, x, 0]] @ J[3:])
        return ClosestPoints((first, second), near.distance, points, near.normal, gradient)

    def _one(self, q: ArrayLike) -> Array:
        return self._configuration("q", exactly("q", q, self.robot.nq))

    def _follow(self, mocap: Array) -> "Dynamics":
        """Put the mocap links where a simulation has them."""
        if mocap.tobytes() != self._mocap.tobytes():
            self._mocap[:], shifts = mocap, mocaps_of(self.robot).shifts(mocap)[:-1]
            self._evaluator.shift_mocaps(shifts)
            if "_proximity" in vars(self):
                self._proximity.shift_mocaps(shifts)
        return self

    def _configuration(self, name: str, q: ArrayLike) -> Array:
        q = rows_of(name, q, self.robot.nq)
        if self._space.turning_q.size:
            check_quaternions(self.robot, q)
        return q

    def _frame(self, name: str) -> int:
        if name not in self._frames:
            raise unknown_name("link or site" if self.robot.sites else "link", name, self._frames)
        return self._frames[name]

    def _pose_at(self, q: ArrayLike, name: str, point: Array) -> Array:
        return self._evaluator.pose(q, self._zeros, self._zeros, self._frame(name), point)

    def _motion_at(
        self, q: ArrayLike, v: ArrayLike, a: ArrayLike, name: str, point: ArrayLike | None, local: bool
    ) -> Array:
        return self._evaluator.motion(q, v, a, self._frame(name), _point(point))[..., 1 if local else 0, :, :]

    def _closure(self, q: ArrayLike, v: ArrayLike) -> Closure:
        terms = self._evaluator.equalities(q, v, self._zeros, -1)
        cutoff = max(SPEED_CUTOFF, self._evaluator.noise)
        return Closure(terms[..., -2], terms[..., :-2], terms[..., -1], self._evaluator.scales, cutoff)

    def _driven(self, joints: Iterable[str] | None) -> NDArray[np.bool_]:
        robot, is_driven = self.robot, np.zeros(self.robot.nv, dtype=bool)
        if joints is None:
            followers = followers_of(robot.couplings)
            joints = [robot.joints[index].name for a in robot.actuators for index in actuator_joints(robot, a)]
            joints = joints or [joint.name for joint in robot.joints if joint.name not in followers]
        for joint in map(robot.joint, [joints] if isinstance(joints, str) else joints):
            is_driven[joint.v_index : joint.v_index + joint.nv] = True
        return is_driven

    @cached_property
    def _frames(self) -> dict[str, int]:
        sites = {site.name: len(self.robot.links) + index for index, site in enumerate(self.robot.sites)}
        return sites | {link.name: link.index for link in self.robot.links}

    @cached_property
    def _space(self) -> ConfigurationSpace:
        return ConfigurationSpace(self.robot)

    @cached_property
    def _passive(self) -> PassiveForces:
        return PassiveForces(self.robot, self.gravity)

    @cached_property
    def _proximity(self) -> Proximity:
        if not len(self._mocap):
            return proximity_of(self.robot, self.ground)
        proximity = Proximity(self.robot, self.ground)
        proximity.shift_mocaps(mocaps_of(self.robot).shifts(self._mocap)[:-1])
        return proximity


def _point(point: ArrayLike | None) -> Array:
    return ORIGIN if point is None else point if type(point) is np.ndarray else finite_array("point", point)


def _three(matrices: Array) -> tuple[Array, Array, Array]:
    if matrices.ndim > 3:
        matrices = np.moveaxis(matrices, -3, 0)
    return matrices[0], matrices[1], matrices[2]
