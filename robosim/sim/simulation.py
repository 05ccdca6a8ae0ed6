"""`Simulation`: one world, stepped in time."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robosim.collision.contact import Contact
from robosim.collision.placement import above_ground
from robosim.dynamics.dynamics import Dynamics
from robosim.kernels.single import assigner
from robosim.kernels.world import World
from robosim.model.core import keyframe_named
from robosim.robot import Robot
from robosim.runtime.arguments import check_quaternions, exactly, whole_number
from robosim.runtime.guards import CalledOtherwise, read_only
from robosim.sim import sensors, snapshots
from robosim.sim.body import Body
from robosim.sim.joint_handle import JointHandle
from robosim.sim.link_forces import LinkForces
from robosim.sim.models import stepping_model
from robosim.sim.running import Controller, Run, steps_a_period
from robosim.sim.state import State
from robosim.sim.statistics import Statistics
from robosim.sim.stepper import Stepper
from robosim.spatial import Array
from robosim.tables.settings import options_of, settings_for
from robosim.trajectory import recording
from robosim.trajectory.trajectory import Trajectory


class Simulation:
    """A robot in motion, with hard limits, loops, friction and contact. Calls from several threads take turns.

    `dt` is in s: the file's, else 1 ms. `integrator` is None for the fast default, or "rk4". `gravity` (3) is in
    m/s². `ground` adds the plane z = 0. `disable` takes any of "contacts", "limits", "friction" and "equalities".
    `self_collision=True` lets a URDF's links collide with each other, and False stops any robot's from doing so.
    With `sleeping`, a tree that has come to rest costs nothing until it is disturbed.

    `q`, `v`, `tau` and `ctrl` are live arrays: assign them whole or write into them, and copy one to keep it.
    """

    __slots__ = (
        "__weakref__",
        "_assign",
        "_blank",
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
        "_trajectory",
        "_v",
    )

    qpos, qvel, control = CalledOtherwise("q"), CalledOtherwise("v"), CalledOtherwise("ctrl")
    qfrc_applied, torque = CalledOtherwise("tau"), CalledOtherwise("tau")

    def __init__(
        self,
        robot: Robot,
        dt: float | None = None,
        integrator: str | None = None,
        gravity: ArrayLike | None = None,
        ground: bool = False,
        disable: Iterable[str] = (),
        self_collision: bool | None = None,
        sleeping: bool = False,
    ) -> None:
        settings = settings_for(robot, dt, integrator, gravity, ground, disable, self_collision, sleeping)
        self._stepper = Stepper(stepping_model(robot, settings), settings)
        self._link_forces = LinkForces(self._stepper)
        self._q, self._v, self._tau, self._ctrl = self._stepper.inputs.values()
        self._assign = assigner()
        self._quaternions = [j.q_index + j.nq - 4 for j in robot.joints if j.nq > 1]
        self._dynamics: dict[tuple[float, float, float], Dynamics] = {}
        # A run lets go of `_lock` while its controller works. `_run_lock`, always taken first, keeps other steps out.
        self._lock, self._run_lock, self._is_running = self._stepper.lock, threading.RLock(), False
        self._blank = self.save_state()
        self._trajectory: Trajectory | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Simulation, (self.robot, *options_of(self._stepper.settings).values()), self.save_state()

    def __setstate__(self, state: State) -> None:
        self.restore_state(state)

    def __repr__(self) -> str:
        return f"<Simulation of {self.robot.name!r} at t = {self.time:.6g} s>"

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

    @property
    def trajectory(self) -> Trajectory | None:
        """The frames of the latest `run`, also if Ctrl-C or an error cut it short."""
        return self._trajectory

    @property
    def statistics(self) -> Statistics:
        """What the solver has done since the last reset: `steps`, `unconverged`, `iterations` and `pair_tests`."""
        with self._lock:
            return self._stepper.tally.statistics()

    def set_ctrl(self, controls: Mapping[str, float]) -> None:
        """Set entries of `ctrl` by actuator name."""
        indices = [self.robot.actuator(name).index for name in controls]
        with self._lock:
            self._ctrl[indices] = exactly("controls", list(controls.values()), len(indices))

    def place_on_ground(self, clearance: float = 1e-3) -> None:
        """Move each floating tree up or down until its lowest shape is `clearance` metres above z = 0."""
        with self._lock:
            self.q = above_ground(self.robot, self._q, clearance)

    def joint(self, name: str) -> JointHandle:
        """Return a handle that reads and sets a joint's `position`, `velocity` and `torque`, in SI units."""
        return JointHandle(self, self.robot.joint(name))

    def body(self, name: str) -> Body:
        """Return a handle on a link's pose, velocity, forces and impulses."""
        return Body(self, self.robot.link(name))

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

    def run(
        self,
        duration: float,
        controller: Controller | None = None,
        *,
        control_rate: float | None = None,
        every: int = 1,
        record: Iterable[str] = (),
    ) -> Trajectory:
        """Step for `duration` seconds, and return the start and a frame after `every` so many steps.

        `controller(sim)` is called before each step, or `control_rate` times a second; it writes `tau` or `ctrl`.
        Other threads may read and write whenever it is called; their steps wait for the end of the run.
        `record` takes any of "torque", "ctrl", "energy", "cycle_gap", "poses" and "contacts".
        """
        steps, period = recording.steps_in("duration", duration, self.dt), steps_a_period(control_rate, self.dt)
        with self._run_lock, Run(self, steps, whole_number("every", every, 1), recording.chosen(record)) as run:
            try:
                run.go(controller, period)
            finally:
                self._trajectory = trajectory = run.trajectory()
        return trajectory

    def energy(self) -> float:
        """Return the kinetic energy plus that of gravity and springs, in J."""
        with self._lock:
            return self._stepper.observed("energy")

    def cycle_gap(self) -> float:
        """Return the widest opening of any cycle, in m."""
        with self._lock:
            return self._stepper.observed("cycle_gap")

    def contacts(self) -> list[Contact]:
        """Return the contacts at the present state, with the forces that they will apply in the next step."""
        with self._lock:
            return self._previewed().previewed_contacts() if self._stepper.machine.world["has_contacts"] else []

    def efforts(self) -> Array:
        """Return `tau` plus what the actuators will give in the next step (nv), in N m and N."""
        with self._lock:
            return self._previewed().machine.lanes(World, "efforts")[0, :, 0].copy()

    def imu(self, name: str, point: ArrayLike | None = None) -> sensors.ImuReading:
        """Return what an IMU reads on a link or site, at its origin or at a `point` (3) in its frame.

        That is `acceleration` (3) in m/s² and `angular_velocity` (3) in rad/s, in its own axes, and `orientation` (4).
        """
        point = None if point is None else exactly("point", point, 3)
        with self._lock:
            return sensors.read_imu(self._previewed(), self.dynamics, name, point)

    def joint_wrench(self, name: str) -> sensors.Wrench:
        """Return what a joint's parent exerts on its child, at the joint and in its axes on the child's side.

        That is a `force` (3) in N and a `torque` (3) in N m.
        """
        joint = self.robot.joint(name)
        with self._lock:
            return sensors.read_joint_wrench(self._previewed(), self.dynamics, self._link_forces, joint)

    def save_state(self) -> State:
        """Return all that the next steps depend on."""
        with self._lock:
            return snapshots.snapshot(self._stepper, self._link_forces)

    def restore_state(self, state: State) -> None:
        """Go on from a saved state of this robot: bit for bit, if the options are those it was saved with."""
        with self._lock:
            snapshots.restore(self._stepper, self._link_forces, state, self._blank)

    def reset(self, keyframe: str | None = None) -> None:
        """Go back to the start: the rest pose at time zero, or one of the robot's keyframes."""
        state = self._blank
        if keyframe is not None:
            key = keyframe_named(self.robot, keyframe)
            state = replace(state, time=key.time, q=key.q, v=key.v, ctrl=key.ctrl, activation=key.activation)
        with self._lock:
            self.restore_state(state)
            self._stepper.tally.reset()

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
