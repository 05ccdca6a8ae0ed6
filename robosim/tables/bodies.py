"""The rows of bodies, dofs, frames and links."""

from collections import defaultdict
from typing import Any

import numpy as np

from robosim.description import Joint, JointType, Site
from robosim.model.core import mocaps_of
from robosim.spatial import IDENTITY, Array, inverse, poses_from_vectors
from robosim.tables.kinds import JointKind
from robosim.tables.masses import Masses, link_masses
from robosim.tables.pools import BLANK, Pools, Span, flat_pose
from robosim.tables.tree import CYCLED_AXES, Tree

_AGES = 1e9  # In steps.
_NO_TURN = np.array([1.0, 0.0, 0.0, 0.0])


def add_bodies(pools: Pools, tree: Tree, masses: Masses) -> None:
    """Add a `Mechanism` for each group, with its bodies and dofs."""
    pools.blanks["Body"] = {"pose": flat_pose(IDENTITY), "link": BLANK}
    pools.blanks["Dof"] = {"index": -1, "depth": -1}
    pools.blanks["Mechanism"] = {"index": -1, "is_asleep": True}
    flat_masses, anchors = masses.flat(), _anchors(tree)
    for index, bodies in enumerate(tree.mechanisms):
        dofs = Span(tree.first_dofs[bodies.start], tree.first_dofs[bodies.stop] - tree.first_dofs[bodies.start])
        length = _length(tree, masses, bodies)
        for body in bodies:
            _add_body(pools, tree, body, index, anchors[body], flat_masses[body])
            _add_dofs(pools, tree, body, dofs.start, length)
        place = {"index": index, "island": index, "alone": pools.integers([index]), "shift": pools.reals(dofs.length)}
        kinds = _kinds_of_joints(pools, tree, tree.joints[bodies.start : bodies.stop])
        pools.add("Mechanism", bodies=Span(bodies.start, len(bodies)), dofs=dofs, **place, **kinds)
    _share_subtrees(pools, tree)
    # Loose things mostly come last in a file. Eliminated last, they fill in least.
    dofs_by_rank = (dof for row in reversed(pools.rows["Mechanism"]) for dof in pools.rows["Dof"][row["dofs"].indices])
    for rank, dof in enumerate(dofs_by_rank, start=1):
        dof["rank"] = rank


def _kinds_of_joints(pools: Pools, tree: Tree, joints: list[Joint]) -> dict[str, Any]:
    """Return the fields by which kernels skip what a mechanism's joints do not need."""
    types = {tree.type_of(joint) for joint in joints}
    angles = [joint.q_index for joint in joints if tree.type_of(joint) is JointType.REVOLUTE]
    return {
        "has_translations": not types.isdisjoint({JointType.PRISMATIC, JointType.FREE}),
        "is_floating": JointType.FREE in types,
        "is_lone_body": len(joints) == 1 and JointType.FREE in types,
        "turning_bodies": pools.integers([index for index, joint in enumerate(joints) if joint.nv > 1]),
        "first_angle": min(angles, default=0),
        "angle_count": max(angles) + 1 - min(angles) if angles else 0,
    }


def _add_body(pools: Pools, tree: Tree, body: int, mechanism: int, anchor: int, mass: Array) -> None:
    joint, dofs = tree.joints[body], tree.dofs_of(body)
    is_free = tree.type_of(joint) is JointType.FREE
    pools.add(
        "Body",
        parent=BLANK if is_free else tree.row_of_link(int(tree.robot.shape.parents[joint.index])),
        anchor=anchor,
        link=joint.index,
        mechanism=mechanism,
        joint=int(JointKind[tree.type_of(joint).name]),
        q_index=joint.q_index,
        dofs=Span(dofs.start, len(dofs)),
        last_dof=dofs[-1],
        placement=flat_pose(tree.placements[body]),
        parent_axis=next((k for k, R in enumerate(CYCLED_AXES) if (tree.placements[body][:3, :3] == R).all()), -1),
        rest_orientation=tree.robot.rest_pose[joint.q_index + 3 : joint.q_index + 7] if is_free else _NO_TURN,
        mass=mass,
    )


