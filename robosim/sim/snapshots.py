"""Between a `State` and the fields of one world."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from robosim.description.drives import MOTOR_STATES
from robosim.model.core import keyframe_named
from robosim.runtime.arguments import check_mocap, check_quaternions, exactly
from robosim.sim.fields import HISTORY, INPUTS, STATE
from robosim.sim.models import SteppingModel
from robosim.sim.state import State, check_owner, joint_signature
from robosim.sim.stored_options import settings_of, stored_options
from robosim.spatial import Array, frozen
from robosim.tables.delays import fitted_history
from robosim.trajectory.archives import StoredFileError

Fields = dict[str, Array]

_ACTIVATION, _FRAMES = "Actuator.activation", "Cycle.second_frame"
_OF_MOTORS = tuple(f"Motor.{name}" for name in MOTOR_STATES)
# These outlast other options.
_LASTING = "mocap", "Mocap.motion", "Cycle.angle", "Cycle.off", "Coupling.off", _FRAMES, *_OF_MOTORS
_LEARNT = tuple(name for name in STATE if name not in (*INPUTS, _ACTIVATION, HISTORY, *_LASTING))
_MAY_BE_NAN = "Dof.last_position", "Dof.last_speed", "Dof.last_torque", "Actuator.last_control"


class Snapshot(NamedTuple):
    """A world's state. `applied` and `last_applied` are among the `fields` only if they are not zero."""

    fields: Fields
    factors: dict[int, Array]  # The linear and the angular one (2×3), by link.


def activation_of(model: SteppingModel, activations: Array) -> Array:
    """Return them in the order of `ctrl`."""
    ordered = np.zeros((*activations.shape[:-1], len(model.robot.actuators)))
    ordered[..., model.control_indices] = activations
    return ordered


def start_of(model: SteppingModel, keyframe: str | None) -> Fields:
    """Return the fields at rest, or at a keyframe."""
    if keyframe is None:
        return model.blank
    key = keyframe_named(model.robot, keyframe)
    fields = {"q": key.q, "v": key.v, "ctrl": key.ctrl, _ACTIVATION: key.activation[model.control_indices]}
    return model.blank | fields | ({"mocap": key.mocap.ravel()} if key.mocap.size else {})


def state_of(model: SteppingModel, snapshot: Snapshot) -> State:
    fields, factors = snapshot
    solver = {name: frozen(fields[name]) for name in (*_LASTING, *_LEARNT, HISTORY)} | {
        "checksum": frozen(model.checksum)
    }
    # A cycle's frame is the robot's own, and stored as zeros, unless `set_active` has moved it.
    is_moved = (fields[_FRAMES] != model.blank[_FRAMES]).reshape(-1, 12).any(axis=1)
    solver[_FRAMES] = frozen(fields[_FRAMES] * is_moved.repeat(12))
    applied, acted = (fields.get(name, np.zeros(0)).reshape(-1, 2, 3) for name in ("applied", "last_applied"))
    forced = sorted({*np.flatnonzero(applied.any(axis=(1, 2))).tolist(), *factors})
    pairs = [(applied[k] if applied.size else np.zeros((2, 3)), factors.get(k, np.ones((2, 3)))) for k in forced]
    solver |= {"forced_links": frozen(forced), "link_forces": frozen([np.vstack(pair) for pair in pairs])}
    links = np.flatnonzero(acted.any(axis=(1, 2)))
    solver |= {"acted_links": frozen(links), "acted_forces": frozen(acted[links]), **stored_options(model.settings)}
    dt, q, v, tau, ctrl = model.settings.dt, *(frozen(fields[name]) for name in INPUTS)
    time = fields["start_time"].item() + fields["steps_taken"].item() * dt
    activation = frozen(activation_of(model, fields[_ACTIVATION]))
    return State(model.robot.name, joint_signature(model.robot), time, dt, q, v, tau, ctrl, activation, solver)


def is_of_model(state: State, model: SteppingModel) -> bool:
    """Say whether a state is of the same robot and options. One from an earlier release is judged by its form."""
    solver, settings = state._solver, settings_of(state)
    if "checksum" in solver:
        return solver["checksum"].tolist() == model.checksum and state.dt == model.settings.dt
    fits = all(solver[name].size == model.blank[name].size for name in _LEARNT if name in solver)
    return fits and "steps_taken" in solver and state.dt == model.settings.dt and settings in (None, model.settings)


