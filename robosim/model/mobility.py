"""How many ways a robot can really move, once its cycles and couplings hold."""

from collections.abc import Iterable

import numpy as np

from robosim.description import Joint
from robosim.description.topology import between, leaders_first, rings
from robosim.model.cache import kept_with
from robosim.model.closing import LoopProjector, limits_on, truncated_svd
from robosim.model.configurations import ConfigurationSpace
from robosim.model.core import Model
from robosim.model.equations import Terms, coupling_terms, cycle_terms, stacked
from robosim.model.kinematics import cycle_frames, link_poses
from robosim.spatial import Array, inverse

# Files write 1.57 and 3.14, so the axes of a planar loop are parallel only to about this.
_RANK_TOLERANCE = 3e-3
_PERTURBATION = 0.3
_TRIALS = 3
_EXACT, _PROBE, _CURVED = 1e-9, 0.01, 0.05


def mobility(robot: Model) -> int:
    """Return nv less the number of independent constraints."""
    if not robot.shape.cycles and _first_leaders(robot) is not None:
        return robot.nv - len(robot.couplings)
    return robot.nv - max(map(_rank, _trials(robot)))


def free_motions(robot: Model) -> Array:
    """Return an orthonormal basis (nv×mobility) of the velocities that the constraints allow near the rest pose."""
    return _allowed(max(_trials(robot), key=_rank), loop_scales(robot)[1])


def independent_dofs(robot: Model, dofs: Iterable[int]) -> list[int]:
    """Return those of these entries of `v` that can still move once the ones before them are held."""
    if not robot.shape.cycles and (leaders := _first_leaders(robot)) is not None:
        firsts: dict[int | None, int] = {}
        for dof in dofs:
            firsts.setdefault(leaders.get(dof, dof), dof)
        return [dof for leader, dof in firsts.items() if leader is not None]
    rows = max(_trials(robot), key=_rank)
    tied = np.flatnonzero(rows.any(axis=0))
    motions, row_of = (
        _allowed(rows[:, tied], loop_scales(robot)[1][tied]),
        {dof: k for k, dof in enumerate(tied.tolist())},
    )
    found = []
    for dof in dofs:
        if dof not in row_of:
            found.append(dof)
        elif (row := motions[row_of[dof]]) @ row > 1e-12:
            found.append(dof)
            motions = motions - np.outer(motions @ row, row) / (row @ row)  # What still moves with this dof held.
    return found


def _allowed(rows: Array, units: Array) -> Array:
    found = truncated_svd(rows, _RANK_TOLERANCE, is_full=True)
    return np.linalg.qr(found.right[found.rank :].T * units[:, None])[0]


def _first_leaders(robot: Model) -> dict[int, int | None] | None:
    """If all couplings are plain mimics, map each follower's dof to the one at the head of its chain, or to None."""
    leader_of = {c.follower: c.leader if any(c.coefficients[1:]) else None for c in robot.couplings if not c.on_tendons}
    if len(leader_of) < len(robot.couplings) or any(rings(leader_of)):
        return None
    heads: dict[int, int | None] = {}
    for coupling in leaders_first(robot.couplings):
        leader = robot.joint(name).v_index if (name := leader_of[coupling.follower]) else None
        heads[robot.joint(coupling.follower).v_index] = None if leader is None else heads.get(leader, leader)
    return heads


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
    return int(truncated_svd(rows, _RANK_TOLERANCE).rank)


def _trials(robot: Model) -> list[Array]:
    """Return the constraints' Jacobian, free of units, in a few closed poses near the rest pose.

    Counting rows is wrong for planar and other overconstrained loops, and the rest pose itself may be singular.
    """
    if not robot.nv or not (robot.shape.cycles or robot.couplings):
        return [np.zeros((0, robot.nv))]
    return kept_with(robot, "closed poses", lambda: _closed_rows(robot))


def loop_scales(robot: Model) -> tuple[list[float], Array]:
    """Return the longest lever in each loop, in m, and how much of each dof (nv) counts as one radian."""
    return kept_with(robot, "loop scales", lambda: _scales(robot))


