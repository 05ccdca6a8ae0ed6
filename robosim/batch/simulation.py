"""`BatchSimulation`: many worlds that are stepped together."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robosim.batch.fleet import Fleet, Worlds
from robosim.batch.variation import Variation, parameters_of
from robosim.model.robot import Robot, keyframe_named
from robosim.sim.arguments import check_quaternions, finite_array, whole_number
from robosim.sim.memory import require_memory
from robosim.sim.models import stepping_model
from robosim.sim.pieces import HISTORY, INPUTS, WIDEST_ERROR
from robosim.sim.stepper import warn_if_open
from robosim.sim.threads import thread_count
from robosim.spatial import Array
from robosim.tables.settings import SimulationOptions, settings_for


class BatchSimulation:
    """`worlds` copies of a robot, each of which moves as a lone `Simulation` with the same options would.

    `q`, `v`, `tau` and `ctrl` are live arrays with a first axis of worlds; one row may be assigned to all.
    `threads` defaults to the cores that the process may use, and changes no result. A world that diverges keeps
    its last good state and is flagged in `diverged`, until it is reset or given a new `q` or `v`.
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
        self._settings = settings_for(robot, **options)
        self._robot, self._count, self._threads = robot, whole_number("worlds", worlds, 1), thread_count(threads)
        self._has_friction_everywhere = variation is not None and variation.joint_friction is not None
        self._fleet = Fleet(stepping_model(robot, self._settings, self._has_friction_everywhere).tables)
        sizes = robot.nq, robot.nv, robot.nv, len(robot.actuators)
        reals = self._count * (sum(sizes) + self._fleet.history_size)
        require_memory(reals, f"the state of {self._count:,} worlds", "use fewer at a time")
        self._inputs = {name: np.zeros((self._count, size)) for name, size in zip(INPUTS, sizes, strict=True)}
        self._history = self._fleet.new_history(self._count)
        self._steps, self._errors, self._has_warned = 0, np.zeros((self._count, 1)), False
        self.variation = variation
        self.reset()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_fleet", "_worlds")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._fleet = Fleet(stepping_model(self._robot, self._settings, self._has_friction_everywhere).tables)
        self._take(self._variation)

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
        return self._history[HISTORY["steps"]][:, 0] * self.dt

    @property
    def diverged(self) -> NDArray[np.bool_]:
        """Which worlds have stopped (worlds)."""
        return self._history[HISTORY["diverged"]][:, 0] > 0

    @property
    def q(self) -> Array:
        """The positions (worlds×nq), in rad and m."""
        return self._inputs["q"]

    @q.setter
    def q(self, q: ArrayLike) -> None:
        self._inputs["q"][:] = self._checked("q", q, self._count)

    @property
    def v(self) -> Array:
        """The velocities (worlds×nv), in rad/s and m/s."""
        return self._inputs["v"]

    @v.setter
    def v(self, v: ArrayLike) -> None:
        self._inputs["v"][:] = self._checked("v", v, self._count)

    @property
    def tau(self) -> Array:
        """The applied torques and forces (worlds×nv), in N m and N. They persist."""
        return self._inputs["tau"]

    @tau.setter
    def tau(self, tau: ArrayLike) -> None:
        self._inputs["tau"][:] = self._checked("tau", tau, self._count)

    @property
    def ctrl(self) -> Array:
        """The actuators' controls (worlds×actuators). They persist."""
        return self._inputs["ctrl"]

    @ctrl.setter
    def ctrl(self, ctrl: ArrayLike) -> None:
        self._inputs["ctrl"][:] = self._checked("ctrl", ctrl, self._count)

    @property
    def variation(self) -> Variation | None:
        """How the worlds differ. Assign a new one at any time; its arrays are read then."""
        return self._variation

    @variation.setter
    def variation(self, variation: Variation | None) -> None:
        self._take(variation)
        self._history[HISTORY["sleep_group"]][:] = self._history[HISTORY["rest_time"]][:] = 0.0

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
            Worlds(self._count, state | constants, state | {WIDEST_ERROR: self._errors}),
        )

    def step(self, n: int = 1) -> None:
        """Take `n` steps in every world. After Ctrl-C, `times` says how far each has come."""
        self._fleet.run(self._worlds, whole_number("n", n, 0), 1, self._threads)
        self._steps += n
        worst = int(self._errors.argmax())
        self._has_warned = self._has_warned or warn_if_open(self._robot, self._errors.item(worst), f"in world {worst}")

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
        for name, values in start.items():
            self._inputs[name][chosen] = values
        for piece, array in self._history.items():
            array[chosen] = self._fleet.blank[piece]
        if key:
            self._history[HISTORY["activation"]][chosen] = key.activation[
                self._fleet.tables.values("Actuator", "control_index")
            ]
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
