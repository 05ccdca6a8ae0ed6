"""How the viewer is asked to simulate a robot."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, cast

from robosim.description.names import Names
from robosim.model.cables import position_servos
from robosim.model.core import description_of
from robosim.model.variants.drives import input_joints, with_drives
from robosim.robot import Robot
from robosim.spatial import Array

if TYPE_CHECKING:
    from robosim.sim.simulation import Simulation
    from robosim.tables.settings import SimulationOptions


@dataclass(frozen=True, slots=True)
class Setup:
    """What the page starts with, and goes back to. `pose` changes the `q` of the `keyframe`, or else of rest."""

    options: "SimulationOptions" = field(default_factory=lambda: cast("SimulationOptions", {}))
    keyframe: str | None = None
    pose: Callable[[Robot, Array], Array] | None = None
    is_held: bool = False
    targets: Mapping[str, float] = field(default_factory=dict)
    controls: Mapping[str, float] = field(default_factory=dict)
    controller: "Callable[[Simulation], object] | None" = None
    control_rate: float | None = None


def with_holds(robot: Robot, targets: Collection[str]) -> Robot:
    """Return the robot with a position drive on each joint that has none, after its own actuators and beside them."""
    served = set[str]().union(*position_servos(robot).values())
    held = [j.name for j in input_joints(robot) if j.name not in served and (j.name in targets or not j.is_passive)]
    if not held:
        return robot
    # A drive takes the name of its joint, and would replace a motor that has it.
    description, names = description_of(robot), Names([*held, *(actuator.name for actuator in robot.actuators)])
    renamed = tuple(replace(actuator, name=names.fresh(actuator.name)) for actuator in robot.actuators)
    bare = Robot(replace(description, actuators=renamed, sensors=(), keyframes=()))
    drives = with_drives(bare, "position", held, None, None, keeps_motors=True).actuators[len(renamed) :]
    added = tuple(replace(drive, name=names.fresh(drive.name)) for drive in drives)
    return Robot(replace(description, actuators=robot.actuators + added))
