"""`Simulation`: one world, stepped in time."""

from collections.abc import Callable, Iterable
from typing import Any

from numpy.typing import ArrayLike

from robosim.collision.placement import above_ground
from robosim.model.core import keyframe_named
from robosim.robot import Robot
from robosim.runtime.arguments import whole_number
from robosim.sim import snapshots
from robosim.sim.body import Body
from robosim.sim.core import Core
from robosim.sim.derivatives import Differences, Differentiator, StepDerivatives
from robosim.sim.joint_handle import JointHandle
from robosim.sim.models import stepping_model
from robosim.sim.running import Run, steps_a_period
from robosim.sim.state import State
from robosim.tables.settings import options_of, settings_for
from robosim.tables.solver_constants import MAX_ITERATIONS, TOLERANCE
from robosim.trajectory import recording
from robosim.trajectory.trajectory import Trajectory


class Simulation(Core):
    """A robot in motion, with limits, loops, friction and contact. Calls from several threads take turns.

    `dt` is in s, by default the file's. `integrator` is None for the fast default, or "rk4". `gravity` (3) is in
    m/s². `ground` adds the plane z = 0. `disable` takes any of "contacts", "limits", "friction" and "equalities".
    A robot's links collide with each other as its file says, but for the `ignored_pairs`. `self_collision=False` stops
    that. True overrules a URDF, SDFormat or USD file, and leaves out only the pairs that collision queries do.
    With `sleeping`, a tree that has come to rest costs nothing until it is disturbed.
    The solver of contacts stops at a `tolerance` in m/s, or after `max_iterations`.
    `constraint_model` is "rigid" or "soft", and by default the robot's own.

    `q`, `v`, `tau` and `ctrl` are live arrays: assign them whole or write into them, and copy one to keep it.
    """

    __slots__ = ("_differences", "_differentiator", "_restored", "_trajectory")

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
        tolerance: float = TOLERANCE,
        max_iterations: int = MAX_ITERATIONS,
        constraint_model: str | None = None,
    ) -> None:
        options = dt, integrator, gravity, ground, disable, self_collision, sleeping, tolerance, max_iterations
        super().__init__(stepping_model(robot, settings_for(robot, *options, constraint_model)))
        self._restored: tuple[State, snapshots.Snapshot] | None = None  # Planners come back to one again and again.
        self._trajectory: Trajectory | None = None
        self._differentiator: Differentiator | None = None
        self._differences: Differences | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Simulation, (self.robot, *options_of(self._model.settings).values()), self.save_state()

    def __setstate__(self, state: State) -> None:
        self.restore_state(state)

    def __repr__(self) -> str:
        return f"<Simulation of {self.robot.name!r} at t = {self.time:.6g} s>"

    @property
    def trajectory(self) -> Trajectory | None:
        """The frames of the latest `run`, also if Ctrl-C or an error cut it short."""
        return self._trajectory

    def ignored_pairs(self) -> dict[tuple[str, str], str]:
        """Return the pairs of links that pass through each other, and why.

        They are "excluded" by name, "masked" by the file, "neighbours", "overlapping at rest", or have
        "no self-collision". With `self_collision=True`, only those that are "always overlapping" count as overlapping.
        """
        return self._model.ignored_pairs()

    def place_on_ground(self, clearance: float = 1e-3) -> None:
        """Move each floating tree up or down until its lowest shape is `clearance` metres above z = 0."""
        with self._lock:
            self.q = above_ground(self.robot, self.q, clearance)

    def joint(self, name: str) -> JointHandle:
        """Return a handle that reads and sets a joint's `position`, `velocity` and `torque`, in SI units."""
        return JointHandle(self, self.robot.joint(name))

    def body(self, name: str) -> Body:
        """Return a handle on a link's pose, velocity, forces and impulses."""
        return Body(self, self.robot.link(name))

    def run(
        self,
        duration: float,
        controller: Callable[["Simulation"], object] | None = None,
        *,
        control_rate: float | None = None,
        every: int = 1,
        record: Iterable[str] = (),
    ) -> Trajectory:
        """Step for `duration` seconds, and return the start and a frame after `every` so many steps.

        `controller(sim)` is called before each step, or `control_rate` times a second; it writes `tau` or `ctrl`.
        Other threads may read and write whenever it is called; their steps wait for the end of the run.
        `record` takes any of "torque", "ctrl", "energy", "cycle_gap", "poses", "contacts", "contact_forces",
        "sensordata", and "imu:NAME" for a link or site.
        """
        steps, period = recording.steps_in("duration", duration, self.dt), steps_a_period(control_rate, self.dt)
        with (
            self._run_lock,
            Run(self, steps, whole_number("every", every, 1), recording.chosen(self.robot, record)) as run,
        ):
            try:
                run.go(controller, period)
            finally:
                self._trajectory = trajectory = run.trajectory()
        return trajectory

    def step_derivatives(self) -> StepDerivatives:
        """Return the derivatives of the next step: `A` by the state, `B` by `ctrl`, and `B_tau`. Nothing changes."""
        with self._lock:
            if not self._model.settings.is_soft and self._has_own_switches():
                self._differentiator = self._differentiator or Differentiator(self._workspace, self._model)
                if found := self._differentiator.derivatives():
                    return found
            self._check_inputs()
            self._differences = self._differences or Differences(self._model, self._fields, self._workspace)
            return self._differences.derivatives(self.dynamics, self._is_pushed)

    def save_state(self) -> State:
        """Return all that the next steps depend on."""
        with self._lock:
            return snapshots.state_of(self._model, snapshots.Snapshot(self._get(...), self._factors))

    def restore_state(self, state: State) -> None:
        """Go on from a saved state of this robot: bit for bit, if the options are those it was saved with."""
        with self._lock:
            if (restored := self._restored) is None or restored[0] is not state:
                restored = state, snapshots.snapshot_of(self._model, state)
                self._restored = restored if snapshots.is_unchangeable(state) else None
            self._put(..., restored[1].fields)
            if self._factors or restored[1].factors:
                self._set_factors(restored[1].factors)

    def reset(self, keyframe: str | None = None) -> None:
        """Go back to the start: the rest pose at time zero, or one of the robot's keyframes."""
        start = snapshots.start_of(self._model, keyframe)
        with self._lock:
            self._reset(..., start)
            self._set_factors({})
            self._warnings.given.discard("unconverged")
            if keyframe is not None:
                self.time = keyframe_named(self.robot, keyframe).time
