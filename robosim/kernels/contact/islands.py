"""Islands: the mechanisms that may touch, and so are solved together."""

from robosim.kernels.language import kernel, lane_count, optional_stage, part
from robosim.kernels.records.mechanism import Mechanism
from robosim.kernels.records.world import World


@kernel
def form_islands(world: World) -> None:
    """List each island's members and contacts under its leader. Lanes have one, whatever touches in any of them."""
    if len(world.mechanisms) > 1 and lane_count(world) == 1:
        join_touching(world)
    else:
        leader, scene = world.mechanisms[0], world.scene
        leader.member_count, leader.contact_count = len(world.mechanisms), scene.contact_count
        for index in range(scene.contact_count):
            scene.contact_order[index] = index


@kernel
def _leader(world: World, mechanism: Mechanism) -> Mechanism:
    while mechanism.island != mechanism.index:
        mechanism.island = world.mechanisms[mechanism.island].island
        mechanism = world.mechanisms[mechanism.island]
    return mechanism


@optional_stage(lambda tables: tables.counts.get("Mechanism", 0) > 1)
def join_touching(world: World) -> None:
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
    members = contact_total = 0
    for leader in world.mechanisms:
        leader.member_start, members = members, members + leader.member_count
        leader.contact_start, contact_total = contact_total, contact_total + leader.contact_count
        leader.member_count = leader.contact_count = 0
    for mechanism in world.mechanisms:
        leader = world.mechanisms[mechanism.island]
        world.order[leader.member_start + leader.member_count] = mechanism.index
        leader.member_count += 1
    for index in range(len(contacts)):
        leader = world.mechanisms[contacts[index].island]
        scene.contact_order[leader.contact_start + leader.contact_count] = index
        leader.contact_count += 1
