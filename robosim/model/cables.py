"""The length and the course of tendons, and the lever arms of actuators, in NumPy."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from robosim.description import Activation, Actuator, Site, Tendon
from robosim.description.references import Places
from robosim.description.topology import between, lineage
from robosim.geometry import ShapeKind
from robosim.geometry.wrapping import Arithmetic, wrapped
from robosim.model.cache import kept_with
from robosim.model.core import Model, description_of, tendon_named
from robosim.model.kinematics import jacobian, link_poses
from robosim.spatial import IDENTITY, Array, rotation_about

_NUMPY = Arithmetic(np.dot, np.cross, np.sqrt, np.arctan2, np.where)
_ARC_STEP = 0.25  # In radians.


class Stretch(NamedTuple):
    """A cable from one site to the next, perhaps round a `wrap_geom` on the `side` of a site. `share` of it counts."""

    start: Site
    end: Site
    share: float
    wrap_geom: Site | None = None
    side: Site | None = None


def places_of(robot: Model) -> Places:
    return kept_with(robot, "places", lambda: Places(description_of(robot)))


def stretches_of(robot: Model, tendon: Tendon) -> Iterator[Stretch]:
    place, share = places_of(robot), 1.0
    start = wrap_geom = side = None
    for point in tendon.path:
        site = place("site", point.site) if point.site else None
        if point.shape:
            wrap_geom, side = place("shape", point.shape), site
        else:
            if start and site:
                yield Stretch(start, site, share, wrap_geom, side)
            start, wrap_geom, side, share = site, None, None, 1 / point.divisor if point.divisor else share


def crossed_joints(robot: Model, tendon: Tendon) -> set[int]:
    """Return the indices of the joints that change the length of a cable."""
    crossed: set[int] = set()
    for start, end, _, wrap_geom, _ in stretches_of(robot, tendon) if tendon.path else ():
        links = [-1 if site.link is None else robot.link(site.link).index for site in (start, end, wrap_geom or end)]
        crossed.update(*(between(robot.shape.parents, links[0], other) for other in links[1:]))
    return {index for index in crossed if robot.joints[index].nv}


def thrust_joints(robot: Model, actuator: Actuator) -> set[int]:
    """Return the indices of the joints that an actuator on a site moves."""
    sites = (places_of(robot)("site", name) if name else None for name in (actuator.site, actuator.reference_site))
    one, other = (robot.link(site.link).index if site and site.link else -1 for site in sites)
    return {index for index in between(robot.shape.parents, one, other) if robot.joints[index].nv}


def actuator_joints(robot: Model, actuator: Actuator) -> set[int]:
    """Return the indices of the joints that any actuator moves."""
    if actuator.tendon:
        return tendon_joints(robot, tendon_named(robot, actuator.tendon))
    return {robot.joint(actuator.joint).index} if actuator.joint else thrust_joints(robot, actuator)


def tendon_joints(robot: Model, tendon: Tendon) -> set[int]:
    return {robot.joint(name).index for name in tendon.joints} | crossed_joints(robot, tendon)


def tendon_terms(robot: Model, q: Array, tendon: Tendon) -> tuple[float, Array]:
    """Return a tendon's length and its gradient (nv)."""
    length, row = 0.0, np.zeros(robot.nv)
    for name, coefficient in zip(tendon.joints, tendon.coefficients, strict=True):
        length += coefficient * q[robot.joint(name).q_index]
        row[robot.joint(name).v_index] += coefficient
    poses = link_poses(robot, q) if tendon.path else np.zeros(0)
    for stretch in stretches_of(robot, tendon) if tendon.path else ():
        ends, arc, _ = _course(robot, poses, stretch)
        length += stretch.share * arc
        for (one, start), (other, end) in zip(ends[::2], ends[1::2], strict=True):
            span = float(np.linalg.norm(end - start))
            relative = jacobian(robot, poses, other, end)[:3] - jacobian(robot, poses, one, start)[:3]
            length, row = length + stretch.share * span, row + stretch.share * (end - start) / (span or 1.0) @ relative
    return float(length), row


