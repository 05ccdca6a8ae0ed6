"""Freeing or fixing the base of a described robot, or letting it move in a plane."""

from dataclasses import replace

from robosim.description import codes
from robosim.description.compound import split_joints
from robosim.description.document import Description
from robosim.description.topology import depth_first, moving_links
from robosim.description.tree import WORLD, Joint, JointType
from robosim.spatial import frozen


def with_base(description: Description, base: str) -> Description:
    """Return a sound description with its base "fixed", "floating" or "planar".

    In a scene, the bases are those of the articulated trees; lone objects stay as they are.
    """
    tree = depth_first(description.joints)
    articulated: set[str | None] = set()  # The links with a movable joint somewhere below them.
    for joint in reversed(tree):
        if joint.nv or joint.child in articulated:
            articulated.add(joint.parent)
    free = [joint for joint in tree if joint.type is JointType.FREE]
    free_bases = [joint for joint in free if joint.child in articulated]
    if base == "fixed":
        return _fixed(description, free_bases or free)
    if base == "planar" and (free_bases or (free and sum(bool(joint.nv) for joint in tree) == len(free))):
        return _planar(_fixed(description, free_bases or free), free_bases or free)
    mounts = _mounts(description, tree)
    chosen = [joint for joint in mounts if joint.child in articulated]
    if not chosen and not any(joint.nv for joint in tree):
        chosen = mounts[:1]
    if not chosen and (base == "planar" or not any(joint.type is JointType.FREE for joint in tree)):
        message = f"the base cannot be {base}: the robot's first joint is on the world itself"
        finding = codes.IGNORED_ELEMENT.at(description.source, message, "put the robot on a base link that has mass")
        return replace(description, findings=(*description.findings, finding))
    return _planar(description, chosen) if base == "planar" else _freed(description, chosen)


def _mounts(description: Description, tree: list[Joint]) -> list[Joint]:
    """Return the fixed joints that hold a tree to the world, or to an empty link that stands for it."""
    free_parents = {joint.parent for joint in tree if joint.type is JointType.FREE}
    massless = {link.name for link in description.links if not link.mass}
    ground: set[str | None] = {None}
    scenery = {link.name for link in description.links if link.is_mocap}
    mounts = []
    for joint in tree:
        if joint.type is JointType.FIXED and joint.parent in ground and joint.child not in scenery:
            if joint.child in massless and (joint.child == WORLD or joint.child in free_parents):
                ground.add(joint.child)
            else:
                mounts.append(joint)
    return mounts


def _retyped(description: Description, chosen: list[Joint], joint_type: JointType) -> Description:
    changed = {joint.name: replace(joint, type=joint_type) for joint in chosen}
    return replace(description, joints=tuple(changed.get(joint.name, joint) for joint in description.joints))


def _freed(description: Description, chosen: list[Joint]) -> Description:
    return with_nested_free_joints_split(_retyped(description, chosen, JointType.FREE))


def _planar(description: Description, chosen: list[Joint]) -> Description:
    """Each base slides along the world's x and y and turns about its z, however it is mounted."""
    turning = {joint.name: replace(joint, axis=frozen(joint.parent_link_from_joint[2, :3])) for joint in chosen}
    splits = {
        joint: (dict(zip("xy", joint.parent_link_from_joint[:2, :3].tolist(), strict=True)), JointType.REVOLUTE)
        for joint in turning.values()
    }
    return split_joints(replace(description, joints=tuple(turning.get(j.name, j) for j in description.joints)), splits)


def _fixed(description: Description, chosen: list[Joint]) -> Description:
    names = {joint.name for joint in chosen}
    keyframes = tuple(
        replace(
            key,
            positions={name: values for name, values in key.positions.items() if name not in names},
            velocities={name: values for name, values in key.velocities.items() if name not in names},
        )
        for key in description.keyframes
    )
    hint = "leave the base free to use it"
    idle = [
        codes.NOT_SIMULATED.at(a.source, f"actuator {a.name!r} does nothing on a fixed base", hint, a.name)
        for a in description.actuators
        if a.joint in names
    ]
    return replace(
        _retyped(description, chosen, JointType.FIXED),
        keyframes=keyframes,
        actuators=tuple(replace(a, joint=None) if a.joint in names else a for a in description.actuators),
        sensors=tuple(
            replace(s, subject=None, is_simulated=False) if s.subject in {("joint", name) for name in names} else s
            for s in description.sensors
        ),
        findings=(*description.findings, *idle),
    )


def with_nested_free_joints_split(description: Description) -> Description:
    """Return the description with each free joint on a moving link made of three slides and a ball."""
    if not any(joint.type is JointType.FREE and joint.parent is not None for joint in description.joints):
        return description
    moving = moving_links(description.joints)
    nested = [joint for joint in description.joints if joint.type is JointType.FREE and joint.parent in moving]
    slides = {"x": (1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}
    return split_joints(description, dict.fromkeys(nested, (slides, JointType.SPHERICAL)))
