"""Where the links are: the two robots are moved through the same configurations."""

import math

import numpy as np

from robosim.description import WORLD, CycleKind, Joint, JointType
from robosim.model.core import description_of
from robosim.model.kinematics import link_poses
from robosim.robot import Robot
from robosim.spatial import IDENTITY, Array, inverse, quaternion_from_rotation
from robosim.validation.diff.elements import PLACEMENT
from robosim.validation.diff.matching import JointPairs
from robosim.validation.diff.records import Differences

_SAMPLES = 32


def compare_poses(a: Robot, b: Robot, pairs: JointPairs, found: Differences) -> tuple[float, float, str | None]:
    """Note each link that lies differently on its parent. Return the largest distance, angle, and their link."""
    q_a, q_b = _configurations(a, b, pairs)
    ours, theirs = _world_from_frames(a, q_a), _world_from_frames(b, q_b)
    distance, angle, farthest = 0.0, 0.0, None
    for name, parent in _nearest_shared_parents(a, set(theirs)).items():
        distances, angles = _apart(ours[name], theirs[name])
        angle = max(angle, angles.max())
        if farthest is None or distances.max() > distance:
            distance, farthest = distances.max(), name
        # Measuring from the parent names the link where a difference starts, not all that it carries.
        one, other = (np.linalg.solve(poses[parent], poses[name]).astype(np.float64) for poses in (ours, theirs))
        _compare_placement(name, parent or WORLD, one, other, found)
    return float(distance), float(angle), farthest


def _compare_placement(name: str, parent: str, one: Array, other: Array, found: Differences) -> None:
    differs = np.maximum(*_apart(one, other)) > max(found.tolerance, 1e-12)
    if differs.any():
        sample = int(differs.argmax())
        where = f"in {parent!r}" + (" once its joint moves" if sample else "")
        found.numbers("link", name, "pose", f"position {where}", one[sample, :3, 3], other[sample, :3, 3], floor=1.0)
        first, second = (quaternion_from_rotation(poses[sample, :3, :3]) for poses in (one, other))
        found.numbers("link", name, "pose", f"quaternion {where}", first, second * math.copysign(1.0, first @ second))


def _apart(first: Array, second: Array) -> tuple[Array, Array]:
    """Return the distances and angles between two stacks of poses."""
    chord = np.linalg.norm(first[:, :3, :3] - second[:, :3, :3], axis=(1, 2)) / math.sqrt(8)
    return np.linalg.norm(first[:, :3, 3] - second[:, :3, 3], axis=1), 2 * np.arcsin(chord.clip(max=1.0))


def _configurations(a: Robot, b: Robot, pairs: JointPairs) -> tuple[Array, Array]:
    """Return samples of `q` for each robot that agree on the shared joints. The first is at rest."""
    rng = np.random.default_rng(0)
    q_a, q_b = (np.tile(robot.rest_pose, (_SAMPLES, 1)) for robot in (a, b))
    for ours, theirs in pairs:
        if ours.type is not theirs.type:
            continue
        values = q_a[:, ours.q_index : ours.q_index + ours.nq]
        if ours.nq == 1:
            reach = math.pi if ours.type is JointType.REVOLUTE else 1.0
            low, high = max(ours.reference - reach, ours.lower), min(ours.reference + reach, ours.upper)
            values[1:, 0] = rng.uniform(*((low, high) if low < high else (-reach, reach)), _SAMPLES - 1)
        else:
            values[1:] = rng.normal(size=(_SAMPLES - 1, ours.nq))
            values[:, -4:] /= np.linalg.norm(values[:, -4:], axis=1, keepdims=True)
        start = 1 if ours.type is JointType.FREE else 0  # So that a free body that starts elsewhere shows.
        q_b[start:, theirs.q_index : theirs.q_index + theirs.nq] = values[start:]
    return q_a, q_b


def _world_from_frames(robot: Robot, samples: Array) -> dict[str | None, Array]:
    poses = np.array([link_poses(robot, q) for q in samples])
    links: dict[str | None, Array] = {link.name: poses[:, link.index] for link in robot.links if not link.is_filler}
    links[None] = np.tile(IDENTITY, (len(samples), 1, 1))
    sites: dict[str | None, Array] = {site.name: links[site.link] @ site.link_from_site for site in robot.sites}
    return sites | links


def _nearest_shared_parents(robot: Robot, shared: set[str | None]) -> dict[str, str | None]:
    nearest: dict[str | None, str | None] = {None: None}
    parents = {}
    for link, joint in zip(robot.links, robot.joints, strict=False):
        above = None if joint.type is JointType.FREE else nearest[joint.parent]
        nearest[link.name] = link.name if link.name in shared and not link.is_filler else above
        if nearest[link.name] == link.name:
            parents[link.name] = above
    return {site.name: nearest[site.link] for site in robot.sites if site.name in shared} | parents


def compare_cycles(a: Robot, b: Robot, found: Differences) -> None:
    """Note how the cycle joints differ. They are matched by the links that they join."""
    for name, ours, theirs in found.shared("cycle", "cycle", _cycles(a), _cycles(b)):
        kinds = [str(joint.cycle_kind and joint.cycle_kind.value) for joint in (ours, theirs)]
        if found.words("cycle", name, "cycle", "kind", *kinds):
            continue
        first, second = _ends(ours), _ends(theirs)
        for link in first:
            found.numbers("cycle", name, "cycle", f"place on {link!r}", first[link], second[link], floor=1.0)
        is_open = ours.cycle_kind is not CycleKind.WELD and None in (ours.span, theirs.span)  # Only MJCF must give one.
        found.fields("cycle", name, ours, theirs, "cycle", but=PLACEMENT + ("span",) * is_open)


def _cycles(robot: Robot) -> dict[str, Joint]:
    cycles: dict[str, Joint] = {}
    inactive = description_of(robot).inactive_cycles
    for joint in robot.joints[len(robot.links) :] + inactive:
        name = " to ".join(sorted((joint.parent or WORLD, joint.child or WORLD))) + ", inactive" * (joint in inactive)
        while name in cycles:
            name += ", again"
        cycles[name] = joint
    return cycles


def _ends(cycle: Joint) -> dict[str, Array]:
    """Describe a cycle on each link without the choices that do not change it, such as the axis's sign."""
    frames = {
        cycle.parent or WORLD: cycle.parent_link_from_joint,
        cycle.child or WORLD: inverse(cycle.joint_from_child_link),
    }
    ends = {}
    for (link, frame), other in zip(frames.items(), reversed(frames.values()), strict=True):
        point, axis = frame[:3, 3], frame[:3, :3] @ cycle.axis
        if cycle.cycle_kind is CycleKind.BALL:
            ends[link] = point
        elif cycle.cycle_kind is CycleKind.WELD:
            ends[link] = (frame @ inverse(other))[:3].ravel()
        else:
            axis = axis * math.copysign(1.0, axis @ (1.0, math.e, math.pi))
            ends[link] = np.r_[point - (point @ axis) * axis, axis]
    return ends
