"""One robot put on another, or beside it."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import WORLD, Description, JointType, KeyframeValues, Link, Options
from robosim.description.codes import IGNORED_ELEMENT
from robosim.description.topology import rehung
from robosim.diagnostics import Finding, unknown_name
from robosim.geometry import Shape, ShapeKind
from robosim.model.core import Model, description_of
from robosim.model.variants.arguments import rigid
from robosim.model.variants.renaming import set_apart, shared_names
from robosim.spatial import IDENTITY, Array, frozen, poses_from_vectors, vectors_from_poses

_Clusters = dict[str | None, str | None]


def attached(
    robot: Model, other: Model, place: str | None, pose: ArrayLike | None, prefix: str, is_passive: bool
) -> Description:
    """Return `robot` with the world of `other` fixed at `pose` on a link, a site or the world."""
    if not isinstance(other, Model):
        raise TypeError(f"attach takes a Robot, not {type(other).__name__}; robosim.load makes one")
    host, guest = description_of(robot), set_apart(description_of(other), description_of(robot), prefix)
    if is_passive:
        guest = replace(guest, joints=tuple(replace(joint, is_passive=joint.nv > 0) for joint in guest.joints))
    mount, mount_from_place = _mount(robot, place)
    mount_from_guest = mount_from_place @ (IDENTITY if pose is None else rigid("pose", pose))
    world_from_mount = IDENTITY if mount is None else robot.shape.root_from_links_at_rest[robot.link(mount).index]
    _refuse_shared_names(host, guest)
    if _clusters(host)[mount] is not None:
        _refuse_what_cannot_ride(guest, str(mount))
    excluded = _pairs_at_the_mount(host, guest, mount)
    guest = _moved(guest, mount, mount_from_guest, world_from_mount @ mount_from_guest)
    return replace(
        host,
        world=_with_shapes_of(host.world, guest.world) if mount is None else host.world,
        links=tuple(_with_shapes_of(link, guest.world) if link.name == mount else link for link in host.links)
        + _in_groups_of_their_own(guest.links, host.links),
        joints=host.joints + guest.joints,
        sites=host.sites + guest.sites,
        tendons=host.tendons + guest.tendons,
        couplings=host.couplings + guest.couplings,
        inactive_cycles=host.inactive_cycles + guest.inactive_cycles,
        inactive_couplings=host.inactive_couplings + guest.inactive_couplings,
        actuators=host.actuators + guest.actuators,
        sensors=host.sensors + guest.sensors,
        cameras=host.cameras + guest.cameras,
        keyframes=host.keyframes + guest.keyframes,
        contact_pairs=host.contact_pairs + guest.contact_pairs,
        excluded_contacts=host.excluded_contacts + guest.excluded_contacts + excluded,
        findings=host.findings + guest.findings + _overruled_options(host, guest),
        files=tuple(dict.fromkeys(host.files + guest.files)),
        options=_options(host, guest),
        made_up_names=host.made_up_names | guest.made_up_names,
    )


def _mount(robot: Model, place: str | None) -> tuple[str | None, Array]:
    if place is None or place in robot.shape.link_names:
        return place, IDENTITY
    for site in robot.sites:
        if site.name == place:
            return site.link, site.link_from_site
    raise unknown_name("link or site", place, [*robot.shape.link_names, *(site.name for site in robot.sites)])


def _clusters(description: Description) -> _Clusters:
    """Map each link to the first of the links that it is welded to; None is the world."""
    first: _Clusters = {None: None}
    for joint in description.joints[: len(description.links)]:
        first[joint.child] = first[joint.parent] if joint.type is JointType.FIXED else joint.child
    return first


def _refuse_shared_names(host: Description, guest: Description) -> None:
    shared = [f"{kind} {name!r}" for kind, name in shared_names(host, guest)]
    if shared:
        more = f" and {len(shared) - 3} more" if len(shared) > 3 else ""
        raise ValueError(f"both robots have {', '.join(shared[:3])}{more}; give attach a prefix that sets them apart")


def _refuse_what_cannot_ride(guest: Description, mount: str) -> None:
    for joint in guest.joints:
        if joint.type is JointType.FREE:
            raise ValueError(
                f"free joint {joint.name!r} cannot ride on the moving link {mount!r}; "
                f"weld it with with_locked_joints({joint.name!r}), or attach its robot to the world (None)"
            )
    if any(shape.kind is ShapeKind.PLANE for link in (guest.world, *guest.links) for shape in link.collisions):
        raise ValueError(f"{guest.name!r} has a floor, which cannot ride on the moving link {mount!r}")


def _pairs_at_the_mount(host: Description, guest: Description, mount: str | None) -> tuple[tuple[str, str], ...]:
    """Return the pairs of links that the weld makes into one body, or into neighbours across one joint."""
    if mount is None:
        return ()
    ours, theirs = _clusters(host), _clusters(guest)
    welded = _solid_links(host, ours, {ours[mount]})
    before = _solid_links(host, ours, {ours[j.parent] for j in host.joints if j.nv and j.child == ours[mount]})
    base = _solid_links(guest, theirs, {None})
    after = _solid_links(guest, theirs, {j.child for j in guest.joints if 0 < j.nv < 6 and theirs[j.parent] is None})
    pairs = [(a, b) for a in welded for b in base + after]
    return tuple(pairs + [(a, b) for a in before for b in base if not _floats(host, ours[mount])])


def _floats(description: Description, link: str | None) -> bool:
    return any(joint.child == link and joint.type is JointType.FREE for joint in description.joints)


def _solid_links(description: Description, clusters: _Clusters, wanted: set[str | None]) -> list[str]:
    return [link.name for link in description.links if link.collisions and clusters[link.name] in wanted]


def _moved(guest: Description, mount: str | None, mount_from_guest: Array, world_from_guest: Array) -> Description:
    """Return the description with all that it ties to the world tied to the mount."""

    def moved_shapes(shapes: tuple[Shape, ...]) -> tuple[Shape, ...]:
        return tuple(replace(s, link_from_shape=frozen(mount_from_guest @ s.link_from_shape)) for s in shapes)

    ends = {} if mount is None or any(link.name == WORLD for link in guest.links) else {WORLD: mount}
    free = [joint.name for joint in guest.joints if joint.type is JointType.FREE]
    return replace(
        guest,
        links=tuple(replace(link, is_mocap=link.is_mocap and mount is None) for link in guest.links),
        joints=tuple(rehung(joint, [None], mount, mount_from_guest) for joint in guest.joints),
        inactive_cycles=tuple(rehung(joint, [None], mount, mount_from_guest) for joint in guest.inactive_cycles),
        cameras=tuple(
            replace(c, link=mount, link_from_camera=frozen(mount_from_guest @ c.link_from_camera))
            if c.link is None
            else c
            for c in guest.cameras
        ),
        world=replace(
            guest.world, visuals=moved_shapes(guest.world.visuals), collisions=moved_shapes(guest.world.collisions)
        ),
        sites=tuple(
            replace(s, link=mount, link_from_site=frozen(mount_from_guest @ s.link_from_site)) if s.link is None else s
            for s in guest.sites
        ),
        excluded_contacts=tuple((ends.get(a, a), ends.get(b, b)) for a, b in guest.excluded_contacts),
        keyframes=tuple(_moved_keyframe(keyframe, free, world_from_guest) for keyframe in guest.keyframes),
    )


def _moved_keyframe(keyframe: KeyframeValues, free_joints: list[str], world_from_guest: Array) -> KeyframeValues:
    """A free joint's position and linear velocity are in the world frame, so they turn with the robot."""
    positions, velocities, turn = dict(keyframe.positions), dict(keyframe.velocities), world_from_guest[:3, :3]
    for name in free_joints:
        if q := positions.get(name):
            positions[name] = tuple(vectors_from_poses(world_from_guest @ poses_from_vectors(q)).tolist())
        if v := velocities.get(name):
            velocities[name] = (*(turn @ np.array(v[:3])).tolist(), *v[3:])
    poses = {name: world_from_guest @ poses_from_vectors(pose) for name, pose in keyframe.mocap_poses.items()}
    mocap_poses = {name: tuple(vectors_from_poses(pose).tolist()) for name, pose in poses.items()}
    return replace(keyframe, positions=positions, velocities=velocities, mocap_poses=mocap_poses)


