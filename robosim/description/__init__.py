"""The format-neutral description that every reader gives. Elements refer to each other by name."""

from robosim.description.document import ContactPair, Description, KeyframeValues, Options
from robosim.description.drives import Activation, Actuator, Coupling, Tendon, Waypoint
from robosim.description.sensing import Camera, Reference, Sensor
from robosim.description.tree import WORLD, CycleKind, Joint, JointType, Link, Site

__all__ = [
    "WORLD",
    "Activation",
    "Actuator",
    "Camera",
    "ContactPair",
    "Coupling",
    "CycleKind",
    "Description",
    "Joint",
    "JointType",
    "KeyframeValues",
    "Link",
    "Options",
    "Reference",
    "Sensor",
    "Site",
    "Tendon",
    "Waypoint",
]
