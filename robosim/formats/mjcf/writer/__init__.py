"""A robot as MJCF, with MuJoCo's `qpos` in the order of `q`."""

from robosim.description import ContactPair, Joint, JointType
from robosim.formats.losses import LEFT_OUT as LEFT_OUT
from robosim.formats.losses import REWRITTEN, Losses
from robosim.formats.meshes.assets import Assets
from robosim.formats.mjcf.writer.actuation import add_actuators, add_keyframes, add_tendons
from robosim.formats.mjcf.writer.bodies import add_bodies, body_names
from robosim.formats.mjcf.writer.equalities import add_couplings, add_cycles
from robosim.formats.mjcf.writer.geoms import GeomWriter
from robosim.formats.mjcf.writer.options import set_options, state_constraint_model
from robosim.formats.mjcf.writer.sensing import add_cameras, add_sensors
from robosim.formats.xml.markup import Element, add
from robosim.formats.xml.markup import unless as unless
from robosim.model.contact_filters import named_pairs, neighbours, opted_out, overlapping_at_rest, passes_through_group
from robosim.model.core import Model, description_of
from robosim.schema import declarations

_SECTIONS = [
    "option",
    "default",
    "asset",
    "worldbody",
    "contact",
    "tendon",
    "equality",
    "actuator",
    "sensor",
    "keyframe",
]
_KEPT_ON = {
    JointType.SPHERICAL: "lower upper " + " ".join(field.name for field in declarations(Joint) if field.mjcf),
    JointType.CYCLE: "solref solimp",
    ContactPair: "friction condim margin gap solref solimp solref_friction",
}


def mjcf_element(robot: Model, assets: Assets, losses: Losses) -> Element:
    """Return the `<mujoco>` element."""
    root = add(None, "mujoco", model=robot.name)
    add(root, "compiler", angle="radian", inertiafromgeom="false")
    section = {tag: add(root, tag) for tag in _SECTIONS}
    names, geoms = body_names(robot, losses), GeomWriter(robot, section["asset"], assets, losses)
    set_options(section["option"], robot, losses)
    bodies = add_bodies(section["worldbody"], robot, names, geoms, losses)
    geoms.add_pairs(section["contact"])
    for first, second in _excluded(robot):
        add(section["contact"], "exclude", body1=names.get(first, first), body2=names.get(second, second))
    add_tendons(section["tendon"], robot)
    add_cycles(section["equality"], robot, bodies, losses)
    add_couplings(section["equality"], robot)
    add_actuators(section["actuator"], robot, names, losses)
    add_cameras(robot, bodies, names)
    add_sensors(section["sensor"], robot, names, losses)
    add_keyframes(section["keyframe"], robot, [joint.get("name", "") for joint in section["worldbody"].iter("joint")])
    state_constraint_model(root, section["default"], description_of(robot), losses)
    for element in section.values():
        if not len(element) and not element.attrib:
            root.remove(element)
    losses.add_lost_fields(description_of(robot), "MJCF", _KEPT_ON)
    # Only a URDF names its fixed joints, and only its links have a collision group.
    named = [j for j in robot.joints if j.type is JointType.FIXED and j.parent and robot.links[j.index].collision_group]
    losses.add(REWRITTEN, "fixed joints became bodies without a joint, and lost their names", named)
    return root


def _excluded(robot: Model) -> list[tuple[str, str]]:
    """Return the pairs that are excluded by name, and those of a self-colliding robot that MuJoCo would not spare."""
    pairs = (neighbours(robot) - neighbours(robot, as_in_mjcf=True)) | opted_out(robot) | overlapping_at_rest(robot)
    links = ((robot.links[a], robot.links[b]) for a, b in sorted(pairs - named_pairs(robot)))
    further = [(a.name, b.name) for a, b in links if not (passes_through_group(a) and passes_through_group(b))]
    return [*description_of(robot).excluded_contacts, *further]
