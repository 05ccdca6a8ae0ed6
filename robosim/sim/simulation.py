"""`Simulation`: one world, stepped in time."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from robosim.collision.placement import above_ground
from robosim.collision.rays import RayHits, raycast
from robosim.collision.sensing import completed, sensor_columns
from robosim.dynamics.imu import ImuReading, imu_reading
from robosim.model.core import keyframe_named
from robosim.robot import Robot
from robosim.runtime.arguments import exactly, whole_number
from robosim.runtime.guards import CalledOtherwise
from robosim.sim import sensors, snapshots
from robosim.sim.body import Body
from robosim.sim.core import Core
from robosim.sim.derivatives import Differentiator, StepDerivatives, by_differences
from robosim.sim.joint_handle import JointHandle
from robosim.sim.pieces import PLANNED, SUMS
from robosim.sim.running import Run, steps_a_period
from robosim.sim.state import State
from robosim.sim.statistics import Statistics
from robosim.spatial import Array
from robosim.tables.settings import options_of, settings_for
from robosim.trajectory import recording
from robosim.trajectory.trajectory import Trajectory

if TYPE_CHECKING:
    from robosim.pictures.rendering import Image


class Simulation(Core):
    """A robot in motion, with hard limits, loops, friction and contact. Calls from several threads take turns.

    `dt` is in s: the file's, else 1 ms. `integrator` is None for the fast default, or "rk4". `gravity` (3) is in
    m/s². `ground` adds the plane z = 0. `disable` takes any of "contacts", "limits", "friction" and "equalities".
    `self_collision=True` lets a URDF's links collide with each other, and False stops any robot's from doing so.
    With `sleeping`, a tree that has come to rest costs nothing until it is disturbed.

    `q`, `v`, `tau` and `ctrl` are live arrays: assign them whole or write into them, and copy one to keep it.
    """

    __slots__ = ("_blank", "_differentiator", "_restored", "_trajectory")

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
        super().__init__(robot, settings)
        self._blank = self.save_state()
        self._restored: snapshots.Restorable | None = None  # Planners come back to one state again and again.
        self._trajectory: Trajectory | None = None
        self._differentiator: Differentiator | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Simulation, (self.robot, *options_of(self._stepper.settings).values()), self.save_state()

    def __setstate__(self, state: State) -> None:
        self.restore_state(state)

    def __repr__(self) -> str:
        return f"<Simulation of {self.robot.name!r} at t = {self.time:.6g} s>"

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

    def energy(self) -> float:
        """Return the kinetic energy plus that of gravity and springs, in J."""
        with self._lock:
            return self._stepper.observed("energy")

    def cycle_gap(self) -> float:
        """Return the widest opening of any cycle, in m."""
        with self._lock:
            return self._stepper.observed("cycle_gap")

    def contact_forces(self, links: sensors.Links = None, mean: bool = False) -> Array:
        """Return the net contact force on each of these links (n×3), by default all, in N and world axes.

        It is that of the next step or, with `mean`, the mean over the last `step(n)`.
        """
        chosen = sensors.link_indices(self.robot, links)
        with self._lock:
            if mean:
                forces = sensors.mean_forces(self._stepper.read(SUMS[0]), self._stepper.read(SUMS[1]), self.dt)
            else:
                forces = self._previewed().read(PLANNED["contact_forces"])
        return forces.reshape(-1, 3)[chosen]

    def efforts(self) -> Array:
        """Return `tau` plus what the actuators will give in the next step (nv), in N m and N."""
        with self._lock:
            return self._previewed().read(PLANNED["efforts"])

    def step_derivatives(self) -> StepDerivatives:
        """Return the derivatives of the next step: `A` by `q` and `v`, `B` by `ctrl`, and `B_tau`. Nothing changes."""
        with self._lock:
            if self._link_forces.is_pending:
                self._link_forces.send()
            self._differentiator = self._differentiator or Differentiator(self._stepper)
            if found := self._differentiator.derivatives():
                return found
            self._stepper.check_inputs()
            return by_differences(copy(self))

    def imu(self, name: str, point: ArrayLike | None = None) -> ImuReading:
        """Return what an IMU reads on a link or site, at its origin or at a `point` (3) in its frame.

        That is `acceleration` (3) in m/s² and `angular_velocity` (3) in rad/s, in its own axes, and `orientation` (4).
        A link that has been given no new force yet feels that of the last step.
        """
        point = None if point is None else exactly("point", point, 3)
        with self._lock, self._link_forces.as_they_acted():
            motion = (self._previewed().read(PLANNED["mid_speeds"]), self._stepper.read(PLANNED["accelerations"]))
            return imu_reading(self.dynamics, name, point, self._q, self._v, *motion)

    @property
    def sensordata(self) -> Array:
        """What all of the robot's `sensors` read, one after the other, with MuJoCo's meaning."""
        with self._lock, self._link_forces.as_they_acted():
            data = self._previewed(senses=True).read(PLANNED["sensordata"])
            return completed(self.robot, self._stepper.settings.ground, data, self.time, self._link_poses)

    def sensor(self, name: str) -> Array:
        """Return one sensor's part of `sensordata`."""
        return self.sensordata[sensor_columns(self.robot, name)]

    def raycast(self, origins: ArrayLike, directions: ArrayLike, exclude: str | Iterable[str] = ()) -> RayHits:
        """Return the `distance` in m, `normal` and `link` at which rays (…×3) meet a shape, passing these links by."""
        return raycast(self.robot, self._stepper.settings.ground, self._link_poses(), origins, directions, exclude)

    def render(self, camera: str | ArrayLike | None = None, size: tuple[int, int] = (640, 480)) -> "Image":
        """Return an image's `rgb`, `depth` in m and `link`. `size` is its width and height.

        `camera` is the name of one of the robot's, a pose (4×4) that looks along −z with y up, a place (3) from which
        to look at the robot, or None for a view of all.
        """
        from robosim.pictures.rendering import renderer_of

        return renderer_of(self.robot, self._stepper.settings.ground).render(self._link_poses(), camera, size)

    def _link_poses(self) -> Array:
        with self._lock:
            return self.dynamics.link_poses(self._q)

    def joint_wrench(self, name: str) -> sensors.Wrench:
        """Return what a joint's parent exerts on its child, at the joint and in its axes on the child's side.

        That is a `force` (3) in N and a `torque` (3) in N m.
        """
        self._stepper.flat.tree.robot.joint(name)
        with self._lock:
            dynamics = self._present_dynamics(self._stepper.settings.gravity)
            return sensors.read_joint_wrench(self._previewed(), dynamics, self._link_forces, name)

    def save_state(self) -> State:
        """Return all that the next steps depend on."""
        with self._lock:
            return snapshots.snapshot(self._stepper, self._link_forces)

    def restore_state(self, state: State) -> None:
        """Go on from a saved state of this robot: bit for bit, if the options are those it was saved with."""
        with self._lock:
            if (checked := self._restored) is None or checked.state is not state:
                checked = snapshots.restorable(self._stepper, state, self._blank)
                self._restored = checked if checked.is_lasting else None
            snapshots.restore(self._stepper, self._link_forces, checked)

    def reset(self, keyframe: str | None = None) -> None:
        """Go back to the start: the rest pose at time zero, or one of the robot's keyframes."""
        state = self._blank
        if keyframe is not None:
            key = keyframe_named(self.robot, keyframe)
            state = replace(state, time=key.time, q=key.q, v=key.v, ctrl=key.ctrl, activation=key.activation)
            if key.mocap.size:
                state = replace(state, _solver={**state._solver, "mocap": key.mocap.reshape(1, -1)})
        with self._lock:
            self.restore_state(state)
            self._stepper.tally.reset()
