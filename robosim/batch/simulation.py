"""`BatchSimulation`: many worlds that are stepped together."""

from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from robosim.batch.parameters import parameters_of
from robosim.batch.pool import Job, WorkspacePool, precision
from robosim.batch.starts import States, rows_of_states
from robosim.batch.variation import Variation, fixed_copy, history_for, written_out
from robosim.collision.contact import Contact
from robosim.dynamics.dynamics import Dynamics
from robosim.kernels.records.world import OF_THE_STEP, Reading
from robosim.model.cache import kept_with
from robosim.model.core import mocaps_of
from robosim.robot import Robot
from robosim.runtime.arguments import are_finite, exactly, whole_number
from robosim.runtime.guards import read_only
from robosim.runtime.memory import require_memory
from robosim.runtime.threads import thread_count
from robosim.sim import snapshots
from robosim.sim.fields import APPLIED, HISTORY, INPUTS, READINGS, STATE, STATISTICS, SUMS
from robosim.sim.models import stepping_model
from robosim.sim.readings import Readings
from robosim.sim.state import State
from robosim.sim.switches import SWITCHES
from robosim.spatial import Array
from robosim.tables.delays import fitted_history
from robosim.tables.pools import BLANK
from robosim.tables.settings import SimulationOptions, options_of, settings_for

_WATCHED = *INPUTS, "mocap"
_FOR_STEPS = -1  # The key of their job, beside those of readings.
_IMPULSES, _SENSORS = "ScalarConstraint.warm_impulse", Reading.KINEMATIC_SENSORS | Reading.FORCE_SENSORS
_OF_SOLVERS = "Dof.", "Geom.", "ScalarConstraint.", "Scene."  # No pose or velocity depends on this part of the state.
# Each count, and the field that has its share of one call.
_TOTALS = dict.fromkeys(("steps_taken", "counted_steps"), "summed_steps") | {n: n for n in ("iterations", "pair_tests")}
_ONLY_READ = "tau", "ctrl", "mocap", "start_time", *SWITCHES
_OF_FRAMES = "accelerations", "mid_speeds"  # With these, a frame's acceleration needs no second plan.


