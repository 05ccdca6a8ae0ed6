"""Impulses kept from step to step. One geom of each contact remembers it, by the other geom and the place."""

from robosim.kernels.language import Mask, Table, any_lane, has, kernel, no, optional_stage, part, select
from robosim.kernels.math.algebra import ZERO, dot, inverse_rotate, transform_point
from robosim.kernels.records.scene import Contact, Geom, WarmStart
from robosim.kernels.records.world import World


@kernel
def _owner(first: Geom, second: Geom) -> tuple[Geom, float]:
    """Return the geom that remembers, and the other's index."""
    is_smaller = first.solid.radius < second.solid.radius
    if second.body.last_dof.index < 0 or (first.body.last_dof.index >= 0 and is_smaller):
        return first, float(second.index)
    return second, float(first.index)


@kernel
def apply_warm_starts(contacts: Table[Contact], first: Geom, second: Geom) -> None:
    """Hand each impulse that a pair remembers to the nearest of its contacts."""
    owner, other = _owner(first, second)
    for slot in range(len(owner.warm_starts)):
        if not any_lane(owner.warm_start_count > slot):
            break
        is_theirs = (owner.warm_start_count > slot) & (owner.warm_starts[slot].other == other)
        if any_lane(is_theirs):
            warm_start, heir, nearest = owner.warm_starts[slot], -1.0, 1e300
            point = transform_point(owner.pose, warm_start.point)
            for index in range(len(contacts)):
                offset = contacts[index].position - point
                is_nearer = is_theirs & contacts[index].is_present & (dot(offset, offset) < nearest)
                heir, nearest = select(is_nearer, index, heir), select(is_nearer, dot(offset, offset), nearest)
            for index in range(len(contacts)):
                is_heir = heir == index
                if any_lane(is_heir):
                    contact = contacts[index]
                    contact.impulse += select(is_heir, warm_start.impulse, ZERO)
                    contact.twist += select(is_heir, warm_start.twist, ZERO)
                    contact.was_loaded |= is_heir


@optional_stage(has(Geom))
def store_warm_starts(world: World, wanted: Mask) -> None:
    """Keep the planned impulses. One that finds no room only costs the next step its warm start."""
    scene = world.scene
    for geom in scene.geoms:
        if any_lane(geom.warm_start_count > 0.0) and not geom.body.mechanism.is_asleep:
            geom.warm_start_count = select(wanted, 0.0, geom.warm_start_count)
    for contact in part(scene.contacts, 0, scene.contact_count):
        is_kept = wanted & contact.is_active & (dot(contact.impulse, contact.normal) > 0.0)
        if any_lane(is_kept):
            owner, other = _owner(contact.first, contact.second)
            point = inverse_rotate(owner.pose.rotation, contact.position - owner.pose.position)
            warm_start = WarmStart(other, point, contact.impulse, contact.twist)
            for slot in range(len(owner.warm_starts)):
                is_here = is_kept & (owner.warm_start_count == slot)
                if any_lane(is_here):
                    owner.warm_starts[slot] = select(is_here, warm_start, owner.warm_starts[slot])
                    owner.warm_start_count += select(is_here, 1.0, 0.0)
                    is_kept &= no(is_here)
                    if not any_lane(is_kept):
                        break


@optional_stage(has(Geom))
def drop_warm_starts(world: World) -> None:
    for geom in world.scene.geoms:
        geom.warm_start_count = select(geom.body.mechanism.is_replaced, 0.0, geom.warm_start_count)
