"""How many ways a robot can really move, once its cycles and couplings hold."""

import numpy as np

from robosim.description import Coupling, CycleKind, Joint
from robosim.description.topology import rings
from robosim.model.core import Model, tendon_named
from robosim.model.keeping import kept_with
from robosim.model.rest import cycle_frames, displaced, jacobian, link_poses
from robosim.spatial import Array, inverse, quaternion_from_rotation

# Files write 1.57 and 3.14, so the axes of a planar loop are parallel only to about this.
_RANK_TOLERANCE = 3e-3
_NUDGE = 0.3
_TRIALS = 3
_ITERATIONS = 20


def mobility(robot: Model) -> int:
    """Return nv less the number of independent constraints."""
    leader_of = {coupling.follower: coupling.leader for coupling in robot.couplings if not coupling.on_tendons}
    if not robot.shape.cycles and len(leader_of) == len(robot.couplings) and not any(rings(leader_of)):
        return robot.nv - len(leader_of)
    return robot.nv - max(map(_rank, _trials(robot)))


def free_motions(robot: Model) -> Array:
    """Return an orthonormal basis (nv×mobility) of the velocities that the constraints allow near the rest pose."""
    rows, units = max(_trials(robot), key=_rank), loop_scales(robot)[1]
    allowed = np.linalg.svd(rows)[2][_rank(rows) :].T if rows.size else np.eye(robot.nv)
    return np.linalg.qr(allowed * units[:, None])[0]


def independent_constraints(robot: Model, dofs: list[int]) -> tuple[int, float]:
    """Return how many independent constraints act on these entries of `v`, and the strength of the next.

    That one is taken for rounding in the file. In an exact file, or where that is in doubt, it is zero.
    """
    rows = max((rows[:, dofs] for rows in _trials(robot)), key=_rank)
    rank, strengths = _rank(rows), [*np.linalg.svd(rows, compute_uv=False), 0.0] if rows.size else [0.0]
    # Rounding stands well apart from the rest; a weak constraint among many that are nearly as weak is real.
    stands_apart = not rank or strengths[rank] < 0.1 * strengths[rank - 1]
    return rank, float(strengths[rank]) if stands_apart else 0.0


def _rank(rows: Array) -> int:
    return int(np.sum(np.linalg.svd(rows, compute_uv=False) > _RANK_TOLERANCE)) if rows.size else 0


def _trials(robot: Model) -> list[Array]:
    """Return the constraints' Jacobian, free of units, in a few closed poses near the rest pose.

    Counting rows is wrong for planar and other overconstrained loops, and the rest pose itself may be singular.
    """
    if not robot.nv or not (robot.shape.cycles or robot.couplings):
        return [np.zeros((0, robot.nv))]
    lengths, units = loop_scales(robot)
    nudges = np.random.default_rng(0).uniform(-_NUDGE, _NUDGE, (_TRIALS, robot.nv))
    starts = (displaced(robot, robot.rest_pose, units * nudge) for nudge in nudges)
    return kept_with(robot, "closed poses", lambda: [_rows_once_closed(robot, q, lengths, units) for q in starts])


def loop_scales(robot: Model) -> tuple[list[float], Array]:
    """Return the longest lever in each loop, in m, and how much of each dof (nv) counts as one radian."""
    return kept_with(robot, "loop scales", lambda: _scales(robot))


def _scales(robot: Model) -> tuple[list[float], Array]:
    shape, size, lengths = robot.shape, _size(robot), []
    units = np.array([unit for dof in shape.dof_info for unit in [size] * dof.translations + [1.0] * dof.rotations])
    for joint, cycle in zip(robot.joints[len(robot.links) :], shape.cycles, strict=True):
        loop = [robot.joints[link] for link in _ancestry(robot, cycle.parent) ^ _ancestry(robot, cycle.child)]
        point = cycle_frames(robot, shape.root_from_links_at_rest, joint)[0][:3, 3]
        turning = [member for member in loop if shape.dof_info[member.index].rotations]
        places = [shape.root_from_links_at_rest[j.index] @ inverse(j.joint_from_child_link)[:, 3] for j in turning]
        lever = max((float(np.linalg.norm(place[:3] - point)) for place in places), default=0.0)
        lengths.append(lever if lever > 1e-6 * size else size)
        for member in loop:
            units[member.v_index : member.v_index + shape.dof_info[member.index].translations] = lengths[-1]
    return lengths, units