def is_unchangeable(state: State) -> bool:
    arrays = state.q, state.v, state.tau, state.ctrl, state.activation
    return all(isinstance(array, np.ndarray) and array.base is None and not array.flags.writeable for array in arrays)


def snapshot_of(model: SteppingModel, state: State) -> Snapshot:
    """Check a state. What the solver had learnt is taken only from the same robot under the same options."""
    robot, blank = model.robot, model.blank
    check_owner(state, robot, joint_signature(robot))
    fields = {name: exactly(f"the state's {name}", getattr(state, name), len(blank[name])) for name in INPUTS}
    activation = exactly("the state's activation", state.activation, len(robot.actuators))
    check_quaternions(robot, fields["q"])
    fields = blank | fields | _learnt(model, state) | _lasting(model, state._solver)
    fields[_ACTIVATION], time = activation[model.control_indices], exactly("the state's time", state.time)
    if fields["start_time"] + fields["steps_taken"] * model.settings.dt != time:
        fields |= {"start_time": time.reshape(1), "steps_taken": np.zeros(1)}
    history = np.ravel(state._solver.get(HISTORY, ()))
    if history.size % max(len(robot.actuators), 1):
        raise StoredFileError("the state is damaged: its past controls do not fit the actuators")
    fields[HISTORY] = fitted_history(history, blank[HISTORY].size, fields["ctrl"])
    check_mocap(fields["mocap"].reshape(-1, 7))
    forced, acted = (
        _by_link(model, state, "forced_links", "link_forces", 4),
        _by_link(model, state, "acted_links", "acted_forces", 2),
    )
    for name, by_link in (("applied", forced), ("last_applied", acted)):
        for link, vectors in by_link.items():
            fields.setdefault(name, np.zeros(6 * len(robot.links)))[6 * link : 6 * link + 6] = vectors[:2].ravel()
    return Snapshot(fields, {link: vectors[2:] for link, vectors in forced.items() if (vectors[2:] != 1).any()})


def _lasting(model: SteppingModel, solver: Mapping[str, Array]) -> Fields:
    blank, names = model.blank, [name for name in _LASTING if name in solver]
    if "Cycle.off" not in solver and blank["Cycle.off"].any():  # It is from when inactive cycles had no rows.
        names = [name for name in names if name != "Cycle.angle"]
    fields = {name: exactly(f"the state's {name}", np.ravel(solver[name]), len(blank[name])) for name in names}
    if _FRAMES in fields:
        fields[_FRAMES] = np.where(
            fields[_FRAMES].reshape(-1, 12).any(axis=1).repeat(12), fields[_FRAMES], blank[_FRAMES]
        )
    return fields


def _learnt(model: SteppingModel, state: State) -> Fields:
    if not is_of_model(state, model):
        return {}
    fields = {name: np.ravel(state._solver.get(name, model.blank[name])) for name in _LEARNT}
    for name, values in fields.items():
        if values.size != model.blank[name].size or not (name in _MAY_BE_NAN or np.isfinite(values).all()):
            raise StoredFileError("the state is damaged: what it holds for the solver does not fit, or is not finite")
    # Kernels take the numbers of warm starts as indices. What fell asleep under unknown options may not be at rest.
    counts, slots = fields["Geom.warm_start_count"], model.tables.values("Geom", "warm_starts").reshape(-1, 2)[:, 1]
    may_sleep = (model.settings.sleeping and settings_of(state)) or not fields["Mechanism.sleep_group"].any()
    return fields if may_sleep and ((counts >= 0) & (counts <= slots)).all() else {}


def _by_link(model: SteppingModel, state: State, keys: str, values: str, count: int) -> dict[int, Array]:
    links = state._solver.get(keys, np.zeros(0))
    if not links.size:
        return {}
    vectors = exactly("the state's forces", state._solver.get(values, ()), links.size, count, 3)
    if not np.isin(links, np.arange(len(model.robot.links))).all():
        raise ValueError("the state has forces on links that this robot lacks")
    return dict(zip(links.ravel().astype(int).tolist(), vectors.copy(), strict=True))
