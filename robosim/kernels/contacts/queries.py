"""Distances between geoms at a configuration, apart from any step."""

from robosim.kernels.contacts.broad_phase import find_contacts, place_geom
from robosim.kernels.contacts.narrow_phase import collide
from robosim.kernels.kinematics import move_bodies
from robosim.kernels.language import kernel, stage
from robosim.kernels.world import World


@kernel
def _place_all(world: World, reach: float) -> None:
    for mechanism in world.mechanisms:
        move_bodies(world, mechanism)
    for geom in world.scene.geoms:
        place_geom(geom, reach)


@stage
def find_overlaps(world: World) -> None:
    """Fill `scene.contacts` with the points at which geoms that may collide touch or overlap."""
    _place_all(world, 0.0)
    find_contacts(world.scene)
    world.is_full = world.scene.is_full


@stage
def measure_links(world: World) -> None:
    """Fill `scene.contacts` with the nearest points of each pair of geoms of the two links asked for."""
    scene = world.scene
    _place_all(world, 1e100)
    scene.contact_count, scene.is_full = 0, False
    for first in scene.geoms:
        if first.link == scene.first_link:
            for second in scene.geoms:
                if second.link == scene.second_link and first.kind + second.kind > 0:
                    collide(scene, first, second, scene.surface)
    world.is_full = scene.is_full
