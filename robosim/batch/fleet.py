"""Steps many worlds. Their states are rows of arrays; each thread has one machine through which they pass."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from threading import Event

from robosim.kernels.driver import run_worlds
from robosim.kernels.features import stepping_stages
from robosim.kernels.machine import Copy, Machine, best_width
from robosim.kernels.observations import observe
from robosim.sim.pieces import HISTORY, OBSERVED, Piece
from robosim.sim.threads import share, split
from robosim.spatial import Array
from robosim.tables.pools import Tables

# Work is counted in steps of one dof in lanes, about 20 ns. A compiled call is short enough for Ctrl-C.
_WORK_A_CALL, _WORK_WORTH_A_THREAD = 2_000_000, 20_000
_COST_OF_CONTACT = 20


@dataclass(frozen=True, slots=True, eq=False)
class Worlds:
    """Arrays with a first axis of worlds. `state` is read and written, `constants` only read.

    `feeds` have a second axis of steps, and `frames` one of frames.
    """

    count: int
    state: dict[Piece, Array]
    constants: dict[Piece, Array]
    feeds: dict[Piece, Array] = field(default_factory=dict)
    frames: dict[str, Array] = field(default_factory=dict)


class Fleet:
    """Several threads may call `run` at once, for different `Worlds`."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        branches_on_state = tables.values("World", "has_contacts").any() or tables.values("World", "allows_sleep").any()
        self.width = 1 if branches_on_state else best_width()
        self._step_cost = (tables.counts.get("Dof", 0) + 2) * (_COST_OF_CONTACT if branches_on_state else 1)
        self._stages = list(stepping_stages(tables))
        self._idle: list[tuple[Machine, Worlds | None]] = [(Machine(tables, self.width), None)]
        self.blank = {piece: piece.of(self._idle[0][0])[..., 0].flatten() for piece in HISTORY.values()}

    @property
    def history_size(self) -> int:
        return sum(map(len, self.blank.values()))

    def new_history(self, worlds: int) -> dict[Piece, Array]:
        return {piece: values[None].repeat(worlds, axis=0) for piece, values in self.blank.items()}

    def run(
        self, worlds: Worlds, steps: int, every: int, threads: int, progress: Callable[[int], object] | None = None
    ) -> None:
        """Step all worlds. `progress` is called with the number of world steps just done, from any thread."""
        for stage in self._stages + [observe] * self._observes(worlds):
            stage.load(self.width)
        cost = self._step_cost * max(steps, 1)
        threads = min(threads, 1 + worlds.count * cost // _WORK_WORTH_A_THREAD)
        stride = max(_WORK_A_CALL // (self._step_cost * self.width), 1)

        def work(jobs: Iterator[range], stop: Event) -> None:
            machine = self._machine_for(worlds)
            machine.assign(final_step=steps, record_every=every)
            for job in jobs:
                for first in range(0, max(steps, 1), stride):
                    last = min(first + stride, steps)
                    machine.assign(first_world=job.start, last_world=job.stop, first_step=first, last_step=last)
                    machine.run(run_worlds)
                    if progress:
                        progress(len(job) * (last - first))
                    if stop.is_set():
                        break
            self._idle.append((machine, worlds))

        share(split(worlds.count, threads, self.width, _WORK_A_CALL // cost), threads, work)

    def release(self, worlds: Worlds) -> None:
        """Let go of these worlds' arrays. A machine that took in their parameters is of no use to others."""
        for _ in range(len(self._idle)):
            try:
                machine, served = self._idle.pop(0)
            except IndexError:
                return
            if served is worlds:
                machine.disconnect()
            if served is not worlds or not _varies(worlds):
                self._idle.append((machine, None if served is worlds else served))

    def _observes(self, worlds: Worlds) -> bool:
        return "energy" in worlds.frames or "cycle_gap" in worlds.frames

    def _machine_for(self, worlds: Worlds) -> Machine:
        try:
            machine, served = self._idle.pop()
        except IndexError:
            machine, served = Machine(self.tables, self.width), None
        if served is worlds:
            return machine
        if served is not None and _varies(served):
            machine = Machine(self.tables, self.width)

        def copies(arrays: dict[Piece, Array]) -> list[Copy]:
            return [Copy(piece.of(machine), array) for piece, array in arrays.items()]

        state = copies(worlds.state)
        machine.connect("loads", state + copies(worlds.constants))
        machine.connect("stores", state)
        machine.connect("feeds", copies(worlds.feeds))
        machine.connect("records", copies({OBSERVED[name]: array for name, array in worlds.frames.items()}))
        machine.assign(observes=self._observes(worlds), reports_efforts="torque" in worlds.frames)
        return machine


def _varies(worlds: Worlds) -> bool:
    return any(piece.field not in ("tau", "ctrl") for piece in worlds.constants)
