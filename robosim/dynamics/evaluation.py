"""Runs the pure functions of the kernels, for one state or for many in lanes."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NoReturn, Protocol

import numpy as np
from numpy.typing import ArrayLike

from robosim.diagnostics import SimulationError
from robosim.kernels.language import ONE_WORLD, Lanes, Stage
from robosim.kernels.queries import derivatives, dynamics, frames, single
from robosim.kernels.queries.transfers import evaluate_worlds
from robosim.kernels.records.world import World
from robosim.kernels.workspace import Copy, Workspace, best_lanes
from robosim.runtime.arguments import are_finite, check_quaternions, rows_of
from robosim.runtime.memory import require_memory
from robosim.runtime.threads import share, split
from robosim.spatial import Array, frozen
from robosim.tables.build import Flattened
from robosim.tables.refusals import refuse_missing_inertia

_DOFS_WORTH_A_THREAD, _DOFS_A_JOB = 20_000, 1_000_000
_INPUTS = ("q", "v", "tau", "point")
_OF_TORQUES = dynamics.forward_dynamics, derivatives.forward_derivatives

ORIGIN = frozen(np.zeros(3))


class Operation(Protocol):
    def __call__(self, q: ArrayLike, v: ArrayLike, tau: ArrayLike, frame: int, point: ArrayLike = ORIGIN) -> Array:
        """`tau` may stand for an acceleration. The `frame` −1 is all links, and the `point` is in its axes."""


class Evaluator:
    """A robot's operations, each compiled on first use, and the workspaces in which they run."""

    def __init__(self, flat: Flattened, threads: int) -> None:
        self.flat, self.threads, self._robot = flat, threads, flat.tree.robot
        self._idle: dict[object, list[Workspace]] = {}
        self._workspaces: list[Workspace] = []
        self._shifts: Array | None = None
        self.zeros = frozen(np.zeros(self._robot.nv))

    def shift_mocaps(self, shifts: Array) -> None:
        self._shifts = shifts
        for workspace in self._workspaces:
            workspace.shift_mocaps(shifts)

    @cached_property
    def forward(self) -> Operation:
        return self._operation(dynamics.forward_dynamics, self._robot.nv)

    @cached_property
    def inverse(self) -> Operation:
        return self._operation(dynamics.inverse_dynamics, self._robot.nv)

    @cached_property
    def forward_derivatives(self) -> Operation:
        return self._operation(derivatives.forward_derivatives, 3, self._robot.nv, self._robot.nv)

    @cached_property
    def inverse_derivatives(self) -> Operation:
        return self._operation(derivatives.inverse_derivatives, 3, self._robot.nv, self._robot.nv)

    @cached_property
    def regressor(self) -> Operation:
        return self._operation(derivatives.regressor, self._robot.nv, 10 * len(self._robot.links))

    @cached_property
    def mass_matrix(self) -> Operation:
        return self._operation(dynamics.mass_matrix, self._robot.nv, self._robot.nv)

    @cached_property
    def center_of_mass(self) -> Operation:
        return self._operation(dynamics.center_of_mass, 3)

    @cached_property
    def centroidal_matrix(self) -> Operation:
        return self._operation(dynamics.centroidal_matrix, 6, self._robot.nv)

    @cached_property
    def centroidal_bias(self) -> Operation:
        return self._operation(dynamics.centroidal_bias, 6)

    @cached_property
    def equalities(self) -> Operation:
        count = self.flat.tables.span("Mechanism", "equations").length
        return self._operation(dynamics.equality_terms, count, self._robot.nv + 2)

    @cached_property
    def pose(self) -> Operation:
        return self._operation(frames.frame_poses, 4, 4)

    @cached_property
    def poses(self) -> Operation:
        return self._operation(frames.frame_poses, len(self._robot.links), 4, 4)

    @cached_property
    def jacobian(self) -> Operation:
        return self._operation(frames.frame_jacobian, 6, self._robot.nv)

    @cached_property
    def motion(self) -> Operation:
        return self._operation(frames.frame_motion, 2, 2, 6)

    @cached_property
    def _lanes(self) -> Lanes:
        return best_lanes()

    @cached_property
    def scales(self) -> Array:
        """How much of each dof counts as one radian."""
        return self.flat.tables.values("Dof", "scale")

    @cached_property
    def noise(self) -> float:
        """The strength below which a direction of the equalities comes from rounding in the file."""
        return float(self.flat.tables.values("Mechanism", "noise").item())

    def _operation(self, stage: Stage[Any, Any], *shape: int) -> Operation:
        size, is_vector = math.prod(shape), len(shape) == 1
        require_memory(2 * size, f"a result of the shape {shape}", "this robot is too large for it")
        workspace, evaluate, empty = self._workspace(stage, ONE_WORLD), single.evaluate.callable, np.empty
        workspace.reserve("output", size)

        def call(q: ArrayLike, v: ArrayLike, tau: ArrayLike, frame: int, point: ArrayLike = ORIGIN) -> Array:
            result = empty(size)
            if evaluate(workspace.address, frame, q, v, tau, point, result):
                return result if is_vector else result.reshape(shape)
            inputs = self._checked(stage, q, v, tau, point)
            if any(array.ndim > 1 for array in inputs):
                return self._for_batch(stage, shape, inputs, frame)
            if not evaluate(workspace.address, frame, *(np.fromiter(array, np.float64) for array in inputs), result):
                self._explain_failure(inputs[0])
            return result.reshape(shape)

        return call

    def _workspace(self, stage: Stage[Any, Any], lanes: Lanes) -> Workspace:
        workspace, nv = Workspace(self.flat.tables, lanes), self._robot.nv
        if stage in (derivatives.forward_derivatives, derivatives.inverse_derivatives):
            workspace.reserve_records("partials", nv)
            workspace.reserve("derivative_scratch", nv * (3 * nv + 8))
        workspace.set_operation(stage)
        self._workspaces.append(workspace)
        if self._shifts is not None:
            workspace.shift_mocaps(self._shifts)
        return workspace

    def _checked(self, stage: Stage[Any, Any], *inputs: Any) -> list[Array]:
        nq, nv, zeros = self._robot.nq, self._robot.nv, self.zeros
        wanted = zip(("q", "v", "tau" if stage in _OF_TORQUES else "a", "point"), inputs, (nq, nv, nv, 3), strict=True)
        return [given if given is zeros or given is ORIGIN else rows_of(name, given, n) for name, given, n in wanted]

    def _for_batch(self, stage: Stage[Any, Any], shape: tuple[int, ...], inputs: list[Array], frame: int) -> Array:
        batches = {array.shape[:-1] for array in inputs} - {()}
        try:
            batch = batches.pop() if len(batches) == 1 else np.broadcast_shapes(*batches)
        except ValueError:
            sizes = " and ".join(str(array.shape) for array in inputs if array.ndim > 1)
            raise ValueError(f"the batch axes of the arguments differ: {sizes}") from None
        count, dofs = math.prod(batch), max(self._robot.nv, 1)
        require_memory(count * math.prod(shape), "the result", "pass fewer states at a time")
        result = np.empty((count, math.prod(shape)))
        rows = [np.ascontiguousarray(array) if array.ndim == 1 else as_rows(array, batch) for array in inputs]
        threads = min(self.threads, 1 + count * dofs // _DOFS_WORTH_A_THREAD)
        idle = self._idle.setdefault((stage, shape), [])

        def work(jobs: Iterator[range], _: object) -> None:
            try:
                workspace = idle.pop()
            except IndexError:
                workspace = self._batch_workspace(stage, result.shape[1])
            workspace.redirect("loads", rows)
            workspace.redirect("stores", [result])
            for job in jobs:
                workspace.assign(frame_index=frame, first_world=job.start, last_world=job.stop)
                workspace.run(evaluate_worlds)
            idle.append(workspace)

        share(split(count, threads, self._lanes.width, _DOFS_A_JOB // dofs), threads, work)
        if not are_finite(result):
            self._explain_failure(inputs[0])
        return result.reshape(*batch, *shape)

    def _batch_workspace(self, stage: Stage[Any, Any], size: int) -> Workspace:
        workspace, unset = self._workspace(stage, self._lanes), np.empty((0, 0))
        workspace.connect("loads", [Copy(workspace.lanes(World, name), unset) for name in _INPUTS])
        workspace.connect("stores", [Copy(workspace.reserve("output", size), unset)])
        return workspace

    def _explain_failure(self, q: Array) -> NoReturn:
        check_quaternions(self._robot, q)
        refuse_missing_inertia(self.flat.tree, self.flat.masses)
        raise SimulationError("the result is not finite: the inputs are too large, or the mass matrix is singular here")


def as_rows(array: Array, batch: tuple[int, ...]) -> Array:
    """Return one contiguous row for each state of a batch, without copying a row that they share."""
    array = np.ascontiguousarray(array)
    if array.shape[:-1] == batch and len(batch) == 1:
        return array
    return np.broadcast_to(array, (*batch, array.shape[-1])).reshape(math.prod(batch), array.shape[-1])
