"""The fields of links, joints, options and all that acts on them."""

import math
from dataclasses import replace
from typing import Any

from numpy.polynomial import Polynomial

from robosim.description import WORLD, Description, Joint, JointType, Link, Options
from robosim.description.tree import with_shapes_of
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.schema import Declaration, declarations
from robosim.tables.settings import EARTH
from robosim.validation.diff.contacts import compare_contacts
from robosim.validation.diff.matching import JointPairs, with_extras_merged
from robosim.validation.diff.records import Differences
from robosim.validation.diff.shapes import compare_shapes
from robosim.validation.rules.efforts import actuator_efforts, effort_range

_RATINGS = [field for field in declarations(Joint) if field.if_stated]
# The poses of the links show where a joint lies, and a rating is compared only if both robots state some.
PLACEMENT = ("type", "parent", "child", "parent_link_from_joint", "joint_from_child_link", "axis", "cycle_kind")
_SHAPES = ("visuals", "collisions", "collision_group", "self_collide")


def compare_joints(a: Robot, b: Robot, pairs: JointPairs, found: Differences) -> None:
    """Note how the moving joints differ."""
    paired = {joint for pair in pairs for joint in pair}
    unpaired = ({j.name: j for j in r.joints if j.nv and j not in paired} for r in (a, b))
    list(found.shared("joint", "structure", *unpaired))
    ratings = []
    for field in _RATINGS:
        ours, theirs = _ratings(a, field), _ratings(b, field)
        is_stated = (any(value != field.default for value in side.values()) for side in (ours, theirs))
        if found.both_have(f"{field.label}s", field.group, *is_stated):
            ratings.append((field, ours, theirs))
    for one, other in pairs:
        if found.words("joint", one.name, "structure", "type", one.type.value, other.type.value):
            continue
        if one.type is not JointType.FREE:  # A free joint's name is often made up by the reader.
            found.words("joint", one.name, "name", "name", one.name, other.name)
        idle: tuple[str, ...] = () if one.stiffness and other.stiffness else ("spring_rest",)
        idle += ("lower",) * (one.type is JointType.SPHERICAL)
        found.fields(
            "joint", one.name, one, other, but=(*PLACEMENT, *idle, "actuator_range", *(f.name for f in _RATINGS))
        )
        for field, ours, theirs in ratings:
            found.numbers("joint", one.name, field.group, field.label, ours[one], theirs[other])


def _ratings(robot: Robot, field: Declaration) -> dict[Joint, Any]:
    """Return one kind of limit for every joint. Exporters write zero for one that they do not know."""
    ratings = {joint: getattr(joint, field.name) or field.default for joint in robot.joints}
    if field.name == "effort_limit":
        driven = actuator_efforts(description_of(robot))
        for joint in (joint for joint in robot.joints if joint.nv == 1 and not joint.effort_limit < 0):
            lower, upper = effort_range(joint, driven)
            ratings[joint] = upper if math.isclose(-lower, upper) else (lower, upper)
    return ratings


def compare_links(a: Robot, b: Robot, found: Differences) -> None:
    """Note the links and frames that only one robot has, and how the masses, shapes and surfaces differ."""
    found.numbers("robot", a.name, "mass", "total mass", a.mass, b.mass)
    ours, theirs = _frames(a, b), _frames(b, a)
    worlds = _take_world(a, ours), _take_world(b, theirs)
    idle = (_massless_parents(a) - theirs.keys()) | (_massless_parents(b) - ours.keys())
    sides = ({name: link for name, link in frames.items() if name not in idle} for frames in (ours, theirs))
    pairs = list(found.shared("link", "structure", *sides))
    for name, one, other in pairs:
        weighty = () if one.mass and other.mass else ("center_of_mass", "gravity_compensation")
        found.fields("link", name, one, other, but=(*_SHAPES, *weighty, "inertia"))
        if one.mass and other.mass:
            first, second = (link.inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)] for link in (one, other))
            found.numbers("link", name, "inertia", "inertia xx yy zz xy xz yz", first, second, floor=1e-6)
    if found.both_have("shapes of the world", "collision", *(bool(w.visuals or w.collisions) for w in worlds)):
        pairs.append((worlds[0].name, *worlds))
    compare_shapes(pairs, found)
    compare_contacts(a, b, pairs, found)


def _frames(robot: Robot, other: Robot) -> dict[str, Link]:
    """A site in one format is a massless link in the other."""
    return {site.name: Link(site.name) for site in robot.sites} | with_extras_merged(robot, other)


def _take_world(robot: Robot, frames: dict[str, Link]) -> Link:
    """Return the world's shapes, with those of a massless link that stands for it, which leaves `frames`."""
    stand_in = frames.pop(WORLD) if WORLD in frames and not frames[WORLD].mass else Link(WORLD)
    return with_shapes_of(description_of(robot).world, stand_in)


def _massless_parents(robot: Robot) -> set[str]:
    """Return the massless links that only carry others: formats need them in different places."""
    parents = {joint.parent for joint in robot.joints}
    return {link.name for link in robot.links if link.name in parents and not link.mass}


def compare_couplings(a: Description, b: Description, found: Differences) -> None:
    """Note how the mimics and other couplings differ."""
    sides = (
        {c.follower: c for c in d.couplings} | {f"{c.follower}, inactive": c for c in d.inactive_couplings}
        for d in (a, b)
    )
    for name, ours, theirs in found.shared("mimic", "mimic", *sides):
        found.fields("mimic", name, ours, theirs, "mimic", but=("coefficients", "leader_reference"))
        if ours.leader == theirs.leader:
            first, second = (
                Polynomial(c.coefficients)(Polynomial([-c.leader_reference, 1.0])).trim().coef for c in (ours, theirs)
            )
            found.numbers("mimic", name, "mimic", "offset and multiplier", first, second, floor=1.0)


def compare_named(a: Robot, b: Robot, found: Differences) -> None:
    """Note how the options differ, and the elements that are matched by name alone."""
    first, second = (replace(d.options, gravity=d.options.gravity or EARTH) for d in map(description_of, (a, b)))
    idle = ["filters_parent_contacts"]  # It counts by its effect on contacts.
    idle += ["implicit_damping"] * ("rigid" in (a.constraint_model, b.constraint_model))
    for field in (field for field in declarations(Options) if field.if_stated):
        is_stated = (getattr(options, field.name) != field.default for options in (first, second))
        idle += [field.name] * (not found.both_have(field.label, field.group, *is_stated))
    found.fields("robot", a.name, first, second, but=idle)
    for kind in ("tendon", "actuator", "sensor", "camera", "keyframe"):
        lists = (robot.keyframes.values() if kind == "keyframe" else getattr(robot, f"{kind}s") for robot in (a, b))
        ours, theirs = ({element.name: element for element in some} for some in lists)
        if kind == "tendon" or found.both_have(f"{kind}s", kind, bool(ours), bool(theirs)):
            for name, one, other in found.shared(kind, kind, ours, theirs):
                found.fields(kind, name, one, other, kind)
    sites = {site.name: site for site in b.sites}
    for site in (site for site in a.sites if site.name in sites and a.sensors and b.sensors):
        found.fields("site", site.name, site, sites[site.name], but=("link", "link_from_site"))
