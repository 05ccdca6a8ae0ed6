"""The tables of a robot, for pure dynamics, for stepping, or for queries of distance."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from robosim.description import Activation
from robosim.description.document import all_active
from robosim.model.cache import kept_with
from robosim.model.core import description_of, mocaps_of
from robosim.robot import Robot
from robosim.spatial import Array
from robosim.tables import constraints
from robosim.tables.bodies import add_bodies, add_links, add_mocaps
from robosim.tables.collision_pairs import collision_pairs, without_idle
from robosim.tables.coordinates import Coordinates
from robosim.tables.drives import add_adhesions, add_drives, add_velocity_limits, drives_of
from robosim.tables.equalities import add_equalities, add_mocap_welds, cycle_fields
from robosim.tables.fluid import add_drag
from robosim.tables.geoms import add_scene, needs_general_routine, reach_across_gaps
from robosim.tables.masses import Masses, body_masses, link_masses, rest_inertias
from robosim.tables.members import Members, members_of, ties_of
from robosim.tables.motors import add_motors_and_muscles
from robosim.tables.pools import BLANK, Pools, Span, Tables
from robosim.tables.refusals import refuse_impossible
from robosim.tables.sensors import add_sensors, sensed_tendons
from robosim.tables.settings import Settings
from robosim.tables.soft import add_soft_model
from robosim.tables.step_limits import add_spins
from robosim.tables.tree import Tree, tree_of
from robosim.tables.unusable_shapes import without_unusable

_NOTICEABLE = 1e-7


@dataclass(frozen=True, eq=False)
class Flattened:
    """For stepping, the tree's robot has the inactive cycles and couplings too. `named` has the rows of all."""

    tree: Tree
    masses: Masses
    tables: Tables
    robot: Robot
    named: dict[tuple[str, str], int]
    shape_names: list[str | None]  # By geom.


def for_dynamics(robot: Robot, gravity: tuple[float, float, float]) -> Flattened:
    """The whole robot as one mechanism, with its equalities and no forces."""
    tree, pools, masses = _start(tree_of(robot, None))
    links = add_links(pools, tree)
    coordinates = Coordinates(pools, tree, 0)
    add_equalities(coordinates, members_of(tree, True)[0])
    _finish_coordinates(coordinates, 0)
    return _finish(robot, pools, tree, masses, gravity, **links)


def for_control(robot: Robot, gravity: tuple[float, float, float]) -> Flattened:
    """As for dynamics, but with springs, the coordinates of tendons, and a place for each row of the mass matrix."""
    tree, pools, masses = _start(tree_of(robot, None))
    links, start = add_links(pools, tree), 0
    coordinates, members = Coordinates(pools, tree, 0), members_of(tree, True)[0]
    add_equalities(coordinates, members)
    tendons = [t for t in members.tendons if t.stiffness or t.damping or t.friction]
    measured: constraints.Measured = [(tendon, coordinates.of_tendon(tendon)) for tendon in tendons]
    pools.named |= {("Coordinate", tendon.name): coordinate.row for tendon, coordinate in measured}
    pools.rows["Mechanism"][0]["has_springs"] = constraints.add_springs(coordinates, measured)
    _finish_coordinates(coordinates, 0)
    for dof in (dofs := pools.rows["Dof"]):
        dof["depth"], dof["row_start"] = 0 if dof["parent"] == BLANK else dofs[dof["parent"]]["depth"] + 1, start
        start += dof["depth"] + 1
    return _finish(robot, pools, tree, masses, gravity, **links)


