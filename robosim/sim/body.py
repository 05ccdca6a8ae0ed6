"""`Body`: the rigid-body calls, for any link of a simulation."""

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import Link
from robosim.kernels.records.world import Reading
from robosim.model.core import mocaps_of
from robosim.model.variants.arguments import rigid
from robosim.runtime.arguments import exactly
from robosim.runtime.guards import read_only
from robosim.sim.core import Core
from robosim.spatial import Array, vectors_from_poses
from robosim.tables.pools import BLANK

_LINEAR, _ANGULAR = slice(0, 3), slice(3, 6)
_FRAME, _VELOCITIES = int(Reading.FRAME), slice(10, 16)
_UNSCALED = np.ones((2, 3))


class Body:
    """A handle on one link, from `Simulation.body`.

    Vectors have three entries, in world axes and SI units. `rel_pos` is an offset from the centre of mass.
    The arrays that it returns are read-only copies: assign a whole one.
    """

    __slots__ = ("_center", "_link", "_mechanism", "_sim")

    def __init__(self, sim: Core, link: Link) -> None:
        self._sim, self._link, self._center = sim, link, np.array(link.center_of_mass, np.float64)
        tree = sim._model.tree
        self._mechanism = tree.mechanism_of_body[tree.body_of_link[link.index]]

    def __repr__(self) -> str:
        return f"<Body {self.name!r}>"

    @property
    def name(self) -> str:
        """The link's name."""
        return self._link.name

    @property
    def pose(self) -> Array:
        """`world_from_link` (4×4). That of a mocap link can be set."""
        with self._sim._lock:
            return read_only(self._sim.dynamics.link_pose(self._sim.q, self.name))

    @pose.setter
    def pose(self, pose: ArrayLike) -> None:
        links = mocaps_of(self._sim.robot).links
        if self._link.index not in links:
            raise AttributeError(f"{self.name!r} is no mocap link, so its pose follows from q")
        placement = vectors_from_poses(rigid("pose", pose))
        with self._sim._lock:
            self._sim.mocap[links.index(self._link.index)] = placement

    @property
    def center_of_mass(self) -> Array:
        """Where the link's centre of mass is, in m."""
        with self._sim._lock:
            return read_only(self._sim.dynamics._pose_at(self._sim.q, self._link.name, self._center)[:3, 3])

    @property
    def linear_velocity(self) -> Array:
        """The velocity of the centre of mass in m/s. Setting it applies the central impulse that comes nearest."""
        return self._velocity(_LINEAR)

    @linear_velocity.setter
    def linear_velocity(self, velocity: ArrayLike) -> None:
        self._reach(_LINEAR, exactly("linear_velocity", velocity, 3))

    @property
    def angular_velocity(self) -> Array:
        """In rad/s. Setting it applies the torque impulse that comes nearest."""
        return self._velocity(_ANGULAR)

    @angular_velocity.setter
    def angular_velocity(self, velocity: ArrayLike) -> None:
        self._reach(_ANGULAR, exactly("angular_velocity", velocity, 3))

    @property
    def linear_factor(self) -> Array:
        """The scale of applied forces by axis. On a lone free body it scales gravity and contact too."""
        return read_only(self._factors()[_LINEAR])

    @linear_factor.setter
    def linear_factor(self, factor: ArrayLike) -> None:
        self._set_factor(_LINEAR, exactly("linear_factor", factor, 3))

    @property
    def angular_factor(self) -> Array:
        """The scale of applied torques by axis. On a lone free body it scales contact too."""
        return read_only(self._factors()[_ANGULAR])

    @angular_factor.setter
    def angular_factor(self, factor: ArrayLike) -> None:
        self._set_factor(_ANGULAR, exactly("angular_factor", factor, 3))

    @property
    def total_force(self) -> Array:
        """The applied force in N, which acts through the next call of `step` and is then cleared."""
        return read_only(self._applied()[_LINEAR])

    @property
    def total_torque(self) -> Array:
        """The applied torque in N m, about the centre of mass."""
        return read_only(self._applied()[_ANGULAR])

    def apply_central_force(self, force: ArrayLike) -> None:
        """Add a force in N at the centre of mass."""
        self._sim._push(self._link.index, _LINEAR, exactly("force", force, 3) * self._factors()[_LINEAR])

    def apply_torque(self, torque: ArrayLike) -> None:
        """Add a torque in N m."""
        self._sim._push(self._link.index, _ANGULAR, exactly("torque", torque, 3) * self._factors()[_ANGULAR])

    def apply_force(self, force: ArrayLike, rel_pos: ArrayLike) -> None:
        """Add a force in N at an offset in m."""
        force, rel_pos = exactly("force", force, 3), exactly("rel_pos", rel_pos, 3)
        with self._sim._lock:
            self.apply_torque(np.cross(rel_pos, force * self.linear_factor))
            self.apply_central_force(force)

    def clear_forces(self) -> None:
        """Drop the applied force and torque. Gravity stays."""
        with self._sim._lock:
            self._applied()[:] = 0.0
            self._sim._changed()

    def apply_central_impulse(self, impulse: ArrayLike) -> None:
        """Change the velocities at once by an impulse in N s at the centre of mass."""
        self.apply_impulse(impulse, np.zeros(3))

    def apply_torque_impulse(self, impulse: ArrayLike) -> None:
        """Change the velocities at once by an impulse in N m s."""
        self._strike(np.zeros(3), exactly("impulse", impulse, 3))

    def apply_impulse(self, impulse: ArrayLike, rel_pos: ArrayLike) -> None:
        """Change the velocities at once by an impulse in N s at an offset in m. Cycles and couplings hold."""
        linear = exactly("impulse", impulse, 3) * self.linear_factor
        self._strike(linear, np.cross(exactly("rel_pos", rel_pos, 3), linear))

    @property
    def is_active(self) -> bool:
        """False while the link's tree sleeps. A link that is fixed to the world is never active."""
        if self._mechanism == BLANK:
            return False
        with self._sim._lock:
            if self._sim._model.settings.sleeping:
                self._sim._step(0, keeps_forces=True)
            return not self._sim._fields["Mechanism.sleep_group"][self._mechanism]

    def activate(self) -> None:
        """Wake the link's tree, and whatever fell asleep touching it."""
        if self._mechanism != BLANK:
            groups, rest_times = (self._sim._fields[f"Mechanism.{name}"] for name in ("sleep_group", "rest_time"))
            with self._sim._lock:
                is_member = (groups == groups[self._mechanism]) & (groups > 0)
                groups[is_member] = rest_times[is_member] = rest_times[self._mechanism] = 0.0
                self._sim._changed()

    def _applied(self) -> Array:
        return self._sim._fields["applied"][6 * self._link.index : 6 * self._link.index + 6]

    def _factors(self) -> Array:
        return self._sim._factors.get(self._link.index, _UNSCALED).ravel()

    def _set_factor(self, rows: slice, factor: Array) -> None:
        if (factor < 0).any():
            raise ValueError(f"a factor cannot be negative: {factor}")
        with self._sim._lock:
            factors = self._factors().copy()
            factors[rows] = factor
            self._sim._set_factors(self._sim._factors | {self._link.index: factors.reshape(2, 3)})
            self.activate()

    def _jacobian(self) -> Array:
        return self._sim.dynamics.jacobian(self._sim.q, self.name, self._link.center_of_mass)

    def _velocity(self, rows: slice) -> Array:
        return read_only(self._sim._frame_motion(_FRAME, self._link.name, self._center)[_VELOCITIES][rows])

    def _strike(self, linear: Array, angular: Array) -> None:
        with self._sim._lock:
            impulse = np.concatenate([linear, angular * self.angular_factor]) @ self._jacobian()
            self._sim.v += self._sim._response(impulse[None])[0][0]

    def _reach(self, rows: slice, velocity: Array) -> None:
        with self._sim._lock:
            J = self._jacobian()[rows]
            response, noise = self._sim._response(J)
            inverse_masses, directions = np.linalg.eigh(J @ response.T)
            needed = (velocity - J @ self._sim.v) @ directions
            impulse = directions @ (needed / np.where(inverse_masses > noise, inverse_masses, np.inf))
            self._sim.v += impulse @ response
