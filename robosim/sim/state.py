"""`State`: everything that a simulation needs to go on bit for bit."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from robosim.files import StrPath
from robosim.robot import Robot
from robosim.spatial import Array, frozen
from robosim.trajectory.archives import StoredFileError, read_archive, write_archive

_VERSION = 2
_VECTORS = ("q", "v", "tau", "ctrl", "activation")
_SOLVER = "solver."
# Version 1 had other names for what the solver keeps, and a checksum of tables that are laid out otherwise now.
_SINCE_VERSION_2 = {
    **{name: f"Dof.{name}" for name in ("last_change", "trend", "last_push", "push_trend")},
    **{f"left_{name}": f"Dof.last_{name}" for name in ("position", "speed", "torque")},
    **{name: f"Mechanism.{name}" for name in ("rest_time", "sleep_group")},
    **{"steps": "steps_taken", "diverged": "has_diverged", "left_control": "Actuator.last_control"},
    **{"impulse": "ScalarConstraint.warm_impulse", "contact_count": "Geom.warm_start_count"},
    **{"contacts": "Scene.warm_starts", "glide": "Mocap.motion", "coupling_off": "Coupling.off"},
    **{"cycle_angle": "Cycle.angle", "cycle_off": "Cycle.off", "cycle_frame": "Cycle.second_frame"},
    "model": "model of version 1",
}


@dataclass(frozen=True, slots=True, eq=False)
class State:
    """What `Simulation.save_state` returns. Immutable and picklable.

    `robot` is the robot's name and `joints` its joints' names and types. `time` and `dt` are in s.
    `q` (nq), `v` and `tau` (nv), `ctrl` and `activation` (one an actuator) are read-only.
    """

    robot: str
    joints: tuple[str, ...]
    time: float
    dt: float
    q: Array
    v: Array
    tau: Array
    ctrl: Array
    activation: Array
    _solver: Mapping[str, Array] = field(repr=False)

    def __setstate__(self, values: list[Any]) -> None:
        State.__init__(self, *values[:-1], _migrated(values[-1]))  # type: ignore[call-arg]

    def save(self, path: StrPath) -> None:
        """Write a versioned `.npz` file, whole or not at all."""
        arrays = {"robot": self.robot, "joints": np.array(self.joints, dtype=str), "time": self.time, "dt": self.dt}
        arrays |= {name: getattr(self, name) for name in _VECTORS}
        write_archive(path, "state", _VERSION, arrays | {_SOLVER + name: array for name, array in self._solver.items()})

    @classmethod
    def load(cls, path: StrPath) -> "State":
        """Read a file that `save` wrote."""
        arrays = read_archive(path, "state", _VERSION, ("robot", "joints", "time", "dt", *_VECTORS))
        try:
            solver = {
                key.removeprefix(_SOLVER): frozen(array) for key, array in arrays.items() if key.startswith(_SOLVER)
            }
            q, v, tau, ctrl, activation = (frozen(arrays[name]) for name in _VECTORS)
            joints, time, dt = tuple(map(str, arrays["joints"])), float(arrays["time"]), float(arrays["dt"])
        except (TypeError, ValueError):
            raise StoredFileError(f"{os.fspath(path)}: the state is damaged") from None
        return cls(str(arrays["robot"]), joints, time, dt, q, v, tau, ctrl, activation, _migrated(solver))


def _migrated(solver: Mapping[str, Array]) -> dict[str, Array]:
    return {_SINCE_VERSION_2.get(name, name): array for name, array in solver.items()}


def joint_signature(robot: Robot) -> tuple[str, ...]:
    return tuple(f"{joint.name} ({joint.type.value})" for joint in robot.joints if joint.nv)


def check_owner(state: State, robot: Robot, joints: tuple[str, ...]) -> None:
    """Raise unless the state was saved from a robot of this name and these joints."""
    if not isinstance(state, State):
        raise TypeError(f"expected a State from save_state or State.load, not {type(state).__name__}")
    if state.robot != robot.name:
        raise StoredFileError(f"the state is of robot {state.robot!r}, not of {robot.name!r}")
    if state.joints != joints:
        odd = sorted(set(state.joints) ^ set(joints))
        detail = f"only one has joint {odd[0]}" if odd else "their joints are in another order"
        raise StoredFileError(f"the state is of another robot named {robot.name!r}: {detail}")
