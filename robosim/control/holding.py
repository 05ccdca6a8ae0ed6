"""Parts that a hand holds while it moves."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from robosim.collision.probe import Grasp
from robosim.control.frames import joints_above, link_of
from robosim.description import CycleKind, JointType, Link
from robosim.description.topology import subtree_of
from robosim.model.cache import kept_with
from robosim.model.core import description_of
from robosim.robot import Robot
from robosim.spatial import Array, inverse, point_inertia, transform_points

Holding = Mapping[str, str] | None


def held_links(robot: Robot, holding: Holding) -> dict[int, int]:
    """Return the index of each free link that is held, and of the link that holds it."""
    if not isinstance(holding, Mapping | None):
        raise TypeError('holding maps each object to the link that holds it, as in {"cube": "hand"}')
    held = {robot.link(part).index: link_of(robot, hand) for part, hand in (holding or {}).items()}
    for part, hand in held.items():
        above = [joint.index for joint in joints_above(robot, hand) if joint.nv]
        if robot.joints[part].nv != 6 or not above or part in above:
            raise ValueError(f"{robot.links[part].name!r} must be a free link, and be held by another that moves")
    return held


def links_with(robot: Robot, link: int) -> range:
    """Return the links of the body that this one is on, and all that hang on it: a whole hand, or a whole part."""
    top = next(joint.index for joint in joints_above(robot, link) if joint.nv)
    return range(len(robot.links))[subtree_of(robot.shape.parents, top)]


def loose_parts(robot: Robot) -> list[int]:
    """Return the free links on which nothing moves."""
    free = (joint.index for joint in robot.joints if joint.type is JointType.FREE)
    return [part for part in free if not any(robot.joints[link].nv for link in links_with(robot, part)[1:])]


def without_suction(robot: Robot) -> tuple[Robot, dict[str, str]]:
    """Return the robot without the welds by which it holds loose parts, and what it holds by them."""

    def split() -> tuple[Robot, dict[str, str]]:
        part_of = {link: part for part in loose_parts(robot) for link in links_with(robot, part)}
        holding, joints = {}, list(robot.joints[: len(robot.links)])
        for joint, cycle in zip(robot.joints[len(joints) :], robot.shape.cycles, strict=True):
            hand, part = sorted((cycle.parent, cycle.child), key=part_of.__contains__)
            is_carried = part in part_of and hand not in part_of and any(j.nv for j in joints_above(robot, hand))
            if is_carried and cycle.kind is CycleKind.WELD:
                holding[robot.links[part_of[part]].name] = robot.links[hand].name
            else:
                joints.append(replace(joint, index=len(joints)))
        return Robot(replace(description_of(robot), joints=tuple(joints))) if holding else robot, holding

    return kept_with(robot, "suction", split) if robot.shape.cycles else (robot, {})


def with_held_masses(robot: Robot, grasps: Iterable[Grasp]) -> Robot:
    """Return the robot with the mass and inertia of each part added to the link that holds it."""
    links, at_rest = list(robot.links), robot.shape.root_from_links_at_rest
    for part, hand, hand_from_part in grasps:
        for link in links_with(robot, part):
            hand_from_link = hand_from_part @ inverse(at_rest[part]) @ at_rest[link]
            links[hand] = _combined(links[hand], robot.links[link], hand_from_link)
    return robot if tuple(links) == robot.links else Robot(replace(description_of(robot), links=tuple(links)))


def _combined(link: Link, other: Link, link_from_other: Array) -> Link:
    if not other.mass:
        return link
    R, place, mass = link_from_other[:3, :3], transform_points(link_from_other, other.center_of_mass), link.mass
    center = (mass * link.center_of_mass + other.mass * place) / (mass + other.mass)
    shifts = point_inertia(mass, link.center_of_mass - center) + point_inertia(other.mass, place - center)
    lifted = np.average([link.gravity_compensation, other.gravity_compensation], weights=[mass, other.mass])
    inertia = link.inertia + R @ other.inertia @ R.T + shifts
    changes = {"center_of_mass": center, "inertia": inertia, "gravity_compensation": float(lifted), "axes": None}
    return replace(link, mass=mass + other.mass, **changes)  # type: ignore[arg-type]
