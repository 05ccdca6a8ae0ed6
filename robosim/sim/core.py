"""The part of a simulation on which its handles and runs rest: the live state, and stepping it."""

import threading

import numpy as np
from numpy.typing import ArrayLike

from robosim.collision.contact import Contact
from robosim.dynamics.dynamics import Dynamics
from robosim.kernels.queries.single import assigner
from robosim.robot import Robot
from robosim.runtime.arguments import check_quaternions, exactly, whole_number
from robosim.runtime.guards import read_only
from robosim.sim import snapshots
from robosim.sim.link_forces import LinkForces
from robosim.sim.models import stepping_model
from robosim.sim.stepper import Stepper
from robosim.spatial import Array
from robosim.tables.settings import Settings


class Core:
    """One world's state behind its lock. `Simulation` adds handles, sensors, runs and saved states."""

    __slots__ = (
        "__weakref__",
        "_assign",
        "_ctrl",
        "_dynamics",
        "_is_running",
        "_link_forces",
        "_lock",
        "_q",
        "_quaternions",
        "_run_lock",
        "_stepper",
        "_tau",
        "_v",
    )

    def __init__(self, robot: Robot, settings: Settings) -> None:
        self._stepper = Stepper(stepping_model(robot, settings), settings)
        self._link_forces = LinkForces(self._stepper)
        self._q, self._v, self._tau, self._ctrl = self._stepper.inputs.values()
        self._assign = assigner()
        self._quaternions = [j.q_index + j.nq - 4 for j in robot.joints if j.nq > 1]
        self._dynamics: dict[tuple[float, float, float], Dynamics] = {}
        # A run lets go of `_lock` while its controller works. `_run_lock`, always taken first, keeps other steps out.
        self._lock, self._run_lock, self._is_running = self._stepper.lock, threading.RLock(), False

    @property
    def robot(self) -> Robot:
        """The robot that is simulated."""
        return self._stepper.robot

    @property
    def dt(self) -> float:
        """The length of a step, in s."""
        return self._stepper.settings.dt

    @property
    def gravity(self) -> Array:
        """The acceleration of gravity (3), in m/s²."""
        return read_only(self._stepper.settings.gravity)

    @property
    def dynamics(self) -> Dynamics:
        """The robot's `Dynamics` under this simulation's gravity."""
        return self._dynamics_under(self._stepper.settings.gravity)

    @property
    def time(self) -> float:
        """The simulated time, in s."""
        return self._stepper.time

    @time.setter
    def time(self, time: float) -> None:
        with self._lock:
            self._stepper.set_time(float(exactly("time", time)))

    @property
    def q(self) -> Array:
        """The positions (nq), in rad and m."""
        return self._q

    @q.setter
    def q(self, q: ArrayLike) -> None:
        q = exactly("q", q, len(self._q))
        for start in self._quaternions:
            if not q[start]:
                check_quaternions(self.robot, q)
                break
        with self._lock:
            self._q[...] = q

    @property
    def v(self) -> Array:
        """The velocities (nv), in rad/s and m/s."""
        return self._v

    @v.setter
    def v(self, v: ArrayLike) -> None:
        with self._lock:
            if not self._assign(self._v, v):
                self._v[...] = exactly("v", v, len(self._v))

    @property
    def tau(self) -> Array:
        """The applied torques and forces (nv), in N m and N. They persist, and no limit touches them."""
        return self._tau

    @tau.setter
    def tau(self, tau: ArrayLike) -> None:
        with self._lock:
            if not self._assign(self._tau, tau):
                self._tau[...] = exactly("tau", tau, len(self._tau))

    @property
    def ctrl(self) -> Array:
        """The actuators' controls, one each. They persist."""
        return self._ctrl

    @ctrl.setter
    def ctrl(self, ctrl: ArrayLike) -> None:
        with self._lock:
            if not self._assign(self._ctrl, ctrl):
                self._ctrl[...] = exactly("ctrl", ctrl, len(self._ctrl))

    @property
    def activation(self) -> Array:
        """A read-only copy of the actuators' filtered or integrated controls; zero for those that have none."""
        with self._lock:
            return read_only(snapshots.activation_of(self._stepper))

    def step(self, n: int = 1) -> None:
        """Take `n` steps. If the state stops being finite, raise `SimulationError` and keep the last good one."""
        stepper = self._stepper
        try:
            self._lock.acquire()  # `with` takes twice as long.
            is_plain = not (self._link_forces.is_pending or self._is_running)
            if is_plain and type(n) is int and 0 <= n <= stepper.slice_steps:
                return stepper.advance_briefly(n)
        finally:
            try:  # noqa: SIM105
                self._lock.release()
            except RuntimeError:  # Ctrl-C came while it was waited for.
                pass
        with self._run_lock:
            self._step(whole_number("n", n, 0), keeps_forces=n == 0)

    def contacts(self) -> list[Contact]:
        """Return the contacts at the present state, with the forces that they will apply in the next step."""
        with self._lock:
            return self._previewed().previewed_contacts() if self._stepper.machine.world["has_contacts"] else []

    def _step(self, steps: int, keeps_forces: bool) -> None:
        with self._lock:
            forces = self._link_forces
            if not forces.is_pending:
                return self._stepper.advance(steps)
            forces.send()
            try:
                return self._stepper.advance(steps)
            finally:
                if not keeps_forces:
                    forces.clear_forces()

    def _notice_changes(self) -> None:
        self._step(0, keeps_forces=True)

    def _previewed(self) -> Stepper:
        if self._link_forces.is_pending:
            self._link_forces.send()
        self._stepper.preview()
        return self._stepper

    def _dynamics_under(self, gravity: tuple[float, float, float]) -> Dynamics:
        return self._dynamics.get(gravity) or self._dynamics.setdefault(gravity, Dynamics(self.robot, gravity))

    def _response(self, impulses: Array) -> tuple[Array, float]:
        """Return the change of `v` for each row of generalized impulses, with cycles and couplings holding.

        The number is the inverse mass below which a response to these rows is mere rounding.
        """
        still, weightless = np.zeros(len(self._v)), self._dynamics_under((0.0, 0.0, 0.0))
        response = np.array([weightless.forward(self._q, still, impulse) for impulse in impulses])
        noise = 1e-11 * float(np.sum(impulses * response)) + 1e-25
        if (self.robot.shape.cycles or self.robot.couplings) and "equalities" not in self._stepper.settings.disabled:
            response = np.array([weightless.constrained_forward(self._q, still, impulse) for impulse in impulses])
        return response, noise
