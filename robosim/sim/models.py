"""A robot's tables for given options, built once and kept for as long as the robot is."""

from robosim.model.keeping import kept_with
from robosim.model.robot import Robot
from robosim.sim.proximity import Proximity
from robosim.tables.build import Flattened, for_dynamics, for_stepping
from robosim.tables.settings import Settings


def dynamics_model(robot: Robot, gravity: tuple[float, float, float]) -> Flattened:
    return kept_with(robot, ("dynamics", gravity), lambda: for_dynamics(robot, gravity))


def stepping_model(robot: Robot, settings: Settings, friction_everywhere: bool = False) -> Flattened:
    def make() -> Flattened:
        wants_self_contact = settings.self_collision and "contacts" not in settings.disabled
        excluded = Proximity(robot).overlapping_at_rest if wants_self_contact else ()
        return for_stepping(robot, settings, excluded, friction_everywhere)

    return kept_with(robot, (settings, friction_everywhere), make)
