"""`BatchSimulation`: many worlds that are stepped together."""

import threading
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.batch.fleet import Fleet, Worlds
from robosim.batch.variation import Variation, fixed_copy, parameters_of
from robosim.model.core import keyframe_named
from robosim.robot import Robot
from robosim.runtime.arguments import check_quaternions, finite_array, whole_number
from robosim.runtime.guards import Sealed, read_only
from robosim.runtime.memory import require_memory
from robosim.runtime.threads import thread_count
from robosim.sim.models import stepping_model
from robosim.sim.pieces import HISTORY, INPUTS, OUTCOMES
from robosim.sim.snapshots import are_counts_sound
from robosim.sim.statistics import Notices
from robosim.spatial import Array
from robosim.tables.settings import SimulationOptions, settings_for

_REBUILT = ("_fleet", "_worlds", "_live", "_lock", "_outcomes", "_notices")


class BatchSimulation(Sealed):
    """`worlds` copies of a robot, each of which moves as a lone `Simulation` with the same options would.

    `q`, `v`, `tau` and `ctrl` are live arrays with a first axis of worlds; one row may be assigned to all.
    `threads` defaults to the cores that the process may use, and changes no result. A world that diverges keeps
    its last good state and is flagged in `diverged`, until it is reset or given a new `q` or `v`.
    Calls from several threads take turns.
    """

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
        self._steps, self._outcomes, self._notices = 0, np.zeros((self._count, len(OUTCOMES))), Notices(robot.name)
        self.variation = variation
        self.reset()

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            state = {key: value for key, value in vars(self).items() if key not in _REBUILT}
            return state | {
                key: {k: array.copy() for k, array in state[key].items()} for key in ("_inputs", "_history")
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Kernels write to the arrays, and those of a pickle may be read-only, shared, or laid out for other tables."""
        vars(self).update(state, _lock=threading.RLock(), _notices=Notices(state["_robot"].name))
        self._outcomes = np.zeros((self._count, len(OUTCOMES)))
        self._fleet = Fleet(stepping_model(self._robot, self._settings, self._has_friction_everywhere).tables)
        self._keep({name: np.array(array, np.float64, order="C") for name, array in self._inputs.items()})
        stored, self._history = self._history, self._fleet.new_history(self._count)
        for piece, array in self._history.items():
            if piece in stored and stored[piece].shape == array.shape:
                array[:] = stored[piece]
        if not are_counts_sound(counts := self._history[HISTORY["contact_count"]], self._fleet.tables):
            counts[:] = 0.0
        self._take(fixed_copy(self._variation))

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
    def variation(self) -> Variation | None:
        """How the worlds differ, as a read-only copy. Assign a new one at any time; its arrays are read then."""
        return self._variation

    @variation.setter
    def variation(self, variation: Variation | None) -> None:
        with self._lock:
            self._take(fixed_copy(variation))
            self._history[HISTORY["sleep_group"]][:] = self._history[HISTORY["rest_time"]][:] = 0.0

    def _keep(self, inputs: dict[str, Array]) -> None:
        """Kernels trust these arrays' layout, so users get views, which cannot free or reshape them."""
        self._inputs, self._live = inputs, {name: array.view() for name, array in inputs.items()}

    def _assign(self, name: str, values: ArrayLike) -> None:
        with self._lock:
            self._inputs[name][:] = self._checked(name, values, self._count)

    def _take(self, variation: Variation | None) -> None:
        everywhere = self._has_friction_everywhere or (variation is not None and variation.joint_friction is not None)
        flat = stepping_model(self._robot, self._settings, everywhere)
        constants = parameters_of(variation or Variation(), flat, self._count)
        if everywhere != self._has_friction_everywhere:
            self._has_friction_everywhere, self._fleet = everywhere, Fleet(flat.tables)
            self._history[HISTORY["impulse"]] = self._fleet.new_history(self._count)[HISTORY["impulse"]]
        state = self._history | {INPUTS[name]: self._inputs[name] for name in ("q", "v")}
        constants |= {INPUTS[name]: self._inputs[name] for name in ("tau", "ctrl")}
        self._variation, self._worlds = (
            variation,
            Worlds(
                self._count,
                state | constants,
                state | {piece: self._outcomes[:, k, None] for k, piece in enumerate(OUTCOMES)},
            ),
        )

    def step(self, n: int = 1) -> None:
        """Take `n` steps in every world. After Ctrl-C, `times` says how far each has come."""
        n = whole_number("n", n, 0)
        with self._lock:
            self._fleet.run(self._worlds, n, 1, self._threads)
            self._steps += n
            self._notices.of_worlds(self._outcomes, self.dt)

    def reset(
        self,
        worlds: ArrayLike | None = None,
        q: ArrayLike | None = None,
        v: ArrayLike | None = None,
        keyframe: str | None = None,
    ) -> None:
        """Start some worlds afresh: an index, indices or a mask, and by default all.

        `q` and `v` have a row for each of them, or one for all. They default to the keyframe's, or else to rest.
        """
        chosen, robot = (
            np.atleast_1d(np.arange(self._count)[slice(None) if worlds is None else _index(worlds)]),
            self._robot,
        )
        key = None if keyframe is None else keyframe_named(robot, keyframe)
        start: dict[str, Any] = {"q": robot.rest_pose, "v": 0.0, "tau": 0.0, "ctrl": 0.0}
        start |= {"q": key.q, "v": key.v, "ctrl": key.ctrl} if key else {}
        start |= {
            name: self._checked(name, rows, len(chosen)) for name, rows in (("q", q), ("v", v)) if rows is not None
        }
        with self._lock:
            for name, values in start.items():
                self._inputs[name][chosen] = values
            for piece, array in self._history.items():
                array[chosen] = self._fleet.blank[piece]
            if key:
                order = self._fleet.tables.values("Actuator", "control_index")
                self._history[HISTORY["activation"]][chosen] = key.activation[order]
            self._steps *= worlds is not None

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
