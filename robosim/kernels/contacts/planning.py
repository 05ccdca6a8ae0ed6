"""A step with contacts: free motion, collision detection, and then one solve for each island."""

from robosim.kernels.algebra import Vec3, dot
from robosim.kernels.contacts.bounces import limit_bounces
from robosim.kernels.contacts.broad_phase import find_contacts, place_geoms, share_reach
from robosim.kernels.contacts.engagement import spread_speeds
from robosim.kernels.contacts.factors import scale_changes
from robosim.kernels.contacts.memory import recall_impulses
from robosim.kernels.contacts.separation import separate
from robosim.kernels.islands import constrain, move_freely
from robosim.kernels.kinematics import move_bodies
from robosim.kernels.language import kernel, optional_stage, part, stage
from robosim.kernels.records import Mechanism
from robosim.kernels.sleep import wake
from robosim.kernels.world import World

_STRIKES_IN_A_STEP = 4


@optional_stage
def plan_with_contacts(world: World) -> None:
    scene = world.scene
    for mechanism in world.mechanisms:
        mechanism.is_moved = False
    while _move_and_collide(world):
        pass
    if scene.is_full:
        world.is_full = True
        return
    recall_impulses(scene)
    _form_islands(world)
    for mechanism in world.mechanisms:
        if not mechanism.is_asleep and mechanism.island == mechanism.index:
            island = part(world.order, mechanism.member_start, mechanism.member_count)
            scene.island_contacts = part(scene.contact_order, mechanism.contact_start, mechanism.contact_count)
            if mechanism.contact_count or len(mechanism.laws):
                constrain(world, island, mechanism.contact_count > 0)
            if mechanism.contact_count and not world.is_full:
                limit_bounces(world, island)
                separate(world, island)
    if world.uses_rk4:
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
    place_geoms(world)
    for _ in range(_STRIKES_IN_A_STEP):
        find_contacts(world.scene)
        if not share_reach(world.scene):
            break
    has_woken = False
    if world.allows_sleep:
        for contact in part(world.scene.contacts, 0, world.scene.contact_count):
            for mechanism in (contact.first.body.mechanism, contact.second.body.mechanism):
                if mechanism.sleep_group > 0.0:
                    wake(world, mechanism)
                    has_woken = True
    return has_woken


@kernel
def _move(world: World, mechanism: Mechanism) -> None:
    move_freely(world, mechanism)
    if mechanism.has_factors:  # Gyroscopic torque must not turn the body about a locked axis either.
        factor = mechanism.angular_factor
        scale_changes(
            mechanism, Vec3(1.0, 1.0, 1.0), Vec3(1.0 * (factor.x > 0), 1.0 * (factor.y > 0), 1.0 * (factor.z > 0))
        )
        for dof in mechanism.dofs:
            dof.next_speed = dof.free_speed = dof.speed + world.dt * dof.change
    spread_speeds(mechanism, True)
    for dof in mechanism.dofs:
        dof.nudge = 0.0
    mechanism.is_moved, mechanism.is_touched = True, False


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
        if contact.is_engaged and (dot(contact.impulse, contact.normal) > 0.0 or contact.gap < -contact.slop):
            contact.first.body.mechanism.is_touched = contact.second.body.mechanism.is_touched = True
