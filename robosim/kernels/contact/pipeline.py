"""A step with contacts: free motion, collision detection, and then one solve for each island."""

from robosim.kernels.collision.bounding_spheres import extend_reach, update_bounding_spheres
from robosim.kernels.collision.detection import find_contacts
from robosim.kernels.constraints.scalar import prepare_constraints
from robosim.kernels.contact.active_set import activate_contacts, approach_before, has_impact
from robosim.kernels.contact.adhesion import apply_adhesion
from robosim.kernels.contact.depenetration import depenetrate, is_deep, judge_overlap
from robosim.kernels.contact.factors import lock_free_motion
from robosim.kernels.contact.islands import form_islands
from robosim.kernels.contact.response import solve_with_contacts
from robosim.kernels.contact.restitution import limit_bounces, pass_impacts_on
from robosim.kernels.contact.solver import is_swept
from robosim.kernels.language import (
    Mask,
    Table,
    any_lane,
    has,
    kernel,
    no,
    optional_stage,
    part,
    select,
    stage,
)
from robosim.kernels.math.algebra import dot
from robosim.kernels.motion.islands import activate_constraints, move_freely, solve_constraints
from robosim.kernels.motion.sleep import wake
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.scene import Contact, Geom
from robosim.kernels.records.world import World, if_rigid
from robosim.kernels.soft.islands import solve_soft_island
from robosim.kernels.tree.kinematics import forward_kinematics, spread_speeds
from robosim.tables.solver_constants import (
    ACTIVE_SET_PASSES,
    DETECTION_PASSES,
    MAX_IMPACTS,
    NEWTON_REPAYMENT,
    REPORTED_OVERLAP,
    REPORTED_SOFT_OVERLAP,
)


@optional_stage(has(Geom))
def forward_with_contacts(world: World) -> None:
    for mechanism in world.mechanisms:
        mechanism.is_moved, mechanism.newton_cost = False, -NEWTON_REPAYMENT
    while _move_and_collide(world):
        pass
    world.is_full |= world.scene.is_full
    if len(world.adhesions):
        apply_adhesion(world)
    if world.is_soft:
        _solve_soft_islands(world)
    else:
        _solve_ahead_of_time(world)
    _mark_touched(world)


@kernel
def _solve_soft_islands(world: World) -> None:
    scene = world.scene
    if any_lane(world.counted_steps == 0.0):
        for contact in part(scene.contacts, 0, scene.contact_count):
            if contact.first.body.mechanism is not contact.second.body.mechanism:
                _note_overlap(world, contact, contact.is_present & (-contact.gap > REPORTED_SOFT_OVERLAP))
    form_islands(world)
    for leader in world.mechanisms:
        if leader.member_count and not (leader.is_asleep or world.is_full):
            scene.island_contacts = part(scene.contact_order, leader.contact_start, leader.contact_count)
            solve_soft_island(world, part(world.order, leader.member_start, leader.member_count))


@optional_stage(if_rigid())
def _solve_ahead_of_time(world: World) -> None:
    """Contacts are sought as far as the present speeds reach, and again if the solved ones reach farther."""
    scene, known, is_open = world.scene, 0, no(world.has_diverged)
    for attempt in range(DETECTION_PASSES):
        world.is_full |= scene.is_full
        if world.is_full:
            return
        _take_in(world, known)
        _solve_islands(world)
        known = scene.contact_count
        if world.is_full or attempt == DETECTION_PASSES - 1:
            break
        is_open &= extend_reach(world, attempt > 0, is_open) | scene.has_close_pairs
        if not any_lane(is_open):
            break
        is_open = find_contacts(scene, world.dt, True, is_open)
        if not (any_lane(is_open) or scene.is_full):
            break
        if world.allows_sleep:
            wake_touched(world)


@kernel
def _move_and_collide(world: World) -> bool:
    """Find the contacts. Return whether they woke something, whose own contacts are then still missing."""
    for mechanism in world.mechanisms:
        if mechanism.is_asleep:
            if not mechanism.is_placed:
                forward_kinematics(world, mechanism)
        elif not mechanism.is_moved:
            _move(world, mechanism)
    update_bounding_spheres(world)
    for mechanism in world.mechanisms:
        mechanism.is_placed = True
    world.scene.contact_count, world.scene.is_full = 0, False
    find_contacts(world.scene, 0.0 if world.is_soft else world.dt, False, no(world.has_diverged))
    return world.allows_sleep and wake_touched(world)


@optional_stage(has(World, "allows_sleep"), one_world=True)
def wake_touched(world: World) -> bool:
    has_woken = False
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        for mechanism in (contact.first.body.mechanism, contact.second.body.mechanism):
            if mechanism.sleep_group > 0.0:
                wake(world, mechanism)
                has_woken = True
    for mechanism in world.mechanisms:
        if not (mechanism.is_asleep or mechanism.is_moved):
            _move(world, mechanism)
    return has_woken


