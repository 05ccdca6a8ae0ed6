"""Which contacts take part in a solve.

A contact that is still open may close at gap / h and no faster, so nothing sinks in or tunnels. Like a limit,
it becomes a row only if it pushed in the last step or once a solution is found to break it.
"""

from robosim.kernels.algebra import dot, norm
from robosim.kernels.contacts.records import Contact
from robosim.kernels.language import Mask, Table, kernel, optional_stage, stage
from robosim.kernels.records import Body, Mechanism
from robosim.kernels.spatial import STILL, point_velocity, power, pushing_at
from robosim.kernels.world import World

_SLOWEST_BOUNCE = 0.02  # m/s; below it, and below a few steps of free fall, a body comes to rest.
# A gap below this share of the slop carries load, or a pad that is a nanometre askew would grip at one corner.
_TOUCHING = 0.5


@stage
def spread_speeds(mechanism: Mechanism, is_free: bool) -> None:
    """Leave each body's velocity at `free_speed` or `next_speed` in its last dof's `response`."""
    velocity = STILL
    for dof in mechanism.dofs:
        carried = velocity if dof.parent.place == dof.place - 1 else dof.parent.response
        dof.response = velocity = carried + dof.axis * (dof.free_speed if is_free else dof.next_speed)


@kernel
def _speed_along(body: Body, contact: Contact) -> float:
    return dot(contact.normal, point_velocity(body.last_dof.response, contact.position - body.anchor.origin))


@kernel
def _speed_before(body: Body, contact: Contact) -> float:
    wrench, dof, speed = pushing_at(contact.normal, contact.position - body.anchor.origin), body.last_dof, 0.0
    while dof.place >= 0:
        speed += power(dof.axis, wrench) * dof.speed
        dof = dof.parent
    return speed


@optional_stage
def engage_contacts(world: World, island: Table[int]) -> Mask:
    """Engage each contact that `next_speed` would close. Return whether there was one."""
    for index in island:
        spread_speeds(world.mechanisms[index], False)
    found = False
    for index in world.scene.island_contacts:
        contact = world.scene.contacts[index]
        if not contact.is_engaged:
            parting = _speed_along(contact.second.body, contact) - _speed_along(contact.first.body, contact)
            closes = contact.gap + world.dt * min(parting, 0.0) < _TOUCHING * contact.slop
            if closes or dot(contact.impulse, contact.normal) > 0.0:
                contact.is_engaged = found = True
                contact.slowest = _slowest_parting(world, contact, parting)
    return found


@kernel
def _slowest_parting(world: World, contact: Contact, parting: float) -> float:
    if contact.restitution > 0.0:
        approach = _speed_before(contact.first.body, contact) - _speed_before(contact.second.body, contact)
        if approach > max(_SLOWEST_BOUNCE, 4.0 * world.dt * norm(world.gravity)):
            # Between RK4's flights, which end on whole steps, the body must pay for the step that it climbs.
            gained = min(max(-parting - approach, 0.0), approach) if world.uses_rk4 else 0.0
            return contact.restitution * (approach - gained)
    return 0.0 if contact.gap < _TOUCHING * contact.slop else -contact.gap / world.dt