def _ancestry(robot: Model, link: int) -> set[int]:
    found = set()
    while link >= 0:
        found.add(link)
        link = int(robot.shape.parents[link])
    return found


def _size(robot: Model) -> float:
    """Return the robot's typical length in metres, which makes lengths and angles comparable."""
    shape = robot.shape
    reaches = np.linalg.norm(shape.parent_link_from_joint[:, :3, 3], axis=1)
    reaches = np.maximum(reaches, np.linalg.norm(shape.joint_from_child_link[:, :3, 3], axis=1))
    reaches = [reach for reach, joint in zip(reaches, robot.joints, strict=True) if reach and joint.parent is not None]
    return float(np.median(reaches)) if reaches else 1.0


def _rows_once_closed(robot: Model, q: Array, lengths: list[float], units: Array) -> Array:
    for _ in range(_ITERATIONS):
        poses = link_poses(robot, q)
        parts = [
            _cycle_rows(robot, poses, *cycle) for cycle in zip(robot.joints[len(robot.links) :], lengths, strict=True)
        ]
        parts += [_coupling_row(robot, q, coupling, units) for coupling in robot.couplings]
        errors, rows = np.concatenate([part[0] for part in parts]), np.vstack([part[1] for part in parts]) * units
        left, strengths, right = np.linalg.svd(rows, full_matrices=False)
        step = -(errors @ left / np.where(strengths > _RANK_TOLERANCE, strengths, np.inf)) @ right
        if np.abs(step).max() < 1e-9:
            break
        q = displaced(robot, q, units * step / max(1.0, np.abs(step).max() / 0.5))
    return np.asarray(rows)


def _cycle_rows(robot: Model, poses: Array, joint: Joint, length: float) -> tuple[Array, Array]:
    """Return a cycle's errors (6) and their Jacobian (6×nv), with what the joint leaves free projected out."""
    cycle = robot.shape.cycles[joint.index - len(robot.links)]
    X_WA, X_WB = cycle_frames(robot, poses, joint)
    axis = X_WA[:3, :3] @ joint.axis
    across = np.eye(3) - np.outer(axis, axis)
    held = np.zeros((6, 6))
    held[:3, :3] = (across if cycle.kind is CycleKind.SLIDER else np.eye(3)) / length
    held[3:, 3:] = {CycleKind.BALL: np.zeros((3, 3)), CycleKind.HINGE: across}.get(cycle.kind, np.eye(3))
    if cycle.kind is CycleKind.HINGE:
        twist = np.cross(axis, X_WB[:3, :3] @ joint.axis)
    else:
        twist = 2 * quaternion_from_rotation(X_WB[:3, :3] @ X_WA[:3, :3].T)[1:]
    point = X_WB[:3, 3]
    relative = jacobian(robot, poses, cycle.child, point) - jacobian(robot, poses, cycle.parent, point)
    return held @ np.concatenate([point - X_WA[:3, 3], twist]), held @ relative


def _coupling_row(robot: Model, q: Array, coupling: Coupling, units: Array) -> tuple[Array, Array]:
    follower, follower_row = _coordinate(robot, q, coupling.follower, coupling.on_tendons)
    leader, leader_row = _coordinate(robot, q, coupling.leader, coupling.on_tendons)
    leader = leader if coupling.leader else coupling.leader_reference
    travel = leader - coupling.leader_reference
    slope = sum(k * c * travel ** (k - 1) for k, c in enumerate(coupling.coefficients) if k)
    row = follower_row - slope * leader_row
    scale = float(np.linalg.norm(row * units)) or 1.0
    return np.array([follower - coupling.follow(leader)]) / scale, row[None] / scale


def _coordinate(robot: Model, q: Array, name: str | None, is_tendon: bool) -> tuple[float, Array]:
    """Return a joint's position or a tendon's length, and its gradient (nv)."""
    terms = [] if name is None else [(name, 1.0)]
    if name is not None and is_tendon:
        tendon = tendon_named(robot, name)
        terms = list(zip(tendon.joints, tendon.coefficients, strict=True))
    row = np.zeros(robot.nv)
    for joint, coefficient in terms:
        row[robot.joint(joint).v_index] += coefficient
    return sum(coefficient * q[robot.joint(joint).q_index] for joint, coefficient in terms), row
