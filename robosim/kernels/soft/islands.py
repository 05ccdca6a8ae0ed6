"""The velocities at the end of a step, for an island of the soft model."""

from robosim.kernels.constraints.statistics import note_miss
from robosim.kernels.language import (
    Mask,
    Real,
    Table,
    any_lane,
    has,
    kernel,
    lane_count,
    no,
    on_demand,
    optional_stage,
    part,
    select,
    stage,
)
from robosim.kernels.math.algebra import TINY, Vec3, cross, each_times
from robosim.kernels.math.spatial import STILL, Spatial, placed_mass, point_velocity, power, spatial_inertia
from robosim.kernels.motion.free_motion import find_free_speeds
from robosim.kernels.records.mechanism import Body, Mechanism
from robosim.kernels.records.soft import SoftRow, SoftSystem
from robosim.kernels.records.world import World
from robosim.kernels.soft.contacts import activate_touching, add_contact_rows, keep_contact_impulses
from robosim.kernels.soft.cycles import add_cycle_rows, keep_cycle_wrenches
from robosim.kernels.soft.damping import damp, find_damped
from robosim.kernels.soft.hessian import join, lay_out_matrices, start_elimination_tree
from robosim.kernels.soft.newton import minimise_cost
from robosim.kernels.soft.rows import add_coupling_rows, add_joint_rows, add_tendon_rows, is_needed, join_terms
from robosim.kernels.tree.crba import composite_rigid_bodies
from robosim.tables.solver_constants import LOCKED_AXIS, PILE_MECHANISMS


@optional_stage(has(World, "is_soft"))
def solve_soft_island(world: World, island: Table[int]) -> None:
    """Set `next_speed` for mechanisms whose forces are gathered. The search starts from the last step's solution."""
    system, is_damped, has_tendon_dampers = world.soft, False, False
    system.is_pile = lane_count(world) == 1 and len(island) >= PILE_MECHANISMS
    start_elimination_tree(world, island)
    for index in island:
        is_damped |= find_damped(world, world.mechanisms[index])
        has_tendon_dampers |= world.mechanisms[index].has_tendon_dampers
    _add_rows(world, island)
    if world.is_full:
        return
    if lane_count(world) == 1 and not (system.row_count or has_tendon_dampers):
        for index in island:
            _move_without_rows(world, world.mechanisms[index])
        return
    for index in island:
        composite_rigid_bodies(world.mechanisms[index], system.mass, world.dt)
        if world.mechanisms[index].has_factors:
            _apply_factors(world, world.mechanisms[index])
    is_solved = system.is_constrained | no(is_damped)
    if any_lane(is_solved):
        has_missed = minimise_cost(world, island, is_solved & no(world.has_diverged))
        if system.no_slip_passes:
            has_missed = _remove_slip(world, island, has_missed)
        if any_lane(has_missed):
            _blame(world, island, has_missed)
    _keep_impulses(world, island, is_solved)
    if any_lane(is_damped):
        damp(world, island, is_solved, is_damped)
    for index in island:
        mechanism = world.mechanisms[index]
        for dof in mechanism.dofs:
            dof.next_speed = speed = dof.speed + dof.change
            dof.free_speed = select(mechanism.has_free_speeds, dof.free_speed, speed)


@kernel
def _move_without_rows(world: World, mechanism: Mechanism) -> None:
    if not mechanism.has_free_speeds:
        find_free_speeds(world, mechanism, True)
    for dof in mechanism.dofs:
        dof.solved_change = 0.0
    for cycle in mechanism.cycles:
        cycle.wrench = STILL


@stage
def _add_rows(world: World, island: Table[int]) -> None:
    system, has_contacts = world.soft, len(world.scene.island_contacts) > 0
    for index in island:
        _join_branches(world, world.mechanisms[index])
    if has_contacts:
        activate_touching(world)
    lay_out_matrices(world, island)
    system.row_count, world.entry_count, system.is_constrained = 0, 0, False
    for index in island:
        for dof in world.mechanisms[index].dofs:
            dof.change = dof.warm_change
        add_joint_rows(world, world.mechanisms[index])
    system.joint_rows, system.blocks = part(system.row_buffer, 0, system.row_count), part(system.block_buffer, 0, 0)
    for index in island:
        mechanism = world.mechanisms[index]
        if mechanism.has_tendon_rows:
            add_tendon_rows(world, mechanism)
        if len(mechanism.couplings):
            add_coupling_rows(world, mechanism.couplings)
        if len(mechanism.cycles):
            add_cycle_rows(world, mechanism.cycles)
    if has_contacts:
        add_contact_rows(world)


