"""How the next step changes with the state and the inputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from robosim.kernels.sensitivity.step import (
    DONE,
    NEEDS_ROWS,
    OF_POSITIONS,
    OF_THE_RULE,
    OF_THE_STEP,
    TURNS_FAST,
    differentiate_step,
)
from robosim.kernels.workspace import Workspace
from robosim.runtime.memory import require_memory
from robosim.sim.models import SteppingModel
from robosim.spatial import Array
from robosim.tables.kinds import CoordinateKind

_PROBE = 1e-5


@dataclass(slots=True, eq=False)
class StepDerivatives:
    """A change x = (δq, δv) of the state is `A` x + `B` δctrl + `B_tau` δtau after the step.

    `A` is 2nv×2nv, `B` has a column for each actuator and `B_tau` nv. δq is as in `Dynamics.difference`.
    `is_differenced` says that they come from differences of whole steps, which is slower and less exact.
    """

    A: Array
    B: Array
    B_tau: Array
    is_differenced: bool = False


class Differentiator:
    """The room in a workspace for derivatives. Whoever uses it holds the simulation's lock."""

    def __init__(self, workspace: Workspace, model: SteppingModel) -> None:
        self._workspace, tables = workspace, model.tables
        follows_bodies = (tables.values("Coordinate", "kind") > CoordinateKind.CYCLE).any()
        self._is_beyond_kernels = follows_bodies or tables.counts.get("Drag") or tables.counts.get("Mocap")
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
        return _split(self._output[:, :inputs], nv)

    def _make_room(self, conditions: int) -> None:
        size = self._nv + conditions + 4
        reals = self._nv * (3 * self._nv + 8) + size * (size + self._width + 8)
        require_memory(reals, "a step's derivatives", "simulate fewer bodies at a time")
        self._workspace.reserve("derivative_scratch", reals)
        self._workspace.reserve_records("conditions", conditions)
        self._workspace.reserve_records("active_contacts", conditions)


def by_differences(twin: Any) -> StepDerivatives:
    """Return central differences of the step of a `Simulation` that may be spoilt."""
    state, dynamics, nv = twin.save_state(), twin.dynamics, twin.robot.nv

    def after(change: Array) -> tuple[Array, Array]:
        twin.restore_state(state)
        twin.q, twin.v = dynamics.integrate(twin.q, change[:nv]), twin.v + change[nv : 2 * nv]
        twin.tau, twin.ctrl = twin.tau + change[2 * nv : 3 * nv], twin.ctrl + change[3 * nv :]
        twin.step()
        return twin.q.copy(), twin.v.copy()

    probes = _PROBE * np.eye(3 * nv + len(twin.ctrl))
    middle = after(0 * probes[0])[0]
    q, v = (np.array(ends) for ends in zip(*map(after, [*probes, *-probes]), strict=True))
    ahead, behind = np.split(np.hstack([dynamics.difference(middle, q), v]), 2)
    return _split((ahead - behind).T / (2 * _PROBE), nv, True)


def _split(matrix: Array, nv: int, is_differenced: bool = False) -> StepDerivatives:
    A, B_tau, B = matrix[:, : 2 * nv], matrix[:, 2 * nv : 3 * nv], matrix[:, 3 * nv :]
    return StepDerivatives(A.copy(), B.copy(), B_tau.copy(), is_differenced)
