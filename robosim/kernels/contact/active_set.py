"""Which contacts take part in a solve.

A contact that is still open may close at gap / h and no faster, so nothing sinks in or tunnels. Like a limit,
it becomes a row only if it pushed in the last step or once a solution is found to break it.
"""

from robosim.kernels.collision.narrow.pairs import TOUCHING
from robosim.kernels.language import Mask, Real, any_lane, has, kernel, minimum, no, optional_stage, part, select, stage
from robosim.kernels.math.algebra import dot, norm
from robosim.kernels.math.spatial import Spatial, point_velocity, power, pushing_at
from robosim.kernels.records.mechanism import Body
from robosim.kernels.records.scene import Contact, Scene
from robosim.kernels.records.world import World
from robosim.tables.solver_constants import APPROACH_NOISE, MIN_BOUNCE_SPEED


@kernel
def mocap_velocity_at(contact: Contact) -> Spatial:
    """Return the motion that mocap links give the second geom on the first, at the contact."""
    velocity = contact.second.bounds.mocap.velocity - contact.first.bounds.mocap.velocity
    return Spatial(velocity.angular, point_velocity(velocity, contact.position))


@kernel
def is_within_gap(world: World, contact: Contact) -> Mask:
    """Say where the shapes touch, or are within the `gap` across which sensors and adhesion reach."""
    is_mixed = contact.surface is world.scene.surface
    gap = contact.first.surface.gap + contact.second.surface.gap if is_mixed else contact.surface.gap
    return contact.is_present & (contact.gap < gap + (contact.margin if world.is_soft else TOUCHING * contact.slop))


@kernel
def separating_speed(contact: Contact) -> Real:
    """Return how fast a contact opens at the spread speeds."""
    a, b = contact.first.body, contact.second.body
    velocity = point_velocity(b.last_dof.response, contact.position - b.anchor.origin)
    if contact.has_mocap:
        velocity += mocap_velocity_at(contact).linear
    return dot(contact.normal, velocity - point_velocity(a.last_dof.response, contact.position - a.anchor.origin))


@optional_stage(has(Scene, "is_elastic"), one_world=True)
def approach_before(contact: Contact) -> float:
    """Return how fast a contact closed when the step began."""
    closing = _speed_before(contact.first.body, contact) - _speed_before(contact.second.body, contact)
    return closing - dot(mocap_velocity_at(contact).linear, contact.normal)


@kernel
def _speed_before(body: Body, contact: Contact) -> float:
    wrench, dof, speed = pushing_at(contact.normal, contact.position - body.anchor.origin), body.last_dof, 0.0
    while dof.index >= 0:
        speed += power(dof.axis, wrench) * dof.speed
        dof = dof.parent
    return speed


@stage
def activate_contacts(world: World, is_pile: bool, wanted: Mask) -> tuple[Mask, Mask]:
    """Activate each contact that the spread speeds would close. Return where one is new, and where any is active.

    In a pile some contact would always be left for another solve, so those that could close are taken as well.
    """
    found, has_any = False, False
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        is_new = wanted & contact.is_present & no(contact.is_active)
        if any_lane(is_new):
            separating = separating_speed(contact)
            room = contact.slack + world.dt * minimum(separating, 0.0)
            if is_pile and contact.restitution == 0.0:
                room -= contact.first.bounds.travel + contact.second.bounds.travel + world.scene.base_margin
            is_new &= contact.was_loaded | (room < TOUCHING * contact.slop)
            if any_lane(is_new):
                contact.is_active |= is_new
                contact.target_speed = select(is_new, -contact.slack / world.dt, contact.target_speed)
                if contact.restitution > 0.0:
                    aim_bounce(world, contact, separating)
                found |= is_new & contact.is_active
        has_any |= contact.is_active
    return found, has_any


@stage
def list_active(scene: Scene, wanted: Mask) -> None:
    count = 0
    for index in scene.island_contacts:
        scene.active_buffer[count], count = index, count + any_lane(wanted & scene.contacts[index].is_active)
    scene.active = part(scene.active_buffer, 0, count)


@kernel
def _slowest_bounce(world: World) -> float:
    return max(MIN_BOUNCE_SPEED, 4.0 * world.dt * norm(world.gravity))


@optional_stage(has(Scene, "is_elastic"), one_world=True)
def has_impact(world: World) -> bool:
    """Without one, what closes a contact is a force, such as a leg's on its foot, and nothing bounces."""
    found = False
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        found |= contact.restitution > 0.0 and contact.approach > _slowest_bounce(world)
    return found


@optional_stage(has(Scene, "is_elastic"), one_world=True)
def aim_bounce(world: World, contact: Contact, separating: Real) -> None:
    """Set an elastic contact's target. One that only another impact would close waits for its turn."""
    approach, threshold = contact.approach, _slowest_bounce(world)
    if approach > threshold:
        # Between RK4's flights, which end on whole steps, the body must pay for the step that it climbs.
        gained = min(max(-separating - approach, 0.0), approach) if world.uses_rk4 else 0.0
        contact.target_speed = contact.restitution * (approach - gained)
    elif world.scene.may_defer and not contact.was_loaded and contact.gap > -contact.slop:
        contact.is_active = -2.0 * threshold <= separating < -APPROACH_NOISE
        world.scene.has_deferred |= separating < -2.0 * threshold
