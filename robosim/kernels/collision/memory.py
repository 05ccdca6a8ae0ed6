"""Impulses kept from step to step. One geom of each contact remembers it, by the other geom and the place."""

from robosim.kernels.language import Table, kernel, optional_stage, part
from robosim.kernels.math.algebra import dot, place, unrotate
from robosim.kernels.records.scene import Contact, Geom, Memory
from robosim.kernels.records.world import World


@kernel
def _keeper(first: Geom, second: Geom) -> tuple[Geom, float]:
    """Return the geom that remembers, and the other's index."""
    if second.body.last_dof.place < 0 or (first.body.last_dof.place >= 0 and first.radius < second.radius):
        return first, float(second.index)
    return second, float(first.index)


@kernel
def recall_impulses(contacts: Table[Contact], first: Geom, second: Geom) -> None:
    """Hand each impulse that a pair remembers to the nearest of its contacts."""
    keeper, other = _keeper(first, second)
    for memory in part(keeper.memories, 0, int(keeper.memory_count)):
        if memory.other == other and len(contacts):
            point, heir, nearest = place(keeper.pose, memory.point), contacts[0], 1e300
            for contact in contacts:
                distance = dot(contact.position - point, contact.position - point)
                if distance < nearest:
                    heir, nearest = contact, distance
            heir.impulse, heir.twist, heir.was_loaded = heir.impulse + memory.impulse, heir.twist + memory.twist, True


@optional_stage
def remember_contacts(world: World) -> None:
    """Keep the planned impulses. One that finds no room only costs the next step its warm start."""
    scene = world.scene
    for geom in scene.geoms:
        if geom.memory_count and not geom.body.mechanism.is_asleep:
            geom.memory_count = 0.0
    for contact in part(scene.contacts, 0, scene.contact_count):
        if contact.is_engaged and dot(contact.impulse, contact.normal) > 0.0:
            keeper, other = _keeper(contact.first, contact.second)
            if keeper.memory_count < len(keeper.memories):
                point = unrotate(keeper.pose.rotation, contact.position - keeper.pose.position)
                keeper.memories[int(keeper.memory_count)] = Memory(other, point, contact.impulse, contact.twist)
                keeper.memory_count += 1.0


@optional_stage
def forget_disturbed_contacts(world: World) -> None:
    for geom in world.scene.geoms:
        if geom.body.mechanism.is_replaced:
            geom.memory_count = 0.0
