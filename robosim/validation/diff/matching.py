"""Which joint and link of one robot is which of the other."""

from collections import defaultdict
from dataclasses import replace

from robosim.description import WORLD, Joint, JointType, Link
from robosim.geometry.mass import MassProperties, combined
from robosim.model.core import description_of
from robosim.model.variants.renaming import renamed
from robosim.robot import Robot
from robosim.spatial import inverse
from robosim.validation.diff.records import Differences

JointPairs = list[tuple[Joint, Joint]]


def matched_joints(a: Robot, b: Robot) -> JointPairs:
    """Pair the moving joints by name, and those that are left by the link that they move."""
    ours, theirs = ({joint.name: joint for joint in robot.joints if joint.nv} for robot in (a, b))
    by_child = {joint.child: joint for name, joint in theirs.items() if name not in ours}
    pairs = [(joint, theirs.get(name) or by_child.get(joint.child)) for name, joint in ours.items()]
    return [(joint, other) for joint, other in pairs if other is not None]


def with_links_renamed(robot: Robot, model: Robot, found: Differences) -> Robot:
    """Return the robot with the model's names for the links that a joint of the same name moves, or hangs from."""
    own, wanted = ({WORLD, *side.shape.link_names, *(site.name for site in side.sites)} for side in (robot, model))
    made_up = description_of(robot).made_up_names | description_of(model).made_up_names
    theirs = {joint.name: joint for joint in model.joints[: len(model.links)] if joint.name not in made_up}
    pairs = [(joint, theirs[joint.name]) for joint in robot.joints[: len(robot.links)] if joint.name in theirs]
    names: dict[str, str] = {}
    for old, new in [(a.child, b.child) for a, b in pairs] + [(a.parent, b.parent) for a, b in pairs]:
        is_open = old not in wanted and new not in own and old not in names and new not in names.values()
        if old and new and is_open and not robot.link(old).is_filler and not model.link(new).is_filler:
            names[old] = new
            found.words("link", new, "name", "name", new, old)
    return Robot(renamed(description_of(robot), lambda name: name, names)) if names else robot


def with_extras_merged(robot: Robot, other: Robot) -> dict[str, Link]:
    """Return the links by name, each with the mass and shapes of those fixed to it that the other robot lacks."""
    shared, poses = {link.name for link in other.links}, robot.shape.root_from_links_at_rest
    hosts: list[int] = []
    guests: dict[int, list[Link]] = defaultdict(list)
    for link, joint, parent in zip(robot.links, robot.joints, robot.shape.parents.tolist(), strict=False):
        is_extra = link.name not in shared and joint.type is JointType.FIXED and parent >= 0
        hosts.append(hosts[parent] if is_extra else link.index)
        guests[hosts[-1]].append(link)
    links = {link.name: Link(link.name) for link in robot.links}
    for index, members in guests.items():
        host = links[robot.links[index].name] = robot.links[index]
        if len(members) > 1:
            placed = [(link, inverse(poses[index]) @ poses[link.index]) for link in members]
            body = combined(MassProperties(link.mass, link.center_of_mass, link.inertia).moved(X) for link, X in placed)
            visuals, collisions = (
                tuple(
                    replace(s, link_from_shape=X @ s.link_from_shape) for link, X in placed for s in getattr(link, role)
                )
                for role in ("visuals", "collisions")
            )
            whole = replace(host, mass=body.mass, center_of_mass=body.center, inertia=body.inertia)
            links[host.name] = replace(whole, visuals=visuals, collisions=collisions)
    return links
