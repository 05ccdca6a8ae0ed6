"""Steps many worlds. Their states are rows of arrays; each thread has one machine through which they pass."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from threading import Event

from robosim.batch.pushes import PUSHES
from robosim.dynamics.evaluation import as_rows
from robosim.kernels.language import ONE_WORLD
from robosim.kernels.machine import Copy, Machine, best_lanes, runs_in_lanes
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.stepping.driver import run_worlds
from robosim.runtime.threads import share, split
from robosim.sim.pieces import HISTORY, INPUTS, OBSERVED, Piece
from robosim.spatial import Array
from robosim.tables.pools import Tables
from robosim.trajectory.recording import OF_STEPS

# Work is counted in steps of one dof in lanes, about 20 ns. A compiled call is short enough for Ctrl-C.
_WORK_A_CALL, _WORK_WORTH_A_THREAD = 2_000_000, 20_000
_COST_OF_CONTACT = 20


@dataclass(frozen=True, slots=True, eq=False)
class Worlds:
    """Arrays with a first axis of worlds: `loads` are read before the steps and `stores` written after them.

    `feeds` have a second axis with a row for each step, or for as many as `holds` says; the last row stays. `frames`
    have one of frames. Without a history in `loads`, each starts anew. If it `previews`, a step is only planned.
    """

    count: int
    loads: dict[Piece, Array]
    stores: dict[Piece, Array]
    feeds: dict[Piece, Array] = field(default_factory=dict)
    frames: dict[str, Array] = field(default_factory=dict)
    holds: dict[Piece, int] = field(default_factory=dict)
    previews: bool = False

    @property
    def senses(self) -> bool:
        return "sensordata" in self.frames or OBSERVED["sensordata"] in self.stores

    @property
    def observes(self) -> bool:
        return "energy" in self.frames or "cycle_gap" in self.frames

    @property
    def reports(self) -> bool:
        return self.previews or not OF_STEPS.isdisjoint(self.frames)

    @property
    def is_pushed(self) -> bool:
        return PUSHES[0] in self.loads

    @property
    def parameters(self) -> frozenset[Piece]:
        return frozenset(self.loads.keys() - {*INPUTS.values(), *HISTORY.values()})


class Fleet:
    """Several threads may call `run` at once, for different `Worlds`."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.lanes = best_lanes() if runs_in_lanes(tables) else ONE_WORLD
        self.width = self.lanes.width
        branches_on_state = self.width == 1 or tables.values("World", "has_contacts").any()
        self._step_cost = (tables.counts.get("Dof", 0) + 2) * (_COST_OF_CONTACT if branches_on_state else 1)
        first = Machine(tables, self.lanes)
        self.blank = {piece: piece.of(first)[..., 0].flatten() for piece in HISTORY.values()}
        # Machines and the worlds that they are connected to, by the parameters that have been overwritten in them.
        self._idle: dict[frozenset[Piece], list[tuple[Machine, Worlds | None]]] = {}
        self._idle[frozenset()] = [(self._with_blanks(first), None)]

    @property
    def history_size(self) -> int:
        return sum(map(len, self.blank.values()))

    def new_history(self, worlds: int) -> dict[Piece, Array]:
        return {piece: values[None].repeat(worlds, axis=0) for piece, values in self.blank.items()}

    def run(
        self,
        worlds: Worlds,
        steps: int,
        every: int,
        threads: int,
        progress: Callable[[int], object] | None = None,
        is_last: bool = False,
    ) -> None:
        """Step all worlds. `progress` is called with the number of world steps just done, from any thread."""
        cost, idle = self._step_cost * max(steps, 1), self._idle.setdefault(worlds.parameters, [])
        threads = min(threads, 1 + worlds.count * cost // _WORK_WORTH_A_THREAD)
        # A run that takes several calls has jobs of one machine's worth, whose state stays in the lanes.
        stride = max(_WORK_A_CALL // (self._step_cost * self.width), 1)
        longest = _WORK_A_CALL // cost if steps <= stride else 0

        def work(jobs: Iterator[range], stop: Event) -> None:
            machine = self._connected(idle, worlds)
            machine.assign(final_step=steps, record_every=every)
            for job in jobs:
                machine.assign(first_world=job.start, last_world=job.stop, first_step=0)
                for first in range(0, max(steps, 1), stride):
                    machine.assign(last_step=min(first + stride, steps))
                    machine.run(run_worlds)
                    if progress:
                        progress(len(job) * min(stride, steps - first))
                    if stop.is_set():
                        break
            if is_last:
                machine.disconnect()
            idle.append((machine, None if is_last else worlds))

        share(split(worlds.count, threads, self.width, longest), threads, work)

    def _with_blanks(self, machine: Machine) -> Machine:
        machine.connect("blanks", _copies(machine, {piece: as_rows(row, (2,)) for piece, row in self.blank.items()}))
        return machine

    def _connected(self, idle: list[tuple[Machine, Worlds | None]], worlds: Worlds) -> Machine:
        try:
            machine, served = idle.pop()
        except IndexError:
            machine, served = self._with_blanks(Machine(self.tables, self.lanes)), None
        if served is not worlds:
            machine.connect("loads", _copies(machine, worlds.loads))
            machine.connect("stores", _copies(machine, worlds.stores))
            feeds = [Copy(piece.of(machine), rows, worlds.holds.get(piece, 1)) for piece, rows in worlds.feeds.items()]
            machine.connect("feeds", feeds)
            machine.connect("records", _copies(machine, {OBSERVED[name]: rows for name, rows in worlds.frames.items()}))
            machine.assign(observes=worlds.observes, reports_forces=worlds.reports, previews=worlds.previews)
            machine.records(Mechanism)["is_loaded"] |= worlds.is_pushed
            machine.assign(senses=worlds.senses, starts_anew=HISTORY["steps"] not in worlds.loads)
        return machine


def _copies(machine: Machine, arrays: Mapping[Piece, Array]) -> list[Copy]:
    return [Copy(piece.of(machine), array) for piece, array in arrays.items()]