@kernel
def _join_branches(world: World, mechanism: Mechanism) -> None:
    blank = world.ground.last_dof
    if mechanism.has_tendon_rows:
        for constraint in mechanism.soft_constraints:
            if constraint.dof.index < 0 and is_needed(constraint):
                join_terms(constraint.coordinate, blank)
    for coupling in mechanism.couplings:
        join_terms(coupling.leader, join_terms(coupling.follower, blank))
    for cycle in mechanism.cycles:
        if any_lane(cycle.off == 0.0):
            join(cycle.first.last_dof, cycle.second.last_dof)


@optional_stage(has(SoftSystem, "no_slip_passes"))
def _remove_slip(world: World, island: Table[int], has_missed: Mask) -> Mask:
    """The method of multipliers: friction's target is shifted until it keeps its impulse with no creep."""
    system, wanted = world.soft, no(world.has_diverged)
    for row in part(system.row_buffer, 0, system.row_count):
        row.shift = 0.0
    for _ in range(system.no_slip_passes):
        has_changed = False
        for row in system.joint_rows:
            has_changed |= _shift_target(world, row, row.weight, wanted)
        for block in system.blocks:
            for row in block.rows:
                edges = 2.0 * row.friction * row.friction if block.is_cone and not system.is_elliptic else 1.0
                has_changed |= _shift_target(world, row, row.weight * edges, wanted)
        wanted &= has_changed
        if not any_lane(wanted):
            break
        has_missed = select(wanted, minimise_cost(world, island, wanted), has_missed)
    return has_missed


@kernel
def _shift_target(world: World, row: SoftRow, sticking_stiffness: Real, wanted: Mask) -> Mask:
    change = select(wanted & row.is_friction, row.impulse / (sticking_stiffness + TINY) - row.shift, 0.0)
    row.speed, row.shift = row.speed - change, row.shift + change
    return abs(change) > world.tolerance


@kernel
def _blame(world: World, island: Table[int], has_missed: Mask) -> None:
    root = world.mechanisms[island[0]].bodies[0]
    note_miss(world, has_missed, root, root)
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        note_miss(world, has_missed & contact.is_active, contact.first.body, contact.second.body)


@stage
def _keep_impulses(world: World, island: Table[int], is_solved: Mask) -> None:
    rows = world.soft.row_buffer
    for index in island:
        mechanism = world.mechanisms[index]
        for dof in mechanism.dofs:
            dof.solved_change = select(is_solved, dof.change, 0.0)
        for constraint in mechanism.soft_constraints:
            if constraint.has_row:
                row = rows[constraint.soft_row]
                constraint.impulse = select(row.stiffness == 0.0, row.trial, row.impulse)
        if len(mechanism.cycles):
            keep_cycle_wrenches(world, mechanism.cycles)
    if len(world.scene.island_contacts):
        keep_contact_impulses(world)


@optional_stage(on_demand, one_world=True)
def _apply_factors(world: World, mechanism: Mechanism) -> None:
    """A lone body whose response is √F M⁻¹ √F has the mass M / F. Its free motion has had the factors already."""
    body, mass = mechanism.bodies[0], world.soft.mass
    inertia = spatial_inertia(placed_mass(body.pose, body.mass))
    for dof in mechanism.dofs:
        dof.gradient = 0.0
    for dof in mechanism.dofs:
        momentum = inertia @ _unscaled(body, dof.axis)
        for other in part(mechanism.dofs, 0, dof.index + 1):
            entry = power(_unscaled(body, other.axis), momentum) + (dof.added_inertia if other is dof else 0.0)
            mass[dof.row_start + other.depth] = entry
        dof.change = dof.free_speed - dof.speed


@kernel
def _unscaled(body: Body, motion: Spatial) -> Spatial:
    center, mechanism = body.pose.rotation @ body.mass.center, body.mechanism
    spin = each_times(motion.angular, _inverses(mechanism.angular_factor))
    speed = each_times(point_velocity(motion, center), _inverses(mechanism.linear_factor))
    return Spatial(spin, speed - cross(spin, center))


@kernel
def _inverses(factors: Vec3) -> Vec3:
    return Vec3(1.0 / max(factors.x, LOCKED_AXIS), 1.0 / max(factors.y, LOCKED_AXIS), 1.0 / max(factors.z, LOCKED_AXIS))