def cable_lines(robot: Model, poses: Array) -> Array:
    """Return the line segments (n×2×3) that draw all spatial tendons, given the links' poses (L×4×4)."""
    segments: list[tuple[Array, Array]] = []
    for stretch in (stretch for tendon in robot.tendons if tendon.path for stretch in stretches_of(robot, tendon)):
        ends, arc, axis = _course(robot, poses, stretch)
        points = [point for _, point in ends]
        if stretch.wrap_geom and len(points) > 2:
            center, climb = world_pose(robot, poses, stretch.wrap_geom)[1][:3, 3], (points[2] - points[1]) @ axis
            angle = np.sqrt(np.maximum(arc * arc - climb * climb, 0.0)) / stretch.wrap_geom.size[0]
            shares = np.linspace(0, 1, 2 + int(angle / _ARC_STEP))
            points[1:3] = [
                center + rotation_about(axis, s * angle) @ (points[1] - center) + s * climb * axis for s in shares
            ]
        segments += pairwise(points)
    return np.reshape(segments, (-1, 2, 3))


def world_pose(robot: Model, poses: Array, site: Site) -> tuple[int, Array]:
    """Return the index of a site's link, and its pose (4×4), given the links' poses."""
    link = -1 if site.link is None else robot.link(site.link).index
    return link, (IDENTITY if link < 0 else poses[link]) @ site.link_from_site


def _course(robot: Model, poses: Array, stretch: Stretch) -> tuple[list[tuple[int, Array]], float, Array]:
    """Return the link and place of each end of the straight parts, and the length and the axis of the arc between."""
    start, end = ((link, pose[:3, 3]) for link, pose in (world_pose(robot, poses, site) for site in stretch[:2]))
    if (wrap_geom := stretch.wrap_geom) is not None:
        link, pose = world_pose(robot, poses, wrap_geom)
        center, is_cylinder = pose[:3, 3], wrap_geom.kind is ShapeKind.CYLINDER
        side = world_pose(robot, poses, stretch.side or wrap_geom)[1][:3, 3] - center
        touches, landing, leaving, arc, axis = wrapped(
            _NUMPY, start[1] - center, end[1] - center, side, pose[:3, 2], wrap_geom.size[0], is_cylinder
        )
        if touches:
            return [start, (link, center + landing), (link, center + leaving), end], float(arc), axis
    return [start, end], 0.0, np.zeros(3)


def actuator_arms(robot: Model, q: Array, actuator: Actuator) -> Array:
    """Return the generalised force (nv) of a unit of an actuator's force."""
    arms = np.zeros(robot.nv)
    if actuator.joint is not None:
        joint = robot.joint(actuator.joint)
        arms[joint.v_index : joint.v_index + joint.nv] = actuator.gear[: joint.nv]
    elif actuator.tendon is not None:
        arms = actuator.gear[0] * tendon_terms(robot, q, tendon_named(robot, actuator.tendon))[1]
    elif actuator.site is not None:
        poses, names = link_poses(robot, q), filter(None, (actuator.site, actuator.reference_site))
        ends = [world_pose(robot, poses, places_of(robot)("site", name)) for name in names]
        wrench = (np.reshape(actuator.gear, (2, 3)) @ ends[-1][1][:3, :3].T).ravel()
        arms, *back = (wrench @ jacobian(robot, poses, link, pose[:3, 3]) for link, pose in ends)
        if back:
            shared = set.intersection(*(set(lineage(robot.shape.parents, link)) for link, _ in ends))
            arms = (arms - back[0]) * [joint.index not in shared for joint in robot.joints for _ in range(joint.nv)]
    return arms


def _is_position_servo(actuator: Actuator) -> bool:
    return actuator.bias[1] < 0 < actuator.gain[0] and actuator.activation is not Activation.INTEGRATOR


def resting_control(robot: Model, q: Array, servo: Actuator) -> Array:
    """Return the control at which a position servo on a one-axis joint or a tendon is at rest in `q` (…×nq)."""
    if servo.tendon:
        tendon = tendon_named(robot, servo.tendon)
        length = np.apply_along_axis(lambda one: tendon_terms(robot, one, tendon)[0], -1, q)
    else:
        length = q[..., robot.joint(str(servo.joint)).q_index]
    return np.asarray(-(servo.bias[0] + servo.bias[1] * servo.gear[0] * length) / servo.gain[0])


def position_servos(robot: Model) -> dict[Actuator, set[str]]:
    """Return the servos that have a `resting_control`, with the names of the joints that each moves."""
    servos = (a for a in robot.actuators if a.tendon or (a.joint and robot.joint(a.joint).nv == 1))
    return {a: {robot.joints[k].name for k in actuator_joints(robot, a)} for a in servos if _is_position_servo(a)}
