"""A robot's tables for given options, built once and kept for as long as the robot is."""

from robosim.collision.proximity import proximity_of
from robosim.diagnostics import warn_of_findings
from robosim.model.keeping import kept_with
from robosim.robot import Robot
from robosim.tables.build import Flattened, for_stepping
from robosim.tables.settings import Settings


def stepping_model(robot: Robot, settings: Settings, friction_everywhere: bool = False) -> Flattened:
    def make() -> Flattened:
        wants_self_contact = settings.self_collision and "contacts" not in settings.disabled
        excluded = proximity_of(robot, False).overlap if wants_self_contact else ()
        flat = for_stepping(robot, settings, excluded, friction_everywhere)
        warn_of_findings(robot.name, robot.warnings)
        return flat

    return kept_with(robot, (settings, friction_everywhere), make)
