"""Between a running simulation and a `State`."""

import zlib
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from robosim.model.keeping import kept_with
from robosim.runtime.arguments import check_mocap, check_quaternions, exactly
from robosim.sim.link_forces import LinkForces
from robosim.sim.pieces import HISTORY, SUMS
from robosim.sim.state import State, check_owner, joint_signature
from robosim.sim.stepper import Stepper
from robosim.sim.stored_options import stored_options
from robosim.spatial import Array, frozen
from robosim.tables.pools import Tables
from robosim.trajectory.archives import StoredFileError

_LASTING = "cycle_angle", "mocap", "glide", "cycle_off", "coupling_off"  # These outlast a change of options.
_NEWER = "last_push", "push_trend", "energy_balance", "withheld_energy"
_LEARNT = (*HISTORY.keys() - {"activation", "cycle_frame", *_LASTING, *_NEWER}, "start_time")


def activation_of(stepper: Stepper) -> Array:
    activation = np.zeros(len(stepper.robot.actuators))
    activation[stepper.control_indices] = stepper.history["activation"].ravel()
    return activation


def snapshot(stepper: Stepper, forces: LinkForces) -> State:
    solver = {name: frozen(array) for name, array in stepper.history.items() if name != "activation"}
    solver["cycle_frame"] = frozen(
        solver["cycle_frame"] * (solver["cycle_frame"] != stepper.own_frames).any(1, keepdims=True)
    )
    solver |= {
        **kept_with(stepper.robot, ("origin", stepper.flat), lambda: _origin(stepper)),
        "start_time": frozen(stepper.start_time),
        "forced_links": frozen(list(forces.by_link)),
        "link_forces": frozen(list(forces.by_link.values())),
        "acted_links": frozen(list(forces.acted)),
        "acted_forces": frozen(list(forces.acted.values())),
    }
    q, v, tau, ctrl = map(frozen, stepper.inputs.values())
    robot = stepper.robot
    return State(
        robot.name,
        joint_signature(robot),
        stepper.time,
        stepper.settings.dt,
        q,
        v,
        tau,
        ctrl,
        frozen(activation_of(stepper)),
        solver,
    )


def _origin(stepper: Stepper) -> dict[str, Array]:
    return {"model": frozen(_checksum(stepper.flat.tables)), **stored_options(stepper.settings)}


def _checksum(tables: Tables) -> int:
    columns = [column for _, record in sorted(tables.columns.items()) for _, column in sorted(record.items())]
    arrays = [tables.integers, *(reals for _, reals in tables.initial_reals), *(a for pair in columns for a in pair)]
    return zlib.crc32(b"".join(array.tobytes() for array in arrays))


def is_of_same_model(state: State, other: State) -> bool:
    """Say whether two states come from the same robot and options. One that is too old to say is judged by its form."""
    ours, theirs = state._solver, other._solver
    if "model" in ours and "model" in theirs and ours["model"].tolist() != theirs["model"].tolist():
        return False
    return state.dt == other.dt and all(
        name in ours and name in theirs and ours[name].shape == theirs[name].shape for name in _LEARNT
    )


class Restorable(NamedTuple):
    """A state that has been checked against a simulation, as what goes into each of its arrays."""

    state: State
    copies: list[tuple[Array, Array]]
    start_time: float
    by_link: dict[int, Array]
    acted: dict[int, Array]

    @property
    def is_lasting(self) -> bool:
        """Whether nothing can change the state, so that it need not be checked again."""
        arrays = self.state.q, self.state.v, self.state.tau, self.state.ctrl, self.state.activation
        return all(
            isinstance(array, np.ndarray) and array.base is None and not array.flags.writeable for array in arrays
        )


def restore(stepper: Stepper, forces: LinkForces, checked: Restorable) -> None:
    for view, values in checked.copies:
        view[...] = values
    stepper.start_time = checked.start_time
    if stepper.time != checked.state.time:  # The state was changed by hand.
        stepper.set_time(float(checked.state.time))
    stepper.machine.assign(is_fresh=True)
    forces.replace({link: vectors.copy() for link, vectors in checked.by_link.items()}, checked.acted)


