"""A step with contacts: free motion, collision detection, and then one solve for each island."""

from robosim.kernels.collision.carriers import extend_reach, follow_carriers
from robosim.kernels.collision.detection import find_contacts
from robosim.kernels.constraints.laws import prepare_laws
from robosim.kernels.contact.bounces import limit_bounces, pass_impacts_on
from robosim.kernels.contact.engagement import approach_before, engage_contacts
from robosim.kernels.contact.factors import scale_changes
from robosim.kernels.contact.response import solve_with_contacts
from robosim.kernels.contact.separation import is_deep, judge_overlap, separate
from robosim.kernels.language import Table, kernel, optional_stage, part, stage
from robosim.kernels.math.algebra import Vec3, dot
from robosim.kernels.motion.islands import ATTEMPTS, constrain, engage_laws, move_freely, solve_laws
from robosim.kernels.motion.sleep import wake
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import move_bodies, spread_speeds

_PASSES, _IMPACTS_IN_A_ROW = 6, 64
_NOTICEABLE = 1e-3  # An overlap at the start, in metres.


@optional_stage
def plan_with_contacts(world: World) -> None:
    """Contacts are sought as far as the present speeds reach, and again if the solved ones reach farther."""
    scene = world.scene
    for mechanism in world.mechanisms:
        mechanism.is_moved = False
    while _move_and_collide(world):
        pass
    known = 0
    for attempt in range(_PASSES):
        world.is_full |= scene.is_full
        if world.is_full:
            return
        _take_in(world, known)
        _solve_islands(world)
        known = scene.contact_count
        if world.is_full or attempt == _PASSES - 1 or not (extend_reach(world, attempt > 0) or scene.has_close_pairs):
            break
        find_contacts(scene, world.dt, True)
        if scene.contact_count == known and not scene.is_full:
            break
        _wake_touched(world)
    _mark_touched(world)


@kernel
def _move_and_collide(world: World) -> bool:
    """Find the contacts. Return whether they woke something, whose own contacts are then still missing."""
    for mechanism in world.mechanisms:
        if mechanism.is_asleep:
            if not mechanism.is_placed:
                move_bodies(world, mechanism)
        elif not mechanism.is_moved:
            _move(world, mechanism)
    follow_carriers(world)
    for mechanism in world.mechanisms:
        mechanism.is_placed = True
    world.scene.contact_count, world.scene.is_full = 0, False
    find_contacts(world.scene, world.dt, False)
    return world.allows_sleep and _wake_touched(world)


@stage
def _wake_touched(world: World) -> bool:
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
def _take_in(world: World, known: int) -> None:
    """Prepare the contacts that are new, and have their mechanisms solved again."""
    scene = world.scene
    for contact in part(scene.contacts, known, scene.contact_count - known):
        contact.first.body.mechanism.is_solved = contact.second.body.mechanism.is_solved = False
        if contact.restitution > 0.0:
            contact.approach = approach_before(contact)
        if is_deep(contact):
            judge_overlap(world, contact)
            least = min(_NOTICEABLE, 0.25 * contact.first.radius, 0.25 * contact.second.radius)
            if world.counted_steps == 0.0 and -contact.gap > max(least, scene.start_depth):
                scene.start_depth, scene.start_first, scene.start_second = -contact.gap, contact.first, contact.second
                world.has_news = True


@stage
def _solve_islands(world: World) -> None:
    """Solve each island that has a member which is not solved, and spread its speeds."""
    scene = world.scene
    _form_islands(world)
    for leader in world.mechanisms:
        island, is_solved = part(world.order, leader.member_start, leader.member_count), True
        for index in island:
            is_solved &= world.mechanisms[index].is_solved
        if not (is_solved or leader.is_asleep or world.is_full):
            scene.may_defer = True
            for index in island:
                mechanism = world.mechanisms[index]
                mechanism.is_solved, scene.may_defer = True, scene.may_defer and not mechanism.has_factors
                for dof in mechanism.dofs:
                    dof.next_speed, dof.nudge = dof.free_speed, 0.0
            scene.island_contacts = part(scene.contact_order, leader.contact_start, leader.contact_count)
            if leader.contact_count:
                _solve_impacts(world, island)
            else:
                if len(leader.laws):
                    constrain(world, leader)
                spread_speeds(leader, False)


