"""The rows of cycles and couplings."""

import math
from typing import Any

import numpy as np

from robosim.description import Coupling, CycleKind, Joint
from robosim.model.core import tendon_named
from robosim.model.equations import angle_anchors
from robosim.model.kinematics import cycle_frames, jacobian
from robosim.model.mobility import independent_constraints, loop_scales
from robosim.model.shape_info import cycle_of, limits_of
from robosim.spatial import IDENTITY, Array, inverse, rotation_with_z, transform
from robosim.tables.constraints import add_constraint
from robosim.tables.coordinates import Coordinate, Coordinates
from robosim.tables.kinds import ClosureKind, ConstraintKind, CoordinateKind
from robosim.tables.members import Members
from robosim.tables.pools import BLANK, Span, flat_pose
from robosim.tables.solver_constants import LOOP_EXACT, LOOP_NOISE_MARGIN, LOOP_TOLERANCE, MOCAP_WELD_PULL
from robosim.tables.tree import Tree

EQUATION_COUNTS = {CycleKind.BALL: 3, CycleKind.HINGE: 5, CycleKind.SLIDER: 5, CycleKind.WELD: 6}


def add_equalities(coordinates: Coordinates, members: Members, is_soft: bool = False) -> list[int]:
    """Add a mechanism's cycles and couplings, and return the row of each cycle. Soft ones have no equations."""
    pools = coordinates.pools
    fields = pools.rows["Mechanism"][coordinates.mechanism]
    starts = {record: pools.count(record) for record in ("Cycle", "Coupling", "Equation")}
    width = 0 if is_soft else fields["dofs"].length
    cycles = [_add_cycle(coordinates, joint, width) for joint in members.cycles]
    for coupling in members.couplings:
        _add_coupling(coordinates, coupling, width)
    equations = pools.since("Equation", starts["Equation"])
    rank, noise = _rank_and_noise(coordinates, fields["dofs"]) if cycles and width else (0, 0.0)
    longest = max([1.0, *(pools.rows["Cycle"][cycle]["length"] for cycle in cycles)])
    fields.update(
        cycles=pools.since("Cycle", starts["Cycle"]),
        couplings=pools.since("Coupling", starts["Coupling"]),
        equations=equations,
        basis=_add_equations(coordinates, min(equations.length, width), width),
        whitening=pools.reals((width + -width % 4) ** 2 if equations.length else 0),
        sure_rank=rank if noise else width,
        noise=noise,
        tolerance=max(LOOP_TOLERANCE / longest, 1e-14),
    )
    return cycles


def _rank_and_noise(coordinates: Coordinates, dofs: Span) -> tuple[int, float]:
    """A planar loop whose axes were rounded in the file is strictly rigid. What makes it so is noise, and let go."""
    v_indices = [dof["v_index"] for dof in coordinates.pools.rows["Dof"][dofs.indices]]
    rank, strength = independent_constraints(coordinates.tree.robot, v_indices)
    return rank, LOOP_NOISE_MARGIN * strength if strength > LOOP_EXACT else 0.0


def _add_equations(coordinates: Coordinates, count: int, width: int) -> Span:
    pools = coordinates.pools
    start = pools.count("Equation")
    for _ in range(count if width else 0):
        pools.add("Equation", entries=pools.reals(width), shares=pools.reals(width), whitened_shares=pools.reals(width))
    return pools.since("Equation", start)


def cycle_fields(tree: Tree, joint: Joint) -> dict[str, Any]:
    """Return the fields of a `Cycle` that say what it joins and where."""
    shape, index = tree.robot.shape, joint.index
    (parent, child, kind), axis = cycle_of(shape, index), shape.joint_axes[index]
    along_z = transform(rotation_with_z(axis)) if axis.any() else IDENTITY
    return {
        "kind": int(ClosureKind[kind.name]),
        "first": tree.row_of_link(parent),
        "second": tree.row_of_link(child),
        "first_link": parent,
        "second_link": child,
        "first_frame": flat_pose(tree.body_from_link[parent] @ shape.parent_link_from_joint[index] @ along_z),
        "second_frame": flat_pose(tree.body_from_link[child] @ inverse(shape.joint_from_child_link[index]) @ along_z),
    }


