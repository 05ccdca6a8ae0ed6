"""The <option> element and its flags."""

from dataclasses import replace

from robosim.description import Description, Options
from robosim.description.drives import UNBOUNDED
from robosim.description.markup import Node
from robosim.diagnostics import Finding
from robosim.formats.mjcf.reader.merging import last_wins
from robosim.formats.mjcf.reader.unsupported import Unsupported
from robosim.formats.xml.fields import ZEROS, Fields

_CONSTRAINTS = {"contact": "contacts", "limit": "limits", "frictionloss": "friction", "equality": "equalities"}
_FLAGS = (
    *_CONSTRAINTS,
    "constraint",
    "gravity",
    "filterparent",
    "passive",
    "spring",
    "damper",
    "actuation",
    "clampctrl",
)


def disabled_actuator_groups(root: Node, findings: list[Finding]) -> set[float]:
    """Return the groups whose actuators are switched off."""
    return set(Fields(findings).sequence(last_wins("option", root.find_all("option")), "actuatorgroupdisable"))


def with_options(
    description: Description, root: Node, findings: list[Finding], unsupported: Unsupported
) -> Description:
    """Return the description with its options set, and without what its flags switch off."""
    nodes, fields = root.find_all("option"), Fields(findings)
    option, flags = last_wins("option", nodes), last_wins("flag", (flag for n in nodes for flag in n.find_all("flag")))
    off = {flag for flag in _FLAGS if fields.choice(flags, flag, ("enable", "disable"), "enable") == "disable"}
    if fields.number(option, "density") > 0 or fields.number(option, "viscosity") > 0:
        unsupported.add("fluid forces (density, viscosity, wind)", option)
    timestep = fields.number(option, "timestep", 1.0) if "timestep" in option.attributes else None
    if timestep is not None and timestep <= 0:
        fields.refuse(option, "timestep", "is not positive", "give the step in seconds, such as 0.001")
    gravity = fields.triple(option, "gravity") if "gravity" in option.attributes else None
    options = Options(
        timestep,
        ZEROS if "gravity" in off else gravity,
        frozenset(word for flag, word in _CONSTRAINTS.items() if off & {flag, "constraint"}),
        filters_parent_contacts="filterparent" not in off,
    )
    return _without(replace(description, options=options), off)


def _without(description: Description, off: set[str]) -> Description:
    joints, tendons, actuators = description.joints, description.tendons, description.actuators
    if off & {"passive", "spring"}:
        joints = tuple(replace(joint, stiffness=0.0) for joint in joints)
        tendons = tuple(replace(tendon, stiffness=0.0) for tendon in tendons)
    if off & {"passive", "damper"}:
        joints = tuple(replace(joint, damping=0.0) for joint in joints)
        tendons = tuple(replace(tendon, damping=0.0) for tendon in tendons)
    if "actuation" in off:
        actuators = tuple(replace(actuator, joint=None, tendon=None) for actuator in actuators)
    if "clampctrl" in off:
        actuators = tuple(replace(actuator, control_range=UNBOUNDED) for actuator in actuators)
    return replace(description, joints=joints, tendons=tendons, actuators=actuators)