def _with_shapes_of(link: Link, giver: Link) -> Link:
    return replace(link, visuals=link.visuals + giver.visuals, collisions=link.collisions + giver.collisions)


def _in_groups_of_their_own(links: tuple[Link, ...], beside: tuple[Link, ...]) -> tuple[Link, ...]:
    taken, renamed = {link.collision_group for link in beside}, dict[str | None, str]()
    for group in sorted({link.collision_group for link in links if link.collision_group is not None}):
        fresh = group
        while fresh in taken:
            fresh = f"{fresh}+{len(taken)}"
        taken.add(fresh)
        renamed[group] = fresh
    return tuple(replace(link, collision_group=renamed.get(link.collision_group)) for link in links)


def _options(host: Description, guest: Description) -> Options:
    """A drone or a swimmer brings its air or water into a scene that has none."""
    ours, theirs = host.options, guest.options
    if ours.density or ours.viscosity or not (theirs.density or theirs.viscosity):
        return ours
    return replace(ours, density=theirs.density, viscosity=theirs.viscosity, wind=theirs.wind)


def _overruled_options(host: Description, guest: Description) -> tuple[Finding, ...]:
    unset = Options()
    in_force = replace(
        _options(host, guest), timestep=host.options.timestep or 1e-3, gravity=host.options.gravity or (0.0, 0.0, -9.81)
    )
    lost = [
        words
        for option, words in (
            ("timestep", "time step"),
            ("gravity", "gravity"),
            ("disabled", "disable flags"),
            ("filters_parent_contacts", "parent contact filter"),
            ("density", "fluid's density"),
            ("viscosity", "fluid's viscosity"),
            ("wind", "wind"),
            ("magnetic_field", "magnetic field"),
        )
        if getattr(guest.options, option) not in (getattr(unset, option), getattr(in_force, option))
    ]
    if not lost:
        return ()
    message = f"the {' and '.join(lost)} of {guest.name!r} gave way to the settings of {host.name!r}"
    return (IGNORED_ELEMENT.at(guest.source, message, "pass dt, gravity or disable to Simulation to choose"),)
