"""The part of a simulation on which its handles and runs rest: the live state, and stepping it."""

import threading

import numpy as np
from numpy.typing import ArrayLike

from robosim.collision.contact import Contact
from robosim.dynamics.dynamics import Dynamics
from robosim.kernels.queries.single import assign
from robosim.robot import Robot
from robosim.runtime.arguments import check_mocap, check_quaternions, exactly, whole_number
from robosim.runtime.guards import read_only
from robosim.sim import snapshots
from robosim.sim.link_forces import LinkForces
from robosim.sim.models import stepping_model
from robosim.sim.stepper import Stepper
from robosim.sim.switches import SWITCHES, Switches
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
        "_present",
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
        self._assign = assign.callable
        self._quaternions = [j.q_index + j.nq - 4 for j in robot.joints if j.nq > 1]
        self._dynamics: dict[tuple[float, float, float], Dynamics] = {}
        self._present: tuple[bytes, dict[tuple[float, float, float], Dynamics], Robot] | None = None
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
        """The robot's `Dynamics` under this simulation's gravity, with the mocap links where they now are."""
        return _dynamics_in(self._dynamics, self.robot, self._stepper, self._stepper.settings.gravity)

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
    def mocap(self) -> Array:
        """The position in m and the quaternion that is wanted of each mocap link (M×7), in the order of the links."""
        return self._stepper.mocap

    @mocap.setter
    def mocap(self, mocap: ArrayLike) -> None:
        check_mocap(mocap := exactly("mocap", mocap, *self._stepper.mocap.shape))
        with self._lock:
            self._stepper.mocap[...] = mocap

    def is_active(self, name: str) -> bool:
        """Say whether a cycle or coupling holds."""
        with self._lock:
            return bool(self._switches().are_active(name)[0])

    def set_active(self, name: str, flag: bool, here: bool = False) -> None:
        """Switch a cycle or coupling on or off. With `here`, a cycle holds its links as they now are to each other."""
        with self._lock:
            poses = (lambda: self.dynamics.link_poses(self._q)[None]) if here else None
            self._switches().switch(name, bool(flag), slice(None), poses)
            self._stepper.history["sleep_group"][:] = self._stepper.history["rest_time"][:] = 0.0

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

    def _previewed(self, senses: bool = False) -> Stepper:
        if self._link_forces.is_pending:
            self._link_forces.send()
        self._stepper.preview(senses)
        return self._stepper

    def _switches(self) -> Switches:
        return Switches(self._stepper.flat, {name: self._stepper.history[name][None] for name in SWITCHES})

    def _present_dynamics(self, gravity: tuple[float, float, float]) -> Dynamics:
        """Return that of the robot with the cycles and couplings that now hold."""
        stepper = self._stepper
        if stepper.flat.tree.robot is self.robot and stepper.has_own_switches:
            return _dynamics_in(self._dynamics, self.robot, stepper, gravity)
        key = b"".join(stepper.history[name].tobytes() for name in SWITCHES)
        if self._present is None or self._present[0] != key:
            self._present = key, {}, self._switches().present_robot()
        return _dynamics_in(*self._present[1:], stepper, gravity)

    def _response(self, impulses: Array) -> tuple[Array, float]:
        """Return the change of `v` for each row of generalized impulses, with cycles and couplings holding.

        The number is the inverse mass below which a response to these rows is mere rounding.
        """
        still, weightless = np.zeros(len(self._v)), self._present_dynamics((0.0, 0.0, 0.0))
        response = np.array([weightless.forward(self._q, still, impulse) for impulse in impulses])
        noise = 1e-11 * float(np.sum(impulses * response)) + 1e-25
        has_equalities = weightless.robot.shape.cycles or weightless.robot.couplings
        if has_equalities and "equalities" not in self._stepper.settings.disabled:
            response = np.array([weightless.constrained_forward(self._q, still, impulse) for impulse in impulses])
        return response, noise


def _dynamics_in(
    made: dict[tuple[float, float, float], Dynamics],
    robot: Robot,
    stepper: Stepper,
    gravity: tuple[float, float, float],
) -> Dynamics:
    dynamics = made.get(gravity) or made.setdefault(gravity, Dynamics(robot, gravity, ground=stepper.settings.ground))
    return dynamics._follow(stepper.mocap) if stepper.mocap.size else dynamics
