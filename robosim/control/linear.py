"""The dynamics near one state as matrices, and the controller that is optimal for them."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from robosim.control.binding import Binding
from robosim.control.controller import Controller
from robosim.control.plant import Plant
from robosim.control.targets import Configuration, configuration_from, rates_from
from robosim.dynamics.constrained import constrained_derivatives
from robosim.dynamics.dynamics import Dynamics
from robosim.dynamics.passive import AXIS_CROSS
from robosim.kernels.control.joint_space import linear_feedback
from robosim.kernels.records.control import Need
from robosim.robot import Robot
from robosim.runtime.arguments import finite_array, rows_of
from robosim.spatial import Array
from robosim.tables.solver_constants import LONGEST_PERIOD

_OPEN = 1e-5  # In radians, or lengths of a loop.
_BALANCED = 1e-3  # In rad/s² or m/s².


def linearize(
    robot: Robot,
    q: Configuration,
    v: Configuration | None = None,
    tau: Configuration | None = None,
    *,
    gravity: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """Return A (2nv×2nv) and B (2nv×nv) for which a small change x = (δq, δv) of the state has ẋ = A x + B δtau.

    `q` has nq entries, `v` and `tau` nv (by default zeros); each may be given by joint name. δq is as in
    `Dynamics.difference`, so a quaternion counts three. Damping, springs, cycles and couplings are in the model;
    dry friction, limits, contact and actuators are not. `gravity` (3) is in m/s². Arrays may have batch axes.
    """
    dynamics, nv = Dynamics(robot, gravity), robot.nv
    at = configuration_from(robot, "q", q) if isinstance(q, Mapping) else rows_of("q", q, robot.nq)
    speeds, efforts = _rates(robot, "v", v), _rates(robot, "tau", tau)
    passive = dynamics._passive
    by_q, by_v, by_tau = constrained_derivatives(dynamics, at, speeds, efforts + passive.smooth(at, speeds))
    A, B = (np.zeros((*by_q.shape[:-2], 2 * nv, width)) for width in (2 * nv, nv))
    A[..., :nv, nv:], B[..., nv:, :] = np.eye(nv), by_tau
    A[..., nv:, :nv], A[..., nv:, nv:] = by_q + by_tau @ passive.smooth_by_q(at), by_v - by_tau @ passive.damping
    for spin in dynamics._space.turning_v:  # A change of attitude is measured in axes that turn.
        A[..., spin[:, None], spin] = -np.tensordot(speeds[..., spin], AXIS_CROSS, 1)
    return A, B


def _rates(robot: Robot, name: str, given: Configuration | None) -> Array:
    if given is None or isinstance(given, Mapping):
        return rates_from(robot, name, given or {})
    return rows_of(name, given, robot.nv)


class LQR(Controller):
    """Balances a robot at `target` with the feedback that minimises the integral of xᵀ Q x + uᵀ R u.

    `target` is `q` (nq) or values by joint name, by default the rest pose; the motors must be able to hold the
    robot still there. x is as in `linearize`, and u has the torques of `joints` less those that hold it. `Q`
    (2nv×2nv) and `R` (one row a motor) may be a diagonal or one number. The gain is designed for the rate of the
    calls. Raises `ValueError` if no gain can balance the robot.
    """

    _law = linear_feedback

    def __init__(
        self,
        robot: Robot,
        target: Configuration | None = None,
        Q: ArrayLike = 1.0,
        R: ArrayLike = 0.01,
        *,
        joints: Iterable[str] | None = None,
    ) -> None:
        super().__init__(robot, joints)
        self._joint_target = self._target = configuration_from(robot, "target", {} if target is None else target)
        self._Q, self._R = _weights("Q", Q, 2 * robot.nv), _weights("R", R, len(self._motors.dofs))
        self._designs: dict[bytes, _Design] = {}

    def gain(self, period: float = 0.0, gravity: ArrayLike | None = None) -> Array:
        """Return K (motors×2nv) of u = −K x, for torques that are held for `period` seconds; 0 is continuous."""
        if finite_array("period", period) < 0:
            raise ValueError(f"period cannot be negative, but {period!r} was given")
        return self._design(Dynamics(self._robot, gravity)).gain(period, self._Q, self._R).copy()

    def _design(self, dynamics: Dynamics) -> "_Design":
        if (key := dynamics.gravity.tobytes()) not in self._designs:
            self._designs[key] = _Design(Plant(dynamics, self._motors), self._target)
        return self._designs[key]

    def _prepare(self, binding: Binding) -> None:
        binding.struct.set(design_period=np.nan)

    def _supply(self, binding: Binding, need: int) -> None:
        if need != Need.GAIN:
            return super()._supply(binding, need)
        design, period = self._design(binding.dynamics), round(min(binding.struct["gain_period"], LONGEST_PERIOD), 9)
        by_q, by_v = np.hsplit(design.gain(period, self._Q, self._R), 2)
        return binding.struct.set(gain_by_q=by_q, gain_by_v=by_v, holding=design.holding, design_period=period)


class _Design:
    """The linear model at an equilibrium, in the coordinates that cycles and couplings leave free."""

    def __init__(self, plant: Plant, q: Array) -> None:
        robot, dofs = plant.dynamics.robot, plant.motors.dofs
        self.holding, still = plant.holding(q), np.zeros(robot.nv)
        _check_equilibrium(plant, q, self.holding)
        A, B = linearize(robot, q, still, self.holding @ np.eye(robot.nv)[dofs], gravity=plant.dynamics.gravity)
        self._basis = np.kron(np.eye(2), np.linalg.qr(plant.motions(q, still)[0])[0])
        self._A, self._B = self._basis.T @ A @ self._basis, self._basis.T @ B[:, dofs]
        self._gains: dict[float, Array] = {}

    def gain(self, period: float, Q: Array, R: Array) -> Array:
        if period not in self._gains:
            try:
                self._gains[period] = self._solved(period, self._basis.T @ Q @ self._basis, R) @ self._basis.T
            except ValueError as error:  # LinAlgError is one.
                raise ValueError(
                    "no gain balances the robot here: its motors cannot steer all of its motions, "
                    f"or R is not positive ({error})"
                ) from None
        return self._gains[period]

    def _solved(self, period: float, Q: Array, R: Array) -> Array:
        A, B, (states, inputs) = self._A, self._B, self._B.shape
        if not period:
            K = np.linalg.solve(R, B.T @ linalg.solve_continuous_are(A, B, Q, R))
            growth = np.linalg.eigvals(A - B @ K).real.max()
        else:
            held = linalg.expm(period * np.block([[A, B], [np.zeros((inputs, states + inputs))]]))
            A, B = held[:states, :states], held[:states, states:]
            P = linalg.solve_discrete_are(A, B, Q, R)
            K = np.linalg.solve(R + B.T @ P @ B, B.T @ P @ A)
            growth = (np.abs(np.linalg.eigvals(A - B @ K)).max() - 1) / period
        if growth > 1e-4:
            raise ValueError("a motion keeps growing")
        return np.asarray(K)


def _check_equilibrium(plant: Plant, q: Array, holding: Array) -> None:
    robot, motors = plant.dynamics.robot, plant.motors
    if np.abs(plant.dynamics.constraint_error(q)).max(initial=0.0) > _OPEN:
        raise ValueError("the target leaves a cycle or a mimic open; robosim.assemble gives one that does not")
    N, efforts = plant.motions(q, np.zeros(robot.nv))[0], plant.passive.springs(q) - plant.weight(q)
    efforts[motors.dofs] += holding.clip(motors.least, motors.most)
    falling = np.abs(N @ np.linalg.lstsq(N.T @ plant.dynamics.mass_matrix(q) @ N, efforts @ N)[0])
    if falling.max() > _BALANCED:
        name = [joint.name for joint in robot.joints for _ in range(joint.nv)][falling.argmax()]
        raise ValueError(f"the motors cannot hold the robot still at the target: joint {name!r} would accelerate")


def _weights(name: str, given: ArrayLike, size: int) -> Array:
    weights = finite_array(name, given)
    if weights.shape not in ((), (size,), (size, size)):
        raise ValueError(f"{name} must be one number, {size} or {size}×{size}, but its shape is {weights.shape}")
    matrix = (weights + weights.T) / 2 if weights.ndim == 2 else np.eye(size) * weights
    if np.linalg.eigvalsh(matrix).min() < -1e-12 * np.abs(matrix).max():
        raise ValueError(f"{name} must not make any cost negative")
    return matrix
