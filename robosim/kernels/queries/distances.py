"""Distances between geoms at a configuration, apart from any step."""

from robosim.kernels.collision.carriers import follow_carriers, place_geom
from robosim.kernels.collision.detection import add_contacts, find_contacts
from robosim.kernels.collision.narrow_phase import in_order, touch
from robosim.kernels.language import kernel, stage
from robosim.kernels.records.world import World
from robosim.kernels.tree.kinematics import move_bodies


@kernel
def _start(world: World) -> None:
    for mechanism in world.mechanisms:
        move_bodies(world, mechanism)
    follow_carriers(world)
    world.scene.contact_count, world.scene.is_full = 0, False


@stage
def find_overlaps(world: World) -> None:
    """Fill `scene.contacts` with the points of the pairs that may collide, and touch or overlap."""
    _start(world)
    find_contacts(world.scene, 0.0, False)
    world.is_full = world.scene.is_full


@stage
def measure_links(world: World) -> None:
    """Fill `scene.contacts` with the nearest points of each pair of geoms of the two links asked for."""
    scene = world.scene
    _start(world)
    for one in scene.geoms:
        if one.link == scene.first_link:
            for other in scene.geoms:
                if other.link == scene.second_link and one.kind + other.kind > 0:
                    first, second = in_order(one, other)
                    place_geom(scene, first)
                    place_geom(scene, second)
                    add_contacts(scene, first, second, scene.surface, touch(scene, first, second, 1e100))
    world.is_full = scene.is_full
