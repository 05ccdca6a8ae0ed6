"""One world in a workspace of its own: the part of a simulation on which its handles and runs rest."""

import ctypes
import threading

import numpy as np

from robosim.collision.contact import Contact
from robosim.diagnostics import SimulationError
from robosim.dynamics.dynamics import Dynamics
from robosim.kernels.records.dofs import Dof
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import Reading
from robosim.kernels.stepping.driver import has_readings, read_alone, run_alone
from robosim.kernels.workspace import Copy, Workspace
from robosim.robot import Robot
from robosim.runtime.arguments import check_mocap, check_quaternions, exactly, finite_array, whole_number
from robosim.sim.fields import ALL_FIELDS, INPUTS, STATE
from robosim.sim.models import SteppingModel
from robosim.sim.readings import Readings
from robosim.sim.switches import SWITCHES
from robosim.spatial import Array
from robosim.tables.pools import BLANK
from robosim.tables.refusals import UnusableError
from robosim.tables.solver_constants import HIGHEST_SPEED

# Converting its arguments is a tenth of a small robot's step, so the usual ones are kept ready.
_FEW = 256
_COUNTS = tuple(map(ctypes.c_int64, range(_FEW)))
_THOSE_LEFT = -1
Gravity = tuple[float, float, float]


class Core(Readings):
    """The fields are views of the workspace. A step moves and frees its other memory."""

    __slots__ = (
        "_address",
        "_dynamics",
        "_factors",
        "_fixed_dynamics",
        "_has_readings",
        "_is_running",
        "_point",
        "_present",
        "_run",
        "_run_lock",
        "_workspace",
        "_world",
    )

    def __init__(self, model: SteppingModel) -> None:
        self._workspace = workspace = Workspace(model.tables)
        super().__init__(model, {name: _as_vector(workspace.field(name)) for name in ALL_FIELDS})
        workspace.connect(
            "backup", [Copy(workspace.field(name), np.empty((1, model.blank[name].size))) for name in STATE]
        )
        self._run, self._address = workspace.entry(run_alone), ctypes.c_void_p(workspace.address)
        workspace.assign(sums_efforts=model.has_drives)
        self._has_readings, self._world = has_readings.callable, workspace.address
        self._point, self._factors = workspace.field("point")[0, :, 0], dict[int, Array]()
        self._dynamics: dict[Gravity, Dynamics] = {}
        self._fixed_dynamics: Dynamics | None = None  # Policies ask for it at every call.
        self._present: tuple[bytes, dict[Gravity, Dynamics], Robot] | None = None
        # A run lets go of `_lock` while its controller works. `_run_lock`, always taken first, keeps other steps out.
        self._run_lock, self._is_running = threading.RLock(), False

    @property
    def dynamics(self) -> Dynamics:
        """The robot's `Dynamics` under this simulation's gravity, with the mocap links where they now are."""
        if self._fixed_dynamics:
            return self._fixed_dynamics
        dynamics = self._dynamics_in(self._dynamics, self.robot, self._model.settings.gravity)
        self._fixed_dynamics = None if self.mocap.size else dynamics
        return dynamics

    @property
    def time(self) -> float:
        """The simulated time, in s."""
        return float(self._fields["start_time"].item() + self._fields["steps_taken"].item() * self._model.settings.dt)

    @time.setter
    def time(self, time: float) -> None:
        with self._lock:
            self._fields["start_time"][:], self._fields["steps_taken"][:] = exactly("time", time), 0.0
            self._changed()

    def step(self, n: int = 1) -> None:
        """Take `n` steps. If the state stops being finite, raise `SimulationError` and keep the last good one."""
        try:
            self._lock.acquire()  # `with` takes twice as long.
            if type(n) is int and 0 <= n < _FEW and not (self._is_pushed or self._is_running):
                if self._run(self._address, _COUNTS[n]):
                    self._finish_steps()
                return
        finally:
            try:  # noqa: SIM105
                self._lock.release()
            except RuntimeError:  # Ctrl-C came while it was waited for.
                pass
        with self._run_lock:
            self._step(whole_number("n", n, 0), keeps_forces=n == 0)

    def sensor(self, name: str) -> Array:
        """Return one sensor's part of `sensordata`."""
        if (found := self._sensors.get(name)) and not self._is_pushed:
            try:
                self._lock.acquire()
                if not self._has_readings(self._world, found[1]):
                    self._take_readings(found[1])
                return found[0].copy()
            finally:
                try:  # noqa: SIM105
                    self._lock.release()
                except RuntimeError:  # Ctrl-C came while it was waited for.
                    pass
        return super().sensor(name)

    def contacts(self) -> list[Contact]:
        """Return the contacts at the present state, with the forces that they will apply in the next step."""
        with self._lock:
            self._read(Reading.FORCES)
            return self._contacts_in(self._workspace, 0)

    def _changed(self) -> None:
        self._workspace.assign(is_fresh=True, has_applied=self._is_pushed)

    def _step(self, steps: int, keeps_forces: bool) -> None:
        with self._lock:
            try:
                if self._run(self._address, steps):
                    self._finish_steps()
            finally:
                if self._is_pushed and not keeps_forces:
                    self._spend_forces()

    def _finish_steps(self) -> None:
        workspace, diverged = self._workspace, self._fields["has_diverged"]
        while workspace["first_step"] < workspace["last_step"] and not diverged.item():
            if workspace["is_full"]:
                workspace.grow()
            self._run(self._address, _THOSE_LEFT)
        if diverged.item():
            diverged[:] = 0.0
            self._check_inputs()
            raise SimulationError(self._account_of_divergence())
        if workspace["has_warning"]:
            workspace.assign(has_warning=False)
            self._give_warnings()

    def _read(self, wanted: int) -> None:
        if not self._has_readings(self._world, wanted):
            self._take_readings(wanted)

    def _take_readings(self, wanted: int) -> None:
        while self._workspace.entry(read_alone)(self._address, _COUNTS[wanted]):
            if not self._workspace["is_full"]:
                return self._check_inputs()
            self._workspace.grow()

    def _read_frame(self, wanted: int, frame: int, point: Array) -> None:
        self._workspace.assign(frame_index=frame)
        self._point[:] = point
        self._read(wanted)

    def _link_poses(self) -> Array:
        with self._lock:
            return self.dynamics.link_poses(self.q)

    def _set_factors(self, factors: dict[int, Array]) -> None:
        """Take the linear and angular factors (2×3) of some links. A lone body goes by the product of its links'."""
        tree, mechanisms = self._model.tree, self._workspace.records(Mechanism)
        for body in {tree.body_of_link[link] for link in (*self._factors, *factors)} - {BLANK}:
            mechanism = mechanisms[tree.mechanism_of_body[body]]
            own = (pair for link, pair in factors.items() if tree.body_of_link[link] == body)
            product = np.prod([np.ones((2, 3)), *own], axis=0)
            mechanism["has_factors"] = mechanism["is_lone_body"] and (product != 1).any()
            mechanism["linear_factor"], mechanism["angular_factor"] = np.sqrt(product)
        self._factors = factors
        self._changed()

    def _check_inputs(self) -> None:
        """Raise if something that was written in place cannot be used."""
        try:
            for name, values in ((name, self._fields[name]) for name in INPUTS):
                if not np.isfinite(values).all():
                    finite_array(f"{self._owner(name, int(np.argmin(np.isfinite(values))))}: {name}", values)
            check_quaternions(self.robot, self.q)
            check_mocap(self.mocap)
        except ValueError as error:
            raise UnusableError(f"at t = {self.time:.6g} s, {error}") from None

    def _owner(self, name: str, index: int) -> str:
        if name == "ctrl":
            return f"actuator {self.robot.actuators[index].name!r}"
        ends = [(joint.q_index + joint.nq if name == "q" else joint.v_index + joint.nv) for joint in self.robot.joints]
        return f"joint {self.robot.joints[int(np.searchsorted(ends, index, side='right'))].name!r}"

    def _account_of_divergence(self) -> str:
        dofs = self._workspace.records(Dof)
        planned, before = np.abs(dofs["next_speed"][:, 0, 0]), np.abs(self.v[dofs["v_index"]])
        inverse_inertia = dofs["inverse_inertia"][:, 0, 0]
        is_singular = ~((inverse_inertia > 0) & (inverse_inertia < np.inf))
        if is_singular.any():
            culprit, advice = np.flatnonzero(is_singular)[-1], "in this pose the joint moves no inertia of its own"
        else:
            blame = np.where(np.isfinite(planned), planned, HIGHEST_SPEED * (1 + before.clip(max=1e200)))
            culprit, advice = np.argmax(blame), "try a smaller dt, lower gains, or implicit drives (with_drives)"
        joint = self._owner("v", int(dofs["v_index"][culprit]))
        return f"the simulation diverged at t = {self.time:.6g} s, at {joint}; the last good state is kept; {advice}"

    def _has_own_switches(self) -> bool:
        """Say whether every cycle and coupling is on, and as the robot has it."""
        off, coupling_off, frames = (self._fields[name] for name in SWITCHES)
        return not (off.any() or coupling_off.any()) and bool((frames.ravel() == self._model.blank[SWITCHES[2]]).all())

    def _dynamics_in(self, made: dict[Gravity, Dynamics], robot: Robot, gravity: Gravity) -> Dynamics:
        ground = self._model.settings.ground
        dynamics = made.get(gravity) or made.setdefault(gravity, Dynamics(robot, gravity, ground=ground))
        return dynamics._follow(self.mocap) if self.mocap.size else dynamics

    def _as_switched(self) -> tuple[dict[Gravity, Dynamics], Robot]:
        """Return the robot with the cycles and couplings that are on, after the `Dynamics` that were made of it."""
        if self._model.tree.robot is self.robot and self._has_own_switches():
            return self._dynamics, self.robot
        key = b"".join(self._fields[name].tobytes() for name in SWITCHES)
        if self._present is None or self._present[0] != key:
            self._present = key, {}, self._switches().present_robot()
        return self._present[1:]

    def _response(self, impulses: Array) -> tuple[Array, float]:
        """Return the change of `v` for each row of generalized impulses, with cycles and couplings holding.

        The number is the inverse mass below which a response to these rows is mere rounding.
        """
        made, robot = self._as_switched()
        still, weightless = np.zeros(len(self.v)), self._dynamics_in(made, robot, (0.0, 0.0, 0.0))
        response = np.array([weightless.forward(self.q, still, impulse) for impulse in impulses])
        noise = 1e-11 * float(np.sum(impulses * response)) + 1e-25
        if (robot.shape.cycles or robot.couplings) and "equalities" not in self._model.settings.disabled:
            response = np.array([weightless.constrained_forward(self.q, still, impulse) for impulse in impulses])
        return response, noise


def _as_vector(lanes: Array) -> Array:
    """Return a view of one world's field. It has two axes only if each of several records has several numbers."""
    return lanes[0, :, 0] if len(lanes) == 1 else lanes[:, 0, 0] if lanes.shape[1] == 1 else lanes[..., 0]