class BatchSimulation(Readings):
    """`worlds` copies of a robot, each of which moves as a lone `Simulation` with the same options would.

    `q`, `v`, `tau` and `ctrl` are live arrays with a first axis of worlds; one row may be assigned to all.
    `threads` defaults to the cores that the process may use, and changes no result. A world that diverges keeps
    its last good state and is flagged in `diverged`, until it is reset or given a new `q` or `v`.
    With `dtype=np.float32` it computes in single precision, while its arrays stay float64.
    Calls from several threads take turns.
    """

    __slots__ = (
        "_dtype",
        "_jobs",
        "_known",
        "_parameters",
        "_point",
        "_pool",
        "_seen",
        "_steps",
        "_threads",
        "_variation",
    )

    def __init__(
        self,
        robot: Robot,
        worlds: int,
        threads: int | None = None,
        *,
        variation: Variation | None = None,
        dtype: DTypeLike = np.float64,
        **options: Unpack[SimulationOptions],
    ) -> None:
        settings, count, variation = (
            settings_for(robot, **options),
            whole_number("worlds", worlds, 1),
            fixed_copy(variation),
        )
        self._dtype = precision(dtype)
        has_friction = variation is not None and variation.joint_friction is not None
        model = stepping_model(robot, settings, has_friction, history_for(variation, robot, settings.dt))
        require_memory(count * sum(model.sizes.values()), f"the state of {count:,} worlds", "use fewer at a time")
        super().__init__(model, {name: np.zeros((count, size)) for name, size in model.sizes.items()})
        self._threads, self._pool = thread_count(threads), WorkspacePool(model.tables, self._dtype)
        self._steps: float = 0
        self._seen, self._point = [bytearray()] * len(_WATCHED), np.zeros(3)
        self._vary(variation)
        self.reset()

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            make = partial(
                BatchSimulation, variation=self._variation, dtype=self._dtype, **options_of(self._model.settings)
            )
            fields = {name: self._fields[name].copy() for name in (*STATE, *APPLIED * self._is_pushed)}
            past = fields.pop(HISTORY).reshape(self.worlds, -1, max(len(self.robot.actuators), 1))[:, ::-1]
            return make, (self.robot, self.worlds, self._threads), (fields, self._steps, past)

    def __setstate__(self, state: tuple[snapshots.Fields, float, Array]) -> None:
        fields, self._steps, past = state
        history = fitted_history(past[:, ::-1].reshape(self.worlds, -1), self._model.sizes[HISTORY], fields["ctrl"])
        self._put(slice(None), fields | {HISTORY: history})

    def __repr__(self) -> str:
        return f"<BatchSimulation of {self.robot.name!r}: {self.worlds} worlds at t = {self.time:.6g} s>"

    @property
    def worlds(self) -> int:
        """The number of worlds."""
        return self._leading[0]

    @property
    def time(self) -> float:
        """The time since all worlds were last reset, in s."""
        return self._steps * self.dt

    @property
    def times(self) -> Array:
        """How long each world has run since its own reset (worlds), in s."""
        with self._lock:
            return read_only(self._times())

    @property
    def diverged(self) -> NDArray[np.bool_]:
        """Which worlds have stopped (worlds)."""
        with self._lock:
            return read_only(self._fields["has_diverged"][:, 0] > 0)

    @property
    def variation(self) -> Variation | None:
        """How the worlds differ, as a read-only copy. Assign a new one at any time; its arrays are read then."""
        return self._variation

    @variation.setter
    def variation(self, variation: Variation | None) -> None:
        with self._lock:
            self._vary(fixed_copy(variation))
            self._wake(slice(None))

    @property
    def dynamics(self) -> Dynamics:
        """The robot's `Dynamics`, without the variation."""
        robot, gravity, ground = self.robot, self._model.settings.gravity, self._model.settings.ground
        return kept_with(robot, ("dynamics", gravity, ground), lambda: Dynamics(robot, gravity, ground=ground))

    def step(self, n: int = 1) -> None:
        """Take `n` steps in every world. After Ctrl-C, `times` says how far each has come."""
        if (n := whole_number("n", n, 0)) >= 2**24 and self._dtype == np.float32:
            raise ValueError(f"in float32, one call takes fewer than 2**24 steps, not {n}")
        with self._lock:
            self._known = 0
            has_warning = self._pool.step(self._job(_FOR_STEPS), n, self._threads)
            self._steps += n
            if n and self._is_pushed:
                self._spend_forces()
            if has_warning:
                self._give_warnings()

    def reset(
        self,
        worlds: ArrayLike | None = None,
        q: ArrayLike | None = None,
        v: ArrayLike | None = None,
        keyframe: str | None = None,
        variation: Variation | None = None,
    ) -> None:
        """Start some worlds afresh: an index, indices or a mask, and by default all.

        `q` and `v` have a row for each of them, or one for all. They default to the keyframe's, or else to rest.
        A `variation`, with a row for each of them, replaces theirs.
        """
        chosen = self._chosen(worlds)
        given = {
            name: self._checked(name, rows, chosen.shape) for name, rows in (("q", q), ("v", v)) if rows is not None
        }
        with self._lock:
            if variation is not None and len(chosen):
                self._redraw(chosen, variation)
            self._reset(chosen, snapshots.start_of(self._model, keyframe) | given)
            self._steps *= worlds is not None

    def save_state(self, worlds: ArrayLike | None = None) -> list[State]:
        """Return the state of each of some worlds, by default all. A `Simulation` can go on from any of them."""
        with self._lock:
            return [snapshots.state_of(self._model, snapshots.Snapshot(self._get(k), {})) for k in self._chosen(worlds)]

    def restore_state(self, state: States, worlds: ArrayLike | None = None) -> None:
        """Let some worlds, by default all, go on from one saved state, or from one for each of them."""
        chosen = self._chosen(worlds)
        with self._lock:
            rows = rows_of_states(self._model, state)
            if (count := len(rows["q"])) not in (1, len(chosen)):
                raise ValueError(f"{count} states were given for {len(chosen)} worlds")
            self._put(chosen, rows)
            self._steps = float(self._times()[0]) / self.dt if worlds is None else self._steps

    def apply_force(self, link: str, forces: ArrayLike) -> None:
        """Add forces (worlds×3, or 3 for all) at a link's centre of mass, in N and world axes, for one `step(n)`."""
        self._push(
            self._movable(link), slice(0, 3), exactly("forces", forces, *self._leading[: np.ndim(forces) - 1], 3)
        )

    def apply_torque(self, link: str, torques: ArrayLike) -> None:
        """Add torques (worlds×3, or 3 for all) on a link, in N m and world axes, for the next `step(n)`."""
        self._push(
            self._movable(link), slice(3, 6), exactly("torques", torques, *self._leading[: np.ndim(torques) - 1], 3)
        )

    def contacts(self) -> list[list[Contact]]:
        """Return for each world what `Simulation.contacts` would."""
        with self._lock:
            planned = self._pool.planned(self._job(Reading.FORCES), Reading.FORCES)
            return [self._contacts_in(workspace, lane) for workspace, lane in planned]

    def _movable(self, name: str) -> int:
        if self._model.tree.body_of_link[index := self.robot.link(name).index] == BLANK:
            raise ValueError(f"link {name!r} is fixed to the world, so no push moves it")
        return index

    def _changed(self) -> None:
        self._known = 0

    def _link_poses(self) -> Array:
        with self._lock:
            return mocaps_of(self.robot).moved(self.dynamics.link_poses(self.q), self.mocap)

    def _vary(self, variation: Variation | None) -> None:
        model, has_friction = self._model, variation is not None and variation.joint_friction is not None
        history = max(model.history, history_for(variation, self.robot, self.dt))
        model = stepping_model(self.robot, model.settings, model.friction_everywhere or has_friction, history)
        self._parameters = parameters_of(written_out(variation, model.flat, self.worlds), model.flat)
        if model.friction_everywhere != self._model.friction_everywhere:
            self._fields[_IMPULSES] = np.zeros((self.worlds, model.sizes[_IMPULSES]))
        if (model.friction_everywhere, history) != (self._model.friction_everywhere, self._model.history):
            past = self._fields[HISTORY] if self._fields[HISTORY].size else np.full_like(self.ctrl, np.nan)
            self._fields[HISTORY] = fitted_history(past, model.sizes[HISTORY], self._fields["ctrl"])
            self._model, self._pool = model, WorkspacePool(model.tables, self._dtype)
        self._variation, self._known, self._jobs = variation, 0, dict[tuple[int, bool], Job]()

    def _redraw(self, chosen: NDArray[np.int64], variation: Variation) -> None:
        """Vary some worlds anew, at a cost that goes by their number unless a field is new."""
        whole = written_out(self._variation, self._model.flat, self.worlds)
        rows = written_out(variation, self._model.flat, len(chosen), whole)
        added = written_out(None, self._model.flat, self.worlds, rows.keys() - whole.keys())
        for name, values in (whole := whole | added).items():
            values[chosen] = rows[name]
        if added or history_for(variation, self.robot, self.dt) > self._model.history:
            return self._vary(fixed_copy(Variation(**whole)))
        for name, values in parameters_of(rows, self._model.flat).items():
            self._parameters[name][chosen] = values
        self._variation = fixed_copy(Variation(**whole))
        return None

    def _job(self, wanted: int) -> Job:
        """Return what takes these readings, or steps."""
        if (job := self._jobs.get((wanted, self._is_pushed))) is None:
            job = self._jobs[wanted, self._is_pushed] = self._new_job(wanted)
        return job

    def _new_job(self, wanted: int) -> Job:
        fields, shared, totals = self._fields, dict[str, Array](), list[tuple[str, Array]]()
        loaded = [*STATE, *STATISTICS, *APPLIED * self._is_pushed]
        stored = [name for bits, filled in READINGS.items() if bits & wanted for name in filled]
        if wanted == _FOR_STEPS:
            stored = [name for name in (*STATE, *STATISTICS) if name not in (*_ONLY_READ, *_TOTALS)]
            stored += compress(SUMS, (self._model.tables.counts.get("Geom"), self._model.has_drives, True))
            totals = [(share, fields[name]) for name, share in _TOTALS.items()]
            shared = {name: np.zeros(1) for name, share in _TOTALS.items() if name == share}
        elif not wanted & OF_THE_STEP:
            loaded = [name for name in STATE if not name.startswith(_OF_SOLVERS)]
        if wanted == Reading.FRAME:
            loaded, shared = [*loaded, *_OF_FRAMES], {"point": self._point}
        loads, stores = ({name: fields[name] for name in names} for names in (loaded, stored))
        loads |= {name: np.broadcast_to(row, (self.worlds, len(row))) for name, row in shared.items()}
        return Job(self.worlds, loads | self._parameters, stores, totals=totals)

    def _read(self, wanted: int) -> None:
        """A world that has diverged reads zeros."""
        inputs = [self._fields[name] for name in _WATCHED]
        if not all(map(bytearray.__eq__, self._seen, inputs)):
            self._seen, self._known = [bytearray(array.data) for array in inputs], 0
        if wanted & OF_THE_STEP and (wanted ^ self._known) & Reading.WITH_LAST_FORCES:
            self._known = 0
        if wanted & ~self._known:
            # All sensors share one array, so those that are known are read again.
            wanted |= (
                self._known & self._model.all_sensors if wanted & _SENSORS else 0
            ) | self._known & Reading.WITH_LAST_FORCES
            wanted |= Reading.FORCES if wanted & OF_THE_STEP else 0
            self._pool.read(job := self._job(wanted), self._threads, wanted=wanted)
            self._blank_diverged(list(job.stores.values()))
            self._known |= wanted

    def _read_frame(self, wanted: int, frame: int, point: Array) -> None:
        self._read(wanted & ~Reading.FRAME)
        self._point[:] = point
        self._pool.read(self._job(Reading.FRAME), self._threads, wanted=Reading.FRAME, frame_index=frame)
        self._blank_diverged([self._fields["frame_motion"]])

    def _blank_diverged(self, readings: Sequence[Array]) -> None:
        for rows in readings:
            if np.count_nonzero(self._fields["has_diverged"]) or not are_finite(rows):
                rows[self.diverged | ~np.isfinite(rows).all(axis=1)] = 0.0