def _add_dofs(pools: Pools, tree: Tree, body: int, first_of_mechanism: int, length: float) -> None:
    joint, parent = tree.joints[body], tree.parents[body]
    above = tree.dofs_of(parent)[-1] if parent != BLANK else BLANK
    first_speed, translations, _ = tree.robot.shape.dof_info[joint.index]
    for offset, dof in enumerate(tree.dofs_of(body)):
        follows_w = joint.nv > 1 and offset >= translations
        above = pools.add(
            "Dof",
            parent=above,
            index=dof - first_of_mechanism,
            v_index=first_speed + offset,
            q_index=joint.q_index + offset + follows_w,
            armature=joint.armature,
            added_inertia=joint.armature,
            damping=joint.damping,
            stiffness=max(joint.stiffness, 0.0),
            compensates_by_actuator=joint.compensates_by_actuator and joint.nv == 1,
            scale=length if offset < translations else 1.0,
            turns_quaternion=follows_w,
            last_speed=np.nan,
        )


def _anchors(tree: Tree) -> list[int]:
    anchors: list[int] = []
    slides = [tree.type_of(joint) is JointType.PRISMATIC for joint in tree.joints]
    for body, parent in enumerate(tree.parents):
        only_slides = parent == BLANK or (anchors[parent] == parent and slides[parent])
        anchors.append(body if only_slides else anchors[parent])
    return anchors


def _length(tree: Tree, masses: Masses, bodies: range) -> float:
    """Return a mechanism's size, by which its translations compare with radians."""
    if not bodies:
        return 1.0
    chosen = slice(bodies.start, bodies.stop)
    mass, spread = masses.mass[chosen].sum(), masses.inertia[chosen].trace(axis1=1, axis2=2).sum()
    gyration = np.sqrt(spread / mass) if mass > 0 and spread > 0 else 0.0
    extent = np.ptp(tree.rest_poses[chosen, :3, 3], axis=0).max() + np.abs(masses.center[chosen]).max()
    return float(max(extent, gyration)) or 1.0


def _share_subtrees(pools: Pools, tree: Tree) -> None:
    """A backward pass meets the last child first, so that one can start its parent's sum in place."""
    last_child = {parent: body for body, parent in enumerate(tree.parents)}
    slots = [0] * (len(tree.parents) + 1)
    for body, parent in enumerate(tree.parents):
        has_own = parent != BLANK and last_child[parent] != body
        slots[body] = slots[parent] + has_own
        pools.rows["Body"][body].update(subtree=slots[body], is_leaf=body not in last_child, has_own_subtree=has_own)
    for _ in range(max(slots) + 1):
        pools.add("Subtree")


def add_mocaps(pools: Pools, tree: Tree, gravity: tuple[float, float, float]) -> dict[str, Span]:
    """Add a body for each mocap link, and return the world's fields for them."""
    rest = mocaps_of(tree.robot).rest
    for placement, pose in zip(rest, poses_from_vectors(rest), strict=True):
        body = pools.add(
            "Body", link=BLANK, pose=flat_pose(IDENTITY), acceleration=np.r_[0, 0, 0, np.negative(gravity)]
        )
        pools.add(
            "Mocap", body=body, link_from_rest=flat_pose(inverse(pose)), motion=np.r_[placement, placement, _AGES, 0]
        )
    return {"mocaps": pools.since("Mocap", 0), "mocap": pools.reals_holding(rest.ravel())} if len(rest) else {}


def add_frame(pools: Pools, tree: Tree, site: Site, is_inertial: bool = False) -> int:
    link = tree.link_index(site.link)
    pose = flat_pose(tree.body_from_link[link] @ site.link_from_site)
    return pools.add("Frame", link=link, body=tree.row_of_link(link), pose=pose, is_inertial=is_inertial)


def add_links(pools: Pools, tree: Tree) -> dict[str, Span]:
    """Add the links, a frame for each of them and then for each site, and return the world's fields for them."""
    robot, members = tree.robot, defaultdict(list)
    for link, parent, mass in zip(robot.links, robot.shape.parents.tolist(), link_masses(tree).flat(), strict=True):
        body, compensation = tree.row_of_link(link.index), link.gravity_compensation * (link.mass != 0)
        pools.add("Link", body=body, parent=parent, mass=mass, gravity_compensation=compensation)
        pools.add("Frame", link=link.index, body=body, pose=flat_pose(tree.body_from_link[link.index]))
        members[tree.mechanism_of_body[tree.body_of_link[link.index]]].append(link)
    for index, mechanism in enumerate(pools.rows["Mechanism"]):
        mechanism["links"] = pools.integers([link.index for link in members[index]])
        mechanism["compensates_gravity"] = any(link.mass * link.gravity_compensation for link in members[index])
    for site in robot.sites:
        add_frame(pools, tree, site)
    return {"links": pools.since("Link", 0), "frames": pools.since("Frame", 0)}
