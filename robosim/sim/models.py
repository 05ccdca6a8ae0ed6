"""A robot's tables for given options, built once and kept for as long as the robot is."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from robosim.model.robot import Robot
from robosim.sim.proximity import Proximity
from robosim.tables.build import Flattened, for_dynamics, for_stepping
from robosim.tables.settings import Settings

_Kept = TypeVar("_Kept")
_MOST_KEPT = 16


def kept_with(robot: Robot, key: Hashable, make: Callable[[], _Kept]) -> _Kept:
    """Return what `make` gave for this robot and key before. It refers to the robot, so a weak map would not do."""
    kept: dict[Hashable, _Kept] = vars(robot).setdefault("_kept", {})
    if (found := kept.get(key)) is None:
        if len(kept) >= _MOST_KEPT:
            kept.clear()
        found = kept[key] = make()
    return found


def dynamics_model(robot: Robot, gravity: tuple[float, float, float]) -> Flattened:
    return kept_with(robot, ("dynamics", gravity), lambda: for_dynamics(robot, gravity))


def stepping_model(robot: Robot, settings: Settings, friction_everywhere: bool = False) -> Flattened:
    def make() -> Flattened:
        wants_self_contact = settings.self_collision and "contacts" not in settings.disabled
        excluded = Proximity(robot).overlapping_at_rest if wants_self_contact else ()
        return for_stepping(robot, settings, excluded, friction_everywhere)

    return kept_with(robot, (settings, friction_everywhere), make)
