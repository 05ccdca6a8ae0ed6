"""How the next step changes with the state and the inputs."""

from dataclasses import dataclass

import numpy as np

from robosim.description import Activation
from robosim.diagnostics import SimulationError
from robosim.dynamics.dynamics import Dynamics
from robosim.kernels.language import ONE_WORLD, Lanes
from robosim.kernels.records.mechanism import Actuator, Mechanism
from robosim.kernels.sensitivity.step import (
    DONE,
    NEEDS_ROWS,
    OF_POSITIONS,
    OF_THE_RULE,
    OF_THE_STEP,
    TURNS_FAST,
    differentiate_step,
)
from robosim.kernels.stepping.driver import run_worlds
from robosim.kernels.workspace import Copy, Workspace, best_lanes, runs_in_lanes
from robosim.runtime.memory import require_memory
from robosim.sim.fields import APPLIED, HISTORY, INPUTS, STATE
from robosim.sim.models import SteppingModel
from robosim.sim.snapshots import Fields
from robosim.spatial import Array
from robosim.tables.kinds import CoordinateKind

_PROBE, _SOFT_PROBE = 1e-5, 1e-6


@dataclass(slots=True, eq=False)
class StepDerivatives:
    """A change x = (δq, δv, δa) of the state is `A` x + `B` δctrl + `B_tau` δtau after the step.

    `A` is square, `B` has a column for each actuator and `B_tau` nv. δq is as in `Dynamics.difference`.
    δa has an entry for each of the `activations`: the name of an actuator that has one, or that of a motor's state,
    such as "knee.integral". Without any, `A` is 2nv×2nv.
    `is_differenced` says that they come from differences of whole steps, as all do in the soft model.
    """

    A: Array
    B: Array
    B_tau: Array
    is_differenced: bool = False
    activations: tuple[str, ...] = ()


class Differentiator:
    """The room in a workspace for derivatives. Whoever uses it holds the simulation's lock."""

    def __init__(self, workspace: Workspace, model: SteppingModel) -> None:
        self._workspace, tables = workspace, model.tables
        follows_bodies = (tables.values("Coordinate", "kind") > CoordinateKind.CYCLE).any()
        self._is_beyond_kernels = follows_bodies or tables.counts.get("Drag") or tables.counts.get("Mocap")
        self._is_beyond_kernels = self._is_beyond_kernels or tables.values("Surface", "has_direction").any()
        self._is_beyond_kernels = self._is_beyond_kernels or _needs_differences(model)
        self._activations, self._ctrl = _activations_of(model), workspace.field("ctrl")[0, :, 0]
        self._nv = nv = model.robot.nv
        self._width = 4 * nv + len(model.robot.actuators)
        self._run = workspace.entry(differentiate_step)
        self._make_room(0)
        self._output = workspace.reserve("output", 2 * nv * self._width).reshape(2 * nv, self._width)
        workspace.reserve_records("partials", nv)

    def derivatives(self) -> StepDerivatives | None:
        """Return None if the step is not one whose conditions the kernels differentiate."""
        if self._is_beyond_kernels:
            return None
        while (outcome := self._run(self._workspace.address, OF_THE_STEP)) not in (DONE, TURNS_FAST):
            if outcome == NEEDS_ROWS:
                self._workspace.grow()
            elif outcome > 0:
                self._make_room(outcome)
            else:
                return None
        nv, inputs = self._nv, self._width - self._nv
        if outcome == TURNS_FAST:
            lines = self._output[nv:]
            speeds = lines.copy()
            self._run(self._workspace.address, OF_THE_RULE)
            mid_speeds = np.linalg.solve(np.eye(nv) - lines[:, inputs:], lines[:, :inputs])
            lines[:, :inputs] = speeds[:, :inputs] + speeds[:, inputs:] @ mid_speeds
            self._run(self._workspace.address, OF_POSITIONS)
        matrix = self._output[:, :inputs]
        return _split(
            self._with_activations(matrix) if self._activations else matrix, nv, False, tuple(self._activations)
        )

    def _with_activations(self, matrix: Array) -> Array:
        """Move their columns into the state's, and add their lines: a ← clamp(a + gain · (clamp(u) − leak · a))."""
        own, size = self._workspace.records(Actuator)[[row for _, row in self._activations.values()]], 2 * self._nv
        count, places, leak = len(own), own["control_index"], own["leak"]
        activation, gain, control = own["activation"].ravel(), own["step_gain"].ravel(), self._ctrl[places]
        arrived = control.clip(own["control_lower"], own["control_upper"])
        following = activation + gain * (arrived - leak * activation)
        is_free = (own["activation_lower"] <= following) & (following <= own["activation_upper"])
        whole = np.pad(
            np.insert(matrix, [size] * count, matrix[:, 3 * self._nv + places], axis=1), ((0, count), (0, 0))
        )
        lines, controls = size + np.arange(count), 3 * self._nv + count + places
        whole[:, controls] = 0.0
        whole[lines, lines], whole[lines, controls] = is_free * (1 - gain * leak), is_free * gain * (arrived == control)
        return whole

    def _make_room(self, conditions: int) -> None:
        size = self._nv + conditions + 4
        reals = self._nv * (3 * self._nv + 8) + size * (size + self._width + 8)
        require_memory(reals, "a step's derivatives", "simulate fewer bodies at a time")
        self._workspace.reserve("derivative_scratch", reals)
        self._workspace.reserve_records("conditions", conditions)
        self._workspace.reserve_records("active_contacts", conditions)


