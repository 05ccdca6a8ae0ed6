"""Impulses kept from step to step. One geom of each contact remembers it, by the other geom and the place."""

from robosim.kernels.algebra import Vec3, dot, unrotate
from robosim.kernels.contacts.records import Contact, Geom, Memory, Scene
from robosim.kernels.language import kernel, optional_stage, part, stage
from robosim.kernels.world import World


@kernel
def _keeper(contact: Contact) -> tuple[Geom, float, Vec3]:
    """Return the geom that remembers, the other's index, and the contact's place on the former."""
    keeper, other = contact.second, contact.first
    if keeper.body.last_dof.place < 0 or (other.body.last_dof.place >= 0 and other.index > keeper.index):
        keeper, other = other, keeper
    return keeper, float(other.index), unrotate(keeper.pose.rotation, contact.position - keeper.pose.position)


@stage
def recall_impulses(scene: Scene) -> None:
    for contact in part(scene.contacts, 0, scene.contact_count):
        keeper, other, point = _keeper(contact)
        nearest = (0.1 * min(contact.first.radius, contact.second.radius) + keeper.reach) ** 2
        for memory in part(keeper.memories, 0, int(keeper.memory_count)):
            distance = dot(memory.point - point, memory.point - point)
            if memory.other == other and distance < nearest:
                nearest, contact.impulse, contact.twist = distance, memory.impulse, memory.twist


@optional_stage
def remember_contacts(world: World) -> None:
    """Keep the planned impulses. One that finds no room only costs the next step its warm start."""
    scene = world.scene
    for geom in scene.geoms:
        if not geom.body.mechanism.is_asleep:
            geom.memory_count = 0.0
    for contact in part(scene.contacts, 0, scene.contact_count):
        if contact.is_engaged and dot(contact.impulse, contact.normal) > 0.0:
            keeper, other, point = _keeper(contact)
            if keeper.memory_count < len(keeper.memories):
                keeper.memories[int(keeper.memory_count)] = Memory(other, point, contact.impulse, contact.twist)
                keeper.memory_count += 1.0


@optional_stage
def forget_disturbed_contacts(world: World) -> None:
    for geom in world.scene.geoms:
        if geom.body.mechanism.is_disturbed:
            geom.memory_count = 0.0
