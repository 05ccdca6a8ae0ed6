"""Between a running simulation and a `State`."""

import numpy as np

from robosim.sim.archives import StoredFileError
from robosim.sim.arguments import check_quaternions, exactly
from robosim.sim.link_forces import LinkForces
from robosim.sim.state import State, check_owner, joint_signature
from robosim.sim.stepper import Stepper
from robosim.spatial import Array, frozen


def activation_of(stepper: Stepper) -> Array:
    activation = np.zeros(len(stepper.robot.actuators))
    activation[stepper.control_indices] = stepper.history["activation"].ravel()
    return activation


def snapshot(stepper: Stepper, forces: LinkForces) -> State:
    solver = {name: frozen(array) for name, array in stepper.history.items() if name != "activation"}
    solver |= {
        "start_time": frozen(stepper.start_time),
        "forced_links": frozen(list(forces.by_link)),
        "link_forces": frozen(list(forces.by_link.values())),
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


def restore(stepper: Stepper, forces: LinkForces, state: State, blank: State) -> None:
    """Put a state in. What the solver had learnt is taken only if this simulation's options give it the same form."""
    check_owner(state, stepper.robot, blank.joints)
    inputs = {
        name: exactly(f"the state's {name}", getattr(state, name), len(view)) for name, view in stepper.inputs.items()
    }
    activation = exactly("the state's activation", state.activation, len(stepper.robot.actuators))
    check_quaternions(stepper.robot, inputs["q"])
    time, by_link = float(exactly("the state's time", state.time)), _link_forces(stepper, state)
    solver = state._solver if _fits(stepper, state, blank) else blank._solver
    for name, view in stepper.inputs.items():
        view[:] = inputs[name]
    for name, view in stepper.history.items():
        view[...] = activation[stepper.control_indices, None] if name == "activation" else solver[name]
    stepper.start_time = float(solver["start_time"]) if solver is state._solver else time
    if stepper.time != time:  # The state was changed by hand.
        stepper.set_time(time)
    stepper.machine.world["is_fresh"] = True
    forces.replace(by_link)


def _fits(stepper: Stepper, state: State, blank: State) -> bool:
    solver, names = state._solver, (*stepper.history.keys() - {"activation"}, "start_time")
    if not all(name in solver and solver[name].shape == blank._solver[name].shape for name in names):
        return False
    if not all(np.isfinite(solver[name]).all() for name in names if not name.startswith("left_")):
        raise StoredFileError("the state is damaged: what it holds for the solver is not finite")
    # Kernels take these counts as indices.
    counts = solver["contact_count"].ravel()
    are_counts_sound = bool(((counts >= 0) & (counts <= stepper.memory_slots)).all())
    can_sleep = stepper.settings.sleeping or not solver["sleep_group"].any()
    return are_counts_sound and can_sleep and state.dt == stepper.settings.dt


def _link_forces(stepper: Stepper, state: State) -> dict[int, Array]:
    links = state._solver.get("forced_links", np.zeros(0))
    if not links.size:
        return {}
    vectors = exactly("the state's forces", state._solver.get("link_forces", ()), links.size, 4, 3)
    if not np.isin(links, np.arange(len(stepper.robot.links))).all():
        raise ValueError("the state has forces on links that this robot lacks")
    return dict(zip(links.ravel().astype(int).tolist(), vectors.copy(), strict=True))