def _add_cycle(coordinates: Coordinates, joint: Joint, width: int) -> int:
    tree, pools = coordinates.tree, coordinates.pools
    parent, child, kind = cycle_of(tree.robot.shape, joint.index)
    length = loop_scales(tree.robot)[0][joint.index - len(tree.robot.links)]
    for body in tree.loop(parent, child):
        for dof in tree.dofs_of(body)[: tree.robot.shape.dof_info[tree.joints[body].index].translations]:
            pools.rows["Dof"][dof]["scale"] = length
    least, most = angle_anchors(*limits_of(tree.robot.shape, joint.index))
    equations = _add_equations(coordinates, EQUATION_COUNTS[kind], width)
    fields = {"length": length, "least_anchor": least, "most_anchor": most, "equations": equations}
    fields["is_mocap_weld"] = any(tree.mocap_of_row(tree.row_of_link(link)) != BLANK for link in (parent, child))
    pools.elements["Cycle", pools.count("Cycle")] = joint
    return pools.add_named("Cycle", joint.name, **fields, **cycle_fields(tree, joint))


def add_mocap_welds(coordinates: Coordinates, members: Members, inertias: Array) -> None:
    """Add a constraint for each direction in which a link is tied to a mocap link."""
    tree, pools = coordinates.tree, coordinates.pools
    poses = tree.robot.shape.root_from_links_at_rest
    for joint in members.mocap_welds:
        fields, (*ends, kind) = cycle_fields(tree, joint), cycle_of(tree.robot.shape, joint.index)
        side = int(tree.body_of_link[ends[0]] == BLANK)
        mocap = tree.mocap_of_row(tree.row_of_link(ends[1 - side]))
        cycle = pools.add_named("Cycle", joint.name, mocap=mocap, is_mocap_weld=True, **fields)
        dofs = sorted(tree.dofs_above(tree.body_of_link[ends[side]]))
        frame = poses[ends[side]] if kind is CycleKind.WELD else cycle_frames(tree.robot, poses, joint)[side]
        arms = jacobian(tree.robot, poses, ends[side], frame[:3, 3])
        yielding = arms[:, [pools.rows["Dof"][dof]["v_index"] for dof in dofs]] ** 2 @ (1 / inertias[dofs])
        for axis in range(EQUATION_COUNTS[kind]):
            measure = {"kind": int(CoordinateKind.MOCAP_WELD), "cycle": cycle, "gear": np.roll(np.eye(6)[axis], 3)}
            coordinate = coordinates.of_sum(None, dict.fromkeys(dofs, 1.0), **measure)
            mass = 1 / (yielding.reshape(2, 3)[axis // 3].mean() or 1.0)
            add_constraint(
                pools, ConstraintKind.MOCAP_WELD, coordinate, strength=mass, upper=MOCAP_WELD_PULL[axis // 3]
            )


def _add_coupling(coordinates: Coordinates, coupling: Coupling, width: int) -> None:
    robot, pools = coordinates.tree.robot, coordinates.pools

    def coordinate(name: str) -> Coordinate:
        if coupling.on_tendons:
            return coordinates.of_tendon(tendon_named(robot, name))
        return coordinates.of_joint(robot.joint(name))

    follower = coordinate(coupling.follower)
    leader = coordinate(coupling.leader) if coupling.leader else Coordinate(BLANK, 0.0)
    coefficients = coupling.coefficients if coupling.leader else coupling.coefficients[:1]
    pools.elements["Coupling", pools.count("Coupling")] = coupling
    pools.add_named(
        "Coupling",
        coupling.name,
        follower=follower.row,
        leader=leader.row,
        reference=coupling.leader_reference,
        coefficients=pools.reals_holding(np.trim_zeros(np.array(coefficients[::-1], dtype=np.float64), "f")),
        scale=1 / math.hypot(follower.scale, sum(coefficients[1:2]) * leader.scale),
        equation=_add_equations(coordinates, 1, width).start if width else BLANK,
    )