def for_stepping(
    robot: Robot, settings: Settings, excluded_links: Iterable[tuple[int, int]] = (), friction_everywhere: bool = False
) -> Flattened:
    has_equalities = "equalities" not in settings.disabled
    whole = with_all_active(robot)
    tree, pools, masses = _start(tree_of(whole, ties_of(whole, has_equalities)))
    inertias = rest_inertias(tree, masses)
    refuse_impossible(tree, masses, inertias, settings)
    constraints.damp_stiff_joints(pools, inertias, settings.dt)
    links = add_links(pools, tree)
    for index, members in enumerate(members_of(tree, has_equalities, has_mocap_welds=not settings.is_soft)):
        _add_constraints(Coordinates(pools, tree, index), members, settings, inertias, friction_everywhere)
    if (noise := max((row.get("noise", 0.0) for row in pools.rows["Mechanism"]), default=0.0)) > _NOTICEABLE:
        message = f"{robot.name!r}: a loop's axes are slightly misaligned, which strictly makes it rigid"
        warnings.warn(f"{message}; it moves, and may open by {noise:.0e} of its size", stacklevel=2)
    add_spins(pools, tree, masses, settings.dt)
    if not has_equalities:
        _add_cut_cycles(pools, tree)
    _switch_off_inactive(pools, robot)
    pairs = None if "contacts" in settings.disabled else without_idle(collision_pairs(tree, settings, excluded_links))
    pairs = pairs and (pairs if settings.self_collision else without_unusable(whole, pairs))
    if pairs and pairs.colliders:
        add_scene(pools, tree, pairs, with_margins=True, is_soft=settings.is_soft)
        pools.rows["Scene"][0]["has_general_pairs"] = needs_general_routine(pairs)
    flags: dict[str, Any] = {
        "has_contacts": pools.count("Scene") > 0,
        "uses_rk4": settings.uses_rk4,
        "allows_sleep": settings.sleeping,
    }
    flags |= add_soft_model(pools, tree, masses, settings.dt) if settings.is_soft else {}
    sizes = dict.fromkeys(("efforts", "actuator_impulses", "accelerations", "mid_speeds"), robot.nv)
    sizes |= dict.fromkeys(("contact_forces", "contact_impulses"), 3 * len(robot.links))
    sizes |= dict.fromkeys(("applied", "last_applied"), 6 * len(robot.links))
    sizes |= {"start_q": robot.nq, "ctrl": len(robot.actuators), "frame_motion": 16}
    sizes |= {"joint_wrenches": 6 * (len(robot.links) + pools.count("Cycle"))}
    sizes |= {"seen_inputs": robot.nq + 2 * robot.nv + len(robot.actuators) + mocaps_of(robot).rest.size}
    fields = flags | {name: pools.reals(size) for name, size in sizes.items()} | links
    fields |= {"adhesions": add_adhesions(pools, robot, settings)}
    fields |= {"arrived_ctrl": fields["ctrl"], "motors": pools.since("Motor", 0), "muscles": pools.since("Muscle", 0)}
    fields |= add_drag(pools, tree) | add_sensors(pools, tree, settings.ground, settings.dt)
    if pools.count("Adhesion") or any(sensor.kind == "contact" for sensor in robot.sensors):
        reach_across_gaps(pools)
    fields |= {"dt": settings.dt, "tolerance": settings.tolerance, "max_iterations": settings.max_iterations}
    return _finish(robot, pools, tree, masses, settings.gravity, **fields)


def for_distances(robot: Robot, has_ground: bool) -> Flattened:
    """One mechanism with its equalities and limits, and every collision shape, also those that can touch nothing."""
    tree, pools, masses = _start(tree_of(robot, None))
    coordinates, members = Coordinates(pools, tree, 0), members_of(tree, True)[0]
    constraints.add_limits(
        coordinates, constraints.beyond_the_tree(coordinates, members, add_equalities(coordinates, members))
    )
    pools.rows["Mechanism"][0]["limits"] = pools.since("ScalarConstraint", 0)
    _finish_coordinates(coordinates, 0)
    add_scene(pools, tree, collision_pairs(tree, Settings(self_collision=True, ground=has_ground)))
    pools.rows["Scene"][0]["has_general_pairs"] = True
    trees = {name: pools.add("SearchTree") for name in ("from_start", "from_goal", "path", "detour")}
    return _finish(robot, pools, tree, masses, (0.0, 0.0, 0.0), search=pools.add("Search", **trees))


def with_all_active(robot: Robot) -> Robot:
    description = description_of(robot)
    if not (description.inactive_cycles or description.inactive_couplings):
        return robot
    return kept_with(robot, "all active", lambda: Robot(all_active(description)))


def _switch_off_inactive(pools: Pools, robot: Robot) -> None:
    description = description_of(robot)
    for record, inactive in (("Cycle", description.inactive_cycles), ("Coupling", description.inactive_couplings)):
        for key in pools.named.keys() & {(record, element.name) for element in inactive}:
            pools.rows[record][pools.named[key]]["off"] = 1.0


