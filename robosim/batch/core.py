"""The state of many worlds: stepping, varying, resetting and restoring it."""

import threading
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.batch.delays import DelayLine, delays_of
from robosim.batch.fleet import Fleet, Worlds
from robosim.batch.parameters import parameters_of
from robosim.batch.pushes import PUSHES, Pushes
from robosim.batch.starts import States, rows_of_states
from robosim.batch.variation import Variation, fixed_copy, written_out
from robosim.dynamics.dynamics import Dynamics
from robosim.model.core import keyframe_named, mocaps_of
from robosim.model.keeping import kept_with
from robosim.robot import Robot
from robosim.runtime.arguments import check_mocap, check_quaternions, exactly, finite_array, whole_number
from robosim.runtime.guards import Sealed, read_only
from robosim.runtime.memory import require_memory
from robosim.runtime.threads import thread_count
from robosim.sim.models import stepping_model
from robosim.sim.pieces import HISTORY, INPUTS, OUTCOMES, SUMS, Piece
from robosim.sim.snapshots import are_counts_sound
from robosim.sim.statistics import Notices
from robosim.spatial import Array
from robosim.tables.settings import SimulationOptions, settings_for

_REBUILT = (
    "_fleet",
    "_worlds",
    "_live",
    "_lock",
    "_outcomes",
    "_notices",
    "_flat",
    "_sums",
    "_planned",
    "_pushes",
    "_line",
)


