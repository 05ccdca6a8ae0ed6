"""One robot put on another, or beside it."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from robosim.description import WORLD, Description, JointType, KeyframeValues, Link, Options
from robosim.description.codes import IGNORED_ELEMENT
from robosim.description.document import MJCF_TIMESTEP, TIMESTEP
from robosim.description.references import names_in
from robosim.description.topology import reparented
from robosim.description.tree import with_shapes_of
from robosim.diagnostics import Finding, unknown_name
from robosim.geometry import Shape, ShapeKind
from robosim.model.core import Model, description_of
from robosim.model.variants.arguments import rigid
from robosim.model.variants.floors import with_floor_pairs
from robosim.model.variants.renaming import renamed, with_prefix
from robosim.model.variants.scene_index import SceneIndex, named_in
from robosim.spatial import IDENTITY, Array, frozen, poses_from_vectors, vectors_from_poses

_Scene = TypeVar("_Scene", bound=Model)
_SOFT_OPTIONS = {
    "cone": "cone",
    "impratio": "impratio",
    "noslip_iterations": "noslip_iterations",
    "softness_mixing": "solmix",
    "bounds_time_constants": "refsafe flag",
    "implicit_damping": "integrator",
}


def attached(
    robot: _Scene, other: Model, place: str | None, pose: ArrayLike | None, prefix: str, is_passive: bool
) -> _Scene:
    """Return `robot` with the world of `other` fixed at `pose` on a link, a site or the world.

    The work goes by the size of `other` alone: the index moves on to the result, and nothing asks for index order.
    """
    if not isinstance(other, Model):
        raise TypeError(f"attach takes a Robot, not {type(other).__name__}; robosim.load makes one")
    host = robot._given
    index: SceneIndex = vars(robot).pop("_scene_index", None) or SceneIndex(host)
    guest = _set_apart(description_of(other), index, prefix)
    if is_passive:
        guest = replace(guest, joints=tuple(replace(joint, is_passive=joint.nv > 0) for joint in guest.joints))
    mount, mount_from_place = _mount(index, place)
    mount_from_guest = mount_from_place @ (IDENTITY if pose is None else rigid("pose", pose))
    _refuse_shared_names(index, guest)
    if index.body[mount] is not None:
        _refuse_what_cannot_ride(guest, str(mount))
    elif host.contact_pairs or guest.contact_pairs:
        host, guest = with_floor_pairs(host, guest)
        index.names["shape"] |= names_in(host)["shape"]
        index.used_shapes |= {name for pair in host.contact_pairs for name in (pair.first, pair.second)}
    excluded = _pairs_at_the_mount(index, guest, mount)
    guest = _moved(guest, mount, mount_from_guest, index.poses[mount] @ mount_from_guest)
    guest = replace(guest, links=_in_groups_of_their_own(guest.links, index.collision_groups))
    scene = type(robot)(_joined(host, guest, mount, excluded))
    index.add(guest, mount)
    vars(scene)["_scene_index"] = index
    return scene


def _joined(
    host: Description, guest: Description, mount: str | None, excluded: tuple[tuple[str, str], ...]
) -> Description:
    links = host.links
    if mount is not None and (guest.world.visuals or guest.world.collisions):
        links = tuple(with_shapes_of(link, guest.world) if link.name == mount else link for link in links)
    return replace(
        host,
        world=with_shapes_of(host.world, guest.world) if mount is None else host.world,
        links=links + guest.links,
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
        files=host.files + tuple(file for file in guest.files if file not in host.files),
        options=_options(host, guest),
        made_up_names=host.made_up_names | guest.made_up_names,
    )


def _set_apart(guest: Description, host: SceneIndex, prefix: str) -> Description:
    """Return the guest with `prefix` before every name, and a number after each made-up one that the host has too.

    A URDF's link "world" and the joints that fix things to it are a convention, so they count as made up.
    """
    guest = with_prefix(guest, prefix)
    mounts = {j.name for j in guest.joints if j.type is JointType.FIXED and WORLD in (j.parent, j.child)}
    conventional = {WORLD, *mounts} if any(j.child == WORLD and j.name in mounts for j in guest.joints) else set()
    clashing = {name for _, name in host.shared_names(guest)} & (guest.made_up_names | conventional)
    for _, name in named_in(guest):
        host.unused.take(name)
    fresh = {name: host.unused.fresh(name) for name in sorted(clashing)}
    return renamed(guest, lambda name: fresh.get(name, name)) if fresh else guest


def _mount(host: SceneIndex, place: str | None) -> tuple[str | None, Array]:
    if place in host.poses:
        return place, IDENTITY
    if place in host.sites:
        return host.sites[place].link, host.sites[place].link_from_site
    raise unknown_name("link or site", place, [*host.names["link"], *host.sites])


def _refuse_shared_names(host: SceneIndex, guest: Description) -> None:
    shared = [f"{kind} {name!r}" for kind, name in host.shared_names(guest)]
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


def _pairs_at_the_mount(host: SceneIndex, guest: Description, mount: str | None) -> tuple[tuple[str, str], ...]:
    """Return the pairs of links that the weld makes into neighbours across one joint."""
    if mount is None:
        return ()
    theirs, joint = SceneIndex(guest), host.joint_of.get(host.body[mount])
    firsts = (j.child for j in guest.joints if 0 < j.nv < 6 and theirs.body[j.parent] is None)
    pairs = [(a, b) for first in firsts for b in theirs.solids[first] for a in host.solids[host.body[mount]]]
    if joint and joint.type is not JointType.FREE:
        pairs += [(a, b) for b in theirs.solids[None] for a in host.solids[host.body[joint.parent]]]
    return tuple(pairs)


def _moved(guest: Description, mount: str | None, mount_from_guest: Array, world_from_guest: Array) -> Description:
    """Return the description with all that it ties to the world tied to the mount."""

    def moved_shapes(shapes: tuple[Shape, ...]) -> tuple[Shape, ...]:
        return tuple(replace(s, link_from_shape=frozen(mount_from_guest @ s.link_from_shape)) for s in shapes)

    ends = {} if mount is None or any(link.name == WORLD for link in guest.links) else {WORLD: mount}
    free = [joint.name for joint in guest.joints if joint.type is JointType.FREE]
    return replace(
        guest,
        links=tuple(replace(link, is_mocap=link.is_mocap and mount is None) for link in guest.links),
        joints=tuple(reparented(joint, [None], mount, mount_from_guest) for joint in guest.joints),
        inactive_cycles=tuple(reparented(joint, [None], mount, mount_from_guest) for joint in guest.inactive_cycles),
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


def _in_groups_of_their_own(links: tuple[Link, ...], taken: set[str | None]) -> tuple[Link, ...]:
    groups = dict[str | None, str]()
    for group in sorted({link.collision_group for link in links if link.collision_group is not None}):
        fresh = group
        while fresh in taken:
            fresh = f"{fresh}+{len(taken)}"
        taken.add(fresh)
        groups[group] = fresh
    return tuple(replace(link, collision_group=groups.get(link.collision_group)) for link in links)


def _options(host: Description, guest: Description) -> Options:
    """A soft part makes the scene soft. A part brings its soft options and its fluid into a scene that has none."""
    own, theirs = _soft_options(host.options), guest.options
    ours = replace(host.options, **_soft_options(theirs) | own)
    if (ours.constraint_model, theirs.constraint_model) == ("rigid", "soft"):
        damping = own.get("implicit_damping", theirs.implicit_damping)
        ours = replace(ours, constraint_model="soft", implicit_damping=damping)
        ours = replace(ours, constraint_model_source=theirs.constraint_model_source)
    if ours.density or ours.viscosity or not (theirs.density or theirs.viscosity):
        return ours
    return replace(ours, density=theirs.density, viscosity=theirs.viscosity, wind=theirs.wind)


def _soft_options(options: Options) -> dict[str, Any]:
    """Return those that are not at their default. A rigid part was not tuned for the way in which it is damped."""
    usual: dict[str, tuple[Any, ...]] = {name: (getattr(Options(), name),) for name in _SOFT_OPTIONS}
    usual["implicit_damping"] = ("joints",) if options.constraint_model == "soft" else ("joints", "all")
    return {name: value for name in usual if (value := getattr(options, name)) not in usual[name]}


def _overruled_options(host: Description, guest: Description) -> tuple[Finding, ...]:
    unset, step = Options(), host.options.timestep or TIMESTEP
    in_force = replace(_options(host, guest), timestep=step, gravity=host.options.gravity or (0.0, 0.0, -9.81))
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
            ("friction_mixing", "fricmix"),
        )
        if getattr(guest.options, option) not in (getattr(unset, option), getattr(in_force, option))
    ]
    if guest.options.timestep == MJCF_TIMESTEP > step:  # Most likely the format's default, and a finer step is safe.
        lost.remove("time step")
    if in_force.constraint_model == "soft":
        theirs = _soft_options(guest.options)
        lost += [_SOFT_OPTIONS[name] for name in theirs if theirs[name] != getattr(in_force, name)]
    if not lost:
        return ()
    message = f"the {' and '.join(lost)} of {guest.name!r} gave way to the settings of {host.name!r}"
    return (
        IGNORED_ELEMENT.at(guest.source, message, "make them the same, or pass dt, gravity or disable to Simulation"),
    )