def hinge_span(robot: Model, cycle: Joint) -> float:
    """Return the distance, in m, between the two points at which MJCF and the soft model hold a hinge cycle."""
    if cycle.span is not None:
        return cycle.span
    return float(f"{loop_scales(robot)[0][cycle.index - len(robot.links)] / 2:.2g}")


def _scales(robot: Model) -> tuple[list[float], Array]:
    shape, size, lengths = robot.shape, _size(robot), []
    units = np.array([unit for dof in shape.dof_info for unit in [size] * dof.translations + [1.0] * dof.rotations])
    for joint, cycle in zip(robot.joints[len(robot.links) :], shape.cycles, strict=True):
        loop, rest = between(shape.parents, cycle.parent, cycle.child), shape.root_from_links_at_rest
        point = cycle_frames(robot, rest, joint)[0][:3, 3]
        turning = [link for link in loop if shape.dof_info[link].rotations]
        places = [rest[link] @ inverse(shape.joint_from_child_link[link])[:, 3] for link in turning]
        lever = max((float(np.linalg.norm(place[:3] - point)) for place in places), default=0.0)
        lengths.append(lever if lever > 1e-6 * size else size)
        for first, translations, _ in (shape.dof_info[link] for link in loop):
            units[first : first + translations] = lengths[-1]
    return lengths, units


def _size(robot: Model) -> float:
    """Return the robot's typical length in metres, which makes lengths and angles comparable."""
    shape = robot.shape
    reaches = np.linalg.norm(shape.parent_link_from_joint[:, :3, 3], axis=1)
    reaches = np.maximum(reaches, np.linalg.norm(shape.joint_from_child_link[:, :3, 3], axis=1))
    parents = [*shape.parents, *(cycle.parent for cycle in shape.cycles)]
    reaches = [reach for reach, parent in zip(reaches, parents, strict=True) if reach and parent >= 0]
    return float(np.median(reaches)) if reaches else 1.0


def projector_of(robot: Model) -> LoopProjector:
    """Return what closes a robot's cycles and couplings, whatever their limits."""
    lengths, units = loop_scales(robot)

    def terms(q: Array) -> Terms:
        poses, closures = link_poses(robot, q), zip(robot.joints[len(robot.links) :], lengths, strict=True)
        parts = [cycle_terms(robot, poses, joint, length) for joint, length in closures]
        return stacked(parts + [coupling_terms(robot, q, coupling, units) for coupling in robot.couplings])

    return LoopProjector(ConfigurationSpace(robot), terms, units, _RANK_TOLERANCE)


def _closed_rows(robot: Model) -> list[Array]:
    projector, every_dof = projector_of(robot), np.ones(robot.nv, dtype=bool)
    space, terms, units = projector.space, projector.terms, projector.scales
    perturbations = np.random.default_rng(0).uniform(-_PERTURBATION, _PERTURBATION, (_TRIALS, robot.nv))
    starts, unlimited = space.integrate(robot.rest_pose, units * perturbations), limits_on(space, ~every_dof)

    def rows_at(q: Array) -> Array:
        """A weak constraint is real if moving along it soon opens the loop, as when its bars are almost in line."""
        errors, rows = terms(q)[0], terms(q)[1] * units
        forces, strengths, motions = np.linalg.svd(rows, full_matrices=False)
        for weak in np.flatnonzero((strengths > _EXACT) & (strengths <= _RANK_TOLERANCE)):
            ahead, behind = (terms(space.integrate(q, step * units * motions[weak]))[0] for step in (_PROBE, -_PROBE))
            if abs(forces[:, weak] @ (ahead + behind - 2 * errors)) > _CURVED * _PROBE**2:
                rows = rows + np.outer(forces[:, weak], motions[weak])
        return np.asarray(rows)

    return [rows_at(projector.close(q, every_dof, unlimited)[0]) for q in starts]
