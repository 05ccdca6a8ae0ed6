"""Open, check and simulate robot descriptions. Heavy parts are imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from robosim.description import (
    Activation,
    Actuator,
    Camera,
    Coupling,
    CycleKind,
    Joint,
    JointType,
    Link,
    Options,
    Reference,
    Sensor,
    Site,
    Tendon,
    Waypoint,
)
from robosim.diagnostics import DescriptionError, Finding, RobosimError, Severity, SimulationError, Source
from robosim.geometry import Shape, ShapeKind, Surface
from robosim.geometry.mass import MassProperties
from robosim.model.core import Keyframe
from robosim.model.shape_info import ArticulatedShapeInfo, Cycle, DofInfo
from robosim.robot import Robot

if TYPE_CHECKING:
    from robosim import constraints, control, identification, objects, terrains
    from robosim.batch.rollouts import rollout
    from robosim.batch.simulation import BatchSimulation
    from robosim.batch.variation import Variation
    from robosim.collision.contact import Contact
    from robosim.collision.rays import RayHits
    from robosim.dynamics.assembly import assemble
    from robosim.dynamics.dynamics import ClosestPoints, Dynamics
    from robosim.dynamics.imu import ImuReading
    from robosim.formats.saving import save
    from robosim.identification import identify
    from robosim.loading import from_urdfpy, load, loads
    from robosim.model.variants.arguments import pose
    from robosim.rendering.images import Image
    from robosim.rendering.replay import write_replay
    from robosim.sim.body import Body
    from robosim.sim.derivatives import StepDerivatives
    from robosim.sim.joint_handle import JointHandle
    from robosim.sim.readings import Wrench
    from robosim.sim.simulation import Simulation
    from robosim.sim.state import State
    from robosim.sim.statistics import Statistics
    from robosim.trajectory.trajectory import Trajectory
    from robosim.validation import validate
    from robosim.validation.diff import diff
    from robosim.validation.diff.records import Comparison
    from robosim.validation.motion import check_motion
    from robosim.view.viewer import Viewer

__version__ = "0.2.0"

__all__ = [
    "Activation",
    "Actuator",
    "ArticulatedShapeInfo",
    "BatchSimulation",
    "Body",
    "Camera",
    "ClosestPoints",
    "Comparison",
    "Contact",
    "Coupling",
    "Cycle",
    "CycleKind",
    "DescriptionError",
    "DofInfo",
    "Dynamics",
    "Finding",
    "Image",
    "ImuReading",
    "Joint",
    "JointHandle",
    "JointType",
    "Keyframe",
    "Link",
    "MassProperties",
    "Options",
    "RayHits",
    "Reference",
    "RobosimError",
    "Robot",
    "Sensor",
    "Severity",
    "Shape",
    "ShapeKind",
    "Simulation",
    "SimulationError",
    "Site",
    "Source",
    "State",
    "Statistics",
    "StepDerivatives",
    "Surface",
    "Tendon",
    "Trajectory",
    "Variation",
    "Viewer",
    "Waypoint",
    "Wrench",
    "assemble",
    "check_motion",
    "constraints",
    "control",
    "diff",
    "from_urdfpy",
    "identification",
    "identify",
    "load",
    "loads",
    "objects",
    "pose",
    "rollout",
    "save",
    "terrains",
    "validate",
    "write_replay",
]

_SUBMODULES = ("constraints", "control", "envs", "identification", "objects", "terrains")
_HOME_OF = {
    "BatchSimulation": "batch.simulation",
    "Body": "sim.body",
    "ClosestPoints": "dynamics.dynamics",
    "Comparison": "validation.diff.records",
    "Contact": "collision.contact",
    "Dynamics": "dynamics.dynamics",
    "Image": "rendering.images",
    "ImuReading": "dynamics.imu",
    "JointHandle": "sim.joint_handle",
    "RayHits": "collision.rays",
    "Simulation": "sim.simulation",
    "State": "sim.state",
    "Statistics": "sim.statistics",
    "StepDerivatives": "sim.derivatives",
    "Trajectory": "trajectory.trajectory",
    "Variation": "batch.variation",
    "Viewer": "view.viewer",
    "Wrench": "sim.readings",
    "assemble": "dynamics.assembly",
    "check_motion": "validation.motion",
    "diff": "validation.diff",
    "from_urdfpy": "loading",
    "identify": "identification",
    "load": "loading",
    "loads": "loading",
    "pose": "model.variants.arguments",
    "rollout": "batch.rollouts",
    "save": "formats.saving",
    "validate": "validation",
    "write_replay": "rendering.replay",
}


def _import_public(name: str) -> Any:
    if name in _SUBMODULES:
        return import_module(f"robosim.{name}")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'robosim' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"robosim.{_HOME_OF[name]}"), name)
    return globals()[name]


if not TYPE_CHECKING:  # A type checker must still report misspelt names.
    __getattr__ = _import_public


def __dir__() -> list[str]:
    return list(__all__)