def _start(tree: Tree) -> tuple[Tree, Pools, Masses]:
    pools, masses = Pools(), body_masses(tree, link_masses(tree))
    add_bodies(pools, tree, masses)
    return tree, pools, masses


def _add_constraints(
    coordinates: Coordinates, members: Members, settings: Settings, inertias: Array, friction_everywhere: bool
) -> None:
    pools = coordinates.pools
    fields = pools.rows["Mechanism"][coordinates.mechanism]
    start = {record: pools.count(record) for record in ("Coordinate", "ScalarConstraint", "Drive", "Actuator")}
    others = constraints.beyond_the_tree(coordinates, members, add_equalities(coordinates, members, settings.is_soft))
    drives = drives_of(coordinates, members)
    if "limits" not in settings.disabled:
        constraints.add_limits(coordinates, others)
    fields["limits"] = pools.since("ScalarConstraint", start["ScalarConstraint"])
    add_velocity_limits(pools, drives)
    fields["bounds"] = pools.since("ScalarConstraint", start["ScalarConstraint"])
    if "friction" not in settings.disabled:
        constraints.add_friction(coordinates, others, friction_everywhere)
    constraints.add_dampers(coordinates, others, inertias, settings.dt)
    add_mocap_welds(coordinates, members, inertias)
    without_drives = pools.since("ScalarConstraint", start["ScalarConstraint"])
    add_drives(pools, drives, settings)
    has_stiff_drives = any(drive.may_be_row for drive in drives)
    fields.update(
        has_springs=constraints.add_springs(coordinates, others),
        constraints=pools.since("ScalarConstraint", start["ScalarConstraint"]) if has_stiff_drives else without_drives,
        has_stiff_drives=has_stiff_drives,
        drives=pools.since("Drive", start["Drive"]),
        actuators=pools.since("Actuator", start["Actuator"]),
        can_sleep=all(a.activation is Activation.NONE and not (a.motor and a.motor.states) for a in members.actuators),
        **add_motors_and_muscles(pools, members.actuators, settings.dt),
    )
    for tendon in (tendon for tendon in members.tendons if tendon.name in sensed_tendons(coordinates.tree.robot)):
        pools.named["Coordinate", tendon.name] = coordinates.of_tendon(tendon).row
    _finish_coordinates(coordinates, start["Coordinate"])


def _add_cut_cycles(pools: Pools, tree: Tree) -> None:
    """Cycles that are disabled belong to no mechanism, but their gaps are still reported."""
    for joint in tree.robot.joints[len(tree.robot.links) :]:
        pools.add_named("Cycle", joint.name, **cycle_fields(tree, joint))


def _finish_coordinates(coordinates: Coordinates, start: int) -> None:
    pools = coordinates.pools
    pools.rows["Mechanism"][coordinates.mechanism].update(
        coordinates=pools.since("Coordinate", start), measures_rotations=coordinates.measures_rotations
    )


def _initial_velocity(robot: Robot) -> Array:
    return sum((key.v for key in robot.keyframes.values() if key.starts_moving), np.zeros(robot.nv))


def _finish(
    robot: Robot, pools: Pools, tree: Tree, masses: Masses, gravity: tuple[float, float, float], **fields: Any
) -> Flattened:
    count, fields = len(tree.mechanisms), fields | add_mocaps(pools, tree, gravity)
    state = {
        "q": pools.reals_holding(np.array(robot.rest_pose)),
        "v": pools.reals_holding(_initial_velocity(robot)),
        "tau": pools.reals(robot.nv),
    }
    static = {"static_mass": masses.mass[-1], "static_moment": masses.mass[-1] * masses.center[-1]}
    lists = {"mechanisms": Span(0, count), "order": pools.integers(range(count)), "cycles": pools.since("Cycle", 0)}
    scratch = {"sines": pools.reals(robot.nq + 3), "cosines": pools.reals(robot.nq + 3)}
    pools.add("World", scene=0, last_world=1, gravity=gravity, **scratch, **lists, **state, **static, **fields)
    shape_names = [pools.elements["Geom", geom].name for geom in range(pools.count("Geom"))]
    return Flattened(tree, masses, pools.finish(), robot, pools.named, shape_names)