class BatchCore(Sealed):
    """The worlds' state behind its lock. `BatchSimulation` adds forces, switches and sensors."""

    def __init__(
        self,
        robot: Robot,
        worlds: int,
        threads: int | None = None,
        *,
        variation: Variation | None = None,
        **options: Unpack[SimulationOptions],
    ) -> None:
        self._settings, self._lock = settings_for(robot, **options), threading.RLock()
        variation = fixed_copy(variation)
        self._robot, self._count, self._threads = robot, whole_number("worlds", worlds, 1), thread_count(threads)
        self._has_friction_everywhere = variation is not None and variation.joint_friction is not None
        self._fleet = Fleet(stepping_model(robot, self._settings, self._has_friction_everywhere).tables)
        sizes = robot.nq, robot.nv, robot.nv, len(robot.actuators)
        reals = self._count * (sum(sizes) + self._fleet.history_size)
        require_memory(reals, f"the state of {self._count:,} worlds", "use fewer at a time")
        self._keep({name: np.zeros((self._count, size)) for name, size in zip(INPUTS, sizes, strict=True)})
        self._history = self._fleet.new_history(self._count)
        self._steps: float = 0
        self._start_afresh()
        self.variation = variation
        self.reset()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            state = {key: value for key, value in vars(self).items() if key not in _REBUILT}
            arrays: dict[str, Any] = {"_inputs": self._inputs, "_history": self._history, "_pushed": self._pushes.loads}
            copies = {key: {k: array.copy() for k, array in held.items()} for key, held in arrays.items()}
            return state | copies | {"_past": self._line.past.copy()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Kernels write to the arrays, and those of a pickle may be read-only, shared, or laid out for other tables."""
        vars(self).update(state, _lock=threading.RLock())
        self._start_afresh()
        self._line.past = np.array(vars(self).pop("_past", self._line.past))
        for piece, rows in vars(self).pop("_pushed", {}).items():
            self._pushes.start()
            self._pushes.loads[piece][:] = rows
        self._fleet = Fleet(stepping_model(self._robot, self._settings, self._has_friction_everywhere).tables)
        self._keep({name: np.array(array, np.float64, order="C") for name, array in self._inputs.items()})
        stored, self._history = self._history, self._fleet.new_history(self._count)
        for piece, array in self._history.items():
            if piece in stored and stored[piece].shape == array.shape:
                array[:] = stored[piece]
        if not are_counts_sound(counts := self._history[HISTORY["contact_count"]], self._fleet.tables):
            counts[:] = 0.0
        self._take(fixed_copy(self._variation))

    def _start_afresh(self) -> None:
        """Make what no pickle holds."""
        self._flat = stepping_model(self._robot, self._settings, self._has_friction_everywhere)
        self._outcomes, self._notices = np.zeros((self._count, len(OUTCOMES))), Notices(self._robot.name)
        self._sums = np.zeros((self._count, 3 * len(self._robot.links))), np.zeros((self._count, 1))
        self._pushes, self._line = (
            Pushes(self._flat.tree, self._count),
            DelayLine(self._count, len(self._robot.actuators)),
        )
        self._planned: tuple[list[Array], bool, dict[str, Array]] | None = None

    def __repr__(self) -> str:
        return f"<BatchSimulation of {self._robot.name!r}: {self._count} worlds at t = {self.time:.6g} s>"

    @property
    def robot(self) -> Robot:
        """The robot that is simulated."""
        return self._robot

    @property
    def worlds(self) -> int:
        """The number of worlds."""
        return self._count

    @property
    def dt(self) -> float:
        """The length of a step, in s."""
        return self._settings.dt

    @property
    def time(self) -> float:
        """The time since all worlds were last reset, in s."""
        return self._steps * self.dt

    @property
    def times(self) -> Array:
        """How long each world has run since its own reset (worlds), in s."""
        with self._lock:
            return read_only(self._history[HISTORY["steps"]][:, 0] * self.dt)

    @property
    def diverged(self) -> NDArray[np.bool_]:
        """Which worlds have stopped (worlds)."""
        with self._lock:
            return read_only(self._history[HISTORY["diverged"]][:, 0] > 0)

    @property
    def q(self) -> Array:
        """The positions (worlds×nq), in rad and m."""
        return self._live["q"]

    @q.setter
    def q(self, q: ArrayLike) -> None:
        self._assign("q", q)

    @property
    def v(self) -> Array:
        """The velocities (worlds×nv), in rad/s and m/s."""
        return self._live["v"]

    @v.setter
    def v(self, v: ArrayLike) -> None:
        self._assign("v", v)

    @property
    def tau(self) -> Array:
        """The applied torques and forces (worlds×nv), in N m and N. They persist."""
        return self._live["tau"]

    @tau.setter
    def tau(self, tau: ArrayLike) -> None:
        self._assign("tau", tau)

    @property
    def ctrl(self) -> Array:
        """The actuators' controls (worlds×actuators). They persist."""
        return self._live["ctrl"]

    @ctrl.setter
    def ctrl(self, ctrl: ArrayLike) -> None:
        self._assign("ctrl", ctrl)

    @property
    def mocap(self) -> Array:
        """The position in m and the quaternion that is wanted of each mocap link (worlds×M×7)."""
        return self._history[HISTORY["mocap"]].reshape(self._count, len(mocaps_of(self._robot).links), 7)

    @mocap.setter
    def mocap(self, mocap: ArrayLike) -> None:
        check_mocap(mocap := exactly("mocap", mocap, *self.mocap.shape[np.ndim(mocap) < 3 :]))
        with self._lock:
            self.mocap[:] = mocap

    @property
    def variation(self) -> Variation | None:
        """How the worlds differ, as a read-only copy. Assign a new one at any time; its arrays are read then."""
        return self._variation

    @variation.setter
    def variation(self, variation: Variation | None) -> None:
        with self._lock:
            self._take(fixed_copy(variation))
            self._wake(slice(None))

    @property
    def dynamics(self) -> Dynamics:
        """The robot's `Dynamics`, without the variation."""
        robot, gravity, ground = self._robot, self._settings.gravity, self._settings.ground
        return kept_with(robot, ("dynamics", gravity, ground), lambda: Dynamics(robot, gravity, ground=ground))

    def _wake(self, worlds: Any) -> None:
        self._history[HISTORY["sleep_group"]][worlds] = self._history[HISTORY["rest_time"]][worlds] = 0.0

    def _keep(self, inputs: dict[str, Array]) -> None:
        """Kernels trust these arrays' layout, so users get views, which cannot free or reshape them."""
        self._inputs, self._live = inputs, {name: array.view() for name, array in inputs.items()}

    def _assign(self, name: str, values: ArrayLike) -> None:
        with self._lock:
            self._inputs[name][:] = self._checked(name, values, self._count)

    def _take(self, variation: Variation | None) -> None:
        everywhere = self._has_friction_everywhere or (variation is not None and variation.joint_friction is not None)
        flat = stepping_model(self._robot, self._settings, everywhere)
        fields = written_out(variation, flat, self._count)
        constants = parameters_of(fields, flat)
        self._line.set_delays(delays_of(fields, self.dt))
        if everywhere != self._has_friction_everywhere:
            self._has_friction_everywhere, self._fleet, self._flat = everywhere, Fleet(flat.tables), flat
            self._history[HISTORY["impulse"]] = self._fleet.new_history(self._count)[HISTORY["impulse"]]
        state = self._history | {INPUTS[name]: self._inputs[name] for name in ("q", "v")}
        constants |= {INPUTS[name]: self._inputs[name] for name in ("tau", "ctrl")}
        results = {piece: self._outcomes[:, k, None] for k, piece in enumerate(OUTCOMES)}
        results |= dict(zip(SUMS, self._sums, strict=True)) if flat.tables.counts.get("Geom") else {}
        self._variation, self._planned = variation, None
        self._worlds = Worlds(self._count, state | constants, state | results)

    def _redraw(self, chosen: NDArray[np.int64], variation: Variation) -> None:
        """Vary some worlds anew, at a cost that goes by their number unless a field is new."""
        whole = written_out(self._variation, self._flat, self._count)
        rows = written_out(variation, self._flat, len(chosen), whole)
        added = written_out(None, self._flat, self._count, rows.keys() - whole.keys())
        for name, values in (whole := whole | added).items():
            values[chosen] = rows[name]
        if added:
            return self._take(fixed_copy(Variation(**whole)))
        for piece, values in parameters_of(rows, self._flat).items():
            self._worlds.loads[piece][chosen] = values
        self._variation = fixed_copy(Variation(**whole))
        self._line.set_delays(delays_of(whole, self.dt))
        return None

    def _next(self, steps: int) -> Worlds:
        """Return the worlds with the pushes and the late controls of so many steps."""
        worlds = self._worlds
        if self._pushes.loads:
            worlds = replace(worlds, loads=worlds.loads | self._pushes.loads)
        if (ctrl := self._line.arriving(self._inputs["ctrl"], steps)) is not None:
            worlds = replace(worlds, feeds={INPUTS["ctrl"]: ctrl})
        return worlds

    def step(self, n: int = 1) -> None:
        """Take `n` steps in every world. After Ctrl-C, `times` says how far each has come."""
        n = whole_number("n", n, 0)
        with self._lock:
            self._planned = None
            self._fleet.run(self._next(n), n, 1, self._threads)
            self._steps += n
            if n:
                self._pushes.loads, self._pushes.acted = {}, self._pushes.loads
            self._line.advance(self._inputs["ctrl"], n)
            self._notices.of_worlds(self._outcomes, self.dt)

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
        chosen, robot = self._chosen(worlds), self._robot
        key = None if keyframe is None else keyframe_named(robot, keyframe)
        start: dict[str, Any] = {"q": robot.rest_pose, "v": 0.0, "tau": 0.0, "ctrl": 0.0}
        start |= {"q": key.q, "v": key.v, "ctrl": key.ctrl} if key else {}
        start |= {
            name: self._checked(name, rows, len(chosen)) for name, rows in (("q", q), ("v", v)) if rows is not None
        }
        with self._lock:
            if variation is not None and len(chosen):
                self._redraw(chosen, variation)
            rows = self._fleet.blank | {INPUTS[name]: values for name, values in start.items()}
            if key:
                rows[HISTORY["activation"]] = key.activation[self._fleet.tables.values("Actuator", "control_index")]
                rows[HISTORY["mocap"]] = key.mocap.ravel()
            self._put(chosen, rows, np.nan)
            self._steps *= worlds is not None

    def restore_state(self, state: States, worlds: ArrayLike | None = None) -> None:
        """Let some worlds, by default all, go on from a `Simulation`'s saved state, or from one for each of them."""
        chosen = self._chosen(worlds)
        with self._lock:
            rows = rows_of_states(self._robot, self._settings, self._fleet, state)
            if (count := len(rows[INPUTS["q"]])) not in (1, len(chosen)):
                raise ValueError(f"{count} states were given for {len(chosen)} worlds")
            self._put(chosen, rows, rows[INPUTS["ctrl"]][:, None])
            self._steps = float(rows[HISTORY["steps"]][0, 0]) if worlds is None else self._steps

    def _chosen(self, worlds: ArrayLike | None) -> NDArray[np.int64]:
        return np.atleast_1d(np.arange(self._count)[slice(None) if worlds is None else _index(worlds)])

    def _put(self, chosen: NDArray[np.int64], rows: dict[Piece, Any], past_controls: Array | float) -> None:
        if PUSHES[0] in rows:
            self._pushes.start()
        arrays = self._history | self._pushes.loads | {INPUTS[name]: array for name, array in self._inputs.items()}
        for piece, array in arrays.items():
            array[chosen] = rows.get(piece, 0.0)
        for array in self._pushes.acted.values():
            array[chosen] = 0.0
        self._line.past[chosen], self._sums[1][chosen], self._planned = past_controls, 0.0, None

    def _checked(self, name: str, values: ArrayLike, count: int) -> Array:
        array, size = finite_array(name, values), self._inputs[name].shape[1]
        if array.shape not in ((size,), (count, size)):
            raise ValueError(f"{name} must have the shape {(count, size)} or {(size,)}, not {array.shape}")
        if name == "q":
            check_quaternions(self._robot, array)
        return array


def _index(worlds: ArrayLike) -> NDArray[Any]:
    index = np.asarray(worlds)
    return index if index.size else np.zeros(0, dtype=np.int64)
