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

_SLOWEST_BOUNCE = 0.02  # m/s; below it, and below a few steps of free fall, a body comes to rest.
_NOISE = 1e-9  # m/s


@kernel
def drift_of(contact: Contact) -> Spatial:
    """Return the motion that mocap links give the second geom on the first, at the contact."""
    drift = contact.second.carrier.mocap.drift - contact.first.carrier.mocap.drift
    return Spatial(drift.angular, point_velocity(drift, contact.position))


@kernel
def parting_speed(contact: Contact) -> Real:
    """Return how fast a contact opens at the spread speeds."""
    a, b = contact.first.body, contact.second.body
    velocity = point_velocity(b.last_dof.response, contact.position - b.anchor.origin)
    if contact.is_guided:
        velocity += drift_of(contact).linear
    return dot(contact.normal, velocity - point_velocity(a.last_dof.response, contact.position - a.anchor.origin))


@optional_stage(has(Scene, "is_elastic"), one_world=True)
def approach_before(contact: Contact) -> float:
    """Return how fast a contact closed when the step began."""
    closing = _speed_before(contact.first.body, contact) - _speed_before(contact.second.body, contact)
    return closing - dot(drift_of(contact).linear, contact.normal)


@kernel
def _speed_before(body: Body, contact: Contact) -> float:
    wrench, dof, speed = pushing_at(contact.normal, contact.position - body.anchor.origin), body.last_dof, 0.0
    while dof.place >= 0:
        speed += power(dof.axis, wrench) * dof.speed
        dof = dof.parent
    return speed


@stage
def engage_contacts(world: World, wanted: Mask) -> tuple[Mask, Mask]:
    """Engage each contact that the spread speeds would close. Return where one is new, and where any is engaged."""
    found, has_any = False, False
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        is_new = wanted & contact.is_present & no(contact.is_engaged)
        if any_lane(is_new):
            parting = parting_speed(contact)
            is_new &= contact.was_loaded | (contact.room + world.dt * minimum(parting, 0.0) < TOUCHING * contact.slop)
            if any_lane(is_new):
                contact.is_engaged |= is_new
                contact.slowest = select(is_new, -contact.room / world.dt, contact.slowest)
                if contact.restitution > 0.0:
                    aim_bounce(world, contact, parting)
                found |= is_new & contact.is_engaged
        has_any |= contact.is_engaged
    return found, has_any


@stage
def list_engaged(scene: Scene, wanted: Mask) -> None:
    count = 0
    for index in scene.island_contacts:
        scene.engaged_room[count], count = index, count + any_lane(wanted & scene.contacts[index].is_engaged)
    scene.engaged = part(scene.engaged_room, 0, count)


@optional_stage(has(Scene, "is_elastic"), one_world=True)
def aim_bounce(world: World, contact: Contact, parting: Real) -> None:
    """Set an elastic contact's target. One that only another impact would close waits for its turn."""
    approach, threshold = contact.approach, max(_SLOWEST_BOUNCE, 4.0 * world.dt * norm(world.gravity))
    if approach > threshold:
        # Between RK4's flights, which end on whole steps, the body must pay for the step that it climbs.
        gained = min(max(-parting - approach, 0.0), approach) if world.uses_rk4 else 0.0
        contact.slowest = contact.restitution * (approach - gained)
    elif world.scene.may_defer and not contact.was_loaded and contact.gap > -contact.slop:
        contact.is_engaged = -2.0 * threshold <= parting < -_NOISE
        world.scene.has_deferred |= parting < -2.0 * threshold
