"""Runs many worlds. Their states are rows of arrays; each thread has one workspace through which they pass."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from robosim.kernels.language import ONE_WORLD, Stage
from robosim.kernels.stepping.driver import read_worlds, run_worlds
from robosim.kernels.workspace import Copy, Transfers, Workspace, best_lanes, runs_in_lanes
from robosim.runtime.threads import share, split
from robosim.sim.fields import ALL_FIELDS, APPLIED
from robosim.spatial import Array
from robosim.tables.pools import Tables

# Work is counted in steps of one dof in lanes, about 20 ns.
_WORK_WORTH_A_THREAD, _COST_OF_CONTACT = 20_000, 20


@dataclass(frozen=True, eq=False)
class Job:
    """Arrays by field, with a first axis of worlds: `loads` are read before the kernels run, and `stores` after.

    `feeds` have a second axis with a row for each step, or for as many as `holds` says; the last row stays. `records`
    have one of frames. The count in each field of `totals` is added to its array.
    """

    count: int
    loads: dict[str, Array]
    stores: dict[str, Array]
    feeds: dict[str, Array] = field(default_factory=dict)
    records: dict[str, Array] = field(default_factory=dict)
    holds: dict[str, int] = field(default_factory=dict)
    totals: Sequence[tuple[str, Array]] = ()
    _transfers: dict[Workspace, dict[str, Transfers]] = field(default_factory=dict, init=False)

    @cached_property
    def parameters(self) -> frozenset[str]:
        """The parts of the model that it overwrites in a workspace."""
        return frozenset(self.loads.keys() - {*ALL_FIELDS, "point"})

    def connect(self, workspace: Workspace) -> None:
        if workspace not in self._transfers:
            roles = {role: getattr(self, role).items() for role in ("loads", "stores", "feeds", "records")}
            self._transfers[workspace] = {
                role: workspace.transfers([Copy(workspace.field(n), array, self.holds.get(n, 1)) for n, array in pairs])
                for role, pairs in (roles | {"totals": self.totals}).items()
                if pairs
            }
        for role, transfers in self._transfers[workspace].items():
            workspace.use(role, transfers)


def precision(dtype: DTypeLike) -> np.dtype[Any]:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise ValueError(f"dtype must be float32 or float64, not {np.dtype(dtype)}")
    return np.dtype(dtype)


class WorkspacePool:
    """Several threads may use it at once, for different jobs."""

    def __init__(self, tables: Tables, dtype: np.dtype[Any]) -> None:
        self.tables, self.lanes = tables, best_lanes(dtype.itemsize) if runs_in_lanes(tables) else ONE_WORLD
        branches_on_state = self.lanes.width == 1 or tables.values("World", "has_contacts").any()
        self._step_cost = (tables.counts.get("Dof", 0) + 2) * (_COST_OF_CONTACT if branches_on_state else 1)
        self._idle: dict[frozenset[str], list[Workspace]] = {}  # By the parameters that have been overwritten in them.

    def step(
        self, job: Job, steps: int, threads: int, progress: Callable[[int], object] | None = None, **call: int
    ) -> bool:
        """Step all worlds, and say whether there is a warning. `progress` gets the number of world steps just done."""
        call |= {"last_step": steps, "final_step": steps, "has_applied": APPLIED[0] in job.loads}
        call |= {"sums_efforts": "actuator_impulses" in job.stores}
        return self._run(run_worlds, job, steps, threads, call, progress)

    def read(self, job: Job, threads: int, **call: int) -> None:
        self._run(read_worlds, job, 1, threads, call | {"has_applied": APPLIED[0] in job.loads}, None)

    def planned(self, job: Job, wanted: int) -> Iterator[tuple[Workspace, int]]:
        """Yield for each world a workspace in which its next step is planned, and its lane there."""
        workspace, width = self._take(job), self.lanes.width
        for first in range(0, job.count, width):
            last = min(first + width, job.count)
            workspace.assign(wanted=wanted, has_applied=APPLIED[0] in job.loads, first_world=first, last_world=last)
            workspace.run(read_worlds)
            yield from ((workspace, lane) for lane in range(last - first))
        self._give_back(job, workspace)

    def _run(
        self,
        stage: Stage[Any, Any],
        job: Job,
        steps: int,
        threads: int,
        call: dict[str, int],
        progress: Callable[[int], object] | None,
    ) -> bool:
        threads, warned = min(threads, 1 + job.count * max(steps, 1) * self._step_cost // _WORK_WORTH_A_THREAD), []

        def work(parts: Iterator[range], stop: Event) -> None:
            workspace = self._take(job)
            workspace.assign(has_warning=False, **call)
            for part in parts:
                workspace.assign(first_world=part.start, last_world=part.stop, is_begun=False)
                done = 0
                while workspace["first_world"] < part.stop and not stop.is_set():
                    workspace.run(stage)
                    if progress:
                        finished = min(workspace["first_world"], part.stop) - part.start
                        begun = min(self.lanes.width, len(part) - finished) * workspace["is_begun"]
                        before, done = done, finished * steps + begun * workspace["first_step"]
                        progress(done - before)
            warned.append(workspace["has_warning"])
            self._give_back(job, workspace)

        share(split(job.count, threads, self.lanes.width, job.count), threads, work)
        return any(warned)

    def _take(self, job: Job) -> Workspace:
        try:
            workspace = self._idle[job.parameters].pop()
        except LookupError:
            workspace = Workspace(self.tables, self.lanes)
        job.connect(workspace)
        return workspace

    def _give_back(self, job: Job, workspace: Workspace) -> None:
        workspace.disconnect()
        self._idle.setdefault(job.parameters, []).append(workspace)
