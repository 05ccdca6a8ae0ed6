"""The rows of springs, limits, dry friction and dampers."""

import math
from collections.abc import Iterator
from typing import Any

from robosim.description import CycleKind, Joint, JointType, Tendon
from robosim.spatial import Array
from robosim.tables.coordinates import Coordinate, Coordinates, spring_rests
from robosim.tables.kinds import LawKind
from robosim.tables.members import Members
from robosim.tables.pools import Pools

_UNBOUNDED = {"least": -math.inf, "most": math.inf}
Measured = list[tuple[Joint | Tendon, Coordinate]]


def add_law(pools: Pools, kind: LawKind, coordinate: Coordinate, **fields: Any) -> int:
    fields = _UNBOUNDED | {"q_index": -1, "v_index": -1} | fields
    return pools.add("Law", kind=int(kind), coordinate=coordinate.row, scale=coordinate.scale, **fields)


def wraps_around(element: Joint | Tendon) -> bool:
    """Say whether it has a limit that cannot be held, since the angle of a hinge cycle does not count turns."""
    is_hinge_cycle = isinstance(element, Joint) and element.cycle_kind is CycleKind.HINGE
    return is_hinge_cycle and _has_bounds(element) and element.upper - element.lower >= math.tau


def _has_bounds(element: Joint | Tendon) -> bool:
    return element.lower > -math.inf or element.upper < math.inf


def is_limited(element: Joint | Tendon) -> bool:
    return _has_bounds(element) and not wraps_around(element)


def beyond_the_tree(coordinates: Coordinates, members: Members, cycles: list[int]) -> Measured:
    """Return the tendons and the hinge and slider cycles that have a limit, spring, damper or friction."""

    def has_laws(element: Joint | Tendon) -> bool:
        return is_limited(element) or any((element.stiffness, element.damping, element.friction))

    found: Measured = [(tendon, coordinates.of_tendon(tendon)) for tendon in members.tendons if has_laws(tendon)]
    for joint, cycle in zip(members.cycles, cycles, strict=True):
        if joint.cycle_kind in (CycleKind.HINGE, CycleKind.SLIDER) and has_laws(joint):
            found.append((joint, coordinates.of_cycle(joint, cycle)))
    return found


def _joints(coordinates: Coordinates) -> Iterator[Joint]:
    return (coordinates.tree.joints[body] for body in coordinates.bodies)


def add_springs(coordinates: Coordinates, others: Measured) -> bool:
    """Return whether there are any."""
    sprung = [joint for joint in _joints(coordinates) if joint.stiffness]
    for joint in sprung:
        for offset, rest in enumerate(spring_rests(joint, coordinates.tree.robot.rest_pose)):
            coordinates.add_spring(coordinates.of_joint(joint, offset), joint.stiffness, (rest, rest))
    for element, coordinate in others:
        slack = element.spring_range if isinstance(element, Tendon) else (element.spring_rest, element.spring_rest)
        coordinates.add_spring(coordinate, element.stiffness, slack)
    return bool(sprung) or any(element.stiffness for element, _ in others)


def add_limits(coordinates: Coordinates, others: Measured) -> None:
    pools = coordinates.pools
    for joint in filter(is_limited, _joints(coordinates)):
        if joint.nv == 1:
            bounds = {"lower": joint.lower, "upper": joint.upper, "q_index": joint.q_index}
            add_law(pools, LawKind.LIMIT, coordinates.of_joint(joint), **bounds)
        elif joint.type is JointType.SPHERICAL:
            add_law(pools, LawKind.LIMIT, coordinates.of_cone(joint), lower=-math.inf, upper=joint.upper)
    for element, coordinate in others:
        if is_limited(element):
            add_law(pools, LawKind.LIMIT, coordinate, lower=element.lower, upper=element.upper)


def add_friction(coordinates: Coordinates, others: Measured, everywhere: bool) -> None:
    """With `everywhere`, joints that have none get a law as well, so that single worlds can give them some."""
    for joint in _joints(coordinates):
        for offset in range(joint.nv if joint.friction or everywhere else 0):
            fields = {"strength": joint.friction, "v_index": joint.v_index + offset}
            add_law(coordinates.pools, LawKind.FRICTION, coordinates.of_joint(joint, offset), **fields)
    for element, coordinate in others:
        if element.friction:
            add_law(coordinates.pools, LawKind.FRICTION, coordinate, strength=element.friction)


def calm_stiff_joints(pools: Pools, inertias: Array, dt: float) -> None:
    """A spring that swings too fast for the step to follow is damped away, as by backward Euler."""
    for dof, inertia in zip(pools.rows["Dof"], inertias, strict=True):
        if dt * dt * dof["stiffness"] > 4 * inertia:
            dof["damping"] += 0.75 * dt * dof["stiffness"]


def add_dampers(coordinates: Coordinates, others: Measured, inertias: Array, dt: float) -> None:
    """A joint's own damping needs no law: it is part of its dofs. A stiff spring that is never slack gets one."""
    pools = coordinates.pools
    for element, coordinate in others:
        terms = pools.rows["Term"][pools.rows["Coordinate"][coordinate.row]["terms"].indices]
        inverse_mass = sum(term["coefficient"] ** 2 / inertias[term["dof"]] for term in terms)
        is_taut = isinstance(element, Joint) or element.spring_range[0] == element.spring_range[1]
        is_stiff = is_taut and dt * dt * element.stiffness * inverse_mass > 1
        if strength := element.damping + is_stiff * dt * element.stiffness:
            add_law(pools, LawKind.DAMPER, coordinate, strength=strength)
