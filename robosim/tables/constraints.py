"""The rows of springs, limits, dry friction and dampers."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from robosim.description import CycleKind, Joint, JointType, Tendon
from robosim.model.shape_info import cycle_of, limits_of
from robosim.spatial import Array
from robosim.tables.coordinates import Coordinate, Coordinates
from robosim.tables.kinds import ConstraintKind
from robosim.tables.members import Members
from robosim.tables.pools import Pools
from robosim.tables.tree import Tree

_UNBOUNDED = {"lower_impulse": -math.inf, "upper_impulse": math.inf}
_UNLIMITED = (-math.inf, math.inf)
Measured = list[tuple[Joint | Tendon, Coordinate]]


def add_constraint(
    pools: Pools, kind: ConstraintKind, coordinate: Coordinate, of: Joint | Tendon | None = None, **fields: Any
) -> int:
    fields = _UNBOUNDED | {"q_index": -1, "v_index": -1} | fields
    row = pools.add("ScalarConstraint", kind=int(kind), coordinate=coordinate.row, scale=coordinate.scale, **fields)
    pools.elements["ScalarConstraint", row] = of
    return row


def range_of(tree: Tree, element: Joint | Tendon) -> tuple[float, float]:
    """Return a tendon's limits, or those that the record gives a joint."""
    written = element.lower, element.upper
    # Dividing by an oblique axis may cost the last bit, and a joint must land exactly on the limit as written.
    recorded = written if isinstance(element, Tendon) else limits_of(tree.robot.shape, element.index)
    lower, upper = written if all(map(partial(math.isclose, rel_tol=1e-15), written, recorded)) else recorded
    margin = element.limit_margin if upper - lower > 2 * element.limit_margin else 0.0
    return lower + margin, upper - margin


def beyond_the_tree(coordinates: Coordinates, members: Members, cycles: list[int]) -> Measured:
    """Return the tendons and the hinge and slider cycles that have a limit, spring, damper or friction."""
    tree = coordinates.tree

    def has_constraints(element: Joint | Tendon) -> bool:
        return range_of(tree, element) != _UNLIMITED or any((element.stiffness, element.damping, element.friction))

    found: Measured = [(tendon, coordinates.of_tendon(tendon)) for tendon in members.tendons if has_constraints(tendon)]
    for joint, cycle in zip(members.cycles, cycles, strict=True):
        if cycle_of(tree.robot.shape, joint.index).kind in (CycleKind.HINGE, CycleKind.SLIDER) and has_constraints(
            joint
        ):
            found.append((joint, coordinates.of_cycle(cycle)))
    return found


def _joints(coordinates: Coordinates) -> Iterator[Joint]:
    return (coordinates.tree.joints[body] for body in coordinates.bodies)


def add_springs(coordinates: Coordinates, others: Measured) -> bool:
    """Return whether there are any."""
    sprung = [joint for joint in _joints(coordinates) if joint.stiffness]
    for joint in sprung:
        for offset, rest in enumerate(coordinates.spring_rests(joint)):
            coordinates.add_spring(coordinates.of_joint(joint, offset), joint.stiffness, (rest, rest))
    for element, coordinate in others:
        slack = element.spring_range if isinstance(element, Tendon) else (element.spring_rest, element.spring_rest)
        coordinates.add_spring(coordinate, element.stiffness, slack)
    return bool(sprung) or any(element.stiffness for element, _ in others)


def add_limits(coordinates: Coordinates, others: Measured) -> None:
    pools, tree = coordinates.pools, coordinates.tree
    for joint in _joints(coordinates):
        lower, upper = limits = range_of(tree, joint)
        if limits != _UNLIMITED and joint.nv in (1, 3):
            pools.named["ScalarConstraint", f"joint {joint.name}"] = pools.count("ScalarConstraint")
        if limits != _UNLIMITED and joint.nv == 1:
            add_constraint(
                pools,
                ConstraintKind.LIMIT,
                coordinates.of_joint(joint),
                joint,
                lower=lower,
                upper=upper,
                q_index=joint.q_index,
            )
        elif limits != _UNLIMITED and tree.type_of(joint) is JointType.SPHERICAL:
            add_constraint(pools, ConstraintKind.LIMIT, coordinates.of_cone(joint), joint, lower=-math.inf, upper=upper)
    for element, coordinate in others:
        lower, upper = limits = range_of(tree, element)
        if limits != _UNLIMITED:
            constraint = add_constraint(pools, ConstraintKind.LIMIT, coordinate, element, lower=lower, upper=upper)
            pools.named["ScalarConstraint", f"{type(element).__name__.lower()} {element.name}"] = constraint


def add_friction(coordinates: Coordinates, others: Measured, everywhere: bool) -> None:
    """With `everywhere`, joints that have none get a constraint as well, so that single worlds can give them some."""
    for joint in _joints(coordinates):
        for offset in range(joint.nv if joint.friction or everywhere else 0):
            fields = {"strength": joint.friction, "v_index": joint.v_index + offset}
            coordinate = coordinates.of_joint(joint, offset)
            add_constraint(coordinates.pools, ConstraintKind.FRICTION, coordinate, joint, **fields)
    for element, coordinate in others:
        if element.friction:
            add_constraint(coordinates.pools, ConstraintKind.FRICTION, coordinate, element, strength=element.friction)


def _share_unresolved(dt: float, stiffness: float, inertia: float) -> float:
    """Return how much of backward Euler's damping a spring gets: none up to 1 radian a step, and all from 2 on."""
    return min(max(dt * dt * stiffness / inertia - 1, 0.0) / 3, 1.0) ** 4


def damp_stiff_joints(pools: Pools, inertias: Array, dt: float) -> None:
    """A spring that swings too fast for the step to follow is damped away."""
    for dof, inertia in zip(pools.rows["Dof"], inertias, strict=True):
        dof["damping"] += 0.75 * dt * dof["stiffness"] * _share_unresolved(dt, dof["stiffness"], inertia)


def add_dampers(coordinates: Coordinates, others: Measured, inertias: Array, dt: float) -> None:
    """A joint's own damping is part of its dofs, and needs no row. A stiff spring that is never slack gets one."""
    pools = coordinates.pools
    for element, coordinate in others:
        terms = pools.rows["Term"][pools.rows["Coordinate"][coordinate.row]["terms"].indices]
        inverse_mass = sum(term["coefficient"] ** 2 / inertias[term["dof"]] for term in terms)
        is_taut = isinstance(element, Joint) or element.spring_range[0] == element.spring_range[1]
        # With the other joints free, the mass that it moves may be far less.
        share = is_taut * _share_unresolved(dt, 4 * inverse_mass * element.stiffness, 1.0)
        if strength := element.damping + share * dt * element.stiffness:
            add_constraint(
                pools, ConstraintKind.DAMPER, coordinate, strength=strength, side=1.0, softness=1 / (dt * strength)
            )