class Differences:
    """Differences of whole steps, with a world in each lane: central ones for the state, one-sided for the inputs.

    It reads a simulation's `fields`, and whoever uses it holds that simulation's lock.
    """

    def __init__(self, model: SteppingModel, fields: Fields, own: Workspace) -> None:
        self._model, self._fields, self._own, nv = model, fields, own, model.robot.nv
        self._probe = _SOFT_PROBE if model.settings.is_soft else _PROBE
        self._uppers = np.array([actuator.control_range[1] for actuator in model.robot.actuators])
        # The worlds: all probes forwards, those of the state backwards, and none.
        self._activations = _activations_of(model)
        self._size = size = 2 * nv + len(self._activations)
        self._width = size + nv + len(self._uppers)
        count = self._width + size + 1
        require_memory(
            count * (2 * model.robot.nq + 4 * size), "a step's derivatives", "simulate fewer bodies at a time"
        )
        probes = self._probe * np.eye(self._width)
        self._changes = np.split(
            np.vstack([probes, -probes[:size], 0 * probes[0]]), [nv, 2 * nv, size, size + nv], axis=1
        )
        self._activated = tuple({field for field, _ in self._activations.values()})
        self._starts = {name: np.zeros((count, model.sizes[name])) for name in (*INPUTS, *self._activated)}
        self._ends = {
            name: np.zeros((count, model.sizes[name])) for name in ("q", "v", "has_diverged", *self._activated)
        }
        self._shared = {name: np.zeros(model.sizes[name]) for name in (*STATE, *APPLIED) if name not in self._starts}
        self._workspaces: dict[Lanes, Workspace] = {}

    def derivatives(self, dynamics: Dynamics, is_pushed: bool) -> StepDerivatives:
        fields, starts, ends, nv = self._fields, self._starts, self._ends, self._model.robot.nv
        for name, shared in self._shared.items():
            shared[:] = fields[name].ravel()
        inward = np.where(fields["ctrl"] + self._probe > self._uppers, -1.0, 1.0)
        of_q, of_v, of_activations, of_tau, of_ctrl = self._changes
        for name in self._activated:
            starts[name][:] = fields[name]
        for (name, row), changes in zip(self._activations.values(), of_activations.T, strict=True):
            starts[name][:, row] += changes
        starts["q"][:], starts["v"][:] = dynamics.integrate(fields["q"], of_q), fields["v"] + of_v
        starts["tau"][:], starts["ctrl"][:] = fields["tau"] + of_tau, fields["ctrl"] + of_ctrl * inward
        workspace = self._workspace()
        workspace.assign(first_world=0, last_world=len(of_q), is_begun=False, last_step=1, has_applied=is_pushed)
        while workspace["first_world"] < len(of_q):
            workspace.run(run_worlds)
        if ends["has_diverged"].any():
            raise SimulationError("the next step diverges, so it has no derivatives")
        others, size = (
            np.column_stack([ends["v"], *(ends[name][:, row] for name, row in self._activations.values())]),
            self._size,
        )
        lines = np.hstack([dynamics.difference(ends["q"][-1], ends["q"]), others - others[-1]]) / self._probe
        lines[:size] = 0.5 * (lines[:size] - lines[self._width : -1])
        lines[size + nv : self._width] *= inward[:, None]
        return _split(lines[: self._width].T, nv, True, tuple(self._activations))

    def _workspace(self) -> Workspace:
        tables, mechanisms = self._model.tables, self._own.records(Mechanism)
        lanes = best_lanes() if runs_in_lanes(tables) and not mechanisms["has_factors"].any() else ONE_WORLD
        if (workspace := self._workspaces.get(lanes)) is None:
            workspace, count = self._workspaces.setdefault(lanes, Workspace(tables, lanes)), len(self._ends["q"])
            loads = {name: np.broadcast_to(row, (count, len(row))) for name, row in self._shared.items()} | self._starts
            for role, arrays in (("loads", loads), ("stores", self._ends)):
                workspace.connect(role, [Copy(workspace.field(name), array) for name, array in arrays.items()])
        for name in ("has_factors", "linear_factor", "angular_factor") * (lanes == ONE_WORLD):
            workspace.records(Mechanism)[name] = mechanisms[name]
        return workspace


def _activations_of(model: SteppingModel) -> dict[str, tuple[str, int]]:
    """Return the field and the row of each, in MuJoCo's order."""
    found, rows = {}, model.flat.named
    for actuator in (actuator for actuator in model.robot.actuators if ("Actuator", actuator.name) in rows):
        if actuator.activation is not Activation.NONE:
            found[actuator.name] = "Actuator.activation", rows["Actuator", actuator.name]
        for state in actuator.motor.states if actuator.motor else ():
            found[f"{actuator.name}.{state}"] = f"Motor.{state}", rows["Motor", actuator.name]
    return found


def _needs_differences(model: SteppingModel) -> bool:
    """Say whether an actuator or a surface does what the kernels' conditions leave out."""
    flags = (
        ("Motor", "has_curve"),
        ("Motor", "has_extras"),
        ("Actuator", "acts_early"),
        ("Scene", "has_moving_surfaces"),
    )
    counts = (model.tables.counts.get(record) for record in ("Muscle", "Adhesion"))
    return bool(model.sizes[HISTORY]) or any(counts) or any(model.tables.values(*flag).any() for flag in flags)


def _split(matrix: Array, nv: int, is_differenced: bool = False, activations: tuple[str, ...] = ()) -> StepDerivatives:
    size = len(matrix)
    A, B_tau, B = matrix[:, :size], matrix[:, size : size + nv], matrix[:, size + nv :]
    return StepDerivatives(A.copy(), B.copy(), B_tau.copy(), is_differenced, activations)
