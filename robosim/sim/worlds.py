"""The state of one world or of many: what `Simulation` and `BatchSimulation` set, switch, save and restore alike."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from robosim.kernels.queries.single import assign
from robosim.robot import Robot
from robosim.runtime.arguments import check_mocap, check_quaternions, exactly, finite_array
from robosim.runtime.guards import CalledOtherwise, read_only
from robosim.sim.fields import APPLIED, INPUTS, STATE, STATISTICS
from robosim.sim.models import SteppingModel
from robosim.sim.snapshots import Fields, activation_of
from robosim.sim.statistics import SolverWarnings, Statistics
from robosim.sim.switches import Switches
from robosim.spatial import Array


class _Input:
    """A live array, which may also be assigned whole."""

    def __init__(self, name: str, docstring: str) -> None:
        self._name, self.__doc__ = name, docstring

    def __get__(self, worlds: "Worlds", owner: type) -> Array:
        return self if worlds is None else worlds._live[self._name]

    def __set__(self, worlds: "Worlds", values: ArrayLike) -> None:
        with worlds._lock:
            if self._name == "q" or worlds._leading or not worlds._assign(worlds._fields[self._name], values):
                worlds._fields[self._name][...] = worlds._checked(self._name, values, worlds._leading)


class Worlds(ABC):
    """`_fields` holds an array for each of `sim.fields`, with a first axis of worlds if there are several.

    Whoever runs the kernels or writes to those arrays holds `_lock`.
    """

    __slots__ = "__weakref__", "_assign", "_fields", "_is_pushed", "_leading", "_live", "_lock", "_model", "_warnings"

    qpos, qvel, control = CalledOtherwise("q"), CalledOtherwise("v"), CalledOtherwise("ctrl")
    qfrc_applied, torque, qacc = CalledOtherwise("tau"), CalledOtherwise("tau"), CalledOtherwise("acceleration")

    q = _Input("q", "The positions (nq), in rad and m.")
    v = _Input("v", "The velocities (nv), in rad/s and m/s.")
    tau = _Input("tau", "The applied torques and forces (nv), in N m and N. They persist, and have no limit.")
    ctrl = _Input("ctrl", "The actuators' controls, one each. They persist.")

    def __init__(self, model: SteppingModel, fields: Fields) -> None:
        self._model, self._fields = model, fields
        self._leading: tuple[int, ...] = fields["q"].shape[:-1]
        self._lock, self._assign, self._is_pushed = threading.RLock(), assign.callable, False
        self._warnings = SolverWarnings(model.robot, model.settings.dt)
        # Kernels trust these arrays' layout, so users get views, which cannot free or reshape them.
        self._live = {name: fields[name].view() for name in INPUTS}
        self._live["mocap"] = fields["mocap"].reshape(*self._leading, fields["mocap"].shape[-1] // 7, 7)

    @abstractmethod
    def _changed(self) -> None:
        """Note that something other than an input was written."""

    @abstractmethod
    def _link_poses(self) -> Array: ...

    @property
    def robot(self) -> Robot:
        """The robot that is simulated."""
        return self._model.robot

    @property
    def dt(self) -> float:
        """The length of a step, in s."""
        return self._model.settings.dt

    @property
    def constraint_model(self) -> str:
        """How contacts, limits and loops hold: "rigid" or "soft"."""
        return "soft" if self._model.settings.is_soft else "rigid"

    @property
    def gravity(self) -> Array:
        """The acceleration of gravity (3), in m/s²."""
        return read_only(self._model.settings.gravity)

    @property
    def mocap(self) -> Array:
        """The position in m and the quaternion that is wanted of each mocap link (M×7), in the order of the links."""
        return self._live["mocap"]

    @mocap.setter
    def mocap(self, mocap: ArrayLike) -> None:
        check_mocap(mocap := exactly("mocap", mocap, *self.mocap.shape[-max(np.ndim(mocap), 2) :]))
        with self._lock:
            self.mocap[...] = mocap

    @property
    def activation(self) -> Array:
        """A read-only copy of the actuators' filtered or integrated controls; zero for those that have none."""
        with self._lock:
            return read_only(activation_of(self._model, self._fields["Actuator.activation"]))

    @property
    def acceleration(self) -> Array:
        """The acceleration in the last step (nv), in rad/s² and m/s², as a read-only copy; zero before the first."""
        with self._lock:
            changes = np.where(self._fields["has_diverged"] > 0, 0.0, self._fields["Dof.last_change"])
            return read_only(changes[..., self._model.dof_indices] / self.dt)

    @property
    def statistics(self) -> Statistics:
        """What the solver has done since the last reset: `steps`, `unconverged`, `iterations` and `pair_tests`."""
        with self._lock:
            counts = (self._fields[name][..., 0].astype(int) for name in STATISTICS[:4])
            return Statistics(*map(self._plain, counts))

    def set_ctrl(self, controls: Mapping[str, ArrayLike]) -> None:
        """Set entries of `ctrl` by actuator name. In a batch, each takes one number, or one for each world."""
        given = {self.robot.actuator(name).index: values for name, values in controls.items()}
        columns = {k: exactly("controls", values, *self._leading[: np.ndim(values)]) for k, values in given.items()}
        with self._lock:
            for index, column in columns.items():
                self._fields["ctrl"][..., index] = column

    def is_active(self, name: str) -> Any:
        """Say whether a cycle or coupling holds."""
        with self._lock:
            return self._plain(self._switches().are_active(name).reshape(self._leading))

    def set_active(self, name: str, flag: ArrayLike, here: bool = False, worlds: ArrayLike | None = None) -> None:
        """Switch a cycle or coupling on or off. With `here`, a cycle holds its links as they now are to each other.

        A batch does so in some `worlds`, by default all, with one flag or one for each of them.
        """
        chosen = self._chosen(worlds)
        flags = exactly("flag", flag, *(len(chosen),) * (np.ndim(flag) > 0)) != 0
        with self._lock:
            poses = (lambda: self._link_poses().reshape(-1, len(self.robot.links), 4, 4)) if here else None
            self._switches().switch(name, flags, chosen, poses)
            self._wake(chosen)

    def _plain(self, values: Any) -> Any:
        """Return an array with an entry for each world, or for a lone one a number."""
        return values if self._leading else values.item()

    def _rows(self, name: str) -> Array:
        return self._fields[name] if self._leading else self._fields[name][None]

    def _chosen(self, worlds: ArrayLike | None) -> Any:
        """Return the indices of an index, indices or a mask."""
        index = slice(None) if worlds is None else np.asarray(worlds) if np.size(worlds) else np.zeros(0, int)
        return np.atleast_1d(np.arange(len(self._rows("q")))[index])

    def _times(self) -> Array:
        return self._fields["start_time"][..., 0] + self._fields["steps_taken"][..., 0] * self.dt

    def _switches(self) -> Switches:
        return Switches(self._model.flat, self._rows)

    def _wake(self, worlds: Any) -> None:
        self._rows("Mechanism.sleep_group")[worlds] = self._rows("Mechanism.rest_time")[worlds] = 0.0
        self._changed()

    def _checked(self, name: str, values: ArrayLike, leading: tuple[int, ...]) -> Array:
        array, size = finite_array(name, values), self._fields[name].shape[-1]
        if array.shape not in (shapes := dict.fromkeys([(*leading, size), (size,)])):
            raise ValueError(f"{name} must have the shape {' or '.join(map(str, shapes))}, not {array.shape}")
        if name == "q":
            check_quaternions(self.robot, array)
        return array

    def _push(self, link: int, rows: slice, vectors: Array) -> None:
        """Add to these of the six entries of a link's applied force and torque."""
        with self._lock:
            self._fields["applied"][..., 6 * link : 6 * link + 6][..., rows] += vectors
            self._is_pushed = True
            self._changed()

    def _spend_forces(self) -> None:
        """The applied forces have acted through a call."""
        applied, last = (self._fields[name] for name in APPLIED)
        last[...], applied[...], self._is_pushed = applied, 0.0, bool(applied.any())
        self._changed()

    def _get(self, world: Any) -> Fields:
        return {name: self._fields[name][world].ravel() for name in (*STATE, *APPLIED * self._is_pushed)}

    def _put(self, worlds: Any, fields: Fields) -> None:
        self._is_pushed |= not fields.keys().isdisjoint(APPLIED)
        for name in (*STATE, *APPLIED * self._is_pushed, "summed_steps"):
            array, values = self._fields[name], fields.get(name, 0.0)
            array[worlds] = values if array.ndim == len(self._leading) + 1 else np.reshape(values, array.shape)
        self._changed()

    def _reset(self, worlds: Any, fields: Fields) -> None:
        self._put(worlds, fields)
        for name in STATISTICS:
            self._fields[name][worlds] = 0.0

    def _give_warnings(self) -> None:
        self._warnings.give({name: self._fields[name] for name in STATISTICS}, self._times())