def restorable(stepper: Stepper, state: State, blank: State) -> Restorable:
    """Check a state. What the solver had learnt is taken only from the same robot under the same options."""
    check_owner(state, stepper.robot, blank.joints)
    inputs = {
        name: exactly(f"the state's {name}", getattr(state, name), len(view)) for name, view in stepper.inputs.items()
    }
    activation = exactly("the state's activation", state.activation, len(stepper.robot.actuators))
    check_quaternions(stepper.robot, inputs["q"])
    time, by_link = (
        float(exactly("the state's time", state.time)),
        _by_link(stepper, state, "forced_links", "link_forces", 4),
    )
    acted = _by_link(stepper, state, "acted_links", "acted_forces", 2)
    solver = state._solver if _fits(stepper, state, blank) else blank._solver
    kept = {**solver, **{name: _optional(solver, blank, name) for name in _NEWER}, **_lasting(stepper, state, blank)}
    kept["activation"] = activation[stepper.control_indices, None]
    check_mocap(kept["mocap"].reshape(-1, 7))
    copies = [(view, inputs[name]) for name, view in stepper.inputs.items()]
    copies += [(view, kept[name]) for name, view in stepper.history.items() if view.size]
    copies.append((SUMS[1].of(stepper.machine), np.zeros(())))
    return Restorable(state, copies, float(solver["start_time"]) if solver is state._solver else time, by_link, acted)


def _lasting(stepper: Stepper, state: State, blank: State) -> dict[str, Array]:
    """A cycle's frame is the robot's own, unless `set_active` has moved it."""
    solver = dict(state._solver)
    if "cycle_off" not in solver and blank._solver["cycle_off"].any():  # It is from when inactive ones had no rows.
        solver.pop("cycle_angle", None)
    kept = {name: _optional(solver, blank, name) for name in (*_LASTING, "cycle_frame")}
    kept["cycle_frame"] = np.where(kept["cycle_frame"].any(1, keepdims=True), kept["cycle_frame"], stepper.own_frames)
    return kept


def _optional(solver: Mapping[str, Array], blank: State, name: str) -> Array:
    """Return a piece that older states lack."""
    unused = blank._solver[name]
    return exactly(f"the state's {name.replace('_', ' ')}", solver[name], *unused.shape) if name in solver else unused


def _fits(stepper: Stepper, state: State, blank: State) -> bool:
    solver = state._solver
    if not is_of_same_model(state, blank):
        return False
    if not all(np.isfinite(solver[name]).all() for name in _LEARNT if not name.startswith("left_")):
        raise StoredFileError("the state is damaged: what it holds for the solver is not finite")
    # What fell asleep under unknown options may not be at rest under these.
    can_sleep = (stepper.settings.sleeping and "model" in solver) or not solver["sleep_group"].any()
    return can_sleep and are_counts_sound(solver["contact_count"].ravel(), stepper.flat.tables)


def are_counts_sound(counts: Array, tables: Tables) -> bool:
    """Kernels take the numbers of remembered contacts as indices."""
    slots = tables.values("Geom", "memories").reshape(-1, 2)[:, 1]
    return bool(((counts >= 0) & (counts <= slots)).all())


def _by_link(stepper: Stepper, state: State, keys: str, values: str, count: int) -> dict[int, Array]:
    links = state._solver.get(keys, np.zeros(0))
    if not links.size:
        return {}
    vectors = exactly("the state's forces", state._solver.get(values, ()), links.size, count, 3)
    if not np.isin(links, np.arange(len(stepper.robot.links))).all():
        raise ValueError("the state has forces on links that this robot lacks")
    return dict(zip(links.ravel().astype(int).tolist(), vectors.copy(), strict=True))