@kernel
def _solve_impacts(world: World, island: Table[int]) -> None:
    scene = world.scene
    for impact in range(_IMPACTS_IN_A_ROW):
        scene.may_defer, scene.has_deferred = scene.may_defer and impact < _IMPACTS_IN_A_ROW - 1, False
        _constrain_island(world, island)
        limit_bounces(world, island)
        if world.is_full or not scene.has_deferred:
            break
        pass_impacts_on(world, island)
    if not world.is_full:
        separate(world, island)


@kernel
def _constrain_island(world: World, island: Table[int]) -> None:
    """Correct `next_speed` for laws and contacts. Whatever a solution breaks joins the rows of the next."""
    is_new = False
    for index in island:
        is_new |= prepare_laws(world, world.mechanisms[index])
    for index in world.scene.island_contacts:
        is_new |= world.scene.contacts[index].is_engaged
    for attempt in range(ATTEMPTS + 1):
        for index in island:
            spread_speeds(world.mechanisms[index], False)
        if attempt == ATTEMPTS:
            break
        for index in island:
            is_new |= engage_laws(world, world.mechanisms[index])
        is_new |= engage_contacts(world)
        if world.is_full or not is_new:
            break
        if len(world.scene.engaged):
            solve_with_contacts(world, island)
        else:
            for index in island:
                solve_laws(world, world.mechanisms[index], True)
        is_new = False


@stage
def _move(world: World, mechanism: Mechanism) -> None:
    move_freely(world, mechanism)
    if mechanism.has_factors:  # Gyroscopic torque must not turn the body about a locked axis either.
        factor = mechanism.angular_factor
        scale_changes(
            mechanism, Vec3(1.0, 1.0, 1.0), Vec3(1.0 * (factor.x > 0), 1.0 * (factor.y > 0), 1.0 * (factor.z > 0))
        )
        for dof in mechanism.dofs:
            dof.next_speed = dof.free_speed = dof.speed + world.dt * dof.change
    mechanism.is_moved, mechanism.is_solved, mechanism.is_touched, mechanism.is_borne = True, False, False, False


@kernel
def _leader(world: World, mechanism: Mechanism) -> Mechanism:
    while mechanism.island != mechanism.index:
        mechanism.island = world.mechanisms[mechanism.island].island
        mechanism = world.mechanisms[mechanism.island]
    return mechanism


@stage
def _form_islands(world: World) -> None:
    """Join mechanisms that may touch, and list each island's members and contacts under its leader."""
    scene = world.scene
    contacts = part(scene.contacts, 0, scene.contact_count)
    for mechanism in world.mechanisms:
        mechanism.island, mechanism.member_count, mechanism.contact_count = mechanism.index, 0, 0
    for contact in contacts:
        first, second = contact.first.body.mechanism, contact.second.body.mechanism
        contact.island = max(first.index, second.index)
        if min(first.index, second.index) >= 0:
            _leader(world, second).island = _leader(world, first).index
    for mechanism in world.mechanisms:
        leader = _leader(world, mechanism)
        mechanism.island, leader.member_count = leader.index, leader.member_count + 1
    for contact in contacts:
        contact.island = world.mechanisms[contact.island].island
        world.mechanisms[contact.island].contact_count += 1
    members = touches = 0
    for leader in world.mechanisms:
        leader.member_start, members = members, members + leader.member_count
        leader.contact_start, touches = touches, touches + leader.contact_count
        leader.member_count = leader.contact_count = 0
    for mechanism in world.mechanisms:
        leader = world.mechanisms[mechanism.island]
        world.order[leader.member_start + leader.member_count] = mechanism.index
        leader.member_count += 1
    for index in range(len(contacts)):
        leader = world.mechanisms[contacts[index].island]
        scene.contact_order[leader.contact_start + leader.contact_count] = index
        leader.contact_count += 1


@kernel
def _mark_touched(world: World) -> None:
    for contact in part(world.scene.contacts, 0, world.scene.contact_count):
        if dot(contact.impulse + contact.spent, contact.normal) > 0.0 or contact.gap < -contact.slop:
            one, other = contact.first.body.mechanism, contact.second.body.mechanism
            one.is_touched = other.is_touched = True
            if one is not other:
                one.is_borne = other.is_borne = True
