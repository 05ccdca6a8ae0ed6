"""A robot as MJCF, with MuJoCo's `qpos` in the order of `q`."""

from collections.abc import Sequence
from math import inf

from robosim.description import JointType, Options
from robosim.formats.losses import LEFT_OUT, REWRITTEN, Losses, Named
from robosim.formats.meshes.assets import Assets
from robosim.formats.mjcf.writer.actuation import add_actuators, add_keyframes, add_tendons
from robosim.formats.mjcf.writer.bodies import add_bodies, body_names
from robosim.formats.mjcf.writer.equalities import add_couplings, add_cycles
from robosim.formats.mjcf.writer.geoms import GeomWriter
from robosim.formats.mjcf.writer.sensing import add_cameras, add_sensors
from robosim.formats.xml.markup import Element, add, unless
from robosim.model.core import Model, description_of

_FLAGS = {"contacts": "contact", "limits": "limit", "friction": "frictionloss", "equalities": "equality"}
_SECTIONS = ("option", "asset", "worldbody", "contact", "tendon", "equality", "actuator", "sensor", "keyframe")


def mjcf_element(robot: Model, assets: Assets, losses: Losses) -> Element:
    """Return the `<mujoco>` element."""
    root = add(None, "mujoco", model=robot.name)
    add(root, "compiler", angle="radian", inertiafromgeom="false")
    section = {tag: add(root, tag) for tag in _SECTIONS}
    names, geoms = body_names(robot, losses), GeomWriter(robot, section["asset"], assets, losses)
    _set_options(section["option"], robot)
    bodies = add_bodies(section["worldbody"], robot, names, geoms, losses)
    geoms.add_pairs(section["contact"])
    for first, second in description_of(robot).excluded_contacts:
        add(section["contact"], "exclude", body1=names.get(first, first), body2=names.get(second, second))
    add_tendons(section["tendon"], robot)
    add_cycles(section["equality"], robot, bodies, losses)
    add_couplings(section["equality"], robot)
    add_actuators(section["actuator"], robot, losses)
    add_cameras(robot, bodies, names)
    add_sensors(section["sensor"], robot, names, losses)
    add_keyframes(section["keyframe"], robot, [joint.get("name", "") for joint in section["worldbody"].iter("joint")])
    for element in section.values():
        if not len(element) and not element.attrib:
            root.remove(element)
    _list_what_mjcf_lacks(robot, losses)
    return root


def _set_options(element: Element, robot: Model) -> None:
    options = description_of(robot).options
    # MuJoCo's default integrator is explicit in a servo's damping, which stiff servos do not survive.
    integrator = "implicitfast" if any(actuator.bias[2] or actuator.gain[2] for actuator in robot.actuators) else None
    settings = add(
        None,
        "option",
        timestep=options.timestep,
        gravity=options.gravity,
        integrator=integrator,
        density=options.density or None,
        viscosity=options.viscosity or None,
        wind=unless(options.wind, 0.0),
        magnetic=unless(options.magnetic_field, Options().magnetic_field),
    )
    element.attrib.update(dict(settings.items()))
    flags = [_FLAGS[word] for word in sorted(options.disabled)] + ["filterparent"] * (
        not options.filters_parent_contacts
    )
    if flags:
        add(element, "flag", **dict.fromkeys(flags, "disable"))


def _list_what_mjcf_lacks(robot: Model, losses: Losses) -> None:
    joints = robot.joints
    lacking: dict[str, Sequence[Named]] = {
        "velocity limits": [joint for joint in joints if 0 < joint.velocity_limit < inf],
        "soft limits": [joint for joint in joints if (joint.soft_lower, joint.soft_upper) != (-inf, inf)],
        "passive joints": [joint for joint in joints if joint.is_passive],
        "damping, friction or springs on a joint that closes a loop": [
            joint for joint in joints if joint.cycle_kind and (joint.damping or joint.friction or joint.stiffness)
        ],
        "speed limits on actuators": [a for a in robot.actuators if a.speed_limit < inf],
        "restitution": [link for link in robot.links if any(shape.surface.restitution for shape in link.collisions)],
        "contact stiffness in N/m": [k for k in robot.links if any(s.surface.stiffness < inf for s in k.collisions)],
    }
    for what, elements in lacking.items():
        losses.add(LEFT_OUT, f"MJCF has no {what}", elements)
    # Only a URDF names its fixed joints, and only its links have a collision group.
    named = [j for j in joints if j.type is JointType.FIXED and j.parent and robot.links[j.index].collision_group]
    losses.add(REWRITTEN, "fixed joints became bodies without a joint, and lost their names", named)
