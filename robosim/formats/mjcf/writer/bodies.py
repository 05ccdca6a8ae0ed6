"""MJCF's tree: bodies, joints and sites."""

import math
from collections import Counter, defaultdict

from robosim.description import WORLD, Joint, JointType, Link, Site
from robosim.description.names import Names
from robosim.formats.losses import CHANGED, LEFT_OUT, REWRITTEN, Losses
from robosim.formats.mjcf.attributes import written_attributes
from robosim.formats.mjcf.writer.actuation import written_range
from robosim.formats.mjcf.writer.geoms import GeomWriter
from robosim.formats.mjcf.writer.inertials import add_inertial, weightless_movers
from robosim.formats.mjcf.writer.poses import placed
from robosim.formats.xml.markup import Element, add, is_identity, tidy, unless
from robosim.geometry import Shape
from robosim.model.core import Model, description_of
from robosim.spatial import IDENTITY, Array, inverse

_TYPES = {JointType.FREE: "free", JointType.SPHERICAL: "ball", JointType.REVOLUTE: None, JointType.PRISMATIC: "slide"}
_DEEPEST_NESTING = 490  # MuJoCo's XML parser stops at 500 levels.


def body_names(robot: Model, losses: Losses) -> dict[str, str]:
    """Return the links whose body must have another name: MJCF keeps "world" for itself."""
    if WORLD not in robot.shape.link_names:
        return {}
    link = robot.link(WORLD)
    joint = robot.joints[link.index]
    is_still = joint.parent is None and joint.type is JointType.FIXED
    if is_still and not link.mass and is_identity(robot.shape.root_from_links_at_rest[link.index]):
        return {WORLD: WORLD}
    name = Names(robot.shape.link_names).fresh("world_link")
    losses.add(CHANGED, f"MJCF keeps one name for itself, so the body {name!r} stands for the link", [link])
    return {WORLD: name}


def add_bodies(
    worldbody: Element, robot: Model, names: dict[str, str], geoms: GeomWriter, losses: Losses
) -> dict[str | None, Element]:
    """Add every link, and return the element of each by name. Fillers become joints of the next body."""
    bodies: dict[str | None, Element] = {None: worldbody}
    depth: dict[str | None, int] = defaultdict(int)
    fillers, weightless = _mergeable_fillers(robot), weightless_movers(robot)
    sites: dict[str | None, list[Site]] = defaultdict(list)
    for site in robot.sites:
        sites[site.link].append(site)
    geoms.add_geoms(worldbody, description_of(robot).world)
    _add_sites(worldbody, sites[None])
    chain: list[Joint] = []
    for link, joint in zip(robot.links, robot.joints, strict=False):
        chain.append(joint)
        if link.name in fillers:
            continue
        if names.get(link.name) == WORLD:
            bodies[link.name] = worldbody
        else:
            bodies[link.name] = _add_body(bodies, robot, chain, names.get(link.name, link.name), losses)
            add_inertial(bodies[link.name], link, link.name in weightless, losses)
        geoms.add_geoms(bodies[link.name], link)
        _add_sites(bodies[link.name], sites[link.name])
        depth[link.name], chain = depth[chain[0].parent] + 1, []
        if depth[link.name] == _DEEPEST_NESTING:
            losses.add(CHANGED, "MuJoCo will refuse bodies that are nested much deeper than", [link])
    return bodies


def _add_sites(body: Element, sites: list[Site]) -> None:
    for site in sites:
        zone = {"type": site.kind.value, "size": Shape(site.kind, site.size).primitive.sizes} if site.has_zone else {}
        add(body, "site", name=site.name, **placed(site.link_from_site), **zone)


def _mergeable_fillers(robot: Model) -> set[str]:
    uses, excluded = Counter[str | None](), description_of(robot).excluded_contacts
    for joint in (*robot.joints, *description_of(robot).inactive_cycles):
        uses[joint.parent] += 1
        uses[joint.child] += 1
    for name in (
        *(site.link for site in robot.sites),
        *(camera.link for camera in robot.cameras),
        *(name for pair in excluded for name in pair),
    ):
        uses[name] += 1
    return {link.name for link in robot.links if link.is_filler and uses[link.name] == 2 and _is_empty(link)}


def _is_empty(link: Link) -> bool:
    return not (link.mass or link.visuals or link.collisions)


def _add_body(
    bodies: dict[str | None, Element], robot: Model, chain: list[Joint], name: str, losses: Losses
) -> Element:
    link, parent = robot.links[chain[-1].index], bodies[chain[0].parent]
    frames, pose = [], IDENTITY  # Going up the chain, `pose` is the body's pose in the link reached so far.
    for joint in reversed(chain):
        frames.append(inverse(joint.joint_from_child_link @ pose))
        pose = joint.parent_link_from_joint @ joint.joint_from_child_link @ pose
    if chain[-1].type is JointType.FREE and parent is not bodies[None]:
        what = "a free body must lie in the world, so the order of coordinates may have changed at"
        losses.add(REWRITTEN, what, [link])
        parent, pose = bodies[None], robot.shape.root_from_links_at_rest[link.index]
    is_mocap = link.is_mocap and parent is bodies[None]
    if link.is_mocap and not is_mocap:
        losses.add(CHANGED, "a mocap body must lie in the world, so these are fixed", [link])
    body = add(
        parent,
        "body",
        name=name,
        **placed(pose, chain[-1].rest_sign),
        gravcomp=link.gravity_compensation or None,
        mocap=is_mocap or None,
    )
    for joint, body_from_joint in zip(chain, reversed(frames), strict=True):
        if joint.nv:
            _add_joint(body, joint, body_from_joint, losses)
    return body


def _add_joint(body: Element, joint: Joint, body_from_joint: Array, losses: Losses) -> None:
    effort = joint.effort_limit if joint.effort_limit > 0 and joint.nv == 1 else math.inf
    efforts = (max(joint.actuator_range[0], -effort), min(joint.actuator_range[1], effort))
    add(
        body,
        "joint",
        name=joint.name,
        type=_TYPES[joint.type],
        pos=None if joint.type is JointType.FREE else unless(tidy(body_from_joint[:3, 3]), 0.0),
        axis=tidy(body_from_joint[:3, :3] @ joint.axis) if joint.nv == 1 else None,
        range=_range(joint, losses),
        ref=joint.reference or None,
        **written_attributes(joint),
        springref=joint.spring_rest or None,
        actuatorfrcrange=written_range(efforts),
    )


def _range(joint: Joint, losses: Losses) -> tuple[float, float] | None:
    lower, upper = 0.0 if joint.type is JointType.SPHERICAL else joint.lower, joint.upper
    if upper == math.inf and (lower == -math.inf or joint.nv > 1):
        return None
    if lower == upper:
        losses.add(CHANGED, "MuJoCo refuses limits of zero width, so these are 1e-12 wide", [joint])
        return lower, upper + 1e-12 * max(1.0, abs(upper))
    if not lower < upper:
        losses.add(LEFT_OUT, "MuJoCo refuses inverted limits and those that are no number", [joint])
        return None
    return lower, upper
