"""A simulation's options as arrays, by the names under which a state stores them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from robosim.runtime.arguments import exactly
from robosim.sim.state import State
from robosim.spatial import Array, frozen
from robosim.tables.settings import FEATURES, Settings
from robosim.tables.solver_constants import MAX_ITERATIONS, TOLERANCE
from robosim.trajectory.archives import StoredFileError

_SELF_COLLISION = {None: -1.0, False: 0.0, True: 1.0}


def stored_options(settings: Settings) -> Mapping[str, Array]:
    self_collision = _SELF_COLLISION[None if settings.self_collision is None else bool(settings.self_collision)]
    return {
        "option.gravity": frozen(settings.gravity),
        "option.switches": frozen([settings.uses_rk4, settings.ground, settings.sleeping, self_collision]),
        "option.disabled": frozen([feature in settings.disabled for feature in FEATURES]),
        "option.solver": frozen([settings.tolerance, settings.max_iterations]),
        "option.soft": frozen(settings.is_soft),
    }


def settings_of(state: State) -> Settings | None:
    """Return the options that a state was saved with, or None if it is too old to hold them."""
    stored = state._solver
    if "option.gravity" not in stored:
        return None
    try:
        x, y, z = exactly("gravity", stored["option.gravity"], 3).tolist()
        uses_rk4, ground, sleeping, self_collision = exactly("switches", stored["option.switches"], 4).tolist()
        tolerance, iterations = exactly("solver", stored.get("option.solver", (TOLERANCE, MAX_ITERATIONS)), 2).tolist()
        flags, is_soft = stored["option.disabled"], bool(stored.get("option.soft", False))
        disabled = frozenset(feature for feature, is_off in zip(FEATURES, flags, strict=True) if is_off)
    except (KeyError, TypeError, ValueError):
        raise StoredFileError("the state is damaged: its options cannot be read") from None
    collides = None if self_collision < 0 else bool(self_collision)
    physics = state.dt, bool(uses_rk4), (x, y, z), bool(ground), disabled, collides
    return Settings(*physics, bool(sleeping), tolerance, int(iterations), is_soft)


class StoredController(NamedTuple):
    """The `name` of a run's controller, and its `rate` in Hz, or None if it is called before each step."""

    name: str
    rate: float | None


def with_controller(state: State, controller: StoredController) -> State:
    """Return the state with a note of the controller that it needs to go on."""
    numbers = frozen([controller.rate or 0.0, *controller.name.encode(errors="replace")])
    return replace(state, _solver={**state._solver, "option.controller": numbers})


def controller_of(state: State) -> StoredController | None:
    """Return the controller that a state has a note of."""
    if "option.controller" not in state._solver:
        return None
    try:
        rate, *letters = state._solver["option.controller"].tolist()
        return StoredController(bytes(map(int, letters)).decode(), float(rate) or None)
    except (OverflowError, TypeError, ValueError):
        raise StoredFileError("the state is damaged: its controller cannot be read") from None
