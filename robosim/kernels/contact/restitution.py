"""Elastic impacts: those that follow each other within a step, and those that would create energy. One world only."""

from robosim.kernels.constraints.rows import residual
from robosim.kernels.contact.active_set import separating_speed
from robosim.kernels.contact.response import solve_with_contacts
from robosim.kernels.language import Table, has, kernel, optional_stage
from robosim.kernels.math.algebra import ZERO
from robosim.kernels.math.spatial import Spatial, power, pushing_at
from robosim.kernels.motion.free_motion import find_free_speeds
from robosim.kernels.records.mechanism import Body
from robosim.kernels.records.scene import Contact, Scene
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import spread_speeds
from robosim.tables.solver_constants import BOUNCE_ATTEMPTS, BOUNCE_GAIN, BOUNCE_WEAKENING


@kernel
def _bounces(contact: Contact) -> bool:
    return contact.is_active and contact.target_speed > 0.0


@optional_stage(has(Scene, "is_elastic"), one_world=True)
def pass_impacts_on(world: World, island: Table[int]) -> None:
    """Make the solved bounces part of the free motion, so that the contacts which waited meet what they caused."""
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        contact.approach = -separating_speed(contact)
        if _bounces(contact):
            _apply(contact, contact.second.body, 1.0 / world.dt)
            _apply(contact, contact.first.body, -1.0 / world.dt)
            contact.earlier_impulse, contact.impulse, contact.twist = (
                contact.earlier_impulse + contact.impulse,
                ZERO,
                ZERO,
            )
            contact.is_active = contact.was_loaded = False
    for index in island:
        find_free_speeds(world, world.mechanisms[index], True)


@kernel
def _apply(contact: Contact, body: Body, rate: float) -> None:
    wrench = (pushing_at(contact.impulse, contact.position - body.anchor.origin) + Spatial(contact.twist, ZERO)) * rate
    dof = body.last_dof
    while dof.index >= 0:
        dof.force += power(dof.axis, wrench)
        dof = dof.parent


@optional_stage(has(Scene, "is_elastic"), one_world=True)
def limit_bounces(world: World, island: Table[int]) -> None:
    """Newton's law of restitution can create energy when friction sticks. Weaken such a bounce until it does not."""
    for attempt in range(BOUNCE_ATTEMPTS):
        if world.is_full or not _gains_by_bouncing(world):
            return
        for index in world.scene.island_contacts:
            if _bounces(world.scene.contacts[index]):
                world.scene.contacts[index].target_speed *= BOUNCE_WEAKENING if attempt < BOUNCE_ATTEMPTS - 1 else 0.0
        solve_with_contacts(world, island, True)
        for index in island:
            spread_speeds(world.mechanisms[index], False)


@kernel
def _gains_by_bouncing(world: World) -> bool:
    scene, scale, work = world.scene, 0.0, 0.0
    for index in scene.active:
        if _bounces(scene.contacts[index]):
            scale += scene.contacts[index].target_speed * scene.contacts[index].rows[0].impulse
    if scale == 0.0:
        return False
    for index in scene.active:
        contact = scene.contacts[index]
        work += contact.rows[0].impulse * contact.target_speed
        for row in contact.rows:  # The impulse times the mean of the speeds before and after it.
            work += 0.5 * row.impulse * (row.bias + residual(row))
    return work > BOUNCE_GAIN * scale