@kernel
def _move(world: World, mechanism: Mechanism) -> None:
    move_freely(world, mechanism)
    if mechanism.has_factors:
        lock_free_motion(world, mechanism)
    mechanism.is_moved, mechanism.is_solved = True, world.has_diverged
    mechanism.is_touched = mechanism.has_external_contact = False


@kernel
def _take_in(world: World, known: int) -> None:
    """Prepare the contacts that are new, and have their mechanisms solved again."""
    scene = world.scene
    for contact in part(scene.contacts, known, scene.contact_count - known):
        contact.first.body.mechanism.is_solved &= no(contact.is_present)
        contact.second.body.mechanism.is_solved &= no(contact.is_present)
        if contact.restitution > 0.0:
            contact.approach = approach_before(contact)
        overlaps = contact.is_present & is_deep(contact)
        if any_lane(overlaps):
            judge_overlap(world, contact, overlaps)
            _note_overlap(world, contact, overlaps & (-contact.gap > min(REPORTED_OVERLAP, 0.25 * contact.radius)))


@kernel
def _note_overlap(world: World, contact: Contact, wanted: Mask) -> None:
    scene = world.scene
    is_deepest = wanted & (world.counted_steps == 0.0) & (-contact.gap > scene.start_depth)
    scene.start_depth = select(is_deepest, -contact.gap, scene.start_depth)
    scene.start_first = select(is_deepest, contact.first.link, scene.start_first)
    scene.start_second = select(is_deepest, contact.second.link, scene.start_second)


@stage
def _solve_islands(world: World) -> None:
    """Solve each island that has a member which is not solved, and spread its speeds."""
    scene = world.scene
    form_islands(world)
    for leader in world.mechanisms:
        island, wanted = part(world.order, leader.member_start, leader.member_count), False
        for index in island:
            wanted |= no(world.mechanisms[index].is_solved)
        if any_lane(wanted) and not (leader.is_asleep or world.is_full):
            scene.may_defer = True
            for index in island:
                mechanism = world.mechanisms[index]
                mechanism.is_solved, scene.may_defer = True, scene.may_defer and not mechanism.has_factors
                for dof in mechanism.dofs:
                    dof.next_speed = select(wanted, dof.free_speed, dof.next_speed)
                    dof.position_correction = select(wanted, 0.0, dof.position_correction)
            scene.island_contacts = part(scene.contact_order, leader.contact_start, leader.contact_count)
            _solve_impacts(world, island, wanted)


@kernel
def _solve_impacts(world: World, island: Table[int], wanted: Mask) -> None:
    scene = world.scene
    scene.may_defer = scene.may_defer and scene.is_elastic and has_impact(world)
    for impact in range(MAX_IMPACTS):
        scene.may_defer, scene.has_deferred = scene.may_defer and impact < MAX_IMPACTS - 1, False
        _constrain_island(world, island, wanted)
        if scene.is_elastic:
            limit_bounces(world, island)
        if world.is_full or not scene.has_deferred:
            break
        pass_impacts_on(world, island)
    if len(scene.island_contacts) and not world.is_full:
        depenetrate(world, island, wanted)


@kernel
def _constrain_island(world: World, island: Table[int], wanted: Mask) -> None:
    """Correct `next_speed` for constraints and contacts. Whatever a solution breaks joins the rows of the next."""
    scene, is_new, has_contacts = world.scene, False, False
    scene.active = part(scene.active_buffer, 0, 0)
    for index in island:
        is_new |= prepare_constraints(world, world.mechanisms[index], wanted)
    for index in scene.island_contacts:
        is_new |= scene.contacts[index].is_active
    for attempt in range(ACTIVE_SET_PASSES):
        if len(scene.island_contacts):
            _spread(world, island)
            is_active, has_contacts = activate_contacts(world, attempt == 0 and is_swept(world, island), wanted)
            is_new |= is_active
        for index in island:
            is_new |= activate_constraints(world, world.mechanisms[index], wanted)
        wanted, is_new = wanted & is_new, False
        if world.is_full or not any_lane(wanted):
            break
        for index in island:
            if len(world.mechanisms[index].constraints) and any_lane(wanted & no(has_contacts)):
                solve_constraints(world, world.mechanisms[index], wanted & no(has_contacts))
        if any_lane(wanted & has_contacts):
            solve_with_contacts(world, island, wanted & has_contacts)
    if any_lane(wanted) or not len(scene.island_contacts):
        _spread(world, island)


@kernel
def _spread(world: World, island: Table[int]) -> None:
    for index in island:
        spread_speeds(world.mechanisms[index], False)


@kernel
def _mark_touched(world: World) -> None:
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        pushes = (dot(contact.impulse + contact.earlier_impulse, contact.normal) > 0.0) | (contact.gap < -contact.slop)
        for mechanism in (contact.first.body.mechanism, contact.second.body.mechanism):
            mechanism.is_touched |= pushes
            mechanism.has_external_contact |= pushes & (
                contact.first.body.mechanism is not contact.second.body.mechanism
            )
